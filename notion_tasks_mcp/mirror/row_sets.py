"""All the rows of a large data source, with the properties that queries have asked for."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

from notion_tasks_mcp.mirror.checksums import checksum, verified

SCHEMA = [
    """create table row_sets (
        key text primary key, source text not null, database text not null, about text not null,
        checksum integer not null, may_have_archive integer not null)""",
    """create table stored_rows (
        row_set text not null, id text not null, created_time text not null, position integer not null,
        content text not null, checksum integer not null, primary key (row_set, id))""",
    "create index stored_rows_by_id on stored_rows (id)",
]
ABOUT = """select null as id, null as created_time, may_have_archive as position, about as content, checksum
from row_sets where key = :key"""
# One statement, so that the rows and their description are of one moment although another process is writing.
WHOLE = f"{ABOUT} union all select id, created_time, position, content, checksum from stored_rows where row_set = :key"


class StoredRow(NamedTuple):
    id: str
    created_time: str
    position: int
    """Orders the rows that were created in one minute."""
    content: str
    """The page, as JSON."""


@dataclass(frozen=True)
class RowSet:
    key: str
    source: str
    database: str
    schema: str
    """Differs once the source or the definition of one of these properties has changed."""
    property_ids: list[str]
    names: dict[str, str]
    """By id, the names that the rows give to people."""
    read_at: float
    """When all the rows were read."""
    updated_at: float
    view: str | None = None
    """The view that last counted them rightly."""
    may_have_archive: bool = False


def assembled(found: Sequence[sqlite3.Row]) -> tuple[RowSet | None, list[StoredRow]]:
    """From what `ABOUT` or `WHOLE` selects."""
    row_set, rows = None, []
    for row in found:
        content = verified(row["content"], row["checksum"])
        if row["id"] is None:
            row_set = RowSet(**json.loads(content) | {"may_have_archive": bool(row["position"])})
        else:
            rows.append(StoredRow(row["id"], row["created_time"], row["position"], content))
    return row_set, rows


def put(db: sqlite3.Connection, row_set: RowSet, rows: Sequence[StoredRow]) -> None:
    drop(db, "key", row_set.key)
    _save(db, row_set, rows)


def update(db: sqlite3.Connection, old: RowSet, new: RowSet, changed: Sequence[StoredRow]) -> None:
    """Unless another call has updated the set since `old` was read."""
    stored, _ = assembled(db.execute(ABOUT, {"key": old.key}).fetchall())
    if stored and stored.updated_at == old.updated_at:
        _save(db, replace(new, may_have_archive=new.may_have_archive or stored.may_have_archive), changed)


def _save(db: sqlite3.Connection, row_set: RowSet, rows: Sequence[StoredRow]) -> None:
    about = json.dumps(asdict(row_set))
    db.execute(
        "insert or replace into row_sets values (?, ?, ?, ?, ?, ?)",
        (row_set.key, row_set.source, row_set.database, about, checksum(about), row_set.may_have_archive),
    )
    db.executemany(
        "insert or replace into stored_rows values (?, ?, ?, ?, ?, ?)",
        ((row_set.key, *row, checksum(row.content)) for row in rows),
    )


def drop(db: sqlite3.Connection, column: str, value: str) -> None:
    db.execute(f"delete from stored_rows where row_set in (select key from row_sets where {column} = ?)", (value,))
    db.execute(f"delete from row_sets where {column} = ?", (value,))


def erase(db: sqlite3.Connection, item_id: str) -> None:
    """A row, a data source or a database."""
    drop(db, "source", item_id)
    drop(db, "database", item_id)
    db.execute("delete from stored_rows where id = ?", (item_id,))


def note_archived(db: sqlite3.Connection, source_id: str) -> None:
    db.execute("update row_sets set may_have_archive = 1 where source = ?", (source_id,))


def evict(db: sqlite3.Connection) -> None:
    db.execute("delete from stored_rows")
    db.execute("delete from row_sets")
