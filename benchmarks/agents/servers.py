"""Sets up the one MCP server of a trial, behind the recorder."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.agents.config import Configuration
from benchmarks.agents.environment import cleared
from benchmarks.agents.presets.launch import SERVER_NAME, Launch
from notion_tasks_mcp.footprint.targets import OFFICIAL_PACKAGE

_COMMANDS = {"ours": [sys.executable, "-m", "notion_tasks_mcp"], "official": ["npx", "-y", OFFICIAL_PACKAGE]}
_RECORDER = (sys.executable, "-I", str(Path(__file__).resolve().with_name("recorder.py")))


def server_command(configuration: Configuration, files: Path | None = None) -> list[str]:
    """`files` holds a task's own files, which only this project's server can read."""
    folder = ["--files", str(files)] if files and configuration.server == "ours" else []
    return [*(configuration.server_command or _COMMANDS[configuration.server]), *configuration.server_args, *folder]


def server_environment(server: str, url: str, token: str, state: Path, rate_limit: int | None) -> dict[str, str]:
    if server == "official":
        # Without this header the official server cannot comment.
        headers = {"Authorization": f"Bearer {token}", "Notion-Version": "2025-09-03"}
        own = {"BASE_URL": url, "OPENAPI_MCP_HEADERS": json.dumps(headers)}
    else:
        own = {"NOTION_BASE_URL": url, "NOTION_TOKEN": token, "NOTION_TASKS_STATE_DIR": str(state)}
        own["NOTION_TASKS_RATE"] = str(rate_limit or 0)
    return cleared(os.environ) | own


def launch_in(scratch: Path, evidence: Path, prompt: str, recorder: Sequence[str] = _RECORDER) -> Launch:
    return Launch(prompt, scratch / "work", scratch / "mcp.json", [*recorder, str(scratch / "server.json")], evidence)


def install_server(launch: Launch, command: list[str], env: dict[str, str]) -> None:
    """The agent's configuration names only the recorder, so it holds neither the token nor the emulator's URL."""
    logs = {"calls": str(launch.evidence / "calls.jsonl"), "stderr": str(launch.evidence / "server.txt")}
    Path(launch.server[-1]).write_text(json.dumps({"command": command, "env": env, **logs}))
    entry = {"command": launch.server[0], "args": launch.server[1:]}
    launch.mcp_config.write_text(json.dumps({"mcpServers": {SERVER_NAME: entry}}))
