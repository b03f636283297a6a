"""What a sync is asked to do, and what it decides for each page."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal

from notion_tasks_mcp.folders.sync.merge import Merged, is_as_in
from notion_tasks_mcp.folders.sync.nodes import Base, Node, Side
from notion_tasks_mcp.folders.sync.pairs import Pair
from notion_tasks_mcp.folders.sync.site import FileBody

Direction = Literal["both", "push", "pull"]


@dataclass(frozen=True)
class SyncOptions:
    direction: Direction
    prune: bool
    prefer: Side | None
    fresh: bool

    def writes(self, side: Side) -> bool:
        return self.direction in ("both", "push" if side == "page" else "pull")


class Fate(Enum):
    MERGE = auto()
    """It is on both sides, and may be in step already."""
    NEW_PAGE = auto()
    NEW_FILE = auto()
    TRASH_PAGE = auto()
    REMOVE_FILE = auto()
    FORGET = auto()
    """It is gone from both sides."""
    HOLD = auto()
    """Neither side is touched."""


class Reason(Enum):
    """Why something stays out of step. The values are the keys of a result's data."""

    CONFLICT = "conflicts"
    DELETED = "notPruned"
    CANNOT = "skipped"
    DIRECTION = "waiting"


@dataclass(eq=False)
class Verdict:
    pair: Pair
    fate: Fate = Fate.MERGE
    title: str = ""
    parent: Pair | None = None
    """Its title and its parent once both sides are in step."""
    body: FileBody = field(default_factory=lambda: FileBody([], {}, None))
    page_nodes: list[Node] = field(default_factory=list)
    base: list[Base] = field(default_factory=list)
    merged: list[Merged] | None = None
    """None if neither body has changed, so that the page was not read."""
    out_of_step: list[tuple[Reason, str]] = field(default_factory=list)
    is_forced: bool = False
    """A conflict in its body was settled by preference."""

    def hold(self, reason: Reason, why: str = "") -> None:
        self.fate = Fate.HOLD
        self.out_of_step = [(reason, why)]

    def nodes(self, side: Side) -> list[Node]:
        return self.body.nodes if side == "file" else self.page_nodes

    def changes_body(self, side: Side) -> bool:
        return self.merged is not None and not is_as_in(self.merged, self.nodes(side), side)

    def changes_title(self, side: Side) -> bool:
        """The top page keeps its title, and the folder its name."""
        holder = self.pair.document if side == "file" else self.pair.page
        return holder is not None and self.parent is not None and holder.title != self.title
