"""The steps of one stage and what has become of them, in memory and in the journal alike."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from anyio.lowlevel import checkpoint

from notion_tasks_mcp.api.activity import Activity
from notion_tasks_mcp.changes.account import bound_ids
from notion_tasks_mcp.changes.authorship import OwnWork
from notion_tasks_mcp.changes.encoding import STEPS_BETWEEN_PAUSES, decode
from notion_tasks_mcp.changes.journal import Journal
from notion_tasks_mcp.changes.records import Entry, Stage, StepState
from notion_tasks_mcp.changes.steps import (
    Bound,
    Step,
)
from notion_tasks_mcp.changes.steps.base import Title
from notion_tasks_mcp.notion.workload import in_turns


class Ledger:
    def __init__(self, journal: Journal, stage: Stage, activity: Activity) -> None:
        self.stage = stage
        self.entries = journal.entries(stage)
        self.ids = bound_ids(self.entries)
        self.renames = journal.renames(stage.change)
        self.made = set(self.ids.values())
        """Whatever this stage is known to have created, duplicates included."""
        self.relinked_rows: set[str] = set()
        self._journal = journal
        self._activity = activity
        self._finished = sum(not entry.state.is_waiting for entry in self.entries)

    def waiting(self) -> Iterator[Entry]:
        return (entry for entry in self.entries if entry.state.is_waiting)

    def is_known(self, item_id: str) -> bool:
        """Whether a step of this or any other change accounts for the object."""
        return item_id in self.made or self._journal.knows(item_id)

    def report_progress(self) -> None:
        self._activity.report(self._finished, len(self.entries), "steps")

    def step(self, entry: Entry) -> Step:
        """With every id that is known by now."""
        return decode(entry.text, self.ids, self.renames)

    def note(self, line: str) -> None:
        if line not in self.stage.about.receipt:
            self.stage.about.receipt.append(line)
            self._journal.save_about(self.stage)

    async def taken_steps(self) -> list[Step]:
        """Those that were saved. One in doubt that is safe to repeat counts too, and is judged by what is there."""
        steps = []
        for entry in (entry for entry in self.entries if entry.state is StepState.DONE or entry.sent_at):
            step = self.step(entry)
            if entry.state is StepState.DONE or not step.creates:
                steps.append(step)
            if entry.number % STEPS_BETWEEN_PAUSES == STEPS_BETWEEN_PAUSES - 1:
                await checkpoint()
        return steps

    async def find_relinked_rows(self) -> None:
        # The test of the text spares decoding thousands of steps that set no relation.
        async for entry in in_turns([entry for entry in self.entries if '"relation":' in entry.text]):
            self.relinked_rows |= self.step(entry).relinked_rows()

    def own_work(self, steps: Iterable[Step]) -> OwnWork:
        work = OwnWork(written_later=partial(self._journal.written_later, self.stage))
        for step in steps:
            step.record(work)
        return work

    def set_state(self, entry: Entry, state: StepState) -> None:
        entry.state = state
        self._journal.save(self.stage, entry)

    def record(self, entry: Entry, step: Step, bound: Bound) -> None:
        entry.bound |= bound
        self.ids |= bound
        self.made.update(bound.values())
        self.finish(entry, StepState.DONE, step.titles(bound))

    def finish(self, entry: Entry, state: StepState, titles: Sequence[Title] = ()) -> None:
        entry.state = state
        self._journal.save(self.stage, entry, titles)
        self._finished += 1
        self.report_progress()
