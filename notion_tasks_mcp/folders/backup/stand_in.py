"""A backup that answers as Notion did, so that the code which copies pages and databases can copy from it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import quote, unquote

import anyio
from anyio.to_thread import run_sync

from notion_tasks_mcp.api.door import Api
from notion_tasks_mcp.api.failures import Failure
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.folders.backup.contents import Contents
from notion_tasks_mcp.folders.backup.destination import Destination
from notion_tasks_mcp.folders.backup.format import FILES_AT_A_TIME, SavedSource
from notion_tasks_mcp.folders.backup.opening import Damaged, OpenBackup
from notion_tasks_mcp.ids import parse_id
from notion_tasks_mcp.notion.objects import ObjectKind, Page
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.notion.uploads import CannotUpload, Uploads

_KINDS: dict[str, ObjectKind] = {
    "pages": "page",
    "blocks": "block",
    "databases": "database",
    "data_sources": "data_source",
    "views": "view",
}
_SCHEME = "backup:/"


async def draft_from(
    backup: OpenBackup, contents: Contents, session: Session, destination: Destination, *, dry_run: bool
) -> Draft:
    """A draft that reads the backup, and uploads its files to Notion."""
    api = await run_sync(_BackupApi, contents, session, destination)
    # What leads outside the root is settled by `Destination`, and the backup's own pages lie nowhere yet.
    # Nor must the mirror take them for what Notion holds now.
    shared = replace(session.shared, settings=replace(session.settings, root=None, mirror="off"), cache={})
    draft = Draft(Session(shared, api.activity, api=api), dry_run=dry_run)
    draft.uploads = _BackupUploads(backup, session, draft.plan.uploads, dry_run=dry_run)
    return draft


class _BackupApi(Api):
    """Of anything that is not being restored, it tells what the destination has."""

    def __init__(self, contents: Contents, session: Session, destination: Destination) -> None:
        super().__init__(session.shared.door, session.api.activity)
        self._live = session.api
        self._destination = destination
        self._records = contents.records
        self._sources = {source.data_source["id"]: source for source in contents.sources()}
        self._objects: dict[tuple[ObjectKind, str], Json] = {}
        self._children = {record.id: record.blocks for record in self._records.values()}
        self._children |= {block["id"]: block["children"] for block in contents.blocks() if "children" in block}
        for record in self._records.values():
            # A copy leaves archived rows out, so they pass for active ones and are archived afterwards.
            shown: Json = record.object | {"is_archived": False} if record.is_page else record.object
            for raw in (shown, *record.views, *(source.data_source for source in record.data_sources)):
                self._objects[raw["object"], raw["id"]] = raw
            for part in record.parts():
                _give_link(part.get("file"))

    async def repeatable(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        query: Mapping[str, Any] | None = None,
        *,
        form: Json | None = None,
        on_failure: Callable[[Failure], None] | None = None,
    ) -> Json:
        async with self._in_flight:  # thousands of rows are read side by side, and other calls need their turns
            reply = await self._answer(method, path, body, query or {})
        if reply is None:
            raise NotionError("The backup does not hold that.", status=404, code="object_not_found")
        return reply

    async def _answer(self, method: str, path: str, body: Json | None, query: Mapping[str, Any]) -> Json | None:
        match path.split("/"):
            case [collection, item_id] if collection in _KINDS:
                return await self._object(_KINDS[collection], item_id)
            case ["blocks", block_id, "children"]:
                return {"results": self._children[block_id]} if block_id in self._children else None
            case ["pages", page_id, "properties", property_id] if page_id in self._records:
                return _property_items(Page(self._records[page_id].object), unquote(property_id))
            case ["data_sources", source_id, "query"] if source_id in self._sources:
                return self._rows(self._sources[source_id])
            case ["data_sources", source_id, "templates"] if source_id in self._sources:
                return {"templates": self._sources[source_id].templates}
            case ["views"] if query.get("database_id") in self._records:
                return {"results": self._records[query["database_id"]].views}
            case ["data_sources", source_id, "query"] if await self._destination.get("data_source", source_id):
                return await self._live.repeatable(method, path, body, query)
            case ["users", *rest] if all(part == "me" or parse_id(part) for part in rest):
                return await self._live.get(path, query)
        return None

    async def _object(self, kind: ObjectKind, item_id: str) -> Json | None:
        if item_id in self._records or (kind, item_id) in self._objects:
            return self._objects.get((kind, item_id))
        item = await self._destination.get(kind, item_id)
        return item.raw if item else None

    def _rows(self, source: SavedSource) -> Json:
        return {"results": [self._objects["page", row_id] for row_id in source.rows]}


def _property_items(page: Page, property_id: str) -> Json:
    """A value that only looks as if it was cut at 25 references is asked for again."""
    value = next(value for value in page.properties.values() if unquote(value["id"]) == property_id)
    return {"results": [{value["type"]: item} for item in value[value["type"]]]}


def _give_link(file: object) -> None:
    """A copy knows a hosted file by its link, the last part of which is its name."""
    if isinstance(file, dict) and file.keys() == {"name", "path"}:
        file["url"] = f"{_SCHEME}{quote(file['path'] or '-', safe='')}/{quote(file['name'], safe='')}"


class _BackupUploads(Uploads):
    def __init__(self, backup: OpenBackup, session: Session, origins: dict[str, Json], *, dry_run: bool) -> None:
        super().__init__(session, origins, dry_run=dry_run)
        self._backup = backup
        self._reading = anyio.Semaphore(FILES_AT_A_TIME)

    async def hosted(self, url: str | None, holder: str, file_path: str | None = None) -> str:
        path, _, name = map(unquote, (url or "").removeprefix(_SCHEME).partition("/"))
        if path not in self._backup.manifest.entries:
            raise CannotUpload("the backup does not hold it")
        async with self._reading:
            try:
                content = await run_sync(self._backup.read, path)
            except Damaged as error:
                raise CannotUpload(str(error)) from None
            return await self._upload(name, content, "", self._backup.origin(path) | {"name": name})
