"""Questions about a wiki whose titles do not tell where the answer is."""

from benchmarks.suite.tasks.goal import Goal
from benchmarks.suite.tasks.investigating import asking_number
from benchmarks.suite.tasks.task import Task, add_page
from notion_tasks_mcp.emulator import Emulator

_GARDENS = ("Riverside", "Hilltop", "Old Mill", "Station Road")
_MEETINGS = 9


def _add_wiki(emulator: Emulator, home: str, extras: dict[str, str]) -> None:
    """`extras` has one more line for the pages of these titles."""
    wiki = add_page(emulator, home, "Garden wiki")
    for garden in _GARDENS:
        section = add_page(emulator, wiki, garden)
        for number in range(1, _MEETINGS + 1):
            title = f"{garden} meeting {number}"
            body = [
                "## Updates",
                f"We had {number + 8} volunteers and finished the watering rota.",
                "## Decisions",
                f"- Bed {number} is to be weeded before the next meeting.",
                "[x] Send the minutes",
            ]
            add_page(emulator, section, title, [*body, extras[title]] if title in extras else body)


def find_decision(emulator: Emulator, home: str) -> Goal:
    extras = {
        "Hilltop meeting 2": "- The compost bins need new lids.",
        "Old Mill meeting 6": "- We agreed to order 35 bags of compost for the spring.",
        "Riverside meeting 8": "- We agreed to order 12 trays of seedlings.",
    }
    _add_wiki(emulator, home, extras)
    return asking_number('Somewhere in "Garden wiki" we decided how many bags of compost to order. How many?', 35)


TASKS = (Task("find-decision", "searching", ("search",), find_decision),)
