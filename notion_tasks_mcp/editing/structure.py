"""Keeps an edited tree in a shape that Notion can hold."""

import re

from notion_tasks_mcp.document.blocks import Block, holders
from notion_tasks_mcp.document.fitting import without_tab_icon
from notion_tasks_mcp.document.identity import name_of
from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.editing.places import Stretch
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.markdown import parse_markdown

_ONLY_CHILD = {"table": "table_row", "column_list": "column", "tab": "paragraph"}
_DELIMITER_ROW = re.compile(r"[\s|:-]*-[\s|:-]*")


def suited_to(point: Stretch, content: list[Block], markdown: str) -> tuple[Stretch, list[Block]]:
    """Bare `| a | b |` lines are rows of the table in which, or after which, they are put."""
    before = point.siblings[point.start - 1] if point.start and not point.blocks else None
    lines = [line.strip() for line in markdown.strip().splitlines()]
    bare_rows = bool(lines) and all(line[:1] == "|" and not _DELIMITER_ROW.fullmatch(line) for line in lines)
    if bare_rows and before and before.type == "table":
        point = Stretch(before.children, len(before.children), len(before.children), before)
    if not point.parent or point.parent.type != "tab":
        content = [without_tab_icon(block) for block in content]
    if not point.parent or point.parent.type != "table" or all(block.type == "table_row" for block in content):
        return point, content
    width = point.parent.props["table_width"]
    if len(content) == 1 and content[0].type == "table":
        rows = content[0].children
        rows = rows[1:] if rows[0].cells == point.siblings[0].cells and point.start > 0 else rows
    elif lines and all("|" in line or width == 1 for line in lines):
        rows = parse_markdown("\n".join(["|x" * width + "|", "|-" * width + "|", *lines])).blocks[0].children[1:]
    else:
        raise InvalidInput("Only rows can go in a table: write them as | a | b |, or target a block outside it.")
    if any(any(row.cells[width:]) for row in rows):
        raise InvalidInput(f"The table has {width} columns, and a new row has more. Replace the whole table.")
    return point, [Block("table_row", cells=(*row.cells, *((),) * width)[:width]) for row in rows]


def check_structure(blocks: list[Block]) -> None:
    """Drop tables and tabs that the edits emptied, and refuse a block where Notion does not allow it."""
    for holder in holders(blocks, mirrors=False):
        children = holder.children
        children[:] = [child for child in children if child.children or child.unread or child.type not in _ONLY_CHILD]
        only = _ONLY_CHILD.get(holder.type)
        for child in children:
            if child.type != only and (only or child.type in ("table_row", "column")):
                raise InvalidInput(f"Notion does not allow {name_of(child)} there, directly in a {holder.type}.")
        if holder.type == "column_list" and len(children) == 1:
            raise InvalidInput("Notion needs two columns or more. Replace the whole set of columns instead.")
        if holder.type == "table" and any(len(row.cells) != holder.props["table_width"] for row in children):
            raise InvalidInput("A row can only go in a table with the same number of columns.")


def without_repeated_heading(
    content: list[Block], old: list[Block], heading: str, level: int | None = None
) -> list[Block]:
    """Drop a first heading that only repeats the title above it, unless the old content began with it too."""

    def repeats(blocks: list[Block]) -> int:
        same = (
            bool(b.heading_level) and level in (None, b.heading_level) and fold(b.words) == fold(heading)
            for b in blocks
        )
        return next((count for count, is_same in enumerate(same) if not is_same), len(blocks))

    return [*content[0].children, *content[1:]] if repeats(content) > repeats(old) else content
