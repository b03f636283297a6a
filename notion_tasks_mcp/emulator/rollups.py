"""Aggregate the values that a rollup gathers."""

import json
import statistics
from collections.abc import Callable
from typing import Any

from . import shapes, times
from .shapes import Json

_OF_NUMBERS: dict[str, Callable[[list[float]], float]] = {
    "average": statistics.fmean,
    "median": statistics.median,
    "min": min,
    "max": max,
    "range": lambda numbers: max(numbers) - min(numbers),
}
_COUNTS = ("count", "count_values", "unique", "empty", "not_empty", "checked", "unchecked", "sum")
_SHARES = ("percent_empty", "percent_not_empty", "percent_checked", "percent_unchecked")
_OF_DATES = ("earliest_date", "latest_date", "date_range")
_BY_GROUP = ("count_per_group", "percent_per_group")
FUNCTIONS = (*_COUNTS, *_SHARES, *_OF_NUMBERS, *_OF_DATES, *_BY_GROUP, "show_original", "show_unique")


def is_empty(value: Any) -> bool:
    return value is None or value == "" or value == []


def aggregate(function: str, values: list[Any], render: Callable[[], list[Json]]) -> Json:
    """`values` holds one plain value for each related row; `render` gives the same as property values."""
    present = [item for value in values for item in (value if isinstance(value, list) else [value])]
    present = [item for item in present if not is_empty(item)]
    outcome: Any
    if function == "show_original":
        kind, outcome = "array", render()
    elif function == "show_unique":
        kind, outcome = "array", list({json.dumps(item): item for item in render()}.values())
    elif function in _BY_GROUP:
        kind, outcome = "unsupported", {}
    elif function in _OF_DATES:
        kind, outcome = "date", _of_dates(function, [item for item in present if isinstance(item, dict)])
    else:
        number = _number(function, values, present)
        kind, outcome = "number", None if number is None else shapes.as_javascript(number)
    return {"type": kind, kind: outcome, "function": function}


def _of_dates(function: str, dates: list[Json]) -> Json | None:
    moments = sorted((date[key] for date in dates for key in ("start", "end") if date.get(key)), key=times.instant)
    if not moments:
        return None
    start = moments[-1] if function == "latest_date" else moments[0]
    return {"start": start, "end": moments[-1] if function == "date_range" else None, "time_zone": None}


def _number(function: str, values: list[Any], present: list[Any]) -> float | None:
    numbers = [item for item in present if type(item) in (int, float)]
    if function in _OF_NUMBERS:
        return _OF_NUMBERS[function](numbers) if numbers else None
    empty, checked = sum(map(is_empty, values)), sum(value is True for value in values)
    totals: dict[str, float] = {
        "count": len(values),
        "count_values": len(present),
        "unique": len(set(map(repr, present))),
        "empty": empty,
        "not_empty": len(values) - empty,
        "checked": checked,
        "unchecked": len(values) - checked,
        "sum": sum(numbers),
    }
    if function in _SHARES:
        return totals[function.removeprefix("percent_")] / len(values) if values else 0
    return totals[function]
