"""A workspace on an emulator in this process."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from notion_tasks_mcp import Workspace
from notion_tasks_mcp.emulator import Emulator


@asynccontextmanager
async def workspace_on(emulator: Emulator, **options: Any) -> AsyncIterator[Workspace]:
    with tempfile.TemporaryDirectory() as state:
        defaults = {"http_client": emulator.client(), "clock": emulator.clock, "state_dir": state}
        async with Workspace("benchmark", base_url="http://127.0.0.1", **(defaults | options)) as notion:
            yield notion
