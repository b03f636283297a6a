"""HTML as a Beautiful Soup tree, with the end tags that authors omit supplied.

Python's parser finds the tags and entities. The nesting is ours, because none of Beautiful Soup's parsers will do.
`html.parser` supplies no end tags. lxml supplies none after an unclosed style, so `<td><font>a<tr>` nests each row in
the last. html5lib drops the cells of a bare `<tr>`, and takes quadratic time on many attributes or unclosed styles.
"""

import re
from collections.abc import Set
from html.parser import HTMLParser

from bs4 import BeautifulSoup
from bs4.element import Tag

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.markdown.limits import MAX_HTML_DEPTH
from notion_tasks_mcp.markdown.tags import HEADING_TAGS

CONTAINERS = HEADING_TAGS | {
    *("ul", "ol", "li", "blockquote", "aside", "details", "summary", "table", "caption", "tr", "td", "th"),
}
"""Blocks that our markdown has a tag of the same name for."""
DIVISIONS = {
    *("p", "div", "section", "article", "header", "footer", "main", "nav", "address", "center", "form", "fieldset"),
    *("dl", "dt", "dd", "figure", "figcaption", "option"),
}
"""Blocks that only set their text apart."""
OWN = "OWN:"
"""Starts the name of a node that stands for one of the dialect's tags. The parser gives no name in capitals."""
PLAYERS = {"video": "video", "audio": "audio", "iframe": "embed", "embed": "embed"}
BLOCKS = CONTAINERS | DIVISIONS | {"pre", "hr", *PLAYERS}

# A start tag ends an open element of the first set, unless one of the second lies in between.
_IMPLIED_ENDS = {
    "li": ({"li"}, {"ul", "ol"}),
    "tr": ({"tr"}, {"table"}),
    "a": ({"a"}, CONTAINERS),
    "option": ({"option"}, {"select"}),
    **dict.fromkeys(("td", "th"), ({"td", "th"}, {"tr", "table"})),
    **dict.fromkeys(("dt", "dd"), ({"dt", "dd"}, {"dl"})),
}
_BARE_AMPERSAND = re.compile(r"&(?!#?\w++;)")  # Python's parser would read `?a=1&reg=2` as holding a ®
# Python's parser looks for the end of a tag or comment anew at each `<`, so those that have none become text first.
_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<![Dd][^<>]*+>|<!\[[^<>]*+>|<\?[^<>]*+>"
    r"|<(?P<unseen>script|style)\b.*?(?:</(?P=unseen)\s*+>|\Z)"
    r"""|(?P<tag></?[A-Za-z](?:=\s*+"[^"<]*+"|=\s*+'[^'<]*+'|[^<>"']|(?<![=\s])["'])*+>)|(?P<stray><)""",
    re.DOTALL | re.IGNORECASE,
)


def html_tree(html: str) -> BeautifulSoup:
    """The document without its comments, scripts and style sheets."""
    builder = _TreeBuilder()
    builder.feed(_MARKUP.sub(_safe_markup, html))
    builder.close()
    return builder.tree


def become(node: Tag, name: str, /, **attributes: object) -> None:
    """Makes a node stand for one of the dialect's tags. It keeps its content, and its id."""
    kept = {"id": node.get("id")} | attributes
    node.name = OWN + name
    node.attrs = {key: str(value) for key, value in kept.items() if value}


def classes_of(node: Tag) -> set[str]:
    return set(str(node.get("class", "")).split())


def _safe_markup(found: re.Match[str]) -> str:
    return "&lt;" if found["stray"] else _BARE_AMPERSAND.sub("&amp;", found["tag"] or "")


class _TreeBuilder(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.tree = BeautifulSoup("", "html.parser", multi_valued_attributes=None)
        self._open: list[Tag] = [self.tree]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in BLOCKS:
            self._end_innermost({"p"}, CONTAINERS)
        if tag in _IMPLIED_ENDS:
            self._end_innermost(*_IMPLIED_ENDS[tag])
        if len(self._open) >= MAX_HTML_DEPTH:
            raise InvalidInput(f"Line {self.getpos()[0]}: HTML tags are nested more than {MAX_HTML_DEPTH} deep.")
        node = self.tree.new_tag(tag, attrs={name: value or "" for name, value in attrs})
        self._open[-1].append(node)
        if not node.can_be_empty_element:
            self._open.append(node)

    def handle_endtag(self, tag: str) -> None:
        self._end_innermost({tag}, {"table"})

    def handle_data(self, data: str) -> None:
        self._open[-1].append(data)

    def _end_innermost(self, names: Set[str], boundaries: Set[str]) -> None:
        """End the innermost element with one of the names, and all that is open inside it."""
        for depth in range(len(self._open) - 1, 0, -1):
            if self._open[depth].name in names:
                del self._open[depth:]
                return
            if self._open[depth].name in boundaries:
                return
