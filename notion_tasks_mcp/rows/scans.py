"""Reading a data source's rows, past Notion's cap of 10,000 for one query."""

from collections import Counter
from collections.abc import AsyncGenerator, Sequence
from datetime import datetime, timedelta

from notion_tasks_mcp.api.door import PAGE_SIZE
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import NotAllowed
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.filters import narrowed

OLDEST_FIRST = {"timestamp": "created_time", "direction": "ascending"}
NEWEST_FIRST = {"timestamp": "created_time", "direction": "descending"}
_ROOM_IN_A_MINUTE = 2**21
_LETTERS_TRIED = 8


def _created(operator: str, time: str) -> Json:
    return {"timestamp": "created_time", "created_time": {operator: time}}


def _minute_after(time: str) -> str:
    return (datetime.fromisoformat(time) + timedelta(minutes=1)).isoformat()


def _rest(wanted: Json | None, sorts: list[Json], time: str, *, skipping: bool) -> Json | None:
    """The filter for the rows from that minute on, or from the next one. None if there can be no such filter."""
    if sorts == [OLDEST_FIRST]:
        return narrowed(wanted, _created("on_or_after", _minute_after(time) if skipping else time))
    if sorts == [NEWEST_FIRST]:
        return narrowed(wanted, _created("before", time if skipping else _minute_after(time)))
    return None


def creation_minute(row: Json) -> int:
    return int(datetime.fromisoformat(row["created_time"]).timestamp() // 60)


class Scan:
    """Yields each row once, however many times `batches` is called."""

    def __init__(self, session: Session, source_id: str, property_ids: Sequence[str]) -> None:
        self._api = session.api
        self._path = f"data_sources/{source_id}/query"
        self._query = {"filter_properties": list(property_ids) or ["title"]}
        self._seen: set[str] = set()
        self.complete = True
        """Whether the latest `batches` was not cut short by the cap."""
        self.exhausted = False
        """Whether it has yielded its last batch."""

    async def request(
        self, wanted: Json | None, sorts: Sequence[Json] = (), size: int = PAGE_SIZE, **more: str
    ) -> Json:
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
            reply = await self.request(part, sorts, size, **paging)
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


class Ages:
    """Numbers rows in the order of their creation, which Notion reports only to the minute."""

    def __init__(self, session: Session, source_id: str) -> None:
        self._cache = session.shared.cache
        self._scan = Scan(session, source_id, ())
        self._in_minute: Counter[int] = Counter()

    @property
    def ties_come_oldest_first(self) -> bool:
        """Known to be so."""
        return self._cache.get("ties_newest_first") is False

    async def rank(self, row: Json, *, descending: bool, exactly: bool) -> int:
        """`descending` says how the rows are arriving; `exactly`, that the order within a minute matters."""
        minute = creation_minute(row)
        earlier = self._in_minute[minute]
        self._in_minute[minute] += 1
        backwards = descending or (earlier > 0 and exactly and await self._ties_come_newest_first(row["created_time"]))
        return minute * _ROOM_IN_A_MINUTE + _ROOM_IN_A_MINUTE // 2 + (-earlier if backwards else earlier)

    async def _ties_come_newest_first(self, time: str) -> bool:
        """If Notion sorts by the minute only, rows of one minute come in its default order either way round."""
        if "ties_newest_first" not in self._cache:
            minute = {"and": [_created("on_or_after", time), _created("before", _minute_after(time))]}
            ends = [(await self._scan.request(minute, [order], 1))["results"] for order in (OLDEST_FIRST, NEWEST_FIRST)]
            self._cache["ties_newest_first"] = all(ends) and ends[0][0]["id"] == ends[1][0]["id"]
        return bool(self._cache["ties_newest_first"])


async def ignores_case(session: Session, source_id: str, texts: Sequence[tuple[Json, str]]) -> bool:
    """Whether Notion's filters ignore the case of these texts, which it does not promise.

    If they do, no row can hold a letter and yet lack its other case. Each text comes with its `property` and `type`.
    """
    probes = []
    for subject, text in texts:
        letters = {letter for letter in text.lower() if letter.upper() != letter and len(letter.upper()) == 1}
        for letter in sorted(letters, key=lambda each: (each.isascii(), each))[:_LETTERS_TRIED]:
            for held, lacked in ((letter, letter.upper()), (letter.upper(), letter)):
                tests = ({"contains": held}, {"does_not_contain": lacked})
                probes.append({"and": [{"property": subject["property"], subject["type"]: test} for test in tests]})
    return not probes or not (await Scan(session, source_id, ()).request({"or": probes[:50]}, size=1))["results"]
