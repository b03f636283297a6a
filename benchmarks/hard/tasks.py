"""Requests as the suite's tasks."""

from dataclasses import dataclass

from benchmarks.hard.damage import damage
from benchmarks.hard.fulfilment import Fulfilment
from benchmarks.hard.request import Request
from benchmarks.hard.workspace import Workspace
from benchmarks.suite.tasks.goal import Goal
from benchmarks.suite.tasks.outcome import Outcome
from benchmarks.suite.tasks.task import Task
from notion_tasks_mcp.emulator import Emulator


@dataclass(frozen=True, kw_only=True)
class RequestGoal(Goal):
    request: Request
    workspace: Workspace

    def require_met(self, outcome: Outcome) -> None:
        Fulfilment(self.request, self.workspace, outcome).require_all()

    def damage(self, outcome: Outcome) -> str | None:
        return damage(self.request, self.workspace, outcome)


def to_task(request: Request) -> Task:
    def seed(emulator: Emulator, home: str) -> Goal:
        return RequestGoal(request.prompt, request=request, workspace=Workspace(emulator, home, request.site))

    return Task(request.id, "operating", (), seed)
