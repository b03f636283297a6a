"""Writes that cannot disturb each other are sent together, and no others."""

from collections import Counter

import pytest

from notion_tasks_mcp.emulator import Fault
from tests.databases import add_properties, column, relation
from tests.pages import add_page, block, words, writes

pytestmark = pytest.mark.anyio


@pytest.fixture
def tasks(emulator):
    source = emulator.add_database(add_page(emulator, "Home"), "Tasks", {"Size": "number"}).data_source_id
    emulator.add_rows(source, [{"Name": f"r{n}"} for n in range(20)])
    emulator.latency = 0.3
    return source


def waves(emulator):
    """How many writes left at each moment."""
    return list(Counter(entry.time for entry in writes(emulator)).values())


async def test_rows_are_written_eight_at_a_time(notion, emulator, tasks):
    await notion.run("setProperties", {"database": tasks, "where": "true", "values": {"Size": 1}})
    assert (waves(emulator), column(emulator, tasks, "Size")) == ([8, 8, 4], [1] * 20)


async def test_a_burst_of_writes_is_confirmed_in_bulk(notion, emulator, tasks):
    emulator.add_rows(tasks, [{"Name": f"s{n}"} for n in range(310)])
    await notion.run("setProperties", {"database": tasks, "where": "true", "values": {"Size": 1}})
    assert len(writes(emulator)) == 330
    assert len(emulator.log) <= 345


async def test_after_a_conflict_no_writes_overlap(notion, emulator, tasks):
    def overlaps_another(entry):
        return entry.is_write and any(other is not entry and other.time == entry.time for other in writes(emulator))

    emulator.faults.append(Fault(kind=409, times=999, match=overlaps_another))
    await notion.run("setProperties", {"database": tasks, "where": "true", "values": {"Size": 1}})
    assert column(emulator, tasks, "Size") == [1] * 20
    assert 7 <= sum(entry.status == 409 for entry in emulator.log) <= 8


async def test_an_upsert_adds_its_rows_in_order_while_it_updates_the_others(notion, emulator, tasks):
    rows = [{"Name": name, "Size": 1} for name in ("r3", "c", "r1", "a", "r2", "b")]
    await notion.run("addRows", {"database": tasks, "key": "Name", "rows": rows})
    assert (waves(emulator), column(emulator, tasks, "Name")[20:]) == ([4, 1, 1], ["c", "a", "b"])


async def test_an_update_waits_for_the_new_row_that_it_links_to(notion, emulator, tasks):
    add_properties(emulator, tasks, Next=relation(tasks))
    rows = [{"Name": "new"}, {"Name": "r0", "Next": "new"}]
    await notion.run("addRows", {"database": tasks, "key": "Name", "rows": rows})
    assert (waves(emulator), column(emulator, tasks, "Next")[0]) == ([1, 1], ["new"])


async def test_pages_are_edited_together_and_the_blocks_of_one_in_turn(notion, emulator):
    pages = [add_page(emulator, f"P{n}", "Acme one\n\nAcme two") for n in range(3)]
    emulator.latency = 0.3
    await notion.run("editPage", {"page": pages, "edits": [{"find": "Acme", "markdown": "Apex", "all": True}]})
    assert (waves(emulator), [words(emulator, page) for page in pages]) == ([3, 3], [["Apex one", "Apex two"]] * 3)


async def test_blocks_are_added_and_removed_one_request_at_a_time(notion, emulator):
    page = add_page(emulator, "Doc", "- a\n- b\n- c")
    emulator.latency = 0.3
    await notion.run("editPage", {"page": page, "op": "replace", "markdown": "New"})
    assert [entry.method for entry in writes(emulator)] == ["PATCH", "DELETE", "DELETE", "DELETE"]
    assert waves(emulator) == [1, 1, 1, 1]


async def test_the_steps_of_a_chosen_row_wait_for_the_one_that_tests_it(notion, emulator, tasks):
    for row in emulator.rows(tasks)[:2]:
        emulator.add_blocks(row["id"], [block("toggle", "Acme", ["Acme"])])
    edits = [{"find": "Acme", "markdown": "Apex", "all": True}]
    await notion.run("editPage", {"database": tasks, "where": "Name in ('r0', 'r1')", "edits": edits})
    assert waves(emulator) == [2, 2]
