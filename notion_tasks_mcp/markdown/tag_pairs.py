"""Which closing tag ends which block tag, found in one pass that skips code."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from notion_tasks_mcp.markdown.patterns import LIST_MARKER
from notion_tasks_mcp.markdown.tags import TAG, VOID_TAGS, block_tag_name

_FENCE = re.compile(rf"^(?:[ \t>]|{LIST_MARKER})*+(`{{3,}}+(?=[^`\n]*+$)|~{{3,}}+)(.*)", re.MULTILINE)
_BACKTICKS = re.compile("`+")
_LANDMARK = re.compile(r"\\[\\`<]|`+|<(?=/?[A-Za-z])")


@dataclass(frozen=True, slots=True)
class Element:
    """A block tag with its content. The numbers are positions in the text."""

    name: str
    attributes: str
    body_start: int
    body_end: int
    end: int


@dataclass(frozen=True)
class BlockTags:
    """Which tags make blocks. Files have more of them than the `markdown` argument."""

    pattern: re.Pattern[str] = TAG
    name_of: Callable[[re.Match[str]], str | None] = block_tag_name
    """The canonical name of a match of `pattern`, if it is a block's tag."""
    stands_as_block: Callable[[str, int, Element], bool] = lambda source, start, element: True


def outside_fences(source: str) -> Iterator[tuple[int, int]]:
    """The ranges that are not the content of fenced code, at any depth. A fence that never closes hides nothing."""
    fences = list(_FENCE.finditer(source))
    longest_closer_after: list[dict[str, int]] = []
    longest = {"`": 0, "~": 0}
    for fence in reversed(fences):
        longest_closer_after.append(longest)
        if not fence[2].strip() and len(fence[1]) > longest[fence[1][0]]:
            longest = longest | {fence[1][0]: len(fence[1])}
    start, opener = 0, ""
    for fence, ahead in zip(fences, reversed(longest_closer_after), strict=True):
        if opener:
            if fence[1].startswith(opener) and not fence[2].strip():
                start, opener = fence.end(), ""
        elif len(fence[1]) <= ahead[fence[1][0]]:
            yield start, fence.end()
            opener = fence[1]
    yield start, len(source)


def find_elements(source: str, tags: BlockTags) -> dict[int, Element]:
    """The block tags that are closed or need no closing, by where they start."""
    elements: dict[int, Element] = {}
    unclosed: defaultdict[str, list[re.Match[str]]] = defaultdict(list)
    for start, end in outside_fences(source):
        for tag in _tags_outside_code_spans(source, start, end, tags.pattern):
            if (name := tags.name_of(tag)) is None:
                continue
            if not tag["closing"]:
                if tag["empty"] or name in VOID_TAGS:
                    elements[tag.start()] = Element(name, tag["attributes"], tag.end(), tag.end(), tag.end())
                if not tag["empty"]:
                    unclosed[name].append(tag)
            elif unclosed[name]:
                opener = unclosed[name].pop()
                elements[opener.start()] = Element(name, opener["attributes"], opener.end(), tag.start(), tag.end())
    return {start: element for start, element in elements.items() if tags.stands_as_block(source, start, element)}


def _tags_outside_code_spans(source: str, position: int, end: int, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
    runs: defaultdict[int, list[int]] = defaultdict(list)  # where the runs of backticks start, by their length
    for run in _BACKTICKS.finditer(source, position, end):
        runs[len(run[0])].append(run.start())
    line_end = -1
    while landmark := _LANDMARK.search(source, position, end):
        position = landmark.end()
        if landmark[0] == "<":
            if tag := pattern.match(source, landmark.start(), end):
                yield tag
                position = tag.end()
        elif landmark[0][0] == "`":
            if line_end < position:
                line_end = newline if (newline := source.find("\n", position, end)) >= 0 else end
            closers = runs[len(landmark[0])]
            index = bisect_left(closers, position)
            if index < len(closers) and closers[index] < line_end:
                position = closers[index] + len(landmark[0])
