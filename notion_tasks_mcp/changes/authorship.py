"""Whether something that a change created still holds only what the change put there."""

from collections.abc import Sequence

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.changes.present import Present
from notion_tasks_mcp.changes.steps import Append, Create, Move, Step, Update, UpdateBlock
from notion_tasks_mcp.document.blocks import SUBPAGES, Block, walk
from notion_tasks_mcp.document.identity import appearance
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.query.selection import select_rows
from notion_tasks_mcp.rows.comparing import has_other_values, holds_values

# Past this many pages, the body of one that shows no edit since the minute it was made is not read.
BODIES_READ = 20


class Authorship:
    def __init__(self, present: Present, steps: Sequence[Step]) -> None:
        self._present = present
        self._created = {step.id: step for step in steps if isinstance(step, Create)}
        self._moved = {step.id for step in steps if isinstance(step, Move)}
        self._values: dict[str, Json] = {}
        written: list[Block] = []
        for step in steps:
            if isinstance(step, Create | Update):
                self._values.setdefault(step.id, {}).update(step.body.get("properties") or {})
            if isinstance(step, Create | Append):
                written += step.children if isinstance(step, Create) else step.blocks
            elif isinstance(step, UpdateBlock):
                written.append(step.new)
        self._written = {appearance(block) for block in walk(written)}

    async def page(self, page_id: str) -> Page | None:
        return await self._present.page(page_id, self._values.get(page_id))

    async def owns_block(self, block: Block) -> bool:
        await self._present.fill([block])
        for inner in walk([block], mirrors=False):
            if inner.type not in SUBPAGES:
                if appearance(inner) not in self._written:
                    return False
            elif inner.id not in self._moved and not await self.owns(inner.type.removeprefix("child_"), str(inner.id)):
                return False
        return True

    async def owns(self, kind: str, item_id: str) -> bool:
        if kind == "database":
            database = await self._present.session.objects.database(item_id)
            sources = [source["id"] for source in database.sources] if database else []
            return item_id in self._created and all([await self.owns("data_source", source) for source in sources])
        if kind == "data_source":
            source = await self._present.session.objects.source(item_id)
            rows = await select_rows(self._present.session, source, None) if source else []
            return all(row.id in self._created for row in rows) and all(
                await each(self._owns_page, [r.id for r in rows])
            )
        return item_id in self._created and await self._owns_page(item_id)

    async def _owns_page(self, page_id: str) -> bool:
        page = await self.page(page_id)
        if page is None:
            return True
        sent = self._values[page_id]
        if page.edited.by != page.created.by or not holds_values(page, sent) or has_other_values(page, sent):
            return False
        if len(self._created) > BODIES_READ and page.edited.at == page.created.at:
            return True
        return all(await each(self.owns_block, await self._present.children(page_id) or []))
