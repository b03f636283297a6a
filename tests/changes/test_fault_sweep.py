"""A seeded sample of the sweep that `python -m benchmarks.fault_sweep` runs in full."""

import random

import pytest

from benchmarks.fault_testing.scenarios import SCENARIOS
from benchmarks.fault_testing.sweep import OUTAGE, Trial, check, play, trials
from notion_tasks_mcp import Workspace
from notion_tasks_mcp.workspace import dispatcher_of

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.name)
async def test_a_fault_anywhere_loses_nothing(scenario):
    clean = await play(Trial(scenario), "resume")
    assert clean.how == "completed"
    assert (clean.final_as_undone != clean.original) == scenario.undoable
    rng, every = random.Random(scenario.name), list(trials(scenario, clean))
    on_writes = [trial for trial in every if clean.writes[trial.nth - 1]] or every
    outages = [trial for trial in on_writes if trial.times == OUTAGE]
    single_faults = [trial for trial in on_writes if trial.times != OUTAGE]
    sample = [*rng.sample(single_faults, 2), rng.choice(outages), rng.choice(every)]
    endings = {await check(trial, clean) for trial in sample}
    assert "completed" in endings


async def test_a_new_database_is_undone_though_its_later_properties_never_arrived():
    [scenario] = [scenario for scenario in SCENARIOS if scenario.name == "import an export"]
    clean = await play(Trial(scenario), "resume")
    adding_properties = Trial(scenario, nth=4, kind="drop", times=OUTAGE)
    assert await check(adding_properties, clean) == "stopped midway"


def test_every_write_action_is_swept():
    writes = {action.name for action in dispatcher_of(Workspace()).catalog.actions if action.writes}
    assert writes - {scenario.action for scenario in SCENARIOS} == {"resume"}  # the remedy in every scenario
