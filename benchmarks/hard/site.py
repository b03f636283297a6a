"""The description of a workspace. Everything in one is known by a key: its title, plus `#2` for a namesake."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from benchmarks.suite.tasks.notation import Json, lines


@dataclass(frozen=True)
class Relation:
    target: str
    back: str
    """The name of its other side."""


@dataclass(frozen=True)
class Database:
    schema: Mapping[str, Any]
    """As `Emulator.add_database` takes it, starting with the title, "Name". Formulas come last."""
    table: str
    """A line for each row, with `|` between cells and a comma between the items of a list."""
    is_inline: bool = True
    rollups: Json = field(default_factory=dict)
    views: Sequence[Json] = ()

    def kind(self, column: str) -> str:
        definition = self.schema[column]
        if isinstance(definition, Relation):
            return "relation"
        return definition if isinstance(definition, str) else str(next(iter(definition)))

    @property
    def rows(self) -> list[Json]:
        return [
            {name: _cell(self.kind(name), text.strip()) for name, text in zip(self.schema, cells, strict=False)}
            for cells in (line.split("|") for line in lines(self.table) if line)
        ]

    def where(self, **values: object) -> list[Json]:
        """The rows with these values. A list need only hold the value."""
        return [
            row
            for row in self.rows
            if all(
                row[name] == value or (isinstance(row[name], list) and value in row[name])
                for name, value in values.items()
            )
        ]

    def row(self, key: str) -> Json:
        [row] = self.where(Name=key)
        return row


@dataclass(frozen=True)
class Site:
    title: str
    people: Sequence[str]
    pages: Mapping[str, str]
    """The outlines of the top page, of subpages and of rows."""
    databases: Mapping[str, Database]


def _cell(kind: str, text: str) -> Any:
    match kind:
        case "people" | "relation" | "multi_select":
            return sorted(text.split(", ")) if text else []
        case "checkbox":
            return text == "x"
        case "number":
            return (float(text) if "." in text else int(text)) if text else None
        case "title" | "rich_text":
            return text
    return text or None


def by(column: str, rows: Iterable[Json]) -> list[Json]:
    """Sorted, by a column that leaves no ties."""
    ordered = sorted(rows, key=lambda row: row[column])
    assert len({row[column] for row in ordered}) == len(ordered), column
    return ordered


def total(column: str, rows: Iterable[Json]) -> float:
    amount: float = sum(row[column] for row in rows)
    return amount


def rollup(relation: str, column: str, function: str) -> Json:
    return {"rollup": {"relation_property_name": relation, "rollup_property_name": column, "function": function}}
