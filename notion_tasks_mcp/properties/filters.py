"""Notion's filter objects: combining them within its two levels of nesting."""

from itertools import product
from math import prod

from notion_tasks_mcp.document.richtext import Json

MAX_CONDITIONS = 100
MAX_NESTING = 2

# A row must meet one condition of every clause. No clauses admit every row; an empty clause admits none.
Clauses = list[list[Json]]


def either(choices: list[Clauses]) -> Clauses:
    """Clauses that admit at least the rows that any choice admits; more, where the exact form would be too large."""
    choices = [choice for choice in choices if [] not in choice]
    while prod(map(len, choices)) > MAX_CONDITIONS // 4:
        longest = max(range(len(choices)), key=lambda index: len(choices[index]))
        choices[longest] = choices[longest][:-1]
    return [[condition for clause in picked for condition in clause] for picked in product(*choices)]


def combined(fixed: list[Json], clauses: Clauses) -> Json | None:
    """One filter that holds every `fixed` filter exactly, and as many of the clauses as fit beside them."""
    parts: list[Json] = [part for each in fixed for part in each.get("and", [each])]
    if len(parts) == 1 and not fits_in_a_group(parts[0]):
        return parts[0]
    optional = [
        clause[0] if len(clause) == 1 else {"or": clause} for clause in clauses if len(clause) <= MAX_CONDITIONS
    ]
    parts += optional[: max(MAX_CONDITIONS - 1 - len(parts), 0)]  # one place stays free for paging past the row cap
    return {"and": parts} if len(parts) > 1 else next(iter(parts), None)


def nesting(condition: Json | None) -> int:
    parts = condition and (condition.get("and") or condition.get("or"))
    return 1 + max(map(nesting, parts)) if parts else 0


def fits_in_a_group(condition: Json) -> bool:
    return nesting(condition) < MAX_NESTING


def narrowed(present: Json | None, condition: Json) -> Json | None:
    """The filter with one more condition that must hold, or None if Notion's nesting leaves no room for it."""
    if present is None:
        return condition
    if "and" in present:
        return {"and": [*present["and"], condition]} if len(present["and"]) < MAX_CONDITIONS else None
    if fits_in_a_group(present):
        return {"and": [present, condition]}
    branches = [narrowed(branch, condition) for branch in present["or"]]
    return {"or": branches} if all(branch and fits_in_a_group(branch) for branch in branches) else None


def flattened(condition: Json) -> Json:
    """The same filter without groups of one, or groups inside a group of their own kind."""
    for joint in ("and", "or"):
        if joint in condition:
            inner = [flattened(part) for part in condition[joint]]
            parts = [leaf for part in inner for leaf in (part.get(joint) or [part])]
            return parts[0] if len(parts) == 1 else {joint: parts}
    return condition
