"""The properties of the databases that an import creates: relations, files, and the rest as in any table."""

from collections.abc import Sequence
from typing import Any

from anyio.to_thread import run_sync

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.folders.importing.cells import CellReader, as_words, is_links
from notion_tasks_mcp.folders.importing.nodes import DatabaseNode
from notion_tasks_mcp.folders.importing.table_rows import ABOUT_TABLES
from notion_tasks_mcp.folders.problems import Problems
from notion_tasks_mcp.ids import parse_id
from notion_tasks_mcp.properties.definitions import relation_settings
from notion_tasks_mcp.properties.exported_links import exported_links
from notion_tasks_mcp.tables.columns import typed_columns
from notion_tasks_mcp.tables.parsing import Parser, Spelling
from notion_tasks_mcp.tables.sheet import Sheet, is_empty

TITLES_AS_RELATION = "Columns that hold only titles of imported rows became relations"


async def define_properties(draft: Draft, database: DatabaseNode, cells: CellReader, problems: Problems) -> None:
    """Fills in its definitions, and turns each cell into a plain value of its property's type."""
    _rename_reserved_column(database)
    special: Json = {}
    for name in database.columns[1:]:
        if target := await _related_source(draft, database, name, cells):
            special[name] = {"relation": relation_settings(target, None)}
        elif await run_sync(_has_files, database, name, cells):
            special[name] = {"files": {}}
    plain = await run_sync(_typed, database, [name for name in database.columns if name not in special], problems)
    for name in (name for name, definition in special.items() if "relation" in definition):
        if not any(is_links(row.cells.get(name)) for row in database.rows):
            problems.add(TITLES_AS_RELATION, database.path, name)
    database.definitions = {name: (plain | special)[name] for name in database.columns}


def _rename_reserved_column(database: DatabaseNode) -> None:
    """In a request, the key `title` is the id of the title."""
    if "title" in database.columns[1:]:
        database.columns[database.columns.index("title")] = "Title"
        for row in database.rows:
            row.cells["Title"] = row.cells.pop("title", None)


async def _related_source(draft: Draft, database: DatabaseNode, column: str, cells: CellReader) -> str | None:
    """The data source that a column links to: an imported one, or else one that is still where the export found it."""
    filled = [(row, row.cells[column]) for row in database.rows if not is_empty(row.cells.get(column))]
    if imported := await run_sync(cells.linked_source, filled):
        return imported
    if not (filled and all(exported_links(value) for _, value in filled)):
        return None
    exported = exported_links(filled[0][1])
    page = await draft.session.objects.page(str(parse_id(exported[0].id)))
    source = await draft.session.objects.source_of(page) if page and not page.in_trash else None
    return source.id if source and await draft.session.reach.holds(source) else None


def _has_files(database: DatabaseNode, column: str, cells: CellReader) -> bool:
    return any(cells.has_local_file(row, row.cells.get(column), database.path) for row in database.rows)


def _typed(database: DatabaseNode, names: Sequence[str], problems: Problems) -> Json:
    records: list[dict[str, Any]] = [{name: as_words(row.cells.get(name)) for name in names} for row in database.rows]
    places = [f"Row {number}" for number in range(1, len(records) + 1)]
    parser = Parser(Sheet(list(names), records, places, separator=database.separator), Spelling())
    columns = typed_columns(parser, {names[0]: "title"})
    for column in columns:
        for row, value in zip(database.rows, column.values, strict=True):
            row.cells[column.name] = value
    for note in parser.notes:
        problems.add(ABOUT_TABLES, database.path, note)
    return {column.name: {column.type: column.config} for column in columns}
