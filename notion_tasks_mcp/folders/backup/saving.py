"""An `export` as a backup, from choosing its place to its receipt."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import anyio
from anyio.to_thread import run_sync

from notion_tasks_mcp.errors import NotFound, counted
from notion_tasks_mcp.folders.backup.destination import workspace_of
from notion_tasks_mcp.folders.backup.format import MAX_RESTORED_PAGES, Manifest
from notion_tasks_mcp.folders.backup.taking import Backup, BackupOptions
from notion_tasks_mcp.folders.backup.writing import BackupWriter, check_place, place_for
from notion_tasks_mcp.local.bundle import safe_stem
from notion_tasks_mcp.local.folder import Folder
from notion_tasks_mcp.notion.objects import Item
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.result import Result

NAMES_SHOWN = 5
_NEVER_GIVEN = "The API does not give page history, resolved comments, the trash, automations or who has access."
_BY_SEARCH = (
    "Top-level pages were found by Notion's search, which can miss one; a backup of a page misses none under it."
)
_NOUNS = ("page", "database", "linked view", "row", "comment")


async def save_backup(
    call: Session, subject: Item | None, given_path: str, options: BackupOptions, *, overwrite: bool, dry_run: bool
) -> Result:
    """Of a page or a database; for None, of all that the token can see."""
    # A session of its own, so that nothing comes from the mirror, or from a search that lags.
    session = Session(replace(call.shared, settings=replace(call.settings, mirror="off")), call.api.activity)
    top = subject and await session.objects.get(subject.raw["object"], subject.id)
    if subject and (top is None or top.in_trash):
        raise NotFound(f"{subject.label} is in the trash or no longer shared, so nothing was written.")
    folder = Folder(session.settings.files)
    manifest = Manifest(workspace=await workspace_of(session), started=_now(session))
    name = f"{safe_stem(top.title if top else 'Workspace')} {manifest.started[:16].replace('T', ' ').replace(':', '')}"
    path = place_for(folder, given_path, name)
    replaces = check_place(folder, path, overwrite=overwrite)
    writer = BackupWriter(folder, path, manifest)
    backup = Backup(session, options, manifest, None if dry_run else writer)
    try:
        await (backup.take(top) if top else backup.take_workspace())
        if not manifest.tops:
            raise NotFound("This token can see no page, so nothing was written. Share pages with its integration.")
        if not dry_run:
            await backup.describe()
            manifest.finished = _now(session)
            await run_sync(partial(writer.finish, overwrite=overwrite))
    finally:
        with anyio.CancelScope(shield=True):
            await run_sync(writer.discard)

    counts = {noun: backup.counts[noun] for noun in _NOUNS} | {"file": backup.file_count}
    size = ", ".join(counted(number, noun) for noun, number in counts.items() if number)
    head = "Dry run: nothing was written. Would back up" if dry_run else "Backed up"
    replacing = ", replacing what was there" if replaces else ""
    lines = [f"{head} {top.label if top else 'the workspace'} to {path}{replacing}: {size}. importPages restores it."]
    lines += [*backup.gaps.sentences(NAMES_SHOWN), _NEVER_GIVEN, *([] if top else [_BY_SEARCH])]
    if dry_run and options.comments == "all" and backup.commentable_blocks:
        cost = counted(backup.commentable_blocks, "request")
        lines.append(f'Looking for comments on blocks takes {cost}, which comments: "pages" saves.')
    if counts["page"] + counts["row"] > MAX_RESTORED_PAGES:
        lines.append(f"A restore takes {MAX_RESTORED_PAGES:,} pages and rows at a time: name its parts with only.")
    data = {"path": str(path), "gaps": backup.gaps.sentences()}
    totals = {f"{noun}s": counts[noun] for noun in ("page", "database", "row", "comment", "file")}
    return Result("\n".join(lines), data | totals | ({"dryRun": True} if dry_run else {}))


def _now(session: Session) -> str:
    return datetime.fromtimestamp(session.api.notion_time(), UTC).isoformat(timespec="seconds")
