"""What the values of rows say about other files: links to rows, and attachments."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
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
    title: str
    row: PageNode | None
    """If it is among the imported ones."""
    with_address: str = ""

    @property
    def name(self) -> str:
        """By which a row that is in Notion already would be found."""
        return self.with_address or self.title


def is_links(value: Any) -> bool:
    """In a list, a title that a wikilink cannot hold may stand among them."""
    return bool(exported_links(value)) or any(map(wikilinks_in, as_list(value)))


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
    """`marks_relations` says that the files write every relation as links, so that a title alone is only text."""

    def __init__(
        self,
        linker: Linker,
        rows: Iterable[PageNode],
        by_path: Mapping[PurePosixPath, object],
        *,
        marks_relations: bool,
    ) -> None:
        self._linker = linker
        self._by_path = by_path
        self._marks_relations = marks_relations
        self._by_title: defaultdict[str, defaultdict[str | None, list[PageNode]]] = defaultdict(
            lambda: defaultdict(list)
        )
        """Rows by their folded title, and then by their data source."""
        for row in rows:
            self._by_title[fold(row.title)][row.source_id].append(row)

    def linked_source(self, cells: Sequence[tuple[PageNode, Any]]) -> str | None:
        """The imported data source that the filled cells of a column link to, if they are links to just one.

        `export` writes a relation as the titles of its rows, so a column of nothing but those counts too.
        """
        is_marked = any(is_links(value) for _, value in cells)
        if self._marks_relations and not is_marked:
            return None
        found: Counter[str | None] = Counter()
        for row, value in cells:
            for link in [RowLink(value, None)] if self._is_a_title(value) else self.links(row, value):
                sources = [link.row.source_id] if link.row else self._sources_with(link.title, apart_from=row)
                if not sources and not (is_marked and is_links(value)):
                    return None
                found.update(sources)
        (best, count), (_, next_count), *_ = [*found.most_common(2), (None, 0), (None, 0)]
        fits_every_cell = all(link.row for row, value in cells for link in self.links(row, value, best))
        return best if count > next_count and (is_marked or fits_every_cell) else None

    def links(self, row: PageNode, value: Any, source_id: str | None = None) -> list[RowLink]:
        """With `source_id`, only its rows are found, and also by a title that just one of them has."""
        index = self._linker.index
        found: list[tuple[RowLink, PurePosixPath | None]] = []
        if exported := exported_links(value):
            found = [(RowLink(link.title, None, link.written), index.exported(link.id)) for link in exported]
        elif self._titled(source_id, cell_text(value)):  # a title may hold a comma
            found = [(RowLink(cell_text(value), None), None)]
        else:
            for item in _items(value):
                wikilinks = [(RowLink(link.name, None), index.target(row.path, link)) for link in wikilinks_in(item)]
                found += wikilinks or [(RowLink(item, None), None)]
        return [
            replace(link, row=self._row_at(path, source_id) or self._titled(source_id, link.title))
            for link, path in found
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
        rows = self._by_title[fold(title)].get(source_id, ()) if self._is_a_title(title) else ()
        return rows[0] if len(rows) == 1 else None

    def _is_a_title(self, value: Any) -> bool:
        return isinstance(value, str) and bool(value) and fold(value) in self._by_title

    def _sources_with(self, title: str, apart_from: PageNode) -> list[str | None]:
        """A number is too likely to equal a title by chance, and a row's own title says nothing."""
        if not (self._is_a_title(title) and any(character.isalpha() for character in title)):
            return []
        return [source_id for source_id, rows in self._by_title[fold(title)].items() if rows != [apart_from]]


def _items(value: Any) -> list[str]:
    if isinstance(value, str):
        return [value] if wikilinks_in(value) else split_items(value)
    return [text for text in map(cell_text, as_list(value)) if text]
