"""Links between the files of an export, in place of links between the pages that they hold."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from urllib.parse import quote
from uuid import uuid4

from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.richtext import RichText, Span
from notion_tasks_mcp.ids import Link, compact, parse_link
from notion_tasks_mcp.markdown import to_markdown

_NOT_IN_ANCHORS = re.compile(r"[^\w\- ]")


def relative(path: PurePosixPath, document: PurePosixPath) -> str:
    return posixpath.relpath(f"/{path}", f"/{document.parent}")


def target_of(span: Span) -> Link | None:
    """The page, database or block that a mention or a link names."""
    if span.mention:
        return Link(span.mention.value) if span.mention.kind in ("page", "database") else None
    return parse_link(span.link) if span.link and span.is_text else None


def can_be_relative(text: RichText, span: Span) -> bool:
    """Markdown has no exact form for a link whose label is code with a bracket in it, so that keeps its address."""
    is_awkward = span.link is not None and any(s.link == span.link and s.code and "]" in s.text for s in text)
    return target_of(span) is not None and not is_awkward


class RelativeLinks:
    """Tell it where everything is saved, then ask it for each file's markdown."""

    def __init__(self) -> None:
        self._paths: dict[str, PurePosixPath] = {}
        self._anchors: dict[tuple[PurePosixPath, str], str] = {}
        """By a file and the id of a block in it: the anchor of the heading that is that block or comes before it."""

    def add(self, item_id: str, path: PurePosixPath) -> None:
        """A page, a database or a block with a file."""
        self._paths[compact(item_id)] = path

    def add_headings(self, path: PurePosixPath, blocks: Iterable[Block]) -> None:
        self._anchors |= {(path, block_id): anchor for block_id, anchor in anchors_of(blocks)}

    def markdown(self, blocks: list[Block], document: PurePosixPath) -> str:
        """Of blocks that will be saved at that path. It changes them."""
        # The writer makes plain links only of URLs, so a relative one passes through it under a made-up host.
        origin = f"https://{uuid4().hex}.invalid/"

        def path_to(item_id: str | None) -> str | None:
            path = self._paths.get(compact(item_id or ""))
            return relative(path, document) if path else None

        def linked(text: RichText) -> RichText:
            return tuple(as_link(span) if can_be_relative(text, span) else span for span in text)

        def as_link(span: Span) -> Span:
            target = target_of(span)
            if target is None or (path := self._paths.get(compact(target.id))) is None:
                return span
            anchor = self._anchors.get((path, target.block or ""))
            address = quote(relative(path, document)) + (f"#{quote(anchor)}" if anchor else "")
            return replace(span, mention=None, link=origin + address)

        for block in walk(blocks):
            block.map_texts(linked)
            target = block.props.get("page_id") or block.props.get("database_id")
            if block.type == "link_to_page" and (path := path_to(target)):
                block.type, block.id, block.props = "child_page", target, {"title": PurePosixPath(path).stem}
        return to_markdown(blocks, link=lambda block: path_to(block.id), in_file=True).replace(origin, "")


def anchors_of(blocks: Iterable[Block]) -> Iterator[tuple[str, str]]:
    """As GitHub names headings. One with a colour or a toggle is written as a tag, which has no anchor."""
    used: Counter[str] = Counter()
    anchor = ""
    for block in walk(blocks):
        if block.heading_level and not block.props:
            slug = _NOT_IN_ANCHORS.sub("", block.words.strip().lower()).replace(" ", "-")
            anchor = f"{slug}-{used[slug]}" if used[slug] else slug
            used[slug] += 1
        if block.id and anchor:
            yield block.id, anchor
