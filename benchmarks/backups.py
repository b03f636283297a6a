"""What a backup and its restore cost, and whether they lose anything: `python -m benchmarks.backups`.

Two emulators serve from this process on loopback: one to back up, and a fresh one to restore into. Each call runs in
a process of its own, so the time and the peak memory are the product's alone. Pacing is off; at Notion's 180 requests
a minute, requests set the time.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import anyio

from benchmarks.rig import megabytes, processor_seconds
from notion_tasks_mcp import Workspace

SIZES = (300, 3_000)
Json = dict[str, Any]


async def measure(url: str, files: str, action: str, params: Json) -> Json:
    with tempfile.TemporaryDirectory() as state:
        async with Workspace("benchmark", base_url=url, rate=0, state_dir=state, files=files) as notion:
            await notion.run("getUsers")  # loads the HTTP client, which is paid once
            seconds, resident = processor_seconds(), megabytes("self", "VmRSS")
            result = await notion.run(action, params)
            grown = megabytes("self", "VmHWM") - resident
            return {"id": result.data.get("id"), "seconds": processor_seconds() - seconds, "megabytes": grown}


def run_apart(emulator: Any, files: str, action: str, **params: Any) -> Json:
    with emulator.serve() as url:
        command = [sys.executable, "-m", "benchmarks.backups", url, files, action, json.dumps(params)]
        found: Json = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return found | {"requests": len(emulator.log) - 1}


def seed(emulator: Any, size: int) -> str:
    """A third are pages that link to each other and to blocks; the rest are rows, joined by a two-way relation."""
    ada, top = emulator.add_user("Ada", "ada@example.com"), emulator.add_page(None, "Top")
    pages = [top]
    for number in range(1, size // 3):
        pages.append(emulator.add_page(pages[number // 10], f"Page {number}"))
    headings = [emulator.add_blocks(page, [{"heading_2": {"rich_text": "Notes"}}, "Some words."])[0] for page in pages]
    for number, page in enumerate(pages):
        other = (number * 7 + 1) % len(pages)
        address = f"https://www.notion.so/{pages[other]}#{headings[other]}".replace("-", "")
        runs = [{"mention": {"page": {"id": pages[other]}}}, {"text": {"content": "notes", "link": {"url": address}}}]
        emulator.add_blocks(page, [{"paragraph": {"rich_text": runs}}, {"toggle": {"children": ["Inside"]}}])
        if number % 10 == 0:
            upload = {"id": emulator.add_file(f"{number}.png", number.to_bytes(2) * 25_000)}
            emulator.add_blocks(page, [{"image": {"type": "file_upload", "file_upload": upload}}])
            emulator.add_comment(headings[number], "Is this current?", user=ada)
    projects = emulator.add_database(top, "Projects", {}).data_source_id
    project_ids = emulator.add_rows(projects, ({"Name": f"Project {n}"} for n in range(size // 60)))
    project = {"relation": {"data_source_id": projects, "dual_property": {"synced_property_name": "Tasks"}}}
    tasks = emulator.add_database(top, "Tasks", {"Project": project, "Owner": "people", "Points": "number"})
    rows = (
        {"Name": f"Task {n}", "Project": project_ids[n % len(project_ids)], "Owner": ada, "Points": n}
        for n in range(size - len(pages) - len(project_ids))
    )
    emulator.add_rows(tasks.data_source_id, rows)
    return str(top)


def round_trip(name: str, fill: Callable[[Any], str]) -> list[Json]:
    from benchmarks.likeness import differences, likeness
    from notion_tasks_mcp.emulator import Emulator

    original, fresh = Emulator(), Emulator(seed=1)
    top = fill(original)
    for user in original.store.users.values():
        if user["type"] == "person":
            fresh.add_user(user["name"], user["person"]["email"])
    with tempfile.TemporaryDirectory() as files:
        taken = run_apart(original, files, "export", page=top, format="backup", path="backup")
        stored = sum(path.stat().st_size for path in Path(files).rglob("*") if path.is_file()) / 2**20
        restored = run_apart(fresh, files, "importPages", path="backup", parent=fresh.add_page(None, "Landing"))
    unequal = differences(likeness(original, top), likeness(fresh, restored["id"]))
    cells = [f"{each['requests']:,} | {each['seconds']:.1f} | {each['megabytes']:.0f}" for each in (taken, restored)]
    print(f"| {name} | {stored:.1f} | {' | '.join(cells)} | {len(unequal)} |", flush=True)
    if unequal:
        sys.exit(f"{name} differs from its restored backup: {unequal[:5]}")
    return [taken, restored]


def main() -> None:
    if len(sys.argv) == 5:
        url, files, action, params = sys.argv[1:]
        print(json.dumps(anyio.run(measure, url, files, action, json.loads(params))))
        return
    from notion_tasks_mcp.emulator import seed_demo

    print("| Workspace | MB on disk | Backup: requests | CPU s | MB | Restore: requests | CPU s | MB | Differences |")
    print("| --- |" + " ---: |" * 8)
    round_trip("The demo", lambda emulator: seed_demo(emulator).acme)
    small, large = (round_trip(f"{n:,} pages", partial(seed, size=n)) for n in SIZES)
    for deed, few, many in zip(("Backup", "Restore"), small, large, strict=True):
        ratios = ", ".join(f"{key} {many[key] / few[key]:.1f}" for key in ("requests", "seconds", "megabytes"))
        print(f"{deed}, for {SIZES[1] // SIZES[0]} times the pages: {ratios}.")


if __name__ == "__main__":
    main()
