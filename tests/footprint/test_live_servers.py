import os
import shlex
import socket

import pytest
from mcp.client import stdio

RIGHT_TOKEN = "Authorization: Bearer right-token-1"


@pytest.mark.parametrize("behaviour", ["plain", "paged", "noisy", "modern"])
def test_a_command_counts_as_its_saved_list(footprint, stand_in, saved, behaviour):
    live, from_file = footprint(stand_in(behaviour), saved, "--json").servers
    assert live["tokens"] == 70
    assert live["tools"] == from_file["tools"]


def test_instructions_are_part_of_the_total(footprint, stand_in):
    [server] = footprint("--command", stand_in("instructed"), "--json").servers
    assert (server["instruction_tokens"], server["tokens"]) == (5, 75)


def test_a_server_without_tools_costs_nothing(footprint, stand_in):
    assert footprint(stand_in("toolless"), "--json").servers[0]["tokens"] == 0


def test_a_command_typed_without_quotes_is_one_server(footprint, stand_in):
    assert [server["tokens"] for server in footprint("--json", *shlex.split(stand_in("paged"))).servers] == [70]


def test_a_command_gets_the_environment_and_its_own_variables(footprint, stand_in, monkeypatch):
    monkeypatch.setenv("INHERITED", "from-shell")
    [server] = footprint(f"GIVEN='a b' {stand_in('reveal', 'two words')}", "--json").servers
    assert [tool["name"] for tool in server["tools"]][:3] == ["two words", "a b", "from-shell"]


@pytest.mark.parametrize("path", ["/mcp", "/sse"])
def test_a_url_with_a_header(footprint, origin, path):
    [server] = footprint(origin + path, "--header", RIGHT_TOKEN, "--json").servers
    assert (server["name"], server["tokens"]) == (origin + path, 70)


@pytest.mark.parametrize(
    ("path", "header", "problem"),
    [
        ("/mcp", "Authorization: Bearer wrong-token", "HTTP 401 Unauthorized; it needs a valid token in a header"),
        ("/other", RIGHT_TOKEN, "HTTP 404 Not Found; check the URL"),
    ],
)
def test_an_http_refusal_gives_its_status(footprint, origin, path, header, problem):
    assert footprint("--url", origin + path, "-H", header, "--json").servers[0]["error"].startswith(problem)


def test_a_closed_port(footprint):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        [server] = footprint(f"127.0.0.1:{closed.getsockname()[1]}/mcp", "--json").servers
    assert server["error"].startswith("cannot connect")


def test_each_failure_gets_one_line_and_the_rest_are_measured(footprint, stand_in):
    outcome = footprint(stand_in("die"), stand_in("endless"), stand_in("invalid"), "no-such-program", stand_in())
    assert (outcome.code, outcome.err) == (2, "")
    assert ": 70 tokens, 3 tools" in outcome.out
    assert [line.partition(": not measured: ")[2] for line in outcome.out.splitlines() if "not measured" in line] == [
        "exited before answering; it said: RuntimeError: rejected [] []",
        "its tools/list repeats a cursor, so it never ends",
        "its reply is not valid MCP: tools.0.inputSchema: Field required",
        "cannot start: no-such-program: No such file or directory",
    ]


def test_a_hanging_server_is_stopped(footprint, stand_in, saved, tmp_path, monkeypatch):
    monkeypatch.setattr(stdio, "PROCESS_TERMINATION_TIMEOUT", 0.5)
    pid_file = tmp_path / "pid"
    hung, measured = footprint(stand_in("hang", pid_file), saved, "--timeout", "0.5", "--json").servers
    assert (hung["error"], measured["tokens"]) == ("no answer within 0.5 s", 70)
    if pid_file.exists():  # on a starved machine it is stopped before it gets this far
        with pytest.raises(ProcessLookupError):
            os.kill(int(pid_file.read_text()), 0)


def test_servers_run_at_the_same_time(footprint, stand_in, tmp_path):
    """Neither answers until the other has started."""
    assert footprint(stand_in("meet", tmp_path), stand_in("meet", tmp_path)).code == 0


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_secrets_are_never_printed(footprint, stand_in, origin, caplog, form):
    outcome = footprint(
        f"GIVEN='Bearer hush-a' {stand_in('die', '--api-key', 'hush-b', '--token=hush-c')}",
        f"GIVEN=hush-d {stand_in('noisy')}",
        origin.replace("//", "//user:hush-e@") + "/s/hush-0123456789abcdef/mcp?key=hush-f",
        *("--header", "X-Key: hush-g-first\nhush-h-second", *form),
    )
    assert "RuntimeError: rejected ['***'] ['--api-key', '***', '--token=***']" in outcome.out
    assert "hush" not in outcome.out + outcome.err + caplog.text
