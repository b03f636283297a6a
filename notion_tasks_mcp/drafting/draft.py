"""A plan in the making."""

import re

from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.changes.steps import Move
from notion_tasks_mcp.document.emoji import is_emoji
from notion_tasks_mcp.document.richtext import Json, is_writable_link
from notion_tasks_mcp.document.wire import upload_to_api
from notion_tasks_mcp.drafting.writer import Writer, page_parent, source_parent
from notion_tasks_mcp.errors import InvalidInput, shorten
from notion_tasks_mcp.notion.objects import Database, Item, ObjectKind, Page, Source
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.notion.uploads import Uploads

_IMAGE_FILE = re.compile(r"\.(png|jpe?g|gif|svg|webp|ico|heic|tiff?|bmp|avif)$", re.IGNORECASE)


def parent_json(parent: Page | Source) -> Json:
    return source_parent(parent.id) if isinstance(parent, Source) else page_parent(parent.id)


class Draft:
    def __init__(self, session: Session, *, dry_run: bool) -> None:
        self.session = session
        self.dry_run = dry_run
        self.plan = Plan()
        self.notes = self.plan.notes
        self.writer = Writer(self.plan)
        self.uploads = Uploads(session, self.plan.uploads, dry_run=dry_run)

    def finished(self) -> Plan:
        self.writer.finish()
        return self.plan

    async def picture(self, field: str, given: str | None) -> Json | None:
        """An icon or a cover from an emoji, a URL or a local image. Nothing, or an empty string, clears it."""
        if not (given := (given or "").strip()):
            return None
        if given.lower().startswith("http") and is_writable_link(given):
            return {"type": "external", "external": {"url": given}}
        if field == "icon" and is_emoji(given):
            return {"type": "emoji", "emoji": given}
        if _IMAGE_FILE.search(given):
            return upload_to_api(await self.uploads.local(given))
        emoji = "one emoji, " if field == "icon" else ""
        raise InvalidInput(f'{field} must be {emoji}an image URL or an image file, and "{shorten(given)}" is not.')

    async def holder_of(self, item: Item) -> Page | Source | None:
        """The page or data source that holds an item, past any blocks between. None at the top, or if not shared.

        Nothing can be put on the home of a wiki, so a page there counts as the wiki's, and a database has no holder.
        """
        async for above in self.session.objects.ancestors(item):
            if isinstance(above, Page | Source):
                return above
            if isinstance(above, Database) and not isinstance(item, Source):
                return await self.session.objects.wiki_of(above) if isinstance(item, Page) else None
        return None

    async def beside(self, item: Item) -> Page | Source:
        """The parent for something new that the caller gave no place for."""
        parent = await self.holder_of(item)
        if parent is None or not await self.session.reach.holds(parent):
            raise InvalidInput(f"{item.label} has no parent that can be written to. Give parent.")
        return parent

    def move_subpage(self, kind: ObjectKind, item_id: str, title: str, origin: str, to_page: str) -> None:
        """A page or database that stands in one page's body, to the end of another's."""
        move = Move(kind=kind, id=item_id, title=title, to=page_parent(to_page), origin=page_parent(origin))
        self.plan.steps.append(move)
