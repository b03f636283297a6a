"""The table of bodies, which are stored a level at a time, as Notion lists them."""

import sqlite3
from collections.abc import Iterable, Sequence

from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.mirror import derived
from notion_tasks_mcp.mirror.checksums import checksum, verified
from notion_tasks_mcp.mirror.records import Body, Edit, Listing

SCHEMA = [
    """create table listings (
        parent text primary key, page text not null, read_at real not null, is_provable integer not null,
        checksum integer not null, content text not null)""",
    "create index listings_by_page on listings (page)",
    "create table mentions (target text not null, page text not null, primary key (target, page)) without rowid",
    "create index mentions_by_page on mentions (page)",
]
OF_PAGE = "select * from listings where page = ?"


def listing_from(row: sqlite3.Row) -> Listing:
    content = verified(row["content"], row["checksum"])
    return Listing(row["parent"], content, row["read_at"], bool(row["is_provable"]))


def put_listings(db: sqlite3.Connection, page_id: str, listings: Sequence[Listing]) -> None:
    if db.execute("select 1 from pages where id = ?", (page_id,)).fetchone():  # it may have been erased meanwhile
        for listing in listings:
            _put_listing(db, page_id, listing)


def _put_listing(db: sqlite3.Connection, page_id: str, listing: Listing) -> None:
    old = db.execute("select * from listings where parent = ?", (listing.parent,)).fetchone()
    if old and (old["page"], old["content"]) == (page_id, listing.content):
        db.execute("update listings set read_at = ? where parent = ?", (listing.read_at, listing.parent))
        return
    for changed in {page_id, old["page"] if old else page_id}:
        outdate(db, changed)
    db.execute(
        "insert or replace into listings values (?, ?, ?, ?, ?, ?)",
        (listing.parent, page_id, listing.read_at, listing.is_provable, checksum(listing.content), listing.content),
    )
    db.executemany("insert or ignore into mentions values (?, ?)", [(target, page_id) for target in listing.mentioned])


def put_whole(db: sqlite3.Connection, page_id: str, listings: Sequence[Listing], read_at: float) -> None:
    put_listings(db, page_id, listings)
    stored = {row["parent"] for row in db.execute("select parent from listings where page = ?", (page_id,))}
    left_over = stored - {listing.parent for listing in listings}
    db.executemany("delete from listings where parent = ?", [(parent,) for parent in left_over])
    if left_over or db.execute("select 1 from pages where id = ? and body_at is null", (page_id,)).fetchone():
        derived.erase(db, page_id)
    db.execute("update pages set body_at = ? where id = ?", (read_at, page_id))


def outdate(db: sqlite3.Connection, page_id: str) -> None:
    """Its body is no longer whole, though single listings may still be of use."""
    derived.erase(db, page_id)
    db.execute("update pages set body_at = null where id = ?", (page_id,))


def drop(db: sqlite3.Connection, page_id: str) -> None:
    outdate(db, page_id)
    db.execute("delete from listings where page = ?", (page_id,))
    db.execute("delete from mentions where page = ?", (page_id,))


def drop_those_mentioning(db: sqlite3.Connection, page_id: str) -> None:
    for row in db.execute("select page from mentions where target = ?", (page_id,)).fetchall():
        drop(db, row["page"])


def drop_level(db: sqlite3.Connection, page_id: str, parent_id: str) -> None:
    outdate(db, page_id)
    db.execute("delete from listings where parent = ?", (parent_id,))


def assembled(page_id: str, rows: Iterable[sqlite3.Row]) -> Body:
    """From the rows that `OF_PAGE` selects."""
    levels: dict[str | None, list[Block]] = {}
    edits: dict[str, Edit] = {}
    for row in rows:
        levels[row["parent"]], level_edits = listing_from(row).decoded()
        edits |= level_edits
    top = levels.pop(page_id, [])
    waiting = list(top)
    while waiting:
        block = waiting.pop()
        if block.unread:
            block.unread, block.unreadable = False, block.id not in levels
            block.children = levels.pop(block.id, [])
            waiting += block.children
    return Body(top, edits)
