"""A seeded sample of `python -m benchmarks.fuzz`."""

import pytest

from benchmarks.fault_testing.fuzz import fuzz_one_workspace


@pytest.mark.anyio
@pytest.mark.parametrize("seed", range(5))
async def test_any_input_gives_a_result_or_a_clear_error(seed):
    outcomes = await fuzz_one_workspace(seed)
    assert [(call, how) for _, call, how, _ in outcomes if how.startswith("FAULT")] == []
    assert {how for _, _, how, _ in outcomes} == {"result", "error"}
