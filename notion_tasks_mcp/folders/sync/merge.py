"""The three-way merge of one body: what the file and the page each made of the blocks of the last sync."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.identity import name_of
from notion_tasks_mcp.editing.alignment import best_in_order, equal_in_order, woven
from notion_tasks_mcp.editing.reconcile import can_update
from notion_tasks_mcp.errors import shorten
from notion_tasks_mcp.folders.sync.nodes import Base, Node, Side, assumed_base, is_start_of, other

SIDES: tuple[Side, Side] = ("file", "page")


@dataclass(eq=False)
class Merged:
    """A block of the result."""

    nodes: dict[Side, Node]
    """What it continues, on each side that has it."""
    source: Side | Literal["both"]
    """Whose version of its own content it takes."""
    children: list["Merged"]

    @property
    def node(self) -> Node:
        return self.nodes["file" if self.source == "both" else self.source]

    @cached_property
    def marks(self) -> dict[Side, str]:
        if self.source == "both":
            return {side: node.mark for side, node in self.nodes.items()}
        return {self.source: self.node.mark, other(self.source): self.node.counterpart}

    def is_as_in(self, side: Side) -> bool:
        has_its_content = self.source in (side, "both")
        return has_its_content and is_as_in(self.children, self.nodes[side].children, side)

    def block(self, side: Side) -> Block:
        """Its own content, as that side has it if that is the same."""
        return (self.nodes[side] if self.source == "both" else self.node).block.alone()

    def note_written(self, side: Side, mark: str) -> None:
        """The mark that it gets on that side."""
        self.marks[side] = mark
        if self.source != side:
            self.nodes[other(side)].counterpart = mark

    def base(self) -> Base:
        return Base(self.marks, [child.base() for child in self.children])


def is_as_in(merged: Sequence[Merged], nodes: Sequence[Node], side: Side) -> bool:
    """Whether nothing has to be written to that side."""
    return [each.nodes.get(side) for each in merged] == list(nodes) and all(each.is_as_in(side) for each in merged)


def all_merged(merged: Sequence[Merged]) -> Iterator[Merged]:
    for each in merged:
        yield each
        yield from all_merged(each.children)


class BodyMerge:
    """Where both sides changed one block, `prefer` wins. With no preference the result is of no use."""

    def __init__(self, prefer: Side | None) -> None:
        self.conflicts: list[str] = []
        self._winner: Side = prefer or "file"

    def siblings(self, base: Sequence[Base], file: Sequence[Node], page: Sequence[Node]) -> list[Merged]:
        views = {"file": _View("file", base, file), "page": _View("page", base, page)}
        in_file, in_page = views["file"], views["page"]
        result: dict[Node, Merged] = {}

        def add(merged: Merged | None) -> None:
            result.update(dict.fromkeys(merged.nodes.values(), merged) if merged else {})

        # What both sides wrote alike, as after a sync that stopped, is one block and not two.
        for ours, theirs in _additions_by_place(in_file, in_page):
            for i, j in equal_in_order([node.whole_common for node in ours], [node.whole_common for node in theirs]):
                add(self._taken("file", {"file": in_file.claim(ours[i]), "page": in_page.claim(theirs[j])}))
        in_file.pair_edited(in_page)
        in_page.pair_edited(in_file)
        for ours, theirs in _additions_by_place(in_file, in_page):
            for first, second in _half_written(ours, theirs):
                add(self._taken("file", {"file": first, "page": second}))
        for block in base:
            add(self._continued(block, {side: views[side].now[block] for side in SIDES if block in views[side].now}))
        for side in SIDES:
            for node in views[side].unpaired():
                add(None if node in result else added(node, side))

        page_order = [result[node] for node in page if node in result]
        staying = [each for each in page_order if each.nodes.get("file") not in in_file.moved]
        return woven(staying, [result[node] for node in file if node in result])

    def _continued(self, base: Base, nodes: dict[Side, Node]) -> Merged | None:
        changed = [side for side, node in nodes.items() if node.whole != base.whole(side)]
        if len(nodes) < 2:
            if not changed:
                return None
            [keeper] = changed
            self.conflicts.append(
                f"{name_of(nodes[keeper].block)} was changed in the {keeper} and removed from the other"
            )
            return added(nodes[keeper], keeper) if keeper == self._winner else None
        file, page = nodes["file"], nodes["page"]
        reworded = [side for side in SIDES if nodes[side].mark != base.marks[side]]
        is_alike = not reworded or (len(reworded) == 2 and file.common == page.common)
        if is_alike:
            file.counterpart, page.counterpart = page.mark, file.mark
            return Merged(nodes, "both", self.siblings(base.children, file.children, page.children))
        author = reworded[0]
        # New rows, say, would not fit a table that the other side has widened.
        has_no_room = len(changed) == 2 and not can_update(nodes[other(author)].block, nodes[author].block)
        if len(reworded) == 2 or has_no_room:
            self.conflicts.append(f'{name_of(file.block)} reads "{shorten(page.block.words, 80)}" in the page')
            return self._taken(self._winner, nodes)
        return Merged(nodes, author, self.siblings(base.children, file.children, page.children))

    def _taken(self, side: Side, nodes: dict[Side, Node]) -> Merged:
        """That side's version, whole."""
        [base] = assumed_base([nodes[other(side)]], other(side), [nodes[side]])
        file, page = nodes["file"], nodes["page"]
        if is_alike := file.common == page.common:
            file.counterpart, page.counterpart = page.mark, file.mark
        return Merged(nodes, "both" if is_alike else side, self.siblings(base.children, file.children, page.children))


def added(node: Node, side: Side) -> Merged:
    return Merged({side: node}, side, [added(child, side) for child in node.children])


class _View:
    """Which of one side's blocks continues which block of the base."""

    def __init__(self, side: Side, base: Sequence[Base], nodes: Sequence[Node]) -> None:
        self.nodes = nodes
        self.now: dict[Base, Node] = {}
        self.moved: set[Node] = set()
        self._side = side
        self._base = base
        self._taken: set[Node] = set()
        wholes = [block.whole(side) for block in base]
        self._in_order = equal_in_order(wholes, [node.whole for node in nodes])
        self.landmarks = {base[i]: nodes[j] for i, j in self._in_order}
        """The blocks that it has neither changed nor moved."""
        for block, node in self.landmarks.items():
            self._pair(block, node)
        missing: defaultdict[str, deque[Base]] = defaultdict(deque)
        for block, whole in zip(base, wholes, strict=True):
            if block not in self.now:
                missing[whole].append(block)
        for node in self.unpaired():
            if missing[node.whole]:
                self._pair(missing[node.whole].popleft(), node)
                self.moved.add(node)

    def unpaired(self) -> list[Node]:
        return [node for node in self.nodes if node not in self._taken]

    def is_unpaired(self, node: Node) -> bool:
        return node not in self._taken

    def claim(self, node: Node) -> Node:
        self._taken.add(node)
        return node

    def pair_edited(self, opposite: "_View") -> None:
        """A new block that stands where an old one is missing is that block, edited."""
        base_start = start = 0
        for base_end, end in [*self._in_order, (len(self._base), len(self.nodes))]:
            missing = [block for block in self._base[base_start:base_end] if block not in self.now]
            self._pair_alike(missing, list(filter(self.is_unpaired, self.nodes[start:end])), opposite)
            base_start, start = base_end + 1, end + 1

    def _pair_alike(self, missing: list[Base], new: list[Node], opposite: "_View") -> None:
        held = [frozenset(child.whole(self._side) for child in block.children) for block in missing]

        def likeness(i: int, j: int) -> float:
            score = 1 + 2 * _overlap(held[i], frozenset(child.whole for child in new[j].children))
            if missing[i].marks[self._side] == new[j].mark:
                return score + 3
            # The base has no text, but the other side may still have it.
            twin = opposite.now.get(missing[i])
            return (
                score + (twin.block.type == new[j].block.type) + 2 * _overlap(twin.words, new[j].words)
                if twin
                else score
            )

        for i, j in best_in_order(len(missing), len(new), likeness) if missing and new else ():
            self._pair(missing[i], new[j])

    def _pair(self, block: Base, node: Node) -> None:
        self.now[block] = self.claim(node)
        self._inherit(block, node)

    def _inherit(self, block: Base, node: Node) -> None:
        if node.mark == block.marks[self._side]:
            node.counterpart = block.marks[other(self._side)]
        if block.children and node.whole == block.whole(self._side):
            for pair in zip(block.children, node.children, strict=True):
                self._inherit(*pair)


def _additions_by_place(file: _View, page: _View) -> Iterator[tuple[list[Node], list[Node]]]:
    """The unpaired blocks of both sides, for each stretch between two blocks that neither has touched."""
    shared = file.landmarks.keys() & page.landmarks.keys()

    def stretches(view: _View) -> dict[Base | None, list[Node]]:
        landmarks = {view.landmarks[block]: block for block in shared}
        found: dict[Base | None, list[Node]] = {}
        after = None
        for node in view.nodes:
            after = landmarks.get(node, after)
            if view.is_unpaired(node):
                found.setdefault(after, []).append(node)
        return found

    theirs = stretches(page)
    return ((ours, theirs[place]) for place, ours in stretches(file).items() if place in theirs)


def _half_written(in_file: list[Node], in_page: list[Node]) -> list[tuple[Node, Node]]:
    """The new blocks of the file of which a sync that stopped left only the start in the page."""
    pairs = best_in_order(len(in_file), len(in_page), lambda i, j: is_start_of([in_page[j]], [in_file[i]]))
    return [(in_file[i], in_page[j]) for i, j in pairs]


def _overlap(first: frozenset[str], second: frozenset[str]) -> float:
    return len(first & second) / max(len(first), len(second), 1)
