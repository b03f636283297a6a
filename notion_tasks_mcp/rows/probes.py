"""Asking Notion what it does not promise: how it orders the rows of one minute, and whether filters mind case."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.notion.scans import NEWEST_FIRST, OLDEST_FIRST, created_filter, minute_after
from notion_tasks_mcp.notion.session import Session

_ROOM_IN_A_MINUTE = 2**21
_LETTERS_TRIED = 8


def creation_minute(row: Json) -> int:
    return int(datetime.fromisoformat(row["created_time"]).timestamp() // 60)


class Ages:
    """Numbers rows in the order of their creation, which Notion reports only to the minute."""

    def __init__(self, session: Session, source_id: str) -> None:
        self._cache = session.shared.cache
        self._scan = session.content.rows(source_id)
        self._in_minute: Counter[int] = Counter()
        self._batch: Sequence[Json] = ()

    def expect(self, rows: Sequence[Json]) -> None:
        """The rows that are about to be ranked, if they were sorted by nothing but age, oldest first."""
        self._batch = rows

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
            minute = {"and": [created_filter("on_or_after", time), created_filter("before", minute_after(time))]}
            newest = await self._scan.first(minute, [NEWEST_FIRST])
            tied = [row["id"] for row in self._batch if row["created_time"] == time]
            batch_tells = len(tied) > 1 and newest in tied
            oldest = tied[0] if batch_tells else await self._scan.first(minute, [OLDEST_FIRST])
            self._cache["ties_newest_first"] = oldest is not None and oldest == newest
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
    return not probes or await session.content.rows(source_id).first({"or": probes[:50]}) is None
