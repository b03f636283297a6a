"""Everything within the root that has a title or a path, and whether that is surely all."""

from collections.abc import Callable, Iterator, Sequence

from notion_tasks_mcp.api.concurrency import each, together
from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.errors import Ambiguous, NotAllowed, NotFound
from notion_tasks_mcp.ids import parse_link
from notion_tasks_mcp.notion.children import Children, Matches, Wanted, joined
from notion_tasks_mcp.notion.links import Links, is_linked
from notion_tasks_mcp.notion.mirroring.titles import KnownTitles
from notion_tasks_mcp.notion.objects import Database, Item, ObjectKind, Objects, Page, Source
from notion_tasks_mcp.notion.reach import Reach
from notion_tasks_mcp.notion.search import Scope, Search, without_doubles

# Given a folded title: the kind and id of what this server lately wrote under it. Search lags behind those.
Recent = Callable[[str], Sequence[tuple[ObjectKind, str]]]

MAX_PATH_SEGMENTS = 8
MAX_PARENTS = 50
PAGES_WALKED = 100
# Where a search has ended with nothing, the likely cause is a typing error, so less is spent on it.
PAGES_WALKED_FOR_A_MISS = 16


class Lookup:
    """Cheap means come first. With `thorough` false, only those are used."""

    def __init__(
        self,
        search: Search,
        children: Children,
        links: Links,
        objects: Objects,
        reach: Reach,
        recent: Recent,
        known_titles: KnownTitles,
    ) -> None:
        self._search = search
        self._children = children
        self._links = links
        self._objects = objects
        self._reach = reach
        self._recent = recent
        self._known_titles = known_titles
        self._known: dict[tuple[str, Scope, bool], Matches] = {}

    async def named(self, name: str, scope: Scope, *, thorough: bool = True) -> Matches:
        """A title that holds a slash wins; failing that, each slash is tried as the one before the last title."""
        key = (name, scope, thorough)
        if key not in self._known:
            self._known[key] = await self._title_or_path(name, scope, thorough)
        return self._known[key]

    async def parents(self, above: str, *, thorough: bool) -> Matches:
        """What the start of a path names."""
        if link := parse_link(above):
            return Matches([await self._links.item(link, None)])
        found = await self.named(above, Scope(), thorough=thorough)
        if found.complete or "/" in above:
            return found
        # Rows often share a word with their database's title, and then bury it among the hits.
        sources = await self.titled(above, Scope("data_source"), thorough=False)
        return joined([found, sources])

    async def titled(self, title: str, scope: Scope, *, thorough: bool = True) -> Matches:
        if scope.trashed and not scope.only:
            scopes = (Scope("page", trashed=True), Scope("data_source", trashed=True))
            return joined([await self.titled(title, each_kind, thorough=thorough) for each_kind in scopes])
        search = self._search.pursue if thorough else self._search.glance
        await together(lambda: search(title, scope), lambda: self._lately_written(title, scope))
        found = await self._searched(title, scope)
        if not thorough or (found.items and found.complete):
            return found
        if self._reach.confined and not scope.trashed:
            walked = await self._under_root(title, scope, PAGES_WALKED_FOR_A_MISS if found.complete else PAGES_WALKED)
            items = without_doubles([*walked.items, *found.items])
            found = Matches(items, found.complete or walked.complete)
        if found.items or (scope.trashed and found.complete):
            return found
        # Search may not see a mention in a title, and the looser queries of `nearby` can still bring that page.
        await (self._search.nearby if found.complete else self._search.dig)(title, scope)
        last = await self._searched(title, scope)
        return last if last.items else Matches(complete=found.complete or last.complete)

    async def _title_or_path(self, name: str, scope: Scope, thorough: bool) -> Matches:
        splits = list(path_splits(name))
        if not splits:
            return await self.titled(name, scope, thorough=thorough)
        # It is far more often a path than a title, so the title that it starts with is searched for meanwhile.
        as_title, _ = await together(
            lambda: self.titled(name, scope, thorough=False), lambda: self._search_for_start(name)
        )
        as_path = Matches()
        for above, title in splits:
            if not (as_title.items or as_path.items):
                as_path = joined([as_path, await self._under(above, title, scope.trashed, thorough)])
        # The searches for the path's own titles have usually settled this one by now.
        as_title = await self.titled(name, scope, thorough=False)
        if thorough and not (as_title.complete and (as_title.items or as_path.items)):
            as_title = await self.titled(name, scope)
        if as_title.items:
            return as_title
        return Matches(as_path.items, as_path.complete and as_title.complete)

    async def _search_for_start(self, path: str) -> None:
        start = path.partition("/")[0]
        is_url_scheme = start.endswith(":")
        if start.strip() and not (is_url_scheme or parse_link(start)):
            await self._search.read(start, Scope())

    async def _lately_written(self, title: str, scope: Scope) -> dict[str, Item | None]:
        """By id, what this server wrote under that title, as it is now. None if it is gone or out of scope."""

        async def fetch(written: tuple[ObjectKind, str]) -> Item | None:
            return await self._objects.get(*written) if scope.only in (None, written[0]) else None

        recent = self._recent(fold(title))
        return dict(zip((item_id for _, item_id in recent), await each(fetch, recent), strict=True))

    async def _searched(self, title: str, scope: Scope) -> Matches:
        written = await self._lately_written(title, scope)
        hits = [hit for hit in self._search.titled(title, scope) if hit.id not in written]
        found = [*hits, *filter(None, written.values())]
        found += await self._known_titles.beside(found, title, scope)
        current = [i for i in found if fold(i.title) == fold(title) and i.in_trash == scope.trashed]
        return Matches(await self._reach.only_within(without_doubles(current)), self._search.is_settled(title, scope))

    async def _under_root(self, title: str, scope: Scope, limit: int) -> Matches:
        root = await self._objects.page_or_database(str(await self._reach.root_id()))
        if root is None:
            return Matches(complete=False)
        wanted = Wanted.title(title)
        below = await self._children.below(root, wanted, limit)
        items = [root, *below.items] if wanted.fits(root.title) else below.items
        return Matches([item for item in items if scope.only in (None, item.raw["object"])], below.complete)

    async def _under(self, above: str, title: str, trashed: bool, thorough: bool) -> Matches:
        if trashed:
            parents = await self.parents(above, thorough=thorough)
            found = await self.titled(title, Scope(trashed=True), thorough=thorough)
            inside = [i for i in found.items for p in parents.items if await self._objects.is_inside(i, p.id)]
            return joined([Matches(inside, parents.complete and found.complete)])
        parents = await self._possible_parents(above, title, thorough=False)
        if thorough and not (parents.complete and parents.items):
            parents = await self._possible_parents(above, title, thorough=True)
        listed = await each(lambda parent: self._inside(parent, title), parents.items[:MAX_PARENTS])
        found = joined([*listed, Matches(complete=parents.complete and len(parents.items) <= MAX_PARENTS)])
        if found.items or all(isinstance(parent, Page) for parent in parents.items):
            return found
        return joined([found, await self._archived_rows(parents.items, title)])

    async def _inside(self, parent: Item, title: str) -> Matches:
        """A linked database holds the rows of its original."""
        try:
            holder = await self._links.behind(parent, None) if is_linked(parent) else parent
        except (NotFound, NotAllowed, Ambiguous):
            return Matches()  # another parent of the same name may still hold the title
        return await self._children.titled(holder, title)

    async def _archived_rows(self, parents: list[Item], title: str) -> Matches:
        """A query leaves them out, but search has them."""
        hits = await self.titled(title, Scope(), thorough=False)
        archived = [hit for hit in hits.items if hit.raw.get("is_archived")]
        return Matches([row for row in archived for parent in parents if await self._objects.is_inside(row, parent.id)])

    async def _possible_parents(self, above: str, title: str, *, thorough: bool) -> Matches:
        """From the start of the path or, where that is a common title, from its end."""
        parents = await self.parents(above, thorough=thorough)
        are_few = len(parents.items) <= MAX_PARENTS
        if parents.complete and are_few:
            return parents
        ends = await self.titled(title, Scope(), thorough=thorough)
        holders = await each(lambda end: self._holder(end, above), ends.items[:MAX_PARENTS])
        candidates = [*filter(None, holders), *(parents.items if are_few else ())]
        return Matches(without_doubles(candidates), ends.complete and len(ends.items) <= MAX_PARENTS)

    async def _holder(self, item: Item, path: str) -> Item | None:
        """The page or database that holds the item, if that is what the path names."""
        async for above in self._objects.ancestors(item):
            if not isinstance(above, Page | Database | Source):
                continue
            if await self._reach.holds(above) and await self._is_at(above, path):
                return above
            is_same_thing = isinstance(item, Source) and isinstance(above, Database)
            if not (is_same_thing or isinstance(above, Source)):
                break
        return None

    async def _is_at(self, item: Item, path: str) -> bool:
        link = parse_link(path)
        if fold(item.title) == fold(path) or (link and link.id == item.id):
            return True
        starts = [above for above, title in path_splits(path) if fold(title) == fold(item.title)]
        return any([await self._holder(item, above) for above in starts])


def path_splits(name: str) -> Iterator[tuple[str, str]]:
    """Each way to read a name as a parent and a title, the shortest title first."""
    slashes = [index for index, character in enumerate(name) if character == "/"]
    for index in reversed(slashes if len(slashes) < MAX_PATH_SEGMENTS else []):
        above, title = name[:index], name[index + 1 :]
        if above.strip() and title.strip():
            yield above, title
