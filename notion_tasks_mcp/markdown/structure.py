"""Blocks put together in the shapes that Notion accepts."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.richtext import RichText, Span, merged, rich
from notion_tasks_mcp.markdown.parsed import Warnings

TAB_LABEL = "tab_label"
"""The type of a `<tab>` until it is placed in its tab block as a paragraph."""


def with_text(block: Block, content: list[Block], *, takes_look: bool = False) -> Block:
    """The block with the first paragraph of its content as its text, and the rest as its children.

    A paragraph with a colour stays a child, unless `takes_look` lets the block adopt that colour.
    """
    first = content[0] if content else None
    is_lone_paragraph = first is not None and first.type == "paragraph" and not first.children
    if first and is_lone_paragraph and (takes_look or not first.props):
        block.text, content = first.text, content[1:]
        if takes_look:
            block.props |= {key: value for key, value in first.props.items() if key == "color"}
            block.unreadable = first.unreadable
    block.children = content
    return block


def lines_of_text(blocks: Iterable[Block]) -> tuple[RichText, list[Block]]:
    """Blocks as lines of text, for a place that holds only text; and those that have to go elsewhere."""
    spans: list[Span] = []
    displaced: list[Block] = []
    for block in walk(blocks):
        if block.text or block.cells:
            bullet = "• " if block.type.endswith("_list_item") else ""
            line_break = "\n" if spans else ""
            spans += (Span(line_break + bullet), *(block.text or rich(block.words)))
        elif not block.children and block.type != "paragraph":
            displaced.append(block)
    return merged(spans), displaced


def table_of(rows: Sequence[Sequence[RichText]], *, header_row: bool = False, header_column: bool = False) -> Block:
    width = max([1, *map(len, rows)])
    flags = {"has_column_header": header_row, "has_row_header": header_column}
    return Block(
        "table",
        props={"table_width": width} | {name: True for name, is_set in flags.items() if is_set},
        children=[Block("table_row", cells=(*row, *[()] * (width - len(row)))) for row in rows or [()]],
    )


def columns_of(content: list[Block], warnings: Warnings, *, as_is: bool = False) -> list[Block]:
    """A list of columns, in which stray blocks get a column of their own and widths become shares of 1."""
    columns: list[Block] = []
    for are_columns, group in _stretches(content, "column"):
        columns += group if are_columns else [Block("column", children=gathered(group, warnings))]
    if len(columns) < 2 and not as_is:
        warnings.add("Columns come in twos or more, so a single one became ordinary blocks")
        return [block for column in columns for block in column.children]
    ratios = [column.props.get("width_ratio", 0) for column in columns]
    if any(ratio >= 1 for ratio in ratios):  # percentages or weights
        whole = sum(ratios) if all(ratios) else 100
        for column, ratio in zip(columns, ratios, strict=True):
            share = round(ratio / whole, 4)
            column.props = {"width_ratio": share} if 0 < share < 1 else {}
    return [Block("column_list", children=columns)]


def tabs_of(content: list[Block], warnings: Warnings) -> Block:
    tabs: list[Block] = []
    for are_tabs, group in _stretches(content, TAB_LABEL):
        tabs += group if are_tabs else [with_text(Block(TAB_LABEL), gathered(group, warnings))]
    for tab in tabs:
        tab.type = "paragraph"
    return Block("tab", children=tabs)


def gathered(blocks: list[Block], warnings: Warnings) -> list[Block]:
    """The blocks, with any columns and tabs that lack their enclosing tag given one."""
    result: list[Block] = []
    for kind, group in groupby(blocks, lambda block: block.type):
        if kind == "column":
            result += columns_of(list(group), warnings)
        elif kind == TAB_LABEL:
            result.append(tabs_of(list(group), warnings))
        else:
            result += group
    return result


def _stretches(blocks: list[Block], kind: str) -> list[tuple[bool, list[Block]]]:
    """Neighbours that are all of one type, or all not of it."""
    return [(matches, list(group)) for matches, group in groupby(blocks, lambda block: block.type == kind)]
