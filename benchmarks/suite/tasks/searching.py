"""Questions about a wiki whose titles do not tell where the answer is."""

from benchmarks.suite.tasks.goal import Goal
from benchmarks.suite.tasks.investigating import asking_names, asking_number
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


def find_backlinks(emulator: Emulator, home: str) -> Goal:
    guide, rota = (add_page(emulator, home, title, ["Ask Priya."]) for title in ("Compost guide", "Watering rota"))
    guide_url, rota_url = (f"https://www.notion.so/{page.replace('-', '')}" for page in (guide, rota))
    extras = {
        "Riverside meeting 3": f"- New members should read [the Compost guide]({guide_url}).",
        "Hilltop meeting 7": f"- Turn the heap as [these notes]({guide_url}) say.",
        "Old Mill meeting 1": "- Someone should update the Compost guide.",
        "Old Mill meeting 4": f"- Sign up on [the rota]({rota_url}).",
    }
    _add_wiki(emulator, home, extras)
    mention = {"paragraph": {"rich_text": [{"mention": {"page": {"id": guide}}}]}}
    toggle = {"toggle": {"rich_text": "Reading"}, "children": [mention]}
    emulator.add_blocks(emulator.id_of("Station Road meeting 5"), [toggle])
    return asking_names(
        'Which pages link to "Compost guide"? Count mentions, but not its name in plain text or its parent page.',
        "their titles, separated by commas",
        ["Riverside meeting 3", "Hilltop meeting 7", "Station Road meeting 5"],
    )


TASKS = (
    Task("find-decision", "searching", ("search",), find_decision),
    Task("find-backlinks", "searching", ("queryDatabase",), find_backlinks),
)
