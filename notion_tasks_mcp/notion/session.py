"""Everything that one call reads Notion through."""

from dataclasses import dataclass, field
from typing import Any

from notion_tasks_mcp.notion.activity import Activity
from notion_tasks_mcp.notion.door import Api, Door
from notion_tasks_mcp.notion.names import Names, Recent
from notion_tasks_mcp.notion.objects import Objects
from notion_tasks_mcp.notion.reach import Reach
from notion_tasks_mcp.notion.trees import Trees
from notion_tasks_mcp.settings import Settings


@dataclass
class Shared:
    """What outlives a call, and belongs to one token."""

    door: Door
    settings: Settings
    recent: Recent
    root_id: str | None = None
    cache: dict[str, Any] = field(default_factory=dict)
    """For the few things that are safe to keep between calls, such as the list of people."""


class Session:
    """Its caches last for one call, so that a write is never planned from an older call's view."""

    def __init__(self, shared: Shared, activity: Activity) -> None:
        self.shared = shared
        self.settings = shared.settings
        self.api = Api(shared.door, activity)
        self.objects = Objects(self.api)
        self.reach = Reach(self.objects, self._find_root if shared.settings.root else None)
        self.names = Names(self.api, self.objects, self.reach, shared.recent)
        self.trees = Trees(self.api, self.reach)

    async def _find_root(self) -> str:
        if self.shared.root_id is None:
            unconfined = Names(self.api, self.objects, Reach(self.objects, None), self.shared.recent)
            self.shared.root_id = (await unconfined.page(str(self.settings.root))).id
        return self.shared.root_id
