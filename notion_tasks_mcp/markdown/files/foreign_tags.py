"""The tags that files have beyond the dialect's own: the rest of HTML, and the components of MDX."""

import re

from notion_tasks_mcp.markdown.tag_pairs import BlockTags, Element
from notion_tasks_mcp.markdown.tags import Attributes, block_tag_name, known_name, read_attributes

DIVISIONS = frozenset(
    (
        *("section", "article", "header", "footer", "main", "nav", "address", "center", "form", "fieldset"),
        *("dl", "dt", "dd", "figure", "figcaption", "noscript", "body", "html"),
    )
)
"""Blocks that only set their text apart."""
TEXT_WRAPPERS = frozenset(
    (
        *("picture", "font", "small", "big", "abbr", "acronym", "cite", "q", "dfn", "var", "tt", "samp", "time"),
        *("select", "option"),
        *("label", "button", "nobr", "bdi", "bdo", "ruby", "rt", "rp", "object", "g-emoji", "sup", "sub"),
    )
)
VOID_HTML = frozenset(("source", "track", "wbr", "input", "link", "meta", "param"))
DRAWING, FRAME = "svg", "iframe"

_BRACES = r"\{(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\})*+\}"
_VALUE = rf"""(?:"[^"]{{0,2000}}+"|"[^"<]*+"|'[^'<]*+'|{_BRACES}|(?:[^\s"'<>/]|/(?!>))++)"""
FILE_TAG = re.compile(
    r"<(?P<closing>/)?(?P<name>[A-Za-z][\w-]*+(?:\.[A-Z]\w*+)?)"
    rf"(?P<attributes>(?:(?:\s++|(?<=[\"']))[\w:@#.-]++(?:\s*+=\s*+{_VALUE})?,?)*+)\s*+(?P<empty>/)?>"
)
"""Beyond `TAG`, it takes JSX's values in braces, and the slips that browsers forgive."""
_EXPRESSION = re.compile(rf"""(?P<quoted>"[^"]*+"|'[^']*+')|(?<==){_BRACES}""")
_STRING = re.compile(r"""(["'`])(?P<text>(?:(?!\1).)*+)\1""", re.DOTALL)
_COMPONENT = re.compile(r"[A-Z]\w*[a-z][\w.]*+")
_SPACE_THEN_BREAK = re.compile(r"[ \t]*+(?:[\n<]|\Z)")
_LONGEST_INDENT = 80


def is_component(name: str) -> bool:
    return _COMPONENT.fullmatch(name) is not None


def file_attributes(source: str) -> Attributes:
    """An expression such as `{require("./bed.png").default}` stands for the first string in it."""
    return read_attributes(_EXPRESSION.sub(_as_quoted, source))


def _as_quoted(found: re.Match[str]) -> str:
    if found["quoted"]:
        return found[0].replace("<", "&lt;")
    string = _STRING.search(found[0])
    return '"{}"'.format(string["text"].replace("<", "&lt;").replace('"', "&quot;") if string else "")


def _block_name(tag: re.Match[str]) -> str | None:
    name = tag["name"]
    if is_component(name):
        return name
    if name.lower() in (*DIVISIONS, DRAWING, FRAME):
        return name.lower()
    return block_tag_name(tag) or (name if name in ("video", "audio") and not known_name(tag) else None)


def _stands_as_block(source: str, start: int, element: Element) -> bool:
    """A component or a drawing can be part of a sentence too."""
    if not is_component(element.name) and element.name != DRAWING:
        return True
    before = source[max(start - _LONGEST_INDENT, 0) : start].rstrip(" \t")
    return before[-1:] in ("", "\n", ">") and _SPACE_THEN_BREAK.match(source, element.end) is not None


FILE_BLOCK_TAGS = BlockTags(FILE_TAG, _block_name, _stands_as_block)
