"""What the journal holds of a change, of its stages and of their steps. The states are stored by their values."""

from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import Any

from notion_tasks_mcp.changes.condition import Condition
from notion_tasks_mcp.changes.steps import Bound
from notion_tasks_mcp.document.richtext import Json


class ChangeState(StrEnum):
    RUNNING = "running"
    STOPPED = "stopped"
    DONE = "done"
    UNDONE = "undone"

    @property
    def is_unfinished(self) -> bool:
        return self in (ChangeState.RUNNING, ChangeState.STOPPED)


class Hearing(IntEnum):
    """Whether the caller knows how a change ended. Only one who does not can be repeating the call."""

    UNHEARD = 0
    """The call was cancelled, answered "Not finished", or cut short by a fault."""
    HEARD = 1
    AWAITED = 2
    """The caller is still waiting for the reply, unless the process has ended."""


class StageState(StrEnum):
    OPEN = "open"
    DONE = "done"
    UNDONE = "undone"


class StepState(StrEnum):
    PENDING = "pending"
    SENT = "sent"
    """No clear answer came, so the outcome is unknown."""
    DONE = "done"
    SKIPPED = "skipped"

    @property
    def is_waiting(self) -> bool:
        return self in (StepState.PENDING, StepState.SENT)


@dataclass(frozen=True)
class Change:
    id: str
    action: str
    params: dict[str, Any]
    """Kept only for a batch, which a resume starts over."""
    state: ChangeState
    started: float
    root: str | None
    undoes: str | None
    error: str


@dataclass
class About:
    """A stage's plan apart from its steps. See `Plan` for the fields."""

    receipt: list[str]
    data: dict[str, Any]
    touches: list[str]
    uploads: dict[str, Json]
    renames: dict[str, str]
    reverts: int | None
    """In an undo, the number of the stage that this one takes back."""
    # The first format has none of the fields below.
    summary: list[tuple[str, str]] = field(default_factory=list)
    effects: str = ""
    lasting: list[str] = field(default_factory=list)
    """The notes that tell of something that an undo cannot take back."""
    condition: Condition | None = None
    read_at: float | None = None
    """Notion's time when the plan began to read."""


@dataclass(frozen=True)
class Stage:
    """One plan. A batch or an undo has several, each made once the one before has been applied."""

    change: str
    number: int
    about: About
    state: StageState


@dataclass
class Entry:
    """One step, as JSON in `text`, and what has become of it."""

    number: int
    text: str
    state: StepState
    sent_at: float | None
    """Notion's time at the first try."""
    resent: bool
    bound: Bound

    @property
    def may_have_landed(self) -> bool:
        return self.state.is_waiting and self.sent_at is not None

    @property
    def was_given_up(self) -> bool:
        """It was skipped after a try whose outcome was never learned."""
        return self.state is StepState.SKIPPED and self.sent_at is not None
