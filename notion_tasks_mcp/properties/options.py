"""Choosing options for a write, and telling a misspelt one from a new one."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from notion_tasks_mcp.document.richtext import Json, fold, utf16_length
from notion_tasks_mcp.errors import InvalidInput, shorten
from notion_tasks_mcp.properties.inputs import MAX_NAME_LENGTH, scalar_text, unfit_value
from notion_tasks_mcp.properties.schema import Field

# Separators and emoji, but not the signs that tell C, C# and C++ apart, or A+ from A-.
_DECORATION = re.compile(r"(?<=\w)-(?=\w)|[\s_.'’!]|[^\w\x00-\x7f$€£¥]")
_SHORTEST_WITH_A_TYPO = 4
_SHORTEST_WITH_TWO_TYPOS = 9
_LABEL = re.compile(r".{1,2}|[ivx]+|x*[sml]")  # as in Team B, Phase III and XXL


class Options:
    """Remembers the options that a write is going to create, since Notion creates any unknown one without a word."""

    def __init__(self) -> None:
        self.added: dict[str, list[str]] = {}
        """By property."""
        self._spellings: dict[tuple[str, str], str] = {}

    def choose(self, field: Field, item: Any, *, may_add: bool = True) -> Json:
        if isinstance(item, Mapping):
            by_id = (
                option["name"] for option in field.config.get("options") or () if option.get("id") == item.get("id")
            )
            item = item.get("name") or next(by_id, item)
        name = scalar_text(field, item, "option names").strip()
        if (key := (field.name, fold(name))) not in self._spellings:
            self._spellings[key] = field.option_named(name) or self._new(field, name, may_add)
        return {"name": self._spellings[key]}

    def _new(self, field: Field, name: str, may_add: bool) -> str:
        if field.type == "status" or not may_add:
            raise InvalidInput(field.no_such_option(name))
        if "," in name or utf16_length(name) > MAX_NAME_LENGTH:
            raise unfit_value(
                field, name, f"options of at most {MAX_NAME_LENGTH} characters with no comma (Notion's rule)"
            )
        if near := near_miss(name, field.options):
            raise InvalidInput(
                f'{field.name} has no option "{shorten(name)}". Did you mean "{near}"? '
                "If it really is a new one, add it with updateDatabase first."
            )
        self.added.setdefault(field.name, []).append(name)
        return name


def near_miss(name: str, options: Iterable[str]) -> str | None:
    """The option that `name` is probably a slip for. "P3" is no slip for "P2", nor "Team B" for "Team A"."""
    return next((option for option in options if _is_slip(fold(name), fold(option))), None)


def _is_slip(name: str, option: str) -> bool:
    has_other_numbers = re.findall(r"\d+", name) != re.findall(r"\d+", option)
    if has_other_numbers or abs(len(name) - len(option)) > _SHORTEST_WITH_TWO_TYPOS:
        return False
    one, other = _DECORATION.sub("", name), _DECORATION.sub("", option)
    if not (one and other):
        return False
    if one == other:
        return name.isascii() or option.isascii()  # "🔴 Team" and "🔵 Team" are two options
    differing = set(name.split()) ^ set(option.split())
    if all(map(_LABEL.fullmatch, differing)) or not re.search("[a-zà-ӿ]", one):
        return False
    shortest = min(len(one), len(other))
    edits = _edits(one, other)
    if sorted(one) == sorted(other) or f"{one}s" == other or f"{other}s" == one:
        return edits == 1
    if one[0] != other[0] or max(len(one), len(other)) < _SHORTEST_WITH_A_TYPO:
        return False
    return edits <= (2 if shortest >= _SHORTEST_WITH_TWO_TYPOS else 1)


def _edits(one: str, other: str) -> int:
    """Insertions, deletions, substitutions and swaps of neighbours."""
    from rapidfuzz.distance import OSA  # it takes megabytes, and few calls name a new option

    return OSA.distance(one, other)
