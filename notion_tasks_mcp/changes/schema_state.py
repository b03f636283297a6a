"""How a database, data source or view stands now, beside an update that was made to it."""

from collections.abc import Collection, Mapping
from typing import Protocol

from notion_tasks_mcp.document.identity import is_same_picture
from notion_tasks_mcp.document.richtext import Json, fold, plain, text_from_api
from notion_tasks_mcp.document.wire import picture_from_api
from notion_tasks_mcp.errors import listing
from notion_tasks_mcp.notion.objects import ObjectKind, Source, get_if_there
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.definitions import definition_of, fulfils, type_in
from notion_tasks_mcp.properties.property_types import traits_of
from notion_tasks_mcp.properties.schema import Field, Schema
from notion_tasks_mcp.properties.values import body_of, same_value
from notion_tasks_mcp.rows.holding import rows_holding
from notion_tasks_mcp.rows.page_values import stored_values
from notion_tasks_mcp.rows.visible_schema import whole_schema
from notion_tasks_mcp.views.settings import differing_settings

SETTING_NAMES = {"is_inline": "layout", "is_locked": "lock", "sorts": "sort", "configuration": "layout"}


class Patch(Protocol):
    """The parts of an `Update` step that are compared here."""

    kind: ObjectKind
    id: str
    body: Json
    before: Json

    @property
    def path(self) -> str: ...


async def conflict(session: Session, step: Patch, own_values: Mapping[str, Json]) -> str | None:
    """None if sending `step.before` is safe; else what has changed since, or what would be lost.

    `own_values` are those that the same stage wrote, by row. They are taken back with it, and so are not at stake.
    """
    raw = await present(session, step)
    if raw is None or raw.get("in_trash"):
        return "it has been deleted since"
    restored = {key: value for key, value in step.body.items() if key in step.before and key != "properties"}
    if changed := await differing(session, step, raw, restored):
        return f"its {listing(SETTING_NAMES.get(key, key) for key in changed)} changed since"
    sent = step.body.get("properties") or {}
    for key, patch in (step.before.get("properties") or {}).items():
        if why := await _property_conflict(session, Source(raw), key, sent.get(key), patch, own_values):
            return why
    return None


async def is_applied(session: Session, step: Patch) -> bool:
    """For a step whose outcome is unknown: false if the object still is as `before` says."""
    raw = await present(session, step)
    if raw is None:
        return False
    if await differing(session, step, raw, step.before):
        return True
    # A step can have nothing to restore, and an upload looks like the picture that it replaced.
    return not await differing(session, step, raw, step.body)


async def property_names(session: Session, step: Patch) -> set[str]:
    """The present names of the properties that a step defines. It may give them by id."""
    keys = step.body.get("properties", ())
    source = await session.objects.source(step.id) if keys else None
    return {field.name for key in keys if source and (field := property_in(source, key))}


async def present(session: Session, step: Patch) -> Json | None:
    if step.kind != "view":
        item = await session.objects.get(step.kind, step.id)
        return item.raw if item else None
    return await get_if_there(session.api, step.path)


async def differing(session: Session, step: Patch, raw: Json, patch: Json) -> list[str]:
    """The keys of a patch that the object does not show."""
    if step.kind != "view":
        return [key for key, value in patch.items() if not _shows(raw, key, value)]
    source = await session.objects.source(raw["data_source_id"]) if raw.get("data_source_id") else None
    return differing_settings(whole_schema(source) if source else Schema("", "", ()), raw, patch)


def _shows(raw: Json, key: str, value: Json | None) -> bool:
    held = raw.get(key)
    if key == "properties":
        return all(shows_property(Source(raw), name, patch) for name, patch in (value or {}).items())
    if isinstance(value, list):
        return plain(text_from_api(held)) == plain(text_from_api(value))
    if isinstance(value, dict) and isinstance(held, dict):
        return is_same_picture(value, picture_from_api(held))
    return held == value


def property_in(source: Source, key: str) -> Field | None:
    schema = whole_schema(source)
    return next((field for field in schema.fields if field.name == key), None) or schema.by_id(key)


def shows_property(source: Source, key: str, patch: Json | None) -> bool:
    field = property_in(source, key)
    if field is None or patch is None:
        return field is None and patch is None
    held = definition_of(whole_schema(source), field, source.description_of(field))
    return patch.get("name", field.name) == field.name and fulfils(held, patch)


async def _property_conflict(
    session: Session, source: Source, key: str, sent: Json | None, restored: Json | None, own_values: Mapping[str, Json]
) -> str | None:
    field = property_in(source, key)
    if sent is None and restored is not None:
        is_made_afresh = type_in(restored)  # otherwise it only names the far side of a relation
        return f"there is a new property called {key}" if field and is_made_afresh else None
    if field is None:
        return f"{(sent or {}).get('name') or (key if restored is None else 'a property')} was renamed or removed since"
    if sent is None or (restored is None and not type_in(sent)):
        return None  # the far side of a relation, whose links live on in the near side
    if "name" in sent and sent["name"] != field.name:
        return f"{sent['name']} was renamed to {field.name} since"
    kind = type_in(restored or {})
    if "relation" in sent:  # the undo itself removes the far side first, which makes this one one-way
        sent = sent | {"relation": {"data_source_id": sent["relation"]["data_source_id"]}}
    if (restored is None or kind) and not shows_property(source, key, sent):
        what = f"the options of {field.name}" if "options" in sent.get(field.type, ()) else field.name
        return f"{what} changed since"
    if restored is not None and not kind:
        return None
    return await values_at_stake(session, source, field, kind, (restored or {}).get(kind) or {}, own_values)


async def values_at_stake(
    session: Session, source: Source, field: Field, kind: str, settings: Json, own_values: Mapping[str, Json]
) -> str | None:
    """If the property were given that type and those settings; or removed, with no type."""
    if field.type == "unique_id":  # nobody typed those in
        return None
    if field.traits.has_options and traits_of(kind).has_options:
        narrows = field.is_list and kind != field.type
        rows = await rows_holding(session, source.id, field, None) if narrows else []
        if any(len(body_of(row.value(field))) > 1 for row in rows):
            return f"some rows now hold several {field.name}"
    elif kind != field.notion_type or settings.get("data_source_id") != field.target:
        return f"{field.name} now holds values" if await _others_use(session, source, field, own_values) else None
    kept = {fold(option["name"]) for option in settings.get("options", ())}
    lost = [name for name in field.options if fold(name) not in kept] if "options" in settings else []
    if lost and await _others_use(session, source, field, own_values, lost):
        return f"rows now use the {field.name} option {listing(lost, 5, ' or ')}"
    return None


async def _others_use(
    session: Session, source: Source, field: Field, own_values: Mapping[str, Json], options: Collection[str] = ()
) -> bool:
    """Whether a row holds a value there, or one of those options, that is not just what we wrote."""
    ours = {row_id: values[field.name] for row_id, values in own_values.items() if field.name in values}
    for row in await rows_holding(session, source.id, field, len(ours) + 1, options):
        if row.id not in ours:
            return True
        if not same_value(ours[row.id], (await stored_values(session, row, [field.name]))[field.name]):
            return True
    return False
