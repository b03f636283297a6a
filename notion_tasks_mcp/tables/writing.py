"""A table as the bytes of a file."""

import csv
import io
import json
from typing import Any

from notion_tasks_mcp.markdown import markdown_table
from notion_tasks_mcp.properties.cells import Table, cell_text
from notion_tasks_mcp.tables.documents import markdown_cell
from notion_tasks_mcp.tables.formula_guard import guarded

_SEPARATORS = ",;|\t"


def table_bytes(table: Table, format: str) -> bytes:
    if format == "json":
        records = ",\n".join(json.dumps(record, ensure_ascii=False) for record in table.records())
        return f"[\n{records}\n]\n".encode(errors="replace")
    if format == "markdown":
        header, *rows = ([markdown_cell(cell_text(value)) for value in row] for row in [table.columns, *table.rows])
        return f"{markdown_table(header, rows)}\n".encode(errors="replace")
    text = _delimited(table, "\t" if format == "tsv" else ",")
    # Without the mark, Excel reads UTF-8 in the local code page.
    return text.encode("ascii" if text.isascii() else "utf-8-sig", errors="replace")


def _delimited(table: Table, separator: str) -> str:
    rows = [list(map(_cell, row)) for row in [table.columns, *table.rows]]
    # A spreadsheet set to another separator would cut an unquoted cell there, past its guard against formulas.
    others = set(_SEPARATORS) - {separator}
    holds_another = any(not others.isdisjoint(cell) for row in rows for cell in row)
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL if holds_another else csv.QUOTE_MINIMAL).writerows(rows)
    return text.getvalue()


def _cell(value: Any) -> str:
    return cell_text(value) if isinstance(value, int | float) else guarded(cell_text(value))
