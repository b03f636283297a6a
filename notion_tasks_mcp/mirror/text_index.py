"""The full-text index of titles, properties and bodies."""

import sqlite3

from notion_tasks_mcp.document.blocks import SUBPAGES, walk
from notion_tasks_mcp.mirror.records import Body, StoredPage

SCHEMA = ["create virtual table text_index using fts5(title, properties, body, tokenize = 'porter unicode61')"]


def write(db: sqlite3.Connection, page: StoredPage, body: Body | None) -> None:
    words = [block.words for block in walk(body.blocks if body else ()) if block.type not in SUBPAGES]
    db.execute(
        "insert into text_index (rowid, title, properties, body) values (?, ?, ?, ?)",
        (page.number, page.title, "\n".join(page.properties.values()), "\n".join(words)),
    )


def erase(db: sqlite3.Connection, page_number: int) -> None:
    db.execute("delete from text_index where rowid = ?", (page_number,))
