"""Proving that stored rows, together with those edited since, are all the rows that a data source has now.

Rows are counted first, and the edited ones are asked for after that. The stored and the edited rows together then hold
every row that was counted, so if they are no more than the count, none has left.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from notion_tasks_mcp.api.door import PAGE_SIZE, Api
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.mirror.records import SETTLED_SECONDS
from notion_tasks_mcp.mirror.row_sets import RowSet, StoredRow
from notion_tasks_mcp.notion.content import ArchiveReader
from notion_tasks_mcp.notion.mirroring.census import fullest_view, rows_in
from notion_tasks_mcp.notion.mirroring.proofs import FIXED_MENTIONS
from notion_tasks_mcp.notion.mirroring.trash import latest_trashed
from notion_tasks_mcp.notion.trees import is_unlistable
from notion_tasks_mcp.properties.schema import Field
from notion_tasks_mcp.properties.values import as_list, body_of

_KEPT_KEYS = ("object", "id", "created_time", "created_by", "last_edited_time", "last_edited_by", "is_archived")


class Packer:
    """Turns rows into what is stored of them, and notices any that could change without an edit."""

    def __init__(self, fields: Sequence[Field], names: dict[str, str]) -> None:
        self._fields = fields
        self.names = dict(names)
        self.is_provable = True

    def packed(self, row: Json, position: int) -> StoredRow:
        values = {
            field.name: row["properties"][field.name] for field in self._fields if field.name in row["properties"]
        }
        for field, entry in self._entries(row):
            if field.traits.holds_people and entry.get("name"):
                self.is_provable &= self.names.setdefault(entry["id"], entry["name"]) == entry["name"]
            elif mention := entry.get("mention"):
                self.is_provable &= mention.get("type") in FIXED_MENTIONS
        content = {key: row[key] for key in _KEPT_KEYS if key in row} | {"url": row.get("url"), "properties": values}
        return StoredRow(row["id"], row["created_time"], position, json.dumps(content, separators=(",", ":")))

    def _entries(self, row: Json) -> Iterator[tuple[Field, Json]]:
        for field in self._fields:
            if field.traits.holds_people or field.traits.shape == "text":
                yield from ((field, entry) for entry in as_list(body_of(field.of(row))))


@dataclass(frozen=True)
class Proven:
    row_set: RowSet
    rows: list[StoredRow]
    changed: list[StoredRow]


class RowProof:
    """`edited` reads the same properties as the set holds, and `sorts` is the set's order."""

    def __init__(self, api: Api, edited: ArchiveReader, fields: Sequence[Field], sorts: list[Json]) -> None:
        self._api = api
        self._edited = edited
        self._fields = fields
        self._sorts = sorts
        self.count: int | None = None
        """The most rows that any view counted."""

    async def attempt(self, old: RowSet, stored: Sequence[StoredRow]) -> Proven | None:
        began_at = self._api.timeline.now()
        view, self.count = await fullest_view(self._api, old.source, old.view, len(stored))
        if view is None:
            return None
        rows, packer = {row.id: row for row in stored}, Packer(self._fields, old.names)
        changed = await self._changed(old, rows, packer)
        if changed is None or not packer.is_provable:
            return None
        rows |= {row.id: row for row in changed}
        if len(rows) > self.count and not await self._has_left_by_the_trash(rows, view):
            return None
        if len(rows) != self.count or not await self._are_named_so(packer.names):
            return None
        may_have_archive = old.may_have_archive or self._edited.has_met_archived
        new = replace(old, names=packer.names, updated_at=began_at, view=view, may_have_archive=may_have_archive)
        return Proven(new, list(rows.values()), [row for row in changed if row.id in rows])

    async def _changed(self, old: RowSet, rows: dict[str, StoredRow], packer: Packer) -> list[StoredRow] | None:
        """None if one of them has no known place in the order, as after it was restored or moved here."""
        since = datetime.fromtimestamp((old.updated_at - SETTLED_SECONDS) // 60 * 60, UTC)
        wanted = {"timestamp": "last_edited_time", "last_edited_time": {"on_or_after": since.isoformat()}}
        changed: list[StoredRow] = []
        async for batch in self._edited.batches(wanted, self._sorts):
            for row in batch:
                # Every row that was created since then is in this reply, which so gives their order.
                if datetime.fromisoformat(row["created_time"]) >= since:
                    changed.append(packer.packed(row, len(changed)))
                elif row["id"] in rows:
                    changed.append(packer.packed(row, rows[row["id"]].position))
                else:
                    return None
        return changed if self._edited.complete else None

    async def _has_left_by_the_trash(self, rows: dict[str, StoredRow], view: str) -> bool:
        """Takes out the rows that search shows in the trash. One may have gone there since the count, hence another."""
        trashed = [row_id for row_id in await latest_trashed(self._api) if rows.pop(row_id, None)]
        return bool(trashed) and len(rows) == self.count == await rows_in(self._api, view)

    async def _are_named_so(self, names: dict[str, str]) -> bool:
        """A person can take another name without an edit of any row."""
        if not names:
            return True
        try:
            users = (await self._api.get("users", {"page_size": PAGE_SIZE}))["results"]
        except NotionError as error:
            if not is_unlistable(error):
                raise
            return False
        return names.items() <= {user["id"]: user.get("name") for user in users}.items()
