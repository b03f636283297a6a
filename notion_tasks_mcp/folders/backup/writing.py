"""Putting a backup on disk: it is written beside its place under a hidden name, and moved there only when whole."""

import json
import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path, PurePosixPath
from typing import Protocol
from uuid import uuid4
from zipfile import ZIP_DEFLATED, ZipFile

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.folders.backup.format import DATABASES, FILES, FORMAT, MANIFEST, PAGES, Entry, Manifest, checksum
from notion_tasks_mcp.local.bundle import check_targets
from notion_tasks_mcp.local.folder import Folder

_HEAD_BYTES = 200


def is_zip(path: PurePosixPath) -> bool:
    return path.suffix.lower() == ".zip"


def place_for(folder: Folder, given: str, name: str) -> PurePosixPath:
    """The path that was given; or, if that is a folder of other things, one of that name inside it."""
    target = folder.locate(given)
    path = PurePosixPath(target.relative_to(folder.root).as_posix())
    is_for_other_things = target == folder.root or (_has_entries(target) and not holds_backup(target))
    return path / name if is_for_other_things else path


def check_place(folder: Folder, path: PurePosixPath, *, overwrite: bool) -> bool:
    """Refuses a place that cannot or may not be written, and tells whether something would be replaced."""
    if is_zip(path):
        return bool(check_targets(folder, [path], overwrite=overwrite))
    check_targets(folder, [path / MANIFEST], overwrite=True)
    target = folder.locate(str(path))
    if not _has_entries(target):
        return False
    if not holds_backup(target):
        raise InvalidInput(f'"{path}" holds other files, and no backup. Give another path.')
    if not overwrite:
        raise InvalidInput(f'Nothing was written: "{path}" holds a backup. Give another path, or overwrite: true.')
    return True


def _has_entries(target: Path) -> bool:
    try:
        return any(target.iterdir())
    except OSError:
        return False


def holds_backup(target: Path) -> bool:
    with suppress(OSError), (target / MANIFEST).open("rb") as manifest:
        return FORMAT.encode() in manifest.read(_HEAD_BYTES)
    return False


class _Staging(Protocol):
    def add(self, name: str, content: bytes) -> None: ...

    def move_to(self, target: Path, manifest: bytes) -> None: ...

    def discard(self) -> None: ...


class BackupWriter:
    """Every method blocks, and may be called from any thread. End with `finish` or `discard`."""

    def __init__(self, folder: Folder, path: PurePosixPath, manifest: Manifest) -> None:
        self._folder = folder
        self._path = path
        self._manifest = manifest
        self._lock = threading.Lock()
        self._staging: _Staging | None = None

    def add(self, name: str, title: str, content: bytes) -> None:
        with self._lock:
            if name not in self._manifest.entries:
                try:
                    self._staged().add(name, content)
                except OSError as error:
                    raise self._unwritable(error) from None
                self._manifest.entries[name] = Entry(checksum(content), title)

    def finish(self, *, overwrite: bool) -> None:
        check_place(self._folder, self._path, overwrite=overwrite)  # again, since a backup can take hours
        self._manifest.entries = dict(sorted(self._manifest.entries.items()))
        try:
            self._staged().move_to(self._folder.locate(str(self._path)), _as_json(self._manifest))
        except OSError as error:
            raise self._unwritable(error) from None
        self._staging = None

    def discard(self) -> None:
        """Does nothing after `finish`."""
        with self._lock, suppress(OSError):
            if self._staging:
                self._staging.discard()

    def _staged(self) -> _Staging:
        if self._staging is None:
            target = self._folder.locate(str(self._path))
            nearest = next(above for above in target.parents if above.exists())
            part = nearest / f".backup-{uuid4().hex}.part"
            self._staging = _StagedZip(part) if is_zip(self._path) else _StagedFolder(part)
            if not is_zip(self._path):  # so that a folder which a killed process leaves is known to be unfinished
                started = Manifest(workspace=self._manifest.workspace, started=self._manifest.started)
                self._staging.add(MANIFEST, _as_json(started))
        return self._staging

    def _unwritable(self, error: OSError) -> InvalidInput:
        return InvalidInput(f'"{self._path}" cannot be written: {error.strerror}. Any earlier backup there stands.')


class _StagedZip:
    def __init__(self, part: Path) -> None:
        self._part = part
        self._file = part.open("xb")
        self._zip = ZipFile(self._file, "w", ZIP_DEFLATED)

    def add(self, name: str, content: bytes) -> None:
        self._zip.writestr(name, content)

    def move_to(self, target: Path, manifest: bytes) -> None:
        self.add(MANIFEST, manifest)
        self._zip.close()
        with self._file:
            self._file.flush()
            os.fsync(self._file.fileno())
        target.parent.mkdir(parents=True, exist_ok=True)
        os.replace(self._part, target)

    def discard(self) -> None:
        for opened in (self._zip, self._file):
            with suppress(OSError):  # closing writes, and the disk may be full
                opened.close()
        self._part.unlink()


class _StagedFolder:
    def __init__(self, part: Path) -> None:
        self._part = part

    def add(self, name: str, content: bytes) -> None:
        path = self._part / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # the earlier backup is about to go, so this one must outlive a power cut

    def move_to(self, target: Path, manifest: bytes) -> None:
        """No system call swaps two folders, so the earlier one steps aside, under a name that shows, for an instant."""
        self.add(MANIFEST, manifest)
        target.parent.mkdir(parents=True, exist_ok=True)
        if not target.exists():
            os.replace(self._part, target)
            return
        earlier = target.with_name(f"{target.name}.earlier-{uuid4().hex[:8]}")
        os.replace(target, earlier)
        try:
            os.replace(self._part, target)
        except OSError:
            os.replace(earlier, target)
            raise
        with suppress(OSError):  # the new backup stands, whatever becomes of this
            for other in list(_other_things(earlier, _paths_in_backup(earlier))):
                place = target / other.relative_to(earlier)
                if not os.path.lexists(place):
                    place.parent.mkdir(parents=True, exist_ok=True)
                    os.replace(other, place)
            shutil.rmtree(earlier)

    def discard(self) -> None:
        shutil.rmtree(self._part)


def _paths_in_backup(top: Path) -> set[Path]:
    """Its own files, and the folders that hold them. With a damaged manifest, no file is known to be its own."""
    names = [MANIFEST, PAGES, DATABASES, FILES]
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        names += json.loads((top / MANIFEST).read_bytes())["entries"].keys()
    return {top / part for name in map(PurePosixPath, names) for part in (name, *name.parents)}


def _other_things(folder: Path, own: set[Path]) -> Iterator[Path]:
    """What someone has put among the files of a backup, at any depth."""
    for entry in folder.iterdir():
        if entry not in own:
            yield entry
        elif entry.is_dir() and not entry.is_symlink():
            yield from _other_things(entry, own)


def _as_json(manifest: Manifest) -> bytes:
    return json.dumps(asdict(manifest), indent=1).encode() + b"\n"
