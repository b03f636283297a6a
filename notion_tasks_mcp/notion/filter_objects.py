"""A `where` that is Notion's own filter object: checked, and with names turned into what Notion takes."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import InvalidInput, shorten
from notion_tasks_mcp.ids import parse_link
from notion_tasks_mcp.notion.labels import Labels
from notion_tasks_mcp.tables.cells import cell_text
from notion_tasks_mcp.tables.filters import MAX_NESTING, flattened, nesting
from notion_tasks_mcp.tables.schema import OPTION_TYPES, PERSON_TYPES, Field, Schema, best_name
from notion_tasks_mcp.tables.sql.program import quoted_name, quoted_text
from notion_tasks_mcp.tables.values import as_list

_MAX_DEPTH = 10
_EXAMPLE = """such as {"property":"Status","status":{"equals":"Done"}}, or write SQL: Status = 'Done'."""
_BY_MEMBERSHIP = {"equals": "contains", "does_not_equal": "does_not_contain"}


def is_filter_object(where: Mapping[str, Any]) -> bool:
    return bool(where.keys() & {"and", "or", "property", "timestamp", "filter"})


def as_clause(values: Mapping[str, Any]) -> str:
    """`{"Status": "Done"}` is no filter object, but it can only mean one thing."""
    if any(isinstance(item, Mapping | list) for value in values.values() for item in as_list(value)):
        raise InvalidInput(f"where is not a Notion filter. Give one {_EXAMPLE}")
    return " and ".join(
        f"{quoted_name(name)} in ({', '.join(quoted_text(cell_text(item)) for item in as_list(value) or [None])})"
        for name, value in values.items()
    )


async def checked_filter(labels: Labels, schema: Schema, where: Mapping[str, Any]) -> Json:
    checked = flattened(await _checked(labels, schema, where["filter"] if set(where) == {"filter"} else where, 0))
    if nesting(checked) > MAX_NESTING:
        raise InvalidInput("Notion's filters nest only two deep. Write where as SQL, which has no such limit.")
    return checked


async def _checked(labels: Labels, schema: Schema, node: Any, depth: int) -> Json:
    if isinstance(node, Mapping) and depth < _MAX_DEPTH:
        for joint in ("and", "or"):
            if set(node) == {joint} and isinstance(node[joint], list) and node[joint]:
                return {joint: [await _checked(labels, schema, part, depth + 1) for part in node[joint]]}
        tests = [test for key, test in node.items() if key not in ("property", "timestamp", "type")]
        if len(tests) == 1 and isinstance(tests[0], Mapping) and len(tests[0]) == 1:
            if "timestamp" in node:
                return {"timestamp": node["timestamp"], str(node["timestamp"]): tests[0]}
            if "property" in node:
                field = schema.require(str(node["property"]))
                return {"property": field.id, field.type: await _test(labels, field, *next(iter(tests[0].items())))}
    raise InvalidInput(f"{shorten(str(node), 80)} is not a Notion filter. Give one {_EXAMPLE}")


async def _test(labels: Labels, field: Field, operator: str, operand: Any) -> Json:
    if field.type == "multi_select" or field.holds_ids:
        operator = _BY_MEMBERSHIP.get(operator, operator)
    if operator in ("is_empty", "is_not_empty"):
        return {operator: operand}
    if field.type in OPTION_TYPES:
        names = [_option(field, cell_text(name)) for name in as_list(operand)]
        operand = names if isinstance(operand, list) else next(iter(names), None)
    elif field.type in PERSON_TYPES:
        operand = await labels.people.find(cell_text(operand))
    elif field.target and not parse_link(name := cell_text(operand)):
        titles = labels.titles(field.target)
        operand = str(UUID(await titles.one(name, (await titles.matches([name]))[name])))
    return {operator: operand}


def _option(field: Field, name: str) -> str:
    if found := field.option_named(name) or best_name(name, field.groups):
        return found
    raise InvalidInput(field.no_such_option(name))
