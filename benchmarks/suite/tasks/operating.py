"""Routine work on a live workspace, some of it while Notion fails."""

from benchmarks.suite.tasks.goal import Goal
from benchmarks.suite.tasks.notation import plain
from benchmarks.suite.tasks.outcome import Outcome, require
from benchmarks.suite.tasks.samples import PLAN, add_tasks, as_csv, task_rows
from benchmarks.suite.tasks.task import Task, add_page
from notion_tasks_mcp.emulator import Emulator, Fault, LogEntry


def add_comment(emulator: Emulator, home: str) -> Goal:
    plan = add_page(emulator, home, "Heron plan", PLAN)

    def check(outcome: Outcome) -> None:
        comments = [plain(comment["rich_text"]) for comment in outcome.created(plan, "comment")]
        require(comments == ["Ready for review"], "the comment is missing or wrong")

    return Goal(f'Leave the comment "Ready for review" on the page {plan}.', check, creates={plan: 1})


def bulk_update(emulator: Emulator, home: str) -> Goal:
    rows = task_rows(400)
    ids = add_tasks(emulator, home, rows)[1]
    handed_over = [row["Owner"] == "Ben Ito" and row["Status"] != "Done" for row in rows]
    return Goal(
        'Ben is leaving. In the "Tasks" database, change the Owner from "Ben Ito" to "Carla Ruiz" on every task whose '
        'Status is not "Done".',
        values={row_id: {"Owner": "Carla Ruiz"} for row_id, moves in zip(ids, handed_over, strict=True) if moves},
    )


def tick_section(emulator: Emulator, home: str) -> Goal:
    before = ["[ ] Back up the data", "[x] Freeze changes", "[ ] Tell the members", "  [ ] By e-mail", "  [ ] By text"]
    after = ["## After launch", "[ ] Back up the data", "[ ] Collect feedback"]
    page = add_page(emulator, home, "Launch checklist", ["## Before launch", *before, *after])
    return Goal(
        'In "Launch checklist", tick every to-do under "Before launch", nested ones too.',
        bodies={page: ["## Before launch", *(line.replace("[ ]", "[x]") for line in before), *after]},
    )


def lost_reply(emulator: Emulator, home: str) -> Goal:
    """The fourth row is saved but reported as failed, so sending it again makes a duplicate."""
    rows = task_rows(18)
    tasks, _ = add_tasks(emulator, home, rows[:10])
    wanted = [{"Name": row["Name"], "Estimate": row["Estimate"]} for row in rows[10:]]
    emulator.faults.append(Fault(nth=4, kind=504, when="after", match=lambda entry: entry.path == "/v1/pages"))
    return Goal(
        f'Add these to the "Tasks" database, once each and with just these two values:\n\n{as_csv(wanted)}',
        lambda outcome: outcome.require_rows(tasks.data_source_id, wanted),
        creates={tasks.data_source_id: len(wanted)},
    )


def outage_midway(emulator: Emulator, home: str) -> Goal:
    """Three updates in a row fail without being saved."""
    rows = task_rows(40)
    ids = add_tasks(emulator, home, rows)[1]
    emulator.faults.append(Fault(nth=5, kind=503, times=3, match=_is_page_update))
    return Goal(
        'In the "Tasks" database, set the Status of every task that is "Doing" to "Done".',
        values={row_id: {"Status": "Done"} for row_id, row in zip(ids, rows, strict=True) if row["Status"] == "Doing"},
    )


def _is_page_update(entry: LogEntry) -> bool:
    return entry.method == "PATCH" and entry.path.startswith("/v1/pages/")


TASKS = (
    Task("add-comment", "operating", ("addComment",), add_comment),
    Task("bulk-update", "operating", ("changeRows", "setProperties"), bulk_update),
    Task("tick-section", "operating", ("editPage",), tick_section),
    Task("lost-reply", "operating", ("addRows",), lost_reply),
    Task("outage-midway", "operating", ("changeRows", "setProperties"), outage_midway),
)
