"""One pass that brings a part of the mirror up to date: by search, and by walking, which finds what search misses."""

import math
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.api.door import PAGE_SIZE, REQUESTS_IN_FLIGHT
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.mirror.pages import IS_UNDER_TOP
from notion_tasks_mcp.mirror.records import SETTLED_SECONDS, StoredPage
from notion_tasks_mcp.notion.archives import archive_note
from notion_tasks_mcp.notion.content import LiveContent
from notion_tasks_mcp.notion.mirroring.changes import follow_search
from notion_tasks_mcp.notion.mirroring.coverage import Coverage
from notion_tasks_mcp.notion.mirroring.trash import latest_trashed
from notion_tasks_mcp.notion.objects import Source
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.notion.trees import is_unlistable
from notion_tasks_mcp.notion.wikis import home_blocks, home_of

# If it takes no more requests than this to check every page, that is done unasked.
CHEAP_REQUESTS = 6
REQUESTS_TO_OPEN_A_DATABASE = 3
# Under one page, search is read for one request for each so many pages that it could spare checking.
PAGES_PER_SEARCH = 10
# A page can fall due again during a pass, as when its subpage turns out to have moved.
MAX_TRIES = 3
LEFT_OUT_SHOWN = 3

_SETTLED_AT = f"strftime('%s', last_edited_time) + {SETTLED_SECONDS}"
_BODY_IS_DUE = f"""(kind != 'row' or :row_bodies) and (
    body_at is null or body_at < :began_at and (:fresh or kind != 'database' and body_at < {_SETTLED_AT}))"""
_PROPERTIES_ARE_DUE = f"""source is not null and (
    properties_at is null or properties_at < :began_at and properties_at < {_SETTLED_AT})"""
_IS_UNCHECKED = "(checked_at < :checked_since or kind = 'database' and body_at < :checked_since)"
_IS_DUE = f"({_BODY_IS_DUE} or {_PROPERTIES_ARE_DUE} or {_IS_UNCHECKED})"


@dataclass(frozen=True)
class Extent:
    """What is to be brought up to date."""

    top: str | None
    row_bodies: bool = True
    thorough: bool = False
    """Every page is checked, and not only those that search lists as changed."""
    fresh: bool = False
    """Every body is read again."""


class Filling:
    """All its progress is in the mirror, so a pass that is stopped loses only the requests under way."""

    def __init__(self, session: Session, extent: Extent) -> None:
        self._session = session
        self._mirror = session.mirror
        self._extent = extent
        self._timeline = session.api.timeline
        for (latest,) in self._mirror.read("select max(max(checked_at, ifnull(body_at, 0))) from pages"):
            self._timeline.move_past(latest or 0)
        self._began = self._timeline.tick()
        self._is_thorough = extent.thorough or extent.fresh
        self._is_listed = False
        self._tried: Counter[str] = Counter()

    @property
    def _began_at(self) -> float:
        return self._began + self._timeline.skew

    @property
    def pages_tried(self) -> int:
        return len(self._tried)

    async def run(self) -> None:
        await self._discover()
        self._is_listed = True
        while not self._mirror.is_full and (due := self._due()):
            self._session.api.activity.report(len(self._tried), len(self._tried) + len(due), "pages")
            # One query checks a hundred rows, so databases come first. Rows, which seldom have a body, come last.
            for kind in ("database", "page", "row"):
                if level := [page_id for page_id, its_kind in due if its_kind == kind]:
                    await _side_by_side(self._update, level)
                    break

    def coverage(self) -> Coverage:
        [(pages, unread, checked_at, body_at)] = self._select(
            f"""count(*), total({_IS_DUE}),
            min(iif(kind = 'database', min(checked_at, body_at), checked_at)) filter (where not {_IS_DUE}),
            min(body_at) filter (where kind = 'page' or kind = 'row' and :row_bodies)"""
        ) or [(0, 0, None, None)]
        times = [self._began_at, checked_at, None if self._extent.top else self._mirror.mark("listed_at")]
        as_of = min(time for time in times if time is not None)
        age, is_full = self._began_at - as_of, self._mirror.is_full
        sentences = [
            line for (lines,) in self._select("left_out", "and left_out not null") for line in lines.split("\n")
        ]
        left_out = tuple(sentences[:LEFT_OUT_SHOWN])
        body_age = self._began_at - body_at if body_at else 0
        return Coverage(
            self._extent.top, pages, int(unread), self._is_listed, as_of, age, left_out, body_age, is_full=is_full
        )

    async def _discover(self) -> None:
        mirror, top = self._mirror, self._extent.top
        known, rows, unchecked = self._count("true"), self._count("kind = 'row'"), self._count(_IS_UNCHECKED)
        is_first = top is None and mirror.mark("listed_at") is None
        to_the_end = is_first or self._is_thorough or unchecked > max(CHEAP_REQUESTS, known / PAGE_SIZE)
        most_requests = math.inf if top is None else 1 + (known - rows) // PAGES_PER_SEARCH
        await follow_search(self._session, self._began, to_the_end=to_the_end, most_requests=most_requests)
        self._is_thorough = self._is_thorough or self._requests_to_check_all() <= CHEAP_REQUESTS
        if rows and not self._is_thorough:
            await latest_trashed(self._session.api)
        await mirror.file.catch_up()

    def _requests_to_check_all(self) -> float:
        pages = self._count("kind = 'page' and checked_at < :began_at")
        databases, rows = self._count("kind = 'database'"), self._count("kind = 'row'")
        return pages + databases * REQUESTS_TO_OPEN_A_DATABASE + rows // PAGE_SIZE

    def _due(self) -> list[tuple[str, str]]:
        """The ids and kinds, latest edit first."""
        due = self._select("id, kind", f"and {_IS_DUE} order by last_edited_time desc")
        return [(page_id, kind) for page_id, kind in due if self._tried[page_id] < MAX_TRIES]

    async def _update(self, page_id: str) -> None:
        if self._mirror.is_full:
            return
        self._tried[page_id] += 1
        try:
            # A call or another process may have read it meanwhile, or found it gone.
            if (page := self._mirror.page(page_id)) and self._meets(page_id, _IS_DUE):
                if await self._is_within_reach(page):
                    await (self._open_database(page) if page.kind == "database" else self._read_page(page_id))
                else:
                    self._mirror.erase(page_id)
        except NotionError as error:
            if not is_unlistable(error):
                raise
            self._tried[page_id] = MAX_TRIES
        await self._mirror.file.catch_up()
        activity = self._session.api.activity
        activity.report(activity.done + 1, activity.total, "pages")

    async def _is_within_reach(self, page: StoredPage) -> bool:
        """It may have left the root with a page above it, and what was written there since must not be read."""
        reach = self._session.reach
        if page.kind == "database":  # a linked database can be had only as a block
            return await reach.holds_id("database", page.id) or await reach.holds_id("block", page.id)
        was_just_queried = page.source is not None and self._session.witness.edit_of(page.id) is not None
        return was_just_queried or await reach.holds_id("page", page.id)

    async def _read_page(self, page_id: str) -> None:
        if self._meets(page_id, f"{_PROPERTIES_ARE_DUE} or {_IS_UNCHECKED}"):
            await self._session.api.get(f"pages/{page_id}")
            await self._mirror.file.catch_up()
        if self._meets(page_id, _BODY_IS_DUE):
            await self._session.trees.whole(page_id)

    async def _open_database(self, stored: StoredPage) -> None:
        session, read_at = self._session, self._session.api.timeline.now()
        database = await session.objects.database(stored.id)
        if database is None:
            # Notion will not retrieve a linked database, so only its block tells whether it is still there.
            await self._keep_linked(stored, read_at)
            return
        if self._mirror.page(stored.id) is None:
            return
        sources = await session.objects.own_sources(database)
        left_out = [sentence for source in sources for sentence in await self._list_rows(source)]
        if home := await home_of(session, database):
            await home_blocks(session, home)
            left_out += [note for note in session.notes if home.label in note]
        self._mirror.note_opened(stored.id, read_at, left_out)

    async def _keep_linked(self, stored: StoredPage, read_at: float) -> None:
        block = await self._session.objects.get("block", stored.id)
        if block is None or block.in_trash:
            self._mirror.erase(stored.id)
            return
        stored.checked_at = read_at
        self._mirror.put_pages([stored])
        self._mirror.note_opened(stored.id, read_at)

    async def _list_rows(self, source: Source) -> list[str]:
        """Returns a sentence for whatever rows were left out."""
        session = self._session
        property_ids = [definition["id"] for definition in source.properties.values()]
        began_at = asked_at = session.api.timeline.now()
        reader = LiveContent(session.api, session.shared.cache).rows_and_archive(source.id, property_ids, "noticed")
        async for rows in reader.batches(None):
            session.witness.see(rows, asked_at, has_all=True)
            await self._mirror.file.catch_up()
            asked_at = session.api.timeline.now()
        if reader.complete:
            self._mirror.erase_unlisted_rows(source.id, began_at)
        left_out = [] if reader.complete else [f"Notion would not give every row of {source.label}."]
        return [*left_out, archive_note(source.title)] if reader.has_met_archived else left_out

    def _values(self) -> dict[str, object]:
        extent = self._extent
        checked_since = self._began_at if self._is_thorough else self._mirror.mark("followed_since") or 1
        return {
            "top": extent.top,
            "row_bodies": extent.row_bodies,
            "fresh": extent.fresh,
            "began_at": self._began_at,
            "checked_since": checked_since,
        }

    def _select(self, columns: str, rest: str = "") -> list[tuple[Any, ...]]:
        query = f"select {columns} from pages where {IS_UNDER_TOP} {rest}"
        return [tuple(row) for row in self._mirror.read(query, self._values())]

    def _count(self, condition: str) -> int:
        return sum(count for (count,) in self._select("count(*)", f"and {condition}"))

    def _meets(self, page_id: str, condition: str) -> bool:
        query = f"select 1 from pages where id = :id and ({condition})"
        return bool(self._mirror.read(query, self._values() | {"id": page_id}))


async def _side_by_side(work: Callable[[str], Awaitable[None]], page_ids: Iterable[str]) -> None:
    """A few at a time, so that a pass which is stopped has finished most of the pages that it began."""
    waiting = deque(page_ids)

    async def take_turns(_: int) -> None:
        while waiting:
            await work(waiting.popleft())

    await each(take_turns, range(min(len(waiting), REQUESTS_IN_FLIGHT)))
