"""Keeps one token's requests within Notion's rate limits."""

from collections import deque

from notion_tasks_mcp.api.activity import Activity
from notion_tasks_mcp.clock import Clock

QUERIES_PER_SECOND = 3
# The share of each minute's budget that bulk work leaves for short calls.
RESERVED_SHARE = 0.04
# Background work takes at most this share, and only once calls have been quiet for a while.
BACKGROUND_SHARE = 2 / 3
QUIET_SECONDS = 2
# Requests do not all take equally long to reach Notion, so each window is held a little longer than its own.
MINUTE = 60.25
SECOND = 1.05


class Window:
    """The times of recent requests. A sliding window is within Notion's fixed one wherever that starts."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._sent: deque[float] = deque()

    def opens_at(self, limit: int, now: float) -> float:
        while self._sent and self._sent[0] + self._seconds <= now:
            self._sent.popleft()
        return now if len(self._sent) < limit else self._sent[-limit] + self._seconds

    def record(self, now: float) -> None:
        self._sent.append(now)

    def forget_latest(self) -> None:
        if self._sent:
            self._sent.pop()


class Pacer:
    def __init__(self, rate: int, clock: Clock) -> None:
        self._rate = rate
        self._bulk_rate = rate - int(rate * RESERVED_SHARE)
        self._clock = clock
        self._requests = Window(MINUTE)
        self._queries = Window(SECOND)
        self._held_until = 0.0
        self._quiet_from = 0.0

    def hold(self, seconds: float) -> None:
        """Notion asked for a pause, which binds every call on this token."""
        self._held_until = max(self._held_until, self._clock.time() + seconds)

    async def take_turn(self, activity: Activity, *, is_query: bool) -> None:
        while (opens_at := self._opens_at(now := self._clock.time(), activity, is_query)) > now:
            self._keep_background_out(activity, opens_at)
            activity.pause(opens_at)
            await self._clock.sleep(max(opens_at - now, 0.001))
        self._keep_background_out(activity, now)
        if self._rate:
            self._requests.record(now)
            if is_query:
                self._queries.record(now)

    def give_turn_back(self) -> None:
        """For a write that was not sent after all."""
        self._requests.forget_latest()

    def _keep_background_out(self, activity: Activity, sends_at: float) -> None:
        if not activity.is_background:
            self._quiet_from = max(self._quiet_from, sends_at + QUIET_SECONDS)

    def _rate_for(self, activity: Activity) -> int:
        if activity.is_background:
            return max(int(self._rate * BACKGROUND_SHARE), 1)
        return self._bulk_rate if activity.is_bulk else self._rate

    def _opens_at(self, now: float, activity: Activity, is_query: bool) -> float:
        held_until = max(self._held_until, self._quiet_from) if activity.is_background else self._held_until
        if not self._rate:
            return held_until
        return max(
            held_until,
            self._requests.opens_at(self._rate_for(activity), now),
            self._queries.opens_at(QUERIES_PER_SECOND, now) if is_query else now,
        )
