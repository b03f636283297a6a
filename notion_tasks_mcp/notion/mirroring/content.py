"""The `Content` that plans and reads use while the mirror is on."""

from collections.abc import Sequence

from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.notion.archives import Archived
from notion_tasks_mcp.notion.content import ArchiveReader, LiveContent, RowReader
from notion_tasks_mcp.notion.mirroring.bodies import MirroredBodies


class MirroredContent:
    """Gives what `LiveContent` would, in fewer requests."""

    def __init__(self, live: LiveContent, bodies: MirroredBodies) -> None:
        self._live = live
        self._bodies = bodies

    async def children(self, parent_id: str) -> list[Block]:
        return await self._bodies.children(parent_id)

    def rows(self, source_id: str, property_ids: Sequence[str] = ()) -> RowReader:
        return self._live.rows(source_id, property_ids)

    def rows_and_archive(self, source_id: str, property_ids: Sequence[str], archived: Archived) -> ArchiveReader:
        return self._live.rows_and_archive(source_id, property_ids, archived)
