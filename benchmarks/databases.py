"""What SQL over a large database costs: `python -m benchmarks.databases`.

The emulator serves from this process on loopback. Each query runs in a process of its own, so the time and the
peak memory are the product's alone, with its worker's. Pacing is off; at Notion's 180 requests a minute, requests
set the time.
"""

import json
import subprocess
import sys
import tempfile
from typing import Any

import anyio
import psutil

from benchmarks.rig import megabytes, processor_seconds
from notion_tasks_mcp import Workspace

SIZES = (2_500, 25_000)
STAGES = ("Open", "Blocked", "Review", "Done")
QUERIES = {
    "grouped count": 'select Stage, count(*) from "Tasks" group by Stage',
    "selective filter": "select * from \"Tasks\" where Tags = 'rare'",
    "top five": 'select Name, Points from "Tasks" order by Points desc limit 5',
    "join": 'select p.Name, sum(t.Points) n from "Projects" p join "Tasks" t on t.Project = p.id '
    "group by p.id order by n desc limit 5",
    "listing, for a model": 'select * from "Tasks"',
    "listing, all data": 'select * from "Tasks"',
}


async def measure(url: str, name: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as state:
        async with Workspace("benchmark", base_url=url, rate=0, state_dir=state) as notion:
            await notion.run("queryDatabase", {"sql": "select 1"})  # loads the parser, which is paid once
            started = processor_seconds()
            result = await notion.run("queryDatabase", {"sql": QUERIES[name]}, all_data="all data" in name)
            process = psutil.Process()
            return {
                "text": result.text,
                "seconds": processor_seconds() - started,
                "megabytes": sum(megabytes(each.pid, "VmHWM") for each in (process, *process.children())),
            }


def run_at(size: int) -> dict[str, float]:
    from notion_tasks_mcp.emulator import Emulator
    from notion_tasks_mcp.footprint import count_tokens

    emulator = Emulator()
    people = [emulator.add_user(f"Person {number}") for number in range(8)]
    projects = emulator.add_database(None, "Projects", {})
    project_ids = emulator.add_rows(projects.data_source_id, ({"Name": f"Project {n}"} for n in range(80)))
    schema = {
        "Stage": {"select": list(STAGES)},
        "Tags": {"multi_select": ["common", "rare"]},
        "Project": {"relation": {"data_source_id": projects.data_source_id, "single_property": {}}},
        "Points": "number",
        "Due": "date",
        "Owner": "people",
        "Notes": "rich_text",
    }
    rows = (
        {
            "Name": f"Task {n}",
            "Stage": STAGES[n % 4],
            "Tags": ["rare" if n % 500 == 0 else "common"],
            "Project": project_ids[n % 80],
            "Points": n * 7919 % 100_003,
            "Due": f"2027-03-{n % 28 + 1:02}",
            "Owner": people[n % 8],
            "Notes": f"A sentence or so about task number {n}.",
        }
        for n in range(size)
    )
    emulator.add_rows(emulator.add_database(None, "Tasks", schema).data_source_id, rows)
    seconds = {}
    with emulator.serve() as url:
        for name in QUERIES:
            emulator.log.clear()
            command = [sys.executable, "-m", "benchmarks.databases", url, name]
            found = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
            seconds[name] = found["seconds"]
            figures = f"{len(emulator.log)} | {count_tokens(found['text'])} | {found['seconds']:.2f}"
            print(f"| {name} | {size:,} | {figures} | {found['megabytes']:.0f} |", flush=True)
    return seconds


async def demo_tokens() -> str:
    from notion_tasks_mcp.emulator import Emulator, seed_demo
    from notion_tasks_mcp.footprint import count_tokens

    emulator = Emulator()
    raw = emulator.request("POST", f"data_sources/{seed_demo(emulator).tasks.data_source_id}/query")
    with tempfile.TemporaryDirectory() as state, emulator.serve() as url:
        async with Workspace("benchmark", base_url=url, rate=0, state_dir=state) as notion:
            reply = await notion.run("queryDatabase", {"database": "Tasks", "limit": 100, "maxChars": 100_000})
    ours, theirs = count_tokens(reply.text), count_tokens(json.dumps(raw, separators=(",", ":"), ensure_ascii=False))
    return f"100 rows of the demo's Tasks: {ours:,} tokens, against {theirs:,} as JSON ({theirs / ours:.1f} times)."


def main() -> None:
    if len(sys.argv) == 3:
        print(json.dumps(anyio.run(measure, sys.argv[1], sys.argv[2])))
        return
    print("| Query | Rows | Requests | Reply tokens | CPU seconds | Peak MB |\n| --- | --- | --- | --- | --- | --- |")
    small, large = map(run_at, SIZES)
    ratios = ", ".join(
        f"{name} {large[name] / small[name]:.1f}" for name in ("grouped count", "join", "listing, all data")
    )
    print(f"\nTime for {SIZES[1] // SIZES[0]} times the rows: {ratios}.\n{anyio.run(demo_tokens)}")


if __name__ == "__main__":
    main()
