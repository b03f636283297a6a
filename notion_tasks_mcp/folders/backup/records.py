"""Reading one page or database for a backup, straight from Notion: nothing comes from a stored copy."""

from collections.abc import AsyncGenerator
from typing import Literal

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.blocks import SUBPAGES
from notion_tasks_mcp.document.richtext import Json, text_from_api
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.folders.backup.format import Record, SavedSource, blocks_in, mention_in, original_of
from notion_tasks_mcp.folders.backup.gaps import Gaps
from notion_tasks_mcp.notion.content import LiveContent
from notion_tasks_mcp.notion.objects import Database, Item, Page, Source, is_absent
from notion_tasks_mcp.notion.reach import HIDDEN_TITLE
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.notion.trees import MAX_DEPTH
from notion_tasks_mcp.properties.schema import Schema
from notion_tasks_mcp.rows.completion import complete, conceal
from notion_tasks_mcp.rows.views import all_views, templates_of, unless_refused
from notion_tasks_mcp.rows.visible_schema import schema_of, schema_of_page

Comments = Literal["all", "pages", "none"]

REFUSED = "Not in the backup, as Notion would not give it"
OUTSIDE_THE_ROOT = "Not in the backup, as it draws on what is outside the root"
_TAKE_NO_COMMENTS = (*SUBPAGES, "column_list", "column")


def commentable(record: Record) -> list[Json]:
    return [block for block in blocks_in(record.blocks, mirrors=False) if block.get("type") not in _TAKE_NO_COMMENTS]


class RecordReader:
    def __init__(self, session: Session, comments: Comments, gaps: Gaps) -> None:
        self._session = session
        self._api = session.api
        self._comments = comments
        self._gaps = gaps

    async def page(self, page: Page) -> Record:
        """Its values are as they were given: see `with_whole_values`."""
        record = Record(page.raw)
        await self._read_body(record)
        return record

    async def with_whole_values(self, page: Page) -> Page:
        await self._make_whole(await schema_of_page(self._session, page), [page.raw])
        return page

    async def database(self, item: Item) -> Record:
        """Without its rows. `item` is its block if Notion will not retrieve it."""
        record = Record(item.raw)
        sources = await self._session.objects.own_sources(item) if isinstance(item, Database) else []
        record.data_sources = [await self._source(source) for source in sources]
        record.views = await self._views(record)
        if not (sources or record.views):
            self._gaps.add(REFUSED, f'what the linked or unshared database "{record.title}" shows')
        if any(source.is_wiki for source in sources):
            await self._read_body(record)
        return record

    async def rows(self, source_id: str) -> AsyncGenerator[list[Page], None]:
        """A batch at a time, with whole values. Archived rows and the nested pages of a wiki are among them."""
        source = await self._session.objects.source(source_id)
        assert source
        schema = await schema_of(self._session, source)
        content = LiveContent(self._api, self._session.shared.cache)
        reader = content.rows_and_archive(source.id, [field.id for field in schema.fields], "included")
        async for batch in reader.batches(None):
            await self._make_whole(schema, batch)
            yield list(map(Page, batch))
        if not reader.complete:
            self._gaps.add(REFUSED, f"the rows of {source.label} past 10,000 that were created in one minute")
        if reader.is_archive_closed:
            self._gaps.add(REFUSED, f"any archived rows of {source.label}")

    async def conceal(self, record: Record) -> None:
        """Under `--root`, hides the titles of outside pages, in mentions and in the bare titles that repeat them."""
        reach = self._session.reach
        if not reach.confined:
            return
        for run in filter(mention_in, record.parts()):
            if await reach.outside_mentions([text_from_api([run])]):
                run.update(plain_text=HIDDEN_TITLE, href=None)
        for block in (block for block in blocks_in(record.blocks) if block.get("type") in SUBPAGES):
            if subpage := await self._session.objects.page_or_database(block["id"]):
                block[block["type"]]["title"] = subpage.title
        titles = {source.data_source["id"]: Source(source.data_source).title for source in record.data_sources}
        for listed in record.object.get("data_sources") or ():
            listed["name"] = titles.get(listed["id"], HIDDEN_TITLE)

    async def _make_whole(self, schema: Schema, pages: list[Json]) -> None:
        for field in schema.hidden:
            self._gaps.add(OUTSIDE_THE_ROOT, f'the property {field.name} of "{schema.title}"')
            for page in pages:
                page["properties"].pop(field.name, None)
        await complete(self._session, schema, schema.fields, pages)
        await conceal(self._session, schema, schema.fields, pages)

    async def _source(self, source: Source) -> SavedSource:
        hidden = [field.name for field in (await schema_of(self._session, source)).hidden]
        properties = {name: definition for name, definition in source.properties.items() if name not in hidden}
        for name in hidden:
            self._gaps.add(OUTSIDE_THE_ROOT, f"the property {name} of {source.label}")
        templates = await unless_refused(templates_of(self._session, source))
        if templates is None:
            self._gaps.add(REFUSED, f"the templates of {source.label}")
        return SavedSource(source.raw | {"properties": properties}, templates=templates or [])

    async def _views(self, record: Record) -> list[Json]:
        found = await unless_refused(all_views(self._session, record.id))
        if found is None and record.data_sources:
            self._gaps.add(REFUSED, f'the views of "{record.title}"')
        views = []
        for view in found[0] if found else ():
            shown = view.get("data_source_id")
            if shown and not await self._session.reach.holds_id("data_source", shown):
                self._gaps.add(OUTSIDE_THE_ROOT, "a linked view")
            else:
                views.append(view)
        return views

    async def _read_body(self, record: Record) -> None:
        blocks = await self._children(record, record.id, ())
        if blocks is None:
            self._gaps.add(REFUSED, f'the body of "{record.title}"')
        record.blocks = blocks or []
        record.comments = await self._comments_on(record.id, record)
        if self._comments == "all":
            on_blocks = await each(lambda block: self._comments_on(block["id"], None), commentable(record))
            record.comments += (comment for comments in on_blocks for comment in comments)

    async def _children(self, record: Record, parent_id: str, above: tuple[str, ...]) -> list[Json] | None:
        """At every depth. None if Notion will not list them. `above` stops a mirror that shows itself."""

        async def fill(block: Json) -> None:
            original = original_of(block) or block["id"]
            if original != block["id"] and not await self._session.reach.holds_id("block", original):
                self._gaps.add(OUTSIDE_THE_ROOT, f'a synced block of "{record.title}"')
                return
            has_end = original not in above and len(above) < MAX_DEPTH
            children = await self._children(record, block["id"], (*above, original)) if has_end else None
            if children is None:
                self._gaps.add(REFUSED, f'what is inside a block of "{record.title}"')
            else:
                block["children"] = children

        blocks = await unless_refused(self._api.results("GET", f"blocks/{parent_id}/children"))
        # Only a listing tells whether a mirror has content.
        holders = [block for block in blocks or () if block.get("has_children") or original_of(block)]
        await each(fill, [block for block in holders if block.get("type") not in SUBPAGES])
        return blocks

    async def _comments_on(self, holder_id: str, page: Record | None) -> list[Json]:
        if self._comments == "none":
            return []
        try:
            comments = await self._api.results("GET", "comments", query={"block_id": holder_id})
        except NotionError as error:
            if error.status == 403 and error.code:
                self._comments = "none"
                self._gaps.add(REFUSED, 'comments, which need the capability "Read comments"')
            elif not is_absent(error):
                raise
            elif page:  # while it is usual that some kinds of block cannot be asked about
                self._gaps.add(REFUSED, f'the comments on "{page.title}"')
            return []
        return [comment for comment in comments if "discussion_id" in comment]  # any object can be partial
