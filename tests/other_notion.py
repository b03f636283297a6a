"""Queries as Notion would answer them if each thing that it leaves unspecified were otherwise than in the emulator.

Text filters mind case, empty values sort first, a time falls on its own zone's day, and rows of one minute keep
their order. Pages are short and the cap is low, so that a few rows exercise paging.
"""

import json
import operator
from datetime import UTC, datetime
from urllib.parse import unquote

import httpx

_TESTS = {
    "equals": operator.eq,
    "contains": operator.contains,
    "ends_with": str.endswith,
    "less_than": operator.lt,
    "greater_than": operator.gt,
    "less_than_or_equal_to": operator.le,
    "greater_than_or_equal_to": operator.ge,
    "on_or_after": operator.ge,
    "on_or_before": operator.le,
    "before": operator.lt,
}


def _value(row, subject):
    if "timestamp" in subject:
        return row[subject["timestamp"]]
    [held] = (v for name, v in row["properties"].items() if subject["property"] in (name, unquote(v["id"])))
    body = held[held["type"]]
    if held["type"] in ("title", "rich_text"):
        return "".join(run["plain_text"] for run in body) or None
    if isinstance(body, list):
        return [entry["name" if held["type"] == "multi_select" else "id"] for entry in body] or None
    return body.get("name") or body.get("start") or body["number"] if isinstance(body, dict) else body


def _instant(text):
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def passes(row, wanted):
    if "and" in wanted or "or" in wanted:
        return (all if "and" in wanted else any)(passes(row, part) for part in next(iter(wanted.values())))
    [(kind, test)] = ((key, test) for key, test in wanted.items() if isinstance(test, dict))
    [(name, operand)], value = test.items(), _value(row, wanted)
    if name.startswith("is_"):
        return (value is None) == (name == "is_empty")
    if value is not None and kind in ("date", "created_time"):
        value, operand = (_instant(value), _instant(operand)) if "T" in operand else (value[:10], operand)
    positive = {"does_not_equal": "equals", "does_not_contain": "contains"}.get(name, name)
    return (value is not None and _TESTS[positive](value, operand)) == (positive == name)


def _sort_key(row, sort):
    value = _value(row, sort)
    return _instant(value).timestamp() if isinstance(value, str) else value


def client(emulator, *, page_size=7, cap=10_000):
    rows_of, inner = {}, emulator.transport()

    async def answer(request):
        if not request.url.path.endswith("/query"):
            return await inner.handle_async_request(request)
        body, source = json.loads(request.content), request.url.path.split("/")[-2]
        if source not in rows_of:
            rows_of[source] = emulator.rows(source)
        rows = [row for row in rows_of[source] if passes(row, body.get("filter", {"and": []}))]
        for sort in reversed(body.get("sorts", [])):
            filled = sorted((r for r in rows if _sort_key(r, sort) is not None), key=lambda r: _sort_key(r, sort))
            if sort["direction"] == "descending":
                filled = filled[::-1] if "timestamp" in sort else sorted(filled, key=lambda r: -_sort_key(r, sort))
            rows = [row for row in rows if _sort_key(row, sort) is None] + filled
        start = int(body.get("start_cursor", 0))
        end = min(start + min(body["page_size"], page_size), cap)
        reply = {"results": rows[start:end], "has_more": end < min(len(rows), cap), "next_cursor": str(end)}
        return httpx.Response(
            200, json=reply | ({"request_status": {"type": "incomplete"}} if end == cap < len(rows) else {})
        )

    return httpx.AsyncClient(transport=httpx.MockTransport(answer))
