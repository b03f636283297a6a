"""CSV and its kin, with any of the usual separators."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.tables.formula_guard import unguarded
from notion_tasks_mcp.tables.layout import Layout, sheet_of
from notion_tasks_mcp.tables.sheet import MAX_BYTES, WIDEST_LINE, Line, Sheet, too_large

_SEPARATORS = "\t;,|"  # on a tie the earlier wins, since a comma may be a decimal mark
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_LINE = re.compile(r"[^\n]+\n?|\n")
_SAMPLE_ROWS = 200
_SAMPLE_CHARS = 500_000
_RULE = re.compile(r"[-=+]{3,}")


def read_delimited(text: str, layout: Layout) -> Sheet:
    # The default is less than a Notion property holds.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    declared = _DECLARED.match(text)
    text = "\n" + text[declared.end() :] if declared else text
    separator = declared[1] if declared else max(_SEPARATORS, key=lambda each: _fit(text[:_SAMPLE_CHARS], each))
    errors = []
    for source, options in _attempts(text, separator):
        try:
            sheet = sheet_of(_lines(source, separator, options), layout, noun="Line")
        except csv.Error as error:
            errors.append(error)
        else:
            sheet.separator = separator
            return sheet
    raise InvalidInput(
        f"Line {errors[0]} has a quotation mark that is not closed, or text after a closing one. "
        'Put the whole cell in quotation marks, and double those inside it ("").'
    )


def _attempts(text: str, separator: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Ways to read the text, strictest first."""
    yield text, {}
    yield re.sub(rf'" +(?={re.escape(separator)}|$)', '"', text, flags=re.MULTILINE), {}
    if '\\"' in text:
        yield text, {"escapechar": "\\"}
    # Where tabs or bars part the cells, a quotation mark is often just a character.
    if separator in "\t|":
        yield text, {"quoting": csv.QUOTE_NONE}


def _lines(text: str, separator: str, options: dict[str, Any]) -> Iterator[Line]:
    lines = (found[0] for found in _LINE.finditer(text))  # a StringIO would copy it at four bytes a character
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True, **options)
    number = 1
    try:
        for cells in reader:
            if len(cells) > WIDEST_LINE:
                raise too_large()
            underlines_header = number < 4 and cells and all(_RULE.fullmatch(cell.strip()) for cell in cells)
            if not underlines_header:
                yield number, [unguarded(cell.strip()) for cell in cells] if any(cells) else []
            number = reader.line_num + 1
    except csv.Error:
        raise csv.Error(number) from None


def _fit(sample: str, separator: str) -> tuple[float, bool]:
    """How evenly it parts the lines. `csv.Sniffer` is misled by titles, decimal commas and single columns."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        reader = csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True)
        rows += islice(filter(None, reader), _SAMPLE_ROWS)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return (0.2 if separator == "," else 0), False
    width, count = widths.most_common(1)[0]
    # Cutting through quoted cells leaves their quotation marks behind.
    is_clean = not any(cell.count('"') % 2 for row in rows for cell in row)
    return (count + widths.total()) / (2 * len(rows)) + 0.01 * min(width, 3), is_clean
