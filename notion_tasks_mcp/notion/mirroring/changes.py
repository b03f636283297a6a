"""Following Notion's search, which lists the latest edit first, to learn which pages are new or have changed.

The mirror keeps three marks. Search has been read without a break from `followed_since` to `followed_until`, so a page
that was checked in that time needs no other check. At `listed_at` it was last read to its end.
"""

import math
from contextlib import aclosing
from datetime import datetime

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.mirror.records import is_settled
from notion_tasks_mcp.notion.mirroring.trash import LATEST_FIRST
from notion_tasks_mcp.notion.session import Session

# How far behind an edit the index is allowed to be. What takes longer is found when every page is checked.
LAG_SECONDS = 300


async def follow_search(session: Session, began: float, *, to_the_end: bool, most_requests: float = math.inf) -> None:
    """`began` is a tick of the timeline. The hits reach the mirror as every reply does."""
    mirror = session.mirror
    until = mirror.mark("followed_until")
    losses = mirror.file.losses
    has_caught_up = has_ended = False
    requests = 0
    async with aclosing(session.api.pages("POST", "search", LATEST_FIRST)) as replies:
        async for reply in replies:
            requests += 1
            hits = [hit for hit in reply["results"] if "parent" in hit]
            await session.witness.admit_hits(mirror)
            await mirror.file.catch_up()
            await _check_databases(session, hits)
            has_ended = not reply.get("has_more")
            is_capped = (reply.get("request_status") or {}).get("type") == "incomplete"
            is_past_the_mark = until is not None and bool(hits) and _edited_at(hits[-1]) < until - LAG_SECONDS
            has_caught_up = is_past_the_mark or (has_ended and not is_capped)
            has_enough = not to_the_end and (has_caught_up or until is None)
            if has_enough or requests >= most_requests:
                break
    if mirror.file.losses != losses:  # the marks would vouch for hits that are gone
        return
    began_at = began + session.api.timeline.skew
    if until is None or not has_caught_up:
        mirror.set_mark("followed_since", began_at)
    mirror.set_mark("followed_until", began_at)
    if has_ended:
        mirror.set_mark("listed_at", began_at)


async def _check_databases(session: Session, hits: list[Json]) -> None:
    """Search gives data sources. If one has changed, its database may have a new title or place."""
    changed = []
    for source in (hit for hit in hits if hit["object"] == "data_source"):
        database = session.mirror.page(source["parent"].get("database_id", ""))
        if database and database.body_at and not is_settled(source["last_edited_time"], database.checked_at):
            changed.append(database.id)
    await each(session.objects.database, changed)


def _edited_at(hit: Json) -> float:
    return datetime.fromisoformat(hit["last_edited_time"]).timestamp()
