"""What stands of a change, in words."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import Any

from notion_tasks_mcp.changes.encoding import PLACEHOLDER, decode, fill_ids, has_remarks
from notion_tasks_mcp.changes.journal import Journal
from notion_tasks_mcp.changes.plan import effects
from notion_tasks_mcp.changes.records import About, Change, Entry, Stage, StageState, StepState
from notion_tasks_mcp.changes.steps import Create, ObjectStep, Step, Update
from notion_tasks_mcp.changes.steps.base import SENT_TWICE
from notion_tasks_mcp.errors import NotAllowed, listing, shorten
from notion_tasks_mcp.ids import compact, is_placeholder
from notion_tasks_mcp.notion.workload import in_turns
from notion_tasks_mcp.result import Result

NAMES_SHOWN = 50
HEADLINE_LENGTH = 70


def bound_ids(entries: Iterable[Entry]) -> dict[str, str]:
    return {name: real for entry in entries for name, real in entry.bound.items()}


async def _decoded(entries: Iterable[Entry], ids: Mapping[str, str]) -> list[Step]:
    return [decode(entry.text, ids) async for entry in in_turns(entries)]


async def stage_result(stage: Stage, entries: Sequence[Entry]) -> Result:
    """The receipt of a finished stage: as it was planned if that is what happened, and otherwise from its steps."""
    ids, lines = bound_ids(entries), stage.about.receipt
    data: dict[str, Any] = json.loads(fill_ids(json.dumps(stage.about.data), ids))
    if any(entry.state is StepState.SKIPPED or has_remarks(entry.text) for entry in entries):
        steps = await _decoded(entries, ids)
        done = [step for entry, step in zip(entries, steps, strict=True) if entry.state is StepState.DONE]
        left_alone = _left_alone(steps)
        in_doubt = any(entry.was_given_up for entry in entries)
        is_as_planned = len(done) == len(steps) and not left_alone and stage.about.effects in ("", effects(done))
        is_one_way = any(isinstance(step, Update) and step.unmade_sides for step in done)
        if is_one_way or not is_as_planned:
            cause = "Notion made a relation one-way" if is_one_way else "the workspace changed meanwhile"
            lines = _in_part(stage.about, cause, effects(done), left_alone, in_doubt=in_doubt)
            _correct(data, steps, done, left_alone)
        lines = [*lines, *_remarks(steps)]
        if any(remark.lead == SENT_TWICE for step in steps for remark in step.remarks):
            data["mayBeTwice"] = True
    return Result(PLACEHOLDER.sub("not made", fill_ids("\n".join(lines), ids)), data, stage.change)


def _in_part(about: About, cause: str, done: str, left_alone: list[str], *, in_doubt: bool) -> list[str]:
    nothing = "Nothing is known to have been written." if in_doubt else "Nothing was written."
    lines = [f"Not as planned, because {cause}. Done: {done}." if done else nothing]
    if left_alone:
        lines.append(_left_alone_line(left_alone))
    lines += (f"The plan was to {verb} {rest}" if verb else rest for verb, rest in about.summary)
    # A stage of the first format does not tell its notes from its claims, so neither is repeated.
    return [*lines, *about.receipt[len(about.summary) :]] if about.summary else lines


def _left_alone(steps: Iterable[Step]) -> list[str]:
    return list(dict.fromkeys(what for step in steps for what in step.left_alone))


def _left_alone_line(names: list[str]) -> str:
    return f"Left alone, because changed since: {listing(names, NAMES_SHOWN, '; ')}."


def _correct(data: dict[str, Any], steps: list[Step], done: list[Step], left_alone: list[str]) -> None:
    if left_alone:
        data["leftAlone"] = [*data.get("leftAlone", ()), *left_alone]
    if "ids" in data:
        untouched = _object_ids(steps) - _object_ids(done)
        data["ids"] = [each for each in data["ids"] if each not in untouched and not is_placeholder(each)]
    for count, kind in (("added", Create), ("updated", Update)):
        if count in data:
            data[count] = sum(isinstance(step, kind) for step in done)


def _object_ids(steps: list[Step]) -> set[str]:
    return {step.id for step in steps if isinstance(step, ObjectStep)}


def _remarks(steps: list[Step]) -> list[str]:
    subjects: defaultdict[str, list[str]] = defaultdict(list)
    for remark in (remark for step in steps for remark in step.remarks):
        subjects[remark.lead].append(remark.subject)
    return [f"{lead}: {listing(dict.fromkeys(names), NAMES_SHOWN, '; ')}." for lead, names in subjects.items()]


async def receipts(journal: Journal, change_id: str) -> list[Result]:
    """Of each stage that was completed and not undone."""
    stages = [stage for stage in journal.stages(change_id) if stage.state is StageState.DONE]
    return [await stage_result(stage, journal.entries(stage)) for stage in stages]


async def headline(journal: Journal, change: Change) -> str:
    """One line for a list of changes."""
    stages = journal.stages(change.id)
    planned = PLACEHOLDER.sub("", next((line for stage in stages for line in stage.about.receipt), ""))
    planned = shorten(planned.replace(" ()", ""), HEADLINE_LENGTH)
    if change.state.is_unfinished:
        return f"meant: {planned}"
    if not journal.has_left_something_out(change.id):
        return planned
    done = (entry for stage in stages for entry in journal.entries(stage) if entry.state is StepState.DONE)
    return f"not as planned: {effects(await _decoded(done, {})) or 'no step is known to have landed'}"


async def left_by_undo(journal: Journal, change_id: str) -> str:
    """A change counts as undone even if its undo had to leave part of it. This names that part, if there is one."""
    undo = journal.finished_undo(change_id)
    results = await receipts(journal, undo.id) if undo else []
    names = [name for result in results for name in result.data.get("leftAlone", ())]
    return f"Its undo left alone: {listing(names, NAMES_SHOWN, '; ')}." if names else ""


@dataclass(frozen=True)
class Standing:
    """The effects of a change's steps in words, by what has become of them."""

    done: str
    in_doubt: str
    not_done: str
    remarks: list[str]
    """Sentences on what was left alone, or done otherwise than planned."""

    @property
    def may_have_written(self) -> bool:
        return bool(self.done or self.in_doubt)

    def __str__(self) -> str:
        parts = {"Stands": self.done, "Outcome unknown": self.in_doubt, "Not done": self.not_done}
        return " ".join([*(f"{label}: {words}." for label, words in parts.items() if words), *self.remarks])


async def standing(
    journal: Journal, change_id: str, in_memory: Mapping[int, Sequence[Entry]] | None = None
) -> Standing:
    """`in_memory` has the stages that this call ran, by number. It knows them better than a journal that has failed."""
    stages = dict(in_memory or {})
    with suppress(NotAllowed) if in_memory else nullcontext():
        for stage in journal.stages(change_id):
            if stage.state is StageState.UNDONE:
                stages.pop(stage.number, None)
            elif stage.number not in stages:
                stages[stage.number] = journal.entries(stage)
    steps: defaultdict[StepState, list[Step]] = defaultdict(list)
    for _, entries in sorted(stages.items()):
        ids = bound_ids(entries)
        async for entry in in_turns(entries):
            steps[StepState.SENT if entry.was_given_up else entry.state].append(decode(entry.text, ids))
    done = effects(steps[StepState.DONE])
    made = [step for step in steps[StepState.DONE] if isinstance(step, Create) and step.kind in ("page", "database")]
    if made and not made[0].source_id:
        done += f' ("{made[0].title}" is {compact(made[0].id)})'
    reached = [step for state in steps if state is not StepState.PENDING for step in steps[state]]
    remarks = _remarks(reached)
    if left_alone := _left_alone(reached):
        remarks.insert(0, _left_alone_line(left_alone))
    return Standing(done, effects(steps[StepState.SENT]), effects(steps[StepState.PENDING]), remarks)
