"""`notion-tasks-mcp mirror`. The library is imported late, so that --help does not load it."""

import argparse
import sys
from typing import TYPE_CHECKING

import anyio

import notion_tasks_mcp as library
from notion_tasks_mcp.cli.options import add_workspace_flags, notion_token, workspaces
from notion_tasks_mcp.cli.progress import shown_progress
from notion_tasks_mcp.errors import InvalidInput, NotionTasksError, counted

if TYPE_CHECKING:
    from notion_tasks_mcp.mirror.places import Mirrors


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "task",
        nargs="?",
        choices=("show", "fill", "clear"),
        default="show",
        help="show what is stored (the default); read every page into it; or delete this token's mirrors",
    )
    parser.add_argument("--under", metavar="PAGE", help="fill only under this page or database")
    parser.add_argument("--fresh", action="store_true", help="fill by reading every body, whatever its edit time says")
    parser.add_argument("--all", action="store_true", help="clear the mirrors of every token; needs no token")
    add_workspace_flags(parser)


def run(args: argparse.Namespace) -> int:
    for flag, task in (("under", "fill"), ("fresh", "fill"), ("all", "clear")):
        if getattr(args, flag) not in (None, False) and args.task != task:
            raise InvalidInput(f"--{flag} is for `mirror {task}`.")
    if args.task == "fill" and args.mirror in ("memory", "off"):
        raise InvalidInput(f'The mirror is set to "{args.mirror}", so nothing would be kept. Give --mirror disk.')
    if not (args.all or args.demo or notion_token()):
        raise InvalidInput("Each token has its own mirror, so set NOTION_TOKEN. `mirror clear --all` needs none.")
    with workspaces(args) as workspace_for:
        try:
            return anyio.run(_do, workspace_for(None), args)
        except KeyboardInterrupt:
            if args.task == "fill":
                print("Stopped. What was read is kept, and the same command carries on.", file=sys.stderr)
            raise


async def _do(workspace: "library.Workspace", args: argparse.Namespace) -> int:
    from notion_tasks_mcp.workspace import dispatcher_of

    dispatcher = dispatcher_of(workspace)
    async with workspace:
        if args.task == "fill":
            with shown_progress(in_logs=True) as progress:
                result = await dispatcher.fill_mirror(args.under, fresh=args.fresh, progress=progress)
            print(result.text)
            return 0 if result.data["complete"] else 1
        mirrors = dispatcher.shared.mirrors
        print(_clear(mirrors, of_every_token=args.all) if args.task == "clear" else _state(mirrors, args.mirror))
        return 0


def _state(mirrors: "Mirrors", place: str | None) -> str:
    from notion_tasks_mcp.mirror.summary import summary

    lines = [f'The mirror is set to "{place}", so nothing is added on disk.'] if place in ("memory", "off") else []
    lines += [summary(path) for path in mirrors.files()] or [f"This token has no mirror in {mirrors.folder}."]
    return "\n".join(lines + _others(mirrors))


def _clear(mirrors: "Mirrors", *, of_every_token: bool) -> str:
    count = len(mirrors.files(of_every_token=of_every_token))
    try:
        mirrors.delete(of_every_token=of_every_token)
    except OSError as error:
        raise NotionTasksError(f"A mirror could not be deleted: {error}") from None
    return "\n".join([f"Deleted {counted(count, 'mirror')} from {mirrors.folder}.", *_others(mirrors)])


def _others(mirrors: "Mirrors") -> list[str]:
    count = len(mirrors.files(of_every_token=True)) - len(mirrors.files())
    return [f"Other tokens have {counted(count, 'mirror')} there; `mirror clear --all` deletes them."] if count else []
