"""Requests in the student's hub."""

from datetime import date, timedelta

from benchmarks.hard.matching import below, loose
from benchmarks.hard.request import NewPage, Request
from benchmarks.hard.site import by, rollup, total
from benchmarks.hard.sites.course import ASSIGNMENTS, COURSES, SITE, STATISTICS

_EXTENDED = [
    work
    for course in COURSES.where(Instructor="Dr Novak")
    for work in ASSIGNMENTS.where(Course=course["Name"])
    if work["Status"] != "Done" and work["Type"] != "Exam"
]
SCHEDULE = Request(
    "course-reschedule",
    SITE,
    "Dr Novak gave us an extra week on everything unfinished in her courses apart from exams, so move those due "
    'dates and comment "Extended by a week" on each. Also add four Cell Biology homeworks, "Lab log 1" to "Lab log '
    '4", weight 5 each, due every other Friday starting 5 March 2027.',
    cells={work["Name"]: {"Due": str(date.fromisoformat(work["Due"]) + timedelta(weeks=1))} for work in _EXTENDED},
    comments={work["Name"]: "Extended by a week" for work in _EXTENDED},
    pages=[
        NewPage(
            "Assignments",
            f"Lab log {n + 1}",
            values={
                "Course": ["Cell Biology"],
                "Type": "Homework",
                "Weight": 5,
                "Due": str(date(2027, 3, 5) + timedelta(weeks=2 * n)),
            },
        )
        for n in range(4)
    ],
)


def _average(course: str) -> float:
    marked = [work for work in ASSIGNMENTS.where(Course=course) if work["Score"] is not None]
    return round(float(sum(work["Score"] * work["Weight"] for work in marked)) / total("Weight", marked), 1)


_WEAK = by("Score", (work for work in ASSIGNMENTS.rows if work["Score"] is not None and work["Score"] < 80))
AVERAGES = Request(
    "course-averages",
    SITE,
    'Add a number column "Current grade" to Courses and fill in each course\'s average score, weighted by Weight, '
    'over the assignments that have a score, to one decimal. Add a rollup "Worst score" there as well, with the '
    "lowest score. Then at the end of the Needs work toggle on Student Hub, add a bullet for each assignment where I "
    "scored under 80, lowest first, with its name and score.",
    columns={"Courses": {"Current grade": {"number": {}}, "Worst score": rollup("Assignments", "Score", "min")}},
    cells={
        name: {
            "Current grade": _average(name),
            "Worst score": min(work["Score"] for work in ASSIGNMENTS.where(Course=name) if work["Score"] is not None),
        }
        for name in (course["Name"] for course in COURSES.rows)
    },
    edits={
        "Student Hub": below(
            "      Checked after each mark. {gray}", [loose("- ", work["Name"], work["Score"]) for work in _WEAK]
        )
    },
)

_SHEET = STATISTICS[STATISTICS.index("!📌") : STATISTICS.index("## Regression")]
SPLIT = Request(
    "course-split-notes",
    SITE,
    'In Statistics notes, move what\'s in the Formula sheet section to a new page "Formula sheet" under Revision, '
    'exactly as it is but without the heading, and drop that heading from the notes. Turn each "TODO:" line into an '
    'unticked checkbox where it is, minus the "TODO: " but otherwise unchanged, and delete the crossed-out line.',
    pages=[NewPage("Revision", "Formula sheet", _SHEET.splitlines())],
    edits={
        "Statistics notes": {
            f"## Formula sheet\n{_SHEET}": "",
            "TODO: redo": "[ ] redo",
            "TODO: ask": "[ ] ask",
            "~~Correlation proves cause~~": "",
        }
    },
)

REQUESTS = [SCHEDULE, AVERAGES, SPLIT]
