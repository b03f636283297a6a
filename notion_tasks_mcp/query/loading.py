"""Fetching the rows that a compiled query needs into SQLite, and no more of them than that."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from notion_tasks_mcp.api.concurrency import each_in_order
from notion_tasks_mcp.api.door import PAGE_SIZE
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.notion.archives import Archived, archive_note
from notion_tasks_mcp.notion.content import ArchiveReader
from notion_tasks_mcp.notion.scans import NEWEST_FIRST, OLDEST_FIRST
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.properties.filters import MAX_NESTING, Clauses, combined, nesting
from notion_tasks_mcp.properties.schema import Field
from notion_tasks_mcp.properties.values import as_list, body_of, ids_in, is_uncomputed, plain_value
from notion_tasks_mcp.query.local_filter import LocalFilter, tests_a_formula
from notion_tasks_mcp.query.shared_rows import SharedRows
from notion_tasks_mcp.rows.completion import complete, conceal, with_inputs
from notion_tasks_mcp.rows.labels import Labels
from notion_tasks_mcp.rows.probes import Ages, creation_minute, ignores_case
from notion_tasks_mcp.rows.views import View, rows_in_view, view_of
from notion_tasks_mcp.sql.bounded import BoundedSql
from notion_tasks_mcp.sql.demand import Demand, Tally
from notion_tasks_mcp.sql.narrowing import Narrowing
from notion_tasks_mcp.sql.program import Listing, Program, Stored
from notion_tasks_mcp.sql.pushdown import condition

_SPARE_ROWS = 5


@dataclass(frozen=True)
class Fetch:
    """What the caller asks of the loading, beyond the query itself."""

    demand: Demand | None = None
    """With none, every row of the result is wanted."""
    filter: Json | None = None
    """Notion's filter object, for a query of one table."""
    keep: Sequence[Field] | None = None
    """If set, the pages are kept, with these properties."""
    most_rows: int | None = None
    """A longer result will be refused, so it may be cut after one more row."""
    archived: Archived = "noticed"
    shared_rows: SharedRows | None = None
    """If set, whole databases are read, and only if no other query that shares this has read them."""
    keep_from: str | None = None
    """If set, only the pages of this data source are kept."""

    def kept_of(self, stored: Stored) -> Sequence[Field] | None:
        return self.keep if self.keep_from in (None, stored.schema.id) else None


class Loader:
    def __init__(self, session: Session, program: Program, engine: BoundedSql, labels: Labels, fetch: Fetch) -> None:
        self.session = session
        self.program = program
        self.engine = engine
        self._labels = labels
        self.fetch = fetch
        self._unlabelled: defaultdict[Field, set[str]] = defaultdict(set)
        self._rows_stored: Counter[str] = Counter()
        self.gaps: dict[str, None] = {}
        """Why the result may be incomplete."""
        self.notes: dict[str, None] = {}
        self.item_types: defaultdict[Field, set[type]] = defaultdict(set)
        """What formulas and rollups turned out to hold."""
        self.several: set[Field] = set()
        """The lists that held more than one item in some row."""
        self.pages: dict[str, str] = {}
        """As JSON text, which takes a fraction of the memory."""
        self.stopped: Tally | None = None
        self.local_filter: LocalFilter | None = None

    async def load(self, tables: Sequence[Stored]) -> None:
        """They are read side by side. The work on the SQL comes first, so that one query holds one worker at most."""
        narrowings = {} if self.fetch.shared_rows else {each.name: await self.engine.narrowing(each) for each in tables}
        await each_in_order(lambda stored: self._load(stored, narrowings.get(stored.name)), tables)
        await self.label()

    async def _load(self, stored: Stored, narrowing: Narrowing | None) -> None:
        view = await view_of(self.session, stored.schema)
        clauses = await self._clauses(stored, narrowing) if narrowing else []
        if [] in clauses:
            return
        if view.filters:
            self.notes[f'Only rows in the view "{view.name}".'] = None
        wanted = self.fetch.filter
        try:
            await self._read(stored, view, [wanted] if wanted else [], clauses)
        except NotionError as error:
            # Notion may not know the type of a formula that was made through its API, and then cannot filter by it.
            if error.status != 400 or self._rows_stored[stored.name] or not (wanted and tests_a_formula(wanted)):
                raise
            self.local_filter = LocalFilter(self.session, stored.schema)
            await self._read(stored, view, await self.local_filter.take(wanted), clauses)
            if not self.local_filter.complete:
                self.note_cap(stored)

    async def _read(self, stored: Stored, view: View, filters: list[Json], clauses: Clauses) -> None:
        if not await self._read_with_filters(stored, view, [*filters, *view.filters], clauses):
            places, whole = await rows_in_view(self.session, str(stored.schema.view_id))
            await _Reading(self, stored, View(), places).run(filters, clauses)
            if not whole:
                self.note_cap(stored)
            if self.fetch.archived != "noticed":
                self.gaps[f'only Notion can apply the view "{view.name}", and it leaves archived rows out'] = None

    async def _read_with_filters(self, stored: Stored, view: View, filters: list[Json], clauses: Clauses) -> bool:
        """False if a query cannot hold the view's settings, which Notion's app can make richer than its API."""
        if nesting(combined(filters, [])) > MAX_NESTING:
            return False
        try:
            await _Reading(self, stored, view, None).run(filters, clauses)
        except NotionError as error:
            if error.status != 400 or self._rows_stored[stored.name] or not (view.filters or view.sorts):
                raise
            return False
        return True

    async def _clauses(self, stored: Stored, narrowing: Narrowing) -> Clauses:
        cautious, bold, texts = narrowing.cautious, narrowing.bold, narrowing.texts
        return bold if bold != cautious and await ignores_case(self.session, stored.schema.id, texts) else cautious

    def note_cap(self, stored: Stored) -> None:
        gap = f'Notion would not give every row of "{stored.schema.title}" (its cap is 10,000); filter further'
        self.gaps[gap] = None

    def note_archive(self, stored: Stored, reader: ArchiveReader) -> None:
        rows = f'rows of "{stored.schema.title}"'
        if self.fetch.archived == "noticed" and reader.has_met_archived:
            self.notes[archive_note(stored.schema.title)] = None
        elif self.fetch.archived != "noticed" and reader.is_archive_closed:
            self.notes[f"Notion refused to list archived {rows}, so any that exist are left out."] = None

    async def admitted(self, stored: Stored, rows: list[Json]) -> list[Json]:
        """Those that pass the part of the caller's filter that Notion refused."""
        if self.local_filter is None:
            return rows
        await complete(self.session, stored.schema, self.local_filter.formulas, rows)
        for field in self.local_filter.formulas:
            if any(is_uncomputed(field.of(row)) for row in rows):
                self.gaps[f"Notion would not compute {field.name} for some rows, so it counted as empty"] = None
        return list(filter(self.local_filter.admits, rows))

    async def label(self) -> None:
        """Gets the names that SQLite needs for the rows stored so far."""
        while self._unlabelled:
            await self._labels.learn(*self._unlabelled.popitem())

    async def probe(self, rowids: list[int]) -> list[tuple[Any, ...]]:
        """What the listing's probe says of the rows that were stored last."""
        await self.label()
        return await self.engine.probe(self.program, self._labels.known, rowids)

    async def store(self, stored: Stored, rows: list[Json], rowids: list[int]) -> None:
        session, schema, fields = self.session, stored.schema, stored.fields
        if (kept := self.fetch.kept_of(stored)) is not None:
            await conceal(session, schema, kept, rows)
            self.pages |= {compact(row["id"]): json.dumps(row, separators=(",", ":")) for row in rows}
        await complete(session, schema, fields, rows)
        await conceal(session, schema, fields, rows)
        for field in fields:
            if field.type == "rollup":
                await self._labels.learn_values(schema, field, rows)
        cells = [[self._cell(field, field.of(row)) for field in fields] for row in rows]
        self.engine.insert(stored, list(zip(rowids, cells, strict=True)))
        self._rows_stored[stored.name] += len(rows)
        session.api.activity.report(self._rows_stored.total(), None, "rows")

    def _cell(self, field: Field, value: Json) -> Any:
        plain: Any
        if field.holds_ids:
            self._labels.see(value)
            plain = ids_in(value)
            if field in self.program.labelled:
                self._unlabelled[field].update(plain)
        else:
            plain = plain_value(value, self._labels.known)
        if field.kind == "any":
            self.item_types[field].update(map(type, as_list(plain)))
        if is_uncomputed(value):
            self.gaps[f"Notion would not compute {field.name} for some rows, which show it as empty"] = None
        if plain is None and field.type == "unknown" and body_of(value):
            self.notes[f"{field.name} shows as empty: its type, {field.notion_type}, cannot be read here."] = None
        if not isinstance(plain, list):
            return plain
        if len(plain) > 1:
            self.several.add(field)
        return cell_text(plain) or None


class _Reading:
    """One pass over one data source."""

    def __init__(self, loader: Loader, stored: Stored, view: View, places: dict[str, int] | None) -> None:
        self._loader = loader
        self._stored = stored
        self._view = view
        self._places = places
        session, program, fetch = loader.session, loader.program, loader.fetch
        tested = loader.local_filter.formulas if loader.local_filter else ()
        asked = with_inputs(session, stored.schema, [*stored.fields, *(fetch.kept_of(stored) or ()), *tested])
        new_reader = fetch.shared_rows.reader if fetch.shared_rows else session.content.rows_and_archive
        self._scan = new_reader(stored.schema.id, [field.id for field in asked], fetch.archived)
        self._asked = asked
        self._ages = Ages(session, stored.schema.id)
        self._read = 0
        comes_in_order = places is None and fetch.archived != "included" and not fetch.shared_rows
        listing = program.listing if comes_in_order else None
        sortable = listing and (listing.order is None or (listing.order.traits.pushdown == "order" and not view.sorts))
        settled = all(lookup.settled for lookup in program.lookups)
        self._tally = Tally.towards(listing, fetch.demand) if listing and sortable and settled else None

    async def run(self, filters: list[Json], clauses: Clauses) -> None:
        listing = self._tally.listing if self._tally else None
        if not filters and self._only_feeds_sql:
            self._scan = self._loader.session.content.table(self._stored.schema.id, self._asked)
        if listing and listing.order:
            order, direction = listing.order, "descending" if listing.descending else "ascending"
            key = {"timestamp": order.type} if order.traits.shape == "timestamp" else {"property": order.id}
            sorts = [key | {"direction": direction}, *([] if order.type == "created_time" else [OLDEST_FIRST])]
            # Where Notion sorts empty values is not known, so they are asked for apart, and last.
            may_be_empty = order.traits.can_be_empty
            filled = [[condition(order, "is_not_empty", True)]] if may_be_empty else []
            if await self._pass(combined(filters, filled + clauses), sorts):
                return
            self._tally = None
            if self._scan.complete and not may_be_empty:
                return
            if self._scan.complete:
                clauses = [[condition(order, "is_empty", True)], *clauses]
        if await self._pass(combined(filters, clauses), self._view.sorts or self._default_sorts(listing)):
            return
        if not self._scan.complete and self._view.sorts:
            self._loader.notes["Past the first 10,000, rows are oldest first and not in the view's order."] = None
            await self._pass(combined(filters, clauses), [])
        if not self._scan.complete:
            self._loader.note_cap(self._stored)

    @property
    def _only_feeds_sql(self) -> bool:
        """Whether it reads to the end in one pass, for nothing but the query, which tests each row again."""
        fetch = self._loader.fetch
        is_plain = fetch.archived == "noticed" and not fetch.shared_rows and fetch.kept_of(self._stored) is None
        return is_plain and self._tally is None and self._places is None and not self._view.sorts

    def _default_sorts(self, listing: Listing | None) -> list[Json]:
        """Read newest first, the rows of one minute need no probe for their order. Only an early stop forbids it."""
        return [NEWEST_FIRST] if listing is None and self._loader.program.shows_rows else []

    async def _pass(self, wanted: Json | None, sorts: list[Json]) -> bool:
        """Whether it stopped early, with enough rows."""
        loader, tally = self._loader, self._tally
        size = min(PAGE_SIZE, (tally.most_needed or PAGE_SIZE) + _SPARE_ROWS) if tally else PAGE_SIZE
        async with aclosing(self._scan.batches(wanted, sorts, size)) as batches:
            async for batch in batches:
                rows = [row for row in batch if self._places is None or row["id"] in self._places]
                rows = await loader.admitted(self._stored, rows)
                self._ages.expect([] if sorts else rows)
                rowids = [await self._rowid(row, sorts) for row in rows]
                await loader.store(self._stored, rows, rowids)
                loader.note_archive(self._stored, self._scan)
                if tally and rows and await self._has_enough(tally, rows, rowids):
                    loader.stopped = tally
                    return True
        loader.note_archive(self._stored, self._scan)
        return False

    async def _rowid(self, row: Json, sorts: list[Json]) -> int:
        self._read += 1
        if self._places is not None:
            return self._places[row["id"]]
        if self._view.sorts:
            return self._read
        return await self._ages.rank(row, descending=sorts == [NEWEST_FIRST], exactly=self._loader.program.shows_rows)

    async def _has_enough(self, tally: Tally, rows: list[Json], rowids: list[int]) -> bool:
        listing = tally.listing
        if self._scan.exhausted and not listing.order:
            return False  # the total is known at no further cost
        probed = await self._loader.probe(rowids)
        by_rowid = {rowid: rest for rowid, *rest in probed}
        for row, rowid in zip(rows, rowids, strict=True):
            key, passes, width = by_rowid[rowid]
            tally.add(key if listing.order else rowid if self._view.sorts else creation_minute(row), passes, width)
        in_final_order = not listing.order and (bool(self._view.sorts) or self._ages.ties_come_oldest_first)
        return tally.is_done(none_can_precede=in_final_order or (self._scan.exhausted and self._scan.complete))
