"""What a sync did before it stopped. Its state is saved last, so only the journal knows."""

from collections.abc import Sequence
from pathlib import Path

from anyio.to_thread import run_sync

from notion_tasks_mcp.api.activity import Activity
from notion_tasks_mcp.changes.journal import Journal
from notion_tasks_mcp.changes.ledger import Ledger
from notion_tasks_mcp.changes.records import Entry, StepState
from notion_tasks_mcp.changes.steps import MoveFile, SaveState, WriteFile
from notion_tasks_mcp.changes.steps.base import ALREADY_SO
from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.errors import InvalidInput, NotAllowed
from notion_tasks_mcp.local.folder import Folder
from notion_tasks_mcp.notion.workload import in_turns


def unsaved_state(ledger: Ledger) -> SaveState | None:
    last = ledger.entries[-1] if ledger.entries else None
    step = ledger.step(last) if last and last.state.is_waiting else None
    return step if isinstance(step, SaveState) else None


def is_carried_out(ledger: Ledger, entry: Entry) -> bool:
    """Whether what the step was for came about, be it through someone else."""
    step = ledger.step(entry)
    is_so = entry.state is StepState.DONE or any(remark.lead == ALREADY_SO for remark in step.remarks)
    return is_so and not step.left_alone


async def doubtful_steps(ledger: Ledger, allowed: Folder) -> set[int]:
    """The numbers of all the file steps taken so far, if any has been taken back since, as by `git checkout`.

    If the state claimed them, the old files would pass for edits, and undo in Notion what had been pulled.
    """
    taken: dict[int, WriteFile | MoveFile] = {}
    async for entry in in_turns([entry for entry in ledger.entries if not entry.state.is_waiting]):
        if isinstance(step := ledger.step(entry), WriteFile | MoveFile) and is_carried_out(ledger, entry):
            taken[entry.number] = step
    is_doubtful = await run_sync(_any_taken_back, list(taken.values()), allowed)
    return set(taken) if is_doubtful else set()


def _any_taken_back(steps: Sequence[WriteFile | MoveFile], allowed: Folder) -> bool:
    try:
        return any(step.is_taken_back(allowed) for step in steps)
    except (InvalidInput, NotAllowed):  # it can no longer be read
        return True


async def unsaved_records(journal: Journal, allowed: Folder, folder: Path, page_id: str) -> dict[str, Json]:
    """The records that the folder's last sync would have changed for the steps that it took, if it stopped."""
    stage = journal.stopped_last_on(str(folder))
    ledger = Ledger(journal, stage, Activity()) if stage else None
    step = unsaved_state(ledger) if ledger else None
    if ledger is None or step is None or step.page != page_id or await run_sync(step.is_outdated, allowed):
        return {}
    doubtful = await doubtful_steps(ledger, allowed)
    if not doubtful:
        await _require_whole_folder(ledger)
    done = {entry.number async for entry in in_turns(ledger.entries) if is_carried_out(ledger, entry)} - doubtful
    return await run_sync(_news, step.settled(done.__contains__), folder)


async def _require_whole_folder(ledger: Ledger) -> None:
    """A folder that its file has left would pass for a new page, and a link to a file to come for a broken one."""
    has_begun = False
    async for entry in in_turns(ledger.entries):
        step = ledger.step(entry)
        if isinstance(step, MoveFile) or (isinstance(step, WriteFile) and step.after):
            has_begun |= entry.sent_at is not None
            if has_begun and entry.state.is_waiting:
                change = ledger.stage.change
                raise InvalidInput(f"The last sync stopped while changing files. First resume or undo change {change}.")


def _news(step: SaveState, folder: Path) -> dict[str, Json]:
    """A new record counts only beside its file, since a folder that was emptied to start anew has deleted nothing."""
    changed = {key: record for key, record in step.after.items() if record and record != step.before[key]}
    return {
        key: record
        for key, record in changed.items()
        if step.before[key] or (folder / (record["file"] or record["folder"])).exists()
    }
