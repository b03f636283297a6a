"""Function calls: SQLite's own, adapted to lists and zoned dates, and those that models borrow from other dialects."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from notion_tasks_mcp.errors import InvalidInput, shorten
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.properties.dates import moment_text, parse_moment, relative_moment, start_of
from notion_tasks_mcp.properties.property_types import Kind
from notion_tasks_mcp.sql.comparisons import Comparisons, choices_of, literal
from notion_tasks_mcp.sql.program import Choices, Term

LISTING_AGGREGATES = ("group_concat", "json_group_array", "json_group_object")
AGGREGATES = frozenset(("count", "sum", "total", "avg", "min", "max", "median", *LISTING_AGGREGATES))
SYNONYMS = {
    **dict.fromkeys(("len", "size", "cardinality", "array_length", "json_array_length", "char_length"), "length"),
    **dict.fromkeys(("string_agg", "array_agg", "listagg"), "group_concat"),
    **dict.fromkeys(("array_contains", "list_contains", "has"), "contains"),
    **dict.fromkeys(("curdate", "current_date"), "today"),
    **dict.fromkeys(("getdate", "current_timestamp"), "now"),
    **dict.fromkeys(("ifnull", "nvl"), "coalesce"),
    **dict.fromkeys(("regexp_substr", "regex_extract"), "regexp_extract"),
    "regex_replace": "regexp_replace",
    "parse_time": "time",
    "if": "iif",
    "substring": "substr",
    "ceiling": "ceil",
    "greatest": "max",
    "least": "min",
    "current_user": "me",
}
DATE_PARTS = {"year": "%Y", "month": "%m", "day": "%d", "hour": "%H", "minute": "%M", "week": "%W", "dow": "%w"}
_BY_THE_CLOCK = ("date", "datetime", "time", "strftime")
_BY_THE_INSTANT = ("julianday", "unixepoch")
_KEEP_THEIR_TYPE = ("min", "max", "lag", "lead", "first_value", "last_value", "nth_value", "nullif")
_NEVER_CONSTANT = AGGREGATES | {"random", "row_number", "rank", "dense_rank", "ntile", "percent_rank", "cume_dist"}
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("count", "sum", "total", "avg", "median", "length", "round", "abs", "instr"), "number"),
    **dict.fromkeys(("floor", "ceil", "row_number", "rank", "dense_rank", *_BY_THE_INSTANT), "number"),
    **dict.fromkeys(("lower", "upper", "trim", "substr", "replace", "concat", "group_concat", "time"), "text"),
    **dict.fromkeys(("date", "datetime", "date_start", "date_end", "date_trunc", "parse_date"), "date"),
    **dict.fromkeys(("regexp_replace", "regexp_extract"), "text"),
}
_MODIFIER = re.compile(
    r"[+-]?\d+(\.\d+)? (second|minute|hour|day|month|year)s?|[+-]?\d\d:\d\d.*|start of (day|month|year)|weekday [0-6]"
    r"|unixepoch|julianday|auto|utc|subsec(ond)?|ceiling|floor"
)
_LONGER_UNITS = {"week": (7, "days"), "quarter": (3, "months")}
_UNITS = ("second", "minute", "hour", "day", "week", "month", "quarter", "year")


def common_kind(terms: list[Term]) -> Kind:
    kinds = {term.kind for term in terms if term.sql != "NULL"}
    return kinds.pop() if len(kinds) == 1 else "any"


def single_choice(term: Term) -> Choices | None:
    """Its choices once it is mere text, where a list's items run together."""
    return None if term.is_list else choices_of(term)


class Calls:
    def __init__(self, comparisons: Comparisons, now: datetime) -> None:
        self.comparisons = comparisons
        self._now = now

    def call(self, name: str, args: list[Term], *, distinct: bool = False) -> Term:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
            raise InvalidInput(f'SQL has no function "{shorten(name)}".')
        if special := self._special(name, args, distinct):
            return special
        if name != "count":
            args = [self.comparisons.labelled(arg) for arg in args]
        if name in ("sum", "total", "avg", "median"):
            args = [Term(f"_item_total({arg.sql})") if arg.is_list else arg for arg in args]
        if name in (*_BY_THE_CLOCK, *_BY_THE_INSTANT):
            args = self._date_arguments(name, args)
        if name == "group_concat" and distinct:
            args = args[:1]  # SQLite takes no separator beside DISTINCT
        elif name == "group_concat" and len(args) == 1:
            args = [*args, literal(", ")]
        sql = f"{name}({'DISTINCT ' if distinct else ''}{', '.join(arg.sql for arg in args)})"
        constant = name not in _NEVER_CONSTANT and all(arg.is_constant for arg in args)
        if name in _KEEP_THEIR_TYPE and args:
            return Term(sql, args[0].kind, args[0].is_list, origin=args[0].origin)
        choices = self._choices(name, args)
        if name in ("coalesce", "iif"):
            results = args[1:] if name == "iif" else args
            is_list = any(arg.is_list for arg in results)
            return Term(sql, common_kind(results), is_list, is_constant=constant, choices=choices)
        return Term(sql, _KINDS.get(name, "any"), is_constant=constant, choices=choices)

    def _choices(self, name: str, args: list[Term]) -> Choices | None:
        """For a call that hands on its first argument's option."""
        if name in ("lower", "upper", "trim") and len(args) == 1:
            return single_choice(args[0])
        choices = choices_of(args[0]) if name == "coalesce" and args else None
        if not (choices and all(arg.is_constant for arg in args[1:])):
            return None
        fallbacks = (cell_text(self.comparisons.value_of(arg)) for arg in args[1:])
        return replace(choices, fallbacks=(*choices.fallbacks, *fallbacks))

    def _special(self, name: str, args: list[Term], distinct: bool) -> Term | None:
        compare = self.comparisons
        forms: dict[tuple[str, int], Callable[..., Term]] = {
            ("today", 0): lambda: replace(literal(self._now.date().isoformat()), kind="date"),
            ("now", 0): lambda: replace(literal(moment_text(self._now)), kind="date"),
            ("me", 0): lambda: literal("me"),
            ("text", 1): lambda value: Term(
                f"({compare.labelled(value).sql} || '')", "text", choices=single_choice(value)
            ),
            ("contains", 2): compare.contains,
            ("empty", 1): compare.is_empty,
            ("starts_with", 2): lambda text, start: compare.like(
                text, self.call("concat", [start, literal("%")]), None
            ),
            ("ends_with", 2): lambda text, end: compare.like(text, self.call("concat", [literal("%"), end]), None),
            ("left", 2): lambda text, length: self.call("substr", [text, literal(1), length]),
            ("datediff", 2): self.days_between,
            ("regexp_like", 2): compare.regexp,
            ("regexp_like", 3): compare.regexp,
        }
        if form := forms.get((name, len(args))):
            return form(*args)
        if name in DATE_PARTS and len(args) == 1:
            part = self.call("strftime", [literal(DATE_PARTS[name]), args[0]])
            return replace(part, sql=f"CAST({part.sql} AS integer)", kind="number")
        if len(args) != 1:
            return None
        if name == "length" and args[0].is_list:
            return Term(f"_item_count({args[0].sql})", "number")
        if name == "count" and distinct and args[0].is_list:
            return Term(f"coalesce(_distinct_items({args[0].sql}), 0)", "number")
        if name in ("min", "max") and args[0].kind == "serial":
            return Term(f"{name}(_serial({args[0].sql}))", "number")
        return None

    def days_between(self, later: Term, earlier: Term) -> Term:
        one, other = (self.call("julianday", [self.call("date", [end])]) for end in (later, earlier))
        return Term(f"({one.sql} - {other.sql})", "number", is_constant=one.is_constant and other.is_constant)

    def shifted(self, moment: Term, amount: Term, unit: str) -> Term:
        """A date plus so many units, with its range, time and offset."""
        if unit.rstrip("s") not in _UNITS:
            raise InvalidInput(f"'{shorten(unit)}' is no unit of time. Write it as in Due + interval '2 weeks'.")
        modifier = Term(f"(({amount.sql} * 1) || {literal(f' {unit}').sql})")
        if moment.is_constant and parse_moment(start_of(cell_text(self.comparisons.value_of(moment)))) is None:
            moment = self.call("date", [moment])  # it reads a word such as 'today', and refuses what is no date
        is_constant = moment.is_constant and amount.is_constant
        return Term(f"_shifted({moment.sql}, {modifier.sql})", "date", is_constant=is_constant)

    def moved(self, name: str, moment: Term, modifiers: list[Term]) -> Term:
        """As date() or datetime(), but a date that is only moved by amounts keeps its range, time and offset."""
        plain, sql = self.call(name, [moment, *modifiers]), moment.sql
        for modifier in modifiers:
            sql = f"_shifted({sql}, {modifier.sql})"
        return replace(plain, sql=f"coalesce({sql}, {plain.sql})")

    def _date_arguments(self, name: str, args: list[Term]) -> list[Term]:
        """`now` is the session's clock in the local zone, where SQLite would take the system's in UTC."""
        formats = args[: 1 if name == "strftime" else 0]
        moment, *modifiers = args[len(formats) :] or [literal("now")]
        named = self.comparisons.value_of(moment) if moment.is_constant else None
        if isinstance(named, str) and (relative := relative_moment(named, self._now)):
            moment = literal(relative.isoformat())
        start = replace(moment, sql=f"{'_wall' if name in _BY_THE_CLOCK else 'date_start'}({moment.sql})")
        if name == "time":
            start = replace(start, sql=f"coalesce(time({start.sql}), _time_in({moment.sql}))")
        if isinstance(named, str) and named and self.comparisons.value_of(Term(f"julianday({start.sql})")) is None:
            raise InvalidInput(f"'{shorten(named)}' is no date. Write '2027-03-04', or 'now'.")
        return [*formats, start, *filter(None, map(self._modifier, modifiers))]

    def _modifier(self, term: Term) -> Term | None:
        if not term.is_constant:
            return term
        text = " ".join(str(self.comparisons.value_of(term)).lower().split())
        if found := re.fullmatch(r"([+-]?\d{1,6}) (week|quarter)s?", text):
            factor, unit = _LONGER_UNITS[found[2]]
            text = f"{int(found[1]) * factor} {unit}"
        if text == "localtime":
            return None
        if not _MODIFIER.fullmatch(text):  # SQLite would answer NULL, and the query would quietly match nothing
            raise InvalidInput(
                f"'{shorten(text)}' is no date modifier. Use ones like '-7 days', '+1 month', 'start of month' or "
                "'weekday 1'; date_trunc('week', today()) is this week's Monday."
            )
        return literal(text)
