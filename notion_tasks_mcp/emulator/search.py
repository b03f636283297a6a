"""The search endpoint, and what its index holds."""

import zlib
from typing import Any

from . import databases, envelopes, pages, queries, rich_text, search_words, shapes
from .call import Call
from .shapes import Json
from .store import PAGE, Node, Record, Source


def search(call: Call) -> Json:
    body = shapes.record(call.body, "body", optional=("query", "filter", "sort", *queries.PAGING))
    query = shapes.string(body.get("query", ""), "body.query")
    kind, wants_trash = _parse_filter(body["filter"]) if "filter" in body else (None, False)
    order = _parse_sort(call, body["sort"]) if "sort" in body else "descending"
    shown, paging = queries.paged(
        call, "search", lambda: _find(call, query, kind, wants_trash, order), call.search_limit
    )
    hits = [_render_hit(call, record) for record in shown if isinstance(record, Node | Source)]
    return {**envelopes.listing("page_or_data_source", hits), **paging}


def _parse_filter(value: Any) -> tuple[str | None, bool]:
    at = "body.filter"
    is_trash_only = shapes.mapping(value, at).keys() == {"in_trash"}
    shapes.record(value, at, () if is_trash_only else ("property", "value"), ("in_trash",))
    wants_trash = shapes.boolean(value.get("in_trash", False), f"{at}.in_trash")
    if is_trash_only:
        return None, wants_trash
    shapes.choice(value["property"], f"{at}.property", ("object",))
    return shapes.choice(value["value"], f"{at}.value", ("page", "data_source")), wants_trash


def _parse_sort(call: Call, sort: Any) -> str:
    """Either "relevance" or the direction of the last edit."""
    outcome = call.assumptions.relevance_sort
    if sort == {"property": "relevance"} and outcome != "refused":
        return "relevance" if outcome == "honoured" else "descending"
    shapes.record(sort, "body.sort", ("timestamp", "direction"))
    shapes.choice(sort["timestamp"], "body.sort.timestamp", ("last_edited_time",))
    return shapes.choice(sort["direction"], "body.sort.direction", queries.DIRECTIONS)


def _find(call: Call, query: str, kind: str | None, wants_trash: bool, order: str) -> list[Node | Source]:
    candidates: list[Node | Source] = [] if kind == "page" else list(call.store.sources.values())
    if kind != "data_source":
        candidates += (node for node in call.store.nodes.values() if node.type == PAGE)
    matches = search_words.matcher(query, call.assumptions.search_matching)
    titles: dict[Node | Source, str] = {}
    for record in candidates:
        title = _indexed_title(call, record, wants_trash)
        if title is not None and matches(title) and _is_offered(call, record):
            titles[record] = title
    found = sorted(titles, key=lambda record: record.edited)
    if order != "ascending":
        found.reverse()
    if order == "relevance" and query.strip():
        found.sort(key=lambda record: search_words.distance(query, titles[record]))
    return found


def _indexed_title(call: Call, record: Node | Source, wants_trash: bool) -> str | None:
    """The title that the search index holds, or None if the record is not in it."""
    if call.search_lag and not wants_trash:
        for changed, before in call.store.index_history.get(record.id, ()):
            if changed > call.now - call.search_lag:
                return before
    keeps_trash = not wants_trash and call.assumptions.trash_in_search != "gone"
    if record.in_trash != wants_trash and not keeps_trash:
        return None
    runs = record.title if isinstance(record, Source) else rich_text.title_of(record)
    if call.assumptions.mentions_in_search == "ignored":
        runs = [run for run in runs if run["type"] != "mention"]
    return rich_text.plain(call, runs)


def _is_among(record: Record, ids: set[str]) -> bool:
    """A database's id stands for its data sources, since they are what search finds."""
    return record.id in ids or (isinstance(record, Source) and record.database.id in ids)


def _is_offered(call: Call, record: Record) -> bool:
    # The gaps of the index are drawn from the id, so that asking again finds no more.
    is_in_a_gap = zlib.crc32(record.id.encode()) / 2**32 >= call.search_coverage
    if is_in_a_gap or _is_among(record, call.store.unindexed):
        return False
    return call.can_see(record) or _is_among(record, call.store.limited)


def _render_hit(call: Call, record: Node | Source) -> Json:
    is_stripped_trash = record.in_trash and call.assumptions.trash_in_search == "stripped"
    hit = databases.render_source(call, record) if isinstance(record, Source) else pages.render(call, record)
    if call.can_see(record) and not is_stripped_trash:
        return hit
    kept = ("object", "id", "properties") if isinstance(record, Source) else ("object", "id")
    return {key: hit[key] for key in kept}
