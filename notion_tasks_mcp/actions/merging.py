"""Merging pages into one."""

from collections.abc import Sequence
from typing import Self

from pydantic import model_validator

from notion_tasks_mcp.actions.placed import Placed
from notion_tasks_mcp.api.concurrency import each, together
from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import action, arg
from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.changes.seen import Seen, body_digest
from notion_tasks_mcp.changes.steps import Trash
from notion_tasks_mcp.changes.steps.trash import links_of
from notion_tasks_mcp.document.blocks import Block, holders, walk
from notion_tasks_mcp.document.identity import size_in_words, subpages_in
from notion_tasks_mcp.document.richtext import rich
from notion_tasks_mcp.drafting.copy.copier import Copier, link_to_original, move_from, require_movable
from notion_tasks_mcp.drafting.copy.linked_views import keeping_views
from notion_tasks_mcp.drafting.draft import Draft, parent_json
from notion_tasks_mcp.drafting.linked_views import without_linked_views
from notion_tasks_mcp.drafting.merged_rows import RowMerge
from notion_tasks_mcp.drafting.page_properties import filled_properties, warn_of_leaving_wiki
from notion_tasks_mcp.drafting.placing import find_spot
from notion_tasks_mcp.drafting.writer import NewPage
from notion_tasks_mcp.editing.structure import without_repeated_heading
from notion_tasks_mcp.errors import InvalidInput, counted, listing
from notion_tasks_mcp.ids import compact, url_of
from notion_tasks_mcp.notion.ahead import with_bodies_ahead
from notion_tasks_mcp.notion.objects import Item, Page, Source
from notion_tasks_mcp.rows.visible_schema import schema_of_page

MAX_SOURCES = 200
DEEPEST_HEADING = 4


class MergePages(Placed):
    pages: list[str] = arg("in order", min_length=1, max_length=MAX_SOURCES, also=("sources", "sourcePages", "ids"))
    parent: str | None = arg("with title: where the new page goes", default=None, also=("parentPage", "under"))
    title: str | None = arg(default=None, also=("newTitle", "name"))
    into: str | None = arg("instead: an existing page to append to", default=None, also=("target", "targetPage", "to"))
    trash_sources: bool = arg(
        "trash the sources, once their subpages are moved", default=False, also=("deleteSources", "archiveSources")
    )

    @model_validator(mode="after")
    def _one_destination(self) -> Self:
        if bool(self.into) == bool(self.title) or (self.into and self.parent):
            raise ValueError("Give parent and title for a new page, or into for an existing one")
        return self


@action(
    example={"pages": ["Week 1", "Week 2"], "parent": "Reports", "title": "January"},
    listed="mergePages(pages,parent,title)",
    also=("merge", "combinePages"),
)
async def merge_pages(ctx: Context, args: MergePages) -> Plan:
    """Merge pages into one, each as a section under its title.

    Duplicate rows merged into a row of their database fill its empty values and add to its lists, and relations to
    them are repointed.
    """
    draft = Draft(ctx, dry_run=args.dry_run)
    sources, named = await with_bodies_ahead(
        ctx,
        [*args.pages, *filter(None, [args.into])],
        lambda: together(lambda: each(ctx.names.page, args.pages), lambda: _named_destination(ctx, args)),
    )
    if len({page.id for page in sources}) < len(sources):
        raise InvalidInput("pages names the same page twice.")
    destination = named or await draft.beside(sources[0])
    if args.into:
        if args.trash_sources and any(page.id == destination.id for page in sources):
            raise InvalidInput(
                f"{destination.label} is a source, so trashSources would trash the result. Leave it out."
            )
        sources = [page for page in sources if page.id != destination.id]
        if not sources:
            raise InvalidInput(f"There is nothing to merge into {destination.label} but itself.")
    spot = await find_spot(draft, destination, args.place)
    bodies = await each(lambda page: ctx.trees.whole(page.id), sources)
    digests = {page.id: await _digest_once_emptied(draft, body) for page, body in zip(sources, bodies, strict=True)}
    if args.trash_sources:
        bodies = await _checked_for_removal(ctx, sources, bodies, destination)

    origins = {block.id: page.id for page, body in zip(sources, bodies, strict=True) for block in subpages_in(body)}
    if args.trash_sources:
        holder_ids = set(origins.values())
        for page in (page for page in sources if page.id in holder_ids):
            await warn_of_leaving_wiki(draft, page, destination)
    policy = move_from(origins) if args.trash_sources else link_to_original
    copier = Copier(draft, keeping_views(policy), removes_source="trashSources" if args.trash_sources else None)
    blocks: list[Block] = []
    duplicates = [page for page in sources if args.into and _is_beside(page, destination)]
    for page, body in zip(sources, bodies, strict=True):
        if page in duplicates and not body:
            continue
        heading = Block("heading_1", await ctx.reach.concealed(page.rich_title) or rich("Untitled"))
        blocks += [heading, *await copier.blocks(_nested(draft, without_repeated_heading(body, [], page.title, 1)))]
    result = NewPage(rich(args.title or ""), blocks)
    result_id = destination.id if args.into else result.id
    if args.trash_sources:
        copier.copies |= {page.id: result_id for page in sources}
    rows = await _merged_rows(copier, destination, duplicates)
    copier.relink()

    size = size_in_words(blocks) + copier.summary()
    placed = None
    if args.into:
        if spot and blocks:
            placed = spot.put_blocks(blocks)
        else:
            existing = await ctx.trees.top_level(destination.id)
            draft.writer.insert(destination.id, [*existing, *blocks], existing)
        draft.plan.touches.add(destination.id)
        made = destination.label
    else:
        placed = spot.put_new_page(result) if spot else None
        draft.writer.create_page(result, parent_json(destination))
        made = f'"{args.title}" ({compact(result.id)}) in {destination.label}'
    draft.writer.finish()
    kept = "" if args.trash_sources else " Sources kept."
    content = f", each under its title: {size}" if blocks else ""
    draft.plan.say("merge", f"{counted(len(sources), 'page')} into {made}{content}.{kept}")
    if placed:
        draft.plan.say("", placed)
    if rows:
        rows.report()
    others = [page for page in sources if page not in duplicates]
    properties = list(dict.fromkeys(name for page in others for name in filled_properties(page)))
    if args.trash_sources:
        await _trash_sources(draft, sources, digests, rows)
        behind = f" and their properties ({listing(properties)})" if properties else ""
        draft.plan.say("trash", f"the sources; any comments{behind} stay with them.")
    elif properties:
        draft.notes.append(f"The rows' properties are not in the result: {listing(properties)}.")
    draft.plan.data |= {"id": result_id, "url": url_of(result_id)}
    return draft.plan


async def _named_destination(ctx: Context, args: MergePages) -> Page | Source | None:
    if args.into:
        return await ctx.names.page(args.into)
    return await ctx.names.parent(args.parent) if args.parent else None


def _is_beside(page: Page, destination: Page | Source) -> bool:
    """Whether both are rows of one data source."""
    return isinstance(destination, Page) and page.source_id is not None and page.source_id == destination.source_id


async def _merged_rows(copier: Copier, kept: Page | Source, duplicates: list[Page]) -> RowMerge | None:
    if not (duplicates and isinstance(kept, Page)):
        return None
    rows = RowMerge(copier, await schema_of_page(copier.draft.session, kept), kept, duplicates)
    await rows.take_values()
    await rows.repoint()
    return rows


async def _digest_once_emptied(draft: Draft, body: list[Block]) -> str:
    """Of a source once its subpages and databases have moved out. Its linked views stay, and are copied."""
    leaving = await without_linked_views(draft, subpages_in(body))
    return body_digest(body, without={block.id for block in leaving})


async def _checked_for_removal(
    ctx: Context, sources: Sequence[Page], bodies: list[list[Block]], destination: Item
) -> list[list[Block]]:
    """The bodies, less any subpage that is itself a source."""
    for page, body in zip(sources, bodies, strict=True):
        if page.id == await ctx.reach.root_id() or await ctx.objects.is_inside(destination, page.id):
            raise InvalidInput(f"The result would lie inside {page.label}, which trashSources would then trash.")
        require_movable(body, f"Trashing {page.label}", subpages_move=True)
    merged_ids = {page.id for page in sources}
    for holder in (h for body in bodies for h in holders(body)):
        holder.children[:] = [block for block in holder.children if block.id not in merged_ids]
    return bodies


def _nested(draft: Draft, body: list[Block]) -> list[Block]:
    """Headings move down one level if any would rank with the source's title."""
    found = [block for block in walk(body, mirrors=False) if block.heading_level]
    if any(block.heading_level == 1 for block in found):
        for block in found:
            if block.heading_level == DEEPEST_HEADING:
                draft.notes.append("Notion has four heading levels, so the two lowest became one.")
            block.type = f"heading_{min((block.heading_level or 0) + 1, DEEPEST_HEADING)}"
    return body


async def _trash_sources(draft: Draft, sources: Sequence[Page], digests: dict[str, str], rows: RowMerge | None) -> None:
    depths = dict.fromkeys((page.id for page in sources), 0)
    for page in sources if len({page.parent for page in sources}) > 1 else ():
        depths[page.id] = len([above async for above in draft.session.objects.ancestors(page) if above.id in depths])
    for page in sorted(sources, key=lambda page: -depths[page.id]):  # nothing inside the trash can be written to
        trash_it = Trash(kind="page", id=page.id, title=page.title, source_id=page.source_id, depth=depths[page.id])
        trash_it.seen, trash_it.copied_body = Seen.of(page), digests[page.id]
        if rows and page in rows.duplicates:
            trash_it.inbound, trash_it.merged_links = rows.inbound, links_of(page)
        draft.plan.steps.append(trash_it)
    draft.plan.touches |= set(depths)
