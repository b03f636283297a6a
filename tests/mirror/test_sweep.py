"""A sample of the property test that `python -m benchmarks.mirror_sweep` runs in full."""

import pytest

from benchmarks.mirror_testing.sweep import Stale, check
from benchmarks.mirror_testing.switches import SWITCHES

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(("seed", "steps", "proof"), [(18, 3, "a page's edit time"), (15, 2, "a row's last minute")])
async def test_every_answer_is_true_or_dated_unless_a_proof_is_switched_off(seed, steps, proof):
    assert await check(seed, steps=steps) == {"equal": 2 * steps}
    with SWITCHES[proof](), pytest.raises(Stale):
        await check(seed, steps=steps)
