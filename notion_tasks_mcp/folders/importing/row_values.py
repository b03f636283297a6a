"""The cells of imported rows as the properties of a request. A value that does not fit is kept in the row's body."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from notion_tasks_mcp.document.fitting import MAX_FILE_NAME, MAX_ITEMS, json_size
from notion_tasks_mcp.document.richtext import Json, fold
from notion_tasks_mcp.document.wire import upload_to_api
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.drafting.new_rows import MAX_ROW_BYTES
from notion_tasks_mcp.errors import Ambiguous, InvalidInput, NotAllowed
from notion_tasks_mcp.folders.importing.cells import CellReader, as_words, is_links
from notion_tasks_mcp.folders.importing.nodes import DatabaseNode, PageNode
from notion_tasks_mcp.folders.linking import Linker
from notion_tasks_mcp.folders.problems import Problems
from notion_tasks_mcp.ids import is_placeholder
from notion_tasks_mcp.notion.objects import Source
from notion_tasks_mcp.properties.schema import Field, Schema
from notion_tasks_mcp.rows.value_writer import ValueWriter
from notion_tasks_mcp.tables.parsing import Parser, Spelling
from notion_tasks_mcp.tables.sheet import Sheet, is_empty

UNFIT = "Values that do not fit their property are kept in the row's body"
COMPUTED = "Values of properties that Notion fills in are kept in the row's body"


def planned_source(database: DatabaseNode) -> Source:
    """As it will be once it is created."""
    properties = {name: {"type": next(iter(held)), **held} for name, held in database.definitions.items()}
    return Source({"id": database.source_id, "title": [{"plain_text": database.title}], "properties": properties})


def fit_to_schema(schema: Schema, rows: Sequence[PageNode], table: DatabaseNode | None) -> None:
    """For rows that go into a database that exists: their cells by its names, and the rest among their `values`."""
    fields = {fold(field.name): field for field in schema.fields}
    if table:
        _read_columns(table, fields)
    for row in rows:
        if table:
            del row.cells[table.columns[0]]
        given, row.cells, row.page.values = row.cells | row.page.values, {}, {}
        for key, value in given.items():
            field = fields.get(fold(key))
            if field and field.type == "title" and not is_empty(value):
                _retitle(row, str(as_words(value)))
            elif field and field.name not in row.cells:
                row.cells[field.name] = value
            elif not is_empty(value):
                row.page.values[key] = value


def _retitle(row: PageNode, title: str) -> None:
    if row.page.heading and fold(title) != fold(row.title):
        row.page.blocks.insert(0, row.page.heading)
        row.page.heading = None
    row.page.title = title


def _read_columns(table: DatabaseNode, fields: dict[str, Field]) -> None:
    """One date or number may be ambiguous where its whole column is not."""
    places = [row.title for row in table.rows]
    parser = Parser(Sheet(table.columns, [row.cells for row in table.rows], places, [], table.separator), Spelling())
    for name in table.columns[1:]:
        if field := fields.get(fold(name)):
            try:
                values = parser.values(name, field.type, percent=field.is_percent)
            except Ambiguous:
                continue
            for row, value in zip(table.rows, values, strict=True):
                row.cells[name] = value


class RowValues:
    """For the rows of one data source."""

    def __init__(
        self, draft: Draft, source: Source, schema: Schema, linker: Linker, cells: CellReader, problems: Problems
    ) -> None:
        self._schema = schema
        self._linker = linker
        self._cells = cells
        self._problems = problems
        # The writer would look for the other end of a relation, which may not exist yet.
        unborn = {field.name for field in schema.fields if is_placeholder(field.target or "")}
        properties = {name: held for name, held in source.properties.items() if name not in unborn}
        self.writer = ValueWriter(draft.session, Source(source.raw | {"properties": properties}))

    async def prepare(self, row: PageNode, table: PurePosixPath) -> None:
        """`table` is the CSV that its cells came from, to which paths in them may be relative."""
        room = MAX_ROW_BYTES
        for name, value in row.cells.items():
            field = self._schema.require(name)
            if is_empty(value):
                continue
            if not field.traits.writable:
                self._keep(row, name, value, COMPUTED, name)
                continue
            try:
                prepared = await self._property(row, field, value, table)
                if json_size(prepared) > room:
                    raise InvalidInput(f"{name} is past the 500 KB of one request.")
            except (InvalidInput, NotAllowed) as error:
                self._keep(row, name, value, UNFIT, str(error))
            else:
                room -= json_size(prepared)
                row.properties |= prepared
        row.cells = {}

    def _keep(self, row: PageNode, name: str, value: Any, problem: str, cause: str) -> None:
        row.page.values[name] = value
        self._problems.add(problem, row.path, cause)

    async def _property(self, row: PageNode, field: Field, value: Any, table: PurePosixPath) -> Json:
        if field.type == "relation":
            row.links[field.name] = await self._related(row, field, value)
            return {}
        if field.type == "files":
            return await self._files(row, field, value, table)
        return await self.writer.prepare({field.name: as_words(value)})

    async def _related(self, row: PageNode, field: Field, value: Any) -> list[str]:
        """The rows that can be found, among the imported ones first. The others are kept in the body."""
        links = self._cells.links(row, value, field.target)
        is_plain_text = isinstance(value, str) and not is_links(value) and not any(link.row for link in links)
        if is_plain_text and (ids := await self._existing(field, value)):  # whole, since a title may hold a comma
            return ids
        found = [[link.row.id] if link.row else await self._existing(field, [link.name]) for link in links]
        if missing := [link for link, ids in zip(links, found, strict=True) if not ids]:
            cause = f'{field.name} has no one row "{missing[0].title or missing[0].name}"'
            self._keep(row, field.name, [link.name for link in missing], UNFIT, cause)
        return list(dict.fromkeys(row_id for ids in found for row_id in ids))

    async def _existing(self, field: Field, names: str | list[str]) -> list[str]:
        if is_placeholder(str(field.target)):
            return []
        try:
            prepared = await self.writer.prepare({field.name: names})
        except (InvalidInput, NotAllowed):
            return []
        return [entry["id"] for entry in prepared[field.name]["relation"]]

    async def _files(self, row: PageNode, field: Field, value: Any, table: PurePosixPath) -> Json:
        entries: list[Json] = []
        unusable: list[str] = []
        for item in self._cells.files(row, value, table):
            if len(entries) == MAX_ITEMS:
                unusable.append(str(item))
            elif isinstance(item, str):
                try:
                    entries += (await self.writer.prepare({field.name: [item]}))[field.name]["files"]
                except InvalidInput:
                    unusable.append(item)
            elif upload := await self._linker.upload(row.path, item):
                entries.append({"name": item.name[-MAX_FILE_NAME:], **upload_to_api(upload)})
            else:
                unusable.append(item.name)
        if unusable:
            self._keep(row, field.name, unusable, UNFIT, f'{field.name} cannot hold "{unusable[0]}"')
        return {field.name: {"files": entries}} if entries else {}
