"""Testing your own code against the local Notion. Run: pytest examples/test_with_emulator.py"""

import asyncio

from notion_tasks_mcp import Workspace
from notion_tasks_mcp.emulator import Emulator, Fault, VirtualClock


async def close_small_tasks(notion):
    """The code under test."""
    await notion.run("setProperties", {"database": "Tasks", "where": "Hours < 2", "values": {"Status": "Done"}})


def test_small_tasks_are_closed_even_if_notion_stumbles(tmp_path):
    emulator = Emulator(VirtualClock())
    tasks = emulator.add_database(None, "Tasks", {"Name": "title", "Hours": "number", "Status": "status"})
    emulator.add_rows(tasks.data_source_id, [{"Name": "Water", "Hours": 1}, {"Name": "Dig", "Hours": 5}])
    emulator.faults.append(Fault(nth=1, kind=503, match=lambda request: request.is_write))

    async def run():
        async with Workspace("any", http_client=emulator.client(), clock=emulator.clock, state_dir=tmp_path) as notion:
            await close_small_tasks(notion)

    asyncio.run(run())

    statuses = [row["properties"]["Status"]["status"]["name"] for row in emulator.rows(tasks.data_source_id)]
    assert statuses == ["Done", "Not started"]
