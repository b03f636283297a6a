"""What a caller asks of a view, checked, and as Notion's sorts and layout."""

import re
from collections.abc import Mapping
from typing import Any

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import InvalidInput, did_you_mean, listing, shorten
from notion_tasks_mcp.properties.schema import (
    Field,
    Schema,
    spellings,
    squashed,
)
from notion_tasks_mcp.properties.values import as_list
from notion_tasks_mcp.sql.clauses import order_by
from notion_tasks_mcp.views.charts import CHART_TYPES, chart_type, measure_for
from notion_tasks_mcp.views.settings import with_properties

_TYPES = spellings(
    dict.fromkeys(("table", "board", "list", "calendar", "timeline", "gallery", "form", "chart", "map"), "")
    | {"board": "kanban", "timeline": "gantt", "table": "grid"}
)
_KEYS = spellings(
    {
        "name": "title view",
        "type": "layout kind",
        "where": "filter filters",
        "sort": "sorts orderby order sortby",
        "groupBy": "group groupbyproperty",
        "date": "dateproperty datepropertyid startdate start calendarby",
        "endDate": "end enddateproperty",
        "columns": "properties show visible visibleproperties",
        "chart": "charttype",
        "x": "xaxis",
        "y": "yaxis value",
        "stackBy": "",
        "rename": "newname renameto",
        "remove": "delete",
        "configuration": "config",
        "id": "viewid",
    }
)
TYPES_TAKING = {
    **dict.fromkeys(("chart", "x", "y", "stackBy"), ("chart",)),
    "groupBy": ("table", "board", "chart"),
    "date": ("calendar", "timeline"),
    "endDate": ("timeline",),
    "columns": ("table", "board", "list", "calendar", "timeline", "gallery", "map"),
}
_SORT_KEY = re.compile(r'\s*("(?:[^"]|"")*"|[^,]+?)(?:\s+(asc|desc))?\s*(?:,|$)', re.IGNORECASE)


def read_views(given: list[Any] | Mapping[str, Any]) -> list[Json]:
    """Each with canonical keys. One view alone, or views keyed by name, are accepted too."""
    if isinstance(given, Mapping):
        is_one = any(_KEYS.get(squashed(key)) in ("name", "type") and isinstance(given[key], str) for key in given)
        given = [given] if is_one else [_named(name, view) for name, view in given.items()]
    return [read_view(view if isinstance(view, Mapping) else {"type": view}) for view in given]


def _named(name: str, view: Any) -> Json:
    if not isinstance(view, Mapping):
        return {"name": name} | ({"remove": True} if view is None else {"type": view})
    return {**view, "name": name} | ({"rename": view["name"]} if "name" in view else {})


def read_view(given: Mapping[str, Any]) -> Json:
    view: Json = {}
    for word, value in given.items():
        if (key := _KEYS.get(squashed(word))) is None:
            known = dict.fromkeys(_KEYS.values())
            raise InvalidInput(
                f'A view has no "{shorten(word, 30)}".{did_you_mean(word, known)} Keys: {listing(known)}.'
            )
        view[key] = value
    if squashed(str(view.get("type"))).removesuffix("chart") in CHART_TYPES:
        view["type"], view["chart"] = "chart", view["type"]
    if "type" in view:
        if (kind := _TYPES.get(squashed(str(view["type"])).removesuffix("view"))) is None:
            kinds = listing(dict.fromkeys(_TYPES.values()))
            raise InvalidInput(f'"{shorten(str(view["type"]), 30)}" is no type of view. Types: {kinds}.')
        view["type"] = kind
    if view.get("type") == "calendar" and view.get("groupBy") and not view.get("date"):
        view["date"] = view.pop("groupBy")  # a calendar's only groups are its days
    view["name"] = str(view.get("name") or view.get("id") or view.get("type", "").capitalize()).strip()
    if not view["name"]:
        raise InvalidInput('A view needs a name, as in {"name": "Open", "where": "Status != \'Done\'"}.')
    return view


def implied_type(view: Mapping[str, Any]) -> str:
    if any(view.get(key) for key in ("chart", "x", "y")):
        return "chart"
    return "calendar" if view.get("date") else "table"


def sorts_for(schema: Schema, given: Any) -> list[Json] | None:
    sorts = []
    for name, direction in _SORT_KEY.findall(order_by(given, schema) or ""):
        name = name[1:-1].replace('""', '"') if name.startswith('"') else name
        field = schema.column(name) or schema.require(name)
        if not field.id and field.traits.shape == "timestamp":  # it may also be shown as a property
            field = next((other for other in schema.fields if other.type == field.type), field)
        subject = field.subject or schema.require(name).subject
        sorts.append(subject | {"direction": "descending" if direction.lower() == "desc" else "ascending"})
    return sorts or None


def layout_for(schema: Schema, view: Json, kind: str, present: Json) -> Json:
    """The configuration to send, given the one that the view has now."""
    for key, kinds in TYPES_TAKING.items():
        if view.get(key) and kind not in kinds:
            raise InvalidInput(f'The view "{view["name"]}" is a {kind}; {key} is for a {listing(kinds, 7, " or ")}.')
    own = view.get("configuration") or {}
    if not isinstance(own, Mapping):
        raise InvalidInput("A view's configuration is Notion's own object.")
    layout: Json = with_properties(dict(own), lambda key: schema.require(key).id)
    if kind == "chart":
        layout |= _chart(schema, view, present | layout)
    elif view.get("groupBy"):
        layout["group_by"] = _grouping(schema, view["groupBy"], present.get("group_by") or {})
    elif "groupBy" in view and kind == "table":
        layout["group_by"] = None
    for key, setting in (("date", "date_property_id"), ("endDate", "end_date_property_id")):
        if view.get(key):
            layout[setting] = _date(schema, schema.require(str(view[key])))
    if "endDate" in view and not view["endDate"] and present.get("end_date_property_id"):
        layout["end_date_property_id"] = None
    if view.get("columns"):
        shown = dict.fromkeys((schema.title_field, *(schema.require(str(name)) for name in as_list(view["columns"]))))
        widths = {column.get("property_id"): column for column in present.get("properties") or ()}
        layout["properties"] = [
            widths.get(field.id, {}) | {"property_id": field.id, "visible": field in shown}
            for field in dict.fromkeys((*shown, *schema.fields))
        ]
    return {"type": kind} | _required(schema, view["name"], kind, present | layout) | layout


def _required(schema: Schema, name: str, kind: str, known: Json) -> Json:
    """What Notion wants in every configuration of that type, chosen from the schema if it is not known."""
    if kind == "board":
        return {"group_by": known.get("group_by") or _grouping(schema, _only(schema, name, "groupBy").name, {})}
    if kind in TYPES_TAKING["date"]:
        return {"date_property_id": known.get("date_property_id") or _only(schema, name, "date").id}
    return {}


def _chart(schema: Schema, view: Json, known: Json) -> Json:
    """By default, columns that count the rows of each status."""
    kind = chart_type(str(view["chart"])) if view.get("chart") else known.get("chart_type", "column")
    layout: Json = {"chart_type": kind}
    measure = "value" if kind == "number" else "y_axis"
    plots_rows = bool(known.get("x_axis_property_id"))  # Notion's other mode, which has no groups
    if view.get("y"):
        layout[measure] = measure_for(schema, str(view["y"]))
    elif not (known.get(measure) or plots_rows):
        layout[measure] = known.get("value") or known.get("y_axis") or {"aggregator": "count"}
    if kind == "number":
        return layout
    if across := view.get("x") or view.get("groupBy"):
        layout["x_axis"] = _grouping(schema, across, known.get("x_axis") or {})
    elif not (known.get("x_axis") or plots_rows):
        layout["x_axis"] = _grouping(schema, _only(schema, view["name"], "x").name, {})
    if "stackBy" in view:
        layout["stack_by"] = (
            _grouping(schema, view["stackBy"], known.get("stack_by") or {}) if view["stackBy"] else None
        )
    return layout


def _only(schema: Schema, name: str, key: str) -> Field:
    kinds = ("date",) if key == "date" else ("status", "select")
    for kind in kinds:
        if len(fields := [field for field in schema.fields if field.type == kind]) == 1:
            return fields[0]
    choices = listing(field.name for field in schema.fields if field.type in kinds)
    hint = f"one of {choices}" if choices else f"a {listing(kinds, 2, ' or ')} property, and there is none"
    raise InvalidInput(f'The view "{name}" needs {key}: {hint}.')


def _date(schema: Schema, field: Field) -> str:
    if field.kind != "date" and field.type != "formula":
        dates = listing(other.name for other in schema.fields if other.kind == "date") or "none"
        raise InvalidInput(f"{field.name} is a {field.notion_type}, not a date. Dates: {dates}.")
    return field.id


def _grouping(schema: Schema, given: Any, present: Json) -> Json:
    if isinstance(given, Mapping):
        given = given.get("property") or given.get("property_id")
    field = schema.require(str(given))
    if present.get("property_id") == field.id:
        return present
    if field.traits.grouping is None:
        raise InvalidInput(
            f"groupBy cannot take {field.name}, a {field.notion_type}. Name a select, status, person or date."
        )
    kind, unit = field.traits.grouping
    order = "ascending" if field.kind in ("date", "number") or unit == "exact" else "manual"
    return {"type": kind, "property_id": field.id, "sort": {"type": order}} | ({"group_by": unit} if unit else {})
