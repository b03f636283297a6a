"""Where a move or a copy arrives, and what a copy is made of."""

from dataclasses import replace
from typing import assert_never

from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.identity import can_create, has_hosted_icon, name_of
from notion_tasks_mcp.editing.edit import Destination, Edit, Relation
from notion_tasks_mcp.editing.places import Place, Stretch, ambiguous, chosen, find_blocks, matching_headings, places
from notion_tasks_mcp.editing.targets import Aim
from notion_tasks_mcp.errors import InvalidInput, listing

_PAGE_EDGES: dict[str, Relation] = {"start": "start", "top": "start", "end": "end", "bottom": "end"}


def find_anchor(blocks: list[Block], to: Destination, notes: list[str]) -> tuple[Place | None, Relation]:
    """The block that a destination names. The page's start and end have none."""
    if to.kind:
        aim = Aim(blocks, Edit("move", block=to.target, kind=to.kind), notes)
        return _only(aim.candidates(), to.target or to.kind.name, notes), to.relation
    if to.target is None:
        return None, to.relation
    found = matching_headings(blocks, to.target)
    if not found and to.target.lower() in _PAGE_EDGES:
        return None, _PAGE_EDGES[to.target.lower()]
    return _only(found or find_blocks(list(places(blocks)), to.target), to.target, notes), to.relation


def _only(found: list[Place], name: str, notes: list[str]) -> Place:
    if len(own := [place for place in found if not place.mirror]) > 1:
        raise ambiguous(own, name, "Name the destination by its id or by more words")
    return chosen(found, name, every=False, notes=notes)[0]


def point_at(blocks: list[Block], anchor: Place | None, relation: Relation) -> Stretch:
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


def copies_of(blocks: list[Block]) -> list[Block]:
    if stuck := [block for block in walk(blocks, mirrors=False) if not can_create(block) or has_hosted_icon(block)]:
        raise InvalidInput(
            f"An edit cannot copy {listing(map(name_of, stuck), 5)}. Copy the blocks around it; "
            "copyAndModify copies a page or a database."
        )
    return [_copy_of(block) for block in blocks]


def _copy_of(block: Block) -> Block:
    """A file keeps its id, by which it is fetched."""
    children = [child.clone() if block.is_mirror else _copy_of(child) for child in block.children]
    return replace(block.alone(), id=block.id if "hosted" in block.props else None, children=children)
