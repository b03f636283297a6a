"""From what a caller calls a page or database (id, URL, title or path) to the thing itself."""

from collections.abc import Callable, Sequence
from difflib import get_close_matches

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.api.door import Api
from notion_tasks_mcp.api.failures import SHARING_HINT
from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.errors import Ambiguous, InvalidInput, NotFound, listing, shorten
from notion_tasks_mcp.ids import Link, compact, is_short_ref, parse_link, shown_name
from notion_tasks_mcp.notion.children import BareRow, Children, Matches
from notion_tasks_mcp.notion.links import Links, is_linked
from notion_tasks_mcp.notion.lookup import Lookup, Recent, path_splits
from notion_tasks_mcp.notion.memory import Memory
from notion_tasks_mcp.notion.mirroring.titles import KnownTitles
from notion_tasks_mcp.notion.objects import Database, Item, Objects, Page, Source
from notion_tasks_mcp.notion.reach import ItemT, Reach
from notion_tasks_mcp.notion.search import Scope, Search

CANDIDATES_SHOWN = 6
NEAREST_SHOWN = 5
NEAREST_CHECKED = 30
_SEARCH_WAS_CUT = "Notion's search has too many hits to check them all"


class Names:
    """Whatever it returns is within the root, and not in the trash unless that was asked for."""

    def __init__(
        self,
        api: Api,
        objects: Objects,
        reach: Reach,
        search: Search,
        children: Children,
        *,
        recent: Recent,
        known_titles: KnownTitles,
        shown_refs: Memory[str],
        note: Callable[[str], None],
        allows_doubt: bool,
    ) -> None:
        """Without `allows_doubt`, a title is refused unless it is known to be the only one."""
        self._objects = objects
        self._reach = reach
        self._search = search
        self._children = children
        self._shown_refs = shown_refs
        self._note = note
        self._allows_doubt = allows_doubt
        self._links = Links(api, objects, reach, note)
        self._lookup = Lookup(search, children, self._links, objects, reach, recent, known_titles)

    async def page(self, name: str) -> Page:
        item = await self.page_or_wiki(name)
        if not isinstance(item, Page):
            raise InvalidInput(
                f"{item.label} is a wiki, and the API documents no way to change its home. "
                "getPage reads it, getTree lists its pages, and createPage adds one."
            )
        return item

    async def page_or_wiki(self, name: str) -> Page | Database:
        item = await self.find(name, prefer="page")
        if isinstance(item, Page):
            return item
        is_wiki = item.is_wiki if isinstance(item, Source) else await self._objects.wiki_of(item) is not None
        database_id = item.page_or_database_id
        if is_wiki and (database := await self._objects.database(database_id)):
            return database
        raise InvalidInput(f"{item.label} is a database, not a page. Read it with queryDatabase or getDatabase.")

    async def database(self, name: str) -> Database | Source:
        """A data source if the name picks one out, else the database, which may have several."""
        item = await self._holder_of_rows(name, "database")
        if isinstance(item, Database | Source):
            return item
        inside = [b.words for b in await self._children.subpages(item.id) if b.type == "child_database"]
        hint = f" It holds these databases: {listing(inside)}." if inside else " Read it with getPage."
        raise InvalidInput(f"{item.label} is a page, not a database.{hint}")

    async def source(self, name: str) -> Source:
        return await self.only_source(await self.database(name))

    async def parent(self, name: str) -> Page | Source:
        item = await self._holder_of_rows(name, None)
        return item if isinstance(item, Page) else await self.only_source(item)

    async def only_source(self, item: Database | Source) -> Source:
        return _live(await self._links.only_source(item))

    async def find(self, name: str, *, prefer: str | None = None, trashed: bool = False) -> Page | Database | Source:
        """`prefer` is "page" or "database": the kind that wins when a title fits both.

        A view or a linked database never stands for its database here, or trashing the one would trash the other.
        """
        if (link := self.link(name)) and link.view == link.id:
            raise InvalidInput(
                f"{compact(link.id)} is a view. queryDatabase reads its rows; otherwise name its database."
            )
        item = await self._named(name, prefer, trashed)
        if not isinstance(item, Page | Database | Source):
            raise InvalidInput(
                f"{compact(item.id)} is a linked database, or one whose data is not shared. "
                "queryDatabase reads its rows; for anything else, name the original database."
            )
        return item

    def id_in(self, name: str) -> str | None:
        """The id that a name gives without any request, unless it plainly is a database's."""
        link = self.link(name)
        return link.id if link and not link.view else None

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

    async def _holder_of_rows(self, name: str, prefer: str | None) -> Page | Database | Source:
        """Like `find`, but a linked database stands for the data source that it shows."""
        item = await self._named(name, prefer, trashed=False)
        if isinstance(item, Page | Database | Source) and not is_linked(item):
            return item
        link = self.link(name)
        return _live(await self._links.behind(item, link.view if link else None))

    def link(self, name: str) -> Link | None:
        """What a name points at if it is an id, a URL, or a ref that a read has shown."""
        name = shown_name(name) or name
        return parse_link(self._shown_refs.get(name.strip()) or name)

    async def _named(self, name: str, prefer: str | None, trashed: bool) -> Item:
        if not name.strip():
            raise InvalidInput("A page or database was named by an empty string. Give its title, URL or id.")
        await self._reach.root_id()  # until it is known, a reply that shows something gone cannot reach its mirror
        link = self.link(name)
        start, slash, rest = name.partition("/")
        if not link and slash and (start_id := self._shown_refs.get(start.strip())):
            name = f"{start_id}/{rest}"
        item = await (self._links.item(link, prefer) if link else self._by_title(name, prefer, trashed))
        if isinstance(item, BareRow):
            item = await self._links.item(Link(item.id), "page")
        return item if trashed else _live(item)

    async def _by_title(self, name: str, prefer: str | None, trashed: bool) -> Item:
        scope = Scope("data_source" if prefer == "database" and "/" not in name else None, trashed)
        found = await self._lookup.named(name, scope)
        if scope.only and found.complete and not found.items:  # a page of that title makes for a better error
            found = Matches((await self._lookup.named(name, Scope(trashed=trashed), thorough=False)).items)
        matches = [item for item in found.items if item.noun == prefer] or found.items
        quoted = f'"{shorten(name)}"'
        if len(matches) > 1:
            count = len(matches) if found.complete else f"At least {len(matches)}"
            raise Ambiguous(f"{count} match {quoted}. Use a path or id:\n{await self._candidates(matches)}")
        if found.complete:
            if not matches:
                raise await self._not_found(name, prefer, scope)
            return matches[0]
        if not matches:
            raise Ambiguous(
                f"{quoted} may exist, but {_SEARCH_WAS_CUT}. "
                "Give its URL or id, or a path from a page with a rarer title."
            )
        candidate = await self._candidates(matches)
        if not self._allows_doubt:
            raise Ambiguous(
                f"More than one may match {quoted}: {_SEARCH_WAS_CUT}. If this is the one, use its id:\n{candidate}"
            )
        self._note(f"{quoted} was taken as {candidate}. Others may match: {_SEARCH_WAS_CUT}.")
        return matches[0]

    async def _candidates(self, matches: Sequence[Item]) -> str:
        shown = matches[:CANDIDATES_SHOWN]
        lines = [f"{path} {compact(item.id)}" for path, item in zip(await each(self.path, shown), shown, strict=True)]
        if len(matches) > len(shown):
            lines.append(f"and {len(matches) - len(shown)} more")
        return "\n".join(lines)

    async def _not_found(self, name: str, prefer: str | None, scope: Scope) -> NotFound:
        if is_short_ref(shown_name(name) or name):
            return NotFound(f'"{shorten(name)}" is no title, nor the ref of a page that getPage has shown.')
        above, last = next(path_splits(name), (None, name))
        parents = (await self._lookup.parents(above, thorough=False)).items if above else []
        where = " in the trash" if scope.trashed else ""
        sentences = [f'No {prefer or "page or database"}{where} is titled "{shorten(name)}".']
        if near := await self._nearest_under(parents, last) or await self._nearest(last, scope):
            sentences.append(f"Nearest: {listing(near)}.")
        trashed_hits = [] if scope.trashed else self._search.titled(name, Scope(scope.only, trashed=True))
        if await self._reach.only_within(trashed_hits):
            return NotFound(" ".join([*sentences, "One is in the trash; restorePages brings it back."]))
        # Sharing a page shares all below it, so it cannot be the cause under a parent or root that we can see.
        if not (parents or self._reach.confined):
            sentences.append(SHARING_HINT)
        return NotFound(" ".join(sentences))

    async def _nearest_under(self, parents: list[Item], title: str) -> list[str]:
        pages = [parent for parent in parents[:CANDIDATES_SHOWN] if isinstance(parent, Page)]
        titles = {fold(b.words): b.words for page in pages for b in await self._children.subpages(page.id)}
        near = get_close_matches(fold(title)[:200], titles, n=NEAREST_SHOWN, cutoff=0.4)
        return [f'"{shorten(titles[folded])}"' for folded in near]

    async def _nearest(self, title: str, scope: Scope) -> list[str]:
        searched = Scope(scope.only or "page", trashed=True) if scope.trashed else scope
        await self._search.glance(title, searched)
        hits = [
            hit for hit in await self._search.nearby(title, searched) if hit.title and hit.in_trash == scope.trashed
        ]
        titles = {fold(hit.title) for hit in hits}
        near = get_close_matches(fold(title)[:200], titles, n=NEAREST_CHECKED, cutoff=0 if scope.only else 0.4)
        ranked = [hit for folded in near for hit in hits if fold(hit.title) == folded]
        within = await self._reach.only_within(ranked[:NEAREST_CHECKED])
        return list({fold(hit.title): hit.label for hit in within}.values())[:NEAREST_SHOWN]


def _live(item: ItemT) -> ItemT:
    if item.in_trash:
        raise NotFound(f"{item.label} is in the trash. restorePages brings it back.")
    return item
