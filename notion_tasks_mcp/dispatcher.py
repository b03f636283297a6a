"""The one path of every call: look the action up, check the settings, validate, and run it as a job."""

import math
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, assert_never

import anyio

from notion_tasks_mcp.actions import registry
from notion_tasks_mcp.actions.batch import has_stages, run_in_stages
from notion_tasks_mcp.actions.templated import filled_call
from notion_tasks_mcp.api.activity import Activity
from notion_tasks_mcp.api.door import Door
from notion_tasks_mcp.calls.catalog import Catalog
from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import Action, Arguments, Write
from notion_tasks_mcp.calls.repeats import ACTIONS_ON_CHANGES, CallIdentity, joins
from notion_tasks_mcp.changes.jobs import Job, Jobs, Progress
from notion_tasks_mcp.changes.journal import AlreadyBegun, Journal
from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.changes.records import Hearing
from notion_tasks_mcp.changes.runner import Call, Caller, Runner, preview
from notion_tasks_mcp.changes.store import Store
from notion_tasks_mcp.errors import InvalidInput, NotionError, NotionTasksError, PartialChange, counted
from notion_tasks_mcp.mirror.places import Mirrors
from notion_tasks_mcp.notion.diagnosis import Finding, diagnose
from notion_tasks_mcp.notion.mirroring.fill_all import fill_all
from notion_tasks_mcp.notion.session import Session, Shared
from notion_tasks_mcp.result import Result
from notion_tasks_mcp.settings import Settings

_REPEAT = "This repeats an earlier call and joined its work"
_PLANNED_EARLIER = "That was planned earlier. The same call, sent again, takes in what has changed since."


class Dispatcher:
    """Holds what one token's calls share. `Workspace` is its public face."""

    def __init__(self, token: str, door: Door, settings: Settings) -> None:
        self.catalog = Catalog(registry.all_actions(), settings)
        self.jobs = Jobs(door.clock)
        self._settings = settings
        self._clock = door.clock
        self._journal = Journal(Store(settings.state_dir), token, door.clock)
        self.shared = Shared(door, settings, self._journal.titled, Mirrors(token, settings))
        self._default_caller = Caller()

    async def aclose(self) -> None:
        with anyio.CancelScope(shield=True):
            await self.jobs.aclose()
            await self.shared.background.aclose()
            await self.shared.mirrors.aclose()
            await self.shared.door.aclose()
            await self._journal.store.aclose()

    async def run(
        self,
        name: str,
        params: Mapping[str, Any] | str | None,
        *,
        wait: float | None,
        progress: Progress | None,
        all_data: bool,
        caller: Caller | None,
    ) -> Result:
        caller = caller or self._default_caller
        try:
            action, args = self.catalog.read_call(name, params)
        except NotionTasksError:
            if (known := self.catalog.find(name)) is None or known.writes:
                self.note_refused_write(caller)
            raise
        identity = CallIdentity.of(action, args, caller, self._settings.root, all_data=all_data)
        key = identity.key
        if identity.writes or identity.acts_on_a_change:  # no other call may depend on the journal
            if not self.jobs.is_at_work:  # a change that is under way needs the file that holds its steps
                self._journal.store.let_go_if_removed()
            await self._journal.store.wait_until_readable()
        joined = next((job for job in self.jobs.find(key) if joins(identity, job, caller)), None)
        if (job := joined) is None:
            previous = self._latest_write(caller) if identity.acts_on_a_change else None
            if identity.writes:
                self._begin_write(caller, key)
            call = Call(action.name, key, caller, previous, args.as_given() if has_stages(action, args) else {})
            job = self.jobs.start(key, lambda activity: self._perform(action, args, call, activity, all_data))
        has_ended = False
        try:
            has_ended = await job.follow(wait, progress)
        finally:
            if not has_ended:
                self._note_unheard(job.activity)
        if not has_ended:
            return self._still_running(job.activity)
        result = self._deliver(job, caller)
        if joined is None:
            return result
        return _as_repeat(result) if identity.writes else self._dated(result, job)

    def note_refused_write(self, caller: Caller | None) -> None:
        """A bare `undo` that follows must not take back the write before it."""
        self._begin_write(caller or self._default_caller)

    async def _perform(self, action: Action, args: Arguments, call: Call, activity: Activity, all_data: bool) -> Result:
        runner = Runner(self._journal, self.shared, activity, call, self.jobs.stop_change)

        async def handle() -> Plan | Result:
            ctx = Context(
                self.shared,
                activity,
                runner,
                self.catalog,
                all_data=all_data,
                writes=action.writes,
                wants_fresh=args.wants_fresh,
            )
            if has_stages(action, args):
                return await run_in_stages(ctx, action, args)
            return ctx.with_notes(await (await filled_call(ctx, action, args)).plan(ctx))

        if not isinstance(args, Write) or args.dry_run:
            outcome = await handle()
            return preview(outcome) if isinstance(outcome, Plan) else outcome
        runner.called_at = self._journal.mark()
        if action.name not in ACTIONS_ON_CHANGES and (earlier := self._journal.interrupted(call.key)):
            if not args.catches_up:
                return await self._carry_on(earlier.id, call, activity, all_data)
            if not self._journal.overtaker(earlier.id):
                result = await self._carry_on(earlier.id, call, activity, all_data)
                return replace(result, text=f"{result.text}\n{_PLANNED_EARLIER}")
        try:
            return await runner.write(handle)
        except AlreadyBegun as twin:
            return await self._carry_on(twin.change_id, call, activity, all_data)
        except NotionError:
            if action.name in ACTIONS_ON_CHANGES and runner.change_id is None:  # trying again must mean the same change
                call.caller.latest = call.previous
                self._journal.note_write(call.previous)
            raise

    async def _carry_on(self, change_id: str, call: Call, activity: Activity, all_data: bool) -> Result:
        resume, resuming = self.catalog.read_call("resume", {"change": change_id})
        result = _as_repeat(await self._perform(resume, resuming, call, activity, all_data))
        lines = [result.text]
        if later := self._journal.overtaker(change_id):
            lines.append(f"Change {later} has written there since. The same call, sent again, starts anew.")
        return replace(result, text="\n".join(lines))

    async def diagnose(self) -> list[Finding]:
        findings = [finding async for finding in diagnose(Session(self.shared, Activity()))]
        if self._settings.read_only:
            return findings
        try:
            async with self._journal.store.transaction():
                return [*findings, Finding("ok", f"The undo journal is in {self._journal.store.folder}.")]
        except NotionTasksError as error:
            return [*findings, Finding("fail", str(error))]

    async def fill_mirror(self, under: str | None, *, fresh: bool, progress: Progress | None) -> Result:
        async def fill(activity: Activity) -> Result:
            session = Session(self.shared, activity, writes=False, mirror_use="fill" if fresh else "recall")
            return await fill_all(session, under)

        job = self.jobs.start("mirror fill", fill)
        await job.follow(None, progress)
        return self._deliver(job, self._default_caller)

    def _latest_write(self, caller: Caller) -> str | None:
        match caller.scope:
            case "token":
                return self._journal.latest_write()
            case "connection":
                return caller.latest
            case "none":
                return None
            case unknown:
                assert_never(unknown)

    def _begin_write(self, caller: Caller, key: str | None = None) -> None:
        """Until it changes something, a write leaves a bare `undo` with nothing to mean."""
        caller.latest, caller.latest_call = None, key
        if not self._settings.read_only:
            self._journal.note_write(None)

    def _note_unheard(self, activity: Activity) -> None:
        activity.is_unheard = True
        if activity.change:
            self._journal.note_hearing(activity.change, Hearing.UNHEARD)

    def _dated(self, result: Result, job: Job) -> Result:
        """A read that waited to be collected says how old it is."""
        ended_at = job.ended_at or self._clock.time()
        if (minutes := int(self._clock.time() - ended_at) // 60) < 1:
            return result
        note = f"This was read {counted(minutes, 'minute')} ago. Repeat the call to read it afresh."
        as_of = datetime.fromtimestamp(ended_at, UTC).isoformat(timespec="seconds")
        return replace(result, text=f"{result.text}\n{note}", data=result.data | {"asOf": as_of})

    def _deliver(self, job: Job, caller: Caller) -> Result:
        self.jobs.forget(job)
        if change := job.activity.change:
            caller.latest = change
            is_to_be_repeated = job.was_stopped or job.activity.repeat_resumes
            self._journal.note_hearing(change, Hearing.UNHEARD if is_to_be_repeated else Hearing.HEARD)
        if (result := job.result()) is not None:
            if job.overtaken_by and not change:
                note = f"This began before change {job.overtaken_by} ended. Repeat the call to take that in."
                return replace(result, text=f"{result.text}\n{note}")
            return result
        if change:
            raise PartialChange(f"Change {change} was stopped midway. getChanges says what stands.", change=change)
        raise InvalidInput("The call was stopped before it changed anything.")

    def _still_running(self, activity: Activity) -> Result:
        lines = [f"Not finished: {activity.progress} so far. It goes on in the background."]
        if (pause := math.ceil(activity.paused_until - self._clock.time())) > 0:
            lines.append(f"Notion's rate limit holds it for {pause} s.")
        lines.append("Repeat this same call to wait for the result; that joins this work, and does not start it again.")
        if activity.change:
            lines.append(f"getChanges shows the progress of change {activity.change}.")
        data = {"running": True, "done": activity.done, "total": activity.total}
        return Result(" ".join(lines), data, activity.change)


def _as_repeat(result: Result) -> Result:
    if result.text.startswith(_REPEAT):
        return result
    claim = "." if result.data.get("mayBeTwice") else ", so nothing was done twice."
    return replace(result, text=f"{_REPEAT}{claim}\n{result.text}", data=result.data | {"repeated": True})
