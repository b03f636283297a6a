"""Which lines of a file each top-level block came from."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence

from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.markdown.block_syntax import BlockToken


def lines_of(
    blocks: Sequence[Block], made: Iterable[tuple[BlockToken, list[Block]]], body: str, first_line: int
) -> list[range]:
    """`made` has the blocks of each top-level token. Tabs and columns were gathered from several afterwards."""
    line_starts = [newline.end() for newline in re.finditer("\n", body)]
    by_block: dict[int, range] = {}
    for token, parts in made:
        start, end = token["extent"]
        last = start + max(len(body[start:end].rstrip(" \t\n")) - 1, 0)
        lines = range(first_line + bisect_right(line_starts, start), first_line + bisect_right(line_starts, last) + 1)
        by_block |= dict.fromkeys(map(id, walk(parts)), lines)
    ranges = []
    for block in blocks:
        known = [by_block[id(part)] for part in walk([block]) if id(part) in by_block]
        ranges.append(range(known[0].start, known[-1].stop))
    return _with_overlaps_joined(ranges)


def _with_overlaps_joined(ranges: list[range]) -> list[range]:
    groups: list[tuple[range, int]] = []
    for lines in ranges:
        if groups and lines.start < groups[-1][0].stop:
            joined, count = groups.pop()
            groups.append((range(joined.start, max(joined.stop, lines.stop)), count + 1))
        else:
            groups.append((lines, 1))
    return [lines for lines, count in groups for _ in range(count)]
