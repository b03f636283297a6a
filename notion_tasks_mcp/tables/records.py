"""Tables given as JSON: a list of objects or of lists, perhaps inside a wrapper."""

import json
import re
from collections.abc import Mapping
from datetime import date
from typing import Any

from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.errors import InvalidInput, counted, listing, shorten
from notion_tasks_mcp.tables.column_names import clean_name
from notion_tasks_mcp.tables.layout import Layout, sheet_of
from notion_tasks_mcp.tables.sheet import MAX_CELLS, Sheet, Verbatim, check_size, is_empty
from notion_tasks_mcp.text.lenient_json import holds_more_values, json_values

_HEADER_KEYS = ("columns", "headers", "header", "fields")
_FIELDS = "fields"
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_MOST_VALUES = 3 * MAX_CELLS
"""A cell may hold a list, and a wrapper other lists than the table."""
_SHAPES = "a list of objects, or a list of lists whose first is the header"


def parse_json(text: str) -> Any:
    """One value, or the list of those in JSON Lines. Comments and trailing commas are let through."""
    if holds_more_values(text, _MOST_VALUES):
        raise InvalidInput(f"The table is too large: its JSON holds over {_MOST_VALUES:,} values. Split it.")
    try:
        values = json_values(text, json.JSONDecoder(strict=False, parse_constant=str, object_pairs_hook=_object))
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"The table is not valid JSON: {shorten(str(error), 120)}.") from None
    return values[0] if len(values) == 1 else values


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in pairs:
        if result.setdefault(key, value) != value:
            raise InvalidInput(f'An object of the table has "{shorten(key)}" twice, with different values.')
    return result


def read_records(data: Any, layout: Layout) -> Sheet:
    notes: list[str] = []
    rows = _unwrapped(data, layout, notes) if isinstance(data, Mapping) else data
    if not isinstance(rows, list):
        raise InvalidInput(f"The table must be {_SHAPES}.")
    check_size(len(rows) - 1, 1)
    given = [row for row in rows if row is not None]
    if given and all(isinstance(row, Mapping) for row in given):
        sheet = _from_objects(rows if _FIELDS in layout.known else _with_fields_spread(rows))
    elif all(isinstance(row, list) for row in given):
        lines = ((number, list(map(_cell, row or ()))) for number, row in enumerate(rows, 1))
        sheet = sheet_of(lines, layout, noun="Row", framed=True)
    else:
        raise InvalidInput(f"The table must be {_SHAPES}.")
    _mark_quoted_numbers(sheet)
    sheet.notes += notes
    return sheet


def _holds_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, Mapping | list) for item in value)


def _unwrapped(data: Mapping[str, Any], layout: Layout, notes: list[str]) -> Any:
    header = next((data[key] for key in _HEADER_KEYS if isinstance(data.get(key), list)), None)
    lists = [key for key, value in data.items() if _holds_rows(value) and key not in _HEADER_KEYS]
    if lists:
        if layout.sheet not in (None, *lists):
            raise InvalidInput(f"sheet must name one of the JSON's lists: {listing(lists)}.")
        key = layout.sheet or max(lists, key=lambda name: len(data[name]))
        if len(lists) > 1 and not layout.sheet:
            notes.append(f'Only "{shorten(key)}" was read; sheet names another of: {listing(lists, 8)}.')
        _name_the_rest(data, [*lists, *(_HEADER_KEYS if header else ())], notes)
        return [header, *data[key]] if header and isinstance(data[key][0], list) else data[key]
    values = list(data.values())
    if values and all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        check_size(len(values[0]), 1)
        return [list(data), *map(list, zip(*values, strict=True))]
    inner = [value for value in values if isinstance(value, Mapping)]
    if holder := next((value for value in inner if any(map(_holds_rows, value.values()))), None):
        _name_the_rest(data, [key for key, value in data.items() if value is holder], notes)
        return _unwrapped(holder, layout, notes)
    if len(inner) == len(values) > 1:
        check_size(len(values) - 1, 1)
        return [{"Key" if "Key" not in row else "Row key": key, **row} for key, row in data.items()]
    return [data]


def _name_the_rest(wrapper: Mapping[str, Any], read: list[str], notes: list[str]) -> None:
    if rest := [shorten(str(key), 30) for key in wrapper if key not in read and not is_empty(wrapper[key])]:
        notes.append(f"Left out, since they stand beside the rows: {listing(rest, 8)}.")


def _with_fields_spread(objects: list[Any]) -> list[Any]:
    """The APIs of Airtable and Jira put a record's values under one key, beside its id."""
    for row in objects:
        inner = (row or {}).get(_FIELDS)
        if not isinstance(inner, Mapping) or {fold(str(key)) for key in row} & {fold(str(key)) for key in inner}:
            return objects
    return [{**row[_FIELDS], **{key: value for key, value in row.items() if key != _FIELDS}} for row in objects]


def _from_objects(objects: list[Any]) -> Sheet:
    names: dict[str, str] = {}
    spellings: dict[Any, str] = {}
    rows: list[dict[str, Any]] = []
    places = []
    for number, given in enumerate(objects, 1):
        row: dict[str, Any] = {}
        for key, value in (given or {}).items():
            if key not in spellings:
                check_size(0, len(names))
                name = clean_name(key) or "Column"
                spellings[key] = names.setdefault(fold(name), name)
            if spellings[key] in row:
                raise InvalidInput(f'Row {number} gives "{shorten(spellings[key])}" twice.')
            row[spellings[key]] = _cell(value)
        check_size(len(rows), len(names))
        if not all(map(is_empty, row.values())):
            rows.append(row)
            places.append(f"Row {number}")
    skipped = len(objects) - len(rows)
    return Sheet(list(names.values()), rows, places, [f"Skipped {counted(skipped, 'empty row')}."] if skipped else [])


def _cell(value: Any) -> Any:
    """A program may pass what JSON cannot hold: a date, or NaN for an empty cell."""
    if isinstance(value, date):
        return value.isoformat()
    is_nan = value != value
    return None if is_nan else value


def _mark_quoted_numbers(sheet: Sheet) -> None:
    """Where other numbers are bare, a column with all of its own in quotation marks was meant as text."""
    if not any(type(cell) in (int, float) for row in sheet.rows for cell in row.values()):
        return
    for column in sheet.columns:
        holders = [row for row in sheet.rows if not is_empty(row.get(column))]
        if all(isinstance(row[column], str) and _PLAIN_NUMBER.fullmatch(row[column]) for row in holders):
            for row in holders:
                row[column] = Verbatim(row[column])
