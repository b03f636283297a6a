"""A table as it was read, before its columns have types."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from notion_tasks_mcp.document.richtext import RichText, plain
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.properties.days import date_readings

MAX_BYTES = 20 * 2**20
MAX_ROWS = 25_000
MAX_COLUMNS = 500
MAX_CELLS = 1_000_000
LINES_AROUND = 30
"""How many lines a header, titles and footers may add to a table's rows."""
WIDEST_LINE = 16_384
"""In cells, empty ones included. It is as wide as a spreadsheet gets."""
MOST_LINES = 2**20 + 1
"""A spreadsheet may save all its empty rows."""

_FIGURE = re.compile(r"[-+($€£]*\d[\d\s.,:/T%€)+Z-]*")
_NO_VALUE = re.compile(r"[-–—?.]|--+|n/?a|n\.a\.|nan|null|none|nil|\\N|#(n/a|[a-z/0]+[!?])", re.IGNORECASE)

Line = tuple[int, list[Any]]
"""A row's number in its source, and its cells."""


class Verbatim(str):
    """Text that its source marks as text, however much it looks like a number."""


class Formatted(str):
    """The words of a cell that has links or emphasis."""

    spans: RichText

    def __new__(cls, spans: RichText) -> Self:
        text = super().__new__(cls, plain(spans))
        text.spans = spans
        return text


class Gathered(list[Any]):
    """The cells that a row has under one repeated header."""


@dataclass
class Sheet:
    columns: list[str]
    rows: list[dict[str, Any]]
    """A row has no key for a column that its source left out, which is not the same as an empty cell."""
    places: list[str]
    """How a message names each row, such as "Line 7"."""
    notes: list[str] = field(default_factory=list)
    separator: str = ""
    is_trimmed: bool = False
    """Whether reading dropped the spaces around each cell. JSON and queries keep them."""

    def __post_init__(self) -> None:
        check_size(len(self.rows), len(self.columns))

    def cells(self, column: str) -> list[Any]:
        return [row.get(column) for row in self.rows]


class SizeSoFar:
    """Counts lines as they are read, so that a table which cannot fit is refused before the rest is parsed."""

    def __init__(self) -> None:
        self._lines = 0

    def add_line(self, filled_cells: int) -> None:
        if filled_cells:
            self._lines += 1
        if self._lines > LINES_AROUND:
            check_size(self._lines - LINES_AROUND, filled_cells)


def check_size(rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise too_large()


def too_large() -> InvalidInput:
    return InvalidInput(
        f"The table is too large. One call takes {MAX_ROWS:,} rows, {MAX_COLUMNS} columns and {MAX_CELLS:,} cells. "
        "Split it, and add the later parts with addRows."
    )


def is_empty(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell or cell.isspace()
    return cell is None or cell == []


def stands_for_nothing(cell: Any) -> bool:
    return isinstance(cell, str) and _NO_VALUE.fullmatch(cell.strip()) is not None


def is_figure(cell: Any) -> bool:
    """Whether it looks like a number or a date."""
    return _FIGURE.fullmatch(cell_text(cell)) is not None or bool(date_readings(cell))


def has_link(cell: Any) -> bool:
    return isinstance(cell, Formatted) and any(span.link for span in cell.spans)


def cell_at(cells: Sequence[Any], index: int) -> Any:
    return cells[index] if index < len(cells) else None


def filled(cells: Iterable[Any]) -> list[Any]:
    return [cell for cell in cells if not is_empty(cell)]
