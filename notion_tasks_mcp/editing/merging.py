"""A replace that follows a read: a three-way merge of the blocks as read, the caller's and the present ones."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile

from notion_tasks_mcp.document.blocks import Block, short_ref, walk
from notion_tasks_mcp.document.identity import name_of
from notion_tasks_mcp.editing.alignment import heaviest_in_order, woven
from notion_tasks_mcp.editing.places import Stretch
from notion_tasks_mcp.editing.since import Since
from notion_tasks_mcp.errors import InvalidInput, counted, listing
from notion_tasks_mcp.ids import placeholder
from notion_tasks_mcp.markdown import to_markdown

CONFLICTS_SHOWN = 5
CHARACTERS_SHOWN = 2000

Key = str | int | None
"""A block's id, or for a new block its position in the caller's markdown."""


class Merge:
    """Collects, over all the edits of one page, what was kept of other people's changes and what stood in the way.

    Where both changed one block the caller's version is taken. `check` then refuses the call, unless it is forced.
    """

    def __init__(self, since: Since, *, force: bool) -> None:
        self.since = since
        self.kept: dict[str, None] = {}
        self.overwritten: list[str] = []
        self.accepted: list[Block] = []
        """Present blocks, without children, whose changes the caller has now repeated or overwritten."""
        self.adopted: list[Block] = []
        self.dismissed: list[str] = []
        self._force = force
        self._conflicts: list[str] = []

    def check(self, label: str) -> None:
        if self._force or not self._conflicts:
            return
        more = len(self._conflicts) - CONFLICTS_SHOWN
        lines = [
            f"Someone else has edited {label} since you read it, so this replace was refused.",
            *self._conflicts[:CONFLICTS_SHOWN],
            *([f"And {counted(more, 'more conflict')}."] if more > 0 else []),
            "Read it again with getPage and redo the edit, or pass overwrite:true.",
        ]
        raise InvalidInput("\n".join(lines))

    def report(self) -> list[str]:
        sentences = []
        if self.kept:
            sentences.append(f"Kept what others did since you read it: {listing(self.kept, 6, '; ')}.")
        if self.overwritten:
            sentences.append(f"Overwrote what others did since you read it: {listing(self.overwritten, 6, '; ')}.")
        return sentences

    def conflict(self, deed: str, present: str | None) -> None:
        self.overwritten.append(deed)
        if present is None:
            self._conflicts.append(f"They {deed}, which you changed.")
        else:
            cut = "…" if len(present) > CHARACTERS_SHOWN else ""
            self._conflicts.append(f"They {deed}. It now reads:\n{present[:CHARACTERS_SHOWN]}{cut}")

    def adopt_repeated(self, present: list[Block], known: list[Block], content: list[Block]) -> bool:
        """What others added and the caller's markdown holds too is one block, not two. Returns whether any was."""
        if not any(block.id in self.since.added for block in walk(present)):
            return False
        references = {block.ref for block in walk(content)}
        unmatched = Counter(key for key, _ in _in_context(content)) - Counter(key for key, _ in _in_context(known))
        count = len(self.adopted)
        for key, block in _in_context(present):
            if block.id not in self.since.added:
                continue
            if short_ref(str(block.id)) in references or (block.words and unmatched[key] > 0):
                unmatched[key] -= 1
                self.since.added.discard(block.id)
                self.adopted.append(block.clone())
        return len(self.adopted) > count

    def siblings(
        self, known: list[Block], mine: list[Block], present: list[Block], scope: Collection[Key] | None = None
    ) -> list[Block]:
        """`mine` carry the ids of the `known` blocks that they continue. Blocks outside `scope` are not replaced."""
        unclaimed = {block.id: block for block in known}
        now = {block.id: block for block in present}
        merged: dict[Key, Block] = {}
        for index, block in enumerate(mine):
            before = unclaimed.pop(block.id, None)
            if before is None:
                merged[index] = block
            elif scope is not None and block.id not in scope:
                merged |= {block.id: now[block.id]} if block.id in now else {}
            elif block.id in now:
                merged[block.id] = self._block(before, block, now[block.id])
            elif block == before:
                self.kept[f"removed {name_of(before)}"] = None
            else:
                self.conflict(f"removed {name_of(before)}", None)
                self.dismissed.append(str(block.id))
                merged[index] = _as_new(block)
        for block_id, before in unclaimed.items():
            self._remove(before, now.get(block_id))

        known_ids = {block.id for block in known}
        theirs: dict[Key, Block] = {block.id: block for block in present if block.id not in known_ids}
        for block in theirs.values():
            if scope is None or block.id in scope:
                self.kept[f"added {name_of(block)}"] = None
        moved_by_me = _out_of_order(known, [key for key in merged if key in known_ids])
        staying: list[Key] = [key for key in now if key in theirs or (key in merged and key not in moved_by_me)]
        for key in _out_of_order(known, [key for key in staying if key in known_ids]):
            if scope is None or key in scope:
                self.kept[f"moved {name_of(merged[key])}"] = None

        def before_a_heading(run: list[Key]) -> int:
            """A new section starts after what others added, so that their blocks stay under their heading."""
            return len(list(takewhile(lambda key: not merged[key].heading_level, run)))

        blocks = theirs | merged
        return [blocks[key] for key in woven(staying, list(merged), before_a_heading)]

    def _block(self, known: Block, mine: Block, now: Block) -> Block:
        if known is now:
            return mine
        own = mine
        if now.id in self.since.changed:
            if mine.alone() == known.alone():
                self.kept[f"changed {name_of(now)}"] = None
                own = now
            elif _markdown(mine.alone()) == _markdown(now.alone()):
                self.accept(now)
                own = now
            else:
                self.conflict(f"changed {name_of(known)}", _markdown(now.alone()))
                self.accept(now)
        if own is mine and now.takes_children and not mine.takes_children:  # a toggle heading becomes a plain one
            self._remove(replace(known, id=None), replace(now, id=None))
            return mine
        return replace(own, children=self.siblings(known.children, mine.children, now.children))

    def accept(self, now: Block) -> None:
        if self.since.changed.pop(now.id, None):
            self.accepted.append(now.alone())

    def _remove(self, known: Block, now: Block | None) -> None:
        if now is None:
            self.dismissed.append(str(known.id))
            return
        inside = [block.id for block in walk([now], mirrors=False)]
        if any(block_id in self.since.changed for block_id in inside):
            self.conflict(f"changed {name_of(known)}, which you removed", _markdown(now))
        elif any(block_id in self.since.added for block_id in inside):
            self.conflict(f"added to {name_of(known)}, which you removed", _markdown(now))


@contextmanager
def ids_for_new_blocks(stretch: Stretch) -> Iterator[None]:
    """A merge follows blocks by id, and those that earlier edits of the call wrote have none yet."""
    lent = set()
    for block in walk(stretch.siblings):
        if block.id is None:
            block.id = placeholder()
            lent.add(block.id)
    yield
    for block in walk(stretch.siblings):
        if block.id in lent:
            block.id = None


def _out_of_order(known: Sequence[Block], keys: Sequence[Key]) -> dict[Key, None]:
    """The fewest of these blocks that must have moved for them to stand in this order."""
    position: dict[Key, int] = {block.id: index for index, block in enumerate(known)}
    in_order = {index for _, index in heaviest_in_order([(position[key], i, 1) for i, key in enumerate(keys)])}
    return dict.fromkeys(key for index, key in enumerate(keys) if index not in in_order)


def _in_context(blocks: Sequence[Block], under: str = "") -> Iterator[tuple[tuple[str, str], Block]]:
    """Every block, with its markdown and the words of the heading or block that it stands under."""
    for block in blocks:
        yield ("" if block.heading_level else under, _markdown(block.alone())), block
        yield from _in_context(block.children, block.words)
        if block.heading_level:
            under = block.words


def _as_new(block: Block) -> Block:
    """A file keeps its id, by which its copy is fetched."""
    keeps_id = "hosted" in block.props
    return replace(block, id=block.id if keeps_id else None, children=list(map(_as_new, block.children)))


def _markdown(block: Block) -> str:
    return to_markdown([block]).strip("\n")
