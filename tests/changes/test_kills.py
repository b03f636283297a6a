import random

import pytest

from benchmarks.fault_testing.kills import KILLED, kill_and_mend
from benchmarks.fault_testing.sweep import Trial, play

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("remedy", ["resume", "undo"])
@pytest.mark.parametrize("scenario", KILLED, ids=lambda scenario: scenario.name)
async def test_a_killed_write_is_mended_after_a_restart(scenario, remedy):
    clean = await play(Trial(scenario), "resume")
    assert await kill_and_mend(scenario, clean, random.Random(remedy), remedy) in ("stopped", "done", "not begun")
