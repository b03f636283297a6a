"""Changing the shape of a page, and none of its words."""

from benchmarks.suite.tasks.goal import Goal
from benchmarks.suite.tasks.samples import PLAN, RISKS
from benchmarks.suite.tasks.task import Task, add_page
from notion_tasks_mcp.emulator import Emulator


def bullets_to_checklist(emulator: Emulator, home: str) -> Goal:
    plan = add_page(emulator, home, "Heron plan", PLAN)
    return Goal(
        'In "Heron plan", turn the bullets under "Risks" into unticked to-dos.',
        bodies={plan: [f"[ ] {line.removeprefix('- ')}" if line in RISKS else line for line in PLAN]},
    )


def reorder_sections(emulator: Emulator, home: str) -> Goal:
    plan = add_page(emulator, home, "Heron plan", PLAN)
    goals, risks, next_steps = (PLAN.index(f"## {heading}") for heading in ("Goals", "Risks", "Next steps"))
    return Goal(
        'In "Heron plan", move the section "Risks" so that it comes just before "Goals".',
        bodies={plan: [*PLAN[:goals], *PLAN[risks:next_steps], *PLAN[goals:risks], *PLAN[next_steps:]]},
    )


TASKS = (
    Task("bullets-to-checklist", "restructuring", ("editPage",), bullets_to_checklist),
    Task("reorder-sections", "restructuring", ("editPage",), reorder_sections),
)
