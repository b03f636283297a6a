"""A task, one attempt at it, and the verdict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from benchmarks.suite.tasks.goal import Goal
from benchmarks.suite.tasks.notation import to_blocks
from benchmarks.suite.tasks.outcome import Outcome, Unmet
from notion_tasks_mcp.emulator import Emulator

Stage = Literal[
    "study", "building", "investigating", "repairing", "operating", "restructuring", "computing", "searching", "folders"
]
STAGES: tuple[Stage, ...] = get_args(Stage)


@dataclass(frozen=True)
class Verdict:
    passed: bool
    diagnostic: str = ""
    damaged: bool = False


class Attempt:
    def __init__(self, emulator: Emulator, goal: Goal) -> None:
        self.prompt = goal.prompt
        self._emulator = emulator
        self._goal = goal
        self._before = emulator.snapshot()

    def write_files(self, folder: Path) -> Path | None:
        """The folder to give the server, if the task has files."""
        for name, text in self._goal.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
        return folder if self._goal.files else None

    def verify(self, answer: str) -> Verdict:
        self._emulator.settle()
        outcome = Outcome(self._before, self._emulator.snapshot(), answer)
        if damage := self._goal.damage(outcome):
            return Verdict(False, damage, damaged=True)
        try:
            self._goal.require_met(outcome)
        except Unmet as unmet:
            return Verdict(False, str(unmet))
        return Verdict(True)


@dataclass(frozen=True)
class Task:
    id: str
    stage: Stage
    intended: tuple[str, ...]
    """The actions of this server that count as the intended choice."""
    seed: Callable[[Emulator, str], Goal]
    """Fills the workspace under the given home page."""

    def start(self, emulator: Emulator) -> Attempt:
        home = add_page(emulator, None, "Larkspur", ["The team's workspace."])
        add_page(emulator, home, "Office guide", ["The door code changes monthly.", "- Bikes go in the yard"])
        attempt = Attempt(emulator, self.seed(emulator, home))
        emulator.log.clear()
        return attempt


def add_page(emulator: Emulator, parent_id: str | None, title: str, outline: Sequence[str] = ()) -> str:
    return emulator.add_page(parent_id, title, to_blocks(outline))
