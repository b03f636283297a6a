"""An UPDATE, INSERT or DELETE, as the SELECT that gives its rows and their new values.

Only the statement's frame is read here. Its expressions pass on as written, so they mean what they do in a query.
"""

from dataclasses import dataclass

from sqlglot.tokenizer_core import Token, TokenType

from notion_tasks_mcp.errors import InvalidInput, shorten
from notion_tasks_mcp.sql.parsing import DEPTH_CHANGE, QUOTED, tokens_of, with_tables_quoted
from notion_tasks_mcp.sql.program import Statement, quoted_name
from notion_tasks_mcp.sql.workspace_tables import workspace_table

_FORMS = {
    "update": """update "Tasks" set Due = Due + 7 where Status != 'Done'""",
    "insert": """insert into "Tasks" (Name, Due) values ('Sow dill', '2027-03-04')""",
    "delete": """delete from "Tasks" where Status = 'Done'""",
}
_UPSERT = "To update the rows that exist and add the rest, use addRows with key, which also takes sql."
_REFUSED = {
    ";": "Give one statement. For several, use batch with a changeRows step for each.",
    "returning": "Leave out RETURNING: the receipt shows the values.",
    "on conflict": _UPSERT,
    "on duplicate": _UPSERT,
    "or replace": _UPSERT,
    "or ignore": _UPSERT,
    "replace into": _UPSERT,
}
_NOT_OF_ONE_ROW = ("group by", "having", "union", "intersect", "except")


@dataclass(frozen=True)
class _Part:
    """A run of a statement's tokens."""

    sql: str
    tokens: list[Token]

    def __getitem__(self, places: slice) -> "_Part":
        return _Part(self.sql, self.tokens[places])

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def text(self) -> str:
        return self.sql[self.tokens[0].start : self.tokens[-1].end + 1] if self.tokens else ""

    @property
    def name(self) -> str:
        """Without any quotes."""
        return self.tokens[0].text if len(self) == 1 else self.text

    @property
    def words(self) -> list[str]:
        """One for each token. It is empty for one that is quoted or inside parentheses, and so is no keyword."""
        words, depth = [], 0
        for token in self.tokens:
            depth += DEPTH_CHANGE.get(token.token_type, 0)
            is_inner = depth > int(token.token_type == TokenType.L_PAREN)
            words.append("" if is_inner or token.token_type in QUOTED else token.text.lower())
            if depth < 0:
                raise InvalidInput("The SQL closes a parenthesis that it has not opened.")
        return words

    def cut_before(self, *keywords: str) -> tuple["_Part", "_Part"]:
        """What comes before the first of those keywords, and the rest."""
        words = self.words
        for place, word in enumerate(words):
            before, after = words[place - 1] if place else "", words[place + 1 : place + 2]
            is_in_a_name = before == "." or after == ["="]
            is_in_an_operator = (before, word) == ("distinct", "from")
            if word in keywords and not (word.isalpha() and is_in_a_name) and not is_in_an_operator:
                return self[:place], self[place:]
        return self, self[:0]

    def split_at_commas(self) -> list["_Part"]:
        commas = [place for place, word in enumerate(self.words) if word == ","]
        return [self[start + 1 : stop] for start, stop in zip([-1, *commas], [*commas, len(self)], strict=True)]


def read_statement(sql: str) -> Statement:
    sql = with_tables_quoted(sql)
    whole = _Part(sql, tokens_of(sql))
    while whole[-1:].text == ";":
        whole = whole[:-1]
    _refuse_other_forms(whole.words)
    definitions, statement = whole.cut_before(*_FORMS, "select")
    verb = statement[:1].text.lower()
    if verb == "select":
        raise InvalidInput("changeRows takes an UPDATE, INSERT or DELETE. Send a SELECT to queryDatabase.")
    if not verb or definitions.words[:1] not in ([], ["with"]):
        raise InvalidInput(
            f"Give one UPDATE, INSERT or DELETE, as in: {_FORMS['update']}. To change properties, use updateDatabase."
        )
    read = {"update": _update, "insert": _insert, "delete": _delete}[verb]
    return read(definitions.text, statement[1:])


def _refuse_other_forms(words: list[str]) -> None:
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if following != "=" and (reason := _REFUSED.get(word) or _REFUSED.get(f"{word} {following}")):
            raise InvalidInput(reason)


def _malformed(verb: str, fault: str) -> InvalidInput:
    return InvalidInput(f"{fault}. Write it as in: {_FORMS[verb]}.")


def _update(definitions: str, rest: _Part) -> Statement:
    table, rest = rest.cut_before("set")
    name, alias = _table("update", table)
    assignments, rest = rest[1:].cut_before("from", "where", "order by", "limit")
    columns, values = [], []
    for assignment in assignments.split_at_commas():
        column, value = assignment.cut_before("=")
        if not column or len(value) < 2 or column.words[0] == "(":
            raise _malformed("update", f'SET takes property = value, not "{shorten(assignment.text)}"')
        is_qualified = column.words[1:2] == ["."] and column[:1].name.lower() in (name.lower(), alias.lower())
        columns.append((column[2:] if is_qualified else column).name)
        values.append(f"({value[1:].text})")
    rows, order = _rows("update", table, rest)
    page_id = f"{quoted_name(alias)}._id"
    computing = f"{definitions} select {page_id}, {', '.join(values)} {rows}"
    return Statement("update", name, columns, computing, order, f"{definitions} select {page_id} {rows}")


def _delete(definitions: str, rest: _Part) -> Statement:
    if rest.words[:1] != ["from"]:
        raise _malformed("delete", "DELETE needs FROM")
    table, rest = rest[1:].cut_before("using", "where", "order by", "limit")
    name, alias = _table("delete", table)
    if "where" not in rest.words:
        raise InvalidInput("DELETE needs a WHERE. To trash every row, write WHERE true.")
    rows, order = _rows("delete", table, rest)
    choosing = f"{definitions} select {quoted_name(alias)}._id {rows}"
    return Statement("delete", name, [], choosing, order, choosing)


def _insert(definitions: str, rest: _Part) -> Statement:
    if rest.words[:1] != ["into"]:
        raise _malformed("insert", "INSERT needs INTO")
    table, query = rest[1:].cut_before("(", "values", "select", "with")
    name, _ = _table("insert", table)
    columns = []
    if query.words[:1] == ["("]:
        listed, after = query.cut_before(")")
        columns, query = [column.name for column in listed[1:].split_at_commas()], after[1:]
    has_values = query.words[:1] == ["values"]
    if not query or (has_values and not columns):
        raise _malformed("insert", "INSERT needs a list of properties, and then VALUES or a SELECT")
    select = f"select * from ({query.text})" if query.words[0] in ("values", "(") else query.text
    return Statement("insert", name, columns, f"{definitions} {select}")


def _table(verb: str, table: _Part) -> tuple[str, str]:
    """Its name, and what the rest of the statement calls it."""
    names = [token.text for token, word in zip(table.tokens, table.words, strict=True) if word != "as"]
    if ours := workspace_table("".join(names[:3])) or workspace_table("".join(names[:1])):
        raise InvalidInput(f"{ours.id} can only be read. To change what it lists, give editPage a forEach.")
    if len(names) not in (1, 2) or "(" in table.words:
        raise _malformed(verb, f"""{verb.upper()} takes one database, by its "Title" in double quotes or its id""")
    return names[0], names[-1]


def _rows(verb: str, table: _Part, rest: _Part) -> tuple[str, str]:
    """The clauses that choose the rows; and any ORDER BY and LIMIT."""
    if clause := next((word for word in rest.words if word in _NOT_OF_ONE_ROW), None):
        raise InvalidInput(f"{verb.upper()} takes no {clause.upper()}. Put that in a subquery.")
    chosen, order = rest.cut_before("order by", "limit")
    others, where = chosen.cut_before("where")
    joined = f", {others[1:].text}" if others else ""
    return f"from {table.text}{joined} {where.text}", order.text
