"""Starting workers, handing them tasks, and keeping them for the next. Everything here blocks."""

import atexit
import os
import pickle
import subprocess
import sys
from contextlib import suppress
from typing import Any

from notion_tasks_mcp.errors import InvalidInput, NotionTasksError
from notion_tasks_mcp.sql.limits import MB, over_limit
from notion_tasks_mcp.sql.workers.messages import Outcome, Task
from notion_tasks_mcp.sql.workers.watch import Watch

# multiprocessing and anyio.to_process would import the host program's __main__ again, with whatever that does.
_PROGRAM = """
import sys
parent_id, *sys.path[:] = sys.argv[1:]
from notion_tasks_mcp.sql.workers.child import serve
serve(int(parent_id))
"""
_NO_CONSOLE_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)
# A process seldom gives memory back, and what it holds would count against the next query.
_LARGEST_KEPT = 100 * MB
_PIPE_ERRORS = (EOFError, OSError, pickle.UnpicklingError)


class _Worker:
    def __init__(self) -> None:
        self._zone = os.getenv("TZ")
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _PROGRAM, str(os.getpid()), *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                creationflags=_NO_CONSOLE_WINDOW,
            )
        except OSError as error:
            raise _cannot_start(str(error)) from None

    @property
    def is_usable(self) -> bool:
        """A worker reads dates in the time zone that it was started in."""
        return self._process.poll() is None and self._zone == os.getenv("TZ")

    def perform(self, task: Task, watch: Watch) -> Outcome:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        try:
            pickle.dump(task, requests)
            requests.flush()
            start = pickle.load(replies)
        except _PIPE_ERRORS:
            raise _cannot_start("it ended at once") from None
        try:
            with watch.over(start):
                outcome: Outcome = pickle.load(replies)
        except _PIPE_ERRORS:
            if watch.excess:
                raise over_limit(f"The query {watch.excess}") from None
            raise over_limit("The query's process ended early, perhaps for lack of memory or time") from None
        return outcome

    def end(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()


# Workers hold no token and no rows between tasks, so all workspaces share them.
_idle: list[_Worker] = []


def perform(task: Task, watch: Watch) -> Any:
    """Returns what the task's function returns, or raises what it raises."""
    worker = _idle_worker() or _Worker()
    try:
        outcome = worker.perform(task, watch)
    except RecursionError:  # from pickling
        worker.end()
        raise InvalidInput("The SQL is nested too deeply.") from None
    except BaseException:
        worker.end()
        raise
    if watch.has_killed or watch.memory_bytes > _LARGEST_KEPT:
        worker.end()
    else:
        _idle.append(worker)
    if outcome.error:
        raise outcome.error
    return outcome.value


def _idle_worker() -> _Worker | None:
    with suppress(IndexError):  # another thread may take the last one at any moment
        while not (worker := _idle.pop()).is_usable:
            worker.end()
        return worker
    return None


@atexit.register
def _end_idle_workers() -> None:
    while worker := _idle_worker():
        worker.end()


def _cannot_start(cause: str) -> NotionTasksError:
    return NotionTasksError(f'Queries run in a second Python process, but "{sys.executable}" did not start: {cause}.')
