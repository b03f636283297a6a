"""Two clients that we did not write, against the emulator on loopback."""

import json
import subprocess
from pathlib import Path

import pytest
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from notion_tasks_mcp.emulator import Emulator, Fault, seed_demo

pytestmark = pytest.mark.node
HERE = Path(__file__).parent
OFFICIAL_SERVER = HERE / "node_modules/@notionhq/notion-mcp-server/bin/cli.mjs"
# These declare request shapes that are not Notion's, so Notion refuses them.
MISSHAPEN = {"API-create-a-data-source": "validation_error", "API-update-a-block": "validation_error"}
VERSION_HEADER = {"Authorization": "Bearer interop", "Notion-Version": "2025-09-03"}


@pytest.fixture
def served():
    emulator = Emulator()
    demo = seed_demo(emulator)
    with emulator.serve() as url:
        yield emulator, demo, url


def test_the_javascript_sdk(served):
    emulator, demo, url = served
    emulator.faults.append(Fault(nth=2, kind=429, retry_after=0))
    command = ["node", "notionhq_client.mjs", url, demo.reports, demo.tasks.data_source_id]
    outcome = subprocess.run(command, cwd=HERE, capture_output=True, text=True, timeout=60)
    assert outcome.returncode == 0, outcome.stderr
    made = emulator.tree(outcome.stdout.strip())
    assert [block["type"] for block in made] == ["bulleted_list_item", "file", "child_database"]
    assert [entry.status for entry in emulator.log[:3]] == [200, 429, 200]


def official_calls(emulator, demo):
    text = [{"type": "text", "text": {"content": "Hello"}}]
    paragraph = {"type": "paragraph", "paragraph": {"rich_text": text}}
    first, second = emulator.add_blocks(demo.reports, ["first", "second"])
    page, source = {"page_id": demo.reports}, {"data_source_id": demo.tasks.data_source_id}
    row = {"page_id": emulator.rows(demo.tasks.data_source_id)[0]["id"]}
    edits = {"content_updates": [{"old_str": "first", "new_str": "**edited**"}]}
    return {
        "API-get-user": {"user_id": demo.people["Ada Okafor"]},
        "API-get-users": {},
        "API-get-self": {},
        "API-post-search": {"query": "Weekly", "filter": {"property": "object", "value": "page"}},
        "API-get-block-children": {"block_id": demo.template},
        "API-patch-block-children": {"block_id": demo.reports, "children": [paragraph], "after": first},
        "API-retrieve-a-block": {"block_id": first},
        "API-update-a-block": {"block_id": first, "type": {"paragraph": {"rich_text": text}}},
        "API-delete-a-block": {"block_id": second},
        "API-retrieve-a-page": {**row, "filter_properties": "title"},
        "API-patch-page": {**row, "properties": {"Estimate": {"number": 21}}, "archived": False},
        "API-post-page": {"parent": page, "properties": {"title": text}, "children": [paragraph]},
        "API-retrieve-a-page-property": {**row, "property_id": "title"},
        "API-retrieve-a-comment": {"block_id": demo.weekly_syncs[0]},
        "API-create-a-comment": {"parent": page, "rich_text": text},
        "API-query-data-source": {
            **source,
            "filter": {"property": "Estimate", "number": {"equals": 21}},
            "filter_properties": ["title", "Estimate"],
        },
        "API-retrieve-a-data-source": source,
        "API-update-a-data-source": {**source, "properties": {"Link": {"url": {}}}},
        "API-create-a-data-source": {"parent": page, "properties": {"Name": {"title": {}}}},
        "API-list-data-source-templates": source,
        "API-retrieve-a-database": {"database_id": demo.tasks.id},
        "API-move-page": {"page_id": demo.weekly_syncs[0], "parent": {"type": "page_id", **page}},
        "API-retrieve-page-markdown": {"page_id": demo.template},
        "API-update-page-markdown": {**page, "type": "update_content", "update_content": edits},
    }


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("settings", "refused"),
    [
        # Left to itself, the server sends this one request without the mandatory Notion-Version.
        ({"NOTION_TOKEN": "interop"}, {**MISSHAPEN, "API-create-a-comment": "missing_version"}),
        ({"OPENAPI_MCP_HEADERS": json.dumps(VERSION_HEADER)}, MISSHAPEN),
    ],
)
async def test_every_tool_of_the_official_server(served, settings, refused):
    emulator, demo, url = served
    calls, replies = official_calls(emulator, demo), {}
    environment = {"BASE_URL": url, **settings}
    server = StdioServerParameters(command="node", args=[str(OFFICIAL_SERVER)], env=environment)
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        listed = {tool.name for tool in (await session.list_tools()).tools}
        for name, arguments in calls.items():
            replies[name] = json.loads((await session.call_tool(name, arguments)).content[0].text)
    assert listed == calls.keys()
    statuses = dict(zip(calls, (entry.status for entry in emulator.log), strict=True))
    assert statuses == {name: 400 if name in refused else 200 for name in calls}
    assert {name: replies[name]["code"] for name in refused} == refused
    [found] = replies["API-query-data-source"]["results"]
    assert found["properties"].keys() == {"Name", "Estimate"}
    assert "## Goal" in replies["API-retrieve-page-markdown"]["markdown"]
    assert "**edited**\nHello\n<page " in replies["API-update-page-markdown"]["markdown"]
