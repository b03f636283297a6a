"""Finding the file that a document's image stands for."""

import os
import posixpath
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import PurePosixPath

from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.errors import InvalidInput, NotAllowed
from notion_tasks_mcp.local.folder import Folder, given_path

MAX_SEARCHED = 50_000
_SITE_ROOTS = ("", "static", "public", "docs", "website/static")
_NOT_SEARCHED = ("node_modules", "__pycache__")


def likely_paths(path: str, document: PurePosixPath) -> Iterator[PurePosixPath]:
    """Where a path in a document may lead, the likeliest first: from its folder, then from the root of its site."""
    written = given_path(path)
    yield PurePosixPath(posixpath.normpath(document.parent / written))
    # A site serves `beds.md` as `beds/`, so an `<img>` there climbs one folder more.
    yield PurePosixPath(posixpath.normpath(document / written))
    from_root = str(written).removeprefix("@site/").lstrip("/")
    for above in document.parents:
        yield from (PurePosixPath(posixpath.normpath(above / root / from_root)) for root in _SITE_ROOTS)


class Attachments:
    def __init__(self, folder: Folder, document: str) -> None:
        self._folder = folder
        self._document = PurePosixPath(folder.locate(document).relative_to(folder.root).as_posix())

    def find(self, path: str) -> str | None:
        """Its path under the folder. A bare name is looked for everywhere, as in Obsidian, and the nearest wins."""
        found = next((likely for likely in likely_paths(path, self._document) if self._is_file(likely)), None)
        namesakes = [] if found else self._by_name.get(fold(path), [])
        nearest = found or min(namesakes, key=self._distance, default=None)
        return str(nearest) if nearest else None

    def _is_file(self, path: PurePosixPath) -> bool:
        try:
            return self._folder.locate(str(path)).is_file()
        except (InvalidInput, NotAllowed, OSError):
            return False

    def _distance(self, path: PurePosixPath) -> tuple[int, int, str]:
        shared = set(path.parents) & set(self._document.parents)
        return -len(shared), len(path.parts), str(path)

    @cached_property
    def _by_name(self) -> dict[str, list[PurePosixPath]]:
        by_name: dict[str, list[PurePosixPath]] = {}
        for path in islice(self._visible_files(), MAX_SEARCHED):
            by_name.setdefault(fold(path.name), []).append(path)
        return by_name

    def _visible_files(self) -> Iterator[PurePosixPath]:
        for place, folders, files in os.walk(self._folder.root):
            folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _NOT_SEARCHED)
            inside = given_path(os.path.relpath(place, self._folder.root))
            yield from (inside / name for name in files)
