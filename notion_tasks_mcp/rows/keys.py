"""The keys by which an upsert tells that a row is there already."""

from collections.abc import Iterable
from typing import Any

from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.properties.dates import instant
from notion_tasks_mcp.properties.values import as_list, plain_value, type_of


def key_text(kind: str, value: Any) -> str:
    """A plain value of that property type, in the form in which keys are compared."""
    if kind == "date" and value and "T" in value:
        return "/".join(str(instant(end)) for end in value.split("/"))
    if kind == "unique_id":
        return cell_text(value).rpartition("-")[2].strip()
    return ",".join(sorted(fold(cell_text(item)) for item in as_list(value)))


def key_of(row: Page, names: Iterable[str]) -> dict[str, str]:
    values = {name: row.properties[name] for name in names if name in row.properties}
    return {name: key_text(type_of(value), plain_value(value, {})) for name, value in values.items()}
