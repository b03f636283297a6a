"""What Notion can be asked to leave out of one table. The SQL decides how long this takes, so a worker does it."""

from dataclasses import dataclass

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.properties.filters import MAX_CONDITIONS, Clauses
from notion_tasks_mcp.sql.program import Stored
from notion_tasks_mcp.sql.pushdown import clauses_for, text_tests


@dataclass(frozen=True)
class Narrowing:
    cautious: Clauses
    bold: Clauses
    """These hold only if Notion ignores the case of text."""
    texts: list[tuple[Json, str]]
    """Properties and the texts that they are tested for, with which that can be found out."""


def narrowing_of(stored: Stored) -> Narrowing:
    cautious, bold = (_within_one_filter(clauses_for(stored, ignores_case=assumed)) for assumed in (False, True))
    tests = dict.fromkeys((test.field, "".join(map(str, test.values))) for test in text_tests(stored))
    return Narrowing(cautious, bold, [({"property": field.id, "type": field.type}, text) for field, text in tests])


def _within_one_filter(clauses: Clauses) -> Clauses:
    """Leaving a clause out only admits more rows. An empty one admits none, and spares every request."""
    if [] in clauses:
        return [[]]
    return [clause for clause in clauses if len(clause) <= MAX_CONDITIONS][:MAX_CONDITIONS]
