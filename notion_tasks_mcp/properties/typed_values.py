"""The one reader of numbers, dates and truths, for arguments, filters and the cells of files alike.

A file's other cells may settle what one cell leaves open (see `tables/parsing.py`). A value alone is never guessed at.
"""

import re
from collections.abc import Iterable
from typing import TypeVar

from notion_tasks_mcp.errors import Ambiguous, shorten
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.properties.dates import parse_moment
from notion_tasks_mcp.properties.days import date_readings, numeric_date
from notion_tasks_mcp.properties.numbers import number_readings, parse_number

_YES = "true yes y x ✓ ✔ ✅ ☑ ☒ [x] checked wahr ja vrai oui verdadero sí"
_NO = "false no n ✗ ✘ ❌ ☐ ⬜ [] unchecked falsch nein faux non falso"
_TRUTH_WORDS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_SWITCH_POSITIONS = {"1": True, "on": True, "0": False, "off": False, "": False}

Reading = TypeVar("Reading", float, str)


def truth_word(value: object) -> bool | None:
    """Only the words that can mean nothing else, and so mark a column as a checkbox."""
    return _TRUTH_WORDS.get(re.sub("[ \ufe0f]", "", cell_text(value)).lower())


def read_truth(text: str) -> bool | None:
    return _SWITCH_POSITIONS.get(text.strip().lower(), truth_word(text.strip()))


def read_number(name: str, text: str, *, percent: bool) -> float | None:
    """`name` is the property's, and `percent` says whether it can hold a percentage. `1.234` is read as JSON has it."""
    bare = re.sub("[$€£¥]", "", text, count=1).strip()
    if percent and bare.endswith("%"):
        bare = f"{bare[:-1].strip()}e-2"
    if (number := parse_number(bare)) is not None:
        return number
    written = number_readings(text)
    if written is None or (written.unit == "percent" and not percent):
        return None
    return _sole_reading(name, text, written.readings.values(), "a number whose digits are not grouped")


def read_date(name: str, text: str) -> str | None:
    """A day, a time or a range of them, in ISO form. `name` is the property's."""
    if parse_moment(text):
        return text
    return _sole_reading(name, text, date_readings(text).values(), "an ISO date") or numeric_date(text)


def _sole_reading(name: str, text: str, readings: Iterable[Reading], clear_form: str) -> Reading | None:
    distinct = sorted(set(readings))
    if len(distinct) > 1:
        choices = " or ".join(f"'{reading}'" for reading in distinct)
        raise Ambiguous(f'{name} "{shorten(text)}" is ambiguous, so give it as {clear_form}. Write {choices}.')
    return next(iter(distinct), None)
