"""Plays one scenario with a person acting at one moment of it, and records what became of their work."""

import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any, Literal

import anyio.lowlevel
import httpx

from benchmarks.fault_testing.acts import Work
from benchmarks.fault_testing.collisions import Collision, build
from benchmarks.fault_testing.person import NotThere, Person, Scene
from benchmarks.fault_testing.scenarios import Scenario, write_files
from benchmarks.rig import workspace_on
from notion_tasks_mcp import NotionTasksError, PartialChange, Workspace
from notion_tasks_mcp.emulator import Emulator, Fault, VirtualClock

MINUTE = 60
# An outage that lasts until the call has given up.
ENDLESS = 10**6


class Moment(Enum):
    """When the person acts. The value is completed by a request's number."""

    IN_CALL = "after request {} of the call"
    BEFORE_RESUME = "between a stop at request {} and resume"
    BEFORE_REPEAT = "between a stop at request {} and the same call"
    BEFORE_UNDO_OF_STOP = "between a stop at request {} and undo"
    IN_UNDO = "after request {} of undo"
    """Request 0 is the time between the finished change and its undo."""


@dataclass(frozen=True)
class Trial:
    scenario: Scenario
    collision: Collision
    moment: Moment
    nth: int
    stops: Literal["before", "after"] = "before"
    """Whether the outage begins before or after the nth request is saved."""

    def __str__(self) -> str:
        request = f"{self.nth} (saved)" if self.stops == "after" else self.nth
        return f"{self.scenario.name}: a person {self.collision.act.name} {self.moment.value.format(request)}"


@dataclass(frozen=True)
class Reply:
    text: str
    error: NotionTasksError | None
    scene: Scene
    """The workspace once the reply has come."""
    writes: list[bool]
    """For each request that the call made, whether it was a write."""


@dataclass
class Record:
    work: Work | None = None
    """None if the person found nothing to act on."""
    before_work: Scene | None = None
    stopped_midway: bool = False
    reply: Reply | None = None
    """Of the call that ran beside the person, or next after them."""
    undos: list[Reply] = field(default_factory=list)
    """Of undoing, afterwards, all that `reply` did."""


class _Interrupting(httpx.AsyncBaseTransport):
    """Calls `after_answer` when a request has been answered and before any other can arrive.

    The emulator's own transport yields before it answers, so a write that the product had sent before the person
    acted could land after them. That is the race of one round trip, which no client can close.
    """

    def __init__(self, emulator: Emulator, after_answer: Callable[[], None]) -> None:
        self._inner = emulator.transport()
        self._after_answer = after_answer

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        await request.aread()
        try:
            return self._inner.handle_request(request)
        finally:
            self._after_answer()
            await anyio.lowlevel.checkpoint()


class _Stage:
    """A workspace, a person in it, and a journal that outlives a restart."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._clock = VirtualClock()
        self.emulator = Emulator(self._clock)
        build(self.emulator)
        self._clock.advance(10 * MINUTE)
        self._person = Person(self.emulator)
        self._cue: tuple[int, Collision] | None = None
        self._earlier_changes: list[str] = []
        self.record = Record()

    def start(self) -> AbstractAsyncContextManager[Workspace]:
        client = httpx.AsyncClient(transport=_Interrupting(self.emulator, self._act_on_cue))
        return workspace_on(self.emulator, http_client=client, state_dir=self._folder / "state", files=self._folder)

    def prepare(self, scenario: Scenario) -> None:
        if scenario.meanwhile:
            scenario.meanwhile(self.emulator, self._folder)
            self._person.at_start = self._person.look()

    def act(self, collision: Collision) -> None:
        self.record.before_work = self._person.look()
        try:
            self.record.work = collision.act.do(self._person)
        except NotThere:
            return
        assert self.record.work.stands(Scene(self.emulator)), "the act itself left no trace"
        self._clock.advance(MINUTE)

    def act_after(self, nth: int, collision: Collision) -> None:
        """Have the person act after the nth request of the next call, or at once if that is 0."""
        if nth == 0:
            self.act(collision)
        else:
            self._cue = nth, collision

    def _act_on_cue(self) -> None:
        if self._cue and self._cue[0] == len(self.emulator.log):
            collision, self._cue = self._cue[1], None
            self.act(collision)

    async def call(self, notion: Workspace, action: str, params: dict[str, Any]) -> Reply:
        self.emulator.log.clear()
        try:
            text, error = (await notion.run(action, params)).text, None
        except NotionTasksError as raised:
            text, error = str(raised), raised
        self._cue = None
        self.emulator.faults.clear()
        return Reply(text, error, Scene(self.emulator), [entry.is_write for entry in self.emulator.log])

    async def new_changes(self, notion: Workspace) -> list[str]:
        """The changes that the journal has gained since this was last asked, newest first."""
        every = [change["id"] for change in (await notion.run("getChanges")).data["changes"]]
        new = [change for change in every if change not in self._earlier_changes]
        self._earlier_changes = every
        return new

    async def undo(self, notion: Workspace, changes: list[str]) -> list[Reply]:
        return [await self.call(notion, "undo", {"change": change}) for change in changes]


@asynccontextmanager
async def _staged(scenario: Scenario) -> AsyncIterator[tuple[_Stage, Workspace]]:
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder))
        stage = _Stage(Path(folder))
        async with stage.start() as notion:
            if scenario.after:
                await notion.run(scenario.after.action, scenario.after.params)
                await stage.new_changes(notion)
            stage.prepare(scenario)
            yield stage, notion


@dataclass(frozen=True)
class Undisturbed:
    """Whether each request is a write, when nobody else is at work."""

    call: list[bool]
    undo: list[bool] | None


async def play_undisturbed(scenario: Scenario) -> Undisturbed:
    async with _staged(scenario) as (stage, notion):
        reply = await stage.call(notion, scenario.action, scenario.params)
        assert reply.error is None, f"{scenario.name} fails with nobody else at work: {reply.text}"
        undos = await stage.undo(notion, await stage.new_changes(notion)) if scenario.undoable else []
    return Undisturbed(reply.writes, undos[0].writes if undos else None)


async def play(trial: Trial) -> Record:
    async with _staged(trial.scenario) as (stage, notion):
        if trial.moment is Moment.IN_CALL:
            await _in_call(trial, stage, notion)
        elif trial.moment is Moment.IN_UNDO:
            await _in_undo(trial, stage, notion)
        else:
            await _after_stop(trial, stage, notion)
    return stage.record


async def _in_call(trial: Trial, stage: _Stage, notion: Workspace) -> None:
    stage.act_after(trial.nth, trial.collision)
    stage.record.reply = await stage.call(notion, trial.scenario.action, trial.scenario.params)
    if stage.record.work:
        stage.record.undos = await stage.undo(notion, await stage.new_changes(notion))


async def _in_undo(trial: Trial, stage: _Stage, notion: Workspace) -> None:
    await notion.run(trial.scenario.action, trial.scenario.params)
    [change] = await stage.new_changes(notion)
    stage.act_after(trial.nth, trial.collision)
    [stage.record.reply] = await stage.undo(notion, [change])
    if stage.record.work:
        stage.record.undos = await stage.undo(notion, await stage.new_changes(notion))


async def _after_stop(trial: Trial, stage: _Stage, notion: Workspace) -> None:
    scenario, record = trial.scenario, stage.record
    stage.emulator.faults.append(Fault(nth=trial.nth, kind="drop", when=trial.stops))
    stage.emulator.faults.append(Fault(nth=trial.nth + 1, kind="drop", times=ENDLESS))
    stop = await stage.call(notion, scenario.action, scenario.params)
    record.stopped_midway = isinstance(stop.error, PartialChange)
    changes = await stage.new_changes(notion)
    if stop.error is None or not changes:
        return
    stage.act(trial.collision)
    if record.work is None:
        return
    if trial.moment is Moment.BEFORE_REPEAT:
        record.reply = await stage.call(notion, scenario.action, scenario.params)
        record.undos = await stage.undo(notion, [*await stage.new_changes(notion), changes[-1]])
        return
    async with stage.start() as restarted:
        if trial.moment is Moment.BEFORE_RESUME:
            record.reply = await stage.call(restarted, "resume", {"change": changes[-1]})
            record.undos = await stage.undo(restarted, [*await stage.new_changes(restarted), changes[-1]])
        else:
            [record.reply] = await stage.undo(restarted, changes[-1:])
