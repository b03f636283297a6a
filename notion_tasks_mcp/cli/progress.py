"""Progress on standard error, so that standard output holds only the result."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from notion_tasks_mcp.changes.jobs import Progress

BAR_WIDTH = 30
CLEAR_LINE = "\r\033[K"
SECONDS_BETWEEN_LINES = 5


@contextmanager
def shown_progress(*, in_logs: bool) -> Iterator["Progress | None"]:
    """A bar on a terminal. Anywhere else it is a line now and then with `in_logs`, and otherwise nothing."""
    if not sys.stderr.isatty():
        yield _Lines() if in_logs else None
        return
    try:
        yield _draw_bar
    finally:
        print(CLEAR_LINE, end="", file=sys.stderr, flush=True)


async def _draw_bar(done: int, total: int | None, message: str) -> None:
    bar = f"[{'#' * (BAR_WIDTH * done // total):<{BAR_WIDTH}}] " if total else ""
    print(f"{CLEAR_LINE}{bar}{message}", end="", file=sys.stderr, flush=True)


class _Lines:
    def __init__(self) -> None:
        self._printed_at = time.monotonic()

    async def __call__(self, done: int, total: int | None, message: str) -> None:
        if time.monotonic() - self._printed_at >= SECONDS_BETWEEN_LINES:
            self._printed_at = time.monotonic()
            print(message, file=sys.stderr, flush=True)
