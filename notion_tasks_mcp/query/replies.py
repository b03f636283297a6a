"""A table as the text of a reply."""

from collections import Counter
from typing import Any

from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.errors import counted, listing
from notion_tasks_mcp.markdown import markdown_table, table_row
from notion_tasks_mcp.markdown.entities import escape_templates
from notion_tasks_mcp.properties.cells import Table, cell_text
from notion_tasks_mcp.properties.summary import PROPERTIES_IN_A_LINE, unseen_in_cells


def table_reply(table: Table, *, start: int, limit: int | None, max_chars: int, ids: bool) -> str:
    """The rows from `start` on, as many as fit; then how many there are, and any notes."""
    shown_ids = _ids_to_show(table, every=ids)
    lines: list[list[str]] = []
    room = max_chars - len(markdown_table(table.columns, []))
    first = start - table.rows_before
    for index in range(first, len(table.rows) if limit is None else min(len(table.rows), first + limit)):
        cells = [*map(cell_text, table.rows[index]), shown_ids.get(index, "")]
        room -= len(table_row(cells if cells[-1] else cells[:-1])) + 1
        if room < 0 and lines:
            break
        lines.append(cells)
    header = [*table.columns, "page_id" if "id" in map(fold, table.columns) else "id"]
    width = len(header) if any(cells[-1] for cells in lines) else len(table.columns)
    notes = table.notes
    if room < 0 and len(lines) == 1 and sum(map(len, lines[0])) > max_chars:
        lines, notes = [_cut(lines[0], max_chars)], [*notes, "Cells ending in […] were cut; maxChars shows more."]
    body = [markdown_table(header[:width], [cells[:width] for cells in lines]).rstrip("\n"), ""] if lines else []
    unseen = [] if start else _unseen(table, table.rows[first : first + len(lines)])
    return "\n".join([*body, *_count(table, start, len(lines)), *unseen, *notes]).rstrip("\n")


def _unseen(table: Table, rows: list[list[Any]]) -> list[str]:
    """A line with the types and options that a write would need, and that the rows do not show."""
    are_pages = table.ids is not None
    parts = (
        unseen_in_cells(field, [row[index] for row in rows], with_type=are_pages)
        for index, field in table.properties.items()
    )
    line = listing(dict.fromkeys(filter(None, parts)), PROPERTIES_IN_A_LINE, "; ")
    return [escape_templates(line)] if line else []


def _ids_to_show(table: Table, *, every: bool) -> dict[int, str]:
    """Unless asked for, only those of rows that their title does not identify."""
    if not table.ids or any(value == table.ids[0] for value in table.rows[0]):
        return {}
    if every:
        return dict(enumerate(table.ids))
    if table.title_column is None:
        return {}
    titles = [fold(cell_text(row[table.title_column])) for row in table.rows]
    uses = Counter(titles)
    return {index: table.ids[index] for index, title in enumerate(titles) if not title or uses[title] > 1}


def _cut(cells: list[str], max_chars: int) -> list[str]:
    share = max(max_chars // sum(len(cell) > max_chars // len(cells) for cell in cells), 40)
    return [cell if len(cell) <= share else f"{cell[:share]}[…]" for cell in cells]


def _count(table: Table, start: int, shown: int) -> list[str]:
    total, end = table.total, start + shown
    if table.has_more:
        return [f'Rows {start + 1}-{end}; there are more. Next: cursor "{end}". select count(*) gives the total.']
    if end < total:
        return [f'Rows {start + 1}-{end} of {total}. Next: cursor "{end}".']
    if start:
        return [f"Rows {start + 1}-{end} of {total}." if shown else f"No more rows; there are {total}."]
    return [] if total == 1 and table.ids is None else [counted(total, "row")]
