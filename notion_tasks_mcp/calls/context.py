"""What a handler is given."""

from dataclasses import replace

from notion_tasks_mcp.api.activity import Activity
from notion_tasks_mcp.calls.catalog import Catalog
from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.changes.runner import Runner
from notion_tasks_mcp.notion.session import Session, Shared
from notion_tasks_mcp.result import Result


class Context(Session):
    def __init__(
        self,
        shared: Shared,
        activity: Activity,
        runner: Runner,
        catalog: Catalog,
        *,
        all_data: bool,
        writes: bool = True,
        wants_fresh: bool = False,
    ) -> None:
        super().__init__(shared, activity, writes=writes, mirror_use="fill" if wants_fresh else "recall")
        self.runner = runner
        self.catalog = catalog
        self.all_data = all_data
        """A program will read `Result.data`, so it must be complete even where the text is cut."""

    def fresh(self) -> "Context":
        """The same call with empty caches, for planning again once something has been written."""
        return Context(
            self.shared,
            self.api.activity,
            self.runner,
            self.catalog,
            all_data=self.all_data,
            writes=self.writes,
            wants_fresh=self.wants_fresh,
        )

    def with_notes(self, outcome: Plan | Result) -> Plan | Result:
        if isinstance(outcome, Plan) or not self.notes:
            return outcome
        notes = list(dict.fromkeys(self.notes))
        return replace(outcome, text="\n".join([outcome.text, *notes]), data=outcome.data | {"doubts": notes})
