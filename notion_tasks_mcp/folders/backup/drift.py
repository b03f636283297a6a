"""Rows are read after their schema, so a property can be renamed, added, dropped or retyped in between."""

from urllib.parse import unquote

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.folders.backup.format import Record
from notion_tasks_mcp.folders.backup.gaps import Gaps
from notion_tasks_mcp.notion.objects import Page, Source
from notion_tasks_mcp.properties.values import cleared, is_filled_in
from notion_tasks_mcp.rows.visible_schema import whole_schema

DRIFTED = "Some values are not restored, as their property was changed while the backup was taken"


def fit_rows(source: Source, rows: list[Record], gaps: Gaps) -> None:
    """Gives each row just the writable properties of the schema, which are matched by id."""
    fields = [field for field in whole_schema(source).fields if field.traits.writable and field.type != "verification"]
    for row in rows:
        by_id = {unquote(value["id"]): value for value in Page(row.object).properties.values()}
        values: Json = {}
        for field in fields:
            value = by_id.pop(field.id, {})
            if value.get("type") != field.notion_type:
                gaps.add(DRIFTED, f"{field.name} of {source.label}")
                blank = {"id": field.id, "type": field.notion_type}
                value = blank | cleared(blank)
            values[field.name] = value
        for name, value in Page(row.object).properties.items():
            if unquote(value["id"]) in by_id and is_filled_in(value):
                gaps.add(DRIFTED, f"{name} of {source.label}")
        row.object["properties"] = values
