"""Comparing one page with its file and with the state, and deciding what becomes of both."""

from collections import Counter
from pathlib import PurePosixPath
from typing import TypeVar

from notion_tasks_mcp.document.blocks import Block, block_count, walk
from notion_tasks_mcp.document.identity import name_of
from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.errors import InvalidInput, listing
from notion_tasks_mcp.folders.sync.documents import Document, FileText
from notion_tasks_mcp.folders.sync.merge import BodyMerge, added, all_merged
from notion_tasks_mcp.folders.sync.nodes import (
    Base,
    Node,
    Side,
    all_nodes,
    assumed_base,
    is_as_base,
    is_start_of,
    is_synced,
    nodes_of,
    other,
)
from notion_tasks_mcp.folders.sync.page_tree import PageTree, TreePage, tidy_title
from notion_tasks_mcp.folders.sync.pairs import Pair, Pairs
from notion_tasks_mcp.folders.sync.records import Record
from notion_tasks_mcp.folders.sync.site import Site
from notion_tasks_mcp.folders.sync.verdicts import Fate, Reason, SyncOptions, Verdict
from notion_tasks_mcp.notion.workload import computed

T = TypeVar("T")

CONFLICTS_NAMED = 2


class _Conflict(Exception):
    """Both sides changed one thing, and neither is preferred."""


def title_heading(text: FileText, top_titles: tuple[str, ...] | None) -> Block | None:
    """The top page is never retitled, so there a heading that says anything else is part of the body."""
    heading = text.page.heading
    is_other_title = heading and top_titles is not None and fold(heading.words) not in map(fold, top_titles)
    return None if is_other_title else heading


def top_titles_of(pair: Pair) -> tuple[str, ...] | None:
    if pair.page is None or pair.page.parent:
        return None
    return pair.page.title, *([pair.record.title] if pair.record else [])


class Comparer:
    def __init__(self, site: Site, tree: PageTree, pairs: Pairs, options: SyncOptions) -> None:
        self._site = site
        self._tree = tree
        self._pairs = pairs
        self._options = options
        self._by_key = {pair.key: pair for pair in pairs.every}

    async def verdict(self, pair: Pair) -> Verdict:
        verdict = Verdict(pair)
        try:
            await self._decide(verdict)
        except _Conflict as conflict:
            verdict.hold(Reason.CONFLICT, str(conflict))
        except InvalidInput as error:
            verdict.hold(Reason.CANNOT, str(error).rstrip("."))
        return verdict

    async def merge(self, verdict: Verdict) -> None:
        """For a page whose bodies looked unchanged, and whose file has to be written all the same."""
        try:
            await self._merge_bodies(verdict)
        except (_Conflict, InvalidInput) as error:
            raise InvalidInput(f"it has just changed: {error}") from None

    async def _decide(self, verdict: Verdict) -> None:
        pair = verdict.pair
        document, page = pair.document, pair.page
        if document and document.problem:
            raise InvalidInput(document.problem)
        if pair.record and self._is_out_of_sight(pair.record.path):
            raise InvalidInput("it lies behind a link or in a folder that cannot be opened")
        if document:
            heading = title_heading(document.text, top_titles_of(pair))
            verdict.body = await self._site.body(document.path, document.text, heading)
            if pair.record and pair.record.subpage_lines:
                verdict.body.set_aside(_still_subpage_lines(verdict.body.nodes, pair.record))
        if document and page:
            await self._on_both_sides(verdict, document, page)
        elif document:
            self._only_in_the_folder(verdict, document)
        elif page:
            await self._only_in_notion(verdict, page)
        else:
            verdict.fate = Fate.FORGET

    def _is_out_of_sight(self, path: PurePosixPath) -> bool:
        return any(path.is_relative_to(hidden) for hidden in self._site.tree.unfollowed)

    async def _on_both_sides(self, verdict: Verdict, document: Document, page: TreePage) -> None:
        record, options = verdict.pair.record, self._options
        verdict.base = record.blocks if record else []
        if record and record.file and not document.entry.file and record.blocks:
            if options.prefer == "page":
                verdict.base = []
            elif not (options.prune and options.writes("page")):
                verdict.hold(Reason.DELETED, f"{record.file} is deleted")
                return
        if page.parent:
            verdict.title = self._chosen(record.title if record else None, document.title, page.title, "title")
            parents = self._pairs.of_document[document.parent], self._pairs.of_page[page.parent]
            verdict.parent = self._chosen(self._former_parent(verdict.pair), *parents, "place")
        else:
            heading = verdict.body.heading
            verdict.title = tidy_title(heading.words) if heading else record.title if record else page.title
        is_in_step = record and verdict.base is record.blocks and is_as_base(verdict.body.nodes, verdict.base, "file")
        if page.blocks is not None or not is_in_step:
            await self._merge_bodies(verdict)

    def _former_parent(self, pair: Pair) -> Pair | None:
        return self._by_key.get(pair.record.parent or "") if pair.record else None

    def _chosen(self, base: T | None, in_file: T, in_page: T, what: str) -> T:
        if in_page in (in_file, base):
            return in_file
        if in_file == base:
            return in_page
        if self._options.prefer is None:
            there = f'"{in_page}"' if isinstance(in_page, str) else "elsewhere"
            raise _Conflict(f"its {what} {'changed on both sides' if base else 'differs'}, and is {there} in Notion")
        return in_file if self._options.prefer == "file" else in_page

    async def _merge_bodies(self, verdict: Verdict) -> None:
        await self._read_page(verdict)
        if verdict.pair.record is None:
            verdict.body.set_aside(self._subpage_lines(verdict))
            verdict.base = self._base_without_state(verdict.body.nodes, verdict.page_nodes)
        merge = BodyMerge(self._options.prefer)
        size = block_count(node.block for node in (*verdict.body.nodes, *verdict.page_nodes))
        verdict.merged = await computed(size, merge.siblings, verdict.base, verdict.body.nodes, verdict.page_nodes)
        if merge.conflicts and self._options.prefer is None:
            raise _Conflict(listing(merge.conflicts, CONFLICTS_NAMED, ", and "))
        if lost := _unsynced_in_removed(verdict):
            raise _Conflict(f"the file removes what holds the {name_of(lost[0])}: move that out in Notion first")
        verdict.is_forced |= bool(merge.conflicts) or (verdict.pair.record is None and self._overwrites(verdict))

    def _subpage_lines(self, verdict: Verdict) -> list[str]:
        """`export` writes a subpage as a line that links to it, and `importPages` puts it in that line's place."""
        assert verdict.pair.page
        subpages = {subpage.id for subpage in verdict.pair.page.children}
        in_page = {node.common for node in verdict.page_nodes}
        marks = []
        for node in verdict.body.nodes:
            targets = {self._site.marker.linked_page(span) for span in node.block.text}
            is_lone_link = node.block.type == "paragraph" and len(targets) == 1 and not node.children
            if is_lone_link and targets <= subpages and node.common not in in_page:
                subpages -= targets
                marks.append(node.mark)
        return marks

    def _overwrites(self, verdict: Verdict) -> bool:
        loser = other(self._options.prefer) if self._options.prefer else None
        return loser is not None and bool(verdict.nodes(loser)) and verdict.changes_body(loser)

    def _base_without_state(self, file: list[Node], page: list[Node]) -> list[Base]:
        """Nothing tells who changed what, so only a page that is empty or half written is completed."""
        if not (file and page):
            return []
        loser: Side = other(self._options.prefer) if self._options.prefer else "page"
        if self._options.prefer is None and not is_start_of(page, file):
            raise _Conflict("file and page differ, and no earlier sync says which has changed")
        return assumed_base(page, "page", file) if loser == "page" else assumed_base(file, "file", page)

    async def _read_page(self, verdict: Verdict) -> None:
        page, document = verdict.pair.page, verdict.pair.document
        assert page
        blocks = await self._tree.body(page)
        if page.problem:
            raise InvalidInput(page.problem)
        if document and blocks and _is_front_matter(blocks[0], document.text):
            blocks = blocks[1:]
        verdict.page_nodes = await computed(block_count(blocks), nodes_of, blocks, "page", self._site.marker)
        self._tree.note_proof(page, verdict.page_nodes)

    def _only_in_the_folder(self, verdict: Verdict, document: Document) -> None:
        record = verdict.pair.record
        verdict.title, verdict.parent = document.title, self._pairs.of_document[document.parent]
        verdict.fate = Fate.NEW_PAGE
        if record:
            is_unchanged = is_as_base(verdict.body.nodes, record.blocks, "file")
            self._after_deletion(verdict, "file", is_unchanged=is_unchanged)
        if verdict.fate is Fate.NEW_PAGE:
            verdict.merged = [added(node, "file") for node in verdict.body.nodes]

    async def _only_in_notion(self, verdict: Verdict, page: TreePage) -> None:
        record = verdict.pair.record
        verdict.title, verdict.parent = page.title, self._pairs.of_page[page.parent]
        verdict.fate = Fate.NEW_FILE
        is_only_reported = record and page.blocks is None and not (self._options.prune or self._options.prefer)
        if not is_only_reported:
            await self._read_page(verdict)
        if record:
            is_unchanged = bool(is_only_reported) or is_as_base(verdict.page_nodes, record.blocks, "page")
            self._after_deletion(verdict, "page", is_unchanged=is_unchanged)
        if verdict.fate is Fate.NEW_FILE:
            verdict.merged = [added(node, "page") for node in verdict.page_nodes]
        unsynced = [block for block in walk(page.blocks or (), mirrors=False) if not is_synced(block)]
        stays = [block for block in unsynced if block.type != "child_page"] + self._tree.unlisted(page)
        if verdict.fate is Fate.TRASH_PAGE and stays:
            verdict.hold(Reason.CANNOT, f"its file is deleted, but it holds a {name_of(stays[0])} that no file had")

    def _after_deletion(self, verdict: Verdict, keeper: Side, *, is_unchanged: bool) -> None:
        """Leaves the fate as it is if the one that is gone is to be made again."""
        options, record = self._options, verdict.pair.record
        assert record
        has_its_place = verdict.parent is self._former_parent(verdict.pair)
        is_unchanged = is_unchanged and verdict.title == record.title and has_its_place
        gone = "its page is trashed or moved away" if keeper == "file" else "the file is deleted"
        if options.prefer == keeper:
            if not options.writes(other(keeper)):
                verdict.hold(Reason.DIRECTION)
            return
        if record.id in self._tree.unseen and options.prefer is None:
            raise _Conflict("its page is no longer shared with this token, or is deleted for good")
        if not is_unchanged and options.prefer is None:
            raise _Conflict(f"{gone}, but the {keeper} has changed")
        if options.prune and options.writes(keeper):
            verdict.fate = Fate.REMOVE_FILE if keeper == "file" else Fate.TRASH_PAGE
        else:
            verdict.hold(Reason.DELETED, gone)


def _still_subpage_lines(nodes: list[Node], record: Record) -> list[str]:
    """Not those that only say what a block of the page has come to say since."""
    extra = Counter(node.whole for node in nodes) - Counter(block.whole("file") for block in record.blocks)
    return [mark for mark in record.subpage_lines if mark in extra]


def _unsynced_in_removed(verdict: Verdict) -> list[Block]:
    """Such as a subpage in a toggle. The file never showed it, so nobody meant to remove it."""
    staying = {merged.nodes.get("page") for merged in all_merged(verdict.merged or [])}
    removed = (node.block for node in all_nodes(verdict.page_nodes) if node not in staying)
    return [child for block in removed if not block.is_mirror for child in block.children if not is_synced(child)]


def _is_front_matter(block: Block, text: FileText) -> bool:
    """As `importPages` keeps it in a page. Sync leaves front matter to the file."""
    first = next(iter(text.page.blocks), None)
    is_yaml = block.props.get("language") == "yaml" and not (first and first.props.get("language") == "yaml")
    return is_yaml and block.words.partition(":")[0].strip('"') in text.page.values
