"""One edit of a page's body: what to do, and to which blocks."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.editing.kinds import Kind
from notion_tasks_mcp.editing.patterns import Pattern
from notion_tasks_mcp.editing.styling import Style

if TYPE_CHECKING:
    from notion_tasks_mcp.editing.editor import Editor

Op = Literal[
    "append",
    "prepend",
    "before",
    "after",
    "replace",
    "delete",
    "move",
    "copy",
    "check",
    "uncheck",
    "turnInto",
    "style",
    "wrap",
    "sort",
]
Relation = Literal["before", "after", "into", "start", "end"]


@dataclass(frozen=True)
class Destination:
    """Where a move or a copy goes. With no `target`, `relation` is the page's start or end."""

    relation: Relation
    target: str | None = None
    page: "Editor | None" = None
    kind: Kind | None = None
    """The destination is the block of this kind, or the nearest one that holds `target`."""


@dataclass(frozen=True)
class Edit:
    op: Op
    section: str | None = None
    block: str | None = None
    find: str | None = None
    markdown: str = ""
    blocks: list[Block] = field(default_factory=list)
    """The markdown, parsed and with its queries run."""
    every: bool = False
    to: Destination | None = None
    more: tuple[str, ...] = ()
    """Further blocks, or further sections, where a list of them was given."""
    kind: Kind | None = None
    color: str | None = None
    nth: int | None = None
    through: str | None = None
    pattern: Pattern | None = None
    """Set if `find` is a regular expression."""
    column: str | None = None
    """The table's column that is edited, or by which a sort goes."""
    into: Kind | None = None
    style: Style | None = None
    descending: bool = False
    has_bare_columns: bool = False
    """The markdown was `<column>` tags alone, and `blocks` is one list of those columns."""

    @property
    def ticks(self) -> bool:
        return self.op in ("check", "uncheck")

    @property
    def is_filtered(self) -> bool:
        return self.kind is not None or self.color is not None

    @property
    def takes_sections(self) -> bool:
        """Beside any other target, a section only narrows the search."""
        return self.section is not None and self.block is None and self.find is None and not self.is_filtered

    @property
    def target_name(self) -> str:
        """How a message refers to the target. Empty if that is the whole page."""
        look = " ".join(filter(None, [self.color, self.kind.name if self.kind else None]))
        return self.find or self.block or look or self.section or self.column or ""
