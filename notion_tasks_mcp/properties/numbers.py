"""Numbers as people write them: with decimal commas, grouped digits, currency and percent signs."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Self

from notion_tasks_mcp.properties.cells import whole_if_possible

# From a sign to the format of Notion's number property.
UNITS = {"%": "percent", "€": "euro", "EUR": "euro", "£": "pound", "GBP": "pound", "¥": "yen", "JPY": "yen"}
UNITS |= {"₹": "rupee", "INR": "rupee", "US$": "dollar", "$": "dollar", "USD": "dollar"}
_POINT_CURRENCIES = ("dollar", "pound", "yen", "rupee")
_UNIT = "|".join(map(re.escape, UNITS))
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<before>{_UNIT})? ?(?P<inner>-?)(?P<digits>[.,]?\d[\d.,' ]{{0,400}}?)"
    rf"(?P<power>[eE][-+]?\d{{1,3}})? ?(?P<after>{_UNIT})?(?P<trailing>-?)",
    re.ASCII,
)
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
# Most cells are one of these two, which have one value and need none of the general work. 1.234 is not among them.
_POINTED = re.compile(r"-?(0|[1-9]\d{0,14})\.(\d\d?|\d{4,20})", re.ASCII)
_SHORT_WHOLE = re.compile(r"0|-?[1-9]\d{0,14}", re.ASCII)
# One comma alone could be a decimal comma.
_PLAINLY_GROUPED = re.compile(r"[+-]?\d{1,3}((,\d{3})+\.\d+|(,\d{3}){2,})", re.ASCII)
_TYPOGRAPHY = str.maketrans("\u2212\u2013\xa0\u202f\u2009\u2019０１２３４５６７８９．，－％￥", "--   '0123456789.,-%¥")
_SHAPES = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}([{other}' ])\d{{3}}(?:\2\d{{3}})*|[1-9]\d?(?:,\d\d)+,\d{{3}})(?:[{mark}](\d+))?"
    )
    for mark, other in (".,", ",.")
}
_EXACT_DIGITS = 15
_SHORTEST_PHONE_NUMBER = 7


class Amount(float):
    """A workbook's number that is shown with a sign."""

    unit: str

    def __new__(cls, value: float, unit: str) -> Self:
        amount = super().__new__(cls, value)
        amount.unit = unit
        return amount


@dataclass(frozen=True)
class Number:
    readings: dict[str, float]
    """Its value with each decimal mark that it can be read with."""
    unit: str | None = None
    is_code: bool = False
    """As a number it would lose something: leading zeros, a plus, or its last digits."""


def parse_number(text: str) -> float | None:
    """A number as programs write it, in SQL or JSON."""
    text = text.strip()
    if _PLAINLY_GROUPED.fullmatch(text):
        text = text.replace(",", "")
    return whole_if_possible(float(text)) if _PLAIN.fullmatch(text) and math.isfinite(float(text)) else None


def number_readings(cell: Any) -> Number | None:
    if isinstance(cell, bool) or not isinstance(cell, str | int | float):
        return None
    if not isinstance(cell, str):
        if isinstance(cell, int) and abs(cell) > 2**53:
            return number_readings(str(cell))
        return Number(dict.fromkeys(".,", cell), getattr(cell, "unit", None)) if math.isfinite(cell) else None
    if _POINTED.fullmatch(cell):
        return Number({".": whole_if_possible(float(cell))})
    if _SHORT_WHOLE.fullmatch(cell):
        return Number(dict.fromkeys(".,", int(cell)))
    text = cell.strip().translate(_TYPOGRAPHY)
    in_brackets = text[:1] + text[-1:] == "()"
    found = _NUMBER.fullmatch(text[1:-1] if in_brackets else text)
    if not found or (found["before"] and found["after"]):
        return None
    signs = found["sign"] + found["inner"] + found["trailing"] + ("-" if in_brackets else "")
    minus = "-" if "-" in signs else ""
    unit, digits, power = UNITS.get(found["before"] or found["after"]), found["digits"], found["power"] or ""
    exact = {}
    for mark, shape in _SHAPES.items():
        if parts := shape.fullmatch(digits):
            whole = re.sub(r"\D", "", parts[1]) or "0"
            value = Decimal(f"{minus}{whole}.{parts[3] or 0}{power}")
            exact[mark] = value.scaleb(-2) if unit == "percent" else value
    if len(signs) > 1 or not exact or not all(math.isfinite(value) for value in exact.values()):
        return None
    if len(set(exact.values())) > 1 and unit in _POINT_CURRENCIES and found["before"]:
        del exact[","]
    is_code = (
        re.match(r"0\d", digits) is not None
        or (digits.isdigit() and len(digits) > _EXACT_DIGITS)
        or (signs == "+" and not unit and len(digits) >= _SHORTEST_PHONE_NUMBER and not re.search("[.,]", digits))
        or (digits.isdigit() and power[1:].isdigit())  # as in the seat 12E3
    )
    return Number({mark: whole_if_possible(float(value)) for mark, value in exact.items()}, unit, is_code)
