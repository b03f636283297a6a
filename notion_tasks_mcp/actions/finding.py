"""The search action: by title through Notion's search, and by text through the mirror."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.api.failures import SHARING_HINT
from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import Mirrored, action, arg
from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.errors import shorten
from notion_tasks_mcp.ids import compact, url_of
from notion_tasks_mcp.mirror.ranking import Among, Match, latest_edited
from notion_tasks_mcp.mirror.search_terms import read_query
from notion_tasks_mcp.notion.children import Wanted
from notion_tasks_mcp.notion.lookup import PAGES_WALKED
from notion_tasks_mcp.notion.mirroring.coverage import Coverage
from notion_tasks_mcp.notion.objects import Item, Page, Source
from notion_tasks_mcp.notion.people import People
from notion_tasks_mcp.notion.search import SEARCH_PAGES, Kind, Scope, without_doubles
from notion_tasks_mcp.notion.text_search import Found, TextSearch, top_of
from notion_tasks_mcp.notion.title_words import distance
from notion_tasks_mcp.properties.dates import DAY_LENGTH, local_time, timestamp_text
from notion_tasks_mcp.properties.periods import start_of_period
from notion_tasks_mcp.properties.typed_values import read_truth
from notion_tasks_mcp.query.hierarchy import Node
from notion_tasks_mcp.result import Result

PASSAGES_SHOWN = 3
NOTHING_SHARED = f"Nothing is shared with this token yet. {SHARING_HINT}"
_BETWEEN_PASSAGES = " ¦ "
_KINDS: dict[str | None, Kind] = {"page": "page", "database": "data_source"}

SearchHit = dict[str, Any]


@dataclass(frozen=True)
class _Hits:
    hits: list[SearchHit]
    has_more: bool
    notes: list[str]
    coverage: Coverage | None = None


class Search(Mirrored):
    query: str = arg("words in the title; none lists recent pages", default="", also=("q", "text", "title", "name"))
    type: Literal["page", "database"] | None = arg("page or database", default=None, also=("kind", "object"))
    under: str | None = arg("only below this page or database", default=None, also=("parent", "in", "page"))
    content: bool | str = arg(
        'true: any of the words in the text of pages and rows, best first; "quotes" make a phrase. Not comments',
        default=False,
    )
    since: str | None = arg(
        "only if edited since: 2027-03-04, yesterday, 7 days",
        default=None,
        also=("after", "editedSince", "editedAfter", "updatedSince", "modifiedSince"),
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
    The first search of text reads the pages, and says how far it got; later ones are quick.
    For every match, to-dos or backlinks, query notion.blocks and notion.links: describe sql.
    """
    since = start_of_period("since", args.since, local_time(ctx.api.clock.time())) if args.since else None
    since = since and since - since % 60  # edit times are cut to the minute
    under = await ctx.names.find(args.under) if args.under else None
    content = _content_of(args)
    query = content if isinstance(content, str) and content else args.query
    is_of_text = bool(content) and (since is None or bool(query.strip()))
    found = await (_by_content(ctx, query, args, under, since) if is_of_text else _by_title(ctx, args, under, since))
    lines = list(map(_line, found.hits))
    if found.has_more:
        lines.append("There are more: raise limit or narrow the query.")
    elif not found.hits:
        lines.append(_nothing_found(ctx, args, query, found))
    data = {"hits": found.hits, "more": found.has_more} | ({"read": found.coverage.data} if found.coverage else {})
    hints = _hints(ctx, args, query) if is_of_text else []
    return Result("\n".join([*lines, *found.notes, *hints]), data)


def _content_of(args: Search) -> bool | str:
    """A switch, or the words to look for. Beside a query, "yes" can only be the switch."""
    if isinstance(args.content, bool):
        return args.content
    is_switch = bool(args.query.strip()) or args.content.lower() in ("true", "false")
    truth = read_truth(args.content) if is_switch else None
    return args.content if truth is None else truth


def _hints(ctx: Context, args: Search, query: str) -> list[str]:
    hints = []
    if fold(args.query) not in ("", fold(query)):
        hints.append("content gave the words, so query was not used. Put all the words in query, with content:true.")
    if link := ctx.names.link(query):
        hints.append(
            "Where a link leads is not searched. For the pages that link there, use queryDatabase: "
            f"select page_title from notion.links where target = '{compact(link.id)}'."
        )
    return hints


def _nothing_found(ctx: Context, args: Search, query: str, found: _Hits) -> str:
    edited = f" edited since {shorten(args.since)}" if args.since else ""
    under = f' under "{shorten(args.under)}"' if args.under else ""
    if found.coverage and found.coverage.is_complete and not found.coverage.left_out:
        words = shorten(query.replace('"', ""))
        return f'No {args.type or "page"}{under}{edited} holds "{words}".'
    if found.notes:
        return "Nothing was found in what was checked."
    if edited and not query:
        return f"Notion's search lists nothing{under}{edited}."
    if ctx.reach.confined and not query:
        return "Notion's search lists nothing here. getTree does not depend on it."
    if not (query or args.under or args.type):
        return NOTHING_SHARED
    return f'No title{under}{edited} matches "{shorten(query)}". content:true searches the text of pages.'


def _line(hit: SearchHit) -> str:
    place = f" in {hit['parent']}" if hit["parent"] else ""
    date = f", {hit['edited'][:DAY_LENGTH]}" if hit.get("edited") else ""
    editor = f" by {shorten(hit['editor'])}" if hit.get("editor") else ""
    line = f"- {shorten(hit['title'], 200) or 'Untitled'} ({hit['type']}{place}{date}{editor}) {compact(hit['id'])}"
    parts, heading = [], None
    for passage in hit.get("passages", ()):
        is_under_another = passage["heading"] not in (None, heading)
        heading = passage["heading"]
        parts.append(f"[{shorten(heading)}] {passage['text']}" if is_under_another else passage["text"])
    if hit.get("morePassages"):
        parts.append(f"and {hit['morePassages']} more")
    return f"{line}: {_BETWEEN_PASSAGES.join(parts)}" if parts else line


async def _by_title(ctx: Context, args: Search, under: Item | None, since: float | None) -> _Hits:
    if ctx.names.link(args.query):
        named = await ctx.names.find(args.query)
        is_of_type = args.type in (None, "page" if isinstance(named, Page) else "database")
        return _Hits([await _hit(ctx, named)] if is_of_type and _is_recent(named, since) else [], False, [])
    query, scope = args.query, Scope(_KINDS.get(args.type))
    recent = [await ctx.objects.get(kind, item_id) for kind, item_id in ctx.shared.recent(fold(query)) if fold(query)]
    beside_search = [item for item in recent if item and fold(item.title) == fold(query)]

    async def best() -> list[Item]:
        """One more than the limit, if there are so many."""
        candidates = without_doubles([*beside_search, *ctx.search.hits_for(query, scope), *beside_search])
        if fold(query):
            candidates.sort(key=lambda item: distance(query, item.title))
        elif since is not None:
            candidates.sort(key=lambda item: item.edited.at.timestamp() if item.edited.at else 0, reverse=True)
        chosen: list[Item] = []
        for item in candidates:
            if len(chosen) <= args.limit and _is_recent(item, since) and await _is_wanted(ctx, item, scope, under):
                chosen.append(item)
        return chosen

    async def has_enough() -> bool:
        """A full reply that starts with the very title gains little from more hits."""
        if not fold(query) and _has_passed(since, list(ctx.search.listing("", scope).hits.values())):
            return True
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
    if since is not None and not fold(query) and args.type != "database":
        beside_search += await _unlisted_edits(ctx, scope, Among(top_of(under), "page", since), args.limit + 1)
    items = await best()
    shown = items[: args.limit]
    hits = await each(lambda item: _hit(ctx, item), shown)
    if since is not None:
        names = await People(ctx).names_of(filter(None, (item.edited.by for item in shown)))
        for hit, item in zip(hits, shown, strict=True):
            hit |= _edit(item.raw.get("last_edited_time"), item.edited.by, names)
    return _Hits(hits, len(items) > args.limit, notes)


async def _unlisted_edits(ctx: Context, scope: Scope, among: Among, count: int) -> list[Page]:
    """Of the latest edits that the mirror knows of, those that search lacks. It lags behind our own writes too."""
    await ctx.mirror.file.catch_up()
    listed = ctx.search.listing("", scope).hits
    unlisted = [page_id for page_id in latest_edited(ctx.mirror, among, count) if page_id not in listed]
    return [page for page in await each(ctx.objects.page, unlisted) if page]


def _has_passed(since: float | None, listed: list[Item]) -> bool:
    """Whether hits that come latest edit first have gone back beyond that time."""
    times = [item.edited.at.timestamp() for item in listed if item.edited.at]
    return since is not None and len(times) > 1 and times[-1] < since and times == sorted(times, reverse=True)


def _is_recent(item: Item, since: float | None) -> bool:
    return since is None or (item.edited.at is not None and item.edited.at.timestamp() >= since)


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


async def _by_content(ctx: Context, query: str, args: Search, under: Item | None, since: float | None) -> _Hits:
    wanted = read_query(query)
    await ctx.reach.root_id()
    found = await TextSearch(ctx, wanted, under, Among(kind=args.type, since=since), args.limit).run()
    hits = [_content_hit(ctx, match, found) for match in found.matches]
    return _Hits(hits, found.has_more, found.notes, found.coverage)


def _content_hit(ctx: Context, match: Match, found: Found) -> SearchHit:
    page, shown = match.page, match.passages[:PASSAGES_SHOWN]
    above = ctx.mirror.page(page.parent) if page.parent and page.id != found.coverage.top else None
    passages = [{"heading": passage.heading, "text": passage.snippet()} for passage in shown]
    return {
        "id": page.id,
        "title": page.title,
        "type": page.kind,
        "parent": shorten(above.title) if above else "",
        "url": page.url or url_of(page.id),
        **_edit(page.last_edited_time, page.last_edited_by, found.editors),
        "heading": shown[0].heading if shown else None,
        "excerpt": _BETWEEN_PASSAGES.join(str(passage["text"]) for passage in passages),
        "passages": passages,
        "morePassages": len(match.passages) - len(shown),
    }


def _edit(time: str | None, user_id: str | None, names: dict[str, str]) -> SearchHit:
    """Where Notion withholds a name, the id stands for it, and that tells a reader nothing."""
    key = compact(user_id or "")
    name = names.get(key)
    return {"edited": time and timestamp_text(time), "editor": None if name == key else name}
