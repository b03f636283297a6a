"""Finding the rows that hold a value in one property."""

from collections.abc import Collection, Sequence
from contextlib import aclosing

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.notion.content import LiveContent
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.filters import MAX_CONDITIONS
from notion_tasks_mcp.properties.schema import Field
from notion_tasks_mcp.properties.values import as_list, plain_value


async def rows_holding(
    session: Session, source_id: str, field: Field, limit: int | None, options: Collection[str] = ()
) -> list[Page]:
    """The first rows, or all, that have a value of their own in the property, or one of those options.

    Archived rows count, since they lose their values with the others.
    """
    if not (field.traits.writable or field.type == "unique_id"):
        return []
    found: list[Page] = []
    reader = LiveContent(session.api).rows_and_archive(source_id, ["title", field.id], "included")
    async with aclosing(reader.batches(_filter(field, _wanted(field, options)))) as batches:
        async for rows in batches:
            found += (row for row in map(Page, rows) if holds_a_value(field, row, options))
            if limit and len(found) >= limit:
                return found[:limit]
    if not reader.complete:
        raise InvalidInput(f"Notion will not list every row that holds a value of {field.name}, so it must stay.")
    return found


async def rows_linking(session: Session, source_id: str, relation: Field, page_ids: Sequence[str]) -> list[Page]:
    """The rows, archived ones too, whose relation holds any of those pages."""
    found: dict[str, Page] = {}
    for start in range(0, len(page_ids), MAX_CONDITIONS - 1):
        some = page_ids[start : start + MAX_CONDITIONS - 1]
        tests = [{"property": relation.id, "relation": {"contains": page_id}} for page_id in some]
        reader = LiveContent(session.api).rows_and_archive(source_id, ["title", relation.id], "included")
        async for rows in reader.batches({"or": tests}):
            found |= {row["id"]: Page(row) for row in rows}
        if not reader.complete:
            raise InvalidInput(f"Notion will not list every row that links to it through {relation.name}.")
    return list(found.values())


def holds_a_value(field: Field, row: Page, options: Collection[str] = ()) -> bool:
    held = as_list(plain_value(row.value(field), {}))
    if options or field.type == "status":
        return not _wanted(field, options).isdisjoint(held)
    return any(value is not False for value in held)


def _wanted(field: Field, options: Collection[str]) -> set[str]:
    is_any_status = field.type == "status" and not options  # every row has the first status until it is given another
    return set(field.options[1:] if is_any_status else options)


def _filter(field: Field, options: set[str]) -> Json | None:
    if not field.traits.operators:
        return None
    tests: list[Json] = [{"equals": True} if field.kind == "bool" else {"is_not_empty": True}]
    if 0 < len(options) < MAX_CONDITIONS:
        tests = [{"contains" if field.is_list else "equals": name} for name in sorted(options)]
    return {"or": [{"property": field.id, field.type: test} for test in tests]}
