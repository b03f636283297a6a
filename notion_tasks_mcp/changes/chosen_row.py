"""A row that a `where` chose for an edit of several steps, which are all taken or all skipped."""

from dataclasses import dataclass

from notion_tasks_mcp.changes.lookups import RowHint
from notion_tasks_mcp.changes.now import Now
from notion_tasks_mcp.changes.readback import own_author
from notion_tasks_mcp.changes.seen import Seen
from notion_tasks_mcp.errors import shorten


@dataclass(frozen=True)
class ChosenRow:
    """The first of the row's steps carries it. Once that one is sent, the rest follow."""

    id: str
    source_id: str
    seen: Seen
    later_steps: int

    @property
    def hint(self) -> RowHint:
        return RowHint(self.id, self.source_id, self.seen.title, self.seen.columns, self.seen.edited_at)

    async def why_no_longer(self, now: Now, *, in_doubt: bool) -> str | None:
        """Its name and the reason, if it is no longer among the rows that were meant."""
        row = await now.present.page(self.id)
        if row is None or row.in_trash:
            return f'"{shorten(self.seen.title) or "Untitled"}", which is gone'
        if in_doubt and not self.seen.is_unedited(row) and row.edited.by == await own_author(now.session):
            return None  # our first try has landed, and may itself be why the row no longer matches
        return None if await now.still_matches(row, self.seen) else f"{row.label}, which no longer matches"
