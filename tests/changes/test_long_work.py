import anyio
import pytest

from notion_tasks_mcp import Toolbox
from tests.pages import add_page, title_of, writes

pytestmark = pytest.mark.anyio


@pytest.fixture
def seeds(emulator):
    return emulator.add_database(None, "Seeds", {"Name": "title", "Days": "number"}).data_source_id


def rows(seeds, count):
    return {"database": seeds, "rows": [{"Name": f"r{n}"} for n in range(count)]}


def assert_each_once(emulator, seeds, count):
    assert [title_of(row) for row in emulator.rows(seeds)] == [f"r{n}" for n in range(count)]


@pytest.mark.parametrize("repeat", ["while it runs", "after it ends"])
async def test_a_repeated_call_joins_the_work(notion, emulator, seeds, repeat):
    emulator.rate_limit = 180
    tools, call, start = Toolbox(notion), {"action": "addRows", "params": rows(seeds, 400)}, emulator.clock.time()
    reply = await tools.call("notion_write", call)
    assert emulator.clock.time() - start <= 45
    assert (reply.is_error, reply.text[:13]) == (False, "Not finished:")
    if repeat == "after it ends":
        await emulator.clock.sleep(600)
    while (reply := await tools.call("notion_write", call)).text.startswith("Not finished"):
        await emulator.clock.sleep(30)
    assert "400 rows" in reply.text
    assert_each_once(emulator, seeds, 400)
    assert {entry.status for entry in emulator.log} <= {200, 404}


async def test_once_delivered_the_same_call_is_a_new_one(notion, emulator, seeds):
    await notion.run("addRows", rows(seeds, 1))
    await notion.run("addRows", rows(seeds, 1))
    assert len(emulator.rows(seeds)) == 2


async def test_a_long_read_goes_on_and_keeps_its_result(notion, emulator, seeds):
    emulator.add_rows(seeds, [{"Name": "x"}] * 3000)
    emulator.latency, query = 2, {"sql": "select count(*) n from Seeds"}
    assert (await notion.run("queryDatabase", query, wait=10)).data["running"]
    await emulator.clock.sleep(100)
    assert (await notion.run("queryDatabase", query)).data["rows"] == [{"n": 3000}]
    assert len(emulator.log) <= 33


@pytest.mark.parametrize(("remedy", "left"), [("resume", 50), ("repeat", 50), ("undo", 0)])
async def test_a_cancelled_call_stops_between_steps(connect, emulator, seeds, remedy, left):
    emulator.latency = 0.3
    async with connect() as notion, anyio.create_task_group() as group:
        group.start_soon(notion.run, "addRows", rows(seeds, 50))
        while len(writes(emulator)) < 10:
            await emulator.clock.sleep(0.1)
        group.cancel_scope.cancel()
    restarted = connect()
    [change] = (await restarted.run("getChanges")).data["changes"]
    assert (change["state"], change["done"], len(emulator.rows(seeds))) == ("stopped", 10, 10)
    await (
        restarted.run("addRows", rows(seeds, 50))
        if remedy == "repeat"
        else restarted.run(remedy, {"change": change["id"]})
    )
    assert_each_once(emulator, seeds, left)


async def test_undo_stops_a_change_that_is_still_running(notion, emulator, seeds):
    running = await notion.run("addRows", rows(seeds, 400), wait=40)
    assert "running at" in (await notion.run("getChanges", {"change": running.change})).text
    await notion.run("undo")
    assert emulator.rows(seeds) == []


async def test_a_bulk_write_does_not_starve_a_read(notion, emulator, seeds):
    page = add_page(emulator, "Doc", "Hello")
    emulator.rate_limit = 180
    await notion.run("addRows", rows(seeds, 400), wait=40)
    start = emulator.clock.time()
    assert (await notion.run("getPage", {"page": page})).text == "# Doc\n\nHello"
    assert emulator.clock.time() == start


async def test_progress_only_rises(notion, emulator, seeds, monkeypatch):
    monkeypatch.setattr("notion_tasks_mcp.changes.jobs.PROGRESS_INTERVAL_SECONDS", 0)
    emulator.latency, seen = 0.1, []

    async def progress(done, total, message):
        seen.append((done, total, message))

    await notion.run("addRows", rows(seeds, 30), progress=progress)
    assert [done for done, _, _ in seen] == sorted({done for done, _, _ in seen})
    assert seen[-1][2] == "29 of 30 steps"


async def test_a_thousand_updates_run_at_the_allowed_rate(notion, emulator, seeds):
    emulator.add_rows(seeds, [{"Name": f"r{n}", "Days": 0} for n in range(1000)])
    emulator.rate_limit, emulator.latency, start = 180, 0.45, emulator.clock.time()
    await notion.run("setProperties", {"database": seeds, "where": "Days = 0", "values": {"Days": 1}})
    assert 1000 / (emulator.clock.time() - start) >= 0.95 * 3
    assert len({entry.path for entry in writes(emulator)}) == len(writes(emulator)) == 1000
    assert {row["properties"]["Days"]["number"] for row in emulator.rows(seeds)} == {1}


async def test_a_repeat_waits_where_the_first_reply_was_prompt(notion, emulator, seeds):
    start = emulator.clock.time()
    await notion.run("addRows", rows(seeds, 200), wait=40)
    assert emulator.clock.time() == start
    assert (await notion.run("addRows", rows(seeds, 200), wait=40)).data["running"]
    assert emulator.clock.time() == start + 40
    assert "200 rows" in (await notion.run("addRows", rows(seeds, 200), wait=40)).text
