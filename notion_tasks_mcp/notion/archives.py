"""Reading a data source's archived rows, which a plain query leaves out without a sign."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Any, Literal

from notion_tasks_mcp.api.door import PAGE_SIZE, Api
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.notion.scans import OLDEST_FIRST, Scan, rest_from

Archived = Literal["noticed", "included", "only"]
"""What to do with archived rows. Those that are only noticed are left out."""

# Notion documents `archive_status`, and one report has `is_archived` instead. This entry of the cache says which works.
_TAKES_STATUS = "takes_archive_status"
_BY_FLAG = {"is_archived": True}


def archive_note(title: str) -> str:
    return f'Archived rows of "{title}" are left out; queryDatabase and export take archived: true.'


class ArchiveScan:
    """A `RowReader`. Its rows are in the order asked for only if archived ones are not "included"."""

    def __init__(
        self, api: Api, source_id: str, property_ids: Sequence[str], archived: Archived, cache: dict[str, Any]
    ) -> None:
        self._api = api
        self._source_id = source_id
        self._property_ids = property_ids
        self._archived = archived
        self._cache = cache
        self._seen: set[str] = set()
        self.complete = True
        self.exhausted = False
        self.has_met_archived = False
        self.is_archive_closed = False
        """Notion refused both ways of asking for archived rows."""

    async def first(self, wanted: Json | None, sorts: Sequence[Json] = ()) -> str | None:
        async with aclosing(self.batches(wanted, sorts, 1)) as batches:
            async for rows in batches:
                if rows:
                    return str(rows[0]["id"])
        return None

    async def batches(
        self, wanted: Json | None, sorts: Sequence[Json] = (), first_size: int = PAGE_SIZE
    ) -> AsyncGenerator[list[Json], None]:
        self.complete, self.exhausted = True, False
        order = list(sorts) or [OLDEST_FIRST]
        if self._cache.get(_TAKES_STATUS) is not False:
            try:
                async for rows in self._by_status(wanted, order, first_size):
                    self._cache[_TAKES_STATUS] = True
                    yield rows
                return
            except NotionError as error:
                if error.status != 400 or self._cache.get(_TAKES_STATUS):
                    raise
        async for rows in self._by_flag(wanted, order, first_size):
            self._cache[_TAKES_STATUS] = False
            yield rows

    async def _by_status(self, wanted: Json | None, sorts: list[Json], size: int) -> AsyncGenerator[list[Json], None]:
        """To notice archived rows costs nothing: they are asked for with the others, until the first one shows."""
        scan = self._scan({"archive_status": "archived" if self._archived == "only" else "all"})
        async for rows in scan.batches(wanted, sorts, size):
            yield self._taken(rows, scan, is_last_scan=True)
            if rows and self._archived == "noticed" and self.has_met_archived and not scan.exhausted:
                rest = rest_from(wanted, sorts, rows[-1]["created_time"], skipping=False) or wanted
                break
        else:
            return
        scan = self._scan({})
        async for rows in scan.batches(rest, sorts):
            yield self._taken(rows, scan, is_last_scan=True)

    async def _by_flag(self, wanted: Json | None, sorts: list[Json], size: int) -> AsyncGenerator[list[Json], None]:
        plain, flagged = self._scan({}), self._scan(_BY_FLAG)
        try:
            has_any = await flagged.first(wanted) is not None
        except NotionError as error:
            if error.status != 400:
                raise
            await plain.first(wanted)  # This raises if the fault was in the filter.
            has_any, self.is_archive_closed = False, True
        self.has_met_archived |= has_any
        scans = [] if self._archived == "only" else [plain]
        if has_any and self._archived != "noticed":
            scans.append(flagged)
        self.exhausted = not scans
        for scan in scans:
            async for rows in scan.batches(wanted, sorts, size):
                yield self._taken(rows, scan, is_last_scan=scan is scans[-1])

    def _scan(self, switch: Json) -> Scan:
        return Scan(self._api, self._source_id, self._property_ids, switch)

    def _taken(self, rows: list[Json], scan: Scan, *, is_last_scan: bool) -> list[Json]:
        """Those of a batch that are wanted and new."""
        self.complete = self.complete and scan.complete
        self.exhausted = is_last_scan and scan.exhausted
        self.has_met_archived |= any(row.get("is_archived") for row in rows)
        if self._archived != "included":
            rows = [row for row in rows if bool(row.get("is_archived")) == (self._archived == "only")]
        fresh = [row for row in rows if row["id"] not in self._seen]
        self._seen.update(row["id"] for row in fresh)
        return fresh
