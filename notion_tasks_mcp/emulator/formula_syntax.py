"""Parse the part of Notion's formula language that the emulator evaluates."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from .errors import ApiError, invalid
from .formula_functions import FUNCTIONS

# ("value", constant), ("property", id), or (function name, *arguments).
Expression = tuple[Any, ...]

_STRING = r'"(?:[^"\\]|\\.)*"'
_REFERENCE = r"\{\{notion:block_property:([^:}]+)[^}]*\}\}"
_TOKEN = re.compile(rf"{_STRING}|{_REFERENCE}|\d+(?:\.\d+)?(?:e[+-]?\d+)?|\w+|[=!<>]=|&&|\|\||\S", re.DOTALL)
_PROPERTY_USE = re.compile(rf"\bprop\(\s*({_STRING})\s*\)|{_REFERENCE}|{_STRING}")
# From the loosest binding to the tightest.
_OPERATORS = (
    {"or": "or", "||": "or"},
    {"and": "and", "&&": "and"},
    {"==": "equal", "!=": "unequal"},
    {">": "larger", ">=": "largerEq", "<": "smaller", "<=": "smallerEq"},
    {"+": "add", "-": "subtract"},
    {"*": "multiply", "/": "divide", "%": "mod"},
    {"^": "pow"},
)


def compile_text(text: str, id_of: Callable[[str], str]) -> str:
    """A checked formula that names properties by id, so that it survives their renaming."""

    def by_id(use: re.Match[str]) -> str:
        key = _unquoted(use[1]) if use[1] else use[2]
        return use[0] if key is None else f"{{{{notion:block_property:{id_of(key)}}}}}"

    compiled = _PROPERTY_USE.sub(by_id, text)
    parse(compiled)
    return compiled


def with_owner(compiled: str, owner: str) -> str:
    return re.sub(_REFERENCE, lambda use: f"{use[0][:-2]}:{owner}}}}}", compiled)


def _unquoted(literal: str) -> str:
    return re.sub(r"\\(.)", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), literal[1:-1])


def _bad_formula(detail: str) -> ApiError:
    return invalid(f"Type error with formula: {detail}.")


@lru_cache(maxsize=256)
def parse(compiled: str) -> Expression:
    parser = _Parser([token[0] for token in _TOKEN.finditer(compiled)])
    expression = parser.conditional() if parser.tokens else ("value", None)
    if parser.tokens:
        raise _bad_formula(f"unexpected {parser.tokens[-1]}")
    return expression


class _Parser:
    def __init__(self, tokens: list[str]) -> None:
        self.tokens = tokens[::-1]

    def accept(self, token: str) -> bool:
        return self.tokens[-1:] == [token] and bool(self.tokens.pop())

    def take(self, expected: str | None = None) -> str:
        if not self.tokens or expected not in (None, self.tokens[-1]):
            raise _bad_formula(f"expected {expected or 'a value'}")
        return self.tokens.pop()

    def conditional(self) -> Expression:
        condition = self.binary(0)
        if not self.accept("?"):
            return condition
        consequence = self.conditional()
        self.take(":")
        return ("if", condition, consequence, self.conditional())

    def binary(self, level: int) -> Expression:
        if level == len(_OPERATORS):
            return self.unary()
        left = self.binary(level + 1)
        while self.tokens and self.tokens[-1] in _OPERATORS[level]:
            left = (_OPERATORS[level][self.take()], left, self.binary(level + 1))
        return left

    def unary(self) -> Expression:
        if self.accept("-"):
            return ("subtract", ("value", 0), self.unary())
        if self.accept("!") or self.accept("not"):
            return ("not", self.unary())
        value = self.primary()
        while self.accept("."):
            value = self.function(self.take(), [value])
        return value

    def primary(self) -> Expression:
        token = self.take()
        if token == "(":
            inner = self.conditional()
            self.take(")")
            return inner
        if reference := re.fullmatch(_REFERENCE, token):
            return ("property", reference[1])
        if re.fullmatch(_STRING, token, re.DOTALL):
            return ("value", _unquoted(token))
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?(e[+-]?[0-9]+)?", token):
            return ("value", float(token))
        return ("value", token == "true") if token in ("true", "false") else self.function(token, [])

    def function(self, name: str, arguments: list[Expression]) -> Expression:
        if name not in FUNCTIONS and name not in ("if", "ifs", "now", "today"):
            raise _bad_formula(f"{name} is not a function that the emulator knows")
        self.take("(")
        is_first = True
        while not self.accept(")"):
            if not is_first:
                self.take(",")
            arguments.append(self.conditional())
            is_first = False
        return (name, *arguments)
