"""Reading databases."""

from typing import Any, Literal

from anyio.to_thread import run_sync

from notion_tasks_mcp.actions.overview import overview
from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import LongRead, Mirrored, action, arg
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.properties.cells import Table
from notion_tasks_mcp.query.replies import table_reply
from notion_tasks_mcp.query.selection import archive_choice, read_table, read_workspace_table, run_sql
from notion_tasks_mcp.result import Result
from notion_tasks_mcp.rows.views import through_view
from notion_tasks_mcp.rows.visible_schema import schema_of
from notion_tasks_mcp.sql.clauses import is_whole_query, order_by
from notion_tasks_mcp.sql.demand import Demand
from notion_tasks_mcp.sql.workspace_tables import workspace_table

_DATABASE_NAMES = ("dataSource", "db", "table", "id", "url", "title")


class QueryDatabase(LongRead):
    database: str | None = arg("title, URL or id; a view's URL gives its rows", default=None, also=_DATABASE_NAMES)
    where: str | dict[str, Any] | None = arg("SQL condition, or Notion's filter", default=None, also=("filter",))
    sql: str | None = arg("a whole SELECT, in place of where", default=None, also=("query", "statement"))
    columns: list[str] = arg("default all", default=[], also=("properties", "fields", "select", "filterProperties"))
    sort: str | dict[str, Any] | list[Any] | None = arg('as "Due desc"', default=None, also=("orderBy", "order"))
    view: str | None = arg("a view's name", default=None)
    limit: int | None = arg("most rows to show", default=None, ge=1, also=("pageSize", "maxRows"))
    ids: bool = arg("show every row's id", default=False, also=("includeIds", "showIds"))
    archived: bool | Literal["only"] = arg('archived rows too, or "only"', default=False, also=("includeArchived",))


@action(
    example={"sql": "select Owner, count(*) from \"Tasks\" where Due < today() and Status != 'Done' group by 1"},
    listed="queryDatabase(sql) SQLite; Tags='x' tests lists",
    also=("query", "queryDataSource", "sql", "getRows", "listRows"),
)
async def query_database(ctx: Context, args: QueryDatabase) -> Result:
    """List, filter, count or join the rows of databases, as a table.

    SQL is SQLite's, with databases as tables and properties as columns; aggregates cover every row.
    Text ignores case; on a list, = tests membership; != keeps empty values. More: describe sql.
    """

    cursor = (args.cursor or "0").strip('"')
    if not (cursor.isdecimal() and len(cursor) < 10):
        raise InvalidInput("That cursor is not from queryDatabase. Repeat the call with the one that its reply gave.")
    start = int(cursor)
    table = await _table(ctx, args, Demand(start, args.limit, None if ctx.all_data else args.max_chars))
    return await run_sync(_result, table, args, start)


def _result(table: Table, args: QueryDatabase, start: int) -> Result:
    first = start - table.rows_before
    wanted = slice(first, None if args.limit is None else first + args.limit)
    data = {
        "columns": table.columns,
        "rows": [dict(zip(table.columns, row, strict=True)) for row in table.rows[wanted]],
        **({} if table.ids is None else {"ids": table.ids[wanted]}),
        "total": None if table.has_more else table.total,
        "complete": table.complete,
    }
    return Result(table_reply(table, start=start, limit=args.limit, max_chars=args.max_chars, ids=args.ids), data)


async def _table(ctx: Context, args: QueryDatabase, demand: Demand) -> Table:

    if args.sql and (args.where or args.columns or args.sort):
        raise InvalidInput("Give sql alone, or where, columns and sort without it.")
    where, archived = args.sql or args.where, archive_choice(args.archived)
    if args.database is None:
        if args.view or not (isinstance(where, str) and (args.sql or is_whole_query(where))):
            raise InvalidInput('Name the database, or give sql such as: select count(*) from "Tasks".')
        return await run_sql(ctx, where, demand=demand, archived=archived)
    if (ours := workspace_table(args.database)) and not args.view:
        sort = order_by(args.sort, ours)
        return await read_workspace_table(ctx, ours, where, columns=args.columns, sort=sort, demand=demand)
    source = await ctx.names.source(args.database)
    if args.view:
        source = await through_view(ctx, source, args.view)
    sort = order_by(args.sort, await schema_of(ctx, source))
    return await read_table(ctx, source, where, columns=args.columns, sort=sort, demand=demand, archived=archived)


class GetDatabase(Mirrored):
    database: str = arg("title, URL or id", also=_DATABASE_NAMES)


@action(
    example={"database": "Tasks"},
    listed="getDatabase(database)",
    also=("getSchema", "describeDatabase", "retrieveDatabase", "getDataSource"),
)
async def get_database(ctx: Context, args: GetDatabase) -> Result:
    """Show a database's properties, options, relations, data sources, views and templates."""
    if ours := workspace_table(args.database):
        columns = [field.name for field in (*ours.fields, *ours.extras)]
        return Result(f"{ours.id}({', '.join(columns)}). More: describe sql.", {"id": ours.id, "columns": columns})
    return Result(*await overview(ctx, await ctx.names.database(args.database)))
