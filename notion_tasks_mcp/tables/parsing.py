"""A column's cells as the plain values of a type. What one cell leaves open, the rest of the table may settle."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from notion_tasks_mcp.document.richtext import Span, merged, text_to_api
from notion_tasks_mcp.errors import Ambiguous, listing, shorten
from notion_tasks_mcp.properties.cells import cell_text, split_items
from notion_tasks_mcp.properties.days import date_readings, numeric_date
from notion_tasks_mcp.properties.inputs import decoded_list
from notion_tasks_mcp.properties.numbers import Number, number_readings
from notion_tasks_mcp.properties.property_types import PROPERTY_TYPES, TypeName
from notion_tasks_mcp.tables.sheet import Formatted, Gathered, Sheet, has_link, is_empty, stands_for_nothing

_SECONDS = re.compile(r"T\d\d:\d\d:(?!00)")
_ORDER_WORDS = {"dmy": "day first", "mdy": "month first"}


@dataclass(frozen=True)
class Spelling:
    """What the caller says of cells that could be read two ways."""

    date_order: str | None = None
    decimal: str | None = None


def list_items(cells: Sequence[Any]) -> list[list[str]]:
    """Semicolons part the items only in a column with no commas."""
    cells = list(map(decoded_list, cells))
    has_commas = any("," in cell for cell in cells if isinstance(cell, str))

    def items(cell: Any) -> list[str]:
        if isinstance(cell, list):
            return [cell_text(item).strip() for item in cell if not is_empty(item)]
        return split_items(cell_text(cell) if has_commas else cell_text(cell).replace(";", ","))

    return list(map(items, cells))


class Parser:
    """A cell that does not fit its type is passed on as it is, for the writer of values to accept or refuse."""

    def __init__(self, sheet: Sheet, spelling: Spelling) -> None:
        self.sheet = sheet
        self.notes: list[str] = []
        self._spelling = spelling
        # Readings take twenty times the memory of their cells, so only the latest column's are kept.
        self._numbers: dict[str, list[Number | None]] = {}
        self._dates: dict[str, list[dict[str, str]]] = {}

    def numbers(self, column: str) -> list[Number | None]:
        if column not in self._numbers:
            self._numbers = {column: list(map(number_readings, self.sheet.cells(column)))}
        return self._numbers[column]

    def dates(self, column: str) -> list[dict[str, str]]:
        if column not in self._dates:
            self._dates = {column: list(map(date_readings, self.sheet.cells(column)))}
        return self._dates[column]

    def holds_only(self, column: str, readings: Sequence[Any]) -> bool:
        """Whether every cell that says anything has a reading, and there is one."""
        pairs = zip(self.sheet.cells(column), readings, strict=True)
        return any(readings) and all(read or is_empty(cell) or stands_for_nothing(cell) for cell, read in pairs)

    def values(self, column: str, kind: TypeName, *, percent: bool = True) -> list[Any]:
        """`percent` says whether the property can hold a percentage. Raises `Ambiguous`, which names the fix."""
        cells = self.sheet.cells(column)
        shape = PROPERTY_TYPES[kind].shape
        if shape == "text":
            return list(map(_text_value, cells))
        if kind != "url" and shape not in ("relation", "people"):
            self._name_lost_links(column, kind)
        if shape == "number":
            cells = self._number_values(column, percent)
        elif shape == "date":
            cells = self._date_values(column)
        elif kind == "url":
            cells = list(map(link_of, cells))
        elif shape not in ("string", "checkbox"):
            return cells
        if marks := [shorten(cell, 12) for cell in cells if stands_for_nothing(cell)]:
            self.notes.append(f"{column}: {listing(dict.fromkeys(marks), 3)} taken as empty ({len(marks)}).")
        return [None if stands_for_nothing(cell) else cell for cell in cells]

    def _name_lost_links(self, column: str, kind: TypeName) -> None:
        items = (item for cell in self.sheet.cells(column) for item in (cell if isinstance(cell, Gathered) else [cell]))
        if lost := [item for item in items if has_link(item) and not link_of(item).endswith(f":{item}")]:
            self.notes.append(f"{column}: a {kind} holds no links, so only their text is kept ({len(lost)}).")

    def _number_values(self, column: str, percent: bool) -> list[Any]:
        cells = self.sheet.cells(column)
        readings = [
            number.readings if number and (percent or number.unit != "percent" or not isinstance(cell, str)) else {}
            for cell, number in zip(cells, self.numbers(column), strict=True)
        ]
        mark = "."
        if (index := _first_open(readings)) is not None:
            chosen = self._decimal_mark(column, readings)
            if chosen is None:
                raise self._ambiguous(column, index, readings[index], "decimal")
            mark = chosen
            if not self._spelling.decimal and (mark == "," or "," in cells[index]):
                self.notes.append(f"{column}: {cells[index]} was read as {readings[index][mark]}.")
        return [_taken(cell, read, mark) for cell, read in zip(cells, readings, strict=True)]

    def _decimal_mark(self, column: str, readings: list[dict[str, float]]) -> str | None:
        own = _proven(readings)
        if len(own) == 1 or self._spelling.decimal or own:
            return own.pop() if len(own) == 1 else self._spelling.decimal
        texts = [cell.strip() for cell in self.sheet.cells(column) if isinstance(cell, str)]
        # Beside whole numbers, 1,200 is no fraction: whatever drops the zeros of 950,000 would drop these too.
        has_whole = any(re.fullmatch(r"\D*\d{1,3}\D*", text) for text in texts)
        grouping = {found[1] for text in texts if has_whole and (found := re.search(r"([.,])\d\d0\D*\Z", text))}
        elsewhere = self._marks_in_table
        if grouping == {","} and "," not in elsewhere:
            return "."
        if len(elsewhere) == 1 and not grouping & elsewhere:
            return next(iter(elsewhere))
        is_plain = not any("," in text or "€" in text for text in texts) and self.sheet.separator != ";"
        return "." if is_plain and not grouping and "," not in elsewhere else None

    @cached_property
    def _marks_in_table(self) -> set[str]:
        columns = (self.numbers(name) for name in self.sheet.columns if self.holds_only(name, self.numbers(name)))
        return _proven(number.readings for column in columns for number in column if number)

    def _date_values(self, column: str) -> list[Any]:
        cells, readings = self.sheet.cells(column), self.dates(column)
        order = "dmy"
        if (index := _first_open(readings)) is not None:
            own, given = _proven(readings), self._spelling.date_order
            proven = own if len(own) == 1 else {given} if given else own or self._orders_in_table
            if len(proven) != 1:
                raise self._ambiguous(column, index, readings[index], "dateOrder")
            order = next(iter(proven))
            if order != given:
                self.notes.append(f"{column}: read {_ORDER_WORDS[order]}, as other dates in the table must be.")
        values = [
            _taken(cell, read, order) if read else numeric_date(cell) or cell
            for cell, read in zip(cells, readings, strict=True)
        ]
        times = [value for value, read in zip(values, readings, strict=True) if read and "T" in value]
        if any(map(_SECONDS.search, times)):
            self.notes.append(f"{column}: Notion drops the seconds.")
        if all(time.endswith("T00:00:00") and "/" not in time for time in times):  # days that a program gave a time
            return [value.removesuffix("T00:00:00") if isinstance(value, str) else value for value in values]
        return values

    @cached_property
    def _orders_in_table(self) -> set[str]:
        columns = (self.dates(name) for name in self.sheet.columns if self.holds_only(name, self.dates(name)))
        return _proven(readings for column in columns for readings in column)

    def _ambiguous(self, column: str, index: int, readings: Mapping[str, Any], option: str) -> Ambiguous:
        choices = " or ".join(f"{option}: {json.dumps(key)} for {value}" for key, value in readings.items())
        cell = shorten(self.sheet.rows[index][column], 40)
        return Ambiguous(f'{self.sheet.places[index]}: {column} "{cell}" is ambiguous. Give {choices}.')


def _text_value(cell: Any) -> Any:
    if isinstance(cell, Gathered):
        lines = [item.spans if isinstance(item, Formatted) else (Span(cell_text(item)),) for item in cell]
        return text_to_api(merged([span for line in lines for span in (Span("\n"), *line)][1:]))
    return text_to_api(cell.spans) if isinstance(cell, Formatted) else cell


def link_of(cell: Any) -> Any:
    """The target of a cell that is one link, else the cell."""
    links = {span.link for span in cell.spans} if isinstance(cell, Formatted) else set()
    return (links.pop() or cell) if len(links) == 1 else cell


def _first_open(readings: Sequence[Mapping[str, Any]]) -> int | None:
    return next((index for index, read in enumerate(readings) if len(set(read.values())) > 1), None)


def _proven(readings: Iterable[Mapping[str, Any]]) -> set[str]:
    """The conventions that are the only way to read some cell."""
    return {key for read in readings if len(read) == 1 for key in read}


def _taken(cell: Any, readings: Mapping[str, Any], convention: str) -> Any:
    return readings.get(convention, next(iter(readings.values()), cell))
