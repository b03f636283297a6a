"""One request's view of the workspace: who is asking, and what they can reach."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from . import shapes
from .assumptions import Assumptions
from .errors import ApiError, invalid
from .shapes import Json
from .store import DATABASE, PAGE, Node, Record, Source, Store

CURRENT_VERSION, PREVIOUS_VERSION = "2026-03-11", "2025-09-03"
AnyRecord = TypeVar("AnyRecord", bound=Record)


@dataclass
class Call:
    store: Store
    user_id: str
    now: float
    body: Json = field(default_factory=dict)
    query: dict[str, list[str]] = field(default_factory=dict)
    version: str = CURRENT_VERSION
    origin: str | None = None  # the emulator's own address, when it is asked over loopback
    sees_everything: bool = False
    is_seeding: bool = False  # allows what only Notion's app can do
    sees_user_details: bool = True
    assumptions: Assumptions = field(default_factory=Assumptions)
    search_lag: float = 0
    search_coverage: float = 1
    search_limit: int = 10_000
    query_timeout_above: int | None = None
    template_delay: float = 0
    max_upload_bytes: int = 5 * 2**20
    # Checking a request can already change a schema; these take that back if it is then refused.
    rollbacks: list[Callable[[], Any]] = field(default_factory=list)
    committed: Json = field(default_factory=dict)  # what a 503 says of a write that was saved

    @property
    def is_previous_version(self) -> bool:
        return self.version == PREVIOUS_VERSION

    @property
    def trash_keys(self) -> tuple[str, ...]:
        return ("in_trash", "archived") if self.is_previous_version else ("in_trash",)

    def limit(self, most: int) -> int | None:
        return None if self.is_seeding else most

    def parameter(self, name: str) -> str | None:
        return self.query[name][-1] if name in self.query else None

    def flag(self, key: str) -> bool | None:
        return shapes.boolean(self.body[key], f"body.{key}") if key in self.body else None

    def wants_trash(self) -> bool | None:
        return self.flag("in_trash" if "in_trash" in self.body else "archived")

    def stamp(self) -> dict[str, Any]:
        """The id, times and authors of a new record."""
        now, user = self.now, self.user_id
        return {"id": self.store.new_id(), "created": now, "edited": now, "created_by": user, "edited_by": user}

    def touch(self, record: Record) -> None:
        """Mark a record as edited, and the page that it is on."""
        page = next((r for r in record.lineage() if isinstance(r, Node) and r.type in (PAGE, DATABASE)), record)
        is_nested_block = isinstance(record, Node) and record.parent is not page
        leaves_page = is_nested_block and self.assumptions.nested_block_edit == "leaves_page"
        for edited in (record,) if leaves_page else (record, page):
            edited.edited, edited.edited_by = self.now, self.user_id

    def can_see(self, record: Record) -> bool:
        unshared = self.store.unshared
        return self.sees_everything or not unshared or not any(r.id in unshared for r in record.lineage())

    def not_found(self, kind: str, record_id: str) -> ApiError:
        message = (
            f"Could not find {kind} with ID: {record_id}. Make sure the relevant pages and databases are shared "
            f'with your integration "{self.store.users[self.user_id]["name"]}".'
        )
        return ApiError(404, "object_not_found", message, integration_id=self.user_id)

    def find(self, records: Mapping[str, AnyRecord], kind: str, record_id: str) -> AnyRecord:
        record = records.get(record_id)
        if record is None or not self.can_see(record):
            raise self.not_found(kind, record_id)
        return record

    def block(self, block_id: str) -> Node:
        return self.find(self.store.nodes, "block", block_id)

    def page(self, page_id: str) -> Node:
        return self._node_of_type(page_id, PAGE, "page")

    def database(self, database_id: str) -> Node:
        return self._node_of_type(database_id, DATABASE, "database")

    def source(self, source_id: str) -> Source:
        return self.find(self.store.sources, "data_source", source_id)

    def _node_of_type(self, node_id: str, wanted: str, kind: str) -> Node:
        node = self.find(self.store.nodes, kind, node_id)
        if node.type == wanted:
            return node
        actual = {PAGE: "page", DATABASE: "database"}.get(node.type, "block")
        raise invalid(f"Provided ID {node_id} is a {actual}, not a {kind}. Use the retrieve {actual} API instead.")
