"""MCP on standard input and output."""

from collections.abc import Sequence

from mcp.server.stdio import stdio_server

from notion_tasks_mcp.server.factory import create_server
from notion_tasks_mcp.workspace import Workspace


async def serve_stdio(workspace: Workspace, tools: Sequence[str] | None) -> None:
    server = create_server(workspace, tools=tools)
    async with workspace, stdio_server() as (read, write):
        await server.run(read, write, server.create_initialization_options())
