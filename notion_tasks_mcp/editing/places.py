"""Finding sections and blocks in a tree."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import TypeVar

from notion_tasks_mcp.document.blocks import Block, short_ref
from notion_tasks_mcp.document.identity import name_of
from notion_tasks_mcp.document.richtext import fold, plain
from notion_tasks_mcp.errors import Ambiguous, InvalidInput, NotFound, counted, listing, shorten
from notion_tasks_mcp.ids import compact, is_short_ref, parse_link, shown_name
from notion_tasks_mcp.markdown import parse_inline

T = TypeVar("T")

CANDIDATES_SHOWN = 5
_MARKER = re.compile(r"^\s*(#{1,6}\s+|[-*+]\s+(\[[ xX]\]\s+)?|\d+[.)]\s+|>\s*|\[[ xX]\]\s+|\|\s*)")
_LAYOUT = ("column_list", "column", "synced_block", "tab")


@dataclass(frozen=True, eq=False)
class Place:
    """A block and where it stands. Edits shift positions, so `found_at` is checked on each use."""

    block: Block
    siblings: list[Block]
    ancestors: tuple[Block, ...]
    found_at: int

    @property
    def index(self) -> int:
        if self.found_at < len(self.siblings) and self.siblings[self.found_at] is self.block:
            return self.found_at
        return next(index for index, sibling in enumerate(self.siblings) if sibling is self.block)

    @property
    def parent(self) -> Block | None:
        return self.ancestors[-1] if self.ancestors else None

    @property
    def mirror(self) -> Block | None:
        """The synced block through which this is shown, if it belongs to another."""
        return next((above for above in self.ancestors if above.is_mirror), None)

    def nearest(self, *types: str) -> "Place | None":
        """This place, or the nearest around it, whose block has one of the types.

        The page's own list is not known from inside a block, so one at the top level comes with no siblings.
        """
        if self.block.type in types:
            return self
        for depth, block in reversed(list(enumerate(self.ancestors))):
            if block.type in types:
                siblings = self.ancestors[depth - 1].children if depth else [block]
                return Place(block, siblings, self.ancestors[:depth], 0)
        return None

    def alone(self) -> "Stretch":
        return Stretch(self.siblings, self.index, self.index + 1, self.parent)

    def body(self) -> "Stretch":
        """A heading's section, without the heading."""
        if self.block.props.get("is_toggleable"):
            return Stretch.all_of(self.block.children, self.block)
        return Stretch(self.siblings, self.index + 1, self.section().stop, self.parent)

    def inside(self) -> "Stretch":
        """Where content goes that is put into it."""
        block = self.block
        if block.heading_level:
            return self.body()
        if block.is_mirror:
            raise mirrored(block, "The place for the new content")
        if block.type == "table_row":  # a table is known by its first row
            return Stretch(self.siblings, self.index + 1, len(self.siblings), self.parent)
        if not block.takes_children and block.type not in ("table", "column_list", "tab"):
            raise InvalidInput(f"Notion allows nothing inside {name_of(block)}. Use op before or after.")
        return Stretch.all_of(block.children, block)

    def section(self) -> "Stretch":
        level, start = self.block.heading_level, self.index
        if level is None or self.block.props.get("is_toggleable"):
            return self.alone()
        later = range(start + 1, len(self.siblings))
        stop = next((i for i in later if (self.siblings[i].heading_level or level + 1) <= level), len(self.siblings))
        return Stretch(self.siblings, start, stop, self.parent)


@dataclass(frozen=True)
class Stretch:
    """A run of siblings; an empty one is a point between two."""

    siblings: list[Block]
    start: int
    stop: int
    parent: Block | None

    @classmethod
    def all_of(cls, siblings: list[Block], parent: Block | None = None) -> "Stretch":
        return cls(siblings, 0, len(siblings), parent)

    @property
    def blocks(self) -> list[Block]:
        return self.siblings[self.start : self.stop]

    def edge(self, *, at_end: bool) -> "Stretch":
        point = self.stop if at_end else self.start
        return Stretch(self.siblings, point, point, self.parent)

    def become(self, blocks: Sequence[Block]) -> None:
        self.siblings[self.start : self.stop] = blocks


def places(blocks: list[Block], ancestors: tuple[Block, ...] = ()) -> Iterator[Place]:
    for index, block in enumerate(blocks):
        yield Place(block, blocks, ancestors, index)
        if block.children:
            yield from places(block.children, (*ancestors, block))


def outermost(targets: Sequence[Place], extent: Callable[[Place], Stretch]) -> list[Place]:
    """Without those that go along with another."""
    covered = {
        id(inner.block) for place in targets for inner in places(extent(place).blocks) if inner.block is not place.block
    }
    return [place for place in targets if id(place.block) not in covered]


def headings(blocks: list[Block]) -> list[Place]:
    return [place for place in places(blocks) if place.block.heading_level]


def unread_layout(blocks: list[Block]) -> list[Block]:
    """The unread blocks in which a page's headings usually stand: columns, tabs, synced blocks, toggle headings."""
    return [
        place.block
        for place in places(blocks)
        if place.block.unread
        and (place.block.type in _LAYOUT or place.block.heading_level or (place.parent and place.parent.type == "tab"))
    ]


def matching_headings(blocks: list[Block], name: str) -> list[Place]:
    every = headings(blocks)
    if by_id := _with_id(every, name):
        return by_id
    for wanted in _readings(name):
        if found := [place for place in every if fold(place.block.words) == wanted]:
            level = len(name.lstrip()) - len(name.lstrip().lstrip("#"))
            return [place for place in found if place.block.heading_level == level] or found
    bare = _letters(name)  # "Risks" for "⚠️ Risks:"
    return [place for place in every if bare and _letters(place.block.words) == bare]


def find_sections(blocks: list[Block], name: str) -> list[Place]:
    if found := matching_headings(blocks, name):
        return found
    known = listing((shorten(place.block.words, 40) for place in headings(blocks)), separator="; ")
    hint = f"Headings: {known}." if known else "The page has no headings; target a block or use find."
    raise NotFound(f'No section "{shorten(name)}". {hint}')


def find_blocks(scope: Sequence[Place], name: str, *, only: str | None = None) -> list[Place]:
    """By id or first words. A block whose whole text is the name wins over those that go on."""
    every = [place for place in scope if only in (None, place.block.type)]
    if by_id := _with_id(every, name):
        return by_id
    texts = [(fold(place.block.words), place) for place in every]
    for wanted in _readings(name):
        starting = [(text, place) for text, place in texts if text.startswith(wanted)]
        whole = [place for text, place in starting if text == wanted]
        at_word_end = [place for text, place in starting if not text[len(wanted) :][:1].isalnum()]
        if starting:
            return whole or at_word_end or [place for _, place in starting]
    wanted = fold(name)[:200]
    openings = {text[: len(wanted) + 10]: place for text, place in texts if text}
    near = [place for text, place in texts if wanted in text][:3]
    near = near or [openings[text] for text in get_close_matches(wanted, openings, n=3, cutoff=0.4)]
    hint = listing(f'"{shorten(place.block.words, 50)}"' for place in near or every[:CANDIDATES_SHOWN])
    what = "to-do" if only == "to_do" else "block"
    raise NotFound(f'No {what} starts with "{shorten(name)}".' + (f" Nearest: {hint}." if hint else ""))


def chosen(found: Sequence[Place], name: str, *, every: bool, notes: list[str]) -> list[Place]:
    """The matches that an edit may change: never mirrored content, and only one unless `every`."""
    own = [place for place in found if not place.mirror]
    if mirror := next((place.mirror for place in found if place.mirror), None):
        if not own:
            raise mirrored(mirror, name)
        if every:
            notes.append(f'"{shorten(name, 30)}" also occurs in a synced block mirrored here; that was left alone.')
    if len(own) > 1 and not every:
        raise ambiguous(own, name, "Name one by its id or by more words, or pass all:true")
    return own


def nth_of(found: Sequence[T], nth: int, name: str) -> T:
    """Counted from 1, or back from -1."""
    if abs(nth) > len(found):
        raise NotFound(f'nth is {nth}, but "{shorten(name)}" has {counted(len(found), "match", "matches")}.')
    return found[nth - 1 if nth > 0 else nth]


def ambiguous(found: Sequence[Place], name: str, advice: str, *, numbered: bool = False) -> Ambiguous:
    """With `numbered`, each candidate shows the `nth` that picks it."""
    own = [(nth, place) for nth, place in enumerate(found, 1) if not place.mirror] or list(enumerate(found, 1))
    firsts: dict[int, tuple[int, Place]] = {}
    for nth, place in own:
        firsts.setdefault(id(place.block), (nth, place))
    lines = [
        f"{compact(place.block.id or 'new')} {_surroundings(place)}" + (f" (nth:{nth})" if numbered else "")
        for nth, place in list(firsts.values())[:CANDIDATES_SHOWN]
    ]
    return Ambiguous("\n".join([f'{len(own)} matches for "{shorten(name)}". {advice}:', *lines]))


def mirrored(mirror: Block, name: str) -> NotFound:
    """The text is not this page's, so an edit of several pages passes this one over."""
    return NotFound(
        f'"{shorten(name)}" is in a synced block that mirrors block {compact(mirror.props["synced_from"])}. '
        "Edit that original on its own page, which getPage of that id names."
    )


def _surroundings(place: Place) -> str:
    words = f'"{shorten(place.block.words, 40)}"' if place.block.words else name_of(place.block)
    if place.block.heading_level:
        first = next((block.words for block in place.body().blocks if block.words), "")
        return f'{words}, then "{shorten(first, 30)}"' if first else words
    above = [block for block in place.siblings[: place.index] if block.heading_level] or list(place.ancestors)
    if above and above[-1].words:
        words += f' under "{shorten(above[-1].words, 30)}"'
    previous = place.siblings[place.index - 1] if place.index else None
    if previous is None or previous.heading_level:
        return f"{words}, first"
    return (
        f'{words}, after "{shorten(previous.words, 30)}"' if previous.words else f"{words}, after {name_of(previous)}"
    )


def _with_id(every: Sequence[Place], name: str) -> list[Place]:
    name = shown_name(name) or name
    link = parse_link(name)
    if link:
        return [place for place in every if place.block.id == (link.block or link.id)]
    is_ref = is_short_ref(name)
    return [place for place in every if is_ref and place.block.id and short_ref(place.block.id) == name.strip()]


def _readings(name: str) -> Iterator[str]:
    """As given, then as markdown: "- [ ] **Buy** milk" names the to-do "Buy milk"."""
    unmarked = _MARKER.sub("", name).rstrip("| ")
    if fold(name):
        yield fold(name)
    yield from filter(None, [fold(unmarked), fold(plain(parse_inline(unmarked))).removesuffix("...").removesuffix("…")])


def _letters(text: str) -> str:
    return "".join(character for character in fold(text) if character.isalnum())
