"""What a plan saw of an object, in a form that the journal can keep and a later look can be compared with."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from hashlib import blake2b

from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.identity import content_key
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.notion.objects import Item, Page
from notion_tasks_mcp.properties.values import plain_value, traits_in, type_of, write_shape

# The link of a hosted file is signed anew for each read.
_SIGNATURE = re.compile(r'\?X-Amz-[^"]*')


@dataclass(frozen=True)
class Seen:
    title: str = ""
    edited_at: float | None = None
    edited_by: str | None = None
    columns: list[str] = field(default_factory=list)
    """The properties that were read."""
    own_values: str = ""
    """A digest of those that only an edit of the page itself can change."""
    other_values: str = ""
    """A digest of its relations, formulas and rollups."""

    @classmethod
    def of(cls, item: Item, columns: Iterable[str] | None = None) -> "Seen":
        values = item.properties if isinstance(item, Page) else {}
        names = list(values if columns is None else columns)
        own = {name: write_shape(values[name]) for name in names if name in values and _is_own(values[name])}
        others = {name: plain_value(values[name], {}) for name in names if name in values and name not in own}
        edited_at = item.edited.at.timestamp() if item.edited.at else None
        return cls(item.title, edited_at, item.edited.by, names, _digest(own), _digest(others))

    def has_its_values(self, now: Item) -> bool:
        return Seen.of(now, self.columns).own_values == self.own_values

    def has_all_its_values(self, now: Item) -> bool:
        return self.has_its_values(now) and Seen.of(now, self.columns).other_values == self.other_values

    def is_unedited(self, now: Item) -> bool:
        """Edit times are cut to the minute, so the values are compared too."""
        later = Seen.of(now, self.columns)
        return (later.edited_at, later.edited_by, later.own_values) == (self.edited_at, self.edited_by, self.own_values)

    def is_all_the_same(self, now: Item) -> bool:
        return self.is_unedited(now) and Seen.of(now, self.columns).other_values == self.other_values


def body_digest(blocks: Iterable[Block], *, without: Collection[str | None] = ()) -> str:
    """Of a whole body. What a mirror shows belongs to another page, and is left out."""

    def keys(level: Iterable[Block]) -> list[object]:
        kept = (block for block in level if block.id not in without)
        return [(block.id, repr(content_key(block)), [] if block.is_mirror else keys(block.children)) for block in kept]

    return _digest({"body": keys(blocks)})


def _is_own(value: Json) -> bool:
    return traits_in(value).writable and type_of(value) != "relation"


def _digest(values: Mapping[str, object]) -> str:
    text = _SIGNATURE.sub("", json.dumps(values, sort_keys=True))
    return blake2b(text.encode(), digest_size=8).hexdigest()
