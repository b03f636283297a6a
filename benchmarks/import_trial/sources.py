"""What a reader of a file would see. It uses plain mistune and none of the product's readers, so that they can fail."""

import csv
import io
import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from urllib.parse import unquote

import mistune
import yaml
from bs4 import BeautifulSoup

_TO_HTML = mistune.create_markdown(
    renderer=mistune.HTMLRenderer(escape=False, allow_harmful_protocols=True), plugins=["table", "strikethrough"]
)
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.*?\n)?---[ \t]*(?:\n|\Z)", re.DOTALL)
_FENCED = (
    r"^(?P<margin>[ \t>]*)(?:[-*] +|\d+\. +)?(?P<fence>`{3,}|~{3,})(?P<info>[^`\n]*)\n(?P<code>.*?)"
    r"^(?:(?P=margin) {0,3}|[> ]*>[ ]?|)(?P=fence)[`~]*[ \t]*$"
)
_CODE_SPAN = r"(?<![`\\])(?P<ticks>`+)(?!`)(?P<span>(?:[^\n]|\n(?![ \t]*\n))+?)(?<!`)(?P=ticks)(?!`)"
_LONE_TAG = re.compile(r"^(?:</?[A-Za-z][^<>\n]*>)+$", re.MULTILINE)
_DEFINITION = re.compile(r"^\[[^\]^]+\]: \S+ *$", re.MULTILINE)
_WIKILINK = re.compile(r"(?<!\\)(!?)\[\[([^\[\]|\n]+?)(?:\\?\|([^\[\]\n]*))?\]\]")
_NAMED_PLACE = re.compile(r"""\{[:/* ]*#\\?([\w:.-]+)|\b(?:id|name)=["']([^"']+)|(\^[\w-]+)[ \t]*$""", re.MULTILINE)
_HIDDEN = r"""<!--.*?-->|%%.*?%%|\{/\*(?! #).*?\*/\}|^import (?:[\w{},*\s]+ from )?['"][^\n]*"""
_CODE_OR_HIDDEN = re.compile(f"{_FENCED}|{_CODE_SPAN}|{_HIDDEN}", re.DOTALL | re.MULTILINE)
_DIALECT_MARKERS = re.compile(
    r"(?:!!!|\?\?\?\+?|:::+|///+) ?[\w-]+(?: inline| end)*|\[![\w| -]+\]|\{[: ]*(?:[.#]|[\w-]+=)[^{}\n]*\}"
    r"|(?<!\w):[a-z0-9_+-]+:(?!\w)|\^[\w-]+$|\[[xX]\]|\[TOC\]",
    re.MULTILINE,
)
EXPORTED_ID = re.compile(r"([0-9a-f]{32})(?:_all)?(?:\.\w+)?(?:[?#].*)?$")
_EXPORTED_RELATION = re.compile(r"(?<!\S)(?![!\[*])(?:(?!\]\()\S)*[0-9a-f]{32}(?:\.\w+|\?[\w=&]*)?\)?(?=,|\s|$)")
_UNSEEN = (
    "script, style, svg, head, video, audio, nav.table_of_contents, .bookmark-info, .katex-html,"
    " semantics > :not(annotation)"
)
"""Beside what a browser hides: what Notion makes anew, and the second and third form of an equation."""
_SETTINGS = ("sidebar_position", "nav_order", "weight", "icon", "cover")


@dataclass(frozen=True)
class Link:
    path: str
    anchor: str


@dataclass
class Source:
    text: str
    """All that is shown, code and the values of front matter included."""
    prose: str = ""
    """The file as it is written, without its code."""
    links: set[Link] = field(default_factory=set)
    headings: list[str] = field(default_factory=list)
    title: str = ""
    """The first heading of the first level."""
    named_places: set[str] = field(default_factory=set)
    is_html: bool = False


def source_of(path: PurePosixPath, content: bytes) -> Source:
    text = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    if path.suffix.lower() == ".csv":
        cells = (cell for row in csv.reader(io.StringIO(text)) for cell in row)
        return Source(_EXPORTED_RELATION.sub("", "\n".join(cells)))
    is_html = path.suffix.lower().startswith(".htm")
    source = _from_html(text) if is_html else _from_markdown(text)
    source.is_html = is_html
    source.named_places = {"".join(found) for found in _NAMED_PLACE.findall(source.prose)}
    return source


def _from_markdown(text: str) -> Source:
    shown: list[str] = []
    links: set[Link] = set()

    def set_aside(found: re.Match[str]) -> str:
        if "mdx-code-block" in (found["info"] or ""):
            return _CODE_OR_HIDDEN.sub(set_aside, found["code"])
        shown.append(found["code"] or found["span"] or "")
        return f"<code>{re.sub(r'[^0-9A-Za-z]', '', found['span'])}</code>" if found["span"] else ""

    def label_of(wikilink: re.Match[str]) -> str:
        path, _, anchor = wikilink[2].partition("#")
        if wikilink[1] and PurePosixPath(path).suffix not in ("", ".md"):
            return ""
        links.add(Link(path.strip(), anchor.rpartition("#")[2].strip()))
        return wikilink[3] or PurePosixPath(path).name.removesuffix(".md")

    if front_matter := _FRONT_MATTER.match(text):
        text = text[front_matter.end() :]
        shown.append(_WIKILINK.sub(label_of, _values_of(front_matter[1] or "", text)))
    prose = _CODE_OR_HIDDEN.sub(set_aside, text)
    # With no indentation left, the body of an admonition or a tab is not taken for code.
    flat = re.sub(r"(?m)^[ \t]+", "", _EXPORTED_RELATION.sub("", _WIKILINK.sub(label_of, prose)))
    flat = _LONE_TAG.sub(r"\g<0>\n", _DEFINITION.sub(r"\n\g<0>\n", flat))
    body = _from_html(str(_TO_HTML(_DIALECT_MARKERS.sub("", flat))), unseen=f"{_UNSEEN}, code")
    return Source("\n".join([*shown, body.text]), prose, links | body.links, body.headings, body.title)


def _values_of(front_matter: str, body: str) -> str:
    """A title that the heading repeats counts once."""
    try:
        values = yaml.load(front_matter, yaml.BaseLoader)
    except yaml.YAMLError:
        values = None
    if not isinstance(values, dict):
        return front_matter
    if f"# {values.get('title')}\n".casefold() in body.replace("`", "").casefold():
        del values["title"]
    kept = (value for key, value in values.items() if key not in _SETTINGS)
    return "\n".join(" ".join(map(str, value)) if isinstance(value, list) else str(value) for value in kept)


def _from_html(html: str, unseen: str = _UNSEEN) -> Source:
    soup = BeautifulSoup(html, "html.parser")
    headings = [heading.get_text() for heading in soup.find_all(re.compile(r"^h[1-6]$"))]
    title = soup.h1.get_text() if soup.h1 else ""
    for hidden in soup.select(unseen):
        hidden.replace_with(" ")
    links = {_link(str(anchor["href"])) for anchor in soup.find_all("a", href=True)}
    return Source(soup.get_text(" "), html, {link for link in links if link}, headings, title)


def _link(address: str) -> Link | None:
    if re.match(r"[A-Za-z][\w+.-]*:|//", address) or not address.strip("#"):
        return None
    if re.search(r"%20[0-9a-f]{32}\.\w+$", address):  # Notion's export does not escape a # or ? in a name
        return Link(unquote(address), "")
    place, _, anchor = address.partition("#")
    return Link(unquote(place.partition("?")[0]), unquote(anchor))
