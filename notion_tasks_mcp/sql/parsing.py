"""From a caller's SQL to a syntax tree, forgiving the ways in which models stray from SQLite's grammar."""

import json
import logging
import re
from collections.abc import Collection, Sequence
from typing import Any, ClassVar

from sqlglot import exp
from sqlglot.dialects.sqlite import SQLite
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.parsers.sqlite import SQLiteParser
from sqlglot.tokenizer_core import Token, TokenType

from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.errors import InvalidInput, shorten
from notion_tasks_mcp.ids import ANY_ID
from notion_tasks_mcp.sql.clauses import with_keyword
from notion_tasks_mcp.sql.limits import check_sql_length
from notion_tasks_mcp.sql.workspace_tables import workspace_table

MAX_DEPTH = 30
MAX_WORDS_IN_A_NAME = 6
LONGEST_REPEATED = 250

QUOTED = (TokenType.STRING, TokenType.IDENTIFIER)
_ENDS_AN_OPERAND = (*QUOTED, TokenType.VAR, TokenType.R_PAREN)
_STARTS_A_QUERY = (TokenType.SELECT, TokenType.WITH, TokenType.FROM)
_WRITES = (TokenType.UPDATE, TokenType.INSERT, TokenType.DELETE)
DEPTH_CHANGE = {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}
_BEFORE_A_COLUMN = {"select", "where", "and", "or", "not", "on", "order by", "group by", "distinct", "(", ",", "."}
_AFTER_A_COLUMN = {
    *("=", "==", "!=", "<>", "<", "<=", ">", ">=", ",", ")", "", "from", "is", "in", "like", "ilike", "between"),
    *("contains", "as", "asc", "desc", "limit", "order by"),
}
_CLAUSE_WORDS = {"and", "or", "not", "is", "in", "as", "from", "select", "where", "null", "on", "like"}
_BARE_DAY = re.compile(r"\d{4}-\d\d-\d\d(?![\w.])")
_AWKWARD_TABLE = re.compile(
    rf"""('(?:[^']|'')*'|"[^"]*")|\b((?:from|join|update|into)\s+)({ANY_ID.pattern}|table|database)\b""", re.IGNORECASE
)

# sqlglot logs a warning for whatever it cannot parse; the caller gets an error instead.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())


class _Parser(SQLiteParser):
    """Keeps function calls as they were written, where sqlglot would translate them.

    It overrides two private methods, which is why pyproject.toml allows only the releases that have been tested.
    """

    FUNCTIONS: ClassVar[dict[str, Any]] = {}
    FUNCTION_PARSERS: ClassVar[dict[str, Any]] = {
        name: SQLiteParser.FUNCTION_PARSERS[name] for name in ("CAST", "EXTRACT")
    }
    NO_PAREN_FUNCTION_PARSERS: ClassVar[dict[str, Any]] = {
        name: SQLiteParser.NO_PAREN_FUNCTION_PARSERS[name] for name in ("ANY", "CASE")
    }

    def __init__(self, steps: int) -> None:
        super().__init__(dialect=_NotionSql())
        self._steps_left = steps

    def _advance(self, times: int = 1) -> None:
        # sqlglot backtracks, which takes exponential time on some nestings and on a run of joins with no ON.
        self._steps_left -= 1
        if self._steps_left < 0:
            raise RecursionError
        super()._advance(times)

    def _parse_expression(self) -> exp.Expr | None:
        first, node = self._curr, super()._parse_expression()
        if node and first and self._prev:
            node.meta["source"] = self.sql[first.start : self._prev.end + 1]
        return node


class _NotionSql(SQLite):
    NULL_ORDERING = "nulls_are_last"


def table_names(sql: str) -> list[str]:
    """The tables that a query reads, other than those that it defines. An empty name stands for a missing FROM."""
    try:
        tree = parse_query(sql, ())
    except InvalidInput:  # it may parse once the tables' column names are known
        tokens = tokens_of(with_tables_quoted(sql))
        after = [i + 1 for i in range(len(tokens) - 1) if tokens[i].text.lower() in ("from", "join")]
        if not tokens or tokens[0].token_type != TokenType.SELECT:
            raise
        names = [_name_at(tokens, index) for index in after if tokens[index].token_type in (*QUOTED, TokenType.VAR)]
        words = [_word(tokens, index) for index in range(len(tokens))]
        has_from = "from" in words[: words.index("where") if "where" in words else None]
        return list(dict.fromkeys(names if has_from else ["", *names]))
    defined = {fold(cte.alias) for cte in tree.find_all(exp.CTE)}
    tables = [table for table in tree.find_all(exp.Table) if not isinstance(table.this, exp.Func)]
    names = [table_name(table) for table in tables if fold(table_name(table)) not in defined or _defines_itself(table)]
    return list(dict.fromkeys(["", *names] if isinstance(tree, exp.Select) and not tree.args.get("from_") else names))


def table_name(table: exp.Table) -> str:
    """What stands before a dot is ignored, as `main.` would be, unless it makes the name of a `notion.` table."""
    ours = workspace_table(f"{table.db}.{table.name}")
    return ours.id if ours else table.name


def _name_at(tokens: list[Token], index: int) -> str:
    ours = workspace_table("".join(token.text for token in tokens[index : index + 3]))
    return ours.id if ours else tokens[index].text


def _defines_itself(table: exp.Table) -> bool:
    """As in `with Tasks as (select * from Tasks)`, which can only mean the database."""
    cte = table.find_ancestor(exp.CTE)
    return bool(cte and fold(cte.alias) == fold(table.name) and not isinstance(cte.this, exp.SetOperation))


def parse_query(sql: str, columns: Collection[str]) -> exp.Query:
    """`columns` are the names that may have been left unquoted despite spaces or being keywords."""
    sql = with_tables_quoted(sql)
    tokens = tokens_of(sql)
    if not tokens or tokens[0].token_type not in _STARTS_A_QUERY:
        raise _only_reads(sql, tokens)
    names = {fold(name) for name in columns}
    tokens = _with_days_quoted(_with_names_joined(_with_contains(tokens), names, sql), sql)
    try:
        return _parse(tokens, sql)
    except InvalidInput:
        return _parse(_with_keywords_quoted(tokens, names), sql)


def clause_as_query(where: str | None, columns: str, sort: str | None) -> str:
    """The query that a `where` stands for. It has no FROM, so it reads the database that was named beside it."""
    clause = with_keyword(where)
    if sort:
        tokens = tokens_of(clause)
        if any(token.token_type == TokenType.ORDER_BY for token in tokens):
            raise InvalidInput("Give the order once: as sort, or as ORDER BY.")
        ends_in_limit = len(tokens) > 1 and tokens[-2].token_type == TokenType.LIMIT
        cut = tokens[-2].start if ends_in_limit else len(clause)
        clause = f"{clause[:cut]}\norder by {sort} {clause[cut:]}"
    return f"select {columns} {clause}"


def source_text(node: exp.Expr) -> str:
    """A selected column as the caller wrote it, or any other expression as sqlglot writes it."""
    return node.meta.get("source") or node.sql(_NotionSql, normalize_functions=False, comments=False)


def with_tables_quoted(sql: str) -> str:
    return _AWKWARD_TABLE.sub(lambda found: found[1] or f'{found[2]}"{found[3]}"', sql)


def tokens_of(sql: str) -> list[Token]:
    check_sql_length(len(sql))
    if re.search("[\0\ud800-\udfff]", sql):
        raise InvalidInput("The SQL holds a null character or half of a surrogate pair.")
    try:
        tokens = _NotionSql().tokenize(sql)
    except SqlglotError:
        raise InvalidInput("The SQL has an unclosed quote. Write an apostrophe in text twice: 'it''s'.") from None
    depth = 0
    for token in tokens:
        depth += DEPTH_CHANGE.get(token.token_type, 0)
        if depth > MAX_DEPTH:
            raise InvalidInput(f"The SQL nests parentheses more than {MAX_DEPTH} deep.")
    return tokens


def _parse(tokens: list[Token], sql: str) -> exp.Query:
    try:
        trees = [tree for tree in _Parser(steps=10_000 + 10 * len(tokens)).parse(tokens, sql) if tree]
    except (SqlglotError, ValueError, TypeError, AttributeError, IndexError, RecursionError) as error:
        if isinstance(error.__cause__ or error, RecursionError):
            raise InvalidInput("The SQL is nested too deeply, or has too many joins without ON.") from None
        place = error.errors[0] if isinstance(error, ParseError) and error.errors else {}
        near = shorten(f"{(place.get('start_context') or '')[-25:]}{place.get('highlight') or ''}")
        raise InvalidInput(
            f"SQL syntax error{f' at the end of: {near}' if near else ''}. Put text in 'single quotes' and names "
            """in "double quotes", as in "Due date" < today() and Status != 'Done'."""
        ) from None
    trees = [tree for tree in trees if not isinstance(tree, exp.Semicolon)]
    if len(trees) != 1 or not isinstance(trees[0], exp.Query):
        raise _only_reads(sql, tokens)
    return trees[0]


def _only_reads(sql: str, tokens: list[Token]) -> InvalidInput:
    if not any(token.token_type in _WRITES for token in tokens):
        return InvalidInput("This SQL only reads: give one SELECT. changeRows takes an UPDATE, INSERT or DELETE.")
    call = json.dumps({"sql": sql if len(sql) <= LONGEST_REPEATED else "…"}, ensure_ascii=False)
    return InvalidInput(f"This SQL only reads. Send the statement, with any database, as a write: changeRows {call}")


def _retyped(token: Token, kind: TokenType, text: str) -> Token:
    return Token(kind, text, token.line, token.col, token.start, token.end)


def _word(tokens: Sequence[Token], index: int) -> str:
    if not 0 <= index < len(tokens):
        return ""
    return "'" if tokens[index].token_type in QUOTED else fold(tokens[index].text)


def _with_contains(tokens: list[Token]) -> list[Token]:
    """CONTAINS between two operands is parsed as MATCH, which has the same grammar and no other use here."""
    result = list(tokens)
    for index, token in enumerate(tokens[1:-1], 1):
        if _word(tokens, index) == "contains":
            before = tokens[index - 2 if _word(tokens, index - 1) == "not" else index - 1]
            if before.token_type in _ENDS_AN_OPERAND or tokens[index + 1].token_type in QUOTED:
                result[index] = _retyped(token, TokenType.MATCH, token.text)
    return result


def _with_days_quoted(tokens: list[Token], sql: str) -> list[Token]:
    """SQLite would take a bare 2027-03-04 for the number 2020."""
    result: list[Token] = []
    end = 0
    for token in tokens:
        if token.token_type == TokenType.NUMBER and token.start >= end and (day := _BARE_DAY.match(sql, token.start)):
            result.append(_retyped(token, TokenType.STRING, day[0]))
            result[-1].end, end = day.end() - 1, day.end()
        elif token.start >= end:
            result.append(token)
    return result


def _with_names_joined(tokens: list[Token], names: set[str], sql: str) -> list[Token]:
    result: list[Token] = []
    index = 0
    while index < len(tokens):
        words = 1
        for count in range(2, min(MAX_WORDS_IN_A_NAME, len(tokens) - index) + 1):
            run = tokens[index : index + count]
            if run[0].token_type in QUOTED or run[-1].token_type in QUOTED:
                break
            if fold(sql[run[0].start : run[-1].end + 1]) in names and not _is_expression(run, names):
                words = count
        name = sql[tokens[index].start : tokens[index + words - 1].end + 1]
        result.append(tokens[index] if words == 1 else _retyped(tokens[index], TokenType.IDENTIFIER, name))
        index += words
    return result


def _is_expression(run: list[Token], names: set[str]) -> bool:
    """Whether the words are valid SQL as they stand, as `Cost - Tax` and `Not Done` are beside such columns."""
    words = [fold(token.text) for token in run]
    operands = [word for word in words if word[:1].isalnum() and word not in _CLAUSE_WORDS]
    return len(operands) < len(words) and all(word in names for word in operands)


def _with_keywords_quoted(tokens: list[Token], names: set[str]) -> list[Token]:
    return [
        _retyped(token, TokenType.IDENTIFIER, token.text)
        if _word(tokens, index) in names
        and _word(tokens, index - 1) in _BEFORE_A_COLUMN
        and _word(tokens, index + 1) in _AFTER_A_COLUMN
        else token
        for index, token in enumerate(tokens)
    ]
