"""The scored suite, its version, and the unscored regression tasks."""

from hashlib import sha256
from pathlib import Path

from benchmarks.suite import regression
from benchmarks.suite.tasks import (
    building,
    computing,
    folders,
    investigating,
    operating,
    repairing,
    restructuring,
    searching,
    study,
)
from benchmarks.suite.tasks.task import Task

VERSION = "2"
_STAGES = (study, building, investigating, repairing, operating, restructuring, computing, searching, folders)
SUITE: tuple[Task, ...] = tuple(task for stage in _STAGES for task in stage.TASKS)
REGRESSION: tuple[Task, ...] = regression.TASKS


def task_named(task_id: str) -> Task:
    tasks = {task.id: task for task in (*SUITE, *REGRESSION)}
    if task_id not in tasks:
        raise KeyError(f"no task is named {task_id!r}; there are {', '.join(tasks)}")
    return tasks[task_id]


def digest() -> str:
    """Of all that decides a score: the prompts, fixtures and verifiers in `tasks/`, and which tasks count."""
    sources = [path.read_text(encoding="utf-8") for path in sorted((Path(__file__).parent / "tasks").glob("*.py"))]
    return sha256("\0".join([*(task.id for task in SUITE), *sources]).encode()).hexdigest()[:16]
