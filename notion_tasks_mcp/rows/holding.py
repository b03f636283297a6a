"""Finding the rows that hold a value in one property."""

from collections.abc import Collection
from contextlib import aclosing

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.filters import MAX_CONDITIONS
from notion_tasks_mcp.properties.schema import Field
from notion_tasks_mcp.properties.values import as_list, plain_value


async def rows_holding(
    session: Session, source_id: str, field: Field, limit: int, options: Collection[str] = ()
) -> list[Page]:
    """The first rows that have a value of their own in the property, or one of those options."""
    if not (field.traits.writable or field.type == "unique_id"):
        return []
    wanted = set(options)
    if field.type == "status" and not options:  # every row has the first status until it is given another
        wanted = set(field.options[1:])
    found: list[Page] = []
    async with aclosing(
        session.content.rows(source_id, ["title", field.id]).batches(_filter(field, wanted))
    ) as batches:
        async for rows in batches:
            found += (Page(row) for row in rows if _holds(field, row, wanted))
            if len(found) >= limit:
                break
    return found[:limit]


def _filter(field: Field, options: set[str]) -> Json | None:
    if not field.traits.operators:
        return None
    tests: list[Json] = [{"equals": True} if field.kind == "bool" else {"is_not_empty": True}]
    if 0 < len(options) < MAX_CONDITIONS:
        tests = [{"contains" if field.is_list else "equals": name} for name in sorted(options)]
    return {"or": [{"property": field.id, field.type: test} for test in tests]}


def _holds(field: Field, row: Json, options: set[str]) -> bool:
    held = as_list(plain_value(field.of(row), {}))
    if options or field.type == "status":
        return not options.isdisjoint(held)
    return any(value is not False for value in held)
