"""A view's settings, for a copy of its database."""

from collections.abc import Mapping
from typing import Any

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.ids import parse_id
from notion_tasks_mcp.properties.schema import Schema
from notion_tasks_mcp.views.settings import DEFAULT_VIEW, by_property_id, with_properties

_SETTINGS = ("filter", "sorts", "quick_filters", "configuration")
_COLUMN_LISTS = ("properties", "table_properties")


def is_default(view: Json) -> bool:
    """Notion gives every new data source one like it."""
    is_plain = not any(view.get(key) for key in _SETTINGS[:-1]) and len(view.get("configuration") or {}) < 2
    return is_plain and (view.get("name"), view["type"]) == (DEFAULT_VIEW, "table")


def copied_view(view: Json, schema: Schema, new_ids: Mapping[str, str], copies: Mapping[str, str]) -> Json | None:
    """`new_ids` has, for the id of each property that is copied, its copy's. None if the view needs any other."""
    if view["type"] == "dashboard" or view.get("dashboard_view_id"):
        return None
    settings = by_property_id(schema, {key: view[key] for key in _SETTINGS if view.get(key)})
    layout = settings.get("configuration", {})
    for key in layout.keys() & set(_COLUMN_LISTS):
        layout[key] = [column for column in layout[key] or () if column["property_id"] in new_ids]
    if (layout.get("cover") or {}).get("type") == "page_content_first":  # only replies have that
        layout["cover"] = {"type": "page_content"}
    quick = {key: test for key, test in settings.pop("quick_filters", {}).items() if test}
    try:
        settings = with_properties(settings, new_ids.__getitem__)
        if quick:
            ids = (by_property_id(schema, {"property": key})["property"] for key in quick)
            settings["quick_filters"] = dict(zip(map(new_ids.__getitem__, ids), quick.values(), strict=True))
    except KeyError:
        return None
    return {"name": view.get("name") or "Untitled", "type": view["type"], **_with_copied_rows(settings, copies)}


def _with_copied_rows(value: Any, copies: Mapping[str, str]) -> Any:
    """A filter on a relation names a row."""
    if isinstance(value, list):
        return [_with_copied_rows(item, copies) for item in value]
    if isinstance(value, dict):
        return {key: _with_copied_rows(held, copies) for key, held in value.items()}
    return copies.get(parse_id(value) or "", value) if isinstance(value, str) else value
