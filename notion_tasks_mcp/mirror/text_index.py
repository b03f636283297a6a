"""The full-text index of titles, properties and bodies: a row for each page."""

import sqlite3
from collections.abc import Iterable

from notion_tasks_mcp.document.blocks import HEADINGS, SUBPAGES, walk
from notion_tasks_mcp.mirror.block_tables import text_of
from notion_tasks_mcp.mirror.records import Body, StoredPage
from notion_tasks_mcp.mirror.words import TOKENIZER, indexed

SCHEMA = [f"create virtual table text_index using fts5(title, headings, body, tokenize = '{TOKENIZER}')"]
# SQLite takes this for a word, though no text gives it. So a phrase cannot run from one block into the next.
_BETWEEN_BLOCKS = " ¶ "


def write(db: sqlite3.Connection, page: StoredPage, body: Body | None) -> None:
    blocks = [block for block in walk(body.blocks if body else ()) if block.type not in SUBPAGES]
    headings = [text_of(block) for block in blocks if block.type in HEADINGS]
    others = [text_of(block) for block in blocks if block.type not in HEADINGS]
    db.execute(
        "insert into text_index (rowid, title, headings, body) values (?, ?, ?, ?)",
        (page.number, indexed(page.title), _joined(headings), _joined([*page.properties.values(), *others])),
    )


def erase(db: sqlite3.Connection, page_number: int) -> None:
    db.execute("delete from text_index where rowid = ?", (page_number,))


def _joined(texts: Iterable[str]) -> str:
    return _BETWEEN_BLOCKS.join(filter(None, map(indexed, texts)))
