"""A table past a limit is refused before it is parsed, and one within the limits never is."""

import io
import json

import openpyxl
import pytest

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.tables import documents, records, sheet
from notion_tasks_mcp.tables.layout import Layout
from notion_tasks_mcp.tables.reading import read_file, read_given

ROWS = 100
TOO_MANY = 2 * ROWS


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(sheet, "MAX_ROWS", ROWS)
    monkeypatch.setattr(sheet, "MAX_COLUMNS", 20)
    monkeypatch.setattr(sheet, "MAX_CELLS", 4 * ROWS)
    monkeypatch.setattr(records, "_MOST_VALUES", 12 * ROWS)


def forbid(monkeypatch, module, parser):
    monkeypatch.setattr(module, parser, lambda *_, **__: pytest.fail(f"{parser} was called"))


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        worksheet = book.create_sheet(name)
        for row in rows:
            worksheet.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


def table(rows, columns=2):
    return [[f"Head {n}" for n in range(columns)], *([f"Row {n}", *range(1, columns)] for n in range(rows))]


@pytest.mark.parametrize("rows", [table(TOO_MANY), table(ROWS, columns=20)], ids=["rows", "cells"])
@pytest.mark.parametrize("wanted", [None, "big", "1"])
def test_a_large_workbook_is_not_loaded(monkeypatch, rows, wanted):
    data = workbook(Big=rows, Small=table(2))
    forbid(monkeypatch, openpyxl, "load_workbook")
    with pytest.raises(InvalidInput, match="too large"):
        read_file(data, "book.xlsx", Layout(sheet=wanted), None)


@pytest.mark.parametrize(
    ("sheets", "wanted"),
    [
        ({"Big": table(TOO_MANY), "Small": table(ROWS)}, "Small"),
        ({"List": table(TOO_MANY, columns=1), "Small": table(ROWS)}, None),
        ({"Padded": [*table(ROWS), *[[" ", " "]] * TOO_MANY]}, None),
    ],
)
def test_rows_that_are_not_read_do_not_count(sheets, wanted):
    assert len(read_file(workbook(**sheets), "book.xlsx", Layout(sheet=wanted), None).rows) == ROWS


@pytest.mark.parametrize(
    ("module", "parser", "text"),
    [
        (documents, "split_table_row", "|a|\n|-|\n" + "|b|\n" * TOO_MANY),
        (documents, "split_table_row", ("|a" * 20 + "|\n") * ROWS),
        (documents, "split_table_row", "|" * 20_000),
        (documents, "parse_html", "<table>" + "<tr><td>a</td></tr>" * TOO_MANY),
        (records, "json_values", json.dumps({"rows": table(ROWS, columns=20)})),
    ],
    ids=["markdown rows", "markdown cells", "markdown width", "HTML", "JSON"],
)
def test_large_text_is_not_parsed(monkeypatch, module, parser, text):
    forbid(monkeypatch, module, parser)
    with pytest.raises(InvalidInput, match="too large"):
        read_given(text, Layout())


def test_a_csv_is_refused_before_its_end():
    with pytest.raises(InvalidInput, match="too large"):
        read_given(("a," * 19 + "a\n") * ROWS + '"never closed', Layout())


def test_commas_inside_json_strings_are_not_values():
    text = '\\", [{' * 50_000
    assert read_given(json.dumps([{"Name": text}, {"Name": "\\"}]), Layout()).cells("Name") == [text, "\\"]
