"""The rows and values that an UPDATE, INSERT or DELETE comes to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from notion_tasks_mcp.document.rewording import reworded
from notion_tasks_mcp.document.richtext import plain, rich, text_from_api, text_to_api
from notion_tasks_mcp.errors import Ambiguous, InvalidInput, counted, shorten
from notion_tasks_mcp.notion.objects import Page, Source
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.cells import Table, cell_text
from notion_tasks_mcp.properties.schema import Field, Schema
from notion_tasks_mcp.properties.values import body_of
from notion_tasks_mcp.query.loading import Fetch
from notion_tasks_mcp.query.running import Query
from notion_tasks_mcp.rows.completion import whole_copy
from notion_tasks_mcp.rows.labels import Labels
from notion_tasks_mcp.rows.visible_schema import schema_of
from notion_tasks_mcp.sql.program import Assignment, Destination


@dataclass
class RowChange:
    page: Page
    values: dict[str, Any]
    """Plain values, by the keys that `ValueWriter` takes."""


@dataclass
class RowChanges:
    rows: list[RowChange]
    assignments: list[Assignment]
    reads_other_rows: bool
    sources: dict[str, Source]
    """What each of the statement's tables stood for."""
    notes: list[str]


def assigned_fields(schema: Schema, columns: Sequence[str]) -> tuple[Field, ...]:
    fields = tuple(schema.column(name) or schema.require(name) for name in columns)
    for place, field in enumerate(fields):
        if not (field.id and field.traits.writable):
            raise InvalidInput(f"{field.name} is read-only: Notion fills it in. Leave it out.")
        if field in fields[:place]:
            raise InvalidInput(f"{field.name} is given twice.")
    return fields


async def changed_rows(
    session: Session, sql: str, source: Source, columns: Sequence[str], sources: Mapping[str, Source]
) -> RowChanges:
    """`sql` gives the id of a row of `source`, and then a value for each of `columns`."""
    schema = await schema_of(session, source)
    fields = assigned_fields(schema, columns)
    fetch = Fetch(keep=list(dict.fromkeys((schema.title_field, *fields))), keep_from=source.id)
    query = Query(session, Labels(session), fetch, strict=True, sources=sources)
    table = _whole(await query.run(sql, None, Destination(fields, has_ids=True)))
    matched = [cells for cells in table.rows if cells[0] is not None]
    first_match = {cells[0]: cells for cells in reversed(matched)}
    ids = list(dict.fromkeys(cells[0] for cells in matched))
    pages = dict(zip(ids, await query.pages(ids), strict=True))
    if contested := next((cells[0] for cells in matched if cells != first_match[cells[0]]), None):
        raise Ambiguous(
            f'"{shorten(pages[contested].title, 40)}" matches several rows of FROM, which give it different values. '
            "Narrow the WHERE, or choose with a subquery such as (select max(…) from …). No row was changed."
        )
    assignments = query.program.assignments
    rows = [
        RowChange(page, await _values(session, schema, page, assignments, first_match[key][1:]))
        for key, page in pages.items()
    ]
    return RowChanges(rows, assignments, query.program.reads_other_rows, query.sources, table.notes)


async def new_rows(
    session: Session, sql: str, source: Source, columns: Sequence[str], sources: Mapping[str, Source], most_rows: int
) -> Table:
    """With its columns named as the properties. Without `columns`, the query names them."""
    schema = await schema_of(session, source)
    fields = assigned_fields(schema, columns)
    query = Query(session, Labels(session), Fetch(most_rows=most_rows), strict=True, sources=sources)
    table = _whole(await query.run(sql, None, Destination(fields, has_ids=False)))
    if fields and len(fields) != len(table.columns):
        named, given = counted(len(fields), "property", "properties"), counted(len(table.columns), "value")
        raise InvalidInput(f"The INSERT names {named}, but gives {given} for each row.")
    table.columns = [field.name for field in fields or assigned_fields(schema, table.columns)]
    return table


def _whole(table: Table) -> Table:
    if not table.complete:
        raise InvalidInput(f"Not every row could be read, so none was changed. {table.notes[-1]}")
    return table


async def _values(
    session: Session, schema: Schema, page: Page, assignments: list[Assignment], cells: list[Any]
) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for assignment, cell in zip(assignments, cells, strict=True):
        if assignment.key in values:  # as in Tags + 'a' + 'b'
            cell = f"{cell_text(values[assignment.key])}, {cell_text(cell)}"
        elif cell and assignment.reads_itself and assignment.field.traits.shape == "text":
            cell = await _with_formatting(session, schema, page, assignment.field, cell_text(cell))
        values[assignment.key] = cell
    return values


async def _with_formatting(session: Session, schema: Schema, page: Page, field: Field, text: str) -> Any:
    """SQL sees only the words of a text, so the styles, links and mentions that it had are put back."""
    old = text_from_api(body_of(field.of(await whole_copy(session, schema, [field], page))))
    words = plain(old)
    return text if text == words or old == rich(words) else text_to_api(reworded(old, text))
