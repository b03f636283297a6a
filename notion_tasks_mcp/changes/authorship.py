"""Whether something that a change created still holds only what the change put there."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, partial

import anyio

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.changes.created_schema import has_only_our_views, is_schema_as_sent, is_view_as_sent
from notion_tasks_mcp.changes.present import Present
from notion_tasks_mcp.changes.readback import own_author, start_of_minute
from notion_tasks_mcp.document.blocks import SUBPAGES, Block, walk
from notion_tasks_mcp.document.identity import KnownBlocks, is_same_picture, wording
from notion_tasks_mcp.document.richtext import Json, text_from_api
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.ids import ANY_ID
from notion_tasks_mcp.notion.content import LiveContent
from notion_tasks_mcp.notion.objects import Database, Item, ObjectKind, Page, Source, parent_of
from notion_tasks_mcp.properties.definitions import reverse_name
from notion_tasks_mcp.rows.comparing import has_other_values, holds_values
from notion_tasks_mcp.rows.views import unless_refused

# Past this many new rows, the body of one is read only if something hints that it was written in.
BODIES_READ = 100


@dataclass
class OwnWork:
    """What the steps of one stage wrote."""

    created: set[str] = field(default_factory=set)
    moved: set[str] = field(default_factory=set)
    trashed: set[str] = field(default_factory=set)
    linked: set[str] = field(default_factory=set)
    """The linked databases that were created."""
    values: defaultdict[str, Json] = field(default_factory=lambda: defaultdict(dict))
    """By page: the properties that were sent."""
    fields: defaultdict[str, Json] = field(default_factory=lambda: defaultdict(dict))
    """By object: all else that was sent, such as its parent and icon."""
    definitions: defaultdict[str, Json] = field(default_factory=lambda: defaultdict(dict))
    """By data source: its properties by name. The far side of a relation has an empty definition."""
    inside: defaultdict[str, list[tuple[ObjectKind, str]]] = field(default_factory=lambda: defaultdict(list))
    """By parent: what was created in it."""
    blocks: list[Block] = field(default_factory=list)
    changed_a_schema: bool = False
    written_later: Callable[[], str] = str
    """The text of this token's later steps. It is read only if needed."""

    def record(self, kind: ObjectKind, item_id: str, body: Json) -> None:
        self.fields[item_id] |= {key: value for key, value in body.items() if key != "properties"}
        if parent := parent_of(body.get("parent")):
            self.inside[parent[1]].append((kind, item_id))
        if kind != "data_source":
            self.values[item_id] |= body.get("properties") or {}
            return
        for key, patch in (body.get("properties") or {}).items():
            held = self.definitions[item_id].pop(key, {})
            if patch is not None:
                self.definitions[item_id][patch.get("name", key)] = held | patch
            if reverse := reverse_name((patch or {}).get("relation", {})):
                self.definitions[patch["relation"]["data_source_id"]].setdefault(reverse, {})

    @cached_property
    def known_blocks(self) -> KnownBlocks:
        return KnownBlocks(self.blocks)

    @cached_property
    def later_text(self) -> str:
        return self.written_later()

    @cached_property
    def later_ids(self) -> set[str]:
        return set(ANY_ID.findall(self.later_text))


class Authorship:
    """With `verified_at`, all was found to be ours at that time, so a body that is older need not be read again."""

    def __init__(self, present: Present, work: OwnWork, verified_at: float | None = None) -> None:
        self.work = work
        self._present = present
        self._session = present.session
        self._asking_who_we_are = anyio.Lock()
        self._verified = datetime.fromisoformat(start_of_minute(verified_at)) if verified_at else None

    async def page(self, page_id: str) -> Page | None:
        return await self._present.page(page_id, self.work.values[page_id])

    async def owns_block(self, block: Block) -> bool:
        await self._present.fill([block])
        for inner in walk([block], mirrors=False):
            if inner.id in self.work.linked:
                is_ours = await self._owns_views_of(str(inner.id))
            elif inner.type in SUBPAGES:
                kind: ObjectKind = "page" if inner.type == "child_page" else "database"
                is_ours = inner.id in self.work.moved or await self.owns(kind, str(inner.id))
            else:
                is_ours = inner in self.work.known_blocks or await self._only_gained_notions_icon(inner)
            if not is_ours:
                return False
        return True

    async def _owns_views_of(self, linked_id: str) -> bool:
        listed = await unless_refused(self._session.api.results("GET", "views", query={"database_id": linked_id}))
        return all([await self.owns("view", view["id"]) for view in listed or ()])

    async def _only_gained_notions_icon(self, block: Block) -> bool:
        """No reply shows the icon that Notion may give a nested callout, or one in a new page, so its editor tells."""
        bare = block.alone()
        if block.type != "callout" or not bare.props.pop("icon", None) or bare not in self.work.known_blocks:
            return False
        was_in_a_reply = any(written.id == block.id for written in self.work.blocks)
        bot = None if was_in_a_reply else await own_author(self._session)
        held = await self._session.objects.get("block", str(block.id)) if bot else None
        return held is not None and held.edited.by == bot and held.id not in self.work.later_ids

    async def owns(self, kind: ObjectKind, item_id: str) -> bool:
        """Whether it and everything below it, at any depth, is only what the change made, or is gone."""
        if item_id not in self.work.created:
            return False
        item = await (self.page(item_id) if kind == "page" else self._session.objects.get(kind, item_id))
        if item is None or item.in_trash:
            return True
        sent = self.work.fields[item_id]
        if item.edited.by not in (None, item.created.by):
            return False
        if kind == "comment":
            return wording(text_from_api(item.raw.get("rich_text"))) == wording(text_from_api(sent["rich_text"]))
        if kind == "view":
            return await is_view_as_sent(self._session, item.raw, sent)
        if isinstance(item, Source):
            return await self._owns_source(item)
        if item.parent != parent_of(sent["parent"]) or not _has_its_looks(item, sent):
            return False
        if isinstance(item, Database):
            is_as_named = all(_words(item.raw, key) == _words(sent, key) for key in ("title", "description"))
            return is_as_named and all([await self.owns("data_source", source["id"]) for source in item.sources])
        return isinstance(item, Page) and await self._owns_page(item)

    async def _owns_source(self, source: Source) -> bool:
        work = self.work
        own_values = [work.values[row_id] for _, row_id in work.inside[source.id]]
        if not is_schema_as_sent(source, work.definitions[source.id], own_values, lambda name: name in work.later_text):
            return False
        if not await has_only_our_views(
            self._session, source, lambda view_id: self.owns("view", view_id), work.created
        ):
            return False
        reader = LiveContent(self._session.api).rows_and_archive(source.id, list(source.properties), "included")
        rows = [Page(row) async for batch in reader.batches(None) for row in batch]
        if not reader.complete or any(row.id not in work.created for row in rows):
            return False
        self._present.rows.know(rows)
        return all(await each(partial(self.owns, "page"), [row.id for row in rows]))

    async def _owns_page(self, page: Page) -> bool:
        sent = self.work.values[page.id]
        was_archived_since = page.is_archived and not self.work.fields[page.id].get("is_archived")
        if was_archived_since or not holds_values(page, sent) or has_other_values(page, sent):
            return False
        if await self._is_surely_unedited(page):
            # An edit of a subpage does not show in its parent's time.
            return all([await self.owns(*inner) for inner in self.work.inside[page.id]])
        is_all_ours = all(await each(self.owns_block, await self._present.children(page.id) or []))
        return is_all_ours and not await self._has_comments_of_others(page)

    async def _is_surely_unedited(self, page: Page) -> bool:
        if self._verified and page.edited.at and page.edited.at < self._verified:
            return True
        is_one_of_many = page.source_id and len(self.work.inside[page.source_id]) > BODIES_READ
        if not is_one_of_many or page.edited.at != page.created.at or page.id in self.work.later_ids:
            return False
        # A person's edit within the minute would show as another editor, unless the token acts as that person.
        async with self._asking_who_we_are:  # rows are judged side by side, and the answer is cached only once it is in
            return await own_author(self._session) is not None

    async def _has_comments_of_others(self, page: Page) -> bool:
        try:
            comments = await self._session.api.results("GET", "comments", query={"block_id": page.id})
        except NotionError as error:
            if not (error.code and error.status in (400, 403, 404)):
                raise
            return False
        return any(comment["id"] not in self.work.created for comment in comments)


def _has_its_looks(item: Item, sent: Json) -> bool:
    return all(is_same_picture(sent.get(name), item.setting(name)) for name in ("icon", "cover", "is_locked"))


def _words(holder: Json, key: str) -> str:
    return wording(text_from_api(holder.get(key)))
