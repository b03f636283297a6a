"""Asking search for the trash, since a row leaves no other trace when it goes there."""

from notion_tasks_mcp.api.door import Api
from notion_tasks_mcp.errors import NotionError

LATEST_FIRST = {"sort": {"timestamp": "last_edited_time", "direction": "descending"}}


async def latest_trashed(api: Api) -> list[str]:
    """The ids of up to a hundred pages, which the mirror erases as it does after any reply."""
    body = LATEST_FIRST | {"filter": {"property": "object", "value": "page", "in_trash": True}}
    try:
        reply = await api.repeatable("POST", "search", body)
    except NotionError as error:
        if error.status != 400:  # not every description of the API has that filter
            raise
        return []
    return [hit["id"] for hit in reply["results"] if hit.get("in_trash")]
