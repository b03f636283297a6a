"""The dialect's tags: their names, and their syntax in both directions. Any other tag is text."""

import re
from collections.abc import Mapping

from notion_tasks_mcp.document.blocks import MEDIA
from notion_tasks_mcp.markdown.entities import decode_entities, encode_attribute

Attributes = dict[str, str]

AS_IS = "as-is"
"""Marks what Notion holds but would not accept as new, such as an empty column. The reader does not mend it."""

HEADING_TAGS = frozenset(f"h{level}" for level in range(1, 7))
LINKED_TAGS = frozenset((*MEDIA, "bookmark", "embed"))
VOID_TAGS = frozenset(("hr", "col", "empty-block", "table-of-contents", "breadcrumb", "view"))
VERBATIM_TAGS = LINKED_TAGS | {
    "equation",
    "pre",
    "code-block",
    "page",
    "database",
    "link-to-page",
    "link-preview",
    "view",
}
"""Their content is never read as blocks."""
LABEL_TAGS = HEADING_TAGS | {"summary", "td", "th", "caption"}
"""Their content is one piece of text."""
WRAPPER_TAGS = frozenset(("div", "thead", "tbody", "tfoot", "colgroup"))
BLOCK_TAGS = (VOID_TAGS | VERBATIM_TAGS | LABEL_TAGS | WRAPPER_TAGS) | {
    *("p", "quote", "blockquote", "callout", "aside", "toggle", "details", "ul", "ol", "li", "todo", "table", "tr"),
    *("columns", "column-list", "column", "tabs", "tab", "synced-block", "synced-block-reference"),
    *("unknown", "meeting-notes", "template"),
}

STYLE_TAGS = {
    **dict.fromkeys(("b", "strong"), "bold"),
    **dict.fromkeys(("i", "em"), "italic"),
    **dict.fromkeys(("s", "del", "strike"), "strikethrough"),
    **dict.fromkeys(("u", "ins"), "underline"),
    **dict.fromkeys(("code", "kbd"), "code"),
}
MENTION_TAGS = frozenset(
    ("mention", "date", *(f"mention-{kind}" for kind in ("user", "page", "database", "data-source", "date")))
)
PAIRED_INLINE_TAGS = frozenset((*STYLE_TAGS, "span", "mark", "a"))
KNOWN_TAGS = BLOCK_TAGS | MENTION_TAGS | PAIRED_INLINE_TAGS | {"br", "img", "math"}

# These mean nothing without attributes, and prose uses them as placeholders: `cp <file> <date>`.
_TEXT_WHEN_BARE = LINKED_TAGS | {"page", "database", "view", "template", "unknown", "date", "img"}

_VALUE = r"""(?:"[^"<]*+"|'[^'<]*+'|(?:[^\s"'<>/]|/(?!>))++)"""
_INNER_QUOTE = r'"(?!\s++[\w-]++=|\s*+/>|>[ \t\r]*+(?:\n|<|\Z))'
CONDITION = rf"""(?:"(?:\\"|{_INNER_QUOTE}|(?!\swhere=)[^"\n])*+"|'[^'\n]*+')"""
"""The value of a view's `where`. Unlike any other it may hold a `<`, and the quotes in which SQL puts a name."""
_ASSIGNED = rf"(?:(?<=\swhere)={CONDITION}|\s*+=\s*+{_VALUE})"
_ATTRIBUTE = re.compile(rf"(?<![\w:-])([\w:-]++)({_ASSIGNED})?")
TAG = re.compile(
    r"<(?P<closing>/)?(?P<name>[A-Za-z][\w-]*+)"
    rf"(?P<attributes>(?:\s++[\w:-]++{_ASSIGNED}?)*+)\s*+(?P<empty>/)?>"
)
_TAG_START = re.compile(r"<(/?)([A-Za-z][\w-]*+)(>|[\s/]|\Z)")
# Layout languages have a tag called view too.
_NAMES_A_DATABASE = re.compile(r"\s(?:database|db|source|ref)\s*+=")
_WORD_BOUNDARY = re.compile(r"_|(?<=[a-z])(?=[A-Z])")


def known_name(tag: re.Match[str]) -> str | None:
    """The canonical name of a match of `TAG`, if it is one of ours."""
    name = _known(tag["name"], bare=len(tag[0]) == len(tag["name"]) + 2)
    is_another_view = name == "view" and not tag["closing"] and not _NAMES_A_DATABASE.search(tag["attributes"])
    return None if is_another_view else name


def block_tag_name(tag: re.Match[str]) -> str | None:
    name = known_name(tag)
    return name if name in BLOCK_TAGS else None


def starts_known_tag(text: str, position: int) -> bool:
    start = _TAG_START.match(text, position)
    return start is not None and _known(start[2], bare=not start[1] and start[3] == ">") is not None


def _known(written: str, *, bare: bool) -> str | None:
    """The canonical name of a tag, if it is one of ours. A `bare` tag is an opening one with no attributes."""
    looks_like_type = written[0].isupper() and (len(written) == 1 or not written.isupper())
    if (bare and looks_like_type) or written == "View":  # as in `List<B>` or `Vec<Table>`
        return None
    name = written.lower().replace("_", "-")
    return name if name in KNOWN_TAGS and not (bare and name in _TEXT_WHEN_BARE) else None


def read_attributes(source: str) -> Attributes:
    """Names come out in kebab case, and one without a value is `true`."""
    attributes: Attributes = {}
    for name, assigned in _ATTRIBUTE.findall(f"{source}/>"):
        value = assigned.partition("=")[2].lstrip()
        if name == "where":
            value = value[:1] + value[1:-1].replace('\\"', '"') + value[1:][-1:]
        unquoted = value[1:-1] if value.startswith(("'", '"')) else value or "true"
        attributes[_WORD_BOUNDARY.sub("-", name).lower()] = decode_entities(unquoted)
    return attributes


def write_attributes(attributes: Mapping[str, object]) -> str:
    return "".join(
        f" {name}" if value is True else f' {name}="{encode_attribute(str(value))}"'
        for name, value in attributes.items()
        if value is not None and value is not False
    )


def element(name: str, attributes: Mapping[str, object], content: str = "") -> str:
    start = name + write_attributes(attributes)
    return f"<{start}>{content}</{name}>" if content else f"<{start}/>"


def take(attributes: Attributes, *names: str) -> str | None:
    """Remove an attribute that has several spellings. What is never taken is reported as ignored."""
    values = [attributes.pop(name) for name in names if name in attributes]
    return values[0] if values else None


def take_flag(attributes: Attributes, *names: str) -> bool:
    value = take(attributes, *names)
    return value is not None and value.lower() not in ("false", "no", "0")
