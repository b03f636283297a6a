"""Kills the process at random moments of a write, then resumes or undoes it: `python -m benchmarks.kills`."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from typing import Any

import anyio

from benchmarks.fault_testing.scenarios import REWRITE, Scenario, add_orders, build
from benchmarks.fault_testing.sweep import Ending, Trial, play
from benchmarks.fault_testing.world import World
from benchmarks.rig import workspace_on
from notion_tasks_mcp.emulator import Emulator, Fault

TABLE = "Bed,Size\n" + "\n".join(f"Bed {n % 20},{n % 4}" for n in range(30))
KILLED = (
    Scenario("import", "importTable", {"parent": "Home", "title": "Beds", "table": TABLE}),
    Scenario("merge", "mergePages", {"pages": ["Doc", "Notes"], "into": "Archive", "trashSources": True}),
    Scenario("rewrite", "editPage", {"page": "Doc", "edits": [{"op": "replace", "markdown": REWRITE}]}),
)
LONGEST_DELAY = 0.006


class Impatient:
    """The real time, which the killed process used too, with none of the waiting."""

    def time(self) -> float:
        return time.time()

    async def sleep(self, seconds: float) -> None:
        await anyio.sleep(0)


def run_until_killed(emulator: Emulator, scenario: Scenario, state: str, nth: int, delay: float) -> None:
    """The kill comes `delay` seconds after the nth request arrives: before its reply, or somewhere after."""

    def watch(_: Any) -> bool:
        if next(counter) == nth:
            threading.Timer(delay, process.kill).start()
        return False

    counter = iter(range(1, 10**6))
    emulator.faults.append(Fault(nth=1, kind=500, match=watch))
    emulator.latency = LONGEST_DELAY / 3
    with emulator.serve() as url:
        env = {"NOTION_TOKEN": "benchmark", "NOTION_BASE_URL": url, "NOTION_TASKS_STATE_DIR": state}
        command = [sys.executable, "-m", "notion_tasks_mcp", "call", scenario.action, json.dumps(scenario.params)]
        process = subprocess.Popen([*command, "--rate", "0"], env=env, stdout=subprocess.DEVNULL)
        process.wait()
    emulator.faults.clear()
    emulator.latency = 0


async def kill_and_mend(scenario: Scenario, clean: Ending, rng: random.Random, remedy: str) -> str:
    """The state in which the kill left the change. Raises `AssertionError` if the remedy falls short."""
    emulator = Emulator(Impatient())
    home = build(emulator)
    add_orders(emulator, home)
    original = World(emulator, as_undone=True).page(home)
    nth = rng.randint(clean.writes.index(True) + 1, len(clean.writes))
    with tempfile.TemporaryDirectory() as state:
        run_until_killed(emulator, scenario, state, nth, rng.uniform(0, LONGEST_DELAY))
        async with workspace_on(emulator, state_dir=state, rate=0) as notion:
            changes = (await notion.run("getChanges")).data["changes"]
            if changes:
                await notion.run(remedy, {"change": changes[0]["id"]})
            elif remedy == "resume":
                await notion.run(scenario.action, scenario.params)
    if remedy == "resume":
        assert World(emulator).page(home) == clean.final, f"{scenario.name}: resume after request {nth}"
    else:
        assert World(emulator, as_undone=True).page(home) == original, f"{scenario.name}: undo after request {nth}"
    return str(changes[0]["state"]) if changes else "not begun"


async def main(kills: int) -> None:
    for scenario in KILLED:
        clean, rng = await play(Trial(scenario), "resume"), random.Random(0)
        states = Counter([await kill_and_mend(scenario, clean, rng, ("resume", "undo")[n % 2]) for n in range(kills)])
        print(f"{scenario.name}: {kills} kills, all mended; left {dict(states)}")


def command() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=30, help="for each of the three writes")
    anyio.run(main, parser.parse_args().kills)
