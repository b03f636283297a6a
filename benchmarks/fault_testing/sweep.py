"""Every write action, with each kind of fault at each request in turn: `python -m benchmarks.fault_sweep`.

A run must end with exactly the intended workspace, or with an error that tells the truth and from which `resume`
reaches the intended workspace and `undo` the original.
"""

import argparse
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import anyio

from benchmarks.fault_testing.scenarios import SCENARIOS, Scenario, add_orders, build, write_files
from benchmarks.fault_testing.world import World
from benchmarks.rig import workspace_on
from notion_tasks_mcp import NotionTasksError, PartialChange
from notion_tasks_mcp.emulator import Emulator, Fault, VirtualClock

KINDS: tuple[Any, ...] = (409, 429, 500, 502, 503, 504, 529, "html403", "drop")
WHENS: tuple[Literal["before", "after"], ...] = ("before", "after")
# More failures in a row than the product retries, so that it has to stop and give an account.
OUTAGE = 12


@dataclass(frozen=True)
class Trial:
    scenario: Scenario
    nth: int = 0
    kind: Any = None
    when: Literal["before", "after"] = "before"
    times: int = 1

    def __str__(self) -> str:
        return f"{self.scenario.name}: {self.kind} x{self.times} {self.when} request {self.nth}"


@dataclass(frozen=True)
class Ending:
    how: str
    original: Any
    final: Any
    final_as_undone: Any
    writes: list[bool]
    original_files: dict[Path, bytes]
    files: dict[Path, bytes]


def _synced_files(folder: Path) -> dict[Path, bytes]:
    """Without the state, which holds ids."""
    return {path.relative_to(folder): path.read_bytes() for path in (folder / "synced").rglob("*.md")}


async def play(trial: Trial, remedy: str) -> Ending:
    """Make the call, and if it fails, restart and apply the remedy: resume or undo."""
    emulator = Emulator(clock := VirtualClock())
    home = build(emulator)
    add_orders(emulator, home)
    clock.advance(600)
    scenario, loose = trial.scenario, World(emulator, as_undone=True)
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder))
        options = {"state_dir": Path(folder) / "state", "files": folder}
        async with workspace_on(emulator, **options) as notion:
            if scenario.after:
                await notion.run(scenario.after.action, scenario.after.params)
            if scenario.meanwhile:
                scenario.meanwhile(emulator, Path(folder))
            original_files = _synced_files(Path(folder))
            original, known = loose.page(home), len((await notion.run("getChanges")).data["changes"])
            emulator.log.clear()
            if trial.kind:
                emulator.faults.append(Fault(nth=trial.nth, kind=trial.kind, when=trial.when, times=trial.times))
            try:
                await notion.run(scenario.action, scenario.params)
                error = None
            except NotionTasksError as raised:
                error = raised
            emulator.faults.clear()
            writes = [entry.is_write for entry in emulator.log]
            changes = (await notion.run("getChanges")).data["changes"]
            change = changes[: len(changes) - known][-1]["id"] if len(changes) > known else None
            if error and not isinstance(error, PartialChange):
                assert loose.page(home) == original, f"it changed something and did not say so: {error}"
                assert _synced_files(Path(folder)) == original_files, f"it changed a file and did not say so: {error}"
            if error and change is None and remedy == "resume":
                await notion.run(scenario.action, scenario.params)
        if error and change:
            async with workspace_on(emulator, **options) as restarted:
                await restarted.run(remedy, {"change": change})
        files = _synced_files(Path(folder))
    how = "completed" if error is None else "stopped midway" if isinstance(error, PartialChange) else "changed nothing"
    return Ending(how, original, World(emulator).page(home), loose.page(home), writes, original_files, files)


async def check(trial: Trial, clean: Ending) -> str:
    """How the call ended. Raises `AssertionError` if the promise was broken."""
    resumed = await play(trial, "resume")
    # A batch that is undone and started over leaves what cannot be rebuilt in another place.
    is_exact = resumed.how == "completed" or trial.scenario.action != "batch"
    reached = resumed.final == clean.final if is_exact else resumed.final_as_undone == clean.final_as_undone
    assert reached, f"{trial}: {resumed.how}, and the workspace is not the intended one"
    assert resumed.files == clean.files, f"{trial}: {resumed.how}, and the files are not the intended ones"
    if resumed.how != "completed" and trial.scenario.undoable:
        undone = await play(trial, "undo")
        assert undone.final_as_undone == undone.original, f"{trial}: undo did not reach the original"
        assert undone.files == undone.original_files, f"{trial}: undo did not restore the files"
    return resumed.how


def trials(scenario: Scenario, clean: Ending) -> Iterator[Trial]:
    for nth, is_write in enumerate(clean.writes, 1):
        for when in WHENS if is_write else WHENS[:1]:
            yield from (Trial(scenario, nth, kind, when) for kind in KINDS)
            yield Trial(scenario, nth, "drop", when, OUTAGE)


async def sweep(names: list[str]) -> int:
    totals: Counter[str] = Counter()
    for scenario in (scenario for scenario in SCENARIOS if not names or scenario.name in names):
        clean = await play(Trial(scenario), "resume")
        assert clean.how == "completed"
        for trial in trials(scenario, clean):
            try:
                totals[await check(trial, clean)] += 1
            except (AssertionError, NotionTasksError) as broken:
                totals["broken"] += 1
                print(f"BROKEN {trial}: {broken}", flush=True)
        print(f"{scenario.name}: {len(clean.writes)} requests swept", flush=True)
    print(f"{totals.total()} runs: " + ", ".join(f"{count} {how}" for how, count in totals.most_common()))
    return 1 if totals["broken"] else 0


def command() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", help="default: all")
    sys.exit(anyio.run(sweep, parser.parse_args().scenarios))
