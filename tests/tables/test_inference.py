# ruff: noqa: F401, F811  (fixtures are imported by name)
import pytest

from notion_tasks_mcp.errors import InvalidInput
from tests.garden import zone
from tests.tables.fixtures import folder, imported, notion

pytestmark = pytest.mark.anyio


async def column(imported, cells, name="Value", **more):
    rows = await imported([["Name", name], *([f"Row {n}", cell] for n, cell in enumerate(cells))], **more)
    return imported.types[name], [row[name] for row in rows]


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1,5", "1.234", "2.000,25"], "number", [1.5, 1234, 2000.25]),
        (["1,234.5", "1,234", "(7)", "−2", "3-"], "number", [1234.5, 1234, -7, -2, -3]),
        (["1 234,5", "1'000", "1,5e3", "２"], "number", [1234.5, 1000, 1500, 2]),
        (["1,200", "950"], "number", [1200, 950]),
        (["1.234", "5.678"], "number", [1.234, 5.678]),
        (["$1,234", "-$5", "n/a", ""], "number", [1234, -5, None, None]),
        (["7%", "12,5 %"], "number", [0.07, 0.125]),
        (["0", "1", "1"], "number", [0, 1, 1]),
        (["Yes", "no", "", "✓"], "checkbox", [True, False, False, True]),
        (["13/04/2027", "03/04/27"], "date", ["2027-04-13", "2027-04-03"]),
        (["4/13/2027", "3/4/2027"], "date", ["2027-04-13", "2027-03-04"]),
        (["Thu, March 4th, 2027", "4-Mar-27", "4. März 2027", "2027/3/4"], "date", ["2027-03-04"] * 4),
        (["March 4, 2027 3:30 PM (GMT+1)", "4 Mar 2027 12am"], "date", ["2027-03-04T15:30+01:00", "2027-03-04T00:00Z"]),
        (["March 4, 2027 → March 6, 2027", "2027-03-04/2027-03-06"], "date", ["2027-03-04/2027-03-06"] * 2),
        (["2027-03-04 00:00:00", "-"], "date", ["2027-03-04", None]),
        (["Done", "done", "Done", "Open", "Open"], "select", ["Done", "Done", "Done", "Open", "Open"]),
        (["a, b", "b", "b, a", ""], "multi_select", [["a", "b"], ["b"], ["b", "a"], []]),
        (["a; b", "b", "a"], "multi_select", [["a", "b"], ["b"], ["a"]]),
        ([["a"], ["b", "c"]], "multi_select", [["a"], ["b", "c"]]),
        ([["a, b"], ["c"]], "rich_text", ['"a, b"', "c"]),
        ([{"a": 1}, [{"b": 2}]], "rich_text", ['{"a": 1}', '[{"b": 2}]']),
        (["https://example.com/a"], "url", None),
        (["ada@example.com"], "email", None),
        (["+4915112345678", "(415) 555-0100"], "phone_number", None),
        (["007", "007", "007", "12"], "rich_text", None),
        (["4155550100", "4155550101"], "rich_text", None),
        (["12345678901234567890", "5"], "rich_text", None),
        (["12E3", "14E2"], "rich_text", None),
        (["1.2.10", "1.3.11"], "rich_text", None),
        (["$5", "€5"], "rich_text", None),
        (["2027-02-30", "2027-03-01"], "rich_text", None),
        (["Paris, France", "Paris, France", "Lyon, France", "Paris, France"], "rich_text", None),
        (["red", "green", "blue"], "rich_text", None),
        ([f"v{n % 101}" for n in range(150)], "rich_text", None),
    ],
)
async def test_types_and_values(imported, zone, cells, kind, values):
    assert await column(imported, cells) == (kind, values or cells)


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("Priority", ["High", "Low"], "select"),
        ("Tags", ["a, b", "c"], "multi_select"),
        ("Notes", ["ok", "ok", "ok"], "rich_text"),
        ("Zip code", ["94110", "10001"], "rich_text"),
        ("Version", ["1.10", "1.1"], "rich_text"),
        ("Phone", ["555 0100 22"], "phone_number"),
    ],
)
async def test_a_header_is_a_hint(imported, name, cells, kind):
    assert (await column(imported, cells, name))[0] == kind


@pytest.mark.parametrize(
    ("cells", "kind", "fix", "values"),
    [
        (["03/04/2027", "05/06/2027"], "date", {"dateOrder": "dmy"}, ["2027-04-03", "2027-06-05"]),
        (["03/04/2027", "13/04/2027", "04/14/2027"], "date", {"dateOrder": "mdy"}, ["2027-03-04", "2027-04-13"]),
        (["1,234", "5,678"], "number", {"decimal": ","}, [1.234, 5.678]),
        (["1.200", "950"], "number", {"decimal": ","}, [1200, 950]),
    ],
)
async def test_an_ambiguous_column_stays_text_and_the_reply_teaches_the_fix(imported, cells, kind, fix, values):
    [(option, choice)] = fix.items()
    assert await column(imported, cells) == ("rich_text", cells)
    assert f'Row 2: Value "{cells[0]}" is ambiguous' in imported.text
    assert f'{option}: "{choice}" for {values[0]}' in imported.text
    with pytest.raises(InvalidInput, match=option):
        await column(imported, cells, types={"Value": kind})
    assert (await column(imported, cells, **fix))[1][:2] == values


async def test_another_column_settles_it(imported):
    [row] = await imported("Name;From;To;Kg;Cost\nDill;03/04/2027;25/04/2027;1,234;2,5")
    assert (row["From"], row["Kg"]) == ("2027-04-03", 1.234)
    assert "From: read day first" in imported.text


async def test_the_cell_that_spoils_a_column_is_named(imported):
    assert (await column(imported, ["1", "2", "3", "about 4"]))[0] == "rich_text"
    assert '"about 4" in row 5 is no number' in imported.text


async def test_dates_written_as_numbers_are_read_when_asked(imported):
    await column(imported, ["46460", "20270304"], "Due")
    assert '{"Due": "date"}' in imported.text
    assert (await column(imported, ["46460", "20270304"], types={"Value": "date"}))[1] == ["2027-03-14", "2027-03-04"]


@pytest.mark.parametrize(
    ("table", "title"),
    [
        ("ID,Plant,Qty\nP-1,Dill,1\nP-2,Mint,2", "Plant"),
        ("Day,Status,Task\n2027-03-04,Open,Dig\n2027-03-05,Open,Sow", "Task"),
        ("Employee,Title\nAda,Cook\nBen,Clerk", "Employee"),
        ("Year,Qty\n2026,1\n2027,2", "Year"),
        ("Plant,title\nDill,Herb", "Plant"),
    ],
)
async def test_the_title_column(imported, table, title):
    rows = await imported(table)
    assert imported.types[title] == "title"
    assert all(all(row.values()) for row in rows)
