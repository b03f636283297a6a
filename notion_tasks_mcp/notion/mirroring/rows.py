"""Reading a whole data source through the mirror. Small ones cost less to read than to prove, and are not stored."""

import json
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from hashlib import sha256
from itertools import count
from operator import attrgetter
from typing import Any

from anyio.lowlevel import checkpoint

from notion_tasks_mcp.api.door import PAGE_SIZE, Api
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.mirror.row_sets import RowSet, StoredRow
from notion_tasks_mcp.mirror.store import Mirror
from notion_tasks_mcp.notion.content import ArchiveReader, LiveContent
from notion_tasks_mcp.notion.mirroring.census import fullest_view
from notion_tasks_mcp.notion.mirroring.proofs import TRUSTED_SECONDS, is_fixed_property
from notion_tasks_mcp.notion.mirroring.row_proof import Packer, Proven, RowProof
from notion_tasks_mcp.notion.objects import Source
from notion_tasks_mcp.notion.scans import NEWEST_FIRST, OLDEST_FIRST
from notion_tasks_mcp.properties.schema import Field, Schema

MIN_ROWS = 500
# A view counts no further than this.
MAX_ROWS = 10_000
MAX_CHARACTERS = 32 * 2**20
# A set that could not be stored or counted is not tried again for this long.
GIVEN_UP_SECONDS = 3600
_GIVEN_UP = "row_sets_given_up"


@dataclass(frozen=True)
class RowAccess:
    api: Api
    live: LiveContent
    mirror: Mirror
    lasting: dict[str, Any]
    """Outlives the call."""
    recalls: bool
    in_background: Callable[[str, Callable[["RowAccess"], Awaitable[None]]], None]
    """Takes a key and some work, which is later given an access that yields to calls."""


class MirroredRows:
    """An `ArchiveReader` that only notices archived rows, and may give rows that the filter leaves out."""

    def __init__(self, access: RowAccess, source: Source, fields: Sequence[Field]) -> None:
        self._access = access
        self._source = source
        self._schema = Schema.of(source.id, source.title, source.properties)
        self._asked = fields
        self._given_up: dict[str, float] = access.lasting.setdefault(_GIVEN_UP, {})
        self.complete, self.exhausted = True, False
        self.has_met_archived = self.is_archive_closed = False

    async def first(self, wanted: Json | None, sorts: Sequence[Json] = ()) -> str | None:
        return await self._reader(self._asked).first(wanted, sorts)

    async def batches(
        self, wanted: Json | None, sorts: Sequence[Json] = (), first_size: int = PAGE_SIZE
    ) -> AsyncGenerator[list[Json], None]:
        """To be called once."""
        order = list(sorts) or [OLDEST_FIRST]
        async with aclosing(await self._best_way(wanted, order)) as batches:
            async for batch in batches:
                yield batch

    async def _best_way(self, wanted: Json | None, order: list[Json]) -> AsyncGenerator[list[Json], None]:
        key = f"{self._source.id} {order[0]['direction']}"
        has_given_up = self._given_up.get(key, 0) > self._access.api.clock.time() - GIVEN_UP_SECONDS
        if has_given_up or order not in ([OLDEST_FIRST], [NEWEST_FIRST]):
            return self._live(self._asked, wanted, order)
        old = self._access.mirror.row_set(key)
        # To read the properties of earlier queries too costs no request, and lets the set serve all of them.
        ids = {field.id for field in self._asked} | set(old.property_ids if old else ())
        fields = [field for field in self._schema.fields if field.id in ids and is_fixed_property(field)]
        if wanted:
            return self._filtered(key, fields, wanted, order)
        proof = RowProof(self._access.api, self._reader(fields), fields, order)
        if proven := await self._proven(key, fields, proof):
            return self._recalled(proven, None, order)
        return self._stored_on_the_way(key, fields, order, proof.count)

    def _is_usable(self, old: RowSet, fields: list[Field]) -> bool:
        is_trusted = self._access.api.timeline.now() - old.read_at < TRUSTED_SECONDS
        return self._access.recalls and is_trusted and old.schema == self._fingerprint(fields)

    async def _proven(self, key: str, fields: list[Field], proof: RowProof) -> Proven | None:
        old, stored = self._access.mirror.rows_of(key)
        if old is None or not self._is_usable(old, fields):
            return None
        if proven := await proof.attempt(old, stored):
            self._access.mirror.update_rows(old, proven.row_set, proven.changed)
        else:
            self._access.mirror.drop_rows(key)
        return proven

    async def _filtered(
        self, key: str, fields: list[Field], wanted: Json, order: list[Json]
    ) -> AsyncGenerator[list[Json], None]:
        """If few rows match, Notion's first reply is the whole answer, and costs less than the proof."""
        async with aclosing(self._live(self._asked, wanted, order)) as live:
            first: list[Json] = await anext(live, [])
            proof = RowProof(self._access.api, self._reader(fields), fields, order)
            if not self.exhausted and (proven := await self._proven(key, fields, proof)):
                async for batch in self._recalled(proven, wanted, order):
                    yield batch
                return
            matched = len(first)
            yield first
            async for batch in live:
                matched += len(batch)
                yield batch
        # Only a set of all the rows can be proven, and the call should not wait for those that it does not need.
        if MIN_ROWS <= matched <= MAX_ROWS:
            self._access.in_background(
                key, lambda access: MirroredRows(access, self._source, fields).store_all(key, order, matched)
            )

    async def store_all(self, key: str, order: list[Json], at_least: int) -> None:
        api, fields = self._access.api, list(self._asked)
        _, counted = await fullest_view(api, self._source.id, None, MAX_ROWS)
        if at_least <= counted <= MAX_ROWS:
            async for _batch in self._stored_on_the_way(key, fields, order, counted):
                pass
        if self._access.mirror.row_set(key) is None:
            self._given_up[key] = api.clock.time()

    async def _recalled(
        self, proven: Proven, wanted: Json | None, order: list[Json]
    ) -> AsyncGenerator[list[Json], None]:
        if proven.row_set.may_have_archive and not self.has_met_archived:
            archive = self._access.live.rows_and_archive(self._source.id, (), "only")
            self.has_met_archived = await archive.first(wanted) is not None
        rows = sorted(proven.rows, key=attrgetter("position"))
        rows.sort(key=attrgetter("created_time"), reverse=order == [NEWEST_FIRST])
        for start in range(0, len(rows), PAGE_SIZE):
            await checkpoint()
            self.complete, self.exhausted = True, start + PAGE_SIZE >= len(rows)
            yield [json.loads(row.content) for row in rows[start : start + PAGE_SIZE]]

    async def _stored_on_the_way(
        self, key: str, fields: list[Field], order: list[Json], counted: int | None
    ) -> AsyncGenerator[list[Json], None]:
        """`counted` is the most rows that a view has just counted, if any was asked."""
        access, packer, positions = self._access, Packer(fields, {}), count()
        read_at, characters = access.api.timeline.now(), 0
        rows: list[StoredRow] = []
        async with aclosing(self._live(fields, None, order)) as batches:
            async for batch in batches:
                if packer.is_provable and len(rows) <= MAX_ROWS and characters <= MAX_CHARACTERS:
                    packed = [packer.packed(row, next(positions)) for row in batch]  # before the caller changes them
                    characters += sum(len(row.content) for row in packed)
                    rows += packed
                yield batch
        is_of_use = MIN_ROWS <= len(rows) <= MAX_ROWS and characters <= MAX_CHARACTERS
        if counted not in (None, len(rows)):  # every view has a filter, or Notion does not count
            self._given_up[key], is_of_use = access.api.clock.time(), False
        if is_of_use and self.complete and packer.is_provable:
            access.mirror.put_rows(self._row_set(key, fields, packer.names, read_at), rows)
        else:
            access.mirror.drop_rows(key)
        if self.complete:
            access.mirror.erase_unlisted_rows(self._source.id, read_at)

    def _row_set(self, key: str, fields: list[Field], names: dict[str, str], read_at: float) -> RowSet:
        return RowSet(
            key=key,
            source=self._source.id,
            database=self._source.database_id,
            schema=self._fingerprint(fields),
            property_ids=[field.id for field in fields],
            names=names,
            read_at=read_at,
            updated_at=read_at,
            may_have_archive=self.has_met_archived,
        )

    async def _live(
        self, fields: Sequence[Field], wanted: Json | None, order: list[Json]
    ) -> AsyncGenerator[list[Json], None]:
        reader = self._reader(fields)
        async with aclosing(reader.batches(wanted, order)) as batches:
            async for batch in batches:
                self._take_state(reader)
                yield batch
        self._take_state(reader)

    def _take_state(self, reader: ArchiveReader) -> None:
        self.complete, self.exhausted = reader.complete, reader.exhausted
        self.has_met_archived, self.is_archive_closed = reader.has_met_archived, reader.is_archive_closed

    def _reader(self, fields: Sequence[Field]) -> ArchiveReader:
        return self._access.live.rows_and_archive(self._source.id, [field.id for field in fields], "noticed")

    def _fingerprint(self, fields: Sequence[Field]) -> str:
        """To rename an option or retype a property changes values without an edit of their rows."""
        definitions = [self._source.properties[field.name] for field in fields]
        described = json.dumps([self._source.raw.get("last_edited_time"), definitions], sort_keys=True)
        return sha256(described.encode()).hexdigest()
