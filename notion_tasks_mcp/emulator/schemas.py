"""The properties of a data source: their definitions, and changes to them."""

import copy
import random
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, unquote

from . import formula_syntax, rich_text, shapes
from .call import Call
from .errors import ApiError, invalid
from .rollups import FUNCTIONS
from .shapes import Json
from .store import Property, Source

TEXT_TYPES = ("title", "rich_text", "url", "email", "phone_number")
OPTION_TYPES = ("select", "multi_select", "status")
STAMP_TYPES = ("created_time", "created_by", "last_edited_time", "last_edited_by")
TYPES = (
    *(*TEXT_TYPES, *OPTION_TYPES, *STAMP_TYPES),
    *("number", "checkbox", "date", "people", "files", "place", "relation", "formula", "rollup", "unique_id"),
)
MAX_PROPERTIES = 500
_GROUPS = {"To-do": "gray", "In progress": "blue", "Complete": "green"}
_DEFAULT_STATUSES = [
    {"name": "Not started", "color": "default", "group": "To-do"},
    {"name": "In progress", "color": "blue", "group": "In progress"},
    {"name": "Done", "color": "green", "group": "Complete"},
]
_ID_CHARACTERS = [chr(code) for code in range(ord(":"), ord("~") + 1)]
_RELATION_KINDS = ("single_property", "dual_property")
_ROLLUP_KEYS = ("rollup_property_name", "relation_property_name", "rollup_property_id", "relation_property_id")


def find(properties: dict[str, Property], key: str) -> Property | None:
    """By name, or by id with or without its percent-encoding."""
    by_name = next((prop for prop in properties.values() if prop.name == key), None)
    return by_name or properties.get(key) or properties.get(quote(key, safe="", errors="replace"))


def require(properties: dict[str, Property], key: Any, at: str) -> Property:
    if prop := find(properties, shapes.string(key, at)):
        return prop
    raise invalid(f"Could not find property with name or id: {key}")


def in_reply_order(properties: dict[str, Property]) -> list[Property]:
    """Notion lists properties by their random ids, with the title last: the order of columns is lost."""
    return sorted(properties.values(), key=lambda prop: (prop.type == "title", unquote(prop.id)))


def option_named(prop: Property, name: str) -> Json | None:
    return next((option for option in prop.config["options"] if option["name"].casefold() == name.casefold()), None)


def new_option(call: Call, fields: Json, at: str) -> Json:
    name = shapes.string(fields.get("name", shapes.MISSING), f"{at}.name", 1, 100)
    if "," in name:
        raise invalid(f"Invalid select option, commas not allowed: {name}")
    option_id = call.store.new_id()
    color = fields.get("color", shapes.OPTION_COLORS[int(option_id[-2:], 16) % len(shapes.OPTION_COLORS)])
    shapes.choice(color, f"{at}.color", shapes.OPTION_COLORS)
    return {"id": option_id, "name": name, "color": color, "description": fields.get("description")}


def render(call: Call, source: Source) -> Json:
    return {
        prop.name: {
            "id": prop.id,
            "name": prop.name,
            "description": prop.description,
            "type": prop.type,
            prop.type: _render_config(call, source, prop),
        }
        for prop in in_reply_order(source.properties)
    }


def _render_config(call: Call, source: Source, prop: Property) -> Json:
    config = prop.config
    if prop.type == "formula":
        owner = f"{source.id}:{call.store.workspace_id}"
        return {"expression": formula_syntax.with_owner(config["expression"], owner)}
    if prop.type == "relation":
        target = call.store.sources[config["data_source_id"]]
        reverse = target.properties.get(config["reverse_id"])
        kind = "dual_property" if reverse else "single_property"
        pairing = {"synced_property_name": reverse.name, "synced_property_id": reverse.id} if reverse else {}
        return {"database_id": target.database.id, "data_source_id": target.id, "type": kind, kind: pairing}
    if prop.type == "rollup":
        relation, rolled = rollup_path(call, source, prop)
        names = (rolled.name if rolled else "", relation.name if relation else "")
        ids = (unquote(config["property_id"]), unquote(config["relation_id"]))
        return {**dict(zip(_ROLLUP_KEYS, (*names, *ids), strict=True)), "function": config["function"]}
    return config


def rollup_path(call: Call, source: Source, rollup: Property) -> tuple[Property | None, Property | None]:
    """The relation that a rollup follows and the property that it gathers; either may have been deleted."""
    relation = source.properties.get(rollup.config["relation_id"])
    if relation is None or relation.type != "relation":
        return None, None
    return relation, call.store.sources[relation.config["data_source_id"]].properties.get(rollup.config["property_id"])


def keep_for_rollback(call: Call, source: Source) -> dict[str, Property]:
    before = copy.deepcopy(source.properties)
    call.rollbacks.append(lambda: setattr(source, "properties", before))
    return before


def change(call: Call, source: Source, changes: Any, at: str) -> None:
    """Add, alter, rename and delete properties. The values in rows are left for the caller to convert."""
    is_new = not source.properties
    kinds: tuple[str, ...] = (*TYPES, "button") if is_new or call.is_seeding else TYPES
    kinds += ("verification",) if call.is_seeding else ()
    # Formulas and rollups may refer to properties that come later in the request.
    derived: list[Callable[[], None]] = []
    for key, definition in shapes.mapping(changes, at).items():
        prop, where = None if is_new else find(source.properties, key), f"{at}.{key}"
        if definition is None and not is_new:
            _delete(call, source, prop or require(source.properties, key, where))
        elif prop and shapes.mapping(definition, where).keys() == {"name"}:
            prop.name = shapes.string(definition["name"], f"{where}.name", 1)
        else:
            kind, config = shapes.variant(definition, where, kinds, ("id", "name", "description"))
            prop = _define(source, prop, key, kind, definition, where)
            if kind in ("formula", "rollup"):
                derived.append(_configurer(call, source, prop, config, where))
            else:
                _configurer(call, source, prop, config, where)()
    for configure in derived:
        configure()
    _check_whole(source)


def _check_whole(source: Source) -> None:
    names = [prop.name for prop in source.properties.values()]
    if "title" not in source.properties:
        raise invalid("Title is not provided: a data source needs exactly one title property.")
    if len(set(names)) < len(names):
        raise invalid(f"A property named {max(names, key=names.count)} already exists.")
    if len(names) > MAX_PROPERTIES:
        raise invalid(f"A data source can have at most {MAX_PROPERTIES} properties.")


def _delete(call: Call, source: Source, prop: Property) -> None:
    if prop.type == "title":
        raise invalid("Cannot delete the title property.")
    _unpair(call, prop)
    del source.properties[prop.id]


def _add(source: Source, name: str, kind: str) -> Property:
    if kind == "title" and "title" in source.properties:
        raise invalid("Cannot create new title property: a data source has exactly one.")
    # Drawn from the name, so that adding a property leaves the order of the others as it was.
    draws = random.Random(f"{source.ordinal} {name!a} {len(source.properties)} {source.rows_made}")
    prop_id = "title" if kind == "title" else ""
    while not prop_id or prop_id in source.properties:
        prop_id = quote("".join(draws.choices(_ID_CHARACTERS, k=4)), safe="")
    source.properties[prop_id] = Property(prop_id, name, kind, {})
    return source.properties[prop_id]


def _define(source: Source, prop: Property | None, key: str, kind: str, definition: Json, at: str) -> Property:
    name = shapes.string(definition.get("name", prop.name if prop else key), f"{at}.name", 1)
    prop = prop or _add(source, name, kind)
    if kind != prop.type:
        if "title" in (kind, prop.type) or prop.type == "place":
            raise invalid(f"Cannot change the type of property {prop.name} from {prop.type} to {kind}.")
        keeps_options = kind in OPTION_TYPES and prop.type in OPTION_TYPES
        prop.type, prop.config = kind, {"options": prop.config["options"]} if keeps_options else {}
    prop.name = name
    if definition.get("description") is not None:
        prop.description = shapes.string(definition["description"], f"{at}.description", 1, 280)
    elif "description" in definition or kind in OPTION_TYPES:
        prop.description = None
    return prop


def _configurer(call: Call, source: Source, prop: Property, config: Any, at: str) -> Callable[[], None]:
    return lambda: prop.config.update(_parse_config(call, source, prop, config, f"{at}.{prop.type}"))


def _parse_config(call: Call, source: Source, prop: Property, config: Any, at: str) -> Json:
    match prop.type:
        case "select" | "multi_select" | "status":
            return _options(call, prop, shapes.record(config, at, optional=("options",)), at)
        case "number":
            style = shapes.record(config, at, optional=("format",)).get("format", prop.config.get("format", "number"))
            return {"format": shapes.string(style, f"{at}.format", 1)}
        case "unique_id":
            prefix = shapes.record(config, at, optional=("prefix",)).get("prefix", prop.config.get("prefix"))
            return {"prefix": prefix if prefix is None else shapes.string(prefix, f"{at}.prefix")}
        case "formula":
            text = shapes.record(config, at, optional=("expression",)).get("expression", "")
            text = shapes.string(text, f"{at}.expression")
            expression = formula_syntax.compile_text(text, lambda key: require(source.properties, key, at).id)
            return {"expression": expression, "is_made_by_api": not call.is_seeding}
        case "relation":
            return _relation(call, source, prop, config, at)
        case "rollup":
            return _rollup(call, source, config, at)
    return shapes.record(config, at)


def _options(call: Call, prop: Property, config: Json, at: str) -> Json:
    is_status = prop.type == "status"
    existing = prop.config.setdefault("options", [])
    given = config.get("options", existing or (_DEFAULT_STATUSES if is_status else []))
    most = call.limit(shapes.MAX_ITEMS) if "options" in config else None
    groups = prop.config.get("groups") or [
        {"id": call.store.new_id(), "name": name, "color": color, "option_ids": []}
        for name, color in (_GROUPS if is_status else {}).items()
    ]
    group_of = {option_id: group["name"] for group in groups for option_id in group["option_ids"]}
    options: dict[str, Json] = {}
    for fields, where in shapes.array(given, f"{at}.options", most=most):
        shapes.record(fields, where, optional=("id", "name", "color", "description", *(["group"] * is_status)))
        option = _kept_option(prop, fields, where) or new_option(call, fields, where)
        if options.setdefault(option["name"].casefold(), option) is not option:
            raise invalid(f"Invalid select options: the name {option['name']} is used twice.")
        group = fields.get("group", group_of.get(option["id"], "To-do"))
        group_of[option["id"]] = shapes.choice(group, f"{where}.group", _GROUPS)
    for group in groups:
        group["option_ids"] = [option["id"] for option in options.values() if group_of[option["id"]] == group["name"]]
    return {"options": list(options.values()), **({"groups": groups} if is_status else {})}


def _kept_option(prop: Property, fields: Json, at: str) -> Json | None:
    """The existing option that is meant. A new name for it is ignored, and a new colour refused."""
    option = next((option for option in prop.config["options"] if option["id"] == fields.get("id")), None)
    option = option or option_named(prop, shapes.string(fields.get("name", shapes.MISSING), f"{at}.name"))
    if option is None:
        return None
    if fields.get("color", option["color"]) != option["color"]:
        raise invalid(f"Cannot update color of select with name: {option['name']}.")
    return {**option, "description": fields.get("description", option["description"])}


def _relation(call: Call, source: Source, prop: Property, config: Any, at: str) -> Json:
    kind, pairing = shapes.variant(config, at, _RELATION_KINDS, ("data_source_id", "database_id"))
    pairing_keys = ("synced_property_id", "synced_property_name") if kind == "dual_property" else ()
    shapes.record(pairing, f"{at}.{kind}", optional=pairing_keys)
    target_id = shapes.uuid(config.get("data_source_id", shapes.MISSING), f"{at}.data_source_id")
    target = source if target_id == source.id else call.source(target_id)
    is_same_target = prop.config.get("data_source_id") == target.id
    if kind == "dual_property" and is_same_target and prop.config["reverse_id"] in target.properties:
        return {}
    _unpair(call, prop)
    is_two_way_to_itself = kind == "dual_property" and target is source and not call.is_seeding
    outcome = call.assumptions.two_way_self_relation if is_two_way_to_itself else None
    if outcome == "server_error":
        raise ApiError(500, "internal_server_error", "Unexpected error occurred.")
    if kind == "single_property" or outcome == "one_way":
        return {"data_source_id": target.id, "reverse_id": None}
    keep_for_rollback(call, target)
    default_name = f"Related to {rich_text.plain(call, source.title)} ({prop.name})"
    name = shapes.string(pairing.get("synced_property_name", default_name), f"{at}.{kind}.synced_property_name", 1)
    while find(target.properties, name):
        name += " 1"
    reverse = _add(target, name, "relation")
    reverse.config = {"data_source_id": source.id, "reverse_id": prop.id}
    return {"data_source_id": target.id, "reverse_id": reverse.id}


def _unpair(call: Call, prop: Property) -> None:
    """The other side of a two-way relation stays, as a one-way relation."""
    if prop.config.get("reverse_id"):
        target = call.store.sources[prop.config["data_source_id"]]
        keep_for_rollback(call, target)
        if reverse := target.properties.get(prop.config["reverse_id"]):
            reverse.config["reverse_id"] = None


def _rollup(call: Call, source: Source, config: Any, at: str) -> Json:
    shapes.record(config, at, ("function",), _ROLLUP_KEYS)
    key = shapes.one_key(config, at, ("relation_property_name", "relation_property_id"))
    relation = require(source.properties, config[key], f"{at}.{key}")
    if relation.type != "relation":
        raise invalid(f"Cannot create a rollup over {relation.name}, which is not a relation.")
    target = call.store.sources.get(relation.config["data_source_id"], source)
    key = shapes.one_key(config, at, ("rollup_property_name", "rollup_property_id"))
    rolled = require(target.properties, config[key], f"{at}.{key}")
    function = shapes.choice(config["function"], f"{at}.function", FUNCTIONS)
    return {"relation_id": relation.id, "property_id": rolled.id, "function": function}
