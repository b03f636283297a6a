import json

import pytest

from notion_tasks_mcp.footprint import count_tokens
from tests.footprint.stand_in_server import TOOLS

REPLY = {"jsonrpc": "2.0", "id": 2, "result": {"tools": TOOLS}}
COUNTED = (
    '[{"name":"add","description":"Add two numbers — précisément.","input_schema":'
    '{"type":"object","properties":{"a":{"type":"number"},"b":{"type":"number"}}}},'
    '{"name":"echo","description":"Repeat the text.","input_schema":{"type":"object"}},'
    '{"name":"ping","description":"","input_schema":{"type":"object"}}]'
)
FORMS = {
    "bare list": json.dumps(TOOLS),
    "result": json.dumps({"tools": TOOLS, "nextCursor": None}, indent=2),
    "JSON-RPC reply": json.dumps(REPLY),
    "input_schema": COUNTED,
    "event stream": f"event: message\r\nid: 1\r\ndata: {json.dumps(REPLY)}\r\n\r\n",
    "pages": json.dumps({"tools": TOOLS[:1], "nextCursor": "1"}) + "\n" + json.dumps({"tools": TOOLS[1:]}),
    "code fence": f"```json\n{json.dumps(TOOLS)}\n```\n",
    "a tool a line": "\n".join(map(json.dumps, TOOLS)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_counts_the_same_text(footprint, saved, form):
    saved.write_text(FORMS[form], encoding="utf-8")
    assert footprint(saved, "--json").servers[0]["tokens"] == count_tokens(COUNTED) == 70


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_encodings(footprint, saved, encoding):
    saved.write_text(COUNTED, encoding=encoding)
    assert footprint("--file", saved, "--json").servers[0]["tokens"] == 70


def test_a_saved_session_includes_the_instructions(footprint, saved):
    saved.write_text(json.dumps({"id": 1, "result": {"instructions": "Call add before echo."}}) + json.dumps(REPLY))
    [server] = footprint(saved, "--json").servers
    assert (server["tool_tokens"], server["instruction_tokens"], server["tokens"]) == (70, 5, 75)


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b"", "is empty"),
        (b'{\n"tools": [', "is not valid JSON: Expecting value (line 2)"),
        (b'{"id": 1, "error": {"code": -1}}', "holds an error reply"),
        (b'{"other": 1}', "holds no tools"),
        (b'{"tools": [3]}', "has no name"),
        (b'[{"name": "add"}]', "has no inputSchema"),
        (b'{"tools": [], "nextCursor": "2"}', "tools are missing"),
        (b'["caf\xe9"]', "save it as UTF-8"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(footprint, saved, content, problem):
    saved.write_bytes(content)
    outcome = footprint(saved)
    assert outcome.code == 2
    assert outcome.out.startswith("tools.json: not measured: ")
    assert problem in outcome.out


def test_a_missing_file_is_not_run_as_a_command(footprint):
    assert footprint("gone.json").out == "gone.json: not measured: cannot read gone.json: No such file or directory\n"


@pytest.mark.parametrize(("name", "tokens"), [("official-2.5.2", 17_163), ("awkoy-2.13.0", 422)])
def test_other_notion_servers(footprint, shared, name, tokens):
    assert footprint(shared / "peers" / f"{name}-tools-list.json", "--json").servers[0]["tokens"] == tokens
