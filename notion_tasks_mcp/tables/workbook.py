"""Excel workbooks."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from itertools import islice
from typing import Any

from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.errors import InvalidInput, NotionTasksError, listing, shorten
from notion_tasks_mcp.properties.numbers import UNITS, Amount
from notion_tasks_mcp.tables.layout import Layout, sheet_of
from notion_tasks_mcp.tables.sheet import MAX_CELLS, Line, Sheet, Verbatim, filled, too_large
from notion_tasks_mcp.tables.workbook_marks import Marks
from notion_tasks_mcp.tables.workbook_size import refuse_large_sheet

MAX_UNPACKED_BYTES = 64 * 2**20
_MAX_SLOTS = 10 * MAX_CELLS
"""Empty cells count too: one stray cell far to the right makes its row that wide."""
_UNCOMPUTED = re.compile(rb"(?:</f>|<f\b[^<>]*/>)\s*(?:<v\s*/>|<v></v>)?\s*</c>")
_HYPERLINK = re.compile(r'=HYPERLINK\(\s*+(?:"(?P<address>[^"]*+)"\s*+(?:,\s*+"(?P<label>[^"]*+)"\s*+\)\Z|[,)]))?')
_STRICT = b"purl.oclc.org/ooxml/spreadsheetml"
_LOCALE_TAG = re.compile(r"\[\$([^\]-]*)[^\]]*\]")
_NOT_A_WORKBOOK = "The file is not a readable .xlsx workbook. Save it as .xlsx or CSV, with no password."


def read_workbook(data: bytes, layout: Layout) -> Sheet:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that are not read anyway
            return _read(data, layout)
    except NotionTasksError:
        raise
    except Exception as error:  # a damaged file can fail anywhere in zipfile, the XML parser or openpyxl
        raise InvalidInput(_NOT_A_WORKBOOK) from error


def _read(data: bytes, layout: Layout) -> Sheet:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        # zipfile yields no more of a member than its stated size.
        parts = archive.infolist()
        if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            raise InvalidInput(f"The workbook unpacks to over {MAX_UNPACKED_BYTES >> 20} MiB. Save one sheet as CSV.")
        if "xl/workbook.xml" in archive.namelist() and _STRICT in archive.read("xl/workbook.xml"):
            raise InvalidInput('The workbook was saved as "Strict Open XML". Save it as an ordinary .xlsx, or as CSV.')
        refuse_large_sheet(data, layout.sheet)
    from openpyxl import load_workbook

    book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    name, others = _chosen(book.worksheets, layout.sheet)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        path = book[name]._worksheet_path  # type: ignore[attr-defined]
        marks, xml = Marks(archive, path), archive.read(path)
    needs_formulas = b"HYPERLINK(" in xml or _UNCOMPUTED.search(xml)
    formulas = load_workbook(io.BytesIO(data), read_only=True, keep_links=False)[name] if needs_formulas else None
    uncomputed: list[str] = []
    lines = _with_formulas(book[name], formulas, marks, uncomputed) if formulas else _lines(book[name])
    sheet = sheet_of(marks.applied(lines), layout, noun="Row", grid=True)
    sheet.notes += marks.notes
    if others:
        sheet.notes.append(f'Only the sheet "{name}" was read; sheet names another: {listing(others, 8)}.')
    if uncomputed:
        sheet.notes.append(
            f"Formulas with no saved result are kept as text: {listing(uncomputed, 3)}. "
            "Saving the file in a spreadsheet program computes them."
        )
    return sheet


def _chosen(worksheets: list[Any], wanted: str | None) -> tuple[str, list[str]]:
    """The sheet to read; and, unless the caller chose it, the others that hold anything."""
    names = [worksheet.title for worksheet in worksheets]
    if wanted:
        numbered = {str(number): name for number, name in enumerate(names, 1)}
        if found := (numbered | {fold(name): name for name in names}).get(fold(wanted)):
            return found, []
        raise InvalidInput(f'The workbook has no sheet "{shorten(wanted)}". Sheets: {listing(names)}.')
    tops = {each.title: [filled(cells) for _, cells in islice(_lines(each), 50)] for each in worksheets}

    def promise(worksheet: Any) -> tuple[bool, bool, bool]:
        top = tops[worksheet.title]
        return any(top), worksheet.sheet_state == "visible", sum(len(cells) > 1 for cells in top) > 1

    best = max(worksheets, key=promise).title
    return best, [name for name in names if name != best and any(tops[name])]


def _rows(worksheet: Any) -> Iterator[Any]:
    worksheet.reset_dimensions()  # the stated ones are often wrong
    slots = 0
    for row in worksheet.iter_rows():
        if (slots := slots + len(row) + 1) > _MAX_SLOTS:
            raise too_large()
        yield row


def _lines(worksheet: Any) -> Iterator[Line]:
    for number, row in enumerate(_rows(worksheet), 1):
        yield number, _trimmed(list(map(_value, row)))


def _with_formulas(worksheet: Any, formulas: Any, marks: Marks, uncomputed: list[str]) -> Iterator[Line]:
    """A formula tells what its result does not: a link's address, or anything at all if no result was saved."""
    for number, (row, written) in enumerate(zip(_rows(worksheet), _rows(formulas), strict=True), 1):
        cells = list(map(_value, row))
        for index, source in enumerate(written):
            if source.data_type != "f":
                continue
            formula = str(getattr(source.value, "text", source.value))
            link = _HYPERLINK.match(formula)
            if link and (label := cells[index] or link["label"]):
                cells[index] = marks.linked(label, link["address"] or formula)
            elif cells[index] is None and row[index].data_type == "n":
                cells[index] = Verbatim(formula)
                uncomputed.append(source.coordinate)
        yield number, _trimmed(cells)


def _trimmed(cells: list[Any]) -> list[Any]:
    while cells and cells[-1] is None:
        cells.pop()
    return cells


def _number_format(cell: Any) -> str:
    try:
        return cell.number_format or ""
    except (IndexError, TypeError):  # a style that the workbook never defines, which Excel shows as General
        return ""


def _value(cell: Any) -> Any:
    value = cell.value
    if value is None:
        return None
    if isinstance(value, str):
        return value.replace("_x000D_", "").strip()
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds").removesuffix("T00:00:00")
    if isinstance(value, time):
        return value.isoformat(timespec="seconds" if value.second else "minutes")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if type(value) not in (int, float):
        return value if isinstance(value, bool) else str(value)
    shape = _LOCALE_TAG.sub(r"\1", _number_format(cell))
    if re.fullmatch("00+", shape) and value == int(value):
        return f"{int(value):0{len(shape)}}"
    number = value if isinstance(value, int) else float(f"{value:.15g}")  # as Excel shows it
    unit = next((unit for sign, unit in UNITS.items() if sign in shape), None)
    return Amount(number, unit) if unit else number
