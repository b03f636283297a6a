"""A SQL condition as a filter that a view can hold. Unlike a query's, it must mean exactly the same, on any day."""

import re
from typing import Any

from sqlglot import exp

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import InvalidInput, shorten
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.properties.dates import RELATIVE_DAYS, parse_moment
from notion_tasks_mcp.properties.numbers import parse_number
from notion_tasks_mcp.properties.property_types import EMPTINESS, Kind
from notion_tasks_mcp.properties.schema import Field, Schema
from notion_tasks_mcp.properties.typed_values import read_date, read_number, read_truth
from notion_tasks_mcp.sql.comparisons import MIRRORED
from notion_tasks_mcp.sql.expressions import COMPARISONS
from notion_tasks_mcp.sql.parsing import clause_as_query, parse_query, source_text
from notion_tasks_mcp.sql.pushdown import ORDER_TESTS, condition

_OPPOSITES = {"<": [">="], "<=": [">"], ">": ["<="], ">=": ["<"], "=": ["<", ">"]}
_TEST_FAMILIES: dict[Kind, str] = {"text": "string", "bool": "checkbox", "date": "date"}
_NEGATED = {"equals": "does_not_equal", "contains": "does_not_contain"}
_PATTERNS = {
    (False, False): "equals",
    (True, True): "contains",
    (False, True): "starts_with",
    (True, False): "ends_with",
}
_DAYS = {days: word for word, days in RELATIVE_DAYS.items()} | {-7: "one_week_ago", 7: "one_week_from_now"}
_MONTHS = {-1: "one_month_ago", 1: "one_month_from_now"}
_MOVING_DAYS = (*_DAYS.values(), *_MONTHS.values())
_SHIFT = re.compile(r"([+-]?\d+) (day|week|month)s?")


class _Inexact(Exception):
    pass


def filter_for(schema: Schema, clause: str) -> Json | None:
    """Options, people and related rows still go by the caller's names. None is every row."""
    tree = parse_query(clause_as_query(clause, "1", None), [field.name for field in schema.fields])
    if not isinstance(tree, exp.Select) or any(v for k, v in tree.args.items() if k not in ("expressions", "where")):
        raise InvalidInput("A view's where is only a condition. Give the order as sort; a view has no limit.")
    where = tree.args.get("where")
    if where is None or source_text(where.this).lower() in ("true", "1", "1 = 1"):
        return None
    return _Translation(schema).of(where.this, False)


def _group(every: bool, parts: list[Json]) -> Json:
    return parts[0] if len(parts) == 1 else {"and" if every else "or": parts}


class _Translation:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema

    def of(self, node: exp.Expr, negated: bool) -> Json:
        """Notion has no NOT, so it is carried down to the tests. As in a query, it keeps empty values."""
        negated ^= bool(node.args.get("negate"))
        if isinstance(node, exp.Paren | exp.Not):
            return self.of(node.this, negated ^ isinstance(node, exp.Not))
        if isinstance(node, exp.And | exp.Or):
            parts = [self.of(part, negated) for part in node.flatten(unnest=False)]
            return _group(isinstance(node, exp.And) != negated, parts)
        try:
            return self._test(node, negated)
        except _Inexact:
            raise InvalidInput(
                f"A view cannot hold this condition exactly: {shorten(source_text(node))}. It can compare a property "
                "with a value (=, !=, <, >, IN, IS NULL, LIKE '%x%'), and a date with today() or a day, week or month "
                "from it. For more, add a formula and filter on that."
            ) from None

    def _test(self, node: exp.Expr, negated: bool) -> Json:
        match node:
            case exp.Column():
                field = self._field(node)
                is_flag = field.kind == "bool" or field.type == "formula"
                return _compared(field, "=", True, negated) if is_flag else _compared(field, "=", None, not negated)
            case exp.In() if node.expressions:
                tests = [_compared(self._field(node.this), "=", self._value(v), negated) for v in node.expressions]
                return _group(negated, tests)
            case exp.Between():
                ends = ((">=", node.args["low"]), ("<=", node.args["high"]))
                return _group(
                    not negated, [_compared(self._field(node.this), s, self._value(v), negated) for s, v in ends]
                )
            case exp.Like() | exp.ILike():
                return _like(self._field(node.this), cell_text(self._value(node.expression)), negated)
            case exp.Match():
                return _contains(self._field(node.this), self._value(node.expression), negated)
            case exp.Anonymous() if node.name.lower() == "contains" and len(node.expressions) == 2:
                return _contains(self._field(node.expressions[0]), self._value(node.expressions[1]), negated)
        if type(node) not in COMPARISONS:
            raise _Inexact
        sign, left, right = COMPARISONS[type(node)], node.this, node.expression
        if sign == "!=":
            sign, negated = "=", not negated
        if not isinstance(left, exp.Column):
            sign, left, right = MIRRORED[sign], right, left
        return _compared(self._field(left), sign, self._value(right), negated)

    def _field(self, node: exp.Expr) -> Field:
        if not isinstance(node, exp.Column):
            raise _Inexact
        field = self._schema.column(node.name) or self._schema.require(node.name)
        if not field.subject:
            raise _Inexact
        return field

    def _value(self, node: exp.Expr) -> Any:
        match node:
            case exp.Null():
                return None
            case exp.Boolean():
                return node.this
            case exp.Literal():
                return (node.name or None) if node.is_string else parse_number(node.name)
            case exp.Neg() if node.this.is_number:
                return parse_number(f"-{node.this.name}")
            case exp.Column() if not self._schema.find(node.name):
                return node.name
            case exp.CurrentDate():
                return "today"
            case exp.CurrentUser():
                return "me"
            case exp.Anonymous() if node.name.lower() in ("today", "me") and not node.expressions:
                return node.name.lower()
            case exp.Anonymous() if node.name.lower() == "date":
                return _day([cell_text(self._value(part)).lower() for part in node.expressions])
            case exp.Add() | exp.Sub() if isinstance(node.expression, exp.Interval):
                span = f"{node.expression.this.name} {node.expression.text('unit')}".lower().strip()
                return _day([cell_text(self._value(node.this)), f"-{span}" if isinstance(node, exp.Sub) else span])
        raise _Inexact


def _day(arguments: list[str]) -> str:
    """One of Notion's words for a day that moves with today."""
    start, *shifts = arguments or ["now"]
    if not shifts:
        return "today" if start == "now" else start
    shift = _SHIFT.fullmatch(shifts[0])
    if start in ("now", "today") and shift and len(shifts) == 1:
        count = int(shift[1]) * (7 if shift[2] == "week" else 1)
        if word := (_MONTHS if shift[2] == "month" else _DAYS).get(count):
            return word
    raise _Inexact


def _is_day(value: Any) -> bool:
    return isinstance(value, str) and (value.lower() in _MOVING_DAYS or parse_moment(value) is not None)


def _kind(field: Field, value: Any) -> str:
    """The family of Notion's tests that applies. What a formula gives is told from the value beside it."""
    if field.type == "formula" and value is not None:
        numeric = "checkbox" if isinstance(value, bool) else "number"
        return "date" if _is_day(value) else "string" if isinstance(value, str) else numeric
    if field.type == "formula" or not field.traits.operators or (field.traits.computed and field.is_list):
        raise _Inexact
    return _TEST_FAMILIES.get(field.kind, "number")


def _leaf(field: Field, kind: str, operator: str, operand: Any) -> Json:
    if field.traits.computed:
        return condition(field, kind, {operator: operand})
    return condition(field, operator, operand)


def _compared(field: Field, sign: str, value: Any, negated: bool) -> Json:
    kind = _kind(field, value)
    if value is None and sign == "=" and kind != "checkbox":
        return _leaf(field, kind, "is_not_empty" if negated else "is_empty", True)
    if value is None or field.traits.operators == EMPTINESS or (sign != "=" and kind not in ORDER_TESTS):
        raise _Inexact
    operand = _operand(field, kind, value)
    if kind == "checkbox":
        return _leaf(field, kind, "equals", operand != negated)
    if sign == "=" and kind != "date":
        operator = "contains" if field.is_list or field.holds_ids else "equals"
        return _leaf(field, kind, _NEGATED[operator] if negated else operator, operand)
    signs = _OPPOSITES[sign] if negated else [sign]
    tests = [_leaf(field, kind, "equals" if each == "=" else ORDER_TESTS[kind][each], operand) for each in signs]
    if negated and field.traits.shape != "timestamp":
        tests.append(_leaf(field, kind, "is_empty", True))
    return _group(False, tests)


def _operand(field: Field, kind: str, value: Any) -> Any:
    text = cell_text(value)
    operand: Any = text
    if kind == "date":
        day = text.lower() if text.lower() in _MOVING_DAYS else read_date(field.name, text)
        operand = day.replace(" ", "T", 1) if day and _is_day(day) else None
    elif field.kind == "serial":
        operand = parse_number(re.sub(r"^.+-", "", text))
    elif kind == "number":
        operand = read_number(field.name, text, percent=field.is_percent)
    elif kind == "checkbox":
        operand = read_truth(text)
    if operand is None:
        raise InvalidInput(f'{field.name} is a {kind}, and a view cannot compare it with "{shorten(text)}".')
    return operand


def _contains(field: Field, value: Any, negated: bool) -> Json:
    if field.is_list or field.holds_ids:
        return _compared(field, "=", value, negated)
    return _text(field, "contains", cell_text(value), negated)


def _like(field: Field, pattern: str, negated: bool) -> Json:
    if re.search("[%_]", text := pattern.strip("%")):
        raise _Inexact
    return _text(field, _PATTERNS[pattern.startswith("%"), pattern.endswith("%")], text, negated)


def _text(field: Field, operator: str, text: str, negated: bool) -> Json:
    if operator == "equals" and field.traits.has_options:
        return _compared(field, "=", text, negated)
    may_be_text = "starts_with" in field.traits.operators or field.type == "formula"
    if not text or not may_be_text or (negated and operator not in _NEGATED):
        raise _Inexact
    return _leaf(field, "string", _NEGATED[operator] if negated else operator, text)
