"""Applies the steps of one stage, each exactly once, and none over what someone else has done meanwhile."""

from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice, takewhile

from anyio.lowlevel import checkpoint

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.api.door import MAX_THROTTLED_TRIES, MAX_TRIES, backoff
from notion_tasks_mcp.changes.account import bound_ids
from notion_tasks_mcp.changes.authorship import OwnWork
from notion_tasks_mcp.changes.confirming import STEPS_AHEAD, Confirmer
from notion_tasks_mcp.changes.encoding import PLACEHOLDER, STEPS_BETWEEN_PAUSES, decode, encode
from notion_tasks_mcp.changes.journal import Journal
from notion_tasks_mcp.changes.now import Background
from notion_tasks_mcp.changes.present import Present
from notion_tasks_mcp.changes.readback import ReadBack
from notion_tasks_mcp.changes.records import Change, Entry, Stage, StepState
from notion_tasks_mcp.changes.steps import (
    Append,
    Bound,
    Create,
    RemoveBlock,
    Step,
    Trash,
    Update,
    UpdateBlock,
)
from notion_tasks_mcp.changes.steps.base import SENT_TWICE, Remark, Skip, Title
from notion_tasks_mcp.changes.steps.learning import Learning
from notion_tasks_mcp.changes.unreachable import unlink_unreachable
from notion_tasks_mcp.errors import NotionError, NotionTasksError, UnknownOutcome, counted
from notion_tasks_mcp.notion.objects import get_if_there, is_absent
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.notion.uploads import UPLOAD_LIFE_SECONDS, Uploads

# Time for a request that is still under way in Notion to land, before we look for it.
SETTLE_SECONDS = 1.0
RECOUNT_AFTER_SECONDS = 2.0
# A try that Notion itself never answered may still be running there, for as long as Notion lets a request run.
UNANSWERED_STATUSES = (0, 408, 502, 504)
RECOUNT_UNANSWERED_AFTER_SECONDS = 10.0
LONGEST_REQUEST_SECONDS = 65
# Further waits, while a query does not yet show a row that is known to exist.
LAG_SECONDS = (2, 4, 8, 16, 32)
# One request at a time falls short of the allowed rate once each takes over a third of a second.
ROW_WORKERS = 3
ROWS_AT_A_TIME = 1000


class _OutOfDate(Exception):
    """The step's turn has come, and what is known of its target is too old to send it on."""


class Execution:
    """`planned_at` is when the plan began to read. It is None for a stage from an earlier run."""

    def __init__(self, session: Session, journal: Journal, stage: Stage, planned_at: float | None = None) -> None:
        self._session = session
        self._api = session.api
        self._journal = journal
        self.renames = journal.renames(stage.change)
        self.stage = stage
        self.entries = journal.entries(stage)
        self.ids = bound_ids(self.entries)
        self._made = set(self.ids.values())
        self._read_back = ReadBack(session, lambda found: found in self._made or journal.knows(found))
        self._planned_at = planned_at
        self._unanswered = {entry.number for entry in self.entries if entry.may_have_landed or entry.resent}
        self._lag_waits = iter(LAG_SECONDS)
        self._finished = sum(not entry.state.is_waiting for entry in self.entries)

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

    def own_work(self, steps: Iterable[Step]) -> OwnWork:
        work = OwnWork(written_later=partial(self._journal.written_later, self.stage.change))
        for step in steps:
            step.record(work)
        return work

    async def require_reach(self) -> None:
        waiting = (self.step(entry) for entry in self.entries if entry.state.is_waiting)
        await Present(self._session).require_reach(t for s in waiting if not s.inside_new for t in s.targets())

    @cached_property
    def _confirmer(self) -> Confirmer:
        about, change = self.stage.about, self._journal.change(self.stage.change)
        assert change
        read_at = about.read_at or change.started + self._api.notion_time() - self._api.clock.time()
        background = Background(read_at, self._planned_at is None, self._removes_sources, about.condition)
        return Confirmer(self._session, background, self._planned_at, self._coming, partial(self._undone_work, change))

    async def _undone_work(self, change: Change) -> OwnWork | None:
        """In an undo, what the stage that it takes back wrote."""
        if change.undoes is None or self.stage.about.reverts is None:
            return None
        undone = Execution(self._session, self._journal, self._journal.stages(change.undoes)[self.stage.about.reverts])
        return undone.own_work(await undone.taken_steps())

    def _coming(self, number: int) -> list[Step]:
        """That step, those beside it that other workers hold, and the next ones."""
        first = max(number - ROW_WORKERS, 0)
        return [self.step(entry) for entry in self.entries[first : first + STEPS_AHEAD] if entry.state.is_waiting]

    def _removes_sources(self) -> bool:
        return any(self.step(entry).always_confirms for entry in self.entries if entry.state.is_waiting)

    def _set_state(self, entry: Entry, state: StepState) -> None:
        entry.state = state
        self._journal.save(self.stage, entry)

    async def run(self) -> None:
        waiting = deque(entry for entry in self.entries if entry.state.is_waiting)
        self._api.activity.report(self._finished, len(self.entries), "steps")
        while waiting:
            if rows := self._leading_rows(waiting):
                await self._apply_side_by_side(deque(waiting.popleft() for _ in range(rows)))
            else:
                await self._apply(waiting.popleft())
        await self._remove_duplicates()
        renames = {old: self.ids[new] for old, new in self.stage.about.renames.items() if new in self.ids}
        await self._journal.finish_stage(self.stage, renames)

    async def settle(self) -> None:
        """Learn what became of the steps in doubt, sending none of them."""
        for entry in self.entries:
            try:
                if entry.may_have_landed:
                    await self._was_saved(entry, self.step(entry), None)
            except NotionError as error:
                # With its parent gone, it is gone too. But comments can be hidden by a missing capability.
                if not is_absent(error) or await self._has_live_thread(self.step(entry)):
                    raise
        await self._remove_duplicates()

    async def _has_live_thread(self, step: Step) -> bool:
        holder = step.thread_on if isinstance(step, Create) else None
        found = await get_if_there(self._api, f"blocks/{holder}") if holder else None
        return found is not None and not found.get("in_trash")

    def _leading_rows(self, waiting: deque[Entry]) -> int:
        seen: set[str] = set()

        def is_another_row(entry: Entry) -> bool:
            row = self.step(entry).row_id
            if row is None or row in seen:
                return False
            seen.add(row)
            return True

        return sum(1 for _ in takewhile(is_another_row, islice(waiting, ROWS_AT_A_TIME)))

    async def _apply_side_by_side(self, entries: deque[Entry]) -> None:
        async def work(_: int) -> None:
            while entries:
                await self._apply(entries.popleft())

        await each(work, range(ROW_WORKERS))

    async def _apply(self, entry: Entry) -> None:
        step = self.step(entry)
        if PLACEHOLDER.search(step.request()[1]):  # it belongs inside something that was skipped
            self._finish(entry, StepState.SKIPPED)
            return
        if isinstance(step, Learning):
            self._record(entry, step, await step.learn(self._api))
            return
        doubt: UnknownOutcome | None = None
        tries = 0
        while entry.state.is_waiting:
            step = self.step(entry)
            if entry.may_have_landed and await self._was_saved(entry, step, doubt):
                return
            if doubt:
                tries += 1
                throttled = doubt.details.get("throttled")
                if not doubt.details.get("passing"):
                    if not isinstance(step, Update | UpdateBlock):  # those are not read back
                        self._set_state(entry, StepState.PENDING)
                    raise doubt
                if tries >= (MAX_THROTTLED_TRIES if throttled else MAX_TRIES):
                    raise doubt
                if not throttled:
                    await self._api.clock.sleep(backoff(tries - 1))
            await self._renew_uploads(entry)
            try:
                await self._confirm_and_send(entry)
            except UnknownOutcome as error:
                doubt = error
                if error.status in UNANSWERED_STATUSES:
                    self._unanswered.add(entry.number)
            except NotionError as error:
                doubt = None
                if not await self._recover(entry, error):
                    raise

    async def _confirm_and_send(self, entry: Entry) -> None:
        while entry.state.is_waiting:
            try:
                await self._send(entry, self.step(entry))
            except _OutOfDate:
                await self._confirm(entry)

    async def _confirm(self, entry: Entry, *, afresh: bool = False) -> bool:
        """Tells whether the step was skipped or worked out again."""
        step = self.step(entry)
        verdict = await self._confirmer.confirm(entry.number, step, in_doubt=entry.may_have_landed, afresh=afresh)
        if isinstance(verdict, Skip):
            if verdict.lead:
                step.remarks.append(Remark(verdict.lead, verdict.subject))
            else:
                step.left_alone.append(verdict.subject)
            entry.text = encode(step)
            self._finish(entry, StepState.SKIPPED)
            return True
        if encode(verdict) == encode(step):
            return False
        if isinstance(step, Create) and isinstance(verdict, Update):  # later steps may link to the row
            entry.bound[step.id] = self.ids[step.id] = verdict.id
        entry.text = encode(verdict)
        return True

    async def _send(self, entry: Entry, step: Step) -> None:
        state_before, first_sent_at = entry.state, entry.sent_at

        async def mark_sent() -> None:
            if self._confirmer.is_due(entry.number, step):
                raise _OutOfDate
            sent = replace(entry, state=StepState.SENT, sent_at=first_sent_at or self._api.notion_time())
            sent.resent = entry.resent or (first_sent_at is not None and step.creates)
            await self._journal.save_before_sending(self.stage, sent)
            if self._confirmer.is_due(entry.number, step):  # the journal can have kept it waiting
                self._journal.save(self.stage, entry)
                raise _OutOfDate
            entry.state, entry.sent_at, entry.resent = sent.state, sent.sent_at, sent.resent
            self._confirmer.note_sent(entry.number, step)

        try:
            reply = await self._api.write(*step.request(), before_send=mark_sent)
        except NotionError as error:
            if not isinstance(error, UnknownOutcome):
                entry.sent_at = first_sent_at
                self._set_state(entry, state_before)
            raise
        self._record(entry, step, step.bound(reply))

    async def _was_saved(self, entry: Entry, step: Step, doubt: UnknownOutcome | None) -> bool:
        bound = step.committed(doubt.details if doubt else {})
        if bound is None:
            if step.creates:
                await self._api.clock.sleep(SETTLE_SECONDS)
            try:
                bound = next(iter(await step.read_back(self._read_back, entry.sent_at or 0)), None)
            except NotionError as error:
                # A token may write what it cannot read, and Notion documents a throttled write as safe to resend.
                if not (doubt and doubt.details.get("throttled") and error.code and error.status in (403, 404)):
                    raise
        if bound is not None:
            self._record(entry, step, bound)
        return bound is not None

    async def _recover(self, entry: Entry, refusal: NotionError) -> bool:
        """A refusal need not stop the change if its cause is what someone did meanwhile, or an unshared mention."""
        if refusal.status not in (400, 404):
            return False
        step = self.step(entry)
        if isinstance(step, Trash | RemoveBlock) and entry.may_have_landed and await self._was_saved(entry, step, None):
            return True  # Notion refuses to trash what is in the trash already
        if await self._confirm(entry, afresh=True):
            return True
        notes = await unlink_unreachable(self._api, step)
        for line in notes:
            self.note(line)
        if notes:
            entry.text = encode(step)
        return bool(notes)

    def _record(self, entry: Entry, step: Step, bound: Bound) -> None:
        entry.bound |= bound
        self.ids |= bound
        self._made.update(bound.values())
        self._finish(entry, StepState.DONE, step.titles(bound))

    def _finish(self, entry: Entry, state: StepState, titles: Sequence[Title] = ()) -> None:
        entry.state = state
        self._journal.save(self.stage, entry, titles)
        self._finished += 1
        self._api.activity.report(self._finished, len(self.entries), "steps")

    async def _renew_uploads(self, entry: Entry) -> None:
        origins, oldest = self.stage.about.uploads, self._api.clock.time() - UPLOAD_LIFE_SECONDS
        expired = [upload for upload, origin in origins.items() if origin["time"] < oldest and upload in entry.text]
        for upload in expired:
            entry.text = entry.text.replace(upload, await Uploads(self._session, origins).again(origins[upload]))
            self._journal.save_about(self.stage)  # the new one can expire in its turn

    async def _remove_duplicates(self) -> None:
        """A first try can land after the read-back that missed it. Whatever matches now is ours, and one too many."""
        resent = [entry for entry in self.entries if entry.resent and entry.state is StepState.DONE]
        if resent:
            is_unanswered = any(entry.number in self._unanswered for entry in resent)
            await self._api.clock.sleep(RECOUNT_UNANSWERED_AFTER_SECONDS if is_unanswered else RECOUNT_AFTER_SECONDS)
        for entry in resent:
            step = self.step(entry)
            try:
                entry.resent = not await self._recount(entry, step)
            except NotionTasksError:
                entry.resent = True
            stored = decode(entry.text, {})  # with its placeholders, by which its ids are bound
            stored.remarks = [remark for remark in stored.remarks if remark.lead != SENT_TWICE]
            if entry.resent:  # it stays marked, so that an undo counts again
                stored.remarks.append(Remark(SENT_TWICE, step.label if isinstance(step, Create) else "the new blocks"))
            entry.text = encode(stored)
            self._journal.save(self.stage, entry)

    async def _recount(self, entry: Entry, step: Step) -> bool:
        """Removes the duplicates that show, and tells whether there can be no other."""
        sent_at, has_found_one = entry.sent_at or 0, False
        while True:
            for extra in await step.read_back(self._read_back, sent_at):
                await self._discard(step, extra)
                self._made.update(extra.values())  # a lagging query goes on listing it
                has_found_one = True
            # A query that lags behind the second try may lag behind the first, and so proves nothing.
            if not (isinstance(step, Create) and step.source_id) or step.id in self._read_back.rows_seen:
                break
            if (seconds := next(self._lag_waits, None)) is None:
                return False
            await self._api.clock.sleep(seconds)
        is_recent = self._api.notion_time() < sent_at + LONGEST_REQUEST_SECONDS
        return has_found_one or not (entry.number in self._unanswered and is_recent)

    async def _discard(self, step: Step, extra: Bound) -> None:
        assert isinstance(step, Create | Append)
        removals = step.duplicates(extra)
        for removal in removals:
            with suppress(UnknownOutcome):
                await self._api.write(*removal.request())
                continue
            if not await self._read_back.is_in_trash(removal.path):
                await self._api.repeatable(*removal.request())
        self.note(f"Removed {counted(len(removals), 'duplicate')} that a resent request had caused.")
