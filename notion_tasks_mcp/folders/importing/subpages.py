"""Where in a page's body its subpages and databases stand."""

from collections.abc import Mapping
from pathlib import PurePosixPath

from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.richtext import fold, plain
from notion_tasks_mcp.folders.importing.nodes import DatabaseNode, Node, PageNode
from notion_tasks_mcp.folders.link_index import LinkIndex
from notion_tasks_mcp.folders.linking import lone_link, only_names
from notion_tasks_mcp.markdown.files.links import file_link


def place_subpages(
    node: PageNode, index: LinkIndex, by_path: Mapping[PurePosixPath, Node], *, is_exported: bool
) -> int:
    """Each takes the place of a line that only names it, as an export writes one; or else it goes to the end.

    Returns how many links they have replaced.
    """
    unplaced = dict.fromkeys(node.children)
    databases = {child.source_id: child for child in node.children if isinstance(child, DatabaseNode)}

    def named_by(block: Block) -> Node | None:
        link = lone_link(block)
        child = by_path.get(index.target(node.path, link) or node.path) if link and not link.anchor else None
        if link is None or child not in unplaced or child is None:
            return None
        label = plain(block.text)
        is_file_name = fold(label) in (fold(child.path.name), fold(child.path.stem))
        return child if is_exported or is_file_name or only_names(link, label, child.title) else None

    def shown_by(table: Block) -> DatabaseNode | None:
        """Notion's HTML shows a database inside a page as a table that links to its rows."""
        sources = [{source_of(span.link) for cell in row.cells for span in cell} for row in table.children[1:]]
        shown = (databases[key] for key in databases if sources and all(key in each for each in sources))
        return next((database for database in shown if database in unplaced), None)

    def source_of(target: str | None) -> str | None:
        link = file_link(target)
        row = by_path.get(index.target(node.path, link) or node.path) if link else None
        return row.source_id if isinstance(row, PageNode) else None

    for block in node.page.blocks if unplaced else ():
        database = shown_by(block) if is_exported and block.type == "table" else None
        if database:
            database.is_inline = True
        if child := database or named_by(block):
            del unplaced[child]
            _turn_into(block, child)
    node.page.blocks += [_turn_into(Block("paragraph"), child) for child in unplaced]
    return len(node.children) - len(unplaced)


def _turn_into(block: Block, child: Node) -> Block:
    block.type = "child_page" if isinstance(child, PageNode) else "child_database"
    block.text, block.children, block.props, block.id = (), [], {"title": child.title}, child.id
    return block
