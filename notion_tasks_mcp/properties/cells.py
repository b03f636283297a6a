"""Plain values as the text of a table's cell."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from notion_tasks_mcp.properties.schema import Field

_ITEM = re.compile(r'\s*(?:"((?:[^"]|"")*)"\s*(?=,|\Z)|([^,]*)),?')
_LARGEST_EXACT_INTEGER = 2**53


@dataclass
class Table:
    columns: list[str]
    rows: list[list[Any]]
    """Plain values, in the order of `columns`."""
    notes: list[str] = field(default_factory=list)
    complete: bool = True
    ids: list[str] | None = None
    """Each row's page, where rows are pages."""
    title_column: int | None = None
    properties: dict[int, Field] = field(default_factory=dict)
    """By number, the columns that give a property's own values."""
    has_more: bool = False
    """Fetching stopped early because no more rows were wanted."""
    rows_before: int = 0
    rows_after: int = 0
    """With `rows_before`, how many rows of a large result were not wanted, and so are not in `rows`."""

    @property
    def total(self) -> int:
        return self.rows_before + len(self.rows) + self.rows_after

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]


def cell_text(value: object) -> str:
    """What a reply shows for a plain value, before markdown's escapes."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, list | tuple):
        return join_items(map(cell_text, value))
    return str(whole_if_possible(value) if isinstance(value, float) else value)


def whole_if_possible(number: float) -> float:
    """An int where that is exact and fits SQLite's integers, else a float."""
    return int(number) if abs(number) <= _LARGEST_EXACT_INTEGER and number == int(number) else float(number)


def join_items(items: Iterable[str]) -> str:
    """Items are quoted as in CSV where they need it, so that `split_items` gives them back."""
    return ", ".join(
        _quoted(item) if "," in item or item[:1] in '"' or item != item.strip() else item for item in items
    )


def _quoted(item: str) -> str:
    return '"' + item.replace('"', '""') + '"'


def split_items(text: str) -> list[str]:
    if '"' not in text:
        return [item for part in text.split(",") if (item := part.strip())]
    found = ((match[1], match[2]) for match in _ITEM.finditer(text))
    return [bare.strip() if quoted is None else quoted.replace('""', '"') for quoted, bare in found if quoted or bare]
