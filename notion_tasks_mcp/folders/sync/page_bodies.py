"""A merged body as the blocks that Notion is sent: files uploaded, anchors turned into links to blocks."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import PurePosixPath

from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.data_urls import is_data_url
from notion_tasks_mcp.document.richtext import Mention, RichText, Span, fold, plain
from notion_tasks_mcp.drafting.content import media_as_text
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.editing.alignment import heaviest_in_order, woven
from notion_tasks_mcp.editing.reconcile import can_update
from notion_tasks_mcp.errors import InvalidInput, NotAllowed
from notion_tasks_mcp.folders.linking import NO_SUCH_HEADING
from notion_tasks_mcp.folders.sync.marks import CONTENT
from notion_tasks_mcp.folders.sync.merge import Merged
from notion_tasks_mcp.folders.sync.nodes import Node
from notion_tasks_mcp.folders.sync.page_tree import PageTree
from notion_tasks_mcp.folders.sync.site import Site
from notion_tasks_mcp.folders.sync.structure import Structure
from notion_tasks_mcp.folders.sync.verdicts import Fate, Verdict
from notion_tasks_mcp.ids import compact, is_placeholder, placeholder, url_of
from notion_tasks_mcp.notion.workload import in_turns

_FILE_PROPS = ("hosted", "name", CONTENT)


class PageBodies:
    def __init__(self, draft: Draft, site: Site, pages: PageTree, structure: Structure) -> None:
        self._draft = draft
        self._site = site
        self._pages = pages
        self._verdicts = {pair.page_id: verdict for pair, verdict in structure.verdicts.items()}
        self._whole: dict[Verdict, list[Block]] = {}
        self._from_files: list[tuple[Verdict, Merged, Block]] = []

    async def of(self, *, whole: Sequence[Verdict], in_part: Sequence[Verdict]) -> dict[Verdict, list[Block]]:
        """The bodies of the pages that are written `whole` can have their new blocks linked to."""
        self._whole = {verdict: self._siblings(verdict, verdict.merged or [], []) async for verdict in in_turns(whole)}
        bodies = dict(self._whole)
        for verdict in in_part:
            assert verdict.pair.page and verdict.pair.page.blocks is not None
            bodies[verdict] = self._siblings(
                verdict, verdict.merged or [], verdict.pair.page.blocks, verdict.page_nodes
            )
        async for verdict, merged, block in in_turns(self._from_files):
            await self._upload(block)
            block.set_texts([await self._linked(verdict, text) for text in block.texts()])
            merged.note_written("page", self._site.marker.in_page(block))
        return bodies

    def _siblings(
        self, verdict: Verdict, merged: list[Merged], present: list[Block], kept: Sequence[Node] = ()
    ) -> list[Block]:
        """The `present` blocks that are none of the nodes in `kept`, such as subpages, stay where they are."""
        blocks = [self._block(verdict, each) for each in merged]
        by_key: dict[str | int, Block] = {block.id or index: block for index, block in enumerate(blocks)}
        synced = {node.block.id for node in kept}
        unsynced: dict[str | int, Block] = {str(block.id): block for block in present if block.id not in synced}
        ranks = {block.id: rank for rank, block in enumerate(present)}
        in_order = heaviest_in_order([(ranks[b.id], index, 1) for index, b in enumerate(blocks) if b.id in ranks])
        unmoved = {present[rank].id for rank, _ in in_order}
        guide: list[str | int] = [str(block.id) for block in present if block.id in unmoved or block.id in unsynced]
        every = by_key | unsynced
        return [every[key] for key in woven(list(by_key), guide)]

    def _block(self, verdict: Verdict, merged: Merged) -> Block:
        block, node = merged.block("page"), merged.nodes.get("page")
        if merged.source == "file":
            block.id = block.ref = None
            if node and CONTENT in block.props and block.props[CONTENT] == node.block.props.get(CONTENT):
                block.props = {name: node.block.props[name] for name in _FILE_PROPS if name in node.block.props}
                block.file_url, block.id = node.block.file_url, node.block.id
            elif node and can_update(node.block, block):
                block.id = node.block.id
            self._from_files.append((verdict, merged, block))
        if block.is_mirror:
            block.children = node.block.children if node and block.id else []
        elif node:
            block.children = self._siblings(verdict, merged.children, node.block.children, node.children)
        else:
            block.children = self._siblings(verdict, merged.children, [])
        return block

    async def _upload(self, block: Block) -> None:
        if (path := block.props.pop("path", None)) is None:
            return
        uploads = self._draft.uploads
        try:
            sending = (
                uploads.embedded(path) if is_data_url(path) else uploads.listed(self._site.tree, PurePosixPath(path))
            )
            block.props["upload"] = await sending
        except (InvalidInput, NotAllowed) as error:
            media_as_text(block, path, str(error).rstrip("."), self._draft.notes)

    async def _linked(self, origin: Verdict, text: RichText) -> RichText:
        spans: list[Span] = []
        for _, group in groupby(text, key=lambda span: span.link or span):
            label = list(group)
            target = self._verdicts.get(self._site.marker.linked_page(label[0]) or "")
            spans += await self._link(origin, label, target) if target else label
        return tuple(spans)

    async def _link(self, origin: Verdict, label: list[Span], target: Verdict) -> list[Span]:
        """A link whose words are the title of its page becomes a mention, as in `importPages`."""
        first, page_id = label[0], target.pair.page_id
        title = self._site.marker.title_of(page_id)
        if is_placeholder(page_id) and target.fate is not Fate.NEW_PAGE:
            return [replace(span, link=None, mention=None, text=title if span.mention else span.text) for span in label]
        if anchor := self._site.anchors.of(first):
            block_id = await self._block_at(origin, target, anchor)
            return [replace(span, link=url_of(page_id) + (f"#{block_id}" if block_id else "")) for span in label]
        is_live = target.fate is Fate.NEW_PAGE or (target.pair.page and target.fate is not Fate.TRASH_PAGE)
        if first.mention or (is_live and first.link == url_of(page_id) and fold(plain(label)) == fold(title)):
            return [replace(first, text=title, link=None, mention=Mention("page", page_id))]
        return label

    async def _block_at(self, origin: Verdict, target: Verdict, anchor: str) -> str | None:
        """The block of the page that has the type, the words and the rank that the anchor's has in the file."""
        document, page = target.pair.document, target.pair.page
        wanted = document.text.page.document.block_at(anchor) if document else None
        if document is None or wanted is None:
            assert origin.pair.document
            origin.body.problems.add(NO_SUCH_HEADING, origin.pair.document.path, f"{target.pair.name}#{anchor}")
            return None
        if wanted is target.body.heading:
            return None

        def alike(blocks: list[Block]) -> list[Block]:
            return [block for block in walk(blocks) if block.type == wanted.type and block.words == wanted.words]

        in_file = alike([block for block in document.text.page.document.blocks if block is not target.body.heading])
        rank = next((index for index, block in enumerate(in_file) if block is wanted), 0)
        in_page = alike(self._whole[target] if target in self._whole else await self._pages.body(page) if page else [])
        if not in_page:
            return None
        block = in_page[min(rank, len(in_page) - 1)]
        block.id = block.id or placeholder()
        if is_placeholder(block.id):
            self._draft.writer.wanted.add(block.id)
        return compact(block.id)
