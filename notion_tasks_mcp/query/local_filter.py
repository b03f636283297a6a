"""A filter object that Notion refuses because it tests a formula, applied here instead."""

from collections.abc import Callable
from datetime import UTC, datetime

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.notion.session import Session
from notion_tasks_mcp.properties.formula_filters import formula_test
from notion_tasks_mcp.properties.schema import Field, Schema
from notion_tasks_mcp.properties.values import plain_value

RowTest = Callable[[Json], bool]


def tests_a_formula(wanted: Json) -> bool:
    return "formula" in wanted or any(map(tests_a_formula, wanted.get("and") or wanted.get("or") or ()))


class LocalFilter:
    """Only the conditions on formulas are judged here. Notion is still asked which rows meet the others."""

    def __init__(self, session: Session, schema: Schema) -> None:
        self._session = session
        self._schema = schema
        self._tests: list[RowTest] = []
        self.formulas: list[Field] = []
        """What the rows must carry to be tested."""
        self.complete = True

    async def take(self, wanted: Json) -> list[Json]:
        """Returns the parts of the filter that can go with the query."""
        parts = wanted.get("and") or [wanted]
        self._tests = [await self._test(part) for part in parts if tests_a_formula(part)]
        return [part for part in parts if not tests_a_formula(part)]

    def admits(self, row: Json) -> bool:
        return all(test(row) for test in self._tests)

    async def _test(self, wanted: Json) -> RowTest:
        if not tests_a_formula(wanted):
            reader = self._session.content.rows_and_archive(self._schema.id, (), "included")
            matching = {row["id"] async for rows in reader.batches(wanted) for row in rows}
            self.complete = self.complete and reader.complete
            return lambda row: row["id"] in matching
        if "formula" in wanted:
            field = self._schema.by_id(wanted["property"]) or self._schema.require(wanted["property"])
            self.formulas.append(field)
            today = datetime.fromtimestamp(self._session.api.clock.time(), UTC).date()
            test = formula_test(field.name, wanted["formula"], today)
            return lambda row: test(plain_value(field.of(row), {}))
        tests = [await self._test(part) for part in wanted.get("and") or wanted["or"]]
        combine = all if "and" in wanted else any
        return lambda row: combine(test(row) for test in tests)
