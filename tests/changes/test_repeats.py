"""A repeated call gets a true answer, and work is never done twice."""

import asyncio

import pytest

from notion_tasks_mcp import Caller, InvalidInput, PartialChange
from notion_tasks_mcp.emulator import Fault
from notion_tasks_mcp.workspace import dispatcher_of
from tests.pages import add_page, title_of, words

pytestmark = pytest.mark.anyio


@pytest.fixture
def seeds(emulator):
    return emulator.add_database(None, "Seeds", {"Name": "title", "Days": "number"}).data_source_id


def rows(seeds):
    return {"database": seeds, "rows": [{"Name": f"r{n}"} for n in range(8)]}


async def left_to_finish(notion, emulator, action, params=None):
    emulator.latency = 2
    assert (await notion.run(action, params, wait=1)).data["running"]
    await asyncio.wait([job.task for job in dispatcher_of(notion).jobs._running])
    emulator.latency = 0


async def test_a_bare_undo_means_the_change_that_a_repeat_reported(notion, emulator, seeds):
    await left_to_finish(notion, emulator, "addRows", rows(seeds))
    assert "nothing was done twice" in (await notion.run("addRows", rows(seeds))).text
    await notion.run("undo")
    assert emulator.rows(seeds) == []


@pytest.mark.parametrize("named", [False, True])
async def test_a_long_undo_keeps_its_reply(notion, emulator, seeds, named):
    added = await notion.run("addRows", rows(seeds))
    emulator.add_blocks(emulator.rows(seeds)[0]["id"], ["Their notes"])
    params = {"change": added.change} if named else {}
    await left_to_finish(notion, emulator, "undo", params)
    result = await notion.run("undo", params)
    assert ("7 rows trashed" in result.text, result.data["leftAlone"]) == (True, ['the row "r0"'])


async def test_a_bare_undo_after_another_write_is_no_repeat(notion, emulator, seeds):
    page = add_page(emulator, "Doc")
    await notion.run("addRows", rows(seeds))
    await left_to_finish(notion, emulator, "undo")
    await notion.run("editPage", {"page": page, "op": "append", "markdown": "One"})
    await notion.run("undo")
    assert words(emulator, page) == []


async def test_a_kept_read_says_that_it_predates_a_change(notion, emulator, seeds):
    query = {"sql": "select count(*) n from Seeds"}
    await left_to_finish(notion, emulator, "queryDatabase", query)
    added = await notion.run("addRows", rows(seeds))
    assert f"before change {added.change}" in (await notion.run("queryDatabase", query)).text
    assert (await notion.run("queryDatabase", query)).data["rows"] == [{"n": 8}]


async def test_a_kept_error_does_not_outlive_its_cause(notion, emulator):
    home = add_page(emulator, "Home")
    edit = {"page": "Later", "op": "append", "markdown": "One"}
    await left_to_finish(notion, emulator, "editPage", edit)
    made = await notion.run("createPage", {"parent": home, "title": "Later"})
    await notion.run("editPage", edit)
    assert words(emulator, made.data["id"]) == ["One"]


async def test_a_kept_receipt_names_the_change_that_overwrote_it(notion, emulator, seeds):
    emulator.add_rows(seeds, [{"Name": "r"}])
    first, second = ({"database": seeds, "where": "1=1", "values": {"Days": days}} for days in (1, 2))
    await left_to_finish(notion, emulator, "setProperties", first)
    later = await notion.run("setProperties", second)
    assert f"Change {later.change} has written there since" in (await notion.run("setProperties", first)).text
    await notion.run("setProperties", first)
    assert emulator.rows(seeds)[0]["properties"]["Days"]["number"] == 1


async def test_an_undone_batch_is_not_resumed(notion, emulator, seeds):
    done = await notion.run("batch", {"steps": [{"action": "addRows", "params": rows(seeds)}]})
    await notion.run("undo")
    with pytest.raises(InvalidInput, match="was undone"):
        await notion.run("resume", {"change": done.change})
    assert emulator.rows(seeds) == []


@pytest.mark.parametrize("in_one_process", [True, False])
async def test_two_overlapping_calls_that_are_the_same_are_both_done(connect, emulator, seeds, in_one_process):
    emulator.latency = 0.3
    one = connect()
    other = one if in_one_process else connect()
    first, second = await asyncio.gather(*(notion.run("addRows", rows(seeds)) for notion in (one, other)))
    assert (first.change != second.change, len(emulator.rows(seeds))) == (True, 16)


@pytest.mark.parametrize("in_one_process", [True, False])
async def test_a_call_joins_work_that_was_answered_not_finished_and_says_so(connect, emulator, seeds, in_one_process):
    emulator.latency = 2
    one, has_begun = connect(), asyncio.Event()
    emulator.faults.append(Fault(match=lambda entry: entry.is_write and has_begun.set()))
    assert (await one.run("addRows", rows(seeds), wait=1)).data["running"]
    await has_begun.wait()  # otherwise the repeat may be the one that does the work
    result = await (one if in_one_process else connect()).run("addRows", rows(seeds))
    assert result.text.startswith("This repeats an earlier call and joined its work, so nothing was done twice.")
    assert len(emulator.rows(seeds)) == 8


async def test_a_read_that_is_collected_late_says_how_old_it_is(notion, emulator, seeds):
    query = {"sql": "select count(*) n from Seeds"}
    await left_to_finish(notion, emulator, "queryDatabase", query)
    emulator.add_rows(seeds, [{"Name": "late"}])
    emulator.clock.advance(50 * 60)
    assert "This was read 50 minutes ago." in (await notion.run("queryDatabase", query)).text
    assert (await notion.run("queryDatabase", query)).data["rows"] == [{"n": 1}]


@pytest.mark.parametrize("kind", [500, "html403"])
async def test_repeating_a_call_that_a_fault_stopped_carries_on(notion, emulator, seeds, kind):
    emulator.faults.append(Fault(nth=4, kind=kind, times=99, match=lambda entry: entry.is_write))
    with pytest.raises(PartialChange):
        await notion.run("addRows", rows(seeds))
    emulator.faults.clear()
    await notion.run("addRows", rows(seeds))
    assert [title_of(row) for row in emulator.rows(seeds)] == [f"r{n}" for n in range(8)]
    await notion.run("addRows", rows(seeds))
    assert len(emulator.rows(seeds)) == 16


async def test_repeating_a_batch_whose_rollback_failed_leaves_one_of_each(notion, emulator):
    home = add_page(emulator, "Home")
    steps = [{"action": "createPage", "params": {"parent": home, "title": title}} for title in ("One", "Two")]
    emulator.faults.append(Fault(nth=2, times=99, match=lambda entry: entry.is_write))
    with pytest.raises(PartialChange, match="failed too: Notion failed"):
        await notion.run("batch", {"steps": steps})
    emulator.faults.clear()
    await notion.run("batch", {"steps": steps})
    assert words(emulator, home) == ["One", "Two"]


async def test_a_repeat_in_another_process_that_overtakes_the_first_call_is_not_done_twice(connect, emulator, seeds):
    may_plan = asyncio.Event()

    async def held_up(request):
        await may_plan.wait()

    client = emulator.client()
    client.event_hooks["request"].append(held_up)
    slow = connect(http_client=client)
    assert (await slow.run("addRows", rows(seeds), wait=0.01)).data["running"]
    await connect().run("addRows", rows(seeds))
    may_plan.set()
    await asyncio.wait([job.task for job in dispatcher_of(slow).jobs._running])
    assert len(emulator.rows(seeds)) == 8


async def test_one_connection_does_not_collect_the_page_that_another_was_reading(notion, emulator):
    page, first = add_page(emulator, "Doc", "Old"), Caller()
    emulator.latency = 2
    assert (await notion.run("getPage", {"page": "Doc"}, wait=1, caller=first)).data["running"]
    await asyncio.wait([job.task for job in dispatcher_of(notion).jobs._running])
    emulator.add_blocks(page, ["New"])
    assert "New" in (await notion.run("getPage", {"page": "Doc"}, caller=Caller())).text
    assert "New" not in (await notion.run("getPage", {"page": "Doc"}, caller=first)).text
