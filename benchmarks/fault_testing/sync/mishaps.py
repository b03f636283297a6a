"""Runs one call during which something happens: a fault, a kill, or a person's work."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import anyio
import httpx
from anyio.to_thread import run_sync

from benchmarks.rig import workspace_on
from notion_tasks_mcp import NotionTasksError, Result
from notion_tasks_mcp.emulator import Emulator


class Run(httpx.AsyncBaseTransport):
    """One process, from its start to its end. `disk` holds the folder and the journal.

    Its moments are the times after each request, and before and after each change of a file. With
    `waits_for_a_write`, they are counted from the first change of either side.
    """

    def __init__(self, emulator: Emulator, disk: Path, *, waits_for_a_write: bool = False) -> None:
        self.cues: dict[int, Callable[[], None]] = {}
        self.is_killed = False
        self._moments = 0
        self._is_counting = not waits_for_a_write
        self._emulator = emulator
        self._disk = disk
        self._image = disk.with_name("image")
        self._scope = anyio.CancelScope()

    async def call(self, action: str, params: dict[str, Any]) -> Result | NotionTasksError | None:
        """None if it was killed."""
        outcome: Result | NotionTasksError | None = None
        options = {"state_dir": self._disk / "state", "files": self._disk, "mirror": "off"}
        async with workspace_on(self._emulator, http_client=httpx.AsyncClient(transport=self), **options) as notion:
            with self._scope, mock.patch("notion_tasks_mcp.changes.local_work.run_sync", self._change_file):
                try:
                    outcome = await notion.run(action, params)
                except NotionTasksError as error:
                    outcome = error
        if self.is_killed:
            shutil.rmtree(self._disk)
            self._image.rename(self._disk)
            return None
        return outcome

    def kill(self) -> None:
        """Nothing more reaches Notion, and the disk is put back afterwards, so that no clean-up of its own counts."""
        shutil.copytree(self._disk, self._image)
        self.is_killed = True
        self._scope.cancel()

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        await request.aread()
        if self.is_killed:
            # It must not hang, because a write under way cannot be cancelled.
            raise httpx.ConnectError("The process is gone.")
        try:
            return self._emulator.transport().handle_request(request)
        finally:
            self._is_counting |= request.method != "GET"
            self._pass_moment()
            await anyio.lowlevel.checkpoint()

    async def _change_file(self, work: Callable[..., Any], *args: Any) -> Any:
        self._is_counting = True
        self._pass_moment()
        outcome = await run_sync(work, *args)
        self._pass_moment()
        return outcome

    def _pass_moment(self) -> None:
        self._moments += self._is_counting
        if not self.is_killed and (cue := self.cues.pop(self._moments, None)):
            cue()
