"""The file in which a synced folder keeps a record of each page. docs/sync.md describes its format."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.local.replacing import content_of, remove_file, replace_file

STATE_NAME = ".notion-sync.json"
FORMAT_VERSION = 1


@dataclass
class StateFile:
    page: str
    """The id of the page that the folder is synced with."""
    records: dict[str, dict[str, Any]]

    @classmethod
    def read(cls, folder: Path) -> "StateFile | None":
        if (content := content_of(folder / STATE_NAME)) is None:
            return None
        try:
            stored = json.loads(content)
            if stored["format"] > FORMAT_VERSION:
                raise InvalidInput(f"{STATE_NAME} is from a newer release. Upgrade notion-tasks-mcp.")
            return cls(str(stored["page"]), {key: dict(record) for key, record in stored["pages"].items()})
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise damaged_state() from None

    def write(self, folder: Path) -> None:
        """A line for each page, in a fixed order, so that version control can merge two changes of it."""
        if not self.records:
            remove_file(folder / STATE_NAME, folder)
            return
        lines = ",\n".join(f"{_compact(key)}:{_compact(self.records[key])}" for key in sorted(self.records))
        text = f'{{"format":{FORMAT_VERSION},"page":{_compact(self.page)},"pages":{{\n{lines}\n}}}}\n'
        replace_file(folder / STATE_NAME, text.encode())


def damaged_state() -> InvalidInput:
    return InvalidInput(
        f"{STATE_NAME} is damaged, perhaps by a merge. Restore it, or delete it: sync then pairs files and pages "
        "by title and content, and overwrites nothing that differs."
    )


def _compact(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))
