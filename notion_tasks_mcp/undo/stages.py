"""Undoing a whole change, and carrying on with one that stopped."""

from functools import partial

from notion_tasks_mcp.changes.executor import Execution
from notion_tasks_mcp.changes.ledger import Ledger
from notion_tasks_mcp.changes.plan import Plan, effects
from notion_tasks_mcp.changes.records import Change, Stage, StageState
from notion_tasks_mcp.changes.runner import Runner
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.result import Result
from notion_tasks_mcp.undo.reversal import plan_reversal


async def finish_open_stages(runner: Runner, change_id: str) -> list[Result]:
    stages = [stage for stage in runner.journal.stages(change_id) if stage.state is StageState.OPEN]
    return [await runner.finish(stage) for stage in stages]


async def revert(runner: Runner, change: Change) -> list[Result]:
    """Last stage first, each planned once the later ones are undone. An earlier, unfinished undo is carried on."""
    journal = runner.journal
    runner.undoes = change.id
    results = []
    if unfinished := journal.unfinished_undo(change.id):
        await runner.take_over(unfinished.id)
        results += await finish_open_stages(runner, unfinished.id)
    for stage in standing_stages(runner, change):
        await Execution(runner.session(), journal, stage).settle()
        results.append(await runner.apply(partial(reversal_of, runner, change, stage), reverts=stage.number))
    if change.undoes and not standing_stages(runner, change):
        reverted = [stage.about.reverts for stage in journal.stages(change.id)]
        await journal.reinstate(change.undoes, [number for number in reverted if number is not None])
    return results


def standing_stages(runner: Runner, change: Change) -> list[Stage]:
    return [stage for stage in reversed(runner.journal.stages(change.id)) if stage.state is not StageState.UNDONE]


async def reversal_of(runner: Runner, change: Change, stage: Stage, *, dry_run: bool = False) -> Plan | Result:
    if runner.journal.stages(change.id)[stage.number].state is StageState.UNDONE:
        return Result(f"Change {change.id} was undone by another call meanwhile.")
    session = runner.session()
    plan = await plan_reversal(Draft(session, dry_run=dry_run), Ledger(runner.journal, stage, session.api.activity))
    if plan.steps:
        plan.say("undo", f"{change.action} {change.id}: {effects(plan.steps) or 'no page or file changed'}.")
    else:
        plan.say("", f"Nothing of {change.action} {change.id} {'was' if plan.data else 'is left to be'} reverted.")
    return plan
