"""The `where` that chose the rows of a plan, kept so that a row can be tested again."""

from dataclasses import dataclass, replace
from typing import Any

from notion_tasks_mcp.notion.objects import Source
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.query.changing import RowChange, changed_rows
from notion_tasks_mcp.query.selection import select_rows


@dataclass(frozen=True)
class Queries:
    """What it takes to run the queries of an UPDATE or a DELETE again."""

    tables: dict[str, tuple[str, str | None]]
    """Each name's data source and view, since a title may come to mean another."""
    computing: str | None
    """Gives each row's id and new values. None if they cannot be worked out again."""
    columns: list[str]


@dataclass(frozen=True)
class Condition:
    source_id: str
    view_id: str | None
    where: str | dict[str, Any]
    queries: Queries | None = None
    """Set for a statement of SQL. `where` is then a whole query, which gives the ids of the rows."""

    async def matching(self, session: Session) -> set[str]:
        if self.queries:
            return set(await self._rows(session, str(self.where), []))
        source = await _live_source(session, self.source_id, self.view_id)
        return {row.id for row in await select_rows(session, source, self.where)} if source else set()

    async def changes(self, session: Session) -> dict[str, RowChange]:
        """By row, what an UPDATE would write now."""
        if not (self.queries and self.queries.computing):
            return {}
        return await self._rows(session, self.queries.computing, self.queries.columns)

    async def _rows(self, session: Session, sql: str, columns: list[str]) -> dict[str, RowChange]:
        assert self.queries
        source = await _live_source(session, self.source_id, self.view_id)
        tables = {name: await _live_source(session, *place) for name, place in self.queries.tables.items()}
        sources = {name: each for name, each in tables.items() if each}
        if source is None or len(sources) < len(tables):
            return {}
        return {row.page.id: row for row in (await changed_rows(session, sql, source, columns, sources)).rows}


async def _live_source(session: Session, source_id: str, view_id: str | None) -> Source | None:
    source = await session.objects.source(source_id)
    if source is None or source.in_trash or not await session.reach.holds(source):
        return None
    return replace(source, view_id=view_id)
