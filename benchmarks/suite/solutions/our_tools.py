"""One turn each on this server's three tools."""

from typing import Any

from benchmarks.suite.playing import ToolCall, Turns


def read(action: str, **params: Any) -> Turns[str]:
    [reply] = yield [ToolCall("notion_read", {"action": action, "params": params})]
    return reply.text


def write(action: str, **params: Any) -> Turns[str]:
    [reply] = yield [ToolCall("notion_write", {"action": action, "params": params})]
    return reply.text


def describe(topic: str) -> Turns[str]:
    [reply] = yield [ToolCall("notion_describe", {"topic": topic})]
    return reply.text
