"""Notion's search, read only as far as needed, and with a record of whether it was read to its end.

Notion matches any word of a query, so the title that is wanted can be anywhere among thousands of hits.
Nothing here checks the root.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, Literal

import anyio

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.api.door import PAGE_SIZE, Api
from notion_tasks_mcp.document.richtext import Json, fold
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.notion.objects import Item, Objects, Source, item_from_api
from notion_tasks_mcp.notion.title_words import parts_of, rarest_first, words_of

SEARCH_PAGES = 10
OLDEST_PAGES = 50
WORDS_TRIED = 4
STRIPPED_HITS_FETCHED = 100
# A page of results can be short and still have more. Up to this many replies count as one full page.
SHORT_PAGES = 10
_LONGEST_QUERY = 200
_LONGEST_STOP_WORD = 4
_RELEVANCE_REFUSED = "relevance_refused"

Kind = Literal["page", "data_source"]


@dataclass(frozen=True)
class Scope:
    """What is searched. The trash can be searched only for one kind at a time."""

    only: Kind | None = None
    trashed: bool = False


@dataclass
class Listing:
    """One query's hits so far."""

    query: str
    scope: Scope
    oldest_first: bool
    hits: dict[str, Item] = field(default_factory=dict)
    ended: bool = False
    has_gaps: bool = False
    """Notion said that it stopped early, or too many hits came without a title."""
    spent: int = 0
    """How far it has been read, counted in hits."""
    stripped: int = 0
    continuation: Json = field(default_factory=dict)
    lock: anyio.Lock = field(default_factory=anyio.Lock)

    @property
    def complete(self) -> bool:
        return self.ended and not self.has_gaps

    @property
    def titles(self) -> list[str]:
        return [hit.title for hit in self.hits.values()]


class Search:
    """One call's searches. No page of results is asked for twice."""

    def __init__(self, api: Api, objects: Objects, lasting: dict[str, Any]) -> None:
        """`lasting` outlives the call."""
        self._api = api
        self._objects = objects
        self._lasting = lasting
        self._listings: dict[tuple[str, Scope, bool], Listing] = {}
        self._by_title: defaultdict[str, dict[str, Item]] = defaultdict(dict)

    def listing(self, query: str, scope: Scope, *, oldest_first: bool = False) -> Listing:
        """What has been read of it, which may be nothing."""
        key = (fold(query), scope, oldest_first)
        if key not in self._listings:
            self._listings[key] = Listing(query.strip()[:_LONGEST_QUERY], scope, oldest_first)
        return self._listings[key]

    async def read(self, query: str, scope: Scope, pages: int = 1, *, oldest_first: bool = False) -> Listing:
        """Its first pages, at least."""
        listing = self.listing(query, scope, oldest_first=oldest_first)
        async with listing.lock:
            while not listing.ended and listing.spent < pages * PAGE_SIZE:
                await self._read_on(listing)
        return listing

    def titled(self, title: str, scope: Scope) -> list[Item]:
        """The hits with exactly that title, whichever query brought them."""
        hits = self._by_title[fold(title)].values()
        return [hit for hit in hits if hit.in_trash == scope.trashed and scope.only in (None, hit.raw["object"])]

    def hits_for(self, title: str, scope: Scope) -> list[Item]:
        """All that the title and its words have brought, in Notion's order."""
        listings = [self.listing(query, scope) for query in (title, *_narrower_queries(title))]
        return list({hit.id: hit for listing in listings for hit in listing.hits.values()}.values())

    def is_settled(self, title: str, scope: Scope) -> bool:
        """Whether a search that must find everything with this title has been read to its end."""
        known = {hit.id for hit in self.titled(title, scope)}

        def found_all(query: str) -> bool:
            listing = self.listing(query, scope)
            return listing.complete and known <= listing.hits.keys()

        def is_indexed(word: str) -> bool:
            may_be_stop_word = word.isalpha() and len(word) <= _LONGEST_STOP_WORD
            return bool(self.listing(word, scope).hits) or not may_be_stop_word

        if found_all(title) or found_all("") or self.listing(title, scope, oldest_first=True).complete:
            return True
        if any(found_all(word) and is_indexed(word) for word in words_of(title)):
            return True
        # Notion may not cut words where we do, so a part of one counts only if it does find the title.
        return bool(known) and any(map(found_all, parts_of(title)))

    async def glance(self, title: str, scope: Scope) -> None:
        """One page for the title and, if that leaves doubt, one for each of its rarest words."""
        if self.is_settled(title, scope):
            return
        whole = await self.read(title, scope)
        if self.is_settled(title, scope):
            return
        for word in rarest_first(_narrower_queries(title), whole.titles)[:WORDS_TRIED]:
            await self.read(word, scope)
            if self.is_settled(title, scope):
                return

    async def pursue(self, title: str, scope: Scope) -> None:
        """Reads on in whichever query promises the fewest hits."""
        await self.glance(title, scope)
        for pages in range(2, SEARCH_PAGES + 1):
            if self.is_settled(title, scope):
                return
            await self.read(self._narrowest(title, scope), scope, pages)

    async def dig(self, title: str, scope: Scope) -> None:
        """Reads from the other end until the title turns up, since an old page is the last that Notion lists."""
        known = len(self.titled(title, scope))
        for pages in range(1, OLDEST_PAGES + 1):
            listing = await self.read(title, scope, pages, oldest_first=True)
            if listing.ended or len(self.titled(title, scope)) > known:
                return

    async def nearby(self, title: str, scope: Scope) -> list[Item]:
        """Hits among which to look for a misspelt title. It still tends to start right, or to be recent."""
        hits = self.hits_for(title, scope)
        start = max(title.split(), key=len)[:3]
        for query in ("",) if scope.only else (start, ""):
            hits = hits or list((await self.read(query, scope)).hits.values())
        return hits

    def _narrowest(self, title: str, scope: Scope) -> str:
        """The whole title for as long as every hit has all its words, for Notion may then be demanding them all."""
        titles, words = self.listing(title, scope).titles, words_of(title)
        if all(fold(word) in fold(other) for other in titles for word in words):
            return title
        queries = rarest_first(_narrower_queries(title), titles)
        unfinished = (query for query in queries if not self.listing(query, scope).ended)
        return next(unfinished, title)

    async def _read_on(self, listing: Listing) -> None:
        reply, sort = await self._request(listing)
        hits = [item_from_api(raw) for raw in reply["results"]]
        stripped = [hit for hit in hits if _is_stripped(hit)]
        room = max(STRIPPED_HITS_FETCHED - listing.stripped, 0)
        fetched = {item.id: item for item in await each(self._whole, stripped[:room])}
        for hit in (fetched.get(hit.id, hit) for hit in hits):
            if not _is_stripped(hit):
                listing.hits[hit.id] = self._by_title[fold(hit.title)][hit.id] = hit
        cursor = reply.get("next_cursor")
        leads_on = bool(cursor) and cursor != listing.continuation.get("start_cursor")
        is_capped = (reply.get("request_status") or {}).get("type") == "incomplete"
        breaks_off = bool(reply.get("has_more")) and not leads_on
        listing.has_gaps = listing.has_gaps or is_capped or breaks_off or len(stripped) > room
        listing.ended = breaks_off or not reply.get("has_more")
        listing.stripped += len(stripped)
        listing.spent += max(len(hits), PAGE_SIZE // SHORT_PAGES)
        listing.continuation = {**sort, "start_cursor": cursor}

    async def _request(self, listing: Listing) -> tuple[Json, Json]:
        """The reply, and the sort that the next page must repeat."""
        body: Json = {"page_size": PAGE_SIZE, **listing.continuation}
        if listing.query:
            body["query"] = listing.query
        if listing.scope.only:
            body["filter"] = {"property": "object", "value": listing.scope.only}
        if listing.scope.trashed:
            body["filter"]["in_trash"] = True
        if listing.oldest_first:
            body["sort"] = {"timestamp": "last_edited_time", "direction": "ascending"}
        can_be_ranked = listing.query and not (listing.continuation or listing.oldest_first or listing.scope.trashed)
        tries_relevance = can_be_ranked and not self._lasting.get(_RELEVANCE_REFUSED)
        if tries_relevance:
            sort = {"sort": {"property": "relevance"}}
            if reply := await self._unless_invalid(body | sort):
                return reply, sort
        if listing.scope.trashed and not listing.continuation:  # not every description of the API has that filter
            return await self._unless_invalid(body) or {"results": []}, {}
        reply = await self._api.repeatable("POST", "search", body)
        if tries_relevance:
            self._lasting[_RELEVANCE_REFUSED] = True
        return reply, {"sort": body["sort"]} if "sort" in body else {}

    async def _unless_invalid(self, body: Json) -> Json | None:
        try:
            return await self._api.repeatable("POST", "search", body)
        except NotionError as error:
            if error.status != 400:
                raise
            return None

    async def _whole(self, hit: Item) -> Item:
        """Most stripped hits are trashed or closed to us, but passing over one unasked could hide a second match."""
        try:
            return await self._objects.get(hit.raw["object"], hit.id) or hit
        except NotionError as error:
            if error.status != 403:
                raise
            return hit


def without_doubles(items: list[Item]) -> list[Item]:
    """Each thing once. A wiki's home has its database's id, so a page with that id is the same thing again."""
    databases = {item.database_id for item in items if isinstance(item, Source)}
    return list({item.id: item for item in items if item.id not in databases}.values())


def _narrower_queries(title: str) -> list[str]:
    return [word for word in dict.fromkeys([*words_of(title), *parts_of(title)]) if fold(word) != fold(title)]


def _is_stripped(hit: Item) -> bool:
    return "parent" not in hit.raw
