"""What a report says, as plain text. Each format escapes all of it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from benchmarks.agents.history import History
from benchmarks.agents.records import Manifest, Row
from benchmarks.agents.reports.figures import FIGURES, UNKNOWN, average_text
from benchmarks.agents.reports.scores import Score, by_configuration, published
from benchmarks.agents.watchdog import alarms

_EXCERPT_CHARACTERS = 300
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Table:
    title: str
    head: list[str]
    rows: list[list[str]]
    text_columns: int  # the rest hold figures


@dataclass(frozen=True)
class Report:
    title: str
    status: list[str]
    is_live: bool
    tables: list[Table]
    notes: list[str]


def excerpt(text: str) -> str:
    line = " ".join(_UNPRINTABLE.sub(" ", text).split())
    return line if len(line) <= _EXCERPT_CHARACTERS else line[: _EXCERPT_CHARACTERS - 1] + "…"


def content(history: History, activity: str | None = None) -> Report:
    manifest, rows = history.manifest, published(history)
    regression = [row for row in history.scored() if manifest.tasks[row.slot.task].regression]
    shared = [row for row in rows if not manifest.tasks[row.slot.task].official_cannot]
    tables = [
        _totals("By configuration", rows, manifest),
        _totals("By configuration, on the tasks that both servers can do", shared if shared != rows else [], manifest),
        _split("By stage", "Stage", lambda task: manifest.tasks[task].stage, rows, manifest),
        _split("By task", "Task", str, rows, manifest),
        _split("Regression tasks, outside the score", "Task", str, regression, manifest),
        _failures(history),
        _reviews(history),
    ]
    status = [f"{len(history.scored())} of {len(history.slots())} trials scored.", *filter(None, [activity])]
    status += [f"Halted: {excerpt(str(alarm))}" for alarm in alarms(history)]
    title = f"Agent run: suite {manifest.suite_version}, notion-tasks-mcp {manifest.product_version}"
    return Report(title, status, activity is not None, [table for table in tables if table.rows], _notes(history))


def _head(manifest: Manifest) -> list[str]:
    k = manifest.trials
    return ["Trials", f"avg@{k} (95%)", f"pass^{k}", *(figure.title for figure in FIGURES), "Damaged", "Flagged"]


def _cells(score: Score) -> list[str]:
    all_pass = UNKNOWN if score.all_pass is None else f"{score.all_pass:.0%}"
    figures = [figure.text(score) for figure in FIGURES]
    return [str(score.trials), average_text(score), all_pass, *figures, str(score.damaged), str(score.flagged)]


def _totals(title: str, rows: Sequence[Row], manifest: Manifest) -> Table:
    lines = [[name, *_cells(score)] for name, score in by_configuration(rows, manifest).items()]
    return Table(title, ["Configuration", *_head(manifest)], lines, 1)


def _split(title: str, label: str, group_of: Callable[[str], str], rows: Sequence[Row], manifest: Manifest) -> Table:
    lines = []
    for group in dict.fromkeys(map(group_of, manifest.tasks)):
        members = [row for row in rows if group_of(row.slot.task) == group]
        lines += [[group, name, *_cells(score)] for name, score in by_configuration(members, manifest).items()]
    return Table(title, [label, "Configuration", *_head(manifest)], lines, 2)


def _failures(history: History) -> Table:
    lines = []
    for row in history.scored():
        if not row.succeeded:
            why = "; ".join(filter(None, [*row.flags, row.diagnostic, row.agent_error]))
            lines.append([str(row.slot), excerpt(why), excerpt(row.answer), row.evidence])
    return Table("Failed and flagged trials", ["Trial", "Why", "Answer", "Evidence"], lines, 4)


def _reviews(history: History) -> Table:
    lines = [[each.task, "Redone", excerpt(each.reason)] for each in history.retirements]
    for each in history.acknowledgements:
        lines.append([each.task, f"Acknowledged: {excerpt(each.diagnostic)}", excerpt(each.reason)])
    return Table("Reviews", ["Task", "Decision", "Reason"], lines, 3)


def _notes(history: History) -> list[str]:
    notes = [
        "Trials ran on the emulator. The official server is the open-source one, not the hosted one.",
        "In the charts, blue is this server and orange the official one.",
        "Figures are means for a trial. (2 of 3) marks a mean over only the trials that reported the figure.",
        "A flagged or timed-out trial counts as a failure. Intervals are Wilson's, and treat trials as independent.",
    ]
    for name, task in history.manifest.tasks.items():
        if task.official_cannot:
            notes.append(f"The official server cannot do {name}: {task.official_cannot}.")
    if omitted := history.manifest.left_out:
        notes.append(f"This is not the suite's score: the run leaves out {omitted} of its tasks.")
    if estimated := sorted({row.slot.configuration for row in history.scored() if row.turns_estimated}):
        notes.append(f"Turns are estimated from the timing of tool calls for {', '.join(estimated)}.")
    if left_out := len(history.rows) - len(history.scored()) + len(history.retired):
        notes.append(f"Rows left out of every figure: {left_out}, of which retired: {len(history.retired)}.")
    return notes
