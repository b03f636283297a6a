"""Whether the schema and views of a database that a change created are still as the change made them."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from datetime import timedelta

from notion_tasks_mcp.document.richtext import Json, fold
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.notion.objects import Item, Source
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.definitions import definition_of, fulfils, type_in
from notion_tasks_mcp.properties.schema import Field, Schema
from notion_tasks_mcp.properties.values import as_list, plain_value
from notion_tasks_mcp.rows.visible_schema import whole_schema
from notion_tasks_mcp.views.settings import DEFAULT_VIEW, differing_settings

_UNSET = {"filter": None, "sorts": None}
_TIME_TO_SET_UP = timedelta(seconds=2)


def is_schema_as_sent(
    source: Source, definitions: Json, rows: Sequence[Json], is_our_option: Callable[[str], bool]
) -> bool:
    """`rows` are the values that the change wrote, which may have created options. So may later ones of ours."""
    schema = whole_schema(source)
    if {field.name for field in schema.fields} != definitions.keys():
        return False
    for field in schema.fields:
        sent, held = definitions[field.name], definition_of(schema, field, source.description_of(field))
        kind = type_in(sent) or "relation"
        if kind != field.notion_type or (sent.get("description") or None) != held.get("description"):
            return False
        if field.traits.has_options:
            if not all(map(is_our_option, _other_options(field, sent[kind], rows))):
                return False
        elif kind != "relation" and not fulfils(held, sent):  # an undo makes a relation one-way before it trashes
            return False
    return True


def _other_options(field: Field, settings: Json, rows: Sequence[Json]) -> list[str]:
    if field.type == "status" and not settings.get("options"):
        return []  # Notion chose them
    names = [option["name"] for option in settings.get("options", ())]
    names += (name for values in rows if field.name in values for name in as_list(plain_value(values[field.name], {})))
    ours = {fold(name) for name in names if name}
    return [name for name in field.options if fold(name) not in ours]


async def is_view_as_sent(session: Session, view: Json, sent: Json) -> bool:
    source = await session.objects.source(view["data_source_id"]) if view.get("data_source_id") else None
    settings = {key: value for key, value in sent.items() if key in ("name", "filter", "sorts", "configuration")}
    return not differing_settings(whole_schema(source) if source else Schema("", "", ()), view, _UNSET | settings)


async def has_only_our_views(
    session: Session, source: Source, owns: Callable[[str], Awaitable[bool]], created: Collection[str]
) -> bool:
    """Besides the one that Notion gives every new data source."""
    try:
        listed = await session.api.results("GET", "views", query={"data_source_id": source.id})
    except NotionError as error:
        if not (error.code and error.status in (400, 403, 404)):
            raise
        return True
    others = [view["id"] for view in listed if view["id"] not in created]
    if len(others) > 1 or not all([await owns(view["id"]) for view in listed if view["id"] in created]):
        return False
    given = await session.objects.get("view", others[0]) if others else None
    if given is None:
        return True
    is_unedited = given.edited.by in (None, given.created.by)
    name = {} if _is_as_old_as_its_last_edit(given) else {"name": DEFAULT_VIEW}
    return is_unedited and await is_view_as_sent(session, given.raw, name)


def _is_as_old_as_its_last_edit(view: Item) -> bool:
    """Then Notion chose its name, whatever that is. A view's times, unlike a page's, are not cut to the minute."""
    created, edited = view.created.at, view.edited.at
    return bool(created and edited and edited - created <= _TIME_TO_SET_UP)
