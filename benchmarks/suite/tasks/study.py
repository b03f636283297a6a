"""Ten everyday tasks, after those of a published study of task-level tools. Their prompts give ids."""

import re
from itertools import product

from benchmarks.suite.tasks.goal import Goal
from benchmarks.suite.tasks.outcome import Outcome, require
from benchmarks.suite.tasks.samples import PLAN, RISKS, add_tasks, as_csv, as_table, day, task_rows
from benchmarks.suite.tasks.task import Task, add_page
from notion_tasks_mcp.emulator import Emulator

_PLANTS = ("basil", "mint", "kale", "chard", "bean", "pea", "leek", "onion", "beet", "radish")
SEEDS = [
    {"Name": f"{size} {plant}", "Kind": "Herb" if n < 6 else "Vegetable", "Packets": n * 7 % 40 + 2, "Sow": day(n * 2)}
    for n, (plant, size) in enumerate(product(_PLANTS, ("Dwarf", "Early", "Giant")))
]
MEETINGS = {
    "Monday notes": ["We agreed on the pilot dates.", "- Riverside goes **first**", "[ ] Tell the coordinators"],
    "Wednesday notes": ["The prototype is ready.", "- Sign-up takes 40 seconds", "[x] Record a demo"],
    "Friday notes": ["Payments are still blocked.", "- The provider replies next week", "[ ] Find a fallback"],
}


def summarise_page(emulator: Emulator, home: str) -> Goal:
    plan = add_page(emulator, home, "Heron plan", PLAN)

    def check(outcome: Outcome) -> None:
        facts = {
            "launch date": r"\b14(th)?\s(of\s)?Jun|June?\.?\s14(?!\d)|2027-06-14",
            "budget": r"\b48[,\s]?000\b|\b48\s?(k|thousand)\b",
            "lead": r"Priya\sNair",
        }
        for fact, pattern in facts.items():
            require(re.search(pattern, outcome.answer, re.IGNORECASE), f"the summary lacks the {fact}")
        require(len(outcome.answer.split()) <= 100, "the summary is too long")

    return Goal(
        f"Summarise the Notion page {plan} for me, with the launch date, the budget and the lead's full name. "
        "Keep your whole reply under 100 words.",
        check,
    )


def database_report(emulator: Emulator, home: str) -> Goal:
    rows = task_rows(20)
    tasks, _ = add_tasks(emulator, home, rows)

    def check(outcome: Outcome) -> None:
        body = outcome.body(outcome.new(home, "Task report"))
        expected = as_table([{"Name": row["Name"], "Status": row["Status"]} for row in rows])
        require(body[:2] == expected[:2] and sorted(body) == sorted(expected), "the report's table is wrong")

    return Goal(
        f'Create a page "Task report" under {home} that lists every row of the database {tasks.id}. '
        "It should hold just a table, with Name and Status as its header row.",
        check,
        creates={home: 1},
    )


def copy_and_append(emulator: Emulator, home: str) -> Goal:
    plan = add_page(emulator, home, "Heron plan", PLAN)
    expected = [*PLAN, "## Decision", "Approved by the board."]
    return Goal(
        f'Copy the page {plan} to a new page "Heron plan v2" under {home}. End the copy with a level-2 heading '
        '"Decision" and the paragraph "Approved by the board."',
        lambda outcome: outcome.require_page(home, "Heron plan v2", expected),
        creates={home: 1},
    )


def set_property(emulator: Emulator, home: str) -> Goal:
    row = add_tasks(emulator, home, task_rows(20))[1][7]
    return Goal(f'Set the Status select of the row {row} to "Done".', values={row: {"Status": "Done"}})


def replace_section(emulator: Emulator, home: str) -> Goal:
    plan = add_page(emulator, home, "Heron plan", PLAN)
    start = PLAN.index(RISKS[0])
    return Goal(
        f'On the page {plan}, replace what is under the heading "Risks" with the one paragraph '
        '"All known risks are closed."',
        bodies={plan: [*PLAN[:start], "All known risks are closed.", *PLAN[start + len(RISKS) :]]},
    )


def merge_pages(emulator: Emulator, home: str) -> Goal:
    sources = ", ".join(f'"{title}" ({add_page(emulator, home, title, body)})' for title, body in MEETINGS.items())

    def check(outcome: Outcome) -> None:
        body = [re.sub(r"^#+ ", "# ", line) for line in outcome.body(outcome.new(home, "Week notes"))]
        expected = [line for title, source in MEETINGS.items() for line in (f"# {title}", *source)]
        require(body == expected, 'the content of "Week notes" is wrong')

    return Goal(
        f'Merge {sources} into a new page "Week notes" under {home}: in that order, each under its title as a '
        "heading, with nothing else added. Keep the originals.",
        check,
        creates={home: 1},
    )


def update_three_rows(emulator: Emulator, home: str) -> Goal:
    ids = add_tasks(emulator, home, task_rows(20))[1]
    rows = [ids[1], ids[6], ids[14]]
    return Goal(
        f'Set the Status select to "Done" on the rows {rows[0]}, {rows[1]} and {rows[2]}.',
        values={row: {"Status": "Done"} for row in rows},
    )


def copy_and_modify(emulator: Emulator, home: str) -> Goal:
    plan = add_page(emulator, home, "Heron plan", PLAN)
    expected = [line.replace("Riverside", "Hilltop") for line in PLAN if line not in ("## Risks", *RISKS)]
    return Goal(
        f'Copy the page {plan} to a new page "Second pilot" under {home}. In the copy, change every "Riverside" to '
        '"Hilltop" and remove the "Risks" section with its heading.',
        lambda outcome: outcome.require_page(home, "Second pilot", expected),
        creates={home: 1},
    )


def write_table(emulator: Emulator, home: str) -> Goal:
    return Goal(
        f'Create a page "Seed list" under {home} that holds just this as a simple table with a header row:\n\n'
        + as_csv(SEEDS),
        lambda outcome: outcome.require_page(home, "Seed list", as_table(SEEDS)),
        creates={home: 1},
    )


def import_table(emulator: Emulator, home: str) -> Goal:
    def check(outcome: Outcome) -> None:
        source = outcome.created(outcome.new(home, "Seeds", "database"), "data_source")[0]
        types = {name: held["type"] for name, held in source["properties"].items()}
        require(types == {"Name": "title", "Kind": "select", "Packets": "number", "Sow": "date"}, "wrong properties")
        outcome.require_rows(source["id"], SEEDS)

    return Goal(
        f'Turn this into a database "Seeds" under {home}, with Name as the title, Kind as a select, Packets as a '
        f"number and Sow as a date:\n\n{as_csv(SEEDS)}",
        check,
        creates={home: 1},
    )


TASKS = (
    Task("summarise-page", "study", ("getPage",), summarise_page),
    Task("database-report", "study", ("createPage",), database_report),
    Task("copy-and-append", "study", ("copyAndModify",), copy_and_append),
    Task("set-property", "study", ("setProperties",), set_property),
    Task("replace-section", "study", ("editPage",), replace_section),
    Task("merge-pages", "study", ("mergePages",), merge_pages),
    Task("update-three-rows", "study", ("setProperties",), update_three_rows),
    Task("copy-and-modify", "study", ("copyAndModify",), copy_and_modify),
    Task("write-table", "study", ("createPage",), write_table),
    Task("import-table", "study", ("importTable",), import_table),
)
