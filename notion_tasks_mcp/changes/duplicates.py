"""Counting again after a create or an append was sent twice."""

from contextlib import suppress

from notion_tasks_mcp.changes.encoding import decode, encode
from notion_tasks_mcp.changes.ledger import Ledger
from notion_tasks_mcp.changes.readback import ReadBack
from notion_tasks_mcp.changes.records import Entry, StepState
from notion_tasks_mcp.changes.steps import (
    AddLinkedView,
    Append,
    Bound,
    Create,
    Step,
)
from notion_tasks_mcp.changes.steps.base import SENT_AGAIN, SENT_TWICE, Remark
from notion_tasks_mcp.document.identity import name_of
from notion_tasks_mcp.errors import NotionTasksError, UnknownOutcome, counted, listing

RECOUNT_AFTER_SECONDS = 2.0
# A try that Notion itself never answered may still be running there, for as long as Notion lets a request run.
UNANSWERED_STATUSES = (0, 408, 502, 504)
RECOUNT_UNANSWERED_AFTER_SECONDS = 10.0
LONGEST_REQUEST_SECONDS = 65
# Further waits, while a query does not yet show a row that is known to exist.
LAG_SECONDS = (2, 4, 8, 16, 32)
BLOCKS_NAMED = 3


class Duplicates:
    def __init__(self, ledger: Ledger, read_back: ReadBack) -> None:
        self._ledger = ledger
        self._read_back = read_back
        self._api = read_back.api
        # How a try of an earlier run ended is not known.
        self._unanswered = {entry.number for entry in ledger.entries if entry.may_have_landed or entry.resent}
        self._missing: set[int] = set()
        self._lag_waits = iter(LAG_SECONDS)

    def note_doubt(self, entry: Entry, doubt: UnknownOutcome) -> None:
        if doubt.status in UNANSWERED_STATUSES:
            self._unanswered.add(entry.number)

    def note_missing(self, entry: Entry) -> None:
        """What a stopped run sent is not there. It may have been saved and then deleted, so the receipt names it."""
        self._missing.add(entry.number)

    async def remove(self) -> None:
        """A first try can land after the read-back that missed it. Whatever matches now is ours, and one too many."""
        resent = [entry for entry in self._ledger.entries if entry.resent and entry.state is StepState.DONE]
        if resent:
            is_unanswered = any(entry.number in self._unanswered for entry in resent)
            await self._api.clock.sleep(RECOUNT_UNANSWERED_AFTER_SECONDS if is_unanswered else RECOUNT_AFTER_SECONDS)
        for entry in resent:
            step = self._ledger.step(entry)
            try:
                is_sure = await self._recount(entry, step)
            except NotionTasksError:
                is_sure = False
            stored = decode(entry.text, {})  # with its placeholders, by which its ids are bound
            stored.remarks = [remark for remark in stored.remarks if remark.lead != SENT_TWICE]
            if not is_sure:
                stored.remarks.append(Remark(SENT_TWICE, step.label if isinstance(step, Create) else "the new blocks"))
            if entry.number in self._missing:
                stored.remarks.append(Remark(SENT_AGAIN, _created_by(step)))
            entry.text = encode(stored)
            self._ledger.set_state(entry, StepState.DONE)

    async def _recount(self, entry: Entry, step: Step) -> bool:
        """Removes the duplicates that show, and tells whether there can be no other."""
        sent_at, has_found_one = entry.sent_at or 0, False
        while True:
            for extra in await step.read_back(self._read_back, sent_at):
                await self._discard(step, extra)
                self._ledger.made.update(extra.values())  # a lagging query goes on listing it
                has_found_one = True
            # A query that lags behind the second try may lag behind the first, and so proves nothing.
            if not (isinstance(step, Create) and step.source_id) or step.id in self._read_back.rows_seen:
                break
            if (seconds := next(self._lag_waits, None)) is None:
                return False
            await self._api.clock.sleep(seconds)
        entry.resent = False  # otherwise it stays marked, and an undo counts again
        is_recent = self._api.notion_time() < sent_at + LONGEST_REQUEST_SECONDS
        return has_found_one or not (entry.number in self._unanswered and is_recent)

    async def _discard(self, step: Step, extra: Bound) -> None:
        assert isinstance(step, Create | Append | AddLinkedView)
        removals = step.duplicates(extra)
        for removal in removals:
            with suppress(UnknownOutcome):
                await self._api.write(*removal.request())
                continue
            if not await self._read_back.has_trashed(removal.path, self._api.notion_time()):
                await self._api.repeatable(*removal.request())
        self._ledger.note(f"Removed {counted(len(removals), 'duplicate')} that a resent request had caused.")


def _created_by(step: Step) -> str:
    assert isinstance(step, Create | Append | AddLinkedView)
    return listing(map(name_of, step.blocks), BLOCKS_NAMED) if isinstance(step, Append) else step.label
