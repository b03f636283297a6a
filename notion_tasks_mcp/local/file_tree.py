"""The files of a folder or a zip, listed once and read one at a time."""

import os
import posixpath
import re
import shutil
import stat
import zlib
from abc import ABC, abstractmethod
from collections import deque
from contextlib import ExitStack, suppress
from lzma import LZMAError
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO, Self
from zipfile import BadZipFile, ZipFile, ZipInfo

from notion_tasks_mcp.errors import InvalidInput, NotAllowed, NotFound, did_you_mean, shorten
from notion_tasks_mcp.local.attachments import likely_paths
from notion_tasks_mcp.local.folder import Folder, given_path

MAX_FILES = 50_000
MAX_DEPTH = 40
MAX_UNPACKED_BYTES = 2 * 2**30
_LITTER = frozenset(("__macosx", "node_modules", "__pycache__", "thumbs.db", "desktop.ini"))
_VAULT_SETTINGS = ".obsidian"
_DRIVE = re.compile(r"[A-Za-z]:/")
_ZIP_FAULTS = (BadZipFile, zlib.error, LZMAError, EOFError, OSError, NotImplementedError, ValueError)
_ENCRYPTED = 0x1


def is_ignored(name: str) -> bool:
    """Whether a file or folder of that name is hidden, or only what a program left behind."""
    return name.startswith(".") or name.lower() in _LITTER


class FileTree(ABC):
    """Paths are relative to its top. Listing and reading block, so an action calls them in a thread."""

    def __init__(self, location: PurePosixPath, name: str) -> None:
        self.location = location
        """Of the folder or the zip, relative to `--files`."""
        self.name = name
        self.sizes: dict[PurePosixPath, int] = {}
        """Every file that is not ignored, with its size in bytes."""
        self.unfollowed: list[PurePosixPath] = []
        """Symbolic links that lead outside `--files` or nowhere, and folders that cannot be listed."""
        self.is_vault = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def read(self, path: PurePosixPath, max_bytes: int) -> bytes:
        """Raises `InvalidInput` if the file is too large or cannot be read."""

    @abstractmethod
    def origin(self, path: PurePosixPath) -> dict[str, str]:
        """What `read_again` needs to find the file, in a later run too."""

    @abstractmethod
    def unlisted_file(self, written: str, document: PurePosixPath) -> PurePosixPath | None:
        """What a path in a document may mean among the files that are hidden, or above the top but under `--files`."""


def open_tree(folder: Folder, name: str) -> FileTree:
    """The tree of a folder, of a zip, or of one file together with the folder of the same name beside it."""
    path = folder.locate(str(given_path(name)))
    try:
        if path.is_dir():
            return _FolderTree(folder, path)
        if not path.is_file():
            beside = os.listdir(path.parent) if path.parent.is_dir() and path != folder.root else []
            hint = did_you_mean(path.name, beside)
            raise NotFound(f'There is no folder or zip "{shorten(name, 120)}" in {folder.root}.{hint}')
    except OSError as error:
        raise InvalidInput(f'"{shorten(name, 120)}" cannot be read: {error.strerror}.') from None
    if path.suffix.lower() == ".zip":
        return _ZipTree(folder, path)
    return _FolderTree(folder, path.parent, only=path)


def read_again(folder: Folder, origin: dict[str, str], max_bytes: int) -> tuple[str, bytes]:
    """The name and content of the file that `FileTree.origin` described."""
    if "member" not in origin:
        return given_path(origin["path"]).name, folder.read(origin["path"], max_bytes)
    member = PurePosixPath(origin["member"])
    with open_tree(folder, origin["path"]) as tree:
        return member.name, tree.read(member, max_bytes)


def _location(folder: Folder, path: Path) -> PurePosixPath:
    return PurePosixPath(path.relative_to(folder.root).as_posix())


class _FolderTree(FileTree):
    def __init__(self, folder: Folder, top: Path, only: Path | None = None) -> None:
        super().__init__(_location(folder, top), top.name)
        self._folder = folder
        above = [top, *top.parents][: len(self.location.parts) + 1]
        self.is_vault = any(os.path.isdir(each / _VAULT_SETTINGS) for each in above)
        self._list(top, only)

    def close(self) -> None:
        """Nothing is held open."""

    def read(self, path: PurePosixPath, max_bytes: int) -> bytes:
        return self._folder.read(self._name_of(path), max_bytes)

    def origin(self, path: PurePosixPath) -> dict[str, str]:
        return {"path": self._name_of(path)}

    def unlisted_file(self, written: str, document: PurePosixPath) -> PurePosixPath | None:
        for path in likely_paths(written, self.location / document):
            with suppress(NotAllowed, InvalidInput):
                if os.path.isfile(real := self._folder.locate(str(path))):
                    return given_path(os.path.relpath(real, self._folder.root / self.location))
        return None

    def _name_of(self, path: PurePosixPath) -> str:
        return posixpath.normpath(self.location / path)

    def _list(self, top: Path, only: Path | None) -> None:
        seen: set[Path] = set()
        waiting = deque([(top, PurePosixPath())])
        while waiting:
            real, path = waiting.popleft()
            if real in seen:  # a link to a folder that is listed already
                continue
            seen.add(real)
            for name in self._names_in(real, path):
                if only and not path.parts and name not in (only.name, only.stem):
                    continue
                if inner := self._add(real / name, path / name):
                    # A folder that a link leads to comes last, so that its own name wins over the link's.
                    (waiting.appendleft if inner == real / name else waiting.append)((inner, path / name))

    def _names_in(self, real: Path, path: PurePosixPath) -> list[str]:
        try:
            return sorted(name for name in os.listdir(real) if not is_ignored(name))
        except OSError:
            self.unfollowed.append(path)
            return []

    def _add(self, real: Path, path: PurePosixPath) -> Path | None:
        """Lists a file, and returns the real path of a folder."""
        try:
            real = self._folder.locate(str(real)) if real.is_symlink() else real
            status = real.stat()
        except (NotAllowed, InvalidInput, OSError):
            self.unfollowed.append(path)
            return None
        if stat.S_ISREG(status.st_mode):
            self.sizes[path] = status.st_size
        _check_extent(self.name, len(self.sizes), path)
        return real if stat.S_ISDIR(status.st_mode) else None


class _ZipTree(FileTree):
    """A zip that holds nothing but zips stands for their files together, which is how Notion packs an export."""

    def __init__(self, folder: Folder, path: Path) -> None:
        super().__init__(_location(folder, path), path.stem)
        self._members: dict[PurePosixPath, tuple[ZipFile, ZipInfo]] = {}
        self._entries = self._unpacked_bytes = 0
        with ExitStack() as self._open:
            try:
                self._list(self._open.enter_context(path.open("rb")))
                if all(member.suffix.lower() == ".zip" for member in self._visible()):
                    self._list_parts()
            except _ZIP_FAULTS as error:
                raise InvalidInput(f'"{path.name}" is not a zip that can be read ({error}). Give its folder.') from None
            self._open = self._open.pop_all()
        self.sizes = {member: self._members[member][1].file_size for member in self._visible()}

    def close(self) -> None:
        self._open.close()

    def read(self, path: PurePosixPath, max_bytes: int) -> bytes:
        if path not in self._members:
            raise NotFound(f'There is no file "{shorten(str(path), 120)}" in {self.location}.')
        archive, info = self._members[path]
        if info.file_size > max_bytes:
            raise InvalidInput(f'"{path}" is {info.file_size >> 20} MiB; the limit is {max_bytes >> 20} MiB.')
        try:
            with archive.open(info) as member:
                return member.read(info.file_size + 1)  # with no bound, a false size would unpack up to a gigabyte
        except _ZIP_FAULTS as error:
            raise InvalidInput(f'"{path}" cannot be unpacked: {error}.') from None

    def origin(self, path: PurePosixPath) -> dict[str, str]:
        return {"path": str(self.location), "member": str(path)}

    def unlisted_file(self, written: str, document: PurePosixPath) -> PurePosixPath | None:
        return next((path for path in likely_paths(written, document) if path in self._members), None)

    def _visible(self) -> list[PurePosixPath]:
        return [path for path in self._members if not any(map(is_ignored, path.parts))]

    def _list_parts(self) -> None:
        parts = [self._members[path] for path in self._visible()]
        self._members, self._unpacked_bytes = {}, 0
        for archive, info in parts:
            # Every step back in a packed file starts over from its first byte, so a part is unpacked to disk.
            unpacked = self._open.enter_context(TemporaryFile())  # noqa: SIM115
            with archive.open(info) as part:
                shutil.copyfileobj(part, unpacked)
            self._list(unpacked)

    def _list(self, file: IO[bytes]) -> None:
        try:
            archive = ZipFile(file, metadata_encoding="utf-8")  # as macOS writes names, without saying so
        except UnicodeDecodeError:
            archive = ZipFile(file)
        for info in archive.infolist():
            path = self._checked(info)
            self.is_vault |= _VAULT_SETTINGS in path.parts
            if info.filename.endswith(("/", "\\")) or not path.parts:
                continue
            if stat.S_ISLNK(info.external_attr >> 16):
                self.unfollowed.append(path)
            else:
                self._members[path] = archive, info

    def _checked(self, info: ZipInfo) -> PurePosixPath:
        name, path = self.location.name, given_path(info.filename)
        if path.is_absolute() or ".." in path.parts or _DRIVE.match(str(path)):
            raise InvalidInput(
                f'"{name}" holds the path "{shorten(info.filename)}", which leaves its folder, so nothing was read. '
                "Zip the folder again, from inside it."
            )
        if info.flag_bits & _ENCRYPTED:
            raise InvalidInput(f'"{name}" has a password. Unpack it, and give the folder.')
        self._entries += 1
        self._unpacked_bytes += info.file_size
        _check_extent(name, self._entries, path)
        if self._unpacked_bytes > MAX_UNPACKED_BYTES:
            raise InvalidInput(f'"{name}" unpacks to over {MAX_UNPACKED_BYTES >> 30} GiB. Give it in parts.')
        return path


def _check_extent(name: str, count: int, latest: PurePosixPath) -> None:
    if count > MAX_FILES:
        raise InvalidInput(f'"{name}" holds over {MAX_FILES:,} files. Give it in parts.')
    if len(latest.parts) > MAX_DEPTH:
        raise InvalidInput(f'"{name}" has folders over {MAX_DEPTH} deep. Give one of the inner folders.')
