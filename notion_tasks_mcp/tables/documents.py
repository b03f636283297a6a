"""Tables inside markdown and HTML."""

import re
from collections.abc import Iterator
from dataclasses import replace

from notion_tasks_mcp.document.blocks import walk
from notion_tasks_mcp.document.richtext import RichText, Span, plain, rich
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.markdown import inline_markdown, parse_html, parse_inline, split_table_row
from notion_tasks_mcp.markdown.limits import check_length
from notion_tasks_mcp.tables.layout import Layout, sheet_of
from notion_tasks_mcp.tables.sheet import (
    MOST_LINES,
    WIDEST_LINE,
    Formatted,
    Line,
    Sheet,
    SizeSoFar,
    check_size,
    too_large,
)

_RULE = re.compile(r"(?=.*\|)(?=.*-)[-|:+ \t]+")
_INNER_RULE = re.compile(r"\|?[ :]*+---++[ :]*+([|+][ :]*+---++[ :]*+)++\|?")
# A lone asterisk, underscore or dollar sign is left alone: in a table of data it is seldom markup.
_MARKUP = re.compile(r"\*\*.*\*\*|~~.*~~|`.*`|\]\(|<https?:|\\[*_`~\[\]<$]|\A\*[^*]+\*\Z|&(amp|lt|gt|nbsp);", re.DOTALL)
_LONGEST_WITH_MARKUP = 5000
_TABLE_TAG = re.compile(r"<table\b", re.IGNORECASE)
_ROW_TAG = re.compile(r"<tr\b", re.IGNORECASE)
_ROW_WITH_TEXT = re.compile(r">\s*+[^<\s&]")


def pipe_tables(text: str) -> list[list[Line]]:
    """Each table's lines, without the prose around it."""
    if "|" not in text:
        return []
    if text.count("\n") > MOST_LINES:
        raise too_large()
    lines = [line.lstrip(" \t>") for line in text.split("\n")]
    tables = list(_ruled_tables(lines))
    is_all_bordered = all(line[0] == line.rstrip()[-1] == "|" for line in lines if line.strip())
    if not tables and is_all_bordered:
        return [_split([(number, line.rstrip()) for number, line in enumerate(lines, 1) if line.strip()])]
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
                check_size(len(table) - 1, 1)
            index += 1
        yield _split(table)


def _split(lines: list[tuple[int, str]]) -> list[Line]:
    check_size(len(lines) - 1, 1)
    size = SizeSoFar()
    for _, line in lines:  # counting is ten times as quick as parsing
        cells = line.replace("\\|", "x").split("|", WIDEST_LINE)
        if len(cells) > WIDEST_LINE:
            raise too_large()
        size.add_line(sum(1 for cell in cells if cell.strip()))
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


def html_tables(text: str, layout: Layout) -> list[list[Line]]:
    check_length(text)
    _refuse_long_html_table(text, layout.sheet or "1")
    tables = (block for block in walk(parse_html(text).blocks) if block.type == "table")
    return [[(n, list(map(_cell, row.cells))) for n, row in enumerate(table.children, 1)] for table in tables]


def _refuse_long_html_table(text: str, wanted: str) -> None:
    """Parsing HTML takes seconds for each megabyte, so the rows are counted first."""
    tables = {str(number): table for number, table in enumerate(_TABLE_TAG.split(text)[1:], 1)}
    size = SizeSoFar()
    for row in _ROW_TAG.split(tables.get(wanted, "")):
        size.add_line(1 if _ROW_WITH_TEXT.search(row) else 0)


def read_one_of(tables: list[list[Line]], layout: Layout, noun: str) -> Sheet:
    wanted = layout.sheet or "1"
    if wanted not in map(str, range(1, len(tables) + 1)):
        raise InvalidInput(f"sheet must be the number of one of the text's tables, 1 to {len(tables)}.")
    sheet = sheet_of(tables[int(wanted) - 1], layout, noun=noun, framed=True)
    if len(tables) > 1 and not layout.sheet:
        sheet.notes.append(f"The text holds {len(tables)} tables, and only the first was read; sheet: 2 is the next.")
    return sheet
