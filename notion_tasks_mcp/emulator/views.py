"""The view endpoints."""

from operator import attrgetter
from typing import Any
from urllib.parse import unquote

from . import databases, envelopes, filters, membership, queries, schemas, shapes, times, tree
from .call import Call
from .errors import invalid
from .shapes import Json
from .store import DATABASE, Node, Record, Source, View

QUERY_LIFETIME = 900
_SAVED_FILTER_DEPTH = 3  # the app nests one level deeper than a query may
_SETTINGS = ("filter", "sorts", "quick_filters", "configuration")
_CARDS = ("properties", "cover", "cover_size", "cover_aspect", "card_layout")
_TIMELINE = ("end_date_property_id", "show_table", "table_properties", "preference", "arrows_by", "color_by")
# The required and optional keys of each type's configuration. None leaves the optional ones unchecked.
_CONFIGURATIONS: dict[str, tuple[tuple[str, ...], tuple[str, ...] | None]] = {
    "table": ((), ("properties", "group_by", "subtasks", "wrap_cells", "frozen_column_index", "show_vertical_lines")),
    "board": (("group_by",), ("sub_group_by", *_CARDS)),
    "list": ((), ("properties",)),
    "calendar": (("date_property_id",), ("properties", "view_range", "show_weekends")),
    "timeline": (("date_property_id",), ("properties", *_TIMELINE)),
    "gallery": ((), _CARDS),
    "form": ((), ("is_form_closed", "anonymous_submissions", "submission_permissions")),
    "chart": (("chart_type",), None),
    "map": ((), ("height", "map_by", "properties")),
    "dashboard": ((), ()),
}
_GROUPED_BY_UNIT = ("status", "date", *filters.TIMESTAMPS, "text", "title", "url", "email", "phone_number", "formula")
_GROUP_OPTIONS = ("hide_empty_groups", "start_day_of_week", "range_start", "range_end", "range_size", "property_name")


def render(view: View) -> Json:
    assert view.parent is not None
    return {
        "object": "view",
        "id": view.id,
        "parent": envelopes.parent_of(view),
        "data_source_id": view.source.id,
        **envelopes.authorship(view),
        "created_time": times.precise(view.created),
        "last_edited_time": times.precise(view.edited),
        "url": f"{envelopes.app_url(view.parent.id)}?v={view.id.replace('-', '')}",
        **view.settings,
    }


def _find(call: Call, view_id: str) -> View:
    view = call.find(call.store.views, "view", view_id)
    if view.in_trash:
        raise call.not_found("view", view_id)
    return view


def _views_in(call: Call, database: Record | None) -> list[View]:
    return [view for view in call.store.views.values() if view.parent is database]


def _parse_settings(call: Call, source: Source, kind: str) -> Json:
    settings = {key: call.body[key] for key in ("name", *_SETTINGS) if key in call.body}
    shapes.string(settings.get("name", ""), "body.name")
    if settings.get("filter") is not None:
        filters.parse(call, source, settings["filter"], "body.filter", _SAVED_FILTER_DEPTH)
    if settings.get("sorts") is not None:
        queries.parse_sorts(source, settings["sorts"], "body.sorts")
    for key, condition in shapes.mapping(settings.get("quick_filters") or {}, "body.quick_filters").items():
        at = f"body.quick_filters.{key}"
        if condition is not None:
            filters.parse(call, source, {**shapes.mapping(condition, at), "property": key}, at)
    if "configuration" in settings:
        _check_configuration(source, kind, settings["configuration"])
    return {key: _naming_by_id(source, value) for key, value in settings.items()}


def _naming_by_id(source: Source, value: Any) -> Any:
    """Saved filters and sorts hold property ids, so they read back without the names that they were given with."""
    if isinstance(value, list):
        return [_naming_by_id(source, item) for item in value]
    if not isinstance(value, dict):
        return value
    renamed = {key: _naming_by_id(source, item) for key, item in value.items()}
    if isinstance(value.get("property"), str):
        renamed["property"] = unquote(schemas.require(source.properties, value["property"], "body").id)
    return renamed


def _check_configuration(source: Source, kind: str, value: Any) -> None:
    at, (required, optional) = "body.configuration", _CONFIGURATIONS[kind]
    shapes.record(value, at, ("type", *required), value if optional is None else optional)
    shapes.choice(value["type"], f"{at}.type", (kind,))
    for key in ("group_by", "sub_group_by"):
        if value.get(key) is not None or key in required:
            group_type = shapes.mapping(value[key], f"{at}.{key}").get("type")
            needs = ["group_by"] * (group_type in _GROUPED_BY_UNIT) + ["sort"] * (group_type != "formula")
            shapes.record(value[key], f"{at}.{key}", ("type", "property_id", *needs), _GROUP_OPTIONS)
    _check_property_ids(source, value)


def _check_property_ids(source: Source, value: Any) -> None:
    entries = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, item in entries:
        if str(key).endswith("property_id") and isinstance(item, str):
            if not any(item in (known, unquote(known)) for known in source.properties):
                raise invalid(f"Could not find property with id: {item}")
        else:
            _check_property_ids(source, item)


def _linked_database(call: Call, value: Any, source: Source) -> Node:
    at = "body.create_database"
    shapes.record(value, at, ("parent",), ("position",))
    page_id = shapes.record(value["parent"], f"{at}.parent", ("type", "page_id"))["page_id"]
    page, index = call.page(shapes.uuid(page_id, f"{at}.parent.page_id")), None
    tree.require_editable(page)
    if "position" in value:
        after = shapes.record(value["position"], f"{at}.position", ("type", "block_id"))["block_id"]
        index = tree.index_after(page, shapes.uuid(after, f"{at}.position.block_id"))
    call.touch(page)
    return tree.new_node(call, DATABASE, {**databases.blank_content(), "title": source.title}, page, index)


def create(call: Call) -> Json:
    place = shapes.one_key(call.body, "body", ("database_id", "view_id", "create_database"))
    required = ("data_source_id", "name", "type", place)
    body = shapes.record(call.body, "body", required, (*_SETTINGS, "position", "placement"))
    source = call.source(shapes.uuid(body["data_source_id"], "body.data_source_id"))
    tree.require_editable(source)
    kind = shapes.choice(body["type"], "body.type", _CONFIGURATIONS)
    settings = _parse_settings(call, source, kind)
    if "configuration" not in body:
        _check_configuration(source, kind, {"type": kind})
    if place == "create_database":
        database = _linked_database(call, body[place], source)
    elif place == "database_id":
        database = call.database(shapes.uuid(body[place], "body.database_id"))
        tree.require_editable(database)
    else:
        dashboard = _find(call, shapes.uuid(body[place], "body.view_id"))
        if dashboard.settings["type"] != "dashboard" or not isinstance(dashboard.parent, Node):
            raise invalid(f"View {dashboard.id} is not a dashboard.")
        database = dashboard.parent
    view = databases.add_view(call, database, source, kind=kind)
    view.settings.update(settings)
    return render(view)


def retrieve(call: Call, view_id: str) -> Json:
    return render(_find(call, view_id))


def update(call: Call, view_id: str) -> Json:
    shapes.record(call.body, "body", optional=("name", *_SETTINGS))
    view = _find(call, view_id)
    settings = _parse_settings(call, view.source, view.settings["type"])
    for key in ("configuration", "quick_filters"):
        if settings.get(key):
            merged = {**(view.settings[key] or {}), **settings[key]}
            settings[key] = {name: value for name, value in merged.items() if value is not None}
    view.settings.update(settings)
    call.touch(view)
    return render(view)


def delete(call: Call, view_id: str) -> Json:
    view = _find(call, view_id)
    if len(_views_in(call, view.parent)) == 1:
        raise invalid("Cannot delete the last view of a database.")
    del call.store.views[view.id]
    return {"object": "view", "id": view.id, "parent": envelopes.parent_of(view), "type": view.settings["type"]}


def _listed_views(call: Call, database: Node) -> list[View]:
    outcome = "listed" if database.sources else call.assumptions.linked_database_views
    if outcome == "not_found":
        raise call.not_found("database", database.id)
    return _views_in(call, database) if outcome == "listed" else []


def list_all(call: Call) -> Json:
    key = shapes.one_key(call.query, "query", ("database_id", "data_source_id"))
    owner_id = shapes.uuid(call.parameter(key), f"query.{key}")
    if key == "database_id":
        found = _listed_views(call, call.database(owner_id))
    else:
        source = call.source(owner_id)
        found = [v for v in call.store.views.values() if v.source is source and call.can_see(v) and not v.in_trash]
    shown, cursor = envelopes.one_page(call, found, attrgetter("id"))
    return envelopes.listing("view", [{"object": "view", "id": view.id} for view in shown], cursor)


def _page_references(rows: list[Record]) -> list[Json]:
    return [{"object": "page", "id": row.id} for row in rows]


def create_query(call: Call, view_id: str) -> Json:
    size = shapes.record(call.body, "body", optional=("page_size",)).get("page_size", shapes.MAX_ITEMS)
    view = _find(call, view_id)
    source = call.source(view.source.id)
    matches = filters.parse(call, source, view.settings["filter"] or {"and": []}, "view.filter", _SAVED_FILTER_DEPTH)
    sorts = queries.parse_sorts(source, view.settings["sorts"] or [], "view.sorts")
    rows = [row for row in membership.live_pages_of(call.store, source) if not row.is_archived]
    query_id = queries.keep(call, view.id, queries.select(call, rows, matches, sorts))
    shown, paging = queries.page_of(call, query_id, None, envelopes.page_size(size, "body.page_size"))
    return {
        "object": "view_query",
        "id": query_id,
        "view_id": view.id,
        "expires_at": times.precise(call.now + QUERY_LIFETIME),
        "total_count": len(call.store.result_sets[query_id].found),
        "results": _page_references(shown),
        **paging,
    }


def query_results(call: Call, view_id: str, query_id: str) -> Json:
    results = call.store.result_sets.get(query_id)
    if results is None or results.owner != _find(call, view_id).id or call.now >= results.created + QUERY_LIFETIME:
        raise call.not_found("view query", query_id)
    shown, paging = queries.page_of(call, query_id, call.parameter("start_cursor"), envelopes.query_page_size(call))
    return {**envelopes.listing("page", _page_references(shown)), **paging}


def delete_query(call: Call, view_id: str, query_id: str) -> Json:
    _find(call, view_id)
    call.store.result_sets.pop(query_id, None)
    return {"object": "view_query", "id": query_id, "deleted": True}
