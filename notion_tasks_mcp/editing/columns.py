"""The columns of a page's layout."""

from collections.abc import Sequence

from notion_tasks_mcp.document.blocks import Block, holders
from notion_tasks_mcp.editing.places import Stretch
from notion_tasks_mcp.errors import InvalidInput

_LEAST_WIDTH = 0.01


def set_widths(columns: Sequence[Block], weights: Sequence[float]) -> None:
    if len(weights) != len(columns) or len(columns) < 2:
        raise InvalidInput(f"There are {len(columns)} columns, so give one ratio for each, or one for a single column.")
    whole = sum(weights)
    for column, weight in zip(columns, weights, strict=True):
        column.props["width_ratio"] = min(max(round(weight / whole, 4), _LEAST_WIDTH), 1 - _LEAST_WIDTH)


def insert_columns(point: Stretch, new: Sequence[Block]) -> None:
    """Columns that have widths give up room in proportion. Those that have none share it out by themselves."""
    old = list(point.siblings)
    point.become(new)
    if not old or not all("width_ratio" in column.props for column in old):
        return
    shares = {id(column): column.props.get("width_ratio", 1 / len(point.siblings)) for column in new}
    scale = max(1 - sum(shares.values()), _LEAST_WIDTH) / sum(column.props["width_ratio"] for column in old)
    shares |= {id(column): column.props["width_ratio"] * scale for column in old}
    set_widths(point.siblings, [shares[id(column)] for column in point.siblings])


def dissolve_lone_columns(blocks: list[Block]) -> None:
    """Notion needs two columns or more, so the content of a last one takes the place of its list."""
    for holder in reversed(holders(blocks, mirrors=False)):
        children: list[Block] = []
        for child in holder.children:
            is_lone = child.type == "column_list" and len(child.children) == 1
            children += child.children[0].children if is_lone else [child]
        holder.children[:] = children
