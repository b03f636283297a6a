"""Counting a data source's rows in one request, which only a view can do."""

from notion_tasks_mcp.api.door import Api
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.notion.trees import is_unlistable

VIEWS_TRIED = 3


async def fullest_view(api: Api, source_id: str, known: str | None, hoped_for: int) -> tuple[str | None, int]:
    """A view and its count; or None and 0. A view's filter can only lower its count, so it need not be read."""
    if known and (count := await rows_in(api, known)):
        return known, count
    best: tuple[str | None, int] = (None, 0)
    for view_id in await _views(api, source_id):
        if (count := await rows_in(api, view_id)) > best[1]:
            best = view_id, count
        if count >= hoped_for:
            break
    return best


async def rows_in(api: Api, view_id: str) -> int:
    """0 if Notion does not tell."""
    try:
        reply = await api.repeatable("POST", f"views/{view_id}/queries", {"page_size": 1})
    except NotionError as error:
        if not is_unlistable(error):
            raise
        return 0
    is_capped = (reply.get("request_status") or {}).get("type") == "incomplete"
    return 0 if is_capped else int(reply.get("total_count") or 0)


async def _views(api: Api, source_id: str) -> list[str]:
    try:
        reply = await api.get("views", {"data_source_id": source_id, "page_size": VIEWS_TRIED})
    except NotionError as error:
        if not is_unlistable(error):
            raise
        return []
    return [view["id"] for view in reply["results"]]
