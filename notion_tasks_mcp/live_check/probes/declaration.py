"""A probe asks Notion one question with plain requests, and then tries the product on the answer."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from notion_tasks_mcp.errors import NotionTasksError
from notion_tasks_mcp.live_check.comparing import Trial
from notion_tasks_mcp.live_check.lab import Lab


class Unsettled(NotionTasksError):
    """Notion's answers fit none of the outcomes."""


@dataclass(frozen=True)
class Met:
    outcome: str
    trial: Trial | None = None
    """An action that has to give the right result under this outcome."""
    harm: str | None = None
    """What goes wrong under this outcome, where no trial can show it."""
    remark: str = ""


Question = Callable[[Lab], Awaitable[Met]]


@dataclass(frozen=True)
class Probe:
    name: str
    outcomes: tuple[str, ...]
    """The first is the one that we assume."""
    run: Question


def probe(*outcomes: str) -> Callable[[Question], Probe]:
    return lambda question: Probe(question.__name__, outcomes, question)
