"""Divides a tree among as few requests as Notion's limits on count, size and nesting allow."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.fitting import MAX_ITEMS, json_size
from notion_tasks_mcp.document.wire import content_to_api

MAX_BLOCKS = 1000
MAX_BYTES = 480_000
MAX_LEVEL = 3
_ENVELOPE_BYTES = 80
# These cannot be created empty, so they need the level below their own.
_DEEPEST_LEVEL = {"column_list": 1, "table": 2, "tab": 2}


@dataclass(frozen=True)
class Rest:
    """Children that must follow in a later request, after the `sent` that went with their parent."""

    parent: Block
    sent: int
    children: list[Block]


@dataclass
class Load:
    """The blocks of one request, each cut down to the children that go with it."""

    blocks: list[Block] = field(default_factory=list)
    rests: list[Rest] = field(default_factory=list)
    count: int = 0
    size: int = 0

    def add_whole(self, block: Block, level: int) -> bool:
        weight = _weight(block, level)
        if weight is None or self.count + weight[0] > MAX_BLOCKS or self.size + weight[1] > MAX_BYTES:
            return False
        self.count += weight[0]
        self.size += weight[1]
        return True

    def add_part(self, block: Block, level: int) -> Block:
        """The block with those first children that fit whole, and at least those that Notion demands."""
        part = block.alone()
        self.count += 1
        self.size += _own_size(block)
        below = _level_below(block, level)
        if block.type == "column_list":
            part.children = self._add_columns(block.children[:MAX_ITEMS], below)
        else:
            for child in block.children[:MAX_ITEMS]:
                if not self.add_whole(child, below):
                    break
                part.children.append(child)
        first = block.children[0] if block.children and not part.children else None
        if first and (block.type in ("table", "tab") or (block.type == "column" and self._has_room(first, below))):
            part.children.append(self.add_part(first, below))
        if left := block.children[len(part.children) :]:
            self.rests.append(Rest(block, len(part.children), left))
        return part

    def _has_room(self, block: Block, level: int) -> bool:
        return level <= _DEEPEST_LEVEL.get(block.type, MAX_LEVEL) and self.size + _least_size(block) <= MAX_BYTES

    def _add_columns(self, columns: Sequence[Block], level: int) -> list[Block]:
        # Room is kept for each later column and its first block, which Notion wants in the same request.
        parts = []
        for index, column in enumerate(columns):
            kept = 3 * (len(columns) - index)
            self.count += kept
            parts.append(self.add_part(column, level))
            self.count -= kept
        return parts


def pack(blocks: Sequence[Block]) -> list[Load]:
    """Requests that append these siblings in order. Each load's `rests` are still to be packed."""
    loads = [Load()]
    for block in blocks:
        if len(loads[-1].blocks) == MAX_ITEMS:
            loads.append(Load())
        if loads[-1].add_whole(block, 1):
            loads[-1].blocks.append(block)
            continue
        fits_alone = Load().add_whole(block, 1)
        crowded = loads[-1].count > MAX_BLOCKS // 2 or loads[-1].size + _least_size(block) > MAX_BYTES
        if loads[-1].blocks and (fits_alone or crowded):
            loads.append(Load())
        loads[-1].blocks.append(loads[-1].add_part(block, 1))
    return [load for load in loads if load.blocks]


def leading_whole(blocks: Sequence[Block], used_bytes: int) -> list[Block]:
    """The first blocks that can go, complete, in the request that creates their page."""
    load = Load(size=used_bytes)
    for block in blocks[:MAX_ITEMS]:
        if not load.add_whole(block, 1):
            break
        load.blocks.append(block)
    return load.blocks


def _level_below(block: Block, level: int) -> int:
    return level if block.type == "column_list" else level + 1  # a column's blocks count as level 2


def _own_size(block: Block) -> int:
    return json_size(content_to_api(block)) + _ENVELOPE_BYTES


def _least_size(block: Block) -> int:
    needed = block.children[:1] if block.type in _DEEPEST_LEVEL else []
    return _own_size(block) + sum(map(_own_size, needed))


def _weight(block: Block, level: int) -> tuple[int, int] | None:
    """The blocks and bytes of a whole subtree, or None if no request can hold it at this level."""
    if level > _DEEPEST_LEVEL.get(block.type, MAX_LEVEL) or len(block.children) > MAX_ITEMS:
        return None
    count, size = 1, _own_size(block)
    for child in block.children:
        weight = _weight(child, _level_below(block, level))
        if weight is None or count > MAX_BLOCKS:
            return None
        count, size = count + weight[0], size + weight[1]
    return count, size
