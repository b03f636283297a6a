"""Work that starts from the user's own files."""

from benchmarks.suite.tasks.goal import Goal
from benchmarks.suite.tasks.outcome import Outcome, require
from benchmarks.suite.tasks.task import Task, add_page
from notion_tasks_mcp.emulator import Emulator

_MANUAL = {
    "manual/index.md": "# Shed manual\n\nStart with [the tools](tools.md).\n",
    "manual/tools.md": "# Tools\n\n- Clean each spade\n- Oil the shears\n",
    "manual/water/index.md": "# Water\n\nThe tap is by the gate.\n",
    "manual/water/hoses.md": "# Hoses\n\n## Winter\n\nDrain them before the frost.\n",
}


def import_folder(emulator: Emulator, home: str) -> Goal:
    guides = add_page(emulator, home, "Guides")

    def check(outcome: Outcome) -> None:
        manual = outcome.new(guides, "Shed manual")
        tools = outcome.require_page(manual, "Tools", ["- Clean each spade", "- Oil the shears"])
        water = outcome.require_page(manual, "Water", ["The tap is by the gate."])
        outcome.require_page(water, "Hoses", ["## Winter", "Drain them before the frost."])
        line = "".join(outcome.body(manual))
        require(line.startswith("Start with [the tools]("), 'the content of "Shed manual" is wrong')
        require(tools.replace("-", "") in line.replace("-", ""), "the link does not lead to the new page")

    return Goal(
        'Bring my folder "manual" into Notion under "Guides": a page for each file, titled by its first heading, '
        "nested as the folders are, with working links between them.",
        check,
        creates={guides: 1},
        files=_MANUAL,
    )


def update_from_file(emulator: Emulator, home: str) -> Goal:
    body = ["The shed opens at nine.", "## Borrowing", "- Sign the book", "- Return tools clean"]
    page = add_page(emulator, home, "Shed rules", body)
    return Goal(
        'I have revised "rules.md". Make the page "Shed rules" say what that file says.',
        bodies={page: ["The shed opens at eight.", *body[1:], "- Lock the door"]},
        files={
            "rules.md": "The shed opens at eight.\n\n## Borrowing\n\n"
            "- Sign the book\n- Return tools clean\n- Lock the door\n"
        },
    )


TASKS = (
    Task("import-folder", "folders", ("importPages", "sync"), import_folder),
    Task("update-from-file", "folders", ("editPage",), update_from_file),
)
