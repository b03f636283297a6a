"""SQLite, holding one query's rows, which a caller's SQL can only read. It runs in a worker, which bounds its cost."""

import json
import pickle
import sqlite3
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any

from notion_tasks_mcp.errors import InvalidInput, shorten
from notion_tasks_mcp.properties.cells import join_items
from notion_tasks_mcp.sql.demand import Demand
from notion_tasks_mcp.sql.excerpt import Cells, Excerpt, excerpt_of
from notion_tasks_mcp.sql.limits import MAX_PATTERN_BYTES, MAX_RESULT_BYTES, MAX_VALUE_BYTES, over_limit
from notion_tasks_mcp.sql.program import Program, Stored, id_in
from notion_tasks_mcp.sql.runtime import AGGREGATES, FUNCTIONS, Value, compare_text, items

_BYTES_PER_ROW = 160
_BYTES_PER_ITEM = 60
_POINTER_BYTES = 8
_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)

Batches = Mapping[str, list[bytes]]
"""Each table's rows, pickled."""


def run_query(
    program: Program, labels: Mapping[str, str], batches: Batches, demand: Demand | None, max_bytes: int
) -> Excerpt:
    with _loaded(program, labels, batches) as engine:
        return excerpt_of(engine.select(program.sql, max_bytes=max_bytes), program, demand)


def run_probe(program: Program, labels: Mapping[str, str], batches: Batches, rowids: list[int]) -> Cells:
    assert program.listing
    with _loaded(program, labels, batches) as engine:
        return engine.select(program.listing.probe, [json.dumps(rowids)])


@contextmanager
def _loaded(program: Program, labels: Mapping[str, str], batches: Batches) -> Iterator["Engine"]:
    with closing(Engine(program, labels)) as engine:
        engine.load(list(program.tables.values()), batches)
        yield engine


class Engine:
    def __init__(self, program: Program, labels: Mapping[str, str]) -> None:
        self._program = program
        self._refusal: InvalidInput | None = None
        self._db = db = sqlite3.connect(":memory:", isolation_level=None)
        db.execute("pragma temp_store = file")  # a large sort spills to disk instead of growing
        db.execute("select * from json_each('[]')")  # its first use declares a table, which the authorizer would deny
        db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
        db.setlimit(sqlite3.SQLITE_LIMIT_LIKE_PATTERN_LENGTH, MAX_PATTERN_BYTES)
        db.create_collation("nocase", compare_text)
        for name, aggregate in AGGREGATES.items():
            db.create_aggregate(name, 1, aggregate)
        functions: dict[tuple[str, int], Callable[..., Any]] = {
            **FUNCTIONS,
            ("_label", 1): lambda key: labels.get(key) or key,
            ("_labels", 1): lambda keys: join_items(labels.get(key) or key for key in items(keys)) or None,
            ("_among", 2): lambda keys, index: not program.lookups[index].ids.isdisjoint(items(keys)),
        }
        for (name, arity), function in functions.items():
            db.create_function(name, arity, self._keeping_refusals(function), deterministic=True)

    def _keeping_refusals(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """SQLite says only that a function failed, so the function's own reason is kept for the error."""

        def call(*values: Value) -> Any:
            try:
                return function(*values)
            except InvalidInput as refusal:
                self._refusal = refusal
                raise

        return call

    def close(self) -> None:
        self._db.close()

    def evaluate(self, constant: str) -> Value:
        value: Value | bytes = self.select(f"select {constant}")[0][0]
        return value.hex() if isinstance(value, bytes) else value

    def check(self) -> None:
        """Raises whatever SQLite has against the query, before any row is fetched for it."""
        self._create_tables(list(self._program.tables.values()))
        self._prepare(self._program.sql)

    def accepts(self, sql: str) -> bool:
        try:
            self._prepare(sql)
        except InvalidInput:
            return False
        return True

    def _prepare(self, sql: str) -> None:
        with self._guarded():
            self._db.execute(f"explain {sql}").close()

    def load(self, tables: Sequence[Stored], batches: Batches) -> None:
        self._create_tables(tables)
        for stored in tables:
            for batch in batches.get(stored.name, ()):
                self._insert(stored, pickle.loads(batch))
        self._create_indexes(tables)

    def _create_tables(self, tables: Sequence[Stored]) -> None:
        for stored in tables:
            columns = (
                f"{stored.column(field)} {'text' if field.kind == 'text' else ''} collate "
                + ("binary" if field.holds_ids or field.type == "id" else "nocase")
                for field in stored.fields
            )
            self._db.execute(f"create table {stored.name} ({', '.join(columns)})")
            for field in stored.linked:
                collation = "binary" if field.holds_ids else "nocase"
                self._db.execute(f"create table {stored.links(field)} (item text collate {collation}, holder)")

    def _insert(self, stored: Stored, rows: Sequence[tuple[int, Sequence[Value]]]) -> None:
        """Each row comes with its rowid, which is its place in the default order."""
        names = ", ".join(map(stored.column, stored.fields))
        statement = f"insert into {stored.name} (rowid, {names}) values (?{', ?' * len(stored.fields)})"
        self._db.executemany(statement, ((rowid, *values) for rowid, values in rows))

    def _create_indexes(self, tables: Sequence[Stored]) -> None:
        for stored in tables:
            for column in map(stored.column, stored.indexed):
                self._db.execute(f"create index {stored.name}_by_{column} on {stored.name} ({column})")
            for column in map(stored.column, stored.read_as_ids):
                self._db.execute(f"create index {stored.name}_by_id_in_{column} on {stored.name} ({id_in(column)})")
            for field in stored.linked:
                links = stored.links(field)
                self._db.execute(
                    f"insert into {links} select value, {stored.name}.rowid "
                    f"from {stored.name}, json_each(_items({stored.column(field)}))"
                )
                self._db.execute(f"create index {links}_by_item on {links} (item)")

    def select(self, sql: str, parameters: Sequence[Value] = (), max_bytes: int = MAX_RESULT_BYTES) -> Cells:
        is_result = sql == self._program.sql
        lists = [index for index, (_, term) in enumerate(self._program.columns) if term.is_list and is_result]
        rows, size = [], 0
        with self._guarded():
            for row in self._db.execute(sql, parameters):
                size += _BYTES_PER_ROW + sum(_POINTER_BYTES + sys.getsizeof(cell) for cell in row)
                # A list is one text here, but each of its items will be an object of its own.
                size += sum(_BYTES_PER_ITEM * row[index].count(",") for index in lists if isinstance(row[index], str))
                if size > max_bytes:
                    raise over_limit("The result is too large")
                rows.append(row)
        return rows

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        self._db.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY)
        try:
            yield
        except (sqlite3.Error, MemoryError) as error:
            raise self._refusal or InvalidInput(f"SQL error: {_explained(str(error))}.") from None
        finally:
            self._db.set_authorizer(None)


def _explained(message: str) -> str:
    if message.startswith("user-defined"):
        return "a function was given a value that it cannot take"
    if message.startswith("no such function"):
        return f"{message}. SQLite's functions work; describe sql lists the additions"
    return shorten(message, 200) or "out of memory"
