"""Refusing a workbook by a look at its XML. openpyxl reads all of its texts before the first row, which takes long."""

import io
import re
from contextlib import closing
from zipfile import ZipFile

from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.tables.sheet import LINES_AROUND, SizeSoFar

_ROW_END = re.compile(rb"</row>")
# The first group is set for a value that is the number of a shared text.
_VALUE = re.compile(rb'(?:t="s"[^<>]{0,80}><v>(\d+)|<v>\s*+[^<\s]|<is><t\b[^<>]{0,80}>\s*+[^<\s])')
_HAS_TEXT = re.compile(rb">\s*+[^<\s]")
_SHARED_TEXTS = "xl/sharedStrings.xml"


def refuse_large_sheet(data: bytes, wanted: str | None) -> None:
    """What this cannot tell for sure, it lets pass: the sheet is counted again as it is read."""
    from openpyxl.reader.excel import ExcelReader

    reader = ExcelReader(io.BytesIO(data), read_only=True, keep_links=False)
    with closing(reader.archive) as archive:
        reader.read_manifest()
        reader.read_workbook()
        sheets = [
            (sheet, link.target)
            for sheet, link in reader.parser.find_sheets()
            if link.target in reader.valid_files and "chartsheet" not in link.Type
        ]
        if wanted:
            by_number = {str(number): path for number, (_, path) in enumerate(sheets, 1)}
            path = (by_number | {fold(sheet.name): path for sheet, path in sheets}).get(fold(wanted))
        else:
            path = next((path for sheet, path in sheets if sheet.state == "visible"), None)
        if path:
            _count(archive.read(path), _blank_texts(archive), is_chosen=bool(wanted) or len(sheets) == 1)


def _blank_texts(archive: ZipFile) -> set[bytes]:
    """The numbers of the shared texts that leave a cell empty."""
    texts = archive.read(_SHARED_TEXTS).split(b"</si>") if _SHARED_TEXTS in archive.namelist() else []
    return {b"%d" % number for number, text in enumerate(texts) if not _HAS_TEXT.search(text)}


def _count(xml: bytes, blank_texts: set[bytes], *, is_chosen: bool) -> None:
    """A sheet that was not chosen is the one to be read only if its first rows look like a table."""
    size, start, wide_rows = SizeSoFar(), 0, 0
    for number, end in enumerate(_ROW_END.finditer(xml)):
        filled_cells = sum(text not in blank_texts for text in _VALUE.findall(xml, start, end.start()))
        start = end.end()
        wide_rows += filled_cells > 1
        if number == LINES_AROUND and wide_rows < 2 and not is_chosen:
            return
        size.add_line(filled_cells)
