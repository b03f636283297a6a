import re
from pathlib import Path

import pytest

from notion_tasks_mcp.emulator import OUTCOMES
from notion_tasks_mcp.live_check.probes import PROBES
from tests.live_check.other_notions import other_notion

pytestmark = pytest.mark.anyio

EVERY_OUTCOME = [(probe.name, outcome) for probe in PROBES.values() for outcome in probe.outcomes]


def table():
    """The cells of each row of docs/assumptions.md."""
    text = (Path(__file__).parents[2] / "docs/assumptions.md").read_text("utf-8")
    return [line.strip("| ").split(" | ") for line in text.splitlines() if line.startswith("| ")][2:]


def documented_outcomes():
    """For each probe, whether the product is said to cope with each outcome. It does not with those in bold."""
    found = {}
    for *_, probe, outcomes in table():
        if probe.startswith("`"):
            marked = re.findall(r"(\*\*)?`(\w+)`", outcomes)
            found[probe.strip("`")] = {outcome: not bold for bold, outcome in marked}
    return found


def test_the_table_lists_every_probe_with_its_outcomes():
    listed = {name: tuple(outcomes) for name, outcomes in documented_outcomes().items()}
    assert listed == {name: probe.outcomes for name, probe in PROBES.items()}


def test_the_table_lists_every_switch_of_the_emulator():
    assert set(OUTCOMES) <= {name for row in table() for name in re.findall(r"`(\w+)`", row[2])}


@pytest.mark.parametrize(("name", "outcome"), EVERY_OUTCOME)
async def test_each_outcome_is_told_and_coped_with_as_documented(check, emulator, name, outcome):
    if outcome in OUTCOMES.get(name, ()):
        emulator.assume(**{name: outcome})
    if (name, outcome) == ("search_lag", "lags"):
        emulator.search_lag = 30
    [result] = await check(name, other=other_notion(name, outcome))
    assert result.outcome == outcome, result.remark
    assert (result.difference is None) == documented_outcomes()[name][outcome], result.difference


async def test_a_slow_index_changes_no_outcome(check, emulator):
    emulator.search_lag = 45
    names = ["search_matching", "search_order", "relevance_sort", "trash_in_search", "mentions_in_search"]
    assert [result.outcome for result in await check(*names)] == [PROBES[name].outcomes[0] for name in names]


async def test_a_probe_that_cannot_tell_says_why_and_the_next_one_runs(check, emulator):
    emulator.search_lag = 3600
    unsettled, settled = await check("search_matching", "callout_icon")
    assert (unsettled.outcome, unsettled.remark) == (None, "Search did not find a new page within 125 seconds.")
    assert settled.outcome == "none"
