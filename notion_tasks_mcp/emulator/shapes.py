"""Checks on the shape of request values, worded as Notion words them. `at` is the value's path in the request."""

import json
import math
import re
from collections.abc import Collection
from typing import Any

from .errors import ApiError, invalid

Json = dict[str, Any]

OPTION_COLORS = ("default", "gray", "brown", "orange", "yellow", "green", "blue", "purple", "pink", "red")
TEXT_COLORS = (*OPTION_COLORS, *(f"{color}_background" for color in OPTION_COLORS))
MAX_ITEMS = 100
MAX_URL = 2000

_UUID = re.compile(r"([0-9a-f]{8})-?([0-9a-f]{4})-?([1-8][0-9a-f]{3})-?([89ab][0-9a-f]{3})-?([0-9a-f]{12})")
_NIL_UUID = "00000000-0000-0000-0000-000000000000"
_LINK = re.compile(r"(https?://[^\s/?#]+([/?#].*)?|(mailto|tel|notion):\S.*)", re.IGNORECASE)
MISSING: Any = object()


def mismatch(at: str, expected: str, value: Any) -> ApiError:
    shown = "undefined" if value is MISSING else json.dumps(value, ensure_ascii=False, default=str)
    shown = shown if len(shown) <= 60 else f"{shown[:57]}..."
    return invalid(f"{at.split('.')[0]} failed validation: {at} should be {expected}, instead was `{shown}`.")


def mapping(value: Any, at: str) -> Json:
    if not isinstance(value, dict):
        raise mismatch(at, "an object", value)
    return value


def record(value: Any, at: str, required: Collection[str] = (), optional: Collection[str] = ()) -> Json:
    """An object with all the required keys and no unknown ones."""
    fields = mapping(value, at)
    for key in required:
        if key not in fields:
            raise mismatch(f"{at}.{key}", "defined", MISSING)
    for key, item in fields.items():
        if key not in required and key not in optional:
            raise mismatch(f"{at}.{key}", "not present", item)
    return fields


def one_key(value: Any, at: str, keys: Collection[str]) -> str:
    """The first of the object's keys that is among the alternatives."""
    for key in mapping(value, at):
        if key in keys:
            return key
    lines = (f"{at}.{key} should be defined, instead was `undefined`." for key in keys)
    raise invalid("\n".join([f"{at.split('.')[0]} failed validation. Fix one:", *lines]))


def variant(value: Any, at: str, kinds: Collection[str], optional: Collection[str] = ()) -> tuple[str, Any]:
    """The kind and content of `{type?: kind, <kind>: content}`."""
    kind = one_key(value, at, kinds)
    record(value, at, (kind,), ("type", *optional))
    if value.get("type", kind) != kind:
        raise mismatch(f"{at}.type", f'`"{kind}"` or `undefined`', value["type"])
    return kind, value[kind]


def _check_length(length: int, at: str, least: int, most: int | None) -> None:
    if length < least:
        raise mismatch(f"{at}.length", f"≥ `{least}`", length)
    if most is not None and length > most:
        raise mismatch(f"{at}.length", f"≤ `{most}`", length)


def array(value: Any, at: str, least: int = 0, most: int | None = MAX_ITEMS) -> list[tuple[Any, str]]:
    """Each item with its path."""
    if not isinstance(value, list):
        raise mismatch(at, "an array", value)
    _check_length(len(value), at, least, most)
    return [(item, f"{at}[{index}]") for index, item in enumerate(value)]


def string(value: Any, at: str, least: int = 0, most: int | None = None) -> str:
    """Lengths are in UTF-16 code units, as JavaScript counts them."""
    if not isinstance(value, str):
        raise mismatch(at, "a string", value)
    units = len(value) if value.isascii() else len(value.encode("utf-16-le", "surrogatepass")) // 2
    _check_length(units, at, least, most)
    return value


def boolean(value: Any, at: str) -> bool:
    if not isinstance(value, bool):
        raise mismatch(at, "a boolean", value)
    return value


def number(value: Any, at: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1.79e308:
        raise mismatch(at, "a number", value)
    return as_javascript(value)


def as_javascript(value: float) -> float:
    """Numbers are doubles, and whole ones are written without a fraction."""
    double = float(value)
    return int(double) if math.isfinite(double) and double.is_integer() and abs(double) < 1e21 else double


def integer(value: Any, at: str, least: int, most: int) -> int:
    if not isinstance(whole := number(value, at), int):
        raise mismatch(at, "an integer", value)
    if not least <= whole <= most:
        raise mismatch(at, f"≥ `{least}`" if whole < least else f"≤ `{most}`", value)
    return whole


def choice(value: Any, at: str, allowed: Collection[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise mismatch(at, " or ".join(f'`"{item}"`' for item in allowed), value)
    return value


def uuid(value: Any, at: str) -> str:
    """The dashed form of a dashed or bare id."""
    if isinstance(value, str):
        if match := _UUID.fullmatch(value.lower()):
            return "-".join(match.groups())
        if value.replace("-", "") == "0" * 32:
            return _NIL_UUID
    raise mismatch(at, "a valid uuid", value)


def reference(value: Any, at: str, optional: Collection[str] = ()) -> str:
    """The id in `{id}`."""
    return uuid(record(value, at, ("id",), optional)["id"], f"{at}.id")


def is_link(url: str) -> bool:
    return _LINK.fullmatch(url) is not None


def link(value: Any, at: str, purpose: str = "link") -> str:
    if not is_link(url := string(value, at, most=MAX_URL)):
        raise invalid(f"Invalid URL for {purpose}.")
    return url
