"""Opening a backup in a folder or a zip, and checking each of its files as it is read."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from pathlib import PurePosixPath
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from notion_tasks_mcp.errors import InvalidInput, listing, shorten
from notion_tasks_mcp.folders.backup.format import (
    DATABASES,
    FILES,
    FORMAT,
    MANIFEST,
    MAX_RESTORED_BYTES,
    PAGES,
    VERSION,
    Entry,
    Manifest,
    Record,
    checksum,
)
from notion_tasks_mcp.folders.backup.shape import MISSHAPEN, check_shape
from notion_tasks_mcp.folders.backup.writing import holds_backup
from notion_tasks_mcp.ids import ANY_ID
from notion_tasks_mcp.local.file_tree import FileTree
from notion_tasks_mcp.local.folder import Folder, given_path
from notion_tasks_mcp.notion.uploads import MAX_LOCAL_BYTES

T = TypeVar("T")
_HOSTED_FILE = re.compile(rf"{FILES}/[0-9a-f]+/[^./\\][^/\\]*")
_ALTERED = "its file in the backup is damaged"


class Damaged(InvalidInput):
    """A file of the backup is missing, or is not as it was written."""


def too_large(limit: str) -> InvalidInput:
    return InvalidInput(
        f"A restore takes at most {limit}, so nothing was written. Restore it in parts, naming each with only."
    )


def path_to_open(folder: Folder, given: str) -> str:
    """For a backup's folder, only its manifest: that lists its files, so there can be any number of them."""
    return f"{given}/{MANIFEST}" if holds_backup(folder.locate(str(given_path(given)))) else given


def backup_in(tree: FileTree) -> PurePosixPath | None:
    """Where in the tree a backup starts, if it is one. Zipping a folder tends to put that folder inside."""
    outermost = {path.parts[0] for path in tree.sizes}
    if len(outermost) > 1 and all(PurePosixPath(name, MANIFEST) in tree.sizes for name in outermost):
        latest_first = listing(sorted(outermost, reverse=True), 5)
        raise InvalidInput(f'"{tree.name}" holds several backups. Give the path of one: {latest_first}.')
    is_wrapped = len(outermost) == 1 and all(len(path.parts) > 1 for path in tree.sizes)
    top = PurePosixPath(outermost.pop() if is_wrapped else "")
    has_records = any(_record_id(path.relative_to(top)) for path in tree.sizes)
    has_manifest = top / MANIFEST in tree.sizes and FORMAT.encode() in tree.read(top / MANIFEST, MAX_LOCAL_BYTES)
    return top if has_manifest or has_records else None


def _record_id(path: PurePosixPath) -> str | None:
    is_record = str(path.parent) in (PAGES, DATABASES) and path.suffix == ".json" and ANY_ID.fullmatch(path.stem)
    return path.stem if is_record else None


def _has_a_place(path: str) -> bool:
    """Any other path could make a restore upload a file from beside the backup."""
    return bool(_HOSTED_FILE.fullmatch(path) or _record_id(PurePosixPath(path)))


class OpenBackup:
    """Every method blocks."""

    def __init__(self, tree: FileTree, top: PurePosixPath) -> None:
        self.tree = tree
        self._top = top
        self.manifest = self._read_manifest()
        paths = ((_record_id(PurePosixPath(path)), path) for path in self.manifest.entries)
        self._record_paths = {record_id: path for record_id, path in paths if record_id}
        self._record_bytes = 0

    def records(self) -> Iterator[tuple[str, Entry]]:
        """The id of each page and database that the manifest lists."""
        return ((record_id, self.manifest.entries[path]) for record_id, path in self._record_paths.items())

    def title_of(self, record_id: str) -> str | None:
        """None if the backup never held it."""
        path = self._record_paths.get(record_id)
        return self.manifest.entries[path].title if path else None

    def record(self, record_id: str) -> Record:
        path = self._record_paths[record_id]
        content = self.read(path)
        self._record_bytes += len(content)
        if self._record_bytes > MAX_RESTORED_BYTES:
            raise too_large(f"{MAX_RESTORED_BYTES >> 20} MiB of pages and rows")
        try:
            record = _parsed(Record, json.loads(content))
            check_shape(record)
        except MISSHAPEN:
            raise Damaged(_ALTERED) from None
        if record.path != path:
            raise Damaged(_ALTERED)
        return record

    def read(self, path: str) -> bytes:
        entry = self.manifest.entries.get(path)
        try:
            content = self.tree.read(self._top / path, MAX_LOCAL_BYTES)
        except InvalidInput:
            raise Damaged("its file in the backup is missing or cannot be read") from None
        if entry is None or checksum(content) != entry.sha256:
            raise Damaged(_ALTERED)
        return content

    def origin(self, path: str) -> dict[str, str]:
        return self.tree.origin(self._top / path)

    def _read_manifest(self) -> Manifest:
        refused = f'The backup "{self.tree.location}" cannot be restored, so nothing was written:'
        if self._top / MANIFEST not in self.tree.sizes:
            raise InvalidInput(f"{refused} its {MANIFEST} is missing. Use another copy of it.")
        try:
            stored = json.loads(self.tree.read(self._top / MANIFEST, MAX_LOCAL_BYTES))
            if stored["version"] > VERSION:
                raise InvalidInput(
                    f"{refused} its format is version {stored['version']}, and this release reads {VERSION}. "
                    "Upgrade notion-tasks-mcp."
                )
            manifest = _parsed(Manifest, stored)
            manifest.started = datetime.fromisoformat(manifest.started).astimezone(UTC).isoformat()
        except (*MISSHAPEN, OverflowError) as error:
            raise InvalidInput(f"{refused} its {MANIFEST} is damaged{_where(error)}. Use another copy of it.") from None
        if (manifest.format, manifest.version) != (FORMAT, VERSION):
            raise InvalidInput(f"{refused} its {MANIFEST} is of no format that this program has written.")
        if stray := next((path for path in manifest.entries if not _has_a_place(path)), None):
            raise InvalidInput(f'{refused} its {MANIFEST} lists "{shorten(stray)}", which is no part of a backup.')
        if manifest.finished is None:
            raise InvalidInput(f"{refused} it was interrupted before it was whole. Use a finished one.")
        return manifest


def _where(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return f" at {shorten('.'.join(map(str, error.errors()[0]['loc'])))}"
    return f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""


def _parsed(kind: type[T], stored: Any) -> T:
    parsed: T = _adapter(kind).validate_python(stored)  # type: ignore[arg-type]
    return parsed


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
