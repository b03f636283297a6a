"""Telling when a value of setProperties looks like an expression, and giving the changeRows call that works it out."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.notion.objects import Item
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.properties.schema import Schema
from notion_tasks_mcp.sql.clauses import with_keyword
from notion_tasks_mcp.sql.program import quoted_name, quoted_text

IDS_SHOWN = 3
LONGEST_CALL = 400
_TEXT = re.compile(r"'[^']*'")
_NAME = r'(?:"[^"]+"|[^\W\d][\w ]*)'
_OPERAND_OR_ARGUMENT = re.compile(rf"(?:^|[-+*/|(,]|\bwhen )\s*({_NAME})\s*(?=$|[-+*/|),=<>])", re.IGNORECASE)
_COMPUTES = re.compile(r"[-+*/]|\|\||\w\(|^case\s", re.IGNORECASE)
_CLOCK_OR_QUERY = re.compile(r"(today|now)\(\)|date\('|\(select\s|(today|current_date)\s*[-+]", re.IGNORECASE)


def expressions_among(values: Mapping[str, Any], schema: Schema) -> list[str]:
    """The keys of the values that look like SQL."""
    return [key for key, value in values.items() if isinstance(value, str) and _is_expression(value.strip(), schema)]


def _is_expression(value: str, schema: Schema) -> bool:
    if len(value) > LONGEST_CALL:
        return False
    code, names = _TEXT.sub("''", value), {field.name.lower() for field in schema.fields}
    reads_a_property = any(name.strip('" ').lower() in names for name in _OPERAND_OR_ARGUMENT.findall(code))
    return bool(_CLOCK_OR_QUERY.match(value) or (reads_a_property and _COMPUTES.search(code)))


def call_for(table: str, values: Mapping[str, Any], expressions: list[str], where: Any, rows: Sequence[Item]) -> str:
    assignments = ", ".join(_assignment(key, value, key in expressions) for key, value in values.items())
    if isinstance(where, str) and not where.lstrip().startswith("{"):
        chosen = with_keyword(where)
    elif 0 < len(rows) <= IDS_SHOWN:
        chosen = f"where _id in ({', '.join(quoted_text(compact(row.id)) for row in rows)})"
    else:
        chosen = "where …"
    sql = f"update {quoted_name(table)} set {assignments} {chosen}"
    if len(sql) > LONGEST_CALL:
        sql = f"update {quoted_name(table)} set … where …"
    return f"changeRows {json.dumps({'sql': sql}, ensure_ascii=False)}"


def _assignment(key: str, value: Any, is_expression: bool) -> str:
    sql = value if is_expression else "NULL" if value is None else quoted_text(cell_text(value))
    if key.endswith(("+", "-")):
        return f"{quoted_name(key[:-1])} = {quoted_name(key[:-1])} {key[-1]} {sql}"
    return f"{quoted_name(key)} = {sql}"
