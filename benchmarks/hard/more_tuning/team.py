"""Requests in the product team's home."""

from benchmarks.hard.matching import below, loose, table
from benchmarks.hard.request import NewPage, Request, View
from benchmarks.hard.site import by, total
from benchmarks.hard.sites.team import PEOPLE, PROJECTS, SITE, TASKS

_OPEN = [task for task in TASKS.rows if task["Status"] != "Done"]

RESTYLE = Request(
    "team-release-process",
    SITE,
    "Make our Release process page easier to follow: the bullets under Steps should be a numbered list (sub-bullets "
    'stay bullets), every paragraph that starts with "Warning:" should become a 🚨 callout with a red background and '
    "the same text, and put a table of contents at the very top.",
    edits={
        "Release process": {
            "We ship": "<table_of_contents>\nWe ship",
            **{f"- {start}": f"1. {start}" for start in ("Cut", "Run", "Tell")},
            **{
                warning: f"!🚨 {warning} {{red_background}}"
                for warning in (
                    "Warning: never ship on a **Friday**.",
                    "Warning: migrations need @[Omar Haddad] to sign off.",
                )
            },
        }
    },
)

_LOADS = {person: [task for task in _OPEN if person in task["Assignee"]] for person in PEOPLE}
WORKLOAD = Request(
    "team-workload",
    SITE,
    "On Product Team, under the grey line in Workload, add a simple table with the header row Person, Open tasks, "
    "Points: one row per person by full name, A to Z, counting their tasks that aren't done. A shared task counts in "
    "full for both people; skip unassigned ones. Also set every unfinished task that was due before 1 March 2027 to "
    "High priority, unless its project is paused.",
    edits={
        "Product Team": below(
            "Updated on Mondays. {gray}",
            table(
                ("Person", "Open tasks", "Points"),
                [(person, len(tasks), total("Points", tasks)) for person, tasks in _LOADS.items()],
            ),
        )
    },
    cells={
        task["Name"]: {"Priority": "High"}
        for task in _OPEN
        if task["Due"] < "2027-03-01" and PROJECTS.row(task["Project"][0])["Phase"] != "Paused"
    },
)

REPORTS = Request(
    "team-status-reports",
    SITE,
    'Under Status reports, make a page for each active project, titled like "Mobile app status". Each should have '
    "just a plain line @-mentioning the project's lead, then a checkbox with the name of each of its tasks, earliest "
    'due first, ticked if the task is done. And give Tasks a board view called "Urgent", grouped by status and '
    "filtered to High priority.",
    pages=[
        NewPage(
            "Status reports",
            f"{project['Name']} status",
            [
                loose("", f"@[{project['Lead'][0]}]"),
                *(
                    loose("[x] " if task["Status"] == "Done" else "[ ] ", task["Name"])
                    for task in by("Due", TASKS.where(Project=project["Name"]))
                ),
            ],
        )
        for project in PROJECTS.where(Phase="Active")
    ],
    views=[
        View("Tasks", "Urgent", "board", {"property": "Priority", "select": {"equals": "High"}}, arranged_by="Status")
    ],
)

REQUESTS = [RESTYLE, WORKLOAD, REPORTS]
