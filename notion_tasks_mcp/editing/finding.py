"""The `find` target: text within a page as `getPage` shows it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import accumulate

from notion_tasks_mcp.document.blocks import CREATABLE_TYPES, Block
from notion_tasks_mcp.document.richtext import RichText, plain, rich
from notion_tasks_mcp.editing.places import Place, Stretch
from notion_tasks_mcp.editing.text import Range, occurrences, spliced
from notion_tasks_mcp.errors import InvalidInput, NotFound, shorten
from notion_tasks_mcp.markdown import inline_markdown, markdown_chunks, parse_inline


@dataclass(frozen=True)
class Hit:
    place: Place
    field: int
    """An index into the block's `texts()`."""
    span: Range
    in_markup: bool
    """The range is in the field's markdown, not in its words."""

    @property
    def text(self) -> RichText:
        return list(self.place.block.texts())[self.field]

    @property
    def is_whole_block(self) -> bool:
        return self.field == 0 and self.span == (0, len(_searched(self.text, self.in_markup)))


def find_text(scope: list[Place], wanted: str) -> list[Hit]:
    """Matches within single blocks: in their words, or failing that in their inline markdown."""
    fields = [
        (place, field, text)
        for place in scope
        if place.block.type in CREATABLE_TYPES
        for field, text in enumerate(place.block.texts())
        if text
    ]
    if hits := [Hit(place, field, span, False) for place, field, text in fields for span in occurrences(text, wanted)]:
        return hits
    if any(wanted in plain(text) and not any(span.equation for span in text) for _, _, text in fields):
        raise InvalidInput(
            f'"{shorten(wanted)}" occurs only in the label of a mention, which comes from what it points at. '
            "To replace the mention, find its whole tag."
        )
    return [
        Hit(place, field, found.span(), True)
        for place, field, text in fields
        if place.block.type != "code"
        for found in re.finditer(re.escape(wanted), inline_markdown(text))
    ]


def replace_hits(hits: list[Hit], markdown: str) -> None:
    by_field: dict[tuple[int, int], list[Hit]] = {}
    for hit in hits:
        by_field.setdefault((id(hit.place.block), hit.field), []).append(hit)
    replacement = parse_inline(markdown)
    for group in by_field.values():
        first, ranges = group[0], [hit.span for hit in group]
        block = first.place.block
        if first.in_markup:
            source = inline_markdown(first.text)
            for start, stop in reversed(ranges):
                source = source[:start] + markdown + source[stop:]
            text = parse_inline(source)
        else:
            is_code = block.type == "code" and first.field == 0
            text = spliced(first.text, ranges, rich(markdown) if is_code else replacement, markdown)
        texts = list(block.texts())
        texts[first.field] = text
        block.text, block.caption, block.cells = texts[0], texts[1], tuple(texts[2:])


class Passages:
    """Matches that take in block markers or run over several blocks, found in the whole page's markdown."""

    def __init__(self, blocks: list[Block], wanted: str, scope: list[Place]) -> None:
        self._blocks = blocks
        chunks = markdown_chunks(blocks)
        self._source = "".join(chunks)
        self._starts = [0, *accumulate(map(len, chunks))]
        self._wanted = wanted
        # A model rarely repeats the blank lines between blocks exactly.
        pattern = r"[ \t]*\n\s*".join(map(re.escape, re.split(r"[ \t]*\n\s*", wanted.strip())))
        tops = {id((place.ancestors or [place.block])[0]) for place in scope}
        within = [index for index, block in enumerate(blocks) if id(block) in tops] if wanted.strip() else []
        bounds = (self._starts[within[0]], self._starts[within[-1] + 1]) if within else (0, 0)
        self.ranges = [found.span() for found in re.compile(pattern).finditer(self._source, *bounds) if found[0]]

    def stretches(self) -> list[tuple[Stretch, list[Range]]]:
        """The top-level blocks that hold the matches, last first."""
        groups: list[tuple[int, int, list[Range]]] = []
        for start, stop in self.ranges:
            first = max(index for index, at in enumerate(self._starts) if at <= start)
            last = min(index for index, at in enumerate(self._starts) if at >= stop)
            if groups and first < groups[-1][1]:
                groups[-1] = (groups[-1][0], last, [*groups[-1][2], (start, stop)])
            else:
                groups.append((first, last, [(start, stop)]))
        return [(Stretch(self._blocks, first, last, None), ranges) for first, last, ranges in reversed(groups)]

    def replace(self, markdown: str, rewrite: Callable[[Stretch, str], None]) -> None:
        for stretch, ranges in self.stretches():
            offset = self._starts[stretch.start]
            source = self._source[offset : self._starts[stretch.stop]]
            for start, stop in reversed(ranges):
                source = source[: start - offset] + markdown.strip("\n") + source[stop - offset :]
            rewrite(stretch, source)

    def not_found(self) -> NotFound:
        lines = [line.strip() for line in self._source.splitlines() if line.strip()]
        wanted = self._wanted.strip().partition("\n")[0][:200]
        if found := re.search(re.escape(self._wanted), self._source, re.IGNORECASE):
            hint = f' Case matters: the page has "{shorten(found[0])}".'
        else:
            near = get_close_matches(wanted, [line[:200] for line in lines[:2000]], n=1, cutoff=0.3)
            hint = f' Nearest line: "{shorten(near[0], 120)}".' if near else ""
        return NotFound(f'The text "{shorten(self._wanted)}" is not on the page.{hint}')


def _searched(text: RichText, in_markup: bool) -> str:
    return inline_markdown(text) if in_markup else plain(text)
