"""What an action answers."""

from dataclasses import dataclass, field
from typing import Any


class Lasting(str):
    """A note in a receipt that tells of something that `undo` cannot take back."""


@dataclass(frozen=True)
class Result:
    text: str
    """The reply that a model reads."""
    data: dict[str, Any] = field(default_factory=dict)
    """The same as plain values, for programs: all rows, created ids."""
    change: str | None = None
    """The id that `undo` takes, if anything was written."""
