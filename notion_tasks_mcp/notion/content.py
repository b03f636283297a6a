"""The one interface through which rows and bodies are read, by SQL, search, copies and export alike."""

from collections.abc import AsyncGenerator, Sequence
from typing import Any, Protocol

from notion_tasks_mcp.api.door import PAGE_SIZE, Api
from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.document.wire import block_from_api
from notion_tasks_mcp.notion.archives import Archived, ArchiveScan
from notion_tasks_mcp.notion.scans import Scan
from notion_tasks_mcp.properties.schema import Field


class RowReader(Protocol):
    """Reads one data source. `wanted` and `sorts` are Notion's filter and sort objects."""

    complete: bool
    """Whether the latest `batches` was not cut short by Notion's cap on a query."""
    exhausted: bool
    """Whether the latest `batches` has yielded its last batch."""

    def batches(
        self, wanted: Json | None, sorts: Sequence[Json] = (), first_size: int = PAGE_SIZE
    ) -> AsyncGenerator[list[Json], None]:
        """The rows, oldest first unless sorted. A reader yields each row once, however often this is called."""

    async def first(self, wanted: Json | None, sorts: Sequence[Json] = ()) -> str | None:
        """The id of the first row that matches."""


class ArchiveReader(RowReader, Protocol):
    has_met_archived: bool
    """Whether an archived row has matched so far, be it yielded or not."""
    is_archive_closed: bool
    """Whether Notion refused to list archived rows."""


class Content(Protocol):
    async def children(self, parent_id: str) -> list[Block]:
        """One level of a page or block, with nothing hidden. Blocks that have children come back `unread`."""

    def rows(self, source_id: str, property_ids: Sequence[str] = ()) -> RowReader:
        """A reader of rows that carry those properties, or else only their title. Archived rows are left out."""

    def rows_and_archive(self, source_id: str, property_ids: Sequence[str], archived: Archived) -> ArchiveReader:
        """The same, for a caller to whom archived rows matter."""

    def table(self, source_id: str, fields: Sequence[Field]) -> ArchiveReader:
        """For one reading to the end, by a caller who tests each row itself: rows may come that its filter leaves out.

        They hold their values, times, authors and URL. Archived rows are only noticed.
        """


class LiveContent:
    """The `Content` that asks Notion every time. Whatever checks a write uses this one."""

    def __init__(self, api: Api, cache: dict[str, Any] | None = None) -> None:
        self._api = api
        self._cache = {} if cache is None else cache

    async def children(self, parent_id: str) -> list[Block]:
        return [block_from_api(raw) for raw in await self._api.results("GET", f"blocks/{parent_id}/children")]

    def rows(self, source_id: str, property_ids: Sequence[str] = ()) -> RowReader:
        return Scan(self._api, source_id, property_ids)

    def rows_and_archive(self, source_id: str, property_ids: Sequence[str], archived: Archived) -> ArchiveReader:
        return ArchiveScan(self._api, source_id, property_ids, archived, self._cache)

    def table(self, source_id: str, fields: Sequence[Field]) -> ArchiveReader:
        return self.rows_and_archive(source_id, [field.id for field in fields], "noticed")
