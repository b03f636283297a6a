"""Comment threads. Notion lists them one page or block at a time, and only while they are unresolved."""

from collections.abc import Sequence
from dataclasses import dataclass

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.blocks import SUBPAGES, Block, walk
from notion_tasks_mcp.document.richtext import Json, plain, text_from_api
from notion_tasks_mcp.errors import NotionError, counted
from notion_tasks_mcp.notion.objects import Page, is_absent
from notion_tasks_mcp.notion.session import Session


@dataclass(frozen=True)
class Thread:
    id: str
    block: Block | None
    """None for a thread on the page itself."""
    comments: list[Json]


def commentable(blocks: Sequence[Block]) -> list[Block]:
    """At every depth."""
    return [block for block in walk(blocks, mirrors=False) if block.type not in (*SUBPAGES, "column_list", "column")]


async def comments_on(session: Session, page_id: str, block_id: str | None) -> list[Json]:
    """With no block, those on the page itself."""
    try:
        listed = await session.api.results("GET", "comments", query={"block_id": block_id or page_id})
    except NotionError as error:
        if block_id is None or not is_absent(error):  # some kinds of block cannot be asked about
            raise
        return []
    return [comment for comment in listed if "discussion_id" in comment]  # any object can be partial


async def shown_words(session: Session, comment: Json) -> str:
    return plain(await session.reach.concealed(text_from_api(comment["rich_text"])))


async def comment_text(session: Session, comment: Json) -> str:
    text = await shown_words(session, comment)
    attachments = comment.get("attachments")
    return f"{text} ({counted(len(attachments), 'attachment')})" if attachments else text


async def threads_on(session: Session, page: Page, blocks: Sequence[Block]) -> list[Thread]:
    """The page's own threads, then those of these blocks, in reading order."""
    threads: dict[str, Thread] = {}
    places = [None, *blocks]
    listed = await each(lambda block: comments_on(session, page.id, block.id if block else None), places)
    for block, comments in zip(places, listed, strict=True):
        for comment in comments:
            thread_id = comment["discussion_id"]
            threads.setdefault(thread_id, Thread(thread_id, block, [])).comments.append(comment)
    return list(threads.values())
