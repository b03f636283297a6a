"""The functions that compiled SQL calls, beyond SQLite's own."""

import json
import math
import re
import statistics
from collections.abc import Callable
from datetime import date, datetime, timedelta
from typing import Any

from notion_tasks_mcp.ids import compact, parse_link
from notion_tasks_mcp.properties.cells import cell_text, split_items
from notion_tasks_mcp.properties.dates import compare_dates, instant, parse_moment, start_of
from notion_tasks_mcp.properties.numbers import parse_number
from notion_tasks_mcp.properties.typed_values import read_truth
from notion_tasks_mcp.sql import moments, patterns

Value = str | int | float | None


def items(value: Value) -> list[str]:
    return split_items(cell_text(value))


def compare_text(one: str, other: str) -> int:
    one, other = one.lower(), other.lower()
    return (one > other) - (one < other)


def compare_any(one: Value, other: Value) -> int | None:
    """For values whose type the schema does not give, such as a formula's."""
    if one is None or other is None:
        return None
    if isinstance(one, str) and isinstance(other, str):
        dated = instant(one) is not None or instant(other) is not None
        order = compare_dates(one, other) if dated else None
        return compare_text(one, other) if order is None else order
    first, second = _as_number(one), _as_number(other)
    return None if first is None or second is None else (first > second) - (first < second)


def _as_number(value: str | float) -> float | None:
    if not isinstance(value, str):
        return value
    number = parse_number(value)
    return read_truth(value) if number is None else number


def _sort_key(value: Value) -> Value:
    seconds = instant(value) if isinstance(value, str) else None
    return value if seconds is None else seconds


def _serial_number(value: Value) -> int | None:
    found = re.search(r"\d{1,15}$", cell_text(value))
    return int(found[0]) if found else None


def _id_in(value: Value) -> Value:
    link = parse_link(value) if isinstance(value, str) else None
    return compact(link.id) if link else value


def _wall_time(value: Value) -> Value:
    """A date's start as its own clock shows it. SQLite would move it to UTC, and so perhaps to another day."""
    moment = parse_moment(start_of(value)) if isinstance(value, str) else None
    return value if moment is None else moment.isoformat()[: len("2027-03-04T09:30:00")]


def _date_trunc(unit: Value, value: Value) -> str | None:
    moment = parse_moment(start_of(cell_text(value)))
    if moment is None:
        return None
    day = moment.date() if isinstance(moment, datetime) else moment
    starts = {
        "day": day,
        "week": day - timedelta(day.weekday()),
        "month": day.replace(day=1),
        "quarter": date(day.year, day.month - (day.month - 1) % 3, 1),
        "year": date(day.year, 1, 1),
    }
    return starts[cell_text(unit).lower()].isoformat()


def _item_total(value: Value) -> float | None:
    numbers = [number for item in items(value) if (number := _as_number(item)) is not None]
    return sum(numbers) if numbers else None


def _remainder(value: Value, divisor: Value) -> float | None:
    """SQLite's % cuts both to integers first."""
    one, other = (None if each is None else _as_number(each) for each in (value, divisor))
    return math.fmod(one, other) if one is not None and other and math.isfinite(one) else None


def _unless_null(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *values: None if None in values else function(*values)


def _rounding(direction: Callable[[float], int]) -> Callable[[Value], float | None]:
    return lambda value: float(direction(value)) if isinstance(value, int | float) and math.isfinite(value) else None


class _Median:
    def __init__(self) -> None:
        self._numbers: list[float] = []

    def step(self, value: Value) -> None:
        if isinstance(value, int | float) and len(self._numbers) < 10**6:
            self._numbers.append(value)
        elif isinstance(value, int | float):
            raise OverflowError

    def finalize(self) -> Any:
        return statistics.median(self._numbers) if self._numbers else None


class _DistinctItems:
    def __init__(self) -> None:
        self._seen: set[str] = set()

    def step(self, value: Value) -> None:
        self._seen.update(item.lower() for item in items(value))

    def finalize(self) -> int:
        return len(self._seen)


# By name and number of arguments; -1 is any number.
FUNCTIONS: dict[tuple[str, int], Callable[..., Any]] = {
    ("_items", 1): lambda value: json.dumps(items(value)),
    ("_item_count", 1): lambda value: len(items(value)),
    ("_item_total", 1): _item_total,
    ("_compare", 2): compare_any,
    ("_compare_dates", 2): _unless_null(lambda one, other: compare_dates(cell_text(one), cell_text(other))),
    ("_sort_key", 1): _sort_key,
    ("_serial", 1): _serial_number,
    ("_id_in", 1): _id_in,
    ("_wall", 1): _wall_time,
    ("date_start", 1): _unless_null(lambda value: start_of(value) if isinstance(value, str) else value),
    ("date_end", 1): _unless_null(lambda value: cell_text(value).rpartition("/")[2]),
    ("date_trunc", 2): _date_trunc,
    ("_shifted", 2): moments.shifted,
    ("_time_in", 1): moments.time_in,
    **dict.fromkeys((("parse_date", 1), ("parse_date", 2)), moments.date_in),
    ("_regexp", 3): _unless_null(patterns.matches),
    **dict.fromkeys((("regexp_replace", 3), ("regexp_replace", 4)), _unless_null(patterns.replaced)),
    **dict.fromkeys((("regexp_extract", 2), ("regexp_extract", 3)), _unless_null(patterns.extracted)),
    # SQLite's own know only ASCII.
    ("lower", 1): _unless_null(lambda value: cell_text(value).lower()),
    ("upper", 1): _unless_null(lambda value: cell_text(value).upper()),
    # Not in every build of SQLite.
    ("concat", -1): lambda *values: "".join(map(cell_text, values)),
    ("floor", 1): _rounding(math.floor),
    ("mod", 2): _remainder,
    ("ceil", 1): _rounding(math.ceil),
}
AGGREGATES: dict[str, Any] = {"median": _Median, "_distinct_items": _DistinctItems}
