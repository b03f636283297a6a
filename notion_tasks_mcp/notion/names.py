"""From what a caller calls a page or database (id, URL, title or path) to the thing itself."""

from collections.abc import AsyncGenerator, Callable, Sequence
from dataclasses import replace
from difflib import get_close_matches

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.api.door import PAGE_SIZE, Api
from notion_tasks_mcp.api.failures import SHARING_HINT
from notion_tasks_mcp.document.richtext import Json, fold
from notion_tasks_mcp.errors import Ambiguous, InvalidInput, NotFound, NotionError, listing, shorten
from notion_tasks_mcp.ids import Link, compact, parse_link
from notion_tasks_mcp.notion.content import Content
from notion_tasks_mcp.notion.memory import Memory
from notion_tasks_mcp.notion.objects import Database, Item, Objects, Page, Source, item_from_api
from notion_tasks_mcp.notion.reach import Reach
from notion_tasks_mcp.notion.trees import Trees

# Given a folded title: the kind and id of what this server lately wrote under it. Search lags behind those.
Recent = Callable[[str], Sequence[tuple[str, str]]]

SEARCH_PAGES = 5
# A page of results can be short and still have more. Up to this many replies count as one full page.
SHORT_PAGES = 10
MAX_PATH_SEGMENTS = 8
CANDIDATES_SHOWN = 6
_KINDS = {"page": ("page", "database", "data_source"), "database": ("database", "data_source", "page")}


class Names:
    """Whatever it returns is within the root, and not in the trash unless that was asked for."""

    def __init__(
        self, api: Api, objects: Objects, content: Content, reach: Reach, recent: Recent, shown_refs: Memory[str]
    ) -> None:
        self._api = api
        self._objects = objects
        self._reach = reach
        self._recent = recent
        self._shown_refs = shown_refs
        self._content = content
        self._trees = Trees(content, reach)
        self._hits: dict[tuple[str, str | None, bool], list[Item]] = {}

    async def page(self, name: str) -> Page:
        item = await self.find(name, prefer="page")
        if not isinstance(item, Page):
            raise InvalidInput(f"{item.label} is a database, not a page. Read it with queryDatabase or getDatabase.")
        return item

    async def database(self, name: str) -> Database | Source:
        """A data source if the name picks one out, else the database, which may have several."""
        item = await self.find(name, prefer="database")
        if isinstance(item, Database | Source):
            return item
        inside = [b.words for b in await self._trees.subpages(item.id) if b.type == "child_database"]
        hint = f" It holds these databases: {listing(inside)}." if inside else " Read it with getPage."
        raise InvalidInput(f"{item.label} is a page, not a database.{hint}")

    async def source(self, name: str) -> Source:
        return await self.only_source(await self.database(name))

    async def parent(self, name: str) -> Page | Source:
        item = await self.find(name)
        return item if isinstance(item, Page) else await self.only_source(item)

    async def only_source(self, item: Database | Source) -> Source:
        if isinstance(item, Source):
            return item
        if len(item.sources) > 1:
            choices = listing((f"{s['name']} {compact(s['id'])}" for s in item.sources), separator="; ")
            raise Ambiguous(f"{item.label} has several data sources. Name one by id: {choices}")
        source = await self._objects.source(item.sources[0]["id"]) if item.sources else None
        if source is None:
            raise NotFound(f"{item.label} is a linked view, or its data is not shared. Name the original database.")
        return await self._reach.require(source)

    async def find(self, name: str, *, prefer: str | None = None, trashed: bool = False) -> Page | Database | Source:
        """`prefer` is "page" or "database": the kind that wins when a title fits both."""
        if not name.strip():
            raise InvalidInput("A page or database was named by an empty string. Give its title, URL or id.")
        link = parse_link(self._shown_refs.get(name.strip()) or name)
        item = await (self._by_link(link, prefer) if link else self._by_title(name, prefer, trashed))
        if item.in_trash and not trashed:
            raise NotFound(f"{item.label} is in the trash. restorePages brings it back.")
        assert isinstance(item, Page | Database | Source)
        return item

    async def path(self, item: Item) -> str:
        titles = [item.title or "Untitled"]
        below, root = item, await self._reach.root_id()
        async for above in self._objects.ancestors(item):
            if below.id == root:
                break
            if type(above) is not Item and not (isinstance(below, Source) and below.title == above.title):
                titles.append(above.title or "Untitled")
            below = above
        return "/".join(reversed(titles))

    async def ambiguous(self, name: str, matches: Sequence[Item]) -> Ambiguous:
        shown = matches[:CANDIDATES_SHOWN]
        lines = [f"{path} {compact(item.id)}" for path, item in zip(await each(self.path, shown), shown, strict=True)]
        more = [f"and {len(matches) - len(shown)} more"] if len(matches) > len(shown) else []
        return Ambiguous("\n".join([f'{len(matches)} match "{shorten(name)}". Use a path or id:', *lines, *more]))

    async def _by_link(self, link: Link, prefer: str | None) -> Item:
        for kind in _KINDS["database" if link.view else prefer or "page"]:
            if item := await self._objects.get(kind, link.id):
                await self._reach.require(item)
                return await self._through_view(item, link.view) if link.view and not item.in_trash else item
        if block := await self._objects.get("block", link.id):
            await self._reach.require(block)
            async for above in self._objects.ancestors(block):
                if isinstance(above, Page):
                    raise InvalidInput(f"{compact(link.id)} is a block, on the page {above.label} {compact(above.id)}.")
        raise NotFound(f"No page or database {compact(link.id)} can be seen with this token. {SHARING_HINT}")

    async def _through_view(self, item: Item, view_id: str) -> Item:
        if not isinstance(item, Database):
            return item
        if len(item.sources) == 1:
            return replace(await self.only_source(item), view_id=view_id)
        view = await self._api.get(f"views/{view_id}")
        source = await self._objects.source(view["data_source_id"]) if view.get("data_source_id") else None
        return replace(await self._reach.require(source), view_id=view_id) if source else item

    async def _by_title(self, name: str, prefer: str | None, trashed: bool) -> Item:
        only = "data_source" if prefer == "database" and "/" not in name else None
        matches = await self._matches(name, only, trashed, {})
        if only and not matches:
            matches = await self._matches(name, None, trashed, {})
        matches = [item for item in matches if item.noun == prefer] or matches
        if len(matches) > 1:
            raise await self.ambiguous(name, matches)
        if not matches:
            raise await self._not_found(name, prefer, only, trashed)
        return matches[0]

    async def _matches(self, name: str, only: str | None, trashed: bool, seen: dict[str, list[Item]]) -> list[Item]:
        """A title that holds a slash wins; failing that, each slash is tried as the one before the last title."""
        if name in seen:
            return seen[name]
        found = await self._titled(name, only, trashed)
        slashes = [index for index, character in enumerate(name) if character == "/"]
        for index in reversed(slashes if len(slashes) < MAX_PATH_SEGMENTS else []):
            above, title = name[:index], name[index + 1 :]
            if found or not (above.strip() and title.strip()):
                continue
            link = parse_link(above) if "/" not in above else None
            for parent in [await self._by_link(link, None)] if link else await self._matches(above, None, False, seen):
                found += await self._titled_under(parent, title, trashed)
        seen[name] = found = list({item.id: item for item in found}.values())
        return found

    async def _titled(self, title: str, only: str | None, trashed: bool) -> list[Item]:
        wanted = fold(title)
        hits = await each(self._whole, await self._search(title, only, trashed))
        found = {item.id: item for item in hits if fold(item.title) == wanted}
        for kind, item_id in self._recent(wanted):
            found.pop(item_id, None)
            if only in (None, kind) and (item := await self._objects.get(kind, item_id)):
                found[item_id] = item
        current = [item for item in found.values() if fold(item.title) == wanted and item.in_trash == trashed]
        return await self._reach.only_within(current)

    async def _whole(self, hit: Item) -> Item:
        """A partial object has no title to go by, and passing over it could hide a second match."""
        if "properties" in hit.raw or not isinstance(hit, Page | Source):
            return hit
        return await self._objects.get(hit.raw["object"], hit.id) or hit

    async def _titled_under(self, parent: Item, title: str, trashed: bool) -> list[Item]:
        if trashed:
            return [i for i in await self._titled(title, None, True) if await self._objects.is_inside(i, parent.id)]
        if isinstance(parent, Page):
            blocks = [block for block in await self._trees.subpages(parent.id) if fold(block.words) == fold(title)]
            fetched = [await self._objects.get(block.type.removeprefix("child_"), str(block.id)) for block in blocks]
            return [item for item in fetched if item]
        if isinstance(parent, Database):
            sources = [await self._objects.source(source["id"]) for source in parent.sources]
            within = await self._reach.only_within([source for source in sources if source])
            named: list[Item] = [source for source in within if fold(source.title) == fold(title)]
            return named or [row for source in within for row in await self._titled_under(source, title, False)]
        condition = {"property": "title", "title": {"contains": _longest_word(title)}}
        batches = self._content.rows(parent.id).batches(condition)
        ids = [row["id"] async for rows in batches for row in rows if fold(Page(row).title) == fold(title)]
        return [page for page in await each(self._objects.page, ids) if page]

    async def _search(self, query: str, only: str | None, trashed: bool) -> list[Item]:
        key = (query, only, trashed)
        if key not in self._hits:
            if trashed and not only:  # the trash can be searched only through a filter, which needs a kind
                return [hit for kind in ("page", "data_source") for hit in await self._search(query, kind, True)]
            try:
                self._hits[key] = [
                    hit async for hit in search_titles(self._api, query, only, SEARCH_PAGES, trashed=trashed)
                ]
            except NotionError as error:
                if not (trashed and error.status == 400):  # not every description of the API has that filter
                    raise
                self._hits[key] = []
        return self._hits[key]

    async def _not_found(self, name: str, prefer: str | None, only: str | None, trashed: bool) -> NotFound:
        last = name.rpartition("/")[2].strip() or name
        hits = await self._search(last, only, trashed)
        if not hits:  # a misspelt title still tends to start right, and databases are few enough to list
            hits = [hit async for hit in search_titles(self._api, "" if only else _longest_word(last)[:3], only, 1)]
        titles = {fold(hit.title): hit for hit in await self._reach.only_within(hits[:100]) if hit.title}
        near = get_close_matches(fold(last)[:200], titles, n=5, cutoff=0 if only else 0.4)
        where = " in the trash" if trashed else ""
        what = f'No {prefer or "page or database"}{where} is titled "{shorten(name)}".'
        hint = f" Nearest: {listing(titles[title].label for title in near)}." if near else ""
        return NotFound(f"{what}{hint} {SHARING_HINT}")


async def search_titles(
    api: Api, query: str, only: str | None, max_pages: int, *, trashed: bool = False
) -> AsyncGenerator[Item, None]:
    """Notion's title search, with no check of the root. `only` is "page" or "data_source"."""
    body: Json = {"query": query.strip()[:200]} if query.strip() else {}
    if only:
        body["filter"] = {"property": "object", "value": only} | ({"in_trash": True} if trashed else {})
    counted = 0
    async for reply in api.pages("POST", "search", body):
        for raw in reply["results"]:
            yield item_from_api(raw)
        if (counted := counted + max(len(reply["results"]), PAGE_SIZE // SHORT_PAGES)) >= max_pages * PAGE_SIZE:
            return


def _longest_word(title: str) -> str:
    return max(title.split(), key=len)
