"""Tells the mirror what Notion's replies show, so that every read fills it and every write updates it."""

from collections.abc import Callable
from itertools import compress

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.api.door import Exchange
from notion_tasks_mcp.document.blocks import SUBPAGES
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.mirror.records import Edit, StoredPage
from notion_tasks_mcp.mirror.store import Mirror
from notion_tasks_mcp.notion.memory import Memory
from notion_tasks_mcp.notion.mirroring import sightings
from notion_tasks_mcp.notion.objects import Item, Source, item_from_api, parent_of
from notion_tasks_mcp.notion.reach import Reach

PAGES_REMEMBERED = 10_000


class Witness:
    """One session's. Its only requests are the root's checks. `mirror` gives None until the root is known."""

    def __init__(self, mirror: Callable[[], Mirror | None], reach: Reach, *, checks_writes: bool) -> None:
        self._checks_writes = checks_writes
        self._sources: Memory[Source] = Memory()
        self._mirror = mirror
        self._reach = reach
        self._edits: Memory[Edit] = Memory(PAGES_REMEMBERED)
        self._maybe_outside: Memory[tuple[StoredPage, Item]] = Memory(PAGES_REMEMBERED)
        self._latest_hits: list[StoredPage] = []

    def edit_of(self, page_id: str) -> Edit | None:
        """As Notion told it to this session. Search, which lags, does not count."""
        return self._edits.get(page_id)

    def source(self, source_id: str) -> Source | None:
        """As this session last saw it."""
        return self._sources.get(source_id)

    async def admits(self, mirror: Mirror, page_id: str) -> bool:
        """Whether the mirror has the page, once it has been given one that turns out to be inside the root."""
        if mirror.page(page_id):
            return True
        page, item = self._maybe_outside.get(page_id) or (None, None)
        if page is None or item is None or not await self._reach.holds(item):
            return False
        mirror.put_pages([page])
        return True

    async def admit_hits(self, mirror: Mirror) -> None:
        """Under a root, search's hits wait for this: a known parent may have left the root with no sign in search."""

        async def may_be_stored(page: StoredPage) -> bool:
            if page.shows_the_same_as(mirror.page(page.id)) or not mirror.knows_parent_of(page):
                return True  # it tells nothing new, or will be turned away for want of a parent
            _, item = self._maybe_outside.get(page.id) or (None, None)
            return item is not None and await self._reach.holds(item)

        hits, self._latest_hits = self._latest_hits, []
        mirror.put_pages(list(compress(hits, await each(may_be_stored, hits))), must_have_known_parent=True)

    def __call__(self, exchange: Exchange) -> None:
        mirror, outcome = self._mirror(), exchange.outcome
        kind = exchange.path.partition("/")[0]
        if isinstance(outcome, NotionError):
            if mirror:
                _note_refusal(mirror, exchange, outcome)
        elif kind in ("pages", "databases", "data_sources", "search") and self._may_be_stored(exchange, outcome):
            has_all = "filter_properties" not in exchange.query
            self.see(outcome.get("results") or [outcome], exchange.sent_at, has_all=has_all, may_lag=kind == "search")
        if mirror and kind == "blocks" and (exchange.is_write or self._checks_writes):
            _note_touched_block(mirror, exchange)

    def _may_be_stored(self, exchange: Exchange, reply: Json) -> bool:
        """The reply to a write is not censored, and its title may mention a page outside the root."""
        if not (exchange.is_write and self._reach.confined) or reply.get("in_trash"):
            return True
        return "object" in reply and not any(span.mention for span in item_from_api(reply).rich_title)

    def see(self, objects: list[Json], seen_at: float, *, has_all: bool, may_lag: bool = False) -> None:
        """`has_all` says that pages come with all their properties."""
        mirror = self._mirror()
        seen = []
        for raw in (raw for raw in objects if "parent" in raw):
            if raw["object"] == "data_source":
                self._sources.put(raw["id"], Source(raw))
            if raw.get("in_trash") or raw.get("is_archived"):
                if mirror:
                    _erase_removed(mirror, raw)
            elif page := self._sighting(mirror, raw, seen_at, has_all):
                seen.append(page)
                if raw["object"] == "page" and not may_lag:
                    self._edits.put(page.id, page.edit)
                if self._reach.confined:
                    self._maybe_outside.put(page.id, (page, Item({"id": page.id, "parent": _parent_in(raw)})))
        if may_lag and self._reach.confined:
            self._latest_hits = seen
        elif mirror:
            mirror.put_pages(seen, must_have_known_parent=self._reach.confined)

    def _sighting(self, mirror: Mirror | None, raw: Json, seen_at: float, has_all: bool) -> StoredPage | None:
        if raw["object"] == "page":
            return sightings.of_page(raw, seen_at, has_all_properties=has_all, is_confined=self._reach.confined)
        if raw["object"] == "database":
            return sightings.of_database(raw, seen_at)
        database_id = raw["parent"].get("database_id") if raw["object"] == "data_source" else None
        # A source's title and times are not its database's, so they serve only until that is read.
        is_new = database_id and not (mirror and mirror.page(database_id))
        return sightings.of_source(raw, seen_at) if is_new else None


def _parent_in(raw: Json) -> Json | None:
    return raw.get("database_parent" if raw["object"] == "data_source" else "parent")


def _erase_removed(mirror: Mirror, raw: Json) -> None:
    mirror.erase(raw["id"])
    if raw.get("is_archived") and (source_id := raw["parent"].get("data_source_id")):
        mirror.note_archived(source_id)


def _note_refusal(mirror: Mirror, exchange: Exchange, error: NotionError) -> None:
    if error.code != "object_not_found" or exchange.is_write:
        return
    match exchange.path.split("/"):
        case ["data_sources", item_id] | ["data_sources", item_id, "query"]:
            is_gone = mirror.page(item_id) is None
        # Notion also answers so to the id of a page that is asked for as a database, and the other way round.
        case ["databases", item_id]:
            is_gone = (page := mirror.page(item_id)) is None or page.kind == "database"
        case ["pages", item_id] | ["blocks", item_id] | ["blocks", item_id, "children"]:
            is_gone = (page := mirror.page(item_id)) is not None and page.kind != "database"
        case _:
            return
    if is_gone:
        mirror.erase(item_id)


def _note_touched_block(mirror: Mirror, exchange: Exchange) -> None:
    """The block is being written to, or its check has found that the mirror was wrong about it.

    What is read in the minute of an edit proves nothing, so the page is not patched, but read again when it is needed.
    """
    block_id = exchange.path.split("/")[1]
    reply = {} if isinstance(exchange.outcome, NotionError) else exchange.outcome
    if reply.get("in_trash") and reply.get("type") in SUBPAGES:
        mirror.erase(block_id)
    parent = parent_of(reply.get("parent"))
    mirror.drop_body(parent[1] if parent else block_id)
