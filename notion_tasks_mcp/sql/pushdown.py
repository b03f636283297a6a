"""The filter that spares Notion sending rows which a query would drop.

SQLite tests every row again, so a filter may admit too many rows but never too few. Where Notion's meaning is
not certain, as with time zones and the case of text, the filter is widened or left out.
"""

from calendar import monthrange
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import takewhile
from math import isfinite
from typing import Any, assert_never
from uuid import UUID

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.properties.dates import DAY_LENGTH
from notion_tasks_mcp.properties.filters import Clauses, either
from notion_tasks_mcp.properties.schema import Field
from notion_tasks_mcp.sql.program import Condition, Group, Stored, Test, Use

# Notion's names for SQL's comparisons.
ORDER_TESTS = {
    "number": {"<": "less_than", "<=": "less_than_or_equal_to", ">": "greater_than", ">=": "greater_than_or_equal_to"},
    "date": {"<": "before", "<=": "on_or_before", ">": "after", ">=": "on_or_after"},
}
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_LONGEST_TEXT = 500


def clauses_for(stored: Stored, *, ignores_case: bool) -> Clauses:
    """`ignores_case` says that Notion is known to match text as SQL does here."""
    return either(
        [
            [clause for each in use.conditions for clause in _clauses(each, use, False, ignores_case)]
            for use in stored.uses
        ]
    )


def text_tests(stored: Stored) -> Iterator[Test]:
    """The tests that Notion could apply if it ignores case."""
    pending = [condition for use in stored.uses for condition in use.conditions]
    while pending:
        condition = pending.pop()
        if isinstance(condition, Group):
            pending += condition.parts
        elif condition and condition.use.stored is stored and _is_text_property(condition.field):
            yield condition


def _is_text_property(field: Field) -> bool:
    return bool(field.id) and field.traits.pushdown == "text"


def condition(field: Field, operator: str, operand: object) -> Json:
    return {**field.subject, field.notion_type: {operator: operand}}


def _clauses(node: Condition, use: Use, negated: bool, ignores_case: bool) -> Clauses:
    if isinstance(node, Group):
        parts = [_clauses(part, use, negated != (node.joint == "not"), ignores_case) for part in node.parts]
        needs_all = node.joint == "not" or (node.joint == "and") != negated
        return [clause for part in parts for clause in part] if needs_all else either(parts)
    if node is None or node.use is not use or not node.field.subject:
        return []
    field = node.field
    if node.operator == "empty":
        emptiness = condition(field, "is_not_empty" if negated else "is_empty", True)
        return [[emptiness]] if field.traits.can_be_empty else []
    if None in node.values:
        return []
    match field.traits.pushdown:
        case "text":
            return [] if negated else _text(node, ignores_case)
        case "order" if field.kind == "date" or node.operator in _OPPOSITES:
            return _ordered(node, negated)
        case "order":
            return _equality(node, negated) if node.operator == "=" and all(map(_is_finite, node.values)) else []
        case "equality":
            return _equality(node, negated) if node.operator == "=" else []
        case None:
            return []
        case _:
            assert_never(field.traits.pushdown)


def _equality(test: Test, negated: bool) -> Clauses:
    field, values = test.field, list(test.values)
    if test.lookup:
        if not test.lookup.settled:
            return []
        values = [str(UUID(key)) for key in sorted(test.lookup.ids)]
    elif field.kind == "bool":
        values = [bool(value) for value in values]
    by_membership = field.is_list or field.holds_ids
    if negated:
        return [[condition(field, "does_not_contain" if by_membership else "does_not_equal", v)] for v in values]
    return [[condition(field, "contains" if by_membership else "equals", value) for value in values]]


def _is_finite(value: Any) -> bool:
    return isinstance(value, int | float) and isfinite(value)


def _text(test: Test, ignores_case: bool) -> Clauses:
    texts = [str(value) for value in test.values]
    if test.operator not in ("=", "contains") or not all(0 < len(t) <= _LONGEST_TEXT and t == t.strip() for t in texts):
        return []
    if not ignores_case and not all(map(_has_no_case, texts)):
        return []
    if test.operator == "contains":
        return [[condition(test.field, "contains", text) for text in texts]]
    # Only `contains` is known to ignore case, so no other operator is given a letter that has one.
    holds_one = [condition(test.field, "equals" if _has_no_case(text) else "contains", text) for text in texts]
    if all(map(_has_no_case, texts)) or not any(map(_caseless_ending, texts)):
        return [holds_one]
    return [holds_one, [_ends_like(test.field, text) for text in texts]]


def _ends_like(field: Field, text: str) -> Json:
    """It tells "Invoice 7" from the many whose number starts with 7."""
    ending = _caseless_ending(text)
    return condition(field, "ends_with", ending) if ending else condition(field, "contains", text)


def _caseless_ending(text: str) -> str:
    return "".join(takewhile(_has_no_case, reversed(text)))[::-1]


def _has_no_case(text: str) -> bool:
    return text.lower() == text.upper()


def _ordered(test: Test, negated: bool) -> Clauses:
    field, operator = test.field, test.operator
    if operator not in _OPPOSITES:
        wanted = operator == "=" and not negated
        return (
            either([_days(field, ">=", value) + _days(field, "<=", value) for value in test.values]) if wanted else []
        )
    operator, value = _OPPOSITES[operator] if negated else operator, test.values[0]
    if field.kind == "date":
        bound = _days(field, operator, value)
    else:
        bound = [[condition(field, ORDER_TESTS["number"][operator], value)]] if _is_finite(value) else []
    return either([bound, [[condition(field, "is_empty", True)]]]) if negated and field.traits.can_be_empty else bound


def _days(field: Field, operator: str, value: object) -> Clauses:
    """Notion may place a time on the day before or after the one that its own zone gives."""
    text = str(value)
    try:
        year, month, day = (*map(int, text[:DAY_LENGTH].split("-")), 0, 0)[:3]
        first = date(year, month or 1, day or 1)
        last = date(year, month or 12, day or monthrange(year, month or 12)[1])
        slack = timedelta(2 if len(text) > DAY_LENGTH else int(len(operator) == 2))
        if operator.startswith(">"):
            return [[condition(field, "on_or_after", (first - slack).isoformat())]]
        return [[condition(field, "on_or_before", (last + slack).isoformat())]]
    except (ValueError, OverflowError):
        return []
