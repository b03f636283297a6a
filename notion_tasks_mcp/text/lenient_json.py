"""JSON with comments, trailing commas, or several values in a row.

The JSON5 libraries read no JSON Lines and turn "C:\\data" into "C:data", so the standard decoder does the reading.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*+"?)|//[^\n]*+|/\*.*?(?:\*/|\Z)', re.DOTALL)
_STRING_OR_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*+[\]}])', re.DOTALL)
_CHARS_AT_ONCE = 100_000
_START_OF_VALUE = re.compile(r"[^\s,]")


def json_values(text: str, decoder: json.JSONDecoder) -> list[Any]:
    """Every top-level value. Raises what the decoder raises."""
    try:
        return list(_values(text, decoder))
    except json.JSONDecodeError:  # cleaning is slow, and most files need none
        for pattern in (_STRING_OR_COMMENT, _STRING_OR_LAST_COMMA):
            text = pattern.sub(_string_or_line_breaks, text)
        return list(_values(text, decoder))


def holds_more_values(text: str, most: int) -> bool:
    """Judged by the commas and brackets outside strings. Decoding millions of values would stall every thread."""
    if _count_of_marks(text) <= most:
        return False
    count, is_in_string = 0, False
    unescaped = text.replace("\\\\", "").replace('\\"', "")
    for start in range(0, len(unescaped), _CHARS_AT_ONCE):
        parts = unescaped[start : start + _CHARS_AT_ONCE].split('"')
        count += _count_of_marks("".join(parts[1::2] if is_in_string else parts[::2]))
        is_in_string ^= len(parts) % 2 == 0
    return count > most


def _count_of_marks(text: str) -> int:
    return sum(map(text.count, ",[{"))


def _string_or_line_breaks(found: re.Match[str]) -> str:
    """A comment's line breaks stay, so that an error names the right line."""
    return found[1] or "\n" * found[0].count("\n")


def _values(text: str, decoder: json.JSONDecoder) -> Iterator[Any]:
    end = 0
    while start := _START_OF_VALUE.search(text, end):
        value, end = decoder.raw_decode(text, start.start())
        yield value
