"""Choosing the column that best names a row."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.properties.exported_links import exported_links
from notion_tasks_mcp.properties.property_types import TypeName
from notion_tasks_mcp.tables.labels import Role, role_of
from notion_tasks_mcp.tables.sheet import Sheet, filled, is_figure, stands_for_nothing

_POINTS_FOR_ROLE: dict[Role | None, float] = {
    "name": 4,
    "party": 2.5,
    "title": 1.8,  # less than for leading, since beside Employee it is a job
    "qualified name": 1.6,
    "description": 1.5,
    None: 0,
    "remark": -1.5,
    "id": -2.5,
    "attribute": -2.5,
}
_POINTS_FOR_LEADING = 2
_POINTS_FOR_LEADING_ATTRIBUTE = 3.5
"""A list of authors is titled by Author, unless it has a Title or the like."""
_POINTS_FOR_DISTINCT = 3
_POINTS_FOR_FILLED = 5
_POINTS_FOR_WORDS = 8
_POINTS_FOR_CODES = -1.5
_POINTS_FOR_PARAGRAPHS = -2
_DISTINCT_ENOUGH = 0.7
_LONGEST_NAME = 120
_ROWS_JUDGED = 1000
_CODE = re.compile(r"(?=.*\d)\S+")


@dataclass(frozen=True)
class _Candidate:
    name: str
    role: Role | None
    is_words: bool
    is_distinct: bool
    points: float


def title_column(sheet: Sheet, kinds: Mapping[str, TypeName]) -> str:
    """Of the columns in `kinds`. The earliest wins a tie."""
    first = sheet.columns[0]
    if first in kinds and fold(first) in ("name", "title"):
        return first
    candidates = [_candidate(sheet, name, kind) for name, kind in kinds.items()]
    if not any(each.is_words for each in candidates):
        return next((each for each in candidates if filled(sheet.cells(each.name))), candidates[0]).name
    leading, lead = _leading(candidates)
    return max(candidates, key=lambda each: each.points + (lead if each is leading else 0)).name


def _leading(candidates: list[_Candidate]) -> tuple[_Candidate, float]:
    """The column that its place speaks for, and by how much. What a row is about comes first, after ids and dates."""
    worded = [each for each in candidates if each.role != "id" and each.is_words]
    if worded and worded[0].role == "attribute" and worded[0].is_distinct:
        return worded[0], _POINTS_FOR_LEADING_ATTRIBUTE
    subjects = [each for each in worded if _POINTS_FOR_ROLE[each.role] >= 0]
    distinct = [each for each in subjects if each.is_distinct]
    return (distinct or subjects or candidates)[0], _POINTS_FOR_LEADING


def _candidate(sheet: Sheet, name: str, kind: TypeName) -> _Candidate:
    rows = sheet.rows[:: len(sheet.rows) // _ROWS_JUDGED + 1]
    texts = [cell_text(cell) for cell in filled(row.get(name) for row in rows) if not stands_for_nothing(cell)]
    role = role_of(name)
    is_text = kind in ("rich_text", "select") and not _mostly(texts, is_figure) and not _mostly(texts, exported_links)
    # The same words in every row, such as a currency or a time zone, name none of them.
    is_constant = len(texts) > 2 and len(set(texts)) == 1 and role not in ("party", "description")
    is_words = bool(texts or not rows) and (role in ("name", "title") or (is_text and not is_constant))
    filled_share, distinct_share = (count / max(len(rows), 1) for count in (len(texts), len(set(texts))))
    points = _POINTS_FOR_FILLED * filled_share + _POINTS_FOR_DISTINCT * min(distinct_share / _DISTINCT_ENOUGH, 1)
    if is_words:
        points += _POINTS_FOR_WORDS + _POINTS_FOR_ROLE[role]
        points += _POINTS_FOR_CODES if _mostly(texts, _CODE.fullmatch) else 0
        points += _POINTS_FOR_PARAGRAPHS if _mostly(texts, lambda text: len(text) > _LONGEST_NAME) else 0
    return _Candidate(name, role, is_words, kind == "rich_text" and distinct_share >= _DISTINCT_ENOUGH, points)


def _mostly(texts: Sequence[str], test: Callable[[str], object]) -> bool:
    return 2 * sum(bool(test(text[: 2 * _LONGEST_NAME])) for text in texts) > len(texts)
