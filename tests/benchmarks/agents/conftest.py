import pytest

from tests.benchmarks.agents.bench import Bench


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)
