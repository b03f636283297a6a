"""Finding the table among the lines of a file: its header, and the titles, comments and footers around it."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.errors import InvalidInput, counted, listing, shorten
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.tables.sheet import (
    LINES_AROUND,
    MOST_LINES,
    Line,
    Sheet,
    SizeSoFar,
    check_size,
    filled,
    is_empty,
    too_large,
)

_FIGURE = re.compile(r"[-+($€£]*\d[\d\s.,:/T%€)+Z-]*")
_FOOTER = re.compile(r"(source|notes?|generated|exported|printed|end of)\b|\(?\d+ (rows?|records?)\b|\*", re.IGNORECASE)
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt):?", re.IGNORECASE)
_INVISIBLE = re.compile("[\u200b\u2060\ufeff]")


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
    start = _header_index(lines, layout, framed)
    header: list[Any] = [] if start is None else lines[start][1]
    body = lines if start is None else lines[start + 1 :]
    if start:
        above = f'{counted(start, noun.lower())} above the header ("{_words(lines[0])}")'
        notes.append(f"Skipped {above}; header: {lines[0][0]} would start there.")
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
    names = _column_names({index: header[index] if index < len(header) else "" for index in sorted(used)}, notes)
    rows = [{name: cells[i] for i, name in names.items() if i < len(cells)} for _, cells in body]
    if grid:
        rows = [dict.fromkeys(names.values()) | row for row in rows]
    return Sheet(list(names.values()), rows, [f"{noun} {number}" for number, _ in body], notes)


def clean_name(cell: Any) -> str:
    return " ".join(_INVISIBLE.sub("", cell_text(cell)).split())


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


def _is_figure(cell: Any) -> bool:
    return _FIGURE.fullmatch(cell_text(cell)) is not None


def _header_index(lines: list[Line], layout: Layout, framed: bool) -> int | None:
    if layout.header == 0:
        return None
    if layout.header:
        index = next((i for i, (number, _) in enumerate(lines) if number == layout.header), None)
        if index is None:
            raise InvalidInput(f"header is {layout.header}, but that line is empty or missing. The first is 1.")
        return index
    if framed:
        return 0
    top = lines[:LINES_AROUND]
    named = [len({fold(cell_text(cell)) for cell in cells} & layout.known) for _, cells in top]
    if max(named) > 1:
        return named.index(max(named))
    widths = Counter(len(filled(cells)) for _, cells in top)
    mostly_single_cells = widths[1] > 2 * (len(top) - widths[1])
    if mostly_single_cells and len(top[0][1]) == 1:
        return 0
    widest = max(widths)
    full = next(i for i, (_, cells) in enumerate(top) if len(filled(cells)) >= min(widest, max(widest * 0.7, 2)))
    return next(i for i in range(full + 1) if i == full or not _is_preamble(top[i:], top[full], widest))


def _is_preamble(lines: list[Line], full: Line, widest: int) -> bool:
    """Whether the first line, which has few cells, stands above the header and is not a header with gaps."""
    number, cells = lines[0]
    blank_follows = full[0] - number > lines.index(full)
    if blank_follows or cell_text(cells[0]).startswith("#") or len(cells) == 1:
        return True
    return len(filled(cells)) <= max(widest / 2, 1) and not any(map(_is_figure, full[1]))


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
    figures = [cell_text(cell) for cell in header if _is_figure(cell)]
    return bool(body) and any(not re.fullmatch(r"(19|20)\d\d", figure) for figure in figures)


def _column_names(header: dict[int, Any], notes: list[str]) -> dict[int, str]:
    given = {index: clean_name(cell) for index, cell in header.items()}
    reserved = set(map(fold, given.values()))
    names: dict[int, str] = {}
    taken: set[str] = set()
    for position, (index, name) in enumerate(given.items(), 1):
        unique, number = name, 2 if name else position
        while not unique or fold(unique) in taken or (unique != name and fold(unique) in reserved):
            unique, number = f"{name or 'Column'} {number}", number + 1
        names[index] = unique
        taken.add(fold(unique))
    if any(given.values()) and (changed := [names[index] for index in names if names[index] != given[index]]):
        notes.append(f"Empty or repeated headers became: {listing(changed, 8)}.")
    return names
