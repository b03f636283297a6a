"""Reading a linked database: a block that shows another database's rows through views of its own."""

from collections.abc import Iterable
from dataclasses import dataclass

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import shorten
from notion_tasks_mcp.notion.objects import Source
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.schema import Schema
from notion_tasks_mcp.rows.labels import Labels
from notion_tasks_mcp.rows.views import unless_refused
from notion_tasks_mcp.rows.visible_schema import schema_of
from notion_tasks_mcp.views.attributes import attributes_of, ids_filtered_on

# Each database costs a request to tell whether it is a linked one. Past these, it is shown as any other.
MAX_EXAMINED = 25

_NAMING = ("database", "type", "name")


@dataclass(frozen=True)
class LinkedView:
    raw: Json
    source: Source
    schema: Schema


async def linked_view_ids(session: Session, block_id: str) -> list[str]:
    """None for a database with rows of its own, or if Notion does not tell."""
    database = await session.objects.database(block_id)
    if database and await session.objects.own_sources(database):
        return []
    listed = await unless_refused(session.api.results("GET", "views", query={"database_id": block_id}))
    return [view["id"] for view in listed or ()]


async def linked_view(session: Session, view_id: str) -> LinkedView | None:
    """None if it shows no one data source, or one that is not shared or lies outside the root."""
    view = await session.objects.get("view", view_id)
    source_id = view.raw.get("data_source_id") if view else None
    source = await session.objects.source(source_id) if source_id else None
    if view is None or source is None or source.in_trash or not await session.reach.holds(source):
        return None
    return LinkedView(view.raw, source, await schema_of(session, source))


async def first_view(session: Session, block_id: str) -> LinkedView | None:
    view_ids = await linked_view_ids(session, block_id)
    return await linked_view(session, view_ids[0]) if view_ids else None


async def shown_attributes(session: Session, view: LinkedView) -> dict[str, str]:
    return await _attributes(Labels(session), view.schema, view.raw)


async def view_in_words(labels: Labels, schema: Schema, raw: Json) -> str:
    """Such as `Late (board; where Due < today(); groupBy Size)`."""
    attributes = await _attributes(labels, schema, raw)
    if schema.hidden and attributes.get("where", "").startswith("{"):  # it may quote what lies outside the root
        attributes["where"] = "not shown"
    settings = (f"{key} {shorten(value, 200)}" for key, value in attributes.items() if key not in _NAMING)
    return f"{raw.get('name') or 'Untitled'} ({'; '.join([raw['type'], *settings])})"


async def _attributes(labels: Labels, schema: Schema, raw: Json) -> dict[str, str]:
    for field, item_id in ids_filtered_on(schema, raw.get("filter")):
        await labels.learn(field, [item_id])
    return attributes_of(schema, raw, labels.known)


async def show_views(session: Session, blocks: Iterable[Block]) -> bool:
    """Give the linked databases among these the attributes of their first views. Tells whether there was one."""

    async def show(block: Block) -> bool:
        if view := await first_view(session, str(block.id)):
            block.view = await shown_attributes(session, view)
        return view is not None

    databases = [block for block in walk(blocks) if block.type == "child_database" and block.view is None]
    return any(await each(show, databases[:MAX_EXAMINED]))
