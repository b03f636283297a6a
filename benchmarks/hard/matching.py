"""Expected outlines. A line must match exactly, unless it is loose, which leaves styling and wording open."""

import re
from collections.abc import Iterable, Mapping, Sequence

from benchmarks.hard.markup import bare
from benchmarks.hard.outline import INDENT, parts_of
from benchmarks.suite.tasks.notation import lines

LOOSE = " ≈"
GAP = " … "


def loose(prefix: str, *parts: object) -> str:
    """A block of this kind whose text holds each part. A part with markup must have that markup."""
    return prefix + GAP.join(map(str, parts)) + LOOSE


def table_row(*cells: object) -> str:
    return f"{INDENT}| {' | '.join(map(str, cells))}{LOOSE}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    return ["<table>", *(table_row(*cells) for cells in (header, *rows))]


def below(anchor: str, added: Iterable[str]) -> dict[str, str]:
    """The edit that puts lines after the anchor, at its depth."""
    return {anchor: "\n".join([anchor, *(_indent_of(anchor) + line for line in added)])}


def edited(outline: str, edits: Mapping[str, str]) -> list[str]:
    for old, new in edits.items():
        assert outline.count(old) == 1, old
        outline = outline.replace(old, new)
    return [line for line in lines(outline) if line.strip()]


def matches(expected: Sequence[str], actual: Sequence[str]) -> bool:
    return len(expected) == len(actual) and all(map(_line_matches, expected, actual))


def _indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _line_matches(expected: str, actual: str) -> bool:
    if not expected.endswith(LOOSE):
        return expected == actual
    prefix, wanted, _ = parts_of(expected.removesuffix(LOOSE).lstrip())
    actual_prefix, text, _ = parts_of(actual.lstrip())
    if (_indent_of(expected), prefix) != (_indent_of(actual), actual_prefix):
        return False
    if prefix == "| ":
        return wanted.count("|") == text.count("|") and all(map(_is_same, wanted.split("|"), text.split("|")))
    return all(holds(text, part) for part in wanted.split(GAP))


def _has_markup(text: str) -> bool:
    return bool(re.search(r"\*\*|@\[|\]\(", text))


def _is_same(wanted: str, cell: str) -> bool:
    return wanted.strip() == cell.strip() if _has_markup(wanted) else bare(wanted) == bare(cell)


def holds(text: str, part: str) -> bool:
    if _has_markup(part):
        return part in text
    return bool(re.search(rf"(?<!\w){re.escape(bare(part))}(?!\w|\.\d)", bare(text)))
