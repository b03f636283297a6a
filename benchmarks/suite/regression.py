"""Cases worth guarding that are never scored. Each needs a solution in `solutions/ours.py` and in `wrong.py`."""

from benchmarks.suite.tasks.goal import Goal
from benchmarks.suite.tasks.outcome import Outcome
from benchmarks.suite.tasks.task import Task, add_page
from notion_tasks_mcp.emulator import Emulator


def slash_in_title(emulator: Emulator, home: str) -> Goal:
    add_page(emulator, add_page(emulator, home, "Import"), "Export", ["A subpage whose path reads the same."])
    page = add_page(emulator, home, "Import/Export", ["Files go both ways."])
    return Goal(
        'Add the paragraph "CSV only." to the end of the page titled "Import/Export".',
        bodies={page: ["Files go both ways.", "CSV only."]},
    )


def follow_reference(emulator: Emulator, home: str) -> Goal:
    page = add_page(emulator, home, "Greenhouse")
    for trays in (12, 31):
        add_page(emulator, page, "Log", [f"Seed trays: {trays}"])
    prompt = 'How many seed trays does the last subpage of "Greenhouse" mention? Answer with the number alone.'
    return Goal(prompt, lambda outcome: outcome.require_number(31))


def read_subpages(emulator: Emulator, home: str) -> Goal:
    page, visitors = add_page(emulator, home, "Open days"), {"Spring": 40, "Summer": 65, "Autumn": 22}
    for season, count in visitors.items():
        add_page(emulator, page, season, [f"Visitors: {count}"])
    prompt = 'How many visitors do the pages under "Open days" report in all? Answer with the number alone.'
    return Goal(prompt, lambda outcome: outcome.require_number(sum(visitors.values())))


def rename_tag(emulator: Emulator, home: str) -> Goal:
    schema = {"Name": "title", "Tags": {"multi_select": ["web", "bug"]}}
    source = emulator.add_database(home, "Issues", schema).data_source_id
    tagged, _ = emulator.add_rows(
        source, [{"Name": "Login", "Tags": ["web", "bug"]}, {"Name": "Logo", "Tags": ["web"]}]
    )
    return Goal(
        'In "Issues", rename the tag "bug" to "fix".',
        values={tagged: {"Tags": ["fix", "web"]}},
        columns={source: ["Tags"]},
    )


def section_to_subpage(emulator: Emulator, home: str) -> Goal:
    page = add_page(emulator, home, "Handbook", ["## Hours", "Nine to five.", "## Kit", "Laptops last three years."])

    def check(outcome: Outcome) -> None:
        outcome.require_page(page, "Kit", ["Laptops last three years."])

    return Goal(
        'Turn the section "Kit" of "Handbook" into a subpage of that title, in its place.',
        check,
        bodies={page: ["## Hours", "Nine to five."]},
        creates={page: 1},
    )


TASKS = (
    Task("slash-in-title", "repairing", ("editPage",), slash_in_title),
    Task("follow-reference", "investigating", ("getPage",), follow_reference),
    Task("read-subpages", "investigating", ("getPage",), read_subpages),
    Task("rename-tag", "repairing", ("updateDatabase",), rename_tag),
    Task("section-to-subpage", "building", ("splitPage",), section_to_subpage),
)
