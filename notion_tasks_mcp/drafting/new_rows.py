"""A table's rows as steps: into a new database, or into one that exists, where a key may find them there already."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from anyio.lowlevel import checkpoint
from anyio.to_thread import run_sync

from notion_tasks_mcp.changes.steps import Create, Upsert
from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.fitting import json_size
from notion_tasks_mcp.document.richtext import Json, RichText, plain, rich, text_from_api, text_to_api
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.drafting.page_properties import update_page
from notion_tasks_mcp.drafting.value_lines import RowLine, ValueLines
from notion_tasks_mcp.drafting.writer import NewPage, page_parent, source_parent
from notion_tasks_mcp.errors import Ambiguous, InvalidInput, NotFound, counted, listing, shorten
from notion_tasks_mcp.ids import compact, parse_link, placeholder
from notion_tasks_mcp.notion.objects import Page, Source
from notion_tasks_mcp.notion.people import People
from notion_tasks_mcp.notion.title_words import TextTest, tests_for_equal
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.properties.inputs import items_of
from notion_tasks_mcp.properties.schema import PAGE_ID, Field, Schema
from notion_tasks_mcp.properties.values import plain_value
from notion_tasks_mcp.query.selection import Where, select_rows
from notion_tasks_mcp.rows.keys import key_text
from notion_tasks_mcp.rows.page_values import ValueWriter, stored_values
from notion_tasks_mcp.rows.probes import ignores_case
from notion_tasks_mcp.rows.visible_schema import schema_of
from notion_tasks_mcp.sql.program import quoted_name
from notion_tasks_mcp.tables.columns import Column
from notion_tasks_mcp.tables.parsing import Parser, list_items
from notion_tasks_mcp.tables.sheet import Formatted, Sheet, is_empty

MAX_ROW_BYTES = 490_000
MAX_KEYS_ASKED_FOR = 40
PROBLEMS_SHOWN = 3
PROBLEMS_COUNTED = 20
ROWS_SHOWN = 5
ROWS_SHOWN_WHOLE = 10
ROWS_PREVIEWED = 10

RowKey = tuple[str, ...]


@dataclass
class Row:
    place: str
    values: dict[str, Any]
    """Plain values, by the keys that `ValueWriter` takes."""
    current: Page | None = None
    key: dict[str, str] = field(default_factory=dict)
    """In an upsert, what someone could give to another row meanwhile."""
    new_id: str = field(default_factory=placeholder)
    body: list[Block] = field(default_factory=list)


@dataclass
class RowsWritten:
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    added_lines: list[RowLine] = field(default_factory=list)
    """For the receipt, the values of the first rows."""
    updated_lines: list[RowLine] = field(default_factory=list)


async def new_database(
    draft: Draft, parent: Page, title: str, columns: list[Column], places: list[str], *, inline: bool
) -> tuple[Source, RowsWritten]:
    for column in columns:
        if column.name == "title" and column.type != "title":  # in a request, that key is the title's id
            column.name = "Title"
        if column.type == "people":
            await _look_up_people(draft, column, places)
    database_id, source_id, rich_title = placeholder(), placeholder(), text_to_api(rich(title))
    schema = {column.name: {column.type: column.config} for column in columns}
    body: Json = {"parent": page_parent(parent.id), "title": rich_title, "is_inline": inline}
    body["initial_data_source"] = {"properties": schema}
    draft.plan.steps.append(Create(kind="database", id=database_id, first_source=source_id, title=title, body=body))
    properties = {column.name: {"type": column.type, column.type: column.config} for column in columns}
    source = Source(
        {"id": source_id, "title": rich_title, "properties": properties, "parent": {"database_id": database_id}}
    )
    rows = await run_sync(_rows_of_columns, columns, places)
    return source, await write_rows(draft, source, ValueWriter(draft.session, source), rows, shown=1)


def _rows_of_columns(columns: list[Column], places: list[str]) -> list[Row]:
    return [Row(place, {c.name: c.values[index] for c in columns}) for index, place in enumerate(places)]


async def _look_up_people(draft: Draft, column: Column, places: list[str]) -> None:
    """Here, because the writer of values would search the rows of a database that does not exist yet."""
    people = People(draft.session)
    for index, value in enumerate(column.values):
        await checkpoint()
        with _naming(f"{places[index]}: {column.name}"):
            column.values[index] = [await people.find(cell_text(name)) for name in items_of(value)]


async def add_to_database(
    draft: Draft, source: Source, parser: Parser, key_names: Sequence[str], bodies: Sequence[list[Block]] = ()
) -> RowsWritten:
    source = replace(source, view_id=None)  # a key must not miss the rows that a view hides
    schema, writer = await schema_of(draft.session, source), ValueWriter(draft.session, source)
    keys = [_key_field(schema, name) for name in key_names]
    sheet = parser.sheet
    fields = {name: _field_of(schema, writer, name, keys) for name in sheet.columns}
    computed = [name for name, each in fields.items() if not each.traits.writable]
    if left_out := [name for name in computed if fields[name] not in keys]:
        draft.notes.append(f"Left out, since Notion fills them in: {listing(left_out)}.")
    rows = await run_sync(_rows_of_sheet, parser, fields)
    for row, body in zip(rows, bodies, strict=bool(bodies)):
        row.body = body
    if keys:
        draft.plan.touches.add(source.id)
        await _match(draft, source, writer, rows, fields, keys)
        await run_sync(_leave_texts_as_exported, sheet, rows, fields)
    if kept := [row.current.label for row in rows if row.current and row.body]:
        draft.notes.append(f"Rows that were there keep their bodies, which editPage changes: {listing(kept, 5)}.")
    for row in rows:
        for name in computed:
            row.values.pop(name, None)
    return await write_rows(draft, source, writer, rows)


def _leave_texts_as_exported(sheet: Sheet, rows: list[Row], fields: Mapping[str, Field]) -> None:
    """Reading a table trims its cells and takes "N/A" for empty. Neither may change a text that a cell only repeats."""
    texts = {name: each for name, each in fields.items() if each.traits.shape in ("text", "string")}
    for row, cells in zip(rows, sheet.rows, strict=True):
        if row.current is None:
            continue
        for name in texts.keys() & row.values.keys():
            held = cell_text(plain_value(row.current.value(texts[name]), {}))
            if sheet.separator:
                held = re.sub(r"\r\n?", "\n", held)
            if sheet.is_trimmed:
                held = held.strip()
            is_plain = not isinstance(cells[name], Formatted | list | Mapping)
            if is_plain and cell_text(cells[name]) == held:
                del row.values[name]


def _key_field(schema: Schema, name: str) -> Field:
    return PAGE_ID if schema.column(name) == PAGE_ID else schema.require(name)


def _field_of(schema: Schema, writer: ValueWriter, column: str, keys: list[Field]) -> Field:
    if PAGE_ID in keys and schema.column(column) == PAGE_ID:
        return PAGE_ID
    return schema.require(writer.property_named(column))


def _rows_of_sheet(parser: Parser, fields: Mapping[str, Field]) -> list[Row]:
    values = {name: _values(parser, name, each) for name, each in fields.items()}
    return [
        Row(place, {name: values[name][index] for name in given})
        for index, (place, given) in enumerate(zip(parser.sheet.places, parser.sheet.rows, strict=True))
    ]


def _values(parser: Parser, column: str, target: Field) -> list[Any]:
    values = parser.values(column, target.type, percent=target.is_percent)
    if target.type != "multi_select" or any(";" in option for option in target.options):
        return values
    return [items if isinstance(v, str) else v for v, items in zip(values, list_items(values), strict=True)]


async def _match(
    draft: Draft, source: Source, writer: ValueWriter, rows: list[Row], fields: Mapping[str, Field], keys: list[Field]
) -> None:
    """Give each row the existing one that has its key."""
    columns = {each: name for name, each in fields.items()}
    if absent := [key.name for key in keys if key not in columns]:
        raise InvalidInput(f"key is {absent[0]}, but the rows have no such column. Theirs: {listing(fields)}.")
    is_assigned = any(key.type in ("id", "unique_id") for key in keys)
    label = " and ".join(key.name for key in keys)

    def quoted(row: Row) -> str:
        return f'{label} "{shorten(", ".join(_words(row.values.get(columns[key])) for key in keys))}"'

    by_key: dict[RowKey, Row] = {}
    for row in rows:
        with _naming(row.place):
            wanted = tuple([await _given_key(writer, key, row.values.get(columns[key])) for key in keys])
        if not any(wanted):
            if not is_assigned:
                raise InvalidInput(f"{row.place} has no {label}, which is the key.")
        elif (earlier := by_key.setdefault(wanted, row)) is not row:
            raise InvalidInput(
                f"{earlier.place} and {row.place.lower()} both have {quoted(row)}. A key must be unique."
            )
    where = await _narrowing(draft, source, keys[0], [wanted[0] for wanted in by_key])
    found: dict[RowKey, list[Page]] = {}
    names = [each.name for each in columns if each.id]
    for page in await select_rows(draft.session, source, where, columns=names, archived="included"):
        found.setdefault(tuple(key_text(key.type, plain_value(page.value(key), {})) for key in keys), []).append(page)
    for wanted, row in by_key.items():
        pages = found.get(wanted, [])
        pages = [page for page in pages if not page.is_archived] or pages
        if len(pages) > 1:
            raise Ambiguous(
                f"{row.place}: {len(pages)} rows of {source.label} have {quoted(row)}: "
                f"{listing((compact(page.id) for page in pages), 3)}. Trash the extra ones, or add a column to key."
            )
        if is_assigned and not pages:
            raise NotFound(f"{row.place}: no row has {quoted(row)}. Notion assigns it, so leave it empty in a new row.")
        row.current = next(iter(pages), None)
        if not is_assigned:
            row.key = {key.name: text for key, text in zip(keys, wanted, strict=True)}
        if row.current:  # it matched, perhaps in another case, and keeps its own spelling
            row.values = {name: value for name, value in row.values.items() if fields[name] not in keys}
    if archived := [row.current.label for row in rows if row.current and row.current.is_archived]:
        draft.notes.append(f"Matched among the archived rows, where they stay: {listing(archived, 5)}.")


def _words(value: Any) -> str:
    is_rich = isinstance(value, list) and all(isinstance(item, Mapping) and "text" in item for item in value)
    return cell_text(plain_value({"rich_text": value}, {}) if is_rich else value)


async def _given_key(writer: ValueWriter, key: Field, value: Any) -> str:
    if key.traits.writable:
        return key_text(key.type, plain_value((await writer.prepare({key.name: value}))[key.name], {}))
    link = parse_link(cell_text(value)) if key == PAGE_ID else None
    return key_text(key.type, compact(link.id) if link else value)


async def _narrowing(draft: Draft, source: Source, key: Field, wanted: list[str]) -> Where:
    """A condition that every match meets, so that a few keys do not fetch a whole large database."""
    if not 0 < len(wanted) <= MAX_KEYS_ASKED_FOR or not all(wanted):
        return None
    if key.type == "number":
        return f"{quoted_name(key.name)} in ({', '.join(wanted)})"
    if not key.id or key.traits.pushdown != "text":
        return None
    groups = [tests_for_equal(text) for text in dict.fromkeys(wanted)]
    subject = {"property": key.id, "type": key.notion_type}
    if not await ignores_case(draft.session, source.id, [(subject, "".join(wanted))]):
        groups = [[(operator, text) for operator, text in tests if text.lower() == text.upper()] for tests in groups]
    if not all(groups):
        return None

    def all_of(tests: list[TextTest]) -> Json:
        return {"and": [{"property": key.name, key.notion_type: {operator: text}} for operator, text in tests]}

    return {"or": [all_of(tests) for tests in groups]}


async def write_rows(
    draft: Draft, source: Source, writer: ValueWriter, rows: list[Row], shown: int | None = None
) -> RowsWritten:
    outcome, lines = RowsWritten(), ValueLines(writer)
    if draft.dry_run:
        shown = ROWS_PREVIEWED
    elif shown is None:
        shown = ROWS_SHOWN if len(rows) > ROWS_SHOWN_WHOLE else ROWS_SHOWN_WHOLE
    for row, properties in zip(rows, await _prepared(writer, rows, dry_run=draft.dry_run), strict=True):
        await checkpoint()
        if row.current:
            changed = await update_page(draft, row.current, properties, relative=writer.relative(row.values))
            if changed and row.key:
                given = [*row.key, *map(writer.property_named, row.values)]
                unchanged = await stored_values(draft.session, row.current, (n for n in given if n not in properties))
                draft.plan.steps[-1] = Upsert(**vars(draft.plan.steps[-1]), key=row.key, unchanged=unchanged)
            (outcome.updated if changed else outcome.unchanged).append(row.current.id)
            if changed and len(outcome.updated) <= shown:
                outcome.updated_lines.append(await lines.line(row.current, properties))
        else:
            page = NewPage(_title_in(properties), row.body, properties=properties, id=row.new_id)
            step = draft.writer.create_page(page, source_parent(source.id))
            if row.key:
                step.key, step.relative = row.key, writer.relative(row.values)
            outcome.added.append(page.id)
            if len(outcome.added) <= shown:
                outcome.added_lines.append((await lines.line(None, properties)).with_body(row.body))
    draft.notes += writer.notes
    return outcome


def _title_in(properties: Json) -> RichText:
    return next((text_from_api(value["title"]) for value in properties.values() if "title" in value), ())


async def _prepared(writer: ValueWriter, rows: list[Row], *, dry_run: bool) -> list[Json]:
    """Every row's properties; or an error that names several faults, so that one more call can mend them."""
    prepared, problems, new_rows = [], [], 0
    for row in rows:
        values = {name: value for name, value in row.values.items() if row.current or not is_empty(value)}
        try:
            prepared.append(await writer.prepare(values, row.current))
            if not row.current:
                new_rows += 1
                writer.expect(row.new_id, plain(_title_in(prepared[-1])))
            if json_size(prepared[-1]) > MAX_ROW_BYTES:
                raise InvalidInput("It holds more than the 500 KB of one request. Put long text in the page.")
            if dry_run and not row.current and new_rows > ROWS_PREVIEWED:
                # A dry run only counts these, and a value in Notion's shape takes thirty times its text's memory.
                prepared[-1] = {name: value for name, value in prepared[-1].items() if "title" in value}
        except InvalidInput as error:
            problems.append((row.place, await _with_column(writer, values, row.current, error)))
            if len(problems) == PROBLEMS_COUNTED:
                break
    if problems:
        places: dict[str, str] = {}
        for place, problem in problems:
            places.setdefault(problem, place)
        lines = [f"{place}: {problem}" for problem, place in places.items()][:PROBLEMS_SHOWN]
        lines = lines if sum(map(len, lines)) < 450 else lines[:1]
        count = counted(len(problems), "row")
        total = f"At least {count}" if len(problems) == PROBLEMS_COUNTED else count
        raise InvalidInput("\n".join([*lines, f"{total} cannot be written, so none was."]))
    return prepared


async def _with_column(writer: ValueWriter, values: Mapping[str, Any], current: Page | None, error: Exception) -> str:
    """Most refusals name their property, but not those about a person or a related row."""
    if any(str(error).startswith(f"{writer.property_named(name)} ") for name in values):
        return str(error)
    for name, value in values.items():
        try:
            await writer.prepare({name: value}, current)
        except InvalidInput:
            return f"{name}: {error}"
    return str(error)


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        raise type(error)(f"{place}: {error}") from None
