"""Scripted solutions, each named as its task. They import nothing from the tasks or the emulator."""

from typing import Literal

from benchmarks.suite.playing import Solution
from benchmarks.suite.solutions import ours, wrong

Kind = Literal["ours", "wrong"]

OFFICIAL_CANNOT = {"import-table": "it cannot create a database"}
_MODULES = {"ours": ours, "wrong": wrong}


def solution_for(task_id: str, kind: Kind = "ours") -> Solution:
    solution: Solution | None = getattr(_MODULES[kind], task_id.replace("-", "_"), None)
    if solution is None:
        raise KeyError(f"the task {task_id!r} has no solution of the kind {kind!r}")
    return solution
