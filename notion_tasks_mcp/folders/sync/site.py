"""Between a file and the blocks of its page, for one arrangement of the files: what links and images lead to."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote
from uuid import NAMESPACE_URL, uuid4, uuid5

from anyio.to_thread import run_sync

from notion_tasks_mcp.document.blocks import Block, block_count, walk
from notion_tasks_mcp.document.data_urls import data_url_file
from notion_tasks_mcp.document.fitting import fitted
from notion_tasks_mcp.document.richtext import RichText, Span
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.folders.link_index import LinkIndex
from notion_tasks_mcp.folders.linking import Destination, Linker
from notion_tasks_mcp.folders.outline import outline_of
from notion_tasks_mcp.folders.problems import Problems
from notion_tasks_mcp.folders.relative_links import can_be_relative, relative
from notion_tasks_mcp.folders.sync.documents import FileText
from notion_tasks_mcp.folders.sync.marks import CONTENT, Marker
from notion_tasks_mcp.folders.sync.nodes import Node, nodes_of
from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.local.file_tree import FileTree
from notion_tasks_mcp.local.replacing import digest_of
from notion_tasks_mcp.markdown import to_markdown
from notion_tasks_mcp.markdown.files.links import FileLink
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.notion.uploads import MAX_LOCAL_BYTES, CannotUpload, Uploads
from notion_tasks_mcp.notion.workload import computed

# No label equals it, so a link stays a link until it is pushed, and a new title changes no file that links there.
_NO_TITLE = "\0"


class Anchors:
    """In the blocks of a file, a link's `#anchor` is held as a made-up block id."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}

    def stand_in(self, anchor: str) -> Block:
        block_id = str(uuid5(NAMESPACE_URL, anchor))
        self._names[compact(block_id)] = anchor
        return Block("heading_1", id=block_id)

    def of(self, span: Span) -> str | None:
        return self._names.get((span.link or "").partition("#")[2])


@dataclass
class FileBody:
    nodes: list[Node]
    lines: dict[Node, range]
    """Of each of `nodes`. HTML has none."""
    heading: Block | None
    """The heading that is left out because it is the title."""
    problems: Problems = field(default_factory=Problems)
    """What to say if it is pushed."""
    subpage_lines: list[str] = field(default_factory=list)
    """The marks of the links that stand where the page has a subpage itself. They are not among `nodes`."""

    def set_aside(self, marks: Iterable[str]) -> None:
        for mark in marks:
            if node := next((node for node in self.nodes if node.whole == mark), None):
                self.nodes.remove(node)
                self.subpage_lines.append(mark)


class _Index(LinkIndex):
    """A link to a deleted file still leads to its page, so that deleting one page changes no other."""

    with_deleted: LinkIndex | None = None
    ignored: frozenset[FileLink] = frozenset()

    def target(self, origin: PurePosixPath, link: FileLink) -> PurePosixPath | None:
        if link in self.ignored:
            return None
        found = super().target(origin, link)
        return self.with_deleted.target(origin, link) if self.with_deleted and not found else found


class _DigestsForUploads(Uploads):
    """Notes which file is meant and what it holds, and sends nothing."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, dry_run=True)
        self.digests: dict[str, str] = {}

    async def listed(self, tree: FileTree, path: PurePosixPath) -> str:
        if str(path) not in self.digests:
            self.digests[str(path)] = await run_sync(lambda: digest_of(tree.read(path, MAX_LOCAL_BYTES)))
        return str(path)

    async def embedded(self, data_url: str) -> str:
        try:
            self.digests[data_url] = digest_of(data_url_file(data_url)[1])
        except ValueError:
            raise CannotUpload("its data is damaged") from None
        return data_url


class Site:
    """`pages` has the id of the page of each entry of the outline, and `deleted` that of each file that is gone."""

    def __init__(
        self,
        session: Session,
        tree: FileTree,
        marker: Marker,
        anchors: Anchors,
        pages: Mapping[PurePosixPath, str],
        deleted: Mapping[PurePosixPath, str],
    ) -> None:
        self.tree = tree
        self.marker = marker
        self.anchors = anchors
        self.index = _Index(outline_of(tree.sizes, tree.name, with_tables=False), tree.name, is_vault=tree.is_vault)
        if deleted:
            outline = outline_of({*tree.sizes, *deleted}, tree.name, with_tables=False)
            self.index.with_deleted = LinkIndex(outline, tree.name, is_vault=tree.is_vault)
        self._paths = {page_id: path for path, page_id in (*deleted.items(), *pages.items())}
        self._destinations = {
            path: Destination(page_id, _NO_TITLE, block_at=anchors.stand_in)
            for path, page_id in (*deleted.items(), *pages.items())
        }
        self._deleted = deleted
        self._front_matter: dict[str, Mapping[str, Any]] = {}
        self._scratch = Draft(session, dry_run=True)
        self._scratch.uploads = self._uploads = _DigestsForUploads(session)

    def rearranged(self, tree: FileTree, pages: Mapping[PurePosixPath, str]) -> "Site":
        placed = set(pages.values())
        deleted = {path: page_id for path, page_id in self._deleted.items() if page_id not in placed}
        site = Site(self._scratch.session, tree, self.marker, self.anchors, pages, deleted)
        for page_id, values in self._front_matter.items():
            site.learn(page_id, values)
        return site

    def learn(self, page_id: str, front_matter: Mapping[str, Any]) -> None:
        """The aliases and addresses that a file gives itself."""
        self._front_matter[page_id] = front_matter
        self.index.learn(self._paths[page_id], front_matter)

    @property
    def files_by_content(self) -> dict[str, str]:
        """The files that the bodies read so far show."""
        return {digest: path for path, digest in self._uploads.digests.items() if not path.startswith("data:")}

    async def body(
        self, path: PurePosixPath, text: FileText, heading: Block | None, ignored: Iterable[FileLink] = ()
    ) -> FileBody:
        """Without `heading`. The `ignored` links are taken to lead nowhere."""
        originals = [block for block in text.page.document.blocks if block is not heading]
        blocks = [block.clone() for block in originals]
        lines = {id(copy): text.lines.get(id(block)) for block, copy in zip(originals, blocks, strict=True)}
        body = FileBody([], {}, heading)
        self.index.ignored = frozenset(ignored)
        await Linker(self._scratch, self.tree, self.index, self._destinations, body.problems).link(path, blocks)
        for block in walk(blocks):
            if block.props.get("upload") in self._uploads.digests:
                block.props["path"] = block.props.pop("upload")
                block.props[CONTENT] = self._uploads.digests[block.props["path"]]
        notes = await computed(block_count(blocks), self._add_nodes, body, blocks, lines)
        for note in (*text.page.document.warnings, *notes):
            kind, _, case = note.partition(": ")
            body.problems.add(kind.removesuffix("."), path, case)
        if text.decoded.notes:
            body.problems.add("Not in UTF-8; if the letters look wrong, save it so", path, text.decoded.encoding)
        return body

    def _add_nodes(self, body: FileBody, blocks: list[Block], lines: dict[int, range | None]) -> list[str]:
        notes: list[str] = []
        place = None
        for block in blocks:
            place = lines.get(id(block), place)  # the block of an attachment stands where the link to it does
            nodes = nodes_of(fitted([block], notes), "file", self.marker)
            body.nodes += nodes
            body.lines |= dict.fromkeys(nodes, place) if place else {}
        return notes

    def markdown(self, document: PurePosixPath, blocks: list[Block]) -> str:
        # The writer makes plain links only of URLs, so a relative one passes through it under a made-up host.
        origin = f"https://{uuid4().hex}.invalid/"

        def linked(text: RichText) -> RichText:
            return tuple(as_relative(span) if can_be_relative(text, span) else span for span in text)

        def as_relative(span: Span) -> Span:
            path = self._paths.get(self.marker.linked_page(span) or "")
            if path is None:
                return span
            anchor = f"#{quote(name)}" if (name := self.anchors.of(span)) else ""
            address = anchor if anchor and path == document else quote(relative(path, document)) + anchor
            return replace(self.marker.as_link(span), link=origin + address)

        blocks = [block.clone() for block in blocks]
        for block in walk(blocks):
            block.id = None
            block.map_texts(linked)
            if not block.props.get("path", "data:").startswith("data:"):
                block.props["path"] = self.path_from(document, PurePosixPath(block.props["path"]))
        return to_markdown(blocks, in_file=True).replace(origin, "")

    def path_from(self, document: PurePosixPath, path: PurePosixPath) -> str:
        """`path` may lie above the folder."""
        return relative(self.tree.location / path, self.tree.location / document)
