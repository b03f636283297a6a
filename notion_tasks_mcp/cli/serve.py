"""`notion-tasks-mcp serve`."""

import argparse

from notion_tasks_mcp.cli.options import add_flag, add_workspace_flags, workspaces


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_workspace_flags(parser)
    add_flag(parser, "--tools", "list these actions as tools of their own", metavar="A,B")


def run(args: argparse.Namespace) -> int:
    import anyio

    from notion_tasks_mcp.server.stdio import serve_stdio

    tools = [name.strip() for name in (args.tools or "").split(",") if name.strip()]
    with workspaces(args) as workspace_for:
        anyio.run(serve_stdio, workspace_for(None), tools)
    return 0
