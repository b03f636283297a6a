"""The rows of notion.comments. A comment changes no edit time, so they always come from Notion."""

from collections.abc import Collection

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import InvalidInput, counted
from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.notion.threads import comment_text, commentable, comments_on
from notion_tasks_mcp.query.workspace_reading import WorkspaceReading

# Notion lists them one page or block at a time, so this many take over eight minutes.
MAX_PLACES = 1500
_NARROWING = "as in where page = 'Launch plan', or page in (select id from notion.pages where path like 'Wiki/%')"


async def comment_rows(reading: WorkspaceReading, page_ids: Collection[str] | None, *, on_blocks: bool) -> list[Json]:
    """By the names of their columns, with the pages oldest first and each page's comments in reading order."""
    if page_ids is None:
        raise InvalidInput(f"Comments take a request for each page and block, so narrow notion.comments, {_NARROWING}.")
    _check_count(len(page_ids), on_blocks=False)
    await reading.each_of(page_ids, bodies=on_blocks)
    mirror, reader = reading.session.mirror, reading.checks.reader
    pages = [page for page in map(mirror.page, page_ids) if page and page.kind != "database"]
    places = []
    for page in sorted(pages, key=lambda page: (page.created_time or "", page.id)):
        body = mirror.body(page.id) if on_blocks else None
        blocks = body.blocks if body else await reader.trees.whole(page.id) if on_blocks else []
        places += [(page, block_id) for block_id in (None, *(block.id for block in commentable(blocks)))]
    _check_count(len(places), on_blocks=on_blocks)

    async def read(page_id: str, block_id: str | None) -> list[Json]:
        if (block_id or page_id) not in reading.comments:
            reading.comments[block_id or page_id] = await comments_on(reader, page_id, block_id)
        return reading.comments[block_id or page_id]

    listed = await each(lambda place: read(place[0].id, place[1]), places)
    rows: dict[str, Json] = {}
    for (page, block_id), comments in zip(places, listed, strict=True):
        for comment in (comment for comment in comments if comment["id"] not in rows):
            rows[comment["id"]] = {
                "id": compact(comment["id"]),
                "page": compact(page.id),
                "page_title": page.title or None,
                "block": block_id and compact(block_id),
                "thread": compact(comment["discussion_id"]),
                "author": compact(comment["created_by"]["id"]),
                "text": await comment_text(reader, comment) or None,
                "created_time": comment["created_time"],
            }
    return list(rows.values())


def _check_count(places: int, *, on_blocks: bool) -> None:
    if places > MAX_PLACES:
        advice = ", or add block is null for only the comments on the pages themselves" if on_blocks else ""
        raise InvalidInput(
            f"Those comments would take {counted(places, 'request')}, and a query may make {MAX_PLACES}. "
            f"Narrow it to fewer pages{advice}."
        )
