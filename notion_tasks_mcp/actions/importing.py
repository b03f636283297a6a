"""Importing a table as a new database, and adding rows to one that exists."""

from functools import partial
from typing import Any, Literal, Self

from anyio.to_thread import run_sync
from pydantic import model_validator

from notion_tasks_mcp.actions.placed import Placed
from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import Write, action, arg
from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.drafting.content import look_up, read_content, run_queries, upload_local_files
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.drafting.exported_relations import restore_relation
from notion_tasks_mcp.drafting.new_rows import add_to_database, new_database
from notion_tasks_mcp.drafting.placing import find_spot
from notion_tasks_mcp.drafting.templates.arguments import BODY
from notion_tasks_mcp.drafting.value_lines import with_rest
from notion_tasks_mcp.editing.reconcile import resolve_references
from notion_tasks_mcp.errors import InvalidInput, counted, listing
from notion_tasks_mcp.folders.file_names import ALL_ROWS, notion_id, title_from_name
from notion_tasks_mcp.folders.front_matter import as_code_block
from notion_tasks_mcp.ids import compact, url_of
from notion_tasks_mcp.local.folder import Folder, given_path
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.query.selection import run_sql
from notion_tasks_mcp.tables.columns import typed_columns
from notion_tasks_mcp.tables.layout import Layout
from notion_tasks_mcp.tables.parsing import Parser, Spelling
from notion_tasks_mcp.tables.reading import read_file, read_given
from notion_tasks_mcp.tables.sheet import MAX_BYTES, MAX_ROWS, Sheet, check_size

TYPES_SHOWN = 30
_TABLE_NAMES = ("csv", "tsv", "markdown", "content", "text", "json")


class FromTable(Write):
    """The arguments of an action that reads a table."""

    table: str | list[Any] | dict[str, Any] | None = arg("markdown, CSV, TSV or JSON", default=None, also=_TABLE_NAMES)
    file: str | None = arg("one of those or .xlsx, under --files", default=None, also=("path", "filePath"))
    encoding: str | None = arg("of file; default: detected", default=None, also=("charset",))
    sheet: str | None = arg("name or number; default the first", default=None, also=("worksheet", "tab"))
    header: int | None = arg("its line, if not found; 0 for none", default=None, ge=0, also=("headerRow", "headerLine"))
    date_order: Literal["dmy", "mdy"] | None = arg("dmy or mdy, for 03/04/2027", default=None)
    decimal: Literal[".", ","] | None = arg('"." or ",", for 1,234', default=None, also=("decimalMark",))


class ImportTable(FromTable, Placed):
    parent: str = arg("a page", also=("parentPage", "page", "under", "in"))
    title: str | None = arg("default: the file's name", default=None, also=("name", "databaseTitle"))
    types: dict[str, Any] = arg(
        'overrides: {"Zip":"text","Task":"title","Size":{"type":"select","options":["S","M"]}}',
        default={},
        also=("schema", "properties", "columnTypes"),
    )
    inline: bool = arg("show it inside the page", default=False, also=("isInline",))

    @classmethod
    def rearranged(cls, given: dict[str, Any]) -> dict[str, Any]:
        rows = next((key for key in ("rows", "data", "records") if key in given), None)
        if rows and "table" not in given:
            header = given.pop("columns", None) or given.pop("headers", None)
            given["table"] = {"columns": header, "rows": given.pop(rows)} if header else given.pop(rows)
        return given

    @model_validator(mode="after")
    def _one_table(self) -> Self:
        if (self.table is None) == (self.file is None):
            raise ValueError("Give either table or file")
        if not (self.title or "").strip() and not self.file:
            raise ValueError("title is missing")
        return self


@action(
    example={"parent": "Garden", "title": "Seeds", "table": "Name,Sown,Price\nDill,2027-03-04,$2.50"},
    listed="importTable(parent,title,table:CSV)",
    also=("import", "importCsv", "importDatabase", "tableToDatabase"),
)
async def import_table(ctx: Context, args: ImportTable) -> Plan:
    """Create a database from a table, inferring each column's type.

    A column whose dates or numbers can be read two ways is named and kept as text. dryRun shows the types first.
    """
    stem = given_path(args.file).stem.removesuffix(ALL_ROWS) if args.file else ""
    is_exported = notion_id(stem) is not None
    parser = _parser(await _read(ctx, args, args.table), args)
    if not parser.sheet.columns:
        raise InvalidInput("The table is empty.")
    columns = await run_sync(partial(typed_columns, parser, args.types, title_is_first=is_exported))
    parent = await ctx.names.find(args.parent, prefer="page")
    if not isinstance(parent, Page):
        raise InvalidInput(f"{parent.label} is a database. addRows adds a table to it; importTable needs a page.")
    draft = Draft(ctx, dry_run=args.dry_run)
    spot = await find_spot(draft, parent, args.place)
    draft.notes += [*parser.notes, *parser.sheet.notes]
    for column in columns:
        if column.links:
            await restore_relation(draft, column)
    title = (args.title or "").strip() or (title_from_name(stem) if is_exported else given_path(args.file or "").stem)
    source, outcome = await new_database(draft, parent, title, columns, parser.sheet.places, inline=args.inline)
    size = counted(len(outcome.added), "row")
    draft.plan.say("create", f'database "{title}" ({compact(source.database_id)}) in {parent.label}: {size}.')
    if spot:
        draft.plan.say("", spot.put_new_database(source.database_id, title))
    draft.plan.say("", f"Types: {listing((f'{column.name} {column.label}' for column in columns), TYPES_SHOWN)}.")
    draft.plan.show(with_rest(outcome.added_lines, len(outcome.added)))
    draft.plan.data |= {
        "id": source.database_id,
        "url": url_of(source.database_id),
        "dataSourceId": source.id,
        "types": {column.name: column.type for column in columns},
        "ids": outcome.added,
    }
    return await run_sync(draft.finished)


class AddRows(FromTable):
    database: str = arg(also=("dataSource", "db", "parent", "to", "into"))
    rows: list[dict[str, Any] | list[Any] | str] | str | None = arg(
        "objects of plain values; a key markdown is the row's body",
        default=None,
        also=("data", "records", "items", "values", "properties", "pages"),
    )
    sql: str | None = arg("a SELECT whose columns are named as the properties", default=None, also=("query",))
    key: list[str] = arg(
        "one or more properties: rows that match are updated, and empty cells clear",
        default=[],
        also=("upsertKey", "matchOn", "match", "on", "uniqueKey"),
    )

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(given is not None for given in (self.rows, self.table, self.file, self.sql)) != 1:
            raise ValueError("Give one of rows, table, file and sql")
        return self


@action(
    example={"database": "Tasks", "rows": [{"Name": "Sow dill", "Due": "2027-03-04", "Tags": ["herb"]}], "key": "Name"},
    listed="addRows(database,rows,key?)",
    also=("addRow", "createRows", "createRow", "insertRows", "upsertRows", "upsert", "appendRows"),
)
async def add_rows(ctx: Context, args: AddRows) -> Plan:
    """Add rows to a database from objects, a table, a file or a query; with key, update those already there.

    Every row is checked before the first is written.
    """
    source = await ctx.names.source(args.database)
    draft = Draft(ctx, dry_run=args.dry_run)
    bodies: list[list[Block]] = []
    if args.sql is not None:
        sheet = await _queried(ctx, args.sql)
    elif args.rows == []:
        raise InvalidInput("rows is empty.")
    else:
        known = frozenset(map(fold, source.properties))
        rows = await run_sync(_all_unwrapped, args.rows, known) if isinstance(args.rows, list) else args.rows
        if isinstance(rows, list) and BODY not in known and any(isinstance(r, dict) and BODY in r for r in rows):
            rows, bodies = await _without_bodies(draft, rows)
        sheet = await _read(ctx, args, rows or args.table or "", known)
    parser = _parser(sheet, args)
    if bodies and len(bodies) != len(sheet.rows):
        raise InvalidInput("Where rows have a markdown body, each must be an object with at least one value.")
    outcome = await add_to_database(draft, source, parser, args.key, bodies)
    draft.notes += [*parser.notes, *sheet.notes]
    added, updated, unchanged = outcome.added, outcome.updated, outcome.unchanged
    if added:
        only = f" ({compact(added[0])})" if len(added) == 1 else ""
        draft.plan.say("add", f"{counted(len(added), 'row')}{only} to {source.label}.")
        draft.plan.show(with_rest(outcome.added_lines, len(added)))
    if updated:
        draft.plan.say("update", f"{counted(len(updated), 'row')}{'' if added else f' of {source.label}'}.")
        draft.plan.show(with_rest(outcome.updated_lines, len(updated)))
    if unchanged or not sheet.rows:
        draft.plan.say("", f"{counted(len(unchanged), 'row')} unchanged." if unchanged else "There are no rows to add.")
    draft.plan.data |= {"ids": added, "added": len(added), "updated": len(updated), "unchanged": len(unchanged)}
    if len(added) == 1:
        draft.plan.data["id"] = added[0]
    return await run_sync(draft.finished)


async def _without_bodies(draft: Draft, rows: list[Any]) -> tuple[list[Any], list[list[Block]]]:
    """The rows' values, and the blocks of each one's body."""
    values, bodies = [], []
    for number, row in enumerate(rows, 1):
        markdown = (row.get(BODY) or "") if isinstance(row, dict) else None
        if not isinstance(markdown, str):
            raise InvalidInput(f"Row {number} must be an object, and its markdown text.")
        parsed = await read_content(draft, markdown)
        blocks = [as_code_block(parsed.front_matter), *parsed.blocks] if parsed.front_matter else parsed.blocks
        resolve_references(blocks, {})
        await run_queries(draft, blocks)
        await look_up(draft, blocks)
        await upload_local_files(draft, blocks)
        values.append({name: value for name, value in row.items() if name != BODY})
        bodies.append(blocks)
    return values, bodies


def _all_unwrapped(rows: list[Any], known: frozenset[str]) -> list[Any]:
    return [_unwrapped(row, known) for row in rows]


def _unwrapped(row: Any, known: frozenset[str]) -> Any:
    """A row may come as createPage or Notion's API takes it: its values under one key, perhaps beside a title."""
    for key in ("properties", "values", "fields"):
        inner = row.get(key) if isinstance(row, dict) and key not in known else None
        if isinstance(inner, dict) and row.keys().isdisjoint(inner):
            return {name: value for name, value in row.items() if name != key} | inner
    return row


async def _read(ctx: Context, args: FromTable, given: Any, known: frozenset[str] = frozenset()) -> Sheet:
    layout = Layout(args.header, args.sheet, known)
    if args.file is None:
        return await run_sync(read_given, given, layout)
    data = await run_sync(Folder(ctx.settings.files).read, args.file, MAX_BYTES)
    return await run_sync(read_file, data, args.file, layout, args.encoding)


async def _queried(ctx: Context, sql: str) -> Sheet:
    table = await run_sql(ctx, sql, most_rows=MAX_ROWS)
    if not table.complete:
        raise InvalidInput(f"The query's result is not whole, so no row was added. {' '.join(table.notes)}")
    check_size(len(table.rows), len(table.columns))
    records = await run_sync(table.records)
    return Sheet(table.columns, records, [f"Row {n}" for n in range(1, len(table.rows) + 1)], table.notes)


def _parser(sheet: Sheet, args: FromTable) -> Parser:
    return Parser(sheet, Spelling(args.date_order, args.decimal))
