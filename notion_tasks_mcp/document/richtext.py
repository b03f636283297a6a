"""Rich text as a tuple of spans, and its two shapes in Notion's API."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

Json = dict[str, Any]

MAX_RUN_UNITS = 2000
MAX_URL_LENGTH = 2000
MAX_INLINE_EQUATION = 1000
FLAGS = ("bold", "italic", "strikethrough", "underline", "code")
BASE_COLORS = ("gray", "brown", "orange", "yellow", "green", "blue", "purple", "pink", "red")
COLORS = frozenset(("default", *BASE_COLORS, *(f"{color}_background" for color in ("default", *BASE_COLORS))))
MENTIONS_BY_ID = ("user", "page", "database", "custom_emoji")
WRITABLE_MENTIONS = (*MENTIONS_BY_ID, "date", "template_mention")

# A placeholder, as in `http://<host>:PORT`, is no URL, and one bad link has a whole request refused.
_HOST = r"(?:\[[0-9a-f:.]++\]|(?:[^\s/?#:@<>\[\]\\^|%]|%(?!20|3[ce]|5[b-e]|7c))++)(?::[0-9]{0,5})?"
_WRITABLE_LINK = re.compile(
    rf"https?://(?:[^\s/?#@]*+@)*+{_HOST}(?:[/?#]\S*)?|(?:mailto|tel|notion):\S+", re.IGNORECASE
)
_LINK_INSIDE_NOTION = re.compile(r"/(p/)?[0-9a-f]{32}")


@dataclass(frozen=True, slots=True)
class Mention:
    """`value` is an id; or a date's start; `today`, `now` or `me` for a template; a URL for link kinds.

    An empty `value` on a user or page means that the span's text names it, and it has yet to be looked up.
    """

    kind: str
    value: str = ""
    end: str | None = None
    time_zone: str | None = None


@dataclass(frozen=True, slots=True)
class Span:
    """A run of one style. `text` is the expression of an equation, and the label of a mention."""

    text: str
    bold: bool = False
    italic: bool = False
    strikethrough: bool = False
    underline: bool = False
    code: bool = False
    color: str = "default"
    link: str | None = None
    mention: Mention | None = None
    equation: bool = False

    @property
    def is_text(self) -> bool:
        return self.mention is None and not self.equation


RichText = tuple[Span, ...]


def rich(text: str) -> RichText:
    return (Span(text),) if text else ()


def plain(spans: Iterable[Span]) -> str:
    return "".join(span.text for span in spans)


def fold(text: str) -> str:
    """The form in which titles and names are compared: case, spacing and Unicode composition ignored."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def merged(spans: Iterable[Span]) -> RichText:
    """The canonical form: no empty runs, and neighbours of one style joined, as Notion joins them."""
    result: list[Span] = []
    kept = (span for span in spans if span.text or span.mention)
    for style, group in groupby(kept, key=_text_style):
        run = list(group)
        result += run if style is None or len(run) == 1 else [replace(run[0], text=plain(run))]
    return tuple(result)


def _text_style(span: Span) -> tuple[object, ...] | None:
    if not span.is_text:
        return None
    return (span.bold, span.italic, span.strikethrough, span.underline, span.code, span.color, span.link)


def utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def split_utf16(text: str, limit: int = MAX_RUN_UNITS) -> Iterator[str]:
    """Pieces of at most `limit` UTF-16 units, which is how Notion counts, never cut inside a character."""
    start = 0
    while start < len(text):
        piece = text[start : start + limit]
        while (excess := utf16_length(piece) - limit) > 0:
            piece = piece[: -((excess + 1) // 2)]
        yield piece
        start += len(piece)


def is_writable_link(url: str) -> bool:
    return utf16_length(url) <= MAX_URL_LENGTH and _WRITABLE_LINK.fullmatch(url) is not None


def text_from_api(items: Iterable[Mapping[str, Any]] | None) -> RichText:
    """Read rich text in the shape of a reply or of a request."""
    return merged(_span_from_api(item) for item in items or ())


def _span_from_api(item: Mapping[str, Any]) -> Span:
    marks = item.get("annotations") or {}
    style: Json = {flag: True for flag in FLAGS if marks.get(flag)}
    style["color"] = marks.get("color") or "default"
    if equation := item.get("equation"):
        return Span(equation["expression"], equation=True, **style)
    if mention := item.get("mention"):
        return Span(item.get("plain_text") or "", mention=_mention_from_api(mention, item.get("href")), **style)
    text = item.get("text") or {"content": item.get("plain_text") or ""}
    link = (text.get("link") or {}).get("url")
    if link and _LINK_INSIDE_NOTION.match(link):
        link = f"https://www.notion.so{link}"  # Notion refuses its own relative links when they are sent back
    return Span(text["content"], link=link, **style)


def _mention_from_api(mention: Mapping[str, Any], href: str | None) -> Mention:
    kind = mention.get("type") or next(iter(mention))
    body = mention.get(kind) or {}
    if kind in MENTIONS_BY_ID:
        return Mention(kind, body["id"])
    if kind == "date":
        return Mention(kind, body["start"], body.get("end"), body.get("time_zone"))
    if kind == "template_mention":
        return Mention(kind, body.get("template_mention_date") or body.get("template_mention_user") or "today")
    url = (body.get("url") or body.get("href")) if isinstance(body, dict) else None
    return Mention(kind, url or href or "")


def writable(span: Span) -> Span:
    """The nearest thing to the span that Notion accepts in a request."""
    if span.mention and span.mention.kind not in WRITABLE_MENTIONS:
        span = replace(span, text=span.text or span.mention.value, link=span.mention.value or None, mention=None)
    if span.equation and utf16_length(span.text) > MAX_INLINE_EQUATION:
        span = replace(span, equation=False, code=True)
    if span.link and not is_writable_link(span.link):
        span = replace(span, link=None)
    return span


def runs(spans: Iterable[Span]) -> list[Span]:
    """The spans as a request holds them: writable, and each within Notion's length limit."""
    result: list[Span] = []
    for span in map(writable, spans):
        if span.is_text and len(span.text) > MAX_RUN_UNITS // 2:
            result += (replace(span, text=piece) for piece in split_utf16(span.text))
        else:
            result.append(span)
    return result


def text_to_api(spans: Iterable[Span]) -> list[Json]:
    return [_span_to_api(span) for span in runs(spans)]


def _span_to_api(span: Span) -> Json:
    item: Json
    if span.mention:
        item = {"type": "mention", "mention": _mention_to_api(span.mention)}
    elif span.equation:
        item = {"type": "equation", "equation": {"expression": span.text}}
    else:
        item = {"type": "text", "text": {"content": span.text} | ({"link": {"url": span.link}} if span.link else {})}
    marks: Json = {flag: True for flag in FLAGS if getattr(span, flag)}
    if span.color != "default":
        marks["color"] = span.color
    return item | {"annotations": marks} if marks else item


def _mention_to_api(mention: Mention) -> Json:
    body: Json
    if mention.kind == "date":
        parts = {"start": mention.value, "end": mention.end, "time_zone": mention.time_zone}
        body = {name: value for name, value in parts.items() if value}
    elif mention.kind == "template_mention":
        kind = "template_mention_user" if mention.value == "me" else "template_mention_date"
        body = {"type": kind, kind: mention.value}
    else:
        body = {"id": mention.value}
    return {"type": mention.kind, mention.kind: body}
