"""The row that a template is being filled for, and its values in SQL."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.errors import InvalidInput, listing, shorten
from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.properties.cells import Table, cell_text
from notion_tasks_mcp.sql.program import quoted_name, quoted_text

_COLUMN = re.compile(r"\{\{([^{}\n]{1,100})\}\}")
# Quotes and comments are matched whole, so that a colon inside one is not taken for a parameter.
_SQL_PART = re.compile(
    r"""(?P<text>'(?:[^']|'')*+')|(?P<table>\b(?:from|join)\s++)?(?P<name>"(?:[^"]|"")*+")"""
    r"|--[^\n]*+|/\*.*?(?:\*/|\Z)|`[^`]*+`|\[[^\]]*+\]|(?P<unclosed>['\"`\[])"
    r"""|(?P<among>\bin\s*+\(\s*+)?(?:(?<![\w:]):(?P<parameter>[^\W\d]\w*+|"[^"]++")|\{\{(?P<column>[^{}\n]++)\}\})""",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True)
class Scope:
    """By column. An inner row's columns hide an outer row's of the same name."""

    values: Mapping[str, Any] = field(default_factory=dict)
    label: str = ""
    """How a reply names the row."""

    @property
    def page_label(self) -> dict[str, str]:
        """The label by the compact id of the row's page, if the row is one."""
        return {compact(self.values["_id"]): self.label} if isinstance(self.values.get("_id"), str) else {}

    def rows_of(self, table: Table) -> Iterator["Scope"]:
        for number, record in enumerate(table.records()):
            page = dict.fromkeys(("id", "_id"), table.ids[number]) if table.ids else {}
            label = cell_text(table.rows[number][table.title_column or 0])
            yield Scope(_over(_over(self.values, page), record), shorten(label, 40))

    def has(self, name: str) -> bool:
        return any(_key(column) == _key(name) for column in self.values)

    def value(self, name: str) -> Any:
        if name in self.values:
            return self.values[name]
        for column, value in self.values.items():
            if _key(column) == _key(name):
                return value
        columns = listing(shorten(column, 40) for column in self.values if column != "_id")
        raise InvalidInput(f'The template uses "{shorten(name, 40)}", which its query lacks. It selects: {columns}.')

    def bound(self, sql: str) -> str:
        """The SQL with each `:Column` and `{{Column}}` as a constant, which the compiler treats like any other."""
        return _SQL_PART.sub(self._bound_part, sql) if self.values else sql

    def _bound_part(self, part: re.Match[str]) -> str:
        if part["unclosed"]:  # a quote in a value could close it
            raise InvalidInput(f"The SQL has an unclosed {part[0]}. Write an apostrophe in text twice: 'it''s'.")
        if name := part["parameter"] or part["column"]:
            value = self.value(name)
            items = value if part["among"] and isinstance(value, list) else [value]
            return f"{part['among'] or ''} {', '.join(map(_constant, items))} "
        quoted = part["text"] or part["name"]
        if not quoted or not _COLUMN.search(quoted):
            return part[0]
        inside = quoted[1:-1].replace(quoted[0] * 2, quoted[0])
        filled = _COLUMN.sub(lambda found: cell_text(self.value(found[1])), inside)
        # Outside FROM, a value in double quotes must not turn into the column of that name.
        return part["table"] + quoted_name(filled) if part["table"] else quoted_text(filled)


def _over(outer: Mapping[str, Any], inner: Mapping[str, Any]) -> dict[str, Any]:
    hidden = set(map(_key, inner))
    return {**inner, **{name: value for name, value in outer.items() if _key(name) not in hidden}}


def _key(name: str) -> str:
    """`:due_date` is "Due date". The underscore of `_id` stays, since a property may be called ID."""
    name = name.strip(' "')
    return fold(name[:1] + name[1:].replace("_", " "))


def _constant(value: Any) -> str:
    if isinstance(value, list):
        return _constant(cell_text(value) if len(value) > 1 else next(iter(value), None))
    if value is None:
        return "null"
    if isinstance(value, bool | int | float):
        return f"({cell_text(value)})"
    return quoted_text(cell_text(value))
