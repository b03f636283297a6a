"""What one caller's reads have shown of pages, so that a later replace can tell what others have done since."""

from collections import OrderedDict, deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.identity import Fingerprint
from notion_tasks_mcp.editing.alignment import woven

MAX_PAGES = 200
MAX_BYTES = 32 * 2**20
MAX_WRITES = 1000
_BYTES_PER_RUN = 300
_BYTES_PER_ID = 100


class Write(NamedTuple):
    """A stage of a change that the caller made. `moment` counts the caller's writes before it."""

    moment: int
    change: str
    stage: int


class Shown(NamedTuple):
    """A block without its children."""

    moment: int
    block: Block


class Listing(NamedTuple):
    """The ids of a parent's children, with those that the read passed over."""

    moment: int
    ids: list[str]


@dataclass
class PageRead:
    """One page, as all the caller's reads of it add up. A moment is the number of writes that it had made by then."""

    first_moment: int
    blocks: dict[str, Shown] = field(default_factory=dict)
    listings: dict[str, Listing] = field(default_factory=dict)
    title: str | None = None
    values: dict[str, Any] = field(default_factory=dict)
    values_moment: int = 0
    boundaries: dict[str, Shown] = field(default_factory=dict)
    """The headings at which the sections that were read ended. They were not shown, but someone may remove them."""
    cut_block: Shown | None = None
    """A block, with its children, that a read has begun to show and that its cursor will finish."""
    adopted: set[str] = field(default_factory=set)
    """Blocks that others added, and that the caller's markdown has since held too."""
    dismissed: set[str] = field(default_factory=set)
    """Blocks that others removed, and that the caller has since removed or overwritten too."""
    displaced: dict[Fingerprint, Block | None] = field(default_factory=dict)
    """Other people's blocks that the caller removed or moved unseen, each with its content as read, if it was.

    A move or an undo writes them again, and that does not make them the caller's.
    """
    size: int = 0

    def show(self, parent_id: str, siblings: Sequence[Block], shown: Sequence[Block], moment: int) -> None:
        """A read showed these of a parent's children, with everything in them."""
        present = [str(block.id) for block in siblings]
        if parent_id in self.listings and len(shown) < len(siblings):
            present = self._updated(self.listings[parent_id].ids, present, {str(block.id) for block in shown})
        self._list(parent_id, present, moment)
        for block in shown:
            self.learn(block, moment)

    def learn(self, top: Block, moment: int) -> None:
        for block in walk([top]):
            self.learn_alone(block, moment)
            if not (block.unread or block.unreadable):
                self._list(str(block.id), [str(child.id) for child in block.children], moment)

    def learn_alone(self, block: Block, moment: int) -> None:
        if earlier := self.blocks.get(str(block.id)):
            self.size -= _size(earlier.block)
        self.blocks[str(block.id)] = Shown(moment, block.alone())
        self.dismissed.discard(str(block.id))
        self.size += _size(block)

    def newcomers(self, listed: Sequence[str], present: Sequence[str]) -> Iterator[str]:
        """The blocks that have appeared in a part of a listing that was shown."""
        known = set(listed)
        follows_shown = not listed or listed[0] in self.blocks
        for block_id in present:
            if block_id in known:
                follows_shown = block_id in self.blocks
            elif follows_shown:
                yield block_id

    def _list(self, parent_id: str, ids: list[str], moment: int) -> None:
        earlier = self.listings.get(parent_id, Listing(moment, []))
        self.size += (len(ids) - len(earlier.ids)) * _BYTES_PER_ID
        self.listings[parent_id] = Listing(moment, ids)

    def _updated(self, listed: list[str], present: list[str], shown: Collection[str]) -> list[str]:
        """The listing as it is now in the part that was shown, and as it was elsewhere."""
        still_there = set(present)
        untouched = []
        follows_shown = present[0] in shown
        for block_id in listed:
            if block_id in still_there:
                follows_shown = block_id in shown
            if not follows_shown:
                untouched.append(block_id)
        unseen = {block_id for block_id in self.newcomers(listed, present) if block_id not in shown}
        return woven(untouched, [block_id for block_id in present if block_id not in unseen])


class Reads:
    """The pages that a caller read last, up to a count and a size, and the writes that it has made since."""

    def __init__(self) -> None:
        self.moment = 0
        self._pages: OrderedDict[str, PageRead] = OrderedDict()
        self._writes: deque[Write] = deque(maxlen=MAX_WRITES)

    def get(self, page_id: str) -> PageRead | None:
        return self._pages.get(page_id)

    def begin(self, page_id: str, moment: int, *, afresh: bool) -> PageRead:
        """The record that a new read adds to. One that shows the whole page starts `afresh`."""
        if afresh or page_id not in self._pages:
            self._pages[page_id] = PageRead(moment)
        self._pages.move_to_end(page_id)
        return self._pages[page_id]

    def trim(self) -> None:
        """Forget the pages read longest ago, but never the latest."""
        size = sum(page.size for page in self._pages.values())
        while len(self._pages) > MAX_PAGES or (size > MAX_BYTES and len(self._pages) > 1):
            size -= self._pages.popitem(last=False)[1].size

    def note_write(self, change: str, stage: int) -> None:
        self._writes.append(Write(self.moment, change, stage))
        self.moment += 1

    def writes_since(self, moment: int) -> list[Write]:
        return [write for write in self._writes if write.moment >= moment]


def _size(block: Block) -> int:
    """An estimate of the memory that it takes, without its children."""
    runs = [span for text in block.texts() for span in text]
    return _BYTES_PER_RUN * (len(runs) + 1) + sum(len(span.text) for span in runs)
