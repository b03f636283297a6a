"""Finding titles by listing pages and querying databases, which unlike search misses nothing."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.api.door import REQUESTS_IN_FLIGHT
from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.richtext import Json, fold
from notion_tasks_mcp.notion.content import Content
from notion_tasks_mcp.notion.objects import Database, Item, Objects, Page, Source
from notion_tasks_mcp.notion.reach import Reach
from notion_tasks_mcp.notion.title_words import TextTest, holds, parts_of, tests_for_equal, tests_for_words
from notion_tasks_mcp.notion.trees import Trees


class BareRow(Page):
    """A row that was read with no property but its title."""


@dataclass
class Matches:
    items: list[Item] = field(default_factory=list)
    complete: bool = True
    """False if there may be others, because a search or a walk was cut short."""


@dataclass(frozen=True)
class Wanted:
    fits: Callable[[str], bool]
    tests: list[TextTest]
    """Every title that fits passes these."""

    @classmethod
    def title(cls, title: str) -> "Wanted":
        tests = tests_for_equal(title) or [("contains", max(title.split(), key=len))]
        return cls(lambda other: fold(other) == fold(title), tests)

    @classmethod
    def words(cls, query: str) -> "Wanted":
        return cls(lambda other: all(holds(other, part) for part in parts_of(query) or [query]), tests_for_words(query))

    def among(self, rows: list[Json]) -> list[Item]:
        return [row for row in map(BareRow, rows) if self.fits(row.title)]

    @property
    def filter(self) -> Json | None:
        conditions = [{"property": "title", "title": {operator: operand}} for operator, operand in self.tests]
        return {"and": conditions} if conditions else None


@dataclass(frozen=True)
class _Place:
    """A page or database that a walk has yet to open."""

    id: str
    is_database: bool = False


class Children:
    """A linked database that Notion will not retrieve is given as its block."""

    def __init__(self, objects: Objects, content: Content, reach: Reach) -> None:
        self._objects = objects
        self._content = content
        self._reach = reach
        self._trees = Trees(content, reach)
        self._subpages: dict[str, list[Block]] = {}

    async def subpages(self, page_id: str) -> list[Block]:
        if page_id not in self._subpages:
            self._subpages[page_id] = await self._trees.subpages(page_id)
        return self._subpages[page_id]

    async def titled(self, parent: Item, title: str) -> Matches:
        """What has that title directly under a page, database or data source."""
        wanted = Wanted.title(title)
        if isinstance(parent, Page):
            return Matches(await self._fitting(await self.subpages(parent.id), wanted))
        if isinstance(parent, Source):
            return await self._in_source(parent, wanted)
        if not isinstance(parent, Database):
            return Matches()
        sources = await self._sources(parent)
        if named := [source for source in sources if wanted.fits(source.title)]:
            return Matches(list(named))
        return joined([await self._in_source(source, wanted) for source in sources])

    async def below(self, top: Item, wanted: Wanted, limit: int) -> Matches:
        """What fits at any depth under it. At most `limit` pages and databases are opened, and rows last."""
        places = deque([_Place(top.page_or_database_id, not isinstance(top, Page))])
        rows: deque[_Place] = deque()
        seen: set[str] = set()
        found: list[Matches] = []

        async def open_place(place: _Place) -> None:
            if place.is_database:
                database = await self._objects.database(place.id)
                sources = await self._objects.own_sources(database) if database else []
                for source in sources:
                    first_rows, matches = await self._first_rows(source, wanted)
                    rows.extend(_Place(row["id"]) for row in first_rows)
                    found.append(matches)
                if not any(source.is_wiki for source in sources):
                    return
            blocks = await self.subpages(place.id)
            places.extend(_Place(str(block.id), block.type == "child_database") for block in blocks)
            pages = [block for block in blocks if block.type == "child_page"]
            found.append(Matches(await self._fitting(pages, wanted)))

        while (waiting := places or rows) and len(seen) < limit:
            taken = [waiting.popleft() for _ in range(min(len(waiting), REQUESTS_IN_FLIGHT))]
            fresh = [place for place in dict.fromkeys(taken) if place.id not in seen]
            seen.update(place.id for place in fresh)
            await each(open_place, fresh)
        return joined([*found, Matches(complete=not (places or rows))])

    async def _first_rows(self, source: Source, wanted: Wanted) -> tuple[list[Json], Matches]:
        """The rows of a large database are too many to open, so it is only queried for the title."""
        reader = self._content.rows(source.id)
        batches = reader.batches(None)
        rows: list[Json] = await anext(batches, [])
        await batches.aclose()
        itself = Matches([source] if wanted.fits(source.title) else [], complete=reader.exhausted and reader.complete)
        if itself.complete:
            return rows, joined([itself, Matches(wanted.among(rows))])
        return [], joined([itself, await self._rows(source, wanted)])

    async def _in_source(self, source: Source, wanted: Wanted) -> Matches:
        rows = await self._rows(source, wanted)
        if not source.is_wiki:
            return rows
        # A wiki's query gives its pages at every depth, and its home holds its databases.
        direct = [row for row in rows.items if isinstance(row, Page) and row.source_id]
        databases = [block for block in await self.subpages(source.database_id) if block.type == "child_database"]
        return Matches([*direct, *await self._fitting(databases, wanted)] or rows.items, rows.complete)

    async def _rows(self, source: Source, wanted: Wanted) -> Matches:
        reader = self._content.rows(source.id)
        rows = [row async for batch in reader.batches(wanted.filter) for row in batch]
        return Matches(wanted.among(rows), reader.complete)

    async def _fitting(self, blocks: list[Block], wanted: Wanted) -> list[Item]:
        async def fetch(block: Block) -> Item | None:
            item = await self._objects.get(block.object_kind, str(block.id))
            if item is None and block.type == "child_database":
                return await self._objects.get("block", str(block.id))
            return item

        return [item for item in await each(fetch, [block for block in blocks if wanted.fits(block.words)]) if item]

    async def _sources(self, database: Database) -> list[Source]:
        sources = [await self._objects.source(source["id"]) for source in database.sources]
        return await self._reach.only_within([source for source in sources if source])


def joined(parts: list[Matches]) -> Matches:
    items = {item.id: item for part in parts for item in part.items}
    return Matches(list(items.values()), all(part.complete for part in parts))
