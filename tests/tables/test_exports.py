# ruff: noqa: F401, F811  (fixtures are imported by name)
"""Tables as banks, Jira, Airtable, Notion and spreadsheets export them."""

import io
import json

import pytest
from openpyxl import Workbook
from openpyxl.comments import Comment

from notion_tasks_mcp.ids import compact, url_of
from notion_tasks_mcp.tables.columns import typed_columns
from notion_tasks_mcp.tables.layout import Layout
from notion_tasks_mcp.tables.parsing import Parser, Spelling
from notion_tasks_mcp.tables.reading import read_given
from tests.pages import writes
from tests.tables.fixtures import folder, imported, notion
from tests.tables.samples import rewritten, stored, workbook

pytestmark = pytest.mark.anyio

STATEMENT = "Date,Description,Amount\n2027-03-04,Seeds,-2.5\n2027-03-05,Seeds,-4\n2027-03-06,Seeds,-1\n"


def sheet_of(table, **layout):
    return read_given(table, Layout(**layout))


def links_in(emulator, imported, name):
    rows = emulator.rows(imported.result.data["dataSourceId"])
    values = [row["properties"][name] for row in rows]
    return [[(run["plain_text"], run["href"]) for run in value[value["type"]]] for value in values]


async def test_a_statement_is_titled_by_its_description(imported):
    assert (await imported(STATEMENT))[0] == {"Date": "2027-03-04", "Description": "Seeds", "Amount": -2.5}
    assert imported.types == {"Date": "date", "Description": "title", "Amount": "number"}


@pytest.mark.parametrize(
    ("table", "title"),
    [
        ("Author,Year,Title\nAda,2026,Herbs\nBen,2027,Roots", "Title"),
        ("Author,Country\nAda,Peru\nBen,Chad", "Author"),
        ("Account name,Industry\nAcme,Tools\nBolt,Seeds", "Account name"),
        ("Plant,Description\nDill,A herb\nLeek,An onion", "Plant"),
        ("Date,Type,Payee,Memo\n2027-03-04,Card,Acme,Seeds\n2027-03-05,Cash,Bolt,Pots", "Payee"),
        ("Date,Description\nPending,Seeds\n5-Mar-2027,Pots\n6-Mar-2027,Soil", "Description"),
        ("Buchungstag;Umsatzart;Verwendungszweck;Betrag\n04.03.2027;Lastschrift;Saat;-2,50", "Verwendungszweck"),
        ("Tipo,Clave de incidencia,Resumen\nError,GAR-1,Regar\nTarea,GAR-2,Podar", "Resumen"),
        ("Summary,Issue key,Project name\nDig,GAR-1,Garden\nSow,GAR-2,Garden", "Summary"),
        ("Date,Description,Store name\n2027-03-04,Seeds,\n2027-03-05,Pots,", "Description"),
        ("Zone,Plant\nUTC,Dill\nUTC,Dill\nUTC,Mint\nUTC,Mint", "Plant"),
        ("Row,Depth\n1,0.5\n1,0.7\n1,0.9", "Row"),
        ("Amount,Description\nabout 4,Seeds\n5,Pots\n6,Soil", "Description"),
    ],
)
def test_the_title_column(table, title):
    columns = typed_columns(Parser(sheet_of(table), Spelling()), {})
    assert [column.name for column in columns if column.type == "title"] == [title]


@pytest.mark.parametrize(
    "above",
    [
        "Exported by the bank, all amounts in euros, unaudited\n",
        "Account,12345678,EUR\n",
        "Account:,Giro,Main\nFrom,2027-03-01,2027-03-31\n\n",
        "When,What,How much\n",
        "Garden club,,Spring\n",
    ],
)
def test_a_note_as_wide_as_the_table_is_not_its_header(above):
    sheet = sheet_of(above + STATEMENT)
    assert (sheet.columns, sheet.rows) == (["Date", "Description", "Amount"], sheet_of(STATEMENT).rows)
    assert "above the header" in sheet.notes[0]


async def test_a_wide_note_above_words_alone(imported):
    rows = await imported(
        workbook(("A", [["Kept by the garden club", "Do not edit!"], ["Name", "Status"], ["Dill", "Up"]]))
    )
    assert rows == [{"Name": "Dill", "Status": "Up"}]


@pytest.mark.parametrize(
    "table",
    [
        "Name,Qty\nDill,many\nMint,4\nSage,5",
        "Plant,Height\n\nDill,tall\nMint,4\nSage,5",
        "Plant,Height,Sown\nDill,TBD,n/a\nMint,4,2027-03-04",
        "Field,Kind\nname,title\ndate,day",
        "Who are you?,How many pots do you have?\nAda,five\nBen,4\nCy,3",
        "Plant,2027-03-01,2027-04-01\nDill,1,2\nMint,3,4",
        "Plant,Change\n(other),(7)\nDill,4",
        "Plant,Size,Qty\n,M,\nDill,S,4",
    ],
)
def test_a_header_that_is_first_stays(table):
    header, *rows = filter(None, table.split("\n"))
    sheet = sheet_of(table)
    assert (sheet.columns, len(sheet.rows)) == (header.split(","), len(rows))


def test_a_header_in_doubt_is_named():
    assert sheet_of("Spring,Club\nPlant,Height\nDill,4").notes == [
        "If the header is really the next line, give header: 2."
    ]


def test_a_statement_with_no_header_keeps_its_first_row():
    body = STATEMENT.partition("\n")[2]
    sheet = sheet_of(body)
    assert sheet.cells("Column 3") == ["-2.5", "-4", "-1"]
    assert "give header: 1" in sheet.notes[0]
    assert len(sheet_of(body, header=1).rows) == 2


async def test_a_row_of_units_joins_the_header(imported, notion, emulator):
    table = "Name,Weight,Price,Count\n,kg,[EUR],-\nDill,0.5,2,3\nMint,2,4,5"
    assert (await imported(table))[0] == {"Name": "Dill", "Weight (kg)": 0.5, "Price (EUR)": 2, "Count": 3}
    assert 'Line 2 ("kg, [EUR], -") was taken as the units' in imported.text
    assert len(sheet_of(table, header=1).rows) == 3
    pots = emulator.add_database(None, "Pots", {"Weight": "number", "Price (EUR)": "number", "Count": "number"})
    await notion.run("addRows", {"database": "Pots", "table": table})
    assert stored(emulator, pots.data_source_id)[1] == {"Name": "Mint", "Weight": 2, "Price (EUR)": 4, "Count": 5}


async def test_jiras_repeated_headers_become_one_list(imported, notion):
    table = 'Summary,Labels,Labels,Labels,Comment,Comment\nDig,soil,spring,tools,"Hard, dry",Done\n'
    table += "Sow,spring,,,Soon,\nRest,,,,,"
    assert await imported(table) == [
        {"Summary": "Dig", "Labels": ["soil", "spring", "tools"], "Comment": "Hard, dry\nDone"},
        {"Summary": "Sow", "Labels": ["spring"], "Comment": "Soon"},
        {"Summary": "Rest", "Labels": [], "Comment": None},
    ]
    assert "became one list: Labels, Comment." in imported.text
    again = await notion.run("addRows", {"database": "Seeds", "table": table, "key": "Summary"})
    assert again.data["unchanged"] == 3


@pytest.mark.parametrize(
    ("table", "known"),
    [
        ("Name,Name\nAda,Okafor", ()),
        ("Name,Score,Score\nAda,1,2\nBen,3,", ()),
        ("Name,Mail,Mail\nAda,a@example.com,b@example.com\nBen,c@example.com,", ()),
        ("Name,Answer,Answer\nAda,,Tea\nBen,Milk,", ()),
        ("Name,Labels,Labels\nAda,a,b", ("name", "labels", "labels 2")),
    ],
)
def test_repeated_headers_that_are_no_list_stay_apart(table, known):
    assert sheet_of(table, known=frozenset(known)).columns[-1].endswith(" 2")


def test_the_records_of_an_api_are_spread_and_the_rest_is_named():
    records = [{"id": "rec1", "fields": {"Name": "Dill", "Qty": 2}}, {"id": "rec2", "fields": {}}]
    sheet = sheet_of(json.dumps({"records": records, "offset": "itr9"}))
    assert sheet.rows == [{"Name": "Dill", "Qty": 2, "id": "rec1"}, {"id": "rec2"}]
    assert sheet.notes == ["Left out, since they stand beside the rows: offset."]


async def test_notions_relation_cells(imported, emulator):
    beds = emulator.add_database(None, "Beds", {})
    north, south = map(compact, emulator.add_rows(beds.data_source_id, [{"Name": "North"}, {"Name": "South, low"}]))
    both = f"North (https://www.notion.so/North-{north}?pvs=21), South, low (../Beds/South%20{south}.md)"
    rows = await imported(f'Name,Bed\nDill,North (https://www.notion.so/North-{north})\nMint,"{both}"\nSage,')
    assert [row["Bed"] for row in rows] == [[north], [north, south], []]
    assert 'Bed is a relation to "Beds"' in imported.text

    gone = "0123456789abcdef" * 2
    await imported(
        f"Name,Bed\nDill,North (https://www.notion.so/North-{north})\nMint,West (https://www.notion.so/{gone})"
    )
    assert links_in(emulator, imported, "Bed") == [[("North", url_of(north))], [("West", url_of(gone))]]
    assert '"West" is not in "Beds"' in imported.text


async def test_notions_export_from_another_workspace(notion, emulator, folder):
    emulator.add_page(None, "Home")
    name = f"Log {'0123456789abcdef' * 2}_all.csv"
    (folder / name).write_text(f"Day,Summary,Bed\nMonday,Dug,North (https://www.notion.so/North-{'ab' * 16})")
    result = await notion.run("importTable", {"parent": "Home", "file": name})
    assert stored(emulator, result.data["dataSourceId"]) == [{"Day": "Monday", "Summary": "Dug", "Bed": "North"}]
    assert result.data["types"]["Day"] == "title"
    assert 'database "Log"' in result.text
    assert "Bed is text with links" in result.text


def saved(rows, *, links=(), merged=(), comment=None):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    for cell, address in links:
        book.active[cell].hyperlink = address
    for cells in merged:
        book.active.merge_cells(cells)
    if comment:
        book.active[comment].comment = Comment("Check this", "Ada")
    book.save(data := io.BytesIO())
    return data.getvalue()


async def test_a_workbooks_hyperlinks_are_kept(imported, emulator):
    rows = [["Name", "Guide", "Site"], ["Dill", "Sowing", "www.example.com"], ["Mint", "Plan"]]
    rows += [["Sage", '=HYPERLINK("https://example.com/sage","Drying")']]
    links = [("B2", "https://example.com/a b?x=1&y=2"), ("C2", "http://www.example.com/"), ("B3", "plans/mint.pdf")]
    book = saved(rows, links=links, comment="A2")
    await imported(book)
    assert links_in(emulator, imported, "Guide") == [
        [("Sowing", "https://example.com/a%20b?x=1&y=2")],
        [("Plan", None)],
        [("Drying", "https://example.com/sage")],
    ]
    assert imported.types["Site"] == "url"
    assert "left as their text: plans/mint.pdf." in imported.text
    assert "comments were not read" in imported.text
    await imported(book, types={"Guide": "select"})
    assert "Guide: a select holds no links" in imported.text


def test_links_that_cost_a_type_or_have_no_place_are_named():
    parser = Parser(
        sheet_of("|[Name](https://example.com)|Bug|\n|-|-|\n|Dill|[12](https://example.com/12)|"), Spelling()
    )
    typed_columns(parser, {})
    assert "links in the header were left out" in parser.sheet.notes[0]
    assert parser.notes == ["Bug is text, since a number or a date could not hold its links."]


async def test_merged_cells_are_filled_down(imported):
    rows = [["Name", "Bed", "Size"], [None, None, "Height", "Width"], ["Dill", "North", 1, 2], ["Mint", None, 3, 4]]
    rows += [["Sage", None, 5, 6], ["Leek", "South", 7, 8], []]
    found = await imported(saved(rows, merged=["A1:A2", "B1:B2", "C1:D1", "B3:B4", "A6:A7", "B6:B7"]))
    assert [(row["Name"], row["Bed"], row["Width"]) for row in found] == [
        ("Dill", "North", 2),
        ("Mint", "North", 4),
        ("Sage", None, 6),
        ("Leek", "South", 8),
    ]
    assert "Merged cells gave their value" in imported.text


def test_a_cell_that_spans_rows_in_html_is_named():
    sheet = sheet_of('<table><tr><th>Bed<th>Name<tr><td rowspan="2">North<td>Dill<tr><td>Mint</table>')
    assert "spans several rows" in sheet.notes[0]


@pytest.mark.parametrize("style", [b'"99"', b'""'])
async def test_a_style_that_the_workbook_never_defines(imported, style):
    book = workbook(("A", [["Name", "Qty"], ["Dill", 4]]))
    changed = rewritten(book, lambda xml: xml.replace(b'<c r="B2"', b'<c r="B2" s=' + style))
    assert await imported(changed) == [{"Name": "Dill", "Qty": 4}]


async def test_a_trimmed_cell_leaves_stored_spaces_alone_and_json_removes_them(notion, emulator, folder):
    pots = emulator.add_database(None, "Pots", {"Note": "rich_text", "Code": "rich_text"})
    emulator.add_rows(pots.data_source_id, [{"Name": "Clay", "Note": " red ", "Code": "7 "}])
    (folder / "pots.xlsx").write_bytes(workbook(("A", [["Name", "Note", "Code"], ["Clay", "red", 7]])))
    for given in (
        {"file": "pots.xlsx"},
        {"table": "|Name|Note|\n|-|-|\n|Clay|red|"},
    ):
        assert (await notion.run("addRows", {"database": "Pots", "key": "Name", **given})).data["unchanged"] == 1
    assert writes(emulator) == []
    changed = await notion.run(
        "addRows", {"database": "Pots", "key": "Name", "rows": [{"Name": "Clay", "Note": "red"}]}
    )
    assert changed.data["updated"] == 1
