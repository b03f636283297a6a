"""Creating a linked database, which Notion makes along with its first view."""

from dataclasses import dataclass, replace

from notion_tasks_mcp.changes.authorship import OwnWork
from notion_tasks_mcp.changes.now import Now
from notion_tasks_mcp.changes.readback import ReadBack
from notion_tasks_mcp.changes.steps.base import (
    BaseStep,
    Bound,
    Effect,
    Remark,
    Request,
    Skip,
    TakeOut,
    Target,
    Title,
    Undoing,
)
from notion_tasks_mcp.changes.steps.trash import Trash
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import UnknownOutcome


@dataclass(kw_only=True)
class AddLinkedView(BaseStep):
    parent_id: str
    block_id: str
    view_id: str
    settings: Json
    """The view as a request gives it, with its `data_source_id`."""
    after: str | None = None
    """A sibling's id, or None for the end."""
    lookalikes: list[str]
    """The databases that the page holds already."""

    creates = True

    @property
    def label(self) -> str:
        return f'the linked view "{self.settings["name"]}"'

    def request(self) -> Request:
        place: Json = {"parent": {"type": "page_id", "page_id": self.parent_id}}
        if self.after:
            place["position"] = {"type": "after_block", "block_id": self.after}
        return "POST", "views", self.settings | {"create_database": place}

    def effect(self) -> Effect:
        return 1, "linked view", "added"

    def targets(self) -> list[Target]:
        return [("block", self.parent_id), ("data_source", self.settings["data_source_id"])]

    def bound(self, reply: Json) -> Bound:
        if not (database_id := (reply.get("parent") or {}).get("database_id")):
            raise UnknownOutcome("Notion did not name the new linked database.", details={"passing": True})
        return {self.view_id: reply["id"], self.block_id: database_id}

    def titles(self, bound: Bound) -> list[Title]:
        return [("block", bound[self.block_id], ""), ("view", bound[self.view_id], "")]

    def record(self, work: OwnWork) -> None:
        work.linked.add(self.block_id)
        work.created.add(self.view_id)
        work.record("view", self.view_id, self.settings)

    def duplicates(self, extra: Bound) -> list[Trash]:
        return [Trash(kind="block", id=extra[self.block_id])]

    @property
    def can_overwrite(self) -> bool:
        return False

    async def confirm(self, now: Now, *, in_doubt: bool) -> "AddLinkedView | Skip":
        if not await now.present.is_live(self.parent_id):
            return Skip(f"the place for {self.label}, which is gone")
        if self.after is None or await now.present.block(self.parent_id, self.after):
            return self
        remark = Remark("At the end, because the block that it was to follow is gone", self.label)
        return replace(self, after=None, remarks=[*self.remarks, remark])

    async def read_back(self, look: ReadBack, sent_at: float) -> list[Bound]:
        databases = [raw for raw in await look.children(self.parent_id) if raw["type"] == "child_database"]
        unknown = [raw for raw in databases if raw["id"] not in self.lookalikes and not look.is_known(raw["id"])]
        new_ids = {raw["id"] for raw in await look.by_this_token(unknown)}
        if not new_ids:
            return []
        # Notion may not list the views of a linked database, but lists them among those of its data source.
        listed = await look.api.results("GET", "views", query={"data_source_id": self.settings["data_source_id"]})
        views = [await look.api.get(f"views/{view['id']}") for view in listed if not look.is_known(view["id"])]
        alike = (view for view in views if all(view.get(key) == self.settings[key] for key in ("name", "type")))
        return [self.bound(view) for view in alike if view["parent"].get("database_id") in new_ids]

    async def inverse(self, undoing: Undoing) -> list[TakeOut]:
        block = await undoing.present.block(self.parent_id, self.block_id)
        if block is None:
            return []
        if await undoing.authorship.owns_block(block):
            return [TakeOut(self.parent_id, self.block_id)]
        undoing.left_alone.append(self.label)
        return []
