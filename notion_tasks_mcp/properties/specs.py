"""Reading what a caller asks of a database's properties, in any of the shapes that come to mind."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from notion_tasks_mcp.document.richtext import Json, utf16_length
from notion_tasks_mcp.errors import InvalidInput, did_you_mean, listing, shorten
from notion_tasks_mcp.properties.number_formats import FORMAT_TYPES, number_format
from notion_tasks_mcp.properties.property_types import PROPERTY_TYPES, traits_of
from notion_tasks_mcp.properties.schema import spellings, squashed
from notion_tasks_mcp.properties.values import as_list

MAX_DESCRIPTION = 280
_CREATABLE: dict[str, str] = {name: traits.spellings for name, traits in PROPERTY_TYPES.items() if traits.creatable}
_TYPES = spellings(_CREATABLE) | dict.fromkeys(FORMAT_TYPES, "number")
_KEYS = spellings(
    {
        "type": "kind",
        "name": "rename renameto newname",
        "remove": "delete drop",
        "description": "",
        "id": "",
        "options": "choices values addoptions",
        "removeOptions": "deleteoptions dropoptions",
        "renameOptions": "renameoption",
        "colors": "colours optioncolors optioncolours recolor recolour",
        "groups": "",
        "format": "numberformat currency",
        "prefix": "",
        "database": "databaseid datasource datasourceid target to relatedto relateddatabase",
        "twoWay": "reverse dual bidirectional reversename syncedpropertyname",
        "relation": "relationproperty relationpropertyname relationpropertyid",
        "property": "rollupproperty rolluppropertyname rolluppropertyid targetproperty",
        "function": "aggregate aggregation calculate",
        "expression": "",
    }
)


@dataclass
class PropertySpec:
    key: str
    """The property's name; for one that exists, its present name or its id."""
    type: str = ""
    name: str = ""
    """A new name."""
    remove: bool = False
    description: str | None = None
    """Empty clears it."""
    settings: Json = field(default_factory=dict)

    def type_for(self, present: str = "") -> str:
        """The type that it has, or that its settings imply, given the type that the property has now."""
        fitting = (kind for kind in (present, *_CREATABLE) if self.settings.keys() <= set(traits_of(kind).settings))
        kind = self.type or (next(fitting, present) if self.settings else present)
        allowed = traits_of(kind).settings
        if kind and (odd := [key for key in self.settings if key not in allowed]):
            takes = f" It takes {listing(allowed)}." if allowed else ""
            raise InvalidInput(f"{self.key}: a {kind} property has no {odd[0]}.{takes}")
        return kind


def read_specs(given: Mapping[str, Any] | list[Any]) -> list[PropertySpec]:
    if isinstance(given, Mapping):
        return [read_spec(_name(key), value) for key, value in given.items()]
    return [spec for item in given for spec in _listed(item)]


def _listed(item: Any) -> list[PropertySpec]:
    if isinstance(item, str):
        return [PropertySpec(_name(item), "rich_text")]
    if not isinstance(item, Mapping):
        raise InvalidInput('properties must be like {"Due": "date", "Size": ["S", "M"]}.')
    named = next((key for key in item if key in ("name", "Name") and len(item) > 1), None)
    if named is None or not isinstance(item[named], str):
        return read_specs(item)
    return [read_spec(_name(item[named]), {key: value for key, value in item.items() if key != named})]


def _name(given: Any) -> str:
    if not isinstance(given, str | int) or not str(given).strip():
        raise InvalidInput(f"A property needs a name, and {shorten(repr(given))} is none.")
    return str(given).strip()


def read_spec(key: str, given: Any) -> PropertySpec:
    if given is None:
        return PropertySpec(key, remove=True)
    if isinstance(given, list | tuple):
        return PropertySpec(key, settings={"options": list(given)})
    fields = _flattened(key, given if isinstance(given, Mapping) else {"type": given})
    spec = PropertySpec(key, name=_name(fields.pop("name")) if "name" in fields else "")
    if "type" in fields:
        word = squashed(str(fields["type"]))
        spec.type = _type(key, fields.pop("type"))
        if word in FORMAT_TYPES:
            fields.setdefault("format", word)
    if "description" in fields:
        spec.description = str(fields.pop("description") or "")
        if utf16_length(spec.description) > MAX_DESCRIPTION:
            raise InvalidInput(f"{key}: a description holds at most {MAX_DESCRIPTION} characters.")
    if "format" in fields:
        fields["format"] = number_format(key, fields["format"])
    spec.remove = fields.pop("remove", False) not in (False, None, "false")
    fields.pop("id", None)
    spec.settings = fields
    return spec


def _type(key: str, given: Any) -> str:
    if kind := _TYPES.get(squashed(str(given))):
        return kind
    raise InvalidInput(
        f'{key}: "{shorten(str(given), 30)}" is not a type that the API can create.'
        f"{did_you_mean(str(given), _CREATABLE)} Types: {', '.join(_CREATABLE)}. "
        'To rename, give {"name": "New"}.'
    )


def _flattened(key: str, given: Mapping[str, Any]) -> Json:
    """One level of canonical keys, out of Notion's nested shape too."""
    fields: Json = {}
    for word, value in given.items():
        kind = _TYPES.get(squashed(word))
        if kind and _is_type_key(word, kind, value, given):
            fields |= _inside(key, kind, value) | {"type": given.get("type", kind)}
        elif word in ("single_property", "dual_property"):
            named = value.get("synced_property_name") if isinstance(value, Mapping) else None
            fields["twoWay"] = named or word == "dual_property"
        elif word == "type" and value in ("single_property", "dual_property"):
            fields.setdefault("twoWay", value == "dual_property")
        elif name := _KEYS.get(squashed(word)):
            if word != "database_id" or "data_source_id" not in given:
                fields[name] = value
        else:
            known = dict.fromkeys(name for name in _KEYS.values() if name != "id")
            raise InvalidInput(
                f'{key}: unknown key "{shorten(word, 30)}".{did_you_mean(word, known)} Keys: {", ".join(known)}.'
            )
    return fields


def _is_type_key(word: str, kind: str, value: Any, given: Mapping[str, Any]) -> bool:
    if squashed(word) not in _KEYS or isinstance(value, Mapping):
        return True
    of_a_rollup = {"property", "function"} & {_KEYS.get(squashed(other)) for other in given}
    return kind == "relation" and not of_a_rollup and squashed(str(given.get("type", kind))) == kind


def _inside(key: str, kind: str, value: Any) -> Json:
    if isinstance(value, Mapping):
        return _flattened(key, value)
    if value is None or value is True:
        return {}
    traits = traits_of(kind)
    if not traits.settings or kind == "rollup":
        raise InvalidInput(f'{key}: give its type as {{"type": "{kind}"}}, and a new name as {{"name": "New"}}.')
    return {traits.settings[0]: as_list(value) if traits.has_options else value}
