"""Rich text as one line of markdown. Tags stand in wherever a marker would not be read back exactly."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from notion_tasks_mcp.document.richtext import COLORS, RichText, Span, is_writable_link, merged
from notion_tasks_mcp.markdown import patterns
from notion_tasks_mcp.markdown.appearance import write_color
from notion_tasks_mcp.markdown.emphasis import Run, pair_runs, run_between
from notion_tasks_mcp.markdown.entities import TEMPLATE_BRACE, encode_body, entity
from notion_tasks_mcp.markdown.escaping import DELIMITER, LINK_TEXT, MARKUP, TEXT, Spot, escape_line
from notion_tasks_mcp.markdown.mentions import write_mention
from notion_tasks_mcp.markdown.tags import AS_IS, element, starts_known_tag, write_attributes

_MARKS = ("color", "underline", "strikethrough", "bold", "italic", "link")  # outermost first, among equally long ones
_MARKERS = {"bold": "**", "italic": "*", "strikethrough": "~~"}
_NEEDS_MARKUP = re.compile(r"([\n\r\v\f\ufeff])")
# mistune percent-encodes every other character of a destination, and decodes entities in it.
_EXACT_DESTINATION = re.compile(r"(?:[A-Za-z0-9_.~:/?#@!$()*+,;=%-]|&(?![^&;]{1,33};))+")
_BALANCED = re.compile(r"(?:[^()]|\([^()]*+\))*+")
_AFTER_BARE_URL = re.compile(r"[.,;:!?]?[ \0]")


@dataclass(slots=True)
class _Emphasis:
    """What an opening and a closing marker share, so that they turn into tags together."""

    mark: str
    as_tag: bool = False


@dataclass(slots=True)
class _Piece:
    """A part of the line. `kind` is its letter in the mask that `escaping` reads."""

    text: str
    kind: str = MARKUP
    emphasis: _Emphasis | None = None
    closing: bool = False
    is_autolink: bool = False

    def settle(self) -> None:
        """Turn a marker that has been given up into its tag."""
        if self.emphasis and self.emphasis.as_tag:
            name = self.emphasis.mark[0]
            self.text = f"</{name}>" if self.closing else f"<{name}>"
            self.kind, self.emphasis = MARKUP, None


def inline_markdown(text: RichText) -> str:
    """The inverse of `parse_inline`."""
    return write_text(text, Spot.FRAGMENT)


def write_text(text: RichText, place: Spot, *, in_file: bool = False) -> str:
    pieces = list(_pieces(_canonical(text), _MARKS, TEXT))
    if place is not Spot.FRAGMENT:
        _protect_outer_spaces(pieces)
    _unwrap_autolinks(pieces)
    _choose_markers(pieces, "")
    return _line(pieces, place, in_file)


def write_link(label: RichText, url: str, *, in_file: bool = False) -> str | None:
    """`[label](url)`, or None if that form cannot hold them."""
    spans = _canonical(label)
    pieces = None if any(span.link for span in spans) else _bracketed(spans, _MARKS, url)
    return _line(pieces, Spot.CELL, in_file) if pieces else None


def holds_tag(text: str) -> bool:
    """Whether verbatim text could be mistaken for a tag or a comment while blocks are being found."""
    return "<!--" in text or any(starts_known_tag(text, found.start()) for found in re.finditer("<", text))


def _canonical(text: RichText) -> RichText:
    return merged(span if span.color in COLORS else replace(span, color="default") for span in text)


def _line(pieces: list[_Piece], place: Spot, in_file: bool) -> str:
    line = "".join(piece.text for piece in pieces)
    return escape_line(line, "".join(piece.kind * len(piece.text) for piece in pieces), place, in_file=in_file)


def _value(span: Span, mark: str) -> str | bool | None:
    """A span's colour, link or flag; something false if it does not have that mark."""
    if mark == "color":
        return None if span.color == "default" else span.color
    if mark == "link":
        return span.link if span.is_text else None
    return bool(getattr(span, mark))


def _pieces(spans: Sequence[Span], marks: tuple[str, ...], kind: str) -> Iterator[_Piece]:
    """Wrap the longest stretch that shares a mark, then do the same inside it."""
    start = 0
    while start < len(spans):
        widest, end = "", start
        for mark in marks:
            if value := _value(spans[start], mark):
                reach = start + 1
                while reach < len(spans) and _value(spans[reach], mark) == value:
                    reach += 1
                if reach > end:
                    widest, end = mark, reach
        if widest:
            yield from _wrapped(spans[start:end], widest, tuple(mark for mark in marks if mark != widest), kind)
        else:
            end = start + 1
            before = spans[start - 1].text[-1:] if start else ""
            yield from _leaf(spans[start], kind, before, spans[end].text[:1] if end < len(spans) else "")
        start = end


def _wrapped(spans: Sequence[Span], mark: str, inner: tuple[str, ...], kind: str) -> list[_Piece]:
    first = spans[0]
    if mark in _MARKERS:
        emphasis = _Emphasis(mark)
        opener, closer = (_Piece(_MARKERS[mark], DELIMITER, emphasis, closing) for closing in (False, True))
        return [opener, *_pieces(spans, inner, kind), closer]
    if mark == "underline":
        return [_Piece("<u>"), *_pieces(spans, inner, kind), _Piece("</u>")]
    if mark == "color":
        return [_Piece(f'<span color="{write_color(first.color)}">'), *_pieces(spans, inner, kind), _Piece("</span>")]
    url = first.link or ""
    if is_writable_link(url):
        is_unstyled = len(spans) == 1 and not first.code and not any(_value(first, mark) for mark in inner)
        if is_unstyled and first.text == url and not re.search("[`{]", url) and patterns.AUTOLINK.fullmatch(f"<{url}>"):
            return [_Piece(f"<{url}>", is_autolink=True)]
        if pieces := _bracketed(spans, inner, url):
            return pieces
    attributes = write_attributes({"href": url, AS_IS: not is_writable_link(url)})
    return [_Piece(f"<a{attributes}>"), *_pieces(spans, inner, LINK_TEXT), _Piece("</a>")]


def _bracketed(spans: Sequence[Span], marks: tuple[str, ...], url: str) -> list[_Piece] | None:
    """A link as `[label](url)`, or None if that would not read back exactly."""
    if not _EXACT_DESTINATION.fullmatch(url) or any(span.code and "]" in span.text for span in spans):
        return None
    label = list(_pieces(spans, marks, LINK_TEXT))
    _choose_markers(label, "[")
    destination = url if _BALANCED.fullmatch(url) else url.replace("(", "\\(").replace(")", "\\)")
    return [_Piece("["), *label, _Piece(f"]({destination})")]


def _leaf(span: Span, kind: str, before: str, after: str) -> list[_Piece]:
    """A span whose marks are all written already. `before` and `after` are the characters beside it."""
    if span.mention:
        pieces = [_Piece(write_mention(span.mention, span.text))]
    elif span.equation:
        pieces = [_Piece(_equation(span.text, before, after))]
    elif span.code and not _NEEDS_MARKUP.search(span.text):
        return [_Piece(_code_span(span.text))]
    else:
        pieces = [
            _Piece("<br>" if part == "\n" else entity(part)) if index % 2 else _Piece(part, kind)
            for index, part in enumerate(_NEEDS_MARKUP.split(span.text))
            if part
        ]
    return [_Piece("<code>"), *pieces, _Piece("</code>")] if span.code else pieces


def _equation(expression: str, before: str, after: str) -> str:
    found = patterns.MATH.match(f"{before}${expression}${after}", len(before))
    is_inert = "\r" not in expression and not holds_tag(expression) and not TEMPLATE_BRACE.search(expression)
    if found and found["plain_math"] == expression and is_inert:
        return f"${expression}$"
    return element("math", {}, encode_body(expression))


def backticks_around(text: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code_span(code: str) -> str:
    ticks = backticks_around(code, 1)
    touches_backticks = "`" in (code[0], code[-1])
    would_lose_spaces = code[0] == code[-1] == " " and code.strip(" ")
    padding = " " if touches_backticks or would_lose_spaces else ""
    return ticks + padding + code + padding + ticks


def _protect_outer_spaces(pieces: list[_Piece]) -> None:
    """Write a space at either end as an entity, because the reader trims a block's text."""
    if pieces and (first := pieces[0]).kind == TEXT and first.text[0] in " \t":
        pieces[:1] = [_Piece(entity(first.text[0])), _Piece(first.text[1:], TEXT)]
        pieces[:] = [piece for piece in pieces if piece.text]
    if pieces and (last := pieces[-1]).kind == TEXT and last.text[-1] in " \t":
        pieces[-1:] = [_Piece(last.text[:-1], TEXT), _Piece(entity(last.text[-1]))]
        pieces[:] = [piece for piece in pieces if piece.text]


def _unwrap_autolinks(pieces: list[_Piece]) -> None:
    """A URL that stands free in a sentence is a link without its angle brackets."""
    for index, piece in enumerate(pieces):
        if piece.is_autolink and (index == 0 or pieces[index - 1].text[-1] == " "):
            url = piece.text[1:-1]
            after = "".join(following.text[:2] for following in pieces[index + 1 : index + 3]) + "\0"
            ends_there = "\0" not in after[:-1] and _AFTER_BARE_URL.match(after)
            if ends_there and patterns.BARE_URL.fullmatch(url) and patterns.trimmed_url(url) == url:
                piece.text = url


def _choose_markers(pieces: list[_Piece], outside: str) -> None:
    """Keep `**`, `*` and `~~` where they will be read as meant, giving up as few as it takes."""
    markers = [piece for piece in pieces if piece.emphasis]
    if not markers:
        return
    for group, run in _runs(pieces, outside, strict=True):
        for piece in group:
            if piece.emphasis and not (run.can_close if piece.closing else run.can_open):
                piece.emphasis.as_tag = True
    for given_up in ((), ("italic",), _MARKERS):
        for piece in markers:
            if piece.emphasis and piece.emphasis.mark in given_up:
                piece.emphasis.as_tag = True
            piece.settle()
        if _reads_back(pieces, outside):
            break
    for piece in markers:
        piece.emphasis = None


def _runs(pieces: list[_Piece], outside: str, *, strict: bool = False) -> Iterator[tuple[list[_Piece], Run]]:
    """Each group of adjacent markers of one character, with the run that the reader will see."""
    groups = [list(group) for _, group in groupby(pieces, lambda piece: piece.emphasis and piece.text[0])]
    for index, group in enumerate(groups):
        if group[0].emphasis:
            before = groups[index - 1][-1].text[-1] if index else outside
            after = groups[index + 1][0].text[0] if index + 1 < len(groups) else outside
            yield group, run_between(before, "".join(piece.text for piece in group), after, strict=strict)


def _reads_back(pieces: list[_Piece], outside: str) -> bool:
    """Whether the reader would pair the markers as they are meant. `outside` is the character around the pieces."""
    runs = list(_runs(pieces, outside))
    pair_runs(run for _, run in runs)
    for group, run in runs:
        meant = Counter((piece.emphasis.mark, piece.closing) for piece in group if piece.emphasis)
        if meant != Counter([*((mark, False) for mark in run.opens), *((mark, True) for mark in run.closes)]):
            return False
    return True
