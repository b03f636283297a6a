import pytest

from notion_tasks_mcp.workspace import dispatcher_of
from tests.databases import views

pytestmark = pytest.mark.anyio

ROWS = 110
TOTAL = "select count(*), sum(Points) from Tasks"


@pytest.fixture
def tasks(emulator, monkeypatch):
    monkeypatch.setattr("notion_tasks_mcp.notion.mirroring.rows.MIN_ROWS", 100)
    source = emulator.add_database(None, "Tasks", {"Points": "number"}).data_source_id
    return source, emulator.add_rows(source, [{"Name": f"Task {n:03}", "Points": 1} for n in range(ROWS)])


@pytest.fixture
def total(notion, emulator):
    """Gives the count and the sum, and whether the rows came from the mirror."""

    async def run(sql=TOTAL, **params):
        emulator.clock.advance(300)
        start = len(emulator.log)
        [row] = (await notion.run("queryDatabase", {"sql": sql, **params})).data["rows"]
        has_paged = any("start_cursor" in (entry.body or {}) for entry in emulator.log[start:])
        assert has_paged or len(emulator.log) - start <= 6
        return *row.values(), not has_paged

    return run


def set_points(emulator, row, points):
    emulator.request("PATCH", f"pages/{row}", {"properties": {"Points": {"number": points}}})


async def test_edits_new_rows_and_the_trash_are_followed(notion, emulator, tasks, total):
    source, rows = tasks
    assert await total() == (110, 110, False)
    set_points(emulator, rows[0], 11)  # in the minute of that reading
    emulator.add_rows(source, [{"Points": 100}], start=emulator.clock.time())
    assert await total() == (111, 220, True)
    emulator.request("PATCH", f"pages/{rows[1]}", {"in_trash": True})
    await notion.run("setProperties", {"pages": [rows[2]], "values": {"Points": 1001}})
    assert await total() == (110, 1219, True)
    assert await total(f"{TOTAL} where Points < 50") == (108, 118, True)
    assert await total(fresh=True) == (110, 1219, False)


async def test_a_row_that_leaves_or_returns_unseen_has_all_read_again(emulator, tasks, total):
    source, rows = tasks
    await total()
    emulator.unshare(rows[0])
    emulator.add_rows(source, [{"Points": 100}], start=emulator.clock.time())
    assert await total() == (110, 209, False)
    emulator.share(rows[0])
    assert await total() == (111, 210, False)


async def test_without_a_view_of_every_row_nothing_is_proven_or_tried_for_long(emulator, tasks, total):
    source, rows = tasks
    some = {"property": "title", "title": {"contains": "Task 01"}}
    emulator.request("PATCH", f"views/{views(emulator, source)['Default view']['id']}", {"filter": some})
    await total()
    emulator.unshare(rows[0])
    assert await total() == (109, 109, False)
    emulator.log.clear()
    assert await total() == (109, 109, False)
    assert not [entry for entry in emulator.log if "views" in entry.path]


async def test_a_broad_filter_has_the_rest_stored_in_the_background(notion, emulator, tasks, total):
    set_points(emulator, tasks[1][0], 50)
    assert await total(f"{TOTAL} where Points < 50") == (109, 109, False)
    await dispatcher_of(notion).shared.background.finished()
    assert await total() == (110, 159, True)


async def test_a_write_chooses_its_rows_from_notion(notion, emulator, tasks, total):
    await total()
    emulator.log.clear()
    params = {"parent": emulator.add_page(None, "Home"), "title": "Sum {{select sum(Points) from Tasks}}"}
    assert "Sum 110" in (await notion.run("createPage", params | {"dryRun": True})).text
    assert not [entry for entry in emulator.log if "views" in entry.path]
