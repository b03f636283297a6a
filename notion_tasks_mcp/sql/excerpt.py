"""The part of a large result that a worker sends back. The rest would cost the server more than it did SQLite."""

from dataclasses import dataclass
from typing import Any

from notion_tasks_mcp.sql.demand import Demand
from notion_tasks_mcp.sql.program import Program

Cells = list[tuple[Any, ...]]

_MOST_CELLS_SENT_WHOLE = 10_000


@dataclass(frozen=True)
class Excerpt:
    rows: Cells
    rows_before: int = 0
    rows_after: int = 0


def excerpt_of(rows: Cells, program: Program, demand: Demand | None) -> Excerpt:
    """Rows that are pages are all kept, since a reply shows the id of one whose title any other has too."""
    if demand is None or program.pages_of or len(rows) * len(program.columns) <= _MOST_CELLS_SENT_WHOLE:
        return Excerpt(rows)
    start = min(demand.start, len(rows))
    end = len(rows) if demand.limit is None else min(start + demand.limit, len(rows))
    if demand.max_chars is not None:
        most_that_fit = demand.max_chars // len(program.columns) + 1  # each cell takes a character for its border
        end = min(end, start + most_that_fit)
    return Excerpt(rows[start:end], start, len(rows) - end)
