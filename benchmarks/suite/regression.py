"""Cases worth guarding that are never scored. Each needs a solution in `solutions/ours.py` and in `wrong.py`."""

from benchmarks.suite.tasks.goal import Goal
from benchmarks.suite.tasks.task import Task, add_page
from notion_tasks_mcp.emulator import Emulator


def slash_in_title(emulator: Emulator, home: str) -> Goal:
    add_page(emulator, add_page(emulator, home, "Import"), "Export", ["A subpage whose path reads the same."])
    page = add_page(emulator, home, "Import/Export", ["Files go both ways."])
    return Goal(
        'Add the paragraph "CSV only." to the end of the page titled "Import/Export".',
        bodies={page: ["Files go both ways.", "CSV only."]},
    )


TASKS = (Task("slash-in-title", "repairing", ("editPage",), slash_in_title),)
