"""The start of a stretch of time that runs until now, as a caller gives it."""

import re
from datetime import datetime, timedelta

from notion_tasks_mcp.errors import InvalidInput, shorten
from notion_tasks_mcp.properties.dates import instant, is_period, moment_text, relative_moment
from notion_tasks_mcp.properties.typed_values import read_date

_DAY = 86_400
_SECONDS = {"minute": 60, "hour": 3600, "day": _DAY, "week": 7 * _DAY, "month": 30 * _DAY, "year": 365 * _DAY}
_UNITS = {"min": "minute", "h": "hour", "d": "day", "w": "week", "y": "year"} | {name: name for name in _SECONDS}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_LENGTH = re.compile(rf"(?:(?:the )?(?:last|past) |-)?([0-9]{{1,5}})? ?({'|'.join(_UNITS)})s?(?: ago)?")


def start_of_period(name: str, text: str, now: datetime) -> float:
    """In seconds since the epoch. `name` is the argument's, and `now` is in the server's zone."""
    words = " ".join(text.lower().split())
    if length := _LENGTH.fullmatch(words):
        return now.timestamp() - int(length[1] or 1) * _SECONDS[_UNITS[length[2]]]
    today = now.date()
    firsts = {
        "this week": today - timedelta(today.weekday()),
        "this month": today.replace(day=1),
        "this year": today.replace(month=1, day=1),
    }
    for number, weekday in enumerate(_WEEKDAYS):
        days_ago = (today.weekday() - number) % 7
        firsts[weekday] = today - timedelta(days_ago)
        firsts[f"last {weekday}"] = today - timedelta(days_ago or 7)
    if moment := firsts.get(words) or relative_moment(words, now):
        iso: str | None = moment_text(moment)
    elif is_period(words):
        iso = f"{words}-01-01"[: len("2027-03-04")]
    else:
        iso = read_date(name, text.strip())
    if iso is None or (start := instant(iso)) is None:
        raise InvalidInput(f'{name} "{shorten(text)}" is no time. Give one as 2027-03-04, yesterday or 7 days.')
    return start
