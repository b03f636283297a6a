"""The steps of a plan. Each is one request, and holds what its inverse needs.

The journal stores these by class and field name, so those names are part of its format.
"""

from dataclasses import dataclass, field
from typing import ClassVar

from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.document.wire import block_to_api, update_to_api
from notion_tasks_mcp.errors import NotionError, UnknownOutcome
from notion_tasks_mcp.notion.objects import PATHS

Request = tuple[str, str, Json | None]
Bound = dict[str, str]
"""Placeholders, each with the id that Notion gave."""
Effect = tuple[int, str, str]
"""A count, a noun and a past participle: (3, "block", "added")."""

START = "start"


@dataclass(kw_only=True)
class Step:
    inside_new: bool = False
    """It lies inside something that the same plan creates, and is undone with that."""

    creates: ClassVar[bool] = False
    """Sending it twice would make two."""

    def request(self) -> Request:
        raise NotImplementedError

    def bound(self, reply: Json) -> Bound:
        return {}

    def effect(self) -> Effect | None:
        return None

    @property
    def row_id(self) -> str | None:
        """Set if it concerns one existing row alone, and so may run beside steps on other rows."""
        return None


@dataclass(kw_only=True)
class ObjectStep(Step):
    kind: str
    """A key of `PATHS`."""
    id: str
    title: str = ""
    source_id: str | None = None
    """The data source, if the object is a row."""
    sources: list[str] = field(default_factory=list)
    """The data sources of an existing database."""

    @property
    def noun(self) -> str:
        return "row" if self.source_id else self.kind.replace("_", " ")

    @property
    def path(self) -> str:
        return f"{PATHS[self.kind]}/{self.id}"


@dataclass(kw_only=True)
class Create(ObjectStep):
    """A page, row, database, data source, view or comment."""

    body: Json
    children: list[Block] = field(default_factory=list)
    first_source: str | None = None
    """The placeholder of a new database's data source."""
    lookalikes: list[str] = field(default_factory=list)
    """Existing objects that a read-back could mistake for it."""
    thread_on: str | None = None
    """The page or block that holds the thread, if it is a reply to a comment."""

    creates = True

    def request(self) -> Request:
        children = {"children": [block_to_api(block) for block in self.children]} if self.children else {}
        return "POST", PATHS[self.kind], self.body | children

    def bound(self, reply: Json) -> Bound:
        if not self.first_source:
            return {self.id: reply["id"]}
        if not reply.get("data_sources"):
            raise UnknownOutcome("Notion did not name the new database's data source.", details={"passing": True})
        return {self.id: reply["id"], self.first_source: reply["data_sources"][0]["id"]}

    def effect(self) -> Effect:
        return 1, self.noun, "created"


@dataclass(kw_only=True)
class Update(ObjectStep):
    """Sets fields of a page, database, data source or view. `before` has the same fields as they were."""

    body: Json
    before: Json

    def request(self) -> Request:
        return "PATCH", self.path, self.body

    def effect(self) -> Effect:
        return 1, self.noun, "updated"

    @property
    def row_id(self) -> str | None:
        return self.id if self.source_id else None


@dataclass(kw_only=True)
class Trash(ObjectStep):
    """Views and comments have no trash: they are deleted."""

    depth: int = 0
    """How many others of the same plan hold it. Those must be restored first."""

    def request(self) -> Request:
        if self.kind in ("view", "comment", "block"):
            return "DELETE", self.path, None
        return "PATCH", self.path, {"in_trash": True}

    def effect(self) -> Effect:
        return 1, self.noun, "trashed"

    @property
    def row_id(self) -> str | None:
        return self.id if self.source_id else None


@dataclass(kw_only=True)
class Restore(ObjectStep):
    parent_id: str | None = None
    """Set when it is restored as a block of that parent."""

    def request(self) -> Request:
        return "PATCH", self.path, {"in_trash": False}

    def effect(self) -> Effect:
        return 1, self.noun, "restored"


@dataclass(kw_only=True)
class Move(ObjectStep):
    to: Json
    origin: Json | None
    """The parent to return to, or None if the API cannot put it back."""
    values: Json = field(default_factory=dict)
    """A row's properties, which do not travel with it."""

    def request(self) -> Request:
        if self.kind == "page":
            return "POST", f"{self.path}/move", {"parent": self.to}
        return "PATCH", self.path, {"parent": self.to}

    def effect(self) -> Effect:
        return 1, self.noun, "moved"


@dataclass(kw_only=True)
class Append(Step):
    parent_id: str
    blocks: list[Block]
    after: str | None = None
    """A sibling's id, `START`, or None for the end."""
    lookalikes: list[str] = field(default_factory=list)
    """Existing siblings that a read-back could mistake for the first block."""
    skip: int = 0
    """How many first siblings were created with the parent, and so have unknown ids."""

    creates = True

    def request(self) -> Request:
        body: Json = {"children": [block_to_api(block) for block in self.blocks]}
        if self.after == START:
            body["position"] = {"type": "start"}
        elif self.after:
            body["position"] = {"type": "after_block", "after_block": {"id": self.after}}
        return "PATCH", f"blocks/{self.parent_id}/children", body

    def bound(self, reply: Json) -> Bound:
        # Later siblings may follow the new blocks in the reply.
        if len(reply.get("results") or ()) < len(self.blocks):
            raise UnknownOutcome("Notion did not name all the new blocks.", details={"passing": True})
        return self.bind([result["id"] for result in reply["results"]])

    def bind(self, ids: list[str]) -> Bound:
        return {str(block.id): real for block, real in zip(self.blocks, ids, strict=False)}

    def effect(self) -> Effect:
        return sum(1 for _ in walk(self.blocks)), "block", "added"


@dataclass(kw_only=True)
class UpdateBlock(Step):
    old: Block
    new: Block
    parent_id: str | None = None

    def request(self) -> Request:
        return "PATCH", f"blocks/{self.old.id}", update_to_api(self.old, self.new)

    def effect(self) -> Effect:
        return 1, "block", "changed"


@dataclass(kw_only=True)
class RemoveBlock(Step):
    parent_id: str
    block: Block
    """With all its children, from which undo rebuilds it."""
    follows: list[str]
    """The siblings before it, nearest first, back to one that an undo is sure to leave in its place."""

    def request(self) -> Request:
        return "DELETE", f"blocks/{self.block.id}", None

    def effect(self) -> Effect:
        return 1, "block", "removed"


@dataclass(kw_only=True)
class LearnChildIds(Step):
    """A read: Notion's reply to an append does not name nested blocks."""

    parent_id: str
    placeholders: list[str]

    def request(self) -> Request:
        return "GET", f"blocks/{self.parent_id}/children", None

    def bound(self, reply: Json) -> Bound:
        if len(reply["results"]) < len(self.placeholders):
            raise NotionError("Notion does not list all the blocks that were just written.")
        return dict(zip(self.placeholders, (result["id"] for result in reply["results"]), strict=False))


@dataclass(kw_only=True)
class LearnPropertyIds(Step):
    """A read: views name properties by ids that exist only once the schema does."""

    source_id: str
    names: dict[str, str]
    """Placeholder to property name."""

    def request(self) -> Request:
        return "GET", f"data_sources/{self.source_id}", None

    def bound(self, reply: Json) -> Bound:
        if missing := [name for name in self.names.values() if name not in (reply.get("properties") or ())]:
            raise NotionError(f'Notion does not show the new property "{missing[0]}".')
        return {placeholder: reply["properties"][name]["id"] for placeholder, name in self.names.items()}


STEP_TYPES: dict[str, type[Step]] = {
    kind.__name__: kind
    for kind in (
        Create,
        Update,
        Trash,
        Restore,
        Move,
        Append,
        UpdateBlock,
        RemoveBlock,
        LearnChildIds,
        LearnPropertyIds,
    )
}
