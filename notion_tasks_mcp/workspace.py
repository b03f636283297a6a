"""The library's entry point."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from notion_tasks_mcp.api.door import Door
from notion_tasks_mcp.calls.describe import TOPICS, describe_action, describe_topic, index
from notion_tasks_mcp.changes.jobs import Progress
from notion_tasks_mcp.changes.runner import Caller
from notion_tasks_mcp.clock import Clock, SystemClock
from notion_tasks_mcp.dispatcher import Dispatcher
from notion_tasks_mcp.result import Result
from notion_tasks_mcp.settings import DEFAULT_RATE, NOTION_URL, MirrorPlace, Settings

if TYPE_CHECKING:
    import httpx

# These act on the journal itself, and carry on from wherever they stopped.
_ON_CHANGES = ("undo", "resume")


class Workspace:
    """One token's access to Notion, with its own pacer, caches, jobs and journal entries. Needs asyncio.

    `rate` is requests a minute, and 0 turns pacing off. `root` confines every call to one page's subtree, and
    `files` allows local files under one folder. `mirror` says where a copy of what was read is kept: "disk" (in
    `state_dir`), "memory" or "off". `http_client` is used as it is, and is not closed.
    """

    def __init__(
        self,
        token: str | None = None,
        *,
        base_url: str = NOTION_URL,
        rate: int = DEFAULT_RATE,
        read_only: bool = False,
        root: str | None = None,
        files: str | PathLike[str] | None = None,
        allow_api: bool = False,
        state_dir: str | PathLike[str] | None = None,
        mirror: MirrorPlace = "memory",
        http_client: "httpx.AsyncClient | None" = None,
        clock: Clock | None = None,
    ) -> None:
        settings = Settings(base_url, rate, read_only, root, _path(files), allow_api, _path(state_dir), mirror)
        token = (token or "").strip()
        self._dispatcher = Dispatcher(token, Door(token, settings, clock or SystemClock(), http_client), settings)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        """Work that is still running stops between two steps, and can be resumed or undone later."""
        await self._dispatcher.aclose()

    @property
    def busy(self) -> bool:
        """Whether work is running, or a result still waits to be collected."""
        return self._dispatcher.jobs.busy

    def describe(self, topic: str | None = None) -> str:
        """An action's manual, the topic `markdown` or `sql`, or with no topic the index. Makes no request."""
        wanted = (topic or "").strip()
        if wanted.lower() in ("", "all", "actions", "index"):
            return index(self._dispatcher.catalog.actions)
        if wanted.lower() in TOPICS:
            return describe_topic(wanted.lower())
        return describe_action(self._dispatcher.catalog.action(wanted))

    async def run(
        self,
        action: str,
        params: Mapping[str, Any] | str | None = None,
        *,
        wait: float | None = None,
        progress: Progress | None = None,
        all_data: bool = True,
        caller: Caller | None = None,
    ) -> Result:
        """Run one action to its end, or raise a `NotionTasksError`.

        With `wait`, answer within that many seconds and let longer work go on; `data["running"]` then says so, and
        the same call again joins it. With `all_data` false, a read fetches only what its text shows.
        """
        return await self._dispatcher.run(
            action, params, wait=wait, progress=progress, all_data=all_data, caller=caller
        )


def dispatcher_of(workspace: Workspace) -> Dispatcher:
    """For the toolbox and the commands, which need more than the public surface offers."""
    return workspace._dispatcher


def _path(value: str | PathLike[str] | None) -> Path | None:
    return None if value is None else Path(value).expanduser()
