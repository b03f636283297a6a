"""Options that take the place of others: in a property's list, and in a row's value."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from notion_tasks_mcp.document.richtext import Json, fold
from notion_tasks_mcp.properties.values import as_list, body_of, traits_in, type_key


@dataclass(frozen=True)
class Placed:
    """An option as a request would make it, and its place in the list."""

    option: Json
    follows: str | None
    """None if it is the first."""

    @property
    def name(self) -> str:
        return str(self.option["name"])


def placed(options: Sequence[Json], names: Collection[str]) -> list[Placed]:
    """The options of a list that have those names."""
    predecessors = [None, *(option["name"] for option in options)]
    return [
        Placed({key: value for key, value in option.items() if key != "id"}, follows)
        for option, follows in zip(options, predecessors, strict=False)
        if option["name"] in names
    ]


def with_placed(options: Sequence[Json], added: Iterable[Placed]) -> list[Json]:
    """One whose predecessor is gone comes last."""
    result = list(options)
    for each in added:
        places = {fold(option["name"]): place for place, option in enumerate(result, 1)}
        result.insert(0 if each.follows is None else places.get(fold(each.follows), len(result)), each.option)
    return result


def names_held(value: Json) -> list[str]:
    return [option["name"] for option in as_list(body_of(value))]


def swapped_value(value: Json, becomes: Mapping[str, Sequence[str]]) -> Json:
    """A select, status or multi-select as a request sets it, with each successor in its predecessor's place."""
    names = dict.fromkeys(new for name in names_held(value) for new in becomes.get(name, [name]))
    options = [{"name": name} for name in names]
    return {type_key(value): options if traits_in(value).is_list else next(iter(options), None)}
