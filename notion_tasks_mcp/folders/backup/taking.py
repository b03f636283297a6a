"""Taking a backup: walking down from its tops, and writing each page as soon as it is read."""

import json
import unicodedata
from collections import Counter, deque
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import urlsplit

import anyio
from anyio.to_thread import run_sync

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.api.door import REQUESTS_IN_FLIGHT
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import NotionError
from notion_tasks_mcp.folders.backup.format import (
    FILES,
    FILES_AT_A_TIME,
    Manifest,
    Person,
    Record,
    SavedSource,
    blocks_in,
    checksum,
)
from notion_tasks_mcp.folders.backup.gaps import Gaps
from notion_tasks_mcp.folders.backup.records import REFUSED, Comments, RecordReader, commentable
from notion_tasks_mcp.folders.backup.writing import BackupWriter
from notion_tasks_mcp.ids import ANY_ID
from notion_tasks_mcp.local.bundle import FileNames
from notion_tasks_mcp.notion.objects import Database, Item, ObjectKind, Page, Source, get_if_there, item_from_api
from notion_tasks_mcp.notion.people import People, email_of
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.notion.uploads import download_renewing, file_name
from notion_tasks_mcp.notion.wikis import outermost
from notion_tasks_mcp.rows.views import unless_refused

AS_ASKED = "Not in the backup, as asked"
_HASH_DIGITS = 16


@dataclass(frozen=True)
class BackupOptions:
    comments: Comments
    attachments: bool


class Backup:
    """Without a writer it is a dry run, which reads no comments and fetches no files."""

    def __init__(self, session: Session, options: BackupOptions, manifest: Manifest, writer: BackupWriter | None):
        self.counts: Counter[str] = Counter()
        self.gaps = Gaps()
        self.commentable_blocks = 0
        self._session = session
        self._options = options
        self._manifest = manifest
        self._writer = writer
        self._reader = RecordReader(session, options.comments if writer else "none", self.gaps)
        self._taken: set[str] = set()
        self._waiting: deque[Json] = deque()
        """The blocks of subpages and databases that are still to be read."""
        self._files: dict[str, str | None] = {}
        """By the lasting part of a hosted file's link: its path in the backup."""
        self._downloading = anyio.Semaphore(FILES_AT_A_TIME)
        self._user_ids: set[str] = set()
        self._ids_in_views: set[str] = set()
        if options.comments != "all":
            self.gaps.add(AS_ASKED, "comments" if options.comments == "none" else "comments on blocks")

    @property
    def file_count(self) -> int:
        return sum(path is not None for path in self._files.values())

    async def take(self, top: Item) -> None:
        """A page or a database, with all that is under it."""
        if not self._claim(top.id):
            return
        self._manifest.tops.append(top.id)
        await self._save(top)
        while self._waiting:
            turn = [self._waiting.popleft() for _ in range(min(len(self._waiting), REQUESTS_IN_FLIGHT))]
            await each(self._save_subpage, turn)

    async def take_workspace(self) -> None:
        """Search only tells where to start: the walk also finds whatever it misses under a page that it has."""
        objects = self._session.objects
        for kind, item_id in await self._search_hits():
            hit = None if item_id in self._taken else await unless_refused(objects.get(kind, item_id))
            if hit is None or hit.in_trash or "parent" not in hit.raw:
                continue
            above = [holder async for holder in objects.ancestors(hit) if isinstance(holder, Page | Database)]
            # The highest comes first. One below it is still to be taken only if a listing on the way was refused.
            for top in (*reversed(above), hit):
                if not isinstance(top, Source):
                    await self.take(top)
            if hit.id not in self._taken:
                self.gaps.add(REFUSED, f"the database that holds {hit.label}")

    async def describe(self) -> None:
        """Ends the manifest with the gaps and the people, by whom a restore elsewhere finds the same ones."""
        people = People(self._session)
        await people.names_of(self._user_ids)
        named = self._user_ids | self._ids_in_views
        known = [user for user in await people.everyone() if user["id"] in named]
        self._manifest.people = {user["id"]: Person(user["name"], email_of(user)) for user in known}
        self._manifest.gaps = self.gaps.sentences()

    async def _search_hits(self) -> list[tuple[ObjectKind, str]]:
        """Oldest first: an edit meanwhile then moves a page to the part that is still to come."""
        hits: list[tuple[ObjectKind, str]] = []
        order = {"sort": {"timestamp": "last_edited_time", "direction": "ascending"}}
        async for reply in self._session.api.pages("POST", "search", order):
            hits += ((hit["object"], hit["id"]) for hit in reply["results"])
            if (reply.get("request_status") or {}).get("type") == "incomplete":
                self.gaps.add(REFUSED, "any top-level pages past the point where its search stopped")
        return hits

    def _claim(self, item_id: str) -> bool:
        """Whether it is new. A wiki lists a page twice, and someone may move one while the backup is taken."""
        is_new = item_id not in self._taken
        self._taken.add(item_id)
        return is_new

    async def _save_subpage(self, block: Json) -> None:
        if not self._claim(block["id"]):
            return
        is_page = block["type"] == "child_page"
        raw = await unless_refused(
            get_if_there(self._session.api, f"{'pages' if is_page else 'databases'}/{block['id']}")
        )
        if raw and "parent" in raw:
            await self._save(item_from_api(raw))
        elif is_page:
            self.gaps.add(REFUSED, f'the page "{block["child_page"]["title"]}"')
        else:
            await self._save(Item(block))

    async def _save(self, item: Item) -> None:
        if isinstance(item, Page):
            await self._save_page(await self._reader.with_whole_values(item))
            return
        record = await self._reader.database(item)
        for source in record.data_sources:
            await self._save_rows(source)
        self.counts["database" if record.data_sources else "linked view"] += 1
        self._ids_in_views.update(ANY_ID.findall(json.dumps(record.views)))
        await self._write(record)

    async def _save_rows(self, source: SavedSource) -> None:
        self._taken.add(source.data_source["id"])
        async for rows in self._reader.rows(source.data_source["id"]):
            source.rows += (row.id for row in await outermost(self._session, rows))
            await each(self._save_page, [row for row in rows if self._claim(row.id)])
        for template in source.templates:
            self._waiting.append(
                {"id": template["id"], "type": "child_page", "child_page": {"title": template["name"]}}
            )

    async def _save_page(self, page: Page) -> None:
        await self._write(await self._reader.page(page))
        self.counts["row" if page.source_id else "page"] += 1
        self._session.api.activity.report(self.counts["page"] + self.counts["row"], None, "pages")

    async def _write(self, record: Record) -> None:
        await self._reader.conceal(record)
        self._waiting += record.subpages()
        self.counts["comment"] += len(record.comments)
        self.commentable_blocks += len(commentable(record))
        for part in record.parts():
            if isinstance(part.get("request_id"), str):  # or else it is a property of that name
                del part["request_id"]
            if part.get("object") == "user":
                self._user_ids.add(part["id"])
            if _is_hosted(part.get("file")):
                part["file"] = await self._saved_file(part["file"]["url"], record, part)
        if self._writer:
            await run_sync(_write_record, self._writer, record)

    async def _saved_file(self, url: str, record: Record, holding: Json) -> Json:
        """What stands in the backup for a signed link. Its path is None if the file itself is left out."""
        key, name = urlsplit(url).path, file_name(url)
        if not self._options.attachments:
            self.gaps.add(AS_ASKED, "hosted files")
        elif key not in self._files:
            async with self._downloading:
                self._files[key] = await self._download(url, record, holding) if self._writer else key
        return {"name": name, "path": self._files.get(key)}

    async def _download(self, url: str, record: Record, holding: Json) -> str | None:
        assert self._writer
        name = file_name(url)
        try:
            content = await download_renewing(self._session.api, url, _holder(record, holding))
        except NotionError as error:
            if error.details.get("passing"):  # a backup with that gap must not replace one without it
                raise NotionError(
                    f'"{name}" could not be downloaded. {error} attachments: false saves the rest.'
                ) from None
            self.gaps.add(REFUSED, f'the file "{name}" of "{record.title}"')
            return None
        digest = await run_sync(checksum, content)
        path = str(FileNames().file(PurePosixPath(FILES, digest[:_HASH_DIGITS]), _ascii(name)))
        await run_sync(self._writer.add, path, name, content)
        return path


def _is_hosted(file: object) -> bool:
    """With a type, it is a URL property that happens to be named "file"."""
    return isinstance(file, dict) and isinstance(file.get("url"), str) and "type" not in file


def _ascii(name: str) -> str:
    """Zip tools and file systems respell other letters, and the file would then not be found."""
    return unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()


def _holder(record: Record, holding: Json) -> str:
    """The API path that gives a fresh link to a file of the record."""
    for block in blocks_in(record.blocks):
        content = block.get(block.get("type", "")) or {}
        if holding is content or holding is content.get("icon"):
            return f"blocks/{block['id']}"
    return f"{'pages' if record.is_page else 'databases'}/{record.id}"


def _write_record(writer: BackupWriter, record: Record) -> None:
    """On one line, so that a tool which changes line ends cannot spoil its checksum."""
    text = json.dumps(record, default=vars, ensure_ascii=False, separators=(",", ":"))
    writer.add(record.path, record.title, text.encode(errors="backslashreplace"))
