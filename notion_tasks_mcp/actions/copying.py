"""Copying pages and databases."""

from typing import Any, Self

from pydantic import model_validator

from notion_tasks_mcp.actions.edit_list import MAX_EDITS, EditSpec, apply_edits, prepare_edit, with_files_read
from notion_tasks_mcp.actions.placed import Placed
from notion_tasks_mcp.api.concurrency import together
from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import action, arg
from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.identity import size_in_words
from notion_tasks_mcp.document.richtext import RichText, Span, merged, plain, rich
from notion_tasks_mcp.drafting.content import look_up, run_queries, upload_local_files
from notion_tasks_mcp.drafting.copy.copier import Copier, leave_out
from notion_tasks_mcp.drafting.copy.databases import WithDatabases
from notion_tasks_mcp.drafting.draft import Draft, parent_json
from notion_tasks_mcp.drafting.linked_views import look_up_views, revise_views
from notion_tasks_mcp.drafting.page_properties import carried_properties
from notion_tasks_mcp.drafting.placing import find_spot
from notion_tasks_mcp.editing.editor import Editor
from notion_tasks_mcp.editing.text import Variables
from notion_tasks_mcp.errors import InvalidInput, NotFound, closest, counted, listing
from notion_tasks_mcp.ids import compact, url_of
from notion_tasks_mcp.notion.ahead import with_bodies_ahead
from notion_tasks_mcp.notion.objects import Database, Item, Page, Source
from notion_tasks_mcp.rows.page_values import ValueWriter


class CopyAndModify(Placed):
    page: str = arg("a page or a database", also=("source", "sourcePage", "from", "template", "id", "url", "database"))
    parent: str | None = arg("default: beside the original", default=None, also=("parentPage", "to", "destination"))
    title: str | None = arg(default=None, also=("newTitle", "name"))
    edits: list[EditSpec] = arg(
        "applied to the copy; as in editPage",
        default=[],
        max_length=MAX_EDITS,
        also=("operations", "changes", "modifications"),
    )
    variables: dict[str, str] = arg(
        'fills {{name}}, or a key as written such as "[name]", in text and titles',
        default={},
        also=("vars", "placeholders"),
    )
    values: dict[str, Any] = arg("properties, if the copy is a row", default={}, also=("properties",))
    subpages: bool = arg("copy subpages and databases too", default=True, also=("includeSubpages", "recursive"))
    rows: bool = arg("false copies databases empty", default=True, also=("includeRows", "withRows", "copyRows"))

    @model_validator(mode="after")
    def _stays_in_the_copy(self) -> Self:
        if any(edit.to_page for edit in self.edits):
            raise ValueError("toPage works only in editPage")
        return self


@action(
    example={
        "page": "Brief template",
        "parent": "Clients",
        "title": "Acme brief",
        "variables": {"client": "Acme"},
        "edits": [{"op": "append", "markdown": "## Notes\nKick-off on Monday"}],
    },
    listed="copyAndModify(page,parent,title,edits?)",
    also=("copyPage", "duplicatePage", "duplicate", "copy", "copyDatabase"),
)
async def copy_and_modify(ctx: Context, args: CopyAndModify) -> Plan:
    """Copy a page or database with all it holds, editing the copy on the way.

    The original is untouched. The receipt names whatever the API cannot create. For a copy per row, use forEach.
    """
    draft = Draft(ctx, dry_run=args.dry_run)

    async def find_parent() -> Page | Source | None:
        return await ctx.names.parent(args.parent) if args.parent else None

    source, named_parent = await with_bodies_ahead(
        ctx, [args.page], lambda: together(lambda: ctx.names.find(args.page, prefer="page"), find_parent)
    )
    if not isinstance(source, Page):
        return await _copy_database(draft, source, named_parent, args)
    parent = named_parent or await draft.beside(source)
    spot = await find_spot(draft, parent, args.place)
    variables = Variables(args.variables)
    blocks, deeds = await _edited_body(draft, source, args, variables)
    revisions = await revise_views(draft, blocks)
    await look_up_views(draft, blocks)
    destination = await ctx.objects.source_under(parent)
    if args.values and destination is None:
        raise InvalidInput(f"{parent.label} is a page, and only a database's rows have values. Name one as parent.")
    writer = ValueWriter(ctx, destination)
    values = await writer.prepare(args.values)
    draft.notes += writer.notes

    subpages = WithDatabases(with_rows=args.rows, into=destination)
    copier = Copier(draft, subpages if args.subpages else leave_out, variables=variables)
    copier.revised_views = {view.step.id: view.step.request()[2] or {} for view in revisions}
    await upload_local_files(draft, blocks)
    page = await copier.page(source, blocks)
    page.title = _title(args, source, parent, page.title, variables)
    page.properties = await carried_properties(copier, source, parent) | values
    _check_variables(draft, args, variables)
    copier.relink()
    size = size_in_words(page.blocks) + copier.summary()
    placed = spot.put_new_page(page) if spot else None
    draft.writer.create_page(page, parent_json(parent))
    made = f'"{plain(page.title)}" ({compact(page.id)})'
    if args.variables:
        deeds.append(f"filled {counted(variables.filled, 'placeholder')}")
    draft.plan.say("copy", f"{source.label} to {made} in {parent.label}: {listing([size, *deeds], 9, '; ')}.")
    if placed:
        draft.plan.say("", placed)
    draft.plan.data |= {"id": page.id, "url": url_of(page.id)}
    return draft.finished()


async def _copy_database(
    draft: Draft, item: Database | Source, parent: Page | Source | None, args: CopyAndModify
) -> Plan:
    session, variables = draft.session, Variables(args.variables)
    if args.edits or args.values:
        raise InvalidInput(
            f"{item.label} is a database, and edits and values are for a page. "
            "Copy it, then use updateDatabase or setProperties on the copy."
        )
    database = await session.objects.database(item.database_id) if isinstance(item, Source) else item
    if database is None:
        raise NotFound(f"The database that holds {item.label} is not shared with this integration.")
    parent = parent or await draft.beside(database)
    if not isinstance(parent, Page):
        raise InvalidInput(f"{parent.label} is a database. A copy goes under a page; addRows with sql copies rows.")
    spot = await find_spot(draft, parent, args.place)
    databases = WithDatabases(with_rows=args.rows)
    copier = Copier(draft, databases if args.subpages else leave_out, variables=variables)
    copy = await databases.read(copier, database)
    if copy is None:
        raise NotFound(f"{database.label} is a linked view, or its data is not shared. Name the original database.")
    copy.title = _title(args, database, parent, copy.title, variables)
    _check_variables(draft, args, variables)
    copier.relink()
    draft.writer.subpages[copy.id](parent.id)
    size = counted(len(copy.sources), "data source") if len(copy.sources) > 1 else "schema"
    made = f'"{plain(copy.title)}" ({compact(copy.id)})'
    draft.plan.say("copy", f"database {database.label} to {made} in {parent.label}: {size}{copier.summary()}.")
    if spot:
        draft.plan.say("", spot.put_new_database(copy.id, plain(copy.title)))
    draft.plan.data |= {"id": copy.id, "dataSourceId": copy.sources[0].id, "url": url_of(copy.id)}
    return draft.finished()


async def _edited_body(
    draft: Draft, source: Page, args: CopyAndModify, variables: Variables
) -> tuple[list[Block], list[str]]:
    blocks = await draft.session.trees.whole(source.id)
    variables.in_blocks(blocks)
    editor = Editor(blocks, args.title or source.title, draft.notes)
    prepared = [await prepare_edit(draft, spec, variables) for spec in await with_files_read(draft, args.edits)]
    if any(front_matter for _, front_matter in prepared):
        raise InvalidInput("The markdown starts with front matter. Give the copy's properties as values instead.")
    deeds = apply_edits(editor, [edit for edit, _ in prepared])
    if any(spec.find or spec.column or spec.op == "wrap" for spec in args.edits):
        await run_queries(draft, editor.blocks)
        await look_up(draft, editor.blocks)
    return editor.blocks, deeds


def _title(args: CopyAndModify, source: Item, parent: Item, filled: RichText, variables: Variables) -> RichText:
    if args.title is not None:
        return rich(variables.in_string(args.title))
    is_twin = plain(filled) == source.title and (not args.parent or (source.parent or "  ")[1] == parent.id)
    return merged([*filled, Span(" (copy)")]) if is_twin else filled


def _check_variables(draft: Draft, args: CopyAndModify, variables: Variables) -> None:
    unfilled = [f"{{{{{name}}}}}" for name in variables.unfilled]
    for name in variables.unused:
        if closest(name, variables.unfilled) or len(variables.unused) == len(args.variables):
            has = f"It has {listing(unfilled)}." if unfilled else "It has no such placeholders; use a find edit."
            raise InvalidInput(f"The page has no {name if name[:1] in '[<' else '{{' + name + '}}'}. {has}")
    if variables.unused:
        draft.notes.append(f"Variables that the page does not use: {listing(variables.unused)}.")
    if args.variables and unfilled:
        draft.notes.append(f"Left unfilled: {listing(unfilled)}.")
