"""Reverting the block steps of a change, order included.

Notion restores a block at the end of its parent. So a removed block comes back with its own id where the end is
its place, and is otherwise rebuilt from the journal. A block that the change did not touch is never rebuilt.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

from notion_tasks_mcp.changes.authorship import Authorship
from notion_tasks_mcp.changes.present import Present
from notion_tasks_mcp.changes.steps import START, Append, Move, RemoveBlock, Restore, Step, Trash, UpdateBlock
from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.fitting import fitted_field
from notion_tasks_mcp.document.identity import appearance, irreplaceable, name_of
from notion_tasks_mcp.drafting.copy.copier import Copier, leave_out
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.errors import InvalidInput, counted


class BlockReversal:
    def __init__(
        self, draft: Draft, present: Present, authorship: Authorship, left_alone: list[str], displaced: list[str]
    ) -> None:
        self._draft = draft
        self._present = present
        self._authorship = authorship
        self._left_alone = left_alone
        self._displaced = displaced
        self._rebuilt = 0

    async def build(self, steps: Sequence[Step], between: Sequence[Step]) -> None:
        """`between` are the other inverses. They go after what comes back, and before what goes away."""
        plan, writer = self._draft.plan, self._draft.writer
        added = await self._added(steps)
        leaving = {step.id for step in between if isinstance(step, Trash | Move)}
        leaving |= {block_id for ids in added.values() for block_id in ids}
        removed: defaultdict[str, list[RemoveBlock]] = defaultdict(list)
        for step in steps:
            if isinstance(step, RemoveBlock):
                removed[step.parent_id].append(step)
        updates = [update for step in steps if isinstance(step, UpdateBlock) for update in await self._as_before(step)]
        # A heading must be a toggle while it has children.
        closing = [update for update in updates if _closes(update)]
        plan.steps += (update for update in updates if not _closes(update))
        restores = [
            r for parent_id, group in removed.items() for r in await self._bring_back(parent_id, group, leaving)
        ]
        writer.finish()
        plan.steps += [*restores, *between]
        for parent_id, ids in added.items():
            writer.remove(parent_id, await self._present.children(parent_id) or [], ids)
        plan.steps += closing
        if self._rebuilt:
            plan.notes.append(f"{counted(self._rebuilt, 'block')} came back under a new id, to keep the order.")

    async def _added(self, steps: Sequence[Step]) -> dict[str, set[str]]:
        """By parent: the blocks that the change added and that are still as it left them."""
        added: defaultdict[str, set[str]] = defaultdict(set)
        for step in steps:
            if (
                isinstance(step, Restore)
                and step.parent_id
                and (now := await self._present.block(step.parent_id, step.id))
            ):
                await self._present.fill([now])
                added[step.parent_id].add(step.id)
            if not isinstance(step, Append):
                continue
            there = {block.id: block for block in await self._present.children(step.parent_id) or ()}
            still_there = [there[block.id] for block in step.blocks if block.id in there]
            await self._present.fill(still_there)
            for block in still_there:
                if await self._authorship.owns_block(block):
                    added[step.parent_id].add(str(block.id))
                else:
                    self._left_alone.append(name_of(block))
        return added

    async def _as_before(self, step: UpdateBlock) -> list[UpdateBlock]:
        now = await self._present.block(step.parent_id, step.old.id)
        if now and appearance(now) == appearance(step.new):
            old = step.old.alone()
            old.map_texts(lambda text: fitted_field(text, self._draft.notes))
            return [UpdateBlock(old=step.new, new=old, parent_id=step.parent_id)]
        if not now or appearance(now) != appearance(step.old):
            self._left_alone.append(name_of(now or step.new))
        return []

    async def _bring_back(self, parent_id: str, removals: list[RemoveBlock], leaving: set[str]) -> list[Restore]:
        if not await self._present.is_live(parent_id):
            self._left_alone += (f"{name_of(step.block)}, whose parent is gone" for step in removals)
            return []
        existing = await self._present.children(parent_id) or []
        there = {block.id for block in existing}
        order = [block for block in existing if block.id not in leaving]
        for step in removals:
            if step.block.id not in there:
                order.insert(_position(order, step.follows), step.block)
        stranded = {block.id for block in order if block.id not in there and await self._is_stranded(parent_id, block)}
        tail = list(takewhile(lambda block: block.id not in there and block.id not in stranded, reversed(order)))[::-1]
        children: list[Block] = []
        for block in order[: len(order) - len(tail)]:
            if block.id in there:
                children.append(block)
            elif copies := await self._rebuild(block, exactly=block.id not in stranded):
                children += copies
            elif block.id not in stranded:
                tail.append(block)
                self._displaced.append(name_of(block))
        self._draft.writer.insert(parent_id, children, existing)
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


def _closes(update: UpdateBlock) -> bool:
    return update.old.takes_children and not update.new.takes_children


def _position(order: list[Block], follows: list[str]) -> int:
    """After the furthest predecessor that is still there, and past those nearer ones that still follow it."""
    ids = [block.id for block in order]
    anchor = next((earlier for earlier in reversed(follows) if earlier == START or earlier in ids), None)
    if anchor is None:
        return len(order)
    start = 0 if anchor == START else ids.index(anchor) + 1
    return start + sum(1 for _ in takewhile(lambda block_id: block_id in follows, ids[start:]))


def _restore(parent_id: str, block: Block) -> Restore:
    kind = "page" if block.type == "child_page" else "block"  # the route for blocks refuses to restore a page
    return Restore(kind=kind, id=str(block.id), title=block.words if kind == "page" else "", parent_id=parent_id)
