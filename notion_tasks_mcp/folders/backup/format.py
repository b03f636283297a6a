"""What a backup holds. The fields of these classes are its stored format, so a change to them needs a new version."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from notion_tasks_mcp.document.blocks import SUBPAGES
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.notion.objects import Item, item_from_api
from notion_tasks_mcp.settings import NOTION_VERSION

FORMAT = "notion-tasks-mcp backup"
VERSION = 1
MANIFEST = "backup.json"
PAGES, DATABASES, FILES = "pages", "databases", "files"
# A restore is planned whole, in memory, before its first write.
MAX_RESTORED_PAGES = 50_000
MAX_RESTORED_BYTES = 500 * 2**20
"""Of JSON. Hosted files do not count."""
# Each is held in memory on its way to or from Notion, and can be 500 MiB.
FILES_AT_A_TIME = 2


@dataclass
class Entry:
    """One file of the backup."""

    sha256: str
    title: str
    """What it holds, by which it can still be named if it is lost."""


@dataclass
class Person:
    name: str
    email: str = ""


@dataclass(kw_only=True)
class Manifest:
    format: str = FORMAT
    version: int = VERSION
    notion_version: str = NOTION_VERSION
    workspace: str
    started: str
    finished: str | None = None
    """None until every other file is written."""
    tops: list[str] = field(default_factory=list)
    """The pages and databases from which it was read."""
    gaps: list[str] = field(default_factory=list)
    """What it lacks and why, as sentences."""
    people: dict[str, Person] = field(default_factory=dict)
    entries: dict[str, Entry] = field(default_factory=dict)
    """By path."""


@dataclass
class SavedSource:
    data_source: Json
    rows: list[str] = field(default_factory=list)
    """Oldest first. Each has a record of its own, as has each template."""
    templates: list[Json] = field(default_factory=list)


@dataclass
class Record:
    """A page or a database, in Notion's own JSON. A block holds its own under `children`."""

    object: Json
    """For a linked database that Notion will not retrieve, its block."""
    blocks: list[Json] = field(default_factory=list)
    """A page's body, or the home of a wiki."""
    comments: list[Json] = field(default_factory=list)
    data_sources: list[SavedSource] = field(default_factory=list)
    views: list[Json] = field(default_factory=list)

    @property
    def item(self) -> Item:
        return item_from_api(self.object)

    @property
    def id(self) -> str:
        return str(self.object["id"])

    @property
    def is_page(self) -> bool:
        return bool(self.object["object"] == "page")

    @property
    def title(self) -> str:
        return self.item.title or self.object.get("child_database", {}).get("title") or "Untitled"

    @property
    def path(self) -> str:
        return f"{PAGES if self.is_page else DATABASES}/{self.id}.json"

    def subpages(self) -> list[Json]:
        """The blocks of the pages and databases that stand in its body."""
        return [block for block in blocks_in(self.blocks, mirrors=False) if block.get("type") in SUBPAGES]

    def parts(self) -> Iterator[Json]:
        """Every JSON object in it, at any depth."""
        sources = [source.data_source for source in self.data_sources]
        return objects_in([self.object, self.blocks, self.comments, sources, self.views])


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def objects_in(value: Any) -> Iterator[Json]:
    """The caller may change each before its own parts are visited."""
    stack = [value]
    while stack:
        held = stack.pop()
        if isinstance(held, dict):
            yield held
            stack += reversed(held.values())
        elif isinstance(held, list):
            stack += reversed(held)


def blocks_in(blocks: list[Json], *, mirrors: bool = True) -> Iterator[Json]:
    """As `walk`, for blocks that are still JSON."""
    stack = blocks[::-1]
    while stack:
        block = stack.pop()
        yield block
        if mirrors or not original_of(block):
            stack += block.get("children", [])[::-1]


def original_of(block: Json) -> str | None:
    """The id of the synced block that it mirrors."""
    original: str | None = ((block.get("synced_block") or {}).get("synced_from") or {}).get("block_id")
    return original


def mention_in(part: Json) -> Json | None:
    """If it is a run of rich text that is a mention."""
    return part.get("mention") if part.get("type") == "mention" else None
