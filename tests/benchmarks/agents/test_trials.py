"""Single trials: what is measured, what the agent is given, and what flags it."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.agents.plan import Suite
from benchmarks.agents.records import Usage
from tests.benchmarks.agents.bench import HERE, RIGHT, SET_ICON, eventually


def test_a_reference_solution_passes_through_a_real_client_and_our_server(bench):
    bench.suite, bench.settings["tasks"] = Suite(), ["merge-pages"]
    bench.add("a", {"solution": ["merge-pages", "ours"]}, agent="claude-code", server_command=[])
    row = bench.only_row()
    assert (row.outcome, row.flags, row.actions, row.tool_errors) == ("passed", [], ["mergePages"], 0)
    assert row.usage == Usage(turns=2, input_tokens=3210, cached_input_tokens=3000, output_tokens=40, cost_usd=0.0125)
    assert row.api_requests == len((bench.folder / row.evidence / "requests.jsonl").read_text().splitlines()) > 3
    assert bench("doctor") == 0


def test_codex_is_priced_from_its_tokens_and_its_turns_are_estimated(bench):
    prices = {"input": 2, "cached_input": 0.5, "output": 10}
    bench.add("a", {"calls": [SET_ICON, SET_ICON], "answer": "Sown."}, agent="codex", model="m", prices=prices)
    row = bench.only_row()
    assert (row.outcome, row.answer, row.turns_estimated) == ("passed", "Sown.", True)
    assert row.usage == Usage(turns=3, input_tokens=5000, cached_input_tokens=4000, output_tokens=100, cost_usd=0.005)


def test_any_command_has_its_calls_and_errors_counted_and_its_cost_unknown(bench):
    refused_by_notion = ["set_icon", {"page": "nowhere", "emoji": "🌱"}]
    bench.add("a", {"calls": [["refuse", {}], ["unheard_of", {}], refused_by_notion, SET_ICON]})
    row = bench.only_row()
    assert (row.outcome, row.tool_calls, row.tool_errors, row.api_requests) == ("passed", 4, 3, 2)
    assert row.usage == Usage(turns=5)


def test_each_trial_starts_clean_and_without_secrets(bench, monkeypatch):
    secrets = ["NOTION_TOKEN", "OPENAPI_MCP_HEADERS", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "UNHEARD_OF_SECRET"]
    for name in secrets:
        monkeypatch.setenv(name, "made-up")
    bench.add("bare", {"look_around": True, **RIGHT})
    bench.add("keyed", {"look_around": True}, pass_env=["OPENAI_API_KEY"], env={"MODE": "quiet"})
    assert bench("run") == 0
    assert [row.outcome for row in bench.history.rows] == ["passed", "failed"]  # the first icon did not carry over
    bare, keyed = (json.loads(row.answer) for row in bench.history.rows)
    assert bare["env"].keys() & secrets == set()
    assert keyed["env"].keys() - bare["env"].keys() == {"OPENAI_API_KEY", "MODE"}
    assert "made-up" not in keyed["server_env"].values()
    assert keyed["server_env"]["NOTION_BASE_URL"].startswith("http://127.0.0.1:")
    for name in ("NOTION_TOKEN", "NOTION_TASKS_STATE_DIR"):
        assert bare["server_env"][name] != keyed["server_env"][name]
    assert bare["files"] == keyed["files"] == []
    assert not Path(bare["cwd"]).exists()


@pytest.mark.parametrize(
    ("token", "kinds"),
    [
        ("other", ["another token", "another client, outside any tool call"]),
        (None, ["another client, outside any tool call"]),
    ],
)
def test_a_request_around_the_server_flags_the_trial(bench, capsys, token, kinds):
    bench.add("a", {"go_around": token, **RIGHT})
    row = bench.only_row()
    assert row.flags == [f"{kind}: GET /v1/users/me" for kind in kinds]
    assert (row.outcome, row.succeeded) == ("passed", False)
    assert bench("doctor") == 1
    assert "Problem: first on a, trial 1 used another route" in capsys.readouterr().out


def test_a_shell_tool_flags_the_trial_even_if_the_server_was_never_used(bench):
    shell = {"type": "item.started", "item": {"type": "command_execution", "command": "ls"}}
    bench.add("a", {"events": [shell, shell], "connect": False}, agent="codex")
    row = bench.only_row()
    assert (row.outcome, row.flags) == ("failed", ["another tool: command_execution"])


def pids_in(path):
    return eventually(lambda: path.exists() and path.read_text().endswith("\n") and path.read_text().split())


def has_ended(pid):
    stat = Path("/proc", pid, "stat")
    try:
        return stat.read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@needs_proc
def test_a_time_out_fails_the_trial_and_ends_every_process(bench, tmp_path, monkeypatch):
    agent, server, wait = tmp_path / "agent.pids", tmp_path / "server.pid", subprocess.Popen.wait

    def wait_until_it_hangs(process, timeout=None):
        if timeout == 123:
            pids_in(agent)
            timeout = 0
        return wait(process, timeout)

    monkeypatch.setattr(subprocess.Popen, "wait", wait_until_it_hangs)
    bench.settings["timeout_seconds"] = 123
    bench.add("a", {"hang": str(agent), "own_group": True, **RIGHT}, server_args=[str(server)])
    row = bench.only_row()
    assert (row.outcome, row.diagnostic, row.succeeded) == ("timed_out", "no answer within 123 s", False)
    eventually(lambda: all(map(has_ended, [*pids_in(agent), *pids_in(server)])))


@needs_proc
def test_a_terminated_runner_ends_its_agent_and_can_be_resumed(bench, tmp_path, capsys):
    pids = tmp_path / "agent.pids"
    bench.suite, bench.settings = Suite(), {"trials": 2, "tasks": ["set-property"]}
    bench.add("a", {}, {"hang": str(pids)}, {})
    command = [sys.executable, "-m", "benchmarks.agents", *bench.argv("run")]
    with subprocess.Popen(command, cwd=HERE.parents[2]) as runner:
        try:
            started = pids_in(pids)
            assert bench("resume") == 1
            assert "Another process is running" in capsys.readouterr().err
            assert bench("report") == 0
            assert '"refresh"' in (bench.folder / "report.html").read_text()
        finally:
            runner.send_signal(signal.SIGTERM)
    assert runner.returncode == 130
    eventually(lambda: all(map(has_ended, started)))
    assert '"refresh"' not in (bench.folder / "report.html").read_text()
    assert bench("resume") == 0
    assert [(row.slot.trial, row.evidence) for row in bench.history.rows] == [(1, "trials/00001"), (2, "trials/00003")]
