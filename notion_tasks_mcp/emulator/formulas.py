"""Evaluate a formula for one row."""

import math
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from . import shapes
from .formula_functions import FUNCTIONS, Moment, as_text
from .formula_syntax import Expression, parse
from .shapes import Json

_DATE_FUNCTIONS = ("dateAdd", "dateSubtract", "dateStart", "dateEnd", "fromTimestamp", "parseDate", "now", "today")
_TEXT_FUNCTIONS = ("format", "concat", "join", "substring", "formatDate")


def result(compiled: str, operand: Callable[[str], Any], type_of: Callable[[str], str], now: float) -> Json:
    expression = parse(compiled)
    value = _evaluate(expression, operand, now)
    if isinstance(value, bool):
        return {"type": "boolean", "boolean": value}
    if isinstance(value, int | float):
        return {"type": "number", "number": shapes.as_javascript(value) if math.isfinite(value) else None}
    if isinstance(value, Moment):
        return {"type": "date", "date": value.as_date()}
    kind = _type_when_empty(expression, type_of) if value is None else "string"
    return {"type": kind, kind: as_text(value) or None}


def _evaluate(expression: Expression, operand: Callable[[str], Any], now: float) -> Any:
    name, *arguments = expression
    if name == "value":
        return arguments[0]
    if name == "property":
        return operand(arguments[0])
    if name in ("now", "today"):
        step = 60 if name == "now" else 86_400
        return Moment(datetime.fromtimestamp(now // step * step, UTC), has_time=name == "now")
    if name in ("if", "ifs"):
        for condition, consequence in zip(arguments[::2], arguments[1::2], strict=False):
            if _evaluate(condition, operand, now):
                return _evaluate(consequence, operand, now)
        return _evaluate(arguments[-1], operand, now) if len(arguments) % 2 else None
    values = [_evaluate(argument, operand, now) for argument in arguments]
    try:
        return FUNCTIONS[name](*values)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        return None  # as Notion leaves the cell empty when an operand is empty or out of range


def _type_when_empty(expression: Expression, type_of: Callable[[str], str]) -> str:
    name, *arguments = expression
    if name == "property":
        return {"number": "number", "date": "date"}.get(type_of(arguments[0]), "string")
    if name == "value":
        return "number" if isinstance(arguments[0], float) else "string"
    if name in ("if", "ifs") and len(arguments) > 1:
        return _type_when_empty(arguments[1], type_of)
    return "date" if name in _DATE_FUNCTIONS else "string" if name in _TEXT_FUNCTIONS else "number"
