"""Several actions as one change: the steps of a batch, or one call for each row of a query."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from notion_tasks_mcp.actions.earlier_steps import EARLIER, may_need_earlier, names_in, with_ids
from notion_tasks_mcp.actions.files import GetFiles
from notion_tasks_mcp.actions.rolling_back import all_or_nothing, failing_as, notes_of, roll_back
from notion_tasks_mcp.actions.templated import (
    ROWS_SHOWN,
    Row,
    filled_call,
    filled_calls,
    joined_receipt,
    rows_for,
    with_names_settled,
)
from notion_tasks_mcp.calls.arguments import unwrap_call
from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import Action, Arguments, Write, action, arg
from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.changes.runner import preview
from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.errors import (
    Ambiguous,
    InvalidInput,
    NotFound,
    counted,
    listing,
    shorten,
)
from notion_tasks_mcp.ids import parse_link
from notion_tasks_mcp.result import Result

MAX_STEPS = 100
# Each is a change of its own, or cannot be taken back if a later step fails.
_NOT_IN_A_BATCH = ("batch", "undo", "resume", "api", "export")
# These can give rise to titles that their arguments do not show.
_MAKING_TITLES = ("splitPage", "copyAndModify", "importTable", "addRows", "createPage", "restorePages")

BatchStep = tuple[Action, dict[str, Any]]


class Batch(Write):
    steps: list[dict[str, Any]] = arg(
        "[{action, params}]; name what an earlier step created by its title, or as $1, $2 (in a relation's value too)",
        min_length=1,
        max_length=MAX_STEPS,
        also=("actions", "calls", "operations"),
    )


@action(
    example={
        "steps": [
            {"action": "createPage", "params": {"parent": "Wiki", "title": "Archive"}},
            {"action": "movePages", "params": {"pages": ["Old plan"], "parent": "$1"}},
        ]
    },
    listed="batch(steps)",
)
async def batch(ctx: Context, args: Batch) -> Result:
    """Run several actions as one change. If one fails, the earlier ones are undone."""
    return await run_in_stages(ctx, batch, args)


def has_stages(declared: Action, args: Arguments) -> bool:
    """Whether the call is several plans, each made once the one before it is carried out."""
    return declared is batch or (isinstance(args, Write) and args.for_each is not None)


async def run_in_stages(ctx: Context, declared: Action, args: Arguments, *, starting_over: bool = False) -> Result:
    """A batch or a `forEach`."""
    if declared is not batch and declared.name in _NOT_IN_A_BATCH:
        raise InvalidInput(f"{declared.name} takes no forEach.")
    if isinstance(args, Write) and args.dry_run:
        return Result(f"Dry run: nothing was written.\n{await _preview(ctx, declared, args, None)}", {"dryRun": True})
    undone = await roll_back(ctx) if starting_over else []
    async with all_or_nothing(ctx):
        result = await _run(ctx.fresh(), declared, args, None)
    if notes := notes_of(undone):
        result = replace(
            result, text=f"{result.text}\nThe first try was undone before starting over. {' '.join(notes)}"
        )
    if any(each.data.get("leftAlone") for each in undone):
        result.data["mayBeTwice"] = True
    return result


async def _run(
    ctx: Context, declared: Action, args: Arguments, row: Row | None, steps: Sequence[BatchStep] = ()
) -> Result:
    """`steps` are this step of a batch and those after it."""
    if isinstance(args, Write) and args.for_each is not None:
        return await _run_for_each(ctx.fresh(), declared, args, row)
    if isinstance(args, Batch):
        return await _run_steps(ctx, args, row)
    return await ctx.runner.apply(partial(_checked_plan, ctx, steps, args, row))


async def _run_steps(ctx: Context, args: Batch, row: Row | None) -> Result:
    steps = _checked(ctx, args)
    results: list[Result] = []
    for number, (declared, params) in enumerate(steps, 1):
        with failing_as(f"Step {number} ({declared.name}) failed"):
            _, step_args = ctx.catalog.read_call(declared.name, await with_ids(ctx, params, results))
            results.append(await _run(ctx, declared, step_args, row, steps[number - 1 :]))
    text = "\n".join(f"{number}. {result.text}" for number, result in enumerate(results, 1))
    data: dict[str, Any] = {"steps": [result.data for result in results]}
    if any(result.data.get("mayBeTwice") for result in results):
        data["mayBeTwice"] = True
    return Result(text, data)


async def _run_for_each(ctx: Context, declared: Action, args: Write, outer: Row | None) -> Result:
    rows, notes = await rows_for(ctx, str(args.for_each), outer)
    once = await with_names_settled(ctx, args.model_copy(update={"for_each": None}))
    calls = [] if isinstance(once, Batch) else await filled_calls(ctx, declared, once, rows)
    results = []
    for index, row in enumerate(rows):
        with failing_as(f"{row.label} failed"):
            if isinstance(once, Batch):
                results.append(await _run_steps(ctx, once, row))
            else:
                results.append(await ctx.runner.apply(partial(calls[index].plan_afresh, ctx)))
    return joined_receipt(declared.name, rows, results, notes)


async def _checked_plan(ctx: Context, steps: Sequence[BatchStep], args: Arguments, row: Row | None) -> Plan | Result:
    """The plan of the first of these steps. If that cannot be undone, the names in the others are checked first."""
    outcome = await _plan(ctx, steps[0][0], args, row)
    if isinstance(outcome, Plan) and outcome.lasting:
        for index in range(1, len(steps)):
            await _check_names(ctx, steps[index], steps[:index], row)
    return outcome


async def _check_names(ctx: Context, step: BatchStep, earlier: Sequence[BatchStep], row: Row | None) -> None:
    declared, params = step
    names = list(names_in(params))
    needs_earlier = any(map(EARLIER.fullmatch, names)) or may_need_earlier(params)
    if needs_earlier or any(before.name in _MAKING_TITLES for before, _ in earlier):
        return
    try:
        await _preview_step(ctx, step, row)
    except (NotFound, Ambiguous) as error:
        given_earlier = fold(str([before for _, before in earlier]))
        at_fault = [name for name in names if f'"{shorten(name)}"' in str(error) or parse_link(name)]
        if any(fold(name.rpartition("/")[2]) not in given_earlier for name in at_fault):
            raise type(error)(f"it cannot be undone, and a later step ({declared.name}) would fail: {error}") from None
    except InvalidInput:
        return  # an earlier step may well remove the cause


async def _plan(ctx: Context, declared: Action, args: Arguments, row: Row | None) -> Plan | Result:
    ctx = ctx.fresh()
    return await (await filled_call(ctx, declared, args, row)).plan(ctx)


def _checked(ctx: Context, args: Batch) -> list[BatchStep]:
    steps = []
    for number, given in enumerate(args.steps, 1):
        try:
            name, params = unwrap_call(given)
            if name is None:
                raise InvalidInput("it has no action.")
            if ctx.catalog.action(name).name in _NOT_IN_A_BATCH:
                raise InvalidInput(f"{name} cannot be part of a batch.")
            declared, parsed = ctx.catalog.read_call(name, params)
            if isinstance(parsed, Write) and parsed.dry_run:
                raise InvalidInput("dryRun belongs on the batch, not on a step.")
            if isinstance(parsed, GetFiles) and parsed.show:
                raise InvalidInput("a batch cannot show images. Call getFiles by itself.")
            params = parsed.model_dump(by_alias=True, exclude_unset=True)
            for earlier in filter(None, map(EARLIER.fullmatch, names_in(params))):
                if not 0 < int(earlier[1]) < number:
                    raise InvalidInput(f"{earlier[0]} is not an earlier step.")
        except InvalidInput as error:
            raise InvalidInput(f"Step {number}: {error}") from None
        steps.append((declared, params))
    return steps


async def _preview(ctx: Context, declared: Action, args: Arguments, row: Row | None) -> str:
    if isinstance(args, Write) and args.for_each is not None:
        return await _preview_for_each(ctx, declared, args, row)
    if isinstance(args, Batch):
        return await _preview_steps(ctx, args, row)
    outcome = await _plan(ctx, declared, args, row)
    return preview(outcome).text.partition("\n")[2] if isinstance(outcome, Plan) else outcome.text


async def _preview_step(ctx: Context, step: BatchStep, row: Row | None) -> str:
    declared, params = step
    _, args = ctx.catalog.read_call(declared.name, params | {"dryRun": True} if declared.writes else params)
    return await _preview(ctx, declared, args, row)


async def _preview_steps(ctx: Context, args: Batch, row: Row | None) -> str:
    lines = []
    written: set[str] = set()
    for number, (declared, params) in enumerate(_checked(ctx, args), 1):
        names = {fold(name) for name in names_in(params)}
        waits = f"{number}. {declared.name} needs an earlier step, so it cannot be previewed."
        try:
            if any(map(EARLIER.fullmatch, names)):
                lines.append(waits)
            else:
                lines.append(f"{number}. {await _preview_step(ctx, (declared, params), row)}")
        except InvalidInput as error:
            is_about_earlier = may_need_earlier(params) and EARLIER.search(str(error))
            if not (is_about_earlier or any(title in fold(str(params)) for title in written)):
                raise InvalidInput(f"Step {number} ({declared.name}) would fail: {error}") from None
            lines.append(waits)
        written |= (names | {fold(params.get("title") or "")}) - {""} if declared.writes else set()
    return "\n".join(lines)


async def _preview_for_each(ctx: Context, declared: Action, args: Write, outer: Row | None) -> str:
    rows, notes = await rows_for(ctx, str(args.for_each), outer)
    once = args.model_copy(update={"for_each": None})
    if not isinstance(once, Batch):
        await filled_calls(ctx, declared, once, rows)  # a template's fault may show only in a later row
    lines = [f"{declared.name} for {counted(len(rows), 'row')}:" if rows else "forEach matches no rows."]
    for number, row in enumerate(rows[:ROWS_SHOWN], 1):
        with failing_as(f"{row.label} would fail"):
            lines.append(f"{number}. {await _preview(ctx, declared, once, row)}")
    if others := [row.scope.label for row in rows[ROWS_SHOWN:]]:
        lines.append(f"And for {len(others)} more, which are not previewed: {listing(others, 10, '; ')}.")
    return "\n".join([*lines, *notes])
