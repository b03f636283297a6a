"""What stands of a change, in words."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from notion_tasks_mcp.changes.encoding import decode, fill_ids
from notion_tasks_mcp.changes.journal import Entry, Journal, Stage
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
    data: dict[str, Any] = json.loads(fill_ids(json.dumps(stage.about["data"]), ids))
    return Result(fill_ids("\n".join(stage.about["receipt"]), ids), data, stage.change)


def receipts(journal: Journal, change_id: str) -> list[Result]:
    """Of each stage that was completed and not undone."""
    stages = [stage for stage in journal.stages(change_id) if stage.state == "done"]
    return [stage_result(stage, bound_ids(journal.entries(stage))) for stage in stages]


def standing(journal: Journal, change_id: str) -> dict[str, str]:
    """The effects of a change's steps by their state: done, sent (in doubt) and pending. Empty ones are left out."""
    by_state: dict[str, list[Step]] = {"done": [], "sent": [], "pending": []}
    for stage in journal.stages(change_id):
        entries = journal.entries(stage) if stage.state != "undone" else []
        ids = bound_ids(entries)
        for entry in entries:
            by_state.get(entry.state, []).append(decode(entry.text, ids))
    words = {state: text for state, steps in by_state.items() if (text := effects(steps))}
    made = [step for step in by_state["done"] if isinstance(step, Create) and step.kind in ("page", "database")]
    if made and not made[0].source_id:
        words["done"] += f' ("{made[0].title}" is {compact(made[0].id)})'
    return words


def describe_standing(words: Mapping[str, str]) -> str:
    labels = {"done": "Stands", "sent": "Outcome unknown", "pending": "Not done"}
    return " ".join(f"{labels[state]}: {text}." for state, text in words.items())
