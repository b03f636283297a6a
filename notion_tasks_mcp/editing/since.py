"""What other people have done to a page since a caller read it."""

from collections import defaultdict, deque
from collections.abc import Collection, Sequence
from dataclasses import replace

from notion_tasks_mcp.document.blocks import SUBPAGES, Block
from notion_tasks_mcp.document.identity import Fingerprint, fingerprint, is_unchanged
from notion_tasks_mcp.document.richtext import RichText
from notion_tasks_mcp.editing.alignment import woven
from notion_tasks_mcp.editing.chain import Chain
from notion_tasks_mcp.editing.own_writes import Added, OwnWrites
from notion_tasks_mcp.editing.reads import Listing, PageRead
from notion_tasks_mcp.ids import is_placeholder


class Since:
    """The caller knows a page as it was read, with its own later writes. Every other difference is someone else's."""

    def __init__(self, page_id: str, present: list[Block], read: PageRead, own: OwnWrites) -> None:
        self.page_id = page_id
        self.added: set[str | None] = set()
        """Only the outermost: all that they hold is new too."""
        self.changed: dict[str | None, Block] = {}
        """Each as the caller knows it."""
        self._removed: dict[str | None, dict[str, Block]] = {}
        self._orders: dict[str | None, list[str]] = {}
        """The children that the caller knows, for each parent where those differ from the present ones."""
        self._read = read
        self._own = own
        self._sent: dict[str, Added] = {}
        self._anywhere = {*own.placed, *read.adopted}
        """The caller's blocks whose place is taken to be wherever they stand now."""
        self._compare(page_id, present)

    def __bool__(self) -> bool:
        return bool(self.added or self.changed or self._orders)

    def as_known(self, parent_id: str | None, siblings: list[Block], moved: Collection[str | None] = ()) -> list[Block]:
        """The siblings without other people's changes. One that nobody else touched is the very same object.

        `moved` are the blocks that earlier edits of this call have put elsewhere.
        """
        blocks = [self.block_as_known(block, moved) for block in siblings if block.id not in self.added]
        if parent_id not in self._orders:
            return blocks
        keys = [block.id if block.id and block.id not in moved else index for index, block in enumerate(blocks)]
        by_key: dict[str | int, Block] = dict(zip(keys, blocks, strict=True))
        by_key.update(self._removed[parent_id].items())
        known: list[str | int] = [key for key in self._orders[parent_id] if key in by_key]
        return [by_key[key] for key in woven(known, keys)]

    def block_as_known(self, block: Block, moved: Collection[str | None] = ()) -> Block:
        children = self.as_known(block.id, block.children, moved)
        if block.id not in self.changed and are_identical(children, block.children):
            return block
        return replace(self.changed.get(block.id, block), id=block.id, children=children, unread=block.unread)

    def _compare(self, parent_id: str, siblings: list[Block]) -> None:
        present = {str(block.id): block for block in siblings}
        listing = self._listing(parent_id, siblings)
        if listing is not None:
            self._compare_order(parent_id, listing, present)
        for block_id, block in present.items():
            if block_id in self.added:
                continue
            if known := self._known_content(block_id, block):
                self.changed[block_id] = known
            if not (block.unread or block.unreadable):
                self._compare(block_id, block.children)

    def _compare_order(self, parent_id: str, listing: Listing, present: dict[str, Block]) -> None:
        own = self._own
        order = self._with_own_additions(parent_id, listing)
        known = set(order)
        for block_id in self._read.newcomers(listing.ids, list(present)):
            if block_id not in known and block_id not in self._anywhere:
                self.added.add(block_id)
        if parent_id in self._sent:  # the caller wrote this parent, and so knows all of it
            self.added.update(present.keys() - known - self._anywhere)

        removed: dict[str, Block] = {}
        in_place: list[str] = []
        for block_id in order:
            if block_id not in present:
                if block := self._removed_by_others(block_id):
                    removed[block_id] = block
                    in_place.append(block_id)
            elif own.removed.get(block_id, -1) >= listing.moment:  # someone has brought it back
                self.added.add(block_id)
            elif max(own.restored.get(block_id, -1), own.placed.get(block_id, -1)) < listing.moment:
                in_place.append(block_id)
        staying = set(in_place)
        if in_place != [block_id for block_id in present if block_id in staying]:
            self._orders[parent_id] = in_place
            self._removed[parent_id] = removed

    def _listing(self, parent_id: str, siblings: Sequence[Block]) -> Listing | None:
        """The children that the parent had when it was read, or when the caller wrote it."""
        if parent_id in self._read.listings:
            return self._read.listings[parent_id]
        if parent_id not in self._sent:
            return None
        moment, parent, _ = self._sent[parent_id]
        candidates = self._by_first_content(parent_id, siblings)
        ids = []
        for child in parent.children:
            alike = candidates[fingerprint(child)]
            child_id = alike.popleft() if alike and is_placeholder(str(child.id)) else str(child.id)
            if self._note_sent(child_id, Added(moment, child, None)):
                ids.append(child_id)
        return Listing(moment, ids)

    def _by_first_content(self, parent_id: str, siblings: Sequence[Block]) -> defaultdict[Fingerprint, deque[str]]:
        """The ids that the blocks sent inside a parent may have got, by how they read before the caller edited them."""
        added_later = {added.block.id for added in self._own.added.get(parent_id, ())}
        by_id = {str(block.id): block for block in (*siblings, *self._own.removed_from.get(parent_id, ()))}
        found: defaultdict[Fingerprint, deque[str]] = defaultdict(deque)
        for block_id, block in by_id.items():
            if block_id not in added_later:
                updates = self._own.updated.get(block_id)
                found[fingerprint(updates[0].old if updates else block)].append(block_id)
        return found

    def _with_own_additions(self, parent_id: str, listing: Listing) -> list[str]:
        """Each new block stands right after the one that it was put after, and so ahead of earlier additions there."""
        order = Chain(parent_id, listing.ids)
        for added in self._own.added.get(parent_id, ()):
            block_id = str(added.block.id)
            if not self._note_sent(block_id, added) or block_id in order:
                continue
            anchor = added.after or order.last
            has_known_place = anchor in order and anchor not in self._own.restored
            if has_known_place and added.moment >= listing.moment:
                order.insert(block_id, after=anchor)
            else:
                self._anywhere.add(block_id)
        return list(order)

    def _note_sent(self, block_id: str, added: Added) -> bool:
        """Whether the caller knows the block, which it does not if it only copied someone else's."""
        content = self._read.displaced.get(fingerprint(added.block), added.block)
        if content is not None:
            self._sent[block_id] = added._replace(block=replace(content, children=added.block.children))
        return content is not None

    def _expected(self, block_id: str) -> tuple[Block | None, bool]:
        """The content that the caller knows, and whether that is as Notion returned it and not as it was sent."""
        origin = self._read.blocks.get(block_id) or self._sent.get(block_id)
        if origin is None:
            return None, False
        block, is_exact = origin.block, block_id in self._read.blocks
        for update in self._own.updated.get(block_id, ()):
            # An update of a text that someone else had changed first leaves that change unseen.
            if update.moment >= origin.moment and is_unchanged(block, update.old):
                block, is_exact = update.new, False
        return block.alone(), is_exact

    def _known_content(self, block_id: str, now: Block) -> Block | None:
        """None unless someone else has changed it."""
        known, is_exact = self._expected(block_id)
        if known is None or (now.type in SUBPAGES and block_id in self._own.properties):
            return None
        is_same = _content(known) == _content(now) if is_exact else is_unchanged(known, now)
        return None if is_same else known

    def _removed_by_others(self, block_id: str) -> Block | None:
        """The block as the caller knows it, with all that it held."""
        if block_id in self._own.removed or block_id in self._own.placed or block_id in self._read.dismissed:
            return None
        block, _ = self._expected(block_id)
        if block is None:
            boundary = self._read.boundaries.get(block_id)
            return boundary.block.alone() if boundary else None
        listing = self._listing(block_id, ())
        child_ids = self._with_own_additions(block_id, listing) if listing else []
        return replace(block, id=block_id, children=list(filter(None, map(self._removed_by_others, child_ids))))


def are_identical(first: Sequence[Block], second: Sequence[Block]) -> bool:
    return len(first) == len(second) and all(one is other for one, other in zip(first, second, strict=True))


def _content(block: Block) -> tuple[object, ...]:
    return block.type, block.props, *map(_unlabelled, block.texts())


def _unlabelled(text: RichText) -> RichText:
    """A mention's label follows what it points at, so a new one is no change to the block."""
    return tuple(replace(span, text="") if span.mention else span for span in text)
