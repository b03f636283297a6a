"""Copying databases, alone or inside pages."""

from collections.abc import Collection

from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.drafting.copy.copier import Copier, copy_subpage
from notion_tasks_mcp.drafting.copy.database_reading import DatabaseCopy, read_database
from notion_tasks_mcp.drafting.copy.database_writing import DatabaseWriter
from notion_tasks_mcp.drafting.copy.linked_views import copy_linked_database
from notion_tasks_mcp.drafting.page_properties import carried_properties, filled_properties
from notion_tasks_mcp.notion.ahead import with_bodies_ahead
from notion_tasks_mcp.notion.objects import Database, Page, Source


class WithDatabases:
    """A `SubpagePolicy` that copies subpages and databases alike. One serves one `Copier`.

    `into` is the data source that the copy goes into, if any.
    """

    def __init__(self, *, with_rows: bool = True, into: Source | None = None) -> None:
        self._wiki = into if into and into.is_wiki else None
        self._with_rows = with_rows
        self._writer: DatabaseWriter | None = None

    async def __call__(self, copier: Copier, block: Block) -> list[Block]:
        if block.type != "child_database":
            return await copy_subpage(copier, block, await self._values_of_subpage(copier, block))
        database = await copier.draft.session.objects.database(str(block.id))
        copy = await self.read(copier, database) if database else None
        if copy is None:
            if linked := await copy_linked_database(copier, block, self._copied_names):
                return [linked]
            copier.lose(f'the linked database "{block.words}"')
            return []
        copier.counts["database"] += 1
        return [Block(block.type, props=block.props, id=copy.id)]

    def _copied_names(self, source_id: str) -> Collection[str]:
        return self._writer.property_names(source_id) if self._writer else ()

    async def _values_of_subpage(self, copier: Copier, block: Block) -> Json:
        """A subpage has properties only in a wiki."""
        session, page_id = copier.draft.session, str(block.id)
        page = await with_bodies_ahead(session, [page_id], lambda: session.objects.page(page_id))
        if page is None or not filled_properties(page):
            return {}
        if self._wiki and not await self._is_in_copied_database(copier, page):
            return await carried_properties(copier, page, self._wiki)
        copier.lose("the property values of a subpage, which has them only in a wiki")
        return {}

    async def _is_in_copied_database(self, copier: Copier, page: Page) -> bool:
        source = await copier.draft.session.objects.source_of(page)
        return source is not None and source.id in copier.copies

    async def read(self, copier: Copier, database: Database) -> DatabaseCopy | None:
        """The copy is then put on a page as any subpage is, through the writer's `subpages`."""

        copy = await read_database(copier, database, with_rows=self._with_rows)
        if copy:
            self._writer = self._writer or DatabaseWriter(copier)
            self._writer.take(copy)
        return copy
