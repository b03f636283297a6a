"""Reading all that a copy of a database is made from."""

from dataclasses import dataclass, field
from functools import partial

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.fitting import fitted_field
from notion_tasks_mcp.document.identity import name_of, subpages_in
from notion_tasks_mcp.document.richtext import Json, RichText, text_to_api
from notion_tasks_mcp.drafting.copy.copier import Copier
from notion_tasks_mcp.drafting.page_properties import carried_properties, filled_properties
from notion_tasks_mcp.drafting.writer import NewPage
from notion_tasks_mcp.errors import InvalidInput, counted, listing
from notion_tasks_mcp.ids import placeholder
from notion_tasks_mcp.notion.objects import Database, Item, Page, Source
from notion_tasks_mcp.notion.wikis import home_blocks, home_of, outermost
from notion_tasks_mcp.properties.schema import Field, Schema
from notion_tasks_mcp.query.selection import select_rows
from notion_tasks_mcp.rows.page_values import stored_values
from notion_tasks_mcp.rows.views import all_views, templates_of, unless_refused
from notion_tasks_mcp.rows.visible_schema import schema_of


@dataclass
class RowCopy:
    page: NewPage
    links: dict[str, list[str]]
    """The original's related rows, by property."""


@dataclass
class SourceCopy:
    id: str
    original: Source
    schema: Schema
    fields: list[Field]
    """The properties that the API can create."""
    title: RichText
    rows: list[RowCopy] = field(default_factory=list)
    views: list[Json] = field(default_factory=list)
    icon: Json | None = None


@dataclass
class DatabaseCopy:
    id: str
    title: RichText
    fields: Json
    sources: list[SourceCopy]


async def read_database(copier: Copier, database: Database, *, with_rows: bool) -> DatabaseCopy | None:
    """None for a linked view, which has no data of its own."""
    originals = await copier.draft.session.objects.own_sources(database)
    if not originals:
        return None
    sources = [await _source(copier, source, with_rows) for source in originals]
    if len(sources) > 1:
        for source in sources:
            pictures = await copier.pictures(_icon_alone(source.original), f"data_sources/{source.original.id}")
            source.icon = pictures.get("icon")
    await _read_views(copier, database, sources)
    fields = await copier.pictures(database, f"databases/{database.id}")
    fields["is_inline"] = bool(database.setting("is_inline"))
    if description := await _text(copier, database.description):
        fields["description"] = text_to_api(description)
    copier.copies[database.id] = placeholder()
    return DatabaseCopy(copier.copies[database.id], await _text(copier, database.rich_title), fields, sources)


def _icon_alone(source: Source) -> Item:
    """A data source shows its database's cover as if it were its own."""
    return Source({**source.raw, "cover": None})


async def _text(copier: Copier, text: RichText) -> RichText:
    shown = await copier.draft.session.reach.concealed(text)
    return fitted_field(copier.variables.in_text(shown), copier.draft.notes)


async def _source(copier: Copier, source: Source, with_rows: bool) -> SourceCopy:
    session = copier.draft.session
    schema = await schema_of(session, source)
    fields = []
    for prop in (*schema.fields, *schema.hidden):
        if why := await _obstacle(copier, schema, prop):
            copier.lose(f"the property {prop.name} of {source.label} ({why})")
        else:
            fields.append(prop)
    copier.copies[source.id] = placeholder()
    copy = SourceCopy(copier.copies[source.id], source, schema, fields, await _text(copier, source.rich_title))
    if templates := await unless_refused(templates_of(session, source)):
        copier.lose(f"the templates of {source.label} ({listing((each['name'] for each in templates), 5)})")
    await _name_lost_home(copier, source)
    if with_rows:
        copy.rows = await _rows(copier, source, [prop for prop in fields if prop.traits.writable])
    if copy.rows and (anew := [prop.name for prop in fields if prop.traits.filled_by == "notion"]):
        copier.draft.notes.append(f"Notion fills in {listing(anew)} anew for the copied rows.")
    return copy


async def _name_lost_home(copier: Copier, source: Source) -> None:
    session = copier.draft.session
    if (home := await home_of(session, source)) is None:
        return
    copier.draft.notes.append(f"The API cannot create a wiki, so the copy of {source.label} is an ordinary database.")
    copier.lose(f"the home page of {source.label}")
    for block in subpages_in(await home_blocks(session, home)):
        if block.type == "child_database":
            copier.lose(f"the {name_of(block)} on that home page")


async def _obstacle(copier: Copier, schema: Schema, prop: Field) -> str | None:
    if prop in schema.hidden:
        return "it draws on data outside the root"
    if not prop.traits.creatable:
        return f"a {prop.notion_type}"
    if prop.type == "relation":
        target = await copier.draft.session.objects.source(prop.target) if prop.target else None
        if target is None or target.in_trash:
            return "its database is not shared, or in the trash"
    return None


async def _rows(copier: Copier, source: Source, fields: list[Field]) -> list[RowCopy]:
    names = [prop.name for prop in fields]
    rows = await select_rows(copier.draft.session, source, None, columns=names, archived="included")
    if source.is_wiki:  # The nested pages are copied as the subpages of these.
        rows = await outermost(copier.draft.session, rows)
    if archived := sum(row.is_archived for row in rows):
        copier.lose(f"{counted(archived, 'archived row')} of {source.label}, and links to archived rows")
        rows = [row for row in rows if not row.is_archived]
    if copier.counts["page"] + len(rows) > copier.max_pages:
        raise InvalidInput(
            f"{source.label} has {len(rows):,} rows, and a copy takes at most {copier.max_pages:,} pages and rows. "
            "Copy it with rows: false, then fill it with addRows and sql."
        )
    copier.counts["row"] += len(rows)
    return await each(partial(_row, copier, source, names), rows)


async def _row(copier: Copier, source: Source, names: list[str], row: Page) -> RowCopy:
    session = copier.draft.session
    if any(name not in row.properties for name in names):
        row = await session.objects.page(row.id) or row
    relations = [name for name in filled_properties(row) if name in names and "relation" in row.properties[name]]
    links = await stored_values(session, row, relations)
    plain = {name: row.properties[name] for name in names if name not in relations}
    page = await copier.page(row)
    page.properties = await carried_properties(copier, Page({**row.raw, "properties": plain}), source)
    return RowCopy(page, {name: [link["id"] for link in value["relation"]] for name, value in links.items()})


async def _read_views(copier: Copier, database: Database, sources: list[SourceCopy]) -> None:
    found = await unless_refused(all_views(copier.draft.session, database.id))
    if found is None:
        copier.lose(f"the views of {database.label}, which Notion would not list")
        return
    views, _ = found
    by_id = {source.original.id: source for source in sources}
    for view in views:
        if source := by_id.get(view.get("data_source_id") or ""):
            source.views.append(view)
        else:
            copier.lose(f'the view "{view.get("name")}" of {database.label}')
