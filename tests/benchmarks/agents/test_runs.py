"""Whole runs: order, resuming, redoing, pauses, the watchdog and the doctor."""

import json
import shutil
import time
from dataclasses import replace

import pytest

from benchmarks.agents.config import load_config
from benchmarks.agents.plan import Suite, manifest_for
from benchmarks.agents.watchdog import alarms
from tests.benchmarks.agents.bench import HERE, IDLE, RIGHT, IconTask, add_rows, made_up_history


def outcomes(bench):
    return [row.outcome for row in bench.history.rows]


def test_a_dry_run_lists_trials_trial_major_and_starts_nothing(bench, capsys):
    bench.suite, bench.settings["trials"] = replace(bench.suite, scored=[IconTask("x"), IconTask("y")]), 2
    bench.add("a", RIGHT, IDLE)
    bench.add("b", RIGHT, agent="claude-code")
    assert bench("run", "--dry-run") == 0
    shown = capsys.readouterr().out
    assert shown.splitlines()[:8] == [f"{task} on {name}, trial {n}" for n in (1, 2) for task in "xy" for name in "ab"]
    assert "--strict-mcp-config" in shown
    assert not bench.folder.exists()
    assert json.loads((bench.root / "a.json").read_text()) == [RIGHT, IDLE]


def test_the_example_configuration_covers_the_suite():
    manifest = manifest_for(load_config(HERE.parents[2] / "benchmarks/agents/example.toml"), Suite())
    assert list(manifest.tasks) == [task.id for task in Suite().scored]
    assert [each["command_line"][0] for each in manifest.configurations.values()] == ["claude"] * 2 + ["codex"] * 2


@pytest.mark.parametrize(
    ("settings", "options", "message"),
    [
        ({"trails": 2}, {}, "trails: Extra inputs are not permitted"),
        ({"tasks": ["frist"]}, {}, "No task is named frist. Tasks: first."),
        ({}, {"pass_env": ["NOTION_TOKEN"]}, "NOTION_TOKEN would give the agent another route"),
        ({}, {"pass_env": ["NEVER_SET_KEY"]}, "NEVER_SET_KEY, which is not set"),
        ({}, {"command": ["no-such-agent"]}, "the program no-such-agent was not found"),
        ({}, {"command": ["./agent"]}, "must be an absolute path"),
        ({}, {"command": []}, "needs a command"),
        ({}, {"args": ["{model}"]}, "{model} needs a model"),
    ],
)
def test_a_bad_configuration_is_refused_before_anything_is_made(bench, capsys, settings, options, message):
    bench.settings |= settings
    bench.add("a", RIGHT, **options)
    assert bench("run") == 1
    assert message in capsys.readouterr().err
    assert not bench.folder.exists()


@pytest.mark.parametrize(("lost_bytes", "expected"), [(40, ["passed", "failed"]), (1, ["passed", "passed"])])
def test_resume_survives_a_torn_last_line(bench, lost_bytes, expected):
    bench.settings["trials"] = 2
    bench.add("a", RIGHT, RIGHT, IDLE)
    assert bench("run") == 0
    log = bench.folder / "log.jsonl"
    log.write_bytes(log.read_bytes()[:-lost_bytes])
    assert bench("resume") == 0
    assert outcomes(bench) == expected
    assert bench("doctor") == 0


def test_a_run_refuses_to_mix(bench, capsys):
    bench.add("a", RIGHT)
    bench.settings["regression"] = True
    assert bench("run") == 0
    assert bench("run") == 1
    bench.settings["pause_seconds"] = 5
    bench.suite = replace(bench.suite, regression=[IconTask("added-since")])
    assert bench("resume") == 0
    bench.configurations["a"]["model"], bench.settings["timeout_seconds"] = "other", 5
    assert bench("redo", "first", "--reason", "why not") == 1
    bench.suite = replace(bench.suite, version="2")
    assert bench("resume") == 1
    assert capsys.readouterr().err.splitlines() == [
        f"{bench.folder} is in use. Continue it with `resume`, or name a new folder.",
        "Changed since the run began: timeout_seconds, configurations.a.model. Change it back, or start a new run.",
        "The run used suite 1, and this is suite 2. Start a new run.",
    ]
    assert outcomes(bench) == ["passed"]


def test_redo_retires_one_task_s_rows(bench):
    bench.suite = replace(bench.suite, scored=[IconTask("first"), IconTask("second")])
    bench.add("a", IDLE, RIGHT)
    assert bench("run") == 0
    assert bench("redo", "first", "--reason", "the laptop slept", "--dry-run") == 0
    assert outcomes(bench) == ["failed", "passed"]
    log = bench.folder / "log.jsonl"
    log.write_bytes(log.read_bytes().rstrip())
    assert bench("redo", "first", "--reason", "the laptop slept") == 0
    assert [(row.slot.task, row.outcome) for row in bench.history.rows] == [("second", "passed"), ("first", "passed")]
    assert [row.outcome for row in bench.history.retired] == ["failed"]
    report = (bench.folder / "report.md").read_text()
    assert "| a | 2 | 100% (34–100) | 100% |" in report
    assert "| first | Redone | the laptop slept |" in report


def test_a_rate_window_pauses_the_run_and_is_not_scored(bench):
    resets = time.time() + 100_000
    window = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": resets}}
    bench.add("a", {"events": [window], "exit": 1, **RIGHT}, IDLE, agent="claude-code")
    assert bench("run") == 0
    assert outcomes(bench) == ["rate_limited", "failed"]
    assert [row.outcome for row in bench.history.scored()] == ["failed"]
    assert bench.pauses == [pytest.approx(100_000, rel=0.01)]


def test_a_run_stops_after_too_many_pauses(bench, capsys):
    bench.settings |= {"pause_seconds": 7, "max_pauses": 2}
    bench.add("a", {"exit": 75, "connect": False})
    assert bench("run") == 1
    assert (bench.pauses, bench.history.scored()) == ([7, 7], [])
    assert "still rate-limited after 2 pauses" in capsys.readouterr().err


@pytest.mark.parametrize("script", [{"exit": 1, "stderr": "Not logged in"}, {"connect": False}])
def test_an_agent_that_never_began_stops_the_run_unscored(bench, capsys, script):
    bench.add("a", script, RIGHT)
    assert bench("run") == 1
    assert script.get("stderr", "never listed the server's tools") in capsys.readouterr().err
    assert bench("resume") == 0
    assert outcomes(bench) == ["not_started", "passed"]


def test_three_like_failures_halt_the_run_until_acknowledged(bench, capsys):
    for name in "abcd":
        bench.add(name, IDLE)
    assert bench("run") == bench("resume") == 1
    assert "a, b, c all fail first in the same way (the page has no icon)" in capsys.readouterr().err
    assert outcomes(bench) == ["failed"] * 3
    assert bench("ack", "first", "--reason", " ") == bench("ack", "other", "--reason", "fine") == 1
    assert bench("ack", "first", "--reason", "none of them tried") == bench("resume") == 0
    assert outcomes(bench) == ["failed"] * 4
    assert "none of them tried" in (bench.folder / "report.html").read_text()


def test_failures_are_alike_by_configuration_and_diagnostic_whatever_the_ids():
    history = made_up_history()
    add_rows(history, "count", "a", "---", diagnostic="wrong")
    add_rows(history, "count", "b", "---", diagnostic="wrong")
    add_rows(history, "count", "c", "---", diagnostic="absent")
    for name in "abc":
        add_rows(history, "merge", name, "-", diagnostic=f"{name * 8}-0000-4000-8000-000000000000 is empty")
    assert [(alarm.task, alarm.diagnostic) for alarm in alarms(history)] == [("merge", "<id> is empty")]


@pytest.mark.parametrize("part", ["verifier", "fixture"])
def test_a_crash_halts_the_run_until_the_task_is_redone(bench, capsys, part):
    task = IconTask("first", broken=part)
    bench.suite = replace(bench.suite, scored=[task, IconTask("second")])
    bench.add("a", RIGHT)
    assert bench("run") == bench("ack", "first", "--reason", "looks fine") == bench("resume") == bench("doctor") == 1
    assert "a crash cannot be acknowledged" in capsys.readouterr().err
    assert (outcomes(bench), bench.history.scored()) == (["crashed"], [])
    assert "KeyError" in (bench.folder / "trials/00001/crash.txt").read_text()
    task.broken = None
    assert bench("redo", "first", "--reason", "fixed") == bench("resume") == 0
    assert outcomes(bench) == ["passed", "passed"]


def test_the_doctor_finds_what_was_tampered_with(bench, capsys):
    bench.settings["trials"] = 3
    bench.add("a", RIGHT)
    assert bench("run") == 0
    log = bench.folder / "log.jsonl"
    first, second, third = map(json.loads, log.read_text().splitlines())
    rows = [first, first, second | {"tool_calls": 0}, third | {"setup": "elsewhere"}]
    log.write_text("\n".join(["{]", *map(json.dumps, rows), '{"kind": "tri']))
    shutil.rmtree(bench.folder / first["evidence"])
    capsys.readouterr()
    assert bench("doctor") == 1
    assert capsys.readouterr().out.splitlines() == [
        "Problem: Line 1 of the log is unreadable.",
        "Problem: 1 of 3 trials are not scored. The first is first on a, trial 3.",
        "Problem: first on a, trial 3 does not belong to this manifest, and is left out.",
        "Problem: first on a, trial 1 has 2 rows; only the first counts.",
        "Problem: first on a, trial 1 has lost its evidence, trials/00001.",
        "Problem: first on a, trial 2 claims 0 tool calls, and its evidence shows 1.",
        "Note: The log's last line is torn. It is ignored, and `resume` replaces it.",
        "Note: a: 1 of 2 trials passed without a tool call.",
        "Note: a: 2 of 2 trials have unknown tokens.",
        "Note: a: 2 of 2 trials have unknown cost.",
    ]
