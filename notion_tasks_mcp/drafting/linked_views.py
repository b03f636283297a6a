"""What `<view>` in a caller's markdown asks for: a new linked database, or a change to one on the page."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from notion_tasks_mcp.document.blocks import Block, holders, walk
from notion_tasks_mcp.document.identity import kind_of
from notion_tasks_mcp.document.richtext import Json, fold
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.drafting.schema.views import ViewDraft, ViewStep
from notion_tasks_mcp.errors import InvalidInput, listing, shorten
from notion_tasks_mcp.rows.linked_views import LinkedView, first_view, linked_view_ids, shown_attributes
from notion_tasks_mcp.rows.visible_schema import schema_of
from notion_tasks_mcp.views.layouts import TYPES_TAKING, implied_type, read_view

# Leaving one of these out of a whole tag clears it. A view cannot be without the others.
_CLEARED_IF_ABSENT = ("where", "sort", "groupBy", "endDate", "stackBy")


def cannot_nest(container: Block | None) -> InvalidInput:
    kind = kind_of(container) if container else "column, toggle or other block"
    return InvalidInput(
        f"The API puts a linked view only at the top level of a page, not inside a {kind}. Write <view> above or "
        "below it; inside, {{select …}} gives a table of the rows as they are now."
    )


async def look_up_views(draft: Draft, blocks: list[Block]) -> None:
    """Work out the request for each new view."""
    for holder in walk(blocks, mirrors=False):
        if any(_is_asked_for(child) for child in holder.children):
            raise cannot_nest(holder)
    for block in filter(_is_asked_for, blocks):
        if block.view and "views" not in block.props:
            source = await draft.session.names.source(block.view["database"])
            schema = await schema_of(draft.session, source)
            settings = await ViewDraft(draft, "", schema, []).settings_of_new(_as_view(block.view))
            block.props = {"title": source.title, "views": [settings | {"data_source_id": source.id}]}


def _is_asked_for(block: Block) -> bool:
    return block.view is not None and block.id is None and block.ref is None


def _as_view(attributes: Mapping[str, str]) -> Json:
    given: Json = {key: value for key, value in attributes.items() if key != "database" and value}
    if "columns" in given:
        given["columns"] = [name.strip() for name in given["columns"].split(",")]
    return read_view({"type": implied_type(given)} | given)


@dataclass(frozen=True)
class Revision:
    """A change to a view that keeps it."""

    block_id: str
    step: ViewStep
    words: str


async def revise_views(draft: Draft, blocks: list[Block], as_read: Mapping[str, Block] | None = None) -> list[Revision]:
    """Compare the tags that stand for views on the page with those views. `as_read` has the blocks that a read showed.

    The API cannot give a view another type or database, so such a block is replaced by a new one in the tree.
    """
    revisions = []
    for holder in holders(blocks, mirrors=False):
        for index, block in enumerate(() if holder.is_mirror else holder.children):
            if not (block.view and block.id):
                continue
            view = await first_view(draft.session, block.id)
            if view is None:
                raise InvalidInput(
                    f'"{shorten(block.words, 40)}" is no linked view that Notion shows this token. Keep its '
                    "<database ref> tag; updateDatabase changes a database's own views."
                )
            held = await shown_attributes(draft.session, view)
            seen = (as_read or {}).get(block.id)
            changes = _changes(block.view, seen.view if seen and seen.view else held, held)
            if await _needs_a_new_view(draft, view, changes):
                await _require_only_view(draft, block.id, holder)
                holder.children[index] = Block("child_database", view=_renewed(held, changes))
                draft.notes.append("The API cannot change a view's type or database, so a new view took its place.")
            elif revision := await _revision(draft, block.id, view, changes):
                revisions.append(revision)
    return revisions


def _changes(written: Mapping[str, str], known: Mapping[str, str], held: Mapping[str, str]) -> dict[str, str]:
    """What the caller changed, so that what others have changed since it was `known` stays. Empty text clears."""
    is_whole = "database" in written
    cleared = {key: "" for key in _CLEARED_IF_ABSENT if is_whole and key in known}
    wanted = cleared | dict(written)
    return {key: value for key, value in wanted.items() if value not in (known.get(key, ""), held.get(key, ""))}


async def _needs_a_new_view(draft: Draft, view: LinkedView, changes: Mapping[str, str]) -> bool:
    if changes.get("type") and read_view({"type": changes["type"]})["type"] != view.raw["type"]:
        return True
    name = changes.get("database")
    if not name or fold(name) == fold(view.source.title):
        return False
    return (await draft.session.names.source(name)).id != view.source.id


async def _require_only_view(draft: Draft, block_id: str, holder: Block) -> None:
    if holder.id is not None:
        raise cannot_nest(holder)
    if len(await linked_view_ids(draft.session, block_id)) > 1:
        raise InvalidInput(
            "The API cannot change a view's type or database, and replacing this linked database would lose its other "
            "views. Add a new <view>, without ref, beside it."
        )


def _renewed(held: Mapping[str, str], changes: Mapping[str, str]) -> dict[str, str]:
    """The old view's attributes go along as far as the new type takes them."""
    kind = read_view({"type": changes.get("type") or held["type"]})["type"]
    return {key: value for key, value in held.items() if kind in TYPES_TAKING.get(key, (kind,))} | dict(changes)


async def _revision(draft: Draft, block_id: str, view: LinkedView, changes: Mapping[str, str]) -> Revision | None:
    given: Json = {key: None for key, value in changes.items() if not value and key in _CLEARED_IF_ABSENT}
    given |= _as_view({"type": view.raw["type"], **changes})
    given |= {"id": view.raw["id"], "name": view.raw.get("name") or "Untitled", "rename": changes.get("name")}
    steps = await ViewDraft(draft, block_id, view.schema, [view.raw]).steps([given]) if changes else []
    if not steps:
        return None
    said = (f'{key}="{shorten(value, 60)}"' if value else f"no {key}" for key, value in changes.items())
    return Revision(block_id, steps[0], f"view of {view.source.label} now has {listing(said)}")


async def without_linked_views(draft: Draft, subpages: Iterable[Block]) -> list[Block]:
    """Removing a linked view trashes no page or row."""
    return [
        block
        for block in subpages
        if block.type != "child_database" or not await _shows_other_rows(draft, str(block.id))
    ]


async def _shows_other_rows(draft: Draft, block_id: str) -> bool:
    view = await first_view(draft.session, block_id)
    return view is not None and view.source.database_id != block_id
