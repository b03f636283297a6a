"""Queries and search."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

from . import cells, databases, envelopes, filters, pages, schemas, shapes, tree
from .call import Call
from .errors import invalid
from .formula_functions import Moment, as_text
from .rollups import is_empty
from .shapes import Json
from .store import PAGE, Node, Property, Record, ResultSet, Source

MAX_RESULTS = 10_000
_KEPT_RESULT_SETS = 1000
_DIRECTIONS = ("ascending", "descending")
_PAGING = ("start_cursor", "page_size")
_INCOMPLETE = {"type": "incomplete", "incomplete_reason": "query_result_limit_reached"}


def parse_sorts(source: Source, value: Any, at: str) -> list[tuple[Property, bool]]:
    sorts = []
    for sort, where in shapes.array(value, at):
        key = shapes.one_key(sort, where, ("property", "timestamp"))
        shapes.record(sort, where, (key, "direction"))
        if key == "timestamp":
            prop = filters.timestamp_property(shapes.choice(sort[key], f"{where}.{key}", filters.TIMESTAMPS))
        else:
            prop = schemas.require(source.properties, sort[key], f"{where}.{key}")
        sorts.append((prop, shapes.choice(sort["direction"], f"{where}.direction", _DIRECTIONS) == "descending"))
    return sorts


def select(call: Call, source: Source, test: Callable[[Node], bool], sorts: list[tuple[Property, bool]]) -> list[Node]:
    """Newest first unless sorted; empty values last in either direction."""
    rows = [row for row in reversed(source.live_rows()) if call.can_see(row) and test(row)]
    for prop, is_descending in reversed(sorts):
        keyed = [(_sort_key(call, row, prop), row) for row in rows]
        present = sorted((pair for pair in keyed if pair[0] is not None), key=itemgetter(0), reverse=is_descending)
        rows = [row for _, row in present] + [row for key, row in keyed if key is None]
    return rows


def _sort_key(call: Call, row: Node, prop: Property) -> tuple[int, Any] | None:
    if prop.type in filters.TIMESTAMPS:
        return 0, (row.created if prop.type == "created_time" else row.edited) // 60
    if prop.type in schemas.OPTION_TYPES:
        positions = [prop.config["options"].index(option) for option in cells.chosen_options(row, prop)]
        return (0, positions) if positions else None
    value = cells.operand(call, row, prop)
    if is_empty(value):
        return None
    if isinstance(value, Moment):
        return 0, value.start.timestamp()
    return (0, value) if isinstance(value, int | float) else (1, as_text(value).casefold())


def keep(call: Call, owner: str, found: Sequence[Record]) -> str:
    """Keep what was found for paging, and return the id that it is kept under."""
    kept, set_id = call.store.result_sets, call.store.passing_id()
    kept[set_id] = ResultSet(owner, list(found[:MAX_RESULTS]), len(found) > MAX_RESULTS, call.now)
    if len(kept) > _KEPT_RESULT_SETS:
        del kept[next(iter(kept))]
    return set_id


def page_of(call: Call, set_id: str, cursor: str | None, size: int) -> tuple[list[Record], Json]:
    """One page of a kept result, and the reply's fields for going on."""
    results, start = call.store.result_sets[set_id], 0
    if cursor is not None:
        row_id = cursor.rpartition(":")[2]
        start = next((index for index, record in enumerate(results.found) if record.id == row_id), -1)
        if start < 0:
            raise invalid(f"The start_cursor provided is invalid: {cursor}")
    end = start + size
    has_more = end < len(results.found)
    paging: Json = {"next_cursor": f"s:{set_id}:{results.found[end].id}" if has_more else None, "has_more": has_more}
    if results.is_capped and not has_more:
        paging["request_status"] = _INCOMPLETE
    return results.found[start:end], paging


def _paged(call: Call, owner: str, find: Callable[[], Sequence[Record]]) -> tuple[list[Record], Json]:
    size = envelopes.page_size(call.body.get("page_size", shapes.MAX_ITEMS), "body.page_size")
    if "start_cursor" not in call.body:
        set_id = keep(call, owner, find())
        shown, paging = page_of(call, set_id, None, size)
        if not paging["has_more"]:
            del call.store.result_sets[set_id]
        return shown, paging
    cursor = shapes.string(call.body["start_cursor"], "body.start_cursor")
    set_id = cursor.removeprefix("s:").partition(":")[0]
    if set_id not in call.store.result_sets or call.store.result_sets[set_id].owner != owner:
        raise invalid(f"The start_cursor provided is invalid: {cursor}")
    return page_of(call, set_id, cursor, size)


def query(call: Call, source_id: str) -> Json:
    body = shapes.record(call.body, "body", optional=("filter", "sorts", "result_type", "archive_status", *_PAGING))
    source = call.source(source_id)
    if source.in_trash:
        raise call.not_found("data_source", source_id)
    matches = filters.parse(call, source, body.get("filter", {"and": []}), "body.filter")
    sorts = parse_sorts(source, body.get("sorts", []), "body.sorts")
    result_type = shapes.choice(body.get("result_type", "page"), "body.result_type", ("page", "data_source"))
    archive = shapes.choice(body.get("archive_status", "active"), "body.archive_status", ("active", "archived", "all"))

    def is_wanted(row: Node) -> bool:
        state = "archived" if row.content.get("is_archived") else "active"
        return result_type == "page" and archive in (state, "all") and matches(row)

    properties = pages.wanted_properties(call, source)
    shown, paging = _paged(call, source.id, lambda: select(call, source, is_wanted, sorts))
    rows = [pages.render(call, row, properties) for row in shown if isinstance(row, Node) and row.parent is source]
    return {**envelopes.listing("page_or_data_source", [row for row in rows if not row["in_trash"]]), **paging}


def search(call: Call) -> Json:
    body = shapes.record(call.body, "body", optional=("query", "filter", "sort", *_PAGING))
    words = shapes.string(body.get("query", ""), "body.query").casefold().split()
    kind, wants_trash = _search_filter(body["filter"]) if "filter" in body else (None, False)
    is_ascending = "sort" in body and _is_ascending(body["sort"])

    def find() -> list[Node | Source]:
        candidates: list[Node | Source] = [] if kind == "page" else list(call.store.sources.values())
        if kind != "data_source":
            candidates += (node for node in call.store.nodes.values() if node.type == PAGE)
        titled = ((record, _indexed_title(call, record, wants_trash)) for record in candidates if call.can_see(record))
        found = [r for r, title in titled if title is not None and all(word in title.casefold() for word in words)]
        found.sort(key=lambda record: record.edited // 60)
        return found if is_ascending else found[::-1]

    shown, paging = _paged(call, "search", find)
    results = [
        databases.render_source(call, record) if isinstance(record, Source) else pages.render(call, record)
        for record in shown
        if isinstance(record, Node | Source)
    ]
    return {**envelopes.listing("page_or_data_source", results), **paging}


def _search_filter(value: Any) -> tuple[str | None, bool]:
    at = "body.filter"
    is_trash_only = shapes.mapping(value, at).keys() == {"in_trash"}
    shapes.record(value, at, () if is_trash_only else ("property", "value"), ("in_trash",))
    wants_trash = shapes.boolean(value.get("in_trash", False), f"{at}.in_trash")
    if is_trash_only:
        return None, wants_trash
    shapes.choice(value["property"], f"{at}.property", ("object",))
    return shapes.choice(value["value"], f"{at}.value", ("page", "data_source")), wants_trash


def _is_ascending(sort: Any) -> bool:
    if sort == {"property": "relevance"}:
        return False
    shapes.record(sort, "body.sort", ("timestamp", "direction"))
    shapes.choice(sort["timestamp"], "body.sort.timestamp", ("last_edited_time",))
    return shapes.choice(sort["direction"], "body.sort.direction", _DIRECTIONS) == "ascending"


def _indexed_title(call: Call, record: Node | Source, wants_trash: bool) -> str | None:
    """The title that the search index holds, or None if the record is not in it."""
    if not wants_trash:
        for changed, before in call.store.index_history.get(record.id, ()):
            if changed > call.now - call.search_lag and call.search_lag:
                return before
    return tree.title_text(call, record) if record.in_trash == wants_trash else None
