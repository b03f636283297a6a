"""Short digests of blocks, by which the state remembers them without holding their text.

They are part of the state's format. If the digest of a block changes, sync takes it for an edit on both sides.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from hashlib import blake2b
from itertools import groupby
from urllib.parse import unquote

from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.identity import picture_url
from notion_tasks_mcp.document.richtext import FLAGS, Mention, RichText, Span, fold, plain, writable
from notion_tasks_mcp.document.wire import writable_settings
from notion_tasks_mcp.ids import compact, parse_link, url_of

CONTENT = "content"
"""The key in a media block's `props` under which sync notes the digest of its file."""
_MINUTES = len("2027-03-04T09:30")


def digest(value: object) -> str:
    return blake2b(json.dumps(value, sort_keys=True).encode(), digest_size=6).hexdigest()


def key_of_page(page_id: str) -> str:
    return digest(compact(page_id))


@dataclass(frozen=True)
class Marker:
    """A link to a synced page counts by that page's key, which is known even before the page has an id."""

    key_of: Callable[[str], str | None]
    title_of: Callable[[str], str]
    """Both take a page's id."""

    def in_page(self, block: Block) -> str:
        """The same for a block as it is sent and as Notion returns it."""
        return digest(self._form(block))

    def in_file(self, block: Block) -> str:
        """Here the anchors of links to synced pages count too. In Notion they are ids that no plan knows."""
        links = (span.link for text in block.texts() for span in text if span.link and self.linked_page(span))
        anchors = [link.partition("#")[2] for link in links]
        return digest([self._form(block), anchors]) if any(anchors) else self.in_page(block)

    def common(self, block: Block) -> str:
        """Equal for a block of a file and one of a page that say the same. A file shows a mention as a link."""
        block = block.alone()
        block.map_texts(lambda text: tuple(map(self._with_exact_title, map(self.as_link, text))))
        return self.in_page(block)

    def _with_exact_title(self, span: Span) -> Span:
        """A link that has its page's title in another case becomes a mention too."""
        page_id = self.linked_page(span)
        is_title = page_id and fold(span.text) == fold(title := self.title_of(page_id))
        return replace(span, text=title) if is_title else span

    def as_link(self, span: Span) -> Span:
        page_id = span.mention and self.linked_page(span)
        return replace(span, mention=None, link=url_of(page_id), text=self.title_of(page_id)) if page_id else span

    def linked_page(self, span: Span) -> str | None:
        """The id of the synced page that it mentions or links to."""
        if span.mention:
            page_id = span.mention.value if span.mention.kind == "page" else None
        else:
            link = parse_link(span.link) if span.link else None
            page_id = link.id if link else None
        return page_id if page_id and self.key_of(page_id) else None

    def _form(self, block: Block) -> list[object]:
        settings = {name: _setting(value) for name, value in writable_settings(block).items() if value}
        settings |= {name: _setting(block.props[name]) for name in ("url", "synced_from") if name in block.props}
        if "page_id" in settings:
            settings["page_id"] = self.key_of(block.props["page_id"]) or settings["page_id"]
        settings.pop("name", None)  # Notion gives a file a name, or completes the one that it was sent
        return [block.type, settings, block.props.get(CONTENT), *map(self._text, block.texts())]

    def _text(self, text: RichText) -> list[object]:
        """Its words, and apart from those its styles, since markdown cannot style a space at the edge of a run."""
        spans = list(map(writable, text))
        words = "".join("\0" if span.mention else span.text for span in spans).strip()
        visible = (span for span in spans if span.mention or span.text.strip())
        runs = [
            (style, "".join(plain(span for span in run if not span.mention).split()))
            for style, run in groupby(visible, key=self._style)
        ]
        return [words, runs]

    def _style(self, span: Span) -> list[object]:
        flags = [flag for flag in (*FLAGS, "equation") if getattr(span, flag)]
        page_id = self.linked_page(span)
        target = self.key_of(page_id) if page_id else _mentioned(span.mention) or _address(span.link)
        return [flags, span.color, target]


def _mentioned(mention: Mention | None) -> list[str] | None:
    """Notion drops the seconds of a date, and turns the name of its zone into an offset."""
    if mention is None:
        return None
    if mention.kind == "date":
        return [mention.value[:_MINUTES], (mention.end or "")[:_MINUTES]]
    return [mention.kind, mention.value]


def _address(url: str | None) -> str | None:
    """Without what Notion normalises: its own addresses, escapes, and the slash after a host."""
    if url is None:
        return None
    if "://" in url and (link := parse_link(url)):
        return f"{link.id} {link.view} {link.block}"
    return unquote(url).replace("/?", "?").replace("/#", "#").rstrip("/")


def _setting(value: object) -> object:
    if isinstance(value, dict):  # an icon
        return picture_url(value) or value.get(value["type"])
    if isinstance(value, str) and "://" in value:
        return _address(value)
    return round(value, 3) if isinstance(value, float) else value
