"""MCP on standard input and output."""

import signal
from collections.abc import Sequence
from contextlib import suppress

import anyio
from mcp.server.stdio import stdio_server

from notion_tasks_mcp.server.factory import create_server
from notion_tasks_mcp.workspace import Workspace


async def serve_stdio(workspace: Workspace, tools: Sequence[str] | None, defer_tools: bool) -> None:
    server = create_server(workspace, tools=tools, defer_tools=defer_tools)
    received: list[signal.Signals] = []

    async def stop_on_signal(scope: anyio.CancelScope) -> None:
        # Windows has no signal handlers in its event loop.
        with suppress(NotImplementedError), anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
            received.append(await anext(signals))
            scope.cancel()

    try:
        async with stdio_server() as (read, write):
            async with workspace, anyio.create_task_group() as group:
                group.start_soon(stop_on_signal, group.cancel_scope)
                await server.run(read, write, server.create_initialization_options())
                group.cancel_scope.cancel()
            if received:  # an ordinary exit would wait for the thread that is blocked on standard input
                signal.signal(received[0], signal.SIG_DFL)
                signal.raise_signal(received[0])
    except* BrokenPipeError:
        pass  # the client has gone
