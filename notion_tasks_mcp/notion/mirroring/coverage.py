"""How complete and how old the mirror is, for the reply of a call that has used it."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import counted
from notion_tasks_mcp.notion.mirroring.proofs import TRUSTED_SECONDS

READING_GOES_ON = "; reading goes on, so repeat the call for more."


@dataclass(frozen=True)
class Coverage:
    top: str | None
    """The page or database that it concerns, with all below it. None is the whole workspace."""
    pages: int
    """Pages, rows and databases found so far."""
    unread: int
    """Those of them whose body was wanted and is missing, or may have changed."""
    is_listed: bool
    """False while Notion's search has yet to be read as far as it must."""
    as_of: float
    """Whatever happened before this time is in the mirror. So are later edits, once Notion's search lists them."""
    age: float
    """Seconds from then to the start of this refresh. 0 if every page was checked during it."""
    left_out: tuple[str, ...]
    """A sentence for each thing that is never read, such as the archived rows of a database."""
    body_age: float = 0
    """Seconds since the oldest body was read."""
    goes_on: bool = False
    is_full: bool = False

    @property
    def is_complete(self) -> bool:
        return self.is_listed and not self.unread

    @property
    def notes(self) -> list[str]:
        """What the reply must say. Nothing if the mirror is complete, recent, and was checked just now."""
        notes = list(self.left_out)
        if not self.is_complete:
            notes.append(
                f"Read {self.pages - self.unread} of the {counted(self.pages, 'page')} found so far{self._why}"
            )
        if self.age > 0:
            notes.append(
                f"Pages were last checked one by one {time_span(self.age)} ago. Since then only changes that Notion's "
                "search lists are included; fresh:true reads all again."
            )
        if self.body_age > max(self.age, TRUSTED_SECONDS):
            notes.append(
                f"Unedited pages were read up to {time_span(self.body_age)} ago, so a subpage that was shared since "
                "can be missing; fresh:true reads them again."
            )
        return notes

    @property
    def data(self) -> Json:
        as_of = datetime.fromtimestamp(self.as_of, UTC).isoformat(timespec="seconds")
        return {"pages": self.pages, "unread": self.unread, "complete": self.is_complete, "asOf": as_of}

    @property
    def _why(self) -> str:
        if self.is_full:
            return ": the mirror is full. Name a page to look under."
        return READING_GOES_ON if self.goes_on else "."


def time_span(seconds: float) -> str:
    if seconds < 2 * 3600:
        return counted(math.ceil(seconds / 60), "minute")
    if seconds < 48 * 3600:
        return counted(math.ceil(seconds / 3600), "hour")
    return counted(math.ceil(seconds / 86400), "day")
