"""Bringing the mirror up to date for the `notion.` tables, once in a call however many queries it runs."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.notion.mirroring.checking import PageChecks, reading_seconds
from notion_tasks_mcp.notion.mirroring.coverage import Coverage
from notion_tasks_mcp.notion.mirroring.refresh import refresh
from notion_tasks_mcp.notion.session import Session

# So many pages are asked for one by one, which leaves no doubt about them.
FEW_PAGES = 10


@dataclass
class WorkspaceReading:
    session: Session
    checks: PageChecks
    comments: dict[str, list[Json]] = field(default_factory=dict)
    """By the id of the page or block that they are on."""
    _coverages: dict[bool, Coverage] = field(default_factory=dict)
    """By whether the bodies of rows were read too."""

    @classmethod
    async def of(cls, session: Session) -> "WorkspaceReading":
        await session.reach.root_id()
        if cls not in session.helpers:
            session.helpers[cls] = cls(session, PageChecks(session, session.api.activity))
        reading: WorkspaceReading = session.helpers[cls]
        return reading

    async def everything(self, *, row_bodies: bool, may_be_partial: bool) -> Coverage:
        """What a write is made from is checked page by page, and not only as far as search lists changes."""
        session = self.session
        # Under a root, search is read only in part, so a page inside a row must be found by walking.
        row_bodies = row_bodies or session.reach.confined
        if known := self._coverages.get(True) or self._coverages.get(row_bodies):
            return known
        seconds = reading_seconds(session) if may_be_partial else None
        self._coverages[row_bodies] = await refresh(
            session, seconds=seconds, row_bodies=row_bodies, thorough=session.writes
        )
        return self._coverages[row_bodies]

    async def only(self, page_ids: Collection[str], *, bodies: bool, may_be_partial: bool) -> Coverage | None:
        """None if each page was asked for. That is done unless it is cheaper to follow the whole workspace."""
        coverage, thorough = None, len(page_ids) <= FEW_PAGES or self.session.writes
        if len(page_ids) > FEW_PAGES and (self._coverages or await self._lacks_fewer_than(len(page_ids))):
            coverage = await self.everything(row_bodies=False, may_be_partial=may_be_partial)
            lacking = [page_id for page_id in page_ids if self._is_lacking(page_id, bodies)]
            if bodies and self._are_most_unread_rows(len(lacking)):
                coverage = await self.everything(row_bodies=True, may_be_partial=may_be_partial)
            if not coverage.is_complete:
                return coverage
            page_ids = [page_id for page_id in lacking if self._is_lacking(page_id, bodies)]
        await self.each_of(page_ids, bodies=bodies, thorough=thorough)
        return coverage

    async def each_of(self, page_ids: Collection[str], *, bodies: bool, thorough: bool = True) -> None:
        """A page is fetched once in a call, so a second check of it is free."""
        check = partial(self.checks.check, with_body=bodies, thorough=thorough)
        await each(check, sorted(page_ids))
        if self.checks.has_found_any_gone:
            await each(check, sorted(page_ids))

    def _is_lacking(self, page_id: str, needs_body: bool) -> bool:
        page = self.session.mirror.page(page_id)
        return page is None or (needs_body and page.kind == "row" and self.checks.is_body_due(page))

    def _are_most_unread_rows(self, pages: int) -> bool:
        unread = self.session.mirror.read("select count(*) from pages where kind = 'row' and body_at is null")
        return pages > FEW_PAGES and 2 * pages > sum(count for (count,) in unread)

    async def _lacks_fewer_than(self, pages: int) -> bool:
        mirror, root_id = self.session.mirror, await self.session.reach.root_id()
        root = mirror.page(root_id) if root_id else None
        was_filled = root.body_at if root else mirror.mark("listed_at")
        unread = mirror.read("select 1 from pages where kind != 'row' and body_at is null limit ?", (pages,))
        return bool(was_filled) and len(unread) < pages and not self.session.wants_fresh
