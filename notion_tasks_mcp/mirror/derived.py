"""The tables that are worked out from a page and its body.

A page's rows in them are erased in the transaction that changes or erases the page. They are written only when a
call is about to read them, so that an ordinary read does not pay for indexing.
"""

import sqlite3
from typing import Protocol

from notion_tasks_mcp.mirror import block_tables, text_index
from notion_tasks_mcp.mirror.records import Body, StoredPage


class Derived(Protocol):
    """A module that keeps such tables. Any change to a `SCHEMA` has existing mirrors rebuilt."""

    SCHEMA: list[str]

    def write(self, db: sqlite3.Connection, page: StoredPage, body: Body | None) -> None:
        """The page has no rows there yet. Its body is None if that has not been read whole."""

    def erase(self, db: sqlite3.Connection, page_number: int) -> None: ...


DERIVED: tuple[Derived, ...] = (text_index, block_tables)
SCHEMA = [statement for tables in DERIVED for statement in tables.SCHEMA]


def write(db: sqlite3.Connection, page: StoredPage, body: Body | None) -> None:
    for tables in DERIVED:
        tables.write(db, page, body)
    db.execute("update pages set is_derived = 1 where number = ?", (page.number,))


def erase(db: sqlite3.Connection, page_id: str) -> None:
    if found := db.execute("select number from pages where id = ? and is_derived", (page_id,)).fetchone():
        for tables in DERIVED:
            tables.erase(db, found["number"])
        db.execute("update pages set is_derived = 0 where id = ?", (page_id,))
