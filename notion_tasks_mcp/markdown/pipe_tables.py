"""Pipe tables: of plain text for query replies and imports, and of markdown inside documents.

mistune's `table` plugin is not used, because one row of the wrong length turns its whole table into a paragraph.
"""

import re
from collections.abc import Iterable, Sequence

from notion_tasks_mcp.markdown.entities import TEMPLATE_BRACE

_BREAK = r"<[bB][rR] ?/?>"
_UNSAFE_IN_CELL = re.compile(rf"(?<!\\)(\\*+)(\||\r\n?|\n|{_BREAK}|{TEMPLATE_BRACE.pattern})")
_ESCAPE_OR_BORDER = re.compile(rf"(?<!\\)(\\*+)(\||{_BREAK}|{TEMPLATE_BRACE.pattern})")
_BORDER = re.compile(r"(?<!\\)\|")
_CODE_SPAN_OR_BORDER = re.compile(r"`[^`]*+`|(?<!\\)\|")


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A GFM table of plain text, with no padding."""
    return "\n".join((table_row(header), delimiter_row(len(header)), *map(table_row, rows)))


def table_row(cells: Iterable[str]) -> str:
    """One line of a table of plain text."""
    return _bordered(_UNSAFE_IN_CELL.sub(_escape, cell) for cell in cells)


def _escape(found: re.Match[str]) -> str:
    backslashes, unsafe = found.groups()
    return backslashes * 2 + ("<br>" if unsafe.isspace() else "\\" + unsafe)


def split_table_row(line: str) -> list[str]:
    """The plain text of each cell of a line, trimmed. The outer pipes are optional."""
    line = line.strip(" \t\r\n")
    cells: list[list[str]] = [[]]
    position = 0
    for found in _ESCAPE_OR_BORDER.finditer(line):
        backslashes, special = found.groups()
        cells[-1].append(line[position : found.start()] + backslashes[: len(backslashes) // 2])
        position = found.end()
        if len(backslashes) % 2 or special == "{":
            cells[-1].append(special)
        elif special == "|":
            cells.append([])
        else:
            cells[-1].append("\n")
    cells[-1].append(line[position:])
    return _inside_borders(["".join(cell) for cell in cells])


def delimiter_row(width: int) -> str:
    return "|" + "-|" * max(width, 1)


def join_markdown_cells(cells: Iterable[str]) -> str:
    return _bordered(cell.replace("|", "\\|") for cell in cells)


def split_markdown_cells(line: str, width: int) -> list[str]:
    """The markdown of each cell. A bare pipe in a code span is taken as text if the row is too wide otherwise."""
    line = line.strip(" \t")
    cells = _inside_borders(_BORDER.split(line))
    if len(cells) > width and "`" in line:
        borders = [found.start() for found in _CODE_SPAN_OR_BORDER.finditer(line) if found[0] == "|"]
        bounds = zip((-1, *borders), (*borders, len(line)), strict=True)
        cells = _inside_borders([line[start + 1 : end] for start, end in bounds])
    return [cell.replace("\\|", "|") for cell in cells]


def _bordered(cells: Iterable[str]) -> str:
    # A final backslash would escape the border.
    return "|" + "|".join(cell + " " if cell.endswith("\\") else cell for cell in cells) + "|"


def _inside_borders(cells: list[str]) -> list[str]:
    if len(cells) > 1 and not cells[0]:
        del cells[0]
    if len(cells) > 1 and not cells[-1]:
        del cells[-1]
    return [cell.strip(" \t") for cell in cells]
