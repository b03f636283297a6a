"""Tables inside markdown and HTML."""

import re
from collections.abc import Iterator
from dataclasses import replace

from notion_tasks_mcp.document.blocks import walk
from notion_tasks_mcp.document.richtext import RichText, Span, plain, rich
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.markdown import inline_markdown, parse_html, parse_inline, split_table_row
from notion_tasks_mcp.tables.layout import Layout, sheet_of
from notion_tasks_mcp.tables.sheet import Formatted, Line, Sheet, check_size

_RULE = re.compile(r"(?=.*\|)(?=.*-)[-|:+ \t]+")
_INNER_RULE = re.compile(r"\|?[ :]*+---++[ :]*+([|+][ :]*+---++[ :]*+)++\|?")
# A lone asterisk, underscore or dollar sign is left alone: in a table of data it is seldom markup.
_MARKUP = re.compile(r"\*\*.*\*\*|~~.*~~|`.*`|\]\(|<https?:|\\[*_`~\[\]<$]|\A\*[^*]+\*\Z|&(amp|lt|gt|nbsp);", re.DOTALL)
_LONGEST_WITH_MARKUP = 5000


def pipe_tables(text: str) -> list[list[Line]]:
    """Each table's lines, without the prose around it."""
    if "|" not in text:
        return []
    lines = [line.lstrip(" \t>") for line in text.split("\n")]
    tables = list(_ruled_tables(lines))
    written = [(number, line.rstrip()) for number, line in enumerate(lines, 1) if line.strip()]
    if not tables and written and all(line[0] == line[-1] == "|" for _, line in written):
        return [_split(written)]
    return tables


def _ruled_tables(lines: list[str]) -> Iterator[list[Line]]:
    def starts_table(index: int) -> bool:
        return index + 1 < len(lines) and "|" in lines[index] and _RULE.fullmatch(lines[index + 1]) is not None

    index = 0
    while index < len(lines):
        if not starts_table(index) or _RULE.fullmatch(lines[index]):
            index += 1
            continue
        table = [(index + 1, lines[index])]
        index += 2
        # Rows that go on after a blank line still belong to it.
        while index < len(lines) and ("|" in lines[index] or not lines[index].strip()):
            follows_blank = lines[index] and not lines[index - 1].strip()
            if follows_blank and (starts_table(index) or lines[index][0] != "|"):
                break
            if lines[index].strip() and not _INNER_RULE.fullmatch(lines[index].strip()):
                table.append((index + 1, lines[index]))
            index += 1
        yield _split(table)


def _split(lines: list[tuple[int, str]]) -> list[Line]:
    check_size(len(lines) - 1, 1)
    return [(number, _cells(line)) for number, line in lines]


def _cells(line: str) -> list[str]:
    return [_cell(parse_inline(cell)) if _has_markup(cell) else cell for cell in split_table_row(line)]


def _has_markup(text: str) -> bool:
    return len(text) <= _LONGEST_WITH_MARKUP and _MARKUP.search(text) is not None


def _cell(spans: RichText) -> str:
    spans = tuple(replace(span, mention=None) for span in spans)
    return plain(spans) if all(span == Span(span.text) for span in spans) else Formatted(spans)


def markdown_cell(text: str) -> str:
    """Plain text, escaped only where reading it back would take it for markup."""
    return inline_markdown(rich(text)) if _has_markup(text) else text


def html_tables(text: str) -> list[list[Line]]:
    tables = (block for block in walk(parse_html(text).blocks) if block.type == "table")
    return [[(n, list(map(_cell, row.cells))) for n, row in enumerate(table.children, 1)] for table in tables]


def read_one_of(tables: list[list[Line]], layout: Layout, noun: str) -> Sheet:
    wanted = layout.sheet or "1"
    if wanted not in map(str, range(1, len(tables) + 1)):
        raise InvalidInput(f"sheet must be the number of one of the text's tables, 1 to {len(tables)}.")
    sheet = sheet_of(tables[int(wanted) - 1], layout, noun=noun, framed=True)
    if len(tables) > 1 and not layout.sheet:
        sheet.notes.append(f"The text holds {len(tables)} tables, and only the first was read; sheet: 2 is the next.")
    return sheet
