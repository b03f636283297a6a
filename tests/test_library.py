import subprocess
import sys

import httpx
import pytest

import notion_tasks_mcp
from examples import mounted, tool_loop
from notion_tasks_mcp import NotionTasksError, Workspace
from notion_tasks_mcp.emulator import Emulator, seed_demo
from tests.pages import add_page, uploaded, words
from tests.serving import call, mcp_client, served

pytestmark = pytest.mark.anyio

ERRORS = ["Ambiguous", "AuthError", "InvalidInput", "NotAllowed", "NotFound", "NotionError", "PartialChange"]
OTHERS = ["App", "Caller", "Image", "Result", "ToolReply", "Toolbox", "Workspace", "create_app", "create_server"]


def test_the_public_surface():
    assert sorted(notion_tasks_mcp.__all__) == sorted([*ERRORS, "NotionTasksError", "UnknownOutcome", *OTHERS])
    assert all(issubclass(getattr(notion_tasks_mcp, name), NotionTasksError) for name in ERRORS)
    assert all(getattr(notion_tasks_mcp, name).__name__ == name for name in OTHERS)
    assert [name for name in dir(Workspace) if name[0] != "_"] == ["aclose", "busy", "describe", "run"]


def test_the_library_loads_nothing_heavy():
    code = "import sys; from notion_tasks_mcp import Toolbox, Workspace; Toolbox(Workspace()).definitions();"
    loaded = subprocess.check_output([sys.executable, "-c", code + "print(*sys.modules)"], text=True).split()
    heavy = {"mcp", "tiktoken", "sqlglot", "openpyxl", "mistune", "markdownify", "httpx", "notion_tasks_mcp.emulator"}
    assert heavy & set(loaded) == set()


async def test_a_callers_client_is_shared_and_left_as_it_was(emulator, tmp_path):
    page = emulator.add_page(add_page(emulator, "Home"), "Doc", [uploaded(emulator)])
    async with httpx.AsyncClient(transport=emulator.transport(), headers={"X-Mine": "1"}, auth=("u", "p")) as http:
        options = {"base_url": "http://127.0.0.1", "http_client": http, "state_dir": tmp_path}
        async with Workspace("first", **options) as first, Workspace("second", **options) as second:
            await first.run("getPage", {"page": page})
            assert {entry.token for entry in emulator.log} == {"first"}
            emulator.log.clear()
            await second.run("copyAndModify", {"page": page})
        assert {(entry.path.startswith("/v1/"), entry.token or None) for entry in emulator.log} == {
            (True, "second"),
            (False, None),
        }
        assert (http.is_closed, http.headers["X-Mine"], str(http.base_url)) == (False, "1", "")


def test_the_script_example():
    emulator = Emulator()
    seed_demo(emulator)
    with emulator.serve() as url:
        command = [sys.executable, "examples/script.py", "Tasks", "Priority"]
        lines = subprocess.check_output(
            command, env={"NOTION_TOKEN": "x", "NOTION_BASE_URL": url}, text=True
        ).splitlines()
    assert sum(int(line.split()[0]) for line in lines) == 300
    assert {"High", "Medium", "Low"} <= {line.split()[1] for line in lines}


async def test_the_mounted_example(monkeypatch):
    emulator = Emulator()
    add_page(emulator, "Home", "Hello")
    with emulator.serve() as notion_url:
        for name, value in {"NOTION_TOKEN": "x", "NOTION_BASE_URL": notion_url, "AUTH_TOKEN": "s3cret"}.items():
            monkeypatch.setenv(name, value)
        async with served(mounted.build()) as url, httpx.AsyncClient(trust_env=False) as http:
            assert (await http.get(f"{url}/sitemap")).text == "- Home"
            async with mcp_client(f"{url}/notion/mcp", {"Authorization": "Bearer s3cret"}) as client:
                assert await call(client, "notion_read", "getPage", page="Home") == ("# Home\n\nHello", False)


async def test_the_tool_loop_example_with_a_scripted_model(notion, emulator):
    page = add_page(emulator, "Garden plan")

    async def model(messages, tools):
        """Misspells the title, then takes the one that the error offers."""
        last = messages[-1]["content"][-1] if len(messages) > 1 else None
        if last and not last["is_error"]:
            return [{"type": "text", "text": last["content"].split("\n")[0]}]
        title = last["content"].partition('Nearest: "')[2].partition('"')[0] if last else "Garden plans"
        params = {"page": title, "edits": [{"op": "append", "markdown": "Sow dill"}]}
        return [
            {"type": "tool_use", "id": "1", "name": tools[1]["name"], "input": {"action": "editPage", "params": params}}
        ]

    assert await tool_loop.answer(model, notion, "Add dill") == 'Edited "Garden plan": 1 block added.'
    assert words(emulator, page) == ["Sow dill"]
