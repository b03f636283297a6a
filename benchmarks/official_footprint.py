"""Measures this server and the official one, both live, and saves the table. Needs Node.js, and no token.

Run: python -m benchmarks.official_footprint
"""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from typing import Any

from notion_tasks_mcp.footprint.targets import OFFICIAL_PACKAGE

TABLE = Path(__file__).parent / "results" / "footprint.md"

Server = dict[str, Any]


def measure() -> tuple[Server, Server]:
    """Ours and the official server, as `footprint --json` reports them."""
    env = dict(os.environ)
    command = [sys.executable, "-m", "notion_tasks_mcp", "footprint", "--json", "--timeout", "300"]
    with socket.socket() as closed_port:
        # Listing tools makes no request; if it ever did, it would not leave this machine.
        closed_port.bind(("127.0.0.1", 0))
        env["BASE_URL"] = f"http://127.0.0.1:{closed_port.getsockname()[1]}"
        run = subprocess.run([*command, "--official"], env=env, capture_output=True, text=True)
    if run.returncode:
        servers = json.loads(run.stdout)["servers"] if run.stdout else []
        raise SystemExit(run.stderr + "\n".join(f"{s['name']}: {s['error']}" for s in servers if s["error"]))
    ours, official = json.loads(run.stdout)["servers"]
    return ours, official


def table(ours: Server, official: Server) -> str:
    states = [("as listed", ours["tokens"])]
    states += [(f"after describing {', '.join(each['topics'])}", each["tokens"]) for each in ours["after_describes"]]
    states.append((f"worst case, all {len(ours['describes'])} describes loaded", ours["worst_case"]["tokens"]))
    lines = [
        "# Footprint",
        "",
        "Written by `python -m benchmarks.official_footprint`, from a live `tools/list` of each server.",
        "The method is in [docs/footprint.md](../../docs/footprint.md). The counts do not depend on hardware.",
        "",
        "| Server | Tokens | The official server costs |",
        "| --- | ---: | ---: |",
        f"| `{OFFICIAL_PACKAGE}` | {official['tokens']:,} | |",
        *(f"| ours, {state} | {tokens:,} | {official['tokens'] / tokens:.1f}× |" for state, tokens in states),
    ]
    lines += [
        "",
        "| Server | Names | Descriptions | Schemas | Repeated from an earlier tool | Deferred, at the start |",
        "| --- | ---: | ---: | ---: | ---: | ---: |",
    ]
    for server in (ours, official):
        parts = [sum(tool[f"{part}_tokens"] for tool in server["tools"]) for part in ("name", "description", "schema")]
        figures = [*parts, server["repeated_tokens"], server["deferred_tokens"]]
        lines.append(f"| `{server['name']}` | {' | '.join(f'{figure:,}' for figure in figures)} |")
    for title, server in ((ours["name"], ours), (OFFICIAL_PACKAGE, official)):
        lines += ["", f"## {title}: {len(server['tools'])} tools", "", "| Tool | Tokens |", "| --- | ---: |"]
        by_cost = sorted(server["tools"], key=lambda tool: -tool["tokens"])
        lines += [f"| `{tool['name']}` | {tool['tokens']:,} |" for tool in by_cost]
        if server["instruction_tokens"]:
            lines.append(f"| instructions | {server['instruction_tokens']:,} |")
    return "\n".join(lines) + "\n"


def main() -> None:
    text = table(*measure())
    TABLE.write_text(text, encoding="utf-8")
    print(text, end="")


if __name__ == "__main__":
    main()
