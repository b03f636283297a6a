"""The plan that restores a backup: a copy, whose source is the backup instead of Notion."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath

from anyio.to_thread import run_sync

from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.changes.steps import Create
from notion_tasks_mcp.document.richtext import rich, text_to_api
from notion_tasks_mcp.document.wire import block_from_api
from notion_tasks_mcp.drafting.copy.copier import Copier
from notion_tasks_mcp.drafting.copy.databases import WithDatabases
from notion_tasks_mcp.drafting.draft import parent_json
from notion_tasks_mcp.drafting.page_properties import carried_properties
from notion_tasks_mcp.errors import InvalidInput, counted, listing, shorten
from notion_tasks_mcp.folders.backup.comments import comment_steps, may_comment
from notion_tasks_mcp.folders.backup.contents import Contents, arranged, subpage_block
from notion_tasks_mcp.folders.backup.destination import Destination
from notion_tasks_mcp.folders.backup.finishing import LinkedValues, closing_steps
from notion_tasks_mcp.folders.backup.format import MAX_RESTORED_PAGES, Manifest, Record
from notion_tasks_mcp.folders.backup.gaps import Gaps
from notion_tasks_mcp.folders.backup.opening import OpenBackup
from notion_tasks_mcp.folders.backup.outside import Outside
from notion_tasks_mcp.folders.backup.shape import MISSHAPEN
from notion_tasks_mcp.folders.backup.stand_in import draft_from
from notion_tasks_mcp.ids import compact, url_of
from notion_tasks_mcp.local.file_tree import FileTree
from notion_tasks_mcp.notion.objects import Page, Source
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.notion.workload import in_turns
from notion_tasks_mcp.properties.values import type_of

logger = logging.getLogger("notion_tasks_mcp")

NO_AUTHORS = "The API cannot restore ids, authors, times, page history or who has access."
COMMENTS_ARE_OURS = "Comments are this integration's, dated now, and bear their authors' names."
NO_COMMENTS = 'Not restored, as the integration lacks the capabilities "Read comments" and "Insert comments"'
NAMES_SHOWN = 5


async def restore(
    session: Session,
    tree: FileTree,
    top: PurePosixPath,
    parent: Page | Source,
    *,
    only: str | None,
    title: str | None,
    dry_run: bool,
) -> Plan:
    """`top` is where the backup starts in the tree."""
    backup = await run_sync(OpenBackup, tree, top)
    try:
        return await _plan(session, backup, parent, only=only, title=(title or "").strip(), dry_run=dry_run)
    except MISSHAPEN as error:  # each record was checked alone, and not in every detail
        logger.exception("A backup could not be read")
        raise InvalidInput(
            f'The backup "{tree.location}" holds something that this release cannot read ({type(error).__name__}), so '
            "nothing was written. If it was edited, use another copy. only restores one part at a time."
        ) from None


async def _plan(
    session: Session, backup: OpenBackup, parent: Page | Source, *, only: str | None, title: str, dry_run: bool
) -> Plan:
    gaps = Gaps()
    contents = await run_sync(arranged, backup, only, gaps)
    _require_place(contents, parent)
    if title:
        _retitle(contents.tops, title)
    await _drop_what_cannot_be_written(session, contents, parent, gaps)
    destination = Destination(session, backup.manifest)
    await Outside(contents, backup.manifest, destination, gaps).fit()
    linked_values = await run_sync(LinkedValues, contents)

    draft = await draft_from(backup, contents, session, destination, dry_run=dry_run)
    databases = WithDatabases(into=parent if isinstance(parent, Source) else None)
    copier = Copier(draft, databases, max_pages=MAX_RESTORED_PAGES)
    writes = [await _copied(record, copier, parent) async for record in in_turns(contents.tops)]
    comments: list[Create] = []
    async for record in in_turns(contents.records.values()):
        comments += await comment_steps(record, backup.manifest, copier, gaps)

    def finish() -> Plan:
        linked_values.relink(copier)
        copier.relink()
        for write in writes:
            write()
        plan = draft.finished()
        created = {step.id: step for step in plan.steps if isinstance(step, Create)}
        plan.steps += [*linked_values.steps(copier, created), *comments, *closing_steps(contents, copier, created)]
        return plan

    plan = await run_sync(finish)
    _say_what_is_restored(plan, backup.manifest, contents, copier, parent, len(comments))
    _say_what_is_not(plan, backup.manifest, copier, gaps, has_comments=bool(comments))
    return plan


def _require_place(contents: Contents, parent: Page | Source) -> None:
    database = next((record for record in contents.tops if not record.is_page), None)
    if database and isinstance(parent, Source):
        raise InvalidInput(
            f'{parent.label} is a database, and the database "{shorten(database.title)}" can only be restored under '
            "a page. Give a page as parent, or name one row with only."
        )


def _retitle(tops: list[Record], title: str) -> None:
    if len(tops) > 1:
        names = listing((f'"{shorten(record.title, 30)}"' for record in tops), NAMES_SHOWN)
        raise InvalidInput(
            f"title is for one top page, and this restores {names}. Leave it out, or name one with only."
        )
    [top] = tops
    holders = (
        [value for value in top.object["properties"].values() if "title" in value] if top.is_page else [top.object]
    )
    for holder in holders:
        holder["title"] = text_to_api(rich(title))


async def _drop_what_cannot_be_written(session: Session, contents: Contents, parent: Page | Source, gaps: Gaps) -> None:
    commented = [record for record in contents.records.values() if record.comments]
    if commented and not await may_comment(session, parent):
        gaps.add(NO_COMMENTS, counted(sum(len(record.comments) for record in commented), "comment"))
        for record in commented:
            record.comments = []
    # A row that returns to its own database finds the schema as it is now.
    for row in (Page(record.object) for record in contents.tops):
        if isinstance(parent, Source) and row.source_id == parent.id:
            for name, value in list(row.properties.items()):
                if type_of(value) not in ("title", parent.properties.get(name, {}).get("type")):
                    gaps.add(f"Not restored, as {parent.label} no longer has it", f"the property {name}")
                    del row.properties[name]


async def _copied(record: Record, copier: Copier, parent: Page | Source) -> Callable[[], object]:
    """Copies one of the tops, and gives what writes it."""
    writer, item = copier.draft.writer, record.item
    if not isinstance(item, Page):
        blocks = await copier.blocks([block_from_api(subpage_block(record))])
        return partial(writer.insert, parent.id, blocks, ())
    page = await copier.page(item)
    page.properties = await carried_properties(copier, item, parent)
    return partial(writer.create_page, page, parent_json(parent))


def _say_what_is_restored(
    plan: Plan, manifest: Manifest, contents: Contents, copier: Copier, parent: Page | Source, comments: int
) -> None:
    tops = {copier.copies[record.id]: record.title for record in contents.tops if record.id in copier.copies}
    counts = {noun: copier.counts[noun] for noun in ("page", "database", "linked view", "row", "file")} | {
        "comment": comments
    }
    counts["page"] -= counts["row"]
    size = ", ".join(counted(number, noun) for noun, number in counts.items() if number)
    named = listing((f'"{shorten(title)}" ({compact(top)})' for top, title in tops.items()), NAMES_SHOWN)
    taken = manifest.started[:16].replace("T", " ")
    plan.say("restore", f"{named or 'a part'} in {parent.label}, from the backup of {taken} UTC: {size or 'empty'}.")
    plan.data |= {"ids": list(tops), **{f"{noun}s": number for noun, number in counts.items() if noun != "linked view"}}
    if first := next(iter(tops), None):
        plan.data |= {"id": first, "url": url_of(first)}


def _say_what_is_not(plan: Plan, manifest: Manifest, copier: Copier, gaps: Gaps, *, has_comments: bool) -> None:
    """A receipt shows only its first notes, so losses come first, and `data` has them all in full."""
    always = f"{NO_AUTHORS} {COMMENTS_ARE_OURS}" if has_comments else NO_AUTHORS
    of_the_copy = sorted(dict.fromkeys(plan.notes), key=lambda note: not note.startswith("Not copied"))
    plan.data["notes"] = [always, *gaps.sentences(), *of_the_copy, *manifest.gaps]
    plan.data["notCopied"] = copier.lost
    plan.notes[:] = [*gaps.sentences(NAMES_SHOWN), always, *(shorten(gap, 300) for gap in manifest.gaps), *of_the_copy]
