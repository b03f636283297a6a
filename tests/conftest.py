import gc
from contextlib import AsyncExitStack
from pathlib import Path

import pytest

from notion_tasks_mcp import Workspace
from notion_tasks_mcp.emulator import Emulator, VirtualClock
from tests.openapi import specification

SHARED = Path(__file__).resolve().parents[2] / "shared"


def pytest_collection_finish():
    """Otherwise each full collection of garbage walks all the modules and tests again."""
    gc.freeze()


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def shared():
    """The reference material (recordings, the OpenAPI document), which is not part of the repository."""
    if not SHARED.is_dir():
        pytest.skip("the reference material is not beside this checkout")
    return SHARED


@pytest.fixture
def emulator():
    return Emulator(clock=VirtualClock())


def check_requests(emulator):
    """Every request that the product sent must be one that Notion's OpenAPI document allows."""
    if not SHARED.is_dir():
        return
    spec = specification(SHARED / "notion" / "openapi.json")
    sent = (entry for entry in emulator.log if entry.path.startswith("/v1/"))
    problems = {spec.problem(entry.method, entry.path, entry.query, entry.body) for entry in sent}
    assert problems <= {None}


@pytest.fixture
async def connect(emulator, tmp_path):
    """Makes workspaces on the emulator. They share a journal, as the runs of one server do."""
    async with AsyncExitStack() as stack:

        def make(token="test-token", **options):
            defaults = {"http_client": emulator.client(), "clock": emulator.clock, "state_dir": tmp_path / "state"}
            workspace = Workspace(token, base_url="http://127.0.0.1", **(defaults | options))
            stack.push_async_callback(workspace.aclose)
            return workspace

        yield make
    check_requests(emulator)


@pytest.fixture
def notion(connect):
    return connect()
