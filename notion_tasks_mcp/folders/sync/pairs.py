"""Which file belongs to which page: by the state, then by content and title, so that nothing is made twice."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.folders.outline import TOP
from notion_tasks_mcp.folders.sync.documents import Document
from notion_tasks_mcp.folders.sync.marks import Marker, digest, key_of_page
from notion_tasks_mcp.folders.sync.nodes import Base
from notion_tasks_mcp.folders.sync.page_tree import TreePage
from notion_tasks_mcp.folders.sync.records import Record
from notion_tasks_mcp.ids import placeholder
from notion_tasks_mcp.markdown.files.links import file_links

T = TypeVar("T", Record, TreePage)

SAME_CONTENT = 0.5
"""The share of blocks that two bodies must have in common to be one, whatever they are called."""
# A block that more bodies than this have, such as a licence, says nothing about any of them.
MAX_HOLDERS = 20
_WITHOUT_LINKS = Marker(lambda _: None, str)


@dataclass(eq=False)
class Pair:
    """All that is known of one page. Any of the three may be missing."""

    key: str
    page_id: str
    """A placeholder if it has never had a page."""
    record: Record | None = None
    document: Document | None = None
    page: TreePage | None = None

    @property
    def name(self) -> str:
        """For a receipt."""
        place = self.document.entry if self.document else self.record
        if place is None or place.path == TOP:
            return f'"{self.page.title}"' if self.page else "the folder"
        return str(place.file or f"{place.folder}/").encode(errors="replace").decode()


@dataclass
class Pairs:
    every: list[Pair] = field(default_factory=list)
    gone: list[Record] = field(default_factory=list)
    of_document: dict[Document | None, Pair] = field(default_factory=dict)
    of_page: dict[TreePage | None, Pair] = field(default_factory=dict)


def paired(top: Document, top_page: TreePage, records: Sequence[Record], *, revives: bool) -> Pairs:
    """With `revives`, a file whose page is gone counts as new."""
    pages = {page.id: page for page in top_page.walk()}
    known = {record.id: record for record in records}  # of two for one page, as after a merge, the last counts
    live = [record for record in known.values() if not (record.is_gone or record.is_unmerged)]
    unmerged = [record for record in known.values() if record.is_unmerged and record.id in pages]
    pairs = {
        page_id: Pair(known[page_id].key if page_id in known else key_of_page(page_id), page_id, page=page)
        for page_id, page in pages.items()
    }
    for record in live:
        pairs.setdefault(record.id, Pair(record.key, record.id)).record = record

    others = [record for record in (*unmerged, *live) if record.id != top_page.id]
    by_state = _documents_by_state(top, others, pages)
    ids = {document: record.id for document, record in by_state.items() if record.id in pages or not revives}
    ids[top] = top_page.id
    claimed = {*ids.values(), *(record.id for record in live)}
    _adopt_pages(top, ids, pages, [page for page in pages.values() if page.id not in claimed])
    keys = {record.key for record in records}
    for document in top.walk():
        page_id = ids.get(document) or placeholder()
        if page_id not in pairs:
            pairs[page_id] = Pair(free_key(str(document.path), keys), page_id)
        pairs[page_id].document = document
    every = list(pairs.values())
    return Pairs(
        every,
        [record for record in known.values() if record.id not in pairs and not record.is_unmerged],
        {pair.document: pair for pair in every if pair.document},
        {pair.page: pair for pair in every if pair.page},
    )


def free_key(seed: str, taken: set[str]) -> str:
    while (seed := digest(seed)) in taken:
        pass
    taken.add(seed)
    return seed


def _documents_by_state(top: Document, records: list[Record], pages: dict[str, TreePage]) -> dict[Document, Record]:
    """A file that has been renamed or moved is known by its content, and a folder by what it holds."""
    documents = list(top.walk())[1:]
    found: dict[Document, Record] = {}

    def rest() -> tuple[list[Document], list[Record]]:
        taken = set(found.values())
        return [each for each in documents if each not in found], [each for each in records if each not in taken]

    found |= _by_key(*rest(), lambda document: document.entry.file, lambda record: record.file)
    found |= _by_likeness(*rest(), _profile_of_record)
    # A title that no other page has, or had, marks a file that was both moved and rewritten.
    holders = Counter(each.title for group in (documents, records) for each in group)
    found |= _by_key(*rest(), lambda each: holders[each.title] == 2 and each.title, lambda record: record.title)
    # So does the new title of a page, if a sync stopped after giving it to the file.
    titles = {record: pages[record.id].title for record in records if record.id in pages}
    holders = Counter([*titles.values(), *(document.title for document in documents)])
    found |= _by_key(*rest(), lambda each: holders[each.title] == 2 and each.title, titles.get)
    found |= _by_key(*rest(), lambda document: document.entry.folder, lambda record: record.own_folder)
    unmatched, left = rest()
    parents = {record.key: record for record in left}
    for document in reversed(unmatched):
        votes = Counter(found[child].parent for child in document.children if child in found)
        former = next((key for key, _ in votes.most_common() if key in parents), None)
        if former and (parents[former].file is None or document.entry.file):
            found[document] = parents.pop(former)
    return found


def _adopt_pages(top: Document, ids: dict[Document, str], pages: dict[str, TreePage], unknown: list[TreePage]) -> None:
    """Adds to `ids` the pages that the state does not know, where a file that it does not know either fits."""
    free = dict.fromkeys(page for page in unknown if page.parent)

    def adopt(found: dict[Document, TreePage]) -> None:
        for document, page in found.items():
            ids[document] = page.id
            del free[page]

    def by_title_and_place() -> None:
        for holder in top.walk():
            page = pages.get(ids.get(holder, ""))
            namesakes: defaultdict[str, tuple[list[Document], list[TreePage]]] = defaultdict(lambda: ([], []))
            for document in (child for child in holder.children if child not in ids):
                namesakes[fold(document.title)][0].append(document)
            for subpage in (child for child in (page.children if page else ()) if child in free):
                namesakes[fold(subpage.title)][1].append(subpage)
            for documents, subpages in namesakes.values():
                if len(documents) + len(subpages) > 2:
                    adopt(_by_likeness(documents, subpages, _profile_of_page))
                left = (document for document in documents if document not in ids)
                adopt(dict(zip(left, [subpage for subpage in subpages if subpage in free], strict=False)))

    by_title_and_place()
    adopt(_by_likeness([document for document in top.walk() if document not in ids], list(free), _profile_of_page))
    for document in reversed([document for document in top.walk() if document not in ids]):
        holders = Counter(pages[ids[child]].parent for child in document.children if ids.get(child) in pages)
        holder = next((page for page, _ in holders.most_common() if page in free), None)
        adopt({document: holder} if holder else {})
    by_title_and_place()


def _by_key(
    documents: list[Document],
    records: list[Record],
    of_document: Callable[[Document], Hashable],
    of_record: Callable[[Record], Hashable],
) -> dict[Document, Record]:
    by_key = {of_record(record): record for record in records if of_record(record)}
    return {each: by_key.pop(of_document(each)) for each in documents if of_document(each) in by_key}


@dataclass(frozen=True)
class _Profile:
    marks: frozenset[str]
    names: frozenset[str]
    """Its title, and the name of its file."""
    folder: str | None = None

    @property
    def signs(self) -> list[str]:
        """Two that share none of these are not worth comparing."""
        return [*self.marks, *self.names, str(self.folder)]


def _by_likeness(documents: list[Document], others: list[T], profile: Callable[[T], _Profile]) -> dict[Document, T]:
    """The most alike pairs first."""
    profiles = list(map(profile, others)) if documents else []
    holders: defaultdict[str, list[int]] = defaultdict(list)
    for index, theirs in enumerate(profiles):
        for sign in theirs.signs:
            holders[sign].append(index)
    scored = []
    for number, document in enumerate(documents if others else ()):
        if document.entry.file:
            ours, unknown = _profile_of_document(document)
            signs = (holders.get(sign, ()) for sign in ours.signs)
            candidates = {index for held in signs if len(held) <= MAX_HOLDERS for index in held}
            scored += [(-_likeness(ours, unknown, profiles[index]), number, index) for index in candidates]
    found: dict[Document, T] = {}
    taken: set[int] = set()
    for score, number, index in sorted(scored):
        if score and documents[number] not in found and index not in taken:
            found[documents[number]] = others[index]
            taken.add(index)
    return found


def _likeness(ours: _Profile, unknown: int, theirs: _Profile) -> float:
    """`unknown` counts our blocks that have no mark as yet. Two that are not the same page score 0."""
    shared = len(ours.marks & theirs.marks)
    size = max(len(ours.marks), len(theirs.marks) - unknown)
    share = shared / size if size else 0
    is_namesake, is_neighbour = bool(ours.names & theirs.names), ours.folder == theirs.folder
    is_same = share >= SAME_CONTENT or (is_namesake and (shared > 0 or size == 0 or is_neighbour))
    is_same_without_evidence = size == 0 and is_neighbour and unknown == len(theirs.marks)
    return 1 + 2 * share + is_namesake + is_neighbour / 2 if is_same or is_same_without_evidence else 0


def _profile_of_document(document: Document) -> tuple[_Profile, int]:
    """The mark of a block that links to a file depends on the very pairs that are being sought."""
    blocks = [block.alone() for block in walk(document.text.page.blocks)]
    plain = [block for block in blocks if "path" not in block.props and not any(file_links([block]))]
    names = frozenset((fold(document.title), f"{document.entry.name}.file"))
    return _Profile(_marks(plain), names, str(document.path.parent)), len(blocks) - len(plain)


def _profile_of_record(record: Record) -> _Profile:
    if record.file is None:
        return _Profile(frozenset(), frozenset())
    names = frozenset((fold(record.title), f"{record.folder.name if record.folder else record.file.stem}.file"))
    return _Profile(frozenset(_file_marks(record.blocks)), names, str(record.file.parent))


def _profile_of_page(page: TreePage) -> _Profile:
    blocks = (block for block in walk(page.blocks or ()) if block.type != "child_page")
    return _Profile(_marks(blocks), frozenset([fold(page.title)]))


def _marks(blocks: Iterable[Block]) -> frozenset[str]:
    return frozenset(map(_WITHOUT_LINKS.in_page, blocks))


def _file_marks(blocks: list[Base]) -> list[str]:
    return [mark for block in blocks for mark in (block.marks["file"], *_file_marks(block.children))]
