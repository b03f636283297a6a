"""A task-level interface to Notion, as a library and as an MCP server."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from notion_tasks_mcp.changes.runner import Caller
    from notion_tasks_mcp.errors import (
        Ambiguous,
        AuthError,
        InvalidInput,
        NotAllowed,
        NotFound,
        NotionError,
        NotionTasksError,
        PartialChange,
        UnknownOutcome,
    )
    from notion_tasks_mcp.result import Image, Result
    from notion_tasks_mcp.server.factory import create_server
    from notion_tasks_mcp.server.http import App, create_app
    from notion_tasks_mcp.toolbox import Toolbox, ToolReply
    from notion_tasks_mcp.workspace import Workspace

__version__ = "0.2.0"
__all__ = [
    "Ambiguous",
    "App",
    "AuthError",
    "Caller",
    "Image",
    "InvalidInput",
    "NotAllowed",
    "NotFound",
    "NotionError",
    "NotionTasksError",
    "PartialChange",
    "Result",
    "ToolReply",
    "Toolbox",
    "UnknownOutcome",
    "Workspace",
    "create_app",
    "create_server",
]

# Names load on first use, so that `--help` and the emulator pay for none of them.
_HOMES = {
    "Caller": "changes.runner",
    "Image": "result",
    "Result": "result",
    "ToolReply": "toolbox",
    "Toolbox": "toolbox",
    "Workspace": "workspace",
    "App": "server.http",
    "create_app": "server.http",
    "create_server": "server.factory",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'errors')}"), name)
