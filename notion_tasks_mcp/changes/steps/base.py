"""What every kind of step must say about itself."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

from notion_tasks_mcp.changes.authorship import Authorship, OwnWork
from notion_tasks_mcp.changes.chosen_row import ChosenRow
from notion_tasks_mcp.changes.edit_times import EditTimes
from notion_tasks_mcp.changes.lookups import RowHint
from notion_tasks_mcp.changes.now import Now
from notion_tasks_mcp.changes.present import Present
from notion_tasks_mcp.changes.readback import ReadBack
from notion_tasks_mcp.changes.seen import Seen
from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.richtext import Json, fold
from notion_tasks_mcp.errors import shorten
from notion_tasks_mcp.notion.objects import LABEL_LENGTH, PATHS, ObjectKind, Page
from notion_tasks_mcp.rows.comparing import cut_to_one

Request = tuple[str, str, Json | None]
"""A method, a path and a body."""
Bound = dict[str, str]
"""Placeholders, each with the id that Notion gave."""
Effect = tuple[int, str, str]
"""A count, a noun and a past participle: (3, "block", "added")."""
Target = tuple[ObjectKind, str]
"""The kind and id of an object."""
Title = tuple[str, str, str]
"""The kind, id and folded title of an object."""


ALREADY_SO = "Someone had done this already"
REDONE = "Changed meanwhile, and edited as it then stood"
REPLACED = "Changed meanwhile, and replaced all the same; undo brings that back"
NOT_MADE_AGAIN = "Not made again, so the relation is one-way now"
SENT_TWICE = "A request had to be sent twice, and a duplicate cannot be ruled out. Look for one of"
SENT_AGAIN = "Not found after the stop, so written again even if someone had deleted it"
KEPT_ONE = "Notion kept only one link, as in a relation that is limited to one page"
ONE_WAY = "One-way, so it has no other side"
UNSEEN = "Outcome unknown, because Notion no longer shows it"


@dataclass(frozen=True)
class Remark:
    """A receipt lists the subjects of all remarks with one lead in one line."""

    lead: str
    subject: str


@dataclass(frozen=True)
class Skip:
    """The verdict that a step is not to be sent. With no `lead`, `subject` is left alone because it has changed."""

    subject: str
    lead: str | None = None
    later_steps: int = 0
    """How many of the steps that follow it are skipped with it."""

    @classmethod
    def gone(cls, subject: str, *, in_doubt: bool) -> "Skip":
        return cls(subject, UNSEEN) if in_doubt else cls(f"{subject}, which is gone")


@dataclass(frozen=True)
class Lane:
    """Neighbouring steps of one `group` can be under way at once, but those with one `name` keep their order."""

    group: Literal["rows", "upserts", "blocks"]
    name: str
    subject: str
    """What the step writes to. A second step on it waits for all that came before."""


@dataclass(frozen=True)
class TakeOut:
    """The inverse of adding a block. The undo turns it into a step once it knows all that goes from that parent."""

    parent_id: str
    block_id: str


@dataclass(frozen=True)
class PutBack:
    """The inverse of removing a block. Whether it is restored or rebuilt depends on the others that come back."""

    parent_id: str
    block: Block
    follows: list[str]


@dataclass(frozen=True)
class Reorder:
    """The inverse of sending a block to the end. The undo works out the old order from all that were sent there."""

    parent_id: str
    block_id: str
    old_order: list[str]


@dataclass
class Undoing:
    """What a step consults to work out its inverse, and where it says what the undo cannot do."""

    present: Present
    authorship: Authorship
    edits: EditTimes
    notes: list[str]
    left_alone: list[str] = field(default_factory=list)
    displaced: list[str] = field(default_factory=list)
    """What comes back at the end of its parent, and not in its old place."""
    properties_left: dict[str, set[str]] = field(default_factory=dict)
    """By data source, the names of the properties whose definitions are left alone."""
    remade: dict[str, str] = field(default_factory=dict)
    """The ids of comments that come back as new ones, each with its placeholder."""


@dataclass(kw_only=True)
class BaseStep(ABC):
    inside_new: bool = False
    """It lies inside something that the same plan creates, and is undone with that."""
    left_alone: list[str] = field(default_factory=list)
    """What it was to change and did not, because that had changed since the plan."""
    remarks: list[Remark] = field(default_factory=list)
    chosen_row: ChosenRow | None = None
    """Set on the first step of an edit to a row that a `where` chose."""

    creates: ClassVar[bool] = False
    """Sending it twice would make two."""

    @abstractmethod
    def request(self) -> Request: ...

    @abstractmethod
    def effect(self) -> Effect | None:
        """What a receipt counts it as."""

    @abstractmethod
    def targets(self) -> list[Target]:
        """The objects that must lie within the root for it to be sent."""

    @abstractmethod
    async def confirm(self, now: Now, *, in_doubt: bool) -> "BaseStep | Skip":
        """Compare what it expects with what is there, and give the step to send: itself, or one worked out again.

        It is also asked after Notion refuses it. `in_doubt` says that an earlier try may have been saved.
        """

    @abstractmethod
    async def read_back(self, look: ReadBack, sent_at: float) -> list[Bound]:
        """After no clear answer: one entry for each time that it took effect. Empty if sending it again is safe."""

    @abstractmethod
    async def inverse(self, undoing: Undoing) -> Sequence["BaseStep | TakeOut | PutBack | Reorder"]:
        """What takes it back, leaving alone whatever someone has changed since."""

    @property
    def can_overwrite(self) -> bool:
        """If not, it needs no confirming before it is sent."""
        return True

    @property
    def always_confirms(self) -> bool:
        """However recent the plan: it removes the source of a copy, or a property."""
        return False

    def row_hint(self) -> RowHint | None:
        """How to find the row that confirming it reads, together with those of other steps."""
        return self.chosen_row.hint if self.chosen_row else None

    def relinked_rows(self) -> set[str]:
        """The rows that it links or unlinks. If the relation is two-way, that changes them too."""
        return set()

    def bound(self, reply: Json) -> Bound:
        """The ids that Notion's reply gives to what it created."""
        return {}

    def as_saved(self, reply: Json) -> Self:
        """Itself; or, where Notion's reply shows that it saved something else, a step that says so."""
        return self

    def committed(self, details: Mapping[str, Any]) -> Bound | None:
        """The same from an error reply, which can say that the write was saved."""
        return None

    def titles(self, bound: Bound) -> list[Title]:
        """What a search would not show yet, and what another change's read-back must not take for its own."""
        return []

    def written_blocks(self) -> list[Block]:
        return []

    def record(self, work: OwnWork) -> None:
        """Add what it wrote to `work`, by which an undo tells the change's content from other people's."""
        work.blocks += self.written_blocks()

    @property
    def lane(self) -> Lane | None:
        """None if it must be sent alone: it depends on its neighbours, or adds to or takes from a parent's children."""
        return None


def links_as_saved(body: Json, reply: Json) -> tuple[Json, list[Remark]]:
    """A request for a page with only the links that Notion kept, and a remark on each relation that lost some."""
    page, sent = Page(reply), body.get("properties", {})
    kept = cut_to_one(page, sent) if reply.get("object") == "page" else {}
    return body | {"properties": sent | kept}, [Remark(KEPT_ONE, f"{name} of {page.label}") for name in kept]


@dataclass(kw_only=True)
class ObjectStep(BaseStep):
    """A step on a page, database, data source, view or comment, or on a block as a whole."""

    kind: ObjectKind
    id: str
    title: str = ""
    source_id: str | None = None
    """The data source, if the object is a row."""
    sources: list[str] = field(default_factory=list)
    """The data sources of an existing database."""
    seen: Seen | None = None
    """The object as the plan read it."""

    @property
    def noun(self) -> str:
        return "row" if self.source_id else self.kind.replace("_", " ")

    @property
    def label(self) -> str:
        title = self.seen.title if self.seen and self.has_trash else self.title
        return f'"{shorten(title, LABEL_LENGTH) or "Untitled"}"'

    @property
    def path(self) -> str:
        return f"{PATHS[self.kind]}/{self.id}"

    @property
    def has_trash(self) -> bool:
        """Views and comments have none: they are deleted for good."""
        return self.kind not in ("view", "comment")

    def row_hint(self) -> RowHint | None:
        if not (self.source_id and self.seen):
            return None
        return RowHint(self.id, self.source_id, self.seen.title, self.seen.columns, self.seen.edited_at)

    def subject(self) -> Json:
        """The arguments for another step on the same object."""
        return {name: getattr(self, name) for name in ("kind", "id", "title", "source_id", "sources")}

    def targets(self) -> list[Target]:
        if self.source_id:
            return [("data_source", self.source_id)]
        return [(self.kind, self.id)] if self.has_trash else []

    def titles(self, bound: Bound) -> list[Title]:
        if self.kind == "block":
            return []
        if self.kind == "database":  # searches find a database by its data source
            return [("data_source", source, fold(self.title)) for source in self.sources]
        return [(self.kind, bound.get(self.id, self.id), fold(self.title) if self.has_trash else "")]
