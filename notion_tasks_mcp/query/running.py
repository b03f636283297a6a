"""Running SQL: compile, look up the names in it, load the rows, run it, and turn its cells into plain values."""

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from anyio.to_thread import run_sync

from notion_tasks_mcp.api.concurrency import each_in_order
from notion_tasks_mcp.errors import InvalidInput, NotFound, shorten
from notion_tasks_mcp.ids import Link, compact
from notion_tasks_mcp.notion.objects import Page, Source
from notion_tasks_mcp.notion.people import is_me
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.cells import Table, cell_text, split_items, whole_if_possible
from notion_tasks_mcp.properties.dates import local_time
from notion_tasks_mcp.properties.numbers import parse_number
from notion_tasks_mcp.properties.schema import PAGE_ID, Schema, best_name
from notion_tasks_mcp.query.loading import Fetch, Loader
from notion_tasks_mcp.query.workspace_loading import WorkspaceLoader
from notion_tasks_mcp.query.workspace_reading import WorkspaceReading
from notion_tasks_mcp.rows.labels import Labels
from notion_tasks_mcp.rows.visible_schema import schema_of
from notion_tasks_mcp.sql.bounded import BoundedSql
from notion_tasks_mcp.sql.demand import Demand
from notion_tasks_mcp.sql.program import Destination, Listing, Lookup, Program, Stored, Term, Use
from notion_tasks_mcp.sql.scope import Relation
from notion_tasks_mcp.sql.workspace_tables import PAGE, WorkspaceTable, names_a_page, workspace_table

_EXACT_ABOVE = 1e10
STAND_INS = ("t", "db", "data", "database", "table", "this", "rows")


class Query:
    """One query's run. With `strict`, as for a write, a name that matches nothing is an error and not a note."""

    def __init__(
        self,
        session: Session,
        labels: Labels,
        fetch: Fetch,
        *,
        strict: bool = False,
        sources: Mapping[str, Source] | None = None,
    ) -> None:
        self.sources = dict(sources or {})
        """What the names of tables stand for: those that were given, and then those that were looked up."""
        self._session = session
        self._labels = labels
        self._fetch = fetch
        self._strict = strict
        self._sql = BoundedSql(session.shared)
        self._program = Program()
        self._kept: dict[str, str] = {}

    @property
    def program(self) -> Program:
        return self._program

    async def run(
        self, sql: str | None, default: Source | Schema | None, destination: Destination | None = None
    ) -> Table:
        """With no SQL, every column of `default`."""
        schema = await schema_of(self._session, default) if isinstance(default, Source) else default
        if sql is not None:
            await self._compile(sql, schema, destination)
        elif schema:
            _list_everything(self._program, schema)
        program = self._program
        for lookup in program.lookups:
            await self._look_up(lookup, is_last_try=False)
        self._refuse_misspellings()
        loader = Loader(self._session, program, self._sql, self._labels, self._fetch)
        own_tables = [stored for stored in program.tables.values() if isinstance(stored.schema, WorkspaceTable)]
        await loader.load([stored for stored in program.tables.values() if stored not in own_tables])
        if own_tables:
            await WorkspaceLoader(loader, self._labels, await WorkspaceReading.of(self._session)).load(own_tables)
        for lookup in program.lookups:
            await self._look_up(lookup, is_last_try=True)
        self._refuse_misspellings()
        most_rows = self._fetch.most_rows
        demand = self._fetch.demand if most_rows is None else Demand(limit=most_rows + 1)
        excerpt = await self._sql.run(program, self._labels.known, demand)
        self._kept = loader.pages
        table = await self._table(excerpt.rows, loader)
        return replace(table, rows_before=excerpt.rows_before, rows_after=excerpt.rows_after)

    async def pages(self, ids: list[str]) -> list[Page]:
        """Those that `Fetch.keep` asked for."""
        return await run_sync(lambda: [Page(json.loads(self._kept[key])) for key in ids])

    async def _compile(self, sql: str, default: Schema | None, destination: Destination | None) -> None:
        names = await self._sql.table_names(sql)
        named = [name for name in names if name]
        found = await each_in_order(lambda name: self._schema(name, default, alone=len(names) == 1), named)
        schemas = dict(zip(named, found, strict=True))
        now = local_time(self._session.api.clock.time())
        notes_on_tables = self._program.notes
        self._program = await self._sql.compile(sql, schemas, default, now, destination)
        self._program.notes[:0] = notes_on_tables

    async def _schema(self, name: str, default: Schema | None, *, alone: bool) -> Schema:
        """Beside `database`, a query's only table is that database, whatever it is called."""
        if ours := workspace_table(name):
            return ours
        if default and best_name(name, [default.title]):
            return default
        if default and alone and not self._session.names.link(name):
            if name.lower() not in STAND_INS:
                self._program.notes.append(f'"{shorten(name)}" was read as "{default.title}", which database names.')
            return default
        source = self.sources[name] = self.sources.get(name) or await source_called(self._session, name)
        return default if default and source.id == default.id else await schema_of(self._session, source)

    async def _look_up(self, lookup: Lookup, *, is_last_try: bool) -> None:
        """A person whom the list of users lacks may still turn up in the rows, so is tried again after them."""
        if lookup.settled:
            return
        if lookup.field.type == "relation":
            await self._look_up_rows(lookup)
            return
        lookup.settled = True
        if names_a_page(lookup.field):
            await self._look_up_pages(lookup)
            return
        for name in lookup.names:
            try:
                lookup.ids |= await self._people_called(name, lookup)
            except NotFound as error:
                if is_me(name):
                    raise
                lookup.settled = False
                self._program.misspelt += [str(error)] if is_last_try else []

    async def _people_called(self, name: str, lookup: Lookup) -> set[str]:
        people = self._labels.people
        if not is_me(name) or lookup.field.type == "people":
            return {compact(await people.find(name))}
        found = {compact((await people.bot())["id"])}  # what the token writes is credited to its bot
        with suppress(NotFound):
            found.add(compact(await people.my_person()))
        return found

    async def _look_up_pages(self, lookup: Lookup) -> None:
        """An id is taken as it is, since a link may lead to a page that the token cannot see."""
        names, prefer = self._session.names, "database" if lookup.field.name == "database" else "page"
        for name in lookup.names:
            try:
                link = names.link(name)
                item = (await self._source_at(link, lookup) or link) if link else await names.find(name, prefer=prefer)
                lookup.ids.add(compact(item.database_id if isinstance(item, Source) else item.id))
            except NotFound as error:
                self._program.misspelt.append(str(error))

    async def _source_at(self, link: Link, lookup: Lookup) -> Source | None:
        """Replies name a database by its data source's id, while these columns hold the database's own."""
        session = self._session
        if lookup.field == PAGE or session.mirror.page(link.id):
            return None
        source = await session.objects.source(link.id)
        return source if source and await session.reach.holds(source) else None

    async def _look_up_rows(self, lookup: Lookup) -> None:
        titles = self._labels.titles(str(lookup.field.target))
        for name, found in (await titles.matches(lookup.names)).items():
            lookup.ids.update(found)
            if not found:
                self._program.misspelt.append(str(await titles.complaint(name, found)))
            elif len(found) > 1:
                self._program.notes.append(f'{len(found)} related rows are titled "{name}"; any of them matches.')
        lookup.settled = True

    def _refuse_misspellings(self) -> None:
        if self._strict and self._program.misspelt:
            raise InvalidInput(self._program.misspelt[0])

    async def _table(self, cells: list[tuple[Any, ...]], loader: Loader) -> Table:
        program, terms = self._program, [term for _, term in self._program.columns]
        shown = loader.stopped.shown if loader.stopped else None
        cells = cells[:shown]
        ids = [row[-1] for row in cells] if program.pages_of else None
        for index, term in enumerate(terms):
            if term.holds_ids and term.origin:
                held = await run_sync(_items_in_column, cells, index)
                await self._labels.learn(term.origin, held, ids or () if term.use else ())
        readers = [_Reader(term, self._labels.known, loader) for term in terms]
        rows = await run_sync(lambda: [[read(cell) for read, cell in zip(readers, row, strict=False)] for row in cells])
        repeated = [field.name for field in program.grouped_lists if field in loader.several]
        notes = [
            *program.misspelt,
            *program.notes,
            *loader.notes,
            *(f"A row with several {name} counts under each." for name in repeated),
            *(f"Incomplete: {gap}." for gap in loader.gaps),
        ]
        titles = (i for i, term in enumerate(terms) if term.use and term.origin and term.origin.type == "title")
        names = _distinct([name for name, _ in program.columns])
        notes = list(dict.fromkeys(notes))
        own = {i: term.origin for i, term in enumerate(terms) if term.use and term.origin and term.origin.id}
        return Table(names, rows, notes, not loader.gaps, ids, next(titles, None), own, has_more=shown is not None)


async def source_called(session: Session, name: str) -> Source:
    """As SQL names it, where an underscore may stand for a space."""
    try:
        return await session.names.source(name)
    except NotFound as error:
        if ours := workspace_table(f"notion.{name}") or workspace_table(f"notion.{name}s"):
            raise NotFound(f"{error} For the workspace's own {ours.title}, write {ours.id}.") from None
        if "_" not in name.strip("_"):
            raise
        return await session.names.source(name.replace("_", " "))


def _list_everything(program: Program, schema: Schema) -> None:
    """What `select *` compiles to, without the cost of loading a parser."""
    stored = program.tables[schema.key] = Stored(schema, "table0", [PAGE_ID])
    stored.uses.append(use := Use(stored, "t0"))
    program.columns, program.pages_of, program.shows_rows = Relation("", 0, use).everything(), use, True
    terms = [term for _, term in program.columns]
    program.sql = f"SELECT {', '.join(term.sql for term in terms)}, t0.c0 FROM table0 t0 ORDER BY t0.rowid"
    program.listing = Listing.of(use, terms)


def _items_in_column(cells: list[tuple[Any, ...]], index: int) -> set[str]:
    return {key for row in cells for key in split_items(row[index] or "")}


def _distinct(names: list[str]) -> list[str]:
    taken: dict[str, None] = {}
    last_numbers: dict[str, int] = {}
    for name in names:
        candidate = name
        while candidate in taken:
            last_numbers[name] = last_numbers.get(name, 1) + 1
            candidate = f"{name} {last_numbers[name]}"
        taken[candidate] = None
    return list(taken)


class _Reader:
    """Turns one column's cells into plain values."""

    def __init__(self, term: Term, labels: Mapping[str, str], loader: Loader) -> None:
        held = loader.item_types.get(term.origin, set()) if term.origin else set()
        self._term = term
        self._labels = labels
        self._is_bool = term.kind == "bool" or held == {bool}
        self._is_number = bool(held) and held <= {int, float}

    def __call__(self, cell: Any) -> Any:
        if self._term.is_list and self._term.origin:
            return [self._item(item) for item in split_items(cell_text(cell))]
        return None if cell is None else self._item(cell)

    def _item(self, cell: Any) -> Any:
        if self._term.holds_ids:
            return self._labels.get(cell) or cell
        if self._is_bool and cell in (0, 1, "true", "false"):
            return cell in (1, "true")
        if isinstance(cell, float) and math.isfinite(cell):  # a computed number sheds binary arithmetic's noise
            return whole_if_possible(cell if self._term.origin or abs(cell) > _EXACT_ABOVE else float(f"{cell:.13g}"))
        if isinstance(cell, float | bytes):
            return cell.hex() if isinstance(cell, bytes) else str(cell)
        return parse_number(cell) if self._is_number and isinstance(cell, str) else cell
