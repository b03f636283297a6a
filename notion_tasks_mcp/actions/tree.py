"""Listing the tree of pages."""

from collections import Counter
from typing import Any

from notion_tasks_mcp.actions.finding import NOTHING_SHARED
from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import LongRead, action, arg
from notion_tasks_mcp.calls.paging import page_of_lines
from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.errors import counted, shorten
from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.notion.mirroring.survey import Survey
from notion_tasks_mcp.query.hierarchy import MAX_DEPTH, MAX_PAGES_READ, Node, descend, top_level
from notion_tasks_mcp.result import Result


class GetTree(LongRead):
    page: str | None = arg("default: everything shared", default=None, also=("under", "root", "parent"))
    depth: int = arg("levels to list", default=3, ge=0, le=MAX_DEPTH, also=("maxDepth", "levels"))
    ids: bool = arg("show ids; repeated titles always do", default=False, also=("includeIds", "showIds"))


@action(example={"page": "Wiki", "depth": 2}, listed="getTree(page?)", also=("listPages", "listChildren"))
async def get_tree(ctx: Context, args: GetTree) -> Result:
    """List pages and databases as a nested list."""
    survey = Survey(ctx)
    tops = [Node.of(await ctx.names.find(args.page))] if args.page else await top_level(ctx)
    unread = await descend(ctx, tops, depth=args.depth, limit=MAX_PAGES_READ, survey=survey)
    ctx.notes += survey.notes
    entries = [entry for top in tops for entry in top.all()]
    titles = Counter(fold(node.title) for node, _ in entries)
    lines = []
    for node, above in entries:
        show_id = args.ids or not node.title or titles[fold(node.title)] > 1
        kind = " (database)" if node.kind == "database" else ""
        shown_id = f" {compact(node.id)}" if show_id else ""
        lines.append(f"{'  ' * len(above)}- {shorten(node.title, 200) or 'Untitled'}{kind}{shown_id}")
    if unread:
        lines.append(f"{counted(unread, 'page')} went unopened; name one as page.")
    elif any(node.kind == "page" and not node.opened for node, _ in entries):
        lines.append(f"Pages at depth {args.depth} were not opened.")
    text = page_of_lines(lines, args) if entries else NOTHING_SHARED
    return Result(text, {"tree": [_as_data(top) for top in tops]})


def _as_data(node: Node) -> dict[str, Any]:
    return {"id": node.id, "title": node.title, "type": node.kind, "children": list(map(_as_data, node.children))}
