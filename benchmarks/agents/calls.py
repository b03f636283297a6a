"""Reads the recorder's notes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.agents.jsonlines import Json, as_object, as_objects, objects_in, text_of
from notion_tasks_mcp import NotionTasksError, Toolbox, Workspace

_DISPATCHERS = ("notion_read", "notion_write")


@dataclass
class Call:
    tool: str
    arguments: Json
    started: float
    ended: float = math.inf
    failed: bool = True  # until a reply says otherwise


@dataclass(frozen=True)
class Traffic:
    connected: bool
    calls: list[Call]


def read_traffic(path: Path) -> Traffic:
    notes, calls = objects_in(text_of(path)), dict[str, Call]()
    in_order = []
    for note in notes:
        if note["event"] == "call":
            params = as_object(note["params"])
            calls[note["key"]] = Call(str(params.get("name")), as_object(params.get("arguments")), note["time"])
            in_order.append(calls[note["key"]])
        elif note["event"] == "reply":
            calls[note["key"]].ended, calls[note["key"]].failed = note["time"], note["failed"]
    return Traffic(bool(notes), in_order)


def estimated_turns(calls: Sequence[Call]) -> int:
    """Calls that overlap share a turn, and the answer takes one more."""
    turns, busy_until = 1, -math.inf
    for call in calls:
        turns += call.started >= busy_until
        busy_until = max(busy_until, call.ended if math.isfinite(call.ended) else call.started)
    return turns


def our_actions(calls: Sequence[Call]) -> list[str]:
    """By their canonical names, each batch followed by its steps."""
    addressed = (_dispatched(c.arguments) if c.tool in _DISPATCHERS else (c.tool, c.arguments) for c in calls)
    return [name for spelling, params in addressed for name in _named(spelling, params)]


def _named(spelling: str, params: Json) -> Iterator[str]:
    yield (name := _canonical(spelling))
    if name == "batch":
        for step in (step for value in params.values() for step in _steps(value)):
            yield from _named(*_dispatched(step))


@cache
def _canonical(spelling: str) -> str:
    """An action that is listed as a tool of its own bears its canonical name. Listing makes no request."""
    try:
        tools = Toolbox(Workspace(None, base_url="http://127.0.0.1"), [spelling]).definitions()
    except NotionTasksError:
        return spelling
    return str(tools[0]["name"])


def _dispatched(arguments: Json) -> tuple[str, Json]:
    flat = dict(arguments)
    for wrapper in ("params", "parameters", "arguments", "args", "input", "payload"):
        flat |= as_object(flat.pop(wrapper, None))
    return str(flat.get("action") or flat.get("operation") or flat.get("command") or "(none)"), flat


def _steps(value: Any) -> list[Json]:
    """A list of steps may arrive as JSON text, or as one step alone."""
    if isinstance(value, str):
        value = as_object(f'{{"steps": {value}}}').get("steps")
    return as_objects([value] if isinstance(value, dict) else value)
