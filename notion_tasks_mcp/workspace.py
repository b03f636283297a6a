"""The library's entry point, and the one path of every call: look up, check policy, validate, run."""

import json
import math
from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import anyio

from notion_tasks_mcp.actions import registry
from notion_tasks_mcp.api.activity import Activity
from notion_tasks_mcp.api.door import Door
from notion_tasks_mcp.calls.catalog import Catalog
from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import Action, Arguments, Write
from notion_tasks_mcp.calls.describe import TOPICS, describe_action, describe_topic, index
from notion_tasks_mcp.changes.jobs import Job, Jobs, Progress
from notion_tasks_mcp.changes.journal import AlreadyBegun, Journal
from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.changes.runner import Call, Caller, Runner, preview
from notion_tasks_mcp.changes.store import Store
from notion_tasks_mcp.clock import Clock, SystemClock
from notion_tasks_mcp.errors import InvalidInput, NotionError, NotionTasksError, PartialChange
from notion_tasks_mcp.notion.diagnosis import Finding, diagnose
from notion_tasks_mcp.notion.session import Session, Shared
from notion_tasks_mcp.result import Result
from notion_tasks_mcp.settings import DEFAULT_RATE, NOTION_URL, Settings

if TYPE_CHECKING:
    import httpx

# These act on the journal itself, and carry on from wherever they stopped.
_ON_CHANGES = ("undo", "resume")


class Workspace:
    """One token's access to Notion, with its own pacer, caches, jobs and journal entries. Needs asyncio.

    `rate` is requests a minute, and 0 turns pacing off. `root` confines every call to one page's subtree, and
    `files` allows local files under one folder. `http_client` is used as it is, and is not closed.
    """

    def __init__(
        self,
        token: str | None = None,
        *,
        base_url: str = NOTION_URL,
        rate: int = DEFAULT_RATE,
        read_only: bool = False,
        root: str | None = None,
        files: str | PathLike[str] | None = None,
        allow_api: bool = False,
        state_dir: str | PathLike[str] | None = None,
        http_client: "httpx.AsyncClient | None" = None,
        clock: Clock | None = None,
    ) -> None:
        self._settings = Settings(base_url, rate, read_only, root, _path(files), allow_api, _path(state_dir))
        token = (token or "").strip()
        self._clock = clock or SystemClock()
        self._catalog = Catalog(registry.all_actions(), self._settings)
        self._journal = Journal(Store(self._settings.state_dir), token, self._clock)
        self._shared = Shared(
            Door(token, self._settings, self._clock, http_client), self._settings, self._journal.titled
        )
        self._jobs = Jobs(self._clock)
        self._caller = Caller()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        """Work that is still running stops between two steps, and can be resumed or undone later."""
        with anyio.CancelScope(shield=True):
            await self._jobs.aclose()
            await self._shared.door.aclose()
        self._journal.store.close()

    @property
    def busy(self) -> bool:
        """Whether work is running, or a result still waits to be collected."""
        return self._jobs.busy

    def describe(self, topic: str | None = None) -> str:
        """An action's manual, the topic `markdown` or `sql`, or with no topic the index. Makes no request."""
        wanted = (topic or "").strip()
        if wanted.lower() in ("", "all", "actions", "index"):
            return index(self._catalog.actions)
        if wanted.lower() in TOPICS:
            return describe_topic(wanted.lower())
        return describe_action(self._catalog.action(wanted))

    async def run(
        self,
        action: str,
        params: Mapping[str, Any] | str | None = None,
        *,
        wait: float | None = None,
        progress: Progress | None = None,
        all_data: bool = True,
        caller: Caller | None = None,
    ) -> Result:
        """Run one action to its end, or raise a `NotionTasksError`.

        With `wait`, answer within that many seconds and let longer work go on; `data["running"]` then says so, and
        the same call again joins it. With `all_data` false, a read fetches only what its text shows.
        """
        caller = caller or self._caller
        try:
            declared, args = self._catalog.read_call(action, params)
        except NotionTasksError:
            if (known := self._catalog.find(action)) is None or known.writes:
                self._begin_write(caller)
            raise
        writes = isinstance(args, Write) and not args.dry_run
        given = args.model_dump(by_alias=True, exclude_unset=True, exclude={"dry_run"})
        is_bare = declared.name in _ON_CHANGES and not given.get("change")
        key = _digest(declared.name, given, id(caller) if is_bare else self._settings.root, writes or all_data, writes)
        job = self._jobs.joinable(key, writes=writes)
        if job and writes and is_bare and caller.latest_call != key:  # after another write it means another change
            job = None
        elif job and writes and not is_bare and job.ended_at is not None and job.activity.change:
            # The journal answers for a change, but keeps no reply of an undo or a resume.
            job = job if declared.name in _ON_CHANGES and not job.overtaken_by else None
        if job is None:
            previous = self._begin_write(caller, key) if writes else self._latest_write(caller)
            call = Call(declared.name, key, caller, previous, given if declared.name == "batch" else {})
            job = self._jobs.start(key, lambda activity: self._perform(declared, args, call, activity, all_data))
        if not await job.follow(wait, progress):
            self._jobs.keep(key, job)
            return self._still_running(job.activity)
        return self._deliver(key, job, caller)

    async def _perform(self, action: Action, args: Arguments, call: Call, activity: Activity, all_data: bool) -> Result:
        runner = Runner(self._journal, self._shared, activity, call, self._jobs.stop_change)

        async def handle() -> Plan | Result:
            return await action.handler(Context(self._shared, activity, runner, self._catalog, all_data=all_data), args)

        if not isinstance(args, Write) or args.dry_run:
            outcome = await handle()
            return preview(outcome) if isinstance(outcome, Plan) else outcome
        runner.called_at = self._journal.mark()
        if action.name not in _ON_CHANGES and (earlier := self._journal.interrupted(call.key)):
            return await self._carry_on(earlier.id, call, activity, all_data)
        try:
            return await runner.write(handle)
        except AlreadyBegun as twin:
            return await self._carry_on(twin.change_id, call, activity, all_data)
        except NotionError:
            if action.name in _ON_CHANGES and runner.change_id is None:  # trying again must mean the same change
                call.caller.latest = call.previous
                self._journal.note_write(call.previous)
            raise

    async def _carry_on(self, change_id: str, call: Call, activity: Activity, all_data: bool) -> Result:
        resume, resuming = self._catalog.read_call("resume", {"change": change_id})
        result = await self._perform(resume, resuming, call, activity, all_data)
        lines = ["This repeats an earlier call, so nothing was done twice.", result.text]
        if later := self._journal.overtaker(change_id):
            lines.append(f"Change {later} has written there since. The same call, sent again, starts anew.")
        return replace(result, text="\n".join(lines))

    async def _diagnose(self) -> list[Finding]:
        findings = [finding async for finding in diagnose(Session(self._shared, Activity()))]
        if self._settings.read_only:
            return findings
        try:
            with self._journal.store.transaction():
                return [*findings, Finding("ok", f"The undo journal is in {self._journal.store.folder}.")]
        except NotionTasksError as error:
            return [*findings, Finding("fail", str(error))]

    def _latest_write(self, caller: Caller) -> str | None:
        if caller.scope == "token":
            return self._journal.latest_write()
        return caller.latest if caller.scope == "connection" else None

    def _begin_write(self, caller: Caller, key: str | None = None) -> str | None:
        """Until it changes something, a write leaves a bare `undo` with nothing to mean."""
        previous = self._latest_write(caller)
        caller.latest, caller.latest_call = None, key
        if not self._settings.read_only:
            self._journal.note_write(None)
        return previous

    def _deliver(self, key: str, job: Job, caller: Caller) -> Result:
        self._jobs.forget(key, job)
        if change := job.activity.change:
            caller.latest = change
            if not (job.was_stopped or job.activity.repeat_resumes):
                self._journal.mark_reported(change)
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
        lines.append("Repeat this same call to wait for the result; nothing is done twice.")
        if activity.change:
            lines.append(f"getChanges shows the progress of change {activity.change}.")
        data = {"running": True, "done": activity.done, "total": activity.total}
        return Result(" ".join(lines), data, activity.change)


def _path(value: str | PathLike[str] | None) -> Path | None:
    return None if value is None else Path(value).expanduser()


def _digest(*parts: object) -> str:
    return sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()
