"""Applies a list of edits to a tree in memory."""

import re
from collections import ChainMap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, assert_never

from notion_tasks_mcp.document.blocks import MEDIA, TEXT_TYPES, Block, walk
from notion_tasks_mcp.document.identity import name_of
from notion_tasks_mcp.editing.finding import Hit, Passages, find_text, is_behind_text, replace_hits
from notion_tasks_mcp.editing.merging import Merge, ids_for_new_blocks
from notion_tasks_mcp.editing.places import (
    Place,
    Stretch,
    ambiguous,
    chosen,
    find_blocks,
    find_sections,
    matching_headings,
    outermost,
    places,
)
from notion_tasks_mcp.editing.reconcile import reconcile, references, resolve_references
from notion_tasks_mcp.editing.replacing import in_kind, is_plain, marker_is_text, with_children_of
from notion_tasks_mcp.editing.since import are_identical
from notion_tasks_mcp.editing.structure import check_structure, suited_to, without_repeated_heading
from notion_tasks_mcp.errors import Ambiguous, InvalidInput, shorten
from notion_tasks_mcp.markdown import parse_markdown, to_markdown

Op = Literal["append", "prepend", "before", "after", "replace", "delete", "move", "check", "uncheck"]
Relation = Literal["before", "after", "into", "start", "end"]

_PAGE_EDGES: dict[str, Relation] = {"start": "start", "top": "start", "end": "end", "bottom": "end"}
_BLOCK_SYNTAX = re.compile(r"(^|\n)\s*(#{1,6} |[-*+] |\d+[.)] |> |```|\||\{\{\s*select\b)|\n\s*\n", re.IGNORECASE)


@dataclass(frozen=True)
class Destination:
    """Where a move goes. With no `target`, `relation` is the page's start or end."""

    relation: Relation
    target: str | None = None
    page: "Editor | None" = None


@dataclass(frozen=True)
class Edit:
    op: Op
    section: str | None = None
    block: str | None = None
    find: str | None = None
    markdown: str = ""
    blocks: list[Block] = field(default_factory=list)
    """The markdown, parsed and with its queries run."""
    every: bool = False
    to: Destination | None = None

    @property
    def ticks(self) -> bool:
        return self.op in ("check", "uncheck")


class Editor:
    """`blocks` starts as a copy of the page's tree. Blocks keep their ids through the edits, and new ones have none.

    `max_replaced` is the longest content, in characters, that an edit may replace. With a `merge`, a replace keeps
    what others have changed since the caller read the page.
    """

    def __init__(
        self,
        blocks: Sequence[Block],
        title: str,
        notes: list[str],
        max_replaced: int | None = None,
        merge: Merge | None = None,
    ) -> None:
        self.blocks = [block.clone() for block in blocks]
        self.moved: set[str | None] = set()
        self.matches = 0
        """How many places the `find` edits changed."""
        self._title = title
        self._notes = notes
        self._max_replaced = max_replaced
        self._merge = merge if merge and merge.since else None
        self._references = references(blocks)

    def apply(self, edit: Edit) -> None:
        if edit.find is not None:
            self._edit_found(edit, edit.find)
        elif edit.section is None and edit.block is None:
            self._edit_page(edit)
        else:
            self._edit_places(edit, self._targets(edit), as_section=edit.block is None)
        check_structure(self.blocks)

    def _targets(self, edit: Edit) -> list[Place]:
        if edit.block is None:
            found = find_sections(self.blocks, str(edit.section))
        else:
            found = find_blocks(self._scope(edit), edit.block, only="to_do" if edit.ticks else None)
        targets = chosen(found, str(edit.block or edit.section), every=edit.every, notes=self._notes)
        if edit.op == "delete" or (edit.op == "replace" and edit.block is None):
            return outermost(targets, Place.section if edit.block is None else Place.alone)
        return targets

    def _regions(self, edit: Edit) -> list[Stretch]:
        """Given beside `block` or `find`, a section narrows the search."""
        if edit.section is None:
            return [Stretch.all_of(self.blocks)]
        sections = chosen(find_sections(self.blocks, edit.section), edit.section, every=edit.every, notes=[])
        return [place.body() for place in outermost(sections, Place.section)]

    def _scope(self, edit: Edit) -> list[Place]:
        if edit.section is None:
            return list(places(self.blocks))
        inside = {id(block) for region in self._regions(edit) for block in walk(region.blocks)}
        return [place for place in places(self.blocks) if id(place.block) in inside]

    def _edit_page(self, edit: Edit) -> None:
        page = Stretch.all_of(self.blocks)
        match edit.op:
            case "replace":
                self._replace_body(page, Stretch.all_of, edit, self._title, level=1)
            case "append" | "prepend":
                self._insert(page.edge(at_end=edit.op == "append"), self._content(edit), edit)
            case "before" | "after" | "delete" | "move" | "check" | "uncheck":
                raise InvalidInput(f"{edit.op} needs a section, block or find.")
            case unknown:
                assert_never(unknown)

    def _edit_places(self, edit: Edit, targets: list[Place], *, as_section: bool) -> None:
        if edit.op == "move" and len(targets) > 1:  # several go together, so that they keep their order
            extent = Place.section if as_section else Place.alone
            self._move([extent(place) for place in outermost(targets, extent)], edit)
            return
        for place in reversed(targets):
            self._edit_place(edit, place, as_section=as_section)

    def _edit_place(self, edit: Edit, place: Place, *, as_section: bool) -> None:
        whole = place.section() if as_section else place.alone()
        match edit.op:
            case "append" | "prepend":
                inside = place.body() if as_section else place.inside()
                content = self._content(edit)
                if as_section:
                    content = without_repeated_heading(content, [], place.block.words, level=place.block.heading_level)
                self._insert(inside.edge(at_end=edit.op == "append"), content, edit)
            case "before" | "after":
                self._insert(whole.edge(at_end=edit.op == "after"), self._content(edit), edit)
            case "replace" if as_section:
                self._replace_section(place, edit)
            case "replace":
                self._replace_block(place, edit)
            case "delete":
                whole.become([])
            case "check" | "uncheck":
                self._tick(place.body().blocks if as_section else [place.block.alone()], place, edit)
            case "move":
                self._move([whole], edit)
            case unknown:
                assert_never(unknown)

    def _tick(self, scope: list[Block], place: Place, edit: Edit) -> None:
        to_dos = [b for b in walk(scope, mirrors=False) if b.type == "to_do"]
        if not to_dos:
            raise InvalidInput(f"There is no to-do to {edit.op} in {name_of(place.block)}.")
        for to_do in [place.block] if place.block.type == "to_do" else to_dos:
            if edit.op == "check":
                to_do.props["checked"] = True
            else:
                to_do.props.pop("checked", None)

    def _edit_found(self, edit: Edit, wanted: str) -> None:
        scope = self._scope(edit)
        hits = find_text(scope, wanted)
        if not hits:
            self._edit_passages(edit, Passages(self._regions(edit), wanted))
            return
        rewrites = edit.op in ("replace", "delete")
        found = [hit.place for hit in hits] if rewrites else list({id(h.place.block): h.place for h in hits}.values())
        if edit.ticks:
            found = [place for place in found if place.block.type == "to_do"] or found
        if not edit.every and len(own := [place for place in found if not place.mirror]) > 1:
            raise ambiguous(own, wanted, "Pass all:true for every one, or give longer text")
        targets = chosen(found, wanted, every=edit.every, notes=self._notes)
        if not rewrites:
            self._edit_places(edit, targets, as_section=False)
            return
        if edit.every and not hits[0].in_markup and is_behind_text(scope, wanted):
            self._notes.append(f'"{shorten(wanted, 30)}" also occurs in an address or equation; that was left alone.')
        self._rewrite([hit for hit in hits if not hit.place.mirror], edit)

    def _rewrite(self, hits: list[Hit], edit: Edit) -> None:
        self.matches += len(hits)
        is_prose = any(hit.field == 0 and hit.place.block.type != "code" for hit in hits)
        content = self._parsed(edit.markdown, quietly=True) if is_prose else []
        has_syntax = _BLOCK_SYNTAX.search(edit.markdown) is not None
        makes_blocks = bool(content) and (has_syntax or not is_plain(content))
        within: list[Hit] = []
        for hit in reversed(hits):
            block = hit.place.block
            is_whole = hit.is_whole_block
            if is_whole and makes_blocks and block.type != "code" and not marker_is_text(block, edit.markdown):
                self._replace_block(hit.place, replace(edit, blocks=content))
            elif is_whole and not edit.markdown and not (block.children or block.unread or block.caption):
                hit.place.alone().become([])
            else:
                within.append(hit)
        breaks_text = (has_syntax and "\n" in edit.markdown) or any(block.type in MEDIA for block in content)
        if len(hits) == len(within) == 1 and is_prose and breaks_text:
            passages = Passages(self._regions(edit), str(edit.find))
            if len(passages) == 1:
                passages.replace(edit.markdown, self._rewrite_stretch)
                return
        replace_hits(within[::-1], edit.markdown)

    def _edit_passages(self, edit: Edit, passages: Passages) -> None:
        if not passages:
            raise passages.not_found()
        wanted = str(edit.find)
        if len(passages) > 1 and not edit.every:
            raise Ambiguous(f'{len(passages)} matches for "{shorten(wanted)}". Pass all:true, or give longer text.')
        if edit.op in ("replace", "delete"):
            self.matches += len(passages)
            passages.replace(edit.markdown, self._rewrite_stretch)
        elif "\n" not in wanted.strip() or edit.op not in ("before", "after", "move"):
            self.apply(replace(edit, find=None, block=wanted))
        elif edit.op == "move":
            self._move(passages.holders(), edit)
        else:
            for stretch in reversed(passages.holders()):
                self._insert(stretch.edge(at_end=edit.op == "after"), self._content(edit), edit)

    def _rewrite_stretch(self, stretch: Stretch, markdown: str) -> None:
        content = self._parsed(markdown)
        resolve_references(content, self._references)
        first = stretch.siblings[stretch.start]
        if content and first.type == "numbered_list_item" and "list_start_index" not in first.props:
            content[0].props.pop("list_start_index", None)  # its number came from the items before it
        stretch.become(reconcile(stretch.blocks, content))

    def _parsed(self, markdown: str, *, quietly: bool = False) -> list[Block]:
        parsed = parse_markdown(f"\n{markdown}")  # a leading rule is not front matter here
        self._notes += [] if quietly else parsed.warnings
        return parsed.blocks

    def _content(self, edit: Edit, as_read: Sequence[Block] = ()) -> list[Block]:
        """A reference to one of the blocks `as_read` stands for it as it was then."""
        content = [block.clone() for block in edit.blocks]
        resolve_references(content, ChainMap(references(as_read), self._references))
        return content

    def _insert(self, point: Stretch, content: list[Block], edit: Edit) -> None:
        point, content = suited_to(point, content, edit.markdown)
        point.become(content)

    def _replace(self, stretch: Stretch, content: list[Block]) -> None:
        self._check_length(stretch)
        stretch.become(reconcile(stretch.blocks, content))

    def _check_length(self, stretch: Stretch) -> None:
        if self._max_replaced and (length := len(to_markdown(stretch.blocks))) > self._max_replaced:
            raise InvalidInput(
                f"This replaces {length:,} characters, more than one read shows, so unseen content could be lost. "
                "Edit by section, block or find, or pass overwrite:true."
            )

    def _replace_section(self, place: Place, edit: Edit) -> None:
        heading = place.block

        def body_among(siblings: list[Block]) -> Stretch | None:
            if heading.props.get("is_toggleable"):
                return Stretch.all_of(siblings)
            found = (place for place in places(siblings) if not place.ancestors and place.block.id == heading.id)
            return next((known.body() for known in found if known.block.heading_level), None)

        self._replace_body(place.body(), body_among, edit, heading.words)

    def _replace_body(
        self,
        body: Stretch,
        body_among: Callable[[list[Block]], Stretch | None],
        edit: Edit,
        heading: str,
        level: int | None = None,
    ) -> None:
        """Replace what stands under a title or a heading. `body_among` finds the same among the siblings as read."""
        merge = self._merge
        if merge is None:
            self._replace(body, without_repeated_heading(self._content(edit), body.blocks, heading, level))
            return
        parent_id = body.parent.id if body.parent else merge.since.page_id
        with ids_for_new_blocks(body):
            known = body_among(merge.since.as_known(parent_id, body.siblings, self.moved))
            if known and merge.adopt_repeated(body.blocks, known.blocks, edit.blocks):
                known = body_among(merge.since.as_known(parent_id, body.siblings, self.moved))
            if known is None or are_identical(known.blocks, body.blocks):
                self._replace(body, without_repeated_heading(self._content(edit), body.blocks, heading, level))
                return
            self._check_length(body)
            content = without_repeated_heading(self._content(edit, known.blocks), known.blocks, heading, level)
            mine = list(known.siblings)
            mine[known.start : known.stop] = reconcile(known.blocks, content, follow_moves=True)
            scope = {block.id for block in (*known.blocks, *body.blocks)}
            body.siblings[:] = merge.siblings(known.siblings, mine, body.siblings, scope)

    def _replace_block(self, place: Place, edit: Edit) -> None:
        old = place.block
        if self._merge and self._merge.since.block_as_known(old, self.moved) is not old:
            self._merge_block(self._merge, place, edit)
            return
        _, content = suited_to(place.alone(), self._content(edit), edit.markdown)
        content = with_children_of(old, in_kind(old, content, edit.markdown))
        if len(content) == 1 and content[0].children is old.children:
            place.alone().become(content)
        else:
            self._replace(place.alone(), content)

    def _merge_block(self, merge: Merge, place: Place, edit: Edit) -> None:
        """Replace a block in which someone else has changed something."""
        old, stretch = place.block, place.alone()
        if edit.find is not None:  # the caller has just quoted its present text
            merge.accept(old)
        with ids_for_new_blocks(stretch):
            known = merge.since.block_as_known(old, self.moved)
            if merge.adopt_repeated([old], [known], edit.blocks):
                known = merge.since.block_as_known(old, self.moved)
            _, content = suited_to(stretch, self._content(edit, [known]), edit.markdown)
            content = in_kind(known, content, edit.markdown)
            if content and old.type in TEXT_TYPES and not any(block.children for block in content):
                # The edit says nothing of the children, so they stay as they are now.
                if content[0].heading_level and known.heading_level and known.children:
                    content[0].props["is_toggleable"] = True
                mine = reconcile([known.alone()], content)
                stretch.become(with_children_of(old, merge.siblings([known.alone()], mine, [old.alone()])))
            else:
                self._check_length(stretch)
                stretch.become(merge.siblings([known], reconcile([known], content, follow_moves=True), [old]))

    def _move(self, sources: list[Stretch], edit: Edit) -> None:
        """The sources, given in reading order, arrive as one run."""
        assert edit.to
        other, to = edit.to.page or self, edit.to
        if (edge := _PAGE_EDGES.get(str(to.target).lower())) and not matching_headings(other.blocks, str(to.target)):
            to = Destination(edge)
        content = [block for source in sources for block in source.blocks]
        anchor = other._anchor(to)
        if anchor and any(anchor.block is block for block in walk(content)):
            raise InvalidInput(f"The destination {name_of(anchor.block)} is part of what is being moved.")
        for source in reversed(sources):
            source.become([])
        other._insert(_point(other.blocks, anchor, to.relation), content, edit)
        other.moved.update(block.id for block in content)
        check_structure(other.blocks)

    def _anchor(self, to: Destination) -> Place | None:
        if to.target is None:
            return None
        found = matching_headings(self.blocks, to.target) or find_blocks(list(places(self.blocks)), to.target)
        if len(own := [place for place in found if not place.mirror]) > 1:
            raise ambiguous(own, to.target, "Name the destination by its id or by more words")
        return chosen(found, to.target, every=False, notes=self._notes)[0]


def _point(blocks: list[Block], anchor: Place | None, relation: Relation) -> Stretch:
    match relation:
        case "start" | "end":
            return Stretch.all_of(blocks).edge(at_end=relation == "end")
        case "before" | "after":
            assert anchor
            return anchor.section().edge(at_end=relation == "after")
        case "into":
            assert anchor
            return anchor.inside().edge(at_end=True)
        case unknown:
            assert_never(unknown)
