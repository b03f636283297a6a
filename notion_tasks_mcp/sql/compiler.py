"""Translating a whole query: its tables, joins, grouping and order."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import count

from sqlglot import exp

from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.errors import InvalidInput, shorten
from notion_tasks_mcp.properties.property_types import TypeName
from notion_tasks_mcp.properties.schema import CREATED, PAGE_ID, Field, Schema, best_name
from notion_tasks_mcp.sql.assigning import as_written, list_changes, reads_column
from notion_tasks_mcp.sql.calls import Calls, common_kind
from notion_tasks_mcp.sql.comparisons import Comparisons, joined
from notion_tasks_mcp.sql.engine import Engine
from notion_tasks_mcp.sql.expressions import Expressions, unsupported, window_name
from notion_tasks_mcp.sql.limits import MAX_COMPILED_CHARS
from notion_tasks_mcp.sql.parsing import parse_query, source_text, table_name
from notion_tasks_mcp.sql.program import Assignment, Destination, Listing, Program, Stored, Term, Use
from notion_tasks_mcp.sql.scope import Relation, Scope

Columns = list[tuple[str, Term]]

_CLAUSES = {"expressions", "distinct", "from_", "joins", "where", "group", "having", "windows", "order", "limit"}
_CLAUSES |= {"offset", "with_"}
_SET_OPERATIONS: dict[type, str] = {exp.Union: "UNION", exp.Intersect: "INTERSECT", exp.Except: "EXCEPT"}
_ITEM_TABLES = ("json_each", "unnest", "each", "explode")
_MAX_LIMIT = 2**62


def compile_query(
    sql: str,
    schemas: Mapping[str, Schema],
    default: Schema | None,
    now: datetime,
    destination: Destination | None = None,
) -> Program:
    """`schemas` are by the names that the query uses; `default` serves where it has no FROM."""
    every = [*schemas.values(), *filter(None, [default])]
    tree = parse_query(sql, [field.name for schema in every for field in schema.fields])
    program = Program()
    with closing(Engine(program, {})) as engine:
        calls = Calls(Comparisons(program, now, engine.evaluate), now)
        compiler = _Compiler(schemas, default, program, calls, destination)
        program.sql, program.columns = compiler.query(tree, Scope(), outermost=True)
        if len(program.sql) > MAX_COMPILED_CHARS:
            raise InvalidInput("The SQL is too long once its aliases are written out. Use fewer that build on others.")
        engine.check()
    if program.listing and sum(len(stored.uses) for stored in program.tables.values()) > 1:
        program.listing = None
    return program


@dataclass
class _Select:
    """One SELECT while it is being compiled."""

    node: exp.Select
    scope: Scope
    expressions: Expressions
    tables: str = ""
    where: str = "1"
    filtered: tuple[Use, ...] = ()
    """The tables that no outer join pads with NULLs, so that WHERE can be applied to them beforehand."""


class _Compiler:
    def __init__(
        self,
        schemas: Mapping[str, Schema],
        default: Schema | None,
        program: Program,
        calls: Calls,
        destination: Destination | None,
    ) -> None:
        self._destination = destination
        self._schemas = schemas
        self._default = default
        self._program = program
        self._compare = calls.comparisons
        self._calls = calls
        self._numbers = count()
        self._recursive_unions: list[exp.Expr] = []

    def query(self, node: exp.Expr, outer: Scope, outermost: bool = False) -> tuple[str, Columns]:
        """In the SQL, the columns are called c0, c1 and so on."""
        while isinstance(node, exp.Subquery | exp.Paren):
            node = node.this
        scope = Scope(outer)
        prefix = self._with(node.args["with_"], scope) if node.args.get("with_") else ""
        if isinstance(node, exp.SetOperation):
            sql, columns = self._set_operation(node, scope)
        elif isinstance(node, exp.Select):
            sql, columns = self._select(node, scope, outermost)
        elif isinstance(node, exp.Values):
            sql, columns = self._values(node, scope)
        else:
            raise unsupported(node)
        return prefix + sql, columns

    def _expressions(self, scope: Scope) -> Expressions:
        return Expressions(scope, self._compare, self._calls, self.query)

    def _with(self, node: exp.With, scope: Scope) -> str:
        parts = []
        for cte in node.expressions:
            name, body = f"with{next(self._numbers)}", cte.this
            renamed = cte.alias_column_names
            second_half_reads = body.expression.find_all(exp.Table) if isinstance(body, exp.Union) else ()
            is_recursive = any(fold(table_name(table)) == fold(cte.alias) for table in second_half_reads)
            if is_recursive:
                self._recursive_unions.append(body)
                first, columns = self.query(body.this, scope)
                scope.defined[fold(cte.alias)] = (name, _renamed(columns, renamed))
                step, _ = self.query(body.expression, scope)
                joint = "UNION" if body.args.get("distinct") else "UNION ALL"
                sql = f"{first} {joint} {step}{self._limit(body)[0]}"
            else:
                sql, columns = self.query(body, scope)
                scope.defined[fold(cte.alias)] = (name, _renamed(columns, renamed))
            parts.append(f"{name} AS ({sql})")
        self._program.definitions += parts
        return f"WITH RECURSIVE {', '.join(parts)} "

    def _set_operation(self, node: exp.SetOperation, scope: Scope) -> tuple[str, Columns]:
        sides = [self.query(side, scope) for side in (node.this, node.expression)]
        if len(sides[0][1]) != len(sides[1][1]):
            raise InvalidInput(f"Both sides of {_SET_OPERATIONS[type(node)]} must give the same number of columns.")
        left, right = ([self._compare.labelled(term) for _, term in _through("side", columns)] for _, columns in sides)
        selects = [
            f"SELECT {_listed(terms)} FROM ({side[0]}) side" for terms, side in zip((left, right), sides, strict=True)
        ]
        joint = _SET_OPERATIONS[type(node)] + ("" if node.args.get("distinct") else " ALL")
        merged = [
            (name, Term("", common_kind([one, other]), one.is_list and other.is_list))
            for (name, _), one, other in zip(sides[0][1], left, right, strict=True)
        ]
        columns = _through("both_sides", merged)
        scope.relations.append(Relation("", next(self._numbers), columns=columns))
        order = self._order(node, self._expressions(scope), columns)
        sql = f"SELECT * FROM ({f' {joint} '.join(selects)}) both_sides"
        return sql + (f" ORDER BY {', '.join(order)}" if order else "") + self._limit(node)[0], columns

    def _values(self, node: exp.Values, scope: Scope) -> tuple[str, Columns]:
        expressions, is_written = self._expressions(scope), self._destination is not None
        rows = [
            [self._compare.labelled(expressions.output(cell, "", is_written=is_written)) for cell in row.expressions]
            for row in node.expressions
        ]
        if len({len(row) for row in rows}) != 1:
            raise InvalidInput("Every row of VALUES must have the same number of values.")
        kinds = [common_kind(list(cells)) for cells in zip(*rows, strict=True)]
        columns = [(f"column{number}", Term(f"column{number}", kind)) for number, kind in enumerate(kinds, 1)]
        listed = ", ".join(f"({', '.join(cell.sql for cell in row)})" for row in rows)
        return f"SELECT {_listed([term for _, term in columns])} FROM (VALUES {listed})", columns

    def _select(self, node: exp.Select, scope: Scope, outermost: bool) -> tuple[str, Columns]:
        distinct = node.args.get("distinct")
        has_other_clauses = any(value and key not in _CLAUSES for key, value in node.args.items())
        if has_other_clauses or (distinct and distinct.args.get("on")):
            raise unsupported(node)
        select = _Select(node, scope, expressions := self._expressions(scope))
        self._from(select, outermost)
        self._name_items(select)
        destination = self._destination if outermost else None
        if destination and destination.has_ids:
            columns = self._assignments(select, destination.fields)
        else:
            columns = self._projection(select, destination.fields if destination else ())
        if where := node.args.get("where"):
            per_item, scope.per_item = scope.per_item, {}
            test = expressions.condition(where.this)
            scope.per_item, select.where = per_item, test.sql
            for use in select.filtered:
                use.require(test)
        tail, groups = self._grouping(select, columns)
        order = self._order(node, expressions, columns)
        uses = [relation.use for relation in scope.relations if relation.use]
        are_pages = bool(uses) and not (groups or distinct or scope.aggregates)
        limit, row_limit, offset = self._limit(node)
        terms = [term for _, term in columns]
        self._program.shows_rows |= are_pages or scope.lists_values or scope.has_windows
        is_half_of_a_recursion = any(node.parent is union for union in self._recursive_unions)
        if are_pages and not is_half_of_a_recursion:  # where SQLite allows no ORDER BY
            newest_first = self._first_key(select, columns) == (CREATED.type, True)
            order += [f"{use.alias}.rowid{' DESC' if newest_first else ''}" for use in uses]
        order += [expressions.sort_key(group) + " NULLS LAST" for group in groups]
        if outermost and are_pages and len(scope.relations) == 1 and uses[0].stored.schema.rows_are_pages:
            self._program.pages_of = uses[0]
            self._program.listing = self._listing(select, columns, row_limit, offset)
            terms.append(scope.relations[0].term(PAGE_ID))
        sql = f"SELECT {'DISTINCT ' if distinct else ''}{_listed(terms)}{select.tables} WHERE {select.where}{tail}"
        return sql + (f" ORDER BY {', '.join(order)}" if order else "") + limit, columns

    def _from(self, select: _Select, outermost: bool) -> None:
        scope, node = select.scope, select.node
        if first := node.args.get("from_"):
            select.tables = f" FROM {self._table(first.this, select)}"
        elif self._default and outermost:
            select.tables = f" FROM {self._source(self._default, self._default.title, scope)}"
        select.filtered = tuple(relation.use for relation in scope.relations if relation.use)
        for join in node.args.get("joins") or ():
            if join.method or join.kind not in ("", "INNER", "OUTER", "CROSS") or not select.tables:
                raise unsupported(join)
            earlier = Scope(relations=list(scope.relations))
            table = self._table(join.this, select)
            added = scope.relations[-1]
            tests = [select.expressions.condition(join.args["on"])] if join.args.get("on") else []
            tests += [self._using(key.name, earlier, added) for key in join.args.get("using") or ()]
            test = joined("and", tests)
            select.tables += f" {join.side} JOIN {table} ON {test.sql}"
            if join.side in ("RIGHT", "FULL"):
                select.filtered = ()
            elif added.use:
                added.use.require(test)
                select.filtered += () if join.side else (added.use,)

    def _using(self, name: str, earlier: Scope, added: Relation) -> Term:
        left, right = earlier.find(name), added.find(name)
        if not (left and right):
            raise InvalidInput(f'USING needs "{shorten(name)}" in both tables.')
        added.merged.add(fold(name))
        return self._compare.compare(left, "=", right)

    def _table(self, node: exp.Expr, select: _Select) -> str:
        scope = select.scope
        listed = _list_in(node.this if isinstance(node, exp.Table) else node)
        if listed is not None:
            sql, item = self._items(select.expressions.term(listed))
            names = ["value", *filter(None, [*node.alias_column_names, node.alias])]
            columns = [(name, item) for name in dict.fromkeys(names)]
            scope.relations.append(Relation(node.alias or "json_each", next(self._numbers), columns=columns))
            return sql
        if isinstance(node, exp.Subquery | exp.Values):
            sql, columns = self.query(node, Scope(scope.outer, defined=scope.defined))
            return self._derived(f"({sql})", node.alias, _renamed(columns, node.alias_column_names), scope)
        if not isinstance(node, exp.Table) or isinstance(node.this, exp.Func) or node.args.get("joins"):
            raise unsupported(node)
        name = table_name(node)
        for each in scope.chain():
            if defined := each.defined.get(fold(name)):
                return self._derived(defined[0], node.alias_or_name, defined[1], scope)
        if name not in self._schemas:
            raise InvalidInput(f'No table "{shorten(name)}". Name a database by its "Title" or id.')
        return self._source(self._schemas[name], node.alias_or_name, scope)

    def _source(self, schema: Schema, name: str, scope: Scope) -> str:
        tables = self._program.tables
        stored = tables.setdefault(schema.key, Stored(schema, f"table{len(tables)}", [PAGE_ID]))
        position = next(self._numbers)
        stored.uses.append(use := Use(stored, f"t{position}"))
        scope.relations.append(Relation(name, position, use))
        return f"{stored.name} {use.alias}"

    def _derived(self, sql: str, name: str, columns: Columns, scope: Scope) -> str:
        position = next(self._numbers)
        scope.relations.append(Relation(name, position, columns=_through(f"t{position}", columns)))
        self._program.derived[position] = f"{sql} t{position}"
        return self._program.derived[position]

    def _items(self, listed: Term) -> tuple[str, Term]:
        """A table with a row for each item of a list, and the item."""
        alias = f"items{next(self._numbers)}"
        array = f"_items({listed.sql})" if listed.is_list else f"json_array({listed.sql})"
        if listed.is_constant:
            array, listed = listed.sql, Term("")
        return f"json_each({array}) {alias}", replace(listed, sql=f"{alias}.value", is_list=False, use=None)

    def _name_items(self, select: _Select) -> None:
        """Makes GROUP BY a list, DISTINCT of one, and unnest() in the select list work item by item."""
        node, scope = select.node, select.scope
        outputs = [output.unalias() for output in node.expressions]
        keys = [_output_meant(key, node) for key in node.args["group"].expressions] if node.args.get("group") else []
        unnested = [listed for output in outputs if (listed := _list_in(output)) is not None]
        for key in [*keys, *unnested, *(outputs if node.args.get("distinct") and len(outputs) == 1 else ())]:
            if isinstance(key, exp.Anonymous) and key.name.lower() in ("coalesce", "ifnull") and key.expressions:
                key = key.expressions[0]
            term = scope.find(key.name, key.table) if isinstance(key, exp.Column) and not key.is_star else None
            if term and term.is_list and term.sql not in scope.per_item:
                table, scope.per_item[term.sql] = self._items(term)
                select.tables += f" {'LEFT' if key in keys or not unnested else ''} JOIN {table}"
                scope.aggregates = True
                if term.origin and keys:
                    self._program.grouped_lists.append(term.origin)

    def _assignments(self, select: _Select, fields: tuple[Field, ...]) -> Columns:
        """The columns of an UPDATE or a DELETE: the row's id, and then the new values.

        They have no names, so that ORDER BY means the old values.
        """
        scope, target = select.scope, select.scope.relations[0]
        if not target.use:
            raise InvalidInput(f'"{shorten(target.name)}" is defined by WITH, so its rows cannot be changed.')
        columns = [("", target.term(PAGE_ID))]
        for field, value in zip(fields, select.node.expressions[1:], strict=True):
            for sign, node in list_changes(field, value):
                term = as_written(select.expressions.output(node, field.name, is_written=True), field, self._compare)
                columns.append(("", term))
                self._program.assignments.append(
                    Assignment(field, sign, not term.is_constant, reads_column(node, field))
                )
        if scope.aggregates:
            raise InvalidInput('SET takes an aggregate only in a subquery, as in (select max(Rank) from "Tasks").')
        self._program.reads_other_rows = self._uses_of(target.use) > 1 or scope.has_windows
        return columns

    def _uses_of(self, use: Use) -> int:
        tables = self._program.tables.values()
        return sum(len(stored.uses) for stored in tables if stored.schema.id == use.stored.schema.id)

    def _projection(self, select: _Select, written_to: tuple[Field, ...]) -> Columns:
        scope, columns = select.scope, []
        for output in select.node.expressions:
            if isinstance(output, exp.Star) or (isinstance(output, exp.Column) and output.is_star):
                if any(option for star in output.find_all(exp.Star) for option in star.args.values()):
                    raise unsupported(output)
                relations = [scope.relation(output.text("table"))] if output.text("table") else scope.relations
                columns += [column for relation in relations for column in relation.everything()]
                continue
            node = output.unalias()
            node = _list_in(node) or node
            term = select.expressions.output(node, output.alias, is_written=bool(written_to))
            if output.alias:
                scope.aliases[fold(output.alias)] = term
            columns.append((output.alias or _header(node, term), term))
        if not columns:
            raise InvalidInput('The query selects nothing. Write it as in select * from "Tasks".')
        if len(written_to) != len(columns):
            return columns
        pairs = zip(columns, written_to, strict=True)
        return [(name, as_written(term, field, self._compare)) for (name, term), field in pairs]

    def _grouping(self, select: _Select, columns: Columns) -> tuple[str, list[Term]]:
        node, expressions, sql, groups = select.node, select.expressions, "", []
        if group := node.args.get("group"):
            if not group.expressions:
                raise unsupported(group)
            groups = [_numbered(key, columns) or expressions.term(_list_in(key) or key) for key in group.expressions]
            keys = (f"coalesce({key.sql}, NULL){'' if key.holds_ids else ' COLLATE nocase'}" for key in groups)
            sql = f" GROUP BY {', '.join(keys)}"
        if having := node.args.get("having"):
            sql += f" HAVING {expressions.condition(having.this).sql}"
        if windows := node.args.get("windows"):
            named = (f"{window_name(each.name)} AS ({expressions.window(each)})" for each in windows)
            sql += f" WINDOW {', '.join(named)}"
        return sql, groups

    def _order(self, node: exp.Expr, expressions: Expressions, columns: Columns) -> list[str]:
        keys = node.args["order"].expressions if node.args.get("order") else ()
        return [expressions.ordering(key, _output(key.this, columns)) for key in keys]

    def _first_key(self, select: _Select, columns: Columns) -> tuple[TypeName, bool] | None:
        """The type of the property that the rows are first sorted by, and whether descending."""
        term = self._first_term(select, columns)
        descending = bool(term and select.node.args["order"].expressions[0].args.get("desc"))
        return (term.origin.type, descending) if term and term.use and term.origin else None

    def _first_term(self, select: _Select, columns: Columns) -> Term | None:
        key = select.node.args["order"].expressions[0].this if select.node.args.get("order") else None
        return key and (
            _output(key, columns) or (select.expressions.term(key) if isinstance(key, exp.Column) else None)
        )

    def _listing(self, select: _Select, columns: Columns, limit: int | None, offset: int) -> Listing | None:
        use, key = select.scope.relations[0].use, self._first_term(select, columns)
        order = select.node.args.get("order")
        if not use or select.scope.has_windows or select.node.args.get("with_"):
            return None
        if order and not (key and key.use and not order.expressions[0].args.get("nulls_first")):
            return None
        sort_key = select.expressions.sort_key(key) if key else "NULL"
        listing = Listing.of(use, [term for _, term in columns], select.where, sort_key)
        descending = bool(order and order.expressions[0].args.get("desc"))
        return replace(listing, limit=limit, offset=offset, order=key.origin if key else None, descending=descending)

    def _limit(self, node: exp.Expr) -> tuple[str, int | None, int]:
        """The clause, the limit and the offset."""
        numbers = []
        for clause in (node.args.get("limit"), node.args.get("offset")):
            given = clause and (clause.args.get("expression") or clause.args.get("count"))
            term = self._expressions(Scope()).term(given) if given else None
            value = self._compare.value_of(term) if term and term.is_constant else None
            if clause and not isinstance(value, int):
                raise InvalidInput("LIMIT and OFFSET take whole numbers.")
            numbers.append(min(value, _MAX_LIMIT) if isinstance(value, int) and value >= 0 else None)
        limit, offset = numbers[0], numbers[1] or 0
        sql = f" LIMIT {-1 if limit is None else limit} OFFSET {offset}" if offset or limit is not None else ""
        return sql, limit, offset


def _listed(terms: list[Term]) -> str:
    return ", ".join(f"{term.sql} AS c{index}" for index, term in enumerate(terms))


def _through(alias: str, columns: Columns) -> Columns:
    """A subquery's columns as seen from outside it."""
    return [
        (name, Term(f"{alias}.c{index}", term.kind, term.is_list, term.holds_ids, term.origin))
        for index, (name, term) in enumerate(columns)
    ]


def _renamed(columns: Columns, names: list[str]) -> Columns:
    return [(names[index] if index < len(names) else name, term) for index, (name, term) in enumerate(columns)]


def _header(node: exp.Expr, term: Term) -> str:
    if not isinstance(node, exp.Column):
        return shorten(source_text(node), 80)
    return term.origin.name if term.origin and best_name(node.name, [term.origin.name]) else node.name


def _list_in(node: exp.Expr) -> exp.Expr | None:
    """The argument of json_each() or unnest()."""
    is_call = isinstance(node, exp.Unnest) or (isinstance(node, exp.Anonymous) and node.name.lower() in _ITEM_TABLES)
    return node.expressions[0] if is_call and len(node.expressions) == 1 else None


def _numbered(key: exp.Expr, columns: Columns) -> Term | None:
    if not (isinstance(key, exp.Literal) and key.is_int):
        return None
    if not 1 <= int(key.name) <= len(columns):
        raise InvalidInput(f"There is no column number {shorten(key.name)}; the query selects {len(columns)}.")
    return columns[int(key.name) - 1][1]


def _output(key: exp.Expr, columns: Columns) -> Term | None:
    """The selected column that a key of ORDER BY names, by number or by name."""
    if isinstance(key, exp.Column) and not key.table:
        return next((term for name, term in columns if fold(name) == fold(key.name)), None)
    return _numbered(key, columns)


def _output_meant(key: exp.Expr, select: exp.Select) -> exp.Expr:
    """The selected expression that a key of GROUP BY stands for, or the key itself."""
    for number, output in enumerate(select.expressions, 1):
        by_number = isinstance(key, exp.Literal) and key.is_int and int(key.name) == number
        if by_number or (isinstance(key, exp.Column) and not key.table and fold(output.alias) == fold(key.name)):
            meant: exp.Expr = output.unalias()
            return meant
    return key
