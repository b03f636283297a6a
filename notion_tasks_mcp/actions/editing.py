"""Editing pages in place."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydantic import model_validator

from notion_tasks_mcp.actions.after_reading import AfterReading
from notion_tasks_mcp.actions.edit_list import (
    EDITS_HELP,
    MAX_EDITS,
    EditSpec,
    apply_edits,
    prepare_edit,
    with_files_read,
)
from notion_tasks_mcp.actions.edited_pages import MAX_PAGES, edited_rows, tie_to_row, with_subpages
from notion_tasks_mcp.actions.selection import distinct
from notion_tasks_mcp.api.concurrency import each, each_in_order, together
from notion_tasks_mcp.calls.arguments import field_named
from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import DEFAULT_MAX_CHARS, Write, action, arg
from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.document.blocks import Block, block_count, walk
from notion_tasks_mcp.document.richtext import Json, fold
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.drafting.file_values import front_matter_notes, usable_values
from notion_tasks_mcp.drafting.page_properties import update_page, writer_for
from notion_tasks_mcp.drafting.rewriting import Outcome, Rewrite, plan_rewrites
from notion_tasks_mcp.drafting.value_lines import ValueLines, picture_words
from notion_tasks_mcp.editing.edit import Destination, Edit
from notion_tasks_mcp.editing.editor import Editor
from notion_tasks_mcp.editing.line_diff import unified_lines
from notion_tasks_mcp.editing.places import matching_headings
from notion_tasks_mcp.editing.redoing import Find
from notion_tasks_mcp.editing.structure import without_repeated_heading
from notion_tasks_mcp.editing.text import Variables
from notion_tasks_mcp.errors import NotFound, counted, listing, shorten
from notion_tasks_mcp.folders.front_matter import as_code_block, differing, shown_values
from notion_tasks_mcp.folders.written_back import without_own_files
from notion_tasks_mcp.markdown import to_markdown
from notion_tasks_mcp.notion.ahead import with_bodies_ahead
from notion_tasks_mcp.notion.excerpts import fill_layout
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.notion.workload import MAX_BLOCKS_ON_LOOP, computed
from notion_tasks_mcp.rows.comparing import title_among
from notion_tasks_mcp.rows.linked_views import show_views

PAGES_SHOWN = 12
PREVIEW_LINES = 30
PAGES_IN_DETAIL = 2


class EditPage(Write):
    page: list[str] = arg("one or several", default=[], max_length=MAX_PAGES, also=("id", "url"))
    database: str | None = arg("with where, its matching rows", default=None, also=("dataSource", "db"))
    where: str | dict[str, Any] | None = arg(default=None, also=("filter",))
    edits: list[EditSpec] = arg(EDITS_HELP, default=[], max_length=MAX_EDITS, also=("operations", "changes"))
    subpages: bool = arg("edit every page below too", default=False, also=("recursive", "includeSubpages"))
    title: str | None = arg(default=None, also=("newTitle", "rename"))
    icon: str | None = arg("emoji or URL; null clears", default=None, also=("emoji",))
    cover: str | None = arg(default=None)
    locked: bool | None = arg(default=None, also=("isLocked", "lock"))
    trash_children: bool = arg("allow trashing subpages", default=False)
    overwrite: bool = arg("allow replacing more than one read shows, or others' edits", default=False)

    @model_validator(mode="after")
    def _has_work(self) -> "EditPage":
        if self.page and self.where is not None:
            raise ValueError("Give page or where, not both")
        if not self.page and not (self.database and self.where is not None):
            raise ValueError("Give page, or database with where")
        if self.where is not None and (self.subpages or any(spec.to_page for spec in self.edits)):
            raise ValueError("where edits each row's own body. For subpages or toPage, use forEach")
        if not (self.edits or self.model_fields_set & {"title", "icon", "cover", "locked"}):
            raise ValueError("Give edits, title, icon, cover or locked")
        if self.subpages and self.title is not None:
            raise ValueError("title names one page, so it cannot go with subpages")
        return self

    @classmethod
    def rearranged(cls, given: dict[str, Any]) -> dict[str, Any]:
        """One edit may be given without its list."""
        if "op" not in given or "edits" in given:
            return given
        edit = {key: value for key, value in given.items() if field_named(cls, key) is None}
        return {key: value for key, value in given.items() if key not in edit} | {"edits": [edit]}


@action(
    example={"page": "Launch plan", "edits": [{"op": "replace", "section": "Risks", "markdown": "- None"}]},
    listed="editPage(pages|database+where,edits:[{op:append|before|after|replace|delete|move|check|turnInto|style|wrap,"
    "section|block|find|kind,markdown|into|set,all?}])",
    also=("updatePage", "modifyPage", "renamePage"),
)
async def edit_page(ctx: Context, args: EditPage) -> Plan:
    """Change a page's content, title or icon. Unchanged blocks keep their ids and comments."""
    draft = Draft(ctx, dry_run=args.dry_run)
    args = args.model_copy(update={"edits": await with_files_read(draft, args.edits)})
    elsewhere = list(dict.fromkeys(spec.to_page for spec in args.edits if spec.to_page))
    targets, destination_pages = await with_bodies_ahead(
        ctx,
        [*args.page, *elsewhere] if args.edits and not args.database else [],
        lambda: together(lambda: _targets(draft, args), lambda: each_in_order(ctx.names.page, elsewhere)),
    )
    if not targets:
        draft.plan.say("", "No row matches, so nothing changed.")
        draft.plan.data["ids"] = []
        return draft.finished()
    destinations = dict(zip(elsewhere, destination_pages, strict=True))
    pages = {page.id: page for page in (*targets, *destinations.values())}
    bodies = dict(zip(pages, await each(lambda page: _read_for(ctx, page, args.edits), pages.values()), strict=True))
    readings = await _earlier_readings(ctx, targets, bodies, args)
    limit = None if args.overwrite else DEFAULT_MAX_CHARS
    size = sum(map(block_count, bodies.values()))
    editors: dict[str, Editor] = {}
    for key, page in pages.items():
        merge = readings[key].merge if key in readings else None
        editors[key] = await computed(size, Editor, bodies[key], page.title or "Untitled", draft.notes, limit, merge)

    edits: list[Edit] = []
    front_matter: dict[str, Any] = {}
    for spec in args.edits:
        other = editors[destinations[spec.to_page].id] if spec.to_page else None
        edit, values = await prepare_edit(
            draft, spec, Variables({}), other, bodies[targets[0].id] if len(targets) == 1 else ()
        )
        if spec.replaces_body and len(targets) == 1:
            edit = _without_old_title(edit, targets[0], bodies[targets[0].id], readings.get(targets[0].id))
        edits.append(edit)
        front_matter |= values
    await computed(_effort(size, edits), _apply_to_each, draft, targets, editors, edits)
    properties = {
        page.id: await _properties(
            draft, page, editors[page.id], bodies[page.id], front_matter, args, readings.get(page.id)
        )
        for page in targets
    }
    for key, reading in readings.items():
        reading.merge.check(pages[key].label)

    as_read = {key: reading.shown_views for key, reading in readings.items()}
    rewrites = [Rewrite(key, bodies[key], ed.blocks, ed.moved, as_read.get(key, {})) for key, ed in editors.items()]
    if args.dry_run:
        written = sum(block_count(rewrite.new) for rewrite in rewrites)
        draft.plan.preview = await computed(size + written, _preview, rewrites)
    rewordings = [edit for edit in edits if edit.op in ("replace", "delete") and edit.pattern is None]
    finds = [Find(edit.find, edit.markdown, edit.every) for edit in rewordings if edit.find]
    fields: Json = {
        f: await draft.picture(f, getattr(args, f)) for f in ("icon", "cover") if f in args.model_fields_set
    }
    fields |= {} if args.locked is None else {"is_locked": args.locked}
    outcomes: list[Outcome] = []
    settings: dict[str, list[str]] = {}
    condition = draft.plan.condition
    for group in [[rewrite] for rewrite in rewrites] if condition else [rewrites]:
        first_step = len(draft.plan.steps)
        for key in (rewrite.page_id for rewrite in group if rewrite.page_id in properties):
            settings[key] = await _set(draft, pages[key], properties[key], fields, args.title)
        outcomes += await plan_rewrites(draft, group, trash_children=args.trash_children, finds=finds)
        if condition:
            tie_to_row(draft.plan.steps[first_step:], pages[group[0].page_id], condition.source_id)

    edited = [key for key, outcome in zip(pages, outcomes, strict=True) if outcome.counts or settings.get(key)]
    detailed = [outcome for outcome in outcomes if outcome.counts][:PAGES_IN_DETAIL]
    for page, outcome in zip(pages.values(), outcomes, strict=True):
        if page.id in edited[:PAGES_SHOWN]:
            words = [*_block_words(outcome, editors[page.id], edits), *settings.get(page.id, ())]
            draft.plan.say("edit", f"{page.label}: {', '.join(words)}.")
        if any(outcome is shown for shown in detailed):  # a dry run has its longer preview instead of the lines
            draft.plan.show(outcome.landings if args.dry_run else outcome.shown)
        for sentence in readings[page.id].merge.report() if page.id in readings else ():
            draft.plan.say("", f"{page.label}: {sentence}" if len(pages) > 1 else sentence)
        if page.id in edited and page.setting("is_locked") and args.locked is None:
            draft.notes.append(f"{page.label} is locked in Notion's app.")
    if others := [pages[key].label for key in edited[PAGES_SHOWN:]]:
        draft.plan.say("edit", f"{counted(len(others), 'more page')}: {listing(others, PAGES_SHOWN)}.")
    for wanted in (
        spec.find for spec in args.edits if spec.find and spec.all and spec.op != "style" and args.title is None
    ):
        if titled := [page.label for page in targets if wanted in page.title]:
            draft.notes.append(f"Titles are not edited, and these hold the text: {listing(titled, 8)}.")
    if not draft.plan.steps:
        has_kept = any(reading.merge.kept for reading in readings.values())
        draft.plan.say(
            "", "No change of yours to write." if has_kept else "No change: the content is already as asked."
        )
    for reading in () if args.dry_run else readings.values():
        reading.note_plan(draft.plan.steps)
    draft.plan.touches.update(pages)
    draft.plan.data |= {"ids": [page.id for page in targets]}
    return draft.finished()


async def _targets(draft: Draft, args: EditPage) -> list[Page]:
    names = draft.session.names
    if args.database:
        rows = await edited_rows(draft, args.database, args.page, args.where)
        return await with_subpages(draft, [*rows]) if args.subpages else rows
    if args.subpages:
        return await with_subpages(draft, distinct(await each(names.page_or_wiki, args.page)))
    return distinct(await each(names.page, args.page))


async def _set(draft: Draft, page: Page, properties: Json, fields: Json, title: str | None) -> list[str]:
    """Add the step that sets the page's values, title and looks, and give the receipt's words for it."""
    words = []
    for key in await update_page(draft, page, properties, fields):
        if key == "is_locked":
            words.append("locked" if fields[key] else "unlocked")
        elif key != "properties":
            words.append(picture_words(key, fields[key]))
        else:
            is_renamed = title is not None and title_among(properties) is not None
            others = {name: value for name, value in properties.items() if not (is_renamed and "title" in value)}
            words += [f'renamed "{shorten(title or "", 200)}"'] if is_renamed else []
            words += [await ValueLines(await writer_for(draft, page)).values(page, others)] if others else []
    return words


def _block_words(outcome: Outcome, editor: Editor, edits: Sequence[Edit]) -> list[str]:
    if not outcome.counts:
        return []
    words = outcome.counts
    if editor.matches > 1:
        words += f" ({counted(editor.matches, 'match', 'matches')})"
    if any(edit.to == Destination("end", None, editor) for edit in edits):
        words += " to its end"
    return [words]


async def _earlier_readings(
    ctx: Context, targets: Sequence[Page], bodies: dict[str, list[Block]], args: EditPage
) -> dict[str, AfterReading]:
    """By id, for each of the pages that this caller has read."""
    sections = [spec.section for spec in args.edits if spec.section and spec.op == "replace"]
    readings = {}
    for page in targets if args.edits else ():
        if reading := await AfterReading.of(ctx, page, bodies[page.id], sections, force=args.overwrite):
            readings[page.id] = reading
    return readings


def _without_old_title(edit: Edit, page: Page, body: list[Block], reading: AfterReading | None) -> Edit:
    """A page that was renamed since it was read does not get its old title as a heading."""
    if reading is None or reading.read.title in (None, page.title):
        return edit
    return replace(edit, blocks=without_repeated_heading(edit.blocks, body, reading.read.title or "Untitled", level=1))


def _effort(size: int, edits: Sequence[Edit]) -> int:
    """In blocks. Each edit glances at every block, and its own may be compared with, or copied to, each of them."""
    if any(edit.pattern for edit in edits):  # a pattern can be slow on the smallest page
        return MAX_BLOCKS_ON_LOOP + 1
    written = sum(block_count(edit.blocks) for edit in edits)
    return size + written + size * len(edits) // 10 + size * written // 50


def _apply_to_each(draft: Draft, targets: Sequence[Page], editors: dict[str, Editor], edits: list[Edit]) -> None:
    """Over several pages, `all:true` means wherever it occurs: a page without a match is passed over."""
    if len(targets) == 1:
        apply_edits(editors[targets[0].id], edits)
        return
    for edit in edits:
        misses: list[NotFound] = []
        for page in targets:
            try:
                apply_edits(editors[page.id], [edit], f"in {page.label}")
            except NotFound as error:
                if not edit.every:
                    raise NotFound(f"{error} With all:true, pages without a match are passed over.") from None
                misses.append(error)
        if len(misses) == len(targets):
            raise misses[0]
        if misses:
            wanted = shorten(edit.target_name, 30)
            draft.notes.append(f'{counted(len(misses), "page")} had no "{wanted}".')


async def _read_for(ctx: Context, page: Page, edits: Sequence[EditSpec]) -> list[Block]:
    """Only the subtrees that these edits can reach."""
    if not edits:
        return []
    blocks = await ctx.trees.top_level(page.id)
    sections = [spec.section for spec in edits if spec.section]
    reshapes = len(edits) > 1 and any(spec.op == "delete" for spec in edits)
    if reshapes or any(spec.reaches_anywhere for spec in edits):
        await ctx.trees.fill(blocks)
    elif sections:
        await fill_layout(ctx.trees, blocks)
        found = [matching_headings(blocks, name) for name in sections]
        reached = [block for places in found for place in places for block in place.section().blocks]
        await ctx.trees.fill({id(block): block for block in reached}.values() if all(found) else blocks)
    if _may_quote_a_view(blocks, edits):
        await show_views(ctx, blocks)
    return blocks


def _may_quote_a_view(blocks: list[Block], edits: Sequence[EditSpec]) -> bool:
    """Text that no block holds may be part of a `<view>` tag, which costs requests to know."""
    finds = [spec.find for spec in edits if spec.find and not (spec.regex or spec.all)]
    if not finds or not any(block.type == "child_database" for block in walk(blocks)):
        return False
    text = "\n".join(block.words for block in walk(blocks))
    return any(find not in text for find in finds)


async def _properties(
    draft: Draft,
    page: Page,
    editor: Editor,
    body: list[Block],
    front_matter: dict[str, Any],
    args: EditPage,
    reading: AfterReading | None,
) -> Json:
    present = await shown_values(draft.session, page) if front_matter else {}
    values = differing(without_own_files(page, front_matter, present), present)
    if reading:
        values = reading.merged_values(page, values, present)
    has_properties = page.source_id or page.is_in_wiki
    if not has_properties and (homeless := {key: value for key, value in values.items() if key != "title"}):
        _put_first(editor, body, as_code_block(homeless))
        draft.notes.append("The front matter is kept as a code block, since the page has no properties.")
        values = {key: value for key, value in values.items() if key == "title"}
    elif values and any(spec.file for spec in args.edits):
        values = await _values_from_file(draft, page, editor, body, values)
    if args.title is not None:
        values[next((name for name, value in page.properties.items() if value["type"] == "title"), "title")] = (
            args.title
        )
    if not values:
        return {}
    writer = await writer_for(draft, page)
    properties = await writer.prepare(values, page)
    draft.notes += writer.notes
    return properties


async def _values_from_file(
    draft: Draft, page: Page, editor: Editor, body: list[Block], values: dict[str, Any]
) -> dict[str, Any]:
    """As in `createPage`, front matter that the row cannot hold is kept above its body."""
    columns = {"title", *map(fold, page.properties)}
    homeless = {key: value for key, value in values.items() if fold(key) not in columns}
    held = {key: value for key, value in values.items() if key not in homeless}
    usable, refused = await usable_values(draft.session, await draft.session.objects.source_of(page), held)
    if homeless or refused:
        _put_first(editor, body, as_code_block(homeless | refused))
        draft.notes += front_matter_notes(homeless, refused)
    return usable


def _put_first(editor: Editor, body: list[Block], code: Block) -> None:
    """The code block that held the front matter before is kept, so that the same file again changes nothing."""
    old = body[0] if body else None
    if old and old.props == code.props and all(block.id != old.id for block in walk(editor.blocks)):
        code = replace(old, text=code.text)
    editor.blocks.insert(0, code)


def _preview(rewrites: Sequence[Rewrite]) -> list[str]:
    lines: list[str] = []
    for rewrite in rewrites:
        old, new = (
            to_markdown([b for b in blocks if b.type != "query"]).split("\n") for blocks in (rewrite.old, rewrite.new)
        )
        hunks = unified_lines([line for line in old if line.strip()], [line for line in new if line.strip()], context=0)
        lines += [line for line in hunks if not line.startswith("@@")]
    return [shorten(line, 120) for line in lines[:PREVIEW_LINES]]
