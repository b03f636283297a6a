"""Changes: seeing, undoing and resuming them."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import groupby
from typing import Any, assert_never

from notion_tasks_mcp.actions.batch import run_in_stages
from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import Arguments, Write, action, arg
from notion_tasks_mcp.changes.account import headline, left_by_undo, receipts, standing
from notion_tasks_mcp.changes.journal import KEPT_DAYS
from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.changes.records import Change, ChangeState, Hearing
from notion_tasks_mcp.changes.runner import preview
from notion_tasks_mcp.errors import InvalidInput, NotFound, shorten
from notion_tasks_mcp.result import Result
from notion_tasks_mcp.undo.stages import finish_open_stages, reversal_of, revert, standing_stages

OFFERED = 4


class GetChanges(Arguments):
    change: str | None = arg("one change's progress", default=None, also=("id",))
    limit: int = arg(default=10, ge=1, le=100)


@action(example={"change": "c104729"}, also=("getChange", "listChanges", "history", "status"))
async def get_changes(ctx: Context, args: GetChanges) -> Result:
    """List this token's recent changes, or show how far one is."""
    await ctx.runner.journal.store.wait_until_readable()
    if args.change is None:
        changes = ctx.runner.journal.recent(await ctx.reach.root_id(), args.limit)
        text = (
            "\n".join([await _line(ctx, change) for change in changes]) or f"No changes in the last {KEPT_DAYS} days."
        )
        return Result(text, {"changes": [_record(ctx, change) for change in changes]})
    change = await _named(ctx, args.change)
    lines = [_status(ctx, change)]
    match change.state:
        case ChangeState.DONE:
            lines += [result.text for result in await receipts(ctx.runner.journal, change.id)]
        case ChangeState.RUNNING:
            lines += [change.error, str(await standing(ctx.runner.journal, change.id))]
        case ChangeState.STOPPED:
            lines += [
                change.error,
                str(await standing(ctx.runner.journal, change.id)),
                "resume finishes it; undo reverts it.",
            ]
        case ChangeState.UNDONE:
            lines.append(await left_by_undo(ctx.runner.journal, change.id))
        case unknown:
            assert_never(unknown)
    return Result("\n".join(filter(None, lines)), _record(ctx, change))


class OnChange(Write):
    change: str | None = arg("default: your latest write", default=None, also=("id",))


@action(example={"change": "c104729"}, listed="undo()", also=("revert", "rollback", "undoChange"))
async def undo(ctx: Context, args: OnChange) -> Result:
    """Revert a change: content, values, order, schemas, moves, trash and comments.

    It works after a restart. What someone has changed since is left alone and named. It does not cover exported
    files, api calls, or new select options made by a value.
    """
    if args.change is None:
        change = ctx.runner.journal.change(ctx.runner.call.previous or "")
        if change is None or not await _stands(ctx, change):
            raise await _choose(
                ctx, "Nothing was undone: your latest write is unknown, changed nothing or was an undo."
            )
    change = await _named(ctx, args.change or str(ctx.runner.call.previous))
    if args.dry_run:
        plans = [await reversal_of(ctx.runner, change, s, dry_run=True) for s in standing_stages(ctx.runner, change)]
        return _joined([preview(plan) if isinstance(plan, Plan) else plan for plan in plans], "Nothing to undo.")
    ctx.runner.stop_job(change.id)
    change = await ctx.runner.at_rest(change)
    if (target := ctx.runner.journal.change(change.undoes or "")) and target.undoes:
        raise InvalidInput(f"{change.id} put change {target.undoes} back. Undo that one instead.")
    if results := await revert(ctx.runner, change):
        return _joined(results, "")
    left = await left_by_undo(ctx.runner.journal, change.id)
    return Result(f"Change {change.id} is undone already. {left}".strip())


@action(example={"change": "c104729"}, also=("resumeChange", "continue", "retry"))
async def resume(ctx: Context, args: OnChange) -> Result:
    """Finish a change that stopped midway. No step is taken twice; a batch or forEach starts over."""
    runner, journal = ctx.runner, ctx.runner.journal
    change = await (_named(ctx, args.change) if args.change else _latest_unfinished(ctx))
    if args.dry_run:
        return Result(f"Dry run. {_status(ctx, change)} {await standing(journal, change.id)}".strip())
    change = await runner.at_rest(change)
    match change.state:
        case ChangeState.DONE:
            return await _completed(ctx, change)
        case ChangeState.UNDONE:
            raise InvalidInput(f"Change {change.id} was undone, so there is nothing to resume. Make the call again.")
        case ChangeState.RUNNING | ChangeState.STOPPED:
            return await _finish(ctx, change)
        case unknown:
            assert_never(unknown)


async def _completed(ctx: Context, change: Change) -> Result:
    runner = ctx.runner
    if runner.call.action == "resume":
        runner.journal.note_hearing(change.id, Hearing.HEARD)
    else:  # a repeat of the call that made it
        runner.answer_for(change.id)
    done = _joined(await receipts(runner.journal, change.id), "")
    return Result(f"{done.text}\nChange {change.id} is complete.", done.data, change.id)


async def _finish(ctx: Context, change: Change) -> Result:
    runner, journal = ctx.runner, ctx.runner.journal
    if _starts_over(change):
        await runner.take_over(change.id)
        return await run_in_stages(ctx, *ctx.catalog.read_call(change.action, change.params), starting_over=True)
    if target := journal.change(change.undoes or ""):
        return _joined(await revert(runner, target), "")
    if undoing := journal.unfinished_undo(change.id):
        raise InvalidInput(f"Change {change.id} is half undone. Resume or undo {undoing.id} first.")
    if not journal.stages(change.id):
        raise InvalidInput(f"Change {change.id} had not begun to write. Make the call again.")
    await runner.take_over(change.id)
    await finish_open_stages(runner, change.id)
    return _joined(await receipts(journal, change.id), "")


def _starts_over(change: Change) -> bool:
    return change.action == "batch" or "forEach" in change.params


async def _latest_unfinished(ctx: Context) -> Change:
    mine = ctx.runner.journal.change(ctx.runner.call.previous or "")
    recent = ctx.runner.journal.recent(await ctx.reach.root_id(), 2)
    # The rollback of a failed batch is a later change than the batch.
    latest = [change for change in recent if change is recent[0] or change.id == recent[0].undoes]
    for change in [mine, *reversed(latest)] if mine else reversed(latest):
        if change.state.is_unfinished and (_starts_over(change) or change in (mine, latest[0])):
            return await _named(ctx, change.id)
    raise await _choose(ctx, "Nothing was resumed: the latest change is not unfinished.")


async def _named(ctx: Context, name: str) -> Change:
    change = ctx.runner.journal.change(name.strip().lower().removeprefix("change").strip())
    root = await ctx.reach.root_id()
    if change is None or root not in (None, change.root):
        under = " under this root" if root else ""
        why = f'This token made no change "{shorten(name, 20)}"{under} in the last {KEPT_DAYS} days.'
        raise NotFound(str(await _choose(ctx, why)))
    return change


async def _choose(ctx: Context, why: str) -> InvalidInput:
    recent = ctx.runner.journal.recent(await ctx.reach.root_id(), OFFERED)
    offer = ["Name one of these as change:", *[await _line(ctx, change) for change in recent]] if recent else []
    return InvalidInput("\n".join([why, *offer]))


async def _stands(ctx: Context, change: Change) -> bool:
    """Whether it wrote something that a bare undo can mean."""
    if change.undoes or change.state is ChangeState.UNDONE:
        return False
    return change.state is not ChangeState.STOPPED or (await standing(ctx.runner.journal, change.id)).may_have_written


def _status(ctx: Context, change: Change) -> str:
    done, total = ctx.runner.journal.step_counts(change.id)
    progress = f" at {done} of {total} steps" if change.state.is_unfinished else ""
    when = datetime.fromtimestamp(change.started, UTC).strftime("%m-%d %H:%MZ")
    return f"{change.id} {change.action} {when} {change.state}{progress}"


async def _line(ctx: Context, change: Change) -> str:
    return f"{_status(ctx, change)}: {await headline(ctx.runner.journal, change)}"


def _record(ctx: Context, change: Change) -> dict[str, Any]:
    done, total = ctx.runner.journal.step_counts(change.id)
    started = datetime.fromtimestamp(change.started, UTC).isoformat(timespec="seconds")
    state = change.state.value
    return {"id": change.id, "action": change.action, "state": state, "started": started, "done": done, "total": total}


def _joined(results: Sequence[Result], if_none: str) -> Result:
    data = {key: value for result in results for key, value in result.data.items()}
    if left_alone := [name for result in results for name in result.data.get("leftAlone", ())]:
        data["leftAlone"] = left_alone
    runs = [(text, len(list(run))) for text, run in groupby(result.text for result in results)]  # one for each row
    return Result("\n".join(text if times == 1 else f"{times} times: {text}" for text, times in runs) or if_none, data)
