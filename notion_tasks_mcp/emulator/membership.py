"""What belongs to a data source: its rows, and in a wiki all the pages and databases below them too."""

from dataclasses import replace

from .store import PAGE, Node, Record, Source, Store


def source_over(parent: Record | None) -> Source | None:
    """The data source whose properties a page has under this parent."""
    if parent is None or isinstance(parent, Source):
        return parent
    for ancestor in parent.lineage():
        if isinstance(ancestor, Source):
            return ancestor if ancestor.is_wiki else None
        if isinstance(ancestor, Node) and (wiki := wiki_of(ancestor)):
            return wiki
    return None


def wiki_of(database: Node) -> Source | None:
    return next((source for source in database.sources if source.is_wiki), None)


def pages_of(store: Store, source: Source) -> list[Node]:
    """Oldest first, with those in the trash."""
    if not source.is_wiki:
        return list(source.rows.values())
    pages = (node for node in store.nodes.values() if node.type == PAGE and node not in source.templates)
    return [page for page in pages if source_over(page.parent) is source]


def live_pages_of(store: Store, source: Source) -> list[Node]:
    if not source.is_wiki:
        return source.live_rows()
    return [page for page in pages_of(store, source) if not page.in_trash]


def databases_as_rows(store: Store, source: Source) -> list[Node]:
    """A stand-in for each data source inside a wiki, with its id and title, that filters and sorts can read."""
    if not source.is_wiki:
        return []
    return [
        replace(inner.database, id=inner.id, values={"title": inner.title})
        for inner in store.sources.values()
        if not inner.in_trash and source_over(inner.database.parent) is source
    ]
