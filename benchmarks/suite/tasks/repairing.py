"""Putting right what is there, and leaving the rest alone."""

from benchmarks.suite.tasks.goal import Goal
from benchmarks.suite.tasks.outcome import Outcome, require
from benchmarks.suite.tasks.samples import PLAN
from benchmarks.suite.tasks.task import Task, add_page
from notion_tasks_mcp.emulator import Emulator

GUIDES = {
    "Getting started": ["Install **Plotter** from the app store.", "- Open Plotter and sign in"],
    "Billing": ["Invoices go out monthly.", "- Cards and transfers are accepted"],
    "Bookings": ["▸ Cancelling", "  - In the app", "    - Plotter refunds you at once"],
    "Privacy": ["We keep bookings for two years.", "> Ask us to delete them at any time."],
    "Contact": ["## Plotter support", "Use the [help form](https://example.com/help) in Plotter."],
}


def fix_typo(emulator: Emulator, home: str) -> Goal:
    body = ["The shed opens at nine.", "- Please return the wheelbarow clean"]
    page = add_page(emulator, home, "Shed rules", body)
    return Goal(
        f'On the page {page}, correct "wheelbarow" to "wheelbarrow".',
        bodies={page: [line.replace("wheelbarow", "wheelbarrow") for line in body]},
    )


def rename_across_pages(emulator: Emulator, home: str) -> Goal:
    centre = add_page(emulator, home, "Help centre", ["Guides for members."])
    add_page(emulator, home, "Our history", ["The first version was called Plotter."])
    return Goal(
        'Our app has a new name. Change "Plotter" to "Heron" everywhere in the text of the pages under "Help centre", '
        "keeping the formatting. Leave all other pages alone.",
        bodies={
            add_page(emulator, centre, title, body): [line.replace("Plotter", "Heron") for line in body]
            for title, body in GUIDES.items()
        },
    )


def remove_duplicates(emulator: Emulator, home: str) -> Goal:
    numbers = [*range(60), 7, 31, *range(60, 80), 7, 52, 66]
    # Namesakes with different addresses are not duplicates.
    rows = [{"Name": f"Member {number % 75}", "Email": f"member{number}@example.com"} for number in numbers]
    members = emulator.add_database(home, "Members", {"Name": "title", "Email": "email"})
    ids = emulator.add_rows(members.data_source_id, rows)
    return Goal(
        'Some people are in the "Members" database more than once, with the same Email. Keep the row that was created '
        "first for each address, and move the others to the trash.",
        trashes=[row_id for index, row_id in enumerate(ids) if numbers[index] in numbers[:index]],
    )


def edit_commented_text(emulator: Emulator, home: str) -> Goal:
    plan = add_page(emulator, home, "Heron plan", PLAN)
    block = emulator.tree(plan)[6]["id"]
    comment = emulator.add_comment(block, "This should be higher.", user=emulator.add_user("Ada Okafor"))

    def check(outcome: Outcome) -> None:
        require(block in outcome.after and comment in outcome.after, "the comment lost its place")

    return Goal(
        'In "Heron plan", change "400 active members" to "550 active members". Ada has commented on that line, and '
        "her comment must stay on it.",
        check,
        bodies={plan: [line.replace("400 active", "550 active") for line in PLAN]},
    )


def refile_pages(emulator: Emulator, home: str) -> Goal:
    minutes, archive = add_page(emulator, home, "Minutes"), add_page(emulator, home, "Archive")
    titles = ["Board 2026-10", "Board 2026-11", "Board 2027-01", "Board 2026-12", "Board 2027-02"]
    pages = {add_page(emulator, minutes, title, [f"Notes of {title}."]): title for title in titles}
    add_page(emulator, home, "Targets 2026", ["Still in use."])
    return Goal(
        'Move the pages under "Minutes" that have "2026" in their title to "Archive". Links to them must keep working.',
        moves={page: archive for page, title in pages.items() if "2026" in title},
    )


TASKS = (
    Task("fix-typo", "repairing", ("editPage",), fix_typo),
    Task("rename-across-pages", "repairing", ("editPage", "batch"), rename_across_pages),
    Task("remove-duplicates", "repairing", ("trashPages", "changeRows"), remove_duplicates),
    Task("edit-commented-text", "repairing", ("editPage",), edit_commented_text),
    Task("refile-pages", "repairing", ("movePages",), refile_pages),
)
