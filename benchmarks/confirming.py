"""What confirming costs 1,000 row updates when nobody else is editing: `python -m benchmarks.confirming`."""

from itertools import product
from unittest.mock import patch

import anyio

from benchmarks.rig import workspace_on
from notion_tasks_mcp.changes.confirming import Confirmer
from notion_tasks_mcp.emulator import Emulator, VirtualClock

ROWS = 1000
TITLES = {"distinct": "Task {}", "all the same": "Invoice"}
# With 2.7 seconds for each request, the writes go evenly at the allowed rate, which needs the most looks.
LATENCIES = (0.3, 2.7)


async def requests(title: str, latency: float) -> int:
    emulator = Emulator(VirtualClock(), rate_limit=180, latency=latency)
    source = emulator.add_database(None, "Tasks", {"Name": "title", "Tags": {"multi_select": ["a"]}}).data_source_id
    emulator.add_rows(source, [{"Name": title.format(number)} for number in range(ROWS)])
    async with workspace_on(emulator) as notion:
        result = await notion.run("setProperties", {"database": source, "where": "true", "values": {"Tags+": "a"}})
    assert result.data["updated"] == ROWS
    return len(emulator.log)


async def main() -> None:
    print("| Titles | Latency | Without | With | Added |\n| --- | --- | --- | --- | --- |")
    for (titles, title), latency in product(TITLES.items(), LATENCIES):
        with patch.object(Confirmer, "is_due", return_value=False):
            without = await requests(title, latency)
        confirmed = await requests(title, latency)
        print(f"| {titles} | {latency} s | {without} | {confirmed} | {confirmed / without - 1:.1%} |", flush=True)


if __name__ == "__main__":
    anyio.run(main)
