"""`notion-tasks-mcp doctor`."""

import argparse
from typing import TYPE_CHECKING

from notion_tasks_mcp.cli.options import add_workspace_flags, workspaces

if TYPE_CHECKING:
    from notion_tasks_mcp.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_workspace_flags(parser)


def run(args: argparse.Namespace) -> int:
    import anyio

    with workspaces(args) as workspace_for:
        return anyio.run(_report, workspace_for(None))


async def _report(workspace: "Workspace") -> int:
    async with workspace:
        findings = await workspace._diagnose()
    for finding in findings:
        print(f"{finding.level:<5}{finding.text}")
    return int(any(finding.level == "fail" for finding in findings))
