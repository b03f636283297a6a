"""Takes one write call from its plan to its receipt."""

import logging
import math
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import anyio

from notion_tasks_mcp.api.activity import Activity
from notion_tasks_mcp.changes.account import stage_result, standing
from notion_tasks_mcp.changes.claims import Claims
from notion_tasks_mcp.changes.encoding import PLACEHOLDER
from notion_tasks_mcp.changes.executor import Execution
from notion_tasks_mcp.changes.journal import Journal
from notion_tasks_mcp.changes.plan import Plan, effects
from notion_tasks_mcp.changes.records import Change, ChangeState, Entry, Hearing, Stage
from notion_tasks_mcp.changes.steps import LocalStep
from notion_tasks_mcp.changes.store import POLL_SECONDS
from notion_tasks_mcp.editing.reads import Reads
from notion_tasks_mcp.errors import (
    InvalidInput,
    NotAllowed,
    NotionError,
    NotionTasksError,
    PartialChange,
    counted,
    internal_error,
)
from notion_tasks_mcp.notion.session import Session, Shared
from notion_tasks_mcp.result import Result

logger = logging.getLogger("notion_tasks_mcp")

Planner = Callable[[], Awaitable[Plan | Result]]


@dataclass(eq=False)
class Caller:
    """Whose latest write a bare `undo` means."""

    scope: Literal["connection", "token", "none"] = "connection"
    """A shell goes by the token, since each call is a new process. With no session to go by, it is "none"."""
    latest: str | None = None
    latest_call: str | None = field(default=None, init=False, repr=False)
    """The key of its latest write call."""
    reads: Reads = field(default_factory=Reads, init=False, repr=False)


@dataclass(frozen=True)
class Call:
    action: str
    key: str
    """Equal for two calls that mean the same. It is empty for a change that a call makes on the side."""
    caller: Caller
    previous: str | None = None
    """The change made by the caller's write before this one."""
    params: dict[str, Any] = field(default_factory=dict)


def preview(plan: Plan) -> Result:
    requests = sum(not isinstance(step, LocalStep) for step in plan.steps)
    cost = f"It takes {counted(requests, 'request')}."
    head = f"Dry run: nothing was written. {cost}" if plan.steps else "Dry run: nothing would change."
    text = PLACEHOLDER.sub("new", "\n".join([head, *plan.dry_receipt()]))
    return Result(text, {"dryRun": True, "requests": requests, "effects": effects(plan.steps)} | plan.foreseen)


def with_change_id(result: Result, change_id: str | None) -> Result:
    if change_id is None:
        return result
    return replace(result, text=f"{result.text}\nChange {change_id}", change=change_id)


class Runner:
    """A change is opened in the journal by the first plan that has a step."""

    def __init__(
        self, journal: Journal, shared: Shared, activity: Activity, call: Call, stop_job: Callable[[str], None]
    ) -> None:
        self.journal = journal
        self.call = call
        self.stop_job = stop_job
        self.change_id: str | None = None
        self.undoes: str | None = None
        self.called_at = 0
        """The journal's mark from before it was searched for the same call."""
        self.has_left_traces = False
        """What it wrote was taken back, but not without a difference."""
        self._entries: dict[int, list[Entry]] = {}
        self._shared = shared
        self._activity = activity

    def session(self) -> Session:
        return Session(self._shared, self._activity)

    def another(self, action: str) -> "Runner":
        """For a change of its own that this call makes on the side: the undo of a failed batch."""
        return Runner(self.journal, self._shared, self._activity, Call(action, "", self.call.caller), self.stop_job)

    async def write(self, make_plan: Planner) -> Result:
        async with self.recording():
            result = await self.apply(make_plan)
        return with_change_id(result, self.change_id)

    async def apply(self, make_plan: Planner, *, reverts: int | None = None) -> Result:
        """Plan one stage and carry it out. `reverts` is the stage that it undoes."""
        claims = Claims(self.journal.store)
        try:
            while True:
                mark, planned_at = claims.mark(), self._shared.door.clock.time()
                recalled = self._activity.recalled
                plan = await make_plan()
                if isinstance(plan, Result):
                    return plan
                if await claims.acquire(plan.touches, mark):
                    break
            if not plan.steps and (reverts is None or plan.data.get("leftAlone")):
                return Result("\n".join(plan.receipt()), plan.data)
            session = self.session()
            read_at = planned_at + session.api.notion_time() - session.api.clock.time()
            stage = await self.journal.add_stage(self.change_id or await self._open(), plan, reverts, read_at)
            # The mirror proposes and Notion confirms: what came from it counts as old, however it was proven.
            known_at = planned_at if self._activity.recalled == recalled else -math.inf
            return await self._execute(Execution(session, self.journal, stage, known_at))
        finally:
            claims.release()

    async def finish(self, stage: Stage) -> Result:
        """Carry out the rest of a stage that stopped."""
        claims = Claims(self.journal.store)
        try:
            await claims.acquire([*stage.about.touches, stage.change], 0)
            execution = Execution(self.session(), self.journal, stage)
            await execution.require_reach()
            return await self._execute(execution)
        finally:
            claims.release()

    async def take_over(self, change_id: str) -> None:
        """Make an earlier change this call's own, once nobody else is working on it."""
        while not await self.journal.take(change_id):
            await anyio.sleep(POLL_SECONDS)
        self._adopt(change_id)

    async def at_rest(self, change: Change) -> Change:
        """The change once it is no longer running, here or in another process."""
        while change.state is ChangeState.RUNNING:
            self._activity.report(*self.journal.step_counts(change.id), "steps")
            await anyio.sleep(POLL_SECONDS)
            change = self.journal.change(change.id) or change
        self.journal.release_dead(change.id)
        return change

    @asynccontextmanager
    async def recording(self) -> AsyncIterator[None]:
        """However the work inside ends, the journal and the error both say what stands."""
        try:
            yield
        except NotionTasksError as error:
            if self.change_id is None:
                raise
            raise await self._stopped(error) from None
        except Exception as error:
            if self.change_id is None:
                raise
            logger.exception("Change %s failed", self.change_id)
            raise await self._stopped(internal_error(error)) from error
        except BaseException:
            if self.change_id:
                self.journal.close_change(self.change_id, ChangeState.STOPPED, "It was cancelled.")
            raise
        if self.change_id:
            self.journal.close_change(self.change_id, ChangeState.DONE)

    async def _stopped(self, error: NotionTasksError) -> NotionTasksError:
        assert self.change_id
        self.journal.close_change(self.change_id, ChangeState.STOPPED, str(error))
        stands = await standing(self.journal, self.change_id, self._entries)
        is_lost = self.journal.store.is_damaged
        if stands.may_have_written:
            # After these refusals the plan itself is at fault, so a repeat of the call needs a new one.
            is_fault = isinstance(error, NotionError) and error.status not in (400, 404, 413)
            # The other two mean that the journal failed, and that a batch's rollback did.
            self._activity.repeat_resumes = is_fault or isinstance(error, NotAllowed | PartialChange)
            advice = f"resume finishes change {self.change_id}; undo reverts it."
            if not self._activity.repeat_resumes:
                advice = f"Once that is put right, {advice}"
            if is_lost:
                advice = f"With the journal damaged, change {self.change_id} can be neither resumed nor undone."
            return PartialChange(f"Stopped midway. {error}\n{stands}\n{advice}", change=self.change_id)
        text = str(error) if self.has_left_traces else f"{error}\nNothing was changed."
        is_refused_by_notion = isinstance(error, NotionError) and error.status in (400, 413)
        would_be_refused_again = is_refused_by_notion or isinstance(error, InvalidInput)
        if not (is_lost or would_be_refused_again):
            text += f" resume tries change {self.change_id} again."
        error.args = (text,)
        return error

    async def _open(self) -> str:
        root = await self.session().reach.root_id()
        call = self.call
        change_id = await self.journal.open_change(
            call.action, call.params, call.key, root, self.undoes, self.called_at, self._hearing
        )
        self._adopt(change_id)
        return change_id

    def _hearing(self) -> Hearing:
        return Hearing.UNHEARD if self._activity.is_unheard else Hearing.AWAITED

    def _adopt(self, change_id: str) -> None:
        self.change_id = change_id
        self.answer_for(change_id)

    def answer_for(self, change_id: str) -> None:
        """This call's reply reports that change, and a bare `undo` then means it."""
        if self.call.key:
            self._activity.change = self.call.caller.latest = change_id
            self.journal.note_write(change_id)

    async def _execute(self, execution: Execution) -> Result:
        ledger = execution.ledger
        self._entries[ledger.stage.number] = ledger.entries
        try:
            await execution.run()
        finally:
            self.call.caller.reads.note_write(ledger.stage.change, ledger.stage.number)
        return await stage_result(ledger.stage, ledger.entries)
