"""A query's limits hold whatever its SQL, and cost the other callers nothing."""

import asyncio
import subprocess
import sys

import psutil
import pytest

from notion_tasks_mcp.errors import InvalidInput, NotionTasksError
from notion_tasks_mcp.sql import limits
from notion_tasks_mcp.sql.workers import lanes, processes

pytestmark = pytest.mark.anyio

DOUBLING_TABLES = ", ".join(f"c{n} as (select a.x from c{n - 1} a, c{n - 1} b)" for n in range(1, 31))
LONG_ALIAS = "1 a0, " + ", ".join(f"a{n - 1} + a{n - 1} a{n}" for n in range(1, 16))
LARGE_VALUE = "zeroblob(2000000) || zeroblob(2000000 + abs(random() % 2))"
ONE_SLOW_CALL = "ltrim(printf('%.*c', 1000000, 'a'), printf('%.*c', 100000, 'b') || 'a')"
SLOW = f"select length({ONE_SLOW_CALL})"

HOST = """
import asyncio, sys
from notion_tasks_mcp import Workspace

print("started", flush=True)

async def main():
    async with Workspace("token", base_url="http://127.0.0.1", state_dir=sys.argv[1]) as notion:
        for sql in sys.argv[2:]:
            print((await notion.run("queryDatabase", {"sql": sql})).data["rows"], flush=True)

asyncio.run(main())
"""


async def rows(notion, sql):
    return (await notion.run("queryDatabase", {"sql": sql})).data["rows"]


async def busy_worker(parent):
    """The child of that process which is in the middle of a slow task."""
    before = {}
    async with asyncio.timeout(60):
        while True:
            for child in parent.children(recursive=True):
                if child.cpu_times().user > before.setdefault(child.pid, child.cpu_times().user) + 1:
                    return child
            await asyncio.sleep(0.02)


async def has_ended(process):
    for _ in range(250):
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        await asyncio.sleep(0.02)
    return False


@pytest.mark.parametrize(
    "sql",
    [
        pytest.param(f"with c0 as (select 1 x), {DOUBLING_TABLES} select * from c30", id="in SQLite's planner"),
        pytest.param(f"select {', '.join([LARGE_VALUE] * 200)}", id="in one row"),
        pytest.param(f"select {LONG_ALIAS}, {', '.join(['-a15'] * 5000)}", id="in our compiler"),
    ],
)
async def test_memory_is_bounded(notion, monkeypatch, sql):
    monkeypatch.setattr(limits, "MAX_MEMORY_BYTES", 150 * limits.MB)
    with pytest.raises(InvalidInput, match="needs over 150 MB of memory"):
        await rows(notion, sql)
    assert await rows(notion, "select 1 n") == [{"n": 1}]


@pytest.mark.parametrize(
    "sql",
    [pytest.param(SLOW, id="as it runs"), pytest.param(f"select 1 limit length({ONE_SLOW_CALL})", id="compiling")],
)
async def test_time_is_bounded_inside_one_call(notion, monkeypatch, sql):
    monkeypatch.setattr(limits, "MAX_SECONDS", 0.3)
    with pytest.raises(InvalidInput, match=r"ran for over 0\.3 seconds"):
        await rows(notion, sql)
    assert await rows(notion, "select 1 n") == [{"n": 1}]


async def test_a_quick_query_passes_more_slow_ones_than_there_are_workers(notion):
    slow = [asyncio.create_task(rows(notion, f"{SLOW}, {n}")) for n in range(2 * lanes.WORKERS_PER_LANE + 1)]
    await busy_worker(psutil.Process())
    assert await rows(notion, "select 1 n") == [{"n": 1}]
    assert not any(task.done() for task in slow)
    for task in slow:
        task.cancel()
    await asyncio.wait(slow)


async def test_queries_that_had_to_start_again_give_their_results(notion, monkeypatch):
    monkeypatch.setattr(lanes, "QUICK_SECONDS", 0)
    counting = "with recursive n(i) as (select 1 union all select i + 1 from n where i < {}) select max(i) m from n"
    sizes = range(1000, 1005)
    found = await asyncio.gather(*(rows(notion, counting.format(size)) for size in sizes))
    assert found == [[{"m": size}] for size in sizes]


async def test_cancelling_a_call_ends_its_worker(notion, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SECONDS", 100)
    call = asyncio.create_task(rows(notion, SLOW))
    worker = await busy_worker(psutil.Process())
    call.cancel()
    assert await has_ended(worker)


async def test_a_worker_that_is_killed_gives_an_error_and_is_replaced(notion):
    call = asyncio.create_task(rows(notion, SLOW))
    (await busy_worker(psutil.Process())).kill()
    with pytest.raises(InvalidInput, match="process ended early"):
        await call
    assert await rows(notion, "select 1 n") == [{"n": 1}]


async def test_a_worker_neither_runs_its_host_program_again_nor_outlives_it(tmp_path):
    (script := tmp_path / "host.py").write_text(HOST)
    command = [sys.executable, script, tmp_path, "select 1 n", SLOW]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as host:
        try:
            assert [host.stdout.readline(), host.stdout.readline()] == ["started\n", "[{'n': 1}]\n"]
            worker = await busy_worker(psutil.Process(host.pid))
        finally:
            host.kill()
    assert await has_ended(worker)


async def test_an_interpreter_that_does_not_start_is_named(notion, monkeypatch, tmp_path):
    monkeypatch.setattr(processes, "_idle", [])
    monkeypatch.setattr(sys, "executable", str(tmp_path / "missing"))
    with pytest.raises(NotionTasksError, match='missing" did not start'):
        await rows(notion, "select 1")


async def test_many_columns_of_one_name_are_numbered(notion):
    (row,) = await rows(notion, f'select 0 "a 2", {", ".join(["1 a"] * 1500)}')
    assert list(row) == ["a 2", "a", *(f"a {number}" for number in range(3, 1502))]


async def test_a_large_result_is_paged_and_counted_from_the_rows_that_are_shown(notion):
    sql = "with recursive n(i) as (select 1 union all select i + 1 from n) select i from n limit 20000"

    async def read(*, all_data=False, **params):
        return await notion.run("queryDatabase", {"sql": sql, **params}, all_data=all_data)

    for params in ({}, {"cursor": "15000"}, {"cursor": "19999"}, {"cursor": "30000"}):
        assert (await read(**params)).text == (await read(all_data=True, **params)).text
    assert len((await read()).data["rows"]) < len((await read(all_data=True)).data["rows"]) == 20_000
    part = await read(cursor="15000", limit=2, all_data=True)
    assert (part.data["rows"], part.data["total"]) == ([{"i": 15_001}, {"i": 15_002}], 20_000)
    assert part.text.endswith('Rows 15001-15002 of 20000. Next: cursor "15002".')
    assert (await read(cursor="30000")).text == "No more rows; there are 20000."


async def test_a_write_refuses_a_result_that_was_cut(notion, emulator):
    sql = "with recursive n(i) as (select 1 union all select i + 1 from n) select i Name from n limit 30000"
    database = emulator.add_database(emulator.add_page(None, "Home"), "Numbers", {})
    with pytest.raises(InvalidInput, match="too large"):
        await notion.run("addRows", {"database": database.id, "sql": sql})
    with pytest.raises(InvalidInput, match="at most 5,000 rows"):
        await notion.run("createPage", {"parent": "Home", "title": "All", "markdown": "{{" + sql + "}}"})


@pytest.mark.parametrize("argument", ["columns", "sort"])
async def test_the_length_of_sql_is_bounded_in_every_argument(notion, emulator, argument):
    database = emulator.add_database(None, "Numbers", {})
    with pytest.raises(InvalidInput, match="over 100,000 characters"):
        await notion.run("queryDatabase", {"database": database.id, argument: "Name," * 100_000})
