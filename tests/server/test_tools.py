import json

import anyio
import pytest
from mcp import Client

from notion_tasks_mcp import InvalidInput, Toolbox, create_server
from notion_tasks_mcp.footprint import compact_json, count_tokens
from notion_tasks_mcp.workspace import dispatcher_of
from tests.pages import add_page, words, writes

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("allow_api", [False, True])
async def test_the_footprint_is_at_most_400_tokens(connect, allow_api):
    assert count_tokens(compact_json(Toolbox(connect(allow_api=allow_api)).definitions())) <= 400


async def test_every_action_has_a_flat_schema(connect):
    notion = connect(allow_api=True)
    names = [action.name for action in dispatcher_of(notion).catalog.actions]
    tools = Toolbox(notion, names).definitions()
    assert [tool["name"] for tool in tools] == [*names, "notion_describe"]
    text = json.dumps([tool["input_schema"] for tool in tools])
    assert not any(word in text for word in ("anyOf", "oneOf", "allOf", "$ref", '"type": [', '"null"'))


async def test_chosen_actions_become_tools_of_their_own(notion, emulator):
    page = add_page(emulator, "Doc")
    async with Client(create_server(notion, tools=["getPage", "editPage"])) as client:
        listed = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert {name: tool.annotations.read_only_hint for name, tool in listed.items()} == {
            "getPage": True,
            "editPage": False,
            "notion_describe": True,
        }
        assert "append" in listed["editPage"].input_schema["properties"]["edits"]["items"]["properties"]["op"]["enum"]
        await client.call_tool("editPage", {"page": "Doc", "edits": [{"op": "append", "markdown": "Hi"}]})
        assert (await client.call_tool("notion_write", {"action": "trashPages", "pages": "Doc"})).is_error
        assert "trashPages" not in (await client.call_tool("notion_describe", {})).content[0].text
    assert words(emulator, page) == ["Hi"]
    with pytest.raises(InvalidInput, match='Did you mean "getPage"'):
        Toolbox(notion, ["getPgae"])


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_progress_arrives_and_a_cancelled_call_stops(notion, emulator, monkeypatch, mode):
    monkeypatch.setattr("notion_tasks_mcp.changes.jobs.PROGRESS_INTERVAL_SECONDS", 0)
    seeds = emulator.add_database(None, "Seeds", {"Name": "title"}).data_source_id
    call = {"action": "addRows", "params": {"database": seeds, "rows": [{"Name": "x"}] * 150}}
    emulator.latency = 0.01
    async with Client(create_server(notion), mode=mode) as client:
        assert client.server_capabilities.resources is None
        with anyio.CancelScope() as scope:

            async def on_progress(progress, total, message):
                if total:
                    scope.cancel()

            await client.call_tool("notion_write", call, progress_callback=on_progress)
        assert scope.cancelled_caught
        assert len(emulator.rows(seeds)) < 150
        await client.call_tool("notion_write", call)
    assert len(emulator.rows(seeds)) == len(writes(emulator)) == 150


async def test_the_read_tool_takes_a_batch_of_reads_also_when_read_only(connect, emulator):
    add_page(emulator, "Doc", "Hello")
    steps = [{"action": "getPage", "params": {"page": title}} for title in ("Doc", "Missing")]
    reply = await Toolbox(connect(read_only=True)).call("notion_read", {"action": "batch", "steps": steps})
    assert reply.is_error
    assert reply.text.startswith("[Step 1]\n# Doc\n\nHello\n\n[Step 2 failed]\n")


@pytest.mark.parametrize("action", ["trashPages", "batch"])
async def test_no_write_hides_in_a_batch_of_reads(notion, emulator, action):
    add_page(emulator, "Doc")
    trash = {"action": "trashPages", "params": {"pages": ["Doc"]}}
    step = trash if action == "trashPages" else {"action": "batch", "params": {"steps": [trash]}}
    reply = await Toolbox(notion).call("notion_read", {"action": "batch", "params": {"steps": [step]}})
    assert (reply.is_error, emulator.log) == (True, [])
