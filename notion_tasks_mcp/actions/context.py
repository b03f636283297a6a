"""What a handler is given."""

from typing import TYPE_CHECKING

from notion_tasks_mcp.notion.activity import Activity
from notion_tasks_mcp.notion.session import Session, Shared

if TYPE_CHECKING:
    from notion_tasks_mcp.changes.runner import Runner


class Context(Session):
    def __init__(self, shared: Shared, activity: Activity, runner: "Runner", *, all_data: bool) -> None:
        super().__init__(shared, activity)
        self.runner = runner
        self.all_data = all_data
        """A program will read `Reply.data`, so it must be complete even where the text is cut."""
