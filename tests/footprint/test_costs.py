import json

from notion_tasks_mcp.footprint import compact_json, count_tokens
from tests.footprint.stand_in_server import TOOLS

PERSON = {"type": "object", "description": "Someone in the workspace, named by e-mail address or by the id of a user."}
PLACE = {"type": "string", "description": "A page or a database, named by its title, by its address or by its id."}


def tool(name, **properties):
    return {"name": name, "inputSchema": {"type": "object", "title": name, "properties": properties}}


def test_a_repeat_is_counted_once_at_its_largest_whatever_the_order_of_its_keys(footprint, saved):
    reordered = dict(reversed(PERSON.items()))
    tools = [
        tool("a", owner=PERSON, deputy=PERSON, place=PLACE, note={"type": "string"}),
        tool("b", author=reordered, note={"type": "string"}),
        tool("c", sender=PERSON, receiver=PERSON),
        tool("d", sender=PERSON, receiver=PERSON),
    ]
    saved.write_text(json.dumps(tools))
    person, other_order, pair = (
        count_tokens(compact_json(value)) for value in (PERSON, reordered, tools[3]["inputSchema"]["properties"])
    )
    [server] = footprint(saved, "--json").servers
    assert server["repeats"] == [
        {
            "place": "input_schema.properties.owner",
            "tools": ["a", "b", "c"],
            "copies": 3,
            "tokens": other_order + 2 * person,
        },
        {"place": "input_schema.properties", "tools": ["c", "d"], "copies": 1, "tokens": pair},
    ]
    assert server["repeated_tokens"] == other_order + 2 * person + pair
    assert "3 more copies of input_schema.properties.owner in a\n" in footprint(saved).out


def test_a_deferring_client_starts_with_names_instructions_and_marked_tools(footprint, saved):
    marked = TOOLS[1] | {"_meta": {"anthropic/alwaysLoad": True}}
    saved.write_text(json.dumps({"instructions": "Call add before echo.", "tools": [TOOLS[0], marked, TOOLS[2]]}))
    [server] = footprint(saved, "--json").servers
    assert server["tool_tokens"] == 70  # as without the mark
    assert server["deferred_tokens"] == 5 + 20 + count_tokens("add\nping")
    assert [each["always_load"] for each in server["tools"]] == [False, True, False]


def test_a_configuration_can_exempt_a_server_from_deferral(footprint, tmp_path, stand_in):
    config = tmp_path / ".mcp.json"
    servers = {"loaded": {"command": stand_in(), "alwaysLoad": True}, "deferred": {"command": stand_in()}}
    config.write_text(json.dumps({"mcpServers": servers}))
    assert [server["deferred_tokens"] for server in footprint(config, "--json").servers] == [70, 5]
