"""Time the emulator on a large database: python benchmarks/emulator_speed.py [ROWS]"""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx

from notion_tasks_mcp.emulator import Emulator, VirtualClock, seed_demo

HEADERS = {"Authorization": "Bearer speed", "Notion-Version": "2026-03-11"}
SCHEMA = {"Name": "title", "Level": "number", "Kind": "select", "Day": "date", "Checked": "checkbox"}


@contextmanager
def timed(label: str) -> Iterator[None]:
    start = time.process_time()
    yield
    print(f"{label:<48}{time.process_time() - start:7.3f} s of CPU")


def reading(number: int) -> dict[str, Any]:
    day = f"2027-01-{number % 28 + 1:02}"
    return {"Name": f"Reading {number}", "Level": number % 997, "Kind": "abc"[number % 3], "Day": day, "Checked": True}


def main(row_count: int) -> None:
    emulator = Emulator(VirtualClock())
    with timed("seed the sample workspace"):
        seed_demo(emulator)
    source = emulator.add_database(None, "Readings", SCHEMA).data_source_id
    with timed(f"seed {row_count:,} rows of {len(SCHEMA)} properties"):
        emulator.add_rows(source, map(reading, range(row_count)))
    client = httpx.Client(transport=emulator.transport(), base_url="http://127.0.0.1/v1", headers=HEADERS)
    query = {
        "filter": {"property": "Level", "number": {"greater_than": 100}},
        "sorts": [{"property": "Day", "direction": "ascending"}],
    }
    with timed("first page of a filtered, sorted query"):
        reply = client.post(f"data_sources/{source}/query", json=query).json()
    with timed("its remaining pages, up to the 10,000-row cap"):
        while reply["has_more"]:
            body = {**query, "start_cursor": reply["next_cursor"]}
            reply = client.post(f"data_sources/{source}/query", json=body).json()
    with timed("create 1,000 rows, one request each"):
        for level in range(1000):
            row = {"parent": {"data_source_id": source}, "properties": {"Level": {"number": level}}}
            client.post("pages", json=row).raise_for_status()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 50_000)
