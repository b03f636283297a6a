"""Making pages and rows."""

from benchmarks.suite.tasks.goal import Goal
from benchmarks.suite.tasks.notation import Json, lines
from benchmarks.suite.tasks.outcome import Outcome, require
from benchmarks.suite.tasks.samples import add_tasks, as_csv, as_table, task_rows
from benchmarks.suite.tasks.task import Task, add_page
from notion_tasks_mcp.emulator import Emulator

BRIEF = lines("""
💡 Shared with {{client}}. Keep it free of internal notes.
## Scope
We will redesign the garden of **{{client}}** in two phases.
- Survey
  - Soil samples
  - Sun map
- Planting
▸ Terms
  {{client}} pays half in advance.
""")
CHECKLIST = ["[ ] Send the contract to {{client}}", "[ ] Book the survey"]
CHAPTERS = {
    "Holidays": ["Everyone has **28 days** a year.", "- Ask two weeks ahead", "  - Longer in summer"],
    "Expenses": ["Keep every receipt.", "1. Photograph it", "1. File it in the `expenses` folder"],
    "Equipment": ["▸ Laptops", "  Replaced every four years.", "> Report a loss on the same day."],
}


def create_note(emulator: Emulator, home: str) -> Goal:
    return Goal(
        f'Create a page "Shopping" under {home} with just two bullets: "Twine" and "Compost".',
        lambda outcome: outcome.require_page(home, "Shopping", ["- Twine", "- Compost"]),
        creates={home: 1},
    )


def fill_template(emulator: Emulator, home: str) -> Goal:
    add_page(emulator, add_page(emulator, home, "Brief template", BRIEF), "Checklist", CHECKLIST)
    clients = add_page(emulator, home, "Clients")

    def filled(outline: list[str]) -> list[str]:
        return [line.replace("{{client}}", "Fernhill School") for line in outline]

    def check(outcome: Outcome) -> None:
        brief = outcome.require_page(clients, "Fernhill brief", filled(BRIEF))
        outcome.require_page(brief, "Checklist", filled(CHECKLIST))
        require(len(outcome.created(brief)) == 1, "the copy has too many subpages")

    return Goal(
        'Copy "Brief template", with its subpage, to a new page "Fernhill brief" under "Clients". Everywhere in the '
        'copy and its subpage, fill in {{client}} with "Fernhill School".',
        check,
        creates={clients: 1},
    )


def joined_report(emulator: Emulator, home: str) -> Goal:
    leads = {"Heron": "Priya", "Otter": "Tom", "Wren": "Priya", "Badger": "Ines", "Finch": "Tom", "Newt": "Yuki"}
    projects = emulator.add_database(home, "Projects", {"Name": "title", "Lead": "rich_text"}).data_source_id
    project_ids = emulator.add_rows(projects, [{"Name": name, "Lead": lead} for name, lead in leads.items()])
    relation = {"relation": {"data_source_id": projects, "single_property": {}}}
    schema = {"Name": "title", "Project": relation, "Hours": "number", "Billed": "checkbox"}
    entries: list[Json] = [
        {"Name": f"Entry {n}", "Project": project_ids[n * 5 % 17 % 6], "Hours": n % 7 + 1, "Billed": n % 5 > 1}
        for n in range(300)
    ]
    emulator.add_rows(emulator.add_database(home, "Time log", schema).data_source_id, entries)
    lead_of = dict(zip(project_ids, leads.values(), strict=True))
    totals = [
        {"Lead": lead, "Hours": sum(e["Hours"] for e in entries if lead_of[e["Project"]] == lead and not e["Billed"])}
        for lead in sorted(set(leads.values()))
    ]
    return Goal(
        'Each entry in the "Time log" database has Hours, a Billed checkbox and a Project from the "Projects" '
        'database, and each project has a Lead. Create a page "Unbilled hours" under "Larkspur" that holds just a '
        "table with the header row Lead, Hours: each lead's total of unbilled hours as a plain whole number, leads in "
        "alphabetical order, with no total row.",
        lambda outcome: outcome.require_page(home, "Unbilled hours", as_table(totals)),
        creates={home: 1},
    )


def upsert_rows(emulator: Emulator, home: str) -> Goal:
    rows = task_rows(40)
    tasks, ids = add_tasks(emulator, home, rows[:34])
    estimates = {n: {"Name": rows[n]["Name"], "Estimate": 20 + n} for n in (3, 36, 11, 12, 38, 25, 39, 30)}
    return Goal(
        'Here are new estimates for the "Tasks" database. Update the Estimate of the tasks that exist, and add the '
        f"others with just these two values:\n\n{as_csv(list(estimates.values()))}",
        lambda outcome: outcome.require_rows(tasks.data_source_id, [estimates[n] for n in (36, 38, 39)]),
        values={ids[n]: row for n, row in estimates.items() if n < len(ids)},
        creates={tasks.data_source_id: 3},
    )


def split_page(emulator: Emulator, home: str) -> Goal:
    introduction = ["How we work, in brief."]
    sections = [line for title, body in CHAPTERS.items() for line in (f"## {title}", *body)]
    handbook = add_page(emulator, home, "Handbook", [*introduction, *sections])
    return Goal(
        'Split "Handbook" into subpages, one for each section. The heading becomes the title of the subpage, and what '
        "is under it the content. Only the introduction and the subpages should remain on the page itself.",
        lambda outcome: [outcome.require_page(handbook, title, body) for title, body in CHAPTERS.items()],
        bodies={handbook: introduction},
        creates={handbook: len(CHAPTERS)},
    )


def add_property(emulator: Emulator, home: str) -> Goal:
    rows = task_rows(40)
    tasks, ids = add_tasks(emulator, home, rows)
    return Goal(
        'Add a checkbox property "Large" to the "Tasks" database, and tick it wherever the Estimate is 11 or more.',
        values={row_id: {"Large": row["Estimate"] >= 11} for row_id, row in zip(ids, rows, strict=True)},
        columns={tasks.data_source_id: ["Large"]},
    )


TASKS = (
    Task("create-note", "building", ("createPage",), create_note),
    Task("fill-template", "building", ("copyAndModify",), fill_template),
    Task("joined-report", "building", ("createPage",), joined_report),
    Task("upsert-rows", "building", ("addRows",), upsert_rows),
    Task("split-page", "building", ("splitPage",), split_page),
    Task("add-property", "building", ("updateDatabase", "batch"), add_property),
)
