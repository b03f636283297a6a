import re
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from notion_tasks_mcp import InvalidInput, create_app
from tests.pages import add_page, words
from tests.serving import call, mcp_client, served

pytestmark = pytest.mark.anyio

SECRET = {"Authorization": "Bearer s3cret"}
ACCEPT = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
INITIALIZE = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO}
LIST = {"jsonrpc": "2.0", "id": 2, "method": "tools/list"}


async def test_bad_requests_are_refused_and_the_server_keeps_serving(notion):
    app = create_app(
        notion, auth_token="s3cret", allowed_hosts=["mcp.example"], allowed_origins=["https://app.example"]
    )
    async with served(app) as url, httpx.AsyncClient(base_url=url, headers=ACCEPT, trust_env=False) as http:
        for headers, status in [
            ({}, 401),
            ({"Authorization": "Bearer s3creT"}, 401),
            ({"Authorization": "Basic s3cret"}, 401),
            ({"Authorization": "Bearer sécret".encode()}, 401),
            (SECRET | {"Origin": "https://evil.example"}, 403),
            (SECRET | {"Origin": "http://localhost.evil.example"}, 403),
            (SECRET | {"Origin": "null"}, 403),
            (SECRET | {"Host": "evil.example"}, 421),
            (SECRET | {"Notion-Token": "ntn_mine"}, 400),
            (SECRET | {"Host": "localhost"}, 200),
            (SECRET | {"Host": "mcp.example:8443", "Origin": "https://app.example"}, 200),
            (SECRET | {"Origin": "http://localhost:5173"}, 200),
        ]:
            assert (await http.post("/mcp", json=INITIALIZE, headers=headers)).status_code == status, headers
        assert (await http.post("/mcp", content=b" " * (4 * 2**20 + 1), headers=SECRET)).status_code == 413
        assert (await http.post("/mcp", content=b"{not json", headers=SECRET)).status_code == 400
        assert (await http.post("/mcp", json=INITIALIZE, headers=SECRET)).status_code == 200
        assert (await http.get("/health")).json()["status"] == "healthy"


@pytest.mark.parametrize(("defer", "meta"), [(False, {"anthropic/alwaysLoad": True}), (True, None)])
async def test_the_tools_ask_to_stay_in_view_unless_told_not_to(notion, defer, meta):
    app = create_app(notion, auth_token="s3cret", tools=["getPage"], defer_tools=defer)
    async with served(app) as url, mcp_client(f"{url}/mcp", SECRET) as client:
        assert [tool.meta for tool in (await client.list_tools()).tools] == [meta, meta]


async def test_the_app_is_never_open_by_accident(notion):
    for secret in (None, " "):
        with pytest.raises(InvalidInput, match="auth_token"):
            create_app(notion, auth_token=secret)


@pytest.mark.parametrize(("mode", "has_session"), [("legacy", True), ("auto", False)])
async def test_a_bare_undo_needs_the_same_session(notion, emulator, mode, has_session):
    page = add_page(emulator, "Doc")
    async with (
        served(create_app(notion, auth_token="s3cret")) as url,
        mcp_client(f"{url}/mcp", SECRET, mode) as mine,
        mcp_client(f"{url}/mcp", SECRET, mode) as theirs,
    ):
        assert len((await mine.list_tools()).tools) == 3
        await call(mine, "notion_write", "editPage", page=page, op="append", markdown="Hi")
        assert (await call(theirs, "notion_write", "undo"))[1]
        await call(mine, "notion_write", "undo")
    assert words(emulator, page) == ([] if has_session else ["Hi"])


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_nothing_crosses_between_tokens(connect, emulator, mode):
    home, made = add_page(emulator, "Home"), []
    emulator.search_lag = 600

    def workspace_for(token):
        made.append(token)
        return connect(token)

    async with (
        served(create_app(connect(None), auth_token="s3cret", passthrough=workspace_for, max_tokens=1)) as url,
        mcp_client(f"{url}/mcp", SECRET | {"Notion-Token": "ntn_a"}, mode) as first,
        mcp_client(f"{url}/mcp", SECRET | {"Notion-Token": "ntn_b"}, mode) as second,
        mcp_client(f"{url}/mcp", SECRET, mode) as tokenless,
    ):
        receipt, _ = await call(first, "notion_write", "createPage", parent=home, title="Mine")
        change = receipt.split()[-1]
        assert {entry.token for entry in emulator.log} == {"ntn_a"}
        assert (await call(second, "notion_read", "getPage", page="Mine"))[1]
        assert (await call(second, "notion_write", "undo", change=change))[1]
        assert "No Notion token" in (await call(tokenless, "notion_read", "search"))[0]
        assert change in (await call(first, "notion_read", "getChanges"))[0]
    assert made == ["ntn_a", "ntn_b", "ntn_a"]


async def test_a_token_at_work_is_not_evicted(connect, emulator):
    seeds = emulator.add_database(None, "Seeds", {"Name": "title"}).data_source_id
    emulator.add_rows(seeds, [{"Name": "x"}] * 500)
    emulator.latency = 20
    app = create_app(connect(None), unsafe_disable_auth=True, passthrough=connect, max_tokens=1)
    async with (
        served(app) as url,
        mcp_client(f"{url}/mcp", {"Authorization": "Bearer ntn_a"}) as first,
        mcp_client(f"{url}/mcp", {"Authorization": "Bearer ntn_b"}) as second,
    ):
        assert (
            "Not finished" in (await call(first, "notion_read", "queryDatabase", sql="select count(*) from Seeds"))[0]
        )
        assert "its limit" in (await call(second, "notion_read", "search"))[0]


async def test_a_session_belongs_to_the_token_that_opened_it(connect):
    app = create_app(connect(), auth_token="s3cret", passthrough=connect)
    async with served(app) as url, httpx.AsyncClient(base_url=url, headers=ACCEPT | SECRET, trust_env=False) as http:
        opened = await http.post("/mcp", json=INITIALIZE, headers={"Notion-Token": "ntn_a"})
        session = {"Mcp-Session-Id": opened.headers["mcp-session-id"]}
        for token, status in (("ntn_b", 404), ("", 401), ("ntn_a", 200)):
            assert (await http.post("/mcp", json=LIST, headers=session | {"Notion-Token": token})).status_code == status


async def test_the_command_makes_a_secret_and_shuts_down_cleanly():
    command = [sys.executable, "-m", "notion_tasks_mcp", "--demo", "--transport", "http", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env={}) as process:
        try:
            secret_file = Path(process.stderr.readline().partition("written to: ")[2].strip())
            url = re.search(r"http://127\.0\.0\.1:\d+/mcp", process.stderr.readline())[0]
            async with mcp_client(url, {"Authorization": f"Bearer {secret_file.read_text()}"}) as client:
                assert "Acme" in (await call(client, "notion_read", "getTree"))[0]
            process.send_signal(signal.SIGTERM)
            assert (process.wait(30), process.stderr.read(), secret_file.exists()) == (0, "", False)
        finally:
            process.kill()
