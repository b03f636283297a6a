"""Everything that one call reads Notion through."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from notion_tasks_mcp.api.activity import Activity
from notion_tasks_mcp.api.door import Api, Door
from notion_tasks_mcp.document.blocks import Block
from notion_tasks_mcp.notion.children import Children
from notion_tasks_mcp.notion.content import Content, LiveContent
from notion_tasks_mcp.notion.lookup import Recent
from notion_tasks_mcp.notion.memory import Memory
from notion_tasks_mcp.notion.names import Names
from notion_tasks_mcp.notion.objects import Objects
from notion_tasks_mcp.notion.reach import Reach
from notion_tasks_mcp.notion.search import Search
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
    shown_refs: Memory[str] = field(default_factory=Memory)
    """The ids behind the short references that reads have shown for subpages, so that those name them too."""
    searched_rows: Memory[list[Block]] = field(default_factory=Memory)
    """Short bodies that a content search has read, by the row's id and time of last edit."""


class Session:
    """Its caches last for one call, so that a write is never planned from an older call's view."""

    def __init__(self, shared: Shared, activity: Activity, *, writes: bool = True) -> None:
        """`writes` says that it serves a write or a dry run, which must not act on a name that is in doubt."""
        self.writes = writes
        self.notes: list[str] = []
        """Lines for the end of a read's reply. A plan takes them only where it asks for them."""
        self.shared = shared
        self.settings = shared.settings
        self.api = Api(shared.door, activity)
        self.objects = Objects(self.api)
        self.reach = Reach(self.objects, None)
        if shared.settings.root:
            # The checks themselves see titles as they are, through the first door and cache.
            self.reach = Reach(self.objects, partial(_find_root, shared, activity))
            self.api = Api(shared.door, activity, self.reach.conceal_titles)
            self.objects = Objects(self.api)
        self.content: Content = LiveContent(self.api, shared.cache)
        self.trees = Trees(self.content, self.reach)
        self.search = Search(self.api, self.objects, shared.cache)
        self.children = Children(self.objects, self.content, self.reach)
        self.names = Names(
            self.api,
            self.objects,
            self.reach,
            self.search,
            self.children,
            recent=shared.recent,
            shown_refs=shared.shown_refs,
            note=self.notes.append,
            allows_doubt=not writes,
        )


async def _find_root(shared: Shared, activity: Activity) -> str:
    """The root confines later writes too, so its name must be beyond doubt."""
    if shared.root_id is None:
        unconfined = Session(replace(shared, settings=replace(shared.settings, root=None)), activity)
        shared.root_id = (await unconfined.names.page_or_wiki(str(shared.settings.root))).id
    return shared.root_id
