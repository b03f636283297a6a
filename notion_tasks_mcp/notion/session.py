"""Everything that one call reads Notion through."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Literal

from notion_tasks_mcp.api.activity import Activity
from notion_tasks_mcp.api.door import Api, Door, Exchange
from notion_tasks_mcp.errors import AuthError, NotFound
from notion_tasks_mcp.ids import parse_link
from notion_tasks_mcp.mirror.places import Mirrors
from notion_tasks_mcp.mirror.store import Mirror
from notion_tasks_mcp.notion.children import Children
from notion_tasks_mcp.notion.content import Content, LiveContent
from notion_tasks_mcp.notion.lookup import Recent
from notion_tasks_mcp.notion.memory import Memory
from notion_tasks_mcp.notion.mirroring.background import Background
from notion_tasks_mcp.notion.mirroring.bodies import MirroredBodies
from notion_tasks_mcp.notion.mirroring.content import MirroredContent
from notion_tasks_mcp.notion.mirroring.rows import RowAccess
from notion_tasks_mcp.notion.mirroring.titles import KnownTitles
from notion_tasks_mcp.notion.mirroring.witness import Witness
from notion_tasks_mcp.notion.names import Names
from notion_tasks_mcp.notion.objects import Objects
from notion_tasks_mcp.notion.reach import Reach
from notion_tasks_mcp.notion.search import Search
from notion_tasks_mcp.notion.trees import Trees
from notion_tasks_mcp.settings import Settings

MirrorUse = Literal["live", "fill", "recall"]
"""Whether a session's `Content` leaves the mirror aside, only fills it, or also takes from it what is proven."""


@dataclass
class Shared:
    """What outlives a call, and belongs to one token."""

    door: Door
    settings: Settings
    recent: Recent
    mirrors: Mirrors
    background: Background = field(default_factory=Background)
    root_id: str | None = None
    cache: dict[str, Any] = field(default_factory=dict)
    """For the few things that are safe to keep between calls, such as the list of people."""
    shown_refs: Memory[str] = field(default_factory=Memory)
    """The ids behind the short references that reads have shown for subpages, so that those name them too."""


class Session:
    """Its caches last for one call, so that a write is never planned from an older call's view."""

    def __init__(
        self,
        shared: Shared,
        activity: Activity,
        *,
        writes: bool = True,
        mirror_use: MirrorUse = "live",
        own_mirror: Mirror | None = None,
        api: Api | None = None,
    ) -> None:
        """`writes` says that it serves a write or a dry run, which must not act on a name that is in doubt.

        `own_mirror` is filled in place of the token's. `api` answers in place of Notion, where there is no root.
        """
        self.writes = writes
        self.wants_fresh = mirror_use == "fill"
        self._own_mirror = own_mirror
        self.notes: list[str] = []
        """Lines for the end of a read's reply. A plan takes them only where it asks for them."""
        self.helpers: dict[type, Any] = {}
        """By their class, objects of higher layers that must be made only once in a call."""
        self.shared = shared
        self.settings = shared.settings
        self.api = api or Api(shared.door, activity)
        self.objects = Objects(self.api)
        self.reach = Reach(self.objects, None)
        if shared.settings.root:
            # The checks themselves see titles as they are, through the first door and cache.
            self.reach = Reach(self.objects, partial(_find_root, shared, activity), self._erase_from_mirror)
            self.api = Api(shared.door, activity, self.reach.conceal_titles)
            self.objects = Objects(self.api)
        self.witness = Witness(self._mirror_to_fill, self.reach, checks_writes=mirror_use == "live")
        self.content: Content = LiveContent(self.api, shared.cache)
        self._fills_mirror = own_mirror is not None or shared.settings.mirror != "off"
        self.api.watcher = self._watch
        if self._fills_mirror and mirror_use != "live":
            self.content = self._mirrored_content(recalls=mirror_use == "recall")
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
            known_titles=KnownTitles(self._mirror_to_fill, self.objects),
            shown_refs=shared.shown_refs,
            note=self.notes.append,
            allows_doubt=not writes,
        )

    @cached_property
    def mirror(self) -> Mirror:
        """For use once the root is known. With the mirror off it is an empty one, which ends with the session."""
        return self._mirror_to_fill() or Mirror()

    def for_the_mirror(self, activity: Activity) -> "Session":
        """A session with empty caches that fills this one's `mirror`."""
        use: MirrorUse = "fill" if self.wants_fresh else "recall"
        return Session(self.shared, activity, writes=False, mirror_use=use, own_mirror=self.mirror)

    def _watch(self, exchange: Exchange) -> None:
        is_revoked = isinstance(exchange.outcome, AuthError) and exchange.outcome.code == "unauthorized"
        if is_revoked:
            with suppress(OSError):  # the caller must hear of the token, and the files expire in any case
                self.shared.mirrors.delete()
        elif self._fills_mirror:
            self.witness(exchange)

    def _erase_from_mirror(self, item_id: str) -> None:
        if mirror := self._mirror_to_fill():
            mirror.erase(item_id)

    def _mirror_to_fill(self) -> Mirror | None:
        awaits_root = self.settings.root and self.shared.root_id is None
        if self._own_mirror or awaits_root or self.settings.mirror == "off":
            return self._own_mirror
        return self.shared.mirrors.of(self.shared.root_id)

    def _mirrored_content(self, *, recalls: bool) -> Content:
        bodies = MirroredBodies(self.api, self.objects, self.reach, self.witness, self._mirror_to_fill, recalls=recalls)
        return MirroredContent(LiveContent(self.api, self.shared.cache), bodies, self.witness, self._row_access)

    def _row_access(self) -> RowAccess | None:
        """A write chooses its rows from Notion, for nothing would confirm the rows that it passed over."""
        if self.writes or (mirror := self._mirror_to_fill()) is None:
            return None
        live, in_background = LiveContent(self.api, self.shared.cache), partial(_read_rows_in_background, self.shared)
        return RowAccess(self.api, live, mirror, self.shared.cache, not self.wants_fresh, in_background)


def _read_rows_in_background(shared: Shared, key: str, work: Callable[[RowAccess], Awaitable[None]]) -> None:
    session = Session(shared, Activity(is_background=True), writes=False, mirror_use="recall")
    if access := session._row_access():
        shared.background.start(key, partial(work, access))


async def _find_root(shared: Shared, activity: Activity) -> str:
    """The root confines later writes too, so its name must be beyond doubt."""
    if shared.root_id is None:
        unconfined = Session(replace(shared, settings=replace(shared.settings, root=None, mirror="off")), activity)
        name = str(shared.settings.root)
        try:
            shared.root_id = (await unconfined.names.page_or_wiki(name)).id
        except NotFound:
            if link := parse_link(name):
                shared.mirrors.delete_under(link.id)
            raise
    return shared.root_id
