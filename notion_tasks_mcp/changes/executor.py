"""Applies the steps of one stage, each exactly once, and none over what someone else has done meanwhile."""

from collections import deque
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, islice

import anyio

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.api.door import MAX_THROTTLED_TRIES, MAX_TRIES, REQUESTS_IN_FLIGHT, backoff
from notion_tasks_mcp.changes.authorship import OwnWork
from notion_tasks_mcp.changes.confirming import STEPS_AHEAD, Confirmer
from notion_tasks_mcp.changes.duplicates import Duplicates
from notion_tasks_mcp.changes.encoding import PLACEHOLDER, encode, has_remarks
from notion_tasks_mcp.changes.journal import Journal
from notion_tasks_mcp.changes.lanes import leading_lanes
from notion_tasks_mcp.changes.ledger import Ledger
from notion_tasks_mcp.changes.local_work import LocalWork
from notion_tasks_mcp.changes.now import Background
from notion_tasks_mcp.changes.present import Present
from notion_tasks_mcp.changes.readback import ReadBack
from notion_tasks_mcp.changes.records import Change, Entry, Stage, StepState
from notion_tasks_mcp.changes.steps import (
    AddLinkedView,
    Append,
    CheckOrder,
    Create,
    LearnChildIds,
    LearnPropertyIds,
    LocalStep,
    RemoveBlock,
    SetAside,
    Step,
    Trash,
    Update,
    UpdateBlock,
)
from notion_tasks_mcp.changes.steps.base import ALREADY_SO, Remark, Skip
from notion_tasks_mcp.changes.steps.learning import Learning
from notion_tasks_mcp.changes.unreachable import unlink_unreachable
from notion_tasks_mcp.errors import NotionError, UnknownOutcome
from notion_tasks_mcp.ids import ANY_ID
from notion_tasks_mcp.notion.objects import get_if_there, is_absent
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.notion.uploads import UPLOAD_LIFE_SECONDS, Uploads

# Time for a request that is still under way in Notion to land, before we look for it.
SETTLE_SECONDS = 1.0

_Removal = Trash | RemoveBlock | SetAside


class _OutOfDate(Exception):
    """The step's turn has come, and what is known of its target is too old to send it on."""


class Execution:
    """`planned_at` is when the plan began to read. It is None for a stage from an earlier run."""

    def __init__(self, session: Session, journal: Journal, stage: Stage, planned_at: float | None = None) -> None:
        self._session = session
        self._api = session.api
        self._journal = journal
        self._planned_at = planned_at
        self.ledger = Ledger(journal, stage, session.api.activity)
        self._stage = stage
        self._read_back = ReadBack(session, self.ledger.is_known)
        self._duplicates = Duplicates(self.ledger, self._read_back)
        self._queue = deque(self.ledger.waiting())
        self._under_way: list[Entry] = []
        self._single_file: anyio.Lock | None = None
        """Set once Notion has answered 409. Writes that overlap are the usual cause, so from then on none do."""
        self._local = LocalWork(session, journal, self.ledger)

    async def require_reach(self) -> None:
        waiting = (self.ledger.step(entry) for entry in self.ledger.waiting())
        await Present(self._session).require_reach(t for s in waiting if not s.inside_new for t in s.targets())

    @cached_property
    def _confirmer(self) -> Confirmer:
        about, change = self._stage.about, self._journal.change(self._stage.change)
        assert change
        read_at = about.read_at or change.started + self._api.notion_time() - self._api.clock.time()
        background = Background(
            read_at=read_at,
            is_resumed=self._planned_at is None,
            is_first_format=about.read_at is None,
            removes_sources=self._removes_sources,
            condition=about.condition,
            relinked=self.ledger.relinked_rows,
        )
        return Confirmer(self._session, background, self._planned_at, self._coming, partial(self._undone_work, change))

    async def _undone_work(self, change: Change) -> OwnWork | None:
        """In an undo, what the stage that it takes back wrote."""
        if change.undoes is None or self._stage.about.reverts is None:
            return None
        stage = self._journal.stages(change.undoes)[self._stage.about.reverts]
        undone = Ledger(self._journal, stage, self._api.activity)
        return undone.own_work(await undone.taken_steps())

    def _coming(self) -> list[Step]:
        """What is left in the lanes that are under way, and the steps after them."""
        waiting = (entry for entry in chain(self._under_way, self._queue) if entry.state.is_waiting)
        return [self.ledger.step(entry) for entry in islice(waiting, STEPS_AHEAD)]

    def _removes_sources(self) -> bool:
        return any(self.ledger.step(entry).always_confirms for entry in self.ledger.waiting())

    async def run(self) -> None:
        if self._planned_at is None:
            await self._local.take_stock()
        await self.ledger.find_relinked_rows()
        self.ledger.report_progress()
        while self._queue:
            lanes = leading_lanes(self._queue, self.ledger.step) or [[self._queue[0]]]
            self._under_way = [self._queue.popleft() for _ in range(sum(map(len, lanes)))]
            await self._apply_side_by_side(deque(lanes))
        await self._duplicates.remove()
        renames = {
            old: self.ledger.ids[new] for old, new in self._stage.about.renames.items() if new in self.ledger.ids
        }
        await self._journal.finish_stage(self._stage, renames)

    async def settle(self) -> None:
        """Learn what became of the steps in doubt, sending none of them."""
        for entry in self.ledger.entries:
            try:
                if entry.may_have_landed and not await self._was_saved(entry, self.ledger.step(entry), None):
                    await self._forget_failed_try(entry)
            except NotionError as error:
                # With its parent gone, it is gone too. But comments can be hidden by a missing capability.
                if not is_absent(error) or await self._has_live_thread(self.ledger.step(entry)):
                    raise
        await self._duplicates.remove()

    async def _forget_failed_try(self, entry: Entry) -> None:
        """An undo must not bring back what our try did not trash, nor miss properties that it never added."""
        step = self.ledger.step(entry)
        shapes_new_source = isinstance(step, Update) and step.kind == "data_source" and step.inside_new
        if shapes_new_source or (isinstance(step, _Removal) and await get_if_there(self._api, step.request()[1])):
            entry.sent_at = None
            self.ledger.set_state(entry, StepState.PENDING)

    async def _has_live_thread(self, step: Step) -> bool:
        holder = step.thread_on if isinstance(step, Create) else None
        found = await get_if_there(self._api, f"blocks/{holder}") if holder else None
        return found is not None and not found.get("in_trash")

    async def _apply_side_by_side(self, lanes: deque[list[Entry]]) -> None:
        async def work(_: int) -> None:
            while lanes:
                for entry in lanes.popleft():
                    await self._apply(entry)

        await each(work, range(min(len(lanes), REQUESTS_IN_FLIGHT)))

    async def _apply(self, entry: Entry) -> None:
        if not entry.state.is_waiting:  # it was skipped along with an earlier one
            return
        step = self.ledger.step(entry)
        if isinstance(step, LocalStep):
            await self._local.apply(entry, step)
            return
        is_inside_a_skipped_one = PLACEHOLDER.search(step.request()[1])
        if is_inside_a_skipped_one or self._names_an_unmade_side(step):
            self.ledger.finish(entry, StepState.SKIPPED)
            return
        if isinstance(step, Learning):
            await self._learn(entry, step)
            return
        doubt: UnknownOutcome | None = None
        tries = 0
        is_from_a_stopped_run = entry.may_have_landed
        while entry.state.is_waiting:
            step = self.ledger.step(entry)
            if entry.may_have_landed and await self._was_saved(entry, step, doubt):
                return
            if is_from_a_stopped_run:
                self._duplicates.note_missing(entry)
            if doubt:
                tries += 1
                await self._wait_to_resend(entry, doubt, tries)
            await self._renew_uploads(entry)
            try:
                async with self._single_file or nullcontext():
                    await self._confirm_and_send(entry)
            except UnknownOutcome as error:
                doubt = error
                if error.status == 409:
                    self._single_file = self._single_file or anyio.Lock()
                self._duplicates.note_doubt(entry, error)
            except NotionError as error:
                doubt = None
                if not await self._recover(entry, error):
                    raise

    def _names_an_unmade_side(self, step: Step) -> bool:
        """Whether all that it does is to name the far side of a relation that Notion made one-way."""
        if not (isinstance(step, Update) and step.kind == "data_source" and step.body.get("properties")):
            return False
        remarked = (self.ledger.step(entry) for entry in self.ledger.entries if has_remarks(entry.text))
        unmade = {name for earlier in remarked if isinstance(earlier, Update) for name in earlier.unmade_sides}
        patches = step.body["properties"]
        return patches.keys() <= unmade and all(patch and patch.keys() == {"name"} for patch in patches.values())

    async def _wait_to_resend(self, entry: Entry, doubt: UnknownOutcome, tries: int) -> None:
        """Raises the doubt if there is to be no other try."""
        is_throttled = doubt.details.get("throttled")
        if not doubt.details.get("passing"):
            if not isinstance(self.ledger.step(entry), Update | UpdateBlock):  # those are not read back
                self.ledger.set_state(entry, StepState.PENDING)
            raise doubt
        if tries >= (MAX_THROTTLED_TRIES if is_throttled else MAX_TRIES):
            raise doubt
        if not is_throttled:  # the pacer does the waiting that Notion asks for
            await self._api.clock.sleep(backoff(tries - 1))

    async def _learn(self, entry: Entry, step: LearnChildIds | LearnPropertyIds | CheckOrder) -> None:
        try:
            self.ledger.record(entry, step, await step.learn(self._api))
        except NotionError as error:
            if not is_absent(error) or self._removes_sources():
                raise
            step.left_alone.append("the rest of the new content, whose place is gone")
            entry.text = encode(step)
            self.ledger.finish(entry, StepState.SKIPPED)

    async def _confirm_and_send(self, entry: Entry) -> None:
        while entry.state.is_waiting:
            try:
                await self._send(entry, self.ledger.step(entry))
            except _OutOfDate:
                await self._confirm(entry)

    async def _confirm(self, entry: Entry, *, afresh: bool = False) -> bool:
        """Tells whether the step was skipped or worked out again."""
        step = self.ledger.step(entry)
        verdict = await self._confirmer.confirm(entry.number, step, in_doubt=entry.may_have_landed, afresh=afresh)
        if isinstance(verdict, Skip):
            # From the last, so that a kill in between cannot leave a removal without the copy that precedes it.
            for later in reversed(self.ledger.entries[entry.number + 1 : entry.number + 1 + verdict.later_steps]):
                self.ledger.finish(later, StepState.SKIPPED)
            if verdict.lead:
                step.remarks.append(Remark(verdict.lead, verdict.subject))
            else:
                step.left_alone.append(verdict.subject)
            if verdict.lead == ALREADY_SO:  # so no try of ours landed, and there is nothing for an undo to take back
                entry.sent_at = None
            entry.text = encode(step)
            self.ledger.finish(entry, StepState.SKIPPED)
            return True
        if encode(verdict) == encode(step):
            return False
        if isinstance(step, Create) and isinstance(verdict, Update):  # later steps may link to the row
            entry.bound[step.id] = self.ledger.ids[step.id] = verdict.id
        entry.text = encode(verdict)
        return True

    async def _send(self, entry: Entry, step: Step) -> None:
        state_before, first_sent_at = entry.state, entry.sent_at

        async def mark_sent() -> None:
            if self._confirmer.is_due(entry.number, step):
                raise _OutOfDate
            sent = replace(entry, state=StepState.SENT, sent_at=first_sent_at or self._api.notion_time())
            sent.resent = entry.resent or (first_sent_at is not None and step.creates)
            await self._journal.save_before_sending(self._stage, sent)
            if self._confirmer.is_due(entry.number, step):  # the journal can have kept it waiting
                self._journal.save(self._stage, entry)
                raise _OutOfDate
            entry.state, entry.sent_at, entry.resent = sent.state, sent.sent_at, sent.resent
            self._confirmer.note_sent(entry.number, step)

        try:
            reply = await self._api.write(*step.request(), before_send=mark_sent)
        except NotionError as error:
            if not isinstance(error, UnknownOutcome):
                entry.sent_at = first_sent_at
                self.ledger.set_state(entry, state_before)
            raise
        if (saved := step.as_saved(reply)) is not step:
            entry.text = encode(saved)
        self.ledger.record(entry, step, step.bound(reply))

    async def _was_saved(self, entry: Entry, step: Step, doubt: UnknownOutcome | None) -> bool:
        bound = step.committed(doubt.details if doubt else {})
        if bound is None:
            if step.creates:
                await self._api.clock.sleep(SETTLE_SECONDS)
            try:
                bound = next(iter(await step.read_back(self._read_back, entry.sent_at or 0)), None)
            except NotionError as error:
                # A token may write what it cannot read, and Notion documents a throttled write as safe to resend.
                is_safe = doubt and doubt.details.get("throttled") and error.code and error.status in (403, 404)
                has_lost_its_parent = isinstance(step, Append | AddLinkedView) and error.status == 404 and error.code
                if not (is_safe or has_lost_its_parent):  # without a parent, sending it again is only refused
                    raise
        if bound is not None:
            self.ledger.record(entry, step, bound)
        return bound is not None

    async def _recover(self, entry: Entry, refusal: NotionError) -> bool:
        """A refusal need not stop the change if its cause is what someone did meanwhile, or an unshared mention."""
        if refusal.status not in (400, 404):
            return False
        step = self.ledger.step(entry)
        if isinstance(step, _Removal) and entry.may_have_landed and await self._was_saved(entry, step, None):
            return True  # Notion refuses to trash what is in the trash already
        if await self._confirm(entry, afresh=True):
            return True
        notes = await unlink_unreachable(self._api, step)
        for line in notes:
            self.ledger.note(line)
        if notes:
            entry.text = encode(step)
        return bool(notes)

    async def _renew_uploads(self, entry: Entry) -> None:
        origins, oldest = self._stage.about.uploads, self._api.clock.time() - UPLOAD_LIFE_SECONDS
        used = origins.keys() & ANY_ID.findall(entry.text) if origins else ()
        for upload in sorted(upload for upload in used if origins[upload]["time"] < oldest):
            entry.text = entry.text.replace(upload, await Uploads(self._session, origins).again(origins[upload]))
            self._journal.save_about(self._stage)  # the new one can expire in its turn
