"""What a change's own steps cause is not taken for someone else's work, and does not stand in its undo's way."""

from itertools import pairwise

import pytest

from tests.changes.test_other_people import Colleague
from tests.pages import add_page, text

pytestmark = pytest.mark.anyio

SLOW = 11


@pytest.fixture
def tasks(emulator):
    """Eight rows, each the parent of the one before."""
    schema = {"Name": "title", "Notes": "rich_text", "Tags": {"multi_select": ["a", "b"]}}
    source = emulator.add_database(add_page(emulator, "Home"), "Tasks", schema).data_source_id
    relation = {"data_source_id": source, "dual_property": {"synced_property_name": "Kids"}}
    emulator.request("PATCH", f"data_sources/{source}", {"properties": {"Parent": {"relation": relation}}})
    rows = emulator.add_rows(source, [{"Name": f"t{n}", "Notes": "kept", "Tags": ["a"]} for n in range(8)])
    ada = Colleague(emulator)
    for row, parent in pairwise(rows):
        ada.sets(row, Parent={"relation": [{"id": parent}]})
    emulator.clock.advance(600)
    return source


async def table(notion):
    rows = (await notion.run("queryDatabase", {"sql": "select * from Tasks order by Name"})).data["rows"]
    return [dict(sorted(row.items())) for row in rows]


@pytest.mark.parametrize(
    ("where", "values"),
    [("Kids is not null", {"Parent": None, "Notes": "x"}), ("true", {"Parent": None, "Kids": None})],
)
async def test_the_other_side_of_our_own_link_is_no_change_meanwhile(notion, emulator, tasks, where, values):
    emulator.latency = SLOW
    result = await notion.run("setProperties", {"database": tasks, "where": where, "values": values})
    assert result.text.startswith("Set ")
    assert ("Someone" in result.text, "meanwhile" in result.text) == (False, False)


async def test_rows_that_link_to_each_other_are_moved_back_with_their_links(notion, emulator, tasks):
    original = await table(notion)
    move = await notion.run("movePages", {"pages": ["t0", "t1", "t2"], "parent": "Home"})
    undo = await notion.run("undo")
    assert await table(notion) == original
    assert "3 rows moved" in (await notion.run("undo", {"change": undo.change})).text
    await notion.run("undo", {"change": move.change})
    assert await table(notion) == original


async def test_undoing_many_new_rows_asks_only_once_who_we_are(notion, emulator, tasks):
    await notion.run("addRows", {"database": tasks, "rows": [{"Name": f"n{n}"} for n in range(110)]})
    emulator.latency = 0.5
    assert "110 rows trashed" in (await notion.run("undo", {"dryRun": True})).text
    assert [entry.path for entry in emulator.log].count("/v1/users/me") == 1


DROPS = [{"Notes": None}, {"Notes": "number"}, {"Tags": {"removeOptions": ["a"]}}, {"Parent": None}]


@pytest.mark.parametrize("latency", [0, SLOW])
@pytest.mark.parametrize("properties", DROPS, ids=str)
async def test_a_drop_can_be_undone_redone_and_undone_again(notion, emulator, tasks, properties, latency):
    original, emulator.latency = await table(notion), latency
    drop = await notion.run("updateDatabase", {"database": tasks, "properties": properties, "dropData": True})
    dropped = await table(notion)
    redo = await notion.run("undo", {"change": (await notion.run("undo")).change})
    assert ("Left alone" in redo.text, await table(notion)) == (False, dropped)
    await notion.run("undo", {"change": drop.change})
    assert await table(notion) == original


async def test_a_drop_that_cannot_be_redone_clears_no_row(notion, emulator, tasks):
    await notion.run("updateDatabase", {"database": tasks, "properties": {"Notes": None}, "dropData": True})
    undo = await notion.run("undo")
    Colleague(emulator).sets(emulator.rows(tasks)[0]["id"], Notes={"rich_text": [text("theirs")]})
    before = await table(notion)
    assert "Notes now holds values" in (await notion.run("undo", {"change": undo.change})).text
    assert await table(notion) == before


async def test_an_undo_that_leaves_one_property_alone_still_refills_another(notion, emulator, tasks):
    properties = {"Notes": "number", "New": "text"}
    await notion.run("updateDatabase", {"database": tasks, "properties": properties, "dropData": True})
    Colleague(emulator).sets(emulator.rows(tasks)[0]["id"], New={"rich_text": [text("theirs")]})
    assert (await notion.run("undo")).data["leftAlone"] == ["New now holds values"]
    assert {row["Notes"] for row in await table(notion)} == {"kept"}


async def test_a_new_two_way_relation_is_redone_however_slowly(notion, emulator, tasks):
    other = {"Other": {"type": "relation", "database": "self", "twoWay": "Back"}}
    await notion.run("updateDatabase", {"database": tasks, "properties": other})
    added, emulator.latency = await table(notion), SLOW
    await notion.run("undo", {"change": (await notion.run("undo")).change})
    assert await table(notion) == added


async def test_redoing_a_database_names_the_other_side_that_it_cannot_make_again(notion, tasks):
    related = {"Task": {"type": "relation", "database": tasks, "twoWay": "Bugs"}}
    await notion.run("createDatabase", {"parent": "Home", "title": "Bugs", "properties": related})
    redo = await notion.run("undo", {"change": (await notion.run("undo")).change})
    assert "1 database restored" in redo.text
    assert "the relation is one-way now: Bugs" in redo.text
