"""A sample of the walks that `python -m benchmarks.sync_walks` takes."""

from unittest import mock

import pytest

from benchmarks.fault_testing.sync.walk import Walk

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("seed", [4, 8])
async def test_neither_side_loses_a_change(tmp_path, seed):
    walk = Walk(seed, tmp_path)
    await walk.go(rounds=4)
    assert walk.counts["kills"] + walk.counts["faults"]


async def test_a_walk_catches_a_merge_that_drops_notions_additions(tmp_path):
    only_the_files = mock.patch("notion_tasks_mcp.folders.sync.merge.woven", lambda page, file: file)
    with only_the_files, pytest.raises(AssertionError, match="lost in notion"):
        await Walk(1, tmp_path).go(rounds=4)
