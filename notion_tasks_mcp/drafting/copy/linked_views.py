"""Copying a linked database. It shows the copy of its database if that is copied too, and else the original."""

from collections.abc import Callable, Collection

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.drafting.copy.copier import Copier, SubpagePolicy
from notion_tasks_mcp.drafting.copy.views import copied_view
from notion_tasks_mcp.ids import placeholder
from notion_tasks_mcp.rows.linked_views import LinkedView, linked_view, linked_view_ids


def keeping_views(policy: SubpagePolicy) -> SubpagePolicy:
    """For content that leaves its databases as they are. A linked one is copied, and `policy` decides on the rest."""

    async def keep(copier: Copier, block: Block) -> list[Block]:
        linked = await copy_linked_database(copier, block, lambda _: ()) if block.type == "child_database" else None
        return [linked] if linked else await policy(copier, block)

    return keep


async def copy_linked_database(
    copier: Copier, block: Block, copied_names: Callable[[str], Collection[str]]
) -> Block | None:
    """`copied_names` gives the properties that a new data source gets. None if no view of it can be read."""
    session = copier.draft.session
    found = await each(lambda view_id: linked_view(session, view_id), await linked_view_ids(session, str(block.id)))
    views = [view for view in found if view and view.source.database_id != block.id]
    if not views:
        return None
    if len(views) < len(found):
        copier.lose(f'the views of the linked database "{block.words}" whose data cannot be reached')
    copier.counts["linked view"] += 1
    copy = Block("child_database", props={"title": block.words, "views": [], "new_properties": {}}, id=placeholder())

    def add(view: LinkedView) -> None:
        source_id = copier.copies.get(view.source.id, view.source.id)
        ids = {field.id: field.id for field in view.schema.fields}
        if source_id != view.source.id:
            fields = [field for field in view.schema.fields if field.name in copied_names(source_id)]
            ids = {field.id: field.id if field.type == "title" else placeholder() for field in fields}
            names = {ids[field.id]: field.name for field in fields if field.type != "title"}
            copy.props["new_properties"].setdefault(source_id, {}).update(names)
        # A view of the original must go on naming the rows that the original links to.
        rows = copier.copies if source_id != view.source.id else {}
        raw = view.raw | copier.revised_views.get(view.raw["id"], {})
        if settings := copied_view(raw, view.schema, ids, rows):
            copy.props["views"].append(settings | {"data_source_id": source_id})
        else:
            copier.lose(f'the view "{view.raw.get("name")}" of the linked database "{block.words}"')

    def add_all() -> None:
        for view in views:
            add(view)

    copier.once_all_is_read.append(add_all)
    return copy
