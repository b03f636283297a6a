"""Working an update of a page out again, from what the page holds now."""

from dataclasses import dataclass, field
from typing import Protocol

from notion_tasks_mcp.changes.present import Present
from notion_tasks_mcp.changes.seen import Seen
from notion_tasks_mcp.document.fitting import MAX_ITEMS
from notion_tasks_mcp.document.identity import is_same_picture
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.document.wire import is_writable_picture
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.properties.values import body_of, cleared, is_filled_in, same_value, type_key, type_of
from notion_tasks_mcp.rows.comparing import is_same_value, why_not_restorable, with_change


class PagePatch(Protocol):
    """The parts of an `Update` step that are compared here."""

    body: Json
    before: Json
    relative: list[str]
    seen: Seen | None
    inside_new: bool
    only_fills: bool


@dataclass
class Reworking:
    """Collects the request to send, what it replaces, and the names of whatever someone had changed."""

    page: Page
    may_replace: bool
    in_doubt: bool
    is_relinked: bool
    """Our steps on other rows may have set its side of a two-way relation already."""
    body: Json = field(default_factory=dict)
    before: Json = field(default_factory=dict)
    merged: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    left_alone: list[str] = field(default_factory=list)

    async def take(self, present: Present, step: PagePatch) -> None:
        values = step.body.get("properties", {})
        held = await present.values(self.page, values)
        for name, new in values.items():
            self._take_value(step, name, new, held.get(name))
        for name in (name for name in step.body if name != "properties"):
            self._take_setting(step, name)

    def _take_value(self, step: PagePatch, name: str, new: Json, now: Json | None) -> None:
        label, old = f"{name} of {self.page.label}", step.before.get("properties", {}).get(name)
        may_be_our_doing = self.in_doubt or (self.is_relinked and "relation" in new)
        if now is None or type_key(now) != type_key(new):
            self.left_alone.append(f"{label}, a property that was renamed, retyped or removed")
        elif old is None and step.inside_new:  # links between copies, to which someone may have added
            self._send(name, with_change(now, cleared(new), new), None)
        elif step.only_fills and is_filled_in(now) and type_of(now) != "status" and not same_value(new, now):
            self.left_alone.append(label)
        elif old is None:  # a value that the journal could not keep
            if step.seen is None or step.seen.has_its_values(self.page):
                self._send(name, new, None)
            else:
                self.left_alone.append(label)
        elif is_same_value(old, now) or (may_be_our_doing and is_same_value(new, now)):
            self._send(name, new, old)
        elif name in step.relative:
            self._merge(name, label, old, new, now)
        elif same_value(new, now):
            pass  # someone has set the same value, and an undo must not take that back
        elif self.may_replace and not why_not_restorable(now, new):
            self._send(name, new, now)
            self.replaced.append(label)
        else:
            self.left_alone.append(label)

    def _merge(self, name: str, label: str, old: Json, new: Json, now: Json) -> None:
        merged = with_change(now, old, new)
        if max(len(body_of(merged)), len(body_of(now))) > MAX_ITEMS:
            self.left_alone.append(label)
        elif self.in_doubt or not same_value(merged, now):
            # If an earlier try landed, its part of the present list is ours to take back.
            self._send(name, merged, with_change(now, new, old) if self.in_doubt else now)
            self.merged.append(label)

    def _send(self, name: str, value: Json, replaces: Json | None) -> None:
        self.body.setdefault("properties", {})[name] = value
        if replaces is not None:
            self.before.setdefault("properties", {})[name] = replaces

    def _take_setting(self, step: PagePatch, name: str) -> None:
        new, now = step.body[name], self.page.setting(name)
        label = f"the {name.removeprefix('is_')} of {self.page.label}"
        old = step.before.get(name, {"type": "file"})  # only an upload is left out of the journal
        can_be_restored = not isinstance(now, dict) or is_writable_picture(now)
        if is_same_picture(old, now) or (self.in_doubt and is_same_picture(new, now)):
            self.body[name] = new
            self.before |= {name: old} if name in step.before else {}
        elif can_be_restored and is_same_picture(new, now):
            pass
        elif self.may_replace and can_be_restored:
            self.body[name], self.before[name] = new, now
            self.replaced.append(label)
        else:
            self.left_alone.append(label)
