"""Comment threads. Notion lists them one page or block at a time, and only while they are unresolved."""

from collections.abc import Sequence
from dataclasses import dataclass

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.notion.objects import Page, is_absent
from notion_tasks_mcp.notion.session import Session


@dataclass(frozen=True)
class Thread:
    id: str
    block: Block | None
    """None for a thread on the page itself."""
    comments: list[Json]


async def threads_on(session: Session, page: Page, blocks: Sequence[Block]) -> list[Thread]:
    """The page's own threads, then those of these blocks, in reading order."""

    async def comments_on(block: Block | None) -> list[Json]:
        try:
            return await session.api.results("GET", "comments", query={"block_id": block.id if block else page.id})
        except NotionError as error:
            if block is None or not is_absent(error):  # some kinds of block cannot be asked about
                raise
            return []

    threads: dict[str, Thread] = {}
    places = [None, *blocks]
    for block, comments in zip(places, await each(comments_on, places), strict=True):
        for comment in (comment for comment in comments if "discussion_id" in comment):  # any object can be partial
            thread_id = comment["discussion_id"]
            threads.setdefault(thread_id, Thread(thread_id, block, [])).comments.append(comment)
    return list(threads.values())
