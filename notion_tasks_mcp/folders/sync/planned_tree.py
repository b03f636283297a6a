"""A folder as it will be once a sync has moved and added files."""

from pathlib import PurePosixPath

from notion_tasks_mcp.errors import NotFound
from notion_tasks_mcp.local.file_tree import FileTree


class PlannedTree(FileTree):
    """`present` is None for a folder that does not exist yet."""

    def __init__(self, location: PurePosixPath, name: str, present: FileTree | None = None) -> None:
        super().__init__(location, name)
        self.sizes = dict(present.sizes) if present else {}
        self.is_vault = present is not None and present.is_vault
        self.added: dict[PurePosixPath, bytes] = {}
        self._present = present
        self._came_from: dict[PurePosixPath, PurePosixPath] = {}

    def move(self, moves: dict[PurePosixPath, PurePosixPath]) -> None:
        self.sizes = {moves.get(path, path): size for path, size in self.sizes.items()}
        self._came_from = {new: old for old, new in moves.items()}

    def add(self, path: PurePosixPath, content: bytes) -> None:
        self.added[path], self.sizes[path] = content, len(content)

    def close(self) -> None:
        """Nothing is held open."""

    def read(self, path: PurePosixPath, max_bytes: int) -> bytes:
        if path in self.added:
            return self.added[path]
        if self._present is None:
            raise NotFound(f'There is no file "{path}".')
        return self._present.read(self._came_from.get(path, path), max_bytes)

    def origin(self, path: PurePosixPath) -> dict[str, str]:
        return {"path": str(self.location / path)}

    def unlisted_file(self, written: str, document: PurePosixPath) -> PurePosixPath | None:
        return self._present.unlisted_file(written, document) if self._present else None
