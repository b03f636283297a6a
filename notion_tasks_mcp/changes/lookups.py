"""Finding the present state of many rows or blocks in few requests. A lookup never refreshes what it found."""

from collections import Counter
from collections.abc import AsyncGenerator, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice

import anyio

from notion_tasks_mcp.api.door import PAGE_SIZE, Api
from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.document.wire import block_from_api
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.notion.content import LiveContent
from notion_tasks_mcp.notion.objects import Page, get_if_there, is_absent, parent_of
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.filters import MAX_CONDITIONS

# For up to this many rows, reading each costs little more than a query, and cannot lag.
ROWS_READ_SINGLY = 5
# A query for some rows also returns their namesakes. It may read this many rows for each one that is wanted.
NAMESAKES_READ = 4
MAX_LISTING_PAGES = 10
_LONGEST_OPERAND = 500


@dataclass(frozen=True)
class RowHint:
    """What is known of a row. Notion cannot filter by id, so a query finds it by these."""

    id: str
    source_id: str
    title: str
    columns: Sequence[str] | None
    """The properties that are needed; None is all."""
    edited_at: float | None = None


class RowLookup:
    def __init__(self, session: Session, hints: Iterable[RowHint]) -> None:
        self._session = session
        self._hints = {hint.id: hint for hint in hints}
        self._unasked = dict(self._hints)
        self._queries: dict[str, AsyncGenerator[None, None]] = {}
        self._found: dict[str, Page] = {}
        self._lock = anyio.Lock()

    async def row(self, row_id: str) -> Page | None:
        """None says nothing of the row: it may be gone, renamed, edited since the hint, or just not worth a query."""
        async with self._lock:
            if row_id in self._unasked:
                self._ask_with_others(self._hints[row_id])
            if query := self._queries.get(row_id):
                while row_id not in self._found and await anext(query, True) is None:
                    pass
        return self._found.get(row_id)

    async def is_absent(self, row_id: str) -> bool:
        """Whether a query that was meant to find it did not."""
        return await self.row(row_id) is None and row_id in self._queries

    def know(self, rows: Iterable[Page]) -> None:
        """These were just read with all the properties that are needed of them."""
        for row in rows:
            self._found[row.id] = row
            self._unasked.pop(row.id, None)

    def forget(self, row_id: str) -> None:
        """We have written to it, so what was found no longer holds."""
        for known in (self._hints, self._unasked, self._queries, self._found):
            known.pop(row_id, None)

    def _ask_with_others(self, first: RowHint) -> None:
        del self._unasked[first.id]
        others = (hint for hint in self._unasked.values() if hint.source_id == first.source_id)
        group = [first, *islice(others, MAX_CONDITIONS - 2)]
        for hint in group[1:]:
            del self._unasked[hint.id]
        if len(group) > ROWS_READ_SINGLY:
            self._queries |= dict.fromkeys((hint.id for hint in group), self._read(group))

    async def _read(self, group: list[RowHint]) -> AsyncGenerator[None, None]:
        """Yields after each request."""
        source_id = group[0].source_id
        pages_left = len(self._hints) * NAMESAKES_READ // PAGE_SIZE + 1
        # The schema costs a request, so it is read only if all properties are needed or one has been removed.
        needs_all = any(hint.columns is None for hint in group)
        for by_schema in (True,) if needs_all else (False, True):
            columns = list(dict.fromkeys(name for hint in group for name in hint.columns or ()))
            asked = columns
            if by_schema:
                source = await self._session.objects.source(source_id)
                asked = [name for name in (source.properties if source else ()) if needs_all or name in columns]
            reader = LiveContent(self._session.api).rows(source_id, ["title", *asked])
            try:
                async for rows in reader.batches(_filter(group)):
                    self.know(Page(row) for row in rows if self._is_served(row["id"], None if needs_all else columns))
                    yield
                    if (pages_left := pages_left - 1) == 0:
                        break
                return
            except NotionError as error:
                if not is_absent(error):
                    raise

    def _is_served(self, row_id: str, columns: list[str] | None) -> bool:
        """Whether it is a wanted row, and those properties are all that is needed of it."""
        hint = self._hints.get(row_id)
        if hint is None or columns is None:
            return hint is not None
        return hint.columns is not None and set(hint.columns) <= set(columns)


def _filter(group: list[RowHint]) -> Json:
    titles = dict.fromkeys(hint.title for hint in group)
    by_title = {"or": [{"property": "title", "title": _title_test(title)} for title in titles]}
    times = [hint.edited_at for hint in group if hint.edited_at]
    if len(times) < len(group):
        return by_title
    # This leaves out the namesakes that the change has already written to.
    latest = datetime.fromtimestamp(max(times), UTC).isoformat()
    return {"and": [by_title, {"timestamp": "last_edited_time", "last_edited_time": {"on_or_before": latest}}]}


def _title_test(title: str) -> Json:
    if not title:
        return {"is_empty": True}
    return {"equals": title} if len(title) <= _LONGEST_OPERAND else {"starts_with": title[:_LONGEST_OPERAND]}


class BlockLookup:
    """`wanted` counts the blocks to be looked up in each parent. `long_parents` is shared between looks."""

    def __init__(self, api: Api, wanted: Counter[str], long_parents: set[str]) -> None:
        self._api = api
        self._long_parents = long_parents
        self._pages_left = {parent: min(count, MAX_LISTING_PAGES) for parent, count in wanted.items() if count > 1}
        self._listings: dict[str, AsyncGenerator[Json, None]] = {}
        self._found: dict[tuple[str, str], Json] = {}

    async def block(self, parent_id: str | None, block_id: str) -> Block | None:
        """None if it is no longer in that parent."""
        if parent_id in self._pages_left and parent_id not in self._long_parents:
            await self._list_up_to(parent_id, block_id)
        raw = self._found.get((parent_id or "", block_id))
        if raw is None or "type" not in raw:
            raw = await get_if_there(self._api, f"blocks/{block_id}")
            holder = parent_of(raw.get("parent")) if raw else None
            has_moved = parent_id and holder and holder[1] != parent_id
            if raw is None or raw.get("in_trash") or has_moved:
                return None
        return block_from_api(raw)

    async def _list_up_to(self, parent_id: str, block_id: str) -> None:
        listing = self._listings.setdefault(parent_id, self._api.pages("GET", f"blocks/{parent_id}/children"))
        while (parent_id, block_id) not in self._found:
            if self._pages_left[parent_id] == 0:
                self._long_parents.add(parent_id)  # a listing always starts at the top, so reading singly is cheaper
                return
            try:
                reply = await anext(listing, None)
            except NotionError as error:
                if not is_absent(error):
                    raise
                return
            if reply is None:
                return
            self._found |= {(parent_id, raw["id"]): raw for raw in reply["results"]}
            if reply.get("has_more"):
                self._pages_left[parent_id] -= 1
