"""Turn a query's filter into a test of one row."""

import operator
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from typing import Any

from . import cells, schemas, shapes, times
from .call import Call
from .errors import invalid
from .rollups import is_empty
from .shapes import Json
from .store import Node, Property, Source

Test = Callable[[Any], bool]
MAX_GROUP_DEPTH = 2
TIMESTAMPS = ("created_time", "last_edited_time")

_EMPTINESS = ("is_empty", "is_not_empty")
_NEGATIONS = {"does_not_equal": "equals", "does_not_contain": "contains"}
_TEXT: dict[str, Callable[[str, str], bool]] = {
    "equals": operator.eq,
    "contains": operator.contains,
    "starts_with": str.startswith,
    "ends_with": str.endswith,
}
_NUMBER = {
    "equals": operator.eq,
    "greater_than": operator.gt,
    "less_than": operator.lt,
    "greater_than_or_equal_to": operator.ge,
    "less_than_or_equal_to": operator.le,
}
_DATE = {
    "equals": operator.eq,
    "before": operator.lt,
    "after": operator.gt,
    "on_or_before": operator.le,
    "on_or_after": operator.ge,
}
# Each as (days, months) from today.
_NAMED_DAYS = {
    "today": (0, 0),
    "tomorrow": (1, 0),
    "yesterday": (-1, 0),
    "one_week_ago": (-7, 0),
    "one_week_from_now": (7, 0),
    "one_month_ago": (0, -1),
    "one_month_from_now": (0, 1),
}
_PERIODS = {
    "past_week": (-7, 0),
    "past_month": (0, -1),
    "past_year": (0, -12),
    "next_week": (7, 0),
    "next_month": (0, 1),
    "next_year": (0, 12),
}
# The keys of one family can stand in for each other.
_FAMILIES = {
    **dict.fromkeys((*schemas.TEXT_TYPES, "string"), "text"),
    **dict.fromkeys(("date", *TIMESTAMPS), "date"),
    **dict.fromkeys(("people", "created_by", "last_edited_by"), "people"),
}
_OPERATORS = {
    "text": (*_TEXT, *_NEGATIONS, *_EMPTINESS),
    **dict.fromkeys(("number", "unique_id"), (*_NUMBER, "does_not_equal", *_EMPTINESS)),
    "checkbox": ("equals", "does_not_equal"),
    **dict.fromkeys(("select", "status"), ("equals", "does_not_equal", *_EMPTINESS)),
    **dict.fromkeys(("multi_select", "people", "relation"), ("contains", "does_not_contain", *_EMPTINESS)),
    "date": (*_DATE, *_PERIODS, "this_week", *_EMPTINESS),
    "files": _EMPTINESS,
    "verification": ("status",),
    "formula": ("string", "checkbox", "number", "date"),
    "rollup": ("any", "every", "none", "number", "date"),
}
_KEYS = (*(kind for kind in schemas.TYPES if kind != "place"), "verification")
_ROLLED_KEYS = (
    *("rich_text", "number", "checkbox", "select", "multi_select"),
    *("relation", "date", "people", "files", "status"),
)


def parse(call: Call, source: Source, value: Any, at: str, depth: int = MAX_GROUP_DEPTH) -> Callable[[Node], bool]:
    fields = shapes.mapping(value, at)
    for key, combine in (("and", all), ("or", any)):
        if key in fields and depth > 0:
            items = shapes.array(shapes.record(fields, at, (key,))[key], f"{at}.{key}")
            return _group(combine, [parse(call, source, item, where, depth - 1) for item, where in items])
    if "timestamp" in fields:
        key = shapes.choice(fields["timestamp"], f"{at}.timestamp", TIMESTAMPS)
        shapes.record(fields, at, ("timestamp", key), ("type",))
        prop = timestamp_property(key)
    else:
        key, _ = shapes.variant(fields, at, _KEYS, ("property",))
        prop = schemas.require(source.properties, fields.get("property", shapes.MISSING), f"{at}.property")
    _require_family(prop, key)
    if key == "rollup":
        test = _rollup_test(call, source, prop, fields[key], f"{at}.{key}")
    else:
        test = _test(call, prop, key, fields[key], f"{at}.{key}")
    return lambda row: test(cells.plain(call, row, prop))


def require_typed_formulas(call: Call, source: Source, checked_filter: Json) -> None:
    """A query cannot filter by a formula whose type Notion has not worked out."""
    for part in checked_filter.get("and") or checked_filter.get("or") or ():
        require_typed_formulas(call, source, part)
    if "formula" in checked_filter:
        outcome = call.assumptions.formula_filters
        is_made_by_api = schemas.require(source.properties, checked_filter["property"], "body").config["is_made_by_api"]
        if outcome == "refused" or (outcome == "refused_if_made_by_api" and is_made_by_api):
            raise invalid("Unable to filter based on a formula of unknown type.")


def timestamp_property(name: str) -> Property:
    return Property(name, name, name, {})


def _group(combine: Callable[[Any], bool], tests: list[Test]) -> Test:
    return lambda row: not tests or combine(test(row) for test in tests)


def _require_family(prop: Property, key: str) -> None:
    if _FAMILIES.get(key, key) != _FAMILIES.get(prop.type, prop.type):
        raise invalid(f"The property type in the database does not match the filter: {prop.type} is not {key}.")


def _operation(family: str, condition: Any, at: str) -> tuple[str, Any, str]:
    name = shapes.one_key(condition, at, _OPERATORS[family])
    return name, shapes.record(condition, at, (name,))[name], f"{at}.{name}"


def _test(call: Call, prop: Property, key: str, condition: Any, at: str) -> Test:
    family = _FAMILIES.get(key, key)
    name, operand, at = _operation(family, condition, at)
    if family == "formula":
        return _test(call, prop, name, operand, at)
    if name in _EMPTINESS:
        if operand is not True:
            raise shapes.mismatch(at, "`true`", operand)
        return lambda value: is_empty(value) == (name == "is_empty")
    test = _positive_test(call, prop, family, _NEGATIONS.get(name, name), operand, at)
    return (lambda value: not test(value)) if name in _NEGATIONS else test


def _positive_test(call: Call, prop: Property, family: str, name: str, operand: Any, at: str) -> Test:
    match family:
        case "text":
            text = shapes.string(operand, at).casefold()
            return lambda value: isinstance(value or "", str) and _TEXT[name]((value or "").casefold(), text)
        case "number" | "unique_id":
            number = shapes.number(operand, at)
            return lambda value: type(value) in (int, float) and _NUMBER[name](value, number)
        case "checkbox":
            is_checked = shapes.boolean(operand, at)
            return lambda value: bool(value) == is_checked
        case "date":
            on_start = _date_test(call, name, operand, at)
            return lambda value: isinstance(value, dict) and "start" in value and on_start(value["start"])
        case "verification":
            state = shapes.choice(operand, at, ("verified", "expired", "none"))
            return lambda value: bool(value == ("unverified" if state == "none" else state))
        case "people" | "relation":
            wanted = {call.user_id if operand == "me" and family == "people" else shapes.uuid(operand, at)}
        case _:
            names = shapes.array(operand, at) if isinstance(operand, list) else [(operand, at)]
            wanted = {found for name, where in names for found in _option_names(prop, shapes.string(name, where))}
    return lambda value: any(item in wanted for item in (value if isinstance(value, list) else [value]))


def _option_names(prop: Property, name: str) -> list[str]:
    options = prop.config["options"]
    if any(option["name"] == name for option in options):
        return [name]
    for group in prop.config.get("groups", ()):
        if group["name"] == name:
            return [option["name"] for option in options if option["id"] in group["option_ids"]]
    available = ", ".join(f'"{option["name"]}"' for option in options)
    raise invalid(f'{prop.type} option "{name}" not found for property "{prop.name}". Available options: {available}.')


def _from_today(call: Call, days: int, months: int) -> date:
    return (times.add_months(datetime.fromtimestamp(call.now, UTC), months) + timedelta(days)).date()


def _date_test(call: Call, name: str, operand: Any, at: str) -> Callable[[str], bool]:
    if name in _DATE:
        is_named = isinstance(operand, str) and operand in _NAMED_DAYS
        text = _from_today(call, *_NAMED_DAYS[operand]).isoformat() if is_named else times.iso_date(operand, at)
        moment = times.instant(text).replace(second=0, microsecond=0)
        if times.has_time(text):
            return lambda start: _DATE[name](times.instant(start), moment)
        return lambda start: _DATE[name](_utc_day(start), moment.date())
    shapes.record(operand, at)
    today = _from_today(call, 0, 0)
    if name == "this_week":
        first = today - timedelta(today.weekday())
        last = first + timedelta(6)
    else:
        first, last = sorted((today, _from_today(call, *_PERIODS[name])))
    return lambda start: first <= _utc_day(start) <= last


def _utc_day(text: str) -> date:
    return times.instant(text).astimezone(UTC).date()


def _rollup_test(call: Call, source: Source, prop: Property, condition: Json, at: str) -> Test:
    name, operand, at = _operation("rollup", condition, at)
    is_array = prop.config["function"] in ("show_original", "show_unique")
    if is_array == (name in ("number", "date")):
        raise invalid(f"The rollup {prop.name} cannot be filtered with `{name}`.")
    if not is_array:
        return _test(call, prop, name, operand, at)
    key, inner = shapes.variant(operand, at, _ROLLED_KEYS)
    rolled = schemas.rollup_path(call, source, prop)[1]
    if rolled is None:
        return lambda values: name == "none"
    if rolled.type not in ("formula", "rollup") or key in schemas.OPTION_TYPES:
        _require_family(rolled, key)
    test = _test(call, rolled, key, inner, f"{at}.{key}")
    if name == "every":
        return lambda values: bool(values) and all(map(test, values))
    return lambda values: any(map(test, values or ())) == (name == "any")
