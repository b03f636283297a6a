"""Wikis: databases that have a home page, and whose rows are pages at any depth."""

from dataclasses import dataclass

from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.notion.archives import Archived
from notion_tasks_mcp.notion.objects import Database, Item, Page, Source, is_absent
from notion_tasks_mcp.notion.session import Session


@dataclass(frozen=True, kw_only=True)
class Home(Page):
    """A wiki's home, as a page to read. Notion has no such page: its blocks are the children of the database."""

    wiki: Source


async def home_of(session: Session, item: Item | None) -> Home | None:
    """None unless it is a wiki's database or data source."""
    if isinstance(item, Source) and item.is_wiki:
        item = await session.objects.database(item.database_id)
    if not isinstance(item, Database) or (wiki := await session.objects.wiki_of(item)) is None:
        return None
    title = {"id": "title", "type": "title", "title": item.raw.get("title") or []}
    return Home({**item.raw, "properties": {"title": title}}, wiki=wiki)


async def page_to_read(session: Session, name: str) -> Page:
    """The page of that name, or the home of that wiki."""
    item = await session.names.page_or_wiki(name)
    page = item if isinstance(item, Page) else await home_of(session, item)
    assert page
    return page


async def home_blocks(session: Session, home: Home) -> list[Block]:
    """The whole body. Notion does not promise to list it, and the wiki's pages are worth having without it."""
    try:
        return await session.trees.whole(home.id)
    except NotionError as error:
        if not is_absent(error):
            raise
        session.notes.append(f"Notion would not list the home of the wiki {home.label}, so what it holds is missing.")
        return []


async def outermost(session: Session, pages: list[Page]) -> list[Page]:
    """Those of a wiki's pages that are not inside another. A query gives the nested ones too."""
    return [page for page in pages if not await _is_nested(session, page)]


async def top_pages(session: Session, home: Home, archived: Archived = "noticed") -> list[Page]:
    """They carry only their titles."""
    batches = session.content.rows_and_archive(home.wiki.id, (), archived).batches(None)
    return await outermost(session, [Page(row) async for rows in batches for row in rows])


async def _is_nested(session: Session, page: Page) -> bool:
    parent = page.parent
    while parent and parent[0] == "block":  # It stands in a toggle or a column, of the home or of a page.
        block = await session.objects.get(*parent)
        kind = block.raw.get("type") if block else None
        if block is None or kind in ("child_page", "child_database"):
            return kind == "child_page"
        parent = block.parent
    return parent is not None and parent[0] == "page"
