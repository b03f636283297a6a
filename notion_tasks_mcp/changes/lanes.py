"""Which of a stage's next steps can be under way at once."""

from collections.abc import Callable, Iterable
from itertools import islice

from notion_tasks_mcp.changes.confirming import STEPS_AHEAD
from notion_tasks_mcp.changes.encoding import PLACEHOLDER
from notion_tasks_mcp.changes.records import Entry
from notion_tasks_mcp.changes.steps import Step
from notion_tasks_mcp.changes.steps.base import Lane


def leading_lanes(waiting: Iterable[Entry], step_of: Callable[[Entry], Step]) -> list[list[Entry]]:
    """The first steps, as far as they are of one group, divided into lanes. Empty if the very first must go alone."""
    lanes: dict[str, list[Entry]] = {}
    subjects: set[str] = set()
    first: Lane | None = None
    name, tied_up_to = "", -1
    for entry in islice(waiting, STEPS_AHEAD):  # one look then serves every lane
        step = step_of(entry)
        lane = step.lane
        first = first or lane
        if lane is None or first is None or lane.group != first.group or lane.subject in subjects:
            break
        awaits_an_id = PLACEHOLDER.search(str(step.request()))
        if awaits_an_id:
            break
        subjects.add(lane.subject)
        if entry.number > tied_up_to:
            name = lane.name
        if step.chosen_row:  # if it is skipped, so are the row's other steps, which must therefore wait behind it
            tied_up_to = entry.number + step.chosen_row.later_steps
        lanes.setdefault(name, []).append(entry)
    return list(lanes.values())
