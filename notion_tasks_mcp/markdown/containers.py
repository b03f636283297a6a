"""Admonitions and tabs as MkDocs and Docusaurus write them, as rules for the block parser.

mistune's directives read only `:::{note}` and `.. note::`, which neither of them uses.
"""

import re
from collections.abc import Callable
from typing import Any

from mistune import BlockParser

from notion_tasks_mcp.markdown import patterns
from notion_tasks_mcp.markdown.appearance import alert_props
from notion_tasks_mcp.markdown.fence_pairs import KIND
from notion_tasks_mcp.markdown.source import TextState, dedented, indent_of, is_blank_line, outdented

_Token = dict[str, Any]

_ADMONITION = re.compile(r" *+(?P<marker>!!!|\?\?\?)\+? *+(?P<kind>[\w-]++)(?P<rest>.*+)")
_QUOTED_TITLE = re.compile(r"""[\w -]*+(["'])(?P<title>.*)\1[ \t]*+""")
_PLACEMENT = re.compile(r"(?: ++(?:inline|end))*+[ \t]*+")
_FENCE_TITLE = re.compile(r"(?:\[(?P<bracketed>.*)\])?(?:\{[^{}]*+\}|[^{}]*+\})?[ \t]*+\|?(?P<title>.*+)")
_TITLE_OPTION = re.compile(r"""\btitle=(["'])(?P<title>.*?)\1""")
_INDENTED_OPTIONS = re.compile(r"(?: {4}(?:type|open|attrs|new|select|markdown): .*+\n)*+")
_TYPE_OPTION = re.compile(r"type: *+([\w-]++)")
_START = re.compile(
    rf"[ \t]*+(?:(?P<fence>{patterns.CONTAINER_FENCE})|{patterns.TAB_START}"
    rf"|{patterns.ADMONITION_START}[\w-]*+(?: inline| end)*+[ \t]*+(?:\"|$))",
    re.MULTILINE,
)
_TABS = ("tab", "tab-item")
_TOGGLES = ("details", "dropdown", "collapse")
_WRAPPERS = ("tabs", "tab-set", "code-group", "html", "div", "raw", "v-pre", "caption", "figure-caption")


def starts_container(source: TextState, position: int) -> bool:
    """Whether the line at a position surely starts one, and so ends the paragraph above it."""
    found = _START.match(source.src, position)
    return found is not None and (not found["fence"] or found.start("fence") in source.closing_fences)


def _admonition(parser: BlockParser, found: re.Match[str], source: TextState) -> int | None:
    """`!!! warning "Frost"` above an indented body. With `???` it is folded."""
    line = source.line_at(found.start())
    head = _ADMONITION.match(line)
    assert head
    body, end = indented_body(source, found.start(), line)
    quoted = _QUOTED_TITLE.fullmatch(head["rest"])
    has_no_title = _PLACEMENT.fullmatch(head["rest"]) is not None
    may_be_prose = not quoted and not (has_no_title and alert_props(head["kind"]))  # as in `!!! Read this first`
    if may_be_prose and not body.strip():
        return None
    title = quoted["title"] if quoted else "" if has_no_title else _bare_title(head["kind"], head["rest"])
    children = _tokens(parser, source, body, found.start())
    if head["marker"] == "???":
        source.append_token(_titled("toggle", title or head["kind"].capitalize(), children))
    else:
        source.append_token({"type": "admonition", "kind": head["kind"], "title": title, "children": children})
    return end


def _tab(parser: BlockParser, found: re.Match[str], source: TextState) -> int | None:
    """`=== "Label"` above an indented body."""
    line = source.line_at(found.start())
    if not (quoted := _QUOTED_TITLE.fullmatch(line.lstrip(" =!+"))):
        return None
    body, end = indented_body(source, found.start(), line)
    source.append_token(_titled("tab", quoted["title"], _tokens(parser, source, body, found.start())))
    return end


def _fenced(parser: BlockParser, found: re.Match[str], source: TextState) -> int | None:
    """`:::tip[Title]` down to `:::`, or `/// tip | Title` down to `///`."""
    closer = source.closing_fences.get(found.start("container_fence"))
    if closer is None:
        return None
    kind, rest = found["fence_kind"].lower(), source.line_at(found.end())
    options = _INDENTED_OPTIONS.match(source.src, found.end() + len(rest) + 1, closer)
    assert options
    children = _tokens(parser, source, dedented(source.src[options.end() : closer]), found.start())
    title = _fence_title(rest)
    if title == rest.strip() and title and kind not in (*_TABS, *_TOGGLES):
        title = _bare_title(found["fence_kind"], rest)
    if kind in _TABS:
        source.append_token(_titled("tab", title, children))
    elif kind in _TOGGLES:
        source.append_token(_titled("toggle", title or kind.capitalize(), children))
    elif kind in _WRAPPERS:
        source.tokens += children
    else:
        kind = stated[1] if (stated := _TYPE_OPTION.search(options[0])) else kind
        source.append_token({"type": "admonition", "kind": kind, "title": title, "children": children})
    return source.find_line_end_at(closer)


def _bare_title(kind: str, rest: str) -> str:
    """A kind that no colour stands for may be the title's first word, as in `::: Read this first`."""
    return (rest if alert_props(kind) else kind + rest).strip()


def _fence_title(rest: str) -> str:
    parts = _FENCE_TITLE.match(rest)
    assert parts
    option = _TITLE_OPTION.search(rest)
    return (parts["bracketed"] or (option["title"] if option else parts["title"])).strip()


def _titled(name: str, title: str, children: list[_Token]) -> _Token:
    """The token that the tag of that name would have made."""
    if not title.strip():
        return {"type": "tag", "name": name, "attributes": {"title": ""}, "children": children}
    return {"type": "tag", "name": name, "attributes": {}, "children": [{"type": "text", "text": title}, *children]}


def _tokens(parser: BlockParser, source: TextState, body: str, position: int) -> list[_Token]:
    inner = source.nested("\n" + body, position)  # the newline stands for the opening line, so lines count rightly
    parser.parse(inner)
    return inner.tokens


def indented_body(source: TextState, start: int, opening_line: str) -> tuple[str, int]:
    """The lines under an opening line, moved left, and where they end. Four spaces are the rule, but two will do."""
    margin = indent_of(opening_line)
    columns = 0
    lines: list[str] = []
    position = start + len(opening_line) + 1
    while position < source.cursor_max:
        line = source.line_at(position)
        if not is_blank_line(line):
            columns = columns or min(max(indent_of(line), margin + 2), margin + 4)
            if indent_of(line) < columns:
                break
        lines.append(outdented(line, columns))
        position += len(line) + 1
    return "\n".join(lines), position


CONTAINER_RULES: dict[str, tuple[str, Callable[..., int | None]]] = {
    "admonition": (rf"^ {{0,3}}{patterns.ADMONITION_START}", _admonition),
    "tab": (rf"^ {{0,3}}{patterns.TAB_START}", _tab),
    "container": (rf"^ {{0,3}}(?P<container_fence>{patterns.CONTAINER_FENCE})[ \t]*+{KIND}", _fenced),
}
