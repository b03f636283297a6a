"""Comparing a page with another page, or with a file."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Any, Self
from urllib.parse import quote

from pydantic import model_validator

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import LongRead, action, arg
from notion_tasks_mcp.calls.paging import page_of_lines
from notion_tasks_mcp.document.blocks import SUBPAGES, Block, block_count, walk
from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.drafting.file_content import file_text
from notion_tasks_mcp.editing.line_diff import unified_lines
from notion_tasks_mcp.editing.reconcile import references
from notion_tasks_mcp.editing.structure import without_repeated_heading
from notion_tasks_mcp.folders.front_matter import as_code_block, differing, front_matter, shown_values
from notion_tasks_mcp.folders.read_back import file_over
from notion_tasks_mcp.folders.written_back import without_own_files
from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.local.folder import given_path
from notion_tasks_mcp.markdown import to_markdown
from notion_tasks_mcp.notion.ahead import with_bodies_ahead
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.notion.uploads import file_name
from notion_tasks_mcp.notion.wikis import page_to_read
from notion_tasks_mcp.notion.workload import computed
from notion_tasks_mcp.result import Result

_FENCE = re.compile(r"[\s>]*(`{3,}|~{3,})[^`]*$")


class DiffPages(LongRead):
    pages: list[str] = arg("the two pages; one with file", min_length=1, max_length=2)
    file: str | None = arg("a markdown or HTML file under --files", default=None, also=("path", "filePath"))
    encoding: str | None = arg("of file; default: detected", default=None, also=("charset",))

    @model_validator(mode="after")
    def _two_sides(self) -> Self:
        if len(self.pages) + bool(self.file) != 2:
            raise ValueError("Give two pages, or one page and a file")
        return self


@dataclass
class _Side:
    name: str
    values: dict[str, Any]
    blocks: list[Block]


@action(example={"pages": ["Spec v1", "Spec v2"]}, also=("comparePages", "diff"))
async def diff_pages(ctx: Context, args: DiffPages) -> Result:
    """Compare two pages, or a page and a file, as a unified diff of their markdown."""
    pages = await with_bodies_ahead(ctx, args.pages, lambda: each(partial(page_to_read, ctx), args.pages))
    bodies = await each(lambda page: ctx.trees.whole(page.id), pages)
    sides = [
        _Side(page.title or "Untitled", await shown_values(ctx, page), body)
        for page, body in zip(pages, bodies, strict=True)
    ]
    notes: list[str] = []
    if args.file:
        text = await file_text(ctx, args.file, args.encoding, notes)
        sides.append(await _file_side(ctx, args.file, text, pages[0], sides[0], notes))
    elif sides[0].name == sides[1].name:
        for side, page in zip(sides, pages, strict=True):
            side.name += f" {compact(page.id)}"
    first, second = [await computed(block_count(side.blocks), _compared_lines, side) for side in sides]
    hunks = await computed(len(first) + len(second), unified_lines, first, second, context=1)
    lines = [f"--- {sides[0].name}", f"+++ {sides[1].name}", *hunks] if hunks else []
    is_partial = any(block.type in SUBPAGES or "hosted" in block.props for block in walk(bodies[0]))
    same = "No differences."
    if is_partial:
        same += " What subpages, databases and files hold was not compared."
    text = page_of_lines([*lines, *notes] if lines else [], args) or "\n".join([same, *notes])
    return Result(text, {"diff": "\n".join(lines), "same": not lines})


async def _file_side(ctx: Context, path: str, text: str, page: Page, shown: _Side, notes: list[str]) -> _Side:
    """The page as it would be if the file replaced its body. So a property that the file omits is no difference."""
    parsed = await file_over(ctx, path, text, shown.blocks, notes)
    known = references(shown.blocks)
    for block in walk(parsed.blocks):
        if block.ref in known:
            original = known[block.ref]
            block.id, block.file_url, block.props = original.id, original.file_url, original.props
    blocks = without_repeated_heading(parsed.blocks, shown.blocks, page.title, level=1)
    columns = {fold(name): name for name in shown.values}
    given = {columns.get(fold(key), key): value for key, value in parsed.front_matter.items()}
    changed = differing(without_own_files(page, given, shown.values), shown.values)
    titles = {key: changed.pop(key) for key in list(changed) if fold(key) == "title"}
    if homeless := {key: value for key, value in changed.items() if key not in shown.values}:
        blocks.insert(0, as_code_block(homeless))
    values = shown.values | {key: value for key, value in changed.items() if key in shown.values}
    if other_titles := {key: title for key, title in titles.items() if str(title) != page.title}:
        values = other_titles | values
        shown.values = dict.fromkeys(other_titles, page.title) | shown.values
    return _Side(path, values, blocks)


def _compared_lines(side: _Side) -> list[str]:
    """Without references, since a copy's blocks are others, and without blank lines, unless they are code."""
    for block in walk(side.blocks):
        if "path" in block.props:  # an upload is known only by its name
            block.file_url, block.props = quote(given_path(block.props["path"]).name), {"hosted": True}
    markdown = to_markdown(side.blocks, link=lambda b: file_name(b.file_url or "") if "hosted" in b.props else None)
    lines, fence = [], None
    for line in re.sub(r' ref="[0-9a-f]{8}"', "", front_matter(side.values) + markdown).split("\n"):
        if (found := _FENCE.match(line)) and fence in (None, found[1]):
            fence = None if fence else found[1]
        if fence or line.strip():
            lines.append(line)
    return lines
