"""Comparisons with the meaning that a Notion user expects.

NOT takes NULL for false, so that it and `!=` keep empty values.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from fnmatch import fnmatchcase
from itertools import count
from typing import Literal

from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.errors import InvalidInput, listing, shorten
from notion_tasks_mcp.ids import compact, parse_link
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.properties.dates import instant, is_period, moment_text, relative_moment
from notion_tasks_mcp.properties.numbers import parse_number
from notion_tasks_mcp.properties.schema import PAGE_ID, Field, Schema, best_name
from notion_tasks_mcp.properties.typed_values import read_date, read_number, read_truth
from notion_tasks_mcp.sql.program import Choices, Group, Lookup, Program, Term, Test, id_in, quoted_text
from notion_tasks_mcp.sql.runtime import Value
from notion_tasks_mcp.sql.workspace_tables import BLOCK, BLOCKS, PAGE, PAGES, PATH, is_a_page_name, names_a_page

_LONGEST_CHAIN = 100  # SQLite limits the depth of an expression, and each link of a chain adds to it
MIRRORED = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


def literal(value: Value) -> Term:
    if isinstance(value, str):
        return Term(quoted_text(value), "text", is_constant=True)
    sql = "NULL" if value is None else f"({value!r})".replace("inf", "9e999")
    return Term(sql, "any" if value is None else "number", is_constant=True)


def negation(term: Term) -> Term:
    return Term(f"(NOT coalesce({term.sql}, 0))", "bool", condition=Group("not", (term.condition,)))


def joined(joint: Literal["and", "or"], terms: Sequence[Term]) -> Term:
    if len(terms) == 1:
        return terms[0]
    parts = [term.sql for term in terms]
    while len(parts) > _LONGEST_CHAIN:
        parts = [
            f"({f' {joint} '.join(parts[at : at + _LONGEST_CHAIN])})" for at in range(0, len(parts), _LONGEST_CHAIN)
        ]
    sql = f" {joint} ".join(parts) or str(int(joint == "and"))
    conjuncts = tuple(part for term in terms for part in term.conjuncts or [term.sql]) if joint == "and" else ()
    return Term(
        f"({sql})", "bool", condition=Group(joint, tuple(term.condition for term in terms)), conjuncts=conjuncts
    )


def _test(sql: str, subject: Term, operator: str, values: Sequence[object] = (), lookup: Lookup | None = None) -> Term:
    if subject.use and subject.origin:
        return Term(f"({sql})", "bool", condition=Test(subject.use, subject.origin, operator, tuple(values), lookup))
    return Term(f"({sql})", "bool")


def _options_of(term: Term) -> Field | None:
    return term.origin if term.origin and term.origin.traits.has_options else None


def choices_of(term: Term) -> Choices | None:
    return Choices(field) if (field := _options_of(term)) else term.choices


def _glob(pattern: str) -> str:
    return re.sub(r"[\[*?]", r"[\g<0>]", pattern.lower()).replace("%", "*").replace("_", "?")


def _is_page_id(term: Term) -> bool:
    return term.origin is not None and term.origin.type == "id"


def _is_id_of(term: Term, table: Schema) -> bool:
    return term.origin == PAGE_ID and term.use is not None and term.use.stored.schema.id == table.id


def _is_plain_text(term: Term) -> bool:
    return term.kind in ("text", "any") and not (term.is_list or term.holds_ids or _is_page_id(term))


def _id_test(subject: Term, operator: str, operand: object) -> Test | None:
    if subject.use and subject.origin and _is_page_id(subject):
        return Test(subject.use, subject.origin, operator, (operand,))
    return None


def _refuse_part_of_an_id(subject: Term) -> None:
    if subject.origin and names_a_page(subject.origin):
        raise InvalidInput(
            f"{subject.origin.name} holds an id: compare it with = to a title, path or id. "
            "For a part of a title, use page_title, or join notion.pages."
        )


def _called(term: Term) -> str:
    return term.origin.name if term.origin else "That value"


class Comparisons:
    def __init__(self, program: Program, now: datetime, evaluate: Callable[[str], Value]) -> None:
        self._program = program
        self._now = now
        self._evaluate = evaluate
        self._aliases = count()

    def value_of(self, constant: Term) -> Value:
        return self._evaluate(constant.sql)

    def note(self, line: str) -> None:
        self._program.notes.append(line)

    def labelled(self, term: Term) -> Term:
        """With names in place of ids."""
        if not (term.holds_ids and term.origin):
            return term
        self._program.labelled.add(term.origin)
        return Term(f"{'_labels' if term.is_list else '_label'}({term.sql})", "text", term.is_list)

    def truth(self, term: Term) -> Term:
        """A value used as a condition, as in `where Done` or `where not Due`."""
        if term.kind == "bool" and term.use:
            return _test(term.sql, term, "=", [1])
        if term.origin and (term.is_list or term.kind in ("text", "date", "serial")):
            return negation(self.is_empty(term))
        if term.origin and term.kind == "any":  # SQLite would take a formula's text for 0
            return Term(f"(typeof({term.sql}) != 'null' AND {term.sql} IS NOT 0)", "bool")
        if term.is_constant and term.kind == "text":
            raise InvalidInput(f"{shorten(term.sql)} is text, not a condition. Write it as in Status = 'Done'.")
        return term

    def is_empty(self, term: Term) -> Term:
        return _test(f"{term.sql} IS NULL" if term.origin else f"coalesce({term.sql}, '') = ''", term, "empty")

    def compare(self, left: Term, operator: str, right: Term) -> Term:
        if operator == "!=":
            return negation(self.compare(left, "=", right))
        if left.is_constant and (not right.is_constant or right.kind == "date"):
            left, operator, right = right, MIRRORED[operator], left
        if not right.is_constant:
            return self._between_columns(left, operator, right)
        if operator == "=":
            return self.among(left, [self.value_of(right)])
        value = self._fitted(left, self.value_of(right))
        return _test(self._ordered(self.labelled(left), operator, literal(value)), left, operator, [value])

    def among(self, subject: Term, values: Sequence[Value]) -> Term:
        present = [value for value in values if value not in (None, "")]
        tests = [self._among(subject, present)] if present else []
        return joined("or", [*tests, self.is_empty(subject)] if len(present) < len(values) else tests)

    def _among(self, subject: Term, values: Sequence[Value]) -> Term:
        named = PAGE if _is_id_of(subject, PAGES) else subject.origin
        if named and (subject.holds_ids or names_a_page(named)):
            lookup = Lookup(named, [cell_text(value) for value in values], set())
            self._program.lookups.append(lookup)
            return _test(f"_among({subject.sql}, {len(self._program.lookups) - 1})", subject, "=", lookup=lookup)
        texts = [cell_text(value) for value in values]
        if _is_page_id(subject) or (self._may_mean_id(subject) and all(map(parse_link, texts))):
            subject = self._page_id(subject)
            values = [self._id_in(text, subject) for text in texts]
        elif options := _options_of(subject):
            values = [option for value in values for option in self._options_named(options, cell_text(value))]
        else:
            values = [self._fitted(subject, value) for value in values]
            for text in map(cell_text, values):
                self._check_spelling(subject, text, _glob(text))
        if subject.kind in ("date", "any"):
            sql = joined("or", [Term(self._ordered(subject, "=", literal(value))) for value in values]).sql
        else:
            choices = ", ".join(literal(value).sql for value in values)
            sql = self._for_any_item(subject, lambda item: f"{self._key(item)} COLLATE nocase IN ({choices})")
        return _test(sql, subject, "=", values)

    def _id_in(self, text: str, subject: Term) -> str:
        """A link to a block holds its page's id too."""
        link = parse_link(text)
        if link is None:
            self._program.misspelt.append(
                f'{_called(subject)} takes a whole id or a URL, and "{shorten(text)}" is neither. '
                "To go by a title or a text, compare that column."
            )
            return text
        means_block = subject.origin == BLOCK or _is_id_of(subject, BLOCKS)
        return compact(link.block if means_block and link.block else link.id)

    def within(self, subject: Term, query: str) -> Term:
        sql = self._for_any_item(subject, lambda item: f"{item.sql} COLLATE nocase IN ({query})")
        return Term(f"({sql})", "bool", condition=_id_test(subject, "within", query))

    def _may_mean_id(self, term: Term) -> bool:
        return _is_page_id(term) or bool(term.use and term.origin and fold(term.origin.name) == "id")

    def _page_id(self, term: Term) -> Term:
        if not term.use or _is_page_id(term):
            return term
        sql = f"{term.use.alias}.{term.use.stored.column(PAGE_ID)}"
        return Term(sql, "text", origin=PAGE_ID, use=term.use, position=term.position)

    def _options_named(self, field: Field, name: str) -> list[str]:
        if option := field.option_named(name):
            return [option]
        if group := best_name(name, field.groups):
            return field.groups[group]
        self._program.misspelt.append(field.no_such_option(name))
        return []

    def _check_spelling(self, subject: Term, text: str, glob: str) -> None:
        if choices := subject.choices:
            possible = (*choices.field.options, *choices.fallbacks)
            if not any(fnmatchcase(choice.lower(), glob) for choice in possible):
                self._program.misspelt.append(choices.field.no_such_option(text))

    def _fitted(self, subject: Term, value: Value) -> Value:
        """The constant as a value of the subject's type."""
        if value is None:
            return None
        text = cell_text(value).strip()
        if subject.kind == "date" and (moment := relative_moment(text, self._now)):
            return moment_text(moment)
        fitted: Value = value
        if subject.kind == "date":
            is_iso = instant(text) is not None or is_period(text)
            fitted, wanted = text if is_iso else read_date(_called(subject), text), "a date"
        elif subject.kind == "number" and isinstance(value, str):
            percent = subject.origin is not None and subject.origin.is_percent
            fitted, wanted = read_number(_called(subject), text, percent=percent), "a number"
        elif subject.kind == "serial":
            fitted, wanted = parse_number(re.sub(r"^.+-", "", text)), "a numbered id"
            prefix = subject.origin.config.get("prefix") if subject.origin else None
            fitted = fitted if fold(text.rpartition("-")[0]) in ("", fold(prefix or "")) else None
        elif subject.kind == "bool":
            truth = read_truth(text)
            fitted, wanted = None if truth is None else int(truth), "true or false"
        elif subject.kind == "text":
            return cell_text(value)
        if fitted is None:
            hint = " Write '2027-03-04', today() or date('now','-7 days')." if subject.kind == "date" else ""
            raise InvalidInput(f'{_called(subject)} is {wanted}, and "{shorten(text)}" is not.{hint}')
        return fitted

    def _key(self, term: Term) -> str:
        return f"_serial({term.sql})" if term.kind == "serial" else term.sql

    def _for_any_item(self, term: Term, test: Callable[[Term], str]) -> str:
        if not term.is_list:
            return test(term)
        alias = f"item{next(self._aliases)}"
        item = replace(term, sql=f"{alias}.value", is_list=False)
        return f"EXISTS (SELECT 1 FROM json_each(_items({term.sql})) {alias} WHERE {test(item)})"

    def _ordered(self, left: Term, operator: str, right: Term) -> str:
        def test(one: Term) -> str:
            kinds = (one.kind, right.kind)
            if "date" in kinds:
                return f"_compare_dates({one.sql}, {right.sql}) {operator} 0"
            if "any" in kinds and (right.is_constant or operator != "="):
                return f"_compare({one.sql}, {right.sql}) {operator} 0"
            if "text" in kinds and "serial" in kinds:
                return f"{one.sql} {operator} {right.sql} COLLATE nocase"
            exact = one.holds_ids or _is_page_id(one) or one.is_collated or right.is_collated
            collation = "" if exact else " COLLATE nocase"
            return f"{self._key(one)} {operator} {self._key(right)}{collation}"

        return self._for_any_item(left, test)

    def _between_columns(self, left: Term, operator: str, right: Term) -> Term:
        if right.is_list and not left.is_list:
            left, operator, right = right, MIRRORED[operator], left
        left, right = self.alike(left, right) if operator == "=" else (self.labelled(left), self.labelled(right))
        if right.is_list:
            sql = self._for_any_item(right, lambda item: self._ordered(left, operator, item))
        elif left.is_list and operator == "=" and left.kind == "text":
            sql = self._holds(left, right)
        else:
            sql = self._ordered(left, operator, right)
        joins = (_id_test(left, "joins", right), _id_test(right, "joins", left))
        return Term(f"({sql})", "bool", condition=Group("and", joins) if operator == "=" and any(joins) else None)

    def alike(self, left: Term, right: Term) -> tuple[Term, Term]:
        """Both as ids where they stand for the same sort of thing, else both as names."""
        for swapped, (holder, other) in enumerate(((left, right), (right, left))):
            if _is_page_id(holder) and other.origin and _is_plain_text(other):
                other = self._as_id_for(holder, other)
                return (other, holder) if swapped else (holder, other)
            if not (holder.holds_ids and holder.origin):
                continue
            is_target = other.use and other.origin and other.use.stored.schema.id == holder.origin.target
            if is_target and other.origin and (other.origin.type == "title" or self._may_mean_id(other)):
                other = self._page_id(other)
            if _is_page_id(other) or (other.holds_ids and other.origin and other.origin.target == holder.origin.target):
                return (other, holder) if swapped else (holder, other)
        return self.labelled(left), self.labelled(right)

    def _as_id_for(self, holder: Term, text: Term) -> Term:
        """A row's own title or path stands for the row. Any other text counts where it is an id or a URL."""
        assert holder.origin and text.origin
        if names_a_page(holder.origin) and is_a_page_name(text.origin):
            if text.use and (text.origin.type == "title" or text.origin == PATH):
                return self._page_id(text)
            self._program.misspelt.append(
                f"{holder.origin.name} holds ids, and {text.origin.name} does not. Compare it with that page's id."
            )
        if text.use:
            text.use.stored.read_as_ids.add(text.origin)
        elif text.position in self._program.derived:  # it can have no index, so every pair of rows would be tried
            return text
        return replace(text, sql=id_in(text.sql), is_collated=True)

    def _holds(self, holder: Term, item: Term) -> str:
        """Written so that SQLite can find the later table's rows from the earlier one's through an index."""
        if holder.use and holder.origin and holder.position > item.position:
            holder.use.stored.linked.add(holder.origin)
            links = holder.use.stored.links(holder.origin)
            return f"{holder.use.alias}.rowid IN (SELECT holder FROM {links} WHERE item = {item.sql})"
        if item.use and item.origin:
            item.use.stored.indexed.add(item.origin)
        collation = "" if holder.holds_ids else " COLLATE nocase"
        return f"{item.sql}{collation} IN (SELECT value FROM json_each(_items({holder.sql})))"

    def contains(self, subject: Term, part: Term) -> Term:
        """Membership in a list, or a part of a text."""
        if subject.is_list or subject.holds_ids:
            return self.compare(subject, "=", part)
        _refuse_part_of_an_id(subject)
        sql = f"instr(lower({subject.sql}), lower({self.labelled(part).sql})) > 0"
        if not part.is_constant:
            return Term(f"({sql})", "bool")
        text = cell_text(self.value_of(part))
        if options := _options_of(subject):
            return self._matching(subject, options, text, lambda option: text.lower() in option.lower())
        self._check_spelling(subject, text, _glob(f"%{text}%"))
        return _test(sql, subject, "contains", [text])

    def like(self, subject: Term, pattern: Term, escape: Term | None) -> Term:
        _refuse_part_of_an_id(subject)
        escaping = f" ESCAPE {escape.sql}" if escape else ""
        sql = self._for_any_item(
            self.labelled(subject),
            lambda item: f"lower({item.sql}) LIKE lower({self.labelled(pattern).sql}){escaping}",
        )
        if escape or not pattern.is_constant:
            return Term(f"({sql})", "bool")
        text = cell_text(self.value_of(pattern))
        glob = _glob(text)
        if options := _options_of(subject):
            return self._matching(subject, options, text, lambda option: fnmatchcase(option.lower(), glob))
        self._check_spelling(subject, text, glob)
        return _test(sql, subject, "contains", [max(re.split("[%_]", text), key=len)])

    def regexp(self, subject: Term, pattern: Term, flags: Term | None = None) -> Term:
        """Like other tests of text it ignores case, unless COLLATE or its own flags say otherwise."""
        _refuse_part_of_an_id(subject)
        flags = flags or literal("" if subject.is_collated or pattern.is_collated else "i")
        arguments = f"{self.labelled(pattern).sql}, {flags.sql}"
        if pattern.is_constant and flags.is_constant:
            self._evaluate(f"_regexp('', {arguments})")  # a faulty pattern is refused before any row is read
        sql = self._for_any_item(self.labelled(subject), lambda item: f"_regexp({item.sql}, {arguments})")
        return Term(f"({sql})", "bool")

    def _matching(self, subject: Term, field: Field, pattern: str, matches: Callable[[str], bool]) -> Term:
        found = list(filter(matches, field.options))
        if not found:
            self._program.misspelt.append(field.no_such_option(pattern))
        elif len(found) > 1 and field.is_list:
            self._program.notes.append(f"{field.name} LIKE '{shorten(pattern)}' matched {listing(found)}.")
        return self._among(subject, found)
