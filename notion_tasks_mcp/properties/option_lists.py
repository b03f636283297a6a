"""A property's list of options after a caller's changes. Notion deletes any that a request leaves out."""

from collections.abc import Mapping
from typing import Any

from notion_tasks_mcp.document.richtext import Json, fold, utf16_length
from notion_tasks_mcp.errors import InvalidInput, listing, shorten
from notion_tasks_mcp.properties.definitions import MAX_OPTIONS, STATUS_GROUPS
from notion_tasks_mcp.properties.inputs import MAX_NAME_LENGTH
from notion_tasks_mcp.properties.options import near_miss
from notion_tasks_mcp.properties.schema import spellings, squashed
from notion_tasks_mcp.properties.values import as_list

OPTION_COLORS = ("default", "gray", "brown", "orange", "yellow", "green", "blue", "purple", "pink", "red")
_COLORS = spellings(dict.fromkeys(OPTION_COLORS, "") | {"gray": "grey"})
# Both what a group may be called, and the statuses that plainly belong in it.
_GROUPS = spellings(
    {
        "To-do": "notstarted",
        "In progress": "doing active started ongoing review inreview blocked",
        "Complete": "completed done finished closed shipped resolved published cancelled canceled archived",
    }
)
_DEFAULT_STATUSES = (
    {"name": "Not started", "color": "default"},
    {"name": "In progress", "color": "blue"},
    {"name": "Done", "color": "green"},
)
_HOW_TO_RENAME = 'to rename an option, give updateDatabase {"renameOptions": {"Old": "New"}} for the property.'
_OPTION_KEYS = ("name", "color", "group", "description", "remove", "id")


def merged_options(name: str, kind: str, present: list[Json], settings: Json) -> list[Json]:
    """`name` is the property's. Options that exist keep their order, ids, colours and descriptions."""
    options = {fold(option["name"]): dict(option) for option in present}
    given = given_options(name, settings)
    if kind == "status" and not (given or options):
        given = list(map(dict, _DEFAULT_STATUSES))
    for wanted in given:
        by_id = next((option for option in present if option.get("id") == wanted.get("id", "")), None)
        wanted.setdefault("name", by_id["name"] if by_id else "")
        key = fold(wanted["name"])
        if by_id and fold(by_id["name"]) != key:
            raise InvalidInput(f"{name}: {_HOW_TO_RENAME}")
        if not wanted.get("remove"):
            options[key] = _changed(name, kind, options.get(key) or new_option(name, wanted["name"]), wanted)
        elif not options.pop(key, None) and (near := near_miss(key, (held["name"] for held in options.values()))):
            raise InvalidInput(f'{name} has no option "{shorten(wanted["name"])}" to remove. Did you mean "{near}"?')
    for option in options.values():
        group = option.pop("group", None)
        if kind == "status":
            option["group"] = group or _GROUPS.get(squashed(option["name"]), STATUS_GROUPS[0])
    result = list(options.values())
    if kind == "status" and not result:
        raise InvalidInput(f"{name} is a status, which needs at least one option.")
    if len(result) > MAX_OPTIONS and result != present:
        raise InvalidInput(
            f"{name} would have {len(result)} options, and one request holds {MAX_OPTIONS}. "
            "Setting a new option on a row with setProperties adds it."
        )
    return result


def given_options(name: str, settings: Json) -> list[Json]:
    listed = settings.get("options")
    if isinstance(listed, str):
        listed = [part for part in listed.split(",") if part.strip()]
    elif isinstance(listed, Mapping) and "name" not in listed:
        listed = [option for key, value in listed.items() for option in _keyed(name, key, value)]
    options = [_option(name, item) for item in as_list(listed)]
    groups = settings.get("groups")
    if isinstance(groups, Mapping):
        options += (_option(name, item) | {"group": key} for key, items in groups.items() for item in as_list(items))
    else:
        for group in as_list(groups):
            if not (isinstance(group, Mapping) and isinstance(group.get("option_ids"), list)):
                raise InvalidInput(f'{name}: groups must be like {{"To-do": ["Idea"], "Complete": ["Shipped"]}}.')
            for option in options:
                option |= {"group": group.get("name")} if option.get("id") in group["option_ids"] else {}
    return options + [_option(name, item) | {"remove": True} for item in as_list(settings.get("removeOptions"))]


def _keyed(name: str, key: str, value: Any) -> list[Json]:
    """One entry of options given as an object: a group's options, or an option's colour or details."""
    if isinstance(value, list):
        if squashed(key) in ("add", "remove"):
            return [_option(name, item) | {"remove": squashed(key) == "remove"} for item in value]
        return [_option(name, item) | {"group": key} for item in value]
    if value is None:
        return [{"name": key, "remove": True}]
    details = dict(value) if isinstance(value, Mapping) else {"color": value}
    if details.get("name", key) != key or (isinstance(value, str) and squashed(value) not in _COLORS):
        raise InvalidInput(f"{name}: {_HOW_TO_RENAME}")
    return [details | {"name": key}]


def _option(name: str, item: Any) -> Json:
    option = dict(item) if isinstance(item, Mapping) else {"name": item}
    if "colour" in option:
        option["color"] = option.pop("colour")
    for key in sorted(option.keys() - set(_OPTION_KEYS)):
        if squashed(key) in ("rename", "renameto", "newname", "oldname", "from", "to"):
            raise InvalidInput(f"{name}: {_HOW_TO_RENAME}")
        raise InvalidInput(f'{name}: an option has no "{shorten(key, 30)}". It takes {listing(_OPTION_KEYS[:-1])}.')
    if "name" in option:
        if not isinstance(option["name"], str | int | float):
            raise InvalidInput(f"{name}: an option is a name, or {{name, color}}; not {shorten(str(item))}.")
        option["name"] = str(option["name"]).strip()
    return option


def new_option(name: str, option: str) -> Json:
    if not option or "," in option or utf16_length(option) > MAX_NAME_LENGTH:
        raise InvalidInput(
            f'{name}: Notion takes options of 1 to {MAX_NAME_LENGTH} characters with no comma, not "{shorten(option)}".'
        )
    return {"name": option}


def option_color(name: str, given: Any) -> str:
    if color := _COLORS.get(squashed(str(given))):
        return color
    raise InvalidInput(f'{name}: "{shorten(str(given))}" is no colour. Colours: {listing(OPTION_COLORS)}.')


def _changed(name: str, kind: str, option: Json, wanted: Json) -> Json:
    if wanted.get("color"):
        color = option_color(name, wanted["color"])
        if "id" in option and color != option.get("color"):
            raise InvalidInput(
                f'{name}: "{option["name"]}" is {option.get("color")}. To recolour it, give updateDatabase '
                f'{{"colors": {{"{option["name"]}": "{color}"}}}} for the property.'
            )
        option["color"] = color
    if wanted.get("group"):
        if kind != "status" or squashed(str(wanted["group"])) not in _GROUPS:
            raise InvalidInput(f"{name}: only a status has groups, and they are {listing(STATUS_GROUPS)}.")
        option["group"] = _GROUPS[squashed(str(wanted["group"]))]
    if wanted.get("description"):
        option["description"] = str(wanted["description"])
    return option
