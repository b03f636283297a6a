"""Several actions as one change."""

import logging
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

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
    NotionTasksError,
    PartialChange,
    internal_error,
    shorten,
)
from notion_tasks_mcp.ids import parse_link
from notion_tasks_mcp.result import Result
from notion_tasks_mcp.undo.stages import revert, standing_stages

MAX_STEPS = 100
# Each is a change of its own, or cannot be taken back if a later step fails.
_NOT_IN_A_BATCH = ("batch", "undo", "resume", "api", "export")
# These can give rise to titles that their arguments do not show.
_MAKING_TITLES = ("splitPage", "copyAndModify", "importTable", "addRows", "createPage", "restorePages")
_CLAIM_OF_NO_CHANGE = re.compile(r" ?(Nothing was (changed|written)|No row was changed)\.")
# `$1` is read only where a page or database is named: anywhere else it may be a price.
_NAMING_KEYS = ("page", "pages", "parent", "into", "database", "template", "under", "toPage")
_TEXT_KEYS = ("values", "rows", "variables", "table")
_EARLIER = re.compile(r"\$(\d{1,3})")

logger = logging.getLogger("notion_tasks_mcp")

BatchStep = tuple[Action, dict[str, Any]]


class Batch(Write):
    steps: list[dict[str, Any]] = arg(
        "[{action, params}]; name what an earlier step created by its title, or as $1, $2",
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
)
async def batch(ctx: Context, args: Batch) -> Result:
    """Run several actions as one change. If one fails, the earlier ones are undone."""
    return await (_preview(ctx, args) if args.dry_run else run_steps(ctx, args))


async def run_steps(ctx: Context, args: Batch, *, starting_over: bool = False) -> Result:
    steps = _checked(ctx, args)
    undone = await _roll_back(ctx) if starting_over else []
    results: list[Result] = []
    for number, (declared, params) in enumerate(steps, 1):
        try:
            _, step_args = ctx.catalog.read_call(declared.name, _with_ids(params, results))
            results.append(await ctx.runner.apply(partial(_checked_plan, ctx, steps[number - 1 :], step_args)))
        except NotionTasksError as error:
            raise await _failed(ctx, error, f"Step {number} ({declared.name}) failed: {error}") from None
        except Exception as error:
            logger.exception("Step %d of a batch failed", number)
            internal = internal_error(error)
            raise await _failed(ctx, internal, f"Step {number} ({declared.name}) failed: {internal}") from error
    text = "\n".join(f"{number}. {result.text}" for number, result in enumerate(results, 1))
    data: dict[str, Any] = {"steps": [result.data for result in results]}
    if notes := _notes(undone):
        text += "\nThe first try was undone before starting over. " + " ".join(notes)
    if any(r.data.get("leftAlone") for r in undone) or any(r.data.get("mayBeTwice") for r in results):
        data["mayBeTwice"] = True
    return Result(text, data)


async def _checked_plan(ctx: Context, steps: Sequence[BatchStep], args: Arguments) -> Plan | Result:
    """The plan of the first of these steps. If that cannot be undone, the names in the others are checked first."""
    outcome = await _plan(ctx, steps[0][0], args)
    if isinstance(outcome, Plan) and outcome.lasting:
        for index in range(1, len(steps)):
            await _check_names(ctx, steps[index], steps[:index])
    return outcome


async def _check_names(ctx: Context, step: BatchStep, earlier: Sequence[BatchStep]) -> None:
    declared, params = step
    names = list(_names(params))
    if any(map(_EARLIER.fullmatch, names)) or any(before.name in _MAKING_TITLES for before, _ in earlier):
        return
    try:
        await _dry_run(ctx, step)
    except (NotFound, Ambiguous) as error:
        given_earlier = fold(str([before for _, before in earlier]))
        at_fault = [name for name in names if f'"{shorten(name)}"' in str(error) or parse_link(name)]
        if any(fold(name.rpartition("/")[2]) not in given_earlier for name in at_fault):
            raise type(error)(f"it cannot be undone, and a later step ({declared.name}) would fail: {error}") from None
    except InvalidInput:
        return  # an earlier step may well remove the cause


async def _dry_run(ctx: Context, step: BatchStep) -> Plan | Result:
    declared, params = step
    _, args = ctx.catalog.read_call(declared.name, params | {"dryRun": True} if declared.writes else params)
    return await _plan(ctx, declared, args)


async def _plan(ctx: Context, declared: Action, args: Arguments) -> Plan | Result:
    return await declared.handler(ctx.fresh(), args)


async def _failed(ctx: Context, error: NotionTasksError, message: str) -> NotionTasksError:
    try:
        undone = await _roll_back(ctx)
    except NotionTasksError as second:
        cause = str(second).partition("\n")[0].removeprefix("Stopped midway. ")
        return PartialChange(
            f"{message}\nUndoing the earlier steps failed too: {cause}", change=str(ctx.runner.change_id)
        )
    change_id = ctx.runner.change_id or ""
    stages = ctx.runner.journal.stages(change_id) if undone else []
    lasting = [note for stage in stages for note in stage.about.lasting]
    is_whole = not lasting and not any(result.data.get("leftAlone") for result in undone)
    traces = [*_notes(undone), *lasting]
    if traces:
        ctx.runner.has_left_traces, message = True, _CLAIM_OF_NO_CHANGE.sub("", message)
    if not is_whole:
        return PartialChange(
            "\n".join([message, "What it had done was undone only in part.", *traces]), change=change_id
        )
    error.args = ("\n".join([message, "What it had done was undone.", *traces] if undone else [message]),)
    return error


def _notes(undone: Sequence[Result]) -> list[str]:
    return [line for result in undone for line in result.text.split("\n")[1:]]


async def _roll_back(ctx: Context) -> list[Result]:
    change = ctx.runner.journal.change(ctx.runner.change_id or "")
    if change is None or not standing_stages(ctx.runner, change):
        return []
    undoer = ctx.runner.another("undo")
    async with undoer.recording():
        return await revert(undoer, change)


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
            params = parsed.model_dump(by_alias=True, exclude_unset=True)
            for earlier in filter(None, map(_EARLIER.fullmatch, _names(params))):
                if not 0 < int(earlier[1]) < number:
                    raise InvalidInput(f"{earlier[0]} is not an earlier step.")
        except InvalidInput as error:
            raise InvalidInput(f"Step {number}: {error}") from None
        steps.append((declared, params))
    return steps


def _names(value: Any, naming: bool = False) -> Iterator[str]:
    if isinstance(value, dict):
        for key in value.keys() - set(_TEXT_KEYS):
            yield from _names(value[key], key in _NAMING_KEYS)
    elif isinstance(value, list):
        for item in value:
            yield from _names(item, naming)
    elif naming and isinstance(value, str):
        yield value


def _with_ids(value: Any, results: Sequence[Result], naming: bool = False) -> Any:
    if isinstance(value, dict):
        return {k: v if k in _TEXT_KEYS else _with_ids(v, results, k in _NAMING_KEYS) for k, v in value.items()}
    if isinstance(value, list):
        filled = [_with_ids(item, results, naming) for item in value]
        return [name for item in filled for name in (item if isinstance(item, list) else [item])] if naming else filled
    if not (naming and isinstance(value, str) and (earlier := _EARLIER.fullmatch(value))):
        return value
    data = results[int(earlier[1]) - 1].data
    if not (made := data.get("id") or data.get("ids")):
        raise InvalidInput(f"{value} names nothing: step {earlier[1]} created nothing.")
    return made


async def _preview(ctx: Context, args: Batch) -> Result:
    lines = ["Dry run: nothing was written."]
    written: set[str] = set()
    for number, (declared, params) in enumerate(_checked(ctx, args), 1):
        names = {fold(name) for name in _names(params)}
        waits = f"{number}. {declared.name} needs an earlier step, so it cannot be previewed."
        try:
            if any(map(_EARLIER.fullmatch, names)):
                lines.append(waits)
            else:
                outcome = await _dry_run(ctx, (declared, params))
                text = preview(outcome).text.partition("\n")[2] if isinstance(outcome, Plan) else outcome.text
                lines.append(f"{number}. {text}")
        except InvalidInput as error:
            if not any(title in fold(str(params)) for title in written):
                raise InvalidInput(f"Step {number} ({declared.name}) would fail: {error}") from None
            lines.append(waits)
        written |= (names | {fold(params.get("title") or "")}) - {""} if declared.writes else set()
    return Result("\n".join(lines), {"dryRun": True})
