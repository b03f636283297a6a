"""MCP clients that we did not write: the TypeScript SDK and the conformance suite."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.rig import http_server

pytestmark = pytest.mark.node

HERE = Path(__file__).parent
EXPECTED = {
    "tools": ["notion_read", "notion_write", "notion_describe"],
    "read": "# From Node\n\nHéllo 🌱",
    "gone": True,
}
SCENARIOS = [
    "server-initialize",
    "ping",
    "tools-list",
    "resources-list",
    "prompts-list",
    "dns-rebinding-protection",
    "server-sse-multiple-streams",
]


def typescript_client(*arguments):
    return json.loads(subprocess.check_output(["node", HERE / "typescript_client.mjs", *arguments], timeout=120))


def test_the_typescript_client_over_stdio():
    assert typescript_client("stdio", sys.executable, "-m", "notion_tasks_mcp", "--demo") == EXPECTED


def test_the_typescript_client_over_http():
    with http_server("--demo", "--auth-token", "s3cret") as (url, _):
        assert typescript_client("http", url, "s3cret") == EXPECTED


@pytest.fixture(scope="module")
def open_server():
    with http_server("--demo", "--unsafe-disable-auth") as (url, _):  # the suite sends no secret
        yield url


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_conformance(open_server, tmp_path, scenario):
    command = [HERE / "node_modules/.bin/conformance", "server", "--url", open_server, "--scenario", scenario]
    run = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=120)
    assert run.returncode == 0, run.stdout + run.stderr
    assert re.search(r"Passed: ([1-9]\d*)/\1, 0 failed", run.stdout), run.stdout
