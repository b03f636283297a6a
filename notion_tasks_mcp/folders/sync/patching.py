"""Carrying an edit over from markdown as we write it to the same content as a person wrote it.

Their emphasis marks, wrapped lines, reference links and comments then stay. The result is only a proposal: it counts
once it has been read back.
"""

import re
from collections.abc import Iterator

from notion_tasks_mcp.editing.alignment import equal_in_order

_COMMENT = re.compile(r"<!--.{0,2000}?-->|%%.{0,2000}?%%", re.DOTALL)
_TOKEN = re.compile(rf"{_COMMENT.pattern}|\s+|\w+|.", re.DOTALL)
_MARGIN = re.compile(r"[ >]*")
_LINE_WITH_TEXT = re.compile(r"\n(?!\n)")


def patched(source: str, old: str, new: str) -> str:
    """`source` with the edits that turn `old` into `new`, but for those that have no place in it."""
    ours, before, after = (_TOKEN.findall(text) for text in (source, old, new))
    place = dict(equal_in_order(_without_layout(before), _without_layout(ours)))
    # The page never showed these, so nobody meant to remove them with the words around them.
    comments = set(filter(_COMMENT.fullmatch, ours)) - set(before)
    result: list[str] = []
    done = 0
    for start, end, words in _edits(before, after):
        span = _span_in_source(place, start, end, len(before), len(ours))
        if span is None or span[0] < done:
            continue
        margin = _margin(ours, span[0]).removesuffix(_margin(before, start))
        result += [*ours[done : span[0]], _LINE_WITH_TEXT.sub(f"\n{margin}", words)]
        result += [f" {token}" for token in ours[span[0] : span[1]] if token in comments]
        done = span[1]
    return "".join([*result, *ours[done:]])


def _without_layout(tokens: list[str]) -> list[str]:
    return [" " if token.isspace() else token for token in tokens]


def _edits(before: list[str], after: list[str]) -> Iterator[tuple[int, int, str]]:
    """Each stretch of tokens that goes, with the text that takes its place."""
    old_start = new_start = 0
    for i, j in [*equal_in_order(before, after), (len(before), len(after))]:
        if (i, j) != (old_start, new_start):
            yield old_start, i, "".join(after[new_start:j])
        old_start, new_start = i + 1, j + 1


def _span_in_source(place: dict[int, int], start: int, end: int, old_size: int, size: int) -> tuple[int, int] | None:
    """By its own ends where the source has them, and otherwise by its neighbours."""
    after_previous = place[start - 1] + 1 if start - 1 in place else 0 if start == 0 else None
    before_next = place.get(end, size if end == old_size else None)
    if start == end:
        point = before_next if start == 0 or after_previous is None else after_previous
        return None if point is None else (point, point)
    first = place.get(start, after_previous)
    last = place[end - 1] + 1 if end - 1 in place else before_next
    return None if first is None or last is None else (first, last)


def _margin(tokens: list[str], index: int) -> str:
    """The indent and quote marks of the line in which that token stands."""
    line = "".join(tokens[:index]).rpartition("\n")[2]
    found = _MARGIN.match(line)
    return found[0] if found else ""
