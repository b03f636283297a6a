"""Carries out the steps of a stage that change local files."""

from dataclasses import replace
from functools import partial

from anyio.to_thread import run_sync

from notion_tasks_mcp.changes.encoding import encode
from notion_tasks_mcp.changes.journal import Journal
from notion_tasks_mcp.changes.ledger import Ledger
from notion_tasks_mcp.changes.records import Entry, StepState
from notion_tasks_mcp.changes.steps import MoveFile, SaveState, WriteFile
from notion_tasks_mcp.changes.steps.base import Remark
from notion_tasks_mcp.changes.stopped_sync import doubtful_steps, is_carried_out, unsaved_state
from notion_tasks_mcp.errors import NotionTasksError
from notion_tasks_mcp.local.folder import Folder
from notion_tasks_mcp.local.kept import KeptFiles
from notion_tasks_mcp.notion.session import Session


class LocalWork:
    def __init__(self, session: Session, journal: Journal, ledger: Ledger) -> None:
        self._session = session
        self._journal = journal
        self._ledger = ledger
        self._doubtful: set[int] = set()

    async def apply(self, entry: Entry, step: WriteFile | MoveFile | SaveState) -> None:
        allowed, in_doubt = Folder(self._session.settings.files), entry.may_have_landed
        kept = KeptFiles(self._journal.store.folder)
        if isinstance(step, SaveState):
            step = step.settled(self._is_carried_out)
            entry.text = encode(step)
        begun = replace(entry, state=StepState.SENT, sent_at=entry.sent_at or self._session.api.notion_time())
        await self._journal.save_before_sending(self._ledger.stage, begun)
        try:
            skip = await run_sync(partial(step.apply, allowed, kept, in_doubt=in_doubt))
        except NotionTasksError:
            self._journal.save(self._ledger.stage, entry)  # a file is changed whole or not at all
            raise
        if skip is None:
            entry.sent_at = begun.sent_at
            self._ledger.record(entry, step, {})
            return
        if skip.lead:
            step.remarks.append(Remark(skip.lead, skip.subject))
        else:
            step.left_alone.append(skip.subject)
        entry.text = encode(step)
        self._ledger.finish(entry, StepState.SKIPPED)

    async def take_stock(self) -> None:
        """Before the first step: the folder may have changed since a sync stopped."""
        if (step := unsaved_state(self._ledger)) is None:
            return
        allowed, last = Folder(self._session.settings.files), self._ledger.entries[-1]
        self._doubtful = await doubtful_steps(self._ledger, allowed)
        is_outdated = await run_sync(step.is_outdated, allowed)
        # A later sync has done whatever this one had left, so carrying on would do it twice.
        if is_outdated or self._journal.is_touched_later(self._ledger.stage.change, step.folder):
            step.left_alone.append("the rest, as the folder has been synced since")
            last.text = encode(step)
            for entry in list(self._ledger.waiting()):
                self._ledger.finish(entry, StepState.SKIPPED)

    def _is_carried_out(self, number: int) -> bool:
        return number not in self._doubtful and is_carried_out(self._ledger, self._ledger.entries[number])
