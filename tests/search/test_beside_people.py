import pytest

from benchmarks.search_beside_people import play

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(("seed", "pages"), [(1, 3), (2, 8)])
async def test_an_answer_is_right_or_says_how_old_it_is(seed, pages):
    verdicts = await play(seed, pages, rounds=3)
    assert verdicts["same"] and not verdicts["wrong"]
