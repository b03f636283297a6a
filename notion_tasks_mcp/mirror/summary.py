"""What a mirror's file holds, in words for a person."""

from contextlib import closing
from datetime import datetime
from pathlib import Path

from notion_tasks_mcp.errors import counted
from notion_tasks_mcp.mirror.places import root_of
from notion_tasks_mcp.mirror.store import Mirror

_COUNTS = """select total(kind = 'page'), total(kind = 'row'), total(kind = 'database'),
total(kind != 'database' and body_at not null), (select count(distinct id) from stored_rows), max(checked_at)
from pages"""


def summary(path: Path) -> str:
    root = root_of(path)
    heading = f"{f'Under the root {root}' if root else 'The workspace'}: {path}"
    mirror = Mirror(path)
    with closing(mirror.file):
        return "\n  ".join([heading, *_lines(mirror)])


def _lines(mirror: Mirror) -> list[str]:
    found = mirror.read(_COUNTS)
    if mirror.file.trouble:
        return [f"It cannot be used: {mirror.file.trouble}."]
    if not found:
        return ["It is busy, or was damaged or older and will be rebuilt."]
    *counts, read_at = found[0]
    pages, rows, databases, bodies, stored_rows = map(int, counts)
    size = f"{mirror.file.size / 2**20:.1f} MB of at most {mirror.file.cap // 2**20} MB"
    lines = [
        f"Knows {counted(pages, 'page')}, {counted(rows, 'row')} and {counted(databases, 'database')}.",
        f"Holds {counted(bodies, 'whole body', 'whole bodies')}, and {counted(stored_rows, 'row')} for queries.",
        f"{size}; full, so filling has stopped." if mirror.is_full else f"{size}.",
    ]
    return [*lines, f"Last read from Notion: {datetime.fromtimestamp(read_at):%Y-%m-%d %H:%M}."] if read_at else lines
