"""The options that a view's filters name. Notion refuses to run a view that names one which is gone."""

from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import unquote

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.properties.schema import Field

_OPTION_TESTS = ("select", "multi_select", "status")


def options_filtered_on(view: Json, field: Field) -> set[str]:
    names: set[str] = set()

    def noted(name: str) -> str:
        names.add(name)
        return name

    _filters(view, field, noted)
    return names


def swapped_filters(view: Json, field: Field, becomes: Mapping[str, str]) -> tuple[Json, Json]:
    """The settings that change when those options take the place of others, and the same settings as they are."""
    held = _filters(view, field, lambda name: name)
    wanted = _filters(view, field, lambda name: becomes.get(name, name))
    changed = [key for key in held if held[key] != wanted[key]]
    return {key: wanted[key] for key in changed}, {key: held[key] for key in changed}


def _filters(view: Json, field: Field, replaced: Callable[[str], str]) -> Json:
    quick = {
        key: _test(test, replaced) if _is_meant(key, field) else test
        for key, test in (view.get("quick_filters") or {}).items()
        if test
    }
    return {"filter": _condition(view.get("filter") or {}, field, replaced), "quick_filters": quick}


def _condition(node: Json, field: Field, replaced: Callable[[str], str]) -> Json:
    for joint in node.keys() & {"and", "or"}:
        return {joint: [_condition(part, field, replaced) for part in node[joint]]}
    return _test(node, replaced) if _is_meant(node.get("property", ""), field) else node


def _is_meant(key: str, field: Field) -> bool:
    return key == field.name or field.id in (key, unquote(key))


def _test(test: Json, replaced: Callable[[str], str]) -> Json:
    def operand(value: Any) -> Any:
        if isinstance(value, list):
            return list(dict.fromkeys(map(operand, value)))
        return replaced(value) if isinstance(value, str) else value

    kinds = (kind for kind in _OPTION_TESTS if kind in test)
    return test | {kind: {operator: operand(value) for operator, value in test[kind].items()} for kind in kinds}
