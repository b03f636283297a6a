"""The relations of a table that Notion exported, made relations again where their rows can still be reached."""

from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.errors import shorten
from notion_tasks_mcp.ids import parse_id
from notion_tasks_mcp.notion.objects import Source
from notion_tasks_mcp.properties.definitions import relation_settings
from notion_tasks_mcp.rows.titles import Titles
from notion_tasks_mcp.tables.columns import Column

_PAGES_TRIED = 3


async def restore_relation(draft: Draft, column: Column) -> None:
    """For a column with `links`. Unless every one of them can be a relation, it stays text that links to them."""
    titles = {link.id: link.title for links in column.links for link in links}
    source = await _source_of_any(draft, list(titles)[:_PAGES_TRIED])
    if source is None:
        draft.notes.append(f"{column.name} is text with links, since they lead to no database that can be reached.")
        return
    found = await Titles(draft.session, source.id).matches(list(titles), closely=False)
    if missing := [title for key, title in titles.items() if not found[key]]:
        draft.notes.append(f'{column.name} is text with links, since "{shorten(missing[0])}" is not in {source.label}.')
        return
    column.type, column.config = "relation", relation_settings(source.id, None)
    column.values = [[link.id for link in links] for links in column.links]
    draft.notes.append(f"{column.name} is a relation to {source.label}.")


async def _source_of_any(draft: Draft, page_ids: list[str]) -> Source | None:
    for page_id in page_ids:
        page = await draft.session.objects.page(str(parse_id(page_id)))
        source = await draft.session.objects.source_of(page) if page and not page.in_trash else None
        if source and await draft.session.reach.holds(source):
            return source
    return None
