"""Finding the table among the lines of a file: its header, and the titles, comments and footers around it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.errors import InvalidInput, counted, listing, shorten
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.tables.column_names import clean_name, named_columns
from notion_tasks_mcp.tables.header import find_header, units_in
from notion_tasks_mcp.tables.sheet import (
    MOST_LINES,
    Gathered,
    Line,
    Sheet,
    SizeSoFar,
    cell_at,
    check_size,
    filled,
    has_link,
    is_empty,
    is_figure,
    too_large,
)

_FOOTER = re.compile(r"(source|notes?|generated|exported|printed|end of)\b|\(?\d+ (rows?|records?)\b|\*", re.IGNORECASE)
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt):?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """What the caller knows about where the table is."""

    header: int | None = None
    """The header's line, or 0 if there is none."""
    sheet: str | None = None
    known: frozenset[str] = frozenset()
    """Folded names that the header is expected to hold."""


def sheet_of(every: Iterable[Line], layout: Layout, *, noun: str, framed: bool = False, grid: bool = False) -> Sheet:
    """With `framed`, the lines hold the table alone. With `grid`, cells have fixed places, so no row is too long."""
    lines, after_gaps = _with_content(every)
    notes: list[str] = []
    start = _header_index(lines, layout, framed, notes)
    header: list[Any] = [] if start is None else lines[start][1]
    body = lines if start is None else lines[start + 1 :]
    if start:
        above = f'{counted(start, noun.lower())} above the header ("{_words(lines[0])}")'
        notes.append(f"Skipped {above}; header: {lines[0][0]} would start there.")
    if any(map(has_link, header)):
        notes.append("The links in the header were left out, since a property's name cannot hold one.")
    units = units_in(body) if header and layout.header is None else {}
    if units:
        taken = f'{noun} {body[0][0]} ("{_words(body[0])}") was taken as the units of the columns'
        notes.append(f"{taken}; header: {lines[start or 0][0]} keeps it as a row.")
        body = body[1:]
    if not framed and len(filled(header)) > 1:
        body = _without_asides(body, header, after_gaps, notes, grid)
    if start is not None and not grid:
        _refuse_long_rows(body, len(header), noun)
    if layout.header is None and not framed and _is_like_the_rows(header, body):
        notes.append(f'"{_words((0, header))}" was taken as the header; if there is none, give header: 0.')
    if len(body) > 2 and _TOTAL.fullmatch(cell_text(filled(body[-1][1])[0])):
        notes.append(f"{noun} {body[-1][0]} looks like a total, and is a row like the others.")
    used = {index for _, cells in [(0, header), *body] for index, cell in enumerate(cells) if not is_empty(cell)}
    check_size(len(body), len(used))
    given = {i: _with_unit(clean_name(cell_at(header, i)), units.get(i), layout.known) for i in sorted(used)}
    columns = named_columns(given, body, layout.known, notes)
    rows = [_row(cells, columns, grid=grid) for _, cells in body]
    return Sheet(list(columns), rows, [f"{noun} {number}" for number, _ in body], notes, is_trimmed=True)


def _with_content(every: Iterable[Line]) -> tuple[list[Line], set[int]]:
    """The lines that are not empty, and the numbers of those among them that follow an empty one."""
    lines: list[Line] = []
    after_gaps: set[int] = set()
    is_gap = False
    size = SizeSoFar()
    for number, cells in every:
        size.add_line(filled_cells := len(filled(cells)))
        follows_gap, is_gap = is_gap, not filled_cells
        if not is_gap:
            lines.append((number, cells))
            if follows_gap:
                after_gaps.add(number)
        if number > MOST_LINES:
            raise too_large()
    if not lines:
        raise InvalidInput("The table is empty.")
    return lines, after_gaps


def _words(line: Line) -> str:
    return shorten(", ".join(map(cell_text, filled(line[1]))), 40)


def _header_index(lines: list[Line], layout: Layout, framed: bool, notes: list[str]) -> int | None:
    if layout.header == 0:
        return None
    if layout.header:
        index = next((i for i, (number, _) in enumerate(lines) if number == layout.header), None)
        if index is None:
            raise InvalidInput(f"header is {layout.header}, but that line is empty or missing. The first is 1.")
        return index
    if framed:
        return 0
    index = find_header(lines, layout.known, notes)
    if index is None:
        notes.append(f'"{_words(lines[0])}" was taken as a row; if it is the header, give header: {lines[0][0]}.')
    return index


def _with_unit(name: str, unit: str | None, known: frozenset[str]) -> str:
    return f"{name} ({unit})" if name and unit and fold(name) not in known else name


def _row(cells: list[Any], columns: dict[str, list[int]], *, grid: bool) -> dict[str, Any]:
    return {
        name: cell_at(cells, places[0]) if len(places) == 1 else Gathered(filled(cell_at(cells, i) for i in places))
        for name, places in columns.items()
        if grid or places[0] < len(cells)
    }


def _without_asides(
    body: list[Line], header: list[Any], after_gaps: set[int], notes: list[str], grid: bool
) -> list[Line]:
    end = len(body)
    while end and len(filled(body[end - 1][1])) == 1:
        end -= 1
    after_gap = (i for i in range(max(end, 1), len(body)) if body[i][0] in after_gaps)
    footer_from = next(after_gap, len(body))

    def is_aside(index: int, cells: list[Any]) -> bool:
        first, is_bare = cell_text(next(cell for cell in cells if not is_empty(cell))), len(cells) == 1 and not grid
        if index >= footer_from and (is_bare or _FOOTER.match(first)):
            return True
        return cells == header or (is_bare and first.startswith("# "))

    asides = {line[0]: line for index, line in enumerate(body) if is_aside(index, line[1])}
    if asides:
        quoted = listing((f'{number} "{_words(line)}"' for number, line in asides.items()), 3)
        notes.append(f"Skipped as a comment, footer or repeated header: {quoted}.")
    return [line for line in body if line[0] not in asides]


def _refuse_long_rows(body: list[Line], width: int, noun: str) -> None:
    """The surplus could come from any cell, so every value after it may be in the wrong column."""
    for number, cells in body:
        if surplus := filled(cells[width:]):
            raise InvalidInput(
                f'{noun} {number} has {len(cells)} cells, but the header has {width}: "{shorten(cell_text(surplus[0]))}'
                '" has no column. Quote or escape the cell that holds the separator, or add the column to the header.'
            )


def _is_like_the_rows(header: list[Any], body: list[Line]) -> bool:
    figures = [cell_text(cell) for cell in header if is_figure(cell)]
    return bool(body) and any(not re.fullmatch(r"(19|20)\d\d", figure) for figure in figures)
