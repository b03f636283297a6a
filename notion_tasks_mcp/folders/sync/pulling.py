"""The steps that bring the folder into step."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from anyio.to_thread import run_sync

from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.changes.steps import MoveFile, WriteFile
from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.richtext import RichText, Span, fold
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.folders.file_names import is_document
from notion_tasks_mcp.folders.outline import Entry
from notion_tasks_mcp.folders.page_files import attachment_name
from notion_tasks_mcp.folders.relative_links import anchors_of, target_of
from notion_tasks_mcp.folders.sync.comparing import Comparer
from notion_tasks_mcp.folders.sync.documents import FileText
from notion_tasks_mcp.folders.sync.file_writing import FileWriter
from notion_tasks_mcp.folders.sync.layout import Layout
from notion_tasks_mcp.folders.sync.marks import CONTENT
from notion_tasks_mcp.folders.sync.merge import Merged, all_merged
from notion_tasks_mcp.folders.sync.nodes import all_nodes
from notion_tasks_mcp.folders.sync.notes import Planned
from notion_tasks_mcp.folders.sync.page_tree import PageTree
from notion_tasks_mcp.folders.sync.planned_tree import PlannedTree
from notion_tasks_mcp.folders.sync.relinking import relinked
from notion_tasks_mcp.folders.sync.site import Site
from notion_tasks_mcp.folders.sync.splicing import Piece
from notion_tasks_mcp.folders.sync.verdicts import Fate, Reason, Verdict
from notion_tasks_mcp.ids import compact, url_of
from notion_tasks_mcp.local.replacing import digest_of
from notion_tasks_mcp.markdown.files.links import file_links

MAX_DOWNLOADED_BYTES = 500 * 2**20
ATTACHMENTS_OF_TOP = "attachments"


class Puller:
    """`before` is the folder as it is. `keep` stores a file's new content for its step, and gives its digest."""

    def __init__(
        self,
        plan: Plan,
        folder: Path,
        keep: Callable[[bytes], str],
        pages: PageTree,
        comparer: Comparer,
        before: Site,
        layout: Layout,
    ) -> None:
        self.reformatted: list[str] = []
        self._plan = plan
        self._folder = str(folder)
        self._keep = keep
        self._pages = pages
        self._comparer = comparer
        self._before = before
        self._layout = layout
        self._tree = PlannedTree(before.tree.location, before.tree.name, before.tree)
        self._tree.move(layout.moves)
        for entry in layout.entries.values():
            if entry.file:
                self._tree.sizes.setdefault(entry.file, 0)
        self._after = before.rearranged(self._tree, {e.path: v.pair.page_id for v, e in layout.entries.items()})
        self._moves = dict(layout.moves)
        for verdict, entry in layout.entries.items():
            former = verdict.pair.document or verdict.pair.record  # links still name a deleted file that comes back
            if former and former.path != entry.path:
                self._moves.setdefault(former.path, entry.path)
        self._by_content = {digest: self._moved(path) for digest, path in before.files_by_content.items()}
        self._by_size: dict[int, list[PurePosixPath]] = {}
        for path, size in self._tree.sizes.items():
            if not is_document(path):
                self._by_size.setdefault(size, []).append(path)
        self._downloaded: list[PurePosixPath] = []
        """The attachments that have no step yet."""
        self._room = MAX_DOWNLOADED_BYTES

    async def plan(self, planned: Mapping[Verdict, Planned]) -> None:
        moved = {
            new: self._add(MoveFile(folder=self._folder, path=str(old), to=str(new)))
            for old, new in self._layout.moves.items()
        }
        for verdict, entry in self._layout.entries.items():
            own = planned[verdict]
            own.entry, own.placing = entry, self._steps_placing(verdict, entry, moved)
            own.work["file"].move = own.work["file"].title = own.placing
            if verdict.fate in (Fate.MERGE, Fate.NEW_FILE):
                await self._write_or_skip(verdict, entry, own)
        # Subpages go first, because after a stop their folder alone would pass for a changed page.
        for verdict, entry in reversed(self._layout.entries.items()):
            if verdict.fate is Fate.REMOVE_FILE and verdict.pair.document:
                data = verdict.pair.document.text.data
                planned[verdict].work["file"].whole = [await self._step(entry.file, data, None)] if entry.file else []

    def _steps_placing(self, verdict: Verdict, entry: Entry, moved: Mapping[PurePosixPath, int]) -> list[int]:
        """A folder that has no file is where its first file is."""
        if entry.file and entry.file in moved:
            return [moved[entry.file]]
        document = verdict.pair.document
        if document is None or document.entry.file or document.entry.folder == entry.folder:
            return []
        return [number for path, number in moved.items() if entry.folder in path.parents][:1]

    async def _write_or_skip(self, verdict: Verdict, entry: Entry, planned: Planned) -> None:
        work = planned.work["file"]
        try:
            steps = await self._write(verdict, entry)
        except InvalidInput as error:
            verdict.out_of_step.append((Reason.CANNOT, str(error).rstrip(".")))
            work.title = None
            if verdict.pair.document and not verdict.pair.document.entry.file:
                planned.entry = replace(entry, file=None)
            return
        work.body, work.title = steps, [*planned.placing, *steps]
        if verdict.fate is Fate.NEW_FILE:
            work.whole = steps
        elif verdict.pair.document and not verdict.pair.document.entry.file:
            planned.placing = work.title

    async def _write(self, verdict: Verdict, entry: Entry) -> list[int]:
        document = verdict.pair.document
        if entry.file is None:
            return []
        old = document.text if document else FileText.empty(entry)
        source = relinked(old, document.path, self._before, self._after, self._moves) if document else ""
        is_new = document is None or document.entry.file is None
        loses_its_title = document is not None and verdict.parent is not None and entry.name != document.entry.name
        has_news = verdict.changes_body("file") or verdict.changes_title("file")
        if not (is_new or has_news or loses_its_title or source != old.decoded.text):
            return []
        if old.page.document.blocks and not old.lines:
            raise InvalidInput("it has changed in Notion, and sync writes only markdown")
        if verdict.merged is None:
            await self._comparer.merge(verdict)
        merged = verdict.merged or []
        pieces = [await self._piece(verdict, each, entry) for each in merged]
        links = file_links(old.page.document.blocks)
        broken = [link for link in links if document and not self._before.index.target(document.path, link)]
        written = await FileWriter(self._after, verdict, entry, old, source, broken).write(pieces)
        for each, node in zip(all_merged(merged), all_nodes(written.nodes), strict=True):
            each.note_written("file", node.mark)
        if written.is_reformatted:
            self.reformatted.append(str(entry.file))
        steps = [await self._step(path, None, self._tree.added[path]) for path in self._unwritten()]
        if is_new or written.data != old.data:
            steps.append(await self._step(entry.file, None if is_new else old.data, written.data))
        return steps

    def _unwritten(self) -> list[PurePosixPath]:
        paths, self._downloaded = self._downloaded, []
        return paths

    async def _piece(self, verdict: Verdict, merged: Merged, entry: Entry) -> Piece:
        node = merged.nodes.get("file")
        lines = verdict.body.lines[node] if node else None
        return Piece(await self._block(merged, entry), lines, not merged.is_as_in("file"))

    async def _block(self, merged: Merged, entry: Entry) -> Block:
        """In the form that reading a file gives."""
        block = merged.block("file")
        if merged.source == "page":
            earlier = merged.nodes["file"].block if "file" in merged.nodes else Block("paragraph")
            block.set_texts([await self._with_anchors(text, earlier) for text in block.texts()])
            if block.props.pop("hosted", None):
                block.props["path"] = await self._local_copy(block, earlier, entry)
        elif "path" in block.props:
            block.props["path"] = self._moved(block.props["path"])
        block.children = [await self._block(child, entry) for child in merged.children]
        return block

    def _moved(self, path: str) -> str:
        return path if path.startswith("data:") else str(self._moves.get(PurePosixPath(path), path))

    async def _local_copy(self, block: Block, earlier: Block, entry: Entry) -> str:
        digest = block.props[CONTENT]
        if earlier.props.get(CONTENT) == digest:
            return self._moved(earlier.props["path"])
        if digest not in self._by_content:
            content = await self._pages.download(block)
            path = await run_sync(self._file_holding, content) or self._new_attachment(block, content, entry)
            self._by_content[digest] = str(path)
        return self._by_content[digest]

    def _file_holding(self, content: bytes) -> PurePosixPath | None:
        """One that no document shows, as after a sync that stopped."""
        for path in self._by_size.get(len(content), ()):
            with suppress(InvalidInput):
                if self._tree.read(path, len(content)) == content:
                    return path
        return None

    def _new_attachment(self, block: Block, content: bytes, entry: Entry) -> PurePosixPath:
        self._room -= len(content)
        if self._room < 0:
            raise InvalidInput(f"one sync downloads {MAX_DOWNLOADED_BYTES >> 20} MiB, so it waits for the next")
        own_folder = entry.folder or entry.path.with_suffix("")
        name = attachment_name(block.props.get("name"), block.file_url or "")
        path = self._layout.free_file(own_folder if own_folder.name else own_folder / ATTACHMENTS_OF_TOP, name)
        self._tree.add(path, content)
        self._after.index.add_file(path)
        self._downloaded.append(path)
        return path

    async def _with_anchors(self, text: RichText, earlier: Block) -> RichText:
        """A link that the file had keeps its anchor and label. A new one to a block leads to the heading above it."""
        marker = self._after.marker
        links = [span for part in earlier.texts() for span in part if span.link]
        had = {(marker.linked_page(span), fold(span.text)): span for span in links}
        spans = []
        for span in text:
            page_id = marker.linked_page(span)
            known = had.get((page_id, fold(span.text))) if page_id else None
            if known:
                spans.append(
                    replace(span, mention=None, link=known.link, text=known.text if span.mention else span.text)
                )
            else:
                spans.append(await self._with_heading(span, page_id) if page_id and span.link else span)
        return tuple(spans)

    async def _with_heading(self, span: Span, page_id: str) -> Span:
        link, page = target_of(span), self._pages.pages.get(page_id)
        if link is None or link.block is None or page is None:
            return span
        anchor = dict(anchors_of(await self._pages.body(page))).get(link.block)
        stand_in = f"#{compact(str(self._after.anchors.stand_in(anchor).id))}" if anchor else ""
        return replace(span, link=url_of(page_id) + stand_in)

    async def _step(self, path: PurePosixPath, before: bytes | None, after: bytes | None) -> int:
        old = None if before is None else digest_of(before)
        new = None if after is None else await run_sync(self._keep, after)
        return self._add(WriteFile(folder=self._folder, path=str(path), before=old, after=new))

    def _add(self, step: WriteFile | MoveFile) -> int:
        self._plan.steps.append(step)
        return len(self._plan.steps) - 1
