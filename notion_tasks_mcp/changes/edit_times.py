"""Telling by edit times whether someone has worked on something whose content we never read."""

from collections.abc import Callable
from datetime import datetime

from notion_tasks_mcp.changes.present import Present
from notion_tasks_mcp.changes.readback import own_author, start_of_minute
from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.identity import is_unchanged, subpages_in
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.notion.content import LiveContent
from notion_tasks_mcp.notion.objects import Database, Item, Page, Source


class EditTimes:
    """Looks for edits from `since` on. Up to `until` an edit may be our own, so only another editor shows.

    `is_written_later` tells the objects that our own later changes wrote to.
    """

    def __init__(
        self, present: Present, since: float, until: float, is_written_later: Callable[[str], bool] = lambda _: False
    ) -> None:
        self._present = present
        self._session = present.session
        self._since = since
        self._until = until
        self._is_written_later = is_written_later

    async def is_worked_on(self, item: Item) -> bool:
        """The item itself, or anything below it."""
        return await self.is_edited(item) or await self.is_edited_inside(item)

    async def has_block_changed(self, expected: Block, block: Block) -> bool:
        """Blocks are compared by content at every depth, and the subpages among them by their times."""
        await self._present.fill([block])
        known = {inner.id: inner for inner in walk([expected], mirrors=False)}
        for inner in walk([block], mirrors=False):
            if inner.id not in known or not is_unchanged(known[inner.id], inner):
                return True
        for subpage in subpages_in([block]):
            item = await self._session.objects.get(subpage.object_kind, str(subpage.id))
            if item and await self.is_worked_on(item):
                return True
        return False

    async def is_edited(self, item: Item, usual_editor: str | None = None) -> bool:
        edited = item.edited
        if edited.at is None or edited.at < datetime.fromisoformat(start_of_minute(self._since)):
            return False
        is_later = edited.at.timestamp() > self._until + 1
        if is_later and not self._is_written_later(item.id):
            return True
        if not is_later and edited.by in (None, usual_editor):
            return False
        bot = await own_author(self._session)
        return is_later if bot is None else edited.by != bot

    async def is_edited_inside(self, item: Item, usual_editor: str | None = None) -> bool:
        """Whether any page, schema or row below a page or database is. The subpages of rows are not opened."""
        usual_editor = usual_editor or item.edited.by
        objects = self._session.objects
        inside: list[Item | None] = []
        if isinstance(item, Source):
            reader = LiveContent(self._session.api).rows_and_archive(item.id, (), "included")
            batches = reader.batches(edited_from(self._since))
            inside = [Page(row) async for rows in batches for row in rows]
        elif isinstance(item, Database):
            sources = [await objects.source(source["id"]) for source in item.sources]
            inside = [source for source in sources if source and source.database_id == item.id]
        elif isinstance(item, Page) and not item.source_id:
            blocks = await self._present.subpages(item.id)
            inside = [await objects.get(block.object_kind, str(block.id)) for block in blocks]
        for inner in filter(None, inside):
            if await self.is_edited(inner, usual_editor) or await self.is_edited_inside(inner, usual_editor):
                return True
        return False


def edited_from(time: float) -> Json:
    return {"timestamp": "last_edited_time", "last_edited_time": {"on_or_after": start_of_minute(time)}}
