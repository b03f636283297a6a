"""Reading a data source's rows, past Notion's cap of 10,000 for one query."""

from collections.abc import AsyncGenerator, Sequence
from datetime import datetime, timedelta

from notion_tasks_mcp.api.door import PAGE_SIZE, Api
from notion_tasks_mcp.api.failures import Failure
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import NotAllowed
from notion_tasks_mcp.properties.filters import narrowed

OLDEST_FIRST = {"timestamp": "created_time", "direction": "ascending"}
NEWEST_FIRST = {"timestamp": "created_time", "direction": "descending"}
MAX_PROPERTIES_NAMED = 100
# The status 0 stands for no reply at all.
_TIMEOUTS = (0, 408, 503, 504)
_SHRINKING = 4


def only_properties(property_ids: Sequence[str]) -> Json:
    """The query string that asks for these properties; or for all, where they are more than Notion lets it name."""
    named = list(dict.fromkeys(property_ids)) or ["title"]
    return {"filter_properties": named} if len(named) <= MAX_PROPERTIES_NAMED else {}


def created_filter(operator: str, time: str) -> Json:
    return {"timestamp": "created_time", "created_time": {operator: time}}


def minute_after(time: str) -> str:
    return (datetime.fromisoformat(time) + timedelta(minutes=1)).isoformat()


def rest_from(wanted: Json | None, sorts: list[Json], time: str, *, skipping: bool) -> Json | None:
    """The filter for the rows from that minute on, or from the next one. None if there can be no such filter."""
    if sorts == [OLDEST_FIRST]:
        return narrowed(wanted, created_filter("on_or_after", minute_after(time) if skipping else time))
    if sorts == [NEWEST_FIRST]:
        return narrowed(wanted, created_filter("before", time if skipping else minute_after(time)))
    return None


class Scan:
    """A `RowReader` that queries Notion. `switch` is added to the body of every query."""

    def __init__(self, api: Api, source_id: str, property_ids: Sequence[str], switch: Json | None = None) -> None:
        self._api = api
        self._path = f"data_sources/{source_id}/query"
        self._query = only_properties(property_ids)
        self._switch = switch or {}
        self._largest_page = PAGE_SIZE
        self._has_timed_out = False
        self._seen: set[str] = set()
        self.complete = True
        self.exhausted = False

    async def first(self, wanted: Json | None, sorts: Sequence[Json] = ()) -> str | None:
        results = (await self._request(wanted, sorts, 1))["results"]
        return str(results[0]["id"]) if results else None

    async def _request(self, wanted: Json | None, sorts: Sequence[Json], size: int, **more: str) -> Json:
        body: Json = {"page_size": min(size, self._largest_page), **self._switch, **more}
        body |= ({"filter": wanted} if wanted else {}) | ({"sorts": sorts} if sorts else {})

        def ask_for_less(failure: Failure) -> None:
            if failure.status not in _TIMEOUTS or failure.never_sent:
                return
            body["page_size"] = max(body["page_size"] // _SHRINKING, 1)
            # One timeout may be chance. After a second, the later pages stay small too.
            if self._has_timed_out:
                self._largest_page = body["page_size"]
            self._has_timed_out = True

        return await self._api.repeatable("POST", self._path, body, self._query, on_failure=ask_for_less)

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
            elif capped and last and (rest := rest_from(wanted, sorts, last, skipping=is_stuck)):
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
