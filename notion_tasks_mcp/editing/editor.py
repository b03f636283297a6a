"""Applies a list of edits to a tree in memory."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from notion_tasks_mcp.document.blocks import TEXT_TYPES, Block, walk
from notion_tasks_mcp.document.identity import name_of
from notion_tasks_mcp.document.richtext import rich
from notion_tasks_mcp.editing.finding import Hit, Passages, find_text, replace_hits
from notion_tasks_mcp.editing.places import (
    Place,
    Stretch,
    ambiguous,
    chosen,
    find_blocks,
    find_sections,
    matching_headings,
    mirrored,
    places,
)
from notion_tasks_mcp.editing.reconcile import reconcile, references, resolve_references
from notion_tasks_mcp.editing.structure import check_structure, suited_to, without_repeated_heading
from notion_tasks_mcp.errors import Ambiguous, InvalidInput, shorten
from notion_tasks_mcp.markdown import parse_markdown, to_markdown

_PAGE_EDGES = {"start": "start", "top": "start", "end": "end", "bottom": "end"}
_BLOCK_SYNTAX = re.compile(r"(^|\n)\s*(#{1,6} |[-*+] |\d+[.)] |> |```|\||\{\{\s*select\b)|\n\s*\n", re.IGNORECASE)


@dataclass(frozen=True)
class Destination:
    """Where a move goes. `relation` is before, after or into; with no `target`, start or end."""

    relation: str
    target: str | None = None
    page: "Editor | None" = None


@dataclass(frozen=True)
class Edit:
    op: str
    section: str | None = None
    block: str | None = None
    find: str | None = None
    markdown: str = ""
    blocks: list[Block] = field(default_factory=list)
    """The markdown, parsed and with its queries run."""
    every: bool = False
    to: Destination | None = None


class Editor:
    """`blocks` starts as a copy of the page's tree. Blocks keep their ids through the edits, and new ones have none.

    `max_replaced` is the longest content, in characters, that an edit may replace.
    """

    def __init__(self, blocks: Sequence[Block], title: str, notes: list[str], max_replaced: int | None = None) -> None:
        self.blocks = [block.clone() for block in blocks]
        self.moved: set[str | None] = set()
        self.matches = 0
        """How many places the `find` edits changed."""
        self._title = title
        self._notes = notes
        self._max_replaced = max_replaced
        self._references = references(blocks)

    def apply(self, edit: Edit) -> None:
        if edit.find is not None:
            self._edit_found(edit, edit.find)
        elif edit.section is None and edit.block is None:
            self._edit_page(edit)
        else:
            for place in reversed(self._targets(edit)) if edit.op != "move" else self._targets(edit):
                self._edit_place(edit, place, as_section=edit.block is None)
        check_structure(self.blocks)

    def _targets(self, edit: Edit) -> list[Place]:
        if edit.block is None:
            found = find_sections(self.blocks, str(edit.section))
        else:
            found = find_blocks(self._scope(edit), edit.block, only="to_do" if "check" in edit.op else None)
        targets = chosen(found, str(edit.block or edit.section), every=edit.every, notes=self._notes)
        if edit.op in ("delete", "move") or (edit.op == "replace" and edit.block is None):
            return _outermost(targets, Place.section if edit.block is None else Place.alone)
        return targets

    def _scope(self, edit: Edit) -> list[Place]:
        """Given beside `block` or `find`, a section narrows the search."""
        every = list(places(self.blocks))
        if edit.section is None:
            return every
        sections = chosen(find_sections(self.blocks, edit.section), edit.section, every=edit.every, notes=[])
        inside = {id(block) for place in sections for block in walk(place.body().blocks)}
        return [place for place in every if id(place.block) in inside]

    def _edit_page(self, edit: Edit) -> None:
        page = Stretch(self.blocks, 0, len(self.blocks), None)
        content = self._content(edit)
        if edit.op == "replace":
            self._replace(page, without_repeated_heading(content, self.blocks, self._title, level=1))
        else:
            self._insert(page.edge(at_end=edit.op == "append"), content, edit)

    def _edit_place(self, edit: Edit, place: Place, *, as_section: bool) -> None:
        whole = place.section() if as_section else place.alone()
        match edit.op:
            case "append" | "prepend":
                inside = place.body() if as_section else _inside(place)
                content = self._content(edit)
                if as_section:
                    content = without_repeated_heading(content, [], place.block.words, level=place.block.heading_level)
                self._insert(inside.edge(at_end=edit.op == "append"), content, edit)
            case "before" | "after":
                self._insert(whole.edge(at_end=edit.op == "after"), self._content(edit), edit)
            case "replace" if as_section:
                body = place.body()
                self._replace(body, without_repeated_heading(self._content(edit), body.blocks, place.block.words))
            case "replace":
                self._replace_block(place, edit)
            case "delete":
                whole.become([])
            case "move":
                self._move(place, edit, as_section=as_section)
            case _:
                self._tick(place.body().blocks if as_section else [place.block.alone()], place, edit)

    def _tick(self, scope: list[Block], place: Place, edit: Edit) -> None:
        to_dos = [b for b in walk(scope, mirrors=False) if b.type == "to_do"]
        if not to_dos:
            raise InvalidInput(f"There is no to-do to {edit.op} in {name_of(place.block)}.")
        for to_do in [place.block] if place.block.type == "to_do" else to_dos:
            to_do.props.pop("checked", None)
            to_do.props |= {"checked": True} if edit.op == "check" else {}

    def _edit_found(self, edit: Edit, wanted: str) -> None:
        hits = find_text(self._scope(edit), wanted)
        if not hits:
            self._edit_passages(edit, Passages(self.blocks, wanted, self._scope(edit)))
            return
        rewrites = edit.op in ("replace", "delete")
        found = [hit.place for hit in hits] if rewrites else list({id(h.place.block): h.place for h in hits}.values())
        if "check" in edit.op:
            found = [place for place in found if place.block.type == "to_do"] or found
        if not edit.every and len(own := [place for place in found if not place.mirror]) > 1:
            raise ambiguous(own, wanted, "Pass all:true for every one, or give longer text")
        targets = chosen(found, wanted, every=edit.every, notes=self._notes)
        if rewrites:
            self._rewrite([hit for hit in hits if not hit.place.mirror], edit)
        else:
            for place in _outermost(targets, Place.alone) if edit.op == "move" else reversed(targets):
                self._edit_place(edit, place, as_section=False)

    def _rewrite(self, hits: list[Hit], edit: Edit) -> None:
        self.matches += len(hits)
        makes_blocks = _BLOCK_SYNTAX.search(edit.markdown) is not None
        within: list[Hit] = []
        for hit in reversed(hits):
            block = hit.place.block
            if block.type != "code" and hit.is_whole_block and makes_blocks:
                self._replace_block(hit.place, replace(edit, blocks=self._parsed(edit.markdown)))
            elif hit.is_whole_block and not edit.markdown and not (block.children or block.unread or block.caption):
                hit.place.alone().become([])
            else:
                within.insert(0, hit)
        if len(within) == 1 and makes_blocks and "\n" in edit.markdown and within[0].field == 0:
            passages = Passages(self.blocks, str(edit.find), self._scope(edit))
            if within[0].place.block.type != "code" and len(passages.ranges) == 1:
                passages.replace(edit.markdown, self._rewrite_stretch)
                return
        replace_hits(within, edit.markdown)

    def _edit_passages(self, edit: Edit, passages: Passages) -> None:
        if not passages.ranges:
            raise passages.not_found()
        if len(passages.ranges) > 1 and not edit.every:
            count = len(passages.ranges)
            raise Ambiguous(f'{count} matches for "{shorten(str(edit.find))}". Pass all:true, or give longer text.')
        if edit.op in ("replace", "delete"):
            self.matches += len(passages.ranges)
            passages.replace(edit.markdown, self._rewrite_stretch)
        elif "\n" in str(edit.find).strip() and edit.op in ("before", "after"):
            for stretch, _ in passages.stretches():
                self._insert(stretch.edge(at_end=edit.op == "after"), self._content(edit), edit)
        else:
            self.apply(replace(edit, find=None, block=edit.find))

    def _rewrite_stretch(self, stretch: Stretch, markdown: str) -> None:
        content = self._parsed(markdown)
        resolve_references(content, self._references)
        stretch.become(reconcile(stretch.blocks, content))

    def _parsed(self, markdown: str) -> list[Block]:
        parsed = parse_markdown(f"\n{markdown}")  # a leading rule is not front matter here
        self._notes += parsed.warnings
        return parsed.blocks

    def _content(self, edit: Edit) -> list[Block]:
        content = [block.clone() for block in edit.blocks]
        resolve_references(content, self._references)
        return content

    def _insert(self, point: Stretch, content: list[Block], edit: Edit) -> None:
        point, content = suited_to(point, content, edit.markdown)
        point.become(content)

    def _replace(self, stretch: Stretch, content: list[Block]) -> None:
        if self._max_replaced and (length := len(to_markdown(stretch.blocks))) > self._max_replaced:
            raise InvalidInput(
                f"This replaces {length:,} characters, more than one read shows, so unseen content could be lost. "
                "Edit by section, block or find, or pass overwrite:true."
            )
        stretch.become(reconcile(stretch.blocks, content))

    def _replace_block(self, place: Place, edit: Edit) -> None:
        old = place.block
        _, content = suited_to(place.alone(), self._content(edit), edit.markdown)
        is_plain = len(content) == 1 and content[0] == Block("paragraph", content[0].text)
        if old.type == "code" and content and content[0].type != "code" and not edit.markdown.startswith("{{"):
            content = [replace(old.alone(), text=rich(edit.markdown), id=None)]
        elif is_plain and old.type in TEXT_TYPES:
            content = [replace(old.alone(), text=content[0].text, id=None)]
        if content and old.children and old.type in TEXT_TYPES and not any(block.children for block in content):
            # The edit said nothing of the children, so they stay.
            first = content[0]
            if first.type == old.type and old.heading_level:
                first.props["is_toggleable"] = True
            if first.type == old.type and len(content) == 1:
                place.alone().become([replace(first, id=old.id, children=old.children, file_url=old.file_url)])
                return
            (first.children if first.takes_children else content).extend(old.children)
        self._replace(place.alone(), content)

    def _move(self, place: Place, edit: Edit, *, as_section: bool) -> None:
        assert edit.to
        other, to = edit.to.page or self, edit.to
        if (edge := _PAGE_EDGES.get(str(to.target).lower())) and not matching_headings(other.blocks, str(to.target)):
            to = Destination(edge)
        source = place.section() if as_section else place.alone()
        content = source.blocks
        anchor = other._anchor(to)
        if anchor and any(anchor.block is block for block in walk(content)):
            raise InvalidInput(f"The destination {name_of(anchor.block)} is part of what is being moved.")
        source.become([])
        at_end = to.relation in ("after", "into", "end")
        if anchor is None:
            around = Stretch(other.blocks, 0, len(other.blocks), None)
        else:
            around = _inside(anchor) if to.relation == "into" else anchor.section()
        other._insert(around.edge(at_end=at_end), content, edit)
        other.moved.update(block.id for block in content)
        check_structure(other.blocks)

    def _anchor(self, to: Destination) -> Place | None:
        if to.target is None:
            return None
        found = matching_headings(self.blocks, to.target) or find_blocks(list(places(self.blocks)), to.target)
        if len(own := [place for place in found if not place.mirror]) > 1:
            raise ambiguous(own, to.target, "Name the destination by its id or by more words")
        return chosen(found, to.target, every=False, notes=self._notes)[0]


def _inside(place: Place) -> Stretch:
    block = place.block
    if block.heading_level:
        return place.body()
    if block.is_mirror:
        raise mirrored(block, "The place for the new content")
    if block.type == "table_row":  # a table is known by its first row
        return Stretch(place.siblings, place.index + 1, len(place.siblings), place.parent)
    if not block.takes_children and block.type not in ("table", "column_list", "tab"):
        raise InvalidInput(f"Notion allows nothing inside {name_of(block)}. Use op before or after.")
    return Stretch(block.children, 0, len(block.children), block)


def _outermost(targets: list[Place], extent: Callable[[Place], Stretch]) -> list[Place]:
    """Without those that go along with another."""
    covered = {
        id(inner.block) for place in targets for inner in places(extent(place).blocks) if inner.block is not place.block
    }
    return [place for place in targets if id(place.block) not in covered]
