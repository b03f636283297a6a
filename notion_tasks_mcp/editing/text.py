"""Changing text inside blocks while keeping its styles, links and mentions."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from notion_tasks_mcp.document.blocks import Block, walk
from notion_tasks_mcp.document.richtext import FLAGS, Mention, RichText, Span, fold, merged, plain, rich

Range = tuple[int, int]

_VARIABLE = r"\{\{([^{}\n]{1,100})\}\}"
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_TEXT_PROPS = ("expression", "url", "name", "sql")


def occurrences(text: RichText, wanted: str) -> list[Range]:
    """Where the words stand. Part of a mention's label is no match, nor is a page's title: neither is this page's."""
    whole = plain(text)
    if wanted not in whole:
        return []
    return changeable(text, [match.span() for match in re.finditer(re.escape(wanted), whole)])


def changeable(text: RichText, found: Iterable[Range]) -> list[Range]:
    """Those of the ranges that cut into no mention or equation."""
    fixed = [(start, stop, span) for start, stop, span in _extents(text) if not span.is_text]
    return [match for match in found if not any(_intrudes(match, *extent) for extent in fixed)]


def _intrudes(match: Range, start: int, stop: int, span: Span) -> bool:
    if match[1] <= start or stop <= match[0]:
        return False
    is_title = span.mention is not None and span.mention.kind in ("page", "database")
    return match[0] > start or match[1] < stop or (is_title and match == (start, stop))


def spliced(text: RichText, ranges: Sequence[Range], replacement: RichText, literal: str) -> RichText:
    """Each range replaced. New text takes the style of what it replaces; inside code it is taken literally."""
    return spliced_each(text, [(span, replacement, literal) for span in ranges])


def spliced_each(text: RichText, changes: Sequence[tuple[Range, RichText, str]]) -> RichText:
    """As `spliced`, with a replacement and a literal for each range."""
    after: list[RichText] = []
    for (start, stop), replacement, literal in reversed(changes):
        old = _slice(text, start, stop)
        new = rich(literal) if all(span.code for span in old) else replacement
        if len(old) == 1 and old[0].equation and not any(span.equation or span.mention for span in new):
            new = (Span(literal, equation=True),)
        if new == rich(plain(new)):  # only the words that differ are rewritten, so the others keep their styles
            start, stop, new = _narrowed(text, start, stop, plain(new))
        model = (_slice(text, start, stop) or _slice(text, max(start - 1, 0), start) or old)[0]
        if model.link and not _slice(text, start, stop):
            model = model if len(old) == 1 else replace(model, link=None)
        after.append((*(_styled_like(span, model) for span in new), *_slice(text, stop, None)))
        text = _slice(text, 0, start)
    return merged(chain(text, *reversed(after)))


def mapped(text: RichText, ranges: Sequence[Range], change: Callable[[RichText], RichText]) -> RichText:
    """The text with the part in each range changed."""
    parts: list[RichText] = []
    position = 0
    for start, stop in ranges:
        parts += (_slice(text, position, start), change(_slice(text, start, stop)))
        position = stop
    return merged(chain(*parts, _slice(text, position, None)))


def _narrowed(text: RichText, start: int, stop: int, new: str) -> tuple[int, int, RichText]:
    old = plain(text)[start:stop]
    head = shared_start(old, new)
    tail = shared_start(old[head:][::-1], new[head:][::-1])
    for first, last, span in _extents(text):  # a mention is kept or replaced whole
        if not span.is_text and first < start + head < last:
            head = first - start
        if not span.is_text and first < stop - tail < last:
            tail = stop - last
    while head and old[head - 1].isalnum() and (old[head:][:1].isalnum() or new[head:][:1].isalnum()):
        head -= 1
    return start + head, stop - tail, rich(new[head : len(new) - tail])


def shared_start(first: str, second: str) -> int:
    shortest = min(len(first), len(second))
    return next((index for index in range(shortest) if first[index] != second[index]), shortest)


def _styled_like(span: Span, model: Span) -> Span:
    if model.mention and model.mention.kind == "date" and span.is_text and _ISO_DATE.fullmatch(span.text):
        return replace(model, text=span.text, mention=Mention("date", span.text))
    flags = {flag: getattr(span, flag) or getattr(model, flag) for flag in FLAGS}
    color = model.color if span.color == "default" else span.color
    return replace(span, color=color, link=span.link or (model.link if span.is_text else None), **flags)


def _extents(text: RichText) -> Iterable[tuple[int, int, Span]]:
    start = 0
    for span in text:
        yield start, start + len(span.text), span
        start += len(span.text)


def _slice(text: RichText, start: int, stop: int | None) -> RichText:
    parts = []
    for first, last, span in _extents(text):
        cut = span.text[max(start - first, 0) : None if stop is None else max(stop - first, 0)]
        if cut or (first == last and start <= first and (stop is None or first < stop)):
            parts.append(replace(span, text=cut))
    return tuple(parts)


class Variables:
    """Fills `{{name}}` in one pass, so that a value is never itself expanded."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = {fold(name.strip("{} ")): value for name, value in values.items()}
        # Templates written by hand often have [name] or <name> instead.
        bracketed = [re.escape(name) for name in values if name[:1] + name[-1:] in ("[]", "<>")]
        self._pattern = re.compile("|".join([_VARIABLE, *bracketed]), re.IGNORECASE)
        self._used: set[str] = set()
        self.filled = 0
        self.unfilled: dict[str, None] = {}

    @property
    def unused(self) -> list[str]:
        return [name for name in self._values if name not in self._used]

    def in_string(self, text: str) -> str:
        return self._pattern.sub(lambda found: found[0] if (value := self._value(found)) is None else value, text)

    def in_text(self, text: RichText) -> RichText:
        if not self._values:
            return text
        text = tuple(replace(span, link=self._in_link(span.link)) if span.link else span for span in text)
        writable = "".join(span.text if span.is_text else "\n" * len(span.text) for span in text)
        after: list[RichText] = []
        for found in reversed(list(self._pattern.finditer(writable))):
            if (value := self._value(found)) is not None:
                after.append((replace(_slice(text, *found.span())[0], text=value), *_slice(text, found.end(), None)))
                text = _slice(text, 0, found.start())
        return merged(chain(text, *reversed(after)))

    def in_blocks(self, blocks: Iterable[Block]) -> None:
        for block in walk(blocks if self._values else (), mirrors=False):
            block.map_texts(self.in_text)
            block.props |= {key: self.in_string(block.props[key]) for key in _TEXT_PROPS if key in block.props}

    def _in_link(self, link: str) -> str:
        decoded = link.replace("%7B%7B", "{{").replace("%7D%7D", "}}")
        filled = self.in_string(decoded)
        return link if filled == decoded else filled.replace(" ", "%20")

    def _value(self, found: re.Match[str]) -> str | None:
        name = fold(found[1] or found[0])
        if name in self._values:
            self._used.add(name)
            self.filled += 1
            return self._values[name]
        self.unfilled[(found[1] or found[0]).strip()] = None
        return None
