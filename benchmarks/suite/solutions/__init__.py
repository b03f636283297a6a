"""Scripted solutions, each named as its task. They import nothing from the tasks or the emulator."""

from typing import Literal

from benchmarks.suite.playing import Solution
from benchmarks.suite.solutions import official_pages, official_tables, ours, wrong

Kind = Literal["ours", "wrong", "official"]

OFFICIAL_CANNOT = {
    "import-table": "it cannot create a database",
    "import-folder": "it reads no files",
    "update-from-file": "it reads no files",
}
_MODULES = {"ours": [ours], "wrong": [wrong], "official": [official_pages, official_tables]}


def solution_for(task_id: str, kind: Kind = "ours") -> Solution:
    for module in _MODULES[kind]:
        solution: Solution | None = getattr(module, task_id.replace("-", "_"), None)
        if solution is not None:
            return solution
    raise KeyError(f"the task {task_id!r} has no solution of the kind {kind!r}")
