"""The endpoint that gives one property of a page in full."""

from . import cells, envelopes, schemas
from .call import Call
from .errors import invalid
from .shapes import Json
from .store import Node, Property

_LISTED = ("title", "rich_text", "people", "relation")
_NOT_CALCULATED = ("show_unique", "unique", "median")


def _items(call: Call, page: Node, prop: Property) -> list[Json]:
    whole = cells.value(call, page, prop)
    values = whole if prop.type in _LISTED else [whole]
    return [{"object": "property_item", "type": prop.type, "id": prop.id, prop.type: value} for value in values]


def retrieve(call: Call, page_id: str, key: str) -> Json:
    page = call.page(page_id)
    prop = schemas.find(cells.properties_of(page.parent), key)
    if prop is None:
        raise call.not_found("property", key)
    if prop.type == "rollup":
        items = [item for row, rolled in cells.gathered(call, page, prop) for item in _items(call, row, rolled)]
    elif prop.type in _LISTED:
        items = _items(call, page, prop)
    else:
        return _items(call, page, prop)[0]
    cursor = call.parameter("start_cursor") or "item-0"
    if not (offset := cursor.removeprefix("item-")).isdecimal():
        raise invalid(f"The start_cursor provided is invalid: {cursor}")
    end = int(offset) + envelopes.query_page_size(call)
    next_cursor = f"item-{end}" if end < len(items) else None
    next_url = next_cursor and envelopes.api_url(
        call, f"pages/{page.id}/properties/{prop.id}?start_cursor={next_cursor}"
    )
    summary = _rollup_summary(call, page, prop, is_complete=next_cursor is None) if prop.type == "rollup" else {}
    return {
        **envelopes.listing("property_item", items[int(offset) : end], next_cursor),
        "property_item": {"id": prop.id, "next_url": next_url, "type": prop.type, prop.type: summary},
    }


def _rollup_summary(call: Call, page: Node, prop: Property, *, is_complete: bool) -> Json:
    if not is_complete:
        return {"type": "incomplete", "incomplete": {}, "function": prop.config["function"]}
    if prop.config["function"] in _NOT_CALCULATED:
        return {"type": "unsupported", "unsupported": {}, "function": prop.config["function"]}
    summary: Json = cells.value(call, page, prop)
    return {**summary, "array": []} if summary["type"] == "array" else summary
