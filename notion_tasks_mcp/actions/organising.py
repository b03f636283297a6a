"""Moving, trashing and restoring pages and databases."""

from functools import partial
from typing import Any, Self

from pydantic import model_validator

from notion_tasks_mcp.actions.placed import Placed
from notion_tasks_mcp.actions.selection import (
    MAX_NAMED,
    TITLES_SHOWN,
    Selection,
    condition_of,
    distinct,
    named,
    selected,
)
from notion_tasks_mcp.api.concurrency import each, together
from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import Write, action, arg
from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.changes.seen import Seen
from notion_tasks_mcp.changes.steps import Move, Restore, Trash
from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.drafting.draft import Draft, parent_json
from notion_tasks_mcp.drafting.page_properties import filled_properties, restorable_values, warn_of_leaving_wiki
from notion_tasks_mcp.drafting.placing import Spot, find_spot
from notion_tasks_mcp.errors import InvalidInput, NotAllowed, NotFound, listing
from notion_tasks_mcp.notion.objects import Database, Item, Page, Source
from notion_tasks_mcp.properties.values import type_key
from notion_tasks_mcp.result import Lasting

PREVIEWED = 30


@action(
    example={"database": "Tasks", "where": "Status = 'Done' and Due < '2026-01-01'"},
    listed="trashPages(pages)",
    also=("deletePages", "deletePage", "trashPage", "archivePages", "archivePage", "deleteRows", "trash", "delete"),
)
async def trash_pages(ctx: Context, args: Selection) -> Plan:
    """Move pages, rows or databases to the trash, with everything inside them."""
    source = await ctx.names.source(args.database) if args.database else None
    notes: list[str] = []
    items = list(await selected(ctx, args, source, notes))
    if source is None or source.is_wiki:
        items = await _outermost(ctx, await _whole(ctx, items))
    if any(item.id == ctx.shared.root_id for item in items):
        raise NotAllowed("That is the page that this server is confined to (--root); it cannot be trashed from here.")
    plan = Plan([Trash(**_identity(item), seen=Seen.of(item)) for item in items], condition=condition_of(args, source))
    plan.notes += notes
    if items:
        plan.say("trash", f"{named(items, PREVIEWED if args.dry_run else 5)}.")
    else:
        plan.say("", "No row matches, so nothing was trashed.")
    return _about(plan, items)


class MovePages(Placed, Selection):
    parent: str | None = arg(
        "a page, or a database to make them rows; with after or before, default: where they are",
        default=None,
        also=("to", "into", "destination", "newParent", "target", "toPage"),
    )

    @model_validator(mode="after")
    def _has_a_destination(self) -> Self:
        if self.parent is None and self.place is None:
            raise ValueError("parent is missing. To move within the same page, give after or before")
        return self


@action(
    example={"pages": ["Q1 notes", "Q2 notes"], "parent": "Archive"}, listed="movePages(pages,parent)", also=("move",)
)
async def move_pages(ctx: Context, args: MovePages) -> Plan:
    """Move pages or databases to another page, or within their own. They keep their ids, links and comments."""
    draft = Draft(ctx, dry_run=args.dry_run)

    async def find_parent() -> Page | Source | None:
        return None if args.parent is None else await ctx.names.parent(args.parent)

    if args.database:
        given, source = await together(find_parent, partial(ctx.names.source, args.database))
        items = list(await selected(ctx, args, source, draft.notes, columns=None))
    else:
        given, found = await together(find_parent, lambda: each(ctx.names.find, args.pages))
        source, items = None, await _whole(ctx, found)
    draft.plan.condition = condition_of(args, source)
    if not items:
        draft.plan.say("", "No row matches, so nothing was moved.")
        return _about(draft.plan, [])
    parent = given or await _common_parent(draft, items)
    spot = await find_spot(draft, parent, args.place)
    if spot:
        moving = [item for item in items if not spot.holds(item.id)]
    else:
        moving = [item for item in items if item.parent is None or item.parent[1] != parent.id]
    encloses_parent, _ = await together(  # the holders are fetched now, for the way back that each step records
        lambda: each(lambda item: ctx.objects.is_inside(parent, item.id), moving), lambda: each(draft.holder_of, moving)
    )
    for item, encloses in zip(moving, encloses_parent, strict=True):
        if encloses:
            raise InvalidInput(f"{item.label} cannot be moved into itself, or into anything that it holds.")
        if not isinstance(item, Page) and (isinstance(parent, Source) or isinstance(item, Source)):
            raise InvalidInput(f"A database moves whole, and only under a page; {item.label} cannot go there.")
        draft.plan.steps.append(await _move(draft, item, parent))
    if spot:
        return _to_spot(draft, items, parent, spot)
    if moving:
        draft.plan.say("move", f"{named(moving, PREVIEWED if args.dry_run else TITLES_SHOWN)}; to {parent.label}.")
    if staying := [item for item in items if item not in moving]:
        hint = " To move within the page, give after or before." if isinstance(parent, Page) and not moving else ""
        draft.plan.say("", f"Already there: {named(staying)}.{hint}")
    return _about(draft.plan, moving)


async def _common_parent(draft: Draft, items: list[Page | Database | Source]) -> Page | Source:
    parents = distinct(await each(draft.beside, items))
    if len(parents) > 1:
        raise InvalidInput(f"These lie in {listing(parent.label for parent in parents)}. Give parent.")
    return parents[0]


def _to_spot(draft: Draft, items: list[Page | Database | Source], parent: Page | Source, spot: Spot) -> Plan:
    arrivals = [Block(f"child_{item.noun}", props={"title": item.title}, id=item.id) for item in items]
    placed = spot.put_arrivals(arrivals)
    if not draft.plan.steps:
        draft.plan.say("", f"Already there: {named(items)}.")
        return _about(draft.plan, [])
    draft.plan.say("move", f"{named(items, PREVIEWED if draft.dry_run else TITLES_SHOWN)}; to {parent.label}.")
    draft.plan.say("", placed)
    return _about(draft.plan, items)


async def _move(draft: Draft, item: Item, parent: Page | Source) -> Move:
    origin = await draft.holder_of(item)
    if origin is None:
        draft.notes.append(Lasting(f"undo cannot move {item.label} back: the API cannot write to where it is now."))
    elif origin.id == parent.id and item.parent and item.parent[0] == "block":
        draft.notes.append(Lasting(f"undo cannot put {item.label} back inside the block that it leaves."))
    step = Move(**_identity(item), to=parent_json(parent), origin=parent_json(origin) if origin else None)
    if isinstance(item, Page) and (item.source_id or item.is_in_wiki):
        step.seen = Seen.of(item)
    destination = await draft.session.objects.source_under(parent)
    if isinstance(item, Page):
        await warn_of_leaving_wiki(draft, item, parent)
    if isinstance(item, Page) and (filled := filled_properties(item)):
        step.values = await restorable_values(draft, item, {name: {} for name in filled})
        there = destination.properties if destination else {}
        kinds = {name: type_key(item.properties[name]) for name in filled}
        if lost := [n for n, kind in kinds.items() if kind == "relation" or there.get(n, {}).get("type") != kind]:
            draft.notes.append(f"Notion may drop these values, which have no place there: {listing(lost)}.")
    return step


class RestorePages(Write):
    pages: list[str] = arg("by id, URL or title", min_length=1, max_length=MAX_NAMED, also=("ids", "rows"))


@action(example={"pages": ["Old plan"]}, also=("restore", "restorePage", "untrash"))
async def restore_pages(ctx: Context, args: RestorePages) -> Plan:
    """Bring pages, rows or databases back from the trash. A page returns at the end of its parent."""

    async def find(name: str) -> Page | Database | Source:
        try:
            return await ctx.names.find(name, trashed=True)
        except NotFound as not_in_trash:
            try:
                return await ctx.names.find(name)
            except NotFound:
                raise not_in_trash from None

    items = await _whole(ctx, await each(find, args.pages))
    trashed = [item for item in items if item.in_trash]
    outermost = await _outermost(ctx, trashed)
    for item in outermost:
        holders = [above async for above in ctx.objects.ancestors(item) if above.in_trash]
        if holders:
            holder = holders[-1].label if holders[-1].title else "a deleted block"
            raise InvalidInput(f"{item.label} is in the trash along with {holder}. Restore that instead.")
    plan = Plan([Restore(**_identity(item)) for item in outermost])
    if trashed:
        plan.say("restore", f"{named(outermost)}.")
    if len(outermost) < len(trashed):  # the API does not tell a page's own trashing from its parent's
        restored = {item.id for item in outermost}
        inner = named([item for item in trashed if item.id not in restored])
        plan.notes.append(f"That holds {inner}. Any that was trashed on its own needs this call once more.")
    if live := [item for item in items if not item.in_trash]:
        plan.say("", f"Not in the trash: {named(live)}.")
    return _about(plan, trashed)


async def _whole(ctx: Context, items: list[Page | Database | Source]) -> list[Page | Database | Source]:
    """A title finds a data source; where that is its database's only one, the database is meant."""

    async def container(item: Page | Database | Source) -> Page | Database | Source:
        database = await ctx.objects.database(item.database_id) if isinstance(item, Source) else None
        return database if database and (len(database.sources) < 2 or database.in_trash) else item

    return distinct(await each(container, items))


async def _outermost(ctx: Context, items: list[Page | Database | Source]) -> list[Page | Database | Source]:
    """Without those that go along with another."""
    ids = {item.id for item in items}
    if len({item.parent for item in items}) < 2:
        return items
    return [item for item in items if not ids & {above.id async for above in ctx.objects.ancestors(item)}]


def _identity(item: Item) -> dict[str, Any]:
    return {
        "kind": "data_source" if isinstance(item, Source) else item.noun,
        "id": item.id,
        "title": item.title,
        "source_id": item.source_id if isinstance(item, Page) else None,
        "sources": [source["id"] for source in item.sources] if isinstance(item, Database) else [],
    }


def _about(plan: Plan, items: list[Page | Database | Source]) -> Plan:
    plan.touches |= {item.id for item in items}
    plan.data["ids"] = [item.id for item in items]
    return plan
