"""What a worksheet holds beside its values: merged cells and hyperlinks. openpyxl skips both when it reads by rows."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any
from zipfile import ZipFile

from notion_tasks_mcp.document.richtext import Span, is_writable_link
from notion_tasks_mcp.errors import listing, shorten
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.tables.sheet import MAX_COLUMNS, Formatted, Line, cell_at, filled, is_empty

_TAG = re.compile(rb"<(?:\w++:)?(mergeCell|hyperlink)\s([^<>]*+)>")
_ATTRIBUTE = re.compile(r"""(?<![\w:])(?:\w++:)?(\w++)=(["'])(.*?)\2""")
_SCHEME = re.compile(r"^(https?://|mailto:|tel:)", re.IGNORECASE)
_UNREAD_PARTS = {"/comments": ("comments", b"ref="), "/drawing": ("pictures or charts", b"Anchor")}
"""By kind: its name, and what shows that it holds any. Google Sheets saves an empty drawing with every sheet."""


class Marks:
    def __init__(self, archive: ZipFile, path: str) -> None:
        from openpyxl.packaging.relationship import get_dependents, get_rels_path
        from openpyxl.utils import range_boundaries

        links_path = get_rels_path(path)  # type: ignore[no-untyped-call]
        related = list(get_dependents(archive, links_path)) if _part(archive, links_path) else []
        targets = {each.Id: each.Target for each in related}
        self._unread = [
            words
            for kind, (words, sign) in _UNREAD_PARTS.items()
            if any(each.Type.endswith(kind) and sign in _part(archive, each.Target) for each in related)
        ]
        # Both are by first row. A merge is a column's index and the last row; a link has its address too.
        self._merges: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        self._links: defaultdict[int, list[tuple[range, int, str]]] = defaultdict(list)
        self._filled_down: dict[str, None] = {}
        self._unusable: dict[str, None] = {}
        for tag, written in _TAG.findall(archive.read(path)):
            given = {name: html.unescape(value) for name, _, value in _ATTRIBUTE.findall(written.decode())}
            try:
                left, top, right, bottom = range_boundaries(given.get("ref", ""))
            except ValueError:  # such as #REF!, for cells that were deleted
                continue
            if not (left and top and right and bottom):
                continue
            if tag == b"mergeCell":
                self._merges[top].append((left - 1, bottom))
            else:
                place = f"#{given['location']}" if given.get("location") else ""
                address = targets.get(given.get("id"), "") + place
                self._links[top].append((range(left - 1, right)[:MAX_COLUMNS], bottom, address))

    @property
    def notes(self) -> list[str]:
        notes = []
        if self._filled_down:
            notes.append(f"Merged cells gave their value to each of their rows: {listing(self._filled_down, 3)}.")
        if self._unusable:
            notes.append(f"Links that hold no web address are left as their text: {listing(self._unusable, 3)}.")
        if self._unread:
            notes.append(f"The sheet's {' and its '.join(self._unread)} were not read.")
        return notes

    def applied(self, lines: Iterable[Line]) -> Iterator[Line]:
        return self._with_merges(self._with_links(lines))

    def linked(self, cell: Any, address: str) -> Any:
        text, url = cell_text(cell), address.strip().replace(" ", "%20")
        if _bare(text) == _bare(address):
            return cell
        if not is_writable_link(url):
            self._unusable[shorten(address, 60)] = None
            return cell
        return Formatted((Span(text, link=url),))

    def _with_links(self, lines: Iterable[Line]) -> Iterator[Line]:
        by_column: dict[int, tuple[int, str]] = {}
        for number, cells in lines:
            for columns, bottom, address in self._links.get(number, ()):
                by_column |= dict.fromkeys(columns, (bottom, address))
            for index, cell in enumerate(cells if by_column else ()):
                bottom, address = by_column.get(index, (0, ""))
                if number <= bottom and address and not is_empty(cell):
                    cells[index] = self.linked(cell, address)
            yield number, cells

    def _with_merges(self, lines: Iterable[Line]) -> Iterator[Line]:
        """A row with no value of its own stays empty: it only makes the one above it taller."""
        by_column: dict[int, tuple[int, Any]] = {}
        for number, cells in lines:
            if by_column and filled(cells):
                by_column = {index: merge for index, merge in by_column.items() if number <= merge[0]}
                for index, (_, value) in by_column.items():
                    if is_empty(cell_at(cells, index)):
                        cells += [None] * (index + 1 - len(cells))
                        cells[index] = value
                        self._filled_down[f'"{shorten(cell_text(value), 30)}"'] = None
            for index, bottom in self._merges.get(number, ()):
                if not is_empty(cell_at(cells, index)):
                    by_column[index] = (bottom, cells[index])
            yield number, cells


def _part(archive: ZipFile, path: str) -> bytes:
    return archive.read(path) if path in archive.namelist() else b""


def _bare(address: str) -> str:
    return _SCHEME.sub("", address).rstrip("/")
