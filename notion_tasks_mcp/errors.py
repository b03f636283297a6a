"""Every error the package raises. A message names the cause and says what to do next.

NotionTasksError
├── InvalidInput        the call is wrong; nothing was written
│   ├── NotFound        no such page, database, person, section or block, or it is not shared
│   └── Ambiguous       several match; the message lists them
├── NotAllowed          outside what the server's settings permit
├── NotionError         Notion refused a request, or could not be reached
│   ├── AuthError       the token is missing, wrong or revoked
│   └── UnknownOutcome  a write got no clear answer, so it may have been saved
└── PartialChange       a write stopped midway; `change` names it for resume or undo
"""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any


class NotionTasksError(Exception):
    """The root of the tree."""


class InvalidInput(NotionTasksError):
    pass


class NotFound(InvalidInput):
    pass


class Ambiguous(InvalidInput):
    pass


class NotAllowed(NotionTasksError):
    pass


class NotionError(NotionTasksError):
    def __init__(self, message: str, *, status: int = 0, code: str = "", details: Mapping[str, Any] | None = None):
        super().__init__(message)
        self.status = status
        self.code = code
        self.details = dict(details or {})


class AuthError(NotionError):
    pass


class UnknownOutcome(NotionError):
    pass


class PartialChange(NotionTasksError):
    def __init__(self, message: str, *, change: str):
        super().__init__(message)
        self.change = change


def internal_error(error: Exception) -> NotionTasksError:
    """For a fault of our own, whose text could quote anything."""
    return NotionTasksError(f"Internal error ({type(error).__name__}); the server's log has the details.")


def shorten(text: str, limit: int = 60) -> str:
    """One line of at most `limit` characters, for quoting in a message."""
    line = " ".join(text[: limit * 8].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def listing(names: Iterable[str], limit: int = 15, separator: str = ", ") -> str:
    every = list(names)
    rest = f"{separator}and {len(every) - limit} more" if len(every) > limit else ""
    return separator.join(every[:limit]) + rest


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def closest(word: str, names: Iterable[str], cutoff: float = 0.6) -> str | None:
    by_folded = {name.casefold(): name for name in names}
    found = get_close_matches(word.casefold()[:200], by_folded, n=1, cutoff=cutoff)
    return by_folded[found[0]] if found else None


def did_you_mean(word: str, names: Iterable[str]) -> str:
    """A sentence with a leading space, or nothing."""
    near = closest(word, names)
    return f' Did you mean "{near}"?' if near else ""
