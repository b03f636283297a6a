"""A row for each block of each body, and for each link in one. Ids are without dashes, as SQL shows them.

`drift` says what can change with no edit of the page: the whole `block`, or the `text` of its mentions.
"""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass

from notion_tasks_mcp.document.blocks import CREATABLE_TYPES, SUBPAGES, Block
from notion_tasks_mcp.document.richtext import Mention, Span, plain
from notion_tasks_mcp.ids import compact, parse_link, url_of
from notion_tasks_mcp.mirror.records import Body, StoredPage
from notion_tasks_mcp.properties.cells import join_items

SCHEMA = [
    """create table blocks (
        page integer not null, position integer not null, id text not null, heading text, type text not null,
        text text, checked integer, color text, people text, last_edited_time text, last_edited_by text,
        drift text, primary key (page, position)) without rowid""",
    "create index blocks_that_can_drift on blocks (page, drift) where drift not null",
    """create table links (
        page integer not null, position integer not null, block text not null, target text, url text not null,
        primary key (page, position)) without rowid""",
]
_NAMED_ELSEWHERE = ("page", "database", "user")
_LINK_BLOCKS = ("bookmark", "embed", "link_preview")


@dataclass(frozen=True)
class _Placed:
    block: Block
    heading: str | None
    is_edited_elsewhere: bool
    """It lies in a synced block, or in one that Notion fills."""


def text_of(block: Block) -> str:
    return " ".join(filter(None, dict.fromkeys([block.words, plain(block.caption)])))


def write(db: sqlite3.Connection, page: StoredPage, body: Body | None) -> None:
    if body is None:
        return
    placed = list(_placed(body.blocks, None, is_edited_elsewhere=False))
    blocks = [(page.number, position, *_block_row(each, body)) for position, each in enumerate(placed)]
    db.executemany("insert into blocks values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", blocks)
    links = [(compact(str(each.block.id)), *link) for each in placed for link in dict.fromkeys(_links_in(each.block))]
    db.executemany(
        "insert into links values (?, ?, ?, ?, ?)",
        [(page.number, position, *link) for position, link in enumerate(links)],
    )


def erase(db: sqlite3.Connection, page_number: int) -> None:
    db.execute("delete from blocks where page = ?", (page_number,))
    db.execute("delete from links where page = ?", (page_number,))


def _placed(siblings: list[Block], outer_heading: str | None, *, is_edited_elsewhere: bool) -> Iterator[_Placed]:
    """In reading order. A heading inside a toggle or a column governs nothing outside it."""
    open_headings: list[Block] = []

    def heading() -> str | None:
        return open_headings[-1].words if open_headings else outer_heading

    for block in siblings:
        if level := block.heading_level:
            open_headings = [each for each in open_headings if (each.heading_level or 0) < level]
        yield _Placed(block, heading(), is_edited_elsewhere)
        if level:
            open_headings.append(block)
        if block.children:
            is_shared = block.type == "synced_block" or block.type not in CREATABLE_TYPES
            yield from _placed(block.children, heading(), is_edited_elsewhere=is_edited_elsewhere or is_shared)


def _block_row(placed: _Placed, body: Body) -> tuple[object, ...]:
    block = placed.block
    mentions = [span.mention for span in _spans(block) if span.mention]
    people = dict.fromkeys(compact(mention.value) for mention in mentions if mention.kind == "user")
    shows_names = any(mention.kind in _NAMED_ELSEWHERE for mention in mentions)
    edited_at, editor = body.edits.get(str(block.id), (None, None))
    return (
        compact(str(block.id)),
        placed.heading or None,
        block.type,
        text_of(block) or None,
        bool(block.props.get("checked")) if block.type == "to_do" else None,
        block.props.get("color"),
        join_items(people) or None,
        edited_at,
        editor and compact(editor),
        "block" if placed.is_edited_elsewhere else "text" if shows_names else None,
    )


def _spans(block: Block) -> list[Span]:
    return [span for text in block.texts() for span in text]


def _links_in(block: Block) -> Iterator[tuple[str | None, str]]:
    """The id of the page or database, if it is one, and the address. A subpage is no link."""
    addresses = [_address_of(span.mention) if span.mention else span.link for span in _spans(block)]
    if block.type in _LINK_BLOCKS:
        addresses.append(block.props.get("url"))
    if block.type not in SUBPAGES and (named := block.props.get("page_id") or block.props.get("database_id")):
        addresses.append(url_of(named))
    for address in filter(None, addresses):
        link = parse_link(address)
        yield compact(link.id) if link else None, address


def _address_of(mention: Mention) -> str | None:
    if mention.kind in ("page", "database"):
        return url_of(mention.value)
    return mention.value if "://" in mention.value else None
