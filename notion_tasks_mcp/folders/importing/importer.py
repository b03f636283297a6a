"""An import from its files to its plan: read all, then settle values and links, and only then write."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from anyio.to_thread import run_sync

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.richtext import Span, fold, merged, plain
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.folders.front_matter import as_code_block
from notion_tasks_mcp.folders.importing.cells import CellReader
from notion_tasks_mcp.folders.importing.exported_views import turn_views_into_links
from notion_tasks_mcp.folders.importing.foreign_ids import drop_foreign_ids
from notion_tasks_mcp.folders.importing.nodes import DatabaseNode, Node, PageNode, every_node
from notion_tasks_mcp.folders.importing.relations import complete_both_sides, pair_mirrored
from notion_tasks_mcp.folders.importing.row_values import RowValues, fit_to_schema, planned_source
from notion_tasks_mcp.folders.importing.schemas import define_properties
from notion_tasks_mcp.folders.importing.subpages import place_subpages
from notion_tasks_mcp.folders.importing.synced import restore_synced_blocks
from notion_tasks_mcp.folders.importing.table_rows import PICTURES
from notion_tasks_mcp.folders.importing.tree_reader import TreeReader
from notion_tasks_mcp.folders.importing.writing import TreeWriter
from notion_tasks_mcp.folders.link_index import LinkIndex
from notion_tasks_mcp.folders.linking import Destination, Linker
from notion_tasks_mcp.folders.ordering import is_site_settings
from notion_tasks_mcp.folders.outline import TOP, outline_of
from notion_tasks_mcp.folders.problems import Problems
from notion_tasks_mcp.folders.row_lines import RowLines
from notion_tasks_mcp.local.file_tree import FileTree
from notion_tasks_mcp.markdown.files.links import WIKILINK, file_link
from notion_tasks_mcp.notion.objects import Page, Source
from notion_tasks_mcp.notion.workload import in_turns
from notion_tasks_mcp.properties.definitions import reverse_name
from notion_tasks_mcp.rows.visible_schema import schema_of, whole_schema

UPLOADS_AT_ONCE = 3
UNUSED = "Not imported, since no page shows or links to them"
UNFOLLOWED = "Not followed, since they lead outside --files or cannot be opened"
ONLY_ONE_TABLE = "Not imported, since a database takes the rows of a table only when that is all there is"
_EXPORT_NAME = re.compile(r"(?:[0-9a-f-]{36}_)?Export(?:Block)?(?:-[0-9a-f-]{36})?(?:-Part-\d+)?")


class Importer:
    """Making one blocks, since it looks at every name."""

    def __init__(self, draft: Draft, tree: FileTree) -> None:
        self.problems = Problems()
        self.by_path: dict[PurePosixPath, Node] = {}
        self.homeless_keys: dict[str, None] = {}
        """Of the front matter that is kept as a code block."""
        self._draft = draft
        self._tree = tree
        self._outline = outline_of(tree.sizes, tree.name)
        self._index = LinkIndex(self._outline, tree.name, is_vault=tree.is_vault)
        self._reader = TreeReader(tree, self._outline, self._index, self.problems, draft.session.api.activity)
        self._destinations: dict[PurePosixPath, Destination] = {}
        self._linker = Linker(draft, tree, self._index, self._destinations, self.problems)
        self._nodes: list[Node] = []

    @property
    def counts(self) -> Counter[str]:
        """Of each page, database, row, link and file."""
        return Counter(map(_noun, self._nodes)) + self._linker.counts

    async def under_page(self, parent: Page, title: str | None) -> Node:
        top, *others = self._require_some(await self._reader.as_tree())
        assert not others
        is_named_by_export = self._outline.is_notion_export and _EXPORT_NAME.fullmatch(top.title)
        title = title or ("Notion export" if is_named_by_export else top.title)
        if isinstance(top, PageNode):
            top.page.title = title
        else:
            top.title = title
        await self._settle(await self._know([top]))
        writer = TreeWriter(self._draft)
        await run_sync(writer.add_page, top, parent.id)
        return top

    async def into_database(self, source: Source) -> list[PageNode]:
        schema = await schema_of(self._draft.session, source)
        nodes = await self._reader.as_rows(RowLines(frozenset(map(fold, source.properties))))
        table = nodes[0] if len(nodes) == 1 and isinstance(nodes[0], DatabaseNode) else None
        rows = table.rows if table else [node for node in nodes if isinstance(node, PageNode)]
        for node in nodes if not table else ():
            if isinstance(node, DatabaseNode):
                self.problems.add(ONLY_ONE_TABLE, node.path)
        self._require_some(rows)
        await run_sync(fit_to_schema, schema, rows, table)
        for row in rows:
            row.source_id = source.id
        cells = await self._know(rows)
        values = RowValues(self._draft, source, schema, self._linker, cells, self.problems)
        for row in rows:
            await values.prepare(row, table.path if table else TOP)
        self._draft.notes += values.writer.notes
        own = [field for field in schema.fields if field.target == source.id]
        complete_both_sides(rows, {field.name: name for field in own if (name := reverse_name(field.config))})
        await self._settle(cells)
        await run_sync(TreeWriter(self._draft).add_rows, rows, source.id)
        return rows

    def _require_some(self, nodes: Sequence[Node]) -> Sequence[Node]:
        if not nodes:
            causes = " ".join(self.problems.lines()) or "It has no markdown, HTML or CSV file."
            raise InvalidInput(f'"{self._tree.name}" holds nothing to import. {causes}')
        return nodes

    async def _know(self, tops: Sequence[Node]) -> CellReader:
        """From here on, every file has its page."""
        if self._outline.is_notion_export:
            await run_sync(turn_views_into_links, tops, self._index, self.problems)
        self._nodes = list(every_node(tops))
        async for node in in_turns(self._nodes):
            if isinstance(node, PageNode):
                if node.path not in self.by_path:  # a row with no file of its own has the path of its table
                    self.by_path[node.path], self._destinations[node.path] = node, Destination.of(node.page)
                continue
            for row in node.rows:
                row.source_id = node.source_id
            for path in (node.path, *node.other_paths):
                self.by_path[path], self._destinations[path] = node, Destination(node.id, node.title, "database")
        rows = (node for node in self._nodes if isinstance(node, PageNode) and node.source_id)
        return CellReader(self._linker, rows, self.by_path, marks_relations=self._outline.is_notion_export)

    async def _settle(self, cells: CellReader) -> None:
        databases = [node for node in self._nodes if isinstance(node, DatabaseNode)]
        for database in databases:
            await define_properties(self._draft, database, cells, self.problems)
            source = planned_source(database)
            values = RowValues(self._draft, source, whole_schema(source), self._linker, cells, self.problems)
            for row in database.rows:
                await values.prepare(row, database.path)
            self._draft.notes += values.writer.notes
        await run_sync(pair_mirrored, databases)
        pages = [node for node in self._nodes if isinstance(node, PageNode)]
        await restore_synced_blocks(self._draft, [node.page for node in pages], self.problems)
        await drop_foreign_ids(self._draft.session, [node.page for node in pages], self.problems)
        is_exported = self._outline.is_notion_export
        async for node in in_turns(pages):
            self._linker.counts["link"] += place_subpages(node, self._index, self.by_path, is_exported=is_exported)
        waiting = enumerate(self._nodes, 1)

        async def work(_: int) -> None:
            for number, node in waiting:
                await self._link(node)
                self._draft.session.api.activity.report(number, len(self._nodes), "pages linked")

        await each(work, range(UPLOADS_AT_ONCE))
        self._name_what_is_left()

    async def _link(self, node: Node) -> None:
        if isinstance(node, DatabaseNode):
            origin = (node.other_paths or [node.path])[0]
            pictures = {key: await self._linker.picture(origin, key, given) for key, given in node.pictures.items()}
            node.pictures = {key: picture for key, picture in pictures.items() if picture}
            return
        values = node.page.values
        for key in [key for key in values if fold(key) in PICTURES]:
            if picture := await self._linker.picture(node.path, fold(key), values[key]):
                node.pictures[fold(key)] = picture
                del values[key]
        if values:
            self.homeless_keys |= dict.fromkeys(values)
            node.page.blocks.insert(0, _with_wikilinks(as_code_block(values)))
        await self._linker.link(node.path, node.page.blocks)

    def _name_what_is_left(self) -> None:
        for path in self._outline.attachments:
            if path not in self._linker.uploads and not is_site_settings(path):
                self.problems.add(UNUSED, path)
        for path in self._tree.unfollowed:
            self.problems.add(UNFOLLOWED, path)


def _noun(node: Node) -> str:
    if isinstance(node, DatabaseNode):
        return "database"
    return "row" if node.source_id else "page"


def _with_wikilinks(code: Block) -> Block:
    """Front matter's wikilinks are links in Obsidian, and a code block can hold links too."""
    text, spans, start = plain(code.text), [], 0
    for found in WIKILINK.finditer(text):
        link = file_link(found[0])
        assert link
        spans += [Span(text[start : found.start()]), Span(link.shown, link=found[0])]
        start = found.end()
    return replace(code, text=merged([*spans, Span(text[start:])]))
