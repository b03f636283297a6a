"""A CSV together with the files of its rows."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import PurePosixPath
from typing import Any

from notion_tasks_mcp.document.richtext import Span, fold, is_writable_link, plain
from notion_tasks_mcp.folders.importing.nodes import DatabaseNode, PageNode
from notion_tasks_mcp.folders.reading import FilePage
from notion_tasks_mcp.folders.row_lines import RowLines
from notion_tasks_mcp.markdown import parse_inline
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.properties.exported_links import exported_links
from notion_tasks_mcp.properties.typed_values import truth_word
from notion_tasks_mcp.tables.columns import typed_columns
from notion_tasks_mcp.tables.parsing import Parser, Spelling
from notion_tasks_mcp.tables.sheet import Formatted, Sheet, is_empty

ABOUT_TABLES = "About the tables"
PICTURES = ("icon", "cover")
UNTITLED = "Untitled"
_CANDIDATES_COMPARED = 50
_WORD = re.compile(r"[^\W_]++")
_MARKUP = re.compile(r"[*~`\[]")

Cells = dict[str, Any]


def row_lines_for(sheet: Sheet) -> RowLines:
    long_values: defaultdict[str, list[str]] = defaultdict(list)
    for row in sheet.rows:
        long = [cell for cell in row.values() if isinstance(cell, str) and "\n" in cell]
        long_values[_title_key(row.get(sheet.columns[0]))] += sorted(long, key=len, reverse=True)
    return RowLines(frozenset(map(fold, sheet.columns)), long_values)


def database_of(
    path: PurePosixPath, title: str, sheet: Sheet, files: list[PageNode], *, is_exported: bool
) -> DatabaseNode:
    """A file is the row that has its title, or a row of its own. Front matter may add columns."""
    title_column = _title_column(sheet, files, is_exported=is_exported)
    columns = {fold(name): name for name in (title_column, *sheet.columns)}
    for key in (key for file in files for key in file.page.values if fold(key) not in PICTURES):
        columns.setdefault(fold(key), key)
    if is_exported:
        _restore_linked_titles(sheet, title_column, files)
    unclaimed = _Unclaimed(sheet, title_column)
    claimed: dict[int, PageNode] = {}
    # The closest fits choose first, or a file whose own row is missing would take its namesake's.
    for file in sorted(files, key=lambda file: unclaimed.nearest(file.page)[0]):
        if (number := unclaimed.claim(file.page)) is not None:
            claimed[number] = file
    listed = set(claimed.values())
    unlisted = [
        _with_cells(file, {title_column: file.title}, columns, is_exported=is_exported)
        for file in files
        if file not in listed
    ]
    rows = []
    for number, cells in enumerate(sheet.rows):
        node = claimed.get(number) or PageNode(FilePage(path, ""))
        node.page.title = cell_text(cells.get(title_column))
        rows.append(_with_cells(node, dict(cells), columns, is_exported=is_exported))
    return DatabaseNode(path, title, list(columns.values()), [*rows, *unlisted], sheet.separator)


def _title_column(sheet: Sheet, files: list[PageNode], *, is_exported: bool) -> str:
    titles = {fold(file.title) for file in files}
    matches = {name: len(titles & {fold(cell_text(cell)) for cell in sheet.cells(name)}) for name in sheet.columns}
    if is_exported or any(matches.values()) or not sheet.rows:
        return max(sheet.columns, key=matches.__getitem__)
    return next(column.name for column in typed_columns(Parser(sheet, Spelling()), {}) if column.type == "title")


def _restore_linked_titles(sheet: Sheet, title_column: str, files: list[PageNode]) -> None:
    """Where a title is a link, Notion's CSV has only its address, and the row's file only its words."""
    linked = [row for row in sheet.rows if is_writable_link(cell_text(row.get(title_column)))]
    titles: defaultdict[frozenset[tuple[str, ...]], list[str]] = defaultdict(list)
    for file in files if linked else ():
        titles[_value_traits(file.page.values)].append(file.title)
    for row in linked:
        address = cell_text(row[title_column])
        values = _value_traits({name: cell for name, cell in row.items() if name != title_column})
        if values and len(fitting := titles[values]) == 1:
            row[title_column] = Formatted((Span(fitting[0], link=address),))


def _value_traits(values: Mapping[str, Any]) -> frozenset[tuple[str, ...]]:
    return frozenset(trait[1:] for trait in _traits("", values) if trait[1:])


def _title_key(title: Any) -> str:
    return fold(cell_text(title)) or fold(UNTITLED)


class _Unclaimed:
    """The rows that no file has been matched with yet. Among namesakes, the values decide."""

    def __init__(self, sheet: Sheet, title_column: str) -> None:
        self._traits = [set(_traits(row.get(title_column), row)) for row in sheet.rows]
        self._having: defaultdict[tuple[str, ...], dict[int, None]] = defaultdict(dict)
        for number, traits in enumerate(self._traits):
            for trait in traits:
                self._having[trait][number] = None

    def nearest(self, page: FilePage) -> tuple[int, int | None]:
        """In how many values the likeliest row differs, and its number."""
        wanted = set(_traits(page.title, page.values))
        rarest = min(filter(None, map(self._having.get, sorted(wanted))), key=len, default=None)
        if rarest is None:
            return 0, None
        return min((len(self._traits[number] ^ wanted), number) for number in islice(rarest, _CANDIDATES_COMPARED))

    def claim(self, page: FilePage) -> int | None:
        _, number = self.nearest(page)
        if number is None:
            return None
        for trait in self._traits[number]:
            del self._having[trait][number]
        return number


def _traits(title: Any, values: Mapping[str, Any]) -> Iterator[tuple[str, ...]]:
    """The title, and the title with each value. A relation counts by its ids, since its paths differ by file."""
    key = _title_key(title)
    yield (key,)
    for name, value in values.items():
        truth = truth_word(value) if isinstance(value, str | bool) else None
        said = value if truth is None else truth
        text = " ".join(link.id for link in exported_links(value)) or fold(cell_text(said))
        if text and text != key:
            yield key, fold(name), text


def _with_cells(node: PageNode, cells: Cells, columns: Mapping[str, str], *, is_exported: bool) -> PageNode:
    """A value of the file's that contradicts its cell stays in `values`. In an export the two only differ in form."""
    for key, value in list(node.page.values.items()):
        if name := columns.get(fold(key)):
            cell = cells.get(name)
            cells[name] = _richer(cell, value)
            if is_exported or _words(value) <= _words(cells[name]) or _is_same_truth(cell, value):
                del node.page.values[key]
    node.cells = cells
    return node


def _richer(cell: Any, value: Any) -> Any:
    """A CSV's cell, or the same value from the row's file if that has all the cell's words and more to it."""
    if is_empty(cell) or exported_links(value):
        return value
    if exported_links(cell):
        return cell
    if isinstance(value, str) and _MARKUP.search(value) and value != cell:
        spans = parse_inline(value)
        if plain(spans).strip() == cell_text(cell).strip():
            return Formatted(spans)
    has_more = _words(cell) < _words(value) or (_words(cell) == _words(value) and isinstance(value, list))
    return value if has_more else cell


def _words(value: Any) -> set[str]:
    return set(_WORD.findall(fold(cell_text(value))))


def _is_same_truth(cell: Any, value: Any) -> bool:
    return isinstance(value, bool) and truth_word(cell) is value
