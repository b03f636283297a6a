"""`notion-tasks-mcp sync`."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import anyio

import notion_tasks_mcp as library
from notion_tasks_mcp.cli.options import add_workspace_flags, workspaces
from notion_tasks_mcp.cli.progress import shown_progress
from notion_tasks_mcp.errors import InvalidInput

NOT_IN_STEP = 3
WOULD_WRITE = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the folder; it stands for --files unless that is given")
    parser.add_argument("page", metavar="PAGE", help="the page, by id, URL or title")
    parser.add_argument("--direction", choices=("both", "push", "pull"), default="both", help="default: both")
    parser.add_argument("--prune", action="store_true", help="delete what the other side deleted")
    parser.add_argument("--prefer", choices=("folder", "notion"), help="which side wins a conflict")
    parser.add_argument("--fresh", action="store_true", help="read every page, whatever its edit time says")
    parser.add_argument("--dry-run", action="store_true", help="only say what would be written")
    parser.add_argument(
        "--check", action="store_true", help=f"as --dry-run, and exit with {WOULD_WRITE} if anything would"
    )
    parser.add_argument("--json", action="store_true", help="print the text, the data and the change id as JSON")
    add_workspace_flags(parser)
    parser.epilog = (
        f"Exit status: 0 done; 1 failed, and the same command carries on; 2 wrong usage; "
        f"{NOT_IN_STEP} conflicts, or something else that could not be synced; {WOULD_WRITE} see --check."
    )


def run(args: argparse.Namespace) -> int:
    folder = Path(args.folder).expanduser().resolve()
    if not folder.exists() and args.direction == "push":
        raise InvalidInput(f'There is no folder "{args.folder}".')
    args.files = args.files or next(path for path in (folder, *folder.parents) if path.is_dir())
    params = {"path": str(folder), "page": args.page, "direction": args.direction, "prune": args.prune}
    params |= {"prefer": args.prefer, "fresh": args.fresh, "dryRun": args.dry_run or args.check}
    with workspaces(args) as workspace_for:
        try:
            result = anyio.run(_sync, workspace_for(None), {key: value for key, value in params.items() if value})
        except KeyboardInterrupt:
            print("Stopped. The same command carries on.", file=sys.stderr)
            raise
    print(json.dumps(vars(result), ensure_ascii=False, default=str) if args.json else result.text)
    if any(result.data.get(key) for key in ("conflicts", "skipped", "leftAlone")):
        return NOT_IN_STEP
    return WOULD_WRITE if args.check and (result.data.get("pushed") or result.data.get("pulled")) else 0


async def _sync(workspace: "library.Workspace", params: dict[str, Any]) -> "library.Result":
    async with workspace:
        while True:
            with shown_progress(in_logs=True) as progress:
                result = await workspace.run("sync", params, progress=progress, caller=library.Caller("token"))
            if not result.data.get("repeated"):
                return result
            # That only finished an earlier run, which knew nothing of what has changed since.
            print(result.text, file=sys.stderr)
