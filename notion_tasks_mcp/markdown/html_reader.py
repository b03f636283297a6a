"""HTML as blocks. markdownify walks the tree and turns it into our markdown, which is then read as usual.

It writes tags here, because its own markdown loses things: `<b>a.</b>b` its bold, a link around two blocks its target,
and a table cell its line breaks. Its numbered lists also take quadratic time.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from bs4 import BeautifulSoup
from bs4.element import NavigableString, Tag
from markdownify import MarkdownConverter

from notion_tasks_mcp.document.richtext import COLORS
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.markdown.entities import encode_body
from notion_tasks_mcp.markdown.html_equations import mark_equation
from notion_tasks_mcp.markdown.html_tree import BLOCKS, CONTAINERS, DIVISIONS, OWN, PLAYERS, html_tree
from notion_tasks_mcp.markdown.inline_writer import backticks_around
from notion_tasks_mcp.markdown.languages import language_of_class
from notion_tasks_mcp.markdown.limits import MAX_CHARACTERS, checked_text
from notion_tasks_mcp.markdown.media import image_source
from notion_tasks_mcp.markdown.notion_html import NotionBlocks, take_page_header
from notion_tasks_mcp.markdown.parsed import Parsed, Warnings
from notion_tasks_mcp.markdown.reader import read_body
from notion_tasks_mcp.markdown.scripts import raised_or_lowered
from notion_tasks_mcp.markdown.tags import HEADING_TAGS, STYLE_TAGS, element, write_attributes

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_KEPT_ATTRIBUTES = {
    "ol": ("start",),
    "li": ("checked", "id"),
    **dict.fromkeys(("td", "th"), ("colspan", "rowspan")),
    **dict.fromkeys((*HEADING_TAGS, "blockquote"), ("id",)),
}
_OWN_INLINE = (f"{OWN}math", f"{OWN}date")
_CSS_STYLES = {
    "b": re.compile(r"font-weight:\s*+(?:bold|[6-9]00)"),
    "i": re.compile(r"font-style:\s*+italic"),
    "u": re.compile(r"text-decoration(?:-line)?:\s*+underline"),
    "s": re.compile(r"text-decoration(?:-line)?:\s*+line-through"),
}
_NOT_BOLD = re.compile(r"font-weight:\s*+normal")  # Google Docs wraps whole documents in such a <b>

_Styles = dict[str, dict[str, object]]
"""The tags to write around a piece of text, each with its attributes."""


def read_html(text: str) -> Parsed:
    warnings = Warnings()
    markdown, header = markdown_and_header(checked_text(text), warnings)
    with in_the_html():
        blocks = read_body(markdown, warnings)
    return Parsed(blocks, warnings.sentences(), header)


@contextmanager
def in_the_html() -> Iterator[None]:
    """The line number of a refusal would be that of the markdown in between."""
    try:
        yield
    except InvalidInput as error:
        raise InvalidInput(re.sub(r"^Line \d+", "In the HTML", str(error))) from None


def markdown_and_header(html: str, warnings: Warnings) -> tuple[str, dict[str, Any]]:
    """The body as our markdown, and what the document says of itself, as front matter."""
    tree = html_tree(html)
    title = " ".join("".join(tag.get_text() for tag in tree.find_all("title") if not tag.find_parent("svg")).split())
    header = ({"title": title} if title else {}) | take_page_header(tree)
    notion_blocks = NotionBlocks()
    pending: list[Tag] = [tree]
    while pending:
        node = pending.pop()
        if node.name == "svg":
            warnings.add("Inline SVG drawings were left out")
        if node.name in ("svg", "template", "title"):
            node.clear()
        elif not mark_equation(node):
            notion_blocks.mark(node)
        if node.name != "pre":
            pending += (child for child in reversed(node.contents) if isinstance(child, Tag))
    return _Converter().convert_soup(tree), header


class _Converter(MarkdownConverter):
    """Writes the styles around each piece of text, so that none of them spans blocks."""

    def __init__(self) -> None:
        super().__init__(wrap=True, escape_asterisks=False, escape_underscores=False)  # `wrap` collapses whitespace
        self._styles: _Styles = {}
        self._styled_length = 0
        self._line_has_text = False
        self._pending_space: _Styles | None = None  # the styles of a space that is written only if text follows it

    def process_tag(self, node: Tag, parent_tags: set[str] | None = None) -> str:
        if _is_block(node) or node.name == "br":
            self._line_has_text = False
        outer_styles = self._styles
        self._styles = outer_styles | _styles_of(node)
        markdown: str = super().process_tag(node, parent_tags)  # type: ignore[misc]
        self._styles = outer_styles
        if _is_block(node):
            self._line_has_text = False
        return markdown

    def process_text(self, el: NavigableString, parent_tags: set[str]) -> str:
        if "pre" in parent_tags:
            return ""
        text: str = super().process_text(el, parent_tags)  # type: ignore[misc]
        # markdownify collapses spaces within one piece of text, but leaves two in `a <b> b</b>`.
        if text.startswith(" ") and self._pending_space is None:
            self._pending_space = self._styles
        if not (words := text.strip(" ")):
            return ""
        words = raised_or_lowered(words, el.parent.name if el.parent else "")
        markdown = self._after_pending_space(_PUNCTUATION.sub(r"\\\g<0>", words))
        self._pending_space = self._styles if text.endswith(" ") else None
        return markdown

    def get_conv_fn(self, tag_name: str) -> Callable[..., str]:
        return self._convert

    def _convert(self, node: Tag, text: str, parent_tags: set[str]) -> str:
        name, content = node.name, text.rstrip().lstrip(" \n")
        if name.startswith(OWN):
            return self._own(node, content)
        if name == "p" and content and node.get("id"):
            content = _anchor(node) + content
        if name in CONTAINERS or name == "hr":
            attributes = {key: node.get(key) for key in _KEPT_ATTRIBUTES.get(name, ())}
            return _set_apart(element(name, attributes, content and f"\n{content}\n"))
        if name in DIVISIONS or isinstance(node, BeautifulSoup):
            return _set_apart(content.removesuffix("<br/>"))
        if name in PLAYERS:  # their content is for browsers that cannot play them
            source = node if node.has_attr("src") else node.find("source") or node
            return _set_apart(element(PLAYERS[name], {"src": source.get("src", "")}))
        match name:
            case "pre" if "pre" not in parent_tags:
                return _set_apart(_fenced_code(node))
            case "br":
                return "<br/>"
            case "img":
                address = image_source({key: str(value) for key, value in node.attrs.items()}) or ""
                image = element(name, {"src": address} | {key: node.get(key, "") for key in ("alt", "title")})
                return self._after_pending_space(image)
            case "a" if node.get("id") or node.get("name"):
                return _anchor(node) + text
            case "input" if str(node.get("type")).lower() == "checkbox":
                return self._checkbox(node)
        return text

    def _own(self, node: Tag, content: str) -> str:
        name, attributes = node.name.removeprefix(OWN), dict(node.attrs)
        if tex := attributes.pop("tex", None):
            content = encode_body(str(tex))
        if not _is_block(node):
            return self._after_pending_space(element(name, attributes, content))
        return _set_apart(element(name, attributes, content and f"\n{content}\n"))

    def _checkbox(self, node: Tag) -> str:
        if item := node.find_parent("li"):
            item["checked"] = str(node.has_attr("checked"))
            return ""
        return self._after_pending_space("☑" if node.has_attr("checked") else "☐")

    def _after_pending_space(self, markdown: str) -> str:
        space = ""
        if self._pending_space is not None and self._line_has_text:
            space = self._styled(" ", self._pending_space)
        self._line_has_text, self._pending_space = True, None
        return space + self._styled(markdown, self._styles)

    def _styled(self, markdown: str, styles: _Styles) -> str:
        for name, attributes in styles.items():
            markdown = element(name, attributes, markdown)
        self._styled_length += len(markdown)
        if self._styled_length > 2 * MAX_CHARACTERS:  # a long link is repeated for each piece of text inside it
            raise InvalidInput("The HTML holds too much styled text. Send it in parts.")
        return markdown


def _is_block(node: Tag) -> bool:
    return node.name in BLOCKS or (node.name.startswith(OWN) and node.name not in _OWN_INLINE)


def _anchor(node: Tag) -> str:
    return f"<a{write_attributes({'id': node.get('id') or node.get('name')})}></a>"


def _set_apart(markdown: str) -> str:
    return f"\n\n{markdown}\n\n" if markdown else ""


def _styles_of(node: Tag) -> _Styles:
    css = str(node.get("style", ""))
    styles: _Styles = {name: {} for name, pattern in _CSS_STYLES.items() if pattern.search(css)}
    is_cancelled = node.name in ("b", "strong") and _NOT_BOLD.search(css)
    if node.name == "a" and node.has_attr("href"):
        styles["a"] = {"href": node["href"]}
    elif node.name in ("tt", "samp"):
        styles["code"] = {}
    elif (node.name in STYLE_TAGS or node.name == "mark") and not is_cancelled:
        styles[node.name] = {}
    elif node.name == "span" and node.get("data-color") in COLORS:
        styles["span"] = {"color": node["data-color"]}
    return styles


def _fenced_code(pre: Tag) -> str:
    """markdownify's own fence is always three backticks long, so code that holds a fence would end it."""
    pieces: list[str] = []
    language = language_of_class(str(pre.get("class", "")))
    for part in pre.descendants:
        if isinstance(part, Tag):
            language = language or language_of_class(str(part.get("class", "")))
            pieces.append("\n" if part.name == "br" else "")
        else:
            pieces.append(part.get_text())
    code = "".join(pieces).strip("\n")
    fence = backticks_around(code, 3)
    return f"{fence}{language}\n{code}\n{fence}"
