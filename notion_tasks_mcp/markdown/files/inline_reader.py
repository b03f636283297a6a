"""The text of a file's blocks as rich text."""

import re
from dataclasses import replace
from functools import cache
from typing import Any

from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.richtext import MAX_URL_LENGTH, RichText, Span, merged, plain, rich
from notion_tasks_mcp.markdown.files.anchors import anchor_span
from notion_tasks_mcp.markdown.files.foreign_tags import DRAWING, FRAME, is_component
from notion_tasks_mcp.markdown.files.inline_syntax import FileInlineSyntax
from notion_tasks_mcp.markdown.files.links import file_link
from notion_tasks_mcp.markdown.files.shortcodes import emoji_named
from notion_tasks_mcp.markdown.inline_reader import SpanReader
from notion_tasks_mcp.markdown.inline_syntax import InlineToken
from notion_tasks_mcp.markdown.media import has_scheme, linked_block, media_kind, web_url
from notion_tasks_mcp.markdown.parsed import Warnings
from notion_tasks_mcp.markdown.scripts import SCRIPT_TAGS, raised_or_lowered
from notion_tasks_mcp.markdown.tags import LINKED_TAGS, PAIRED_INLINE_TAGS

COMPONENTS_UNWRAPPED = "Components cannot run in Notion, so only what they enclose was kept"
COMPONENTS_AS_CODE = "Components cannot run in Notion, so these are shown as code"
COMMENTS_LEFT_OUT = "Comments were left out"
DRAWINGS_LEFT_OUT = "Inline SVG drawings were left out"

_syntax = cache(FileInlineSyntax)
_ID = re.compile(r"(?<![^\s{:])(?:#\\?|id=[\"']?)([^\s{},\"']++)")
_IMAGE_SIZE = re.compile(r"(?:\A|\|) *+\d++(?:x\d++)? *+\Z")  # Obsidian's `![Bed|300](…)`
_STYLES: dict[str, dict[str, Any]] = {"mark": {"color": "yellow_background"}, "insert": {"underline": 1}}
_LINE_ENDING_TAGS = ("p", "li", "div", "tr", "dt", "dd", "summary", "h1", "h2", "h3", "h4", "h5", "h6")


def read_file_text(
    source: str, definitions: dict[str, Any], warnings: Warnings, *, keeps_newlines: bool
) -> tuple[RichText, list[Block]]:
    """A block's text, and the media taken out of it."""
    media: list[Block] = []
    tokens = _syntax()(source.strip(" \t\n"), {"ref_links": definitions})
    return _FileSpanReader(warnings, media, keeps_newlines=keeps_newlines).read(tokens), media


class _FileSpanReader(SpanReader):
    def __init__(self, warnings: Warnings, media: list[Block], *, keeps_newlines: bool) -> None:
        super().__init__(warnings, media)
        self._media = media
        self._keeps_newlines = keeps_newlines
        self._script: str | None = None  # `sup` or `sub`, while inside one

    def _read(self, tokens: list[InlineToken]) -> None:
        for token in tokens if self._keeps_newlines else ():
            if token["type"] == "softbreak":
                token["type"] = "linebreak"
        super()._read(tokens)

    def _write(self, text: str) -> None:
        super()._write(raised_or_lowered(text, self._script) if self._script else text)

    def _url(self, target: str) -> str | None:
        target = target.strip().removeprefix("pathname://")  # Docusaurus' way to a static file
        is_local = 0 < len(target) <= MAX_URL_LENGTH and not has_scheme(target) and not web_url(target)
        return target if is_local else super()._url(target)

    def _image(self, target: str, caption: RichText, title: str | None) -> None:
        if len(caption) == 1 and caption[0].is_text and "|" in caption[0].text:
            caption = merged([replace(caption[0], text=_IMAGE_SIZE.sub("", caption[0].text))])
        known = len(self._media)
        super()._image(target, caption, title)
        for block in self._media[known:]:
            if block.type == "image":  # GitHub and Obsidian play a video that is written as an image
                block.type = media_kind((block.props.get("path") or block.props["url"])[-20:]) or "image"

    def _other(self, token: InlineToken) -> None:
        match token["type"]:
            case "mark" | "insert":
                self._restyle(_STYLES[token["type"]])
                self._read(token["children"])
                self._restyle(_STYLES[token["type"]], closing=True)
            case "wikilink":
                self._wikilink(token["raw"])
            case "anchor":
                self._anchor(token["raw"])
            case "attribute_list":
                for name in _ID.findall(token["raw"]):
                    self._anchor(name)
                self._after_gap = True
            case "shortcode":
                self._shortcode(token["raw"])
            case "hidden":
                self._leave_out(COMMENTS_LEFT_OUT, token["raw"].strip())
            case "foreign_tag":
                self._foreign_tag(token)
            case _:
                self._own_tag(token)

    def _leave_out(self, problem: str, case: str = "") -> None:
        self._warnings.add(problem, case)
        self._after_gap = True

    def _anchor(self, name: str) -> None:
        self._flush()
        self._spans.append(anchor_span(name))

    def _shortcode(self, name: str) -> None:
        if emoji := emoji_named(name):
            self._write(emoji)
        else:
            self._warnings.add("Icons that Notion lacks stay text", f":{name}:")
            self._write(f":{name}:")

    def _wikilink(self, written: str) -> None:
        link = file_link(written)
        assert link
        is_embed = written.startswith("!")
        if is_embed and (kind := media_kind(link.path)):
            caption = rich(_IMAGE_SIZE.sub("", link.label or ""))
            url = web_url(link.path) if has_scheme(link.path) else None
            self._media.append(Block(kind, props={"url": url} if url else {"path": link.path}, caption=caption))
            self._after_gap = True
            return
        if is_embed:
            link = replace(link, label=_IMAGE_SIZE.sub("", link.label or ""))
            self._warnings.add("Notion cannot embed these, so they are only linked", link.shown)
        self._add(Span(link.shown, link=written))

    def _own_tag(self, token: InlineToken) -> None:
        attributes = token["attributes"]
        if name := attributes.get("id") or (token["name"] == "a" and attributes.get("name")):
            self._anchor(name)
        is_unpaired = token["name"] in PAIRED_INLINE_TAGS and not token.keys() & {"opener", "closed"}
        if not is_unpaired:
            self._tag(token)
        elif token["name"] == "a" and attributes.get("href"):  # it encloses blocks, so it has no text to link
            self._add(Span(attributes["href"], link=self._url(attributes["href"])))
            self._write(" ")
        elif token["closing"] or attributes or token["body"] is not None:
            self._after_gap = True
        else:
            self._tag(token)

    def _foreign_tag(self, token: InlineToken) -> None:
        """As in a browser, a tag that means nothing here shows only its content."""
        name, attributes, is_opening = token["name"], token["attributes"], not token["closing"]
        if name in SCRIPT_TAGS:
            self._script = name if is_opening else None
        elif name in ("tt", "samp") and (is_opening or self._flags["code"]):
            self._restyle({"code": 1}, closing=not is_opening)
        elif name == DRAWING:
            self._leave_out(DRAWINGS_LEFT_OUT)
        elif name == "input" and attributes.get("type") == "checkbox":
            self._write("☑" if "checked" in attributes else "☐")
        elif name in (FRAME, *LINKED_TAGS) and (target := attributes.get("src") or attributes.get("url")):
            self._media.append(linked_block("embed" if name == FRAME else name, target, (), self._warnings))
            self._after_gap = True
        elif is_component(name):
            self._component(token)
        elif name in _LINE_ENDING_TAGS and plain(self._spans[-1:]) + "".join(self._pending[-1:]):
            if not self._is_at_word_start():
                self._write("\n")
            self._after_gap = True
        elif name not in ("page", "database", "template", "unknown"):
            self._after_gap = self._after_gap or self._is_at_word_start()
        else:
            self._tag(token)

    def _component(self, token: InlineToken) -> None:
        if token["body"] is not None:
            self._warnings.add(COMPONENTS_AS_CODE, f"<{token['name']}>")
            self._add(Span(" ".join(token["raw"].split()), code=True))
        else:
            self._warnings.add(COMPONENTS_UNWRAPPED, f"<{token['name']}>")
