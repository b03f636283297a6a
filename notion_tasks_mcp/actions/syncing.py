"""Keeping a folder and a page tree in step."""

from pathlib import Path, PurePosixPath
from typing import Any, Literal

from anyio.to_thread import run_sync

from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import Write, action, arg
from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.folders.sync.nodes import Side
from notion_tasks_mcp.folders.sync.planned_tree import PlannedTree
from notion_tasks_mcp.folders.sync.syncing import Sync
from notion_tasks_mcp.folders.sync.verdicts import SyncOptions
from notion_tasks_mcp.local.file_tree import FileTree, open_tree
from notion_tasks_mcp.local.folder import Folder, given_path

_SIDES: dict[str | None, Side] = {"folder": "file", "notion": "page"}
_SPELLINGS = {
    "direction": {
        "two-way": "both",
        "twoway": "both",
        "up": "push",
        "upload": "push",
        "down": "pull",
        "download": "pull",
    },
    "prefer": {"file": "folder", "files": "folder", "local": "folder", "page": "notion", "remote": "notion"},
}


class SyncFolder(Write):
    path: str = arg("a folder under --files", also=("folder", "directory", "dir"))
    page: str = arg("its body is the folder's index.md or README.md", also=("parent", "root", "to"))
    direction: Literal["both", "push", "pull"] = arg("both, push (to Notion) or pull", default="both", also=("mode",))
    prune: bool = arg("delete what the other side deleted", default=False, also=("delete",))
    prefer: Literal["folder", "notion"] | None = arg(
        "folder or notion: which wins a conflict", default=None, also=("onConflict", "conflicts")
    )
    catches_up = True

    @classmethod
    def rearranged(cls, given: dict[str, Any]) -> dict[str, Any]:
        for name, spellings in _SPELLINGS.items():
            if isinstance(value := given.get(name), str):
                given[name] = spellings.get(value.lower(), value.lower())
        return given


@action(example={"path": "docs", "page": "Handbook"}, also=("syncFolder", "syncPages", "syncDocs", "publish"))
async def sync(ctx: Context, args: SyncFolder) -> Plan:
    """Keep a folder of markdown files and a page tree in step, both ways.

    It merges block by block against the last sync, kept in the folder's .notion-sync.json, and follows renames and
    moves. A page that conflicts is left as it is on both sides, and named. Front matter and databases are not synced.
    undo restores files too.
    """
    allowed = Folder(ctx.settings.files)
    folder = allowed.locate(str(given_path(args.path)))
    options = SyncOptions(args.direction, args.prune, _SIDES.get(args.prefer), args.fresh)
    top = await ctx.names.page(args.page)
    draft = Draft(ctx, dry_run=args.dry_run)
    with await run_sync(_open, allowed, folder, args) as tree:
        return await Sync(draft, tree, folder, top, options, ctx.runner.journal).plan()


def _open(allowed: Folder, folder: Path, args: SyncFolder) -> FileTree:
    if folder.is_file():
        raise InvalidInput(f'"{args.path}" is a file. Give a folder; editPage takes one file, and importPages a zip.')
    if folder.exists() or args.direction == "push":
        return open_tree(allowed, args.path)
    return PlannedTree(PurePosixPath(folder.relative_to(allowed.root).as_posix()), folder.name)
