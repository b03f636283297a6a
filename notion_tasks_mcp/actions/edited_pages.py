"""Which pages one editPage call covers, beyond those that it names."""

from notion_tasks_mcp.actions.selection import distinct
from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.changes.chosen_row import ChosenRow
from notion_tasks_mcp.changes.condition import Condition
from notion_tasks_mcp.changes.seen import Seen
from notion_tasks_mcp.changes.steps import Step
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.errors import InvalidInput, listing
from notion_tasks_mcp.notion.objects import Database, Page
from notion_tasks_mcp.query.hierarchy import MAX_DEPTH, Node, descend
from notion_tasks_mcp.query.selection import Where, rows_titled, select_rows

MAX_PAGES = 200


async def edited_rows(draft: Draft, database: str, titles: list[str], where: Where) -> list[Page]:
    session = draft.session
    source = await session.names.source(database)
    if where is None:
        return distinct(await rows_titled(session, source, titles, columns=None))
    draft.notes += session.notes  # such as that a linked database stands for more rows than it shows
    rows = await select_rows(session, source, where, columns=None, notes=draft.notes)
    if len(rows) > MAX_PAGES:
        raise InvalidInput(f"{len(rows):,} rows match, and one call edits at most {MAX_PAGES}. Narrow where.")
    draft.plan.condition = Condition(source.id, source.view_id, where if isinstance(where, str) else dict(where))
    return rows


def tie_to_row(steps: list[Step], row: Page, source_id: str) -> None:
    """The steps of one row are skipped together if it no longer matches when its turn comes."""
    if steps:
        steps[0].chosen_row = ChosenRow(row.id, source_id, Seen.of(row), later_steps=len(steps) - 1)


async def with_subpages(draft: Draft, pages: list[Page | Database]) -> list[Page]:
    tops = [Node.of(page) for page in pages]
    if await descend(draft.session, tops, depth=MAX_DEPTH, limit=MAX_PAGES, keep=True):
        raise InvalidInput(f"There are over {MAX_PAGES} pages below. Edit one branch at a time.")
    nodes = [node for top in tops for node, _ in top.all()]
    if databases := [f'"{node.title}"' for node in nodes if node.kind == "database" and not node.is_wiki]:
        draft.notes.append(f"The rows of these databases were left out: {listing(databases, 8)}.")
    if wikis := [f'"{node.title}"' for node in nodes if node.is_wiki]:
        draft.notes.append(f"The homes of these wikis were left out, but not their pages: {listing(wikis, 8)}.")
    page_ids = [node.id for node in nodes if node.kind != "database"]
    if not page_ids:
        raise InvalidInput(f"The wiki {pages[0].label} has no pages, and its home cannot be changed.")
    return distinct(await each(draft.session.names.page, page_ids))
