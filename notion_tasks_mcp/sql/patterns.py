"""Regular expressions in SQL. They run in a worker, which is stopped if one takes too long."""

import re

from notion_tasks_mcp.errors import InvalidInput, shorten
from notion_tasks_mcp.properties.cells import cell_text

_POSIX_CLASS = re.compile(r"\[:[a-z]+:\]")
_DOLLAR_GROUP = re.compile(r"\$([1-9])")
# Every match is replaced anyway, so "g" asks for nothing more.
_FLAGS = {"g": re.NOFLAG, "c": re.NOFLAG, "i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL}


def compiled(pattern: object, flags: object = "") -> re.Pattern[str]:
    text, options = cell_text(pattern), re.NOFLAG
    for letter in cell_text(flags):
        if letter not in _FLAGS:
            raise InvalidInput(f"'{letter}' is no flag of a pattern. Use 'i' to ignore case, 'm' or 's'.")
        options |= _FLAGS[letter]
    if found := _POSIX_CLASS.search(text):
        raise InvalidInput(rf"A pattern cannot use {found[0]}. Write \d, \s, \w or a range such as [a-z].")
    try:
        return re.compile(text, options)
    except (re.error, OverflowError, RecursionError) as error:
        raise InvalidInput(f"'{shorten(text)}' is no regular expression: {shorten(str(error))}.") from None


def matches(value: object, pattern: object, flags: object) -> bool:
    return compiled(pattern, flags).search(cell_text(value)) is not None


def replaced(value: object, pattern: object, replacement: object, flags: object = "") -> str:
    r"""A group is `\1`, or `$1` if the pattern has that many."""
    regex = compiled(pattern, flags)
    template = _DOLLAR_GROUP.sub(
        lambda found: rf"\g<{found[1]}>" if int(found[1]) <= regex.groups else found[0], cell_text(replacement)
    )
    try:
        return regex.sub(template, cell_text(value))
    except (re.error, IndexError) as error:
        raise InvalidInput(f"'{shorten(cell_text(replacement))}' is no replacement: {shorten(str(error))}.") from None


def extracted(value: object, pattern: object, group: int | None = None) -> str | None:
    """The first match: its first group if it has any, or the group asked for."""
    regex = compiled(pattern)
    wanted = min(regex.groups, 1) if group is None else group
    if wanted not in range(regex.groups + 1):
        raise InvalidInput(f"'{shorten(regex.pattern)}' has no group {shorten(str(group))}.")
    found = regex.search(cell_text(value))
    return found[int(wanted)] if found else None
