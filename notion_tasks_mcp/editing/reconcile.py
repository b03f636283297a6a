"""Matches blocks parsed from markdown with the blocks that they replace, so that those keep their ids."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from notion_tasks_mcp.document.blocks import CREATABLE_TYPES, MEDIA, SUBPAGES, Block, short_ref, walk
from notion_tasks_mcp.document.identity import irreplaceable, name_of
from notion_tasks_mcp.editing.alignment import Pair, best_in_order, equal_in_order, heaviest_in_order
from notion_tasks_mcp.editing.places import mirrored
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.markdown import to_markdown

PINNED_WEIGHT = 1_000_000
_FIXED_PROPS = ("table_width", "synced_from", "page_id", "database_id", "comment_id", "hosted", "upload", "path")
_RECOGNISED_URLS = {
    "image": r"[^?#]+\.(png|jpe?g|gif|svg)(\?.*)?",
    "video": r"[^?#]+\.(mp4|mov)(\?.*)?|https://www\.youtube\.com/watch\?.+",
    "audio": r"[^?#]+\.(mp3|wav|ogg)(\?.*)?",
    "pdf": r"[^?#]+\.pdf(\?.*)?",
}


def references(blocks: Sequence[Block]) -> dict[str, Block]:
    return {short_ref(block.id): block for block in walk(blocks) if block.id}


def resolve_references(parsed: list[Block], known: Mapping[str, Block]) -> None:
    """Put the page's real blocks in place of the short references that `getPage` showed for them."""
    for index, block in enumerate(parsed):
        if block.ref and block.ref not in known and "database" in (block.view or {}):
            block.ref = None  # read from another page, it says all that is needed to make one here
        if block.ref:
            if block.ref not in known:
                raise InvalidInput(
                    f'The markdown refers to {name_of(block)} by ref="{block.ref}", which is not on this page. '
                    "A reference works only on the page it was read from; use copyAndModify or mergePages to copy."
                )
            block = parsed[index] = _resolved(block, known[block.ref])
        if not block.is_mirror:
            resolve_references(block.children, known)


def _resolved(shown: Block, real: Block) -> Block:
    if real.is_mirror:
        if shown.children and to_markdown(shown.children) != to_markdown(real.children):
            raise mirrored(real, "The changed text")
        return real.clone()
    if real.type in SUBPAGES and shown.words.split() not in ([], real.words.split()):
        raise InvalidInput(f"A reference cannot rename {name_of(real)}. Set its title with an edit of its own.")
    block = real.alone()
    block.children = shown.children
    if shown.view is not None and real.type != "child_database":
        raise InvalidInput(f"That ref stands for {name_of(real)}, not a view. Leave it out for a new view.")
    block.view = shown.view
    if real.type in MEDIA:
        captioned = replace(block, caption=shown.caption)
        if real.type == "file" and "name" in shown.props:
            captioned.props = block.props | {"name": shown.props["name"]}
        return block if to_markdown([captioned]) == to_markdown([block]) else captioned
    return block


def can_update(old: Block, new: Block) -> bool:
    """Whether a request can turn one into the other and keep the id."""
    if old.type != new.type or old.type not in CREATABLE_TYPES or len(old.cells) != len(new.cells):
        return False
    if old.type == "synced_block" and new.id != old.id:
        return False
    fixed = (*_FIXED_PROPS, "url") if old.type in MEDIA and not _can_change_url(old, new) else _FIXED_PROPS
    loses_icon = "icon" in old.props and "icon" not in new.props
    loses_toggle = old.heading_level and (old.children or old.unread) and not new.takes_children
    return all(old.props.get(key) == new.props.get(key) for key in fixed) and not loses_icon and not loses_toggle


def _can_change_url(old: Block, new: Block) -> bool:
    """Notion updates the address of media only to one that it recognises, and an undo must send the old one back."""
    recognised = _RECOGNISED_URLS.get(old.type)
    if recognised is None or new.id != old.id:
        return False
    return all(re.fullmatch(recognised, block.props.get("url", "")) for block in (old, new))


class _Side:
    """A block with the forms by which it is compared."""

    def __init__(self, block: Block) -> None:
        self.block = block

    @cached_property
    def own(self) -> tuple[str, str]:
        return self.block.type, to_markdown([self.block.alone()])

    @cached_property
    def children(self) -> list["_Side"]:
        return [_Side(child) for child in self.block.children]

    @cached_property
    def whole(self) -> int:
        return hash((self.own, *(child.whole for child in self.children)))

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(self.block.words.split())

    @cached_property
    def inner_words(self) -> frozenset[str]:
        return frozenset(word for inner in walk(self.block.children) for word in inner.words.split())


Matcher = Callable[[Sequence[_Side], Sequence[_Side]], list[Pair]]


def reconcile(old: Sequence[Block], new: Sequence[Block], *, follow_moves: bool = False) -> list[Block]:
    """The new blocks, each with the id of the old one that it continues.

    One that reads as it did before is the old block itself, so whatever markdown cannot show is kept.
    With `follow_moves`, so is one that has changed places with its siblings.
    """
    pair = _pairs_in_any_order if follow_moves else _pairs_in_order
    return _reconciled([_Side(block) for block in old], [_Side(block) for block in new], pair)


def _reconciled(old: Sequence[_Side], new: Sequence[_Side], pair: Matcher) -> list[Block]:
    result = [side.block for side in new]
    for i, j in pair(old, new):
        before, after = old[i], new[j]
        block = before.block.alone() if before.own == after.own else replace(after.block, id=before.block.id)
        block.file_url = before.block.file_url
        if block.is_mirror:
            block.children = before.block.children
        else:
            block.children = _reconciled(before.children, after.children, pair)
        result[j] = block
    return result


def _pairs_in_order(old: Sequence[_Side], new: Sequence[_Side]) -> list[Pair]:
    return _pairs(old, new, (_by_reference, _by_whole, _by_likeness))


def _pairs_in_any_order(old: Sequence[_Side], new: Sequence[_Side]) -> list[Pair]:
    unmoved = dict(_pairs(old, new, (_by_reference, _by_whole)))
    left_over: defaultdict[int, deque[int]] = defaultdict(deque)
    for i, side in enumerate(old):
        if i not in unmoved:
            left_over[side.whole].append(i)
    taken = set(unmoved.values())
    moved = {
        left_over[side.whole].popleft(): j for j, side in enumerate(new) if j not in taken and left_over[side.whole]
    }
    arrived = set(moved.values())
    olds = [i for i in range(len(old)) if i not in moved]
    news = [j for j in range(len(new)) if j not in arrived]
    others = _pairs_in_order([old[i] for i in olds], [new[j] for j in news])
    return [*moved.items(), *((olds[i], news[j]) for i, j in others)]


def _pairs(old: Sequence[_Side], new: Sequence[_Side], matchers: Sequence[Matcher]) -> list[Pair]:
    """Each matcher works in the gaps that the surer ones before it leave."""
    if not (old and new and matchers):
        return []
    pairs: list[Pair] = []
    old_start = new_start = 0
    for i, j in [*matchers[0](old, new), (len(old), len(new))]:
        inner = _pairs(old[old_start:i], new[new_start:j], matchers[1:])
        pairs += [*((old_start + a, new_start + b) for a, b in inner), (i, j)]
        old_start, new_start = i + 1, j + 1
    return pairs[:-1]


def _by_reference(old: Sequence[_Side], new: Sequence[_Side]) -> list[Pair]:
    """A referenced block pairs with itself, and a container with the one that held the same reference."""
    holder = {inner.id: i for i, side in enumerate(old) for inner in walk([side.block], mirrors=False) if inner.id}
    pairs: list[tuple[int, int, float]] = []
    for j, side in enumerate(new):
        named = [inner for inner in walk([side.block], mirrors=False) if inner.id in holder]
        for i in dict.fromkeys(holder[str(inner.id)] for inner in named):
            before = old[i].block
            if before.id == side.block.id or (side.block.id is None and can_update(before, side.block)):
                pinned = irreplaceable(inner for inner in named if holder[str(inner.id)] == i)
                pairs.append((i, j, PINNED_WEIGHT if pinned else 1))
    return heaviest_in_order(pairs)


def _by_whole(old: Sequence[_Side], new: Sequence[_Side]) -> list[Pair]:
    return equal_in_order([side.whole for side in old], [side.whole for side in new])


def _by_likeness(old: Sequence[_Side], new: Sequence[_Side]) -> list[Pair]:
    return best_in_order(len(old), len(new), lambda i, j: _likeness(old[i], new[j]))


def _likeness(old: _Side, new: _Side) -> float:
    if old.block.type != new.block.type or new.block.id or not can_update(old.block, new.block):
        return 0
    own = 1.0 if old.own == new.own and old.words else _overlap(old.words, new.words)
    if not old.children:
        return 1 + own
    inner = _overlap(old.inner_words, new.inner_words)
    # Rewriting an unrelated container child by child takes more requests than replacing it.
    is_worth_keeping = own >= 0.5 or inner >= 0.2 or len(old.children) <= 2 or old.block.type == "column"
    return 1 + own + inner if is_worth_keeping else 0


def _overlap(first: frozenset[str], second: frozenset[str]) -> float:
    return len(first & second) / max(len(first), len(second), 1)
