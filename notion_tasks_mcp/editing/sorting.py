"""The `sort` edit, for a list or a table."""

import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal

from notion_tasks_mcp.document.blocks import LIST_ITEMS, Block
from notion_tasks_mcp.document.richtext import RichText, fold
from notion_tasks_mcp.editing.places import Place, Stretch
from notion_tasks_mcp.editing.table_columns import column_index, has_header
from notion_tasks_mcp.errors import InvalidInput

_AMOUNT = re.compile(r"([-−]?)[$€£¥]? ?(\d{1,3}(?:,\d{3})+|\d*)(\.\d+)?(?<=\d) ?[^\d]{0,12}")
_DIGITS = re.compile(r"(\d+)")
_BY_TICK = ("checked", "done", "check", "status")
_BY_WORDS = ("text", "name", "title")

Key = tuple[str | Decimal, ...]


def sortable_at(found: Iterable[Place]) -> list[Place]:
    """The lists and tables that these blocks are in, or else hold. A list is given by its first item."""
    seen: set[int] = set()
    result: list[Place] = []
    for place in found:
        if id(place.block) in seen:
            continue
        if place.block.type in ("table", "table_row"):
            members = list(filter(None, [place.nearest("table")]))
        elif place.block.type in LIST_ITEMS:
            members = [place]
        else:
            inside = place.body() if place.block.heading_level else None
            members = list(_within(place, inside or Stretch.all_of(place.block.children, place.block)))
        result += _first_of_each(members, seen)
    return result


def sortable_in(blocks: list[Block]) -> list[Place]:
    return list(_first_of_each(_within(None, Stretch.all_of(blocks)), set()))


def _first_of_each(members: Iterable[Place], seen: set[int]) -> Iterator[Place]:
    for member in members:
        if id(member.block) not in seen:
            run = member.alone() if member.block.type == "table" else list_around(member)
            seen.update(map(id, run.blocks))
            yield Place(run.siblings[run.start], run.siblings, member.ancestors, run.start)


def _within(start: Place | None, stretch: Stretch) -> Iterator[Place]:
    """Tables and list items, but not what those hold."""
    ancestors = start.ancestors if start else ()
    if start and stretch.parent is start.block:
        ancestors = (*ancestors, start.block)
    for index, block in enumerate(stretch.blocks, stretch.start):
        place = Place(block, stretch.siblings, ancestors, index)
        if block.type in (*LIST_ITEMS, "table"):
            yield place
        else:
            yield from _within(place, Stretch.all_of(block.children, block))


def list_around(item: Place) -> Stretch:
    siblings, start, stop = item.siblings, item.index, item.index + 1
    while start > 0 and siblings[start - 1].type == item.block.type:
        start -= 1
    while stop < len(siblings) and siblings[stop].type == item.block.type:
        stop += 1
    return Stretch(siblings, start, stop, item.parent)


def rows_of(table: Block, by: str | None) -> Stretch:
    """A first row that names the column stays on top, even if the table does not mark it as a header."""
    keeps_first = table.props.get("has_column_header") or (by is not None and has_header(table, by))
    return Stretch(table.children, 1 if keeps_first else 0, len(table.children), table)


def sort(run: Stretch, by: str | None, *, descending: bool) -> None:
    """Equal items keep their order, and empty ones go last."""
    words_of = _reader(run, by)
    keyed = [(words_of(block), block) for block in run.blocks]
    filled = sorted((pair for pair in keyed if pair[0]), key=lambda pair: _key(pair[0]), reverse=descending)
    run.become([block for _, block in filled] + [block for words, block in keyed if not words])


def _reader(run: Stretch, by: str | None) -> Callable[[Block], str]:
    if run.parent and run.parent.type == "table":
        index = 0 if by is None else column_index(run.parent, by)
        return lambda row: _words(row.cells[index])
    if by is None or fold(by) in _BY_WORDS:
        return lambda block: _words(block.text) or fold(block.words)
    if fold(by) in _BY_TICK:
        return lambda block: "1" if block.props.get("checked") else "0"
    raise InvalidInput('A list is sorted by its text, or by "checked". Only a table has columns to sort by.')


def _words(text: RichText) -> str:
    """A date is compared by its value, since its label may be any wording."""
    return fold(
        "".join(span.mention.value if span.mention and span.mention.kind == "date" else span.text for span in text)
    )


def _key(words: str) -> Key:
    """Text and numbers in turn, so that "Bed 9" comes before "Bed 10" and "$900" before "$1,200.50"."""
    if amount := _AMOUNT.fullmatch(words):
        sign, whole, fraction = amount.groups("")
        return "", Decimal(f"{'-' if sign else ''}0{whole.replace(',', '')}{fraction}"), words[amount.end(2) :]
    return tuple(Decimal(part) if index % 2 else part for index, part in enumerate(_DIGITS.split(words)))
