"""Copies block to block: hosted files uploaded afresh, links pointed at the copies, the rest named."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from functools import partial
from urllib.parse import urlsplit

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.blocks import SUBPAGES, Block, walk
from notion_tasks_mcp.document.identity import can_create, has_hosted_icon, irreplaceable, kind_of, name_of
from notion_tasks_mcp.document.richtext import Json, RichText, Span, rich
from notion_tasks_mcp.document.wire import hosted_url, is_writable_picture, picture_from_api, upload_to_api
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.drafting.writer import NewPage, page_parent
from notion_tasks_mcp.editing.text import Variables
from notion_tasks_mcp.errors import InvalidInput, counted, listing
from notion_tasks_mcp.ids import ANY_ID, compact, is_placeholder, parse_id, parse_link, placeholder, url_of
from notion_tasks_mcp.notion.objects import Item, ObjectKind, Page
from notion_tasks_mcp.notion.uploads import CannotUpload, file_name

# Decides what stands for a subpage or database in the copy.
SubpagePolicy = Callable[["Copier", Block], Awaitable[list[Block]]]

MAX_PAGES = 5000
_MOVING_A_SUBPAGE = " movePages moves a subpage, with after or before, to the top level of any page; not into a block."


def require_movable(blocks: Iterable[Block], doing: str, *, subpages_move: bool) -> None:
    """What removes its source must be able to rebuild all of it."""
    stuck = [block for block in irreplaceable(blocks) if not (subpages_move and block.type in SUBPAGES)]
    if stuck:
        hint = _MOVING_A_SUBPAGE if any(block.type in SUBPAGES for block in stuck) else ""
        raise InvalidInput(
            f"{doing} would lose what the API cannot recreate or move: {listing(map(name_of, stuck), 5)}. "
            f"Nothing was written.{hint}"
        )


class Copier:
    """Use `page` or `blocks` for everything that is copied, then `relink` once, and only then write.

    With `removes_source`, which names the deed, a file that cannot be copied is an error instead of a note.
    """

    def __init__(
        self,
        draft: Draft,
        subpages: SubpagePolicy,
        *,
        removes_source: str | None = None,
        variables: Variables | None = None,
        max_pages: int = MAX_PAGES,
    ) -> None:
        self.draft = draft
        self.max_pages = max_pages
        self.variables = variables or Variables({})
        self.copies: dict[str, str] = {}
        """The id of each page, database and block that is copied, with its copy's placeholder."""
        self.counts: Counter[str] = Counter()
        self.revised_views: dict[str, Json] = {}
        """By a view's id, the settings in which its copy is to differ."""
        self.once_all_is_read: list[Callable[[], None]] = []
        """Work that needs to know what else is copied. `relink` does it."""
        self._subpages = subpages
        self._removes_source = removes_source
        self._bodies: list[list[Block]] = []
        self.lost: list[str] = []

    def lose(self, what: str) -> None:
        if self._removes_source:
            raise InvalidInput(f"{self._removes_source} would lose {what}. Nothing was changed.")
        self.lost.append(what)

    async def page(self, source: Page, blocks: list[Block] | None = None) -> NewPage:
        """A page's title, icon, cover and body; `blocks` is the body if it was read and edited already."""
        if source.id not in self.copies:
            self.copies[source.id] = placeholder()
        self.counts["page"] += 1
        if self.counts["page"] > self.max_pages:
            raise InvalidInput(f"A copy takes at most {self.max_pages:,} pages and rows. Copy it in parts.")
        if blocks is None:
            blocks = await self.draft.session.trees.whole(source.id)
            self.variables.in_blocks(blocks)
        body = await self.blocks(blocks)
        pictures = await self.pictures(source, f"pages/{source.id}")
        title = self.variables.in_text(await self.draft.session.reach.concealed(source.rich_title))
        return NewPage(title, body, fields=pictures, id=self.copies[source.id], lookalikes=[source.id])

    async def pictures(self, source: Item, holder: str) -> Json:
        fields: Json = {}
        for field in ("icon", "cover"):
            if not (raw := source.raw.get(field)):
                continue
            if is_writable_picture(picture := picture_from_api(raw)):
                fields[field] = picture
            elif upload := await self.upload(hosted_url(raw), holder, f"the {field} of {source.label}"):
                fields[field] = upload_to_api(upload)
        return fields

    async def upload(self, url: str | None, holder: str, what: str) -> str | None:
        try:
            upload_id = await self.draft.uploads.hosted(url, holder)
        except CannotUpload as error:
            self.lose(f"{what} ({str(error).rstrip('.')})")
            return None
        self.counts["file"] += 1
        return upload_id

    async def blocks(self, source: list[Block]) -> list[Block]:
        """New blocks for these. One that has no id is the caller's own, and only what it holds is looked at."""
        copied = [each for top in await self._all(source) for each in (top, *self._lifted_views(top))]
        for holder in list(walk(copied)):
            for index, block in enumerate(holder.children):
                if block.type in SUBPAGES:
                    holder.children[index] = link_to(block)
                    copied.append(block)
                    self.draft.notes.append(
                        f"The API cannot put the {name_of(block)} inside a {kind_of(holder)}: "
                        "it is at the end, and a link stands in its place."
                    )
        self._bodies.append(copied)
        return copied

    def _lifted_views(self, top: Block) -> list[Block]:
        """Takes the linked views out of a block, since the API makes them only at the top level."""
        views = [block for block in walk(top.children) if block.is_new_linked_database]
        for holder in list(walk([top])) if views else ():
            others = [block for block in holder.children if not block.is_new_linked_database]
            holder.children = others or ([Block("paragraph")] if holder.type == "column" else [])
        for view in views:
            self.draft.notes.append(f"The API cannot put the {name_of(view)} inside a {kind_of(top)}: it follows that.")
        return views

    async def _all(self, source: list[Block]) -> list[Block]:
        # Only those that need requests are worth a task each.
        slow = [b for b in source if any(i.type in SUBPAGES or "hosted" in i.props for i in walk([b], mirrors=False))]
        ready = dict(zip(map(id, slow), await each(self._one, slow), strict=True))
        return [copy for b in source for copy in (ready[id(b)] if id(b) in ready else await self._one(b))]

    async def _one(self, source: Block) -> list[Block]:
        if source.is_new_linked_database:
            return [replace(source.alone(), id=placeholder())]
        if source.type in SUBPAGES:
            return await self._subpages(self, source)
        if not can_create(source):
            return await self._stand_in(source)
        copy = source.alone()
        copy.id = placeholder()
        if copy.props.pop("hosted", None):
            what = f'the {source.type} "{file_name(source.file_url or "")}"'
            if not (upload := await self.upload(source.file_url, f"blocks/{source.id}", what)):
                return [Block("paragraph", source.caption)] if source.caption else []
            copy.props["upload"] = upload
        if source.id:
            self.copies.setdefault(source.id, copy.id)
        if has_hosted_icon(source):
            del copy.props["icon"]
            self.lose(f"the icon of {name_of(copy)}")
        copy.children = [] if source.is_mirror else await self._all(source.children)
        return [copy]

    async def _stand_in(self, source: Block) -> list[Block]:
        """Whatever text or address the block has is kept, in blocks that can be made."""
        if source.type == "link_preview" and "url" in source.props:
            self.lose(f"{name_of(source)} (it is a bookmark)")
            return [Block("bookmark", props={"url": source.props["url"]})]
        text = source.text or rich(source.props["title"] if isinstance(source.props.get("title"), str) else "")
        kept = [Block("paragraph", text)] if text else []
        kept += await self._all(source.children)
        self.lose(f"{name_of(source)} (its text is kept)" if kept else name_of(source))
        return kept

    def name_losses(self, lead: str) -> None:
        if self.lost:
            named = [what if count == 1 else f"{count} × {what}" for what, count in Counter(self.lost).items()]
            self.draft.notes.append(f"{lead}: {listing(named, 20, '; ')}.")

    def relink(self) -> None:
        for work in self.once_all_is_read:
            work()
        self.name_losses("Not copied")
        made = {block.id for body in self._bodies for block in walk(body) if block.type not in SUBPAGES}
        for block in (block for body in self._bodies for block in walk(body)):
            for key in ("page_id", "database_id", "synced_from"):
                if block.props.get(key) in self.copies:
                    block.props[key] = self.copies[block.props[key]]
            if block.is_mirror and is_placeholder(block.props["synced_from"]):
                self.draft.writer.wanted.add(block.props["synced_from"])
            _map_links(block, partial(self._relinked, skipped=made))
            final = block.alone()
            _map_links(final, self.relinked)
            if final != block.alone():  # it links to a block, whose copy may be written after it
                self.draft.writer.update_last(block.alone(), final)

    def relinked(self, text: RichText) -> RichText:
        """For text that is written once every copy exists. The ids of the blocks that it links to will be learnt."""
        final = self._relinked(text, skipped=set())
        links = (new.link or "" for old, new in zip(text, final, strict=True) if new.link != old.link)
        self.draft.writer.wanted.update(str(parse_id(i)) for link in links for i in ANY_ID.findall(link))
        return final

    def summary(self) -> str:
        """What was copied besides the first page, as the end of a sentence."""
        counts = {noun: self.counts[noun] for noun in ("subpage", "database", "linked view", "row", "file")}
        return "".join(f", {counted(count, noun)}" for noun, count in counts.items() if count)

    def _relinked(self, text: RichText, skipped: set[str | None]) -> RichText:
        return tuple(self._relinked_span(span, skipped) if span.link or span.mention else span for span in text)

    def _relinked_span(self, span: Span, skipped: set[str | None]) -> Span:
        if span.mention and span.mention.kind in ("page", "database") and span.mention.value in self.copies:
            return replace(span, mention=replace(span.mention, value=self.copies[span.mention.value]))
        link = parse_link(span.link) if span.link and urlsplit(span.link).scheme else None
        if link is None or link.id not in self.copies or self.copies[link.id] in skipped:
            return span
        if link.block not in self.copies:
            return replace(span, link=url_of(self.copies[link.id]))
        if self.copies[link.block] in skipped:
            return span
        return replace(span, link=f"{url_of(self.copies[link.id])}#{compact(self.copies[link.block])}")


def _map_links(block: Block, change: Callable[[RichText], RichText]) -> None:
    """In its text, and in the address of a bookmark or an embed."""
    block.map_texts(change)
    if block.type in ("bookmark", "embed") and block.props.get("url"):
        [address] = change((Span("", link=block.props["url"]),))
        block.props["url"] = address.link


async def copy_subpage(copier: Copier, block: Block, properties: Json | None = None) -> list[Block]:
    source = await copier.draft.session.objects.page(str(block.id)) if block.type == "child_page" else None
    if source is None:
        return await leave_out(copier, block)
    page = await copier.page(source)
    page.properties = properties or {}
    copier.counts["subpage"] += 1
    writer = copier.draft.writer
    writer.subpages[page.id] = lambda parent_id: writer.create_page(page, page_parent(parent_id))
    return [Block(block.type, props=block.props, id=page.id)]


async def leave_out(copier: Copier, block: Block) -> list[Block]:
    copier.lose(name_of(block))
    return []


async def link_to_original(copier: Copier, block: Block) -> list[Block]:
    copier.draft.notes.append(f"The {name_of(block)} stays where it is; the result links to it.")
    return [link_to(block)]


def move_from(origins: dict[str | None, str]) -> SubpagePolicy:
    """`origins` has, for each subpage, the page that holds it now."""

    async def move(copier: Copier, block: Block) -> list[Block]:
        kind: ObjectKind = "page" if block.type == "child_page" else "database"
        item_id = str(block.id)
        if kind == "database":
            database = await copier.draft.session.objects.database(item_id)
            if not (database and database.sources):
                copier.lose(f"the linked {name_of(block)}, which the API cannot move")
        copier.counts["subpage" if kind == "page" else kind] += 1
        mover = partial(copier.draft.move_subpage, kind, item_id, block.words, origins[block.id])
        copier.draft.writer.subpages[item_id] = mover
        return [block.alone()]

    return move


def link_to(subpage: Block) -> Block:
    return Block("link_to_page", props={f"{subpage.object_kind}_id": subpage.id})
