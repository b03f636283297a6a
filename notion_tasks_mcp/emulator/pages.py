"""The page endpoints."""

from typing import Any
from urllib.parse import unquote

from . import (
    block_requests,
    cell_writes,
    cells,
    databases,
    envelopes,
    files,
    markdown_merge,
    markdown_pages,
    membership,
    schemas,
    shapes,
    templates,
    tree,
)
from .call import Call
from .errors import invalid
from .shapes import Json
from .store import PAGE, Draft, Node, Property, Source

_BODY_SOURCES = ("children", "content", "markdown")


def wanted_properties(call: Call, parent: Node | Source | None) -> list[Property]:
    properties = cells.properties_of(parent)
    ordered = schemas.in_reply_order(properties)
    keys = call.query.get("filter_properties") or call.query.get("filter_properties[]")
    if not keys:
        return ordered
    wanted = [
        schemas.find(properties, unquote(key)) or schemas.require(properties, key, at)
        for key, at in shapes.array(keys, "query.filter_properties")
    ]
    return [prop for prop in ordered if prop in wanted]


def render(call: Call, page: Node, properties: list[Property] | None = None, *, is_cut: bool = True) -> Json:
    if properties is None:
        properties = schemas.in_reply_order(cells.properties_of(page.parent))
    return {
        "object": "page",
        "id": page.id,
        **envelopes.authorship(page),
        "cover": files.render(call, page.content.get("cover")),
        "icon": files.render(call, page.content.get("icon")),
        "parent": envelopes.parent_of(page),
        **envelopes.trash_state(call, page),
        "is_archived": page.is_archived,
        "is_locked": page.content.get("is_locked", False),
        "properties": {prop.name: cells.render(call, page, prop, is_cut=is_cut) for prop in properties},
        "url": envelopes.app_url(page.id, tree.title_text(call, page)),
        "public_url": None,
    }


def _parse_parent(call: Call, value: Any, kinds: tuple[str, ...]) -> Node | Source | None:
    at = "body.parent"
    if "data_source_id" in shapes.mapping(value, at):  # a row's parent, as read, also names the database
        value = {key: item for key, item in value.items() if key != "database_id"}
    kind, parent_id = shapes.variant(value, at, kinds)
    if kind == "workspace":
        if parent_id is not True:
            raise shapes.mismatch(f"{at}.workspace", "`true`", parent_id)
        return None
    parent_id = shapes.uuid(parent_id, f"{at}.{kind}")
    parent: Node | Source
    if kind == "database_id":
        sources = databases.live_sources(call.database(parent_id))
        if len(sources) != 1:
            raise invalid(f"Database {parent_id} has {len(sources)} data sources; give a data_source_id as the parent.")
        parent = call.source(sources[0].id)
    else:
        parent = call.page(parent_id) if kind == "page_id" else call.source(parent_id)
    tree.require_editable(parent)
    return parent


def _parse_body(call: Call, parent: Node | Source | None, changes: cell_writes.Changes) -> list[Draft]:
    body = call.body
    if "markdown_version" in body:
        shapes.record(body, "body", ("markdown",), body)
    key = next((key for key in _BODY_SOURCES if key in body), None)
    if key == "markdown":
        drafts, heading = markdown_pages.parse_new_page(call, parent)
        if heading and not any(prop.type == "title" and runs for prop, runs in changes):
            changes.append((cells.properties_of(None)["title"], heading))
        return drafts
    return block_requests.parse_children(call, body[key], f"body.{key}", PAGE, {}) if key else []


def create(call: Call) -> Json:
    optional = ("properties", "icon", "cover", "template", "position", "markdown_version", *_BODY_SOURCES)
    body = shapes.record(call.body, "body", optional=("parent", *optional))
    parent_kinds = ("page_id", "database_id", "data_source_id", "workspace")
    parent = _parse_parent(call, body.get("parent", {"workspace": True}), parent_kinds)
    template_kinds = ("none", "default", "template_id")
    template = templates.parse(call, body.get("template", {"type": "none"}), parent, template_kinds)
    if len(given := [key for key in _BODY_SOURCES if key in body] + ["template"] * bool(template)) > 1:
        raise invalid(f"Only one of {' and '.join(given)} can be given.")
    changes = cell_writes.parse(call, cells.properties_of(parent), body.get("properties", {}))
    drafts, decorations = _parse_body(call, parent, changes), files.parse_decorations(call, can_clear=True)
    index = None
    if "position" in body:
        if not isinstance(parent, Node):
            raise invalid("position can be given only when the parent is a page.")
        index = tree.parse_position(parent, body["position"], "page_start", "page_end")
    shown = wanted_properties(call, parent)
    page = tree.new_node(call, PAGE, decorations, parent, index)
    cell_writes.save(call, page, changes)
    if "markdown" in body:
        markdown_merge.merge(call, page, drafts, may_delete_children=False)
    else:
        tree.insert(call, page, drafts)
    if isinstance(parent, Node):
        call.touch(parent)
    if template:
        templates.apply_later(call, template, page, replaces=True)
    call.committed = {"committed_resource_id": page.id}
    return render(call, page, shown)


def retrieve(call: Call, page_id: str) -> Json:
    page = call.page(page_id)
    return render(call, page, wanted_properties(call, page.parent))


def update(call: Call, page_id: str) -> Json:
    flags = ("is_locked", "is_archived")
    optional = ("properties", "icon", "cover", "template", "erase_content", *flags, *call.trash_keys)
    body = shapes.record(call.body, "body", optional=optional)
    page = call.page(page_id)
    changes = cell_writes.parse(call, cells.properties_of(page.parent), body.get("properties", {}))
    decorations, template = files.parse_decorations(call, can_clear=True), None
    if "template" in body:
        template = templates.parse(call, body["template"], page.parent, ("default", "template_id"))
        if decorations:
            raise invalid("An icon or cover cannot be set in the same request as a template.")
    settings = {**decorations, **{key: call.flag(key) for key in flags if key in body}}
    erases, shown = call.flag("erase_content"), wanted_properties(call, page.parent)
    tree.require_editable_or_restored(call, page)
    tree.note_for_search(call, page)
    tree.set_trashed(call, page, call.wants_trash())
    page.content.update(settings)
    cell_writes.save(call, page, changes)
    if erases:
        templates.erase(call, page)
    if template:
        templates.apply_later(call, template, page, replaces=False)
    call.touch(page)
    return render(call, page, shown)


def move(call: Call, page_id: str) -> Json:
    page = call.page(page_id)
    parent = _parse_parent(call, shapes.record(call.body, "body", ("parent",))["parent"], ("page_id", "data_source_id"))
    tree.require_editable(page)
    tree.require_outside(page, parent)
    if membership.source_over(parent) is not membership.source_over(page.parent):
        carried = _carried_values(page, parent)
        relations = [prop for prop in cells.properties_of(page.parent).values() if prop.type == "relation"]
        cell_writes.save(call, page, [(prop, []) for prop in relations])
        page.values = carried
    if parent is not page.parent:
        tree.detach(page)
        tree.place(page, parent)
    call.touch(page)
    return render(call, page)


def _carried_values(page: Node, destination: Node | Source | None) -> Json:
    """Values move to a property of the same name and type, options only if they exist there; the rest is lost."""
    carried = {"title": page.values.get("title", [])}
    for old in cells.properties_of(page.parent).values():
        new = schemas.find(cells.properties_of(destination), old.name)
        if new is None or new.type != old.type or old.type == "relation" or old.id not in page.values:
            continue
        carried[new.id] = page.values[old.id]
        if old.type in schemas.OPTION_TYPES:
            options = (schemas.option_named(new, option["name"]) for option in cells.chosen_options(page, old))
            carried[new.id] = [option["id"] for option in options if option]
    return carried
