"""What a worker and its parent send each other, as pickles."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Task:
    function: str
    """As `module:name` inside the `sql` package, so that the parent need not import the parser to name it."""
    arguments: tuple[Any, ...]


@dataclass(frozen=True)
class Start:
    process_id: int
    """In a virtual environment on Windows, the process that the parent started is only a launcher of this one."""
    seconds: float
    """The processor time that the worker had used before."""


@dataclass(frozen=True)
class Outcome:
    value: Any = None
    error: Exception | None = None
