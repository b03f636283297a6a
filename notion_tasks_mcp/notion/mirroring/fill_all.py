"""Filling the mirror on request, to the end, for `mirror fill`."""

from notion_tasks_mcp.errors import NotionTasksError, counted
from notion_tasks_mcp.notion.mirroring.refresh import refresh, require_intact
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.result import Result


async def fill_all(session: Session, under: str | None) -> Result:
    top = None if under is None else await session.names.find(under)
    await session.reach.root_id()
    session.mirror.file.write(lambda _: None)  # this opens the file, so that a fault shows before the long work
    await _require_file(session)
    coverage = await refresh(session, top, seconds=None, thorough=True)
    await session.mirror.purge_index()
    await _require_file(session)
    require_intact(session.api.activity)
    requests = counted(session.api.activity.requests, "request")
    held = f"{coverage.pages - coverage.unread} of {counted(coverage.pages, 'page')}"
    lines = [f"The mirror holds {held}, after {requests}."]
    if coverage.is_full:
        lines.append("It is full. Fill a part of the workspace with --under.")
    elif coverage.unread:
        lines.append("Notion refused the others, or they kept changing.")
    return Result("\n".join([*lines, *coverage.left_out, *session.notes]), coverage.data)


async def _require_file(session: Session) -> None:
    """A call makes do with memory, which would keep nothing here."""
    file = session.mirror.file
    await file.catch_up()
    if file.trouble:
        raise NotionTasksError(f"The mirror cannot be kept in {file.path}: {file.trouble}.")
