import pytest

from benchmarks.names import World, ask, measure
from benchmarks.rig import workspace_on

pytestmark = pytest.mark.anyio


async def test_every_name_is_settled_in_a_small_workspace():
    answers = await measure(World(400), "any_word", "ignored")
    verdicts = {answer.verdict for reads, writes in answers.values() for answer in reads + writes}
    assert verdicts == {"found", "ambiguous", "absent"}
    assert {answer.requests for answer in answers["A rare title"][0]} == {1}


async def test_the_benchmark_sees_what_a_gap_in_the_index_does():
    world = World(100)
    rare, twin = world.names["A rare title"][0], world.names["A common word that two pages have as title"][0]
    for name in (rare, twin):
        world.emulator.hide_from_search(world.pages[name][0])
    async with workspace_on(world.emulator) as notion:
        verdicts = [(await ask(world, notion, name, writes=True)).verdict for name in (rare, twin)]
    assert verdicts == ["false not found", "wrong page"]
