"""Putting a changed text back into the form in which its file was saved."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from notion_tasks_mcp.editing.alignment import equal_in_order

_LINE_END = re.compile(r"(\r\n|\r|\n)")
# The mark of UTF-32 starts with that of UTF-16.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def saved_like(original: bytes, encoding: str, text: str) -> bytes:
    """`text` has plain newlines. A line keeps its own line end, even if reworded, and a new one gets the usual one.

    A letter that the encoding lacks becomes a character reference.
    """
    mark = next((mark for mark in _BYTE_ORDER_MARKS if original.startswith(mark)), b"")
    codec = _BYTE_ORDER_MARKS.get(mark, "utf-8" if encoding == "ascii" else encoding)
    parts = _LINE_END.split(original[len(mark) :].decode(codec))
    old_lines, old_ends = parts[0::2], parts[1::2]
    usual = Counter(old_ends).most_common(1)[0][0] if old_ends else "\n"
    *lines, last = text.split("\n")
    ends = {new: old_ends[old] for old, new in _counterparts(old_lines[:-1], lines)}
    whole = "".join(line + ends.get(number, usual) for number, line in enumerate(lines)) + last
    return mark + whole.encode(codec, errors="xmlcharrefreplace")


def _counterparts(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    """The lines that are equal, and between them those that stand in each other's place."""
    same = equal_in_order(old, new)
    yield from same
    for (old_start, new_start), (old_end, new_end) in pairwise([(-1, -1), *same, (len(old), len(new))]):
        yield from zip(range(old_start + 1, old_end), range(new_start + 1, new_end), strict=False)
