"""The markdown that a caller writes, with its queries run, its mentions looked up and its files uploaded."""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from anyio.to_thread import run_sync

from notion_tasks_mcp.api.concurrency import each, together
from notion_tasks_mcp.document.blocks import Block, holders, walk
from notion_tasks_mcp.document.data_urls import is_data_url
from notion_tasks_mcp.document.richtext import Mention, RichText, Span, merged, rich
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.drafting.linked_views import look_up_views
from notion_tasks_mcp.drafting.templates.queries import first_lines, whole_result
from notion_tasks_mcp.errors import InvalidInput, NotFound, shorten
from notion_tasks_mcp.ids import is_short_ref
from notion_tasks_mcp.markdown import Parsed, parse_html, parse_markdown
from notion_tasks_mcp.markdown.files.leftovers import hints_on_file_syntax
from notion_tasks_mcp.notion.objects import ObjectKind, Page
from notion_tasks_mcp.notion.people import People
from notion_tasks_mcp.notion.reach import HIDDEN_TITLE, outside
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.notion.workload import computed, in_turns
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.query.running import source_called
from notion_tasks_mcp.sql.bounded import BoundedSql

T = TypeVar("T")

CUT_MARK = "[Cut here:"
MAX_CHARS_ON_LOOP = 100_000
MAX_LINES_ON_LOOP = 4000
QUERIES_AHEAD = 8
_CUT_LINE = re.compile(rf"^{re.escape(CUT_MARK)} .*\bcursor\b", re.MULTILINE)

_LINKING_SETTINGS: dict[str, ObjectKind] = {"synced_from": "block", "page_id": "page", "database_id": "database"}


async def read_content(draft: Draft, text: str, *, html: bool = False) -> Parsed:
    parsed = await parse_content(text, html=html)
    draft.notes += parsed.warnings
    if not html:
        draft.notes += await computed(len(parsed.blocks), hints_on_file_syntax, parsed.blocks, text)
    return parsed


def refuse_cut_read(text: str) -> None:
    if _CUT_LINE.search(text):
        raise InvalidInput(
            "The markdown holds the marker of a read that was cut, so it is only part of a page and would drop "
            "the rest. Edit by section, block or find instead."
        )


async def parse_content(text: str, *, html: bool = False) -> Parsed:
    refuse_cut_read(text)
    parse = parse_html if html else parse_markdown
    is_long = len(text) > MAX_CHARS_ON_LOOP or text.count("\n") > MAX_LINES_ON_LOOP
    return await run_sync(parse, text) if is_long else parse(text)


async def run_queries(draft: Draft, blocks: list[Block]) -> None:
    """Replace each `{{select …}}` by its result. The cells are plain text, so nothing in them is expanded."""
    for holder in holders(blocks):
        for index in reversed([i for i, child in enumerate(holder.children) if child.type == "query"]):
            holder.children[index : index + 1] = await _query_result(draft, holder.children[index].props["sql"])


async def with_tables_ahead(session: Session, blocks: list[Block], find: Callable[[], Awaitable[T]]) -> T:
    """What `find` gives. Meanwhile the databases that the blocks' queries name are looked up, for `run_queries`."""

    async def look_up_table(name: str) -> None:
        with suppress(InvalidInput):  # the query says what is wrong when its turn comes
            await source_called(session, name)

    names: list[str] = []
    for block in islice((block for block in walk(blocks) if block.type == "query"), QUERIES_AHEAD):
        with suppress(InvalidInput):
            names += filter(None, await BoundedSql(session.shared).table_names(block.props["sql"]))
    found, _ = await together(find, lambda: each(look_up_table, dict.fromkeys(names)))
    return found


async def _query_result(draft: Draft, sql: str) -> list[Block]:
    table = await whole_result(draft.session, sql)
    draft.notes += table.notes
    rows = [tuple(rich(cell_text(value)) for value in row) for row in table.rows]
    draft.plan.data.setdefault("queries", []).append({"sql": sql, "rows": len(rows)})
    draft.notes += first_lines([" | ".join(map(cell_text, row)) for row in table.rows])
    if not rows:
        draft.notes.append(f'No rows matched "{shorten(sql)}".')
    if len(table.columns) == 1:
        return [Block("bulleted_list_item", cells[0]) for cells in rows]
    children = [Block("table_row", cells=cells) for cells in [tuple(map(rich, table.columns)), *rows]]
    return [Block("table", props={"table_width": len(table.columns), "has_column_header": True}, children=children)]


async def look_up(draft: Draft, blocks: list[Block]) -> None:
    """Resolve mentions and views given by name, and refuse any link into Notion that leaves the root."""
    await look_up_views(draft, blocks)
    async for block in in_turns(walk(blocks, mirrors=False)):
        block.set_texts([await looked_up(draft, text) for text in block.texts()])
        if block.type == "link_to_page":
            await _follow_ref(draft, block)
        if block.id is None and draft.session.reach.confined:
            for key, kind in _LINKING_SETTINGS.items():
                if key in block.props and not await draft.session.reach.holds_id(kind, block.props[key]):
                    raise outside(block.props[key])


async def _follow_ref(draft: Draft, link: Block) -> None:
    for ref in filter(is_short_ref, map(str, list(link.props.values()))):
        item = await draft.session.names.find(ref)
        link.props = {f"{item.noun}_id": item.page_or_database_id}


async def looked_up(draft: Draft, text: RichText) -> RichText:
    if not any(span.mention for span in text):
        return text
    # A mention that was on the page already shows a hidden title, and may stay.
    given = tuple(span for span in text if span.mention and span.mention.value and span.text != HIDDEN_TITLE)
    for item_id in await draft.session.reach.outside_mentions([given]):
        raise outside(item_id)
    return tuple([await _named(draft, span) if span.mention and not span.mention.value else span for span in text])


async def _named(draft: Draft, span: Span) -> Span:
    assert span.mention
    if span.mention.kind == "user":
        return replace(span, mention=Mention("user", await People(draft.session).find(span.text.removeprefix("@"))))
    if span.mention.kind not in ("page", "database"):
        return span
    try:
        item = await draft.session.names.find(span.text, prefer=span.mention.kind)
    except NotFound:
        if person := await People(draft.session).called(span.text):  # the @ before a name is often left out
            return replace(span, text=f"@{span.text}", mention=Mention("user", person))
        raise
    return replace(span, mention=Mention("page" if isinstance(item, Page) else "database", item.page_or_database_id))


async def upload_local_files(draft: Draft, blocks: list[Block]) -> None:
    """A file that cannot be had or sent becomes text, and is named. Only a path outside the folder is refused."""
    uploaded: dict[str, str] = {}
    for block in walk(blocks):
        if (path := block.props.pop("path", None)) is None:
            continue
        try:
            block.props["upload"] = uploaded[path] = uploaded.get(path) or await _upload(draft, path)
        except NotFound:
            media_as_text(block, path, "there is no such file", draft.notes)
        except InvalidInput as error:
            media_as_text(block, path, str(error).rstrip("."), draft.notes)


async def _upload(draft: Draft, path: str) -> str:
    if is_data_url(path):
        return await draft.uploads.embedded(path)
    if not draft.session.settings.files:
        raise InvalidInput("local files are off (see --files)")
    return await draft.uploads.local(path)


def media_as_text(block: Block, path: str, why: str, notes: list[str]) -> None:
    if is_data_url(path):
        path = path.partition(",")[0]
    notes.append(f'The {block.type} "{shorten(path)}" is written as text: {why}.')
    label = (*block.caption, Span(f" ({path})")) if block.caption else rich(path)
    block.type, block.text, block.caption, block.props = "paragraph", merged(label), (), {}
