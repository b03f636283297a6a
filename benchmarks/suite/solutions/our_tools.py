"""One turn each on this server's three tools."""

from typing import Any

from benchmarks.suite.playing import ToolCall, Turns


def step(action: str, **params: Any) -> dict[str, Any]:
    return {"action": action, "params": params}


def read(action: str, **params: Any) -> Turns[str]:
    [reply] = yield [ToolCall("notion_read", step(action, **params))]
    return reply.text


def write(action: str, **params: Any) -> Turns[str]:
    [reply] = yield [ToolCall("notion_write", step(action, **params))]
    return reply.text


def describe(*topics: str) -> Turns[None]:
    """With no topic, the index."""
    yield [ToolCall("notion_describe", {"topic": topic}) for topic in topics] or [ToolCall("notion_describe", {})]


def first_column(table: str) -> list[str]:
    return [line.split("|")[1].strip() for line in table.splitlines() if line.startswith("|")][2:]
