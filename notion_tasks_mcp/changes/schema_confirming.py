"""Working a change of a database, schema or view out again, from how it stands now."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from notion_tasks_mcp.changes.schema_state import (
    SETTING_NAMES,
    Patch,
    differing,
    property_in,
    shows_property,
    values_at_stake,
)
from notion_tasks_mcp.document.richtext import Json, fold
from notion_tasks_mcp.errors import InvalidInput, counted, listing
from notion_tasks_mcp.notion.objects import Page, Source
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.definitions import MAX_OPTIONS, definition_of, type_in, without_option_ids
from notion_tasks_mcp.properties.schema import Field
from notion_tasks_mcp.properties.values import same_value
from notion_tasks_mcp.rows.holding import holds_a_value, rows_holding
from notion_tasks_mcp.rows.page_values import stored_values
from notion_tasks_mcp.rows.visible_schema import whole_schema


@dataclass(frozen=True)
class Drop:
    """A property whose values a step destroys, or only those that are among `options`."""

    property_id: str
    what: str
    """Such as "removing Notes"."""
    options: list[str] = field(default_factory=list)


async def require_nothing_new(
    session: Session, source_id: str, drops: Sequence[Drop], kept: Mapping[str, Json]
) -> None:
    """`kept` has, by row and property, the values that the caller agreed to lose."""
    source = await session.objects.source(source_id)
    for drop in drops:
        held = property_in(source, drop.property_id) if source else None
        if held is None:
            continue
        new_rows = []
        for row in await rows_holding(session, source_id, held, None, drop.options):
            if not await _is_kept(session, row, held, kept):
                # A query may lag behind our own clearing of the row.
                fresh = await session.objects.page(row.id)
                if (
                    fresh
                    and holds_a_value(held, fresh, drop.options)
                    and not await _is_kept(session, fresh, held, kept)
                ):
                    new_rows.append(row.label)
        if new_rows:
            raise InvalidInput(
                f"Data is at stake in {drop.what}: {counted(len(new_rows), 'row')} got a value since the plan "
                f"({listing(new_rows, 5)}). Make the call again with dropData: true to go ahead."
            )


async def require_nothing_lost(session: Session, source: Source, patches: Json) -> None:
    """For a step of the journal's first format, which does not say what it drops. Its plan emptied the rows first."""
    for key, patch in patches.items():
        held, kind = property_in(source, key), type_in(patch or {})
        if held is None or not (patch is None or kind):
            continue
        if why := await values_at_stake(session, source, held, kind, (patch or {}).get(kind) or {}, {}):
            raise InvalidInput(f"Data is at stake: {why}. Make the call again with dropData: true to go ahead.")


async def _is_kept(session: Session, row: Page, held: Field, kept: Mapping[str, Json]) -> bool:
    if row.id not in kept:
        return False
    value = kept[row.id].get(held.name)  # absent if the receipt admits that it is lost
    return value is None or same_value(value, (await stored_values(session, row, [held.name]))[held.name])


async def reworked_patch(session: Session, step: Patch, raw: Json) -> tuple[Json, Json, list[str]]:
    """The step's body and what that replaces, without the parts that someone has changed; and the names of those."""
    body, before = dict(step.body), dict(step.before)
    expected = {key: value for key, value in before.items() if key != "properties"}
    changed = await differing(session, step, raw, expected)
    changed = await differing(session, step, raw, {key: body[key] for key in changed})
    for key in changed:
        del body[key], before[key]
    left_alone = [f"the {SETTING_NAMES.get(key, key)}" for key in changed]
    if "properties" in body and "properties" in before:
        patches, earlier = dict(body.pop("properties")), dict(before.pop("properties"))
        left_alone += _rework_properties(Source(raw), patches, earlier)
        if patches:
            body["properties"], before["properties"] = patches, earlier
    return body, before, left_alone


def _rework_properties(source: Source, patches: Json, earlier: Json) -> list[str]:
    left_alone = []
    for key, patch in list(patches.items()):
        held = property_in(source, key)
        # What brings a removed property back is stored under its name.
        earlier_key = held.name if held and patch is None and key not in earlier else key
        old = earlier.get(earlier_key)
        kind = type_in(patch or {})
        if (
            held
            and old
            and patch
            and kind == held.notion_type
            and "options" in old.get(kind, ())
            and "options" in patch[kind]
        ):
            now = definition_of(whole_schema(source), held, source.description_of(held))
            is_right = _merge_options(patches, earlier, key, now) and old.get("name", held.name) == held.name
        elif earlier_key in earlier:
            is_right = shows_property(source, key, old) or bool(patch and shows_property(source, key, patch))
        else:
            is_right = held is not None and (patch is not None or not earlier)  # the far side of a relation
        if not is_right:
            left_alone.append(f"the property {held.name}" if held else "a property that was removed")
            del patches[key]
            earlier.pop(earlier_key, None)
    if not all(patch is not None for patch in patches.values()) and left_alone:
        # A removed property whose name has changed leaves its old name behind.
        removed = {held.name for key in patches if (held := property_in(source, key))}
        for name in earlier.keys() - patches.keys() - removed:
            del earlier[name]
    return left_alone


def _merge_options(patches: Json, earlier: Json, key: str, now: Json) -> bool:
    """Notion deletes any option that a request leaves out, so ours are applied to the list as it is now."""
    patch, old = patches[key], earlier[key]
    kind = type_in(patch)
    old_options = {fold(option["name"]): option for option in old[kind]["options"]}
    by_id = {option["id"]: option for option in now[kind]["options"]}
    names_now = {fold(option["name"]) for option in by_id.values()}
    options = []
    for option in patch[kind]["options"]:
        if option.get("id") in by_id:
            was = old_options.get(fold(option["name"]), {})
            options.append(by_id.pop(option["id"]) | {name: v for name, v in option.items() if was.get(name) != v})
        elif "id" not in option and fold(option["name"]) not in names_now:
            options.append(option)
    removed = old_options.keys() - {fold(option["name"]) for option in patch[kind]["options"]}
    options += (option for option in by_id.values() if fold(option["name"]) not in removed)

    # Notion clears the description of a select that is sent without it.
    sets_description = patch.get("description") != old.get("description")
    described = {"description": now.get("description")} if "description" in now or "description" in patch else {}
    patches[key] = patch | ({} if sets_description else described) | {kind: {"options": options}}
    earlier[key] = old | described | without_option_ids({kind: now[kind]}, [option.get("id") for option in options])
    return len(options) <= MAX_OPTIONS
