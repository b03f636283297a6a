"""Keeping a spreadsheet from running a text cell as a formula, in a way that can be reversed."""

import re

from notion_tasks_mcp.tables.sheet import Verbatim

_FORMULA = r"(?:\s*+[=+\-@＝＋－＠]|[\t\r])"
_UNSAFE = re.compile(_FORMULA)
_GUARDED = re.compile(rf"'++(?:{_FORMULA}|\d++\Z)")
_QUOTED_AS_FORMULA = re.compile(r'="([^"]*)"')  # how other programs keep leading zeros


def guarded(text: str) -> str:
    """Text that looks guarded already gets one more apostrophe, so that it comes back as it was."""
    return f"'{text}" if _UNSAFE.match(text) or _GUARDED.match(text) else text


def unguarded(text: str) -> str:
    if not text.startswith(("'", "=")):
        return text
    if _GUARDED.match(text):
        return Verbatim(text[1:])
    quoted = _QUOTED_AS_FORMULA.fullmatch(text)
    return Verbatim(quoted[1]) if quoted else text
