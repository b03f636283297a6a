"""A unified diff of lines. `difflib` finds its matches in quadratic time, so it is given ours."""

from collections.abc import Sequence
from difflib import Match, SequenceMatcher

from notion_tasks_mcp.editing.alignment import equal_in_order


class _AlignedLines(SequenceMatcher[str]):
    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__(None, old, new)
        self._runs: list[Match] = []
        for i, j in equal_in_order(old, new):
            last = self._runs[-1] if self._runs else None
            if last and (last.a + last.size, last.b + last.size) == (i, j):
                self._runs[-1] = Match(last.a, last.b, last.size + 1)
            else:
                self._runs.append(Match(i, j, 1))
        self._runs.append(Match(len(old), len(new), 0))

    def get_matching_blocks(self) -> list[Match]:
        return self._runs


def unified_lines(old: Sequence[str], new: Sequence[str], *, context: int) -> list[str]:
    """The hunks, without the two lines that name the sides."""
    lines = []
    for hunk in _AlignedLines(old, new).get_grouped_opcodes(context):
        first, last = hunk[0], hunk[-1]
        lines.append(f"@@ -{_line_range(first[1], last[2])} +{_line_range(first[3], last[4])} @@")
        for kind, old_start, old_stop, new_start, new_stop in hunk:
            if kind == "equal":
                lines += (f" {line}" for line in old[old_start:old_stop])
            else:
                lines += (f"-{line}" for line in old[old_start:old_stop])
                lines += (f"+{line}" for line in new[new_start:new_stop])
    return lines


def _line_range(start: int, stop: int) -> str:
    """An empty range is named by the line before it."""
    length = stop - start
    if length == 1:
        return str(start + 1)
    return f"{start + 1 if length else start},{length}"
