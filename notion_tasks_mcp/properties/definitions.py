"""A property's definition in the shape of a request: `{type: settings}`, and perhaps a description."""

from collections.abc import Iterable, Mapping
from typing import Any

from notion_tasks_mcp.document.richtext import Json, fold
from notion_tasks_mcp.properties.formulas import same_formula, with_names
from notion_tasks_mcp.properties.property_types import traits_of
from notion_tasks_mcp.properties.schema import Field, Schema

STATUS_GROUPS = ("To-do", "In progress", "Complete")
MAX_OPTIONS = 100


def type_in(definition: Mapping[str, Any]) -> str:
    """Empty for a patch that only renames."""
    return next((key for key in definition if key not in ("name", "description")), "")


def is_computed(definition: Mapping[str, Any] | None) -> bool:
    return traits_of(type_in(definition or {})).computed


def relation_settings(target: str, reverse: str | None) -> Json:
    kind, pairing = ("dual_property", {"synced_property_name": reverse}) if reverse else ("single_property", {})
    return {"data_source_id": target, "type": kind, kind: pairing}


def reverse_name(settings: Mapping[str, Any]) -> str | None:
    """What a two-way relation is called on the other side."""
    return (settings.get("dual_property") or {}).get("synced_property_name")


def definition_of(schema: Schema, field: Field, description: str | None, others: Iterable[Schema] = ()) -> Json:
    """Of a property that exists. Other properties go by name, so that it also fits a copy of the database."""
    return {field.notion_type: _settings(schema, field, others)} | ({"description": description} if description else {})


def _settings(schema: Schema, field: Field, others: Iterable[Schema]) -> Json:
    config = field.config
    if field.traits.has_options:
        return {"options": _options(field)}
    if field.type == "relation":
        return relation_settings(str(field.target), reverse_name(config))
    if field.type == "formula":
        return {"expression": with_names(config.get("expression") or "", schema, others)}
    if field.type == "rollup":
        relation = schema.by_id(config.get("relation_property_id") or "")
        is_own = relation is not None and relation.target == schema.id
        gathered = schema.by_id(config.get("rollup_property_id") or "") if is_own else None
        return {
            "function": config.get("function"),
            "relation_property_name": relation.name if relation else config.get("relation_property_name"),
            "rollup_property_name": gathered.name if gathered else config.get("rollup_property_name"),
        }
    return {key: config[key] for key in ("format", "prefix") if key in config}


def _options(field: Field) -> list[Json]:
    groups = zip(STATUS_GROUPS, field.config.get("groups") or (), strict=False)
    group_of = {key: name for name, group in groups for key in group["option_ids"]}
    return [
        {key: option[key] for key in ("id", "name", "color", "description") if option.get(key)}
        | ({"group": group_of[option["id"]]} if option.get("id") in group_of else {})
        for option in field.config.get("options") or ()
    ]


def without_option_ids(definition: Json, kept: Iterable[str | None] = ()) -> Json:
    """For options that will have to be made afresh."""
    kind, ids = type_in(definition), set(kept)
    if "options" not in definition[kind]:
        return definition
    options = [
        {key: value for key, value in option.items() if key != "id" or value in ids}
        for option in definition[kind]["options"]
    ]
    return definition | {kind: {"options": options}}


def fulfils(present: Json, patch: Json) -> bool:
    """Whether a definition has all that a patch sets, its name aside."""
    kind = type_in(patch)
    if "description" in patch and patch["description"] != present.get("description"):
        return False
    if not kind or kind not in present:
        return not kind
    held, wanted = present[kind], patch[kind]
    if kind == "formula":
        return same_formula(held["expression"], wanted["expression"])
    if "options" in wanted:
        options = {fold(option["name"]): option for option in held["options"]}
        return len(options) == len(wanted["options"]) and all(
            _has_option(options.get(fold(option["name"])), option) for option in wanted["options"]
        )
    return all(held.get(key) == value for key, value in wanted.items() if key != "dual_property")


def _has_option(held: Json | None, wanted: Json) -> bool:
    return held is not None and all(held.get(key) == wanted[key] for key in ("group", "description") if key in wanted)
