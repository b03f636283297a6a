"""The program of a worker. It keeps nothing between two tasks, so killing it loses only the present one.

For each `Task` on its input it writes two pickles: a `Start` as the work begins, and then an `Outcome`.
"""

import faulthandler
import os
import pickle
import pkgutil
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from typing import BinaryIO

import psutil

from notion_tasks_mcp.errors import InvalidInput, NotionTasksError
from notion_tasks_mcp.sql.workers.messages import Outcome, Start, Task

_SECONDS_BETWEEN_LOOKS = 0.5
_SECONDS_UNTIL_GIVING_UP = 120


def serve(parent_id: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which decides what stops
    threading.Thread(target=_end_with, args=(parent_id,), daemon=True).start()
    sys.stdout = sys.stderr  # a stray print would corrupt a reply
    with suppress(EOFError, OSError, pickle.UnpicklingError), open(1, "wb") as replies:
        while True:
            _answer(pickle.load(sys.stdin.buffer), replies)
    os._exit(0)  # an ordinary exit would complain of the broken pipe


def _end_with(parent_id: int) -> None:
    """An idle worker sees its input close when the parent ends. This ends a busy one."""
    with suppress(psutil.NoSuchProcess), open(os.devnull, "w") as nowhere:
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            # A function in C that holds the interpreter's lock would stop this loop, but not this timer.
            faulthandler.dump_traceback_later(_SECONDS_UNTIL_GIVING_UP, file=nowhere, exit=True)
            time.sleep(_SECONDS_BETWEEN_LOOKS)
    os._exit(0)


def _answer(task: Task, replies: BinaryIO) -> None:
    function = pkgutil.resolve_name(f"notion_tasks_mcp.sql.{task.function}")
    _send(Start(os.getpid(), time.process_time()), replies)
    try:
        outcome = Outcome(function(*task.arguments))
    except NotionTasksError as error:
        outcome = Outcome(error=error)
    except RecursionError:
        outcome = Outcome(error=InvalidInput("The SQL is nested too deeply."))
    except Exception:
        outcome = Outcome(error=RuntimeError(f"{task.function} failed in its worker:\n{traceback.format_exc()}"))
    _send(outcome, replies)


def _send(message: object, replies: BinaryIO) -> None:
    pickle.dump(message, replies)
    replies.flush()
