"""Inline markdown as rich text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any
from urllib.parse import unquote

from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.richtext import FLAGS, RichText, Span, merged, plain, rich
from notion_tasks_mcp.markdown.appearance import read_color
from notion_tasks_mcp.markdown.inline_syntax import InlineSyntax, InlineToken
from notion_tasks_mcp.markdown.limits import check_length
from notion_tasks_mcp.markdown.media import image_source, linked_block, web_url
from notion_tasks_mcp.markdown.mentions import read_mention
from notion_tasks_mcp.markdown.parsed import Warnings
from notion_tasks_mcp.markdown.patterns import ID_MARK, NOTE_START
from notion_tasks_mcp.markdown.tags import AS_IS, MENTION_TAGS, PAIRED_INLINE_TAGS, STYLE_TAGS, take_flag

_ANY_SYNTAX = re.compile(r"[\\`*_~\[<&$\n]|://")
_CSS_COLOR = re.compile(r"(background-)?color:\s*+([^;]++)")
_Style = dict[str, Any]


@cache
def _syntax(*, keep_whitespace: bool) -> InlineSyntax:
    return InlineSyntax(keep_whitespace=keep_whitespace)


def read_fragment(source: str, warnings: Warnings | None = None) -> RichText:
    """Text that makes no blocks. With no receipt to warn in, whatever Notion cannot hold stays in the text."""
    check_length(source)
    return SpanReader(warnings or Warnings(), None).read(_syntax(keep_whitespace=True)(source, {}))


def read_block_text(source: str, definitions: dict[str, Any], warnings: Warnings) -> tuple[RichText, list[Block]]:
    """A block's text, and the images taken out of it."""
    source = source.strip(" \t\n")
    if not _ANY_SYNTAX.search(source):
        return rich(source), []
    images: list[Block] = []
    return SpanReader(warnings, images).read(_syntax(keep_whitespace=False)(source, {"ref_links": definitions})), images


class SpanReader:
    """Turns tokens into spans, tracking the open styles. Without a list for `images`, those stay in the text."""

    def __init__(self, warnings: Warnings, images: list[Block] | None) -> None:
        self._warnings = warnings
        self._images = images
        self._spans: list[Span] = []
        self._flags: Counter[str] = Counter()
        self._values: dict[str, list[str | None]] = {"color": ["default"], "link": [None]}
        self._pending: list[str] = []
        self._after_gap = False  # an image or a comment was just taken out of the text

    def read(self, tokens: list[InlineToken]) -> RichText:
        self._read(tokens)
        self._flush()
        if self._after_gap and self._spans and (last := self._spans[-1]).is_text:
            self._spans[-1] = replace(last, text=last.text.rstrip(" \n"))
        return merged(self._spans)

    def _read(self, tokens: list[InlineToken]) -> None:
        _pair_tags(tokens)
        for token in tokens:
            match token["type"]:
                case "text":
                    self._write(token["raw"])
                case "softbreak":
                    self._write(" ")
                case "linebreak":
                    self._write("\n")
                case "run":
                    run = token["run"]
                    self._restyle(Counter(run.closes), closing=True)
                    self._write(run.character * run.unpaired)
                    self._restyle(Counter(run.opens))
                case "codespan":
                    self._add(Span(token["raw"], code=True))
                case "math":
                    self._add(Span(token["raw"], equation=True))
                case "url":
                    is_inside_link = len(self._values["link"]) > 1
                    url = None if is_inside_link else web_url(token["url"])
                    self._add(Span(token["raw"], link=url) if url else Span(token["source"]))
                case "link":
                    self._link(token)
                case "image":
                    caption = SpanReader(self._warnings, None).read(token["children"])
                    self._image(token["attrs"]["url"], caption, token["attrs"].get("title"))
                case "comment":
                    self._comment(token["raw"])
                case _:
                    self._other(token)

    def _other(self, token: InlineToken) -> None:
        """For a subclass whose syntax has more kinds of token."""
        self._tag(token)

    def _write(self, text: str) -> None:
        if self._after_gap:  # the spaces on its two sides would double up
            if self._is_at_word_start():
                text = text.lstrip(" ")
            self._after_gap = not text.strip(" \n")
        if text:
            self._pending.append(text)

    def _is_at_word_start(self) -> bool:
        if self._pending:
            return self._pending[-1].endswith((" ", "\n"))
        return not self._spans or self._spans[-1].text.endswith((" ", "\n"))

    def _flush(self) -> None:
        if self._pending:
            self._spans.append(Span("".join(self._pending), **self._style()))
            self._pending = []

    def _style(self) -> _Style:
        style: _Style = {flag: True for flag, depth in self._flags.items() if depth}
        return style | {name: values[-1] for name, values in self._values.items()}

    def _add(self, span: Span) -> None:
        self._flush()
        self._after_gap = False
        style = self._style()
        style["link"] = (style["link"] or span.link) if span.is_text else None
        self._spans.append(replace(span, **style))

    def _restyle(self, style: Mapping[str, Any], *, closing: bool = False) -> None:
        if style:
            self._flush()
        for name, value in style.items():
            if name in FLAGS:
                self._flags[name] += -value if closing else value
            elif closing:
                self._values[name].pop()
            else:
                self._values[name].append(value)

    def _url(self, target: str) -> str | None:
        url = web_url(target)
        if not url and target:
            self._warnings.add("Notion takes only absolute links, so these became plain text", unquote(target[:200]))
        return url

    def _link(self, token: InlineToken) -> None:
        target = token["attrs"]["url"]
        if title := token["attrs"].get("title"):
            self._warnings.add("Notion has no link titles; left out", title)
        style = {"link": self._url(target)}
        self._restyle(style)
        self._read(token["children"] or [{"type": "text", "raw": target}])
        self._restyle(style, closing=True)
        is_target_lost = target and token["children"] and not style["link"]
        if is_target_lost and self._images is None:
            self._write(f" ({unquote(target)})")

    def _image(self, target: str, caption: RichText, title: str | None) -> None:
        if title and caption and title != plain(caption):
            self._warnings.add("Notion has no link titles; left out", title)
        caption = caption or rich(title or "")
        if self._images is None:
            url = web_url(target)
            label = plain(caption)
            self._add(Span(label or url, link=url) if url else Span(f"{label} ({target})" if label else target))
            return
        if link := self._values["link"][-1]:  # an image cannot be a link, but its caption can
            caption = merged(replace(span, link=link) if span.is_text else span for span in caption or rich(link))
        self._images.append(linked_block("image", target, caption, self._warnings))
        self._after_gap = True

    def _comment(self, comment: str) -> None:
        if ID_MARK.fullmatch(comment):
            self._after_gap = True
        elif self._images is None:
            self._write(comment)
        else:
            warn_of_comment(comment, self._warnings)
            self._after_gap = True

    def _tag(self, token: InlineToken) -> None:
        name, attributes, body = token["name"], token["attributes"], token["body"]
        if name == "br":
            self._write("\n")
        elif name == "img" and (source := image_source(attributes)) is not None:
            self._image(source, rich(attributes.get("alt", "")), attributes.get("title"))
        elif "opener" in token:
            self._restyle(token["opener"]["style"], closing=True)
        elif "closed" in token:
            token["style"] = self._tag_style(name, attributes)
            self._restyle(token["style"])
        elif body and name in ("math", "equation"):
            self._add(Span(body, equation=True))
        elif name in MENTION_TAGS and (span := read_mention(name, attributes, body or "", self._warnings)):
            self._add(span)
        else:
            self._warnings.add("Tags that are unclosed, misplaced or incomplete stay text", token["raw"])
            self._write(token["raw"])

    def _tag_style(self, name: str, attributes: dict[str, str]) -> _Style:
        if name in STYLE_TAGS:
            return {STYLE_TAGS[name]: 1}
        if name == "a":
            target = attributes.get("href", "")
            return {"link": target if take_flag(attributes, AS_IS) else self._url(target)}
        style: _Style = {flag: 1 for flag in FLAGS if take_flag(attributes, flag)}
        color = attributes.get("color", "yellow_bg" if name == "mark" else None)
        if css := _CSS_COLOR.search(attributes.get("style", "")):
            color = css[2].strip() + ("_bg" if css[1] else "")
        return style | {"color": read_color(color, self._warnings)} if color else style


def warn_of_comment(comment: str, warnings: Warnings) -> None:
    is_from_a_read = ID_MARK.fullmatch(comment) or comment.startswith(NOTE_START)
    if (words := comment[4:-3].strip()) and not is_from_a_read:
        warnings.add("HTML comments were left out", words)


def _pair_tags(tokens: Iterable[InlineToken]) -> None:
    """Mark each opening tag that is `closed`, and give each closing tag its `opener`."""
    unclosed: defaultdict[str, list[InlineToken]] = defaultdict(list)
    for token in tokens:
        if token["type"] == "tag" and token["name"] in PAIRED_INLINE_TAGS and token["body"] is None:
            openers = unclosed[token["name"]]
            if not token["closing"]:
                openers.append(token)
            elif openers:
                token["opener"] = openers.pop()
                token["opener"]["closed"] = True
