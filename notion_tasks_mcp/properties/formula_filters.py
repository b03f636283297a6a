"""Notion's filter conditions on a formula, applied to the formula's value."""

import operator
from calendar import monthrange
from collections.abc import Callable, Mapping
from datetime import date, timedelta
from typing import Any

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import InvalidInput, shorten
from notion_tasks_mcp.properties.dates import DAY_LENGTH, instant, parse_moment

ValueTest = Callable[[Any], bool]
"""Takes the formula's plain value."""

_NEGATIONS = {"does_not_equal": "equals", "does_not_contain": "contains", "is_not_empty": "is_empty"}
_OF_TEXT: dict[str, Callable[[str, str], bool]] = {
    "equals": operator.eq,
    "contains": operator.contains,
    "starts_with": str.startswith,
    "ends_with": str.endswith,
}
_OF_NUMBERS = {
    "equals": operator.eq,
    "greater_than": operator.gt,
    "less_than": operator.lt,
    "greater_than_or_equal_to": operator.ge,
    "less_than_or_equal_to": operator.le,
}
_OF_DATES = {
    "equals": operator.eq,
    "before": operator.lt,
    "after": operator.gt,
    "on_or_before": operator.le,
    "on_or_after": operator.ge,
}
# Each is so many days and months from today.
_NAMED_DAYS = {
    "today": (0, 0),
    "tomorrow": (1, 0),
    "yesterday": (-1, 0),
    "one_week_ago": (-7, 0),
    "one_week_from_now": (7, 0),
    "one_month_ago": (0, -1),
    "one_month_from_now": (0, 1),
}
_PERIOD_ENDS = {
    "past_week": (-7, 0),
    "past_month": (0, -1),
    "past_year": (0, -12),
    "next_week": (7, 0),
    "next_month": (0, 1),
    "next_year": (0, 12),
}


def formula_test(name: str, condition: Json, today: date) -> ValueTest:
    """`condition` is what stands under `formula`, such as `{"number": {"greater_than": 3}}`."""
    [(kind, comparison)] = condition.items()
    if isinstance(comparison, Mapping) and len(comparison) == 1:
        [(word, operand)] = comparison.items()
        if test := _test(kind, _NEGATIONS.get(word, str(word)), operand, today):
            return (lambda value: not test(value)) if word in _NEGATIONS else test
    raise InvalidInput(
        f"{shorten(str(condition), 80)} is no filter on the formula {name}. "
        'Give one such as {"number":{"greater_than":3}}, or write where as SQL.'
    )


def _test(kind: str, word: str, operand: Any, today: date) -> ValueTest | None:
    if word == "is_empty" and operand is True:
        return lambda value: value is None
    if kind == "string" and word in _OF_TEXT and isinstance(operand, str):
        return lambda value: isinstance(value, str | None) and _OF_TEXT[word]((value or "").lower(), operand.lower())
    if kind == "number" and word in _OF_NUMBERS and _is_number(operand):
        return lambda value: _is_number(value) and _OF_NUMBERS[word](value, operand)
    if kind == "checkbox" and word == "equals" and isinstance(operand, bool):
        return lambda value: bool(value) == operand
    if kind == "date" and (on_start := _date_test(word, operand, today)):
        return lambda value: (start := _start_of(value)) is not None and on_start(start)
    return None


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _start_of(value: Any) -> str | None:
    start = value.partition("/")[0] if isinstance(value, str) else ""
    return start if parse_moment(start) else None


def _date_test(word: str, operand: Any, today: date) -> Callable[[str], bool] | None:
    if period := _period(word, today):
        first, last = (day.isoformat() for day in period)
        return lambda start: first <= start[:DAY_LENGTH] <= last
    if word not in _OF_DATES or not isinstance(operand, str):
        return None
    bound = _shifted(today, *_NAMED_DAYS[operand]).isoformat() if operand in _NAMED_DAYS else operand
    if not parse_moment(bound):
        return None
    if len(bound) == DAY_LENGTH:
        return lambda start: _OF_DATES[word](start[:DAY_LENGTH], bound)
    return lambda start: _OF_DATES[word](_minute(start), _minute(bound))


def _minute(text: str) -> float:
    """Notion cuts both a stored time and an operand to the minute."""
    return (instant(text) or 0) // 60


def _period(word: str, today: date) -> list[date] | None:
    """Its first and last day."""
    if word == "this_week":
        monday = today - timedelta(today.weekday())
        return [monday, monday + timedelta(6)]
    return sorted([today, _shifted(today, *_PERIOD_ENDS[word])]) if word in _PERIOD_ENDS else None


def _shifted(day: date, days: int, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1])) + timedelta(days)
