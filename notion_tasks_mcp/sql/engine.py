"""SQLite, holding one query's rows. A caller's SQL can only read, and only for so long."""

import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from notion_tasks_mcp.errors import InvalidInput, shorten
from notion_tasks_mcp.properties.cells import join_items
from notion_tasks_mcp.sql.program import Program, Stored
from notion_tasks_mcp.sql.runtime import AGGREGATES, FUNCTIONS, Value, compare_text, items

MAX_SECONDS = 10.0
MAX_VALUE_BYTES = 4 * 2**20
MAX_RESULT_BYTES = 150 * 2**20
MAX_TEMP_BYTES = 512 * 2**20
MAX_PATTERN_BYTES = 1000
_BYTES_PER_CELL = 40
_STEPS_BETWEEN_CHECKS = 200
_SECONDS_BETWEEN_DISK_CHECKS = 0.02
_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
_NARROW_IT = "Narrow it with WHERE or LIMIT, and check that every join has a condition."


class Engine:
    """Its methods block, and may be called from any one thread at a time."""

    def __init__(self, program: Program, labels: Mapping[str, str]) -> None:
        self._program = program
        self._seconds_left = MAX_SECONDS
        self._db = db = sqlite3.connect(":memory:", check_same_thread=False, isolation_level=None)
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
            db.create_function(name, arity, function, deterministic=True)

    def close(self) -> None:
        self._db.close()

    def evaluate(self, constant: str) -> Value:
        value: Value | bytes = self.select(f"select {constant}")[0][0]
        return value.hex() if isinstance(value, bytes) else value

    def prepare(self) -> None:
        """Creates the tables, and raises whatever SQLite has against the query before any row is fetched for it."""
        for stored in self._program.tables.values():
            columns = (
                f"{stored.column(field)} {'text' if field.kind == 'text' else ''} collate "
                + ("binary" if field.holds_ids or field.type == "id" else "nocase")
                for field in stored.fields
            )
            self._db.execute(f"create table {stored.name} ({', '.join(columns)})")
            for field in stored.linked:
                collation = "binary" if field.holds_ids else "nocase"
                self._db.execute(f"create table {stored.links(field)} (item text collate {collation}, holder)")
        self.select(f"explain {self._program.sql}")

    def insert(self, stored: Stored, rows: Sequence[tuple[int, Sequence[Value]]]) -> None:
        """Each row comes with its rowid, which is its place in the default order."""
        names = ", ".join(map(stored.column, stored.fields))
        statement = f"insert into {stored.name} (rowid, {names}) values (?{', ?' * len(stored.fields)})"
        self._db.executemany(statement, ((rowid, *values) for rowid, values in rows))

    def run(self) -> list[tuple[Any, ...]]:
        for stored in self._program.tables.values():
            for column in map(stored.column, stored.indexed):
                self._db.execute(f"create index {stored.name}_by_{column} on {stored.name} ({column})")
            for field in stored.linked:
                links = stored.links(field)
                self._db.execute(
                    f"insert into {links} select value, {stored.name}.rowid "
                    f"from {stored.name}, json_each(_items({stored.column(field)}))"
                )
                self._db.execute(f"create index {links}_by_item on {links} (item)")
        return self.select(self._program.sql)

    def select(self, sql: str, *parameters: Value) -> list[tuple[Any, ...]]:
        rows, size = [], 0
        with self._guarded():
            for row in self._db.execute(sql, parameters):
                size += sum(_BYTES_PER_CELL + (len(cell) if isinstance(cell, str | bytes) else 0) for cell in row)
                size += 4 * _BYTES_PER_CELL
                if size > MAX_RESULT_BYTES:
                    raise InvalidInput(f"The result is too large. {_NARROW_IT}")
                rows.append(row)
        return rows

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        budget = _Budget(self._seconds_left)
        self._db.set_progress_handler(budget.is_spent, _STEPS_BETWEEN_CHECKS)
        self._db.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY)
        try:
            yield
        except (sqlite3.Error, MemoryError) as error:
            if budget.excess:
                raise InvalidInput(f"The query {budget.excess}. {_NARROW_IT}") from None
            raise InvalidInput(f"SQL error: {_explained(str(error))}.") from None
        finally:
            self._seconds_left = budget.deadline - time.thread_time()
            self._db.set_progress_handler(None, 0)
            self._db.set_authorizer(None)


class _Budget:
    """SQLite has no limit for a sort's files, and unlinks them at once, so only the disk's free space shows them."""

    def __init__(self, seconds: float) -> None:
        self.deadline = time.thread_time() + seconds
        self.excess = ""
        self._next_disk_check = time.thread_time() + _SECONDS_BETWEEN_DISK_CHECKS
        self._most_free = 0

    def is_spent(self) -> bool:
        now = time.thread_time()
        if now > self.deadline:
            self.excess = f"ran for over {MAX_SECONDS:g} seconds"
        elif now > self._next_disk_check:
            self._next_disk_check = now + _SECONDS_BETWEEN_DISK_CHECKS
            with suppress(OSError):
                free = shutil.disk_usage(_temp_folder()).free
                self._most_free = max(self._most_free, free)
                if self._most_free - free > MAX_TEMP_BYTES:
                    self.excess = f"needs over {MAX_TEMP_BYTES // 2**20} MB of temporary files"
        return bool(self.excess)


def _temp_folder() -> str:
    """The one that SQLite picks."""
    choices = (os.getenv("SQLITE_TMPDIR"), os.getenv("TMPDIR"), "/var/tmp", "/usr/tmp") if os.name == "posix" else ()
    return next((path for path in choices if path and os.access(path, os.W_OK | os.X_OK)), "") or tempfile.gettempdir()


def _explained(message: str) -> str:
    if message.startswith("user-defined"):
        return "a function was given a value that it cannot take"
    if message.startswith("no such function"):
        return f"{message}. SQLite's functions work; describe sql lists the additions"
    return shorten(message, 200) or "out of memory"
