"""Which values of a column can matter to a query, so that only those pages of a `notion.` table need be read."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import closing

from notion_tasks_mcp.properties.schema import Field
from notion_tasks_mcp.sql.engine import Batches, Engine
from notion_tasks_mcp.sql.program import Condition, Group, Program, Term, Test, Use
from notion_tasks_mcp.sql.runtime import items

Wanted = set[str | None] | None
"""None among them is the empty value. None in place of them means that any value can matter."""


def wanted_values(
    program: Program,
    labels: Mapping[str, str],
    batches: Batches,
    loaded: Collection[str],
    key: str,
    fields: list[Field],
) -> list[Wanted]:
    """For each field of the table `key`. A join or a subquery counts if it reads only tables that are `loaded`."""
    with closing(Engine(program, labels)) as engine:
        engine.load([stored for stored in program.tables.values() if stored.name in loaded], batches)
        uses = program.tables[key].uses
        return [_any(_Column(engine, use, field).wanted() for use in uses) for field in fields]


class _Column:
    def __init__(self, engine: Engine, use: Use, field: Field) -> None:
        self._engine = engine
        self._use = use
        self._field = field

    def wanted(self) -> Wanted:
        return _all(map(self._passing, self._use.conditions))

    def _passing(self, condition: Condition) -> Wanted:
        if isinstance(condition, Group):
            if condition.joint == "not":
                return None
            return (_all if condition.joint == "and" else _any)(map(self._passing, condition.parts))
        is_about_it = condition and condition.use is self._use and condition.field == self._field
        return self._passing_test(condition) if condition and is_about_it else None

    def _passing_test(self, test: Test) -> Wanted:
        match test.operator, test.values:
            case "empty", _:
                return {None}
            case "=", values:
                return set(test.lookup.ids if test.lookup else map(str, values))
            case "within", (str(query),):
                return self._selected(query)
            case "joins", (Term(use=Use() as other) as term,):
                return self._joined(term, other)
            case _:
                return None

    def _joined(self, term: Term, other: Use) -> Wanted:
        """A filter that needs a further table is left out, which only admits more."""
        table = f"FROM {other.stored.name} {other.alias}"
        filters = [each for each in other.filters if self._engine.accepts(f"SELECT 1 {table} WHERE {each}")]
        found = self._selected(f"SELECT DISTINCT {term.sql} {table} WHERE {' AND '.join(['1', *filters])}")
        return {item for cell in found for item in items(cell)} if found and term.is_list else found

    def _selected(self, query: str) -> Wanted:
        if not self._engine.accepts(query):
            return None
        return {str(cell).lower() for (cell,) in self._engine.select(query) if cell is not None}


def _all(parts: Iterable[Wanted]) -> Wanted:
    known = [part for part in parts if part is not None]
    return set.intersection(*known) if known else None


def _any(parts: Iterable[Wanted]) -> Wanted:
    found: set[str | None] = set()
    for part in parts:
        if part is None:
            return None
        found |= part
    return found
