"""Reading block trees."""

from collections.abc import Iterable

import anyio

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.blocks import SUBPAGES, Block, walk
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.notion.content import Content
from notion_tasks_mcp.notion.objects import is_absent
from notion_tasks_mcp.notion.reach import Reach

MAX_DEPTH = 100


def is_unlistable(error: NotionError) -> bool:
    """Notion refuses to list some unsupported blocks, and mirrors whose original is not shared."""
    return is_absent(error) or (error.status == 403 and bool(error.code))


class Trees:
    """Reads bodies without entering subpages, and without showing what lies outside the root."""

    def __init__(self, content: Content, reach: Reach | None) -> None:
        self._content = content
        self._reach = reach
        self._read_ahead: dict[str, list[Block]] = {}
        self._reading_ahead: dict[str, anyio.Event] = {}

    async def read_ahead(self, page_id: str) -> None:
        """Keep a page's top level for the next `top_level`. An id that is no page's is left to its lookup to refuse."""
        has_ended = self._reading_ahead[page_id] = anyio.Event()
        try:
            self._read_ahead[page_id] = await self._content.children(page_id)
        except NotionError as error:
            if not is_absent(error):
                raise
        finally:
            has_ended.set()

    async def top_level(self, parent_id: str) -> list[Block]:
        """Blocks that have children come back `unread`."""
        if under_way := self._reading_ahead.pop(parent_id, None):
            await under_way.wait()
        blocks = self._read_ahead.pop(parent_id, None)  # only once, since callers edit the blocks
        if blocks is None:
            blocks = await self._content.children(parent_id)
        if self._reach:
            await self._reach.conceal(blocks)
        return blocks

    async def whole(self, parent_id: str) -> list[Block]:
        blocks = await self.top_level(parent_id)
        await self.fill(blocks)
        return blocks

    async def fill(self, blocks: Iterable[Block], depth: int = MAX_DEPTH, mirrored: tuple[str, ...] = ()) -> None:
        """Fetch what is unread under these blocks, `depth` levels down. Siblings are read concurrently."""

        async def fill_one(block: Block) -> None:
            original = block.props.get("synced_from") or block.id
            assert block.id and original
            try:
                if original in mirrored or depth <= 0:
                    block.unreadable = True
                else:
                    block.children = await self.top_level(block.id)
            except NotionError as error:
                if not is_unlistable(error):
                    raise
                block.unreadable = True
            block.unread = False
            if depth > 1:
                await self.fill(block.children, depth - 1, (*mirrored, original))

        await each(fill_one, [block for block in walk(blocks) if block.unread])

    async def subpages(self, parent_id: str, *, keep: bool = False) -> list[Block]:
        """The pages and databases directly under a page, wherever in its body they stand.

        With `keep`, what was read on the way serves the next `top_level`.
        """
        blocks = await self.top_level(parent_id)
        level = blocks
        while holders := [b for b in level if b.unread and b.type != "table" and not b.is_mirror]:
            await self.fill(holders, depth=1)
            level = [child for holder in holders for child in holder.children]
        if keep:
            self._read_ahead[parent_id] = blocks
        return [block for block in walk(blocks) if block.type in SUBPAGES]
