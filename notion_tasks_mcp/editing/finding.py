"""The `find` target: text within a page as `getPage` shows it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import accumulate

import regex

from notion_tasks_mcp.document.blocks import CREATABLE_TYPES, SUBPAGES
from notion_tasks_mcp.document.richtext import RichText, plain, rich
from notion_tasks_mcp.editing.patterns import Pattern
from notion_tasks_mcp.editing.places import Place, Stretch, nth_of
from notion_tasks_mcp.editing.text import Range, changeable, occurrences, spliced
from notion_tasks_mcp.errors import NotFound, shorten
from notion_tasks_mcp.markdown import inline_markdown, markdown_chunks, parse_inline
from notion_tasks_mcp.markdown.entities import decode_values


@dataclass(frozen=True)
class Hit:
    place: Place
    field: int
    """An index into the block's `texts()`."""
    span: Range
    in_markup: bool
    """The range is in the field's markdown, not in its words."""
    match: regex.Match[str] | None = None
    """Set if a pattern found it."""

    @property
    def text(self) -> RichText:
        return list(self.place.block.texts())[self.field]

    def set_text(self, text: RichText) -> None:
        texts = list(self.place.block.texts())
        texts[self.field] = text
        self.place.block.set_texts(texts)

    @property
    def is_code(self) -> bool:
        return self.place.block.type == "code" and self.field == 0

    @property
    def is_whole_block(self) -> bool:
        return self.field == 0 and self.span == (0, len(_searched(self.text, self.in_markup)))


def find_text(scope: list[Place], wanted: str) -> list[Hit]:
    """Matches within single blocks: in their words, or failing that in their inline markdown."""
    fields = _texts_in(scope)
    if hits := [Hit(place, field, span, False) for place, field, text in fields for span in occurrences(text, wanted)]:
        return hits
    if any(wanted in plain(text) and not any(span.equation for span in text) for _, _, text in fields):
        raise NotFound(
            f'"{shorten(wanted)}" occurs only in the label of a mention, which comes from what it points at. '
            "To replace the mention, find its whole tag."
        )
    if any(wanted in place.block.words for place in scope if place.block.type in SUBPAGES):
        raise NotFound(f'"{shorten(wanted)}" occurs only in the title of a subpage. Rename that page with title.')
    return [
        Hit(place, field, found.span(), True)
        for place, field, text in fields
        if place.block.type != "code"
        for found in re.finditer(re.escape(wanted), inline_markdown(text))
    ]


def find_pattern(scope: list[Place], pattern: Pattern) -> list[Hit]:
    hits = []
    for place, field, text in _texts_in(scope):
        matches = {match.span(): match for match in pattern.matches(plain(text))}
        hits += [Hit(place, field, span, False, matches[span]) for span in changeable(text, matches)]
    return hits


def _texts_in(scope: list[Place]) -> list[tuple[Place, int, RichText]]:
    return [
        (place, field, text)
        for place in scope
        if place.block.type in CREATABLE_TYPES
        for field, text in enumerate(place.block.texts())
        if text
    ]


def is_behind_text(scope: list[Place], wanted: str) -> bool:
    """Whether it occurs where a match in words does not reach: in an address, or in part of an equation."""
    for block in (place.block for place in scope if not place.mirror):
        spans = [span for text in block.texts() for span in text]
        equations = [span.text for span in spans if span.equation and span.text != wanted]
        behind = [block.props.get("url"), block.props.get("expression"), *equations, *(span.link for span in spans)]
        if any(wanted in text for text in behind if text):
            return True
    return False


def by_text(hits: Sequence[Hit]) -> list[list[Hit]]:
    """Those in one text, caption or cell together."""
    by_field: dict[tuple[int, int], list[Hit]] = {}
    for hit in hits:
        by_field.setdefault((id(hit.place.block), hit.field), []).append(hit)
    return list(by_field.values())


def replace_hits(hits: list[Hit], markdown: str) -> None:
    replacement, literal = parse_inline(markdown), decode_values(markdown)
    for group in by_text(hits):
        first, ranges = group[0], [hit.span for hit in group]
        if first.in_markup:
            text = parse_inline(_substituted(inline_markdown(first.text), ranges, markdown))
        else:
            text = spliced(first.text, ranges, rich(literal) if first.is_code else replacement, literal)
        first.set_text(text)


class _Region:
    """A run of siblings as markdown, and the matches in it."""

    def __init__(self, stretch: Stretch, pattern: re.Pattern[str]) -> None:
        self._stretch = stretch
        # From the start of a list that leads into it, since an item's number depends on those before it.
        self._offset = max(stretch.start - 1, 0)
        while self._offset and stretch.siblings[self._offset].type == "numbered_list_item":
            self._offset -= 1
        chunks = markdown_chunks(stretch.siblings[self._offset : stretch.stop])
        self._starts = [0, *accumulate(map(len, chunks))]
        self._source = "".join(chunks)
        start = self._starts[stretch.start - self._offset]
        self.text = self._source[start:]
        self.ranges = [found.span() for found in pattern.finditer(self._source, start) if found[0]]

    def groups(self) -> Iterator[tuple[Stretch, str, list[Range]]]:
        """The blocks that hold the matches, each run with its markdown and the matches within that."""
        groups: list[tuple[int, int, list[Range]]] = []
        for start, stop in self.ranges:
            first, last = bisect_right(self._starts, start) - 1, bisect_left(self._starts, stop)
            first, _, ranges = groups.pop() if groups and first < groups[-1][1] else (first, last, [])
            ranges.append((start - self._starts[first], stop - self._starts[first]))
            groups.append((first, last, ranges))
        for first, last, ranges in groups:
            stretch = Stretch(self._stretch.siblings, self._offset + first, self._offset + last, self._stretch.parent)
            yield stretch, self._source[self._starts[first] : self._starts[last]], ranges


class Passages:
    """Matches that take in block markers or run over several blocks, found in the markdown of `regions`."""

    def __init__(self, regions: Sequence[Stretch], wanted: str) -> None:
        self._wanted = wanted
        # A model rarely repeats the blank lines between blocks, or the padding of cells, exactly.
        lines = [_line_pattern(line.strip()) for line in wanted.split("\n") if line.strip()]
        pattern = re.compile(r"[ \t]*\n\s*".join(lines))
        self._regions = [_Region(region, pattern) for region in regions]

    def __len__(self) -> int:
        return sum(len(region.ranges) for region in self._regions)

    def keep_only(self, nth: int) -> None:
        found = [(region, span) for region in self._regions for span in region.ranges]
        region, span = nth_of(found, nth, self._wanted)
        region.ranges = [span]
        self._regions = [region]

    def holders(self) -> list[Stretch]:
        """The innermost blocks that hold the matches, in reading order."""
        found: list[Stretch] = []
        for stretch, _, ranges in (group for region in self._regions for group in region.groups()):
            block, *others = stretch.blocks
            inside = [] if others or block.is_mirror else block.children
            inner = Passages([Stretch.all_of(inside, block)], self._wanted)
            found += inner.holders() if len(inner) == len(ranges) else [stretch]
        return found

    def replace(self, markdown: str, rewrite: Callable[[Stretch, str], None]) -> None:
        markdown = markdown.strip("\n")
        for stretch, source, ranges in reversed([group for region in self._regions for group in region.groups()]):
            spans = ranges if markdown else [_with_its_line(source, *span) for span in ranges]
            rewrite(stretch, _substituted(source, spans, markdown))

    def not_found(self) -> NotFound:
        source = "\n".join(region.text for region in self._regions)
        lines = [line.strip() for line in source.splitlines() if line.strip()]
        wanted = self._wanted.strip().partition("\n")[0][:200]
        if found := re.search(re.escape(self._wanted), source, re.IGNORECASE):
            hint = f' Case matters: the page has "{shorten(found[0])}".'
        else:
            near = get_close_matches(wanted, [line[:200] for line in lines[:2000]], n=1, cutoff=0.3)
            hint = f' Nearest line: "{shorten(near[0], 120)}".' if near else ""
        return NotFound(f'The text "{shorten(self._wanted)}" is not on the page.{hint}')


def _line_pattern(line: str) -> str:
    if not line.startswith("|"):
        return re.escape(line)
    cells = (cell.strip() for cell in line[1:].split("|"))
    return r"\|" + r" *\|".join(f" *{re.escape(cell)}" if cell else "" for cell in cells)


def _with_its_line(source: str, start: int, stop: int) -> Range:
    """A deleted line leaves no blank one behind, which would end a table."""
    line_start = source.rfind("\n", 0, start)
    is_whole = line_start >= 0 and not source[line_start:start].strip() and source[stop : stop + 1] in ("", "\n")
    return (line_start, stop) if is_whole else (start, stop)


def _substituted(source: str, ranges: Sequence[Range], new: str) -> str:
    edges = [0, *(edge for span in ranges for edge in span), len(source)]
    return new.join(source[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True))


def _searched(text: RichText, in_markup: bool) -> str:
    return inline_markdown(text) if in_markup else plain(text)
