"""One file of Notion's export as the content of a new page or row."""

from functools import partial

from anyio.to_thread import run_sync

from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.drafting.file_content import file_text, settle
from notion_tasks_mcp.folders.file_names import notion_id
from notion_tasks_mcp.folders.row_lines import RowLines
from notion_tasks_mcp.local.folder import given_path
from notion_tasks_mcp.markdown import DocumentFile, parse_file
from notion_tasks_mcp.notion.objects import Source


def is_exported_file(path: str) -> bool:
    return notion_id(given_path(path).stem) is not None


async def read_exported_file(draft: Draft, path: str, encoding: str | None, source: Source | None) -> DocumentFile:
    """For a row of `source`, the lines under its title become front matter."""
    text = await file_text(draft.session, path, encoding, draft.notes)
    values, text = RowLines(frozenset(map(fold, source.properties))).split(text) if source else ({}, text)
    document = await run_sync(partial(parse_file, text, path, keeps_newlines=True))
    document.front_matter |= values
    await settle(draft.session, path, document, draft.notes)
    return document
