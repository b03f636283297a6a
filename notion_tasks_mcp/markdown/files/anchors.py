"""Names for places in a file. Each travels as an empty span, so it ends up in whichever block gets its text."""

from dataclasses import replace

from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.document.richtext import Mention, RichText, Span, merged, plain

_KIND = "anchor"


def anchor_span(name: str) -> Span:
    return Span("", mention=Mention(_KIND, name))


def take_anchors(blocks: list[Block]) -> dict[str, Block]:
    """Removes the anchors' spans, and the paragraphs that held nothing else, and says which block each one names."""
    taker = _Taker()
    taker.take(blocks)
    return taker.anchors


class _Taker:
    def __init__(self) -> None:
        self.anchors: dict[str, Block] = {}
        self._waiting: list[str] = []

    def take(self, blocks: list[Block], *, are_tabs: bool = False) -> None:
        kept: list[Block] = []
        for block in blocks:
            names = [span.mention.value for text in block.texts() for span in text if span.mention and _is_anchor(span)]
            if names:
                block.map_texts(_without_anchors)
            holds_only_anchors = names and block == Block("paragraph") and not are_tabs
            if holds_only_anchors and kept and names[0].startswith("^"):  # Obsidian puts it under a list or a table
                self.anchors |= dict.fromkeys(names, kept[-1])
            elif holds_only_anchors:
                self._waiting += names
            else:
                for name in (*self._waiting, *names):
                    self.anchors.setdefault(name, block)
                self._waiting = []
                kept.append(block)
                had_children = bool(block.children)
                self.take(block.children, are_tabs=block.type == "tab")
                if had_children and block.type == "column" and not block.children:
                    block.children = [Block("paragraph")]
        blocks[:] = kept


def _is_anchor(span: Span) -> bool:
    return span.mention is not None and span.mention.kind == _KIND


def _without_anchors(text: RichText) -> RichText:
    if not any(map(_is_anchor, text)):
        return text
    spans = list(merged(span for span in text if not _is_anchor(span)))
    if not plain(spans).strip() and all(span.is_text for span in spans):
        return ()
    if spans[0].is_text:
        spans[0] = replace(spans[0], text=spans[0].text.lstrip(" "))
    if spans[-1].is_text:
        spans[-1] = replace(spans[-1], text=spans[-1].text.rstrip(" "))
    return merged(spans)
