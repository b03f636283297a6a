"""Walking down from a page through its subpages, databases and rows. Unlike search, this misses nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.identity import subpages_in
from notion_tasks_mcp.notion.mirroring.survey import Survey
from notion_tasks_mcp.notion.objects import Database, Item, Page, Source
from notion_tasks_mcp.notion.search import Scope
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.notion.wikis import Home, home_blocks, home_of, outermost, top_pages
from notion_tasks_mcp.notion.workload import in_turns
from notion_tasks_mcp.query.selection import select_rows

TOP_SEARCH_PAGES = 10
TOP_OLDEST_PAGES = 3
MAX_DEPTH = 50
MAX_PAGES_READ = 500

NodeKind = Literal["page", "database", "row"]
_SUBPAGE_KINDS: dict[str, NodeKind] = {"child_page": "page", "child_database": "database"}


@dataclass
class Node:
    kind: NodeKind
    id: str
    title: str
    children: list["Node"] = field(default_factory=list)
    blocks: list[Block] | None = None
    """The body, if it was asked for."""
    item: Item | None = None
    """The object, where the walk had it anyway."""
    opened: bool = False
    is_wiki: bool = False
    """Known once it is opened."""

    @classmethod
    def of(cls, item: Item) -> "Node":
        if isinstance(item, Source):
            return cls("database", item.database_id, item.title, item=item)
        if isinstance(item, Home):
            return cls.of(item.wiki)
        if isinstance(item, Page):
            return cls("row" if item.source_id and not item.is_in_wiki else "page", item.id, item.title, item=item)
        return cls("database" if isinstance(item, Database) else "page", item.id, item.title, item=item)

    def all(self, above: tuple["Node", ...] = ()) -> Iterator[tuple["Node", tuple["Node", ...]]]:
        """Itself and everything below, each with its ancestors."""
        yield self, above
        for child in self.children:
            yield from child.all((*above, self))


async def descend(
    session: Session,
    tops: list[Node],
    *,
    depth: int,
    limit: int,
    bodies: bool = False,
    rows: bool = False,
    keep: bool = False,
    survey: Survey | None = None,
) -> int:
    """Open the nodes level by level, pages before rows, and at most `limit`. Returns how many that left unopened.

    A wiki is opened like a page. Other databases have children only with `rows`.
    `keep` says that the caller will read the pages next, so what the walk has read of them is kept for that.
    Pages that a `survey` takes from the mirror do not count towards the limit.
    """
    wiki_pages: dict[str, Item] = {}

    def nodes_for(subpages: list[Block]) -> list[Node]:
        return [Node(_SUBPAGE_KINDS[b.type], str(b.id), b.words, item=wiki_pages.get(str(b.id))) for b in subpages]

    async def open_wiki(node: Node, home: Home) -> None:
        blocks = await home_blocks(session, home)
        node.is_wiki, node.blocks = True, blocks if bodies else None
        if rows:  # The query gives the values of nested pages too, which are then found in their parents.
            pages = await select_rows(session, home.wiki, None, columns=None, notes=session.notes)
            wiki_pages.update((page.id, page) for page in pages)
            pages = await outermost(session, pages)
        else:
            pages = await top_pages(session, home)
        children = [Node("page", page.id, page.title, item=page) for page in pages] + nodes_for(subpages_in(blocks))
        node.children = list({child.id: child for child in children}.values())

    async def open_database(node: Node) -> None:
        for source in await sources_of(session, node):
            if home := await home_of(session, source):
                await open_wiki(node, home)
            elif rows:
                active_rows = await select_rows(session, source, None, columns=None, notes=session.notes)
                node.children += map(Node.of, active_rows)

    async def open_node(node: Node) -> None:
        node.opened = True
        if node.kind == "database":
            await open_database(node)
            return
        if bodies:
            node.blocks = await session.trees.whole(node.id)
        inside = await session.trees.subpages(node.id, keep=keep) if node.blocks is None else subpages_in(node.blocks)
        node.children = nodes_for(inside)

    def recall(node: Node) -> bool:
        blocks = survey.body(node.id) if survey and node.kind == "page" else None
        if blocks is not None:
            node.opened, node.blocks, node.children = True, blocks if bodies else None, nodes_for(subpages_in(blocks))
        return node.opened

    if survey:
        await survey.look_over([node.id for node in tops], depth)
    waiting = [(node, depth) for node in tops]
    while (waiting := [(n, left) for n, left in waiting if left > 0]) and limit > 0:
        level = [node for node, _ in waiting if node.kind != "row"] or [node for node, _ in waiting]
        to_read = [node async for node in in_turns(level) if not recall(node)][:limit]
        limit -= len(to_read)
        await each(open_node, to_read)
        below = [(child, left - 1) for node, left in waiting for child in node.children]
        waiting = [entry for entry in waiting if not entry[0].opened] + below
    return len(waiting)


async def sources_of(session: Session, node: Node) -> list[Source]:
    """None for a linked database, whose rows live elsewhere."""
    if isinstance(node.item, Source):
        return [node.item]
    database = await session.objects.database(node.id)
    return await session.objects.own_sources(database) if database else []


async def top_level(session: Session) -> list[Node]:
    """The highest pages and databases that the token can see; the root, if there is one."""
    if root := await session.reach.root_id():
        return [Node.of(await session.names.page_or_wiki(root))]
    sources = await session.search.read("", Scope("data_source"), TOP_SEARCH_PAGES)
    pages = await session.search.read("", Scope("page"), TOP_SEARCH_PAGES)
    hits = [*sources.hits.values(), *pages.hits.values()]
    if not pages.complete:  # the pages at the top tend to be old, and to be seldom edited
        hits += (await session.search.read("", Scope("page"), TOP_OLDEST_PAGES, oldest_first=True)).hits.values()
    if not (sources.complete and pages.complete):
        session.notes.append("The workspace is too large to list, so top-level pages may be missing. Name a page.")
    for hit in hits:
        session.objects.add(hit.raw)

    async def highest(item: Item) -> Item:
        above = [holder async for holder in session.objects.ancestors(item) if isinstance(holder, Page | Database)]
        return above[-1] if above else item

    tops = await each(highest, [hit for hit in hits if not hit.in_trash])
    return sorted({node.id: node for node in map(Node.of, tops)}.values(), key=lambda node: node.title.casefold())
