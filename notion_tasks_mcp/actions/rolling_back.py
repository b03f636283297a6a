"""Taking back the earlier stages of a change when a later one fails."""

import logging
import re
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager

from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.errors import NotionTasksError, PartialChange, internal_error
from notion_tasks_mcp.result import Result
from notion_tasks_mcp.undo.stages import revert, standing_stages

_CLAIM_OF_NO_CHANGE = re.compile(r" ?(Nothing was (changed|written)|No row was changed)\.")

logger = logging.getLogger("notion_tasks_mcp")


@asynccontextmanager
async def all_or_nothing(ctx: Context) -> AsyncIterator[None]:
    try:
        yield
    except NotionTasksError as error:
        raise await _failed(ctx, error, str(error)) from error.__cause__


@contextmanager
def failing_as(lead: str) -> Iterator[None]:
    """Puts which step or row it was before any error."""
    try:
        yield
    except NotionTasksError as error:
        error.args = (f"{lead}: {error}",)
        raise error from None
    except Exception as error:
        logger.exception("A stage of a change failed")
        raise NotionTasksError(f"{lead}: {internal_error(error)}") from error


async def _failed(ctx: Context, error: NotionTasksError, message: str) -> NotionTasksError:
    try:
        undone = await roll_back(ctx)
    except NotionTasksError as second:
        cause = str(second).partition("\n")[0].removeprefix("Stopped midway. ")
        return PartialChange(
            f"{message}\nUndoing the earlier steps failed too: {cause}", change=str(ctx.runner.change_id)
        )
    change_id = ctx.runner.change_id or ""
    stages = ctx.runner.journal.stages(change_id) if undone else []
    lasting = [note for stage in stages for note in stage.about.lasting]
    is_whole = not lasting and not any(result.data.get("leftAlone") for result in undone)
    traces = [*notes_of(undone), *lasting]
    if traces:
        ctx.runner.has_left_traces, message = True, _CLAIM_OF_NO_CHANGE.sub("", message)
    if not is_whole:
        return PartialChange(
            "\n".join([message, "What it had done was undone only in part.", *traces]), change=change_id
        )
    error.args = ("\n".join([message, "What it had done was undone.", *traces] if undone else [message]),)
    return error


def notes_of(undone: Sequence[Result]) -> list[str]:
    return [line for result in undone for line in result.text.split("\n")[1:]]


async def roll_back(ctx: Context) -> list[Result]:
    change = ctx.runner.journal.change(ctx.runner.change_id or "")
    if change is None or not standing_stages(ctx.runner, change):
        return []
    undoer = ctx.runner.another("undo")
    async with undoer.recording():
        return await revert(undoer, change)
