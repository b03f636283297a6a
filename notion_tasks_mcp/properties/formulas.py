"""The properties that a formula names. Notion takes names, and gives them back as ids."""

import re
from collections.abc import Callable, Iterable

from notion_tasks_mcp.properties.schema import Schema

_TEXT = r'"(?:[^"\\]|\\.)*"'
# Text is matched too, so that nothing inside it is taken for a property. After a dot, prop() reads a related row.
_NAMED = re.compile(rf"(?<![.\w])prop\(\s*({_TEXT}|'[^'\\]*')\s*\)|{_TEXT}")
_STORED = re.compile(r"\{\{notion:block_property:(.+?):([0-9a-f-]{36})[^}]*\}\}")
_SPACING = re.compile(rf"({_TEXT})|\s+")


def _reference(name: str) -> str:
    return 'prop("' + re.sub(r'["\\]', r"\\\g<0>", name) + '")'


def _name(literal: str) -> str:
    return re.sub(r"\\(.)", r"\1", literal[1:-1])


def names_in(expression: str) -> list[str]:
    return [_name(literal) for literal in _NAMED.findall(expression) if literal]


def respelt(expression: str, real_name: Callable[[str], str]) -> str:
    return _NAMED.sub(lambda use: _reference(real_name(_name(use[1]))) if use[1] else use[0], expression)


def with_names(stored: str, own: Schema, others: Iterable[Schema] = ()) -> str:
    """An id that none of the schemas has stays as it is."""
    schemas = {schema.id: schema for schema in others}

    def named(use: re.Match[str]) -> str:
        field = schemas.get(use[2], own).by_id(use[1])
        return _reference(field.name) if field else use[0]

    return _STORED.sub(named, stored)


def shown_formula(stored: str, schema: Schema) -> str:
    """For a reader, who is spared the ids of other data sources' properties."""
    return _STORED.sub("prop(…)", with_names(stored, schema))


def owners_of_ids(expression: str) -> set[str]:
    """The data sources whose properties it still names by id."""
    return {owner for _, owner in _STORED.findall(expression)}


def same_formula(one: str, other: str) -> bool:
    return _SPACING.sub(r"\1", one) == _SPACING.sub(r"\1", other)
