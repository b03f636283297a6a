"""The `Content` that plans and reads use while the mirror is on."""

from collections.abc import Callable, Sequence

from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.notion.archives import Archived
from notion_tasks_mcp.notion.content import ArchiveReader, LiveContent, RowReader
from notion_tasks_mcp.notion.mirroring.bodies import MirroredBodies
from notion_tasks_mcp.notion.mirroring.proofs import is_fixed_property
from notion_tasks_mcp.notion.mirroring.rows import MirroredRows, RowAccess
from notion_tasks_mcp.notion.mirroring.witness import Witness
from notion_tasks_mcp.properties.schema import Field


class MirroredContent:
    """Gives what `LiveContent` would, in fewer requests. `row_access` gives None where rows must come from Notion."""

    def __init__(
        self, live: LiveContent, bodies: MirroredBodies, witness: Witness, row_access: Callable[[], RowAccess | None]
    ) -> None:
        self._live = live
        self._bodies = bodies
        self._witness = witness
        self._row_access = row_access

    async def children(self, parent_id: str) -> list[Block]:
        return await self._bodies.children(parent_id)

    def rows(self, source_id: str, property_ids: Sequence[str] = ()) -> RowReader:
        return self._live.rows(source_id, property_ids)

    def rows_and_archive(self, source_id: str, property_ids: Sequence[str], archived: Archived) -> ArchiveReader:
        return self._live.rows_and_archive(source_id, property_ids, archived)

    def table(self, source_id: str, fields: Sequence[Field]) -> ArchiveReader:
        access, source = self._row_access(), self._witness.source(source_id)
        if access is None or source is None or not all(map(is_fixed_property, fields)):
            return self._live.table(source_id, fields)
        return MirroredRows(access, source, fields)
