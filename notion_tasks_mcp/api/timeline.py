"""Notion's time, made fit for telling which of two readings came first."""

from notion_tasks_mcp.clock import Clock

# A reply's date is cut to the second, so the skew that it shows wavers by about that much.
WAVERING_SECONDS = 3
_TICK = 1e-6


class Timeline:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._latest = 0.0
        self.skew = 0.0
        """Notion's time less ours. It is not known before the first reply."""

    def tick(self) -> float:
        """Our own time, and never the same twice."""
        now = self._clock.time()
        was_set_back = now < self._latest - WAVERING_SECONDS
        self._latest = now if was_set_back else max(now, self._latest + _TICK)
        return self._latest

    def now(self) -> float:
        return self.tick() + self.skew

    def move_past(self, notion_time: float) -> None:
        """Another process has read something at that time, so whatever comes now is later."""
        if notion_time - self.now() < WAVERING_SECONDS:
            self._latest = max(self._latest, notion_time - self.skew)

    def note_skew(self, skew: float) -> None:
        if abs(skew - self.skew) > WAVERING_SECONDS:
            self.skew = skew
