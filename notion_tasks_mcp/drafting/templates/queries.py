"""Running a template's queries, within limits."""

from collections.abc import Sequence

from notion_tasks_mcp.errors import InvalidInput, listing, shorten
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.cells import Table
from notion_tasks_mcp.query.loading import Fetch
from notion_tasks_mcp.query.running import Query
from notion_tasks_mcp.query.selection import run_sql
from notion_tasks_mcp.query.shared_rows import SharedRows

MAX_QUERY_ROWS = 5000
MAX_INNER_QUERIES = 1000
LINES_SHOWN = 3
LINES_SHOWN_WHOLE = 12


async def whole_result(session: Session, sql: str) -> Table:
    return _checked(await run_sql(session, sql, most_rows=MAX_QUERY_ROWS), sql)


def _checked(table: Table, sql: str) -> Table:
    if not table.complete or len(table.rows) > MAX_QUERY_ROWS:
        why = " ".join(table.notes) if not table.complete else f"A page takes at most {MAX_QUERY_ROWS:,} rows of one."
        raise InvalidInput(f'The result of "{shorten(sql)}" cannot be written whole. {why} Narrow the query.')
    return table


def first_lines(lines: Sequence[str]) -> list[str]:
    """The line of a receipt that shows what was generated, if anything was."""
    shown = LINES_SHOWN if len(lines) > LINES_SHOWN_WHOLE else len(lines)
    return [f"Generated: {listing((shorten(line, 80) for line in lines), shown, '; ')}"] if lines else []


class InnerQueries:
    """The queries that run once for each row of another. Together they read each database once."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._rows = SharedRows(session)
        self._results: dict[str, Table] = {}

    async def result(self, sql: str) -> Table:
        if sql not in self._results:
            if len(self._results) == MAX_INNER_QUERIES:
                raise InvalidInput(
                    f"The template needs over {MAX_INNER_QUERIES:,} inner queries. Loop over fewer rows, or compute "
                    "the values as columns of the outer query."
                )
            fetch = Fetch(most_rows=MAX_QUERY_ROWS, shared_rows=self._rows)
            table = await Query(self._session, self._rows.labels, fetch).run(sql, None)
            # A database that is too large to read whole may still be read through the query's own filter.
            self._results[sql] = _checked(table, sql) if table.complete else await whole_result(self._session, sql)
        return self._results[sql]
