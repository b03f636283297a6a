"""Requests in the product team's home."""

from benchmarks.hard.matching import below, loose
from benchmarks.hard.request import NewPage, Request
from benchmarks.hard.site import by, total
from benchmarks.hard.sites.team import PROJECTS, SITE, TASKS

_TICKED = (
    "    [x] Book the retro room with @[Omar Haddad]",
    "    [x] Renew the **staging** certificate\n      - Expires again in <red>June</>",
)
TIDY = Request(
    "team-tidy-home",
    SITE,
    "Tidy up the Product Team page: move the ticked items in This week (with anything under them) to the bottom of "
    "the Done toggle, make each FAQ question a toggle heading of the same size with its answer tucked inside, and "
    "give the sprint callout a yellow background.",
    edits={
        "Product Team": {
            **dict.fromkeys(_TICKED, ""),
            **below("      [x] Order monitors", [line[4:] for item in _TICKED for line in item.split("\n")]),
            "### How do I get time off?\n": "▸### How do I get time off?\n  ",
            "### Who is on call?\n": "▸### Who is on call?\n  ",
            "- Weekdays": "  - Weekdays",
            "- Weekends": "  - Weekends",
            "{blue_background}": "{yellow_background}",
        }
    },
)

_TOMS = by("Due", (task for task in TASKS.where(Assignee="Tom Becker") if task["Status"] != "Done"))
HANDOVER = Request(
    "team-handover",
    SITE,
    "Tom is leaving. On every task of his that isn't done, replace him with the lead of that task's project (anyone "
    "else assigned stays on). Then on Product Team, under the grey line in Needs attention, add a checkbox for each "
    "of those tasks with an @-mention of the task, earliest due first. How many points is he handing over? End with "
    '"Answer: <number>".',
    cells={
        task["Name"]: {
            "Assignee": sorted({*task["Assignee"], *PROJECTS.row(task["Project"][0])["Lead"]} - {"Tom Becker"})
        }
        for task in _TOMS
    },
    edits={
        "Product Team": below(
            "Reviewed at every standup. {gray}", [loose("[ ] ", f"@[{task['Name']}]") for task in _TOMS]
        )
    },
    answer=total("Points", _TOMS),
)

ACTION_ITEMS = Request(
    "team-action-items",
    SITE,
    "Add the unticked action items from the 1 March 2027 standup to Tasks, unless they're already in there. The name "
    "is the bit before the colon; fill in the assignee, project and due date, and make them Medium priority. Then "
    'move the February standups into the Archive page and comment "Added to Tasks" on the 1 March page.',
    pages=[
        NewPage("Tasks", name, values={"Assignee": [person], "Project": [project], "Due": due, "Priority": "Medium"})
        for name, person, project, due in (
            ("Draft the pricing FAQ", "Priya Nair", "Help centre", "2027-03-08"),
            ("Audit coupon codes", "Omar Haddad", "Billing revamp", "2027-03-11"),
            ("Record the demo video", "Maya Chen", "Mobile app", "2027-03-12"),
        )
    ],
    moves={"Standup 15 Feb": "Archive", "Standup 22 Feb": "Archive"},
    comments={"Standup 1 Mar": "Added to Tasks"},
)

REQUESTS = [TIDY, HANDOVER, ACTION_ITEMS]
