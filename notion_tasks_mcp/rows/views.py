"""A database's views and templates, and which rows a view shows in what order."""

from collections.abc import Awaitable
from dataclasses import dataclass, field, replace
from typing import TypeVar

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.richtext import Json, fold
from notion_tasks_mcp.errors import Ambiguous, InvalidInput, NotFound, NotionError, listing, shorten
from notion_tasks_mcp.ids import compact, parse_link
from notion_tasks_mcp.notion.objects import Source
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.filters import flattened
from notion_tasks_mcp.properties.schema import Schema

Answer = TypeVar("Answer")


@dataclass
class View:
    name: str = ""
    filters: list[Json] = field(default_factory=list)
    sorts: list[Json] = field(default_factory=list)


async def view_of(session: Session, schema: Schema) -> View:
    """The view that the caller named, or else one of every row."""
    if not schema.view_id:
        return View()
    raw = await session.api.get(f"views/{schema.view_id}")
    if raw.get("data_source_id") != schema.id:
        raise InvalidInput(f'The view {compact(schema.view_id)} does not show "{schema.title}". Leave out ?v=.')
    quick = [{"property": key, **test} for key, test in (raw.get("quick_filters") or {}).items() if test]
    filters = [flattened(each) for each in (raw.get("filter"), *quick) if each]
    return View(raw.get("name") or "", [f for f in filters if all(f.values())], raw.get("sorts") or [])


async def rows_in_view(session: Session, view_id: str) -> tuple[dict[str, int], bool]:
    """Each row's place, and whether that is all of them. For a view whose filter is more than a query can hold."""
    path = f"views/{view_id}/queries"
    replies = [await session.api.repeatable("POST", path, {"page_size": 100})]
    while replies[-1].get("has_more") and (cursor := replies[-1].get("next_cursor")):
        replies.append(await session.api.get(f"{path}/{replies[0]['id']}", {"start_cursor": cursor, "page_size": 100}))
    ids = [row["id"] for reply in replies for row in reply["results"]]
    complete = not any((reply.get("request_status") or {}).get("type") == "incomplete" for reply in replies)
    return {row_id: place for place, row_id in enumerate(ids)}, complete


async def unless_refused(asking: Awaitable[Answer]) -> Answer | None:
    """Notion may refuse to list views or templates, as for a wiki, and the rest is still worth having."""
    try:
        return await asking
    except NotionError as error:
        is_from_notion = bool(error.code)  # and not a page of a firewall in front of it
        if error.status not in (400, 403, 404) or not is_from_notion:
            raise
        return None


async def templates_of(session: Session, source: Source) -> list[Json]:
    replies = session.api.pages("GET", f"data_sources/{source.id}/templates")
    return [template async for reply in replies for template in reply["templates"]]


async def all_views(session: Session, database_id: str, limit: int | None = None) -> tuple[list[Json], int]:
    """A database's first views, which cost a request each, and the number of them all."""
    listed = await session.api.results("GET", "views", query={"database_id": database_id})
    return await each(lambda view: session.api.get(f"views/{view['id']}"), listed[:limit]), len(listed)


async def views_of(session: Session, source: Source, limit: int | None = None) -> tuple[list[Json], int]:
    views, count = await all_views(session, source.database_id, limit)
    own = [view for view in views if view.get("data_source_id") == source.id]
    return own, count - (len(views) - len(own))


async def views_showing(session: Session, source: Source) -> list[Json] | None:
    """Those of linked databases too. None if Notion will not list them."""
    listed = await unless_refused(session.api.results("GET", "views", query={"data_source_id": source.id}))
    if listed is None:
        return None
    views = await each(lambda view: unless_refused(session.api.get(f"views/{view['id']}")), listed)
    return [view for view in views if view]


async def through_view(session: Session, source: Source, name: str) -> Source:
    if link := parse_link(name):
        return replace(source, view_id=link.view or link.id)
    views, _ = await views_of(session, source)
    matches = [view for view in views if fold(view.get("name") or "") == fold(name)]
    if len(matches) > 1:
        raise Ambiguous(f'Several views are called "{shorten(name)}": {listing(compact(v["id"]) for v in matches)}.')
    if not matches:
        names = listing(view.get("name") or "Untitled" for view in views)
        raise NotFound(f'{source.label} has no view "{shorten(name)}". Views: {names}.')
    return replace(source, view_id=matches[0]["id"])
