"""A seeded sample of the sweep that `python -m benchmarks.people_sweep` runs in full."""

import random
import re

import pytest

from benchmarks.fault_testing.collisions import COLLISIONS, SCENARIOS
from benchmarks.fault_testing.people_play import Moment, Trial, play, play_undisturbed
from benchmarks.fault_testing.people_sweep import NOTHING_TO_ACT_ON, Broken, check, confirmation_off, trials
from notion_tasks_mcp import Workspace
from notion_tasks_mcp.workspace import dispatcher_of

pytestmark = pytest.mark.anyio

RUNS_A_SCENARIO = 2


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.name)
async def test_a_person_at_work_anywhere_loses_nothing(scenario):
    undisturbed = await play_undisturbed(scenario)
    every = list(trials(scenario, undisturbed))
    random.Random(scenario.name).shuffle(every)
    runs = 0
    for trial in every:
        try:
            ending = await check(trial, undisturbed)
        except Broken as broken:
            pytest.fail(f"{trial}: {broken}")
        if ending != NOTHING_TO_ACT_ON:
            runs += 1
        if runs == RUNS_A_SCENARIO:
            break
    assert runs == RUNS_A_SCENARIO


@pytest.mark.parametrize(
    ("name", "act", "fault"),
    [
        ("add a tag", "tags Rake", "the work is lost"),
        ("find on several pages", "edits Rain at dusk", "the work is lost"),
        ("where on another column", "sets State of Rake to Open", "the intent was not applied"),
        ("trashPages", "sets Days of Mint to 77", "the work was not left in place"),
    ],
)
async def test_the_sweep_fails_without_confirmation(name, act, fault):
    [scenario] = [scenario for scenario in SCENARIOS if scenario.name == name]
    [collision] = [collision for collision in COLLISIONS[name] if collision.act.name == act]
    undisturbed = await play_undisturbed(scenario)
    after_the_first_write = Trial(scenario, collision, Moment.IN_CALL, undisturbed.call.index(True) + 1)

    assert await check(after_the_first_write, undisturbed) == "in place"
    with confirmation_off(), pytest.raises(Broken, match=fault):
        await check(after_the_first_write, undisturbed)


def test_every_write_action_meets_a_person():
    writes = {action.name for action in dispatcher_of(Workspace()).catalog.actions if action.writes}
    met = {scenario.action for scenario in SCENARIOS if COLLISIONS.get(scenario.name)}
    assert writes - met == {"resume"}  # it follows every stop


def test_every_scenario_has_its_collisions():
    assert sorted(COLLISIONS) == sorted(scenario.name for scenario in SCENARIOS)


@pytest.mark.parametrize(
    ("name", "act", "moment", "nth_write"),
    [
        ("restorePages", "writes in the new Old", Moment.IN_CALL, -1),
        ("restorePages", "moves the new Old to Shed", Moment.IN_CALL, -1),
        ("trashPages", "writes in Mint", Moment.IN_UNDO, -1),
        ("rewrite", "edits Slugs", Moment.IN_UNDO, -1),
        ("trashPages", "trashes Mint", Moment.BEFORE_RESUME, -1),
        ("rewrite", "deletes Slugs", Moment.BEFORE_UNDO_OF_STOP, -2),
        ("trashPages", "restores Dill", Moment.IN_UNDO, None),
        ("movePages", "sets Days of Dill to 77", Moment.IN_UNDO, 0),
        ("movePages", "sets Days of Dill to 77", Moment.IN_UNDO, -1),
        ("find on several pages", "edits Rain at dusk", Moment.BEFORE_RESUME, -1),
        ("upsert", "trashes Dill", Moment.IN_CALL, None),
    ],
)
async def test_a_moment_that_the_full_sweep_found(name, act, moment, nth_write):
    """`nth_write` indexes the writes of the call or undo. None is the last read before them."""
    [scenario] = [scenario for scenario in SCENARIOS if scenario.name == name]
    [collision] = [collision for collision in COLLISIONS[name] if collision.act.name == act]
    undisturbed = await play_undisturbed(scenario)
    requests = undisturbed.undo if moment is Moment.IN_UNDO else undisturbed.call
    writes = [nth for nth, is_write in enumerate(requests, 1) if is_write]
    nth = writes[0] - 1 if nth_write is None else writes[nth_write]

    assert await check(Trial(scenario, collision, moment, nth), undisturbed) == "in place"


async def test_a_block_that_was_saved_unseen_and_then_deleted_is_named_when_it_is_written_again():
    [scenario] = [scenario for scenario in SCENARIOS if scenario.name == "importPages"]
    [collision] = [collision for collision in COLLISIONS["importPages"] if collision.act.name == "deletes the new Trim"]
    record = await play(Trial(scenario, collision, Moment.BEFORE_RESUME, 7, "after"))
    assert re.search(r'written again even if someone had deleted it: .*"Trim', record.reply.text)
