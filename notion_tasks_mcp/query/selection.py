"""Rows of databases, for actions: by SQL, by a `where`, or by title."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.notion.archives import Archived
from notion_tasks_mcp.notion.objects import Page, Source
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.cells import Table
from notion_tasks_mcp.properties.schema import Field, Schema
from notion_tasks_mcp.query.loading import Fetch
from notion_tasks_mcp.query.running import Query
from notion_tasks_mcp.rows.completion import conceal, with_inputs
from notion_tasks_mcp.rows.filter_objects import as_clause, checked_filter, is_filter_object
from notion_tasks_mcp.rows.labels import Labels
from notion_tasks_mcp.rows.titles import Titles
from notion_tasks_mcp.rows.visible_schema import schema_of
from notion_tasks_mcp.sql.bounded import BoundedSql
from notion_tasks_mcp.sql.clauses import is_whole_query, select_list
from notion_tasks_mcp.sql.demand import Demand

_NOT_A_CONDITION = "where must be a condition on rows, such as Status = 'Done', not a whole query or a grouping."
_SELECTS = re.compile(r"^select _id where\b|\blimit\s+\d", re.IGNORECASE)

Where = str | Mapping[str, Any] | None


def archive_choice(asked: bool | str) -> Archived:
    """From the `archived` argument of an action."""
    if asked == "only":
        return "only"
    return "included" if asked else "noticed"


async def run_sql(
    session: Session,
    sql: str,
    source: Source | None = None,
    *,
    demand: Demand | None = None,
    most_rows: int | None = None,
    archived: Archived = "noticed",
) -> Table:
    """`source` is the table meant where the SQL names only one, or none."""
    fetch = Fetch(demand, most_rows=most_rows, archived=archived)
    return await Query(session, Labels(session), fetch).run(sql, source)


async def read_table(
    session: Session,
    source: Source,
    where: Where = None,
    *,
    columns: Sequence[str] = (),
    sort: str | None = None,
    demand: Demand | None = None,
    archived: Archived = "noticed",
) -> Table:
    labels = Labels(session)
    clause, fetch = await _understood(session, labels, source, where, Fetch(demand, archived=archived))
    sql = await _as_query(session, clause, select_list(columns, await schema_of(session, source)), sort)
    return await Query(session, labels, fetch).run(sql, source)


async def read_workspace_table(
    session: Session, table: Schema, where: Where, *, columns: Sequence[str], sort: str | None, demand: Demand
) -> Table:
    """`table` is one of the `notion.` tables."""
    if isinstance(where, Mapping) and is_filter_object(where):
        raise InvalidInput(f"{table.id} takes a SQL condition as where, and not Notion's filter.")
    clause = as_clause(where) if isinstance(where, Mapping) else where
    sql = await _as_query(session, clause, select_list(columns, table), sort)
    return await Query(session, Labels(session), Fetch(demand)).run(sql or "select *", table)


async def select_rows(
    session: Session,
    source: Source,
    where: Where,
    *,
    columns: Sequence[str] | None = (),
    archived: Archived = "noticed",
    notes: list[str] | None = None,
) -> list[Page]:
    """The rows that a write will touch: all of them, or an error. None for `where` is every row.

    They come oldest first, unless the clause or a view sorts them, and carry the title and `columns` (None is all).
    What a query would say beside them, such as that archived rows are left out, is added to `notes`.
    """
    labels, schema = Labels(session), await schema_of(session, source)
    fetch = Fetch(keep=_fields(schema, columns), archived=archived)
    clause, fetch = await _understood(session, labels, source, where, fetch)
    if fetch.filter:  # as with SQL, the rows carry what chose them, so that a write can tell when that has changed
        fetch = replace(fetch, keep=list(dict.fromkeys([*(fetch.keep or ()), *_filtered_by(schema, fetch.filter)])))
    sql = await _as_query(session, clause, "_id", None)
    if is_whole_query(clause or ""):
        raise InvalidInput(_NOT_A_CONDITION)
    if where is not None and not fetch.filter and not _SELECTS.search(sql or ""):
        raise InvalidInput('where has no condition. To mean every row, write where: "true".')
    query = Query(session, labels, fetch, strict=True)
    table = await query.run(sql, source)
    if table.ids is None:
        raise InvalidInput(_NOT_A_CONDITION)
    if not table.complete:
        raise InvalidInput(f"Not every matching row could be found, so none was changed. {table.notes[-1]}")
    if notes is not None:
        notes += table.notes
    return await query.pages(table.ids)


async def rows_titled(
    session: Session, source: Source, names: Sequence[str], *, columns: Sequence[str] | None = ()
) -> list[Page]:
    """The rows with those titles, ids or URLs, in that order and each once."""
    schema = await schema_of(session, source)
    fields = _fields(schema, columns)
    titles = Titles(session, source.id, [field.id for field in with_inputs(session, schema, fields)])
    keys = [await titles.one(name, found) for name, found in (await titles.matches(names)).items()]
    pages = [titles.pages[key] for key in dict.fromkeys(keys)]
    await conceal(session, schema, fields, [page.raw for page in pages])
    return pages


def _fields(schema: Schema, columns: Sequence[str] | None) -> list[Field]:
    named = schema.fields if columns is None else map(schema.require, columns)
    return list(dict.fromkeys((schema.title_field, *named)))


def _filtered_by(schema: Schema, wanted: Json) -> list[Field]:
    if parts := wanted.get("and") or wanted.get("or"):
        return [field for part in parts for field in _filtered_by(schema, part)]
    return list(filter(None, [schema.by_id(wanted.get("property", ""))]))


async def _understood(
    session: Session, labels: Labels, source: Source, where: Where, fetch: Fetch
) -> tuple[str | None, Fetch]:
    """A `where` as a clause, or as a filter to fetch with."""
    if isinstance(where, str) and where.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            where = json.loads(where)
    if not isinstance(where, Mapping):
        return where, fetch
    if not is_filter_object(where):
        return as_clause(where), fetch
    return None, replace(fetch, filter=await checked_filter(labels, await schema_of(session, source), where))


async def _as_query(session: Session, clause: str | None, columns: str, sort: str | None) -> str | None:
    """None for a plain listing, which needs no parser."""
    if clause and is_whole_query(clause):
        return clause
    if not (clause or sort) and columns == "*":
        return None
    return await BoundedSql(session.shared).clause_as_query(clause, columns, sort)
