"""The files of an export: naming them safely, and writing all of them or none."""

import os
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path, PurePosixPath
from uuid import uuid4

from notion_tasks_mcp.errors import InvalidInput, listing
from notion_tasks_mcp.local.file_tree import is_ignored
from notion_tasks_mcp.local.folder import Folder

MAX_NAME_BYTES = 80
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f\u202a-\u202e\u2066-\u2069]')
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|\Z)", re.IGNORECASE)
_EXTENSION = re.compile(r"(?<=.)\.[A-Za-z0-9]{1,10}\Z")


def safe_stem(title: str) -> str:
    """One name that Windows, macOS and Linux all accept, and that is not hidden."""
    words = " ".join(_FORBIDDEN.sub(" ", unicodedata.normalize("NFC", title)).split()).lstrip(". ")
    stem = words.encode(errors="ignore")[:MAX_NAME_BYTES].decode(errors="ignore").rstrip(". ") or "Untitled"
    return f"_{stem}" if _DEVICE.match(stem) else stem


def safe_suffix(name: str) -> str:
    """Whatever else follows the last dot is part of the stem, and is made safe with it."""
    found = _EXTENSION.search(name)
    return found[0] if found else ""


class FileNames:
    """Hands out paths that differ even where case is ignored, and that an import does not pass over."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def stem(self, folder: PurePosixPath, title: str, *suffixes: str) -> PurePosixPath:
        """A path that is free with each of the suffixes; an empty one stands for a folder of that name."""
        safe = safe_stem(title)
        for number in count(1):
            stem = folder / (safe if number == 1 else f"{safe} ({number})")
            wanted = {f"{stem}{suffix}".casefold() for suffix in suffixes}
            if not wanted & self._taken and not any(is_ignored(stem.name + suffix) for suffix in suffixes):
                break
        self._taken |= wanted
        return stem

    def file(self, folder: PurePosixPath, name: str) -> PurePosixPath:
        suffix = safe_suffix(name)
        return with_suffix(self.stem(folder, name.removesuffix(suffix), suffix), suffix)


def with_suffix(stem: PurePosixPath, suffix: str) -> PurePosixPath:
    """Adds a suffix. `PurePath.with_suffix` would cut a title at its last dot."""
    return stem.with_name(stem.name + suffix)


def check_targets(folder: Folder, paths: list[PurePosixPath], *, overwrite: bool) -> list[PurePosixPath]:
    """Refuses what cannot or may not be written, and returns the paths that would be replaced."""
    existing = []
    for path in paths:
        target = folder.locate(str(path))
        try:
            if target.exists() and not target.is_file():
                raise InvalidInput(f'"{path}" is there already, and is not a file. Give another path.')
            if blocker := next((above for above in target.parents if above.exists() and not above.is_dir()), None):
                raise InvalidInput(f'"{blocker.name}" is a file, so "{path}" cannot go inside it. Give another path.')
            if target.exists():
                existing.append(path)
        except OSError as error:
            raise _unwritable(path, error, "Nothing was written.") from None
    if existing and not overwrite:
        names = listing((f'"{path}"' for path in existing), 3)
        raise InvalidInput(f"Nothing was written: {names} already there. Give another path, or overwrite: true.")
    return existing


def write_all(folder: Folder, files: Mapping[PurePosixPath, bytes]) -> None:
    """Each file is written beside its place, and none is put there until all are whole."""
    staged: dict[PurePosixPath, tuple[Path, Path]] = {}
    made: list[Path] = []
    placed = 0
    try:
        for path, content in files.items():
            target = folder.locate(str(path))
            for above in reversed([above for above in target.parents if not above.exists()]):
                above.mkdir()
                made.append(above)
            staged[path] = target.with_name(f".{uuid4().hex}.part"), target
            with staged[path][0].open("xb") as file:
                file.write(content)
        for path in staged:
            os.replace(*staged[path])
            placed += 1
    except OSError as error:
        stands = f"{placed} of {len(files)} files were written." if placed else "Nothing was written."
        raise _unwritable(path, error, stands) from None
    finally:
        for part, _ in list(staged.values())[placed:]:
            with suppress(OSError):
                part.unlink()
        for above in reversed(made if placed < len(files) else []):
            with suppress(OSError):
                above.rmdir()


def _unwritable(path: PurePosixPath, error: OSError, stands: str) -> InvalidInput:
    return InvalidInput(f'"{path}" cannot be written: {error.strerror}. {stands}')
