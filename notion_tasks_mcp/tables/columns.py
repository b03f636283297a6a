"""The properties of a new database, from a table's columns and the types that the caller asks for."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from notion_tasks_mcp.document.fitting import MAX_ITEMS
from notion_tasks_mcp.document.richtext import Json, Span, fold, text_to_api
from notion_tasks_mcp.errors import Ambiguous, InvalidInput, did_you_mean, listing, shorten
from notion_tasks_mcp.ids import url_of
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.properties.definitions import MAX_OPTIONS
from notion_tasks_mcp.properties.exported_links import ExportedLink, exported_links
from notion_tasks_mcp.properties.inputs import MAX_NAME_LENGTH
from notion_tasks_mcp.properties.option_lists import merged_options
from notion_tasks_mcp.properties.property_types import PROPERTY_TYPES, TypeName, type_named
from notion_tasks_mcp.properties.schema import best_name
from notion_tasks_mcp.properties.specs import read_spec
from notion_tasks_mcp.tables.inference import can_be_options, infer_type, is_nested
from notion_tasks_mcp.tables.parsing import Parser, list_items
from notion_tasks_mcp.tables.sheet import filled, is_empty
from notion_tasks_mcp.tables.title import title_column

_NOT_STARTED = "Not started"
_IMPORTABLE = [kind for kind, each in PROPERTY_TYPES.items() if each.creatable and each.writable and kind != "relation"]


@dataclass
class Column:
    name: str
    type: TypeName
    config: Json = field(default_factory=dict)
    values: list[Any] = field(default_factory=list)
    links: list[list[ExportedLink]] = field(default_factory=list)
    """For each row, if the column is a relation in Notion's export."""

    @property
    def label(self) -> str:
        """Its type, for the receipt."""
        detail = self.config.get("format") or len(self.config.get("options", ()))
        return _shown(self.type) + (f"({detail})" if detail else "")


def typed_columns(parser: Parser, types: Mapping[str, Any], *, title_is_first: bool = False) -> list[Column]:
    """`title_is_first` is for Notion's own export. `types` overrides it."""
    names = parser.sheet.columns
    asked = {column.name: column for column in (_asked_for(key, spec, names) for key, spec in types.items())}
    titles = [name for name, column in asked.items() if column.type == "title"]
    # A title is text too, so asking for text does not rule a column out.
    may_be_title = [name for name in names if name not in asked or asked[name].type == "rich_text"]
    if len(titles) > 1 or not (titles or may_be_title):
        raise InvalidInput('A database has exactly one title. In types, make one column "title".')
    columns: dict[str, Column] = {}
    notes: dict[str, list[str]] = {}
    for name in names:
        columns[name] = _fill(parser, asked[name]) if name in asked else _inferred(parser, name)
        notes[name], parser.notes = parser.notes, []
    if not titles:
        kinds = {name: columns[name].type for name in may_be_title}
        title = may_be_title[0] if title_is_first else title_column(parser.sheet, kinds)
        columns[title], notes[title] = _fill(parser, Column(title, "title")), []
    parser.notes += [note for each in notes.values() for note in each]
    return list(columns.values())


def _inferred(parser: Parser, name: str) -> Column:
    if links := _exported_relation(parser.sheet.cells(name)):
        return Column(name, "rich_text", values=list(map(_linked_titles, links)), links=links)
    try:
        return _fill(parser, Column(name, infer_type(parser, name)))
    except Ambiguous as doubt:
        parser.notes.append(f"{doubt} It is text for now; undo, then import again with that.")
        return _fill(parser, Column(name, "rich_text"))


def _exported_relation(cells: list[Any]) -> list[list[ExportedLink]]:
    """Each cell's links, if the column holds nothing else. Addresses with no titles are a column of URLs."""
    rows = []
    for cell in cells:
        rows.append(exported_links(cell))
        if not is_empty(cell) and not rows[-1]:
            return []
    return rows if any(link.title for links in rows for link in links) else []


def _linked_titles(links: list[ExportedLink]) -> list[Json] | str:
    spans = [span for link in links for span in (Span(", "), Span(link.title or "Untitled", link=url_of(link.id)))]
    return text_to_api(spans[1:]) if len(spans) <= MAX_ITEMS else ", ".join(link.written for link in links)


def _shown(kind: str) -> str:
    return kind.removeprefix("rich_")


def _asked_for(key: str, spec: Any, names: list[str]) -> Column:
    name = best_name(key, names)
    if name is None:
        raise InvalidInput(
            f'types names "{shorten(key)}", which is no column.{did_you_mean(key, names)} Columns: {listing(names)}.'
        )
    asked = read_spec(name, spec)
    kind = asked.type_for() or "null"
    if kind not in _IMPORTABLE:
        raise InvalidInput(
            f'{name} cannot be imported as "{kind}". Types: {listing(map(_shown, _IMPORTABLE))}. '
            "For a relation, use createDatabase and then addRows."
        )
    changes_options = asked.settings.keys() & {"renameOptions", "colors"}
    if asked.name not in ("", name) or asked.description or asked.remove or changes_options:
        raise InvalidInput(f"The type of {name} takes only options or a format. updateDatabase can set more.")
    return Column(name, type_named(kind), asked.settings)


def _fill(parser: Parser, column: Column) -> Column:
    column.values = parser.values(column.name, column.type)
    traits = PROPERTY_TYPES[column.type]
    if traits.shape == "text":
        cells = parser.sheet.cells(column.name)
        column.values = [_as_text(cell, value) for cell, value in zip(cells, column.values, strict=True)]
    elif column.type == "number":
        units = {number.unit for number in parser.numbers(column.name) if number and number.unit}
        column.config = ({"format": units.pop()} if len(units) == 1 else {}) | column.config
    elif traits.has_options:
        if traits.is_list:
            column.values = list(list_items(column.values))
        column.config = {"options": _options(parser, column)}
    return column


def _as_text(cell: Any, value: Any) -> Any:
    return json.dumps(cell, ensure_ascii=False, default=str) if is_nested(cell) else value


def _options(parser: Parser, column: Column) -> list[Json]:
    """Those asked for, then the others as they first appear, each in its commonest spelling."""
    given = merged_options(column.name, column.type, [], column.config) if any(column.config.values()) else []
    options = {fold(option["name"]): option for option in given}
    spellings: dict[str, Counter[str]] = {}
    for value in filled(column.values):
        for item in value if isinstance(value, list) else [value]:
            if not is_empty(item):
                spellings.setdefault(fold(cell_text(item)), Counter())[cell_text(item).strip()] += 1
    for key, counts in spellings.items():
        options.setdefault(key, {"name": counts.most_common(1)[0][0]})
    if merged := [options[key]["name"] for key, counts in spellings.items() if len(counts) > 1]:
        parser.notes.append(f"{column.name}: spellings that differ in case became one option: {listing(merged, 5)}.")
    if column.type == "status" and any(map(is_empty, column.values)):
        # A row with no status gets the first one, which must not be whatever came first in the table.
        first = next(iter(options)) if given else fold(_NOT_STARTED)
        options = {first: {"name": _NOT_STARTED}} | options
        parser.notes.append(f'{column.name}: a status cannot be empty, so empty cells are "{options[first]["name"]}".')
    names = [option["name"] for option in options.values()]
    if not can_be_options(names):
        bad = next((name for name in names if not can_be_options([name])), None)
        why = f'holds "{shorten(bad)}"' if bad else f"has {len(names)} different values"
        raise InvalidInput(
            f"{column.name} {why}, but Notion takes at most {MAX_OPTIONS} options, of {MAX_NAME_LENGTH} characters "
            "and with no comma. Make it text."
        )
    return merged_options(column.name, column.type, [], {"options": list(options.values())})
