"""What the costliest queries and tables take: `python -m benchmarks.limits [part of a case's name]`.

The emulator serves from this process on loopback, and each case runs in a process of its own. Its memory, with
its workers', is read from here 100 times a second. A task on its event loop ticks as often, to find the longest pause.
"""

import asyncio
import io
import json
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from benchmarks.rig import processor_seconds
from notion_tasks_mcp import NotionTasksError, Workspace
from notion_tasks_mcp.errors import shorten

TICK_SECONDS = 0.01
ROWS, COLUMNS = 25_000, 40
HEADER = ["Name", *(f"Field {number}" for number in range(1, COLUMNS))]

_TABLES = ", ".join(f"c{n} as (select a.x from c{n - 1} a, c{n - 1} b)" for n in range(1, 31))
_ALIASES = ", ".join(f"a{n - 1} + a{n - 1} a{n}" for n in range(1, 16))
_DOUBLING = f"with c0 as (select 1 x), {_TABLES} select * from c30"
_SLOW = "select length(ltrim(printf('%.*c', 1000000, 'a'), printf('%.*c', 100000, 'b') || 'a'))"
_ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n)"
QUERIES = {
    "A CTE that doubles 30 times": [_DOUBLING],
    "A long alias, used 5,000 times": [f"select 1 a0, {_ALIASES}, {', '.join(['-a15'] * 5000)}"],
    "200 values of 4 MB": ["select " + ", ".join(["zeroblob(2000000) || zeroblob(2000000 + random() % 2)"] * 200)],
    "One slow ltrim": [_SLOW],
    "Endless rows": [f"{_ENDLESS} select i from n"],
    "500,000 rows": [f"{_ENDLESS} select i from n limit 500000"],
    "Six of those at once": [f"{_ENDLESS} select i from n limit {500_000 + n}" for n in range(6)],
    "Four of the CTE and four of the ltrim at once": [f"{sql} limit {n}" for sql in (_DOUBLING, _SLOW) for n in "1234"],
}


def _csv(cell: Callable[[int, int], str], rows: int = ROWS) -> bytes:
    lines = (",".join(cell(row, column) for column in range(COLUMNS)) for row in range(rows))
    return "\n".join([",".join(HEADER), *lines]).encode()


def _words(row: int, column: int) -> str:
    return f"word {row:05} of {column:02} ab"


def _figures(row: int, column: int) -> str:
    if column == 0:
        return f"Row {row}"
    return f"{row * 7919 + column}.{row:09}" if column % 2 else f"2027-03-{row % 28 + 1:02}T{column % 24:02}:30+02:00"


def _workbook() -> bytes:
    """As Excel saves it, with every text in one shared list."""
    from openpyxl import Workbook

    count = 300_000
    book = Workbook()
    book.worksheets[0].append(["Name"])
    book.save(template := io.BytesIO())
    namespace = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    rows = "".join(
        f'<row r="{n}"><c r="A{n}" t="s"><v>{n - 1}</v></c><c r="B{n}"><v>{n}</v></c><c r="C{n}"><v>1.5</v></c></row>'
        for n in range(1, count + 1)
    )
    texts = "".join(f"<si><t>Row {n}</t></si>" for n in range(count))
    replaced = {
        "xl/worksheets/sheet1.xml": f"<worksheet {namespace}><sheetData>{rows}</sheetData></worksheet>",
        "xl/sharedStrings.xml": f"<sst {namespace}>{texts}</sst>",
    }
    with zipfile.ZipFile(template) as old, zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, replaced.get(name) or old.read(name))
    return data.getvalue()


TABLES: dict[str, tuple[str, Callable[[], bytes]]] = {
    "importTable, 19 MB of words": ("importTable", lambda: _csv(_words)),
    "importTable, 19 MB of numbers and dates": ("importTable", lambda: _csv(_figures)),
    "addRows, 19 MB of words": ("addRows", lambda: _csv(_words)),
    "A workbook of 300,000 rows": ("importTable", _workbook),
    "A CSV of 200,000 rows": ("importTable", lambda: _csv(lambda *_: "a", 200_000)),
    "A CSV of 400 columns and 24,000 rows": ("importTable", lambda: (b"a," * 399 + b"a\n") * 24_000),
    "JSON of 2 million rows": ("importTable", lambda: b"[" + b'{"a":1},' * 2_000_000 + b"{}]"),
    "JSON of 400 columns and 24,000 rows": (
        "importTable",
        lambda: b"[" + (b"[" + b"1," * 399 + b"1],") * 24_000 + b"[]]",
    ),
    "Markdown of 4 million rows": ("importTable", lambda: b"|a|\n|-|\n" + b"|b|\n" * 4_000_000),
    "Markdown of 400 columns and 24,000 rows": ("importTable", lambda: (b"|a" * 400 + b"|\n") * 24_000),
    "HTML of 150,000 rows": ("importTable", lambda: b"<table>" + b"<tr><td>a</td><td>b</td></tr>" * 150_000),
}


async def _outcome(notion: Workspace, action: str, params: dict[str, Any]) -> str:
    try:
        lines = (await notion.run(action, params, all_data=False)).text.splitlines()
        return "Answered" if action == "queryDatabase" else lines[0]
    except NotionTasksError as error:
        return str(error).partition(". ")[0]


async def _work(notion: Workspace, name: str) -> str:
    if name in TABLES:
        action = TABLES[name][0]
        target = {"parent": "Home"} if action == "importTable" else {"database": "Wide"}
        return await _outcome(notion, action, {"file": "table", "dryRun": True, **target})
    calls = asyncio.gather(*(_outcome(notion, "queryDatabase", {"sql": sql}) for sql in QUERIES[name]))
    longest_wait = 0.0
    while len(QUERIES[name]) > 1 and not calls.done():
        started = time.monotonic()
        await notion.run("queryDatabase", {"sql": "select 1"})
        longest_wait = max(longest_wait, time.monotonic() - started)
        await asyncio.sleep(0.5)
    outcomes = "; ".join(dict.fromkeys(await calls))
    return f"select 1 waited {longest_wait:.1f} s at most. {outcomes}" if longest_wait else outcomes


async def measure(url: str, folder: str, name: str) -> dict[str, Any]:
    async with Workspace("benchmark", base_url=url, rate=0, state_dir=folder, files=folder) as notion:
        await notion.run("getDatabase", {"database": "Wide"})  # loads what every session pays for once
        started, processor_before, longest_pause = time.monotonic(), processor_seconds(), 0.0
        work = asyncio.create_task(_work(notion, name))
        while not work.done():
            tick = time.monotonic()
            await asyncio.sleep(TICK_SECONDS)
            longest_pause = max(longest_pause, time.monotonic() - tick - TICK_SECONDS)
        seconds, processor = time.monotonic() - started, processor_seconds() - processor_before
        return {"seconds": seconds, "processor": processor, "pause": longest_pause, "outcome": work.result()}


def _memory(process: psutil.Process) -> int:
    """A child that has only just been forked would show its parent's memory a second time."""
    with suppress(psutil.Error):
        workers = [child for child in process.children() if child.cmdline() != process.cmdline()]
        return sum(each.memory_info().rss for each in (process, *workers))
    return 0


def run_case(url: str, name: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        if name in TABLES:
            Path(folder, "table").write_bytes(TABLES[name][1]())
        command = [sys.executable, "-m", "benchmarks.limits", url, folder, name]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as case:
            process, peak = psutil.Process(case.pid), 0
            while case.poll() is None:
                peak = max(peak, _memory(process))
                time.sleep(TICK_SECONDS)
            found = json.loads(case.communicate()[0])
    figures = f"{found['seconds']:.1f} | {found['processor']:.1f} | {peak / 2**20:.0f} | {found['pause']:.2f}"
    print(f"| {name} | {figures} | {shorten(found['outcome'], 120)} |", flush=True)


def main() -> None:
    if len(sys.argv) == 4:
        print(json.dumps(asyncio.run(measure(*sys.argv[1:]))))
        return
    from notion_tasks_mcp.emulator import Emulator

    emulator = Emulator()
    emulator.add_database(emulator.add_page(None, "Home"), "Wide", dict.fromkeys(HEADER[1:], "rich_text"))
    print("| Case | Seconds | CPU seconds | Peak MB | Longest pause, s | Outcome |\n|" + " --- |" * 6)
    with emulator.serve() as url:
        for name in (*QUERIES, *TABLES):
            if all(part in name for part in sys.argv[1:]):
                run_case(url, name)


if __name__ == "__main__":
    main()
