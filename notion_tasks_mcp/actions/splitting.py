"""Splitting a page into subpages."""

from typing import Self

from pydantic import model_validator

from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import Write, action, arg
from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.identity import name_of, subpages_in
from notion_tasks_mcp.document.richtext import plain
from notion_tasks_mcp.drafting.copy.copier import Copier, move_from, require_movable
from notion_tasks_mcp.drafting.copy.linked_views import keeping_views
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.drafting.writer import NewPage, page_parent
from notion_tasks_mcp.editing.places import Place, chosen, find_sections, outermost
from notion_tasks_mcp.errors import InvalidInput, counted, listing, shorten
from notion_tasks_mcp.notion.ahead import with_bodies_ahead
from notion_tasks_mcp.notion.objects import Page


class SplitPage(Write):
    page: str = arg(also=("id", "url", "title"))
    level: int | None = arg(
        "the heading level to split at; default: the highest", default=None, ge=1, le=4, also=("headingLevel",)
    )
    sections: list[str] = arg("instead: only these headings", default=[], also=("headings", "only"))

    @model_validator(mode="after")
    def _one_way_to_choose(self) -> Self:
        if self.sections and self.level:
            raise ValueError("Give level or sections, not both")
        return self


@action(example={"page": "Handbook", "level": 2}, also=("split",))
async def split_page(ctx: Context, args: SplitPage) -> Plan:
    """Turn each section of a page, or those named, into a subpage, titled by its heading."""
    draft = Draft(ctx, dry_run=args.dry_run)
    page = await with_bodies_ahead(ctx, [args.page], lambda: ctx.names.page(args.page))
    blocks = await ctx.trees.whole(page.id)
    sections = _named_sections(blocks, args.sections) if args.sections else _sections(page, blocks, args.level)
    leaving = [block for place in sections for block in place.section().blocks]
    require_movable(leaving, f"Splitting {page.label}", subpages_move=True)

    copier = Copier(
        draft, keeping_views(move_from({b.id: page.id for b in subpages_in(leaving)})), removes_source="Splitting"
    )
    parts = [NewPage(place.block.text, await copier.blocks(place.body().blocks)) for place in sections]
    copier.relink()
    for place, part in zip(sections, parts, strict=True):
        part.fields["position"] = {"type": "after_block", "after_block": {"id": place.block.id}}
        draft.writer.create_page(part, page_parent(page.id))
    draft.writer.finish()
    moved = draft.writer.subpages.keys()
    for holder in walk(leaving):  # what was moved out is no longer theirs to trash, or to bring back
        holder.children[:] = [block for block in holder.children if block.id not in moved]
    staying = [block for block in blocks if block.id not in moved]
    leaving_ids = {block.id for block in leaving}
    draft.writer.remove(page.id, staying, leaving_ids, copied=leaving_ids)

    titles = listing((shorten(plain(part.title), 40) or "Untitled" for part in parts), 10, "; ")
    draft.plan.say("split", f"{page.label} into {counted(len(parts), 'subpage')}: {titles}.")
    draft.notes.append("The moved blocks have new ids; comments on them stay behind.")
    draft.plan.touches.add(page.id)
    draft.plan.data |= {"ids": [part.id for part in parts]}
    return draft.plan


def _named_sections(blocks: list[Block], names: list[str]) -> list[Place]:
    named = {id(p.block): p for name in names for p in chosen(find_sections(blocks, name), name, every=False, notes=[])}
    for place in named.values():
        if place.parent:
            raise InvalidInput(f"The API cannot put a subpage inside {name_of(place.parent)}, where that heading is.")
    return outermost(sorted(named.values(), key=lambda place: place.index), Place.section)


def _sections(page: Page, blocks: list[Block], level: int | None) -> list[Place]:
    levels = [block.heading_level for block in blocks if block.heading_level]
    if not levels or level not in (None, *levels):
        has = f"It has levels {listing(map(str, sorted(set(levels))))}." if levels else ""
        wanted = f"level {level} heading" if level else "heading"
        raise InvalidInput(f"{page.label} has no {wanted} to split at. {has}".strip())
    if level is None:
        # A lone top heading at the very start is the document's title, not a section.
        is_title = blocks[0].heading_level == min(levels) and levels.count(min(levels)) == 1 and len(levels) > 1
        level = min(levels[1:] if is_title else levels)
    return [Place(block, blocks, (), index) for index, block in enumerate(blocks) if block.heading_level == level]
