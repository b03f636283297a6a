"""What a caller's own changes did to blocks and rows. Each fact has the moment of its write, as `Reads` counts it."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from notion_tasks_mcp.document.blocks import Block


class Added(NamedTuple):
    moment: int
    block: Block
    """As it was sent. Notion does not tell the ids of the blocks inside it, so those are mostly placeholders."""
    after: str | None
    """A sibling's id, the parent's for the start, or None for the end."""


class Updated(NamedTuple):
    moment: int
    old: Block
    new: Block


@dataclass
class OwnWrites:
    added: defaultdict[str, list[Added]] = field(default_factory=lambda: defaultdict(list))
    """By the parent's id."""
    updated: defaultdict[str, list[Updated]] = field(default_factory=lambda: defaultdict(list))
    removed: dict[str, int] = field(default_factory=dict)
    removed_from: defaultdict[str, list[Block]] = field(default_factory=lambda: defaultdict(list))
    restored: dict[str, int] = field(default_factory=dict)
    placed: dict[str, int] = field(default_factory=dict)
    """The pages and databases that it created or moved."""
    properties: defaultdict[str, dict[str, int]] = field(default_factory=lambda: defaultdict(dict))
    """By the id of each page or database that it updated: the properties that it set."""
    has_changed_a_view: bool = False
