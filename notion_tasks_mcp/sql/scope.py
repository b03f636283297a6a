"""Which column a name in a query refers to."""

from dataclasses import dataclass, field, replace

from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.errors import Ambiguous, InvalidInput, did_you_mean, listing, shorten
from notion_tasks_mcp.properties.schema import Field, best_name
from notion_tasks_mcp.sql.program import Term, Use


@dataclass
class Relation:
    """Something in a FROM clause: a data source (`use`), or a subquery or list of items (`columns`)."""

    name: str
    position: int
    use: Use | None = None
    columns: list[tuple[str, Term]] = field(default_factory=list)
    merged: set[str] = field(default_factory=set)
    """Columns that USING has merged into an earlier table's."""

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.use.stored.schema.columns] if self.use else [n for n, _ in self.columns]

    def has_own(self, name: str) -> bool:
        """As opposed to the columns that every page has."""
        return best_name(name, self.names) is not None

    def find(self, name: str) -> Term | None:
        if self.use:
            found = self.use.stored.schema.column(name)
            return self.term(found) if found else None
        real = best_name(name, dict.fromkeys(self.names))
        return next((replace(term, position=self.position) for each, term in self.columns if each == real), None)

    def term(self, column: Field) -> Term:
        assert self.use
        sql = f"{self.use.alias}.{self.use.stored.column(column)}"
        return Term(sql, column.kind, column.is_list, column.holds_ids, column, self.use, self.position)

    def everything(self) -> list[tuple[str, Term]]:
        if self.use:
            return [(each.name, self.term(each)) for each in self.use.stored.schema.columns]
        return [(name, replace(term, position=self.position)) for name, term in self.columns]


@dataclass
class Scope:
    outer: "Scope | None" = None
    relations: list[Relation] = field(default_factory=list)
    aliases: dict[str, Term] = field(default_factory=dict)
    defined: dict[str, tuple[str, list[tuple[str, Term]]]] = field(default_factory=dict)
    """The tables of a WITH clause: each one's name in SQLite, and its columns."""
    per_item: dict[str, Term] = field(default_factory=dict)
    """For each list that is grouped by, the item that stands for it outside aggregates."""
    aggregates: bool = False
    has_windows: bool = False
    lists_values: bool = False

    def chain(self) -> list["Scope"]:
        return [self, *(self.outer.chain() if self.outer else ())]

    def relation(self, name: str) -> Relation:
        every = [relation for scope in self.chain() for relation in scope.relations]
        for relation in every:
            if fold(relation.name) == fold(name):
                return relation
        for relation in every:
            if relation.use and best_name(name, [relation.use.stored.schema.title]):
                return relation
        known = listing(relation.name for relation in every) or "none"
        raise InvalidInput(f'No table is called "{shorten(name)}" in this query. Tables: {known}.')

    def find(self, name: str, table: str = "") -> Term | None:
        if table:
            return self.relation(table).find(name)
        for scope in self.chain():
            relations = [relation for relation in scope.relations if fold(name) not in relation.merged]
            holders = [relation for relation in relations if relation.has_own(name)]
            if not holders and fold(name) in scope.aliases:
                return scope.aliases[fold(name)]
            holders = holders or [relation for relation in relations if relation.find(name)]
            if len(holders) > 1:
                choices = " or ".join(f"{relation.name}.{name}" for relation in holders)
                raise Ambiguous(f'More than one table has "{shorten(name)}". Write {choices}.')
            if holders:
                return holders[0].find(name)
        return None

    def column_names(self, table: str = "") -> list[str]:
        relations = [self.relation(table)] if table else [r for scope in self.chain() for r in scope.relations]
        return list(dict.fromkeys(name for relation in relations for name in relation.names))

    def no_such_column(self, name: str, table: str = "") -> InvalidInput:
        names = self.column_names(table)
        if not names:
            return InvalidInput(f'No column "{shorten(name)}": the query names no database. Add from "Title".')
        near = did_you_mean(name, names)
        quoting = "" if near else " (Text goes in 'single quotes'.)"
        return InvalidInput(f'No column "{shorten(name)}".{near} Columns: {listing(names, 30)}.{quoting}')
