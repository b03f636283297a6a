"""A table as the bytes of a file."""

import json
import re
from typing import Any

from notion_tasks_mcp.markdown import markdown_table
from notion_tasks_mcp.properties.cells import Table, cell_text
from notion_tasks_mcp.tables.documents import markdown_cell
from notion_tasks_mcp.tables.formula_guard import guarded

# Any separator, and not only ours: a spreadsheet set to semicolons would cut the cell there, past its guard.
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]')


def table_bytes(table: Table, format: str) -> bytes:
    if format == "json":
        records = ",\n".join(json.dumps(record, ensure_ascii=False) for record in table.records())
        return f"[\n{records}\n]\n".encode(errors="replace")
    if format == "markdown":
        header, *rows = ([markdown_cell(cell_text(value)) for value in row] for row in [table.columns, *table.rows])
        return f"{markdown_table(header, rows)}\n".encode(errors="replace")
    separator = "\t" if format == "tsv" else ","
    text = "".join((separator.join(map(_cell, row)) or '""') + "\r\n" for row in [table.columns, *table.rows])
    # Without the mark, Excel reads UTF-8 in the local code page.
    return text.encode("ascii" if text.isascii() else "utf-8-sig", errors="replace")


def _cell(value: Any) -> str:
    text = cell_text(value) if isinstance(value, int | float) else guarded(cell_text(value))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
