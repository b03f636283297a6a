"""From a header's cells to columns, each with a name of its own."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.errors import listing
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.tables.labels import names_a_list
from notion_tasks_mcp.tables.sheet import Line, cell_at, filled, is_empty, is_figure

_INVISIBLE = re.compile("[\u200b\u2060\ufeff]")
_ADDRESS = re.compile(r"(https?://|[^\s@]++@)\S++")


def clean_name(cell: Any) -> str:
    return " ".join(_INVISIBLE.sub("", cell_text(cell)).split())


def named_columns(
    header: Mapping[int, str], body: list[Line], known: frozenset[str], notes: list[str]
) -> dict[str, list[int]]:
    """For each column, the places of its cells in a line. It has several where a list is spread over them."""
    groups = list(_groups(header, body, known))
    reserved = set(map(fold, header.values()))
    columns: dict[str, list[int]] = {}
    taken: set[str] = set()
    for position, places in enumerate(groups, 1):
        name = header[places[0]]
        unique, number = name, 2 if name else position
        while not unique or fold(unique) in taken or (unique != name and fold(unique) in reserved):
            unique, number = f"{name or 'Column'} {number}", number + 1
        columns[unique] = places
        taken.add(fold(unique))
    if lists := [name for name, places in columns.items() if len(places) > 1]:
        notes.append(f"Columns with the same header became one list: {listing(lists, 8)}.")
    if any(header.values()) and (changed := [name for name, places in columns.items() if name != header[places[0]]]):
        notes.append(f"Empty or repeated headers became: {listing(changed, 8)}.")
    return columns


def _groups(header: Mapping[int, str], body: list[Line], known: frozenset[str]) -> Iterator[list[int]]:
    for name, neighbours in groupby(header, key=header.__getitem__):
        places = list(neighbours)
        is_expected_apart = fold(f"{name} 2") in known
        if name and len(places) > 1 and not is_expected_apart and _is_spread_list(name, places, body):
            yield places
        else:
            yield from ([place] for place in places)


def _is_spread_list(name: str, places: list[int], body: list[Line]) -> bool:
    """Jira repeats a header as often as the longest list needs, and fills each row's cells from the left."""
    if names_a_list(name):
        return True
    rows = [[cell_at(cells, place) for place in places] for _, cells in body]
    is_from_the_left = all(not any(map(is_empty, row[: len(filled(row))])) for row in rows)
    is_ragged = any(is_empty(row[-1]) for row in rows)
    # Two prices or two e-mail addresses are worth more in columns of their own type.
    texts = (cell_text(cell) for row in rows for cell in filled(row))
    has_words = any(not (is_figure(text) or _ADDRESS.fullmatch(text)) for text in texts)
    return is_from_the_left and is_ragged and has_words
