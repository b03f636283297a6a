"""How agents' output and the recorder's notes are read."""

import json
import math

import pytest

from benchmarks.agents.calls import Call, estimated_turns, our_actions
from benchmarks.agents.config import Configuration
from benchmarks.agents.presets import claude_code, codex, template
from benchmarks.agents.records import Usage
from benchmarks.agents.routes import other_clients
from benchmarks.agents.servers import launch_in
from notion_tasks_mcp.emulator import LogEntry


@pytest.fixture
def read(tmp_path):
    def read(preset, *events, status=0):
        (tmp_path / "stdout.txt").write_text("\n".join(["a warning", *map(json.dumps, events), '{"type": "resu']))
        return preset.read(launch_in(tmp_path, tmp_path, ""), status)

    return read


def test_claude_s_other_tools_and_servers(read):
    names = ["mcp__notion__notion_read", "TodoWrite", "Bash", "WebFetch", "mcp__notion_hosted__search"]
    start = {"type": "system", "subtype": "init", "mcp_servers": [{"name": "notion"}, {"name": "drive"}]}
    uses = {"type": "assistant", "message": {"id": "1", "content": [{"type": "tool_use", "name": n} for n in names]}}
    transcript = read(claude_code, start, uses)
    assert transcript.other_routes == ["another MCP server: drive", *(f"another tool: {name}" for name in names[2:])]
    assert (transcript.error, transcript.usage) == ("no result event", Usage(turns=1))


def test_codex_s_other_tools_and_servers(read):
    items = [
        {"type": "reasoning"},
        {"type": "mcp_tool_call", "server": "notion", "tool": "notion_read"},
        {"type": "mcp_tool_call", "server": "codex", "tool": "list_mcp_resources"},
        {"type": "mcp_tool_call", "server": "drive", "tool": "search"},
        {"type": "web_search"},
    ]
    transcript = read(codex, *({"type": "item.completed", "item": item} for item in items))
    assert transcript.other_routes == ["another MCP server: drive", "another tool: web_search"]
    assert transcript.usage == Usage()


RESULT = {"type": "result", "subtype": "success"}


@pytest.mark.parametrize(
    ("preset", "events", "expected"),
    [
        (claude_code, [RESULT | {"result": "Notion answered 429: rate limit."}], False),
        (claude_code, [RESULT | {"is_error": True, "result": "You've hit your limit"}], True),
        (claude_code, [{"type": "system", "subtype": "api_retry", "error_status": 429}], True),
        (claude_code, [{"rate_limit_info": {"status": "allowed", "overageStatus": "rejected"}}], False),
        (claude_code, [RESULT | {"subtype": "error_max_turns"}], False),
        (codex, [{"type": "turn.failed", "error": {"message": "You've hit your usage limit."}}], True),
        (codex, [{"type": "error", "message": "429 Too Many Requests"}, {"type": "turn.completed"}], False),
        (codex, [{"type": "turn.failed", "error": {"message": "context window exceeded"}}], False),
    ],
)
def test_only_the_agent_s_own_refusal_is_a_rate_window(read, preset, events, expected):
    assert read(preset, *events).rate_limited is expected


def test_a_template_fills_its_placeholders_once(tmp_path):
    parts = ["agent", "--model={model}", '{"json": 1}', "{prompt}", "{prompt_file}"]
    configuration = Configuration(agent="command", server="ours", model="m", command=parts)
    filled = template.command(configuration, launch_in(tmp_path, tmp_path, r"Fill {model} \1"))
    assert filled == ["agent", "--model=m", '{"json": 1}', r"Fill {model} \1", str(tmp_path / "prompt.txt")]


def test_a_command_may_report_its_usage(read, tmp_path):
    reported = {"turns": 4, "input_tokens": "many", "output_tokens": -1, "cost_usd": 0, "other_tools": ["shell"]}
    (tmp_path / "usage.json").write_text(json.dumps(reported))
    transcript = read(template)
    assert (transcript.usage, transcript.other_routes) == (Usage(turns=4, cost_usd=0), ["another tool: shell"])


def test_actions_are_counted_by_canonical_name_and_inside_batches():
    steps = [{"action": "merge_pages"}, {"action": "createPage", "params": {}}]
    sent = [
        ("notion_write", {"action": "duplicatePage", "params": "{}"}),
        ("notion_write", {"action": "batch", "params": {"steps": json.dumps(steps)}}),
        ("queryDatabase", {"database": "Tasks"}),
        ("notion_describe", {"topic": "importTable"}),
        ("notion_read", {}),
    ]
    expected = ["copyAndModify", "batch", "mergePages", "createPage", "queryDatabase", "notion_describe", "(none)"]
    assert our_actions([Call(tool, arguments, 0) for tool, arguments in sent]) == expected


@pytest.mark.parametrize(
    ("spans", "turns"),
    [([], 1), ([(0, 1), (2, 3)], 3), ([(0, 5), (1, 2), (3, 4), (6, 7)], 3), ([(0, math.inf), (1, 2)], 3)],
)
def test_overlapping_calls_share_a_turn(spans, turns):
    assert estimated_turns([Call("tool", {}, *span) for span in spans]) == turns


@pytest.mark.parametrize(
    ("ended", "path", "token", "time", "flags"),
    [
        (12, "/v1/search", "own", 12.5, []),
        (12, "/v1/search", "own", 20, ["another client, outside any tool call: GET /v1/search"]),
        (50, "/v1/search", "own", 90, []),  # work that went on in the background
        (12, "/workspace/file.png", None, 11, []),
        (12, "/v1/search", "other", 11, ["another token: GET /v1/search"]),
    ],
)
def test_which_requests_a_call_explains(ended, path, token, time, flags):
    entry = LogEntry("GET", path, {}, None, token, time, False)
    assert other_clients([entry], "own", [Call("tool", {}, 10, ended)]) == flags
