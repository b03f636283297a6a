"""Rows' titles from their ids, and rows from their titles, in as few requests as may be."""

from collections import defaultdict
from collections.abc import AsyncGenerator, Collection, Iterable, Sequence
from difflib import get_close_matches
from uuid import UUID

import anyio

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.richtext import Json, fold, plain
from notion_tasks_mcp.errors import Ambiguous, InvalidInput, NotFound, NotionError, listing, shorten
from notion_tasks_mcp.ids import compact, parse_link
from notion_tasks_mcp.notion.children import Wanted
from notion_tasks_mcp.notion.objects import Page, is_absent
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.filters import MAX_CONDITIONS

_PAGES_READ_AHEAD = 4
_PAGES_FOR_A_MISS = 10
_TITLES_IN_A_FILTER = 40
_LONGEST_OPERAND = 500
_ABSENTEES_CHECKED = 10


class Titles:
    """What one call has learnt of one data source's rows. Ids are compact.

    Asking for particular rows is cheaper at first, and reading them all is cheaper in the end, so the two are
    interleaved, and neither can cost much more than the better would have.
    """

    def __init__(self, session: Session, source_id: str, property_ids: Sequence[str] | None = None) -> None:
        """With `property_ids`, the rows are kept, in `pages`."""
        self._session = session
        self._source_id = source_id
        self._properties = property_ids
        self._scan = session.content.rows(source_id, property_ids or ())
        self._batches = self._scan.batches(None)
        self._pages_read = 0
        self._direct_requests = 0
        self._asked: set[str] = set()
        self._lock = anyio.Lock()
        self._by_title: defaultdict[str, list[str]] = defaultdict(list)
        self.by_id: dict[str, str] = {}
        self.pages: dict[str, Page] = {}

    async def learn(self, ids: Iterable[str], hint: Json | None = None) -> None:
        """Finds the titles of those that are live rows. `hint` is a filter that admits them all."""
        async with self._lock:
            missing = {key for key in ids if key not in self.by_id and key not in self._asked}
            self._asked |= missing
            if hint and len(missing) > 1 and not self._scan.exhausted:
                await self._query(hint, max_pages=len(missing))
            budget = len(missing) + self._direct_requests - 1
            while len(missing := {key for key in missing if key not in self.by_id}) > 1 and self._pages_read < budget:
                if not await self._read_on():
                    break
            # A query may lag behind a write, and leaves out archived rows.
            if not (self._scan.exhausted and self._scan.complete) or len(missing) <= _ABSENTEES_CHECKED:
                self._direct_requests += len(missing)
                await each(self._retrieve, sorted(missing))
            else:
                async for page in self._archived(None):
                    if compact(page.id) in missing:
                        await self._add(page)

    async def matches(self, names: Collection[str], *, closely: bool = True) -> dict[str, list[str]]:
        """For each title, id or URL, the rows that it names. `closely` spends more requests on those not found."""
        links = {name: compact(link.id) for name in names if (link := parse_link(name))}
        await self.learn(links.values())
        async with self._lock:
            titles = [name for name in dict.fromkeys(names) if name not in links and name.strip()]
            await self._look_up(titles)
            await self._look_closer([title for title in titles if closely and fold(title) not in self._by_title])
        return {
            name: [links[name]] if links.get(name) in self.by_id else self._by_title.get(fold(name), [])
            for name in names
        }

    async def one(self, name: str, found: list[str]) -> str:
        """The only row among those that `matches` found for the name. A title in the same case wins."""
        exact = [key for key in found if self.by_id[key] == name]
        if len(exact or found) == 1:
            return (exact or found)[0]
        raise await self.complaint(name, found)

    async def complaint(self, name: str, found: list[str]) -> InvalidInput:
        source = await self._session.objects.source(self._source_id)
        where = source.label if source else "the related database, which is not shared with this integration,"
        if found:
            return Ambiguous(
                f'{len(found)} rows of {where} are titled "{shorten(name)}". Use an id: {listing(found, 6)}'
            )
        near = get_close_matches(fold(name)[:200], [title for title in self._by_title if title], n=5, cutoff=0.4)
        titles = [self.by_id[self._by_title[title][0]] for title in near] or list(filter(None, self.by_id.values()))
        hint = f" {'Nearest' if near else 'Rows'}: {listing(map(_quoted, titles), 5)}." if titles else ""
        return NotFound(f'No row of {where} is "{shorten(name, 80)}".{hint}')

    async def _look_up(self, titles: list[str]) -> None:
        titles = [title for title in titles if f"={fold(title)}" not in self._asked]
        self._asked.update(f"={fold(title)}" for title in titles)
        for _ in range(_PAGES_READ_AHEAD if titles and self._direct_requests else 0):
            await self._read_on()
        await self._query_titles("equals", titles)

    async def _look_closer(self, missing: list[str]) -> None:
        """Notion may mind case or spacing, and an error needs candidates anyway."""
        recent = [found for title in missing for found in self._session.shared.recent(fold(title))]
        await each(self._retrieve, [key for kind, key in recent if kind == "page"])
        if missing and not self._pages_read:
            await self._read_on()
        # The loose query below reads only so many pages, so it cannot show that a title is absent.
        exact = [
            wanted for title in missing if fold(title) not in self._by_title and (wanted := Wanted.title(title).filter)
        ]
        for start in range(0, len(exact), _TITLES_IN_A_FILTER):
            if not (self._scan.exhausted and self._scan.complete):
                await self._query({"or": exact[start : start + _TITLES_IN_A_FILTER]}, None)
        missing = [title for title in missing if fold(title) not in self._by_title]
        await self._query_titles("contains", [max(title.split(), key=len)[1:] or title for title in missing])
        unfound = [Wanted.title(title).filter for title in missing if fold(title) not in self._by_title]
        for start in range(0, len(unfound), _TITLES_IN_A_FILTER):
            await self._read_archived({"or": unfound[start : start + _TITLES_IN_A_FILTER]}, missing)

    async def _read_archived(self, wanted: Json, titles: list[str]) -> None:
        """Only those with the titles that no other row has are taken, so that none becomes ambiguous."""
        absent = {fold(title) for title in titles} - self._by_title.keys()
        async for page in self._archived(wanted):
            if fold(page.title) in absent:
                await self._add(page)

    async def _archived(self, wanted: Json | None) -> AsyncGenerator[Page, None]:
        reader = self._session.content.rows_and_archive(self._source_id, self._properties or (), "only")
        try:
            async for rows in reader.batches(wanted):
                for row in rows:
                    yield Page(row)
        except NotionError as error:
            if error.status != 404 or not is_absent(error):
                raise

    async def _query_titles(self, operator: str, texts: list[str]) -> None:
        texts = list(dict.fromkeys(texts))
        for start in range(0, len(texts), MAX_CONDITIONS):
            if self._scan.exhausted and self._scan.complete:
                return
            tests = [
                {
                    "property": "title",
                    "title": {operator if len(t) <= _LONGEST_OPERAND else "contains": t[:_LONGEST_OPERAND]},
                }
                for t in texts[start : start + MAX_CONDITIONS]
            ]
            await self._query({"or": tests}, None if operator == "equals" else _PAGES_FOR_A_MISS)

    async def _query(self, wanted: Json, max_pages: int | None) -> None:
        batches, pages = self._session.content.rows(self._source_id, self._properties or ()).batches(wanted), 0
        while pages != max_pages and await self._take(batches):
            pages += 1
        self._direct_requests += pages
        await batches.aclose()

    async def _read_on(self) -> bool:
        self._pages_read += 1
        return await self._take(self._batches)

    async def _take(self, batches: AsyncGenerator[list[Json], None]) -> bool:
        try:
            rows = await anext(batches, None)
        except NotionError as error:
            if error.status != 404 or not is_absent(error):
                raise
            self._scan.exhausted, rows = True, None
        for row in rows or ():
            await self._add(Page(row))
        return rows is not None

    async def _retrieve(self, key: str) -> None:
        page = await self._session.objects.page(str(UUID(key)))
        if page is None or page.in_trash:
            return
        wiki = None if page.source_id else await self._session.objects.source_of(page)
        if self._source_id == (wiki.id if wiki else page.source_id):
            await self._add(page)

    async def _add(self, page: Page) -> None:
        if (key := compact(page.id)) not in self.by_id:
            title = plain(await self._session.reach.concealed(page.rich_title))
            self.by_id[key] = title if title.strip() else ""
            self._by_title[fold(title)].append(key)
            if self._properties is not None:
                self.pages[key] = page


def _quoted(title: str) -> str:
    return f'"{shorten(title)}"'
