import json

import pytest

from tests.footprint.stand_in_server import TOOLS


@pytest.fixture
def smaller(tmp_path):
    path = tmp_path / "small.json"
    path.write_text(json.dumps(TOOLS[1:2]))
    return path


def test_the_text_report(footprint, saved, smaller):
    assert footprint(saved, smaller).out.splitlines()[:-2] == [
        "tools.json: 70 tokens, 3 tools",
        "   Tokens  Name  Description  Schema",
        "       36     1            6      21  add",
        "       18     1            4       5  echo",
        "       14     1            0       5  ping",
        "       70     3           10      31  (all tools)",
        "  If the client defers loading:",
        "        5  at the start: 3 names",
        "      +18  for each tool that the model then loads (the median)",
        "",
        "small.json: 20 tokens, 1 tool",
        "   Tokens  Name  Description  Schema",
        "       18     1            4       5  echo",
        "  If the client defers loading:",
        "        1  at the start: 1 name",
        "      +18  for each tool that the model then loads (the median)",
        "",
        "Server      Tools   Tokens  Deferred",
        "tools.json      3       70         5",
        "small.json      1       20         1",
        "together        4       90         6",
    ]


@pytest.mark.parametrize(
    ("flag", "limit", "code", "complaint"),
    [
        ("--max-tokens", "70", 0, ""),
        ("--max-tokens", "69", 1, "tools.json: 70 tokens, over the limit of 69\n"),
        ("--max-total-tokens", "1,000", 0, ""),
        ("--max-total-tokens", "70", 1, "All together: 90 tokens, over the limit of 70\n"),
    ],
)
def test_limits(footprint, saved, smaller, flag, limit, code, complaint):
    outcome = footprint(saved, smaller, flag, limit, "--json")
    assert (outcome.code, outcome.err) == (code, complaint)
    assert json.loads(outcome.out)["over_limit"] == complaint.splitlines()


def test_a_server_that_was_not_measured_never_passes_the_gate(footprint):
    assert footprint("gone.json", "--max-tokens", "1000").code == 2


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ([], "nothing to measure"),
        (["--command", " "], "The command is empty"),
        (["server 'open"], "no closing quotation"),
        (["--url", "ftp://127.0.0.1/mcp"], "not a valid http or https address"),
        (["a.json", "--header", "Bearer hush"], 'written "Name: value"'),
        (["a.json", "--max-growth", "0"], "--max-growth needs --baseline"),
        (["a.json", "--header", "A: b"], "--header applies to URLs"),
    ],
)
def test_wrong_usage(footprint, arguments, problem):
    outcome = footprint(*arguments)
    assert (outcome.code, outcome.out) == (2, "")
    assert problem in outcome.err
