"""What a folder's state says of each page."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.folders.outline import Entry
from notion_tasks_mcp.folders.sync.nodes import Base
from notion_tasks_mcp.ids import parse_id
from notion_tasks_mcp.local.state_file import StateFile, damaged_state


@dataclass(frozen=True, eq=False)
class Record:
    """A page and its file as they were when they were last in step."""

    key: str
    id: str
    file: PurePosixPath | None
    folder: PurePosixPath | None
    parent: str | None
    """The key of the page that held it."""
    title: str
    blocks: list[Base]
    is_gone: bool
    """It is deleted on both sides, and is remembered only so that links to it go on counting as unchanged."""
    is_unmerged: bool
    """File and page have differed since they first met. It says only that they belong together."""
    subpage_lines: list[str]
    """As `FileBody.subpage_lines`."""

    @property
    def path(self) -> PurePosixPath:
        return self.file or self.folder or PurePosixPath()

    @property
    def own_folder(self) -> PurePosixPath | None:
        """Where the files of its subpages were, if it had any."""
        return self.folder or (self.file and self.file.with_suffix(""))


def records_in(state: StateFile | None) -> list[Record]:
    try:
        records = [_record(key, stored) for key, stored in (state.records if state else {}).items()]
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
        raise damaged_state() from None
    return records


def _record(key: str, stored: Json) -> Record:
    if (page_id := parse_id(stored["id"])) is None:
        raise ValueError("not an id")
    file, folder = (None if stored[name] is None else PurePosixPath(stored[name]) for name in ("file", "folder"))
    parent = None if stored["parent"] is None else str(stored["parent"])
    blocks = list(map(Base.from_stored, stored["blocks"]))
    lines = list(map(str, stored.get("subpage_lines", ())))
    is_gone, is_unmerged = bool(stored.get("gone")), bool(stored.get("unmerged"))
    return Record(key, page_id, file, folder, parent, str(stored["title"]), blocks, is_gone, is_unmerged, lines)


def place_fields(entry: Entry) -> Json:
    """A folder beside its file comes and goes with the subpages, and is not noted."""
    folder = None if entry.is_beside_its_folder else entry.folder
    return {"file": entry.file and str(entry.file), "folder": folder and str(folder)}


def body_fields(blocks: list[Base]) -> Json:
    return {"blocks": [block.stored() for block in blocks]}
