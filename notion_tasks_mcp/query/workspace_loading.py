"""Loading the `notion.` tables of a compiled query into SQLite, once its databases are there."""

import json
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from anyio.lowlevel import checkpoint

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import InvalidInput, counted
from notion_tasks_mcp.ids import compact, parse_id, url_of
from notion_tasks_mcp.mirror.pages import IS_UNDER_TOP
from notion_tasks_mcp.mirror.records import StoredPage
from notion_tasks_mcp.notion.mirroring.coverage import Coverage
from notion_tasks_mcp.notion.objects import Database, Page
from notion_tasks_mcp.properties.cells import split_items
from notion_tasks_mcp.properties.dates import timestamp_text
from notion_tasks_mcp.query.loading import Loader
from notion_tasks_mcp.query.workspace_comments import comment_rows
from notion_tasks_mcp.query.workspace_reading import WorkspaceReading
from notion_tasks_mcp.rows.labels import Labels
from notion_tasks_mcp.sql.program import Stored
from notion_tasks_mcp.sql.wanted_values import Wanted
from notion_tasks_mcp.sql.workspace_tables import BLOCK, BLOCKS, COMMENTS, PAGES, TYPE, WORKSPACE_TABLES

MAX_ROWS = 500_000
PAGES_PER_BATCH = 100

_IS_CHOSEN = f"{IS_UNDER_TOP} and (:ids is null or pages.id in (select value from json_each(:ids)))"
_IS_IN_BATCH = "page in (select value from json_each(:numbers))"
_IS_OF_TYPE = "(:types is null or type in (select value from json_each(:types)))"

Rows = Sequence[Mapping[str, Any]]
"""Each by the names of its table's columns."""


class WorkspaceLoader:
    def __init__(self, loader: Loader, labels: Labels, reading: WorkspaceReading) -> None:
        self._loader = loader
        self._labels = labels
        self._reading = reading
        self._mirror = reading.session.mirror
        self._local_time = cache(timestamp_text)
        # Only a reply to a model is better early than whole. A program or a write waits for every page.
        demand = loader.fetch.demand
        self._may_be_partial = bool(demand and demand.max_chars) and not reading.session.writes

    async def load(self, tables: Sequence[Stored]) -> None:
        """One that the others narrow to some pages goes first, since it may narrow them in its turn."""
        order = list(WORKSPACE_TABLES)
        waiting = sorted(tables, key=lambda stored: order.index(stored.schema.id))
        while waiting:
            wanted = {stored: await self._wanted(stored, waiting) for stored in waiting}
            stored = next((each for each in waiting if wanted[each][0] is not None), waiting[0])
            await self._store(stored, self._rows(stored, *wanted[stored]))
            waiting.remove(stored)

    async def _wanted(self, stored: Stored, waiting: Sequence[Stored]) -> list[Wanted]:
        """Which pages, types of block and commented blocks can matter."""
        program = self._loader.program
        fields = [WORKSPACE_TABLES[stored.schema.id].page_column, TYPE, BLOCK]
        if not any(use.conditions for use in stored.uses):
            return [None] * len(fields)
        are_names_known = all(lookup.settled for lookup in program.lookups)
        loaded = [each.name for each in program.tables.values() if each not in waiting and are_names_known]
        return await self._loader.engine.wanted_values(program, self._labels.known, loaded, stored, fields)

    async def _rows(self, stored: Stored, pages: Wanted, types: Wanted, blocks: Wanted) -> AsyncIterator[Rows]:
        page_ids = None if pages is None else set(filter(None, (parse_id(key or "") for key in pages)))
        if stored.schema.id == COMMENTS.id:
            yield await comment_rows(self._reading, page_ids, on_blocks=blocks != {None})
            return
        coverage = await self._bring_up_to_date(page_ids, bodies=stored.schema.id != PAGES.id)
        chosen: Json = {"top": await self._reading.session.reach.root_id(), "ids": None}
        if page_ids is not None:
            chosen = {"top": None, "ids": json.dumps(sorted(page_ids))}
        if stored.schema.id == PAGES.id:
            yield await self._page_rows(chosen, stored)
            return
        await self._mirror.derive()
        checks = self._reading.checks
        if self._reading.session.writes:  # a note on their age would come too late
            await self._reading.each_of(checks.edited_elsewhere(_IS_CHOSEN, chosen), bodies=True)
            await self._mirror.derive()
        if coverage:
            shows_text = any(field.name in ("text", "heading") for field in stored.fields)
            notes = checks.drift_notes(_IS_CHOSEN, chosen, coverage, shows_text=shows_text)
        else:
            notes = checks.age_notes(_IS_CHOSEN, chosen)
        self._loader.notes |= dict.fromkeys(notes)
        async for rows in self._body_rows(chosen, stored, types):
            yield rows

    async def _bring_up_to_date(self, page_ids: set[str] | None, *, bodies: bool) -> Coverage | None:
        coverage: Coverage | None
        if page_ids is None:
            coverage = await self._reading.everything(row_bodies=bodies, may_be_partial=self._may_be_partial)
        else:
            coverage = await self._reading.only(page_ids, bodies=bodies, may_be_partial=self._may_be_partial)
        if coverage:
            self._loader.notes |= dict.fromkeys(coverage.notes)
            if not coverage.is_complete:
                self._note_unread("not every page has been read")
        return coverage

    def _note_unread(self, gap: str) -> None:
        self._loader.gaps[f"{gap}, and the mirror is full" if self._mirror.is_full else gap] = None

    async def _page_rows(self, chosen: Json, stored: Stored) -> Rows:
        query = f"select * from pages where kind != 'database' and {_IS_CHOSEN} order by created_time, id"
        pages = list(map(StoredPage.from_row, self._mirror.read(query, chosen)))
        root_id = await self._reading.session.reach.root_id()
        needs_places = any(field.name in ("path", "parent") for field in stored.fields)
        places = await self._places(pages) if needs_places else {}
        rows = []
        for page in pages:
            parent, path = places.get(page.id, (None, None))
            ids = {"id": page.id, "parent": None if page.id == root_id else parent, "database": page.database}
            ids |= {"created_by": page.created_by, "last_edited_by": page.last_edited_by}
            rows.append(
                {name: key and compact(key) for name, key in ids.items()}
                | {"title": page.title or None, "path": path, "url": page.url or url_of(page.id)}
                | {"created_time": page.created_time, "last_edited_time": page.last_edited_time}
            )
        return rows

    async def _places(self, pages: list[StoredPage]) -> dict[str, tuple[str | None, str]]:
        """Each one's parent and path. The mirror may lack what is above a page that was asked for alone."""
        known = self._mirror.read("select id, parent, title from pages")
        tree = {page_id: (parent, title) for page_id, parent, title in known}
        checks, places = self._reading.checks, {}
        objects = checks.reader.objects
        for page in pages:
            if page.id in checks.checked and (item := await objects.page(page.id)):
                above = [each.id async for each in objects.ancestors(item) if isinstance(each, Page | Database)]
                places[page.id] = page.parent or next(iter(above), None), await checks.reader.names.path(item)
            else:
                places[page.id] = page.parent, _path_of(page.id, tree)
        return places

    async def _body_rows(self, chosen: Json, stored: Stored, types: Wanted) -> AsyncIterator[Rows]:
        """Of notion.blocks or notion.links."""
        is_blocks = stored.schema.id == BLOCKS.id
        table = f"blocks where {_IS_OF_TYPE} and" if is_blocks else "links where"
        query = f"select number, id, title from pages where {_IS_CHOSEN} order by created_time, id"
        pages = {page["number"]: page for page in self._mirror.read(query, chosen)}
        values: Json = {"numbers": json.dumps(list(pages)), "types": None if types is None else json.dumps(list(types))}
        for (count,) in self._mirror.read(f"select count(*) from {table} {_IS_IN_BATCH}", values):
            _check_size(stored, count)
        numbers, unread = list(pages), 0
        for start in range(0, len(numbers), PAGES_PER_BATCH):
            batch: dict[int, list[Json]] = {number: [] for number in numbers[start : start + PAGES_PER_BATCH]}
            values["numbers"] = json.dumps(list(batch))
            unread += self._count_unread(values["numbers"])
            for row in self._mirror.read(f"select * from {table} {_IS_IN_BATCH} order by page, position", values):
                page = pages[row["page"]]
                batch[row["page"]].append({**row, "page": compact(page["id"]), "page_title": page["title"] or None})
            yield [row for rows in batch.values() for row in rows]
        if unread and not self._loader.gaps:
            self._note_unread(f"{counted(unread, 'page')} could not be read, or changed meanwhile")

    def _count_unread(self, numbers: str) -> int:
        query = """select count(*) from pages where number in (select value from json_each(?))
            and (not is_derived or body_at is null and kind != 'database')"""
        return sum(count for (count,) in self._mirror.read(query, (numbers,)))

    async def _store(self, stored: Stored, batches: AsyncIterator[Rows]) -> None:
        loader, count = self._loader, 0
        names = [field.name for field in stored.fields]
        times = [place for place, field in enumerate(stored.fields) if field.traits.shape == "timestamp"]
        async for rows in batches:
            cells = [[row.get(name) for name in names] for row in rows]
            for row in cells:
                for place in times:
                    row[place] = row[place] and self._local_time(row[place])
            loader.engine.insert(stored, list(enumerate(cells, count + 1)))
            count += len(cells)
            for place, field in enumerate(stored.fields):
                if field in loader.program.labelled:
                    await self._labels.learn(field, _ids_in(row[place] for row in cells))
                if field.is_list and any("," in (row[place] or "") for row in cells):
                    loader.several.add(field)
            await checkpoint()


def _ids_in(cells: Iterable[str | None]) -> set[str]:
    return {key for cell in set(cells) for key in split_items(cell or "")}


def _path_of(page_id: str, tree: Mapping[str, tuple[str | None, str]]) -> str:
    titles: dict[str, str] = {}
    above: str | None = page_id
    while above is not None and above in tree and above not in titles:
        parent, title = tree[above]
        titles[above] = title or "Untitled"
        above = parent
    return "/".join(reversed(titles.values()))


def _check_size(stored: Stored, rows: int) -> None:
    if rows > MAX_ROWS:
        raise InvalidInput(
            f"{stored.schema.id} has {rows:,} rows here, and a query takes {MAX_ROWS:,}. Narrow it by page or type, "
            "or use search with content."
        )
