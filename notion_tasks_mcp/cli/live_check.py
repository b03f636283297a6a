"""`notion-tasks-mcp live-check`."""

import argparse
from contextlib import aclosing
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import indent

import anyio

import notion_tasks_mcp as library
from notion_tasks_mcp.cli.options import add_workspace_flags, workspaces
from notion_tasks_mcp.clock import SystemClock
from notion_tasks_mcp.live_check import live_check


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("page", help="a scratch page; the check works in a new subpage of it, then trashes that")
    add_workspace_flags(parser)


def run(args: argparse.Namespace) -> int:
    with TemporaryDirectory() as folder:
        # Its own journal, so that the check's changes do not join the user's history.
        args.files, args.state_dir = folder, str(Path(folder) / "state")
        with workspaces(args) as workspace_for:
            return anyio.run(_report, workspace_for(None), args.page, Path(folder))


async def _report(workspace: "library.Workspace", page: str, files: Path) -> int:
    differed = 0
    async with workspace, aclosing(live_check(workspace, page, files, SystemClock())) as outcomes:
        async for outcome in outcomes:
            print(f"{'DIFFERS' if outcome.difference else 'ok':<8}{outcome.name}", flush=True)
            if outcome.difference:
                differed += 1
                print(indent(outcome.difference, " " * 8))
    print(f"{differed or 'None'} differed from expectation. The check's page is in the trash.")
    return int(differed > 0)
