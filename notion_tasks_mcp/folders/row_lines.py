"""The lines such as `Stage: Sown` that Notion's export puts under the title of a row."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from notion_tasks_mcp.document.richtext import fold

_TITLE = re.compile(r"# [^\n]*+\n(?P<more_lines>(?:[^\n]++\n)*+)\n")
_KEY = re.compile(r"([^\n:]{1,100}+): ")
_LINE = re.compile(r"[^\n]++")


@dataclass(frozen=True)
class RowLines:
    """What is known of the database that a row's file belongs to."""

    columns: frozenset[str] = frozenset()
    """Their folded names. With none, any paragraph of such lines is taken."""
    long_values: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By the folded title of a row, its cells that have several lines, the longest first."""

    def split(self, text: str) -> tuple[dict[str, str], str]:
        """The values, and the text without their lines. With no such lines, the text comes back whole."""
        title = _TITLE.match(text)
        if title is None:
            return {}, text
        title_key = fold(title[0].removeprefix("#"))
        if title["more_lines"] and title_key not in self.long_values:  # only its table shows that they are the title's
            return {}, text
        long_values = self.long_values.get(title_key, ())
        values: dict[str, str] = {}
        position = title.end()
        while line := _LINE.match(text, position):
            key = _KEY.match(line[0])
            if key and key[1] not in values:
                start = position + key.end()
                known = (value for value in long_values if text.startswith(value, start))
                values[key[1]] = next(known, line[0][key.end() :])
                position = start + len(values[key[1]]) + 1
            elif values and self.columns:
                values[next(reversed(values))] += f"\n{line[0]}"
                position = line.end() + 1
            else:
                return {}, text
        if self.columns and self.columns.isdisjoint(map(fold, values)):
            return {}, text
        heading = title[0].rstrip("\n").replace("\n", " ")
        return values, f"{heading}\n\n{text[position:]}"
