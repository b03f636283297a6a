"""A chart's kind, and what it measures, in a caller's words and in Notion's."""

import re

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import InvalidInput, listing, shorten
from notion_tasks_mcp.properties.schema import Schema, spellings, squashed

CHART_TYPES = spellings({"column": "", "bar": "", "line": "area", "donut": "pie doughnut", "number": ""})
_OF_NUMBERS = ("sum", "average", "median", "min", "max", "range")
_OF_ANYTHING = (
    *("count_values", "unique", "empty", "not_empty", "percent_empty", "percent_not_empty", "checked", "unchecked"),
    *("percent_checked", "percent_unchecked", "earliest_date", "latest_date", "date_range"),
)
_AGGREGATORS = spellings(
    dict.fromkeys((*_OF_NUMBERS, *_OF_ANYTHING), "") | {"average": "avg mean", "count_values": "count"}
)
_CALL = re.compile(r"(\w++)\s*+\((.*)\)")


def chart_type(given: str) -> str:
    if kind := CHART_TYPES.get(squashed(given).removesuffix("chart")):
        return kind
    raise InvalidInput(
        f'"{shorten(given, 30)}" is no kind of chart. Kinds: {listing(dict.fromkeys(CHART_TYPES.values()))}.'
    )


def measure_for(schema: Schema, given: str) -> Json:
    """From `count`, `sum(Cost)` or the like. A number property alone is summed."""
    given = given.strip()
    is_property = any(field.name == given for field in schema.fields)
    if squashed(given) == "count" and not is_property:
        return {"aggregator": "count"}
    call = None if is_property else _CALL.fullmatch(given)
    word, name = (call[1], call[2].strip(' "')) if call else ("sum", given)
    if (aggregator := _AGGREGATORS.get(squashed(word))) is None:
        raise InvalidInput(
            f"A chart has no {shorten(word, 30)}(). y takes count, or {listing(_OF_NUMBERS)} of a property."
        )
    field = schema.require(name)
    if aggregator in _OF_NUMBERS and field.kind != "number" and not field.traits.computed:
        raise InvalidInput(
            f"{field.name} is a {field.notion_type}, so it has no {aggregator}. Give a number, or count."
        )
    return {"aggregator": aggregator, "property_id": field.id}


def measure_in_words(schema: Schema, measure: Json) -> str | None:
    if measure.get("aggregator") == "count":
        return "count"
    field = schema.by_id(measure.get("property_id") or "")
    return f"{measure['aggregator']}({field.name})" if field else None
