"""Templates: Notion's only way of duplicating content on the server."""

import copy
from collections.abc import Callable
from operator import attrgetter
from typing import Any

from . import cell_writes, databases, envelopes, shapes, times, tree
from .call import Call
from .errors import invalid
from .shapes import Json
from .store import Node, Source


def list_all(call: Call, source_id: str) -> Json:
    source, name = call.source(source_id), (call.parameter("name") or "").casefold()
    found = [page for page in source.templates if not page.trashed and name in tree.title_text(call, page).casefold()]
    shown, cursor = envelopes.one_page(call, found, attrgetter("id"))
    templates = [
        {"id": page.id, "name": tree.title_text(call, page), "is_default": page is source.default_template}
        for page in shown
    ]
    return {"templates": templates, "has_more": cursor is not None, "next_cursor": cursor}


def parse(call: Call, value: Any, parent: Node | Source | None, kinds: tuple[str, ...]) -> Node | None:
    at = "body.template"
    kind = shapes.choice(shapes.mapping(value, at).get("type", shapes.MISSING), f"{at}.type", kinds)
    shapes.record(value, at, ("type", kind) if kind == "template_id" else ("type",), ("timezone",))
    if "timezone" in value:
        times.time_zone(value["timezone"], f"{at}.timezone")
    if kind == "none":
        return None
    if kind == "default":
        if not isinstance(parent, Source) or parent.default_template is None:
            raise invalid("No default template is configured for this data source.")
        return parent.default_template
    template = call.page(shapes.uuid(value[kind], f"{at}.{kind}"))
    if template.in_trash:
        raise invalid(f"Template {template.id} is in the trash.")
    return template


def erase(call: Call, page: Node) -> None:
    for child in list(page.children):
        tree.set_trashed(call, child, True)


def apply_later(call: Call, template: Node, page: Node, *, replaces: bool) -> None:
    """The reply shows the page as it was; the template's content follows with no signal."""

    def apply() -> None:
        call.now += call.template_delay
        if replaces:
            erase(call, page)
        _Duplication(call, page).copy_body(template, page)
        for key in ("icon", "cover"):
            page.content[key] = page.content.get(key) or template.content.get(key)
        if isinstance(page.parent, Source) and page.parent is template.parent:
            inherited = template.values.keys() - page.values.keys() - {"title"}
            properties = [prop for prop in page.parent.properties.values() if prop.id in inherited]
            cell_writes.save(call, page, [(prop, copy.deepcopy(template.values[prop.id])) for prop in properties])
        call.touch(page)

    call.store.schedule(call.template_delay, apply)


class _Duplication:
    def __init__(self, call: Call, destination: Node) -> None:
        self.call, self.destination = call, destination
        self.new_ids: dict[str, str] = {}
        self.relinks: list[Callable[[], None]] = []

    def copy_body(self, template: Node, page: Node) -> None:
        self._copy_children(template, page)
        for relink in self.relinks:
            relink()

    def _copy_children(self, original: Node, duplicate: Node) -> None:
        for child in list(original.children):
            # The new page may itself be inside the template.
            if child is not self.destination:
                self._copy_node(child, duplicate)

    def _copy_node(self, original: Node, parent: Node | Source) -> None:
        duplicate = tree.new_node(self.call, original.type, copy.deepcopy(original.content), parent)
        duplicate.values, duplicate.is_listable = copy.deepcopy(original.values), original.is_listable
        self.new_ids[original.id] = duplicate.id
        self._copy_children(original, duplicate)
        for source in databases.live_sources(original):
            self._copy_source(source, duplicate)

    def _copy_source(self, original: Source, database: Node) -> None:
        settings = {"title": original.title, "icon": original.icon, "description": original.description}
        source = databases.new_source(self.call, settings)
        source.properties, source.is_wiki = copy.deepcopy(original.properties), original.is_wiki
        self.new_ids[original.id] = source.id
        databases.adopt(database, source)
        for view in [view for view in self.call.store.views.values() if view.parent is original.database]:
            if view.source is original:
                databases.add_view(self.call, database, source).settings = copy.deepcopy(view.settings)
        for row in original.live_rows():
            if row is not self.destination:
                self._copy_node(row, source)
        self.relinks.append(lambda: self._relink(source))

    def _relink(self, source: Source) -> None:
        """Relations within the copy point at the copies; those that leave it become one-way."""
        for prop in source.properties.values():
            if prop.type != "relation":
                continue
            if (target_id := self.new_ids.get(prop.config["data_source_id"])) is None:
                prop.config["reverse_id"] = None
                continue
            prop.config["data_source_id"] = target_id
            for row in source.rows.values():
                row.values[prop.id] = [self.new_ids[old] for old in row.values.get(prop.id, ()) if old in self.new_ids]
