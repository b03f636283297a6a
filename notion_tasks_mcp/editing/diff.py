"""The difference between a page's tree and the same tree edited, by block id."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.identity import irreplaceable
from notion_tasks_mcp.editing.alignment import heaviest_in_order
from notion_tasks_mcp.editing.reconcile import PINNED_WEIGHT, can_update


@dataclass
class Level:
    """The children of one parent, where something among them differs."""

    parent_id: str
    old: list[Block]
    new: list[Block]
    kept: dict[int, Block] = field(default_factory=dict)
    """By index in `new`: the old block that stays there. The other new blocks are to be written."""
    carried: set[int] = field(default_factory=set)
    """Those of `kept` that have changed places, and that no copy could stand in for."""

    @property
    def removed(self) -> list[Block]:
        staying = {block.id for block in self.kept.values()}
        return [block for block in self.old if block.id not in staying]

    @property
    def added(self) -> list[Block]:
        return [block for index, block in enumerate(self.new) if index not in self.kept]

    @cached_property
    def changed(self) -> list[int]:
        return [index for index, old in self.kept.items() if old.alone() != self.new[index].alone()]


def diff(parent_id: str, old: list[Block], new: list[Block], moved: Collection[str | None] = ()) -> Iterator[Level]:
    """Of the blocks that changed places the `moved` ones give way. They are rebuilt, or else carried."""
    position = {block.id: index for index, block in enumerate(old)}
    candidates = [
        (position[block.id], index, _weight(block, moved))
        for index, block in enumerate(new)
        if block.id in position and _continues(old[position[block.id]], block)
    ]
    level = Level(parent_id, old, new, {j: old[i] for i, j in heaviest_in_order(candidates)})
    for i, j, _ in candidates:
        # Notion may dissolve a list of columns that lacks one even for a moment.
        if j not in level.kept and old[i].type != "column" and irreplaceable([old[i]]):
            level.kept[j] = old[i]
            level.carried.add(j)
    if level.changed or level.removed or level.added or level.carried:
        yield level
    for index, before in level.kept.items():
        if not before.is_mirror:
            yield from diff(str(before.id), before.children, new[index].children, moved)


def _continues(old: Block, new: Block) -> bool:
    return old.alone() == new.alone() or can_update(old, new)


def _weight(block: Block, moved: Collection[str | None]) -> float:
    if block.id in moved:
        return 1 / PINNED_WEIGHT
    return PINNED_WEIGHT if irreplaceable([block]) else 1
