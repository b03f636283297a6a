"""Cutting a long list of lines to the size of one reply."""

from collections.abc import Sequence

from notion_tasks_mcp.calls.declaration import LongRead
from notion_tasks_mcp.errors import InvalidInput, counted


def page_of_lines(lines: Sequence[str], args: LongRead, noun: str = "line") -> str:
    if args.cursor and not (args.cursor.isdecimal() and len(args.cursor) < 10 and int(args.cursor) < len(lines)):
        raise InvalidInput("That cursor is not from this read. Read again without one.")
    start = stop = int(args.cursor or 0)
    size = 0
    while stop < len(lines) and (stop == start or size + len(lines[stop]) <= args.max_chars):
        size += len(lines[stop]) + 1
        stop += 1
    rest = (
        [f'{counted(len(lines) - stop, f"more {noun}")}: continue with cursor "{stop}".'] if stop < len(lines) else []
    )
    return "\n".join([*lines[start:stop], *rest])
