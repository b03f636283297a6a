"""Whose task runs when, so that slow queries neither fill the machine nor hold up quick ones.

Every task begins in the quick lane. One that proves slow moves to the slow lane: as it is if there is room, and
otherwise by being killed, to start again in its turn.
"""

import asyncio
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from weakref import WeakValueDictionary

from anyio.lowlevel import RunVar
from anyio.to_thread import run_sync

from notion_tasks_mcp.sql.limits import Allowance
from notion_tasks_mcp.sql.workers.messages import Task
from notion_tasks_mcp.sql.workers.processes import perform
from notion_tasks_mcp.sql.workers.watch import Watch

WORKERS_PER_LANE = 2
QUICK_SECONDS = 0.25
_SECONDS_BETWEEN_LOOKS = 0.05


class _Lane:
    def __init__(self) -> None:
        self._places = asyncio.Semaphore(WORKERS_PER_LANE)
        self._queues: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    @property
    def has_room(self) -> bool:
        return not self._places.locked()

    async def enter(self, owner: object) -> None:
        """Only one task of each owner waits for a place, so that owners take turns however many tasks they have."""
        async with self._queues.setdefault(id(owner), asyncio.Lock()):
            await self._places.acquire()

    def leave(self) -> None:
        self._places.release()


# The machine is what is shared out, so the lanes serve every workspace of an event loop.
_lanes: RunVar[tuple[_Lane, _Lane]] = RunVar("SQL worker lanes")


async def run_in_worker(task: Task, allowance: Allowance, owner: object) -> Any:
    """Takes the time that the task used from `allowance`. Cancelling this kills the worker."""
    if _lanes.get(None) is None:
        _lanes.set((_Lane(), _Lane()))
    quick, slow = _lanes.get()
    with ExitStack() as quick_place:
        await quick.enter(owner)
        quick_place.callback(quick.leave)
        with _attempt(task, allowance) as (outcome, watch):
            while not outcome.done() and watch.seconds < QUICK_SECONDS:
                await asyncio.wait([outcome], timeout=_SECONDS_BETWEEN_LOOKS)
            if outcome.done():
                return outcome.result()
            if slow.has_room:
                await slow.enter(owner)
                quick_place.close()
                try:
                    return await outcome
                finally:
                    slow.leave()
    await slow.enter(owner)
    try:
        with _attempt(task, allowance) as (outcome, _):
            return await outcome
    finally:
        slow.leave()


@contextmanager
def _attempt(task: Task, allowance: Allowance) -> Iterator[tuple[asyncio.Task[Any], Watch]]:
    """The task under way. If it is unfinished at the end, its worker is killed."""
    watch = Watch(allowance)
    outcome = asyncio.create_task(run_sync(perform, task, watch, abandon_on_cancel=True))
    try:
        yield outcome, watch
    finally:
        watch.is_cancelled = True
        outcome.cancel()
        allowance.seconds -= watch.seconds
