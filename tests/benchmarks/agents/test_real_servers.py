"""The slower pairings of presets and real servers."""

import pytest

from benchmarks.agents.plan import Suite
from tests.benchmarks.agents.bench import HERE

pytestmark = pytest.mark.node
OFFICIAL_SERVER = HERE.parents[1] / "interop/node_modules/@notionhq/notion-mcp-server/bin/cli.mjs"


@pytest.mark.parametrize("agent", ["claude-code", "codex", "command"])
def test_each_preset_tells_a_right_solution_from_a_wrong_one(bench, agent):
    bench.suite, bench.settings = Suite(), {"trials": 2, "tasks": ["summarise-page"]}
    scripts = ({"solution": ["summarise-page", kind]} for kind in ("ours", "wrong"))
    bench.add("a", *scripts, agent=agent, server_command=[])
    assert bench("run") == 0
    seen = [(row.outcome, row.flags, row.actions, row.usage.turns) for row in bench.history.rows]
    assert seen == [("passed", [], ["getPage"], 2), ("failed", [], ["getPage"], 2)]


def test_the_official_server_s_errors_are_counted(bench):
    missing = ["API-retrieve-a-page", {"page_id": "00000000-0000-4000-8000-000000000000"}]
    set_icon = ["API-patch-page", {"page_id": "$PROMPT", "icon": {"emoji": "🌱"}}]
    bench.add("a", {"calls": [missing, set_icon]}, server="official", server_command=["node", str(OFFICIAL_SERVER)])
    row = bench.only_row()
    assert (row.outcome, row.flags, row.tool_errors, row.api_requests) == ("passed", [], 1, 2)
    assert row.actions == ["API-retrieve-a-page", "API-patch-page"]
