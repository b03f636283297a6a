"""Adding, removing and moving the columns of a table."""

import re
from collections.abc import Sequence
from typing import assert_never

from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.richtext import RichText, fold, plain
from notion_tasks_mcp.editing.edit import Destination, Edit
from notion_tasks_mcp.errors import Ambiguous, InvalidInput, NotFound, counted, listing, shorten
from notion_tasks_mcp.markdown import parse_inline, split_table_row

_NUMBER = re.compile(r"[1-9][0-9]{0,2}")


def has_header(table: Block, name: str) -> bool:
    return fold(name) in map(fold, _headers(table))


def has_column(table: Block, name: str) -> bool:
    return has_header(table, name) or bool(_NUMBER.fullmatch(name) and int(name) <= len(_headers(table)))


def column_index(table: Block, name: str) -> int:
    """By its first cell, or by its number from 1."""
    found = [index for index, header in enumerate(_headers(table)) if fold(header) == fold(name)]
    if len(found) > 1:
        numbers = listing(str(index + 1) for index in found)
        raise Ambiguous(f'Several columns are headed "{shorten(name, 30)}". Give the number of one: {numbers}.')
    if not has_column(table, name):
        raise no_column([table], name)
    return found[0] if found else int(name) - 1


def no_column(tables: Sequence[Block], name: str) -> NotFound:
    known = listing((shorten(" | ".join(_headers(table)), 100) for table in tables), 4, "; ")
    return NotFound(f'No column is headed "{shorten(name, 30)}". Headers: {known}.')


def edit_column(table: Block, edit: Edit) -> None:
    index = column_index(table, str(edit.column))
    match edit.op:
        case "before" | "after":
            point = index + 1 if edit.op == "after" else index
            for row, cells in zip(table.children, _new_cells(edit, len(table.children)), strict=True):
                row.cells = (*row.cells[:point], *cells, *row.cells[point:])
        case "delete":
            if table.props["table_width"] == 1:
                raise InvalidInput('That is the only column. To delete the table, give kind:"table" and no column.')
            for row in table.children:
                row.cells = (*row.cells[:index], *row.cells[index + 1 :])
        case "move":
            assert edit.to
            point = _point(table, edit.to)
            order = [other for other in range(table.props["table_width"]) if other != index]
            order.insert(point - 1 if point > index else point, index)
            for row in table.children:
                row.cells = tuple(row.cells[other] for other in order)
        case "append" | "prepend" | "replace" | "copy" | "check" | "uncheck" | "turnInto" | "style" | "wrap" | "sort":
            raise InvalidInput("column goes with before, after, delete, move and sort only.")
        case unknown:
            assert_never(unknown)
    table.props["table_width"] = len(table.children[0].cells)


def _headers(table: Block) -> list[str]:
    return [plain(cell) for row in table.children[:1] for cell in row.cells]


def _point(table: Block, to: Destination) -> int:
    name = to.target or ""
    edges = {"start": 0, "end": table.props["table_width"]}
    if name.lower() in edges and not has_header(table, name):
        return int(edges[name.lower()])
    if to.page or to.relation not in ("before", "after"):
        raise InvalidInput('A column moves before or after another of its table, or into "start" or "end".')
    return column_index(table, name) + 1 if to.relation == "after" else column_index(table, name)


def _new_cells(edit: Edit, height: int) -> list[tuple[RichText, ...]]:
    """For each row. The markdown is a table, or one column's cells from the top: a line each, or `a | b | c`."""
    lines = [line.strip() for line in edit.markdown.strip("\n").split("\n")]
    if [block.type for block in edit.blocks] == ["table"]:
        rows = [row.cells for row in edit.blocks[0].children]
    else:
        cells = [cell for line in lines for cell in (split_table_row(line) if "|" in line else [line])]
        if len(lines) > 1 and len(cells) > len(lines):
            raise InvalidInput("Several new columns are written as a table, with |-|-| under the headers.")
        rows = [(parse_inline(cell.strip()),) for cell in cells]
    if len(rows) > height:
        raise InvalidInput(f"The table has {counted(height, 'row')} with its header, and the new column {len(rows)}.")
    empty: tuple[RichText, ...] = tuple(() for _ in rows[0])
    return rows + [empty for _ in range(height - len(rows))]
