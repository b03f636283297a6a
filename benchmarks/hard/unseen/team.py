"""Model-written requests in the product team's home."""

from dataclasses import replace

from benchmarks.hard.matching import below, loose
from benchmarks.hard.request import NewPage, Request, View, options
from benchmarks.hard.site import by, rollup
from benchmarks.hard.sites.team import PROJECTS, SITE, TASKS
from benchmarks.suite.tasks.notation import Json


def _plan(task: Json) -> str | None:
    if task["Status"] == "Done":
        return None
    is_active = PROJECTS.row(task["Project"][0])["Phase"] == "Active"
    return "Now" if is_active and task["Due"] <= "2027-03-26" else "Later"


SPRINT = Request(
    "team-next-sprint",
    SITE,
    "Roll us over to Sprint 15, ending 26 March 2027: update the callout on Product Team, keeping its formatting and "
    'mentions. Add a "Plan" select to Tasks with Now (green) and Later (gray). Unfinished tasks of active projects '
    "that are due by the end of the new sprint are Now, other unfinished ones are Later, and done ones stay blank. "
    "Then, below the grey line in Workload, add a linked board of the Now tasks, grouped by priority.",
    edits={
        "Product Team": {
            "Sprint 14": "Sprint 15",
            "2027-03-12": "2027-03-26",
            **below("Updated on Mondays. {gray}", ["<linked Tasks>"]),
        }
    },
    columns={"Tasks": {"Plan": options("select", Now="green", Later="gray")}},
    cells={task["Name"]: {"Plan": _plan(task)} for task in TASKS.rows},
    views=[
        View(
            "Tasks",
            "Updated on Mondays",
            "board",
            {"property": "Plan", "select": {"equals": "Now"}},
            arranged_by="Priority",
            linked_on="Product Team",
        )
    ],
)

_MEETINGS = {
    **SITE.pages,
    "Archive": "Older notes.\n<page Standup 8 Feb>",
    "Standup 8 Feb": "## Action items\n"
    "[ ] Renew the [signing key](https://example.com/key): @[Tom Becker], Mobile app, by 12 February\n"
    "[x] List the **EU** tax rates: @[Omar Haddad], Billing revamp, by 9 February\n"
    "[ ] Retire the old forum: @[Tom Becker], Help centre, by 19 February",
}
_ACTIONS = [line for day in ("8 Feb", "15 Feb", "22 Feb", "1 Mar") for line in _MEETINGS[f"Standup {day}"].splitlines()]
DIGEST = Request(
    "team-action-digest",
    replace(SITE, pages=_MEETINGS),
    'Make a page "Action log" under Status reports with a 🧾 icon and just two columns, each starting with a size 2 '
    'heading: "Open" on the left and "Closed" on the right. Copy in the action items of all our standups, including '
    "any in Archive, exactly as they are: unticked on the left, ticked on the right, oldest standup first and "
    'otherwise in their order. Who has the most open ones? End with "Answer: <full name>".',
    pages=[
        NewPage(
            "Status reports",
            "Action log",
            [
                "<column_list>",
                "  <column>",
                "    ## Open",
                *(f"    {line}" for line in _ACTIONS if line.startswith("[ ] ")),
                "  <column>",
                "    ## Closed",
                *(f"    {line}" for line in _ACTIONS if line.startswith("[x] ")),
            ],
            icon="🧾",
        )
    ],
    answer=["Tom Becker"],
)

_LAST_DUE = {project["Name"]: by("Due", TASKS.where(Project=project["Name"]))[-1]["Due"] for project in PROJECTS.rows}
_LANDING = sorted(PROJECTS.where(Phase="Active"), key=lambda project: _LAST_DUE[project["Name"]])
FINISH_DATES = Request(
    "team-finish-dates",
    SITE,
    'Give Projects a rollup "Finishes" with the latest due date of its tasks. On Product Team, add a third column to '
    'the right of Quick links: a heading "Landing next", the same size as its neighbours, then a bullet for each '
    "active project, first to finish first, with an @-mention of the project and that date as a date mention. And "
    "point the Status page link at https://status.example.com/live instead.",
    columns={"Projects": {"Finishes": rollup("Tasks", "Due", "latest_date")}},
    cells={name: {"Finishes": due} for name, due in _LAST_DUE.items()},
    edits={
        "Product Team": {
            "https://example.com/status": "https://status.example.com/live",
            "## Needs attention": "\n".join(
                [
                    "  <column>",
                    "    ## Landing next",
                    *(loose("    - ", f"@[{row['Name']}]", f"@[{_LAST_DUE[row['Name']]}]") for row in _LANDING),
                    "## Needs attention",
                ]
            ),
        }
    },
)

REQUESTS = [SPRINT, DIGEST, FINISH_DATES]
