import json

import pytest

from notion_tasks_mcp.actions.registry import all_actions
from notion_tasks_mcp.calls.catalog import Catalog
from notion_tasks_mcp.footprint.costs import Footprint, ToolCost
from notion_tasks_mcp.footprint.describes import INDEX, Scenario, scenarios
from notion_tasks_mcp.footprint.limits import limit_breaches
from notion_tasks_mcp.footprint.measure import Measurement
from notion_tasks_mcp.footprint.report import as_text
from notion_tasks_mcp.footprint.targets import Target, our_server
from notion_tasks_mcp.settings import Settings

COSTS = {INDEX: 1, "search": 2, "createPage": 4, "editPage": 8, "copyAndModify": 16, "mergePages": 32}
COSTS |= {"queryDatabase": 64, "sql": 128}
OURS = Measurement(our_server({}), Footprint([ToolCost("notion_read", 388, 3, 300, 77, True)], 390, 10, 400, [], COSTS))
OTHER = Measurement(Target(name="other"), Footprint([ToolCost("big", 998, 1, 9, 980, False)], 1000, 0, 1))


def test_describes_are_added_to_the_footprint_headline_actions_first():
    one, three, five, worst = scenarios(1000, COSTS)
    assert one == Scenario(("queryDatabase",), 1064)
    assert three == Scenario(("queryDatabase", "mergePages", "copyAndModify"), 1112)
    assert (five.tokens, worst.tokens) == (1124, 1255)


@pytest.mark.parametrize(
    "line",
    [
        "notion-tasks-mcp: 400 tokens, 1 tool",
        "       10  (instructions)",
        "      512  after 3 describes: queryDatabase, mergePages, copyAndModify",
        "      655  worst case: all 8 (every action, topic and the index)",
        "other                 1    1,000         1         2.5",
    ],
)
def test_the_report(line):
    assert line in as_text([OURS, OTHER]).splitlines()


def test_ours_is_gated_only_when_alone():
    assert limit_breaches([OURS], 399, None) == ["notion-tasks-mcp: 400 tokens, over the limit of 399"]
    assert limit_breaches([OURS, OTHER], 399, 1000) == ["other: 1,000 tokens, over the limit of 399"]


def test_ours_is_measured_live_with_default_settings(footprint, monkeypatch):
    monkeypatch.setenv("NOTION_TASKS_READ_ONLY", "1")
    monkeypatch.setenv("NOTION_TASKS_DEFER_TOOLS", "1")
    outcome = footprint("--json", "--max-tokens", "400", ours=True)
    assert outcome.code == 0, outcome
    [ours] = outcome.servers
    assert [tool["name"] for tool in ours["tools"]] == ["notion_read", "notion_write", "notion_describe"]
    assert json.loads(outcome.out)["total_tokens"] == ours["tokens"] == ours["deferred_tokens"]
    assert ours["worst_case"]["tokens"] == ours["tokens"] + sum(ours["describes"].values())
    actions = {action.name for action in Catalog(all_actions(), Settings()).actions}
    assert set(ours["describes"]) == {INDEX, *actions, "markdown", "sql", "templates", "edits"}
