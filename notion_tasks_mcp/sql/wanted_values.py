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
        return [_any(_Column(engine, program, use, field).wanted() for use in uses) for field in fields]


class _Column:
    def __init__(self, engine: Engine, program: Program, use: Use, field: Field) -> None:
        self._engine = engine
        self._derived = program.derived
        self._with = f"WITH RECURSIVE {', '.join(program.definitions)} " if program.definitions else ""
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
                return self._joined(term, f"{other.stored.name} {other.alias}", other.filters)
            case "joins", (Term() as term,) if term.position in self._derived:
                return self._joined(term, self._derived[term.position], [])
            case _:
                return None

    def _joined(self, term: Term, table: str, filters: list[str]) -> Wanted:
        """A filter that needs a further table is left out, which only admits more."""
        usable = [each for each in filters if self._engine.accepts(f"{self._with}SELECT 1 FROM {table} WHERE {each}")]
        found = self._selected(f"SELECT DISTINCT {term.sql} FROM {table} WHERE {' AND '.join(['1', *usable])}")
        return {item for cell in found for item in items(cell)} if found and term.is_list else found

    def _selected(self, query: str) -> Wanted:
        if not self._engine.accepts(self._with + query):
            return None
        return {str(cell).lower() for (cell,) in self._engine.select(self._with + query) if cell is not None}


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
