"""The whole comparison, with the official server from npm."""

import pytest

from benchmarks.scripted.comparison import compare
from benchmarks.suite import SUITE

pytestmark = [pytest.mark.node, pytest.mark.anyio]


async def test_every_reference_passes_and_the_targets_hold():
    comparison = await compare(SUITE)  # raises if a reference fails its verifier
    assert [row.task for row in comparison.rows if row.official is None] == [
        "import-table",
        "import-folder",
        "update-from-file",
    ]
    assert comparison.official.schema_tokens == 17_163
    assert [target for target in comparison.targets() if not target.is_met] == []
