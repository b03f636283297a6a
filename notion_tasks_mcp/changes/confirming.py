"""Decides when a step must be confirmed before it is sent, and gives it a look that is recent enough."""

import math
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

import anyio

from notion_tasks_mcp.changes.authorship import Authorship, OwnWork
from notion_tasks_mcp.changes.lookups import BlockLookup
from notion_tasks_mcp.changes.now import Background, Now
from notion_tasks_mcp.changes.present import Present
from notion_tasks_mcp.changes.steps import ObjectStep, Step
from notion_tasks_mcp.changes.steps.base import Skip
from notion_tasks_mcp.clock import Clock
from notion_tasks_mcp.notion.session import Session

FRESH_SECONDS = 10
# How many of the coming steps one look prepares for: as many rows as one query can ask for.
STEPS_AHEAD = 99
# A look can be too old by the time it ends. It is then taken again, unless it is too large ever to be in time.
MAX_LOOKS = 3
LARGE_LOOK_REQUESTS = 30


@dataclass(frozen=True)
class _Look:
    now: Now
    began_at: float
    phase: object
    row_ids: frozenset[str]
    """The rows that it can find in bulk."""

    def serves(self, step: Step, phase: object, time: float) -> bool:
        hint = step.row_hint()
        is_prepared = hint is None or hint.id in self.row_ids
        return is_prepared and self.phase == phase and time - self.began_at <= FRESH_SECONDS


class Confirmer:
    """`planned_at` is when the plan began to read, or None in a later run. `undone` is what an undo takes back."""

    def __init__(
        self,
        session: Session,
        background: Background,
        planned_at: float | None,
        coming: Callable[[], Sequence[Step]],
        undone: Callable[[], Awaitable[OwnWork | None]],
    ) -> None:
        self._session = session
        self._clock: Clock = session.api.clock
        self._background = background
        self._planned_at = -math.inf if planned_at is None else planned_at
        self._coming = coming
        self._undone = undone
        self._work: OwnWork | None = None
        self._lock = anyio.Lock()
        self._look: _Look | None = None
        self._confirmed_at: dict[int, float] = {}
        self._looks_taken: Counter[int] = Counter()

    def is_due(self, number: int, step: Step) -> bool:
        if not (step.can_overwrite or step.chosen_row) or self._looks_taken[number] >= MAX_LOOKS:
            return False
        known_at = self._confirmed_at.get(number, -math.inf if step.always_confirms else self._planned_at)
        return self._clock.time() - known_at > FRESH_SECONDS

    async def confirm(self, number: int, step: Step, *, in_doubt: bool, afresh: bool = False) -> Step | Skip:
        async with self._lock:
            self._work = self._work or await self._undone()
        look, activity = self._look, self._session.api.activity
        # Our own steps of one kind change what steps of another kind expect, so each phase takes its own look.
        phase = (type(step), step.kind if isinstance(step, ObjectStep) else None)
        if afresh or look is None or not look.serves(step, phase, self._clock.time()):
            look = self._look = self._new_look(phase)
        look.now.follows_a_refusal = afresh
        requests_before = activity.requests
        verdict = await _verdict(step, look.now, in_doubt=in_doubt)
        is_large = activity.requests - requests_before > LARGE_LOOK_REQUESTS
        self._looks_taken[number] += MAX_LOOKS if is_large else 1
        self._confirmed_at[number] = look.began_at
        return verdict

    def note_sent(self, number: int, step: Step) -> None:
        del self._looks_taken[number]
        if self._look is None:
            return
        if isinstance(step, ObjectStep) and step.source_id and self._look.phase == (type(step), "page"):
            self._look.now.present.rows.forget(step.id)
        elif isinstance(step, ObjectStep) and not step.creates:
            self._look = None  # the next step may concern the same page or schema, or the one that held it

    def _new_look(self, phase: object) -> _Look:
        session, coming = Session(self._session.shared, self._session.api.activity), self._coming()
        hints = list(filter(None, (step.row_hint() for step in coming)))
        present = Present(session, hints)
        parents = Counter(item_id for step in coming for kind, item_id in step.targets() if kind == "block")
        work = self._work
        authorship = Authorship(present, work, verified_at=self._background.read_at) if work else None
        blocks = BlockLookup(session.api, parents, self._background.long_parents)
        now = Now(self._background, present, blocks, authorship)
        return _Look(now, self._clock.time(), phase, frozenset(hint.id for hint in hints))


async def _verdict(step: Step, now: Now, *, in_doubt: bool) -> Step | Skip:
    row = None if now.is_undo else step.chosen_row
    if row and (reason := await row.why_no_longer(now, in_doubt=in_doubt)):
        return Skip(reason, later_steps=row.later_steps)
    return await step.confirm(now, in_doubt=in_doubt)
