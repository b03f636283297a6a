"""Reading every file of an outline into the tree of pages, databases and rows that it stands for."""

import math
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from anyio.to_thread import run_sync

from notion_tasks_mcp.api.activity import Activity
from notion_tasks_mcp.document.blocks import Block, block_count
from notion_tasks_mcp.errors import InvalidInput, NotAllowed
from notion_tasks_mcp.folders.file_names import name_key, notion_id
from notion_tasks_mcp.folders.importing.nodes import DatabaseNode, Node, PageNode
from notion_tasks_mcp.folders.importing.shown_tables import sheet_shown_by
from notion_tasks_mcp.folders.importing.table_rows import ABOUT_TABLES, PICTURES, database_of, row_lines_for
from notion_tasks_mcp.folders.link_index import LinkIndex
from notion_tasks_mcp.folders.linking import lone_link
from notion_tasks_mcp.folders.ordering import category_of, nav_positions, take_position
from notion_tasks_mcp.folders.outline import Entry, Outline
from notion_tasks_mcp.folders.problems import Problems
from notion_tasks_mcp.folders.reading import FilePage, read_page
from notion_tasks_mcp.folders.row_lines import RowLines
from notion_tasks_mcp.local.file_tree import FileTree
from notion_tasks_mcp.tables.layout import Layout
from notion_tasks_mcp.tables.reading import read_file
from notion_tasks_mcp.tables.sheet import MAX_BYTES, MAX_ROWS, Sheet

MAX_FILES = 10_000
MAX_TEXT_BYTES = 200 * 2**20
MAX_BLOCKS = 500_000
MAX_DESCRIPTION = 2000
UNREADABLE = "Only attached to their pages, since they cannot be read"
UNLISTED = "Files that match no row of their table became rows of their own"

Rank = tuple[float, float]
"""A page's place in a site's navigation, and the position that it gives itself."""
_LAST: Rank = (math.inf, math.inf)


class TreeReader:
    def __init__(
        self, tree: FileTree, outline: Outline, index: LinkIndex, problems: Problems, activity: Activity
    ) -> None:
        self._tree = tree
        self._outline = outline
        self._index = index
        self._problems = problems
        self._activity = activity
        self._files = [entry.file for entry in outline.top.walk() if entry.file]
        self._nav: dict[PurePosixPath, int] = {}
        self._ranks: dict[Node, Rank] = {}
        self._files_read = self._blocks = self._rows = 0
        self._require(len(self._files) <= MAX_FILES, f"{MAX_FILES:,} documents and tables")
        text_bytes = sum(size for size in map(tree.sizes.__getitem__, self._files) if size <= MAX_BYTES)
        self._require(text_bytes <= MAX_TEXT_BYTES, f"{MAX_TEXT_BYTES >> 20} MiB of documents and tables")

    async def as_tree(self) -> list[Node]:
        """The one page or database that holds all, unless nothing can be read."""
        self._nav = await run_sync(nav_positions, self._tree, self._index)
        nodes = await self._siblings([self._outline.top])
        while len(nodes) == 1 and self._is_only_a_wrapper(nodes[0]):
            nodes = list(nodes[0].children)
        return nodes

    async def as_rows(self, row_lines: RowLines) -> list[Node]:
        """The documents and tables at any depth. Only a file beside a folder keeps what is in that as its subpages."""
        entries, waiting = [], [self._outline.top]
        while waiting:
            entry = waiting.pop()
            if entry.is_beside_its_folder or not entry.children:
                entries += [entry] if entry.file else []
            else:
                entries += [replace(entry, children=[])] if entry.file else []
                waiting += reversed(entry.children)
        return await self._siblings(entries, row_lines, are_rows=True)

    def _is_only_a_wrapper(self, node: Node) -> bool:
        return isinstance(node, PageNode) and node.path not in self._tree.sizes and len(node.children) == 1

    async def _siblings(
        self, entries: list[Entry], row_lines: RowLines | None = None, *, are_rows: bool = False
    ) -> list[Node]:
        tables = {_twin_key(entry): entry for entry in entries if entry.is_table}
        twins = {entry: tables.pop(_twin_key(entry), None) for entry in entries if entry.file and not entry.is_table}
        paired = set(twins.values())
        nodes: list[Node] = []
        for entry in entries:
            if not entry.is_table:
                nodes += await self._document(entry, twins.get(entry), row_lines, is_row=are_rows)
            elif entry not in paired:
                nodes += await self._table(entry)
        return sorted(nodes, key=lambda node: self._ranks.get(node, _LAST))

    async def _document(
        self, entry: Entry, twin: Entry | None, row_lines: RowLines | None, *, is_row: bool
    ) -> list[Node]:
        """`twin` is a table of the same name, of which an export's document is only a picture."""
        page = await self._read(entry, row_lines)
        if twin and self._only_shows_a_table(page, twin.path):
            return _described(await self._table(replace(twin, children=[*entry.children, *twin.children])), page)
        beside = await self._table(twin) if twin else []
        has_lost_its_table = self._outline.is_notion_export and not entry.file and notion_id(entry.path.name)
        children = await self._siblings(entry.children, RowLines() if has_lost_its_table else None)
        if not (children or entry.file):
            return beside
        is_database = self._are_exported_rows(children) and self._only_shows_a_table(page, None)
        if is_database and (sheet := await run_sync(sheet_shown_by, page, [row.title for row in children])):
            database = await self._database(entry, sheet, children)
            return [*_described([database], page), *beside]
        node = PageNode(page, children)
        if not is_row:  # whose `weight` is a value like any other
            await self._rank(node, entry)
        return [node, *beside]

    async def _rank(self, node: PageNode, entry: Entry) -> None:
        label, position = await run_sync(category_of, self._tree, entry.folder) if entry.folder else ("", math.inf)
        if label and node.title == entry.name:
            node.page.title = label
        position = min(position, take_position(node.page.values))
        in_nav = [self._nav.get(node.path, math.inf), *(self._ranks.get(child, _LAST)[0] for child in node.children)]
        self._ranks[node] = min(in_nav), position

    async def _table(self, entry: Entry) -> list[Node]:
        """If it cannot be read, it is attached to a page, and the files of its rows are subpages of that."""
        self._count_file()
        try:
            sheet = await run_sync(self._sheet, entry.path)
        except (InvalidInput, NotAllowed) as error:
            return [PageNode(self._attached(entry, error), await self._siblings(entry.children))]
        for note in sheet.notes:
            self._problems.add(ABOUT_TABLES, entry.path, note)
        row_lines = row_lines_for(sheet) if self._outline.is_notion_export else None
        children = await self._siblings(entry.children, row_lines, are_rows=True)
        others = [node for node in children if not self._can_be_row(node)]
        database = await self._database(entry, sheet, children)
        return [database, *others]

    async def _database(self, entry: Entry, sheet: Sheet, children: list[Node]) -> DatabaseNode:
        self._rows += len(sheet.rows)
        self._require(self._rows <= MAX_ROWS, f"{MAX_ROWS:,} rows")
        files = [node for node in children if isinstance(node, PageNode) and self._can_be_row(node)]
        is_exported = self._outline.is_notion_export
        database = await run_sync(partial(database_of, is_exported=is_exported), entry.path, entry.name, sheet, files)
        for row in database.rows[len(sheet.rows) :] if sheet.rows else ():
            self._problems.add(UNLISTED, row.path)
        return database

    def _sheet(self, path: PurePosixPath) -> Sheet:
        layout = Layout(header=1) if notion_id(path.stem) else Layout()
        return read_file(self._tree.read(path, MAX_BYTES), path.name, layout, None)

    async def _read(self, entry: Entry, row_lines: RowLines | None) -> FilePage:
        if entry.file:
            self._count_file()
        try:
            page = await run_sync(partial(read_page, keeps_synced=True), self._tree, entry, self._problems, row_lines)
        except (InvalidInput, NotAllowed) as error:
            return self._attached(entry, error)
        self._index.learn(page.path, page.values)
        self._blocks += block_count(page.blocks)
        self._require(self._blocks <= MAX_BLOCKS, f"{MAX_BLOCKS:,} blocks")
        return page

    def _attached(self, entry: Entry, why: Exception) -> FilePage:
        self._problems.add(UNREADABLE, entry.path, str(why))
        file = Block("file", props={"path": entry.path.name, "name": entry.path.name})
        return FilePage(entry.path, entry.name, [file])

    def _can_be_row(self, node: Node) -> bool:
        return isinstance(node, PageNode) and node.path in self._tree.sizes

    def _are_exported_rows(self, nodes: list[Node]) -> bool:
        """In Notion's export, only a row has values."""
        if not (self._outline.is_notion_export and all(map(self._can_be_row, nodes))):
            return False
        return any(key not in PICTURES for node in nodes if isinstance(node, PageNode) for key in node.page.values)

    def _only_shows_a_table(self, page: FilePage, table: PurePosixPath | None) -> bool:
        if self._outline.is_notion_export:
            is_plain = all(block.type in ("paragraph", "table") for block in page.blocks)
            return is_plain and len(_prose(page)) <= MAX_DESCRIPTION
        links = [link and self._index.target(page.path, link) for link in map(lone_link, page.blocks)]
        return all(links) and table in links and not page.values

    def _count_file(self) -> None:
        self._files_read += 1
        self._activity.report(self._files_read, len(self._files), "files read")

    def _require(self, is_within_limit: bool, limit: str) -> None:
        if not is_within_limit:
            raise InvalidInput(f'"{self._tree.name}" holds over {limit}, so nothing was written. Import it in parts.')


def _twin_key(entry: Entry) -> str:
    return notion_id(entry.path.stem) or name_key(str(entry.path.with_suffix("")))


def _prose(page: FilePage) -> str:
    return "\n".join(block.words for block in page.blocks if block.type == "paragraph" and not lone_link(block)).strip()


def _described(nodes: list[Node], shown_by: FilePage) -> list[Node]:
    """Gives a database the title and the words of the document that showed it."""
    if nodes and isinstance(database := nodes[0], DatabaseNode):
        database.title, database.description = shown_by.title, _prose(shown_by)
        database.pictures = {key: value for key, value in shown_by.values.items() if key in PICTURES}
        database.other_paths.append(shown_by.path)
    return nodes
