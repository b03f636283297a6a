"""What a handler is given."""

from notion_tasks_mcp.api.activity import Activity
from notion_tasks_mcp.calls.catalog import Catalog
from notion_tasks_mcp.changes.runner import Runner
from notion_tasks_mcp.notion.session import Session, Shared


class Context(Session):
    def __init__(self, shared: Shared, activity: Activity, runner: Runner, catalog: Catalog, *, all_data: bool) -> None:
        super().__init__(shared, activity)
        self.runner = runner
        self.catalog = catalog
        self.all_data = all_data
        """A program will read `Result.data`, so it must be complete even where the text is cut."""

    def fresh(self) -> "Context":
        """The same call with empty caches, for planning again once something has been written."""
        return Context(self.shared, self.api.activity, self.runner, self.catalog, all_data=self.all_data)
