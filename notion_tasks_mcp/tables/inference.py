"""Choosing the type of each column, as a Notion user would: text, wherever another type would lose something."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from notion_tasks_mcp.document.richtext import fold, utf16_length
from notion_tasks_mcp.errors import shorten
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.properties.days import date_readings, numeric_date
from notion_tasks_mcp.properties.definitions import MAX_OPTIONS
from notion_tasks_mcp.properties.inputs import MAX_NAME_LENGTH
from notion_tasks_mcp.properties.numbers import number_readings
from notion_tasks_mcp.properties.property_types import TypeName
from notion_tasks_mcp.properties.typed_values import truth_word
from notion_tasks_mcp.tables.labels import names_a_list
from notion_tasks_mcp.tables.parsing import Parser, link_of, list_items
from notion_tasks_mcp.tables.sheet import Gathered, Verbatim, filled, has_link, is_empty, is_figure, stands_for_nothing


def _header(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_])({words})(?![^\W_])", re.IGNORECASE)


_PHONE_HEADER = _header("phone|telephone|telefon|tel|mobile|fax")
_CODE_HEADER = _header("zip|zipcode|postal|postcode|plz|version|sku|isbn|ean|upc|iban")
_DATE_HEADER = _header("date|datum|day|due|deadline|start|end|created|updated|on|at")
_LIST_HEADER = _header("tags?|labels|keywords|categories|topics|skills|genres")
_CHOICE_HEADER = _header("status|stage|state|priority|category|type|kind|severity|size|phase|level")
_PROSE_HEADER = _header("notes?|description|comments?|details|summary|address|remarks?")
_PAIR_HEADER = _header("name|author|city|location|place")
_STRINGS: dict[TypeName, re.Pattern[str]] = {
    "url": re.compile(r"(https?://|www\.)\S{1,1990}"),
    "email": re.compile(r"(?=.{1,100}\Z)[^\s@,;<>]+@[\w-]+(\.[\w-]+)+"),
}
_PHONE = re.compile(r"(?=(\D*\d){7})[+(]{0,2}\d[\d ()./-]{5,28}( ?(x|ext\.?) ?\d{1,6})?")
_PHONE_BY_ITSELF = re.compile(r"\+\d|\(\d{3}\)|\d{3}-\d{3}-\d{4}\Z")
_HAS_LETTER_OR_SYMBOL = re.compile(r"[^\d\s.,:/+()%$€£-]")
_LONG_CODE = 10
_FIRST_CELLS = 500
_LONGEST_CHOICE = 40
_REPEATED = 0.7
"""The most distinct values, as a share of all, that a column of options has."""


def infer_type(parser: Parser, column: str) -> TypeName:
    cells = filled(parser.sheet.cells(column))
    if not cells or any(map(is_nested, cells)):
        return "rich_text"
    if isinstance(cells[0], Gathered) and _are_texts(column, [item for cell in cells for item in cell]):
        return "rich_text"
    if any(isinstance(cell, list) for cell in cells):
        return "multi_select" if can_be_options(item for items in list_items(cells) for item in items) else "rich_text"
    stated = [cell for cell in cells if not stands_for_nothing(cell)]
    texts = [cell_text(cell).strip() for cell in stated]
    if not stated:
        return "rich_text"
    for kind, shape in _STRINGS.items():
        if all(map(shape.fullmatch, texts)) and all(link_of(cell).endswith(cell) for cell in stated if kind == "url"):
            return kind
    if any(map(has_link, cells)):
        if all(map(is_figure, stated)):
            parser.notes.append(f"{column} is text, since a number or a date could not hold its links.")
        return "rich_text"
    if all(truth_word(cell) is not None for cell in stated) and not {"x", "y"} <= set(map(str.lower, texts)):
        return "checkbox"
    # One cell of words rules out dates and numbers, which spares reading the whole column as each.
    if date_readings(stated[0]) and parser.holds_only(column, parser.dates(column)):
        return "date"
    if all(map(_PHONE.fullmatch, texts)) and (_PHONE_HEADER.search(column) or all(map(_is_surely_phone, texts))):
        return "phone_number"
    if number_readings(stated[0]) and parser.holds_only(column, parser.numbers(column)):
        return "number" if _are_quantities(parser, column, stated) else "rich_text"
    return "rich_text" if _is_spoilt(parser, column) else _kind_of_words(column, cells)


def can_be_options(names: Iterable[str]) -> bool:
    folded = set()
    for name in set(names):
        folded.add(fold(name))
        if "," in name or "\n" in name or utf16_length(name) > MAX_NAME_LENGTH or len(folded) > MAX_OPTIONS:
            return False
    return True


def is_nested(cell: Any) -> bool:
    return isinstance(cell, Mapping) or (isinstance(cell, list) and any(isinstance(i, Mapping | list) for i in cell))


def _are_texts(column: str, items: Sequence[Any]) -> bool:
    """Such as Jira's comments and work logs, which repeat their header as labels do."""
    is_long = not names_a_list(column) and any(len(cell_text(item)) > _LONGEST_CHOICE for item in items)
    return is_long or _PROSE_HEADER.search(column) is not None or any(map(has_link, items))


def _is_surely_phone(text: str) -> bool:
    return _PHONE_BY_ITSELF.match(text) is not None and not re.fullmatch(r"\+[\d ]+\.\d+", text)


def _are_quantities(parser: Parser, column: str, cells: Sequence[Any]) -> bool:
    numbers = list(filter(None, parser.numbers(column)))
    if any(number.is_code for number in numbers) or any(isinstance(cell, Verbatim) for cell in cells):
        return False
    units = {number.unit for number in numbers if any(number.readings.values())}
    if len(units - {None}) > 1 or units == {"percent", None}:
        parser.notes.append(f"{column} is text, since its numbers are in different units.")
        return False
    if _DATE_HEADER.search(column) and all(map(numeric_date, cells)):
        parser.notes.append(f'{column} may hold dates written as numbers; types: {{"{column}": "date"}} reads them so.')
    texts = [cell.strip() for cell in cells if isinstance(cell, str)]
    if len(texts) < len(cells):
        return True
    lengths = set(map(len, texts))
    is_serial = all(map(str.isdigit, texts)) and len(lengths) == 1 and min(lengths) >= _LONG_CODE
    return not (is_serial or _CODE_HEADER.search(column))


def _is_spoilt(parser: Parser, column: str) -> bool:
    """Whether a few cells keep it from being numbers or dates. The first is named."""
    cells = parser.sheet.cells(column)
    stated = [index for index, cell in enumerate(cells) if not (is_empty(cell) or stands_for_nothing(cell))]
    readers: dict[str, Callable[[Any], object]] = {"number": number_readings, "date": date_readings}
    for kind, read in readers.items():
        unreadable = (index for index in stated if not read(cells[index]))
        odd = list(islice(unreadable, len(stated) // 4 + 1))
        if 0 < len(odd) * 4 <= len(stated):
            place, text = parser.sheet.places[odd[0]].lower(), shorten(cell_text(cells[odd[0]]), 30)
            parser.notes.append(f'{column} is text, since "{text}" in {place} is no {kind}.')
            return True
    return False


def _kind_of_words(column: str, cells: Sequence[Any]) -> TypeName:
    if len(cells) > _FIRST_CELLS and _are_too_varied(cells[:_FIRST_CELLS]):
        return "rich_text"
    texts = [cell_text(cell).strip() for cell in cells]
    figures = sum(not _HAS_LETTER_OR_SYMBOL.search(text) for text in texts)
    if _PROSE_HEADER.search(column) or figures * 2 > len(texts):
        return "rich_text"
    lists = list_items(cells)
    items = [item for each in lists for item in each]
    may_be_lists = can_be_options(items) and max(map(len, items), default=0) <= _LONGEST_CHOICE
    if may_be_lists and (_LIST_HEADER.search(column) or (not _PAIR_HEADER.search(column) and _are_recombined(lists))):
        is_whole = all(each and len(set(map(fold, each))) == len(each) for each in lists)
        if is_whole:
            return "multi_select"
    if not can_be_options(texts) or max(map(len, texts)) > _LONGEST_CHOICE:
        return "rich_text"
    distinct = len(set(map(fold, texts)))
    return "select" if distinct <= _REPEATED * len(texts) or _CHOICE_HEADER.fullmatch(column) else "rich_text"


def _are_too_varied(cells: Sequence[Any]) -> bool:
    """For options, whether whole or as lists. The first cells often show it, which spares splitting the rest."""
    items = (item for each in list_items(cells) for item in each)
    return not can_be_options(items) and not can_be_options(cell_text(cell).strip() for cell in cells)


def _are_recombined(lists: Sequence[list[str]]) -> bool:
    """Tags turn up alone and in any position. The France of "Paris, France" is always second."""
    positions: defaultdict[str, set[tuple[int, bool]]] = defaultdict(set)
    uses = Counter(fold(item) for items in lists for item in items)
    for items in lists:
        for index, item in enumerate(items):
            positions[fold(item)].add((index, len(items) == 1))
    moving = sum(len(seen) > 1 for seen in positions.values())
    return moving * 3 >= len(uses) > 0 and len(uses) <= _REPEATED * uses.total()
