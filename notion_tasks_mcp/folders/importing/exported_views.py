"""Linked views in Notion's export, each of which is a CSV that repeats rows of another."""

from collections import defaultdict
from collections.abc import Sequence
from urllib.parse import quote

from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.richtext import Span, fold
from notion_tasks_mcp.folders.file_names import ALL_ROWS
from notion_tasks_mcp.folders.importing.nodes import DatabaseNode, Node, PageNode, every_node
from notion_tasks_mcp.folders.link_index import LinkIndex
from notion_tasks_mcp.folders.linking import lone_link
from notion_tasks_mcp.folders.problems import Problems
from notion_tasks_mcp.tables.sheet import Formatted

VIEWS_AS_LINKS = "The export has no filters of linked views, so these became links to the database and the rows shown"


def turn_views_into_links(tops: Sequence[Node], index: LinkIndex, problems: Problems) -> None:
    """Imported as they are, they would be more databases with the same rows."""
    nodes = list(every_node(tops))
    originals = _Originals([node for node in nodes if isinstance(node, DatabaseNode) and _is_surely_original(node)])
    for holder in (node for node in nodes if isinstance(node, PageNode)):
        kept = []
        for child in holder.children:
            if isinstance(child, DatabaseNode) and not _is_surely_original(child) and (shown := originals.of(child)):
                shown.other_paths += [child.path, *child.other_paths]
                rows = [originals.rows[shown][fold(row.title)] for row in child.rows]
                _link_line(holder, child, index).children += [] if len(rows) == len(shown.rows) else map(_item, rows)
                problems.add(VIEWS_AS_LINKS, holder.path, child.title)
            else:
                kept.append(child)
        holder.children = kept


def _is_surely_original(database: DatabaseNode) -> bool:
    return database.path.stem.endswith(ALL_ROWS) or any(row.path != database.path for row in database.rows)


class _Originals:
    def __init__(self, databases: Sequence[DatabaseNode]) -> None:
        self.rows = {database: _rows_by_name(database) for database in databases}
        self._by_title_column: defaultdict[str, list[DatabaseNode]] = defaultdict(list)
        for database in databases:
            self._by_title_column[database.columns[0]].append(database)

    def of(self, view: DatabaseNode) -> DatabaseNode | None:
        """The one that has all its columns and rows. An empty view must also have its title."""
        fitting = [
            database
            for database in self._by_title_column[view.columns[0]]
            if (view.rows or view.title == database.title)
            and set(view.columns) <= set(database.columns)
            and all(fold(row.title) in self.rows[database] for row in view.rows)
        ]
        return fitting[0] if len(fitting) == 1 else None


def _rows_by_name(database: DatabaseNode) -> dict[str, PageNode]:
    """A view's CSV names a row by its title, or by the address that the title links to."""
    rows = {fold(row.title): row for row in database.rows}
    for row in database.rows:
        if isinstance(title := row.cells.get(database.columns[0]), Formatted):
            rows |= {fold(span.link): row for span in title.spans if span.link}
    return rows


def _link_line(holder: PageNode, view: DatabaseNode, index: LinkIndex) -> Block:
    for block in walk(holder.page.blocks):
        if (link := lone_link(block)) and index.target(holder.path, link) == view.path:
            return block
    holder.page.blocks.append(Block("paragraph", (_link_to(view),)))
    return holder.page.blocks[-1]


def _item(row: PageNode) -> Block:
    return Block("bulleted_list_item", (_link_to(row),))


def _link_to(node: Node) -> Span:
    return Span(node.title or "Untitled", link=quote(f"/{node.path}", errors="surrogateescape"))
