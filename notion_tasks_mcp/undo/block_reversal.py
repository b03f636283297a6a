"""Reverting the block steps of a change, order included.

Notion restores a block at the end of its parent. So a removed block comes back with its own id where the end is
its place, and is otherwise rebuilt from the journal. A block that the change did not touch is never rebuilt.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import takewhile

from notion_tasks_mcp.changes.steps import START, BringBack, Restore
from notion_tasks_mcp.changes.steps.base import PutBack, Reorder, Undoing
from notion_tasks_mcp.document.blocks import Block, block_count, walk
from notion_tasks_mcp.document.identity import irreplaceable, name_of
from notion_tasks_mcp.drafting.copy.copier import Copier, leave_out
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.drafting.reordering import TooFarFromEnd, plan_order
from notion_tasks_mcp.editing.alignment import woven
from notion_tasks_mcp.editing.chain import Chain
from notion_tasks_mcp.editing.ordering import after_sending
from notion_tasks_mcp.errors import InvalidInput, counted
from notion_tasks_mcp.notion.objects import ObjectKind
from notion_tasks_mcp.notion.workload import computed, in_turns


@dataclass(frozen=True)
class _OutOfPlace:
    """A parent's children once the `displaced` ones are restored at its end, and in the order that they had."""

    parent_id: str
    present: list[Block]
    wanted: list[Block]
    displaced: list[Block]


class BlockReversal:
    def __init__(self, draft: Draft, undoing: Undoing) -> None:
        self.returning: defaultdict[str, list[PutBack]] = defaultdict(list)
        self.going: defaultdict[str, set[str]] = defaultdict(set)
        self.reordered: defaultdict[str, list[Reorder]] = defaultdict(list)
        self.brought_back: defaultdict[str, list[BringBack]] = defaultdict(list)
        self._out_of_place: list[_OutOfPlace] = []
        self._in_old_order: dict[str, list[Block]] = {}
        self._draft = draft
        self._undoing = undoing
        self._present = undoing.present
        self._rebuilt = 0

    async def put_back(self, also_leaving: set[str]) -> None:
        """`also_leaving` are the pages and databases that the undo moves or trashes."""
        leaving = also_leaving.union(*self.going.values())
        for parent_id, sent in self.reordered.items():
            self._in_old_order[parent_id] = await self._restore_order(parent_id, sent, leaving)
        restores: list[Restore] = []
        for parent_id, blocks in self.returning.items():
            restores += await self._bring_back(parent_id, blocks, leaving)
        await computed(self._rebuilt, self._draft.writer.finish)
        self._draft.plan.steps += restores
        for level in self._out_of_place:
            if not self._return_to_their_places(level):
                self._undoing.displaced += map(name_of, level.displaced)
        if self._rebuilt:
            self._draft.notes.append(f"{counted(self._rebuilt, 'block')} came back under a new id, to keep the order.")

    async def take_out(self) -> None:
        for parent_id, ids in self.going.items():
            siblings = await self._present.children(parent_id) or []
            await computed(len(siblings), self._draft.writer.remove, parent_id, siblings, ids)

    def _return_to_their_places(self, level: _OutOfPlace) -> bool:
        """A database or a view is part of what a page shows, so it is worth sending the later blocks behind it."""
        if not any(block.type == "child_database" for block in level.displaced):
            return False
        try:
            plan_order(self._draft.plan, level.parent_id, level.present, level.wanted)
        except TooFarFromEnd:
            return False
        return True

    async def _restore_order(self, parent_id: str, sent: list[Reorder], leaving: set[str]) -> list[Block]:
        """Returns the children as they will then stand. A block that is newer stays behind the one that it follows."""
        returning = [
            Block("child_page" if step.is_page else "block", id=step.block_id) for step in self.brought_back[parent_id]
        ]
        present = [*(await self._present.children(parent_id) or []), *returning]
        staying = {str(block.id): block for block in present if block.id not in leaving}
        old = [block_id for block_id in sent[0].old_order if block_id in staying]
        as_left = after_sending(old, [step.block_id for step in sent if step.block_id in staying])
        known = set(old)
        now = [block_id for block_id in staying if block_id in known]
        if old in (as_left, now):
            return present
        if now != as_left:
            self._undoing.left_alone.append(f"the order of the blocks around {name_of(staying[as_left[-1]])}")
            return present
        wanted = [staying[block_id] for block_id in woven(old, list(staying))]
        try:
            return plan_order(self._draft.plan, parent_id, present, wanted)
        except TooFarFromEnd:
            self._draft.notes.append("The blocks keep their new order: too many would have to be sent to the end.")
            return present

    async def _bring_back(self, parent_id: str, removals: list[PutBack], leaving: set[str]) -> list[Restore]:
        if not await self._present.is_live(parent_id):
            self._undoing.left_alone += (f"{name_of(step.block)}, whose parent is gone" for step in removals)
            return []
        existing = self._in_old_order.get(parent_id) or await self._present.children(parent_id) or []
        there = {block.id for block in existing}
        staying = [block for block in existing if block.id not in leaving]
        order = _in_their_places(staying, [step for step in removals if step.block.id not in there])
        stranded = {block.id for block in order if block.id not in there and await self._is_stranded(parent_id, block)}
        tail = list(takewhile(lambda block: block.id not in there and block.id not in stranded, reversed(order)))[::-1]
        children: list[Block] = []
        wanted: list[Block] = []
        displaced: list[Block] = []
        async for block in in_turns(order[: len(order) - len(tail)]):
            standing = [block] if block.id in there else await self._rebuild(block, exactly=block.id not in stranded)
            children += standing
            wanted += standing
            if not standing and block.id not in stranded:
                displaced.append(block)
                wanted.append(block)
        if displaced:
            self._out_of_place.append(
                _OutOfPlace(parent_id, [*children, *tail, *displaced], [*wanted, *tail], displaced)
            )
        tail += displaced
        await computed(block_count(children), self._draft.writer.insert, parent_id, children, existing)
        return [_restore(parent_id, block) for block in tail]

    async def _is_stranded(self, parent_id: str, block: Block) -> bool:
        """It lies in the trash under a parent that an undo has since rebuilt, so it cannot be restored."""
        if parent_id not in self._present.rebuilt:
            return False
        item = await self._draft.session.objects.get("block", str(block.id))
        return item is None or item.parent != ("block", parent_id)

    async def _rebuild(self, block: Block, *, exactly: bool) -> list[Block]:
        """Nothing, if it must be exact and a copy could not stand in for it."""
        if exactly and irreplaceable([block]):
            return []
        copier = Copier(self._draft, leave_out, removes_source="Rebuilding" if exactly else None)
        try:
            copies = await copier.blocks([block])
        except InvalidInput:  # one of its files cannot be fetched or uploaded again
            return []
        copier.name_losses("Still in the trash, because their parent was rebuilt")
        self._draft.plan.renames |= copier.copies
        self._draft.writer.wanted.update(copier.copies.values())
        self._rebuilt += sum(1 for _ in walk(copies))
        return copies


def _in_their_places(staying: list[Block], returning: list[PutBack]) -> list[Block]:
    """Each goes after its furthest predecessor that is still there, and past those nearer ones that still follow it."""
    blocks = {str(block.id): block for block in staying}
    order = Chain(START, list(blocks))
    for step in returning:
        block_id = str(step.block.id)
        if block_id in order:
            continue
        anchor = next((earlier for earlier in reversed(step.follows) if earlier in order), order.last)
        while (nearer := order.after(anchor)) is not None and nearer in step.follows:
            anchor = nearer
        blocks[block_id] = step.block
        order.insert(block_id, after=anchor)
    return [blocks[block_id] for block_id in order]


def _restore(parent_id: str, block: Block) -> Restore:
    # The route for blocks refuses to restore a page.
    kind: ObjectKind = "page" if block.type == "child_page" else "block"
    title = block.words if kind == "page" else ""
    return Restore(kind=kind, id=str(block.id), title=title, parent_id=parent_id, block=block)
