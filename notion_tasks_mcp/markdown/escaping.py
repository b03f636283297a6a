"""Backslashes for the characters of a line that the reader would take for syntax, and for no others.

The whole line is examined at once, because text and the markup beside it can form syntax together. A mask as long
as the line says what each character is.
"""

import re
from collections.abc import Iterable, Iterator
from enum import Enum

from notion_tasks_mcp.markdown import patterns
from notion_tasks_mcp.markdown.emphasis import DELIMITER_RUN, run_at
from notion_tasks_mcp.markdown.entities import ENTITY, TEMPLATE_BRACE, decode_entities
from notion_tasks_mcp.markdown.files.escaping import file_syntax, without_statement
from notion_tasks_mcp.markdown.tags import starts_known_tag

# The letters of a mask: ordinary text, a link's label, what the writer added, and its `*` or `~` markers.
TEXT, LINK_TEXT, MARKUP, DELIMITER = "tlmd"
_LITERAL = (TEXT, LINK_TEXT)


class Spot(Enum):
    """Where the text stands, which decides what it must not start or end with."""

    LINE = "at the start of a line, where any block could begin"
    TITLE = "after a heading's marks or an opening tag"
    CELL = "where only its outer spaces are at risk"
    FRAGMENT = "inside other text"


_SUSPECT = re.compile(r"[\\`\[\]<&]|!(?=\[)|https?://")
_PUNCTUATION_OR_END = re.compile(r"[!-/:-@\[-`{-~]|\Z")
_BLOCK_START = {
    Spot.TITLE: re.compile(patterns.HEADING_START),
    Spot.LINE: re.compile(
        rf"{patterns.HEADING_START}|{patterns.LIST_MARKER}|{patterns.DIVIDER}|{patterns.CHECKBOX}|{patterns.ALERT}"
        rf"|{patterns.VERBATIM_HTML_START}|{patterns.ADMONITION_START}|{patterns.TAB_START}|{patterns.CONTAINER_FENCE}"
        r"|>|\$\$|~{3,}|-[- \t]*+$|\[(?!\^)(?:[^\\\]]|\\.)*+\]:"
    ),
}


def escape_line(line: str, mask: str, place: Spot, *, in_file: bool = False) -> str:
    braces = (found.start() for found in TEMPLATE_BRACE.finditer(line))
    of_files = file_syntax(line) if in_file else ()
    line, mask = _with_backslashes(line, mask, {*_syntax(line, mask), *_emphasis(line, mask), *braces, *of_files})
    if "$" in line:  # last, because what makes an equation depends on the backslashes in it
        dollars = (found.start() for found in re.finditer(r"\$", line) if mask[found.start()] in _LITERAL)
        line, mask = _with_backslashes(line, mask, (at for at in dollars if patterns.MATH.match(line, at)))
    if place not in _BLOCK_START:
        return line
    if in_file:
        line = without_statement(line)
    if line.endswith("}"):
        line = patterns.TRAILING_ATTRIBUTES.sub(r"{\1\\}", line)
    if not (start := _BLOCK_START[place].match(line)):
        return line
    if line[0] == "~":
        return "\\~" * start.end() + line[start.end() :]
    at = start.end() - 1 if line[0].isdigit() else 0  # a digit cannot be escaped, but the dot after it can
    return f"{line[:at]}\\{line[at:]}"


def _syntax(line: str, mask: str) -> Iterator[int]:
    """The positions at which text would be read as an escape, code, a link, a tag or an entity."""
    url_end = 0
    for found in _SUSPECT.finditer(line):
        at, after = found.span()
        if len(found[0]) > 1:
            if at >= url_end and (url := patterns.BARE_URL.match(line, at)):
                url_end = url.end()
            # Inside a link, a URL is harmless unless it runs on into markup.
            is_harmless = mask[at] == LINK_TEXT and mask.count(LINK_TEXT, at, url_end) == url_end - at
            if at < url_end and not is_harmless:
                yield after - len("://")
        elif mask[at] in _LITERAL and _is_syntax(line, mask, at):
            yield at


def _is_syntax(line: str, mask: str, at: int) -> bool:
    match line[at]:
        case "\\":
            return _PUNCTUATION_OR_END.match(line, at + 1) is not None
        case "[":
            return mask[at] == LINK_TEXT
        case "]":
            return mask[at] == LINK_TEXT or line.startswith("(", at + 1)
        case "!":
            return mask[at + 1] == MARKUP
        case "&":
            return (found := ENTITY.match(line, at)) is not None and decode_entities(found[0]) != found[0]
        case "<":
            is_link = patterns.AUTOLINK.match(line, at) or patterns.EMAIL_AUTOLINK.match(line, at)
            return bool(is_link) or line.startswith("<!--", at) or starts_known_tag(line, at)
    return True


def _emphasis(line: str, mask: str) -> Iterator[int]:
    """Every `*`, `_` or `~` that could act as a marker, unless no two of its kind in the line could pair."""
    able: dict[str, list[range]] = {"*": [], "_": [], "~": []}
    opened: set[str] = set()
    paired: set[str] = set()
    for found in DELIMITER_RUN.finditer(line):
        kinds = mask[found.start() : found.end()]
        if not kinds.strip(MARKUP):
            continue
        run = run_at(found)
        touches_markup = DELIMITER in kinds or MARKUP in kinds
        if touches_markup or (run.can_close and run.character in opened):
            paired.add(run.character)
        elif not (run.can_open or run.can_close):
            continue
        able[run.character].append(range(*found.span()))
        if run.can_open:
            opened.add(run.character)
    for character in paired:
        for positions in able[character]:
            yield from positions


def _with_backslashes(line: str, mask: str, positions: Iterable[int]) -> tuple[str, str]:
    """The line and its mask, with a backslash before each position that holds text."""
    cuts = sorted(at for at in positions if mask[at] in _LITERAL)
    if not cuts:
        return line, mask
    bounds = list(zip((0, *cuts), (*cuts, len(line)), strict=True))
    return "\\".join(line[start:end] for start, end in bounds), MARKUP.join(mask[start:end] for start, end in bounds)
