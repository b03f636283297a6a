"""Model-written requests in the student's hub."""

from benchmarks.hard.matching import below, loose, table
from benchmarks.hard.request import NewDatabase, NewPage, Request, View
from benchmarks.hard.site import by, rollup
from benchmarks.hard.sites.course import ASSIGNMENTS, COURSES, SITE

_CARDS = (
    ("Osmosis", "diffusion of water across a membrane", "Biology"),
    ("ATP", "the cell's energy carrier", "Biology"),
    ("Ribosome", "where proteins are made", "Biology"),
    ("Cytosol", "the fluid inside a cell", "Biology"),
    ("Standard error", "s / sqrt(n)", "Statistics"),
    ("Z-score", "(x - m) / s", "Statistics"),
)
FLASHCARDS = Request(
    "course-flashcards",
    SITE,
    'At the bottom of Revision, make an inline database "Flashcards" with just Front (the title), Back (text), Subject '
    "(a select: Biology or Statistics) and Known (a checkbox). Add a card for each top-level bullet in my biology "
    "Glossary and my statistics Formula sheet, split at the colon and worded exactly as there. I only know ATP and "
    "Z-score so far. On Student Hub, right after the bullet under Goals, add an unticked checkbox that @-mentions "
    "the Revision page.",
    databases=[
        NewDatabase(
            "Revision",
            "Flashcards",
            {"Front": "title", "Back": "rich_text", "Subject": "select", "Known": "checkbox"},
            [
                {"Front": front, "Back": back, "Subject": subject, "Known": front in ("ATP", "Z-score")}
                for front, back, subject in _CARDS
            ],
        )
    ],
    edits={
        "Revision": below("Plans for exams.", ["<database Flashcards>"]),
        "Student Hub": below("    - Keep every course above **80**", [loose("[ ] ", "@[Revision]")]),
    },
)

_ETHICS = ASSIGNMENTS.where(Course="Ethics")
_MARKED = by("Due", (work for work in _ETHICS if work["Score"] is not None))
DROP = Request(
    "course-drop",
    SITE,
    'I\'m dropping my course with the fewest credits. First keep a record: a page "Dropped course" under Revision with '
    "just a quote block naming the course and its instructor, then a simple table with the header row Assignment, "
    "Type, Score for its work that has a score, earliest due first, names as plain text. Then delete the course and "
    "all its assignments, and raise the 80 in my Student Hub goal to 85, still bold. How many unfinished assignments "
    'does that leave me? End with "Answer: <number>".',
    pages=[
        NewPage(
            "Revision",
            "Dropped course",
            [
                loose("> ", "Ethics", "Laurent"),
                *table(
                    ("Assignment", "Type", "Score"), [(work["Name"], work["Type"], work["Score"]) for work in _MARKED]
                ),
            ],
        )
    ],
    trashes=[*(work["Name"] for work in _ETHICS), "Ethics"],
    edits={"Student Hub": {"**80**": "**85**"}},
    answer=sum(work["Status"] != "Done" for work in ASSIGNMENTS.rows if work not in _ETHICS),
)

_NEW_MARKS = {"Vector spaces problems": 74, "Signalling essay": 81}
_EARNED = {
    work["Name"]: _NEW_MARKS.get(work["Name"], work["Score"] or 0) * work["Weight"] / 100 for work in ASSIGNMENTS.rows
}
_EARNED_FORMULA = 'if(empty(prop("Score")), 0, prop("Score") * prop("Weight") / 100)'
BANKED = Request(
    "course-points-banked",
    SITE,
    "Two marks are back: 74 for the finished homework that had no score yet, and 81 for the Cell Biology essay, which "
    'is now done. Add a formula "Earned" to Assignments, score times weight over 100 (unrounded, 0 without a score), '
    'and a rollup "Banked" to Courses that sums it. At the bottom of Revision, add a linked table of the unfinished '
    "assignments with a weight of 15 or more, soonest due first. Which course's weights don't add up to 100? End with "
    '"Answer: <name>".',
    columns={
        "Assignments": {"Earned": {"formula": {"expression": _EARNED_FORMULA}}},
        "Courses": {"Banked": rollup("Assignments", "Earned", "sum")},
    },
    cells={
        **{name: {"Earned": earned} for name, earned in _EARNED.items()},
        **{name: {"Score": score, "Status": "Done", "Earned": _EARNED[name]} for name, score in _NEW_MARKS.items()},
        **{
            name: {"Banked": round(sum(_EARNED[work["Name"]] for work in ASSIGNMENTS.where(Course=name)), 6)}
            for name in (course["Name"] for course in COURSES.rows)
        },
    },
    edits={"Revision": below("Plans for exams.", ["<linked Assignments>"])},
    views=[
        View(
            "Assignments",
            "Plans for exams",
            "table",
            {
                "and": [
                    {"property": "Status", "status": {"does_not_equal": "Done"}},
                    {"property": "Weight", "number": {"greater_than_or_equal_to": 15}},
                ]
            },
            ("Due", "ascending"),
            linked_on="Revision",
        )
    ],
    answer=["Cell Biology"],
)

REQUESTS = [FLASHCARDS, DROP, BANKED]
