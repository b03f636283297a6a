"""The two MCP servers, each started cold on an emulator."""

import json
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import Literal, Protocol

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from benchmarks.rig import workspace_on
from benchmarks.scripted import timing
from notion_tasks_mcp import __version__, create_server
from notion_tasks_mcp.emulator import Emulator, LogEntry

OFFICIAL_PACKAGE = Path(__file__).parents[2] / "tests/interop/node_modules/@notionhq/notion-mcp-server"
_TOKEN = "benchmark"
# Its comment tool sends no Notion-Version. A header set for it would override the markdown tools' newer one too.
_NEEDING_A_VERSION = ("add-comment",)


class Server(Protocol):
    @property
    def kind(self) -> Literal["ours", "official"]: ...

    @property
    def is_always_loaded(self) -> bool:
        """Whether it asks a client that defers tools to show its own from the start."""

    def label(self) -> str: ...

    def connect(self, emulator: Emulator, task_id: str, files: Path | None) -> AbstractAsyncContextManager[Client]: ...

    def seconds(self, elapsed: float, turns: Sequence[Sequence[LogEntry]]) -> float: ...


class Ours:
    """In this process, so that it shares the emulator's virtual clock and really meets the latency and the limits."""

    kind: Literal["ours"] = "ours"
    is_always_loaded = True

    def label(self) -> str:
        return f"notion-tasks-mcp {__version__}"

    @asynccontextmanager
    async def connect(self, emulator: Emulator, task_id: str, files: Path | None) -> AsyncIterator[Client]:
        emulator.latency, emulator.rate_limit = timing.LATENCY, timing.REQUESTS_PER_MINUTE
        # The legacy mode has the handshake and JSON-RPC framing, which the default skips in memory.
        async with (
            workspace_on(emulator, files=files) as workspace,
            Client(create_server(workspace), mode="legacy") as client,
        ):
            yield client

    def seconds(self, elapsed: float, turns: Sequence[Sequence[LogEntry]]) -> float:
        return elapsed


class Official:
    """A Node.js process on stdio. It cannot share a virtual clock, so it is credited with the ideal time."""

    kind: Literal["official"] = "official"
    is_always_loaded = False

    def label(self) -> str:
        package = json.loads((OFFICIAL_PACKAGE / "package.json").read_text(encoding="utf-8"))
        return f"{package['name']} {package['version']}"

    @asynccontextmanager
    async def connect(self, emulator: Emulator, task_id: str, files: Path | None) -> AsyncIterator[Client]:
        headers = {"Authorization": f"Bearer {_TOKEN}", "Notion-Version": "2025-09-03"}
        settings = (
            {"OPENAPI_MCP_HEADERS": json.dumps(headers)} if task_id in _NEEDING_A_VERSION else {"NOTION_TOKEN": _TOKEN}
        )
        with emulator.serve() as url, open(os.devnull, "w") as quiet:
            script = str(OFFICIAL_PACKAGE / "bin/cli.mjs")
            command = StdioServerParameters(command="node", args=[script], env={"BASE_URL": url, **settings})
            async with Client(stdio_client(command, errlog=quiet), mode="legacy") as client:
                yield client

    def seconds(self, elapsed: float, turns: Sequence[Sequence[LogEntry]]) -> float:
        return timing.ideal_seconds(turns)
