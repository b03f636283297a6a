"""Notion's limits on one connection's pace."""

import math
from collections import deque

from .faults import rate_limited

WINDOW = 60
STANDARD_LIMIT = 180
QUERIES_PER_SECOND = 3
_TOLERANCE = 0.001  # a client that waits exactly long enough must not lose to rounding


class Allowance:
    """One token's use of its fixed window, and its latest queries."""

    def __init__(self) -> None:
        self._window_end = -math.inf
        self._used = 0
        self._queries: deque[float] = deque(maxlen=QUERIES_PER_SECOND)

    def spend(self, now: float, limit: int, *, is_query: bool) -> None:
        if now >= self._window_end - _TOLERANCE:
            self._window_end, self._used = now + WINDOW, 0
        if self._used >= limit:
            raise rate_limited(min(WINDOW, math.ceil(self._window_end - now)))
        if is_query:
            if len(self._queries) == QUERIES_PER_SECOND and now - self._queries[0] < 1 - _TOLERANCE:
                raise rate_limited(1)
            self._queries.append(now)
        self._used += 1
