"""The `where` that chose the rows of a plan, kept so that a row can be tested again."""

from dataclasses import dataclass, replace
from typing import Any

from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.query.selection import select_rows


@dataclass(frozen=True)
class Condition:
    source_id: str
    view_id: str | None
    where: str | dict[str, Any]

    async def matching(self, session: Session) -> set[str]:
        source = await session.objects.source(self.source_id)
        if source is None or source.in_trash:
            return set()
        return {row.id for row in await select_rows(session, replace(source, view_id=self.view_id), self.where)}
