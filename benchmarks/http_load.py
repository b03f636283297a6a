"""50 concurrent clients on 10 tokens make 10,000 calls on loopback: `python -m benchmarks.http_load`.

Each client appends to a page of its own, reads it, undoes that, and lists its token's changes. A crossing is a
request that reached the emulator under the wrong token, or a reply that shows another token's work.
"""

import argparse
import json
import re
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import anyio
import httpx

from benchmarks.rig import http_server, megabytes
from notion_tasks_mcp.emulator import Emulator

CLIENTS, TOKENS = 50, 10
CALLS_A_ROUND = 4
TIME_LIMIT_SECONDS = 900
SECRET = "load-benchmark"
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "load", "version": "1"}}


@dataclass
class Tally:
    server: int
    sample_every: int
    counts: Counter[str] = field(default_factory=Counter)
    memory: list[float] = field(default_factory=list)

    def count_call(self, failed: bool) -> None:
        self.counts.update(calls=1, errors=failed)
        if self.counts["calls"] % self.sample_every == 0:
            self.memory.append(megabytes(self.server, "VmRSS"))


async def run_client(url: str, number: int, page: str, rounds: int, tally: Tally) -> None:
    headers = {"Authorization": f"Bearer {SECRET}", "Notion-Token": f"ntn_{number % TOKENS}"}
    headers["Accept"] = "application/json, text/event-stream"
    async with httpx.AsyncClient(headers=headers, timeout=60, trust_env=False) as http:
        opened = await http.post(url, json={"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": HELLO})
        http.headers["Mcp-Session-Id"] = opened.headers["mcp-session-id"]
        await http.post(url, json={"jsonrpc": "2.0", "method": "notifications/initialized"})
        ids = iter(range(1, 10**9))

        async def call(tool: str, action: str, **params: Any) -> str:
            request = {"name": tool, "arguments": {"action": action, "params": params}}
            reply = await http.post(
                url, json={"jsonrpc": "2.0", "id": next(ids), "method": "tools/call", "params": request}
            )
            events = re.findall(r"^data: (.*)$", reply.text, re.MULTILINE)
            result = json.loads(events[-1]).get("result") if events else None
            tally.count_call(failed=result is None or bool(result.get("isError")))
            return str(result["content"][0]["text"]) if result else ""

        for turn in range(rounds):
            await call("notion_write", "editPage", page=page, op="append", markdown=f"Turn {turn}")
            shown = await call("notion_read", "getPage", page=page)
            await call("notion_write", "undo")
            owners = re.findall(r'"Client (\d+)"', await call("notion_read", "getChanges"))
            tally.counts["errors"] += shown != f"# Client {number}\n\nTurn {turn}"
            tally.counts["crossings"] += sum(int(owner) % TOKENS != number % TOKENS for owner in owners)


async def measure(calls: int) -> Tally:
    emulator = Emulator()
    pages = [emulator.add_page(None, f"Client {number}") for number in range(CLIENTS)]
    with emulator.serve() as notion, tempfile.TemporaryDirectory() as state:
        flags = ["--auth-token", SECRET, "--enable-token-passthrough", "--rate", "0"]
        with http_server(*flags, "--base-url", notion, "--state-dir", state) as (url, server):
            tally = Tally(server, max(calls // 10, 1))
            with anyio.fail_after(TIME_LIMIT_SECONDS):
                async with anyio.create_task_group() as group:
                    for number, page in enumerate(pages):
                        group.start_soon(run_client, url, number, page, calls // CLIENTS // CALLS_A_ROUND, tally)
    owners = {page: f"ntn_{number % TOKENS}" for number, page in enumerate(pages)}
    named = ((owners.get(entry.path.split("/")[3]), entry.token) for entry in emulator.log)
    tally.counts["crossings"] += sum(owner not in (None, token) for owner, token in named)
    return tally


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=10_000)
    started = time.monotonic()
    outcome = anyio.run(measure, parser.parse_args().calls)
    print(", ".join(f"{outcome.counts[name]} {name}" for name in ("calls", "errors", "crossings")), end="")
    print(f" in {time.monotonic() - started:.0f} s")
    print("Server memory after each tenth, MB:", " ".join(f"{sample:.0f}" for sample in outcome.memory))
    sys.exit(1 if outcome.counts["errors"] or outcome.counts["crossings"] else 0)
