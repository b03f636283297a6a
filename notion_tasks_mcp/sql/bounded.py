"""Everything whose cost a caller's SQL decides, done in a worker under one query's limits.

A worker is held only while it computes, never while Notion answers. So the rows wait here until the query runs.
"""

import pickle
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import cast

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.properties.schema import Field, Schema
from notion_tasks_mcp.sql import limits
from notion_tasks_mcp.sql.clauses import with_keyword
from notion_tasks_mcp.sql.demand import Demand
from notion_tasks_mcp.sql.excerpt import Cells, Excerpt
from notion_tasks_mcp.sql.narrowing import Narrowing
from notion_tasks_mcp.sql.program import Destination, Program, Statement, Stored
from notion_tasks_mcp.sql.runtime import Value
from notion_tasks_mcp.sql.wanted_values import Wanted
from notion_tasks_mcp.sql.workers.lanes import run_in_worker
from notion_tasks_mcp.sql.workers.messages import Task

# A worker holds the rows as they were sent, in SQLite's tables, and in its indexes.
_COPIES_OF_THE_ROWS = 3


class BoundedSql:
    """One serves one query. `owner` stands for the token, since tokens take turns at the workers."""

    def __init__(self, owner: object) -> None:
        self._owner = owner
        self._allowance = limits.Allowance()
        self._batches: defaultdict[str, list[bytes]] = defaultdict(list)
        """Each table's rows, pickled, which takes a fraction of the memory."""

    async def clause_as_query(self, where: str | None, columns: str, sort: str | None) -> str:
        if not sort:  # nothing has to be parsed
            return f"select {columns} {with_keyword(where)}"
        return cast(str, await self._call("parsing:clause_as_query", where, columns, sort))

    async def view_filter(self, schema: Schema, clause: str) -> Json | None:
        return cast(Json | None, await self._call("view_filters:filter_for", schema, clause))

    async def table_names(self, sql: str) -> list[str]:
        return cast(list[str], await self._call("parsing:table_names", sql))

    async def statement(self, sql: str) -> Statement:
        return cast(Statement, await self._call("statements:read_statement", sql))

    async def compile(
        self,
        sql: str,
        schemas: Mapping[str, Schema],
        default: Schema | None,
        now: datetime,
        destination: Destination | None = None,
    ) -> Program:
        return cast(Program, await self._call("compiler:compile_query", sql, schemas, default, now, destination))

    async def narrowing(self, stored: Stored) -> Narrowing:
        if not any(use.conditions for use in stored.uses):
            return Narrowing([], [], [])
        return cast(Narrowing, await self._call("narrowing:narrowing_of", stored))

    async def wanted_values(
        self, program: Program, labels: Mapping[str, str], loaded: Sequence[str], stored: Stored, fields: list[Field]
    ) -> list[Wanted]:
        arguments = (program, _needed(labels, program), self._batches, loaded, stored.schema.key, fields)
        return cast(list[Wanted], await self._call("wanted_values:wanted_values", *arguments))

    def insert(self, stored: Stored, rows: Sequence[tuple[int, Sequence[Value]]]) -> None:
        """Each row comes with its rowid, which is its place in the default order."""
        batch = pickle.dumps(rows)
        self._batches[stored.name].append(batch)
        self._allowance.memory_bytes += _COPIES_OF_THE_ROWS * len(batch)

    async def probe(self, program: Program, labels: Mapping[str, str], rowids: list[int]) -> Cells:
        """What a listing's probe says of those rows, which are the ones inserted last."""
        assert program.listing
        table = program.listing.use.stored.name
        latest = {table: self._batches[table][-1:]}
        return cast(Cells, await self._call("engine:run_probe", program, _needed(labels, program), latest, rowids))

    async def run(self, program: Program, labels: Mapping[str, str], demand: Demand | None) -> Excerpt:
        arguments = (program, _needed(labels, program), self._batches, demand, limits.MAX_RESULT_BYTES)
        return cast(Excerpt, await self._call("engine:run_query", *arguments))

    async def _call(self, function: str, *arguments: object) -> object:
        return await run_in_worker(Task(function, arguments), self._allowance, self._owner)


def _needed(labels: Mapping[str, str], program: Program) -> Mapping[str, str]:
    return labels if program.labelled else {}
