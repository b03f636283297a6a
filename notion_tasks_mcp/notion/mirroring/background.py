"""Work on the mirror that goes on after the call that began it has answered."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from notion_tasks_mcp.errors import NotionTasksError

logger = logging.getLogger("notion_tasks_mcp")


class Background:
    """Runs one piece of work at a time, and each only once however often it is asked for meanwhile."""

    def __init__(self) -> None:
        self._waiting: dict[object, Callable[[], Awaitable[object]]] = {}
        self._task: asyncio.Task[None] | None = None

    def start(self, key: object, work: Callable[[], Awaitable[object]]) -> None:
        self._waiting.setdefault(key, work)
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._run())

    async def finished(self) -> None:
        if self._task:
            await asyncio.wait([self._task])

    async def aclose(self) -> None:
        self._waiting.clear()
        if self._task:
            self._task.cancel()
        await self.finished()

    async def _run(self) -> None:
        while self._waiting:
            key, work = next(iter(self._waiting.items()))
            try:
                await work()
            except NotionTasksError as error:  # the next call that needs the mirror meets it too, and reports it
                logger.info("Filling the mirror stopped: %s", error)
            except Exception:
                logger.exception("Filling the mirror failed")
            self._waiting.pop(key, None)
