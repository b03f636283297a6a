"""Uploading files: local ones, and fresh copies of those that Notion hosts."""

import mimetypes
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from anyio.to_thread import run_sync

from notion_tasks_mcp.api.door import Api
from notion_tasks_mcp.document.data_urls import data_url_file
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import InvalidInput, NotionError
from notion_tasks_mcp.ids import placeholder
from notion_tasks_mcp.local.file_tree import FileTree, read_again
from notion_tasks_mcp.local.folder import Folder, given_path
from notion_tasks_mcp.notion.session import Session

MIB = 2**20
FREE_PLAN_BYTES = 5 * MIB
SINGLE_PART_BYTES = 20 * MIB
PART_BYTES = 10 * MIB
MAX_LOCAL_BYTES = 500 * MIB
# Notion drops an upload that is not attached within the hour.
UPLOAD_LIFE_SECONDS = 50 * 60
_ANY_BYTES = "application/octet-stream"
# Python and file hosts use these names, which Notion refuses.
_NOTION_NAMES = {"audio/x-wav": "audio/wav"}


class CannotUpload(InvalidInput):
    """This file will never go through: it is too large, of a refused type, or no longer there."""


def file_name(url: str) -> str:
    return unquote(PurePosixPath(urlsplit(url).path).name) or "file"


def hosted_links(value: Any) -> Iterator[str]:
    """Every signed link in a piece of Notion's JSON."""
    if isinstance(value, dict):
        if value.get("type") == "file" and "url" in value.get("file", ()):
            yield value["file"]["url"]
        else:
            yield from hosted_links(list(value.values()))
    elif isinstance(value, list):
        for held in value:
            yield from hosted_links(held)


async def download_renewing(api: Api, url: str, holder: str) -> bytes:
    """A link lasts an hour, and long work can outlast it. `holder` is the API path that gives a fresh one."""
    try:
        return (await api.download(url))[0]
    except NotionError:
        links = hosted_links(await api.get(holder))
        same = (link for link in links if urlsplit(link).path == urlsplit(url).path)
        return (await api.download(next(same, url)))[0]


class Uploads:
    """An upload shows nowhere until it is attached, so it happens while planning, when a refusal changes nothing.

    `origins` collects where each came from. A dry run checks the file and sends nothing.
    """

    def __init__(self, session: Session, origins: dict[str, Json] | None = None, *, dry_run: bool = False) -> None:
        self._session = session
        self._api = session.api
        self._origins = {} if origins is None else origins
        self._dry_run = dry_run

    async def local(self, path: str) -> str:
        content = Folder(self._session.settings.files).read(path, MAX_LOCAL_BYTES)
        return await self._upload(given_path(path).name, content, "", {"path": path})

    async def embedded(self, data_url: str) -> str:
        try:
            name, content = data_url_file(data_url)
        except ValueError:
            raise CannotUpload("its data is damaged") from None
        return await self._upload(name, content, "", {"data": data_url})

    async def listed(self, tree: FileTree, path: PurePosixPath) -> str:
        content = await run_sync(tree.read, path, MAX_LOCAL_BYTES)
        return await self._upload(path.name, content, "", tree.origin(path))

    async def hosted(self, url: str | None, holder: str, file_path: str | None = None) -> str:
        """`holder` is the API path of the block or page that has the file, which gives a new link if this one fails."""
        file_path = file_path or (url and urlsplit(url).path)

        async def fresh_link() -> str | None:
            links = hosted_links(await self._api.get(holder))
            return next((link for link in links if file_path in (None, urlsplit(link).path)), None)

        try:
            content, content_type = await self._download(url := url or await fresh_link())
        except CannotUpload:
            content, content_type = await self._download(url := await fresh_link())
        assert url
        origin = {"holder": holder, "file": urlsplit(url).path}
        return await self._upload(file_name(url), content, content_type, origin)

    async def again(self, origin: Json) -> str:
        if "path" in origin:
            name, content = await run_sync(read_again, Folder(self._session.settings.files), origin, MAX_LOCAL_BYTES)
            return await self._upload(origin.get("name", name), content, "", origin)
        if "data" in origin:
            return await self.embedded(origin["data"])
        return await self.hosted(None, origin["holder"], origin["file"])

    async def _download(self, url: str | None) -> tuple[bytes, str]:
        if url is None:
            raise CannotUpload("Notion gives no link to it")
        try:
            return await self._api.download(url)
        except NotionError as error:
            if error.details.get("passing"):
                raise
            raise CannotUpload("it could not be downloaded") from None

    async def _upload(self, name: str, content: bytes, content_type: str, origin: Json) -> str:
        await self._check_size(name, len(content))
        if self._dry_run:
            return placeholder()
        try:
            upload_id = await self._send(name, content, content_type)
        except NotionError as error:
            if error.status != 400:
                raise
            raise CannotUpload(f'Notion does not accept the file "{name}". {error}') from None
        self._origins[upload_id] = origin | {"time": self._api.clock.time()}
        return upload_id

    async def _check_size(self, name: str, size: int) -> None:
        if size <= FREE_PLAN_BYTES:
            return
        bot = (await self._api.get("users/me")).get("bot") or {}
        limit = (bot.get("workspace_limits") or {}).get("max_file_upload_size_in_bytes")
        if limit and size > limit:
            raise CannotUpload(f'"{name}" is {size / MIB:.1f} MiB, and this workspace allows {limit / MIB:.0f} MiB.')

    async def _send(self, name: str, content: bytes, served_as: str) -> str:
        """Notion takes only its own name for each type, so it is left to tell the type from the extension."""
        starts = range(0, len(content), PART_BYTES) if len(content) > SINGLE_PART_BYTES else None
        guessed = mimetypes.guess_type(name)[0] or served_as
        likely_type = _NOTION_NAMES.get(guessed, guessed)
        body: Json = {"filename": name}
        if likely_type and not PurePosixPath(name).suffix:
            body["content_type"] = likely_type
        if starts:
            body |= {"mode": "multi_part", "number_of_parts": len(starts)}
        created = await self._api.repeatable("POST", "file_uploads", body)
        path = f"file_uploads/{created['id']}"
        content_type = created.get("content_type") or likely_type or _ANY_BYTES
        try:
            await self._send_content(path, name, content, content_type, starts)
        except NotionError as error:
            is_unregistered = "/x-" in content_type
            if error.status != 400 or not is_unregistered:
                raise
            await self._send_content(path, name, content, _ANY_BYTES, starts)
        return str(created["id"])

    async def _send_content(
        self, path: str, name: str, content: bytes, content_type: str, starts: range | None
    ) -> None:
        if starts is None:
            await self._finish(path, "send", {"file": (name, content, content_type)})
        else:
            for number, start in enumerate(starts, 1):
                form = {"file": (name, content[start : start + PART_BYTES], content_type), "part_number": number}
                await self._api.repeatable("POST", f"{path}/send", form=form)
            await self._finish(path, "complete", None)

    async def _finish(self, path: str, route: str, form: Json | None) -> None:
        try:
            await self._api.repeatable("POST", f"{path}/{route}", form=form)
        except NotionError as error:
            # A retry is refused if the try before it was saved.
            if error.status != 400 or (await self._api.get(path)).get("status") != "uploaded":
                raise
