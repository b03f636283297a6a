"""Content that several tasks share."""

from collections.abc import Sequence
from datetime import date, timedelta
from itertools import product

from benchmarks.suite.tasks.notation import Json, lines
from notion_tasks_mcp.emulator import Emulator, SeededDatabase

RISKS = [
    "- The payment provider has not yet confirmed support for refunds in euros.",
    "- Translations may arrive too late for the printed welcome guide.",
    "- Only one engineer knows the old booking system well enough to migrate it.",
]
PLAN = [
    *lines("""
## Overview
Heron is our new booking app for community gardens. It launches on **14 June 2027** with a budget of $48,000, and Priya Nair leads the project.
It replaces the shared spreadsheet that volunteers use today to reserve plots, borrow tools and sign up for weekend work days. Members will get a reminder the day before each booking, and coordinators will see all of their gardens in one shared weekly calendar.
## Goals
- Let a member reserve a plot or a tool from a phone in less than a minute.
- Cut the time that coordinators spend on scheduling from six hours a week to two.
- Reach 400 active members across all twelve gardens by the end of September.
## Timeline
1. Finish the design review and agree on the scope with the coordinators in March.
1. Run a closed pilot in the Riverside garden for six weeks, starting in April.
1. Move the existing bookings over and open registration to everyone in June.
## Risks
"""),  # noqa: E501
    *RISKS,
    *lines("""
## Next steps
[x] Interview five coordinators about how they handle waiting lists.
[ ] Share the [pilot checklist](https://example.com/pilot) with the Riverside volunteers.
[ ] Book an accessibility review of the sign-up and payment screens.
> If a first-time volunteer cannot book a plot without help, we are not ready to launch.
"""),
]
PEOPLE = ("Ada Okafor", "Ben Ito", "Carla Ruiz", "Dev Patel")
STATUSES = ("To do", "Doing", "Done")
_VERBS = ("Design", "Build", "Test", "Document", "Review")
_SUBJECTS = ("sign-up", "calendar", "payments", "reminders", "waiting list", "tool shed", "plot map", "reports")


def day(offset: int) -> str:
    return (date(2027, 4, 1) + timedelta(offset)).isoformat()


def task_rows(count: int) -> list[Json]:
    names = [f"{verb} {subject}" for subject, verb in product(_SUBJECTS, _VERBS)]
    return [
        {
            "Name": names[n % len(names)] + (f" {n // len(names) + 1}" if n >= len(names) else ""),
            "Status": STATUSES[n * n % 7 % 3],
            "Owner": PEOPLE[n * 3 % 11 % 4],
            "Estimate": n * 5 % 13 + 1,
            "Due": day(n * 11 % 60),
        }
        for n in range(count)
    ]


def add_tasks(emulator: Emulator, parent_id: str, rows: Sequence[Json]) -> tuple[SeededDatabase, list[str]]:
    schema = {
        "Name": "title",
        "Status": {"select": list(STATUSES)},
        "Owner": {"select": list(PEOPLE)},
        "Estimate": "number",
        "Due": "date",
    }
    database = emulator.add_database(parent_id, "Tasks", schema)
    return database, emulator.add_rows(database.data_source_id, rows)


def as_csv(rows: Sequence[Json]) -> str:
    return "\n".join([",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows)])


def as_table(rows: Sequence[Json]) -> list[str]:
    cells = [list(rows[0]), *(list(row.values()) for row in rows)]
    return ["<table with header>", *("  " + " | ".join(map(str, line)) for line in cells)]
