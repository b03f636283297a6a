"""What the workspace holds now, to compare with what a change recorded."""

from collections.abc import Collection, Iterable

from notion_tasks_mcp.changes.lookups import RowHint, RowLookup
from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.ids import is_placeholder
from notion_tasks_mcp.notion.content import LiveContent
from notion_tasks_mcp.notion.objects import ObjectKind, Page, is_absent
from notion_tasks_mcp.notion.reach import outside
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.notion.trees import Trees
from notion_tasks_mcp.rows.comparing import holds_values
from notion_tasks_mcp.rows.page_values import stored_values


class Present:
    def __init__(self, session: Session, rows: Iterable[RowHint] = (), rebuilt: Collection[str] = ()) -> None:
        self.session = session
        self.rebuilt = rebuilt
        """The ids of blocks that an undo made in place of others."""
        self._content = LiveContent(session.api)
        self._trees = Trees(self._content, None)  # nothing read here is shown, so nothing need be hidden
        self._listings: dict[str, list[Block] | None] = {}
        self._by_id: dict[str, dict[str | None, Block]] = {}
        self.rows = RowLookup(session, rows)

    async def children(self, parent_id: str) -> list[Block] | None:
        """None if the parent is gone."""
        if parent_id not in self._listings:
            try:
                self._listings[parent_id] = await self._content.children(parent_id)
            except NotionError as error:
                if not is_absent(error):
                    raise
                self._listings[parent_id] = None
        return self._listings[parent_id]

    async def is_live(self, parent_id: str) -> bool:
        """What lies inside something trashed lists as empty."""
        children = await self.children(parent_id)
        if children == []:
            item = await self.session.objects.get("block", parent_id)
            return item is not None and not item.in_trash
        return children is not None

    async def block(self, parent_id: str | None, block_id: str | None) -> Block | None:
        if parent_id is None:
            return None
        if parent_id not in self._by_id:
            self._by_id[parent_id] = {block.id: block for block in await self.children(parent_id) or ()}
        return self._by_id[parent_id].get(block_id)

    async def body(self, page_id: str) -> list[Block]:
        blocks = await self.children(page_id) or []
        await self.fill(blocks)
        return blocks

    async def subpages(self, page_id: str) -> list[Block]:
        return await self._trees.subpages(page_id)

    async def fill(self, blocks: Iterable[Block]) -> None:
        await self._trees.fill([block for block in blocks if not block.is_mirror])

    async def page(self, page_id: str, expected: Json | None = None) -> Page | None:
        """A query may lag, so a row from one counts only if it holds the `expected` properties."""
        queried = await self.rows.row(page_id)
        if queried and holds_values(queried, expected or {}):
            return queried
        page = await self.session.objects.page(page_id)
        return page if page and await self.session.reach.holds(page) else None

    async def values(self, page: Page, names: Iterable[str]) -> Json:
        return await stored_values(self.session, page, [name for name in names if name in page.properties])

    async def require_reach(self, targets: Iterable[tuple[ObjectKind, str]]) -> None:
        """Pages can have been moved out of the root since the change was planned."""
        for kind, item_id in dict.fromkeys(targets) if self.session.reach.confined else ():
            item = None if is_placeholder(item_id) else await self.session.objects.get(kind, item_id)
            if item and not await self.session.reach.holds(item):
                raise outside(item_id)
