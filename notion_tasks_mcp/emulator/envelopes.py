"""The parts that Notion's replies have in common: times, parents, links and lists."""

import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from . import shapes, times
from .call import Call
from .errors import invalid
from .shapes import Json
from .store import DATABASE, PAGE, Record, Source

Item = TypeVar("Item")


def authorship(record: Record) -> Json:
    return {
        "created_time": times.to_minute(record.created),
        "last_edited_time": times.to_minute(record.edited),
        "created_by": {"object": "user", "id": record.created_by},
        "last_edited_by": {"object": "user", "id": record.edited_by},
    }


def trash_state(call: Call, record: Record) -> Json:
    return dict.fromkeys(call.trash_keys, record.in_trash)


def parent_of(record: Record) -> Json:
    parent = record.parent
    if parent is None:
        return {"type": "workspace", "workspace": True}
    if isinstance(parent, Source):
        return {"type": "data_source_id", "data_source_id": parent.id, "database_id": parent.database.id}
    kind = {PAGE: "page_id", DATABASE: "database_id"}.get(parent.type, "block_id")
    return {"type": kind, kind: parent.id}


def app_url(record_id: str, title: str = "") -> str:
    slug = "".join(f"{word}-" for word in re.findall(r"[A-Za-z0-9]+", title[:100]))
    return f"https://app.notion.com/p/{slug}{record_id.replace('-', '')}"


def api_url(call: Call, path: str) -> str:
    return f"{call.origin or 'https://api.notion.com'}/v1/{path}"


def listing(kind: str, results: list[Json], next_cursor: str | None = None) -> Json:
    paging = {"next_cursor": next_cursor, "has_more": next_cursor is not None}
    return {"object": "list", "results": results, **paging, "type": kind, kind: {}}


def page_size(value: Any, at: str) -> int:
    return shapes.integer(value, at, 1, shapes.MAX_ITEMS)


def query_page_size(call: Call) -> int:
    size = call.parameter("page_size") or str(shapes.MAX_ITEMS)
    return page_size(int(size) if re.fullmatch(r"-?\d{1,9}", size) else size, "query.page_size")


def one_page(call: Call, items: Sequence[Item], cursor_of: Callable[[Item], str]) -> tuple[Sequence[Item], str | None]:
    """The items that the query string asks for. A cursor is the id of the next item."""
    start, size = 0, query_page_size(call)
    if (cursor := call.parameter("start_cursor")) is not None:
        cursor = shapes.uuid(cursor, "query.start_cursor")
        start = next((index for index, item in enumerate(items) if cursor_of(item) == cursor), -1)
        if start < 0:
            raise invalid(f"The start_cursor provided is invalid: {cursor}")
    end = start + size
    return items[start:end], cursor_of(items[end]) if end < len(items) else None
