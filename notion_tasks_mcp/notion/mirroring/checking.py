"""Bringing single pages of the mirror up to date, by asking Notion for each and without search, which lags."""

from collections.abc import Mapping

from notion_tasks_mcp.api.activity import Activity
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.mirror.records import StoredPage, is_settled
from notion_tasks_mcp.notion.mirroring.coverage import Coverage, time_span
from notion_tasks_mcp.notion.objects import Item
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.notion.trees import is_unlistable
from notion_tasks_mcp.notion.wikis import home_of

# With the mirror off or `fresh`, a repeat of the call would start again from nothing. So it reads for this long,
# and answers "Not finished" meanwhile.
SECONDS_WITHOUT_A_MIRROR = 600
# What is left of a call's 45 seconds is for confirming what was found.
SECONDS_OF_READING = 35


def reading_seconds(session: Session) -> float:
    """For a read that may answer from a part of the workspace."""
    starts_anew = session.wants_fresh or session.settings.mirror == "off"
    return SECONDS_WITHOUT_A_MIRROR if starts_anew else SECONDS_OF_READING


class PageChecks:
    """One call's. For use once the root is known."""

    def __init__(self, session: Session, activity: Activity) -> None:
        self.reader = session.for_the_mirror(activity)
        self.checked: set[str] = set()
        self.has_found_any_gone = False
        """Then the bodies that showed its title have been erased with it."""
        self._mirror = session.mirror
        self._witness = session.witness
        self._wants_fresh = session.wants_fresh
        self._timeline = session.api.timeline
        self._began = self._timeline.tick()

    @property
    def began_at(self) -> float:
        """In Notion's time, which is not known before its first reply."""
        return self._began + self._timeline.skew

    def was_read(self, page: StoredPage) -> bool:
        """Whether its body has come from Notion during this call."""
        return (page.body_at or 0) >= self.began_at

    def is_body_due(self, page: StoredPage) -> bool:
        return not self.was_read(page) and (self._wants_fresh or not is_settled(page.last_edited_time, page.body_at))

    async def check(self, page_id: str, *, with_body: bool = True, thorough: bool = False) -> None:
        """Afterwards the mirror has it as it is now, or no longer has it.

        Only with `thorough` does that cover what changes with no edit: its subpages, synced blocks and mentions.
        """
        known = self._mirror.page(page_id)
        if not await self._is_there(page_id, known):
            self.has_found_any_gone |= known is not None
            self._mirror.erase(page_id)
            await self._check_holder(known)
        elif (page := await self._stored(page_id)) and with_body:
            await self._read_body(page, thorough)
        await self._mirror.file.catch_up()
        self.checked.add(page_id)

    def drift_notes(
        self, condition: str, values: Mapping[str, object], coverage: Coverage, *, shows_text: bool = True
    ) -> list[str]:
        """On what no edit time vouches for in the pages that meet a condition, unless the coverage's age covers it."""
        query = f"""select min(body_at) from pages where body_at < :as_of and {condition}
            and number in (select page from blocks where drift not null and (:shows_text or drift = 'block'))"""
        as_of = min(self.began_at, coverage.as_of)
        found = self._mirror.read(query, {**values, "as_of": as_of, "shows_text": shows_text})
        ages = [time_span(self.began_at - read_at) for (read_at,) in found if read_at]
        return [f"Synced blocks and mentions were read up to {age} ago; fresh:true reads them again." for age in ages]

    def age_notes(self, condition: str, values: Mapping[str, object]) -> list[str]:
        """For pages that meet a condition and were only checked, with nothing to vouch for their subpages."""
        query = f"select min(body_at) from pages where body_at < :began_at and kind != 'database' and {condition}"
        return [
            f"Unedited pages were read up to {time_span(self.began_at - read_at)} ago, and their subpages, synced "
            "blocks and mentions can have changed; fresh:true reads them again."
            for (read_at,) in self._mirror.read(query, {**values, "began_at": self.began_at})
            if read_at
        ]

    def edited_elsewhere(self, condition: str, values: Mapping[str, object]) -> list[str]:
        """The ids of the pages that meet a condition and hold blocks which can change with no edit of the page."""
        query = f"select id from pages where {condition} and number in (select page from blocks where drift = 'block')"
        return [page_id for (page_id,) in self._mirror.read(query, values)]

    async def _is_there(self, page_id: str, known: StoredPage | None) -> bool:
        was_just_shown = known and known.properties_at and known.edit == self._witness.edit_of(page_id)
        if was_just_shown and not self.reader.reach.confined:  # as the rows of a query are
            return True
        item = await self._fetched(page_id, known)
        return item is not None and not item.in_trash and await self.reader.reach.holds(item)

    async def _fetched(self, page_id: str, known: StoredPage | None) -> Item | None:
        objects = self.reader.objects
        if known is None:
            return await objects.page_or_database(page_id)
        if known.kind == "database":  # a linked database can be had only as a block
            return await objects.database(page_id) or await objects.get("block", page_id)
        return await objects.page(page_id)

    async def _stored(self, page_id: str) -> StoredPage | None:
        await self._mirror.file.catch_up()
        await self.reader.witness.admits(self._mirror, page_id)
        await self._mirror.file.catch_up()
        return self._mirror.page(page_id)

    async def _check_holder(self, gone: StoredPage | None) -> None:
        """It may have gone with its parent, and then all its siblings have too."""
        if gone and gone.parent and self._mirror.page(gone.parent):
            await self.check(gone.parent, with_body=False)

    async def _read_body(self, page: StoredPage, thorough: bool) -> None:
        """Of databases only a wiki has one, and its edit time proves nothing about it."""
        if page.kind == "database":
            database = await self.reader.objects.database(page.id)
            is_due = not self.was_read(page) and await home_of(self.reader, database) is not None
        else:
            is_due = not self.was_read(page) if thorough else self.is_body_due(page)
        try:
            if is_due:
                await self.reader.trees.whole(page.id)
        except NotionError as error:
            if not is_unlistable(error):
                raise
