"""The arguments that stand for parts of a query, as SQL."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.properties.cells import split_items
from notion_tasks_mcp.properties.schema import Schema
from notion_tasks_mcp.properties.values import as_list
from notion_tasks_mcp.sql.limits import check_sql_length
from notion_tasks_mcp.sql.program import quoted_name

_DIRECTION = re.compile(r"(?<=\S)[ :](asc|desc)(ending)?$", re.IGNORECASE)
_STATEMENT = re.compile(
    r"(\s|--[^\n]*\n|/\*.*?\*/)*+(select\b\s*[^\s=<>!]|with\s.*\bas\s*\(|update\s.*\bset\s|pragma\s|attach\s"
    r"|(insert|replace)\s+into\s|delete\s+from\s|(drop|create|alter)\s+table\s)",
    re.IGNORECASE | re.DOTALL,
)


def is_whole_query(text: str) -> bool:
    return _STATEMENT.match(text) is not None


def with_keyword(where: str | None) -> str:
    """A `where` as it stands in a query: after WHERE, unless it only sorts, groups or limits."""
    clause = re.sub(r"^\s*where\b", "", where or "", flags=re.IGNORECASE).strip().rstrip(";")
    is_condition = clause and not re.match(r"(order\s+by|group\s+by|limit\s+\d)", clause, re.IGNORECASE)
    return f"where {clause}" if is_condition else clause


def select_list(columns: Sequence[str], schema: Schema) -> str:
    """Each is a column's name, several with commas between, or an expression."""
    check_sql_length(sum(len(given) + 1 for given in columns))
    return ", ".join(_column(name, schema) for given in columns for name in _several(given, schema)) or "*"


def order_by(sort: Any, schema: Schema) -> str | None:
    """From "Due desc", "-Due", Notion's sort objects, or a list of those."""
    check_sql_length(len(str(sort)))
    keys = []
    for given in as_list(sort):
        if not isinstance(given, Mapping):
            keys += _several(str(given), schema)
            continue
        name = next((given[key] for key in ("property", "timestamp", "column") if key in given), None)
        name, direction = (
            next(iter(given.items())) if name is None and len(given) == 1 else (name, given.get("direction"))
        )
        if not isinstance(name, str) or set(given) - {"property", "timestamp", "column", "direction", name}:
            raise InvalidInput('sort takes a column and a direction, such as "Due desc".')
        keys.append(f"{name} {direction or 'asc'}")
    return ", ".join(_sort_key(key.strip(), schema) for key in keys) or None


def _sort_key(key: str, schema: Schema) -> str:
    if schema.column(key):
        return quoted_name(key)
    if found := _DIRECTION.search(key):
        return f"{_column(key[: found.start()], schema)} {found[1]}"
    return f"{_column(key[1:], schema)} desc" if key.startswith("-") else key


def _several(text: str, schema: Schema) -> list[str]:
    return [text] if schema.column(text) or re.search("[('\"]", text) else split_items(text)


def _column(name: str, schema: Schema) -> str:
    is_name = schema.column(name) or (re.fullmatch(r"[\w ]+", name) and " as " not in name.lower())
    return quoted_name(name) if is_name else name
