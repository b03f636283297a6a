"""The one interface through which rows and bodies are read, by SQL, search, copies and export alike."""

from collections.abc import AsyncGenerator, Sequence
from typing import Protocol

from notion_tasks_mcp.api.door import PAGE_SIZE, Api
from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.document.wire import block_from_api
from notion_tasks_mcp.notion.scans import Scan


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


class Content(Protocol):
    async def children(self, parent_id: str) -> list[Block]:
        """One level of a page or block, with nothing hidden. Blocks that have children come back `unread`."""

    def rows(self, source_id: str, property_ids: Sequence[str] = ()) -> RowReader:
        """A reader of rows that carry those properties, or else only their title."""


class LiveContent:
    """The `Content` that asks Notion every time. Whatever checks a write uses this one."""

    def __init__(self, api: Api) -> None:
        self._api = api

    async def children(self, parent_id: str) -> list[Block]:
        return [block_from_api(raw) for raw in await self._api.results("GET", f"blocks/{parent_id}/children")]

    def rows(self, source_id: str, property_ids: Sequence[str] = ()) -> RowReader:
        return Scan(self._api, source_id, property_ids)
