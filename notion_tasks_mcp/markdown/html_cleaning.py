"""HTML as browsers take it, reduced to a small, well-nested HTML that converts without surprises.

End tags that HTML lets authors omit are supplied, whitespace is collapsed, and styles move onto the text itself, so
that none of them spans blocks.
"""

import re
from collections.abc import Set
from dataclasses import dataclass, field
from html import escape
from html.parser import HTMLParser

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.markdown.limits import MAX_CHARACTERS, MAX_HTML_DEPTH
from notion_tasks_mcp.markdown.parsed import Warnings
from notion_tasks_mcp.markdown.tags import HEADING_TAGS, STYLE_TAGS

CONTAINERS = HEADING_TAGS | {
    *("ul", "ol", "li", "blockquote", "aside", "details", "summary", "table", "caption", "tr", "td", "th"),
}
PLAYERS = {"video": "video", "audio": "audio", "iframe": "embed", "embed": "embed"}
CODE = "tt"
"""Stands for inline code, because markdownify does not escape what is inside `<code>`."""

_DIVISIONS = frozenset(
    ("p", "div", "section", "article", "header", "footer", "main", "nav", "address", "center", "form", "fieldset")
) | {"dl", "dt", "dd", "figure", "figcaption", "option"}
_BLOCKS = CONTAINERS | _DIVISIONS | {"pre", "hr", *PLAYERS}
_VOID = frozenset(
    ("br", "hr", "img", "input", "meta", "link", "col", "area", "base", "wbr", "source", "embed", "track")
)
_UNSEEN = frozenset(("script", "style", "template", "title", "svg"))
# A start tag ends an open element of the first set, unless one of the second lies in between.
_IMPLIED_ENDS = {
    "li": ({"li"}, {"ul", "ol"}),
    "tr": ({"tr"}, {"table"}),
    "a": ({"a"}, CONTAINERS),
    "option": ({"option"}, {"select"}),
    **dict.fromkeys(("td", "th"), ({"td", "th"}, {"tr", "table"})),
    **dict.fromkeys(("dt", "dd"), ({"dt", "dd"}, {"dl"})),
}
_KEPT_ATTRIBUTES = {"ol": ("start",), "td": ("colspan", "rowspan"), "th": ("colspan", "rowspan")}
_STYLES = {name: CODE if flag == "code" else flag[0] for name, flag in STYLE_TAGS.items()} | {
    **dict.fromkeys(("tt", "samp"), CODE),
    "mark": "mark",
}
_CSS = {
    "b": re.compile(r"font-weight:\s*+(?:bold|[6-9]00)"),
    "i": re.compile(r"font-style:\s*+italic"),
    "u": re.compile(r"text-decoration(?:-line)?:\s*+underline"),
    "s": re.compile(r"text-decoration(?:-line)?:\s*+line-through"),
}
_SCRIPTABLE = "0123456789+-"
_SCRIPTS = {"sup": "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "sub": "₀₁₂₃₄₅₆₇₈₉₊₋"}
_NOT_BOLD = re.compile(r"font-weight:\s*+normal")  # Google Docs wraps whole documents in such a <b>
_LANGUAGE_CLASS = re.compile(r"\b(?:language|lang|highlight-source)-([\w#+-]++)")
_WHITESPACE = re.compile(r"[ \t\n\f]++")
_BARE_AMPERSAND = re.compile(r"&(?!#?\w++;)")  # Python's parser would read `?a=1&reg=2` as holding a ®
# Python's parser looks for the end of a tag or comment anew at each `<`, so those that have none become text first.
_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<![Dd][^<>]*+>|<!\[[^<>]*+>|<\?[^<>]*+>"
    r"|<(?P<unseen>script|style)\b.*?(?:</(?P=unseen)\s*+>|\Z)"
    r"""|(?P<tag></?[A-Za-z](?:=\s*+"[^"<]*+"|=\s*+'[^'<]*+'|[^<>"']|(?<![=\s])["'])*+>)|(?P<stray><)""",
    re.DOTALL | re.IGNORECASE,
)

_Styles = dict[str, str]
"""The start tag of each style, by its name."""


@dataclass
class _Open:
    name: str
    styles: _Styles
    attributes: dict[str, str] = field(default_factory=dict)
    index: int | None = None
    """Where its start tag is in the output, if it is a block."""

    @property
    def output_name(self) -> str:
        return "div" if self.name in _DIVISIONS else self.name


def clean_html(html: str, warnings: Warnings) -> tuple[str, str]:
    """The cleaned HTML, and the document's title."""
    cleaner = _Cleaner(warnings)
    cleaner.feed(_MARKUP.sub(_safe_markup, html))
    cleaner.close()
    cleaner.close_from(1)
    return "".join(cleaner.output), " ".join("".join(cleaner.title).split())


def _safe_markup(found: re.Match[str]) -> str:
    return "&lt;" if found["stray"] else _BARE_AMPERSAND.sub("&amp;", found["tag"] or "")


def _start_tag(name: str, attributes: dict[str, str]) -> str:
    return "".join((f"<{name}", *(f' {key}="{escape(value)}"' for key, value in attributes.items()), ">"))


class _Cleaner(HTMLParser):
    def __init__(self, warnings: Warnings) -> None:
        super().__init__()
        self.output: list[str] = []
        self.title: list[str] = []
        self._warnings = warnings
        self._open = [_Open("", {})]
        self._size = 0
        self._in_line = False
        self._space: _Styles | None = None  # the styles of a space that is written only if text follows it

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        if tag in _BLOCKS:
            self._close_implied({"p"}, CONTAINERS)
        if tag in _IMPLIED_ENDS:
            self._close_implied(*_IMPLIED_ENDS[tag])
        if tag == "svg":
            self._warnings.add("Inline SVG drawings were left out")
        opened = _Open(tag, self._open[-1].styles | _styles_of(tag, attributes))
        if pre := self._innermost("pre"):
            self._note_language(pre, attributes)
            self._emit("\n" if tag == "br" else "")
        elif not self._innermost(*_UNSEEN):
            self._start(opened, attributes)
        self._open.append(opened)
        if len(self._open) > MAX_HTML_DEPTH:
            raise InvalidInput(f"Line {self.getpos()[0]}: HTML tags are nested more than {MAX_HTML_DEPTH} deep.")
        if tag in _VOID:
            self.close_from(len(self._open) - 1)

    def handle_endtag(self, tag: str) -> None:
        self._close_implied({tag}, {"table"})

    def handle_data(self, data: str) -> None:
        if unseen := self._innermost(*_UNSEEN):
            if unseen.name == "title" and not self._innermost("svg"):
                self.title.append(data)
        elif self._innermost("pre"):
            self._emit(escape(data, quote=False))
        elif not self._innermost(*PLAYERS):  # their text is for browsers that cannot play them
            text, styles = _WHITESPACE.sub(" ", data), self._open[-1].styles
            if text.startswith(" ") and self._space is None:
                self._space = styles
            if words := text.strip(" "):
                self._inline(escape(_raised_or_lowered(words, self._open[-1].name), quote=False), styles)
                self._space = styles if text.endswith(" ") else None

    def close_from(self, depth: int) -> None:
        while len(self._open) > depth:
            closed = self._open.pop()
            if closed.index is not None:
                self.output[closed.index] = _start_tag(closed.output_name, closed.attributes)
                self._emit("" if closed.name in _VOID else f"</{closed.output_name}>")
                self._in_line = False

    def _start(self, opened: _Open, attributes: dict[str, str]) -> None:
        tag = opened.name
        if tag in _BLOCKS:
            kept = ("src",) if tag in PLAYERS else _KEPT_ATTRIBUTES.get(tag, ())
            opened.attributes = {name: attributes[name] for name in kept if name in attributes}
            opened.index, self._in_line = len(self.output), False
            self.output.append("")  # written at its end, because what is inside may add attributes
            if tag == "pre":
                self._note_language(opened, attributes)
        elif tag == "br":
            self._emit("<br>")
            self._in_line = False
        elif tag == "img":
            self._inline(
                _start_tag(tag, {key: attributes.get(key, "") for key in ("src", "alt", "title")}), opened.styles
            )
        elif tag == "source" and (player := self._innermost(*PLAYERS)):
            player.attributes.setdefault("src", attributes.get("src", ""))
        elif tag == "input" and attributes.get("type", "").lower() == "checkbox":
            if item := self._innermost("li"):
                item.attributes["checked"] = str("checked" in attributes).lower()
            else:
                self._inline("☑" if "checked" in attributes else "☐", {})

    def _note_language(self, pre: _Open, attributes: dict[str, str]) -> None:
        if language := _LANGUAGE_CLASS.search(attributes.get("class", "")):
            pre.attributes.setdefault("language", language[1])

    def _inline(self, html: str, styles: _Styles) -> None:
        if self._space is not None and self._in_line:
            self._styled(" ", self._space)
        self._styled(html, styles)
        self._in_line, self._space = True, None

    def _styled(self, html: str, styles: _Styles) -> None:
        self._emit("".join((*styles.values(), html, *(f"</{name}>" for name in reversed(styles)))))

    def _emit(self, html: str) -> None:
        self.output.append(html)
        self._size += len(html)
        if self._size > 2 * MAX_CHARACTERS:
            raise InvalidInput(f"Line {self.getpos()[0]}: the HTML holds too much styled text. Send it in parts.")

    def _innermost(self, *names: str) -> _Open | None:
        return next((opened for opened in reversed(self._open) if opened.name in names), None)

    def _close_implied(self, names: Set[str], boundaries: Set[str]) -> None:
        for depth in range(len(self._open) - 1, 0, -1):
            if self._open[depth].name in names:
                self.close_from(depth)
                return
            if self._open[depth].name in boundaries:
                return


def _raised_or_lowered(text: str, tag: str) -> str:
    """Notion has no superscript, and 10<sup>3</sup> must not become 103."""
    if tag not in _SCRIPTS or text.strip(_SCRIPTABLE):
        return text
    return text.translate(str.maketrans(_SCRIPTABLE, _SCRIPTS[tag]))


def _styles_of(tag: str, attributes: dict[str, str]) -> _Styles:
    css = attributes.get("style", "")
    names = [name for name, pattern in _CSS.items() if css and pattern.search(css)]
    if tag in _STYLES and not (_STYLES[tag] == "b" and _NOT_BOLD.search(css)):
        names.append(_STYLES[tag])
    styles = {name: f"<{name}>" for name in names}
    return (
        styles | {"a": _start_tag("a", {"href": attributes["href"]})} if tag == "a" and "href" in attributes else styles
    )
