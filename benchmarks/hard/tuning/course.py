"""Requests in the student's hub."""

from benchmarks.hard.matching import loose, table
from benchmarks.hard.request import NewPage, Request, options
from benchmarks.hard.site import by
from benchmarks.hard.sites.course import ASSIGNMENTS, BIOLOGY, COURSES, SITE


def _letter(score: int | None) -> str | None:
    return None if score is None else "A" if score >= 90 else "B" if score >= 80 else "C" if score >= 70 else "D"


GRADES = Request(
    "course-letter-grades",
    SITE,
    'Add a "Grade" select to Assignments with the options A (green), B (blue), C (yellow) and D (red), and fill it '
    "in for everything that has a score: A from 90, B from 80, C from 70, otherwise D. What's my plain average score "
    'across the marked work in Dr Novak\'s courses, to one decimal? End with "Answer: <number>".',
    columns={"Assignments": {"Grade": options("select", A="green", B="blue", C="yellow", D="red")}},
    cells={work["Name"]: {"Grade": _letter(work["Score"])} for work in ASSIGNMENTS.rows},
    answer=84.8,
)

_EXAMS = [exam for exam in ASSIGNMENTS.where(Type="Exam") if exam["Status"] != "Done"]
REVISION = Request(
    "course-revision-pages",
    SITE,
    'For each exam I haven\'t done yet, make a page under Revision titled like "Biology final plan". It should have '
    "just a 📅 callout with the exam date as a date mention and the course's room, then an unticked checkbox naming "
    "each finished assignment of that course, oldest due date first. Mark those exams as In progress.",
    pages=[
        NewPage(
            "Revision",
            f"{exam['Name']} plan",
            [
                loose("!📅 ", f"@[{exam['Due']}]", COURSES.row(exam["Course"][0])["Room"]),
                *(
                    loose("[ ] ", work["Name"])
                    for work in by("Due", ASSIGNMENTS.where(Course=exam["Course"][0], Status="Done"))
                ),
            ],
        )
        for exam in _EXAMS
    ],
    cells={exam["Name"]: {"Status": "In progress"} for exam in _EXAMS},
)

_TERMS = BIOLOGY[BIOLOGY.index("- **Osmosis") : BIOLOGY.index("\n# Questions")]
GLOSSARY = Request(
    "course-glossary",
    SITE,
    "In my Biology notes, replace the glossary bullets with a simple table with the header row Term, Meaning, sorted "
    "A to Z, terms still bold. Make every heading on the page one size smaller, and turn the bullet under Questions "
    "into an unticked checkbox.",
    edits={
        "Biology notes": {
            _TERMS: "\n".join(table(("Term", "Meaning"), sorted(line[2:].split(": ") for line in _TERMS.split("\n")))),
            **{f"# {name}": f"## {name}" for name in ("Membranes", "Transport", "Glossary", "Questions")},
            "- Why": "[ ] Why",
        }
    },
)

REQUESTS = [GRADES, REVISION, GLOSSARY]
