"""What a query compiles to: SQL for SQLite, and what must be fetched from Notion before that can run.

In SQLite a list is the text of its cell, and people and related rows are ids, which become names only where a
query needs names. So counting or joining by a relation fetches no titles, and tells rows of one title apart.
"""

from dataclasses import dataclass, field
from typing import Literal

from notion_tasks_mcp.properties.property_types import Kind
from notion_tasks_mcp.properties.schema import Field, Schema


@dataclass(eq=False)
class Lookup:
    """People or related rows that a query names. The ids are filled in before it runs."""

    field: Field
    names: list[str]
    ids: set[str]
    settled: bool = False
    """The ids are all known before the rows are read, so Notion can filter by them."""


@dataclass(eq=False)
class Stored:
    """A data source, as one table in SQLite."""

    schema: Schema
    name: str
    fields: list[Field] = field(default_factory=list)
    uses: list["Use"] = field(default_factory=list)
    indexed: set[Field] = field(default_factory=set)
    read_as_ids: set[Field] = field(default_factory=set)
    """Texts that are joined with ids, and so need an index of the ids that they hold."""
    linked: set[Field] = field(default_factory=set)
    """Lists that need a table from each item to its rows, for a join."""

    def column(self, wanted: Field) -> str:
        if wanted not in self.fields:
            self.fields.append(wanted)
        return f"c{self.fields.index(wanted)}"

    def links(self, wanted: Field) -> str:
        return f"{self.name}_{self.column(wanted)}"


@dataclass(eq=False)
class Use:
    """One mention of a data source in a FROM clause."""

    stored: Stored
    alias: str
    conditions: list["Condition"] = field(default_factory=list)
    """A row that fails one of these cannot affect the result."""
    filters: list[str] = field(default_factory=list)
    """The same in SQL, split at each AND."""

    def require(self, test: "Term") -> None:
        self.conditions.append(test.condition)
        self.filters += test.conjuncts or [test.sql]


@dataclass(frozen=True)
class Test:
    """One property against constants. `operator` is =, <, <=, >, >=, contains or empty; = means any of `values`.

    An id, which Notion cannot filter by, may also be tested by "joins" against a `Term`, or "within" a query.
    """

    use: Use
    field: Field
    operator: str
    values: tuple[object, ...] = ()
    lookup: Lookup | None = None


@dataclass(frozen=True)
class Group:
    joint: Literal["and", "or", "not"]
    parts: tuple["Condition", ...]


# None is a condition that Notion cannot test.
Condition = Test | Group | None


@dataclass(frozen=True)
class Choices:
    """All that a value can be: one of a property's options, or what stands in for an empty one."""

    field: Field
    fallbacks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Term:
    """An expression in SQLite's SQL, and what is known of its values."""

    sql: str
    kind: Kind = "any"
    is_list: bool = False
    holds_ids: bool = False
    origin: Field | None = None
    """The property whose values it passes on."""
    use: Use | None = None
    """Set while it is still that table's own column."""
    position: int = -1
    """Of its table among all that the query mentions; later tables are joined to earlier ones."""
    is_constant: bool = False
    is_collated: bool = False
    condition: Condition = None
    conjuncts: tuple[str, ...] = ()
    """The SQL of its parts, if it is an AND."""
    choices: Choices | None = None
    """Set where a function has hidden a property's options, as in `coalesce(Stage, '')`."""


@dataclass(frozen=True)
class Listing:
    """A query whose rows are one table's rows, so that the first of them can be had without reading them all."""

    use: Use
    probe: str
    """For each rowid in a JSON list: it, the sort key, whether the row passes, and the least length of its text."""
    limit: int | None = None
    offset: int = 0
    order: Field | None = None
    descending: bool = False

    @classmethod
    def of(cls, use: Use, columns: list[Term], where: str = "1", sort_key: str = "NULL") -> "Listing":
        lengths = [f"coalesce(length({term.sql}), 0)" for term in columns[:200] if term.use and not term.holds_ids]
        width = " + ".join((*lengths, str(len(columns) + 2)))
        return cls(
            use,
            f"SELECT {use.alias}.rowid, {sort_key}, ({where}) IS TRUE, {width} FROM {use.stored.name} {use.alias} "
            f"WHERE {use.alias}.rowid IN (SELECT value FROM json_each(?))",
        )


@dataclass(frozen=True)
class Statement:
    """An UPDATE, INSERT or DELETE, as queries."""

    verb: Literal["update", "insert", "delete"]
    table: str
    columns: list[str]
    query: str
    """Gives a value for each of `columns`. In an UPDATE or a DELETE, the row's id comes first."""
    order: str = ""
    """Any ORDER BY and LIMIT, to follow `query`."""
    choosing: str = ""
    """Gives only the ids of the rows that meet the WHERE."""


@dataclass(frozen=True)
class Destination:
    """The properties that a query's values will be written to."""

    fields: tuple[Field, ...]
    has_ids: bool
    """The values are for existing rows, whose ids are the first column."""


@dataclass(frozen=True)
class Assignment:
    field: Field
    sign: str
    """+ or - if the value is added to the property's list or taken from it, and otherwise empty."""
    is_computed: bool
    """The value can depend on the row."""
    reads_itself: bool
    """The value is worked out from the property's old one."""

    @property
    def key(self) -> str:
        return self.field.name + self.sign


@dataclass
class Program:
    sql: str = ""
    columns: list[tuple[str, Term]] = field(default_factory=list)
    pages_of: Use | None = None
    """Set if the rows are this table's pages; one more column then holds their ids."""
    shows_rows: bool = False
    """The order in which rows were created can show in the result."""
    tables: dict[str, Stored] = field(default_factory=dict)
    definitions: list[str] = field(default_factory=list)
    """The parts of every WITH clause."""
    derived: dict[int, str] = field(default_factory=dict)
    """By position, what stands in FROM for each subquery and each table of a WITH clause."""
    lookups: list[Lookup] = field(default_factory=list)
    labelled: set[Field] = field(default_factory=set)
    """Properties whose ids SQLite must be able to turn into names."""
    listing: Listing | None = None
    misspelt: list[str] = field(default_factory=list)
    """Notes for a read, errors for a write."""
    notes: list[str] = field(default_factory=list)
    grouped_lists: list[Field] = field(default_factory=list)
    assignments: list[Assignment] = field(default_factory=list)
    """In an UPDATE, one for each value."""
    reads_other_rows: bool = False
    """In an UPDATE, a value draws on other rows of the table that is being changed."""


def id_in(sql: str) -> str:
    """SQLite uses an index on this only if it has the affinity of the id that it is compared with."""
    return f"CAST(_id_in({sql}) AS text)"


def quoted_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def quoted_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
