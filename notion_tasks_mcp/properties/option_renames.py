"""What a caller's `renameOptions` and `colors` come to for one property."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from notion_tasks_mcp.document.richtext import Json, fold
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.properties.option_lists import given_options, new_option, option_color
from notion_tasks_mcp.properties.schema import Field


@dataclass(frozen=True)
class Replacement:
    """An option, and the one that takes its place. Several may share a successor, which may exist already."""

    old: Json
    new: Json

    def __str__(self) -> str:
        old, new = self.old["name"], self.new["name"]
        color = self.new.get("color")
        if old == new:
            return f"{old} to {color}"
        return f'{old} to "{new}"' if color == self.old.get("color") else f'{old} to "{new}" ({color})'


def replacements(field: Field, present: list[Json], settings: Json) -> list[Replacement]:
    """In the order of the list. What is already as asked is left out, so that a repeated call changes nothing."""
    new_names = _new_names(field, settings.get("renameOptions"))
    successors = {fold(option["name"]): option for option in present if option["name"] not in new_names}
    for option in present:
        if new := new_names.get(option["name"]):
            successors.setdefault(fold(new), _without_id(option) | {"name": new})
    for name, color in _colors(field, settings).items():
        old_name = None if fold(name) in successors else field.option_named(name)
        key = fold(new_names[old_name]) if old_name else fold(name)
        if key in successors and successors[key].get("color") != color:
            successors[key] = _without_id(successors[key]) | {"color": color}
    names = [new_names.get(name, name) for name in field.options]
    pairs = zip(present, (successors[fold(name)] for name in names), strict=True)
    return [Replacement(old, new) for old, new in pairs if old != new]


def after_replacing(present: list[Json], replaced: list[Replacement]) -> list[Json]:
    successors = {each.old["name"]: each.new for each in replaced}
    staying = [option for option in present if option["name"] not in successors]
    options: list[Json] = []
    for option in present:
        successor = successors.get(option["name"])
        if successor is None or successor not in (*staying, *options):
            options.append(successor or option)
    return options


def remaining_settings(field: Field, options: list[Json], settings: Json) -> Json:
    """The rest of a spec, given the options after their replacing. Those that it adds get their `colors`."""
    given = given_options(field.name, settings)
    known = {fold(option["name"]) for option in (*options, *given) if "name" in option}
    gone = {fold(option["name"]) for option in given if "name" in option and option.get("remove")}
    renamed = set(map(fold, _pairs(field, "renameOptions", settings.get("renameOptions"))))
    for name, color in _pairs(field, "colors", settings.get("colors")).items():
        if fold(name) in known - gone:
            given.append({"name": name, "color": color})
        elif fold(name) not in renamed | gone:
            raise InvalidInput(field.no_such_option(name))
    return {"options": given}


def _without_id(option: Json) -> Json:
    return {key: value for key, value in option.items() if key != "id"}


def _new_names(field: Field, given: Any) -> dict[str, str]:
    names = {}
    for name, wanted in _pairs(field, "renameOptions", given).items():
        new, old = new_option(field.name, wanted)["name"], field.option_named(name)
        if old is None and not field.option_named(new):
            raise InvalidInput(field.no_such_option(name))
        if old is not None and old != new:
            names[old] = new
    return names


def _colors(field: Field, settings: Json) -> dict[str, str]:
    listed = (option for option in given_options(field.name, settings) if option.get("color") and "name" in option)
    given = {option["name"]: option["color"] for option in listed} | _pairs(field, "colors", settings.get("colors"))
    return {name: option_color(field.name, color) for name, color in given.items()}


def _pairs(field: Field, key: str, given: Any) -> dict[str, str]:
    if given is None:
        return {}
    if not (isinstance(given, Mapping) and all(isinstance(value, str | int | float) for value in given.values())):
        example = '{"Done": "green"}' if key == "colors" else '{"Old": "New"}'
        raise InvalidInput(f"{field.name}: {key} must be like {example}.")
    return {str(name).strip(): str(value).strip() for name, value in given.items()}
