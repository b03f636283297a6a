"""Every version of a local file that a change wrote, replaced or removed, so that it can be resumed and undone."""

import time
from contextlib import suppress
from pathlib import Path

from notion_tasks_mcp.local.replacing import content_of, digest_of, replace_file

# Twice as long as the journal keeps a change, whose time runs from its last step.
KEPT_SECONDS = 60 * 86400


class KeptFiles:
    """They lie in the state folder, each named by the digest of its content."""

    def __init__(self, state_folder: Path) -> None:
        self._folder = state_folder / "files"

    def keep(self, content: bytes) -> str:
        digest = digest_of(content)
        with suppress(OSError):  # writing the file says what is wrong
            self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(mode=0o700, exist_ok=True)
        replace_file(self._folder / digest, content)
        return digest

    def content(self, digest: str) -> bytes | None:
        content = content_of(self._folder / digest)
        return content if content is not None and digest_of(content) == digest else None

    def forget_old(self) -> None:
        with suppress(OSError):
            for path in self._folder.iterdir():
                if path.stat().st_mtime < time.time() - KEPT_SECONDS:
                    path.unlink()
