"""Reading pages."""

import re
from functools import partial
from typing import Any

from notion_tasks_mcp.actions.after_reading import note_read
from notion_tasks_mcp.actions.inline_databases import database_lines
from notion_tasks_mcp.api.concurrency import each, together
from notion_tasks_mcp.api.door import REQUESTS_IN_FLIGHT
from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import LongRead, action, arg
from notion_tasks_mcp.document.blocks import Block, block_count, short_ref
from notion_tasks_mcp.document.identity import subpages_in
from notion_tasks_mcp.document.richtext import rich
from notion_tasks_mcp.drafting.content import CUT_MARK
from notion_tasks_mcp.editing.places import Stretch, ambiguous, headings
from notion_tasks_mcp.errors import InvalidInput, counted, listing, shorten
from notion_tasks_mcp.folders.front_matter import front_matter, shown_values
from notion_tasks_mcp.markdown import to_markdown
from notion_tasks_mcp.notion.ahead import with_bodies_ahead
from notion_tasks_mcp.notion.excerpts import Excerpt, Position, fill_layout, read_excerpt, sections_named
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.notion.wikis import Home, home_blocks, page_to_read, top_pages
from notion_tasks_mcp.notion.workload import computed
from notion_tasks_mcp.result import Result
from notion_tasks_mcp.rows.linked_views import show_views

MAX_PAGES = 100
HEADINGS_SHOWN = 60
LEAST_ROOM = 100
_WIKI_NOTE = "[This is the home of a wiki. getTree lists its pages, and queryDatabase their properties.]"
_CURSOR = re.compile(r"(\d{1,3})(?:\.([0-9a-f]{8})(?:\.(\d{1,9}))?)?")


class GetPage(LongRead):
    page: list[str] = arg(
        'one or several; "Parent/*" is its subpages',
        min_length=1,
        max_length=MAX_PAGES,
        also=("id", "url", "title", "name"),
    )
    section: str | None = arg("only what is under this heading", default=None, also=("heading",))
    outline: bool = arg("only the headings", default=False, also=("headings",))
    ids: bool = arg("show the ids of the page and its blocks", default=False, also=("includeIds", "blockIds"))


@action(
    example={"page": "Projects/Launch plan", "section": "Risks"},
    listed="getPage(pages,section?)",
    also=("readPage", "getPages", "read", "fetch", "getPageContent", "retrievePage"),
)
async def get_page(ctx: Context, args: GetPage) -> Result:
    """Read a page as markdown, with a row's properties.

    A tag with a ref stands for a file, subpage or other block that markdown cannot hold: keep it when writing back.
    """
    moment = ctx.runner.call.caller.reads.moment
    sure_to_be_shown = [] if args.cursor else args.page[:1]
    found = await with_bodies_ahead(ctx, sure_to_be_shown, lambda: each(partial(pages_named, ctx), args.page))
    pages = [page for named in found for page in named]
    first, position = _read_cursor(args.cursor, len(pages))
    parts: list[str] = []
    records: list[dict[str, Any]] = []
    shown = []
    room, cursor = args.max_chars, None
    read_up_to = first + 1
    for number, page in enumerate(pages[first:], first):
        if parts and room < LEAST_ROOM and not cursor:
            cursor = str(number)
            parts.append(f'{CUT_MARK} {counted(len(pages) - number, "more page")}. Continue with cursor "{cursor}".]')
        if cursor and not ctx.all_data:
            break
        if number == read_up_to:
            moment = ctx.runner.call.caller.reads.moment
            count = REQUESTS_IN_FLIGHT if ctx.all_data else _likely_to_fit(number - first, room, args.max_chars)
            await each(ctx.trees.read_ahead, [coming.id for coming in pages[number : number + count]])
            read_up_to += count
        asked, values = await together(partial(_blocks_asked_for, ctx, page, args), partial(shown_values, ctx, page))
        blocks = asked.blocks
        shows_head = not (args.section or args.outline) and (ctx.all_data or position is None)
        excerpt = None
        if not cursor:
            head = "" if position else await _head(ctx, page, {} if args.section or args.outline else values, args.ids)
            excerpt = await _excerpt(ctx, blocks, position, max(room - len(head), LEAST_ROOM), ids=args.ids)
            parts.append("\n\n".join(filter(None, [head, excerpt.text.strip("\n")])))
            if lines := await database_lines(ctx, excerpt.shown):
                parts[-1] += "\n\n" + "\n".join(lines)
            if isinstance(page, Home) and not excerpt.next:
                parts.append(_WIKI_NOTE)
            for subpage in subpages_in(blocks):
                ctx.shared.shown_refs.put(short_ref(str(subpage.id)), str(subpage.id))
            room, position = room - len(parts[-1]), None
            if excerpt.next:
                offset = f".{excerpt.next.offset}" if excerpt.next.offset else ""
                cursor = f"{number}.{excerpt.next.ref}{offset}"
                parts.append(_marker(excerpt, cursor, len(pages) - number - 1))
        if ctx.all_data:
            await ctx.trees.fill(blocks)
            await show_views(ctx, blocks)
            record = {"id": page.id, "title": page.title, "url": page.url, "properties": values}
            records.append(
                record | {"markdown": await computed(block_count(blocks), to_markdown, blocks, ids=args.ids)}
            )
        if not args.outline:  # a program is given all of it, however the text was cut
            shown.append((page, asked, None if ctx.all_data else excerpt, values if shows_head else None, moment))
    for part in shown:  # only now, since a call that fails on a later page shows nothing
        await note_read(ctx, *part)
    return Result("\n\n".join(parts), (records[0] if len(records) == 1 else {}) | {"pages": records, "cursor": cursor})


async def _excerpt(ctx: Context, blocks: list[Block], start: Position | None, room: int, *, ids: bool) -> Excerpt:
    excerpt = await read_excerpt(ctx.trees, blocks, start, room, ids=ids)
    first = next((index for index, block in enumerate(blocks) if start and short_ref(str(block.id)) == start.ref), 0)
    if await show_views(ctx, blocks[first : len(blocks) - len(excerpt.rest)]):  # their tags are longer now
        return await read_excerpt(ctx.trees, blocks, start, room, ids=ids)
    return excerpt


async def pages_named(ctx: Context, name: str) -> list[Page]:
    if not name.endswith("/*"):
        return [await page_to_read(ctx, name)]
    parent = await page_to_read(ctx, name.removesuffix("/*"))
    if isinstance(parent, Home):
        inside = [page.id for page in await top_pages(ctx, parent)]
    else:
        inside = [str(block.id) for block in await ctx.trees.subpages(parent.id) if block.type == "child_page"]
    if not 0 < len(inside) <= MAX_PAGES:
        raise InvalidInput(f"{parent.label} has {counted(len(inside), 'subpage')}; one read takes 1 to {MAX_PAGES}.")
    return await each(ctx.names.page, inside)


def _likely_to_fit(pages_shown: int, room: int, max_chars: int) -> int:
    """How many more pages to read together, if they are as long as those so far."""
    return min(room * pages_shown // max(max_chars - room, 1) + 1, REQUESTS_IN_FLIGHT)


def _read_cursor(cursor: str | None, pages: int) -> tuple[int, Position | None]:
    if not cursor:
        return 0, None
    found = _CURSOR.fullmatch(cursor.strip())
    if not found or int(found[1]) >= pages:
        raise InvalidInput("That cursor is not from this read. Repeat the call with the cursor that its reply gave.")
    return int(found[1]), Position(found[2], int(found[3] or 0)) if found[2] else None


async def _blocks_asked_for(ctx: Context, page: Page, args: GetPage) -> Stretch:
    blocks = await (home_blocks(ctx, page) if isinstance(page, Home) else ctx.trees.top_level(page.id))
    asked = Stretch.all_of(blocks)
    if args.section is not None:
        found = await sections_named(ctx.trees, blocks, args.section)
        if len(found) > 1:
            raise ambiguous(found, args.section, "Name one by its id")
        asked = found[0].section()
    if args.outline:
        await fill_layout(ctx.trees, asked.blocks)
        titles = [place.block for place in headings(asked.blocks)]
        return Stretch.all_of([Block(title.type, rich(title.words), id=title.id) for title in titles])
    return asked


async def _head(ctx: Context, page: Page, values: dict[str, Any], with_id: bool) -> str:
    title = Block("heading_1", await ctx.reach.concealed(page.rich_title), id=page.id)
    title.text = rich(title.words or "Untitled")
    return front_matter(values) + to_markdown([title], ids=with_id).strip("\n")


def _marker(excerpt: Excerpt, cursor: str, pages_left: int) -> str:
    left = counted(len(excerpt.rest), "more block") if excerpt.rest else "there is more"
    if excerpt.characters_left:
        left = f"{excerpt.characters_left:,} more characters"
    if pages_left:
        left += f", then {counted(pages_left, 'more page')}"
    names = [shorten(place.block.words, 40) for place in headings(excerpt.rest)]
    outline = f" Or read a section: {listing(names, HEADINGS_SHOWN, '; ')}." if names else ""
    return f'{CUT_MARK} {left}. Continue with cursor "{cursor}".{outline}]'
