"""Sending a block to the end of its parent, which is the only way to reorder blocks that keeps their ids.

Notion restores a block from the trash at the end of its parent, so one is set aside there and brought back at once.
"""

from dataclasses import dataclass

from notion_tasks_mcp.api.door import Api
from notion_tasks_mcp.changes.now import Now
from notion_tasks_mcp.changes.readback import ReadBack
from notion_tasks_mcp.changes.steps.base import BaseStep, Bound, Effect, Reorder, Request, Skip, Target, Undoing
from notion_tasks_mcp.changes.steps.learning import Learning
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.notion.objects import get_if_there


@dataclass(kw_only=True)
class SetAside(BaseStep):
    parent_id: str
    block_id: str
    name: str
    is_page: bool
    ticket: str
    """A placeholder that stands for the block once this step is done, so that no other block is brought back."""
    old_order: list[str]
    """The parent's children before the plan reordered them, from the first that changes places."""

    def request(self) -> Request:
        return "DELETE", f"blocks/{self.block_id}", None

    def effect(self) -> Effect:
        return 1, "block", "set aside in the trash"

    def targets(self) -> list[Target]:
        return [("block", self.parent_id)]

    def bound(self, reply: Json) -> Bound:
        return {self.ticket: self.block_id}

    async def confirm(self, now: Now, *, in_doubt: bool) -> "SetAside | Skip":
        """Its content may have changed, since all of that comes back."""
        is_there = await now.blocks.block(self.parent_id, self.block_id) is not None
        return self if is_there else Skip.gone(self.name, in_doubt=in_doubt)

    async def read_back(self, look: ReadBack, sent_at: float) -> list[Bound]:
        return [self.bound({})] if await look.has_trashed(f"blocks/{self.block_id}", sent_at) else []

    async def inverse(self, undoing: Undoing) -> list["BringBack | Reorder"]:
        reorder = Reorder(self.parent_id, self.block_id, self.old_order)
        if await undoing.present.block(self.parent_id, self.block_id):
            return [reorder]
        item = await undoing.present.session.objects.get("block", self.block_id)
        was_removed_later = self.block_id in undoing.authorship.work.later_ids
        if item is None or not item.in_trash or was_removed_later or await undoing.edits.is_edited(item):
            return []
        # The change stopped between this step and the next.
        return [self.return_step(self.block_id), reorder]

    def return_step(self, block_id: str) -> "BringBack":
        return BringBack(parent_id=self.parent_id, block_id=block_id, name=self.name, is_page=self.is_page)


@dataclass(kw_only=True)
class BringBack(BaseStep):
    parent_id: str
    block_id: str
    name: str
    is_page: bool

    @property
    def _path(self) -> str:
        # The route for blocks refuses to restore a page.
        return f"{'pages' if self.is_page else 'blocks'}/{self.block_id}"

    def request(self) -> Request:
        return "PATCH", self._path, {"in_trash": False}

    def effect(self) -> Effect:
        return 1, "block", "brought back"

    def targets(self) -> list[Target]:
        return [("block", self.parent_id)]

    @property
    def can_overwrite(self) -> bool:
        return False

    async def confirm(self, now: Now, *, in_doubt: bool) -> "BringBack | Skip":
        return self if await now.present.is_live(self.parent_id) else Skip(f"{self.name}, whose parent is gone")

    async def read_back(self, look: ReadBack, sent_at: float) -> list[Bound]:
        """If someone else has put it in the trash since, it came back, and must now stay there."""
        is_seen = await get_if_there(look.api, self._path) is not None
        return [{}] if is_seen and not await look.has_trashed(self._path, sent_at) else []

    async def inverse(self, undoing: Undoing) -> list[Reorder]:
        return []


@dataclass(kw_only=True)
class CheckOrder(Learning):
    """Notion does not promise where a restored block lands, so the receipt waits for a look."""

    parent_id: str
    leader: str
    followers: list[str]

    def request(self) -> Request:
        return "GET", f"blocks/{self.parent_id}/children", None

    async def learn(self, api: Api) -> Bound:
        ids = [child["id"] for child in await api.results(*self.request())]
        if self.leader in ids and not set(self.followers).isdisjoint(ids[: ids.index(self.leader)]):
            raise NotionError("Notion did not put the blocks in the new order. None is lost; reorder them in its app.")
        return {}
