"""Ordering new properties, so that no request names a property or data source that does not exist yet."""

from collections.abc import Collection, Mapping

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import InvalidInput, listing
from notion_tasks_mcp.properties.definitions import is_computed, reverse_name
from notion_tasks_mcp.properties.formulas import names_in

Key = tuple[str, str]
"""A data source's id, and a property's name."""
Wave = dict[Key, Json]


def needs(key: Key, definition: Json, targets: Mapping[Key, str]) -> list[Key]:
    """The properties that a formula or rollup is made from. `targets` has each relation's data source."""
    if "formula" in definition:
        return [(key[0], name) for name in names_in(definition["formula"]["expression"])]
    if "rollup" in definition:
        relation = (key[0], definition["rollup"]["relation_property_name"])
        return [relation, (targets.get(relation, ""), definition["rollup"]["rollup_property_name"])]
    return []


def in_waves(definitions: Wave, targets: Mapping[Key, str], new_sources: Collection[str] = ()) -> list[Wave]:
    """The first wave needs nothing that is new, so it can be the schema that a data source is created with."""
    makers = {key: key for key in definitions}
    for key, definition in definitions.items():
        if reverse := reverse_name(definition.get("relation", {})):
            makers.setdefault((definition["relation"]["data_source_id"], reverse), key)
    levels: dict[Key, int] = {}

    def level(key: Key, path: list[Key]) -> int:
        if key in path:
            circle = listing(name for _, name in path[path.index(key) :])
            raise InvalidInput(f"A property cannot be computed from itself, as these would be: {circle}.")
        if key not in levels:
            definition = definitions[key]
            used = [makers[need] for need in needs(key, definition, targets) if need in makers]
            is_late = definition.get("relation", {}).get("data_source_id") in new_sources
            after = (level(need, [*path, key]) + _must_precede(definitions[need], definition) for need in used)
            levels[key] = max(after, default=int(is_late))
        return levels[key]

    waves: list[Wave] = [{} for _ in range(1 + max((level(key, []) for key in definitions), default=0))]
    for key, definition in definitions.items():
        waves[levels[key]][key] = definition
    return waves


def _must_precede(used: Json, user: Json) -> bool:
    """Notion takes a formula in the same request as the plain properties that it reads, under their present names."""
    return "formula" not in user or "name" in used or "relation" in used or is_computed(used)
