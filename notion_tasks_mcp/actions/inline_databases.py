"""The line in which getPage gives the properties of a database on the page, so that the next call can be a write."""

from collections.abc import Sequence

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.errors import counted
from notion_tasks_mcp.markdown.entities import read_note
from notion_tasks_mcp.notion.objects import Source
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.summary import schema_line
from notion_tasks_mcp.rows.views import unless_refused
from notion_tasks_mcp.rows.visible_schema import related_titles, schema_of, visible_title

# A page that only lists databases can have dozens, whose lines would crowd out its text.
MAX_DATABASES = 8


async def database_lines(session: Session, shown: Sequence[Block]) -> list[str]:
    ids = [str(block.id) for block in walk(shown, mirrors=False) if block.type == "child_database"]
    found = await each(lambda key: unless_refused(_lines(session, key)), ids[:MAX_DATABASES])
    lines = [line for own_lines in found for line in own_lines or ()]
    if len(ids) > MAX_DATABASES:
        lines.append(f"getDatabase shows the properties of {counted(len(ids) - MAX_DATABASES, 'more database')}")
    return list(map(read_note, lines))


async def _lines(session: Session, database_id: str) -> list[str]:
    database = await session.objects.database(database_id)
    sources = await session.objects.own_sources(database) if database else []
    return [await _line(session, source) for source in sources]


async def _line(session: Session, source: Source) -> str:
    schema = await schema_of(session, source)
    return f"{await visible_title(session, source)} has {schema_line(schema, await related_titles(session, schema))}"
