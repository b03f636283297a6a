"""Notion's ways of writing times and dates."""

import calendar
import re
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from . import shapes
from .errors import invalid
from .shapes import Json

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d(:?\d\d)?)?)?")


def precise(epoch: float) -> str:
    return datetime.fromtimestamp(epoch, UTC).isoformat(timespec="milliseconds")


def to_minute(epoch: float) -> str:
    return precise(epoch // 60 * 60).replace("+00:00", "Z")


def has_time(text: str) -> bool:
    return len(text) > len("2000-01-01")


@lru_cache(maxsize=4096)
def instant(text: str) -> datetime:
    """A checked ISO date or time; UTC unless it says otherwise."""
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def add_months(moment: datetime, months: int) -> datetime:
    year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    return moment.replace(year=year, month=month + 1, day=min(moment.day, calendar.monthrange(year, month + 1)[1]))


def iso_date(value: Any, at: str) -> str:
    try:
        if _ISO_DATE.fullmatch(shapes.string(value, at)) and instant(value):
            return str(value)
    except ValueError:
        pass
    raise shapes.mismatch(at, "a valid ISO 8601 date string", value)


def time_zone(value: Any, at: str) -> tzinfo:
    try:
        return ZoneInfo(shapes.string(value, at))
    except (KeyError, ValueError, OSError):
        raise shapes.mismatch(at, "a valid IANA time zone", value) from None


def parse_date(value: Any, at: str) -> Json:
    """A date value as it will read back: no seconds, and the zone turned into an offset."""
    fields = shapes.record(value, at, ("start",), ("end", "time_zone"))
    zone = None if fields.get("time_zone") is None else time_zone(fields["time_zone"], f"{at}.time_zone")
    start = _stored(iso_date(fields["start"], f"{at}.start"), zone)
    end = None if fields.get("end") is None else _stored(iso_date(fields["end"], f"{at}.end"), zone)
    if end and instant(end) < instant(start) and has_time(end) == has_time(start):
        raise invalid("Invalid date range: the start date must be before the end date.")
    return {"start": start, "end": end, "time_zone": None}


def _stored(text: str, zone: tzinfo | None) -> str:
    if not has_time(text):
        if zone:
            raise invalid("If time_zone is provided, start and end must include a time.")
        return text
    moment = instant(text)
    if zone:
        if moment.utcoffset():
            raise invalid("If time_zone is provided, start and end must not include a UTC offset.")
        moment = moment.replace(tzinfo=zone)
    return moment.replace(second=0, microsecond=0).isoformat(timespec="milliseconds")
