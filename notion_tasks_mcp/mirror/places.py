"""Where a token's mirrors are kept: one for the workspace, and one for each root."""

import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import anyio

from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.mirror.file import parts_of
from notion_tasks_mcp.mirror.store import Mirror
from notion_tasks_mcp.settings import Settings

# A token that has been replaced is never used again, so nothing else would remove its pages from the disk.
KEPT_UNUSED_DAYS = 30
CLOSING_SECONDS = 1
_NO_ROOT = "workspace"


class Mirrors:
    def __init__(self, token: str, settings: Settings) -> None:
        self._settings = settings
        self._owner = sha256(f"mirror {settings.base_url.rstrip('/')} {token}".encode()).hexdigest()[:32]
        self._open: dict[str | None, Mirror] = {}

    @property
    def folder(self) -> Path:
        return self._settings.state_folder / "mirrors"

    def of(self, root_id: str | None) -> Mirror:
        """By the root's id and not by its name, which may come to mean another page."""
        if root_id not in self._open:
            is_on_disk = self._settings.mirror == "disk"
            if is_on_disk:
                self._delete_unused()
            self._open[root_id] = Mirror(self._path(root_id) if is_on_disk else None)
        return self._open[root_id]

    def files(self, *, of_every_token: bool = False) -> list[Path]:
        return sorted(self.folder.glob(f"{'*' if of_every_token else self._owner}-*.sqlite"))

    def delete(self, *, of_every_token: bool = False) -> None:
        """Raises `OSError` if a file stays."""
        for mirror in self._open.values():
            mirror.file.delete()
        for path in self.files(of_every_token=of_every_token):
            _delete(path)

    def delete_under(self, root_id: str) -> None:
        with suppress(OSError):  # it expires in any case
            _delete(self._path(root_id))

    async def aclose(self) -> None:
        for mirror in self._open.values():
            with anyio.move_on_after(CLOSING_SECONDS):
                if mirror.file.path:
                    await mirror.file.catch_up()  # an erasure may be waiting for another process's lock
                    await mirror.purge_index()
            mirror.file.close()

    def _path(self, root_id: str | None) -> Path:
        return self.folder / f"{self._owner}-{compact(root_id) if root_id else _NO_ROOT}.sqlite"

    def _delete_unused(self) -> None:
        with suppress(OSError):
            for path in self.files(of_every_token=True):
                if time.time() - last_written(path) > KEPT_UNUSED_DAYS * 86_400:
                    _delete(path)


def root_of(path: Path) -> str | None:
    root = path.stem.partition("-")[2]
    return None if root == _NO_ROOT else root


def last_written(path: Path) -> float:
    return max((part.stat().st_mtime for part in parts_of(path) if part.exists()), default=time.time())


def _delete(path: Path) -> None:
    for part in parts_of(path):
        part.unlink(missing_ok=True)
