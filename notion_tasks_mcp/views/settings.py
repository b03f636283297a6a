"""A view's saved settings: the properties that they name, and whether two of them say the same."""

from collections.abc import Callable
from typing import Any

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.properties.filters import flattened
from notion_tasks_mcp.properties.schema import Schema

DEFAULT_VIEW = "Default view"
_NAMING_KEYS = ("property", "map_by", "toggle_column_id")


def with_properties(value: Any, replaced: Callable[[str], str]) -> Any:
    """With each property's id replaced, and without the names that only replies carry beside them."""
    if isinstance(value, list):
        return [with_properties(item, replaced) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: replaced(held)
        if isinstance(held, str) and (key in _NAMING_KEYS or key.endswith("property_id"))
        else with_properties(held, replaced)
        for key, held in value.items()
        if not key.endswith("property_name")
    }


def by_property_id(schema: Schema, value: Any) -> Any:
    ids = {field.name: field.id for field in schema.fields}
    return with_properties(value, lambda key: field.id if (field := schema.by_id(key)) else ids.get(key, key))


def differing_settings(schema: Schema, view: Json, patch: Json) -> list[str]:
    """The keys of a patch that would change the view."""
    held, wanted = by_property_id(schema, view), by_property_id(schema, patch)
    return [key for key, value in wanted.items() if not _is_same(key, held.get(key), value)]


def _is_same(key: str, held: Any, wanted: Any) -> bool:
    if not (held and wanted):
        return not (held or wanted)
    return _includes(flattened(held), flattened(wanted)) if key == "filter" else _includes(held, wanted)


def _includes(held: Any, wanted: Any) -> bool:
    """Notion fills in defaults beside what it is given."""
    if isinstance(wanted, dict) and isinstance(held, dict):
        return all(_includes(held.get(key), value) for key, value in wanted.items())
    if isinstance(wanted, list) and isinstance(held, list):
        return len(held) == len(wanted) and all(map(_includes, held, wanted))
    return bool(held == wanted)
