import json
import sys

import pytest

from tests.footprint import stand_in_server

PYTHON, SERVER = json.dumps(sys.executable), json.dumps(stand_in_server.__file__)


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setenv("INHERITED", "from-shell")
    monkeypatch.setenv("REMOTE_TOKEN", "right-token-1")
    monkeypatch.delenv("UNSET", raising=False)

    def write(name, content):
        path = tmp_path / "project" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return path

    return write


def entry(*arguments, **keys):
    return {"command": sys.executable, "args": [stand_in_server.__file__, *arguments], **keys}


def revealed(server):
    """The argument, $GIVEN, $INHERITED and the working folder that the server started with."""
    return [tool["name"] for tool in server["tools"]]


def test_claude_code(footprint, write, origin):
    servers = {
        "local": entry("reveal", "${UNSET:-fallback}", env={"GIVEN": "${INHERITED}!"}),
        "remote": {"type": "http", "url": f"{origin}/mcp", "headers": {"Authorization": "Bearer ${REMOTE_TOKEN}"}},
    }
    local, remote = footprint("--config", write(".mcp.json", {"mcpServers": servers}), "--json").servers
    assert revealed(local) == ["fallback", "from-shell!", "from-shell", "project"]
    assert (remote["name"], remote["tokens"]) == ("remote", 70)


def test_claude_codes_user_file_holds_servers_by_project(footprint, write):
    shop = write("shop/README", "").parent
    projects = {str(shop): {"mcpServers": {"db": entry("reveal", "x")}}, "/elsewhere": {"mcpServers": {}}}
    path = write(".claude.json", {"mcpServers": {"everywhere": entry()}, "projects": projects})
    everywhere, db = footprint(path, "--json").servers
    assert (everywhere["name"], db["name"], revealed(db)[3]) == ("everywhere", "db (shop)", "shop")


def test_cursor(footprint, write, stand_in):
    servers = {
        "line": {"command": stand_in("reveal", "${workspaceFolderBasename}"), "env": {"GIVEN": "${env:INHERITED}"}},
        "off": entry(disabled=True),
    }
    outcome = footprint(write(".cursor/mcp.json", {"mcpServers": servers}), "--json")
    line, off = outcome.servers
    assert revealed(line)[:2] == ["project", "from-shell"]
    assert (off["status"], outcome.code) == ("disabled", 0)


def test_vs_code(footprint, write):
    write(".env", "# keys\nOTHER=1 # note\nexport GIVEN='from # file'\n")
    config = f"""{{
        // "servers" may hold comments
        "inputs": [{{"id": "region", "default": "http://eu/*x*/"}}, {{"id": "key"}},],
        "servers": {{
            /* and trailing commas */
            "a": {{"command": {PYTHON}, "args": [{SERVER}, "reveal", "${{input:region}}"],
                   "envFile": "${{workspaceFolder}}/.env", "env": {{"KEY": "${{input:key}}", "PORT": 1}},}},
        }},
    }}"""
    [server] = footprint("--config", write(".vscode/mcp.json", config), "--json").servers
    assert revealed(server) == ["http://eu/*x*/", "from # file", "from-shell", "project"]
    assert server["notes"] == ["no value for input:key"]


def test_vs_code_settings(footprint, write):
    path = write("settings.json", {"editor.tabSize": 2, "mcp": {"servers": {"a": entry()}}})
    assert footprint(path, "--json").servers[0]["tokens"] == 70


def test_codex(footprint, write, origin, monkeypatch):
    monkeypatch.setenv("GIVEN", "forwarded")
    config = f"""
        [mcp_servers.local]
        command = {PYTHON}
        args = [{SERVER}, "reveal", "${{INHERITED}}"]
        env_vars = ["GIVEN"]
        [mcp_servers.remote]
        url = "{origin}/mcp"
        bearer_token_env_var = "REMOTE_TOKEN"
        enabled_tools = ["add", "echo"]
        disabled_tools = ["add"]
        [mcp_servers.off]
        command = "never-started"
        enabled = false
    """
    local, remote, off = footprint(write(".codex/config.toml", config), "--json").servers
    assert revealed(local) == ["${INHERITED}", "forwarded", "unset", "project"]
    assert (revealed(remote), off["status"]) == (["echo"], "disabled")


def test_a_broken_entry_fails_alone_and_keeps_its_secrets(footprint, write):
    servers = {
        "typed": entry(env="KEY=hush-a"),
        "empty": {},
        "text": "hush-b",
        "nowhere": {"url": "${UNSET}/mcp"},
        "dies": entry("die", "${REMOTE_TOKEN}", env={"GIVEN": "hush-c"}),
        "fine": entry(),
    }
    outcome = footprint(write("claude_desktop_config.json", {"mcpServers": servers}))
    assert outcome.code == 2
    assert "fine: 70 tokens" in outcome.out
    assert [line for line in outcome.out.splitlines() if "not measured" in line] == [
        'typed: not measured: "env" has the wrong type',
        'empty: not measured: it has neither "command" nor "url"',
        "text: not measured: it is not an object",
        "nowhere: not measured: its URL needs a variable that is not set (no value for UNSET)",
        "dies: not measured: exited before answering; it said: RuntimeError: rejected ['***'] ['***']",
    ]


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [("a.json", '{"tools": []}', "names no server"), ("a.toml", "[mcp_servers", "is not valid TOML")],
)
def test_an_unusable_file_stops_the_command(footprint, write, name, content, problem):
    outcome = footprint("--config", write(name, content))
    assert (outcome.code, outcome.out) == (2, "")
    assert problem in outcome.err
