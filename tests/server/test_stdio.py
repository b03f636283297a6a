"""The server as a client runs it: a process on stdio, talking to the emulator on loopback."""

import sys
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters

from notion_tasks_mcp.emulator import Emulator, seed_demo
from tests.pages import body, words

pytestmark = pytest.mark.anyio


@asynccontextmanager
async def client_on(emulator, state_dir, mode):
    with emulator.serve() as url:
        env = {"NOTION_TOKEN": "ntn_test\n", "NOTION_BASE_URL": url, "NOTION_TASKS_STATE_DIR": str(state_dir)}
        server = StdioServerParameters(command=sys.executable, args=["-m", "notion_tasks_mcp"], env=env)
        async with Client(server, mode=mode) as client:
            yield client


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_each_headline_action_is_one_call(tmp_path, mode):
    emulator = Emulator()
    seed_demo(emulator)
    reports, tasks = emulator.id_of("Reports"), emulator.request("GET", f"databases/{emulator.id_of('Tasks')}")
    rows = emulator.rows(tasks["data_sources"][0]["id"])
    high = sum((row["properties"]["Priority"]["select"] or {}).get("name") == "High" for row in rows)
    syncs = [emulator.id_of(f"Weekly sync {n}") for n in (1, 2, 3)]
    template = emulator.id_of("Project brief template")
    template_before = body(emulator, template)

    async with client_on(emulator, tmp_path, mode) as client:

        async def call(tool, action, **params):
            emulator.log.clear()
            reply = await client.call_tool(tool, {"action": action, "params": params})
            assert not reply.is_error, reply.content
            assert len(reply.content) == 1
            assert reply.structured_content is None
            return reply.content[0].text

        listed = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert list(listed) == ["notion_read", "notion_write", "notion_describe"]
        assert [tool.annotations.read_only_hint for tool in listed.values()] == [True, False, True]
        assert [tool.meta for tool in listed.values()] == [{"anthropic/alwaysLoad": True}] * 3
        assert emulator.log == []

        text = await call("notion_read", "queryDatabase", sql="select count(*) n from Tasks where Priority = 'High'")
        assert f"|{high}|" in text
        assert len(emulator.log) == 2  # the title, then one page of matching rows

        await call("notion_write", "mergePages", pages=syncs, parent=reports, title="Digest")
        assert words(emulator, emulator.id_of("Digest")) == [
            line for n, sync in enumerate(syncs, 1) for line in (f"Weekly sync {n}", *words(emulator, sync))
        ]
        assert len(emulator.log) == 8  # each source and its body, the parent, one create

        edits = [{"op": "prepend", "markdown": "Draft"}, {"op": "replace", "section": "Goal", "markdown": "Ship"}]
        await call("notion_write", "copyAndModify", page=template, parent=reports, title="Brief", edits=edits)
        goal = "What {{project}} should achieve, in one sentence."
        assert body(emulator, emulator.id_of("Brief")) == "Draft\n\n" + template_before.replace(goal, "Ship")
        assert body(emulator, template) == template_before
        assert len(emulator.log) == 6  # the page, its body, a toggle, a table, the parent, one create

        failed = await client.call_tool("notion_read", {"action": "getPage", "params": {"page": "Nowhere"}})
        assert failed.is_error
