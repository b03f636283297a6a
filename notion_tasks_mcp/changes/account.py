"""What stands of a change, in words."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from notion_tasks_mcp.changes.encoding import decode, fill_ids
from notion_tasks_mcp.changes.journal import Journal
from notion_tasks_mcp.changes.records import Entry, Stage, StageState, StepState
from notion_tasks_mcp.changes.steps import Create, Step
from notion_tasks_mcp.errors import counted
from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.result import Result


def effects(steps: Iterable[Step]) -> str:
    """Such as "1 page created, 40 blocks added"."""
    totals: Counter[tuple[str, str]] = Counter()
    for count, noun, verb in filter(None, (step.effect() for step in steps)):
        totals[noun, verb] += count
    return ", ".join(f"{counted(count, noun)} {verb}" for (noun, verb), count in totals.items())


def bound_ids(entries: Iterable[Entry]) -> dict[str, str]:
    return {name: real for entry in entries for name, real in entry.bound.items()}


def stage_result(stage: Stage, ids: Mapping[str, str]) -> Result:
    data: dict[str, Any] = json.loads(fill_ids(json.dumps(stage.about.data), ids))
    return Result(fill_ids("\n".join(stage.about.receipt), ids), data, stage.change)


def receipts(journal: Journal, change_id: str) -> list[Result]:
    """Of each stage that was completed and not undone."""
    stages = [stage for stage in journal.stages(change_id) if stage.state is StageState.DONE]
    return [stage_result(stage, bound_ids(journal.entries(stage))) for stage in stages]


@dataclass(frozen=True)
class Standing:
    """The effects of a change's steps in words, by what has become of them."""

    done: str
    in_doubt: str
    not_done: str

    @property
    def may_have_written(self) -> bool:
        return bool(self.done or self.in_doubt)

    def __str__(self) -> str:
        parts = {"Stands": self.done, "Outcome unknown": self.in_doubt, "Not done": self.not_done}
        return " ".join(f"{label}: {words}." for label, words in parts.items() if words)


def standing(journal: Journal, change_id: str) -> Standing:
    steps: defaultdict[StepState, list[Step]] = defaultdict(list)
    for stage in journal.stages(change_id):
        entries = journal.entries(stage) if stage.state is not StageState.UNDONE else []
        ids = bound_ids(entries)
        for entry in entries:
            steps[entry.state].append(decode(entry.text, ids))
    done = effects(steps[StepState.DONE])
    made = [step for step in steps[StepState.DONE] if isinstance(step, Create) and step.kind in ("page", "database")]
    if made and not made[0].source_id:
        done += f' ("{made[0].title}" is {compact(made[0].id)})'
    return Standing(done, effects(steps[StepState.SENT]), effects(steps[StepState.PENDING]))
