"""Changing one local file so that a crash leaves it either as it was or as it should be."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

from notion_tasks_mcp.errors import InvalidInput


def digest_of(content: bytes) -> str:
    return sha256(content).hexdigest()


def content_of(path: Path) -> bytes | None:
    """None if no file is there."""
    with _explained(path, "read"):
        return path.read_bytes() if path.is_file() else None


def replace_file(path: Path, content: bytes) -> None:
    """The content is on the disk before it takes the file's place. The file keeps its permissions."""
    part = path.with_name(f".{uuid4().hex}.part")
    with _explained(path, "written"):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with part.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if path.exists():
                shutil.copymode(path, part)
            os.replace(part, path)
        finally:
            part.unlink(missing_ok=True)


def move_file(source: Path, target: Path, top: Path) -> None:
    """A relative link still leads to the same file afterwards."""
    with _explained(source, "moved"):
        target.parent.mkdir(parents=True, exist_ok=True)
        source.rename(target)
        if target.is_symlink() and not (pointed := target.readlink()).is_absolute() and source.parent != target.parent:
            _point_link(target, os.path.relpath(source.parent / pointed, target.parent))
    _remove_emptied_folders(source, top)


def _point_link(link: Path, to: str) -> None:
    part = link.with_name(f".{uuid4().hex}.part")
    part.symlink_to(to)
    os.replace(part, link)


def remove_file(path: Path, top: Path) -> None:
    with _explained(path, "removed"):
        path.unlink()
    _remove_emptied_folders(path, top)


def _remove_emptied_folders(path: Path, top: Path) -> None:
    with suppress(OSError):  # the first folder that holds something ends it
        for folder in path.parents:
            if top not in folder.parents:
                return
            folder.rmdir()


@contextmanager
def _explained(path: Path, deed: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidInput(f'"{path}" cannot be {deed}: {error.strerror}.') from None
