"""Finding one's way: search and the tree."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from typing import Any, Literal

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.api.failures import SHARING_HINT
from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import LongRead, Mirrored, action, arg
from notion_tasks_mcp.calls.paging import page_of_lines
from notion_tasks_mcp.document.blocks import SUBPAGES, walk
from notion_tasks_mcp.document.richtext import fold, plain
from notion_tasks_mcp.errors import InvalidInput, counted, listing, shorten
from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.mirror.records import Body, StoredPage
from notion_tasks_mcp.notion.children import Wanted
from notion_tasks_mcp.notion.lookup import PAGES_WALKED
from notion_tasks_mcp.notion.mirroring.refresh import refresh
from notion_tasks_mcp.notion.objects import Item, Page, Source
from notion_tasks_mcp.notion.search import SEARCH_PAGES, Kind, Scope, without_doubles
from notion_tasks_mcp.notion.title_words import distance
from notion_tasks_mcp.notion.workload import in_turns
from notion_tasks_mcp.query.hierarchy import MAX_DEPTH, MAX_PAGES_READ, Node, descend, top_level
from notion_tasks_mcp.result import Result

EXCERPT_CHARS = 50
EXCERPTS_SHOWN = 4
CONTENT_SECONDS = 35
_NOTHING_SHARED = f"Nothing is shared with this token yet. {SHARING_HINT}"
_KINDS: dict[str | None, Kind] = {"page": "page", "database": "data_source"}

SearchHit = dict[str, Any]


class Search(Mirrored):
    query: str = arg("words in the title; none lists recent pages", default="", also=("q", "text", "title", "name"))
    type: Literal["page", "database"] | None = arg("page or database", default=None, also=("kind", "object"))
    under: str | None = arg("only below this page or database", default=None, also=("parent", "in", "page"))
    content: bool | str = arg(
        "true: search the text of pages and rows too, at a request each; comments are not searched", default=False
    )
    limit: int = arg(default=10, ge=1, le=200, also=("pageSize", "max", "maxResults"))


@action(
    example={"query": "launch", "under": "Meeting notes", "content": True},
    listed="search(query,content?)",
    also=("find",),
)
async def search(ctx: Context, args: Search) -> Result:
    """Find pages and databases by title, or by their text.

    Other actions take titles, so no search need come first. Notion's index can lag a new page by minutes.
    """
    under = await ctx.names.find(args.under) if args.under else None
    content = {"true": True, "false": False}.get(str(args.content).lower(), args.content)
    query = content if isinstance(content, str) and content else args.query
    hits, notes = await (_by_content(ctx, query, under) if content else _by_title(ctx, args, under))
    hits = [hit for hit in hits if args.type in (None, "page" if hit["type"] == "row" else hit["type"])]
    lines = [_line(hit) for hit in hits[: args.limit]]
    if len(hits) > args.limit:
        lines.append("There are more: raise limit or narrow the query.")
    elif not hits and notes:
        lines.append("Nothing was found in what was checked.")
    elif not hits and ctx.reach.confined and not query:
        lines.append("Notion's search lists nothing here. getTree does not depend on it.")
    elif not hits and not (query or under or args.type):
        lines.append(_NOTHING_SHARED)
    elif not hits and not content:
        lines.append(f'No title matches "{shorten(query)}". content:true searches the text of pages.')
    elif not hits:
        lines.append(f'No page holds "{shorten(query)}".')
    return Result("\n".join([*lines, *notes]), {"hits": hits[: args.limit], "more": len(hits) > args.limit})


def _line(hit: SearchHit) -> str:
    place = f" in {hit['parent']}" if hit["parent"] else ""
    excerpt = f": {hit['excerpt']}" if hit.get("excerpt") else ""
    return f"- {shorten(hit['title'], 200) or 'Untitled'} ({hit['type']}{place}) {compact(hit['id'])}{excerpt}"


async def _by_title(ctx: Context, args: Search, under: Item | None) -> tuple[list[SearchHit], list[str]]:
    if ctx.names.link(args.query):
        return [await _hit(ctx, await ctx.names.find(args.query))], []
    query, scope = args.query, Scope(_KINDS.get(args.type))
    recent = [await ctx.objects.get(kind, item_id) for kind, item_id in ctx.shared.recent(fold(query)) if fold(query)]
    beside_search = [item for item in recent if item and fold(item.title) == fold(query)]

    async def best() -> list[Item]:
        """One more than the limit, if there are so many."""
        candidates = without_doubles([*beside_search, *ctx.search.hits_for(query, scope), *beside_search])
        chosen: list[Item] = []
        for item in sorted(candidates, key=lambda item: distance(query, item.title)) if fold(query) else candidates:
            if len(chosen) <= args.limit and await _is_wanted(ctx, item, scope, under):
                chosen.append(item)
        return chosen

    async def has_enough() -> bool:
        """A full reply that starts with the very title gains little from more hits."""
        found = await best()
        return len(found) > args.limit and fold(query) in ("", fold(found[0].title))

    await ctx.search.read(query, scope)
    if not await has_enough():
        await (ctx.search.pursue(query, scope) if fold(query) else _read_recent(ctx, scope, has_enough))
    is_cut = not (ctx.search.is_settled(query, scope) or await has_enough())
    root = await ctx.reach.root_id()
    if is_cut and (top := under or (await ctx.objects.page_or_database(root) if root else None)):
        walked = await ctx.children.below(top, Wanted.words(query), PAGES_WALKED)
        beside_search += walked.items
        is_cut = not walked.complete
    notes = ["Notion has too many hits to check them all. Give a rarer word, or under."] if is_cut else []
    return await each(lambda item: _hit(ctx, item), await best()), notes


async def _read_recent(ctx: Context, scope: Scope, has_enough: Callable[[], Awaitable[bool]]) -> None:
    for pages in range(2, SEARCH_PAGES + 1):
        if (await ctx.search.read("", scope, pages)).ended or await has_enough():
            return


async def _is_wanted(ctx: Context, item: Item, scope: Scope, under: Item | None) -> bool:
    is_of_kind = scope.only is None or isinstance(item, Page) == (scope.only == "page")
    if item.in_trash or not is_of_kind or not await ctx.reach.holds(item):
        return False
    return under is None or (item.id != under.id and await ctx.objects.is_inside(item, under.id))


async def _hit(ctx: Context, item: Item) -> SearchHit:
    parent = ""
    if item.id != await ctx.reach.root_id():
        async for above in ctx.objects.ancestors(item):
            if isinstance(above, Page | Source):
                parent = shorten(above.title)
                break
    return {"id": item.id, "title": item.title, "type": Node.of(item).kind, "parent": parent, "url": item.url}


async def _by_content(ctx: Context, query: str, under: Item | None) -> tuple[list[SearchHit], list[str]]:
    if not fold(query):
        raise InvalidInput("Give query: the text to look for.")
    coverage = await refresh(ctx, under, seconds=CONTENT_SECONDS)
    hits = []
    async for page in in_turns(ctx.mirror.pages_under(coverage.top)):
        matching = [text for text in _texts(page, ctx.mirror.body(page.id)) if fold(query) in fold(text)]
        if matching or fold(query) in fold(page.title):
            excerpt = listing((_excerpt(text, query) for text in matching), EXCERPTS_SHOWN, " ¦ ")
            above = ctx.mirror.page(page.parent) if page.parent and page.id != coverage.top else None
            parent = shorten(above.title) if above else ""
            hits.append({"id": page.id, "title": page.title, "type": page.kind, "parent": parent, "excerpt": excerpt})
    return hits, coverage.notes


def _texts(page: StoredPage, body: Body | None) -> Iterator[str]:
    for block in walk(body.blocks if body else ()):
        if block.type not in SUBPAGES:
            yield " ".join(dict.fromkeys([block.words, plain(block.caption)]))
    yield from page.properties.values()


def _excerpt(text: str, query: str) -> str:
    line = " ".join(text.split())
    start = max(line.lower().find(" ".join(query.lower().split())) - EXCERPT_CHARS, 0)
    excerpt = shorten(line[start:], len(query) + 2 * EXCERPT_CHARS)
    return f"…{excerpt}" if start else excerpt


class GetTree(LongRead):
    page: str | None = arg("default: everything shared", default=None, also=("under", "root", "parent"))
    depth: int = arg("levels to list", default=3, ge=0, le=MAX_DEPTH, also=("maxDepth", "levels"))
    ids: bool = arg("show ids; repeated titles always do", default=False, also=("includeIds", "showIds"))


@action(example={"page": "Wiki", "depth": 2}, listed="getTree(page?)", also=("listPages", "listChildren"))
async def get_tree(ctx: Context, args: GetTree) -> Result:
    """List pages and databases as a nested list."""
    tops = [Node.of(await ctx.names.find(args.page))] if args.page else await top_level(ctx)
    unread = await descend(ctx, tops, depth=args.depth, limit=MAX_PAGES_READ)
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
    text = page_of_lines(lines, args) if entries else _NOTHING_SHARED
    return Result(text, {"tree": [_as_data(top) for top in tops]})


def _as_data(node: Node) -> dict[str, Any]:
    return {"id": node.id, "title": node.title, "type": node.kind, "children": list(map(_as_data, node.children))}
