"""Where a token's mirrors are kept: one for the workspace, and one for each root."""

from hashlib import sha256
from pathlib import Path

from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.mirror.store import Mirror
from notion_tasks_mcp.settings import Settings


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
            name = f"{self._owner}-{compact(root_id) if root_id else 'workspace'}.sqlite"
            self._open[root_id] = Mirror(self.folder / name if self._settings.mirror == "disk" else None)
        return self._open[root_id]

    def close(self) -> None:
        for mirror in self._open.values():
            mirror.file.close()
