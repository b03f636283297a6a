"""What one call is doing, for whoever waits on it."""

from collections.abc import Callable
from dataclasses import dataclass

# A call that has made this many requests yields to shorter ones.
BULK_AFTER_REQUESTS = 20


@dataclass
class Activity:
    requests: int = 0
    done: int = 0
    total: int | None = None
    unit: str = "requests"
    paused_until: float = 0
    """When the rate limit next lets it send."""
    change: str | None = None
    is_unheard: bool = False
    """Its caller has stopped waiting, so the same call again means this one."""
    repeat_resumes: bool = False
    """A fault stopped it midway, so the same call again must carry on and not start over."""
    is_background: bool = False
    """Nobody waits for it, so it takes only the requests that calls leave unused."""
    recalled: int = 0
    """How many listings of blocks the mirror has given in place of Notion."""
    has_lost_the_mirror: Callable[[], bool] = lambda: False
    """Whether a mirror that it brought up to date has been emptied since."""
    on_update: Callable[[], None] = lambda: None

    @property
    def is_bulk(self) -> bool:
        return self.requests >= BULK_AFTER_REQUESTS

    @property
    def progress(self) -> str:
        if self.total is not None:
            return f"{self.done} of {self.total} {self.unit}"
        return f"{self.done or self.requests} {self.unit}"

    def report(self, done: int, total: int | None, unit: str) -> None:
        self.done, self.total, self.unit = done, total, unit
        self.on_update()

    def count_request(self) -> None:
        self.requests += 1
        self.on_update()

    def pause(self, until: float) -> None:
        self.paused_until = until
        self.on_update()
