"""Changing some blocks of a markdown text, and leaving every other line as it is."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import groupby

from notion_tasks_mcp.document.blocks import LIST_ITEMS, Block
from notion_tasks_mcp.editing.alignment import heaviest_in_order
from notion_tasks_mcp.folders.sync.patching import patched
from notion_tasks_mcp.markdown import parse_link_labels

_DEFINITION = re.compile(r" {0,3}(\[[^\[\]]+\]):")
_ITEM_MARKER = re.compile(r"( {0,3})(?:([-*+])|(\d{1,9})([.)]))(?= |\Z)")


class Effort(IntEnum):
    """How a run gets its text, the gentlest way first."""

    KEEP = 0
    PATCH = 1
    REWRITE = 2


@dataclass(frozen=True)
class Piece:
    """A top-level block, of the old text or of the new."""

    block: Block
    lines: range | None
    """Where it stands, or what it continues stood, in the old text."""
    is_changed: bool = False


@dataclass(eq=False)
class Run:
    """New blocks that are written together, because they share their lines."""

    pieces: list[Piece]
    lines: range | None
    effort: Effort


@dataclass(frozen=True)
class _Written:
    lines: list[str]
    kind: str
    """The type of its last block."""
    stood: range | None


Render = Callable[[list[Block]], str]


class Splice:
    def __init__(self, text: str, body_line: int, old: Sequence[Piece], new: Sequence[Piece], render: Render) -> None:
        self._lines = text.removesuffix("\n").split("\n") if text else []
        self._ending = "\n" if text.endswith("\n") or not text else ""
        self._body_line = body_line
        self._render = render
        self._old: dict[range, list[Block]] = {}
        for piece in old:
            assert piece.lines is not None
            self._old.setdefault(piece.lines, []).append(piece.block)
        self.runs = [run for lines, group in groupby(new, lambda p: p.lines) for run in self._runs(lines, list(group))]
        placed = [(run.lines.start, index, 1) for index, run in enumerate(self.runs) if run.lines]
        self._staying = {self.runs[index] for _, index in heaviest_in_order(placed)}

    def text(self) -> str:
        """Lines that made no block, such as comments and the definitions of links, stay where they are."""
        covered = {number for lines in self._old for number in lines}
        result = self._lines[: self._body_line]
        previous: _Written | None = None
        position = self._body_line
        for run in self.runs:
            stood = run.lines if run in self._staying else None
            end = stood.start if stood else position
            between = [self._lines[number] for number in range(position, end) if number not in covered]
            written = _Written(self._text_of(run, previous).split("\n"), run.pieces[-1].block.type, stood)
            is_undisturbed = stood and len(between) == end - position and (previous is None or previous.stood)
            result += between if is_undisturbed else self._gap(between, previous, written, is_first=not result)
            result += written.lines
            previous, position = written, stood.stop if stood else position
        rest = [line for number, line in enumerate(self._lines[position:], position) if number not in covered]
        is_undisturbed = len(rest) == len(self._lines) - position and (previous is None or previous.stood)
        result += rest if is_undisturbed else _set_apart(rest)[not result : -1]
        result = self._without_orphaned_definitions(result, covered)
        return "\n".join(result) + self._ending if result else ""

    def _without_orphaned_definitions(self, lines: list[str], covered: set[int]) -> list[str]:
        """Once the last link to it has gone, a definition would be read as a new paragraph."""
        uncovered = (line for number, line in enumerate(self._lines) if number not in covered)
        labels = {line: parse_link_labels(found[1]) for line in uncovered if (found := _DEFINITION.match(line))}
        lost = parse_link_labels("\n".join(self._lines)) - parse_link_labels("\n".join(lines)) if labels else set()
        kept: list[str] = []
        for number, line in enumerate(lines):
            if lost.isdisjoint(labels.get(line, ())):
                kept.append(line)
            elif kept[-1:] == [""] and lines[number + 1 : number + 2] in ([], [""]):
                kept.pop()
        return kept

    def _runs(self, lines: range | None, pieces: list[Piece]) -> list[Run]:
        if lines is None:
            return [Run([piece], None, Effort.REWRITE) for piece in pieces]
        is_changed = len(pieces) != len(self._old[lines]) or any(piece.is_changed for piece in pieces)
        return [Run(pieces, lines, Effort.PATCH if is_changed else Effort.KEEP)]

    def _text_of(self, run: Run, previous: _Written | None) -> str:
        source = "\n".join(self._lines[run.lines.start : run.lines.stop]) if run.lines else ""
        if run.effort is Effort.KEEP:
            return source
        new = self._render([piece.block for piece in run.pieces])
        if run.effort is Effort.PATCH and run.lines:
            return patched(source, self._render(self._old[run.lines]), new)
        if run.pieces[0].block.type not in LIST_ITEMS:
            return new
        return _marked_like(new, source, 0) if source else _marked_like(new, previous.lines[0] if previous else "", 1)

    def _gap(self, between: list[str], previous: _Written | None, following: _Written, *, is_first: bool) -> list[str]:
        if _set_apart(between) != [""]:
            return _set_apart(between)[is_first:]
        is_one_list = previous is not None and previous.kind == following.kind and following.kind in LIST_ITEMS
        return [] if is_first or (is_one_list and not self._is_loose(previous, following)) else [""]

    def _is_loose(self, previous: _Written | None, following: _Written) -> bool:
        """Whether the items of their list have blank lines between them."""
        stood = following.stood or (previous and previous.stood)
        if not stood:
            return False
        neighbours = (lines for lines in self._old if lines.start == stood.stop + 1 or lines.stop == stood.start - 1)
        return any(self._old[lines][0].type == following.kind for lines in neighbours)


def _set_apart(lines: list[str]) -> list[str]:
    """The lines with one blank line at each end and never two in a row."""
    groups = [list(group) for is_blank, group in groupby(lines, lambda line: not line.strip()) if not is_blank]
    return ["", *(line for group in groups for line in (*group, ""))]


def _marked_like(item: str, model: str, step: int) -> str:
    """A list item with the bullet of another, or with its number plus `step`."""
    ours, theirs = _ITEM_MARKER.match(item), _ITEM_MARKER.match(model)
    if not (ours and theirs) or bool(ours[2]) != bool(theirs[2]):
        return item
    marker = theirs[1] + (theirs[2] or f"{int(theirs[3]) + step}{theirs[4]}")
    indent = " " * (len(marker) - ours.end())
    first, *rest = item[ours.end() :].split("\n")
    return "\n".join([marker + first, *(line and indent + line for line in rest)])
