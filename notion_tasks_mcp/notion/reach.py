"""Confinement to one page's subtree, for `--root`."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.richtext import Json, RichText, plain, text_from_api
from notion_tasks_mcp.errors import NotAllowed
from notion_tasks_mcp.ids import compact, is_placeholder, url_of
from notion_tasks_mcp.notion.objects import Item, ObjectKind, Objects

ItemT = TypeVar("ItemT", bound=Item)
_NAMEABLE: tuple[ObjectKind, ...] = ("page", "database")

HIDDEN_TITLE = "(outside the root)"


class Reach:
    """With no root, everything is within reach and no method makes a request."""

    def __init__(
        self,
        objects: Objects,
        find_root: Callable[[], Awaitable[str]] | None,
        on_outside: Callable[[str], None] = lambda _: None,
    ) -> None:
        """`on_outside` is given the id of whatever turns out to be outside the root."""
        self._on_outside = on_outside
        self._objects = objects
        self._find_root = find_root
        self.confined = find_root is not None

    async def root_id(self) -> str | None:
        return await self._find_root() if self._find_root else None

    async def holds(self, item: Item) -> bool:
        root = await self.root_id()
        is_inside = root is None or await self._objects.is_inside(item, root)
        if not is_inside:
            self._on_outside(item.id)
            async for above in self._objects.ancestors(item):  # all have just been fetched
                self._on_outside(above.id)
        return is_inside

    async def holds_id(self, kind: ObjectKind, item_id: str) -> bool:
        if not self.confined or is_placeholder(item_id):  # a plan creates nothing outside the root
            return True
        item = await self._objects.get(kind, item_id)
        return item is not None and await self.holds(item)

    async def require(self, item: ItemT) -> ItemT:
        if not await self.holds(item):
            raise outside(item.id)
        return item

    async def only_within(self, items: Sequence[ItemT]) -> list[ItemT]:
        if not self.confined:
            return list(items)
        return [item for item, held in zip(items, await each(self.holds, items), strict=True) if held]

    async def outside_mentions(self, texts: Iterable[RichText]) -> set[str]:
        if not self.confined:
            return set()
        mentions = {span.mention for text in texts for span in text if span.mention}
        named = [(kind, mention.value) for mention in mentions for kind in _NAMEABLE if mention.kind == kind]
        return {item_id for kind, item_id in named if not await self.holds_id(kind, item_id)}

    async def concealed(self, text: RichText) -> RichText:
        """The text with the titles of mentioned pages outside the root hidden."""
        return _hide(await self.outside_mentions([text]), text)

    async def conceal(self, blocks: Sequence[Block]) -> None:
        """Hide, in one level of blocks, the titles and the mirrored content that come from outside the root."""
        if not self.confined:
            return
        hidden = await self.outside_mentions(text for block in blocks for text in block.texts())
        for block in blocks:
            block.map_texts(partial(_hide, hidden))
            if block.is_mirror and not await self.holds_id("block", block.props["synced_from"]):
                block.unread, block.unreadable = False, True
        await each(self._retitle, [block for block in blocks if block.type == "child_page"])

    async def _retitle(self, subpage: Block) -> None:
        """A subpage's block has its title as a bare string, in which a mention cannot be told from text."""
        if page := await self._objects.page(str(subpage.id)):
            subpage.props["title"] = plain(await self.concealed(page.rich_title))

    async def conceal_titles(self, reply: Json) -> None:
        """Hide the same in the title of every page and database in one of Notion's replies."""
        for raw in reply.get("results") or [reply]:
            values = (raw.get("properties") or {}).values() if raw.get("object") == "page" else [raw]
            for title in (value["title"] for value in values if isinstance(value.get("title"), list)):
                for item in (item for item in title if "mention" in item):
                    if await self.outside_mentions([text_from_api([item])]):
                        item["plain_text"] = HIDDEN_TITLE
                        raw["url"] = url_of(raw["id"])  # Notion's own spells the title out


def outside(item_id: str) -> NotAllowed:
    return NotAllowed(f"{compact(item_id)} is outside the page that this server is confined to (--root).")


def _hide(hidden: set[str], text: RichText) -> RichText:
    return tuple(replace(s, text=HIDDEN_TITLE) if s.mention and s.mention.value in hidden else s for s in text)
