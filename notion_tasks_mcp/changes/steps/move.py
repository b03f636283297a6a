"""Moving a page or database under another parent."""

from dataclasses import dataclass, field

from notion_tasks_mcp.changes.authorship import OwnWork
from notion_tasks_mcp.changes.now import Now
from notion_tasks_mcp.changes.readback import ReadBack
from notion_tasks_mcp.changes.seen import Seen
from notion_tasks_mcp.changes.steps.base import (
    ALREADY_SO,
    Bound,
    Effect,
    ObjectStep,
    Request,
    Skip,
    Target,
    Undoing,
)
from notion_tasks_mcp.changes.steps.update import Update
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.notion.objects import Item, Page, Source, parent_of
from notion_tasks_mcp.properties.values import is_filled_in, type_of
from notion_tasks_mcp.rows.comparing import is_same_value

# A title travels with its page, and Notion gives the others to any page that becomes a row.
_NOT_TYPED_IN = ("title", "status", "verification")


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

    def targets(self) -> list[Target]:
        return [*filter(None, [parent_of(self.to), parent_of(self.origin)]), *super().targets()]

    def record(self, work: OwnWork) -> None:
        work.moved.add(self.id)

    async def confirm(self, now: Now, *, in_doubt: bool) -> "Move | Skip":
        objects, origin = now.session.objects, parent_of(self.origin)
        item = await (now.present.page(self.id) if self.kind == "page" else objects.get(self.kind, self.id))
        if item is None or item.in_trash:
            return Skip.gone(self.label, in_doubt=in_doubt and item is None)
        if item.parent == parent_of(self.to):
            return Skip(f"moving {self.label}", ALREADY_SO)
        if origin and item.parent != origin:  # it may stand in a toggle or column of that page
            holder = await anext((up async for up in objects.ancestors(item) if isinstance(up, Page | Source)), None)
            if holder is None or holder.id != origin[1]:
                return Skip(f"{self.label}, which someone has moved")
        if not await now.still_matches(item, self.seen):
            return Skip(f"{self.label}, which no longer matches")
        # Notion may drop a row's values, and the journal holds only those that the plan read.
        return Skip(self.label) if self.seen and not self.seen.has_its_values(item) else self

    async def read_back(self, look: ReadBack, sent_at: float) -> list[Bound]:
        now = await look.api.get(self.path)
        return [{}] if parent_of(now.get("parent")) == parent_of(self.to) else []

    async def inverse(self, undoing: Undoing) -> list["Move | Update"]:
        objects, old_parent = undoing.present.session.objects, parent_of(self.origin)
        item = await objects.get(self.kind, self.id)
        if item and item.parent == old_parent:
            if self.to == self.origin:  # it was moved out of a column or toggle of that page
                undoing.displaced.append(f'"{self.title}"')
            return []
        if self.origin is None or old_parent is None:
            undoing.notes.append(f'"{self.title}" stays where it is: the API cannot write to where it was.')
            return []
        origin = await objects.get(*old_parent)
        # An origin in the trash comes back first, if this change put it there.
        can_return = origin and (not origin.in_trash or undoing.authorship.work.trashed)
        if item is None or item.in_trash or item.parent != parent_of(self.to) or not can_return:
            return self._leave(undoing, f'the place of "{self.title}"')
        if isinstance(item, Page) and await self._would_drop_new_values(undoing, item, origin):
            return self._leave(undoing, f'the place of "{self.title}", which holds values that a move could drop')
        if not self.source_id:
            undoing.displaced.append(f'"{self.title}"')
        back = Move(**self.subject(), to=self.origin, origin=self.to, seen=Seen.of(item))
        refill = Update(**self.subject(), body={"properties": self.values}, before={}, only_fills=True)
        return [back, refill] if self.values else [back]

    def _leave(self, undoing: Undoing, what: str) -> list["Move | Update"]:
        """A page that the change created to hold it must then stay too, or this would go to the trash with it."""
        undoing.left_alone.append(what)
        undoing.authorship.work.moved.discard(self.id)
        return []

    async def _would_drop_new_values(self, undoing: Undoing, page: Page, origin: Item | None) -> bool:
        objects = undoing.present.session.objects
        if page.is_in_wiki and isinstance(origin, Page | Source):
            wiki, destination = await objects.source_of(page), await objects.source_under(origin)
            if wiki and destination and wiki.id == destination.id:
                return False
        names = [name for name, value in page.properties.items() if type_of(value) not in _NOT_TYPED_IN]
        held = await undoing.present.values(page, [name for name in names if is_filled_in(page.properties[name])])
        known = undoing.authorship.work.values[self.id] | self.values  # in a redo, what the undo filled in again
        return any(not is_same_value(value, known.get(name)) for name, value in held.items())
