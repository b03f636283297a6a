"""Creating pages."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, Self

from pydantic import model_validator

from notion_tasks_mcp.actions.placed import Placed
from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import action, arg
from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.identity import markup_in_words, size_in_words
from notion_tasks_mcp.document.richtext import Json, Mention, RichText, fold, plain, rich, text_from_api
from notion_tasks_mcp.drafting.content import look_up, read_content, run_queries, upload_local_files, with_tables_ahead
from notion_tasks_mcp.drafting.copy.copier import Copier
from notion_tasks_mcp.drafting.copy.databases import WithDatabases
from notion_tasks_mcp.drafting.draft import Draft, parent_json
from notion_tasks_mcp.drafting.file_content import read_document
from notion_tasks_mcp.drafting.file_values import front_matter_notes, usable_values
from notion_tasks_mcp.drafting.page_properties import carried_properties
from notion_tasks_mcp.drafting.placing import find_spot
from notion_tasks_mcp.drafting.value_lines import ValueLines, picture_words
from notion_tasks_mcp.drafting.writer import NewPage
from notion_tasks_mcp.editing.reconcile import resolve_references
from notion_tasks_mcp.editing.structure import without_repeated_heading
from notion_tasks_mcp.errors import InvalidInput, NotFound, listing
from notion_tasks_mcp.folders.exported_file import is_exported_file, read_exported_file
from notion_tasks_mcp.folders.file_names import title_from_name
from notion_tasks_mcp.folders.front_matter import as_code_block
from notion_tasks_mcp.ids import compact, url_of
from notion_tasks_mcp.local.folder import given_path
from notion_tasks_mcp.markdown import Parsed
from notion_tasks_mcp.notion.objects import Page, Source
from notion_tasks_mcp.rows.page_values import ValueWriter


class CreatePage(Placed):
    parent: str = arg("a page, or a database for a row", also=("parentPage", "database", "under", "in"))
    title: str | None = arg("default: the content's own", default=None, also=("name",))
    markdown: str | None = arg("the body; see topic markdown", default=None, also=("content", "body", "text"))
    html: str | None = arg("instead of markdown", default=None)
    file: str | None = arg("a markdown or HTML file under --files", default=None, also=("path", "filePath"))
    encoding: str | None = arg("of file; default: detected", default=None, also=("charset",))
    values: dict[str, Any] = arg("a row's properties, as plain values", default={}, also=("properties", "fields"))
    icon: str | None = arg("emoji or URL", default=None, also=("emoji",))
    cover: str | None = arg("URL", default=None)
    template: str | None = arg('a page, a template of the database or "default"; markdown follows it', default=None)

    @model_validator(mode="after")
    def _one_body(self) -> Self:
        if sum(map(bool, (self.markdown, self.html, self.file))) > 1:
            raise ValueError("Give one of markdown, html and file")
        return self


@action(
    example={"parent": "Reports", "title": "Open work", "markdown": '## Open\n{{select Name, Due from "Tasks"}}'},
    listed="createPage(parent,title,markdown)",
    also=("addPage", "newPage", "createPages"),
)
async def create_page(ctx: Context, args: CreatePage) -> Plan:
    """Create a page, or a database row with a body.

    A line {{select …}} in the markdown becomes a table of the result. For values in text, lists and loops, and a page
    for each row (forEach), see topic templates.
    """
    draft = Draft(ctx, dry_run=args.dry_run)
    content = await _read_body(draft, args)
    parent = await with_tables_ahead(ctx, content.blocks, lambda: ctx.names.parent(args.parent))
    spot = await find_spot(draft, parent, args.place)
    source = await ctx.objects.source_under(parent)
    if args.values and not source and [fold(key) for key in args.values] != ["title"]:
        raise InvalidInput(f"{parent.label} is a page, and only a database's rows have values. Name one as parent.")
    given, homeless = _sorted_front_matter(content.front_matter, source)
    values, refused = await usable_values(ctx, source, given["values"])
    writer = ValueWriter(ctx, source)
    properties = await writer.prepare(values) | await writer.prepare(args.values)
    title = _title(args, properties, given["title"], content.blocks)
    draft.notes += writer.notes

    blocks = without_repeated_heading(content.blocks, [], plain(title), level=1)
    if homeless or refused:
        blocks.insert(0, as_code_block(homeless | refused))
        draft.notes += front_matter_notes(homeless, refused)
    resolve_references(blocks, {})
    await run_queries(draft, blocks)
    await look_up(draft, blocks)
    pictures = {field: await draft.picture(field, getattr(args, field) or given[field]) for field in ("icon", "cover")}
    page = await _from_template(draft, args.template, parent) if args.template else NewPage(())
    await upload_local_files(draft, blocks)
    page.title = title
    page.blocks = [*page.blocks, *blocks]
    page.properties |= {name: value for name, value in properties.items() if "title" not in value}
    page.fields |= {field: picture for field, picture in pictures.items() if picture}

    size, markup = size_in_words(page.blocks), listing(markup_in_words(blocks), 8)
    rows = [str(query["rows"]) for query in draft.plan.data.get("queries", ())]
    placed = spot.put_new_page(page) if spot else None
    draft.writer.create_page(page, parent_json(parent))
    queried = f"; rows queried: {listing(rows)}" if rows else ""
    draft.plan.say("create", f'"{plain(title)}" ({compact(page.id)}) in {parent.label}: {size}{queried}.')
    looks = [picture_words(field, picture) for field, picture in pictures.items() if picture]
    if settings := [*filter(None, [await ValueLines(writer).values(None, properties), markup]), *looks]:
        draft.plan.say("", f"With {'; '.join(settings)}.")
    if placed:
        draft.plan.say("", placed)
    draft.plan.data |= {"id": page.id, "url": url_of(page.id)}
    return draft.finished()


async def _read_body(draft: Draft, args: CreatePage) -> Parsed:
    if args.file and is_exported_file(args.file):
        source = await draft.session.objects.source_under(await draft.session.names.parent(args.parent))
        return await read_exported_file(draft, args.file, args.encoding, source)
    if args.file:
        return await read_document(draft, args.file, args.encoding)
    return await read_content(draft, args.html or args.markdown or "", html=bool(args.html))


def _sorted_front_matter(front_matter: dict[str, Any], source: Source | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """Splits the front matter into what the page can hold (title, icon, cover and values) and the rest."""
    columns = {fold(name) for name in source.properties} if source else set()
    given: dict[str, Any] = {"title": None, "icon": None, "cover": None, "values": {}}
    homeless = {}
    for key, value in front_matter.items():
        if fold(key) in columns:
            given["values"][key] = value
        elif fold(key) == "title" and isinstance(value, str | int | float):
            given["title"] = str(value)
        elif fold(key) in ("icon", "cover") and _is_url_or_emoji(value):
            given[fold(key)] = value
        else:
            homeless[key] = value
    return given, homeless


def _is_url_or_emoji(value: Any) -> bool:
    return isinstance(value, str) and (value.startswith("http") or not value.isascii())


def _title(args: CreatePage, properties: Json, from_front_matter: str | None, blocks: list[Block]) -> RichText:
    in_values = next((text_from_api(value["title"]) for value in properties.values() if "title" in value), ())
    if args.title is not None and in_values and plain(in_values) != args.title and not args.file:
        raise InvalidInput(f'title is "{args.title}", but values make it "{plain(in_values)}". Give one.')
    if args.title is not None:
        return rich(args.title)
    heading = blocks[0].words if blocks and blocks[0].type == "heading_1" else ""
    file_name = title_from_name(given_path(args.file).stem) if args.file else ""
    if title := in_values or rich(from_front_matter or heading or file_name):
        return title
    raise InvalidInput("title is missing, and the content has no first heading to take it from.")


async def _from_template(draft: Draft, name: str, parent: Page | Source) -> NewPage:
    """Copied block to block, because Notion applies its own templates late and with no sign of failure."""
    template = await _find_template(draft, name, parent)
    copier = Copier(draft, WithDatabases(into=await draft.session.objects.source_under(parent)))
    page = await copier.page(template)
    page.properties = await carried_properties(copier, template, parent)
    now = datetime.fromtimestamp(draft.session.api.clock.time(), UTC).astimezone()
    moments = {"today": now.date().isoformat(), "now": now.isoformat(timespec="minutes")}

    def dated(text: RichText) -> RichText:
        return tuple(
            replace(span, mention=Mention("date", moments[span.mention.value]))
            if span.mention and span.mention.kind == "template_mention" and span.mention.value in moments
            else span
            for span in text
        )

    for block in walk(page.blocks):
        block.map_texts(dated)
    copier.relink()
    return page


async def _find_template(draft: Draft, name: str, parent: Page | Source) -> Page:
    session = draft.session
    if isinstance(parent, Page) or session.names.link(name):
        return await session.names.page(name)
    listed = [t async for r in session.api.pages("GET", f"data_sources/{parent.id}/templates") for t in r["templates"]]
    named = [t for t in listed if fold(t["name"]) == fold(name)]
    if found := named or [t for t in listed if t["is_default"] and fold(name) == "default"]:
        return await session.names.page(found[0]["id"])
    try:
        return await session.names.page(name)
    except NotFound:
        known = f"Its templates: {listing(t['name'] for t in listed)}." if listed else "It has no templates."
        raise NotFound(f'No template of {parent.label}, and no page, is called "{name}". {known}') from None
