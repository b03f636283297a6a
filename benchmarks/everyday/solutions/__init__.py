"""Scripted solutions, each named as its request. They show that a request can be met, not how few calls it takes.

Each takes `slip`. With it, the solution makes one plausible mistake.
"""

from functools import partial
from typing import Literal

from benchmarks.everyday.solutions import first, second
from benchmarks.suite import Solution


def solution_for(task_id: str, kind: Literal["ours", "wrong"] = "ours") -> Solution:
    for module in (first, second):
        if solution := getattr(module, task_id.replace("-", "_"), None):
            return partial(solution, slip=kind == "wrong")
    raise KeyError(f"no everyday request is named {task_id!r}")
