"""Changing rows with SQL."""

from anyio.to_thread import run_sync

from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import Write, action, arg
from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.drafting.changed_rows import StatementDraft
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.errors import InvalidInput, shorten
from notion_tasks_mcp.notion.objects import Source
from notion_tasks_mcp.properties.schema import best_name
from notion_tasks_mcp.query.running import STAND_INS, source_called
from notion_tasks_mcp.sql.bounded import BoundedSql


class ChangeRows(Write):
    sql: str = arg("one UPDATE, INSERT or DELETE", min_length=1, also=("query", "statement"))
    database: str | None = arg("what the table that it changes stands for", default=None, also=("dataSource", "db"))


@action(
    example={"sql": "update \"Tasks\" set Due = Due + 7, Tags = Tags + 'late' where Status != 'Done'"},
    listed="changeRows(sql) UPDATE/INSERT/DELETE; Tags=Tags+'x'",
    also=("executeSql", "execSql", "writeSql", "modifyRows", "editRows"),
)
async def change_rows(ctx: Context, args: ChangeRows) -> Plan:
    """Update, insert or delete rows with the SQL of queryDatabase, where values are computed from the rows.

    Subqueries, UPDATE … FROM and INSERT … SELECT work. Expressions see the old values.
    Due + 7 and Due + interval '1 month' keep a date's range and time. Tags + 'a' - 'b' changes a list.
    DELETE trashes, and needs a WHERE. The receipt shows values before and after. More: describe sql.
    """
    statement = await BoundedSql(ctx.shared).statement(args.sql)
    source = await _changed_source(ctx, statement.table, args.database)
    draft = Draft(ctx, dry_run=args.dry_run)
    drafting = StatementDraft(draft, statement, source, {statement.table: source})
    await {"update": drafting.update, "insert": drafting.insert, "delete": drafting.delete}[statement.verb]()
    return await run_sync(draft.finished)


async def _changed_source(ctx: Context, table: str, database: str | None) -> Source:
    if database is None:
        return await source_called(ctx, table)
    source = await ctx.names.source(database)
    is_that_database = table == database or table.lower() in STAND_INS or best_name(table, [source.title])
    if not is_that_database:  # a write must not guess which of the two is meant
        raise InvalidInput(f'The statement changes "{shorten(table)}", but database is {source.label}. Give only one.')
    return source
