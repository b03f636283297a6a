"""Measuring a worker while it runs a task, and killing it at a limit."""

import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from notion_tasks_mcp.sql import limits
from notion_tasks_mcp.sql.limits import MB, Allowance
from notion_tasks_mcp.sql.workers.messages import Start

_SECONDS_BETWEEN_LOOKS = 0.01
# A worker can take this much more between two looks, so it is stopped that far below its limit.
_MEMORY_MARGIN = 64 * MB


class Watch:
    """It has a thread of its own, so that the limits hold however busy the event loop is."""

    def __init__(self, allowance: Allowance) -> None:
        self.seconds = 0.0
        """The processor time that the task has used so far."""
        self.memory_bytes = 0
        self.excess = ""
        """The limit that the worker was killed at, in words."""
        self.has_killed = False
        self.is_cancelled = False
        self._allowance = allowance
        self._most_free_disk = 0
        self._ended = threading.Event()
        self._looking = threading.Lock()

    @contextmanager
    def over(self, start: Start) -> Iterator[None]:
        threading.Thread(target=self._keep_looking, args=(start,), name="SQL worker watch", daemon=True).start()
        try:
            yield
        finally:
            with self._looking:  # so that no kill can hit the worker's next task
                self._ended.set()

    def _keep_looking(self, start: Start) -> None:
        import psutil  # most sessions run no query

        while not (self.has_killed or self._ended.wait(_SECONDS_BETWEEN_LOOKS)):
            with self._looking, suppress(psutil.NoSuchProcess):
                if self._ended.is_set():
                    return
                process = psutil.Process(start.process_id)
                used = process.cpu_times()
                self.seconds = max(used.user + used.system - start.seconds, 0)
                self.memory_bytes = process.memory_info().rss
                self.excess = self._excess()
                if self.excess or self.is_cancelled:
                    self.has_killed = True
                    process.kill()

    def _excess(self) -> str:
        if self.seconds > self._allowance.seconds:
            return f"ran for over {limits.MAX_SECONDS:g} seconds"
        if self.memory_bytes > self._allowance.memory_bytes - _MEMORY_MARGIN:
            return f"needs over {limits.MAX_MEMORY_BYTES // MB} MB of memory"
        if self._disk_taken() > limits.MAX_TEMP_BYTES:
            return f"needs over {limits.MAX_TEMP_BYTES // MB} MB of temporary files"
        return ""

    def _disk_taken(self) -> int:
        """SQLite has no limit for a sort's files, and unlinks them at once, so only the free space shows them."""
        try:
            free = shutil.disk_usage(_temp_folder()).free
        except OSError:
            return 0
        self._most_free_disk = max(self._most_free_disk, free)
        return self._most_free_disk - free


def _temp_folder() -> str:
    """The one that SQLite picks."""
    choices = (os.getenv("SQLITE_TMPDIR"), os.getenv("TMPDIR"), "/var/tmp", "/usr/tmp") if os.name == "posix" else ()
    return next((path for path in choices if path and os.access(path, os.W_OK | os.X_OK)), "") or tempfile.gettempdir()
