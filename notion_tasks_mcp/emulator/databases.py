"""The database and data source endpoints."""

from typing import Any

from . import cell_writes, envelopes, files, rich_text, schemas, shapes, times, tree
from .call import Call
from .errors import invalid
from .shapes import Json
from .store import DATABASE, Node, Source, View

_DEFAULT_TITLE = "New database"
_SETTINGS = ("title", "description", "is_inline", "icon", "cover")


def blank_content() -> Json:
    return {"title": [], "description": [], "is_inline": False, "is_locked": False, "icon": None, "cover": None}


def live_sources(database: Node) -> list[Source]:
    return [source for source in database.sources if not source.trashed]


def render(call: Call, database: Node) -> Json:
    content, sources = database.content, filter(call.can_see, live_sources(database))
    return {
        "object": "database",
        "id": database.id,
        "title": rich_text.render(call, content["title"]),
        "description": rich_text.render(call, content["description"]),
        "parent": envelopes.parent_of(database),
        "is_inline": content["is_inline"],
        **envelopes.trash_state(call, database),
        "is_locked": content["is_locked"],
        "created_time": times.precise(database.created),
        "last_edited_time": times.precise(database.edited),
        "data_sources": [
            {"id": source.id, "name": tree.title_text(call, source) or _DEFAULT_TITLE} for source in sources
        ],
        "icon": files.render(call, content["icon"]),
        "cover": files.render(call, content["cover"]),
        "url": envelopes.app_url(database.id),
        "public_url": None,
    }


def render_source(call: Call, source: Source) -> Json:
    database = source.database
    return {
        "object": "data_source",
        "id": source.id,
        "cover": files.render(call, database.content["cover"]),
        "icon": files.render(call, source.icon),
        **envelopes.authorship(source),
        "title": rich_text.render(call, source.title),
        "description": rich_text.render(call, source.description),
        "is_inline": database.content["is_inline"],
        "properties": schemas.render(call, source),
        "parent": envelopes.parent_of(source),
        "database_parent": envelopes.parent_of(database),
        "url": envelopes.app_url(database.id),
        "public_url": None,
        **envelopes.trash_state(call, source),
    }


def _parse_settings(call: Call, *, can_clear: bool = False) -> Json:
    body = call.body
    return {
        **{key: rich_text.parse(call, body[key], f"body.{key}") for key in ("title", "description") if key in body},
        **{key: call.flag(key) for key in ("is_inline", "is_locked") if key in body},
        **files.parse_decorations(call, can_clear=can_clear),
    }


def _parse_page_parent(call: Call, value: Any) -> Node | None:
    at = "body.parent"
    shapes.choice(shapes.mapping(value, at).get("type", shapes.MISSING), f"{at}.type", ("page_id", "workspace"))
    kind, parent_id = shapes.variant(value, at, ("page_id", "workspace"))
    if kind == "workspace":
        return None
    parent_id = shapes.uuid(parent_id, f"{at}.page_id")
    parent = call.block(parent_id) if call.is_seeding else call.page(parent_id)
    tree.require_editable(parent)
    return parent


def _parse_database_parent(call: Call, value: Any) -> Node:
    database_id = shapes.variant(value, "body.parent", ("database_id",))[1]
    database = _accessible_database(call, shapes.uuid(database_id, "body.parent.database_id"))
    tree.require_editable(database)
    return database


def _accessible_database(call: Call, database_id: str) -> Node:
    database = call.database(database_id)
    if not database.sources and call.assumptions.linked_database_retrieval == "not_found":
        raise call.not_found("database", database_id)
    if not any(map(call.can_see, database.sources)):
        raise invalid(f"Database with ID {database_id} does not contain any data sources accessible by this API bot.")
    return database


def new_source(call: Call, settings: Json) -> Source:
    """A data source that is in no database yet."""
    sources = call.store.sources
    source = Source(**call.stamp(), ordinal=len(sources), title=settings.get("title", []), icon=settings.get("icon"))
    source.description = settings.get("description", [])
    sources[source.id] = source
    call.rollbacks.append(lambda: sources.pop(source.id))
    tree.note_for_search(call, source, is_new=True)
    return source


def add_view(call: Call, database: Node, source: Source, name: str = "Default view", kind: str = "table") -> View:
    settings = {"name": name, "type": kind, "filter": None, "sorts": None, "quick_filters": None}
    view = View(**call.stamp(), parent=database, source=source, settings={**settings, "configuration": {"type": kind}})
    call.store.views[view.id] = view
    return view


def adopt(database: Node, source: Source) -> None:
    source.parent = database
    database.sources.append(source)


def create(call: Call) -> Json:
    # A top-level `properties`, which older versions took, is dropped without a word.
    body = shapes.record(call.body, "body", ("parent",), (*_SETTINGS, "initial_data_source", "properties"))
    parent = _parse_page_parent(call, body["parent"])
    settings = _parse_settings(call)
    content = {**blank_content(), "title": rich_text.from_text(_DEFAULT_TITLE), **settings}
    at = "body.initial_data_source"
    initial = shapes.record(body.get("initial_data_source", {}), at, optional=("properties",))
    source = new_source(call, settings)
    schemas.change(call, source, initial.get("properties", {"Name": {"title": {}}}), f"{at}.properties")
    database = tree.new_node(call, DATABASE, content, parent)
    adopt(database, source)
    add_view(call, database, source)
    if parent:
        call.touch(parent)
    return render(call, database)


def retrieve(call: Call, database_id: str) -> Json:
    database = call.database(database_id)
    if not database.sources and call.assumptions.linked_database_retrieval == "no_sources":
        return render(call, database)
    return render(call, _accessible_database(call, database_id))


def update(call: Call, database_id: str) -> Json:
    body = shapes.record(call.body, "body", optional=(*_SETTINGS, "parent", "is_locked", *call.trash_keys))
    database, settings = _accessible_database(call, database_id), _parse_settings(call)
    parent = _parse_page_parent(call, body["parent"]) if "parent" in body else None
    tree.require_outside(database, parent)
    tree.require_editable_or_restored(call, database)
    tree.set_trashed(call, database, call.wants_trash())
    if "parent" in body and not database.trashed:
        tree.detach(database)
        tree.place(database, parent)
    database.content.update(settings)
    # With one data source, the two show as one thing and share their title, description and icon.
    if len(sources := live_sources(database)) == 1:
        _restyle(call, sources[0], settings)
    call.touch(database)
    return render(call, database)


def _restyle(call: Call, source: Source, settings: Json) -> None:
    tree.note_for_search(call, source)
    source.title, source.icon = settings.get("title", source.title), settings.get("icon", source.icon)
    source.description = settings.get("description", source.description)


def create_source(call: Call) -> Json:
    body = shapes.record(call.body, "body", ("parent", "properties"), ("title", "icon"))
    database = _parse_database_parent(call, body["parent"])
    source = new_source(call, _parse_settings(call, can_clear=True))
    schemas.change(call, source, body["properties"], "body.properties")
    adopt(database, source)
    add_view(call, database, source)
    return render_source(call, source)


def retrieve_source(call: Call, source_id: str) -> Json:
    return render_source(call, call.source(source_id))


def update_source(call: Call, source_id: str) -> Json:
    body = shapes.record(call.body, "body", optional=("title", "icon", "properties", "parent", *call.trash_keys))
    source, settings = call.source(source_id), _parse_settings(call, can_clear=True)
    destination = _parse_database_parent(call, body["parent"]) if "parent" in body else source.database
    tree.require_outside(source, destination)
    tree.require_editable_or_restored(call, source)
    before = schemas.keep_for_rollback(call, source)
    schemas.change(call, source, body.get("properties", {}), "body.properties")
    cell_writes.follow_schema(call, source, before)
    _restyle(call, source, settings)
    if live_sources(source.database) == [source]:
        source.database.content.update(settings)
    if destination is not source.database:
        source.database.sources.remove(source)
        adopt(destination, source)
    tree.set_trashed(call, source, call.wants_trash())
    call.touch(source)
    return render_source(call, source)
