"""Requests for page work, beside the least that the API allows: `python -m benchmarks.pages`.

Time is the emulator's injected clock, with 300 ms of latency on each request.
"""

from dataclasses import dataclass
from typing import Any

import anyio

from benchmarks.rig import workspace_on
from notion_tasks_mcp.emulator import Emulator, VirtualClock

LATENCY = 0.3
FLAT = "\n\n".join(f"Paragraph {n} of the plan." for n in range(1000))
DEEP = "\n".join(f"{'  ' * level}- item {n}.{level}" for n in range(10) for level in range(6))
TABLE = "|n|square|\n|-|-|\n" + "\n".join(f"|{n}|{n * n}|" for n in range(249))
TOGGLES = "\n\n".join(f"<toggle>Question {n}\n\nAnswer {n}\n</toggle>" for n in range(40))


@dataclass(frozen=True)
class Case:
    name: str
    page: str
    action: str
    params: dict[str, Any]
    least_reads: int
    """Each object named is fetched once, and each parent listed once per 100 children."""
    least_writes: int


def _append(markdown: str) -> dict[str, Any]:
    return {"edits": [{"op": "append", "markdown": markdown}]}


CASES = (
    Case("Append 1,000 flat blocks", "", "editPage", _append(FLAT), 2, 10),
    Case("Append a 250-row table", "", "editPage", _append(TABLE), 2, 3),
    # A request holds three levels and its reply names one, so six levels take three more for each list.
    Case("Append ten six-level lists", "", "editPage", _append(DEEP), 2, 31),
    Case(
        "Change one word among 1,000 blocks",
        FLAT,
        "editPage",
        {"edits": [{"find": "500 of", "markdown": "500 in"}]},
        11,
        1,
    ),
    Case(
        "Write back 1,000 blocks unchanged",
        FLAT,
        "editPage",
        {"op": "replace", "markdown": FLAT, "overwrite": True},
        11,
        0,
    ),
    Case("Copy 1,000 flat blocks", FLAT, "copyAndModify", {}, 12, 10),
    Case("Read 40 toggles", TOGGLES, "getPage", {}, 42, 0),
)


async def measure(case: Case) -> tuple[int, int, float]:
    """Reads, writes and seconds."""
    emulator = Emulator(VirtualClock())
    async with workspace_on(emulator) as notion:
        made = await notion.run(
            "createPage", {"parent": emulator.add_page(None, "Home"), "title": "Doc", "markdown": case.page}
        )
    emulator.log.clear()
    emulator.latency, started = LATENCY, emulator.clock.time()
    async with workspace_on(emulator) as notion:
        await notion.run(case.action, {"page": made.data["id"], **case.params})
    writes = sum(entry.is_write for entry in emulator.log)
    return len(emulator.log) - writes, writes, emulator.clock.time() - started


async def bulk_update_rate(rows: int = 1000) -> float:
    """Row updates a minute, with Notion's rate limit on."""
    emulator = Emulator(VirtualClock(), rate_limit=180, latency=LATENCY)
    source = emulator.add_database(None, "Rows", {"Name": "title", "Done": "checkbox"}).data_source_id
    emulator.add_rows(source, [{"Name": str(n)} for n in range(rows)])
    started = emulator.clock.time()
    async with workspace_on(emulator) as notion:
        await notion.run("setProperties", {"database": source, "where": "1=1", "values": {"Done": True}})
    saved = [entry.path for entry in emulator.log if entry.is_write and entry.status == 200]
    assert len(saved) == len(set(saved)) == rows
    return rows / (emulator.clock.time() - started) * 60


async def main() -> None:
    print("| Work | Reads (least) | Writes (least) | Speed against one request at a time |\n| --- | --- | --- | --- |")
    for case in CASES:
        reads, writes, seconds = await measure(case)
        speed = (reads + writes) * LATENCY / seconds
        print(f"| {case.name} | {reads} ({case.least_reads}) | {writes} ({case.least_writes}) | {speed:.1f}× |")
    print(f"\n1,000 row updates under a limit of 180 a minute: {await bulk_update_rate():.0f} a minute")


if __name__ == "__main__":
    anyio.run(main)
