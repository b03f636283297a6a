"""Which line of `:::` or `///` ends which container, found in one pass that skips code."""

import re

from notion_tasks_mcp.markdown.patterns import CONTAINER_FENCE, LIST_MARKER
from notion_tasks_mcp.markdown.tag_pairs import outside_fences

KIND = r"\{?\.?(?:callout-)?(?P<fence_kind>[A-Za-z][\w-]*+)(?![.:/])"
"""The word after the fence. With a dot it is a name in code, as in mkdocstrings' `::: garden.beds`."""
_FENCE_LINE = re.compile(
    rf"^(?:[ \t]|{LIST_MARKER})*+(?P<fence>{CONTAINER_FENCE})[ \t]*+(?:$|{KIND})",
    re.MULTILINE,
)


def find_closing_fences(source: str) -> dict[int, int]:
    """For the position of each opening fence that is closed, the start of the line that closes it."""
    closers: dict[int, int] = {}
    unclosed: dict[str, list[re.Match[str]]] = {":": [], "/": []}
    for start, end in outside_fences(source):
        for line in _FENCE_LINE.finditer(source, start, end):
            openers = unclosed[line["fence"][0]]
            if line["fence_kind"]:
                openers.append(line)
            elif openers:
                closers[openers.pop().start("fence")] = line.start()
    return closers
