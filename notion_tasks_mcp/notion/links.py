"""What an id or a URL stands for, including a view and the database behind a linked one."""

from collections.abc import Callable
from dataclasses import replace

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.api.door import Api
from notion_tasks_mcp.api.failures import SHARING_HINT
from notion_tasks_mcp.errors import Ambiguous, InvalidInput, NotFound, NotionError, listing
from notion_tasks_mcp.ids import Link, compact
from notion_tasks_mcp.notion.objects import Database, Item, ObjectKind, Objects, Page, Source
from notion_tasks_mcp.notion.reach import Reach

VIEWS_READ = 25
_KINDS: dict[str, tuple[ObjectKind, ...]] = {
    "page": ("page", "database", "data_source"),
    "database": ("database", "data_source", "page"),
}


class Links:
    """Whatever it returns is within the root."""

    def __init__(self, api: Api, objects: Objects, reach: Reach, note: Callable[[str], None]) -> None:
        self._api = api
        self._objects = objects
        self._reach = reach
        self._note = note

    async def item(self, link: Link, prefer: str | None) -> Item:
        """A linked database that Notion will not retrieve is given as its block."""
        if link.view == link.id:
            return await self._shown_by(link.id)
        for kind in _KINDS["database" if link.view else prefer or "page"]:
            if item := await self._objects.get(kind, link.id):
                await self._reach.require(item)
                return await self._through_view(item, link.view) if link.view and not item.in_trash else item
        if block := await self._objects.get("block", link.id):
            await self._reach.require(block)
            if is_linked(block):
                return block
            async for above in self._objects.ancestors(block):
                if isinstance(above, Page):
                    raise InvalidInput(f"{compact(link.id)} is a block, on the page {above.label} {compact(above.id)}.")
        raise NotFound(f"No page or database {compact(link.id)} can be seen with this token. {SHARING_HINT}")

    async def only_source(self, item: Item) -> Source:
        """The one data source of a database, or the one that a linked database shows."""
        if isinstance(item, Source):
            return item
        if not isinstance(item, Database) or not item.sources:
            return await self.behind(item, None)
        if len(item.sources) > 1:
            choices = listing((f"{s['name']} {compact(s['id'])}" for s in item.sources), separator="; ")
            raise Ambiguous(f"{item.label} has several data sources. Name one by id: {choices}")
        source = await self._objects.source(item.sources[0]["id"])
        if source is None:
            raise NotFound(f"{item.label} is a linked view, or its data is not shared. Name the original database.")
        return await self._reach.require(source)

    async def behind(self, linked: Item, view_id: str | None) -> Source:
        """Only its views tell which data source a linked database shows."""
        if view_id:
            return await self._shown_by(view_id)
        view_ids = await self._view_ids(linked.id)
        views = await each(lambda listed: self._objects.get("view", listed), view_ids[:VIEWS_READ])
        source_ids = dict.fromkeys(filter(None, (view.raw.get("data_source_id") for view in views if view)))
        if not source_ids:
            raise NotFound(
                f"{compact(linked.id)} is a linked database whose source Notion does not tell, or its data is not "
                "shared. Name the original database, or give the URL of one of its views."
            )
        if len(source_ids) > 1 or len(view_ids) > VIEWS_READ:
            raise Ambiguous(
                f"{compact(linked.id)} is a linked database that may show several data sources. "
                f"Name one by id: {listing(map(compact, source_ids))}"
            )
        source = await self._original(next(iter(source_ids)), linked.id)
        filtered = [view.id for view in views if view and (view.raw.get("filter") or view.raw.get("quick_filters"))]
        if filtered:
            addresses = listing((f"view://{compact(view_id)}" for view_id in filtered), 3)
            self._note(f"This is all of {source.label}. The linked database filters it: name {addresses} for that.")
        return source

    async def _view_ids(self, database_id: str) -> list[str]:
        try:
            views = await self._api.results("GET", "views", query={"database_id": database_id})
        except NotionError as error:
            if error.status not in (400, 403, 404):
                raise
            return []
        return [view["id"] for view in views]

    async def _shown_by(self, view_id: str) -> Source:
        view = await self._objects.get("view", view_id)
        if view is None:
            raise NotFound(f"No view {compact(view_id)} can be seen with this token. {SHARING_HINT}")
        if not view.raw.get("data_source_id"):
            raise InvalidInput(f"The view {compact(view_id)} shows no one data source. Name a database.")
        return replace(await self._original(view.raw["data_source_id"], view_id), view_id=view_id)

    async def _original(self, source_id: str, shown_in: str) -> Source:
        source = await self._objects.source(source_id)
        if source is None:
            raise NotFound(f"{compact(shown_in)} shows a database that this token cannot see. {SHARING_HINT}")
        return await self._reach.require(source)

    async def _through_view(self, item: Item, view_id: str) -> Item:
        if not isinstance(item, Database) or is_linked(item):
            return item
        if len(item.sources) == 1:
            return replace(await self.only_source(item), view_id=view_id)
        view = await self._api.get(f"views/{view_id}")
        source = await self._objects.source(view["data_source_id"]) if view.get("data_source_id") else None
        return replace(await self._reach.require(source), view_id=view_id) if source else item


def is_linked(item: Item) -> bool:
    """Notion gives a linked database without data sources, or only as a block."""
    return not item.sources if isinstance(item, Database) else item.raw.get("type") == "child_database"
