# ruff: noqa: F401, F811  (fixtures are imported by name)
import json
from datetime import date, datetime, time

import pytest

from notion_tasks_mcp.errors import InvalidInput
from tests.tables.fixtures import folder, imported, notion
from tests.tables.samples import rewritten, workbook

pytestmark = pytest.mark.anyio

ROWS = [{"Name": "Café", "Price": 2.5, "Sown": "2027-03-14"}, {"Name": "Dill", "Price": 1200, "Sown": "2027-04-03"}]
GRID = [list(ROWS[0]), *(list(row.values()) for row in ROWS)]
CSV = "Name,Price,Sown\nCafé,2.5,2027-03-14\nDill,1200,2027-04-03\n"
PIPES = "| Name | Price | Sown |\n|:--|--:|---|\n| Café | 2.5 | 2027-03-14 |\n| Dill | 1200 | 2027-04-03 |\n"
SAME = {
    "csv": CSV,
    "windows-1252": CSV.replace("\n", "\r\n").encode("cp1252"),
    "utf-16 tabs": CSV.replace(",", "\t").encode("utf-16"),
    "bars": CSV.replace(",", "|"),
    "german": "\ufeffSaat, 2027\n\nName;Price;Sown\nCafé;2,5;14.03.2027\n;;\nDill;1.200;03.04.2027\n".encode(),
    "declared separator": "sep=;\n" + CSV.replace(",", ";"),
    "padded": 'Name , Price , Sown\n"Café" , 2.5 , 2027-03-14\n Dill, "1200" ,2027-04-03',
    "padded title": "Seeds,,\n" + CSV,
    "preamble and footer": "Report,Seeds\nBy,Ada\n\n" + CSV + "\nExported by Ada\n",
    "comments": "# seeds\n" + CSV + "# the end\n",
    "repeated header": CSV.replace("Dill", "Name,Price,Sown\nDill"),
    "empty outer columns": "".join(f",{line},\n" for line in CSV.split()),
    "escaped twice": CSV.replace("\n", "\\n"),
    "lines": CSV.split(),
    "fenced": f"Here it is:\n```csv\n{CSV}```\nEnjoy.",
    "markdown": PIPES,
    "markdown in prose": f"# Seeds\n\nPrices, this year | and next:\n\n{PIPES}\nThat is all, or | not.",
    "markdown, no borders": "Name | Price | Sown\n--- | --- | ---\nCafé | 2.5 | 2027-03-14\nDill | 1200 | 2027-04-03",
    "markdown without a rule": PIPES.replace("|:--|--:|---|\n", ""),
    "markdown in bold": PIPES.replace("Name", "**Name**").replace("1200", "**1200**"),
    "html": "<table>" + "".join("<tr>" + "".join(f"<td>{c}</td>" for c in r) + "</tr>" for r in GRID) + "</table>",
    "objects": ROWS,
    "objects as text": json.dumps(ROWS),
    "lists": GRID,
    "lists as text": json.dumps(GRID),
    "columns and rows": {"columns": GRID[0], "rows": GRID[1:]},
    "by column": {name: [row[name] for row in ROWS] for name in ROWS[0]},
    "wrapped": json.dumps({"count": 2, "data": {"items": ROWS}}).encode(),
    "json lines": "\n".join(map(json.dumps, ROWS)).encode(),
    "trailing comma": (json.dumps(ROWS)[:-1] + ",]").encode(),
    "workbook": workbook(("A", [["Seeds"], [], GRID[0], ["Café", 2.5, date(2027, 3, 14)], GRID[2]])),
}


@pytest.mark.parametrize("form", SAME)
async def test_every_form_gives_the_same_rows(imported, form):
    assert await imported(SAME[form]) == ROWS
    assert imported.types == {"Name": "title", "Price": "number", "Sown": "date"}


async def test_what_was_skipped_is_said(imported):
    await imported(SAME["preamble and footer"])
    assert '2 lines above the header ("Report, Seeds")' in imported.text
    assert '8 "Exported by Ada"' in imported.text


async def test_empty_and_repeated_headers_get_names(imported):
    rows = await imported("Name,,Size,size,Size 2\nDill,a,1,2,3")
    assert rows == [{"Name": "Dill", "Column 2": "a", "Size": 1, "size 3": 2, "Size 2": 3}]
    assert "Column 2, size 3" in imported.text


async def test_a_short_row_is_padded_and_a_long_one_refused(imported):
    assert (await imported("Name,Qty,Bed\nDill\nMint,2,North"))[0] == {"Name": "Dill", "Qty": None, "Bed": None}
    with pytest.raises(InvalidInput, match=r'Line 3 has 3 cells, but the header has 2: "4"'):
        await imported("Name,Qty\nDill,1\nParis, France,4\nMint,2")


async def test_one_column_and_no_header(imported):
    assert await imported('Name\n"Paris, France"\nOslo') == [{"Name": "Paris, France"}, {"Name": "Oslo"}]
    await imported("Dill,4\nMint,5")
    assert "header: 0" in imported.text
    assert await imported("Dill,4", header=0) == [{"Column 1": "Dill", "Column 2": 4}]
    assert await imported("a,b\nName,Qty\nDill,4", header=2) == [{"Name": "Dill", "Qty": 4}]


async def test_quotation_marks(imported):
    assert (await imported('Name\tSize\n"Big" one\t5" pot')) == [{"Name": '"Big" one', "Size": '5" pot'}]
    assert (await imported('Name,Note\nDill,"say \\"hi\\""'))[0]["Note"] == 'say "hi"'
    assert (await imported(f'Name,Note\nDill,"see\n{PIPES}"'))[0]["Note"] == f"see\n{PIPES}".strip()
    with pytest.raises(InvalidInput, match="Line 2 has a quotation mark"):
        await imported('Name,Note\nDill,"open\nMint,shut\n')


async def test_data_is_not_taken_for_layout(imported):
    assert len(await imported('Name,Note\nDill,"two\nlines"\nSource,')) == 2
    assert len(await imported(b"Name\n```\nDill\n```")) == 3
    assert len(await imported("|Name|Note|\n|-|-|\n|---||\n|---|---|\n|Dill|a|")) == 2


async def test_markdown_cells_keep_their_links(imported, emulator):
    [row] = await imported("|Name|Doc|Note|\n|-|-|-|\n|**Dill**|[guide](https://example.com/a)|a \\| b<br>2*3*4|")
    assert row == {"Name": "Dill", "Doc": "guide", "Note": "a | b\n2*3*4"}
    [raw] = emulator.rows(imported.result.data["dataSourceId"])
    assert raw["properties"]["Doc"]["rich_text"][0]["href"] == "https://example.com/a"


async def test_several_tables_or_sheets_are_named(imported):
    two = f"{PIPES}\n|Bed|\n|-|\n|North|"
    assert await imported(two) == ROWS
    assert "2 tables" in imported.text
    assert await imported(two, sheet=2) == [{"Bed": "North"}]
    book = workbook(("Cover", [["Read me"]]), ("Seeds", GRID), ("Empty", []), ("Beds", [["Bed"], ["North"]]))
    assert await imported(book) == ROWS
    assert "another: Cover, Beds." in imported.text
    assert await imported(book, sheet="beds") == [{"Bed": "North"}]
    with pytest.raises(InvalidInput, match="Sheets: Cover, Seeds"):
        await imported(book, sheet="Pots")


async def test_a_workbooks_values_are_as_it_shows_them(imported):
    rows = [["Name", "Code", "Share", "Cost", "Sum", "At", "Seen"]]
    rows += [["Dill", 7, 0.25, 3, 0.1 + 0.2, time(9, 30), datetime(2027, 3, 4, 9, 30)]]
    [row] = await imported(workbook(("A", rows), formats={"B2": "000", "C2": "0%", "D2": "[$€-407]0.00"}))
    assert [row[name] for name in rows[0][:-1]] == ["Dill", "007", 0.25, 3, 0.3, "09:30"]
    assert row["Seen"].startswith("2027-03-04T09:30")
    assert "Share number(percent), Cost number(euro)" in imported.text


async def test_a_formula_gives_its_saved_result_or_is_named(imported):
    book = workbook(("A", [["Name", "Twice"], ["Dill", "=2*21"]]))
    saved = rewritten(book, lambda xml: xml.replace(b"<v></v>", b"<v />").replace(b"<v />", b"<v>42</v>"))
    assert await imported(saved) == [{"Name": "Dill", "Twice": 42}]
    assert await imported(book) == [{"Name": "Dill", "Twice": "=2*21"}]
    assert "no saved result are kept as text: B2" in imported.text


REFUSED = {
    "unpacks to over 64 MiB": lambda: rewritten(workbook(("A", GRID)), lambda xml: xml + b" " * 65 * 2**20),
    "the limit is 20 MiB": lambda: b"a" * 21 * 2**20,
    "25,000 rows": lambda: "Name\n" + "a\n" * 25_100,
    "500 columns": lambda: [{str(n): 1 for n in range(501)}],
    "not a readable .xlsx": lambda: workbook(("A", GRID))[:900],
    "old .xls": lambda: b"\xd0\xcf\x11\xe0 and so on",
    "binary": lambda: b"%PDF-1.7",
    "empty": lambda: " \n,,\n",
    "not valid JSON.*line 1": lambda: '[{"Name": "Dill"',
    "not valid JSON": lambda: b'[{"a":' + b"[" * 100_000,
    "list of objects": lambda: [{"Name": "Dill"}, 4],
    "name as file": lambda: "seeds.csv",
}


@pytest.mark.parametrize("cause", REFUSED)
async def test_a_refusal_names_the_cause_before_any_request(imported, emulator, cause):
    with pytest.raises(InvalidInput, match=cause):
        await imported(REFUSED[cause]())
    assert emulator.log == []
