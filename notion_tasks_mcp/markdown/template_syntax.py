"""Finds the `{{…}}` of a template in markdown. The parser itself is asked which of them stand in code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal
from uuid import uuid4

from notion_tasks_mcp.document.blocks import walk
from notion_tasks_mcp.markdown import parse_markdown
from notion_tasks_mcp.markdown.tags import CONDITION

Kind = Literal["value", "block", "for", "end", "column", "condition", "code"]
"""A query inside text, or one that is a block of its own; the two ends of a loop; a column's name; the `where` of a
view; and anything in code or front matter, which is never run."""

# In a sentence, `{{with love}}` is no query.
_QUERY_WORD = r"(?:select(?=[\s*(])|with(?=\s[^{}]{1,200}?\bas\s*+\())"
_QUERY_START = re.compile(rf"\{{\{{\s*+(?P<loop>for\s++(?:each\s++)?)?(?P<word>{_QUERY_WORD})", re.IGNORECASE)
_SQL_COMMENT = r"--(?:\{\{[^{}]*+\}\}|(?!\}\}).)*+"
_QUERY_REST = re.compile(rf"(?:{_SQL_COMMENT}|" r"""'[^']*+'|"[^"]*+"|\{\{[^{}]*+\}\}|\}(?!\})|[^'"}])*+\}\}""")
_NAME = re.compile(r"\{\{([^{}\n]{1,100})\}\}")
_OPENING = re.compile(rf"\\[\\{{]|\{{\{{(?!\{{)|(?<=\s)where=(?P<where>{CONDITION})")
_OPEN_VIEW = re.compile(r"""<view\s(?:"[^"<]*+"|'[^'<]*+'|[^<>"'])*+\Z""", re.IGNORECASE)
_LONGEST_TAG = 2000
_INDENT_BEFORE = re.compile(r"^[ \t>]*+\Z", re.MULTILINE)
_LONGEST_INDENT = 200
_LINE_END = re.compile(r"[ \t\r]*+$", re.MULTILINE)
_ENDS = ("end", "endfor", "end for", "/for")


@dataclass(frozen=True)
class Piece:
    kind: Kind
    start: int
    stop: int
    text: str
    """The SQL, or the column's name."""


def pieces_in_text(text: str) -> list[Piece]:
    """For text that has no code and no blocks, such as a title."""
    return [piece for piece, _ in _candidates(text)]


def pieces_in_markdown(text: str) -> list[Piece]:
    candidates = list(_candidates(text))
    if not candidates:
        return []
    # Each gets a mark, and a trial parse shows where the marks end up.
    mark = f"m{uuid4().hex}n"
    parts: list[str] = []
    position = 0
    for number, (piece, inside) in enumerate(candidates):
        # A loop's line will part the blocks around it, as a heading does.
        parts += (text[position : piece.start], "# " if _is_line_of_a_loop(text, piece) else "")
        parts += (text[piece.start : inside], f" {mark}{number}n " if piece.kind == "value" else f"{mark}{number}n")
        position = inside
    parsed = parse_markdown("".join([*parts, text[position:]]))
    verbatim, queries = [str(parsed.front_matter)], []
    for block in walk(parsed.blocks):
        spans = [span for each in block.texts() for span in each]
        # Dollars in two queries of one line can look like an equation, but that holds no whole query.
        equations = [span.text.rpartition("}}")[0] for span in spans if span.equation]
        verbatim += (span.text for span in spans if span.code or block.type == "code")
        verbatim += (*equations, block.props.get("expression", ""))
        queries.append(block.props.get("sql", ""))
    marked = re.compile(rf"{mark}(\d+)n")
    kinds: dict[int, Kind] = {int(number): "block" for number in marked.findall(" ".join(queries))}
    kinds |= {int(number): "code" for number in marked.findall(" ".join(verbatim))}
    return [replace(piece, kind=kinds.get(number, piece.kind)) for number, (piece, _) in enumerate(candidates)]


def _is_line_of_a_loop(text: str, piece: Piece) -> bool:
    starts_line = _INDENT_BEFORE.search(text, max(piece.start - _LONGEST_INDENT, 0), piece.start)
    return piece.kind in ("for", "end") and bool(starts_line and _LINE_END.match(text, piece.stop))


def _candidates(text: str) -> Iterator[tuple[Piece, int]]:
    """Each with a place inside it, at which a mark does not change how it is parsed."""
    position = 0
    while opening := _OPENING.search(text, position):
        start, position = opening.span()
        if opening["where"]:
            is_in_view = _OPEN_VIEW.search(text, max(start - _LONGEST_TAG, 0), start) is not None
            start, stop = opening.start("where") + 1, position - 1
            if is_in_view:
                yield Piece("condition", start, stop, text[start:stop]), start
            else:
                position = start
        elif query := _QUERY_START.match(text, start):
            following = _QUERY_START.search(text, query.end())
            if rest := _QUERY_REST.match(text, query.end(), following.start() if following else len(text)):
                position = rest.end()
                sql = text[query.start("word") : position - 2].strip()
                yield Piece("for" if query["loop"] else "value", start, position, sql), query.end()
        elif name := _NAME.match(text, start):
            position, word = name.end(), name[1].strip()
            yield Piece("end" if word.lower() in _ENDS else "column", start, position, word), start + 2
