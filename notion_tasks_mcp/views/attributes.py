"""A view's settings as the attributes of `<view>`, which say the same when they are written back."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.properties.filters import flattened
from notion_tasks_mcp.properties.schema import Field, Schema
from notion_tasks_mcp.properties.values import as_list
from notion_tasks_mcp.sql.program import quoted_name, quoted_text
from notion_tasks_mcp.views.charts import measure_in_words
from notion_tasks_mcp.views.settings import DEFAULT_VIEW, by_property_id, with_properties

_SIGNS = {
    "equals": "=",
    "does_not_equal": "!=",
    "greater_than": ">",
    "less_than": "<",
    "after": ">",
    "before": "<",
    "greater_than_or_equal_to": ">=",
    "less_than_or_equal_to": "<=",
    "on_or_after": ">=",
    "on_or_before": "<=",
}
_PATTERNS = {"starts_with": "{}%", "ends_with": "%{}"}
_PLAIN_NAME = re.compile(r"[^\W\d]\w*")


class _NotSql(Exception):
    pass


def attributes_of(schema: Schema, raw: Json, labels: Mapping[str, str]) -> dict[str, str]:
    """`labels` has the names of the people and rows in its filter, by compact id."""
    view = by_property_id(schema, raw)
    layout = view.get("configuration") or {}
    has_own_name = view.get("name") not in (view["type"].capitalize(), DEFAULT_VIEW)

    def name(property_id: str | None) -> str | None:
        field = schema.by_id(property_id) if property_id else None
        return field.name if field else None

    def grouped(key: str) -> str | None:
        return name((layout.get(key) or {}).get("property_id"))

    measure = layout.get("value" if layout.get("chart_type") == "number" else "y_axis")
    attributes = {
        "database": schema.title or compact(schema.id),
        "type": view["type"],
        "name": view.get("name") if has_own_name else None,
        "where": _where(schema, view.get("filter"), labels),
        "sort": ", ".join(_sort_key(name(sort.get("property")), sort) for sort in view.get("sorts") or ()),
        "groupBy": grouped("group_by"),
        "date": name(layout.get("date_property_id")),
        "endDate": name(layout.get("end_date_property_id")),
        "chart": layout.get("chart_type"),
        "x": grouped("x_axis"),
        "y": measure_in_words(schema, measure) if measure else None,
        "stackBy": grouped("stack_by"),
    }
    return {key: value for key, value in attributes.items() if value}


def ids_filtered_on(schema: Schema, node: Json | None) -> Iterator[tuple[Field, str]]:
    """The people and rows that a filter names."""
    for part in (node or {}).get("and") or (node or {}).get("or") or ():
        yield from ids_filtered_on(schema, part)
    field = schema.by_id(str(by_property_id(schema, node or {}).get("property", "")))
    if node and field and field.holds_ids:
        operands = (operand for test in node.values() if isinstance(test, dict) for operand in test.values())
        yield from ((field, compact(each)) for each in operands if isinstance(each, str) and each != "me")


def _sort_key(name: str | None, sort: Json) -> str:
    key = name or sort.get("timestamp") or sort["property"]
    key = quoted_name(key) if "," in key else key
    return f"{key} desc" if sort.get("direction") == "descending" else key


def _where(schema: Schema, node: Json | None, labels: Mapping[str, str]) -> str | None:
    """In SQL, or else as Notion's own object, which `where` takes too."""
    node = flattened(node) if node else None
    if not node or not all(node.values()):
        return None
    try:
        return _condition(schema, node, labels, is_inner=False)
    except _NotSql:
        named = with_properties(node, lambda key: field.name if (field := schema.by_id(key)) else key)
        return json.dumps(named, ensure_ascii=False, separators=(",", ":"))


def _condition(schema: Schema, node: Json, labels: Mapping[str, str], *, is_inner: bool) -> str:
    for joint in ("and", "or"):
        if joint in node:
            joined = f" {joint} ".join(_condition(schema, part, labels, is_inner=True) for part in node[joint])
            return f"({joined})" if is_inner else joined
    field = schema.column(node["timestamp"]) if "timestamp" in node else schema.by_id(node.get("property", ""))
    tests = [test for test in node.values() if isinstance(test, dict)]
    if field is None or "]" in field.name or len(tests) != 1 or len(tests[0]) != 1:
        raise _NotSql
    [(operator, operand)] = tests[0].items()
    if field.type == "formula" and isinstance(operand, dict) and len(operand) == 1:
        [(operator, operand)] = operand.items()
    return _test(field, operator, operand, labels)


def _test(field: Field, operator: str, operand: Any, labels: Mapping[str, str]) -> str:
    column = field.name if _PLAIN_NAME.fullmatch(field.name) else f"[{field.name}]"
    if operator in ("is_empty", "is_not_empty"):
        return f"{column} is null" if operator == "is_empty" else f"{column} is not null"
    values = [_value(field, each, labels) for each in as_list(operand)]
    is_membership = field.is_list or field.holds_ids
    sign = _SIGNS.get(operator) or (
        {"contains": "=", "does_not_contain": "!="}.get(operator) if is_membership else None
    )
    if sign in ("=", "!=") and len(values) > 1:
        return f"{column} {'in' if sign == '=' else 'not in'} ({', '.join(values)})"
    if len(values) != 1:
        raise _NotSql
    if sign:
        return f"{column} {sign} {values[0]}"
    if operator in ("contains", "does_not_contain"):
        return f"{'' if operator == 'contains' else 'not '}contains({column}, {values[0]})"
    if operator in _PATTERNS and not re.search("[%_]", operand):
        return f"{column} like {quoted_text(_PATTERNS[operator].format(operand))}"
    raise _NotSql


def _value(field: Field, value: Any, labels: Mapping[str, str]) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return cell_text(value)
    if not isinstance(value, str):
        raise _NotSql
    if field.kind == "date" and value == "today":
        return "today()"
    return quoted_text(labels.get(compact(value), value) if field.holds_ids else value)
