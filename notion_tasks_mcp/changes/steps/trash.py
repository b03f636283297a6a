"""Moving something to the trash, and back out of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from notion_tasks_mcp.changes.authorship import OwnWork
from notion_tasks_mcp.changes.lookups import RowHint
from notion_tasks_mcp.changes.now import Now
from notion_tasks_mcp.changes.readback import ReadBack
from notion_tasks_mcp.changes.seen import Seen, body_digest
from notion_tasks_mcp.changes.steps.base import (
    ALREADY_SO,
    Bound,
    Effect,
    Lane,
    ObjectStep,
    Request,
    Skip,
    TakeOut,
    Undoing,
)
from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.identity import name_of
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.notion.objects import Database, Item, Page, get_if_there
from notion_tasks_mcp.rows.holding import rows_linking
from notion_tasks_mcp.rows.visible_schema import whole_schema

# Past this many, rows are restored without being read first.
ROWS_READ_BEFORE_RESTORING = 5


@dataclass(frozen=True)
class Inbound:
    """A relation that can point at a row which is merged into another."""

    source_id: str
    property_id: str
    merged_ids: list[str]
    """The rows of the merge, whose links to each other are not repointed."""


@dataclass(kw_only=True)
class Trash(ObjectStep):
    depth: int = 0
    """How many others of the same plan hold it. Those must be restored first."""
    copied_body: str | None = None
    """For the source of a merge: a digest of the body that was copied. Its subpages are moved out first."""
    inbound: list[Inbound] = field(default_factory=list)
    """For a merged row: it stays if any of these still points at it."""
    merged_links: list[str] | None = None
    """For a merged row: the pages that it linked to. It stays if it has gained another."""
    only_under: str | None = None
    """For a page that sync prunes: the id of its parent. It stays if someone has moved it."""

    def request(self) -> Request:
        if self.kind == "block" or not self.has_trash:
            return "DELETE", self.path, None
        return "PATCH", self.path, {"in_trash": True}

    def effect(self) -> Effect:
        return 1, self.noun, "trashed"

    def record(self, work: OwnWork) -> None:
        work.trashed.add(self.id)

    @property
    def lane(self) -> Lane | None:
        waits_for_repointing = bool(self.inbound)
        return Lane("rows", self.id, self.id) if self.source_id and not waits_for_repointing else None

    @property
    def always_confirms(self) -> bool:
        return self.copied_body is not None or bool(self.inbound)

    async def confirm(self, now: Now, *, in_doubt: bool) -> "Trash | Skip":
        try:
            item = await self._item(now)
        except NotionError as error:
            if self.kind == "comment" and error.status == 403 and error.code:
                return self  # a token may add comments and not read them
            raise
        if item is None:
            return Skip.gone(self.label, in_doubt=in_doubt)
        if item.in_trash:
            return Skip(f"trashing {self.label}", ALREADY_SO)
        if self.only_under and item.parent and item.parent[1] != self.only_under:
            return Skip(f"{self.label}, which has been moved")
        if await self._has_changed(now, item):
            return Skip(self.label)
        if isinstance(item, Page) and await self._has_new_links(now, item):
            return Skip(f"{self.label}, which has a link that was not moved")
        return self if await now.still_matches(item, self.seen) else Skip(f"{self.label}, which no longer matches")

    async def _has_new_links(self, now: Now, row: Page) -> bool:
        if self.merged_links is not None and not set(links_of(row)) <= set(self.merged_links):
            return True
        for inbound in self.inbound:
            source = await now.session.objects.source(inbound.source_id)
            relation = whole_schema(source).by_id(inbound.property_id) if source and not source.in_trash else None
            if relation is None or relation.type != "relation":
                continue
            for other in await rows_linking(now.session, inbound.source_id, relation, [self.id]):
                # A query may lag behind our own repointing.
                fresh = None if other.id in inbound.merged_ids else await now.session.objects.page(other.id)
                held = await now.present.values(fresh, [relation.name]) if fresh else {}
                if any(link["id"] == self.id for value in held.values() for link in value["relation"]):
                    return True
        return False

    async def _item(self, now: Now) -> Item | None:
        if self.kind == "page":
            return await now.present.page(self.id)
        return await now.session.objects.get(self.kind, self.id)

    async def _has_changed(self, now: Now, item: Item) -> bool:
        if now.authorship and self.id in now.authorship.work.created:
            return not await now.authorship.owns(self.kind, self.id)
        if self.seen is None:
            return await now.edits.is_worked_on(item)
        if self.copied_body is None:
            return not self.seen.is_unedited(item) or await now.edits.is_edited_inside(item)
        # Moving its subpages out has changed its edit time, so only the content can tell.
        body = body_digest(await now.present.body(self.id))
        return body != self.copied_body or not self.seen.has_its_values(item)

    async def read_back(self, look: ReadBack, sent_at: float) -> list[Bound]:
        return [{}] if await look.has_trashed(self.path, sent_at) else []

    async def inverse(self, undoing: Undoing) -> list["Restore"]:
        objects, trashed = undoing.present.session.objects, undoing.authorship.work.trashed
        if not self.has_trash:
            undoing.notes.append(f"Notion cannot bring back a deleted {self.kind}.")
            return []
        holders: list[Item] = []
        if self.source_id and len(trashed) > ROWS_READ_BEFORE_RESTORING:
            if source := await objects.source(self.source_id):
                holders = [source, *[holder async for holder in objects.ancestors(source)]]
        elif (item := await objects.get(self.kind, self.id)) is None:
            undoing.left_alone.append(_gone(self))
            return []
        elif not item.in_trash:
            return []
        else:
            holders = [holder async for holder in objects.ancestors(item)]
        if holders and holders[0].in_trash and trashed.isdisjoint(holder.id for holder in holders):
            undoing.left_alone.append(f'"{self.title}", whose parent is in the trash')
            return []
        if not self.source_id and self.kind != "data_source":
            undoing.displaced.append(f'"{self.title}"')
        return [Restore(**self.subject(), inbound=self.inbound)]


@dataclass(kw_only=True)
class Restore(ObjectStep):
    parent_id: str | None = None
    """Set when it is restored as a block of that parent."""
    block: Block | None = None
    """That block, as it was when it was removed."""
    inbound: list[Inbound] = field(default_factory=list)
    """As in the `Trash` that it takes back, for a redo."""

    def request(self) -> Request:
        return "PATCH", self.path, {"in_trash": False}

    def effect(self) -> Effect:
        return 1, self.noun, "restored"

    def row_hint(self) -> RowHint | None:
        return RowHint(self.id, self.source_id, self.title, ()) if self.source_id else None

    async def confirm(self, now: Now, *, in_doubt: bool) -> "Restore | Skip":
        """It overwrites nothing. But if someone else has restored it, an undo of ours must not trash it again."""
        if not now.follows_a_refusal and await now.present.rows.is_absent(self.id):
            return self
        name = name_of(self.block) if self.block else self.label
        item = await now.session.objects.get(self.kind, self.id)
        if item is None:
            return Skip.gone(name, in_doubt=in_doubt)
        if not item.in_trash:
            return Skip(f"restoring {name}", ALREADY_SO)
        holder = await anext(now.session.objects.ancestors(item), None)
        return Skip(f"{name}, whose parent is in the trash") if holder and holder.in_trash else self

    async def read_back(self, look: ReadBack, sent_at: float) -> list[Bound]:
        found = await get_if_there(look.api, self.path)
        return [{}] if found and found.get("in_trash") is False else []

    async def inverse(self, undoing: Undoing) -> Sequence[Trash | TakeOut]:
        if self.parent_id is None:
            item = await still_there(self, undoing)
            if item and await undoing.edits.is_worked_on(item):
                undoing.left_alone.append(f"the {self.noun} {item.label}")
                return []
            return [replace(trash_of(self, item), inbound=self.inbound)] if item else []
        now = await undoing.present.block(self.parent_id, self.id)
        if now is None:
            return []
        await undoing.present.fill([now])
        if await undoing.edits.has_block_changed(self.block or now, now):
            undoing.left_alone.append(name_of(now))
            return []
        return [TakeOut(self.parent_id, self.id)]


def links_of(row: Page) -> list[str]:
    return [link["id"] for links in row.bodies("relation").values() for link in links]


async def still_there(step: ObjectStep, undoing: Undoing) -> Item | None:
    """What the step created or restored, unless it has left the workspace since."""
    objects = undoing.present.session.objects
    item = await (undoing.authorship.page(step.id) if step.kind == "page" else objects.get(step.kind, step.id))
    if item is None:
        undoing.left_alone.append(_gone(step))
    return None if item is None or item.in_trash else item


def trash_of(step: ObjectStep, item: Item) -> Trash:
    sources = [source["id"] for source in item.sources] if isinstance(item, Database) else []
    return replace(Trash(**step.subject()), sources=sources, seen=Seen.of(item))


def _gone(step: ObjectStep) -> str:
    return f'"{step.title}", which is deleted for good or no longer shared'
