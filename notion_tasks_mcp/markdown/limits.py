"""Bounds on input, far above real documents, that keep the time and memory of a conversion in check."""

from notion_tasks_mcp.errors import InvalidInput

MAX_CHARACTERS = 5_000_000
MAX_LINES = 250_000
MAX_BLOCK_DEPTH = 50
MAX_NESTED_LINES = 1_500_000
MAX_NESTED_CHARACTERS = 25_000_000
"""Text is scanned once for each block that encloses it, and counts that often towards these two."""
MAX_HTML_DEPTH = 150
MAX_TABLE_WIDTH = 100
MAX_FRONT_MATTER = 50_000


def checked_text(text: str) -> str:
    """The text with plain newlines and no byte order mark, unless it is too large."""
    check_length(text)
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if (lines := text.count("\n")) > MAX_LINES:
        raise InvalidInput(f"The text has {lines:,} lines; the limit is {MAX_LINES:,}. Send it in parts.")
    return text


def check_length(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise InvalidInput(f"The text has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}. Send it in parts.")


def check_table_width(width: int, line: int) -> None:
    if width > MAX_TABLE_WIDTH:
        raise InvalidInput(f"Line {line}: a table row has {width:,} cells; Notion allows {MAX_TABLE_WIDTH}.")
