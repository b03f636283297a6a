"""editPage on the rows that a condition chooses."""

import pytest

from tests.changes.test_other_people import SCHEMA, Colleague, select, stopped
from tests.databases import refusal
from tests.pages import add_page, words, writes

pytestmark = pytest.mark.anyio

RETYPE = {"database": "Tasks", "where": "Status = 'Open'", "op": "turnInto", "block": "Check", "into": "todo"}


@pytest.fixture
def rows(emulator):
    tasks = emulator.add_database(add_page(emulator, "Home"), "Tasks", SCHEMA).data_source_id
    rows = emulator.add_rows(tasks, [{"Name": f"r{n}", "Status": "Open" if n else "Done"} for n in range(15)])
    for row in rows:
        emulator.add_blocks(row, ["Check it"])
    emulator.clock.advance(600)
    return rows


def kinds(emulator, row):
    return [block["type"] for block in emulator.tree(row)]


async def test_the_matching_rows_are_edited_and_undone(notion, emulator, rows):
    result = await notion.run("editPage", RETYPE)
    assert [kinds(emulator, row) for row in rows] == [["paragraph"]] + [["to_do"]] * 14
    assert 'Edited 2 more pages: "r13", "r14".' in result.text
    await notion.run("undo")
    assert [kinds(emulator, row) for row in rows] == [["paragraph"]] * 15


async def test_rows_can_be_named_within_their_database(notion, emulator, rows):
    add_page(emulator, "r2")
    await notion.run("editPage", {"database": "Tasks", "page": "r2", "op": "append", "markdown": "More"})
    assert words(emulator, rows[2]) == ["Check it", "More"]


async def test_a_row_that_no_longer_matches_is_skipped_whole(notion, emulator, rows):
    ada = Colleague(emulator)
    ada.acts_at_write(1, lambda: ada.sets(rows[5], Status=select("Done")))
    result = await notion.run("editPage", RETYPE)
    assert result.data["leftAlone"] == ['"r5", which no longer matches']
    assert [kinds(emulator, row) for row in rows[4:7]] == [["to_do"], ["paragraph"], ["to_do"]]


async def test_a_row_whose_edit_has_begun_is_finished_on_resume(notion, emulator, rows):
    change = await stopped(notion, emulator, "editPage", RETYPE, nth=2)
    for row in rows[1:3]:
        Colleague(emulator).sets(row, Status=select("Done"))
    result = await notion.run("resume", change)
    assert [kinds(emulator, row) for row in rows[1:4]] == [["to_do"], ["paragraph"], ["to_do"]]
    assert result.data["leftAlone"] == ['"r2", which no longer matches']


async def test_our_own_edit_does_not_take_a_row_out_of_the_stale_ones(notion, emulator, rows):
    emulator.clock.advance(10 * 86400)
    emulator.latency = 6
    stale = {"database": "Tasks", "where": "last_edited_time < date('now', '-5 days') and Name in ('r1', 'r2')"}
    result = await notion.run("editPage", stale | {"op": "prepend", "markdown": "Stale", "icon": "🐌"})
    assert "leftAlone" not in result.data
    assert [words(emulator, row) for row in rows[1:3]] == [["Stale", "Check it"]] * 2


async def test_no_matching_row_is_no_error(notion, emulator, rows):
    result = await notion.run("editPage", RETYPE | {"where": "Name = 'none'"})
    assert (result.text, writes(emulator)) == ("No row matches, so nothing changed.", [])


@pytest.mark.parametrize(
    ("given", "cure"),
    [({"where": None}, "database with where"), ({"page": "r1"}, "not both"), ({"subpages": True}, "forEach")],
)
async def test_an_unclear_choice_is_refused(notion, emulator, rows, given, cure):
    assert cure in await refusal(notion, emulator, "editPage", RETYPE | given)
