"""Translating one expression into SQLite's SQL. Only the forms named here get through."""

from collections.abc import Callable
from dataclasses import replace

from sqlglot import exp

from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.errors import InvalidInput, closest, shorten
from notion_tasks_mcp.properties.dates import instant
from notion_tasks_mcp.properties.days import date_readings
from notion_tasks_mcp.properties.numbers import number_readings, parse_number
from notion_tasks_mcp.properties.property_types import Kind
from notion_tasks_mcp.properties.schema import best_name
from notion_tasks_mcp.sql.calls import (
    AGGREGATES,
    LISTING_AGGREGATES,
    SYNONYMS,
    Calls,
    common_kind,
    single_choice,
)
from notion_tasks_mcp.sql.comparisons import Comparisons, joined, literal, negation
from notion_tasks_mcp.sql.parsing import source_text
from notion_tasks_mcp.sql.program import Term
from notion_tasks_mcp.sql.scope import Scope

MAX_SQL_LENGTH = 1_000_000
_MISSPELLING = 0.75
COMPARISONS: dict[type, str] = {
    exp.EQ: "=",
    exp.NEQ: "!=",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
    exp.Is: "=",
    exp.NullSafeEQ: "=",
    exp.NullSafeNEQ: "!=",
}
# Notion has one kind of number, so division is never cut to an integer.
_ARITHMETIC: dict[type, str] = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "* 1.0 /", exp.Mod: "%"}
_OPERATORS: dict[type, tuple[str, Kind]] = {
    **{kind: (sign, "number") for kind, sign in _ARITHMETIC.items()},
    exp.BitwiseAnd: ("&", "number"),
    exp.BitwiseOr: ("|", "number"),
    exp.DPipe: ("||", "text"),
    exp.Glob: ("GLOB", "bool"),
}
_KEYWORD_CALLS: dict[type, str] = {exp.CurrentDate: "today", exp.CurrentTimestamp: "now", exp.CurrentUser: "me"}
_BARE_WORDS = ("today", "now", "me")

# Compiles a query that may refer to the scope, giving its SQL and its columns.
Subquery = Callable[[exp.Expr, Scope], tuple[str, list[tuple[str, Term]]]]


def unsupported(node: exp.Expr) -> InvalidInput:
    return InvalidInput(
        f"This is not supported in SQL here: {shorten(source_text(node))}. describe sql says what works."
    )


def window_name(name: str) -> str:
    return f"w_{fold(name).encode().hex()}"


def _has_inner_aggregate(window: exp.Window) -> bool:
    """As in `sum(count(*)) over ()`, where only the count folds rows into one."""
    own = window.this.find(exp.Anonymous)
    calls = (call for call in window.find_all(exp.Anonymous) if call is not own)
    return any(SYNONYMS.get(call.name.lower(), call.name.lower()) in AGGREGATES for call in calls)


def _is_all_digits(node: exp.Expr) -> bool:
    return all(isinstance(part, exp.Sub | exp.Div) or part.is_number for part in node.walk())


def _recases(node: exp.Expr, other: exp.Expr) -> bool:
    """Whether it is the other side of a comparison in another case, as `lower(Email)` is of `Email`."""
    calls = (call for call in node.find_all(exp.Anonymous) if call.name.lower() in ("lower", "upper"))
    return isinstance(other, exp.Column) and any(other in call.find_all(exp.Column) for call in calls)


class Expressions:
    def __init__(self, scope: Scope, comparisons: Comparisons, calls: Calls, subquery: Subquery) -> None:
        self._scope = scope
        self._compare = comparisons
        self._calls = calls
        self._subquery = subquery
        self._in_aggregate = False
        self._output_name = ""
        self._is_written = False

    def output(self, node: exp.Expr, name: str, *, is_written: bool = False) -> Term:
        """A value that is selected under a name, or written to the property of that name."""
        self._output_name, self._is_written = name, is_written
        term = self.term(node)
        self._output_name, self._is_written = "", False
        return term

    def condition(self, node: exp.Expr) -> Term:
        return self._compare.truth(self.term(node))

    def named(self, node: exp.Expr) -> Term:
        """The term, with names in place of any ids."""
        return self._compare.labelled(self.term(node))

    def term(self, node: exp.Expr) -> Term:
        term = self._value(node) or self._predicate(node) or self._computation(node)
        if term is None:
            raise unsupported(node)
        if len(term.sql) > MAX_SQL_LENGTH:
            raise InvalidInput("The SQL is too complex.")
        return term

    def sort_key(self, term: Term) -> str:
        term = self._compare.labelled(term)
        if term.kind == "serial":
            return f"_serial({term.sql})"
        key = f"_sort_key({term.sql})" if term.kind in ("date", "any") else f"coalesce({term.sql}, NULL)"
        return term.sql if term.is_collated else f"{key} COLLATE nocase"

    def ordering(self, node: exp.Expr, term: Term | None = None) -> str:
        direction = (
            f"{'DESC' if node.args.get('desc') else 'ASC'} NULLS {'FIRST' if node.args.get('nulls_first') else 'LAST'}"
        )
        return f"{self.sort_key(term or self.term(node.this))} {direction}"

    def window(self, node: exp.Expr) -> str:
        """What goes between the parentheses of OVER."""
        parts = [window_name(node.alias)] if node.alias else []
        if keys := node.args.get("partition_by"):
            parts.append(f"PARTITION BY {', '.join(self.term(key).sql for key in keys)}")
        if order := node.args.get("order"):
            parts.append(f"ORDER BY {', '.join(map(self.ordering, order.expressions))}")
        if spec := node.args.get("spec"):
            if any(isinstance(part, exp.Column | exp.Query | exp.Func) for part in spec.walk()):
                raise unsupported(spec)
            parts.append(source_text(spec))
        return " ".join(parts)

    def _value(self, node: exp.Expr) -> Term | None:
        match node:
            case exp.Paren() | exp.Pos():
                return self.term(node.this)
            case exp.Column() if not isinstance(node.this, exp.Star):
                return self._column(node)
            case exp.Literal() if node.is_string:
                return literal(node.name)
            case exp.Literal() if (number := parse_number(node.name)) is not None:
                return literal(float(number) if "." in node.name else number)
            case exp.Boolean():
                return Term(f"({int(node.this)})", "bool", is_constant=True)
            case exp.Null():
                return literal(None)
            case exp.Subquery() | exp.Select() | exp.SetOperation():
                sql, columns = self._subquery(node, self._scope)
                return replace(columns[0][1], sql=f"({sql})", use=None, is_constant=False, condition=None)
        return self._calls.call(_KEYWORD_CALLS[type(node)], []) if type(node) in _KEYWORD_CALLS else None

    def _column(self, node: exp.Column) -> Term:
        term = self._scope.find(node.name, node.table)
        if term is None and node.name.lower() in _BARE_WORDS and not (node.table or node.this.quoted):
            return self._calls.call(node.name.lower(), [])
        if term is None and self._is_written and node.this.quoted and self._is_meant_as_text(node):
            return literal(node.name)
        if term is None:
            raise self._scope.no_such_column(node.name, node.table)
        return term if self._in_aggregate else self._scope.per_item.get(term.sql, term)

    def _is_meant_as_text(self, node: exp.Column) -> bool:
        """As "Done" is in `set Status = "Done"`. Any other unknown name could be a misspelt column."""
        destination = (
            self._scope.find(self._output_name, self._scope.relations[0].name) if self._scope.relations else None
        )
        is_option = bool(destination and destination.origin and destination.origin.option_named(node.name))
        return not node.table and (is_option or not self._scope.column_names())

    def _operand(self, node: exp.Expr, subject: Term) -> Term:
        """What a column is compared with: there, "Done" is taken for text unless it may be meant as a column."""
        if subject.kind == "text" and isinstance(node, exp.Literal):
            return literal(node.name)  # as spelt: 007 is not 7
        if subject.kind in ("date", "text") and isinstance(node, exp.Sub | exp.Div) and _is_all_digits(node):
            spelt = shorten(source_text(node).replace(" ", ""))
            raise InvalidInput(f"{spelt} would be read as arithmetic. Put it in quotes, and a date as '2027-03-04'.")
        if not (isinstance(node, exp.Column) and isinstance(node.this, exp.Identifier)) or node.table:
            return self.term(node)
        name, found = node.name, self._scope.find(node.name)
        if subject.origin and subject.origin.option_named(name) and (found is None or found.kind == "bool"):
            return literal(name)
        if found or not node.this.quoted or subject.is_constant:
            return self.term(node)
        is_number = parse_number(name) is not None or number_readings(name) is not None
        is_date = instant(name) is not None or name in _BARE_WORDS or bool(date_readings(name))
        fits = {"number": is_number, "date": is_date}
        misspelt = closest(name, self._scope.column_names(), _MISSPELLING) and "%" not in name
        return literal(name) if fits.get(subject.kind, not misspelt) else self.term(node)

    def _subject(self, test: exp.Expr) -> Term:
        """Tests ignore case anyway, and lower() would turn a list or an option into mere text."""
        node = test.this
        recases = isinstance(node, exp.Anonymous) and node.name.lower() in ("lower", "upper")
        if recases and len(node.expressions) == 1 and not test.find(exp.Collate):
            inner = self.term(node.expressions[0])
            return inner if inner.kind == "text" else self._calls.call(node.name.lower(), [inner])
        return self.term(node)

    def _predicate(self, node: exp.Expr) -> Term | None:
        test = self._positive_predicate(node)
        return negation(test) if test and node.args.get("negate") else test

    def _positive_predicate(self, node: exp.Expr) -> Term | None:
        match node:
            case exp.And() | exp.Or():
                parts = [self.condition(part) for part in node.flatten(unnest=False)]
                if isinstance(node, exp.Or) and any(part.is_constant and part.kind != "bool" for part in parts):
                    raise InvalidInput("A bare value beside OR would match every row. Write it as in Size IN (1, 2).")
                return joined("and" if isinstance(node, exp.And) else "or", parts)
            case exp.Not():
                return negation(self.condition(node.this))
            case exp.Exists():
                return Term(f"EXISTS ({self._subquery(node.this, self._scope)[0]})", "bool")
            case exp.Between():
                subject = self.term(node.this)
                low, high = (self._operand(node.args[end], subject) for end in ("low", "high"))
                ends = [self._compare.compare(subject, ">=", low), self._compare.compare(subject, "<=", high)]
                return joined("and", ends)
            case exp.In():
                return self._in(node)
            case exp.Match():
                return self._compare.contains(subject := self._subject(node), self._operand(node.expression, subject))
            case exp.RegexpLike():
                return self._compare.regexp(self.term(node.this), self.term(node.expression))
            case exp.Like() | exp.ILike():
                return self._like(node, None)
            case exp.Escape() if isinstance(node.this, exp.Like | exp.ILike):
                test = self._like(node.this, self.term(node.expression))
                return negation(test) if node.this.args.get("negate") else test
        return self._comparison(node) if type(node) in COMPARISONS else None

    def _comparison(self, node: exp.Expr) -> Term:
        subject, other = self._subject(node), node.expression
        says_empty = isinstance(other, exp.Column) and other.name.lower() == "empty" and not self._scope.find("empty")
        if says_empty and isinstance(node, exp.Is | exp.NullSafeEQ | exp.NullSafeNEQ):
            return self._compare.compare(subject, COMPARISONS[type(node)], literal(None))
        if isinstance(node, exp.Is) and isinstance(other, exp.Null):
            return self._compare.is_empty(subject)
        if (_recases(other, node.this) or _recases(node.this, other)) and not node.find(exp.Collate):
            self._compare.note(
                f"Text compares without case. To mind it, write {shorten(source_text(node), 80)} COLLATE binary."
            )
        if isinstance(other, exp.Any) and not other.find(exp.Select):
            other = other.this
        return self._compare.compare(subject, COMPARISONS[type(node)], self._operand(other, subject))

    def _like(self, node: exp.Expr, escape: Term | None) -> Term:
        subject = self._subject(node)
        return self._compare.like(subject, self._operand(node.expression, subject), escape)

    def _in(self, node: exp.In) -> Term:
        subject = self._subject(node)
        if query := node.args.get("query"):
            return self._in_query(subject, query)
        if node.args.get("unnest"):
            raise unsupported(node)
        listed = [node.args["field"]] if node.args.get("field") else node.expressions
        choices = [self._operand(choice, subject) for choice in listed]
        if all(choice.is_constant for choice in choices):
            return self._compare.among(subject, [self._compare.value_of(choice) for choice in choices])
        return joined("or", [self._compare.compare(subject, "=", choice) for choice in choices])

    def _in_query(self, subject: Term, query: exp.Expr) -> Term:
        sql, columns = self._subquery(query, self._scope)
        if len(columns) != 1:
            raise InvalidInput("The SELECT after IN must give one column.")
        subject, found = self._compare.alike(subject, replace(columns[0][1], sql="found.c0", use=None, position=-1))
        if found.is_list:
            choices = f"SELECT value FROM ({sql}) found, json_each(_items({found.sql}))"
        else:
            choices = f"SELECT {found.sql} FROM ({sql}) found"
        return self._compare.within(subject, choices)

    def _computation(self, node: exp.Expr) -> Term | None:
        match node:
            case exp.Anonymous():
                return self._call(node)
            case exp.Neg():
                inner = self.named(node.this)
                return Term(f"(- {inner.sql})", "number", is_constant=inner.is_constant)
            case exp.Case():
                return self._case(node)
            case exp.Cast():
                return self._cast(node)
            case exp.Extract():
                return self._calls.call(node.name.lower(), [self.term(node.expression)])
            case exp.Collate() if node.expression.name.lower() in ("binary", "nocase", "rtrim"):
                inner = self.named(node.this)
                sql = f"({inner.sql} COLLATE {node.expression.name})"
                return Term(sql, inner.kind, is_collated=True, choices=single_choice(inner))
            case exp.Filter():
                inner = self.term(node.this)
                return replace(inner, sql=f"{inner.sql} FILTER (WHERE {self.condition(node.expression.this).sql})")
            case exp.Window():
                aggregated = self._scope.aggregates or _has_inner_aggregate(node)
                inner = self.term(node.this)
                self._scope.aggregates, self._scope.has_windows = aggregated, True
                window = self.window(node)
                over = window if node.alias and " " not in window else f"({window})"
                return replace(inner, sql=f"{inner.sql} OVER {over}", is_constant=False)
        return self._operation(node) if type(node) in _OPERATORS else None

    def _operation(self, node: exp.Expr) -> Term:
        (sign, kind), left = _OPERATORS[type(node)], self.named(node.this)
        if sign in ("+", "-") and isinstance(node.expression, exp.Interval):
            amount, _, unit = f"{node.expression.name} {node.expression.text('unit')}".lower().strip().partition(" ")
            if (number := parse_number(amount)) is None:
                raise unsupported(node.expression)
            return self._calls.shifted(left, literal(-number if sign == "-" else number), unit)
        right = self.named(node.expression)
        if sign == "+" and right.kind == "date" and left.kind == "number":
            left, right = right, left
        if sign in ("+", "-") and left.kind == "date":  # SQLite would take the year alone for the number
            if sign == "-" and right.kind in ("date", "text"):
                return self._calls.days_between(left, right)
            return self._calls.shifted(left, replace(right, sql=f"({sign} {right.sql})"), "days")
        if self._is_written and sign in ("+", "-") and "text" in (left.kind, right.kind):
            raise InvalidInput(
                f"{shorten(source_text(node))} would be read as arithmetic. Join text with ||, and change a list as in "
                "Tags = Tags + 'a' - 'b'. For a number or a date in text, use cast(… as real) or parse_date(…)."
            )
        sql = f"mod({left.sql}, {right.sql})" if sign == "%" else f"({left.sql} {sign} {right.sql})"
        return Term(sql, kind, is_constant=left.is_constant and right.is_constant)

    def _call(self, node: exp.Anonymous) -> Term:
        name = SYNONYMS.get(node.name.lower(), node.name.lower())
        nodes = list(node.expressions)
        if nodes and isinstance(nodes[-1], exp.Order):
            raise InvalidInput(f"{name}() takes no ORDER BY here. Sort in a subquery first.")
        distinct = bool(nodes) and isinstance(nodes[0], exp.Distinct)
        if distinct:
            nodes = [*nodes[0].expressions, *nodes[1:]]
        if name == "count" and len(nodes) == 1 and nodes[0].is_star:
            nodes = []
        aggregates = name in AGGREGATES and not (name in ("min", "max") and len(nodes) > 1)
        self._scope.aggregates |= aggregates
        self._scope.lists_values |= name in LISTING_AGGREGATES
        outside, self._in_aggregate = self._in_aggregate, self._in_aggregate or aggregates
        args = [self.condition(arg) if name == "iif" and arg is nodes[0] else self.term(arg) for arg in nodes]
        self._in_aggregate = outside
        if name in ("date", "datetime") and len(args) > 1 and self._is_output(args[0]):
            return self._calls.moved(name, args[0], args[1:])
        return self._calls.call(name, args, distinct=distinct)

    def _is_output(self, term: Term) -> bool:
        """Whether it is the property whose new value is being worked out."""
        return bool(self._output_name and term.origin and best_name(self._output_name, [term.origin.name]))

    def _case(self, node: exp.Case) -> Term:
        subject = self.term(node.this) if node.this else None
        tests = [
            self._compare.compare(subject, "=", self._operand(arm.this, subject))
            if subject
            else self.condition(arm.this)
            for arm in node.args["ifs"]
        ]
        results = [self.named(arm.args["true"]) for arm in node.args["ifs"]]
        otherwise = self.named(node.args["default"]) if node.args.get("default") else literal(None)
        arms = " ".join(f"WHEN {test.sql} THEN {result.sql}" for test, result in zip(tests, results, strict=True))
        return Term(f"(CASE {arms} ELSE {otherwise.sql} END)", common_kind([*results, otherwise]))

    def _cast(self, node: exp.Cast) -> Term:
        inner, to = self.named(node.this), node.to.this
        if to in exp.DataType.TEMPORAL_TYPES:
            return self._calls.call("date" if to == exp.DType.DATE else "datetime", [inner])
        target = "integer" if to in exp.DataType.INTEGER_TYPES else "real" if to in exp.DataType.REAL_TYPES else "text"
        kind: Kind = "text" if target == "text" else "number"
        choices = single_choice(inner) if kind == "text" else None
        return Term(f"CAST({inner.sql} AS {target})", kind, is_constant=inner.is_constant, choices=choices)
