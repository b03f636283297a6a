"""The official server's calls, with only the arguments that its schemas declare."""

import json
from collections.abc import Iterable
from typing import Any

from benchmarks.suite.playing import ToolCall, Turns

Json = dict[str, Any]


def api(tool: str, **arguments: Any) -> ToolCall:
    return ToolCall(f"API-{tool}", arguments)


def together(calls: Iterable[ToolCall]) -> Turns[list[Json]]:
    replies = yield list(calls)
    return [json.loads(reply.text) for reply in replies]


def alone(call: ToolCall) -> Turns[Json]:
    return (yield from together([call]))[0]


def finish(*calls: ToolCall) -> Turns[str]:
    yield list(calls)
    return "Done."


def has_failed(reply: Json) -> bool:
    return reply.get("object") == "error"


def text(content: str) -> list[Json]:
    return [{"text": {"content": content}}]


def plain(runs: list[Json]) -> str:
    return "".join(run["plain_text"] for run in runs)


def search(title: str, kind: str = "page") -> ToolCall:
    return api("post-search", query=title, filter={"property": "object", "value": kind})


def titled(found: Json, title: str) -> list[Json]:
    return [hit for hit in found["results"] if plain(hit.get("title") or hit["properties"]["title"]["title"]) == title]


def find(*titles: str, kind: str = "page") -> Turns[list[str]]:
    """The ids of pages or data sources, in one turn."""
    replies = yield from together(search(title, kind) for title in titles)
    return [titled(found, title)[0]["id"] for found, title in zip(replies, titles, strict=True)]


def new_page(parent: str, title: str, children: list[Json] | None = None) -> ToolCall:
    body = {"children": children} if children else {}
    return api("post-page", parent={"page_id": parent}, properties={"title": text(title)}, **body)


def table_block(rows: list[list[str]]) -> Json:
    children = [{"table_row": {"cells": [text(cell) for cell in row]}} for row in rows]
    return {"table": {"table_width": len(rows[0]), "has_column_header": True, "children": children}}


def read_markdown(page: str) -> ToolCall:
    return api("retrieve-page-markdown", page_id=page)


def edit_markdown(page: str, command: str, **fields: Any) -> ToolCall:
    return api("update-page-markdown", page_id=page, type=command, **{command: fields})


def write_markdown(page: str, markdown: str) -> ToolCall:
    return edit_markdown(page, "replace_content", new_str=markdown)


def substitute(page: str, old: str, new: str, **options: bool) -> ToolCall:
    return edit_markdown(page, "update_content", content_updates=[{"old_str": old, "new_str": new, **options}])
