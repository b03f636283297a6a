"""Halts a run when the fault may lie in a task and not in the agents."""

import re
from collections import defaultdict
from dataclasses import dataclass

from benchmarks.agents.errors import RunError
from benchmarks.agents.history import History
from benchmarks.agents.records import Acknowledgement

AGREEING_CONFIGURATIONS = 3
_ID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}")


@dataclass(frozen=True)
class Alarm:
    task: str
    diagnostic: str
    configurations: tuple[str, ...]
    is_crash: bool = False

    def __str__(self) -> str:
        if self.is_crash:
            return f"{self.task} crashed ({self.diagnostic}). Fix the task, then `redo` it."
        return (
            f"{', '.join(self.configurations)} all fail {self.task} in the same way ({self.diagnostic}). "
            "If the task is right, `ack` it; if not, fix it and `redo` it."
        )


def alarms(history: History) -> list[Alarm]:
    crashes = [row for row in history.rows if row.outcome == "crashed"]
    raised = [Alarm(row.slot.task, row.diagnostic, (row.slot.configuration,), is_crash=True) for row in crashes]
    failing: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for row in history.scored():
        if row.outcome != "passed":
            # The ids of what an agent created differ from trial to trial.
            failing[row.slot.task, _ID.sub("<id>", row.diagnostic)].add(row.slot.configuration)
    reviewed = {(each.task, each.diagnostic) for each in history.acknowledgements}
    return raised + [
        Alarm(*failure, tuple(sorted(names)))
        for failure, names in failing.items()
        if len(names) >= AGREEING_CONFIGURATIONS and failure not in reviewed
    ]


def acknowledge(history: History, task: str, reason: str, now: float) -> list[Acknowledgement]:
    raised = [alarm for alarm in alarms(history) if alarm.task == task]
    if any(alarm.is_crash for alarm in raised):
        raise RunError(f"{task} crashed, and a crash cannot be acknowledged. Fix the task, then `redo` it.")
    if not raised:
        raise RunError(f"The watchdog has nothing against {task}.")
    if not reason.strip():
        raise RunError("Give a reason: it appears in the report.")
    return [Acknowledgement(task=task, diagnostic=alarm.diagnostic, reason=reason, time=now) for alarm in raised]
