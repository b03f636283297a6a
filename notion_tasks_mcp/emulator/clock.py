"""Real and virtual time."""

import asyncio
import heapq
import itertools
import math
import time
from typing import Protocol

import anyio

DEFAULT_START = 1_803_891_600.0  # Monday 2027-03-01, 09:00 UTC
# Turns of the event loop after which time moves on although some task is still busy.
MAX_BUSY_TURNS = 100_000
# For event loops that do not show their queue of ready callbacks.
BLIND_TURNS = 200


class Clock(Protocol):
    def time(self) -> float: ...

    async def sleep(self, seconds: float) -> None: ...


class RealClock:
    def time(self) -> float:
        return time.time()

    async def sleep(self, seconds: float) -> None:
        await anyio.sleep(seconds)


class VirtualClock:
    """A clock for asyncio that jumps to the earliest sleeper's deadline once no task can run."""

    def __init__(self, start: float = DEFAULT_START) -> None:
        self._now = start
        self._arrivals = itertools.count()
        self._sleepers: dict[asyncio.AbstractEventLoop, list[tuple[float, int, asyncio.Future[None]]]] = {}

    def time(self) -> float:
        return self._now

    def advance(self, seconds: float) -> None:
        self._now += seconds

    async def sleep(self, seconds: float) -> None:
        if seconds <= 0:
            await asyncio.sleep(0)
            return
        loop = asyncio.get_running_loop()
        if loop not in self._sleepers:
            self._sleepers[loop] = []
            loop.call_soon(self._jump_when_settled, loop, 0)
        # A wait below the precision of the epoch must still pass, or `while now < t` would never end.
        deadline = max(self._now + seconds, math.nextafter(self._now, math.inf))
        woken = loop.create_future()
        heapq.heappush(self._sleepers[loop], (deadline, next(self._arrivals), woken))
        await woken

    def _jump_when_settled(self, loop: asyncio.AbstractEventLoop, turns: int) -> None:
        sleepers = self._sleepers[loop]
        while sleepers and sleepers[0][2].done():
            heapq.heappop(sleepers)
        if not sleepers:
            del self._sleepers[loop]
            return
        is_busy = getattr(loop, "_ready", turns < BLIND_TURNS)
        if not is_busy or turns >= MAX_BUSY_TURNS:
            self._now, turns = max(self._now, sleepers[0][0]), 0
        while sleepers and sleepers[0][0] <= self._now:
            woken = heapq.heappop(sleepers)[2]
            if not woken.done():
                woken.set_result(None)
        loop.call_soon(self._jump_when_settled, loop, turns + 1)


def sleep_blocking(clock: Clock, seconds: float) -> None:
    """Let time pass outside an event loop."""
    if seconds > 0:
        getattr(clock, "advance", time.sleep)(seconds)
