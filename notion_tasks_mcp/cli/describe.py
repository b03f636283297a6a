"""`notion-tasks-mcp describe`."""

import argparse

from notion_tasks_mcp.cli.options import add_workspace_flags, workspaces


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("topic", nargs="?", help="an action, markdown or sql; none lists the actions")
    add_workspace_flags(parser)


def run(args: argparse.Namespace) -> int:
    with workspaces(args) as workspace_for:
        print(workspace_for(None).describe(args.topic))
    return 0
