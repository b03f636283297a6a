"""What an action answers."""

from base64 import b64encode
from dataclasses import dataclass, field
from typing import Any


class Lasting(str):
    """A note in a receipt that tells of something that `undo` cannot take back."""


@dataclass(frozen=True)
class Image:
    name: str
    media_type: str
    content: bytes = field(repr=False)

    @property
    def base64(self) -> str:
        return b64encode(self.content).decode()


@dataclass(frozen=True)
class Result:
    text: str
    """The reply that a model reads."""
    data: dict[str, Any] = field(default_factory=dict)
    """The same as plain values, for programs: all rows, created ids."""
    change: str | None = None
    """The id that `undo` takes, if anything was written."""
    images: tuple[Image, ...] = ()
    """What `getFiles` was asked to show."""
