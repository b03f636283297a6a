"""A database that Notion exported with no CSV, so that only the table in its page lists its columns and rows."""

from collections.abc import Iterable

from notion_tasks_mcp.document.richtext import fold, plain
from notion_tasks_mcp.folders.reading import FilePage
from notion_tasks_mcp.tables.sheet import Sheet

_TITLE_COLUMN = "Name"
_TICKS = {"☑": True, "☐": False}


def sheet_shown_by(page: FilePage, row_titles: Iterable[str]) -> Sheet | None:
    """None if the page has a table that is not of those rows. A row's own file has its values in a better form."""
    tables = [block for block in page.blocks if block.type == "table"]
    if not tables:
        return Sheet([_TITLE_COLUMN], [], [])
    header, *lines = ([plain(cell).strip() for cell in row.cells] for row in tables[0].children)
    names = [name or f"Column {number}" for number, name in enumerate(header, 1)]
    rows = [dict(zip(names, line, strict=False)) for line in lines]
    titles = {fold(title) for title in row_titles}

    def has_file(row: dict[str, str], column: str) -> bool:
        return fold(row.get(column, "")) in titles

    title = max(names, key=lambda column: sum(has_file(row, column) for row in rows))
    if len(tables) > 1 or len(set(map(fold, names))) < len(names) or not any(has_file(row, title) for row in rows):
        return None
    cells = [
        {title: row[title]} if has_file(row, title) else {name: _TICKS.get(text, text) for name, text in row.items()}
        for row in rows
    ]
    return Sheet(names, cells, [f"Row {number}" for number in range(1, len(rows) + 1)])
