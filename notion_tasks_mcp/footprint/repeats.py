"""Finds the definitions that a server spells out again in tool after tool."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from notion_tasks_mcp.footprint.listing import Definition
from notion_tasks_mcp.footprint.tokens import compact_json, count_tokens

# Anything shorter, such as {"type":"string"}, is JSON Schema's own vocabulary and could not be said more briefly.
SHORTEST_REPEAT_TOKENS = 20


@dataclass
class Repeat:
    place: str
    """Where the first copy stands in its tool, such as `input_schema.$defs`."""
    tools: list[str]
    """The tool with the first copy, then those that repeat it."""
    copies: int = 0
    tokens: int = 0
    """Both leave out the first copy."""


@dataclass
class _Search:
    first_seen: dict[str, tuple[str, str]] = field(default_factory=dict)
    """By a value's text: its place, and the tool that had it first."""
    repeats: dict[str, Repeat] = field(default_factory=dict)

    def add(self, tool: Definition) -> None:
        new: dict[str, tuple[str, str]] = {}
        pending = _parts("", {"description": tool["description"], "input_schema": tool["input_schema"]})
        while pending:
            place, value = pending.pop()
            text = json.dumps(value, sort_keys=True)
            if text in self.first_seen:
                self._count(text, value, tool["name"])
            else:
                new.setdefault(text, (place, tool["name"]))
                pending += _parts(f"{place}.", value)
        self.first_seen |= new

    def _count(self, text: str, value: Any, tool: str) -> None:
        if (tokens := count_tokens(compact_json(value))) < SHORTEST_REPEAT_TOKENS:
            return
        place, first_tool = self.first_seen[text]
        repeat = self.repeats.setdefault(text, Repeat(place, [first_tool]))
        repeat.copies += 1
        repeat.tokens += tokens
        if tool != repeat.tools[-1]:
            repeat.tools.append(tool)


def find_repeats(tools: Sequence[Definition]) -> list[Repeat]:
    """Costliest first. What lies inside a repeat is not counted again, so their tokens can be added up."""
    search = _Search()
    for tool in tools:
        search.add(tool)
    return sorted(search.repeats.values(), key=lambda repeat: -repeat.tokens)


def _parts(prefix: str, value: Any) -> list[tuple[str, Any]]:
    """Last first, so that a stack yields them in reading order."""
    pairs = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [(f"{prefix}{key}", part) for key, part in pairs][::-1]
