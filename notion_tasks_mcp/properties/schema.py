"""A data source's properties, and finding them by the names that callers use."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from notion_tasks_mcp.document.richtext import Json, fold
from notion_tasks_mcp.errors import InvalidInput, NotAllowed, did_you_mean, listing, shorten
from notion_tasks_mcp.properties.property_types import PROPERTY_TYPES, Kind, PropertyType, TypeName, type_named

_LIST_ROLLUPS = ("show_original", "show_unique")
_DATE_ROLLUPS = ("earliest_date", "latest_date", "date_range")
_FORMULA_INPUT = re.compile(r'prop\(\s*"((?:[^"\\]|\\.)*)"\s*\)|block_property:(.+?):[0-9a-f]{8}-')


@dataclass(frozen=True)
class Field:
    """A property; or, with no `id`, a fact that every page has, such as its creation time."""

    name: str
    notion_type: str
    """Its type as Notion spells it, for messages and as a key of JSON. Decisions go by `type` or `traits`."""
    id: str = ""
    config: Json = field(default_factory=dict, compare=False)

    @cached_property
    def type(self) -> TypeName:
        return type_named(self.notion_type)

    @cached_property
    def traits(self) -> PropertyType:
        return PROPERTY_TYPES[self.type]

    @property
    def kind(self) -> Kind:
        """How its values, or the items of its lists, compare."""
        return "date" if self.config.get("function") in _DATE_ROLLUPS else self.traits.kind

    @property
    def is_list(self) -> bool:
        return self.traits.is_list or self.config.get("function") in _LIST_ROLLUPS

    @property
    def holds_ids(self) -> bool:
        return self.traits.holds_ids

    @property
    def is_percent(self) -> bool:
        return self.config.get("format") == "percent"

    @property
    def subject(self) -> Json:
        """How a filter or a sort names it. Empty for the facts of a page that Notion cannot filter by."""
        if self.id:
            return {"property": self.id}
        return {"timestamp": self.type} if self.traits.shape == "timestamp" else {}

    @property
    def options(self) -> list[str]:
        return [option["name"] for option in self.config.get("options") or ()]

    @property
    def groups(self) -> dict[str, list[str]]:
        """A status's options, by group."""
        names = {option.get("id"): option["name"] for option in self.config.get("options") or ()}
        groups = self.config.get("groups") or ()
        return {group["name"]: [names[key] for key in group["option_ids"] if key in names] for group in groups}

    @property
    def target(self) -> str | None:
        """The data source that a relation points to."""
        return self.config.get("data_source_id")

    def option_named(self, name: str) -> str | None:
        options, wanted = self.options, fold(name)
        return name if name in options else next((option for option in options if fold(option) == wanted), None)

    def no_such_option(self, name: str) -> str:
        options = listing(map(shorten, self.options)) or "none"
        return f'{self.name} has no option "{shorten(name)}".{did_you_mean(name, self.options)} Options: {options}.'

    def of(self, page: Mapping[str, Any]) -> Json:
        """Its value in a page, in the shape of a property."""
        if not self.id:
            return {"type": self.notion_type, self.notion_type: page.get(self.notion_type)}
        return (page.get("properties") or {}).get(self.name) or {"type": self.notion_type}


PAGE_ID = Field("id", "id")
CREATED = Field("created_time", "created_time")
_PAGE_FACTS = {
    spelling: fact
    for fact, spellings in {
        PAGE_ID: "id pageid rowid",
        Field("url", "url"): "url pageurl",
        CREATED: "createdtime created createdat",
        Field("last_edited_time", "last_edited_time"): "lasteditedtime lastedited editedtime edited updatedat",
        Field("created_by", "created_by"): "createdby",
        Field("last_edited_by", "last_edited_by"): "lasteditedby editedby",
    }.items()
    for spelling in spellings.split()
}


@dataclass(frozen=True, eq=False)
class Schema:
    id: str
    title: str
    fields: tuple[Field, ...]
    """The title first."""
    hidden: tuple[Field, ...] = ()
    """Those that draw on data outside the root."""
    view_id: str | None = None

    @classmethod
    def of(cls, source_id: str, title: str, properties: Mapping[str, Json]) -> "Schema":
        fields = [
            Field(name, raw["type"], unquote(raw.get("id") or name), _config(raw)) for name, raw in properties.items()
        ]
        return cls(source_id, title or "Untitled", tuple(sorted(fields, key=lambda each: each.type != "title")))

    @property
    def key(self) -> str:
        """The same for two schemas that stand for the same rows."""
        return f"{self.id} {self.view_id}"

    @property
    def rows_are_pages(self) -> bool:
        return True

    @property
    def title_field(self) -> Field:
        return self.fields[0]

    @property
    def columns(self) -> list[Field]:
        """What `*` stands for. A button has no value."""
        return [each for each in self.fields if each.type != "button"]

    def hiding(self, hidden: list[Field]) -> "Schema":
        return replace(self, fields=tuple(each for each in self.fields if each not in hidden), hidden=tuple(hidden))

    @cached_property
    def _by_name(self) -> dict[str, Field]:
        return {each.name: each for each in (*self.fields, *self.hidden)}

    def find(self, name: str) -> Field | None:
        """A property by name or id; `title` names the title, whatever it is called."""
        real = name if name in self._by_name else best_name(name, self._by_name)
        found = self._by_name[real] if real is not None else self.by_id(name) or self.by_id(name.lower())
        if found in self.hidden:
            raise NotAllowed(f"{name} draws on data outside the page that this server is confined to (--root).")
        return found

    def by_id(self, property_id: str) -> Field | None:
        return next((each for each in self._by_name.values() if each.id in (property_id, unquote(property_id))), None)

    def column(self, name: str) -> Field | None:
        """A property, or else a fact of the page. `_id` and `_url` are the page's even beside an ID or URL."""
        if name in ("_id", "_url") and name not in self._by_name:
            return _PAGE_FACTS[name[1:]]
        return self.find(name) or _PAGE_FACTS.get(squashed(name))

    def require(self, name: str) -> Field:
        if found := self.find(name):
            return found
        names = [each.name for each in self.fields]
        raise InvalidInput(
            f'"{shorten(self.title)}" has no property "{shorten(name)}".{did_you_mean(name, names)} '
            f"Properties: {listing(names, 30)}."
        )

    def inputs(self, computed: Field) -> list[Field]:
        """The properties of the same row that a formula or rollup is computed from, at any remove."""
        found = [computed]
        for each in found:
            found += [used for used in dict.fromkeys(self._direct_inputs(each)) if used and used not in found]
        return found[1:]

    def _direct_inputs(self, each: Field) -> list[Field | None]:
        if each.type == "rollup":
            by_id = self.by_id(each.config.get("relation_property_id") or "")
            return [by_id or self._by_name.get(each.config.get("relation_property_name", ""))]
        found = _FORMULA_INPUT.findall(each.config.get("expression") or "")
        return [self.by_id(key) if key else self._by_name.get(re.sub(r"\\(.)", r"\1", name)) for name, key in found]


def _config(raw: Json) -> Json:
    config = raw.get(raw["type"])
    return config if isinstance(config, dict) else {}


def squashed(name: str) -> str:
    """Only letters and digits, so that `due_date` finds "📅 Due date"."""
    return re.sub(r"[\W_]+", "", fold(name))


def spellings(others: Mapping[str, str]) -> dict[str, str]:
    """From each word, squashed, to the name that it is listed under."""
    return {squashed(word): name for name, words in others.items() for word in (name, *words.split())}


def best_name(name: str, names: Iterable[str]) -> str | None:
    """The one of `names` that is meant: spelt the same, or else the only one that differs in case or separators."""
    every = list(names)
    if name in every:
        return name
    wanted = fold(name)
    matches = [each for each in every if fold(each) == wanted]
    if not matches and re.fullmatch(r"[\w ]+", name) and (wanted := squashed(name)):
        matches = [each for each in every if squashed(each) == wanted]
    return matches[0] if len(matches) == 1 else None
