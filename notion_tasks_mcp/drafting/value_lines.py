"""The values that a write gives a row, beside those that it had, as lines of a receipt."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from notion_tasks_mcp.document.blocks import Block, block_count
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import counted, listing, shorten
from notion_tasks_mcp.markdown.appearance import write_icon
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.properties.schema import Field
from notion_tasks_mcp.properties.values import ids_in, plain_value
from notion_tasks_mcp.rows.comparing import title_among
from notion_tasks_mcp.rows.value_writer import ValueWriter

VALUES_SHOWN = 8
VALUE_LENGTH = 60
OLD_VALUES_SHOWN = 3
# So much of what two long values have in common is shown before their first difference.
LEAD_IN = 15


class RowLine(NamedTuple):
    title: str
    values: str

    def with_body(self, body: Sequence[Block]) -> "RowLine":
        size = f"a body of {counted(block_count(body), 'block')}" if body else ""
        return self._replace(values="; ".join(filter(None, (self.values, size))))


class ValueLines:
    """`properties` are always what the writer has prepared, in the shape of a request."""

    def __init__(self, writer: ValueWriter) -> None:
        self._writer = writer
        self._labels = writer.labels

    async def line(self, row: Page | None, properties: Json) -> RowLine:
        """With no `row`, the properties are those of a new one."""
        title = shorten(row.title if row else title_among(properties) or "", 40) or "Untitled"
        return RowLine(title, await self.values(row, properties))

    async def values(self, row: Page | None, properties: Json) -> str:
        """Such as `Status Open → Done; Due (empty) → 2027-03-04`. A new row's title is left out."""
        parts = []
        for name, value in properties.items():
            field = self._writer.schema.require(name)
            after = await self._text(field, {"type": field.type, **value})
            if row:
                parts.append(f"{name} {_before_and_after(await self._text(field, row.value(field)), after)}")
            elif field.type != "title":
                parts.append(f"{name} {_shown(after)}")
        return listing(parts, VALUES_SHOWN, "; ")

    async def of_several(self, changes: Sequence[tuple[Page, Json]]) -> str:
        """For rows that are given the same values: `Status Open / Blocked → Done`."""
        olds_by_new: dict[tuple[str, str], dict[str, None]] = {}
        for row, properties in changes:
            for name, value in properties.items():
                field = self._writer.schema.require(name)
                after = await self._text(field, {"type": field.type, **value})
                olds_by_new.setdefault((name, after), {})[await self._text(field, row.value(field))] = None
        parts: dict[str, list[str]] = {}
        for (name, after), olds in olds_by_new.items():
            first, *others = olds
            change = _before_and_after(first, after)
            if others:
                change = f"{listing(map(_shown, olds), OLD_VALUES_SHOWN, ' / ')} → {_shown(after)}"
            parts.setdefault(name, []).append(change)
        each = (f"{name} {' | '.join(shown[:OLD_VALUES_SHOWN])}" for name, shown in parts.items())
        return listing(each, VALUES_SHOWN, "; ")

    async def _text(self, field: Field, value: Json) -> str:
        if field.holds_ids:
            self._labels.see(value)
            await self._labels.learn(field, ids_in(value))
        return cell_text(plain_value(value, self._labels.known))


def _before_and_after(before: str, after: str) -> str:
    hidden = Prefix.similarity(before, after) - LEAD_IN
    if hidden > 0 and max(len(before), len(after)) > VALUE_LENGTH:
        before, after = f"…{before[hidden:]}", f"…{after[hidden:]}"
    return f"{_shown(before)} → {_shown(after)}"


def _shown(text: str) -> str:
    return shorten(text, VALUE_LENGTH) or "(empty)"


def with_rest(rows: Sequence[RowLine], total: int) -> list[str]:
    """The lines of the first rows, and how many more rows there are. Neighbours with the same values share a line."""
    lines = []
    for values, alike in groupby(rows, lambda row: row.values):
        titles = "; ".join(row.title for row in alike)
        lines.append(f"- {titles}: {values}" if values else f"- {titles}")
    return [*lines, f"- and {total - len(rows)} more"] if rows and total > len(rows) else lines


def picture_words(field: str, picture: Json | None) -> str:
    """Such as `icon 🌵` or `cover removed`."""
    if picture is None:
        return f"{field} removed"
    shown = "uploaded" if picture["type"] == "file_upload" else shorten(write_icon(picture) or "", VALUE_LENGTH)
    return f"{field} {shown}"
