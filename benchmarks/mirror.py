"""What the mirror saves on repeated work: `python -m benchmarks.mirror`.

The emulator has Notion's rate limit and 300 ms of latency. Each case runs with the mirror off and on disk, and every
answer is checked against the emulator's own state.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from random import Random

import anyio

from benchmarks.mirror_testing.office import STAGES, toggle
from benchmarks.rig import workspace_on
from notion_tasks_mcp import Result, Workspace
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.emulator import Emulator, VirtualClock
from notion_tasks_mcp.workspace import dispatcher_of

ROWS = 5000
TOGGLES = 20
SECONDS_BETWEEN_CALLS = 300


@dataclass
class Bench:
    emulator: Emulator
    clock: VirtualClock
    notion: Workspace
    cost: str = ""

    async def measured(self, action: str, params: Json) -> Result:
        self.clock.advance(SECONDS_BETWEEN_CALLS)
        requests, began = len(self.emulator.log), self.clock.time()
        result = await self.notion.run(action, params)
        self.cost = f"{len(self.emulator.log) - requests} in {self.clock.time() - began:.1f} s"
        await dispatcher_of(self.notion).shared.background.finished()
        return result


async def repeated_aggregate(bench: Bench, *, by: str, without: str | None = None, leaves: str | None = None) -> None:
    """Between the two queries, 30 rows are edited and 5 are added."""
    emulator, random = bench.emulator, Random(0)
    people = [emulator.add_user(name) for name in ("Ada", "Bo", "Cy")]
    source = emulator.add_database(None, "Tasks", {"Points": "number", "Stage": {"select": STAGES}, "Owner": "people"})

    def new_rows(count: int) -> list[Json]:
        return [
            {"Points": random.randrange(100), "Stage": random.choice(STAGES), "Owner": [random.choice(people)]}
            for _ in range(count)
        ]

    rows = emulator.add_rows(source.data_source_id, new_rows(ROWS))
    where = f"where Stage != '{without}'" if without else ""
    query = {"sql": f"select {by}, count(*) as n, sum(Points) as points from Tasks {where} group by 1"}
    await bench.measured("queryDatabase", query)
    for row in random.sample(rows[1:], 30):
        emulator.request("PATCH", f"pages/{row}", {"properties": {"Points": {"number": 1000}}}, user=people[0])
    emulator.add_rows(source.data_source_id, new_rows(5), start=bench.clock.time())
    if leaves == "trashed":
        emulator.request("PATCH", f"pages/{rows[0]}", {"in_trash": True})
    elif leaves == "unshared":
        emulator.unshare(rows[0])
    answer = (await bench.measured("queryDatabase", query)).data["rows"]

    truth: dict[str, list[int]] = {}
    visible = [row for row in emulator.rows(source.data_source_id) if not leaves or row["id"] != rows[0]]
    for values in (row["properties"] for row in visible):
        group = values["Stage"]["select"] if by == "Stage" else values["Owner"]["people"][0]
        truth.setdefault(group["name"], []).append(values["Points"]["number"])
    truth.pop(without or "", None)
    assert {row[by]: (row["n"], row["points"]) for row in answer} == {k: (len(v), sum(v)) for k, v in truth.items()}


async def edit_after_a_read(bench: Bench, *, by_title: bool, earlier_edits: int = 0) -> None:
    """One word is changed inside one toggle."""
    emulator = bench.emulator
    page_id = emulator.add_page(None, "Handbook", [toggle(f"Topic {n}", f"Answer {n}.") for n in range(TOGGLES)])
    page = "Handbook" if by_title else page_id
    await bench.measured("getPage", {"page": page})
    for number in range(earlier_edits + 1):
        edit = {"op": "replace", "find": f"Answer {number}.", "markdown": "Reply."}
        await bench.measured("editPage", {"page": page, "edits": [edit]})
    edited = emulator.tree(page_id)[earlier_edits]["children"][0]
    assert edited["paragraph"]["rich_text"][0]["plain_text"] == "Reply."


CASES: dict[str, Callable[[Bench], Awaitable[None]]] = {
    "A repeated aggregate, 5,000 rows, 30 edited and 5 added since": partial(repeated_aggregate, by="Stage"),
    "The same, grouped by a person": partial(repeated_aggregate, by="Owner"),
    "The same, with a `where` that two thirds pass": partial(repeated_aggregate, by="Stage", without=STAGES[0]),
    "The same, and a row was trashed": partial(repeated_aggregate, by="Stage", leaves="trashed"),
    "The same, and a row was unshared": partial(repeated_aggregate, by="Stage", leaves="unshared"),
    "An edit after a read, on a still page of 20 toggles": partial(edit_after_a_read, by_title=True),
    "The same, with the page named by id": partial(edit_after_a_read, by_title=False),
    "A second edit of that page": partial(edit_after_a_read, by_title=True, earlier_edits=1),
}


async def cost_of(case: Callable[[Bench], Awaitable[None]], place: str) -> str:
    clock = VirtualClock()
    emulator = Emulator(clock, rate_limit=180, latency=0.3)
    async with workspace_on(emulator, mirror=place) as notion:
        bench = Bench(emulator, clock, notion)
        await case(bench)
    return bench.cost


async def main() -> None:
    print("| Work | Requests with `off` | With the mirror |\n| --- | --- | --- |")
    for name, case in CASES.items():
        print(f"| {name} | {await cost_of(case, 'off')} | {await cost_of(case, 'disk')} |", flush=True)


if __name__ == "__main__":
    anyio.run(main)
