"""One look at the workspace, against which steps are confirmed just before they are sent."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import anyio

from notion_tasks_mcp.changes.authorship import Authorship
from notion_tasks_mcp.changes.condition import Condition
from notion_tasks_mcp.changes.edit_times import EditTimes, edited_from
from notion_tasks_mcp.changes.lookups import BlockLookup
from notion_tasks_mcp.changes.present import Present
from notion_tasks_mcp.changes.readback import own_author
from notion_tasks_mcp.changes.seen import Seen
from notion_tasks_mcp.notion.content import LiveContent
from notion_tasks_mcp.notion.objects import Item, Page
from notion_tasks_mcp.query.changing import RowChange
from notion_tasks_mcp.rows.keys import key_of


@dataclass
class Background:
    """What all the looks of one run of a stage share."""

    read_at: float
    """Notion's time when the plan began to read."""
    is_resumed: bool
    is_first_format: bool
    removes_sources: Callable[[], bool]
    """Whether a step that is still to come removes something of which the plan writes a copy."""
    condition: Condition | None
    relinked: set[str]
    """The rows that the stage's own steps link or unlink."""
    matching: set[str] | None = None
    """The rows that met the condition when it was last tested."""
    long_parents: set[str] = field(default_factory=set)
    rows_by_key: defaultdict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    """By data source, the rows that were edited since the plan, under their keys as an upsert compares them."""
    keys_read_at: dict[str, float] = field(default_factory=dict)


class Now:
    """`authorship` is given in an undo, and knows what the change that is being undone wrote."""

    def __init__(
        self, background: Background, present: Present, blocks: BlockLookup, authorship: Authorship | None
    ) -> None:
        self.background = background
        self.present = present
        self.blocks = blocks
        self.authorship = authorship
        self.session = present.session
        self.edits = EditTimes(present, background.read_at, background.read_at)
        self.follows_a_refusal = False
        self._has_tested = False
        self._changes: dict[str, RowChange] | None = None
        self._has_read_keys: set[str] = set()
        self._lock = anyio.Lock()

    @property
    def is_undo(self) -> bool:
        return self.authorship is not None

    async def still_matches(self, row: Item, seen: Seen | None) -> bool:
        """A row that is just as it was read is not tested again, unless the plan is from an earlier run."""
        background = self.background
        if background.condition is None:
            return True
        if seen and row.id in background.relinked and await self._is_only_relinked(row, seen):
            return True
        is_the_same = seen is not None and seen.is_all_the_same(row)
        if is_the_same and not background.is_resumed:
            return True
        async with self._lock:
            if background.matching is None or not (is_the_same or self._has_tested):
                background.matching, self._has_tested = await background.condition.matching(self.session), True
        return row.id in background.matching

    async def _is_only_relinked(self, row: Item, seen: Seen) -> bool:
        """Our own links change its relations and edit time, and must not take it out of the rows that were chosen."""
        if not seen.has_its_values(row):
            return False
        return row.edited.by == seen.edited_by or await own_author(self.session) in (None, row.edited.by)

    async def has_other_inputs(self, row: Item, seen: Seen) -> bool:
        """Whether someone has changed a value that the plan read. Our own links do not count."""
        if seen.has_all_its_values(row):
            return False
        return not (row.id in self.background.relinked and await self._is_only_relinked(row, seen))

    async def change_of(self, row_id: str) -> RowChange | None:
        """What the plan's UPDATE would write to the row now."""
        condition = self.background.condition
        async with self._lock:
            if self._changes is None:
                self._changes = await condition.changes(self.session) if condition else {}
        return self._changes.get(row_id)

    async def row_with_key(self, source_id: str, key: dict[str, str]) -> Page | None:
        """One that someone has added, or given that key, since the plan."""
        background = self.background
        known = background.rows_by_key[source_id]
        if source_id not in self._has_read_keys:
            since, started = background.keys_read_at.get(source_id, background.read_at), self.session.api.notion_time()
            reader = LiveContent(self.session.api).rows_and_archive(source_id, list(key), "included")
            async for rows in reader.batches(edited_from(since)):
                known |= {str(key_of(Page(row), key)): row["id"] for row in rows}
            background.keys_read_at[source_id] = started
            self._has_read_keys.add(source_id)
        row = await self.session.objects.page(known[str(key)]) if str(key) in known else None
        return row if row and not row.in_trash and key_of(row, key) == key else None
