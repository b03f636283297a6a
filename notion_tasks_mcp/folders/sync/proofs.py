"""What earlier syncs on this machine learnt from reading pages, so that they need not be read again.

It is only a cache. It lies in the state folder, because a sync that finds nothing new must not change the synced one.
"""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.local.replacing import content_of, replace_file

FORMAT_VERSION = 1


class Proof(BaseModel, frozen=True):
    """A page whose edit time is `edited` holds this, since it was read after that minute had ended."""

    edited: str
    body: str
    """A digest of the marks of its blocks."""
    subpages: int


class Proofs(BaseModel):
    format: int = FORMAT_VERSION
    pages: dict[str, Proof] = {}
    files: dict[str, str] = {}
    """The digest of each file that Notion hosts, by the path of its address."""

    @classmethod
    def load(cls, state_folder: Path, page_id: str) -> "Proofs":
        with suppress(InvalidInput, ValueError):
            stored = cls.model_validate_json(content_of(_path(state_folder, page_id)) or b"")
            if stored.format == FORMAT_VERSION:
                return stored
        return cls()

    @staticmethod
    def exist(state_folder: Path, page_id: str) -> bool:
        """Whether that page has been synced with that journal."""
        return _path(state_folder, page_id).exists()

    def save(self, state_folder: Path, page_id: str) -> None:
        with suppress(InvalidInput, OSError):
            state_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            replace_file(_path(state_folder, page_id), self.model_dump_json().encode())


def _path(state_folder: Path, page_id: str) -> Path:
    return state_folder / "sync" / f"{compact(page_id)}.json"
