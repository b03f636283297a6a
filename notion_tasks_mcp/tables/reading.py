"""A table from a file's bytes, from text or from JSON values, whatever its format."""

import re
from pathlib import PurePosixPath
from typing import Any

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.tables.delimited import read_delimited
from notion_tasks_mcp.tables.documents import html_tables, pipe_tables, read_one_of
from notion_tasks_mcp.tables.layout import Layout
from notion_tasks_mcp.tables.records import parse_json, read_records
from notion_tasks_mcp.tables.sheet import MAX_BYTES, Sheet
from notion_tasks_mcp.tables.workbook import read_workbook
from notion_tasks_mcp.text.decoding import decode_text

_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_JSON_START = re.compile(r'\s*+(\[\s*+([{\]]|\[\s*+["\d\]])|\{\s*+["}])')
_HTML_TABLE = re.compile(r"\s*+<.*?(?<=<)table\b", re.DOTALL | re.IGNORECASE)
_SPANS_ROWS = re.compile(r"""rowspan=["']?([2-9]|1\d)""", re.IGNORECASE)
_FENCED = re.compile(r"^(```++|~~~++)[\w ]*\n(.*?)(\n\1[ \t]*$|\Z)", re.DOTALL | re.MULTILINE)
_JSON_FILES = (".json", ".jsonl", ".ndjson")
_FENCE = "fence"  # in place of a suffix, for what a code fence held
_DOCUMENTS = (".md", ".markdown")


def read_file(data: bytes, name: str, layout: Layout, encoding: str | None) -> Sheet:
    """The content decides the format, since names mislead: many an .xls is HTML or TSV."""
    if data.startswith(_ZIP):
        return read_workbook(data, layout)
    if data.startswith(_OLD_OFFICE):
        raise InvalidInput("The file is an old .xls workbook, or has a password. Save it as plain .xlsx or CSV.")
    decoded = decode_text(data, encoding)
    sheet = _read_text(decoded.text, PurePosixPath(name).suffix.lower(), layout)
    sheet.notes += decoded.notes
    return sheet


def read_given(table: Any, layout: Layout) -> Sheet:
    if isinstance(table, list) and table and all(isinstance(line, str) for line in table):
        table = "\n".join(table)
    if not isinstance(table, str):
        return read_records(table, layout)
    if len(table) > MAX_BYTES:
        raise InvalidInput(f"The table is over the limit of {MAX_BYTES >> 20} MiB.")
    text = table.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if "\n" not in text.strip():
        if re.fullmatch(r"[^,;|\t]+\.(csv|tsv|txt|jsonl?|xlsx|md)", text.strip(), re.IGNORECASE):
            raise InvalidInput("table holds the table itself. Give a file's name as file.")
        text = text.replace("\\n", "\n") if not _JSON_START.match(text) else text  # escaped once too often
    return _read_text(text, "", layout)


def _read_text(text: str, suffix: str, layout: Layout) -> Sheet:
    if _JSON_START.match(text):
        return read_records(parse_json(text), layout)
    if _HTML_TABLE.match(text) and (tables := html_tables(text, layout)):
        sheet = read_one_of(tables, layout, "Row")
        if _SPANS_ROWS.search(text):
            sheet.notes.append("A cell that spans several rows gave its value to the first of them only.")
        return sheet
    is_document = suffix in _DOCUMENTS
    if (tables := pipe_tables(text)) and (is_document or not _is_quoted(text, tables[0][0][0])):
        return read_one_of(tables, layout, "Line")
    fenced = None if suffix == _FENCE else _FENCED.search(text)
    if fenced and fenced[3]:
        opens_the_text = fenced.start() == 0
        follows_prose = not suffix and not _is_quoted(text, text.count("\n", 0, fenced.start()) + 1)
        if is_document or opens_the_text or follows_prose:
            return _read_text(fenced[2], _FENCE, layout)
    if suffix in _JSON_FILES:
        return read_records(parse_json(text), layout)
    if is_document:
        raise InvalidInput("The file holds no markdown table: a header line, then a line such as |---|---|.")
    return read_delimited(text, layout)


def _is_quoted(text: str, line: int) -> bool:
    """Whether that line lies inside a quoted cell of a CSV."""
    return "".join(text.split("\n", line)[:line]).count('"') % 2 == 1 and text.count('"') % 2 == 0
