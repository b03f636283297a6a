"""Queries, and the paging of results that views and search share with them."""

from collections.abc import Callable, Sequence
from operator import attrgetter, itemgetter
from typing import Any

from . import cells, databases, envelopes, filters, membership, pages, schemas, shapes
from .call import Call
from .errors import ApiError, invalid
from .formula_functions import Moment, as_text
from .rollups import is_empty
from .shapes import Json
from .store import Node, Property, Record, ResultSet, Source

MAX_RESULTS = 10_000
_KEPT_RESULT_SETS = 1000
DIRECTIONS = ("ascending", "descending")
PAGING = ("start_cursor", "page_size")
_KINDS = ("page", "data_source")
_ARCHIVE_STATES = {"active": (False,), "archived": (True,), "all": (False, True)}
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
        sorts.append((prop, shapes.choice(sort["direction"], f"{where}.direction", DIRECTIONS) == "descending"))
    return sorts


def select(
    call: Call, rows: list[Node], test: Callable[[Node], bool], sorts: list[tuple[Property, bool]]
) -> list[Node]:
    """Of rows given oldest first: newest first unless sorted; empty values last in either direction."""
    rows = [row for row in reversed(rows) if call.can_see(row) and test(row)]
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


def keep(call: Call, owner: str, found: Sequence[Record], most: int = MAX_RESULTS) -> str:
    """Keep what was found for paging, and return the id that it is kept under."""
    kept, set_id = call.store.result_sets, call.store.passing_id()
    kept[set_id] = ResultSet(owner, list(found[:most]), len(found) > most, call.now)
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


def paged(
    call: Call, owner: str, find: Callable[[], Sequence[Record]], most: int = MAX_RESULTS
) -> tuple[list[Record], Json]:
    size = envelopes.page_size(call.body.get("page_size", shapes.MAX_ITEMS), "body.page_size")
    if "start_cursor" not in call.body:
        set_id = keep(call, owner, find(), most)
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
    optional = ("filter", "sorts", "result_type", call.assumptions.archive_switch, *PAGING)
    body = shapes.record(call.body, "body", optional=optional)
    source = call.source(source_id)
    if source.in_trash:
        raise call.not_found("data_source", source_id)
    matches = filters.parse(call, source, body.get("filter", {"and": []}), "body.filter")
    filters.require_typed_formulas(call, source, body.get("filter", {}))
    sorts = parse_sorts(source, body.get("sorts", []), "body.sorts")
    kinds = [shapes.choice(body["result_type"], "body.result_type", _KINDS)] if "result_type" in body else _KINDS
    archive_states = _parse_archive_states(call)

    def find() -> list[Node]:
        rows = membership.live_pages_of(call.store, source) if "page" in kinds else []
        if "data_source" in kinds and (inner := membership.databases_as_rows(call.store, source)):
            rows = sorted([*rows, *inner], key=attrgetter("created"))
        return select(call, [row for row in rows if row.is_archived in archive_states], matches, sorts)

    properties = pages.wanted_properties(call, source)
    shown, paging = paged(call, source.id, find)
    if call.query_timeout_above is not None and len(shown) > call.query_timeout_above:
        message = "The query timed out. Try a smaller page_size or a narrower filter."
        raise ApiError(503, "service_unavailable", message)
    still_there = [row for row in shown if not row.in_trash and membership.source_over(row.parent) is source]
    results = [_render_result(call, row.id, properties) for row in still_there]
    return {**envelopes.listing("page_or_data_source", results), **paging}


def _parse_archive_states(call: Call) -> tuple[bool, ...]:
    """The values of `is_archived` that the query asks for."""
    if "is_archived" in call.body:
        return (bool(call.flag("is_archived")),)
    status = shapes.choice(call.body.get("archive_status", "active"), "body.archive_status", _ARCHIVE_STATES)
    return _ARCHIVE_STATES[status]


def _render_result(call: Call, record_id: str, properties: list[Property]) -> Json:
    if record_id in call.store.sources:
        return databases.render_source(call, call.store.sources[record_id])
    return pages.render(call, call.store.nodes[record_id], properties)
