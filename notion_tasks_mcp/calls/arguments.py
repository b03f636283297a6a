"""Reads arguments as a model really sends them: obvious spellings are accepted, and no unknown key is ignored."""

import json
import re
from collections.abc import Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import ValidationError

from notion_tasks_mcp.calls.declaration import Arguments
from notion_tasks_mcp.errors import InvalidInput, did_you_mean, shorten

ModelT = TypeVar("ModelT", bound=Arguments)

ACTION_KEYS = ("action", "operation", "command")
_PARAMS_KEYS = ("params", "parameters", "arguments", "args", "input", "payload")
# Gemini CLI adds this to every tool, to order its own calls.
_CLIENTS_OWN_KEYS = ("wait_for_previous",)
_SURROGATE = re.compile("[\ud800-\udfff]")
_SUFFIXES = ("ids", "id", "urls", "url", "titles", "title", "names", "name")


def squash(name: str) -> str:
    """The form in which `pageId`, `page_id` and `Page ID` are one."""
    return re.sub(r"[\s_-]", "", name).lower()


def as_object(value: Any, what: str) -> dict[str, Any]:
    """Accepts an object or the JSON text of one, and nothing as an empty object."""
    if isinstance(value, str):
        try:
            value = json.loads(value, strict=False) if value.strip() else None
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"{what} is not valid JSON: {error}.") from None
    if value is not None and not isinstance(value, Mapping):
        raise InvalidInput(f"{what} must be an object.")
    return dict(value or {})


def without_clients_keys(given: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in given.items() if key not in _CLIENTS_OWN_KEYS}


def unwrap_call(given: Mapping[str, Any]) -> tuple[str | None, dict[str, Any]]:
    """The action and its arguments from `{action, params}`. Keys put beside `params` count as inside it."""
    params = {key: value for key, value in given.items() if key.lower() not in _PARAMS_KEYS}
    for wrapper in given.keys() - params.keys():
        for key, value in as_object(given[wrapper], "params").items():
            if params.setdefault(key, value) != value:
                raise InvalidInput(f'"{shorten(key, 40)}" is both inside params and beside it, with different values.')
    named = next((key for wanted in ACTION_KEYS for key in params if key.lower() == wanted), None)
    name = params.pop(named) if named else None
    return (name if isinstance(name, str) and name.strip() else None), without_clients_keys(params)


def parse_arguments(model: type[ModelT], given: Mapping[str, Any]) -> ModelT:
    if _has_half_a_character(given):
        raise InvalidInput("The text holds half of a surrogate pair, such as an emoji that was cut in two.")
    try:
        return model.model_validate(_canonical(model, given, ""))
    except ValidationError as error:
        raise InvalidInput(" ".join(_problems(error)[:3])) from None


def _has_half_a_character(given: Mapping[str, Any]) -> bool:
    try:
        return _SURROGATE.search(json.dumps(given, ensure_ascii=False, default=str, skipkeys=True)) is not None
    except (RecursionError, ValueError):
        raise InvalidInput("The arguments are nested too deeply.") from None


def _problems(error: ValidationError) -> list[str]:
    by_place: dict[str, str] = {}
    for problem in error.errors():
        # A union adds the name of each alternative to the location.
        parts = [p for p in problem["loc"] if isinstance(p, int) or not re.fullmatch(r"str|int|bool|.*\[.*", p)]
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in parts).lstrip(".")
        said = problem["msg"].removeprefix("Value error, ").rstrip(".")
        if problem["type"] == "missing":
            by_place[place] = f"{place} is missing."
        else:
            by_place.setdefault(place, f"{place}: {said}." if place else f"{said}.")
    return list(by_place.values())


def _canonical(model: type[Arguments], given: Mapping[str, Any], where: str) -> dict[str, Any]:
    fields = {field.alias or name: field for name, field in model.model_fields.items()}
    result: dict[str, Any] = {}
    spelt: dict[str, str] = {}
    for key, value in model.rearranged(dict(given)).items():
        name = field_named(model, str(key))
        if name is None:
            raise InvalidInput(f'Unknown key "{shorten(str(key), 40)}"{where}.{did_you_mean(str(key), fields)}')
        kinds = _alternatives(fields[name].annotation)
        if value is None and NoneType not in kinds:
            continue
        value = _coerced(value, kinds, name)
        if name in result and result[name] != value and None not in (result[name], value):
            raise InvalidInput(f'"{spelt[name]}" and "{key}" both mean {name}{where}, but differ. Give one.')
        if result.get(name) is None:
            result[name], spelt[name] = value, key
    return result


def field_named(model: type[Arguments], key: str) -> str | None:
    spellings, word = _spellings(model), squash(key)
    stems = [word, *(word.removesuffix(suffix) for suffix in _SUFFIXES)]
    forms = [form for stem in stems for form in (stem, stem + "s", stem.removesuffix("s"))]
    return next((spellings[form] for form in forms if form in spellings), None)


@cache
def _spellings(model: type[Arguments]) -> dict[str, str]:
    named = {field.alias or name: field.json_schema_extra for name, field in model.model_fields.items()}
    others: dict[str, Any] = {name: extra["also"] for name, extra in named.items() if isinstance(extra, dict)}
    return {squash(other): name for name in others for other in others[name]} | {squash(name): name for name in named}


def _alternatives(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Annotated:
        return _alternatives(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [kind for member in get_args(annotation) for kind in _alternatives(member)]
    return [annotation]


def _coerced(value: Any, kinds: list[Any], name: str) -> Any:
    """Gives a value the shape that its argument takes, as when one item stands for a list of one."""
    origins = [get_origin(kind) or kind for kind in kinds]
    model = next((kind for kind in origins if isinstance(kind, type) and issubclass(kind, Arguments)), None)
    takes_list, takes_object = list in origins, dict in origins or model is not None
    if isinstance(value, str) and (takes_list or takes_object):
        value = _decoded(value, takes_list)
    if takes_list and value is not None:
        item_kinds = _alternatives(next((get_args(k) or (Any,))[0] for k in kinds if (get_origin(k) or k) is list))
        if isinstance(value, list | tuple):
            return [_coerced(item, item_kinds, f"{name}[{index}]") for index, item in enumerate(value)]
        fits_as_it_is = type(value) in origins or (takes_object and isinstance(value, Mapping))
        if not fits_as_it_is:
            return [_coerced(value, item_kinds, name)]
    if model and isinstance(value, Mapping):
        return _canonical(model, value, f" in {name}")
    if str in origins and not takes_list and isinstance(value, list) and len(value) == 1:
        return _coerced(value[0], kinds, name)
    if str in origins and not takes_object and isinstance(value, Mapping):
        return _id_inside(value)
    if Literal in origins and isinstance(value, str):
        choices = [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
        return next((choice for choice in choices if squash(str(choice)) == squash(value)), value)
    return value


def _decoded(text: str, takes_list: bool) -> Any:
    """A title may well start with a bracket, so text that is not JSON stays text."""
    if text.lstrip()[:1] not in (("[", "{") if takes_list else ("{",)):
        return text
    try:
        decoded = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return text
    is_title = isinstance(decoded, list) and any(isinstance(item, int | float) for item in decoded)  # "[2027]"
    return text if is_title else decoded


def _id_inside(value: Mapping[str, Any]) -> Any:
    """Takes the id out of Notion's own way to name a parent, such as {"page_id": …}."""
    keys = [key for key in value if key != "type"]
    return value[keys[0]] if len(keys) == 1 and str(keys[0]).endswith("id") else value
