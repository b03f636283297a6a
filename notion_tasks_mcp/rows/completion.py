"""Making a page's properties fit to show: whole where Notion cut them at 25 references, and within the root."""

import statistics
from collections.abc import Sequence
from copy import deepcopy
from typing import Any
from urllib.parse import quote

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.richtext import Json, text_from_api
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.notion.reach import HIDDEN_TITLE
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.property_types import Shape
from notion_tasks_mcp.properties.schema import Field, Schema
from notion_tasks_mcp.properties.values import as_list, body_of, nested_values, plain_value, traits_in, type_key

REFERENCE_CAP = 25
# The shapes that Notion may cut short in a page, and gives item by item when asked for one property.
_PAGED: tuple[Shape, ...] = ("text", "people", "relation")


def with_inputs(session: Session, schema: Schema, fields: Sequence[Field]) -> list[Field]:
    """The properties to ask for: these, and those that tell whether their formulas and rollups can be trusted."""
    telling: tuple[Shape, ...] = ("relation", "text") if session.reach.confined else ("relation",)
    inputs = [used for field in fields for used in schema.inputs(field) if used.traits.shape in telling]
    return [field for field in dict.fromkeys((*fields, *inputs)) if field.id]


async def complete(session: Session, schema: Schema, fields: Sequence[Field], pages: Sequence[Json]) -> None:
    """Replaces, in the pages, the values of those fields that may have been cut."""
    suspects = [
        (field, [field] if field.traits.shape in _PAGED else [f for f in schema.inputs(field) if f.type == "relation"])
        for field in fields
    ]
    cut = [(page, field) for field, sources in suspects for page in pages if any(_is_cut(s.of(page)) for s in sources)]

    async def refetch(place: tuple[Json, Field]) -> None:
        page, field = place
        page["properties"][field.name] = await _whole_value(session, page["id"], field)

    await each(refetch, cut)


async def whole_copy(session: Session, schema: Schema, fields: Sequence[Field], page: Page) -> Json:
    raw = {**page.raw, "properties": deepcopy(page.properties)}
    await complete(session, schema, fields, [raw])
    return raw


def _is_cut(value: Json) -> bool:
    shape, entries = traits_in(value).shape, as_list(body_of(value))
    if shape == "text":
        return sum("mention" in run for run in entries) >= REFERENCE_CAP
    return len(entries) == REFERENCE_CAP if shape == "people" else bool(value.get("has_more"))


async def _whole_value(session: Session, page_id: str, field: Field) -> Json:
    items: list[Json] = []
    reply: Json = {}
    async for reply in session.api.pages("GET", f"pages/{page_id}/properties/{quote(field.id, safe='')}"):
        items += reply.get("results") or ()
    body: Any = [item[field.type] for item in items] if field.traits.shape in _PAGED else reply.get(field.type)
    if field.type == "rollup":
        summary = (reply.get("property_item") or reply)["rollup"]
        body = _rollup(summary, summary.get("function") or field.config.get("function"), items)
    return {"id": quote(field.id), "type": field.type, field.type: body}


def _rollup(summary: Json, function: str | None, items: list[Json]) -> Json:
    """The endpoint gives the items of every rollup, but no result for a median or for unique values."""
    if function in ("median", "unique"):
        values = [value for item in _regrouped(items, unique=False) for value in as_list(plain_value(item, {}))]
        number = len(set(values)) if function == "unique" else _median(values)
        return {"type": "number", "number": number, "function": function}
    if function == "show_unique" or (summary.get("type") == "array" and items):
        return {"type": "array", "array": _regrouped(items, unique=function == "show_unique"), "function": function}
    return summary


def _median(values: list[Any]) -> float | None:
    numbers: list[float] = [value for value in values if type(value) in (int, float)]
    return statistics.median(numbers) if numbers else None


def _regrouped(items: list[Json], *, unique: bool) -> list[Json]:
    """The endpoint gives each run, person or related row as an item of its own, where a page gives lists."""
    bodies = [[body_of(item)] if traits_in(item).shape in _PAGED else body_of(item) for item in items]
    values = [{"type": type_key(item), type_key(item): body} for item, body in zip(items, bodies, strict=True)]
    return list({repr(value): value for value in values}.values()) if unique else values


async def conceal(session: Session, schema: Schema, fields: Sequence[Field], pages: Sequence[Json]) -> None:
    """Hides, in the pages, the titles of mentioned pages outside the root, and formulas that may repeat them."""
    if not session.reach.confined:
        return
    formulas = [(field, schema.inputs(field)) for field in fields if field.type == "formula"]
    texts = [f for f in with_inputs(session, schema, fields) if f.traits.shape == "text" or f.type == "rollup"]
    for page in pages:
        tainted = [field for field in texts if await _conceal_mentions(session, field.of(page))]
        for formula, inputs in formulas:
            if any(field in inputs for field in tainted):
                formula.of(page)["formula"] = {"type": "string", "string": HIDDEN_TITLE}


async def _conceal_mentions(session: Session, value: Json) -> bool:
    texts = (inner for inner in nested_values(value) if traits_in(inner).shape == "text")
    runs = [run for text in texts for run in body_of(text) or ()]
    outside = [run for run in runs if "mention" in run and await session.reach.outside_mentions([text_from_api([run])])]
    for run in outside:
        run.update(plain_text=HIDDEN_TITLE, href=None)
    return bool(outside)
