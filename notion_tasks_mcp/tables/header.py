"""Telling a table's header from the titles and notes above it, and from a row of units below it."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.properties.days import date_readings
from notion_tasks_mcp.tables.labels import role_of
from notion_tasks_mcp.tables.sheet import (
    LINES_AROUND,
    Line,
    cell_at,
    check_size,
    filled,
    is_empty,
    is_figure,
    stands_for_nothing,
)

_NOTE = re.compile(
    r"^(source|notes?|generated|exported|printed|prepared|report|statement)\b.|[:!]$|: |\w{5}\.$|\d[-./]\d\d?[-./]\d"
    r"|^(\S+ ){3}[^?]*$",
    re.IGNORECASE,
)
_UNIT = re.compile(
    r"[(\[][^()\[\]]{1,20}[)\]]|(in )?([%‰$€£¥₹#]|°[cf]?|deg ?[cf]?|usd|eur|gbp|chf|jpy|cad|aud|inr|units?|pcs|count"
    r"|percent|ppm|ppb|psi|rpm|bar|db|ft|in|mi|mph|lbs?|oz|ha|min|sec|hrs?|(second|minute|hour|day|week|month|year)s?"
    r"|thousands|millions|[ymdh]{2,4}([-/.: ][ymdhs]{2,4})+|[kmcdµμunhg]?(m|g|l|s|h|t|v|a|w|wh|j|n|k|pa|hz|b|mol|cal)"
    r")\^?[23²³]?(/\w{1,4}\^?[23²³]?)?",
    re.IGNORECASE,
)
_UNKNOWN = ("tbd", "tba", "unknown", "pending")
_LONGEST_LABEL = 60
_WORDS_OF_A_LABEL = 3
_MOST_WIDE_NOTES = 3
_SIGNS_NEEDED = 2


def find_header(lines: list[Line], known: frozenset[str], notes: list[str]) -> int | None:
    """Its index, or None if the table starts with a row. `known` are folded names that it is expected to hold."""
    top = lines[:LINES_AROUND]
    check_size(0, max(len(filled(cells)) for _, cells in top))
    named = [len({fold(cell_text(cell)) for cell in cells} & known) for _, cells in top]
    if max(named) > 1:
        return named.index(max(named))
    first = _first_wide_line(top)
    if named[first]:
        return first
    doubted = None
    for index in range(first + 1, len(top) - 1):
        signs = _signs_of_header(top[first:index], top[index], lines[index + 1 : index + 1 + LINES_AROUND])
        if signs >= _SIGNS_NEEDED:
            return index
        if signs and index == first + 1:
            doubted = top[index][0]
    if first == 0 and _is_dated_row(top[0][1], top[1:]):
        return None
    if doubted:
        notes.append(f"If the header is really the next line, give header: {doubted}.")
    return first


def units_in(body: list[Line]) -> dict[int, str]:
    """By column, if the first line holds nothing but the units of the figures below it."""
    if len(body) < 2:
        return {}
    stated = {i: cell_text(cell) for i, cell in enumerate(body[0][1]) if not _says_nothing(cell)}
    if not all(_UNIT.fullmatch(text) and not is_figure(text) for text in stated.values()):  # (7) is a debit
        return {}
    figures = _figure_columns(body[1:LINES_AROUND])
    # Above words, only brackets or the word itself tell a unit from a value such as the size M.
    is_sure = all(i in figures or text[0] in "([" or text.lower().startswith("unit") for i, text in stated.items())
    if not is_sure or figures.isdisjoint(stated):
        return {}
    return {i: text.strip("()[]") for i, text in stated.items() if i in figures or text[0] in "(["}


def _first_wide_line(top: list[Line]) -> int:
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
    return len(filled(cells)) <= max(widest / 2, 1) and not any(map(is_figure, full[1]))


def _signs_of_header(above: list[Line], line: Line, below: list[Line]) -> int:
    """How much speaks for `line` as the header, and against the first line above it.

    No sign is enough alone: words above figures may be a row that says "many", and a real header may be wordy.
    """
    rival, cells = above[0][1], line[1]
    labels = [fold(cell_text(cell)) for cell in filled(cells)]
    if sum(len(filled(row)) >= len(labels) for _, row in above) > _MOST_WIDE_NOTES:
        return 0
    used = {index for _, row in below for index, cell in enumerate(row) if not is_empty(cell)}
    could_be_header = (
        len(set(labels)) == len(labels) >= max(len(used - {0}), 2)
        and not any(is_figure(each) or _says_nothing(each) or len(each) > _LONGEST_LABEL for each in labels)
        and cells != rival
    )
    if not could_be_header or units_in([line, *below]):
        return 0
    figures = _figure_columns(below)
    familiar = _familiar_labels(cells) - _familiar_labels(rival)
    if not figures and familiar < 2:
        return 0
    signs = [
        bool(figures),
        familiar > 0,
        any(_NOTE.search(cell_text(cell)[: 5 * _LONGEST_LABEL]) for cell in rival),
        any(is_empty(cell_at(rival, index)) for index in used - {0}),
        line[0] > above[-1][0] + 1 and (len(figures) > 1 or len(above) > 1 or familiar > 0),
    ]
    return max(sum(signs) + min(familiar, 0), 0)


def _familiar_labels(cells: list[Any]) -> int:
    texts = [cell_text(cell) for cell in filled(cells)]
    return sum(len(text.split()) <= _WORDS_OF_A_LABEL and ":" not in text and bool(role_of(text)) for text in texts)


def _figure_columns(lines: Sequence[Line]) -> set[int]:
    """Those that hold numbers or dates, but for a stray cell such as a footer."""
    stated: Counter[int] = Counter()
    figures: Counter[int] = Counter()
    for _, cells in lines:
        for index, cell in enumerate(cells):
            if not _says_nothing(cell):
                stated[index] += 1
                figures[index] += is_figure(cell)
    return {index for index, count in stated.items() if figures[index] >= 0.75 * count}


def _says_nothing(cell: Any) -> bool:
    return is_empty(cell) or stands_for_nothing(cell) or cell_text(cell).lower() in _UNKNOWN


def _is_dated_row(cells: list[Any], below: list[Line]) -> bool:
    """Many banks write no header. A header may hold dates too, but not above dates."""
    dated = [index for index, cell in enumerate(cells) if date_readings(cell)]
    columns = (filled(cell_at(row, index) for _, row in below) for index in dated)
    return any(2 * sum(bool(date_readings(cell)) for cell in column) > len(column) for column in columns)
