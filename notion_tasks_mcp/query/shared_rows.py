"""Rows that are read once for many queries, as when a template runs one query for each row of another."""

import json
from collections.abc import AsyncGenerator, Sequence
from functools import partial

from notion_tasks_mcp.api.door import PAGE_SIZE
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.notion.archives import Archived
from notion_tasks_mcp.notion.content import ArchiveReader
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.rows.labels import Labels


class SharedRows:
    """The queries that share this ask Notion for whole databases, since each would filter by another value."""

    def __init__(self, session: Session) -> None:
        self.labels = Labels(session)
        self._session = session
        self._scans: dict[tuple[str, tuple[str, ...], Archived], _SharedScan] = {}

    def reader(self, source_id: str, property_ids: Sequence[str], archived: Archived) -> ArchiveReader:
        key = (source_id, tuple(sorted(property_ids)), archived)
        if key not in self._scans:
            self._scans[key] = _SharedScan(self._session, *key)
        return self._scans[key]


class _SharedScan:
    """An `ArchiveReader` that gives the same rows to each query that asks alike."""

    def __init__(self, session: Session, source_id: str, property_ids: Sequence[str], archived: Archived) -> None:
        self._new_reader = partial(session.content.rows_and_archive, source_id, property_ids, archived)
        self._readings: dict[str, tuple[ArchiveReader, list[str]]] = {}
        """The batches are JSON text, which is small, and which a query cannot change for the next."""
        self.complete = self.exhausted = True
        self.has_met_archived = self.is_archive_closed = False

    async def first(self, wanted: Json | None, sorts: Sequence[Json] = ()) -> str | None:
        return await self._new_reader().first(wanted, sorts)

    async def batches(
        self, wanted: Json | None, sorts: Sequence[Json] = (), first_size: int = PAGE_SIZE
    ) -> AsyncGenerator[list[Json], None]:
        key = json.dumps([wanted, sorts])
        if key not in self._readings:
            reader = self._new_reader()
            self._readings[key] = reader, [json.dumps(batch) async for batch in reader.batches(wanted, sorts)]
        reader, batches = self._readings[key]
        self.complete, self.has_met_archived = reader.complete, reader.has_met_archived
        self.is_archive_closed = reader.is_archive_closed
        for batch in batches if reader.complete else ():  # a part of a database is of no use to any of them
            yield json.loads(batch)
