"""Moving dates, and reading them from text, for SQL's functions."""

import re
from calendar import monthrange
from datetime import datetime, time, timedelta

from notion_tasks_mcp.errors import InvalidInput, shorten
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.properties.dates import Moment, moment_text, parse_moment
from notion_tasks_mcp.properties.days import ORDERS, date_readings

_AMOUNT = re.compile(r"\s*([+-]?\d+(?:\.\d+)?) +(second|minute|hour|day|week|month|quarter|year)s?\s*", re.IGNORECASE)
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_CLOCK = re.compile(
    r"(?<![\d:.])(?P<hour>\d\d?)(?:[:.h](?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?)?(?!\d)"
    r"(?: ?(?P<half>[ap])\.?m\b)?",
    re.IGNORECASE,
)


def shifted(value: object, amount: object) -> str | None:
    """Both ends of a date, moved by an amount such as `+7 days`. Each keeps its time and offset."""
    found = _AMOUNT.fullmatch(cell_text(amount))
    ends = [parse_moment(end) for end in cell_text(value).split("/")]
    if not found or None in ends:
        return None
    try:
        return "/".join(moment_text(_moved(end, float(found[1]), found[2].lower())) for end in ends if end)
    except (OverflowError, ValueError):
        raise InvalidInput(f"{value} moved by {shorten(found[0])} is past the end of the calendar.") from None


def _moved(moment: Moment, number: float, unit: str) -> Moment:
    if unit in _MONTHS_IN:
        months, fraction = divmod(number * _MONTHS_IN[unit], 1)
        year, month = divmod(moment.year * 12 + moment.month - 1 + int(months), 12)
        last_day = monthrange(year, month + 1)[1]
        return moment.replace(year, month + 1, min(moment.day, last_day)) + timedelta(days=30 * fraction)
    if unit not in ("day", "week") and not isinstance(moment, datetime):
        moment = datetime.combine(moment, time())
    return moment + timedelta(**{f"{unit}s": number})


def date_in(value: object, order: object = None) -> str | None:
    """A date as people write it. One whose day and month could be swapped needs an `order`."""
    if order not in (None, *ORDERS):
        raise InvalidInput("parse_date takes a text, and then perhaps 'dmy' or 'mdy'.")
    text = cell_text(value).strip()
    readings = date_readings(text)
    if order is not None:
        return readings.get(str(order))
    if len(set(readings.values())) > 1:
        raise InvalidInput(f"'{shorten(text)}' could be two dates. Write parse_date(text, 'dmy'), or 'mdy'.")
    return next(iter(readings.values()), None)


def time_in(value: object) -> str | None:
    """The first time of day in a text, such as `Standup at 9:30am`, on the 24-hour clock."""
    for found in _CLOCK.finditer(cell_text(value)):
        hour, half = int(found["hour"]), (found["half"] or "").lower()
        if half and 1 <= hour <= 12:
            hour = hour % 12 + (12 if half == "p" else 0)
        elif half or hour > 23 or not found["minute"] or "." in found[0]:  # 9.30 alone is a number
            continue
        return time(hour, int(found["minute"] or 0), int(found["second"] or 0)).isoformat()
    return None
