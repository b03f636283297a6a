"""Dates as people write them."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any

from notion_tasks_mcp.properties.dates import Moment, parse_moment

ORDERS = ("dmy", "mdy")

_MONTH_NAMES = (
    "january januar janvier janv enero ene gennaio janeiro januari",
    "february februar fevrier fevr febrero febbraio fevereiro februari",
    "march marz mrz mars marzo marco maart",
    "april avril avr abril abr aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet juil julio luglio julho",
    "august aout agosto ago augustus",
    "september sept septembre septiembre settembre setembro",
    "october oktober okt octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember dez decembre diciembre dic dicembre dezembro",
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in (names[:3], *names.split())}
_RANGE = re.compile(r" ?(?:→|->|–| - | to |/(?=\d{4}-\d\d-)) ?")
_TIME = re.compile(
    r"(?:,? (?:at )?|(?<=\d)t)(?P<hour>\d\d?)(?=:| ?[ap])(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?)?"
    r" ?(?:(?P<half>[ap])\.?m\.?)? ?\(?(?P<utc>z|utc|gmt)?(?:(?P<hours>[-+]\d\d?):?(?P<minutes>\d\d)?)?\)?\Z"
)
_WEEKDAY = re.compile(r"\A(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.年] ?)(\d\d?)(?:[-/.月] ?)(\d\d?)[.日]?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/]|\. ?)(\d\d?)\2(\d{4}|\d\d)")
_DAY_THEN_NAME = re.compile(r"(?P<day>\d\d?)(st|nd|rd|th|er|\.)?[-/ ]?(of |de )?(?P<month>[a-z]+)\.?,?[-/ ]?(de )?")
_NAME_THEN_DAY = re.compile(r"(?P<month>[a-z]+)\.?[-/ ](?P<day>\d\d?)(st|nd|rd|th)?(, ?|[-/ ])")
_HAS_THREE_PARTS = re.compile(r"\d\D++\d++\D++\d|\d.*[^\W\d]{3}.*\d|[^\W\d]{3}.*\d\D+\d")  # a quick first test
_LONGEST = 120
_EXCEL_EPOCH = datetime(1899, 12, 30)
_SERIALS = (10_000, 80_000)  # 1927 to 2119


def date_readings(cell: Any) -> dict[str, str]:
    """A date or range in ISO form, for each order of day and month that it can be read in."""
    if not isinstance(cell, str) or len(cell) > _LONGEST or not _HAS_THREE_PARTS.search(cell):
        return {}
    if moment := parse_moment(cell):
        return dict.fromkeys(ORDERS, moment.isoformat())
    ends = [_moments(end) for end in _RANGE.split(" ".join(cell.split()))]
    readings = {order: [end[order] for end in ends] for order in ORDERS if all(order in end for end in ends)}
    return {
        order: "/".join(m.isoformat() for m in moments) for order, moments in readings.items() if _is_range(moments)
    }


def numeric_date(cell: Any) -> str | None:
    """For a column that is known to hold dates: 20270304, or a spreadsheet's count of days."""
    text = str(cell).strip()
    with suppress(ValueError):
        if re.fullmatch(r"\d{8}", text):
            return date.fromisoformat(text).isoformat()
        if _SERIALS[0] <= (days := float(text.replace(",", "."))) <= _SERIALS[1]:
            return (_EXCEL_EPOCH + timedelta(minutes=round(days * 1440))).isoformat().removesuffix("T00:00:00")
    return None


def _is_range(moments: list[Moment]) -> bool:
    if len(moments) == 1:
        return True
    with suppress(TypeError):  # a day and a time, or a time with a zone and one without
        return len(moments) == 2 and type(moments[0]) is type(moments[1]) and moments[0] <= moments[1]
    return False


def _moments(text: str) -> dict[str, Moment]:
    if moment := parse_moment(text):
        return dict.fromkeys(ORDERS, moment)
    text = text.lower()
    if not text.isascii():
        text = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    clock = _TIME.search(text)
    moments: dict[str, Moment] = {}
    for order, parts in _days(_WEEKDAY.sub("", text[: clock.start()] if clock else text)).items():
        with suppress(ValueError):
            moments[order] = _at(date(*parts), clock) if clock else date(*parts)
    return moments


def _days(text: str) -> dict[str, tuple[int, int, int]]:
    if found := _YEAR_FIRST.fullmatch(text):
        return dict.fromkeys(ORDERS, (int(found[1]), int(found[2]), int(found[3])))
    if found := _YEAR_LAST.fullmatch(text):
        first, mark, second, year = found.groups()
        if "." in mark and len(year) == 2 and len(first + second) < 4:  # a version, such as 1.2.10
            return {}
        day_first = {"dmy": (_year(year), int(second), int(first))}
        # Where dates are written with dots, the day comes first.
        is_dotted = "." in mark and int(second) <= 12
        return day_first if is_dotted else day_first | {"mdy": (_year(year), int(first), int(second))}
    found = _DAY_THEN_NAME.match(text) or _NAME_THEN_DAY.match(text)
    if found and found["month"] in _MONTHS and re.fullmatch(r"\d{4}|\d\d", year := text[found.end() :]):
        return dict.fromkeys(ORDERS, (_year(year), _MONTHS[found["month"]], int(found["day"])))
    return {}


def _year(digits: str) -> int:
    return int(digits) if len(digits) == 4 else datetime.strptime(digits, "%y").year


def _at(day: date, clock: re.Match[str]) -> datetime:
    hour = int(clock["hour"])
    if clock["half"]:
        if hour > 12:
            raise ValueError(hour)
        hour = hour % 12 + 12 * (clock["half"] == "p")
    zone = "Z" if clock["utc"] else ""
    if clock["hours"]:
        zone = f"{clock['hours'][0]}{clock['hours'][1:]:0>2}:{clock['minutes'] or '00'}"
    return datetime.fromisoformat(f"{day}T{hour:02}:{clock['minute'] or '00'}:{clock['second'] or '00'}{zone}")
