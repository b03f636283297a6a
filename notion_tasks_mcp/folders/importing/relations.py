"""The relations among imported rows: which are two sides of one, and making both sides agree."""

from collections.abc import Iterable, Mapping, Sequence

from notion_tasks_mcp.folders.importing.nodes import DatabaseNode, PageNode
from notion_tasks_mcp.ids import is_placeholder
from notion_tasks_mcp.properties.definitions import relation_settings

Pairs = frozenset[tuple[str, str]]


def pair_mirrored(databases: Sequence[DatabaseNode]) -> None:
    """An export shows a two-way relation as two columns, each the other's exact reverse. They become one again."""
    earlier: dict[Pairs, tuple[DatabaseNode, str]] = {}
    for database in databases:
        for name, definition in list(database.definitions.items()):
            if not is_placeholder(definition.get("relation", {}).get("data_source_id", "")):
                continue
            pairs = frozenset((row.id, target) for row in database.rows for target in row.links.get(name, ()))
            if mirrored := earlier.pop(frozenset((target, row) for row, target in pairs), None):
                other, other_name = mirrored
                other.definitions[other_name] = {"relation": relation_settings(database.source_id, name)}
                del database.definitions[name]
                for row in database.rows:
                    row.reverses[name] = other_name
                for row in other.rows:
                    row.reverses[other_name] = name
            elif pairs:
                earlier[pairs] = database, name


def complete_both_sides(rows: Iterable[PageNode], reverses: Mapping[str, str]) -> None:
    """Within one data source. A write to one side of a relation would else take away what only the other side gave."""
    by_id = {row.id: row for row in rows}
    for row in by_id.values():
        row.reverses |= reverses
        for name, targets in list(row.links.items()):
            for other in filter(None, map(by_id.get, targets)) if name in reverses else ():
                back = other.links.setdefault(reverses[name], [])
                if row.id not in back:
                    back.append(row.id)
