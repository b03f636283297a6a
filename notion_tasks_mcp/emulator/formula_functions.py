"""The functions of the formula language, over text, numbers, booleans, lists and `Moment`s."""

import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from . import shapes, times

_MONTHS_IN = {"year": 12, "quarter": 3, "month": 1}
_SECONDS_IN = {"week": 604_800, "day": 86_400, "hour": 3600, "minute": 60, "second": 1, "millisecond": 0.001}
_DATE_PATTERNS = {"YYYY": "%Y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "DD": "%d", "dddd": "%A", "HH": "%H", "mm": "%M"}


@dataclass(frozen=True, order=True)
class Moment:
    start: datetime
    has_time: bool = field(default=True, compare=False)
    end: datetime | None = field(default=None, compare=False)

    @classmethod
    def of(cls, date: shapes.Json) -> "Moment":
        end = times.instant(date["end"]) if date["end"] else None
        return cls(times.instant(date["start"]), times.has_time(date["start"]), end)

    def as_date(self) -> shapes.Json:
        return {"start": self._written(self.start), "end": self.end and self._written(self.end), "time_zone": None}

    def _written(self, moment: datetime) -> str:
        return moment.isoformat(timespec="milliseconds") if self.has_time else moment.date().isoformat()


def as_text(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case int() | float():
            return str(shapes.as_javascript(value))
        case list():
            return ", ".join(map(as_text, value))
        case Moment():
            return f"{value.start:%B} {value.start.day}, {value.start.year}"
    return str(value)


def _add(left: Any, right: Any) -> Any:
    if isinstance(left, str) or isinstance(right, str):
        return as_text(left) + as_text(right)
    return (left or 0) + (right or 0)


def _arithmetic(function: Callable[[float, float], float]) -> Callable[[Any, Any], float]:
    return lambda left, right: function(float(left or 0), float(right or 0))


def _comparison(function: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    return lambda left, right: left is not None and right is not None and function(left, right)


def _numbers(values: tuple[Any, ...]) -> list[float]:
    flat = (item for value in values for item in (value if isinstance(value, list) else [value]))
    return [item for item in flat if item is not None]


def _date_add(moment: Moment, amount: float, unit: str) -> Moment:
    unit = unit.removesuffix("s")
    if unit in _MONTHS_IN:
        return Moment(times.add_months(moment.start, int(amount * _MONTHS_IN[unit])), moment.has_time)
    return Moment(moment.start + timedelta(seconds=amount * _SECONDS_IN[unit]), moment.has_time)


def _date_between(later: Moment, earlier: Moment, unit: str) -> int:
    unit = unit.removesuffix("s")
    if later < earlier:
        return -_date_between(earlier, later, unit)
    if unit in _SECONDS_IN:
        return int((later.start - earlier.start).total_seconds() / _SECONDS_IN[unit])
    months = (later.start.year - earlier.start.year) * 12 + later.start.month - earlier.start.month
    return (months - (times.add_months(earlier.start, months) > later.start)) // _MONTHS_IN[unit]


def _format_date(moment: Moment, pattern: str) -> str:
    unpadded = {"M": str(moment.start.month), "D": str(moment.start.day), "Y": str(moment.start.year)}
    fields = {name: moment.start.strftime(code) for name, code in _DATE_PATTERNS.items()} | unpadded
    return re.sub("|".join(fields), lambda name: fields[name[0]], pattern)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "and": lambda *values: all(values),
    "or": lambda *values: any(values),
    "not": operator.not_,
    "empty": operator.not_,
    "equal": operator.eq,
    "unequal": operator.ne,
    "larger": _comparison(operator.gt),
    "largerEq": _comparison(operator.ge),
    "smaller": _comparison(operator.lt),
    "smallerEq": _comparison(operator.le),
    "add": _add,
    "subtract": _arithmetic(operator.sub),
    "multiply": _arithmetic(operator.mul),
    "divide": _arithmetic(operator.truediv),
    "mod": _arithmetic(math.fmod),
    "pow": _arithmetic(math.pow),
    "abs": abs,
    "ceil": math.ceil,
    "floor": math.floor,
    "sqrt": math.sqrt,
    "round": lambda value, places=0: math.floor(value * 10**places + 0.5) / 10**places,
    "min": lambda *values: min(_numbers(values)),
    "max": lambda *values: max(_numbers(values)),
    "sum": lambda *values: sum(_numbers(values)),
    "toNumber": lambda value: value.start.timestamp() * 1000 if isinstance(value, Moment) else float(value),
    "format": as_text,
    "concat": lambda *values: [*_numbers(values)] if isinstance(values[0], list) else "".join(map(as_text, values)),
    "join": lambda values, separator: separator.join(map(as_text, values)),
    "length": lambda value: len(value or ""),
    "contains": lambda whole, part: as_text(part) in as_text(whole),
    "includes": operator.contains,
    "lower": lambda value: as_text(value).lower(),
    "upper": lambda value: as_text(value).upper(),
    "substring": lambda text, start, end=None: text[int(start) : None if end is None else int(end)],
    "dateAdd": _date_add,
    "dateSubtract": lambda moment, amount, unit: _date_add(moment, -amount, unit),
    "dateBetween": _date_between,
    "dateStart": lambda moment: Moment(moment.start, moment.has_time),
    "dateEnd": lambda moment: Moment(moment.end or moment.start, moment.has_time),
    "formatDate": _format_date,
    "timestamp": lambda moment: moment.start.timestamp() * 1000,
    "fromTimestamp": lambda millis: Moment(datetime.fromtimestamp(millis // 60_000 * 60, UTC)),
    "parseDate": lambda text: Moment(times.instant(text), times.has_time(text)),
    "week": lambda moment: moment.start.isocalendar().week,
    "minute": lambda moment: moment.start.minute,
    "hour": lambda moment: moment.start.hour,
    "day": lambda moment: moment.start.isoweekday(),
    "date": lambda moment: moment.start.day,
    "month": lambda moment: moment.start.month,
    "year": lambda moment: moment.start.year,
}
