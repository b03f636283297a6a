"""A `where` that is Notion's own filter object: checked, and with names turned into what Notion takes."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import InvalidInput, shorten
from notion_tasks_mcp.ids import parse_link
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.properties.filters import MAX_NESTING, flattened, nesting
from notion_tasks_mcp.properties.inputs import checkbox_for, number_for
from notion_tasks_mcp.properties.property_types import EMPTINESS
from notion_tasks_mcp.properties.schema import (
    Field,
    Schema,
    best_name,
)
from notion_tasks_mcp.properties.typed_values import read_date
from notion_tasks_mcp.properties.values import as_list
from notion_tasks_mcp.rows.labels import Labels
from notion_tasks_mcp.sql.program import quoted_name, quoted_text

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
        tests = {key: test for key, test in node.items() if key not in ("property", "timestamp", "type")}
        if len(tests) == 1 and (name := node.get("timestamp", node.get("property"))) is not None:
            [(key, test)] = tests.items()
            field = _subject(schema, str(name), is_timestamp="timestamp" in node)
            if field.traits.computed and key != field.type:
                test = {key: test}
            parts = test.items() if isinstance(test, Mapping) else tests.items()
            if parts:
                return {
                    "and": [{**field.subject, field.notion_type: await _test(labels, field, *part)} for part in parts]
                }
    raise InvalidInput(f"{shorten(str(node), 80)} is not a Notion filter. Give one {_EXAMPLE}")


def _subject(schema: Schema, name: str, *, is_timestamp: bool) -> Field:
    fact = (Schema("", "", ()) if is_timestamp else schema).column(name)
    return fact if fact and fact.traits.shape == "timestamp" else schema.require(name)


async def _test(labels: Labels, field: Field, operator: str, operand: Any) -> Json:
    traits = field.traits
    if "contains" in traits.operators and "equals" not in traits.operators:
        operator = _BY_MEMBERSHIP.get(operator, operator)
    if traits.operators and operator not in traits.operators:
        raise InvalidInput(
            f'A filter on {field.name} has no "{shorten(operator, 30)}". It takes {", ".join(traits.operators)}. '
            "where may also be SQL."
        )
    if operator in EMPTINESS:
        is_empty = (operator == "is_empty") == (operand is not False and operand != "false")
        return {"is_empty" if is_empty else "is_not_empty": True}
    if traits.has_options:
        names = [_option(field, cell_text(name)) for name in as_list(operand)]
        if operator != "equals" or len(names) > 1:  # Notion promises to know a group's name only for equals
            names = [each for name in names for each in _members(field, name)]
        operand = names if isinstance(operand, list) or len(names) > 1 else next(iter(names), None)
    elif traits.holds_people:
        operand = await labels.people.find(cell_text(operand))
    elif field.target and (link := parse_link(cell_text(operand))):
        operand = link.id
    elif field.target:
        titles, name = labels.titles(field.target), cell_text(operand)
        operand = str(UUID(await titles.one(name, (await titles.matches([name]))[name])))
    elif traits.kind == "number":
        operand = number_for(field, operand)
    elif traits.kind == "bool":
        operand = checkbox_for(field, operand)
    elif traits.kind == "date" and isinstance(operand, str):
        operand = read_date(field.name, operand) or operand  # Notion has words of its own, such as one_week_ago
    return {operator: operand}


def _members(field: Field, name: str) -> list[str]:
    return [name] if name in field.options else field.groups[name] or [name]


def _option(field: Field, name: str) -> str:
    if found := field.option_named(name) or best_name(name, field.groups):
        return found
    raise InvalidInput(field.no_such_option(name))
