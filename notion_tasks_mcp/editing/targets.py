"""Choosing the blocks that an edit is aimed at."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.identity import kind_of, name_of
from notion_tasks_mcp.editing.edit import Edit
from notion_tasks_mcp.editing.finding import Hit, find_pattern, find_text
from notion_tasks_mcp.editing.places import (
    Place,
    Stretch,
    ambiguous,
    chosen,
    find_blocks,
    find_sections,
    nth_of,
    outermost,
    places,
)
from notion_tasks_mcp.errors import InvalidInput, NotFound, listing, shorten


@dataclass(frozen=True)
class Target:
    """A block, a section, or a run of either that ends at `last`."""

    place: Place
    is_section: bool = False
    last: Place | None = None

    @property
    def is_one_section(self) -> bool:
        return self.is_section and self.last is None

    def whole(self) -> Stretch:
        """Where it stands now."""
        end = self.last or self.place
        stop = end.section().stop if self.is_section else end.index + 1
        return Stretch(self.place.siblings, self.place.index, stop, self.place.parent)


class Aim:
    """The targets of one edit in a tree as it stands."""

    def __init__(self, blocks: list[Block], edit: Edit, notes: list[str]) -> None:
        self._blocks = blocks
        self._edit = edit
        self._notes = notes

    def targets(self) -> list[Target]:
        """In reading order, or in the order of the list that named them."""
        edit = self._edit
        if not edit.more:
            return self.among(self.candidates())
        singles = [replace(edit, block=name) if edit.block else replace(edit, section=name) for name in edit.more]
        aims = [Aim(self._blocks, replace(single, more=()), self._notes) for single in (edit, *singles)]
        return list({id(target.place.block): target for aim in aims for target in aim.targets()}.values())

    def candidates(self) -> list[Place]:
        """Every block that fits, before `nth` or `all` has its say."""
        edit = self._edit
        if edit.takes_sections:
            return find_sections(self._blocks, str(edit.section))
        if edit.find is not None:
            found = [hit.place for hit in self.hits()]
            return self.holders(found or find_blocks(self.scope, edit.find))
        if edit.block is not None:
            only = "to_do" if edit.ticks and not edit.is_filtered and edit.through is None else None
            return self.holders(find_blocks(self.scope, edit.block, only=only))
        return [place for place in self.scope if self._fits(place.block)]

    def among(self, found: Sequence[Place]) -> list[Target]:
        edit = self._edit
        picked = self.pick(found)
        if edit.through is None:
            return [Target(place, edit.takes_sections) for place in picked]
        return [Target(picked[0], edit.takes_sections, _end_of_run(picked[0], edit.through))]

    def pick(self, found: Sequence[Place]) -> list[Place]:
        edit = self._edit
        if edit.nth is not None:
            found = [nth_of(found, edit.nth, edit.target_name)]
        elif not edit.every and sum(not place.mirror for place in found) > 1:
            raise ambiguous(found, edit.target_name, "Pass nth or all:true, or give an id or more words", numbered=True)
        return chosen(found, edit.target_name, every=edit.every, notes=self._notes)

    def hits(self) -> list[Hit]:
        edit = self._edit
        if edit.pattern is None:
            return find_text(self.scope, str(edit.find))
        if hits := find_pattern(self.scope, edit.pattern):
            return hits
        raise NotFound(
            f'Nothing matches "{shorten(str(edit.find))}". A pattern is tried on the words of each block or cell, '
            "without markdown, and must match at least one character."
        )

    def pick_hits(self, hits: Sequence[Hit]) -> list[Hit]:
        self.pick([hit.place for hit in hits])
        if self._edit.nth is not None:
            return [nth_of(hits, self._edit.nth, self._edit.target_name)]
        return [hit for hit in hits if not hit.place.mirror]

    def regions(self) -> list[Stretch]:
        """The sections that narrow the search, or else the page."""
        edit = self._edit
        if edit.section is None:
            return [Stretch.all_of(self._blocks)]
        found = find_sections(self._blocks, edit.section)
        sections = chosen(found, edit.section, every=edit.every or edit.nth is not None, notes=[])
        return [place.body() for place in outermost(sections, Place.section)]

    def passage_regions(self) -> list[Stretch]:
        """Where text that takes in markdown is looked for."""
        if not self._edit.is_filtered:
            return self.regions()
        fitting = [place for place in self.scope if self._fits(place.block) and not place.mirror]
        return [place.alone() for place in outermost(fitting, Place.alone)]

    @cached_property
    def scope(self) -> list[Place]:
        """The blocks that are searched: those of the wanted kind and colour, with all that they hold."""
        if not self._edit.is_filtered:
            return self._in_regions
        inside = [place for place in self._in_regions if self._holder(place)]
        if not inside:
            raise self._none_fits()
        return inside

    def holders(self, found: Iterable[Place]) -> list[Place]:
        """For each match, the nearest block of the wanted kind and colour that is or holds it. Each comes once."""
        wanted = {id(self._holder(place)) for place in found}
        return [place for place in places(self._blocks) if id(place.block) in wanted]

    @cached_property
    def color(self) -> str | None:
        """People call a yellow background yellow, so that is meant where nothing has the colour itself."""
        color = self._edit.color
        if color is None or any(self._fits_with(place.block, color) for place in self._in_regions):
            return color
        return f"{color.removesuffix('_background')}_background"

    @cached_property
    def _in_regions(self) -> list[Place]:
        if self._edit.section is None:
            return list(places(self._blocks))
        inside = {id(block) for region in self.regions() for block in walk(region.blocks)}
        return [place for place in places(self._blocks) if id(place.block) in inside]

    def _holder(self, place: Place) -> Block | None:
        return next((block for block in (place.block, *reversed(place.ancestors)) if self._fits(block)), None)

    def _fits(self, block: Block) -> bool:
        return self._fits_with(block, self.color)

    def _fits_with(self, block: Block, color: str | None) -> bool:
        edit = self._edit
        if edit.kind and not edit.kind.fits(block):
            return False
        if color is None or block.props.get("color", "default") == color:
            return True
        takes_colored_text = edit.op == "style" and color != "default"
        return takes_colored_text and any(span.color == color for text in block.texts() for span in text)

    def _none_fits(self) -> NotFound:
        edit = self._edit
        looks = Counter(
            f"{place.block.props.get('color', '') if edit.color else ''} {kind_of(place.block)}".strip()
            for place in self._in_regions
        )
        wanted = " ".join(filter(None, [edit.color, edit.kind.name if edit.kind else "block"]))
        where = f'section "{shorten(edit.section, 30)}"' if edit.section else "page"
        known = listing(f"{look} ×{count}" for look, count in looks.items()) or "nothing"
        return NotFound(f"The {where} has no {wanted}. It has: {known}.")


def in_reading_order(blocks: list[Block], targets: Sequence[Target]) -> list[Target]:
    if len(targets) < 2:
        return list(targets)
    position = {id(block): index for index, block in enumerate(walk(blocks))}
    return sorted(targets, key=lambda target: position[id(target.place.block)])


def separate(targets: Sequence[Target]) -> list[Target]:
    """Without those that go along with another."""
    by_place = {target.place: target for target in targets}
    return [by_place[place] for place in outermost(list(by_place), lambda place: by_place[place].whole())]


def _end_of_run(first: Place, name: str) -> Place:
    """The nearest later sibling of that name."""
    following = [
        Place(block, first.siblings, first.ancestors, index)
        for index, block in enumerate(first.siblings[first.index :], first.index)
    ]
    if name.lower() == "end" and not any(place.block.words.lower() == "end" for place in following):
        return following[-1]
    try:
        found = find_blocks(following, name)
    except NotFound as error:
        raise InvalidInput(
            f'through takes a later block at the same level as {name_of(first.block)}, or "end". {error}'
        ) from None
    return next((place for place in found if place.block is not first.block), found[0])
