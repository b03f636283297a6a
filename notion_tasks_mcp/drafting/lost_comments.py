"""Naming the comments that stay behind when a block is rebuilt, since its copy has a new id."""

from collections.abc import Sequence

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.blocks import SUBPAGES, Block, walk
from notion_tasks_mcp.document.richtext import Json, plain, text_from_api
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.errors import NotionError, counted, listing, shorten
from notion_tasks_mcp.notion.objects import is_absent
from notion_tasks_mcp.result import Lasting

# Notion lists comments one block at a time.
MAX_CHECKED = 12
_WITHOUT_COMMENTS = (*SUBPAGES, "column_list", "column")


def rebuilt_among(removed: Sequence[Block], written: Sequence[Block]) -> list[Block]:
    """The removed blocks that are written again: carried over by an edit, or retyped with the same words."""
    new = list(walk(written, mirrors=False))
    ids, words = {block.id for block in new}, {block.words for block in new if block.words}
    return [
        block
        for block in walk(removed, mirrors=False)
        if (block.id in ids or block.words in words) and block.type not in _WITHOUT_COMMENTS
    ]


async def note_lost_comments(draft: Draft, rebuilt: Sequence[Block]) -> None:
    checked = rebuilt[:MAX_CHECKED]
    found = await each(lambda block: _comments_on(draft, block), checked)
    lost = []
    for block, comments in zip(checked, found, strict=True):
        for comment in comments or ():
            said = plain(await draft.session.reach.concealed(text_from_api(comment.get("rich_text"))))
            lost.append(f'"{shorten(said, 40)}" on "{shorten(block.words or block.type, 30)}"')
    if lost:
        draft.notes.append(Lasting(f"Rebuilding loses {counted(len(lost), 'comment')}: {listing(lost, 5, '; ')}."))
    examined = {id(block) for block, comments in zip(checked, found, strict=True) if comments is not None}
    if unchecked := [f'"{shorten(block.words or block.type, 30)}"' for block in rebuilt if id(block) not in examined]:
        blocks, names = counted(len(unchecked), "rebuilt block"), listing(unchecked, 2, "; ")
        draft.notes.append(f"Any comments on {blocks} stay behind, unexamined: {names}.")


async def _comments_on(draft: Draft, block: Block) -> list[Json] | None:
    """None if Notion will not say, as when the integration may not read comments."""
    try:
        return await draft.session.api.results("GET", "comments", query={"block_id": str(block.id)})
    except NotionError as error:
        if is_absent(error) or error.status == 403:
            return None
        raise
