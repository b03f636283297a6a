"""Pages and databases that the mirror knows by a title, for when Notion's search lags behind them or lacks them."""

from collections.abc import Callable, Collection

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.mirror.records import storable
from notion_tasks_mcp.mirror.store import Mirror
from notion_tasks_mcp.notion.objects import Item, Objects
from notion_tasks_mcp.notion.search import Scope

# Each costs a request, and two are enough to show that a title is ambiguous.
CANDIDATES_CONFIRMED = 4


class KnownTitles:
    def __init__(self, mirror: Callable[[], Mirror | None], objects: Objects) -> None:
        self._mirror = mirror
        self._objects = objects

    async def beside(self, found: Collection[Item], title: str, scope: Scope) -> list[Item]:
        """Others that had this title, as Notion has them now. They may have been renamed or trashed since."""
        mirror = self._mirror()
        if mirror is None or scope.trashed or len(found) > 1:
            return []
        known = {item.page_or_database_id for item in found}
        query = "select id, kind = 'database' from pages where folded_title = ? order by checked_at desc limit 100"
        candidates = [
            (item_id, is_database)
            for item_id, is_database in mirror.read(query, (fold(storable(title)),))
            if item_id not in known and scope.only in (None, "data_source" if is_database else "page")
        ]
        confirmed = await each(lambda candidate: self._as_it_is(*candidate), candidates[:CANDIDATES_CONFIRMED])
        return [item for items in confirmed for item in items]

    async def _as_it_is(self, item_id: str, is_database: bool) -> list[Item]:
        if not is_database:
            return [page] if (page := await self._objects.page(item_id)) else []
        database = await self._objects.database(item_id)
        return list(await self._objects.own_sources(database)) if database else []
