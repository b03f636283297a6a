"""What the workspace holds."""

from __future__ import annotations

import random
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from .clock import Clock
from .shapes import Json

PAGE, DATABASE = "child_page", "child_database"


@dataclass(slots=True, eq=False, kw_only=True)
class Record:
    id: str
    created: float
    edited: float
    created_by: str
    edited_by: str
    parent: Node | Source | None = None
    trashed: bool = False

    def lineage(self) -> Iterator[Record]:
        """This record, then its ancestors."""
        record: Record | None = self
        while record is not None:
            yield record
            record = record.parent

    @property
    def in_trash(self) -> bool:
        return self.trashed or (self.parent is not None and self.parent.in_trash)


@dataclass(slots=True, eq=False, kw_only=True)
class Node(Record):
    """A block. As in Notion, pages and databases are blocks too."""

    type: str
    content: Json = field(default_factory=dict)
    children: list[Node] = field(default_factory=list)  # those not in the trash
    values: Json = field(default_factory=dict)  # of a page, by property id
    sources: list[Source] = field(default_factory=list)  # of a database; a linked one has none
    row_number: int = 0
    is_listable: bool = True

    @property
    def is_archived(self) -> bool:
        return bool(self.content.get("is_archived"))

    def descendants(self) -> Iterator[Node]:
        """The blocks of this body, without entering subpages or the home of a wiki."""
        for child in self.children:
            yield child
            if child.type not in (PAGE, DATABASE):
                yield from child.descendants()


@dataclass(slots=True, eq=False)
class Property:
    id: str  # percent-encoded, as replies give it
    name: str
    type: str
    config: Json
    description: str | None = None


@dataclass(slots=True, eq=False, kw_only=True)
class Source(Record):
    """A data source. Its parent is its database."""

    ordinal: int
    title: list[Json]
    icon: Json | None = None
    description: list[Json] = field(default_factory=list)
    properties: dict[str, Property] = field(default_factory=dict)
    rows: dict[str, Node] = field(default_factory=dict)  # oldest first, trashed ones included
    templates: list[Node] = field(default_factory=list)
    default_template: Node | None = None
    rows_made: int = 0
    is_wiki: bool = False

    @property
    def database(self) -> Node:
        assert isinstance(self.parent, Node)
        return self.parent

    def live_rows(self) -> list[Node]:
        return [row for row in self.rows.values() if not row.trashed]


@dataclass(slots=True, eq=False, kw_only=True)
class Comment(Record):
    """Its parent is the page or block that it is on."""

    discussion_id: str
    rich_text: list[Json]
    display_name: Json
    attachments: list[str]


@dataclass(slots=True, eq=False, kw_only=True)
class View(Record):
    """Its parent is the database that shows it."""

    source: Source
    settings: Json


@dataclass(slots=True, eq=False, kw_only=True)
class Upload(Record):
    filename: str | None
    content_type: str | None
    mode: str = "single_part"
    status: str = "pending"
    part_count: int = 1
    parts: dict[int, bytes] = field(default_factory=dict)
    is_attached: bool = False

    @property
    def content(self) -> bytes:
        return b"".join(part for _, part in sorted(self.parts.items()))


@dataclass(slots=True)
class Draft:
    """A checked block that is not saved yet."""

    type: str
    content: Json
    children: list[Draft] = field(default_factory=list)
    existing: Node | None = None  # markdown can name a block that is already there


@dataclass(slots=True)
class ResultSet:
    """What a query or search found, kept so that later pages need no filtering."""

    owner: str
    found: list[Record]
    is_capped: bool
    created: float


class Store:
    def __init__(self, clock: Clock, seed: int) -> None:
        self.clock = clock
        self.lock = threading.RLock()
        self._random = random.Random(seed)
        self._request_random = random.Random(f"requests {seed}")
        self._id_stem = f"{self._random.getrandbits(36):09x}"
        self.workspace_id = self.new_id()
        self.nodes: dict[str, Node] = {}
        self.sources: dict[str, Source] = {}
        self.comments: dict[str, Comment] = {}
        self.views: dict[str, View] = {}
        self.uploads: dict[str, Upload] = {}
        self.users: dict[str, Json] = {}
        self.custom_emojis: dict[str, Json] = {}
        self.async_tasks: dict[str, Json] = {}
        self.result_sets: dict[str, ResultSet] = {}
        self.unshared: set[str] = set()
        self.limited: set[str] = set()  # unshared, yet search still gives their ids
        self.unindexed: set[str] = set()
        self.links_signed = 0
        # For search lag: when a record changed, and its title before that (None if it was not to be found).
        self.index_history: dict[str, list[tuple[float, str | None]]] = {}
        self._jobs: list[tuple[float, Callable[[], Any]]] = []

    def new_id(self) -> str:
        """Like Notion's, ids made on one day in one workspace share their first 12 digits."""
        head = f"{int(self.clock.time() // 86400) % 4096:03x}{self._id_stem}"
        return _as_uuid(f"{head}{self._random.getrandbits(80):020x}", version="8")

    def passing_id(self) -> str:
        """An id for a request or cursor, drawn apart so that reading never changes the ids of later writes."""
        return _as_uuid(f"{self._request_random.getrandbits(128):032x}", version="4")

    def schedule(self, delay: float, job: Callable[[], Any]) -> None:
        self._jobs.append((self.clock.time() + delay, job))

    def run_jobs(self, until: float) -> None:
        due = [job for time, job in self._jobs if time <= until]
        self._jobs = [(time, job) for time, job in self._jobs if time > until]
        for job in due:
            job()


def _as_uuid(digits: str, version: str) -> str:
    variant = "89ab"[int(digits[16], 16) % 4]
    return f"{digits[:8]}-{digits[8:12]}-{version}{digits[13:16]}-{variant}{digits[17:20]}-{digits[20:]}"
