"""`notion-tasks-mcp doctor`."""

import argparse

import anyio

import notion_tasks_mcp as library
from notion_tasks_mcp.cli.options import add_workspace_flags, workspaces


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_workspace_flags(parser)


def run(args: argparse.Namespace) -> int:
    with workspaces(args) as workspace_for:
        return anyio.run(_report, workspace_for(None))


async def _report(workspace: "library.Workspace") -> int:
    from notion_tasks_mcp.workspace import dispatcher_of  # here, so that --help does not load the library

    async with workspace:
        findings = await dispatcher_of(workspace).diagnose()
    for finding in findings:
        print(f"{finding.level:<5}{finding.text}")
    return int(any(finding.level == "fail" for finding in findings))
