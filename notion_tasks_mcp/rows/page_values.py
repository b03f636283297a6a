"""A page's property values: as plain values to show, and in the shape of a request to restore or copy."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.schema import Schema
from notion_tasks_mcp.properties.values import plain_value, write_shape
from notion_tasks_mcp.rows.completion import conceal, whole_copy
from notion_tasks_mcp.rows.labels import Labels
from notion_tasks_mcp.rows.value_writer import ValueWriter
from notion_tasks_mcp.rows.visible_schema import carried_schema, schema_of_page

__all__ = ["ValueWriter", "plain_values", "stored_values"]


async def plain_values(session: Session, page: Page, labels: Labels | None = None) -> dict[str, Any]:
    """The title first. Calls that share `labels` share its lookups."""
    schema, labels = await schema_of_page(session, page), labels or Labels(session)
    fields = [field for field in schema.columns if field.name in page.properties]
    raw = await whole_copy(session, schema, fields, page)
    await conceal(session, schema, fields, [raw])
    for field in fields:
        await labels.learn_values(schema, field, [raw])
    return {field.name: plain_value(field.of(raw), labels.known) for field in fields}


async def stored_values(session: Session, page: Page, names: Iterable[str] | None = None) -> dict[str, Json]:
    """The writable values among those that the page carries, or the named ones, with nothing lost.

    A relation or a list of people can be longer than the 100 that one request may set.
    """
    wanted = None if names is None else list(names)
    schema = await _schema_for(session, page)
    if wanted and not all(map(schema.find, wanted)):  # the page was fetched with only some of its properties
        page = await session.objects.page(page.id) or page
        schema = await _schema_for(session, page)
    chosen = schema.fields if wanted is None else filter(None, map(schema.find, wanted))
    fields = [field for field in chosen if field.traits.writable]
    raw = await whole_copy(session, schema, fields, page)
    return {field.name: shape for field in fields if (shape := write_shape(field.of(raw)))}


async def _schema_for(session: Session, page: Page) -> Schema:
    """Only of the properties that the page carries. The data source is fetched only to tell what is in the root."""
    hidden = {field.name for field in (await schema_of_page(session, page)).hidden} if session.reach.confined else ()
    schema = carried_schema(page)
    return replace(schema, fields=tuple(field for field in schema.fields if field.name not in hidden))
