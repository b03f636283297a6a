"""One mirror: of one token's workspace, or of what lies under one root."""

import sqlite3
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from anyio.lowlevel import checkpoint

from notion_tasks_mcp.mirror import bodies, derived, pages, row_sets
from notion_tasks_mcp.mirror.file import MirrorFile, Values, Work
from notion_tasks_mcp.mirror.records import Body, Listing, StoredPage, storable
from notion_tasks_mcp.mirror.row_sets import RowSet, StoredRow

# Filling stops short of the cap, so that it does not push out what it has just read.
FULL_SHARE = 0.9
BODIES_EVICTED = 50
TURN_SECONDS = 0.02
INDEX_PAGES_A_TURN = 200

Mark = Literal["followed_since", "followed_until", "listed_at", "needs_purge"]
"""Times up to which search has been read, for which see `notion/mirroring/changes.py`; and one flag."""

SCHEMA = [
    "create table marks (name text primary key, time real not null)",
    *pages.SCHEMA,
    *bodies.SCHEMA,
    *row_sets.SCHEMA,
    *derived.SCHEMA,
]


_HOLDS = """select 1 from pages where id = :id or source = :id union all select 1 from stored_rows where id = :id
union all select 1 from row_sets where :id in (source, database) limit 1"""


class Mirror:
    """No method raises or waits for a lock. What it returns is as old as its times say, and proves nothing."""

    def __init__(self, path: Path | None = None) -> None:
        self.file = MirrorFile(path, SCHEMA)

    @property
    def is_full(self) -> bool:
        return self.file.size > self.file.cap * FULL_SHARE

    def read(self, query: str, values: Values = ()) -> list[sqlite3.Row]:
        return self.file.read(query, values)

    def page(self, page_id: str) -> StoredPage | None:
        return next(iter(self.file.read_as(_pages_from, "select * from pages where id = ?", (page_id,))), None)

    def pages_under(self, top: str | None, condition: str = "true", **values: object) -> list[StoredPage]:
        """That page and all below it, or with None every page, as far as they meet a condition in SQL."""
        query = f"select * from pages where {pages.IS_UNDER_TOP} and ({condition}) order by created_time, number"
        return self.file.read_as(_pages_from, query, {"top": top, **values})

    def knows_parent_of(self, page: StoredPage) -> bool:
        return bool(self.read(pages.HOLDER, {"id": page.parent or page.block}))

    def listing(self, page_id: str, parent_id: str) -> Listing | None:
        query = "select * from listings where parent = ? and page = ?"
        return self.file.read_as(
            lambda rows: bodies.listing_from(rows[0]) if rows else None, query, (parent_id, page_id)
        )

    def body(self, page_id: str) -> Body | None:
        """None unless it has been read whole."""
        whole = "select listings.* from listings join pages on id = page where page = ? and body_at is not null"
        return self.file.read_as(lambda rows: bodies.assembled(page_id, rows) if rows else None, whole, (page_id,))

    def mark(self, name: Mark) -> float | None:
        found = self.read("select time from marks where name = ?", (name,))
        return float(found[0]["time"]) if found else None

    def set_mark(self, name: Mark, at: float) -> None:
        self.file.write(lambda db: db.execute("insert or replace into marks values (?, ?)", (name, at)))

    def put_pages(self, seen: Sequence[StoredPage], *, must_have_known_parent: bool = False) -> None:
        def put(db: sqlite3.Connection) -> None:
            for page in seen:
                pages.put(db, page, must_have_known_parent=must_have_known_parent)

        if seen:
            self.add(put)

    def put_listings(self, page_id: str, listings: Sequence[Listing]) -> None:
        self.add(lambda db: bodies.put_listings(db, page_id, listings))

    def put_body(self, page_id: str, listings: Sequence[Listing], read_at: float) -> None:
        """`listings` are all its levels."""

        def put(db: sqlite3.Connection) -> None:
            bodies.put_whole(db, page_id, listings, read_at)
            pages.doubt_unlisted(db, page_id, read_at)

        self.add(put)

    def note_opened(self, database_id: str, read_at: float, left_out: Sequence[str] = ()) -> None:
        """Its rows have been listed. `left_out` has a sentence for whatever in it was not."""
        values = (read_at, storable("\n".join(left_out)) or None, database_id)
        self.file.write(lambda db: db.execute("update pages set body_at = ?, left_out = ? where id = ?", values))

    def drop_body(self, parent_id: str) -> None:
        """Of that page, or of the page that holds that block."""

        def drop(db: sqlite3.Connection) -> None:
            if page_id := pages.page_holding(db, parent_id):
                bodies.drop(db, page_id)

        self.file.write(drop)

    def erase(self, page_id: str) -> None:
        """A page, row, data source or database, with all that is under it."""

        def erase(db: sqlite3.Connection) -> None:
            pages.erase(db, page_id)
            pages.erase_rows_of(db, page_id)
            row_sets.erase(db, page_id)

        if self.read(_HOLDS, {"id": page_id}):
            self._erase_for_good(erase)

    def erase_unlisted_rows(self, source_id: str, read_at: float) -> None:
        """All its rows were listed from that time on, so any other has been moved, trashed or unshared."""
        if self.read(f"{pages.UNLISTED_ROWS} limit 1", (source_id, read_at)):
            self._erase_for_good(lambda db: pages.erase_unlisted_rows(db, source_id, read_at))

    def _erase_for_good(self, erase: Work) -> None:
        self.file.write(erase)
        self.set_mark("needs_purge", 1)
        self.file.scrub()

    async def purge_index(self) -> None:
        """The text index keeps the words of an erased page until it is rewritten. That takes long, so it is put off."""
        if not self.mark("needs_purge"):
            return
        while self.mark("needs_purge"):
            self.file.write(_purge_for_a_turn)
            await self.file.catch_up()
            await checkpoint()
        self.file.scrub()

    def row_set(self, key: str) -> RowSet | None:
        return self.file.read_as(row_sets.assembled, row_sets.ABOUT, {"key": key})[0]

    def rows_of(self, key: str) -> tuple[RowSet | None, list[StoredRow]]:
        return self.file.read_as(row_sets.assembled, row_sets.WHOLE, {"key": key})

    def put_rows(self, row_set: RowSet, rows: Sequence[StoredRow]) -> None:
        self.add(lambda db: row_sets.put(db, row_set, rows))

    def update_rows(self, old: RowSet, new: RowSet, changed: Sequence[StoredRow]) -> None:
        self.add(lambda db: row_sets.update(db, old, new, changed))

    def drop_rows(self, key: str) -> None:
        if self.row_set(key):
            self.file.write(lambda db: row_sets.drop(db, "key", key))

    def note_archived(self, source_id: str) -> None:
        self.file.write(lambda db: row_sets.note_archived(db, source_id))

    def add(self, work: Work) -> None:
        """A write that takes up room. At the cap, rows and the bodies that were read longest ago make way."""
        if self.file.size > self.file.cap:
            self.file.write(_evict)
            if self.file.size > self.file.cap:
                return
        self.file.write(work)

    async def derive(self) -> None:
        """Brings the derived tables up to date, in turns with other tasks."""
        while waiting := self._first_underived():
            self.add(_derive_for_a_turn)
            await self.file.catch_up()
            await checkpoint()
            if self._first_underived() == waiting:
                return

    def _first_underived(self) -> list[int]:
        return [row["number"] for row in self.read("select number from pages where not is_derived limit 1")]


def _pages_from(rows: list[sqlite3.Row]) -> list[StoredPage]:
    return [StoredPage.from_row(row) for row in rows]


def _derive_for_a_turn(db: sqlite3.Connection) -> None:
    deadline = time.monotonic() + TURN_SECONDS
    while row := db.execute("select * from pages where not is_derived limit 1").fetchone():
        page = StoredPage.from_row(row)
        listings = db.execute(bodies.OF_PAGE, (page.id,)).fetchall() if page.body_at else []
        derived.write(db, page, bodies.assembled(page.id, listings) if listings else None)
        if time.monotonic() > deadline:
            return


def _purge_for_a_turn(db: sqlite3.Connection) -> None:
    """FTS5 documents that a merge with a negative size merges all, and has ended once it makes under two changes."""
    before = db.total_changes
    db.execute("insert into text_index (text_index, rank) values ('merge', ?)", (-INDEX_PAGES_A_TURN,))
    if db.total_changes - before < 2:
        db.execute("delete from marks where name = 'needs_purge'")


def _evict(db: sqlite3.Connection) -> None:
    row_sets.evict(db)
    oldest = "select page from listings group by page order by max(read_at) limit ?"
    for row in db.execute(oldest, (BODIES_EVICTED,)).fetchall():
        bodies.drop(db, row["page"])
