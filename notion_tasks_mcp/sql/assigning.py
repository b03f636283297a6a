"""What is special about an expression whose value is written to a property."""

from sqlglot import exp

from notion_tasks_mcp.properties.schema import Field, best_name
from notion_tasks_mcp.sql.comparisons import Comparisons
from notion_tasks_mcp.sql.program import Term

_OPERATOR_SIGNS: dict[type, str] = {exp.Add: "+", exp.DPipe: "+", exp.Sub: "-"}
_FUNCTION_SIGNS = {"array_append": "+", "list_append": "+", "array_remove": "-"}


def list_changes(field: Field, value: exp.Expr) -> list[tuple[str, exp.Expr]]:
    """`Tags + 'a' - 'b'` as each sign with its items. Any other value replaces the property's, and has no sign."""
    changes: list[tuple[str, exp.Expr]] = []
    node = value.unnest()
    while field.is_list and (change := _last_change(node)):
        node, sign, items = change
        changes.insert(0, (sign, items))
    changes_its_own_list = changes and isinstance(node, exp.Column) and best_name(node.name, [field.name])
    return changes if changes_its_own_list else [("", value)]


def _last_change(node: exp.Expr) -> tuple[exp.Expr, str, exp.Expr] | None:
    """The list, the sign and the items."""
    if sign := _OPERATOR_SIGNS.get(type(node)):
        return node.this.unnest(), sign, node.expression
    if isinstance(node, exp.Anonymous) and node.name.lower() in _FUNCTION_SIGNS and len(node.expressions) == 2:
        return node.expressions[0].unnest(), _FUNCTION_SIGNS[node.name.lower()], node.expressions[1]
    return None


def reads_column(value: exp.Expr, field: Field) -> bool:
    return any(best_name(column.name, [field.name]) for column in value.find_all(exp.Column))


def as_written(term: Term, field: Field, comparisons: Comparisons) -> Term:
    """People and related rows stay ids where the property holds the same sort, so that namesakes are told apart."""
    if term.holds_ids and term.origin and field.holds_ids and term.origin.target == field.target:
        return Term(term.sql, "text")
    return comparisons.labelled(term)
