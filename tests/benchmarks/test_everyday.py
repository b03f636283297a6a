import pytest

from benchmarks.everyday import FIRST, SECOND, solution_for
from benchmarks.rig import workspace_on
from benchmarks.suite import SUITE, play
from notion_tasks_mcp import Toolbox

pytestmark = pytest.mark.anyio
each_request = pytest.mark.parametrize("task", [*FIRST, *SECOND], ids=lambda task: task.id)


async def solve(emulator, attempt, solution):
    """No call may fail, so that a wrong solution fails for its mistake alone."""
    async with workspace_on(emulator) as notion:
        toolbox = Toolbox(notion)

        async def call(tool, arguments):
            reply = await toolbox.call(tool, arguments)
            assert not reply.is_error, reply.text
            return reply.text, reply.is_error

        return attempt.verify(await play(solution, attempt.prompt, call))


def test_there_are_two_sets_of_fifteen_with_ids_of_their_own():
    assert len(FIRST) == len(SECOND) == 15
    assert len({task.id for task in (*FIRST, *SECOND, *SUITE)}) == 30 + len(SUITE)


@each_request
async def test_doing_nothing_fails_and_the_reference_passes(emulator, task):
    attempt = task.start(emulator)
    idle = attempt.verify("Done.")
    assert not idle.passed
    assert not idle.damaged
    verdict = await solve(emulator, attempt, solution_for(task.id, "ours"))
    assert verdict.passed, verdict.diagnostic


@each_request
async def test_a_plausible_mistake_fails(emulator, task):
    assert not (await solve(emulator, task.start(emulator), solution_for(task.id, "wrong"))).passed
