"""Adding, changing and removing the blocks of a body."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from notion_tasks_mcp.changes.now import Now
from notion_tasks_mcp.changes.readback import ReadBack, ids_in_details
from notion_tasks_mcp.changes.steps.base import (
    ALREADY_SO,
    REDONE,
    BaseStep,
    Bound,
    Effect,
    Lane,
    PutBack,
    Remark,
    Request,
    Skip,
    TakeOut,
    Target,
    Title,
    Undoing,
)
from notion_tasks_mcp.changes.steps.trash import Trash
from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.fitting import fitted_field
from notion_tasks_mcp.document.identity import fingerprint, is_unchanged, name_of
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.document.wire import block_from_api, block_to_api, lasting_settings, update_to_api
from notion_tasks_mcp.editing.redoing import Find, redone
from notion_tasks_mcp.errors import UnknownOutcome
from notion_tasks_mcp.notion.objects import get_if_there

START = "start"


@dataclass(kw_only=True)
class Append(BaseStep):
    parent_id: str
    blocks: list[Block]
    after: str | None = None
    """A sibling's id, `START`, or None for the end."""
    lookalikes: list[str] = field(default_factory=list)
    """Existing siblings that a read-back could mistake for the first block."""
    skip: int = 0
    """How many first siblings were created with the parent, and so have unknown ids."""

    creates = True

    def request(self) -> Request:
        body: Json = {"children": [block_to_api(block) for block in self.blocks]}
        if self.after == START:
            body["position"] = {"type": "start"}
        elif self.after:
            body["position"] = {"type": "after_block", "after_block": {"id": self.after}}
        return "PATCH", f"blocks/{self.parent_id}/children", body

    def effect(self) -> Effect:
        return sum(1 for _ in walk(self.blocks)), "block", "added"

    def targets(self) -> list[Target]:
        return [("block", self.parent_id)]

    def bound(self, reply: Json) -> Bound:
        # Later siblings may follow the new blocks in the reply.
        if len(reply.get("results") or ()) < len(self.blocks):
            raise UnknownOutcome("Notion did not name all the new blocks.", details={"passing": True})
        return self._bind([result["id"] for result in reply["results"]])

    def as_saved(self, reply: Json) -> "Append":
        saved = [block_from_api(raw) for raw in reply.get("results") or ()]
        if len(saved) < len(self.blocks):
            return self
        blocks = [_with_given_icon(sent, held) for sent, held in zip(self.blocks, saved, strict=False)]
        return self if blocks == self.blocks else replace(self, blocks=blocks)

    def committed(self, details: Mapping[str, Any]) -> Bound | None:
        ids = ids_in_details(details.get("committed_child_ids"))
        return self._bind(ids) if len(ids) == len(self.blocks) else None

    def _bind(self, ids: list[str]) -> Bound:
        return {str(block.id): real for block, real in zip(self.blocks, ids, strict=False)}

    def titles(self, bound: Bound) -> list[Title]:
        return [("block", block_id, "") for block_id in bound.values()]

    def written_blocks(self) -> list[Block]:
        return self.blocks

    def duplicates(self, extra: Bound) -> list[Trash]:
        return [Trash(kind="block", id=block_id) for block_id in extra.values()]

    @property
    def can_overwrite(self) -> bool:
        return False

    async def confirm(self, now: Now, *, in_doubt: bool) -> "Append | Skip":
        name = f"the new {name_of(self.blocks[0])}"
        if not await now.present.is_live(self.parent_id):
            # If this was to be the copy of something, the change must stop before it removes the original.
            return self if now.background.removes_sources() else Skip(f"the place for {name}, which is gone")
        if self.after in (None, START) or await now.present.block(self.parent_id, self.after):
            return self
        remark = Remark("At the end, because the block that it was to follow is gone", name)
        return replace(self, after=None, remarks=[*self.remarks, remark])

    async def read_back(self, look: ReadBack, sent_at: float) -> list[Bound]:
        siblings = (await look.children(self.parent_id))[self.skip :]
        prints = [None if look.is_known(raw["id"]) else fingerprint(block_from_api(raw)) for raw in siblings]
        wanted = [fingerprint(block) for block in self.blocks]
        found, index = [], 0
        while index < len(siblings):
            is_alike = siblings[index]["id"] not in self.lookalikes and prints[index : index + len(wanted)] == wanted
            if is_alike and await look.by_this_token([siblings[index]]):
                found.append(self._bind([raw["id"] for raw in siblings[index : index + len(wanted)]]))
                index += len(wanted)
            else:
                index += 1
        return found

    async def inverse(self, undoing: Undoing) -> list[TakeOut]:
        found = [await undoing.present.block(self.parent_id, block.id) for block in self.blocks]
        still_there = [block for block in found if block]
        await undoing.present.fill(still_there)
        removals = []
        for block in still_there:
            if await undoing.authorship.owns_block(block):
                removals.append(TakeOut(self.parent_id, str(block.id)))
            else:
                undoing.left_alone.append(name_of(block))
        return removals


def _with_given_icon(sent: Block, saved: Block) -> Block:
    """Notion may give a callout an icon of its own, which an undo must not take for someone's edit."""
    was_given_one = sent.type == "callout" and "icon" not in sent.props and "icon" in saved.props
    return replace(sent, props=sent.props | {"icon": saved.props["icon"]}) if was_given_one else sent


@dataclass(kw_only=True)
class UpdateBlock(BaseStep):
    old: Block
    new: Block
    parent_id: str | None = None
    finds: list[Find] = field(default_factory=list)
    """The replacements that led from the old text to the new, if nothing else did."""

    def request(self) -> Request:
        return "PATCH", f"blocks/{self.old.id}", update_to_api(self.old, self.new)

    def effect(self) -> Effect:
        return 1, "block", "changed"

    def targets(self) -> list[Target]:
        return [("block", self.parent_id)] if self.parent_id else []

    def written_blocks(self) -> list[Block]:
        return [self.new]

    @property
    def lane(self) -> Lane | None:
        """Notion answers 409 to writes that overlap under one parent, so siblings share a lane."""
        return Lane("blocks", self.parent_id, str(self.old.id)) if self.parent_id and not self.closes else None

    @property
    def closes(self) -> bool:
        """It turns a toggle heading into a plain one, which Notion allows only once the children are gone."""
        return self.old.takes_children and not self.new.takes_children

    async def confirm(self, now: Now, *, in_doubt: bool) -> "UpdateBlock | Skip":
        block = await now.blocks.block(self.parent_id, str(self.old.id))
        if block is None:
            return Skip.gone(name_of(self.old), in_doubt=in_doubt)
        if self.closes and block.unread:
            return Skip(name_of(block))
        if is_unchanged(self.old, block):
            return self
        if is_unchanged(self.new, block):
            return self if in_doubt else Skip(f"changing {name_of(self.old)}", ALREADY_SO)
        # After a try that may have landed, a replacement that holds what it replaces could be made twice.
        could_double = in_doubt and any(find.text in other.markdown for find in self.finds for other in self.finds)
        new = None if could_double or now.is_undo else redone(self.old, self.new, block, self.finds)
        if new is None:
            return Skip(name_of(block))
        return replace(self, old=block.alone(), new=new, remarks=[Remark(REDONE, name_of(block))])

    async def read_back(self, look: ReadBack, sent_at: float) -> list[Bound]:
        return []

    async def inverse(self, undoing: Undoing) -> list["UpdateBlock"]:
        now = await undoing.present.block(self.parent_id, self.old.id)
        if now and is_unchanged(self.new, now):
            old = self.old.alone()
            old.map_texts(lambda text: fitted_field(text, undoing.notes))
            undoing.notes.extend(lasting_settings(old, self.new))
            return [UpdateBlock(old=self.new, new=old, parent_id=self.parent_id)]
        if not (now and is_unchanged(self.old, now)):
            undoing.left_alone.append(name_of(now or self.new))
        return []


@dataclass(kw_only=True)
class RemoveBlock(BaseStep):
    parent_id: str
    block: Block
    """With all its children, from which undo rebuilds it."""
    follows: list[str]
    """The siblings before it, nearest first, back to one that an undo is sure to leave in its place."""
    is_source: bool = False
    """The plan writes a copy of it, or of something in it, elsewhere."""

    def request(self) -> Request:
        return "DELETE", f"blocks/{self.block.id}", None

    def effect(self) -> Effect:
        return 1, "block", "removed"

    def targets(self) -> list[Target]:
        return [("block", self.parent_id)]

    @property
    def always_confirms(self) -> bool:
        return self.is_source

    async def confirm(self, now: Now, *, in_doubt: bool) -> "RemoveBlock | Skip":
        block = await now.blocks.block(self.parent_id, str(self.block.id))
        name = name_of(block or self.block)
        if block is None and in_doubt and await get_if_there(now.session.api, f"blocks/{self.block.id}"):
            return Skip(f"removing {name}", ALREADY_SO)  # the read-back has found that our try did not
        if block is None and self.is_source:
            return Skip(name, "Removed or moved meanwhile, but its copy was written")
        if block is None:
            return Skip.gone(name, in_doubt=in_doubt)
        if await now.edits.has_block_changed(self.block, block):
            return Skip(f"{name}, which now stands beside its older copy" if self.is_source else name)
        return self

    async def read_back(self, look: ReadBack, sent_at: float) -> list[Bound]:
        return [{}] if await look.has_trashed(f"blocks/{self.block.id}", sent_at) else []

    async def inverse(self, undoing: Undoing) -> list[PutBack]:
        return [PutBack(self.parent_id, self.block, self.follows)]
