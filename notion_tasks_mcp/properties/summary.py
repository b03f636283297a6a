"""A schema in words: a line for each property in getDatabase, and one for all of them beside a page or rows."""

from collections.abc import Mapping, Sequence

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import listing, shorten
from notion_tasks_mcp.properties.cells import join_items
from notion_tasks_mcp.properties.definitions import reverse_name
from notion_tasks_mcp.properties.formulas import shown_formula
from notion_tasks_mcp.properties.property_types import Shape, traits_of
from notion_tasks_mcp.properties.schema import Field, Schema
from notion_tasks_mcp.properties.values import as_list

_LONGEST_FORMULA = 200
PROPERTIES_IN_A_LINE = 30
_OPTIONS_IN_A_LINE = 15
# A value of these shapes shows what kind of property holds it.
_EVIDENT_SHAPES: tuple[Shape, ...] = ("text", "string", "number", "checkbox", "date")


def property_data(schema: Schema, field: Field, targets: Mapping[str, str]) -> Json:
    """`targets` names the related data sources, by id."""
    config = field.config
    details = {
        "options": field.options if field.traits.has_options else None,
        "groups": field.groups or None,
        "colors": _colors(field) or None,
        "format": config.get("format") if config.get("format") != "number" else None,
        "prefix": config.get("prefix"),
        "database": targets.get(field.target or ""),
        "reverse": reverse_name(config),
        "expression": shown_formula(config.get("expression") or "", schema) or None,
        "function": config.get("function"),
        "relation": config.get("relation_property_name"),
        "property": config.get("rollup_property_name"),
    }
    return {"type": field.notion_type} | {key: value for key, value in details.items() if value is not None}


def _colors(field: Field) -> dict[str, str]:
    """Of the options that have one."""
    options = field.config.get("options") or ()
    return {option["name"]: option["color"] for option in options if option.get("color", "default") != "default"}


def property_line(name: str, data: Json, description: str | None) -> str:
    kind, detail = data["type"], ""
    if "options" in data:
        detail = "; ".join(with_colors(options, data.get("colors", {})) for options in _grouped(data))
    elif "database" in data:
        detail = f"to {data['database']}" + (f", two-way with {data['reverse']}" if "reverse" in data else "")
    elif "function" in data:
        detail = f"{data['function']} of {data.get('relation')}.{data.get('property')}"
    else:
        detail = shorten(data.get("expression") or data.get("format") or data.get("prefix") or "", _LONGEST_FORMULA)
    access = "" if traits_of(kind).writable else ", read-only"
    line = f"- {name}: {kind}{access} ({detail})" if detail else f"- {name}: {kind}{access}"
    return f"{line}. {shorten(description, 280)}" if description else line


def _grouped(data: Json) -> list[list[str]]:
    groups = [options for options in data.get("groups", {}).values() if options]
    return groups if sum(map(len, groups)) == len(data["options"]) else [data["options"]]


def with_colors(options: list[str], colors: Mapping[str, str]) -> str:
    return join_items([f"{option} [{colors[option]}]" if option in colors else option for option in options])


def schema_line(schema: Schema, targets: Mapping[str, str]) -> str:
    """Such as `Name: title; Size: select (S, M); Project: relation (Projects)`."""

    def words(field: Field) -> str:
        detail = targets.get(field.target or "") or _some_options(field.options)
        return f"{field.name}: {field.notion_type} ({detail})" if detail else f"{field.name}: {field.notion_type}"

    return listing(map(words, schema.columns), PROPERTIES_IN_A_LINE, "; ")


def unseen_in_cells(field: Field, cells: Sequence[object], *, with_type: bool) -> str | None:
    """What a write to the property needs to know, and these values of it do not show."""
    used = {str(item) for cell in cells for item in as_list(cell) if item != ""}
    unused = [option for option in field.options if option not in used]
    is_empty = not used
    is_evident = field.type == "title" or (field.traits.shape in _EVIDENT_SHAPES and not is_empty)
    if unused:
        return f"{field.name}: {field.notion_type} ({'' if is_empty else 'also '}{_some_options(unused)})"
    return f"{field.name}: {field.notion_type}" if with_type and not is_evident else None


def _some_options(options: Sequence[str]) -> str:
    return listing((join_items([shorten(option, 40)]) for option in options), _OPTIONS_IN_A_LINE)
