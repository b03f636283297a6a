"""Calls as tasks of their own, so that long work can outlast the caller's patience."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable

import anyio

from notion_tasks_mcp.api.activity import Activity
from notion_tasks_mcp.clock import Clock
from notion_tasks_mcp.result import Result

Progress = Callable[[int, int | None, str], Awaitable[None]]
"""Takes the requests made so far, an estimate of their total, and a line for a person."""

RESULT_KEPT_SECONDS = 3600
RESULTS_KEPT = 50
PROGRESS_INTERVAL_SECONDS = 0.2
CLOSING_SECONDS = 10


class Job:
    def __init__(
        self, work: Callable[[Activity], Awaitable[Result]], clock: Clock, on_end: Callable[["Job"], None]
    ) -> None:
        self.activity = Activity(on_update=self._wake)
        self.in_background = False
        self.ended_at: float | None = None
        self.overtaken_by: str | None = None
        """A change that another call made while this one was in the background."""
        self._clock = clock
        self._on_end = on_end
        self._followers = 0
        self._updated = asyncio.Event()
        self._scope = anyio.CancelScope()
        self._outcome: Result | Exception | None = None
        self.task = asyncio.create_task(self._run(work))

    @property
    def was_stopped(self) -> bool:
        return self._scope.cancel_called

    @property
    def is_awaited(self) -> bool:
        return self._followers > 0

    @property
    def has_failed(self) -> bool:
        return isinstance(self._outcome, Exception)

    def stop(self) -> None:
        """A write that is under way is completed and recorded first."""
        self._scope.cancel()

    def result(self) -> Result | None:
        """Raises the work's error. None if it was stopped."""
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome

    async def follow(self, wait: float | None, progress: Progress | None) -> bool:
        """Wait for the end, and tell whether it came in time. A cancelled wait stops work that only it awaited."""
        deadline = math.inf if wait is None else self._clock.time() + wait
        reported, reported_at = 0, 0.0
        self._followers += 1
        try:
            with anyio.move_on_after(wait):
                while self.ended_at is None and max(self._clock.time(), self.activity.paused_until) < deadline:
                    updated, now = self._updated, time.monotonic()
                    if progress and self.activity.requests > reported and now > reported_at + PROGRESS_INTERVAL_SECONDS:
                        reported, reported_at = self.activity.requests, now
                        await progress(reported, self._estimated_requests(), self.activity.progress)
                    await updated.wait()
                if self.in_background and self.ended_at is None:
                    # The caller was told of the pause already, and has come back to wait.
                    await self._clock.sleep(max(deadline - self._clock.time(), 0))
        except BaseException:
            if self._followers == 1:
                self.stop()
            raise
        finally:
            self._followers -= 1
        self.in_background = self.in_background or self.ended_at is None
        return self.ended_at is not None

    def _estimated_requests(self) -> int | None:
        activity = self.activity
        return None if activity.total is None else activity.requests + max(activity.total - activity.done, 0)

    async def _run(self, work: Callable[[Activity], Awaitable[Result]]) -> None:
        try:
            with self._scope:
                self._outcome = await work(self.activity)
        except Exception as error:
            self._outcome = error
        finally:
            self.ended_at = self._clock.time()
            self._on_end(self)
            self._wake()

    def _wake(self) -> None:
        self._updated.set()
        self._updated = asyncio.Event()


class Jobs:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._keys: dict[Job, str] = {}
        """The jobs whose results have yet to be delivered, oldest first."""
        self._running: set[Job] = set()

    @property
    def busy(self) -> bool:
        """Whether work is running, or a result still waits for its caller."""
        self._forget_old_results()
        return bool(self._running or self._keys)

    @property
    def is_at_work(self) -> bool:
        return any(job.ended_at is None for job in self._running)

    def find(self, key: str) -> list[Job]:
        """Those that nobody waits for come first."""
        self._forget_old_results()
        return sorted((job for job in self._keys if self._keys[job] == key), key=lambda job: job.is_awaited)

    def start(self, key: str, work: Callable[[Activity], Awaitable[Result]]) -> Job:
        job = Job(work, self._clock, self._overtake_others)
        self._keys[job] = key
        self._running.add(job)
        job.task.add_done_callback(lambda _: self._running.discard(job))
        return job

    def _overtake_others(self, job: Job) -> None:
        for other in self._keys if job.activity.change else ():
            if other is not job and other.in_background:
                other.overtaken_by = job.activity.change

    def forget(self, job: Job) -> None:
        self._keys.pop(job, None)

    def stop_change(self, change_id: str) -> None:
        for job in self._running:
            if job.activity.change == change_id:
                job.stop()

    async def aclose(self) -> None:
        tasks = [job.task for job in self._running]
        for job in self._running:
            job.stop()
        if tasks:
            _, late = await asyncio.wait(tasks, timeout=CLOSING_SECONDS)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)
        self._keys.clear()

    def _forget_old_results(self) -> None:
        ended = sorted(((job.ended_at, job) for job in self._keys if job.ended_at is not None), key=lambda e: -e[0])
        for age, (at, job) in enumerate(ended):
            if age >= RESULTS_KEPT or at < self._clock.time() - RESULT_KEPT_SECONDS or job.was_stopped:
                del self._keys[job]
