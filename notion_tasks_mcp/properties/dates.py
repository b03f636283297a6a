"""Dates as plain values: `2027-03-04`, `2027-03-04T23:30-05:00`, or two of those joined by a slash.

A time without an offset is in this machine's zone, and so is "today".
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

DAY_LENGTH = len("2027-03-04")
RELATIVE_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)? ?(Z|[+-]\d\d(:?\d\d)?)?)?", re.ASCII)
_MONTH_OR_YEAR = re.compile(r"\d{4}(-(0[1-9]|1[0-2]))?", re.ASCII)

Moment = date | datetime


def local_time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC).astimezone()


def parse_moment(text: str) -> Moment | None:
    """An ISO day or time. A time has a zone only if the text gives one."""
    if _ISO.fullmatch(text):
        with suppress(ValueError):
            return date.fromisoformat(text) if len(text) == DAY_LENGTH else datetime.fromisoformat(text)
    return None


def relative_moment(word: str, now: datetime) -> Moment | None:
    word = word.strip().lower()
    if word in RELATIVE_DAYS:
        return now.date() + timedelta(RELATIVE_DAYS[word])
    return now if word == "now" else None


def with_zone(moment: datetime, zone: str | None = None) -> datetime:
    if moment.tzinfo:
        return moment
    with suppress(ValueError, OverflowError, OSError, ZoneInfoNotFoundError):
        return moment.replace(tzinfo=ZoneInfo(zone)) if zone else moment.astimezone()
    return moment.replace(tzinfo=UTC)


def moment_text(moment: Moment) -> str:
    """Cut to the minute, as Notion stores it."""
    if not isinstance(moment, datetime):
        return moment.isoformat()
    return moment.isoformat(timespec="minutes").replace("+00:00", "Z")


def date_text(value: Mapping[str, Any] | None) -> str | None:
    """Notion's date object as a plain value."""
    ends = [end for end in ((value or {}).get("start"), (value or {}).get("end")) if end]
    return "/".join(_end_text(end, (value or {}).get("time_zone")) for end in ends) or None


def _end_text(text: str, zone: str | None) -> str:
    moment = parse_moment(text)
    if not isinstance(moment, datetime):
        return text
    return moment_text(with_zone(moment, zone or "UTC"))


def timestamp_text(text: str) -> str:
    """A creation or edit time, moved to the local zone so that its day is the user's."""
    moment = parse_moment(text)
    return moment_text(moment.astimezone()) if isinstance(moment, datetime) else text


def start_of(text: str) -> str:
    return text.partition("/")[0]


def is_period(text: str) -> bool:
    """A whole month or year, such as `2027-03`."""
    return _MONTH_OR_YEAR.fullmatch(text) is not None


@lru_cache(maxsize=4096)
def instant(text: str) -> float | None:
    """When a plain date starts, in seconds since the epoch."""
    moment = parse_moment(start_of(text))
    if moment is None:
        return None
    return with_zone(moment if isinstance(moment, datetime) else datetime(*moment.timetuple()[:3])).timestamp()


def compare_dates(first: str, second: str) -> int | None:
    """A day, month or year equals every time in it, by that time's own calendar. A range counts as its start."""
    first, second = start_of(first), start_of(second)
    if (length := min(len(first), len(second))) <= DAY_LENGTH:
        if not all(is_period(text) or instant(text) is not None for text in (first, second)):
            return None
        return (first[:length] > second[:length]) - (first[:length] < second[:length])
    one, other = instant(first), instant(second)
    return None if one is None or other is None else (one > other) - (one < other)
