"""A row for each block of each body."""

import sqlite3

from notion_tasks_mcp.document.blocks import walk
from notion_tasks_mcp.mirror.records import Body, StoredPage

SCHEMA = [
    """create table blocks (
        page integer not null, position integer not null, id text not null, type text not null, text text not null,
        last_edited_time text, last_edited_by text, primary key (page, position)) without rowid"""
]


def write(db: sqlite3.Connection, page: StoredPage, body: Body | None) -> None:
    if body is None:
        return
    rows = [
        (page.number, position, block.id, block.type, block.words, *body.edits[str(block.id)])
        for position, block in enumerate(walk(body.blocks))
    ]
    db.executemany("insert into blocks values (?, ?, ?, ?, ?, ?, ?)", rows)


def erase(db: sqlite3.Connection, page_number: int) -> None:
    db.execute("delete from blocks where page = ?", (page_number,))
