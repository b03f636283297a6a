"""Walking a tree that the mirror holds already. One reading of search then vouches for a hundred pages at a time.

A page is taken from the mirror only if Notion has shown it and each of its subpages during this call, with the edit
times that they had. Any other is read. What remains in doubt is a new subpage that search does not list, in a page
whose edit time it did not move.
"""

import json
from datetime import datetime

from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.identity import subpages_in
from notion_tasks_mcp.errors import counted
from notion_tasks_mcp.mirror.records import StoredPage, is_settled
from notion_tasks_mcp.notion.mirroring.changes import follow_search
from notion_tasks_mcp.notion.mirroring.coverage import time_span
from notion_tasks_mcp.notion.mirroring.proofs import TRUSTED_SECONDS, keeps_its_children
from notion_tasks_mcp.notion.session import Session

# Fewer pages are simply read, which takes a few seconds and leaves no doubt.
FEWEST_PAGES = 20
# Search is read for at most one request for each so many pages that it could spare.
PAGES_PER_SEARCH = 5

_SPARABLE = """with recursive below (id, depth) as (
    select value, 0 from json_each(:tops)
    union select pages.id, depth + 1 from pages join below on parent = below.id where depth + 1 < :depth)
select count(*), total(checked_at < :began_at) from pages join below using (id) where kind = 'page' and body_at"""


class Survey:
    """One call's. It is made before the call's first request, and used once the root is known."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._began = session.api.timeline.tick()
        self._is_worthwhile = False
        self._read_at: list[float] = []
        """Of each body that came from the mirror."""

    @property
    def _began_at(self) -> float:
        return self._began + self._session.api.timeline.skew

    @property
    def notes(self) -> list[str]:
        if not self._read_at:
            return []
        age = time_span(max(self._began_at - min(self._read_at), 1))
        return [
            f"{counted(len(self._read_at), 'page')} came from the mirror, read up to {age} ago and unchanged according "
            "to Notion's search, which can lag or miss a new page; fresh:true reads all again."
        ]

    async def look_over(self, top_ids: list[str], depth: int) -> None:
        session = self._session
        if session.wants_fresh:
            return
        values = {"tops": json.dumps(top_ids), "depth": depth, "began_at": self._began_at}
        counts = session.mirror.read(_SPARABLE, values)
        pages, unseen = counts[0] if counts else (0, 0)
        self._is_worthwhile = pages >= FEWEST_PAGES
        if self._is_worthwhile and unseen >= FEWEST_PAGES:
            await follow_search(session, self._began, to_the_end=True, most_requests=unseen // PAGES_PER_SEARCH)

    async def edit_time(self, page_id: str) -> datetime | None:
        """A parent's listing tells it too, so it seldom takes a request."""
        if (seen := self._seen(page_id)) and seen.last_edited_time:
            return datetime.fromisoformat(seen.last_edited_time)
        page = await self._session.objects.page(page_id)
        return page.edited.at if page else None

    def _seen(self, page_id: str) -> StoredPage | None:
        """The page, if Notion has shown it during this call."""
        page = self._session.mirror.page(page_id)
        return page if page and page.checked_at >= self._began_at else None

    def body(self, page_id: str) -> list[Block] | None:
        """None if it must be read."""
        page = self._seen(page_id) if self._is_worthwhile else None
        if page is None or not is_settled(page.last_edited_time, page.body_at):
            return None
        body = self._session.mirror.body(page_id)
        is_trusted = self._began_at - (page.body_at or 0) < TRUSTED_SECONDS
        if body is None or not is_trusted or not all(map(_is_vouched_for, walk(body.blocks))):
            return None
        subpages = [self._seen(str(block.id)) for block in subpages_in(body.blocks)]
        if not all(subpage and subpage.parent == page_id for subpage in subpages):
            return None
        self._read_at.append(page.body_at or 0)
        return body.blocks


def _is_vouched_for(block: Block) -> bool:
    """Search tells neither a database's own title, nor what a synced block holds."""
    holds_others = bool(block.children) or block.unreadable
    return block.type != "child_database" and (keeps_its_children(block) or not holds_others)
