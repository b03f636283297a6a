"""A body as sync compares it: as it is in the file, as it is in the page, and as it was at the last sync."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from notion_tasks_mcp.document.blocks import CREATABLE_TYPES, Block
from notion_tasks_mcp.folders.sync.marks import Marker, digest

Side = Literal["file", "page"]


def other(side: Side) -> Side:
    return "page" if side == "file" else "file"


@dataclass(eq=False)
class Base:
    """A block at the last sync. Its two marks differ where a file cannot say just what the page does."""

    marks: dict[Side, str]
    children: list["Base"] = field(default_factory=list)

    def whole(self, side: Side) -> str:
        return _whole(self.marks[side], [child.whole(side) for child in self.children])

    def stored(self) -> object:
        own = "/".join(dict.fromkeys((self.marks["file"], self.marks["page"])))
        return [own, *(child.stored() for child in self.children)] if self.children else own

    @classmethod
    def from_stored(cls, stored: Any) -> "Base":
        own, *children = [stored] if isinstance(stored, str) else stored
        in_file, _, in_page = own.partition("/")
        return cls({"file": in_file, "page": in_page or in_file}, list(map(cls.from_stored, children)))


@dataclass(eq=False)
class Node:
    """A block that is on one side now."""

    block: Block
    mark: str
    common: str
    """As `Marker.common`."""
    counterpart: str
    """The mark that this very content has, or is expected to get, on the other side."""
    children: list["Node"]

    @cached_property
    def whole(self) -> str:
        return _whole(self.mark, [child.whole for child in self.children])

    @cached_property
    def whole_common(self) -> str:
        return _whole(self.common, [child.whole_common for child in self.children])

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(self.block.words.split())


def _whole(own: str, children: list[str]) -> str:
    return digest([own, children]) if children else own


def is_synced(block: Block) -> bool:
    """What the API cannot write, such as a subpage or a button, stays on the side that has it."""
    if block.type == "link_to_page":
        return bool(block.props)
    return block.type in CREATABLE_TYPES


def nodes_of(blocks: Iterable[Block], side: Side, marker: Marker) -> list[Node]:
    """What a mirror shows belongs to another page, and is left out."""
    nodes = []
    for block in filter(is_synced, blocks):
        in_page = marker.in_page(block)
        has_links = any(span.link or span.mention for text in block.texts() for span in text)
        mark = marker.in_file(block) if has_links and side == "file" else in_page
        children = [] if block.is_mirror else nodes_of(block.children, side, marker)
        nodes.append(Node(block, mark, marker.common(block) if has_links else in_page, in_page, children))
    return nodes


def all_nodes(nodes: Iterable[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        yield from all_nodes(node.children)


def base_of(nodes: Sequence[Node], side: Side, counterpart: Callable[[Node], str] | None = None) -> list[Base]:
    """The base that says that this side is as it was at the last sync."""
    return [
        Base(
            {side: node.mark, other(side): counterpart(node) if counterpart else node.counterpart},
            base_of(node.children, side, counterpart),
        )
        for node in nodes
    ]


def assumed_base(nodes: Sequence[Node], side: Side, others: Sequence[Node]) -> list[Base]:
    """For want of a true base: the one by which every difference is an edit made on the other side."""
    marks = {node.common: node.mark for node in all_nodes(others)}
    return base_of(nodes, side, lambda node: marks.get(node.common, node.counterpart))


def is_as_base(nodes: Sequence[Node], base: Sequence[Base], side: Side) -> bool:
    return [node.whole for node in nodes] == [block.whole(side) for block in base]


def is_start_of(part: Sequence[Node], whole: Sequence[Node]) -> bool:
    """Whether `part` is what writing `whole` leaves, if it stops at some point or runs to its end."""
    return len(part) <= len(whole) and all(
        first.common == second.common and is_start_of(first.children, second.children)
        for first, second in zip(part, whole, strict=False)
    )
