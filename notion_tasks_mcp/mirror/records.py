"""What the mirror holds of a page. All times are Notion's."""

import json
import sqlite3
from dataclasses import dataclass, field, fields
from datetime import datetime
from functools import cache
from operator import attrgetter
from typing import Literal

from pydantic import TypeAdapter

from notion_tasks_mcp.document.blocks import Block

# Edit times are cut to the minute, so a further edit in that minute does not show. The rest allows for clocks.
SETTLED_SECONDS = 90

PageKind = Literal["page", "row", "database"]
Edit = tuple[str | None, str | None]
"""When something was last edited, and the id of who did it."""


def is_settled(last_edited_time: str | None, read_at: float | None) -> bool:
    """Whether any edit after that reading must give the page another edit time."""
    if last_edited_time is None or read_at is None:
        return False
    return read_at >= datetime.fromisoformat(last_edited_time).timestamp() + SETTLED_SECONDS


@dataclass(slots=True)
class StoredPage:
    """A page, row or database: one row of the table `pages`. Ids have dashes."""

    id: str
    kind: PageKind
    title: str
    checked_at: float
    """When Notion last showed it. 0 once it is in doubt, as when its parent no longer lists it."""
    parent: str | None = None
    """The page or database that holds it, which the mirror need not have."""
    block: str | None = None
    """The toggle, column or other block of its parent in which it stands."""
    database: str | None = None
    source: str | None = None
    url: str | None = None
    created_time: str | None = None
    created_by: str | None = None
    last_edited_time: str | None = None
    last_edited_by: str | None = None
    properties: dict[str, str] = field(default_factory=dict)
    """By name, the text of those that hold words, but for the title."""
    properties_at: float | None = None
    """When all its properties were read."""
    body_at: float | None = None
    """When its whole body was read. For a database: its rows, and the home if it is a wiki."""
    number: int = 0
    """Its key in the derived tables."""

    @property
    def edit(self) -> Edit:
        return self.last_edited_time, self.last_edited_by

    def shows_the_same_as(self, other: "StoredPage | None") -> bool:
        shown = attrgetter("edit", "title", "properties")
        return other is not None and shown(self) == shown(other)

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> "StoredPage":
        page = cls(*(row[name] for name in PAGE_COLUMNS))
        page.properties = json.loads(str(row["properties"]))  # in a damaged file it can be of any type
        return page


PAGE_COLUMNS = tuple(column.name for column in fields(StoredPage))


@dataclass(frozen=True)
class Listing:
    """One level of a body: the children of the page or of one of its blocks."""

    parent: str
    content: str
    """JSON, without the signed links of files."""
    read_at: float
    is_provable: bool
    """Whether nothing in it can change unless the page's edit time does."""
    mentioned: frozenset[str] = frozenset()
    """The pages and databases whose titles it shows in mentions. Given only when it is stored."""

    @classmethod
    def of(
        cls, parent: str, blocks: list[Block], edits: dict[str, Edit], read_at: float, *, is_provable: bool
    ) -> "Listing":
        dumped = _blocks_adapter().dump_python(blocks, exclude_defaults=True, exclude={"__all__": {"file_url"}})
        content = json.dumps({"blocks": dumped, "edits": edits}, ensure_ascii=False, separators=(",", ":"))
        stored = storable(content)
        mentions = (span.mention for block in blocks for text in block.texts() for span in text if span.mention)
        mentioned = frozenset(mention.value for mention in mentions if mention.kind in ("page", "database"))
        return cls(parent, stored, read_at, is_provable and stored == content, mentioned)

    def decoded(self) -> tuple[list[Block], dict[str, Edit]]:
        content = json.loads(self.content)
        edits = {block_id: (time, editor) for block_id, (time, editor) in content["edits"].items()}
        return _blocks_adapter().validate_python(content["blocks"]), edits


@dataclass(frozen=True)
class Body:
    """A page's whole body. A copy of a synced block has no children here: they belong to the original's page."""

    blocks: list[Block]
    edits: dict[str, Edit]
    """By the id of the block."""


def storable(text: str) -> str:
    """SQLite refuses half of a surrogate pair, which Notion can hold."""
    return text.encode(errors="replace").decode()


@cache
def _blocks_adapter() -> TypeAdapter[list[Block]]:
    return TypeAdapter(list[Block])
