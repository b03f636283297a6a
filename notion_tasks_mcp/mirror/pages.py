"""The table of pages, rows and databases, which is also the tree."""

import json
import sqlite3
from dataclasses import replace

from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.mirror import bodies, derived, row_sets
from notion_tasks_mcp.mirror.records import PAGE_COLUMNS, StoredPage

SCHEMA = [
    """create table pages (
        number integer primary key, id text not null unique, kind text not null, title text not null,
        folded_title text not null, parent text, block text, database text, source text, url text,
        created_time text, created_by text, last_edited_time text, last_edited_by text,
        properties text not null, properties_at real, checked_at real not null, body_at real,
        left_out text, is_derived integer not null default 0)""",
    "create index pages_by_parent on pages (parent)",
    "create index pages_by_source on pages (source) where source not null",
    "create index pages_by_title on pages (folded_title)",
    "create index pages_to_derive on pages (number) where not is_derived",
]
_WRITTEN = [name for name in PAGE_COLUMNS if name not in ("number", "body_at")]
_SAVE = f"""
insert into pages ({", ".join(_WRITTEN)}, folded_title) values ({", ".join("?" * len(_WRITTEN))}, ?)
on conflict (id) do update set {", ".join(f"{name} = excluded.{name}" for name in (*_WRITTEN[1:], "folded_title"))}
"""
HOLDER = "select id from pages where id = :id union all select page from listings where parent = :id"
UNLISTED_ROWS = "select id from pages where source = ? and checked_at < ?"
IS_UNDER_TOP = """(:top is null or pages.id in (
    with recursive below (id) as (select :top union select pages.id from pages join below on pages.parent = below.id)
    select id from below))"""
"""A condition on `pages`: it is the page `:top` or lies under it. With null for that, every page does."""


def find(db: sqlite3.Connection, page_id: str | None) -> StoredPage | None:
    row = db.execute("select * from pages where id = ?", (page_id,)).fetchone()
    return StoredPage.from_row(row) if row else None


def put(db: sqlite3.Connection, seen: StoredPage, *, must_have_known_parent: bool = False) -> None:
    """Takes in what Notion has shown of a page. Under a root, only a known parent shows that it is inside."""
    old = find(db, seen.id)
    if old and old.checked_at > seen.checked_at and (old.last_edited_time or "") > (seen.last_edited_time or ""):
        return  # a slow reply, which a later one has overtaken
    page = replace(seen, parent=_parent(db, seen, old))
    has_moved = old is None or old.parent != page.parent
    if has_moved and must_have_known_parent and find(db, page.parent) is None:
        erase(db, page.id)
        return
    if old:
        _carry_over(db, old, page)
    # A parent's body shows the title, and Notion need not count a new title or a move as an edit of the parent.
    if old and (has_moved or old.title != page.title) and _is_shown_by_parent(db, old):
        bodies.outdate(db, str(old.parent))
    if has_moved and page.parent and not page.source and not _is_shown_by_parent(db, page):
        bodies.drop_level(db, page.parent, page.block or page.parent)
    values = [json.dumps(page.properties) if name == "properties" else getattr(page, name) for name in _WRITTEN]
    db.execute(_SAVE, (*values, fold(page.title)))


def _is_shown_by_parent(db: sqlite3.Connection, page: StoredPage) -> bool:
    query = "select 1 from listings where page = ? and instr(content, ?)"
    return page.source is None and db.execute(query, (page.parent, page.id)).fetchone() is not None


def _parent(db: sqlite3.Connection, seen: StoredPage, old: StoredPage | None) -> str | None:
    if seen.parent or not seen.block:
        return seen.parent
    if old and old.block == seen.block:
        return old.parent
    return page_holding(db, seen.block)


def page_holding(db: sqlite3.Connection, parent_id: str) -> str | None:
    """The page itself, or the page of a block whose children are stored."""
    found = db.execute(HOLDER, {"id": parent_id}).fetchone()
    return str(found[0]) if found else None


def _carry_over(db: sqlite3.Connection, old: StoredPage, page: StoredPage) -> None:
    """Keeps what this sight of the page does not show, unless it has been edited since."""
    page.checked_at = max(page.checked_at, old.checked_at)
    is_edited = old.edit != page.edit and page.kind != "database"
    if is_edited:
        bodies.drop(db, page.id)
    if page.properties_at is None and old.parent == page.parent:
        page.kind = old.kind
        if not is_edited:
            page.properties, page.properties_at = old.properties, old.properties_at
    if page.properties_at is None and page.source and not page.title:  # a query need not ask for the title
        page.title = old.title
    if page.url is None and old.title == page.title:
        page.url = old.url
    if page.kind == "database":  # only its block tells the authors
        page.created_by = page.created_by or old.created_by
        page.last_edited_by = page.last_edited_by or old.last_edited_by
    if (old.title, old.properties) != (page.title, page.properties):
        derived.erase(db, page.id)


def doubt_unlisted(db: sqlite3.Connection, page_id: str, read_at: float) -> None:
    """Subpages that its whole body did not show have been moved, trashed or unshared."""
    db.execute(
        "update pages set checked_at = 0 where parent = ? and source is null and checked_at < ?", (page_id, read_at)
    )


def erase_unlisted_rows(db: sqlite3.Connection, source_id: str, read_at: float) -> None:
    for row in db.execute(UNLISTED_ROWS, (source_id, read_at)).fetchall():
        erase(db, row["id"])


def erase_rows_of(db: sqlite3.Connection, source_id: str) -> None:
    """Their database may have other sources, so it stays, and is listed again when it is needed."""
    for row in db.execute("select id, parent from pages where source = ?", (source_id,)).fetchall():
        bodies.outdate(db, row["parent"])
        erase(db, row["id"])


def erase(db: sqlite3.Connection, page_id: str) -> None:
    """With all that is under it, and the bodies that show their titles."""
    if (page := find(db, page_id)) is None:
        return
    if _is_shown_by_parent(db, page):
        bodies.drop(db, str(page.parent))
    waiting = [page_id]
    while waiting:
        gone = waiting.pop()
        bodies.drop(db, gone)
        bodies.drop_those_mentioning(db, gone)
        row_sets.erase(db, gone)
        db.execute("delete from pages where id = ?", (gone,))
        waiting += [row["id"] for row in db.execute("select id from pages where parent = ?", (gone,))]
