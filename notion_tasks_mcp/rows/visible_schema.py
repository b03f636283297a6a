"""A data source's schema as a call may see it."""

from dataclasses import replace

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.richtext import plain
from notion_tasks_mcp.notion.objects import Database, Page, Source
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.schema import Field, Schema
from notion_tasks_mcp.properties.values import type_key

_MAX_ROLLUP_DEPTH = 3


def whole_schema(source: Source) -> Schema:
    return replace(Schema.of(source.id, source.title, source.properties), view_id=source.view_id)


def carried_schema(page: Page) -> Schema:
    """What a page's own values tell of its properties: their names, ids and types, but no settings."""
    bare = {name: {"id": value.get("id"), "type": type_key(value)} for name, value in page.properties.items()}
    return Schema.of(page.id, page.title, bare)


async def schema_of(session: Session, source: Source) -> Schema:
    """Under `--root`, without the relations that lead outside, or anything computed from them."""
    schema = whole_schema(source)
    if not session.reach.confined:
        return schema
    hidden = [field for field in schema.fields if await _draws_on_outside(session, schema, field, _MAX_ROLLUP_DEPTH)]
    return schema.hiding(hidden)


async def schema_of_page(session: Session, page: Page) -> Schema:
    """A row's schema; or, where that cannot be had, what the page's own properties tell of it."""
    source = await session.objects.source_of(page)
    if source:
        return await schema_of(session, source)
    schema = carried_schema(page)
    may_lead_outside = [field for field in schema.fields if field.type == "relation" or field.traits.computed]
    return schema.hiding(may_lead_outside) if session.reach.confined else schema


async def visible_title(session: Session, item: Database | Source) -> str:
    return plain(await session.reach.concealed(item.rich_title)) or "Untitled"


async def related_titles(session: Session, schema: Schema) -> dict[str, str]:
    """By id, the data sources that its relations point to."""
    ids = list(dict.fromkeys(field.target for field in schema.fields if field.target))
    return {
        key: await visible_title(session, target) if target else "a database that is not shared, so it reads as empty"
        for key, target in zip(ids, await each(session.objects.source, ids), strict=True)
    }


async def rolled_up(session: Session, schema: Schema, rollup: Field) -> tuple[Schema, Field] | None:
    """The schema and property that a rollup gathers."""
    target = next((used.target for used in schema.inputs(rollup)), None)
    source = await session.objects.source(target) if target else None
    if source is None:
        return None
    other = whole_schema(source)
    gathered = other.by_id(rollup.config.get("rollup_property_id") or "")
    gathered = gathered or other.find(rollup.config.get("rollup_property_name") or "")
    return (other, gathered) if gathered else None


async def _draws_on_outside(session: Session, schema: Schema, field: Field, depth: int) -> bool:
    for used in (field, *schema.inputs(field)):
        if used.type == "relation" and not (used.target and await session.reach.holds_id("data_source", used.target)):
            return True
        if used.type == "rollup":
            gathered = await rolled_up(session, schema, used) if depth else None
            if gathered is None or await _draws_on_outside(session, *gathered, depth - 1):
                return True
        elif used.type == "relation" and field.type == "formula" and await _leads_on_outside(session, used):
            return True
    return False


async def _leads_on_outside(session: Session, relation: Field) -> bool:
    """A formula can read any property of related rows, and follow their relations in turn."""
    reached = [str(relation.target)]
    for source_id in reached:
        source = await session.objects.source(source_id)
        if source is None or not await session.reach.holds(source):
            return True
        reached += {each.target for each in whole_schema(source).fields if each.target} - set(reached)
    return False
