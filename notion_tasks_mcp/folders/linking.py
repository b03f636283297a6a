"""Pointing the links of a folder's files at pages and blocks, and uploading the files that they show or name."""

import re
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any, Literal
from urllib.parse import unquote

import anyio

from notion_tasks_mcp.document.blocks import LIST_ITEMS, Block, walk
from notion_tasks_mcp.document.data_urls import is_data_url
from notion_tasks_mcp.document.emoji import is_emoji
from notion_tasks_mcp.document.richtext import (
    Json,
    Mention,
    RichText,
    Span,
    fold,
    is_writable_link,
    merged,
    plain,
    rich,
)
from notion_tasks_mcp.document.wire import upload_to_api
from notion_tasks_mcp.drafting.content import look_up
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.drafting.linked_views import cannot_nest
from notion_tasks_mcp.errors import InvalidInput, NotAllowed
from notion_tasks_mcp.folders.link_index import LinkIndex
from notion_tasks_mcp.folders.problems import Problems
from notion_tasks_mcp.folders.reading import FilePage
from notion_tasks_mcp.ids import compact, is_placeholder, parse_link, placeholder, url_of
from notion_tasks_mcp.local.file_tree import FileTree
from notion_tasks_mcp.markdown import to_markdown
from notion_tasks_mcp.markdown.files.links import FileLink, file_link
from notion_tasks_mcp.markdown.media import media_kind
from notion_tasks_mcp.notion.workload import in_turns

LEADS_NOWHERE = "Links to nothing in the folder became text"
NO_SUCH_HEADING = "Links to a heading that is not there lead to its page"
NO_SUCH_FILE = "Images and files that are not under --files became text"
NOT_UPLOADED = "Files that could not be uploaded became text"
OUT_OF_REACH = "Mentions that name nothing within reach became text"

_STATUS = re.compile(r"Notion refused the request \([^()]*+\)\. ")
_HOLDS_ONLY_ITS_PARTS = ("table", "column_list", "tab")


@dataclass(frozen=True)
class Destination:
    """Where the links to one file lead."""

    id: str
    title: str
    kind: Literal["page", "database"] = "page"
    block_at: Callable[[str], Block | None] = lambda anchor: None
    """The block of an anchor. One that has no id yet is given a placeholder, so it must be written by the same plan."""
    heading: Block | None = None
    """The block that stands for the page itself."""

    @classmethod
    def of(cls, page: FilePage) -> "Destination":
        return cls(page.id, page.title, "page", page.document.block_at, page.heading)


@dataclass
class _Body:
    origin: PurePosixPath
    shown: set[PurePosixPath] = field(default_factory=set)
    """The files that it has a block for."""


def lone_link(block: Block) -> FileLink | None:
    """The link to a file that is the whole of a paragraph."""
    links = {span.link for span in block.text if span.link or span.text.strip()}
    is_lone = block.type == "paragraph" and not block.children and len(links) == 1
    return file_link(links.pop()) if is_lone else None


class Linker:
    """Link every body before the first is given to the writer, which must know whose ids it has to learn."""

    def __init__(
        self,
        draft: Draft,
        tree: FileTree,
        index: LinkIndex,
        destinations: Mapping[PurePosixPath, Destination],
        problems: Problems,
    ) -> None:
        self.index = index
        self.counts: Counter[str] = Counter()
        """Of each "link" that leads where it should, each "broken link", and each "file" uploaded."""
        self.uploads: dict[PurePosixPath, str | None] = {}
        """Of each file that something shows or links to. Notion lets one upload be attached in many places."""
        self._turns: defaultdict[PurePosixPath, anyio.Lock] = defaultdict(anyio.Lock)
        self._draft = draft
        self._tree = tree
        self._destinations = destinations
        self._problems = problems

    async def link(self, origin: PurePosixPath, blocks: list[Block]) -> None:
        """Changes the blocks of the file `origin`. A file that a link names gets a block of its own after the link."""
        await self._look_up_names(origin, blocks)
        body = _Body(origin)
        async for block in in_turns(list(walk(blocks))):
            if "path" in block.props:
                await self._show(body, block)
        blocks += await self._link_siblings(body, blocks, None)

    async def picture(self, origin: PurePosixPath, name: str, given: Any) -> Json | None:
        """An icon or a cover from front matter, or None if the value is nothing that Notion can show."""
        if not isinstance(given, str):
            return None
        if (name == "icon" and is_emoji(given)) or (given.startswith("http") and is_writable_link(given)):
            return await self._draft.picture(name, given)
        path = self.local_file(origin, given)
        upload = await self.upload(origin, path) if path and media_kind(path.name) == "image" else None
        return upload_to_api(upload) if upload else None

    def local_file(self, origin: PurePosixPath, written: str) -> PurePosixPath | None:
        """The file, other than a page, that a value names by a path or a wikilink."""
        link = file_link(written)
        if link is None or not PurePosixPath(link.path).suffix:
            return None
        found = self._find(origin, link.path) or self._find(origin, written)
        return None if found in self._destinations else found

    async def upload(self, origin: PurePosixPath, path: PurePosixPath) -> str | None:
        """None if Notion will not take it, which is then named."""
        async with self._turns[path]:
            if path not in self.uploads:
                self.uploads[path] = await self._sent(origin, self._draft.uploads.listed(self._tree, path))
        return self.uploads[path]

    async def _sent(self, origin: PurePosixPath, sending: Awaitable[str]) -> str | None:
        try:
            upload = await sending
        except (InvalidInput, NotAllowed) as error:
            self._problems.add(NOT_UPLOADED, origin, _STATUS.sub("", str(error)))
            return None
        self.counts["file"] += 1
        return upload

    async def _look_up_names(self, origin: PurePosixPath, blocks: list[Block]) -> None:
        """Of what is in Notion already. Block by block, so that one which cannot be had costs only itself."""
        top_level = set(map(id, blocks))
        async for block in in_turns(walk(blocks)):
            if block.view is not None:
                await self._look_up_view(origin, block, is_nested=id(block) not in top_level)
            is_a_pointer = block.is_mirror or block.type == "link_to_page"
            if not (is_a_pointer or any(span.mention for text in block.texts() for span in text)):
                continue
            alone = block.alone()
            try:
                await look_up(self._draft, [alone])
            except (InvalidInput, NotAllowed):
                label = block.words or f"[{block.type.replace('_', ' ')}]"
                self._problems.add(OUT_OF_REACH, origin, label)
                block.map_texts(_without_mentions)
                if is_a_pointer:
                    block.type, block.text, block.props = "paragraph", rich(label), {}
            else:
                block.props = alone.props
                block.set_texts(alone.texts())

    async def _look_up_view(self, origin: PurePosixPath, block: Block, *, is_nested: bool) -> None:
        block.ref = None
        try:
            if is_nested:
                raise cannot_nest(None)
            await look_up(self._draft, [block])
        except (InvalidInput, NotAllowed) as error:
            self._problems.add("Views that stay text", origin, str(error))
            block.type, block.text, block.view = "paragraph", rich(to_markdown([block]).strip()), None

    async def _show(self, body: _Body, block: Block) -> None:
        written = block.props.pop("path")
        upload = None
        if is_data_url(written):
            upload = await self._sent(body.origin, self._draft.uploads.embedded(written))
            written = written.partition(",")[0]
        elif (path := self._find(body.origin, written)) is None:
            self._problems.add(NO_SUCH_FILE, body.origin, written)
        elif path in self._destinations and (block.type == "image" or path not in self._tree.sizes):
            block.caption = tuple(replace(span, link=written) for span in block.caption or rich(path.stem))
            written = ""
        else:
            body.shown.add(path)
            upload = await self.upload(body.origin, path)
            if block.type != "file":  # Obsidian writes any attachment as an image
                block.type = media_kind(path.name) or "file"
        if upload:
            block.props["upload"] = upload
            return
        address = Span(f" ({written})" if block.caption and written else written)
        block.type, block.text, block.caption, block.props = "paragraph", merged([*block.caption, address]), (), {}

    def _find(self, origin: PurePosixPath, path: str) -> PurePosixPath | None:
        """Only pictures, sound, video and PDFs are taken from a hidden folder or from above the tree."""
        if listed := self.index.file(origin, path):
            return listed
        unlisted = self._tree.unlisted_file(path, origin) if media_kind(path) else None
        return unlisted or self.index.named(origin, path)

    async def _link_siblings(self, body: _Body, blocks: list[Block], parent: Block | None) -> list[Block]:
        """Returns the new blocks of files that cannot stand among these siblings."""
        linked: list[Block] = []
        homeless: list[Block] = []
        async for block in in_turns(blocks):
            files = await self._link_block(body, block)
            if block.children:
                files += await self._link_siblings(body, block.children, block)
            linked.append(block)
            if parent and parent.type in _HOLDS_ONLY_ITS_PARTS:
                homeless += files
            elif block.type in LIST_ITEMS:  # between two items, it would restart their numbers
                block.children[:0] = files
            else:
                linked += files
        blocks[:] = linked
        return homeless

    async def _link_block(self, body: _Body, block: Block) -> list[Block]:
        """Returns a block for each file that it links to and that the page does not show yet."""
        if not any(span.link for text in block.texts() for span in text):
            return []
        is_lone = lone_link(block) is not None
        named: list[PurePosixPath] = []
        block.map_texts(lambda text: self._linked(body.origin, text, named))
        files = []
        for path in named:
            if path not in body.shown:
                body.shown.add(path)
                upload = await self.upload(body.origin, path)
                files += [_file_block(path, upload)] if upload else []
        if is_lone and files and not block.props:
            block.caption = () if plain(block.text).strip() == named[0].name else block.text
            block.type, block.props, block.text = files[0].type, files[0].props, ()
            return []
        return files

    def _linked(self, origin: PurePosixPath, text: RichText, files: list[PurePosixPath]) -> RichText:
        spans: list[Span] = []
        for target, group in groupby(text, key=lambda span: span.link):
            label = list(group)
            link = file_link(target) or self._link_into_export(origin, target)
            spans += self._followed(origin, link, label, files) if link else label
        return merged(spans)

    def _link_into_export(self, origin: PurePosixPath, url: str | None) -> FileLink | None:
        """Notion's export leaves some links to its own pages as the addresses that those had."""
        address = parse_link(url) if url else None
        if address is None or (path := self.index.exported(address.id)) is None:
            return None
        is_kept = path in self._destinations and address.block and self._destinations[path].block_at(address.block)
        return FileLink(str(url), f"/{path}", address.block if is_kept and address.block else "")

    def _followed(
        self, origin: PurePosixPath, link: FileLink, label: list[Span], files: list[PurePosixPath]
    ) -> list[Span]:
        link = self.index.as_meant(origin, link)
        path = self.index.target(origin, link)
        if path is None and media_kind(link.path):
            path = self._find(origin, link.path)
        destination = self._destinations.get(path) if path else None
        if destination is None:
            if path and (path in self._tree.sizes or media_kind(path.name)):
                files.append(path)
            else:
                self._problems.add(LEADS_NOWHERE, origin, link.written)
                self.counts["broken link"] += 1
            return [replace(span, link=None) for span in label]
        block = destination.block_at(link.anchor) if link.anchor else None
        if link.anchor and block is None:
            self._problems.add(NO_SUCH_HEADING, origin, link.written)
        self.counts["broken link" if link.anchor and block is None else "link"] += 1
        url = url_of(destination.id)
        if block and block is not destination.heading:
            url = f"{url}#{compact(self._id_of(block))}"
        elif only_names(link, plain(label), destination.title):
            mention = Mention(destination.kind, destination.id)
            return [replace(label[0], text=destination.title, link=None, mention=mention)]
        return [replace(span, link=url) for span in label]

    def _id_of(self, block: Block) -> str:
        block.id = block.id or placeholder()
        if is_placeholder(block.id):
            self._draft.writer.wanted.add(block.id)
        return block.id


def only_names(link: FileLink, label: str, title: str) -> bool:
    """Whether the label says no more than a mention would, which shows the title."""
    is_the_address = not link.is_wikilink and fold(unquote(label)) == fold(link.written)
    return is_the_address or fold(link.name if link.may_be_mention else label) == fold(title)


def _file_block(path: PurePosixPath, upload: str) -> Block:
    kind = media_kind(path.name) or "file"
    return Block(kind, props={"upload": upload} | ({"name": path.name} if kind == "file" else {}))


def _without_mentions(text: RichText) -> RichText:
    is_named = ("page", "database", "user")
    return merged(
        replace(span, mention=None) if span.mention and span.mention.kind in is_named else span for span in text
    )
