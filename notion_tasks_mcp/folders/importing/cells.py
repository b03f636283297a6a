"""What the values of rows say about other files: links to rows, and attachments."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.folders.importing.nodes import PageNode
from notion_tasks_mcp.folders.linking import Linker
from notion_tasks_mcp.markdown.files.links import WIKILINK, file_link, wikilinks_in
from notion_tasks_mcp.properties.cells import cell_text, split_items
from notion_tasks_mcp.properties.exported_links import exported_links
from notion_tasks_mcp.properties.values import as_list


@dataclass(frozen=True)
class RowLink:
    name: str
    """By which a row that is in Notion already would be found."""
    row: PageNode | None
    """If it is among the imported ones."""


def as_words(value: Any) -> Any:
    """For a property that cannot hold links: each one's label in its place."""
    if isinstance(value, list):
        return list(map(as_words, value))
    if not isinstance(value, str):
        return value
    if (links := exported_links(value)) and all(link.title for link in links) and "://" not in value:
        return ", ".join(link.title for link in links)
    if "[[" not in value:
        return value
    return WIKILINK.sub(lambda found: link.shown if (link := file_link(found[0])) else found[0], value)


class CellReader:
    def __init__(self, linker: Linker, rows: Iterable[PageNode], by_path: Mapping[PurePosixPath, object]) -> None:
        self._linker = linker
        self._by_path = by_path
        self._by_title: defaultdict[tuple[str | None, str], list[PageNode]] = defaultdict(list)
        for row in rows:
            self._by_title[row.source_id, fold(row.title)].append(row)

    def is_links(self, value: Any) -> bool:
        return bool(exported_links(value) or wikilinks_in(value))

    def links(self, row: PageNode, value: Any, source_id: str | None = None) -> list[RowLink]:
        """With `source_id`, only its rows are found, and also by a title that just one of them has."""
        index = self._linker.index
        found: list[tuple[str, str, PurePosixPath | None]]
        if exported := exported_links(value):
            found = [(link.written, link.title, index.exported(link.id)) for link in exported]
        elif self._titled(source_id, cell_text(value)):  # a title may hold a comma
            found = [(cell_text(value), cell_text(value), None)]
        else:
            found = []
            for item in _items(value):
                wikilinks = [(link.name, link.name, index.target(row.path, link)) for link in wikilinks_in(item)]
                found += wikilinks or [(item, item, None)]
        return [
            RowLink(name, self._row_at(path, source_id) or self._titled(source_id, title))
            for name, title, path in found
        ]

    def files(self, row: PageNode, value: Any, table: PurePosixPath) -> list[PurePosixPath | str]:
        """The path of each item that is a local file, and the text of any other. `table` is the row's CSV."""
        local = self._linker.local_file
        return [local(row.path, item) or local(table, item) or item for item in _items(value)]

    def has_local_file(self, row: PageNode, value: Any, table: PurePosixPath) -> bool:
        """Only a path counts, since a name alone may be a word like any other."""
        text = cell_text(value)
        is_path = "." in text and ("/" in text or "[[" in text)
        return is_path and any(isinstance(item, PurePosixPath) for item in self.files(row, value, table))

    def _row_at(self, path: PurePosixPath | None, source_id: str | None) -> PageNode | None:
        node = self._by_path.get(path) if path else None
        if isinstance(node, PageNode) and node.source_id and source_id in (None, node.source_id):
            return node
        return None

    def _titled(self, source_id: str | None, title: str) -> PageNode | None:
        rows = self._by_title.get((source_id, fold(title)), ())
        return rows[0] if len(rows) == 1 else None


def _items(value: Any) -> list[str]:
    if isinstance(value, str):
        return [value] if wikilinks_in(value) else split_items(value)
    return [text for text in map(cell_text, as_list(value)) if text]
