"""Whether something that a change created still holds only what the change put there."""

from collections import defaultdict
from dataclasses import dataclass, field

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.changes.present import Present
from notion_tasks_mcp.document.blocks import SUBPAGES, Block, walk
from notion_tasks_mcp.document.identity import KnownBlocks
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.query.selection import select_rows
from notion_tasks_mcp.rows.comparing import has_other_values, holds_values

# Past this many pages, the body of one that shows no edit since the minute it was made is not read.
BODIES_READ = 20


@dataclass
class OwnWork:
    """What the steps of one stage wrote."""

    created: set[str] = field(default_factory=set)
    moved: set[str] = field(default_factory=set)
    trashed: set[str] = field(default_factory=set)
    values: defaultdict[str, Json] = field(default_factory=lambda: defaultdict(dict))
    """The properties that were sent, by page or data source."""
    blocks: list[Block] = field(default_factory=list)
    changed_a_schema: bool = False


class Authorship:
    def __init__(self, present: Present, work: OwnWork) -> None:
        self.work = work
        self._present = present
        self._written = KnownBlocks(work.blocks)

    async def page(self, page_id: str) -> Page | None:
        return await self._present.page(page_id, self.work.values[page_id])

    async def owns_block(self, block: Block) -> bool:
        await self._present.fill([block])
        for inner in walk([block], mirrors=False):
            if inner.type not in SUBPAGES:
                if inner not in self._written:
                    return False
            elif inner.id not in self.work.moved and not await self.owns(
                inner.type.removeprefix("child_"), str(inner.id)
            ):
                return False
        return True

    async def owns(self, kind: str, item_id: str) -> bool:
        if kind == "database":
            database = await self._present.session.objects.database(item_id)
            sources = [source["id"] for source in database.sources] if database else []
            return item_id in self.work.created and all([await self.owns("data_source", source) for source in sources])
        if kind == "data_source":
            source = await self._present.session.objects.source(item_id)
            rows = await select_rows(self._present.session, source, None) if source else []
            return all(row.id in self.work.created for row in rows) and all(
                await each(self._owns_page, [r.id for r in rows])
            )
        return item_id in self.work.created and await self._owns_page(item_id)

    async def _owns_page(self, page_id: str) -> bool:
        page = await self.page(page_id)
        if page is None:
            return True
        sent = self.work.values[page_id]
        if page.edited.by != page.created.by or not holds_values(page, sent) or has_other_values(page, sent):
            return False
        if len(self.work.created) > BODIES_READ and page.edited.at == page.created.at:
            return True
        return all(await each(self.owns_block, await self._present.children(page_id) or []))
