"""A student's hub, with courses, assignments and notes."""

from benchmarks.hard.site import Database, Relation, Site, rollup

COURSES = Database(
    {"Name": "title", "Instructor": "rich_text", "Credits": "number", "Room": "rich_text"},
    """
Statistics | Dr Novak | 4 | B12
Cell Biology | Dr Adeyemi | 5 | Lab 3
Linear Algebra | Dr Novak | 4 | A7
Ethics | Prof Laurent | 2 | C1
""",
    rollups={"Best score": rollup("Assignments", "Score", "max")},
)

ASSIGNMENTS = Database(
    {
        "Name": "title",
        "Course": Relation("Courses", "Assignments"),
        "Type": {"select": ["Homework", "Quiz", "Essay", "Exam"]},
        "Status": "status",
        "Due": "date",
        "Score": "number",
        "Weight": "number",
    },
    """
Sampling problems | Statistics | Homework | Done | 2027-01-22 | 90 | 10
Probability quiz | Statistics | Quiz | Done | 2027-02-05 | 78 | 20
Statistics midterm | Statistics | Exam | Done | 2027-02-19 | 84 | 20
Regression problems | Statistics | Homework | In progress | 2027-03-08 | | 10
Statistics final | Statistics | Exam | Not started | 2027-04-26 | | 40
Microscopy report | Cell Biology | Homework | Done | 2027-01-29 | 95 | 15
Organelles quiz | Cell Biology | Quiz | Done | 2027-02-12 | 69 | 10
Mitosis report | Cell Biology | Homework | Not started | 2027-03-11 | | 15
Signalling essay | Cell Biology | Essay | In progress | 2027-03-04 | | 10
Biology final | Cell Biology | Exam | Not started | 2027-04-21 | | 30
Matrix problems | Linear Algebra | Homework | Done | 2027-01-25 | 80 | 10
Determinants quiz | Linear Algebra | Quiz | Done | 2027-02-08 | 92 | 30
Vector spaces problems | Linear Algebra | Homework | Done | 2027-02-26 | | 10
Eigenvalue problems | Linear Algebra | Homework | Not started | 2027-03-29 | | 10
Basis quiz | Linear Algebra | Quiz | Not started | 2027-03-15 | | 10
Algebra final | Linear Algebra | Exam | Not started | 2027-04-28 | | 30
Trolley essay | Ethics | Essay | Done | 2027-02-01 | 88 | 30
Kant quiz | Ethics | Quiz | Done | 2027-02-15 | 72 | 10
Justice essay | Ethics | Essay | Not started | 2027-03-22 | | 60
""",
)

HOME = """
!🎓 Spring term ends on @[2027-04-30]. {purple_background}
<column_list>
  <column>
    ## Notes
    <page Biology notes>
    <page Statistics notes>
    <page Revision>
  <column>
    ## Goals
    - Keep every course above **80**
    ▸ Needs work
      Checked after each mark. {gray}
<database Courses>
<database Assignments>
"""

BIOLOGY = """
# Membranes
The bilayer is <blue>selectively permeable</>.
## Transport
- Passive needs no ATP
- Active uses pumps, as in @[Organelles quiz]
# Glossary
- **Osmosis**: diffusion of water across a membrane
- **ATP**: the cell's energy carrier
- **Ribosome**: where proteins are made
- **Cytosol**: the fluid inside a cell
# Questions
- Why is the ratio 3:2 in the sodium pump?
"""

STATISTICS = """
## Distributions
The normal curve is set by its **mean** and **variance**.
TODO: redo the [z-table drill](https://example.com/z)
## Formula sheet
!📌 Allowed in @[Statistics final]. {yellow_background}
- Standard error: `s / sqrt(n)`
  - Shrinks as the sample grows
- Z-score: `(x - m) / s`
## Regression
▸ Assumptions
  - Residuals are independent
  TODO: ask about leverage
~~Correlation proves cause~~
"""

SITE = Site(
    "Student Hub",
    (),
    {"Student Hub": HOME, "Biology notes": BIOLOGY, "Statistics notes": STATISTICS, "Revision": "Plans for exams."},
    {"Courses": COURSES, "Assignments": ASSIGNMENTS},
)
