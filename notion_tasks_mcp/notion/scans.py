"""Reading a data source's rows, past Notion's cap of 10,000 for one query."""

from collections.abc import AsyncGenerator, Sequence
from datetime import datetime, timedelta

from notion_tasks_mcp.api.door import PAGE_SIZE, Api
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import NotAllowed
from notion_tasks_mcp.properties.filters import narrowed

OLDEST_FIRST = {"timestamp": "created_time", "direction": "ascending"}
NEWEST_FIRST = {"timestamp": "created_time", "direction": "descending"}


def created_filter(operator: str, time: str) -> Json:
    return {"timestamp": "created_time", "created_time": {operator: time}}


def minute_after(time: str) -> str:
    return (datetime.fromisoformat(time) + timedelta(minutes=1)).isoformat()


def _rest(wanted: Json | None, sorts: list[Json], time: str, *, skipping: bool) -> Json | None:
    """The filter for the rows from that minute on, or from the next one. None if there can be no such filter."""
    if sorts == [OLDEST_FIRST]:
        return narrowed(wanted, created_filter("on_or_after", minute_after(time) if skipping else time))
    if sorts == [NEWEST_FIRST]:
        return narrowed(wanted, created_filter("before", time if skipping else minute_after(time)))
    return None


class Scan:
    """A `RowReader` that queries Notion."""

    def __init__(self, api: Api, source_id: str, property_ids: Sequence[str]) -> None:
        self._api = api
        self._path = f"data_sources/{source_id}/query"
        self._query = {"filter_properties": list(property_ids) or ["title"]}
        self._seen: set[str] = set()
        self.complete = True
        self.exhausted = False

    async def first(self, wanted: Json | None, sorts: Sequence[Json] = ()) -> str | None:
        results = (await self._request(wanted, sorts, 1))["results"]
        return str(results[0]["id"]) if results else None

    async def _request(self, wanted: Json | None, sorts: Sequence[Json], size: int, **more: str) -> Json:
        body: Json = {"page_size": size, **more} | ({"filter": wanted} if wanted else {})
        return await self._api.repeatable("POST", self._path, body | ({"sorts": sorts} if sorts else {}), self._query)

    async def batches(
        self, wanted: Json | None, sorts: Sequence[Json] = (), first_size: int = PAGE_SIZE
    ) -> AsyncGenerator[list[Json], None]:
        """Oldest first unless sorted. Only an order by creation can go on past the cap, from the last row's time."""
        sorts = list(sorts) or [OLDEST_FIRST]
        self.complete, self.exhausted = True, False
        part, size, resumed_at, last, capped = wanted, first_size, "", "", False
        paging: dict[str, str] = {}
        while not self.exhausted:
            reply = await self._request(part, sorts, size, **paging)
            rows = await self._whole([row for row in reply["results"] if row["object"] == "page"])
            last, size = rows[-1]["created_time"] if rows else last, PAGE_SIZE
            capped = capped or (reply.get("request_status") or {}).get("type") == "incomplete"
            # If one minute holds more rows than the cap, its rest must be skipped: nothing finer can be asked for.
            is_stuck = last == resumed_at
            if reply.get("has_more") and reply.get("next_cursor"):
                paging = {"start_cursor": reply["next_cursor"]}
            elif capped and last and (rest := _rest(wanted, sorts, last, skipping=is_stuck)):
                self.complete = self.complete and not is_stuck
                part, resumed_at, last, paging, capped = rest, last, "", {}, False
            else:
                self.complete, self.exhausted = self.complete and not capped, True
            fresh = [row for row in rows if row["id"] not in self._seen]
            self._seen.update(row["id"] for row in fresh)
            yield fresh

    async def _whole(self, rows: list[Json]) -> list[Json]:
        """A row may come as its id alone. Leaving it out would make a count wrong, or hide data from a check."""
        for row in rows:
            if "properties" not in row:
                row |= await self._api.get(f"pages/{row['id']}")
            if "properties" not in row:
                raise NotAllowed('Notion gives rows without their values. The integration needs "Read content".')
        return rows
