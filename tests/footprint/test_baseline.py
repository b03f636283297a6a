import json
import os
import sys
from pathlib import Path

import pytest

from notion_tasks_mcp.footprint.targets import OFFICIAL_PACKAGE
from tests.footprint import stand_in_server
from tests.footprint.stand_in_server import TOOLS

# What the first release's `--json` wrote for TOOLS.
FIRST_FORMAT = Path(__file__).with_name("saved_format_1.json")
GROWN = [TOOLS[0], TOOLS[1] | {"description": "Repeat the text, word for word, as often as you are asked to."}]
GROWN.append({"name": "subtract", "description": "Subtract.", "inputSchema": {"type": "object"}})


@pytest.fixture
def baseline(footprint, saved, tmp_path):
    path = tmp_path / "baseline.json"
    path.write_text(footprint(saved, "--json").out, encoding="utf-16")  # as PowerShell's > writes it
    return path


def since(outcome):
    return outcome.out.split("Since the baseline:\n")[1].split("\n\n")[0].splitlines()


def test_each_change_is_named_and_growth_fails(footprint, saved, baseline):
    assert since(same := footprint(saved, "--baseline", baseline)) == ["       +0  tools.json: still 70"]
    assert same.code == 0
    saved.write_text(json.dumps(GROWN))
    for earlier in (baseline, FIRST_FORMAT):
        outcome = footprint(saved, "--baseline", earlier)
        assert since(outcome) == [
            "      +14  tools.json: 70 to 84 (+20.0%)",
            "      +16    subtract: new",
            "      -14    ping: gone",
            "      +12    echo: 18 to 30",
        ]
        assert (outcome.code, outcome.err) == (
            1,
            "tools.json: +14 tokens since the baseline, and --max-growth allows 0\n",
        )


@pytest.mark.parametrize(("allowed", "code"), [("14", 0), ("13", 1), ("20%", 0), ("19.9%", 1)])
def test_growth_can_be_allowed(footprint, saved, baseline, allowed, code):
    saved.write_text(json.dumps(GROWN))
    outcome = footprint(saved, "--baseline", baseline, "--max-growth", allowed, "--json")
    [change] = json.loads(outcome.out)["changes"]
    assert (outcome.code, change["before"], change["after"]) == (code, 70, 84)


def test_a_percentage_that_is_exceeded_is_given_in_tokens_too(footprint, saved, baseline):
    saved.write_text(json.dumps(GROWN))
    assert footprint(saved, "--baseline", baseline, "--max-growth", "2%").err.endswith("allows 1 (2% of 70)\n")


def test_servers_are_matched_by_name_unless_there_is_only_one(footprint, saved, baseline, tmp_path):
    other = tmp_path / "v2.json"
    other.write_text(json.dumps(TOOLS[1:2]))
    renamed = footprint(other, "--baseline", baseline)
    assert (renamed.code, since(renamed)[0]) == (0, "      -50  v2.json: 70 to 20 (-71.4%)")
    added = footprint(other, saved, "--baseline", baseline)
    assert (added.code, since(added)) == (1, ["      +20  v2.json: new", "       +0  tools.json: still 70"])
    baseline.write_text(footprint(other, saved, "--json").out)
    removed = footprint(saved, "--baseline", baseline)
    assert (removed.code, since(removed)) == (0, ["       +0  tools.json: still 70", "      -20  v2.json: gone"])


def test_a_server_that_fails_is_not_taken_for_one_that_shrank(footprint, saved, baseline):
    saved.unlink()
    outcome = footprint(saved, "--baseline", baseline)
    assert (outcome.code, "gone" in outcome.out) == (2, False)


@pytest.mark.parametrize(
    ("changed", "problem"),
    [
        ({"format": 3}, "a format that this version cannot read"),
        ({"encoding": "cl100k_base"}, "counted in cl100k_base"),
        ({"servers": {}}, "not a run saved by footprint --json: servers"),
        ({"servers": [{"name": "slow", "status": "failed"}]}, "no figure for slow"),
    ],
)
def test_a_baseline_that_cannot_be_compared_is_refused(footprint, saved, tmp_path, changed, problem):
    path = tmp_path / "baseline.json"
    path.write_text(json.dumps(json.loads(FIRST_FORMAT.read_text()) | changed))
    outcome = footprint(saved, "--baseline", path)
    assert (outcome.code, outcome.out) == (2, "")
    assert problem in outcome.err


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for npx is a shell script")
def test_the_official_server_is_a_yardstick_that_gets_no_token(footprint, saved, baseline, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "Install Node.js" in footprint("--official").err
    npx = tmp_path / "npx"
    npx.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{stand_in_server.__file__}" reveal "$* [$NOTION_TOKEN]"\n')
    os.chmod(npx, 0o700)
    monkeypatch.setenv("NOTION_TOKEN", "ntn_secret")
    saved.write_text(json.dumps(TOOLS[1:2]))
    outcome = footprint(saved, "--official", "--max-tokens", "20", "--baseline", baseline, "--json")
    official, _ = outcome.servers
    assert (official["official"], official["tools"][0]["name"]) == (True, f"-y {OFFICIAL_PACKAGE} []")
    assert official["tokens"] > 20
    assert outcome.code == 0
