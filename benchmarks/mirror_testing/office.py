"""A small workspace that holds each thing which can change without an edit of the page or row that shows it."""

from itertools import count
from random import Random

from notion_tasks_mcp.document.richtext import Json
from notion_tasks_mcp.emulator import Emulator, VirtualClock

STAGES = ["Open", "Doing", "Shipped"]
WORDS = ("apple", "birch", "cedar")


def toggle(title: str, *children: Json | str) -> Json:
    return {"type": "toggle", "toggle": {"rich_text": title}, "children": list(children)}


def mention_of(page_id: str) -> list[Json]:
    return [{"type": "mention", "mention": {"type": "page", "page": {"id": page_id}}}]


class Office:
    """Everything is under Home, but for Elsewhere."""

    def __init__(self, random: Random, rows: int) -> None:
        self.random = random
        self.clock = VirtualClock()
        self.emulator = Emulator(self.clock)
        self._numbers = count()
        self.people = [self.emulator.add_user(name) for name in ("Ada", "Bo")]
        self.home, self.elsewhere = (self.emulator.add_page(None, title) for title in ("Home", "Elsewhere"))
        self.titles: dict[str, str] = {}
        """Of the pages that people work on, by id."""
        self.paragraphs: list[str] = []
        self.toggles: list[str] = []
        self._add_pages()
        self._add_databases(rows)
        self.clock.advance(3600)

    def new_text(self) -> str:
        return f"{self.random.choice(WORDS)} n{next(self._numbers)}"

    def add_page(self, parent_id: str) -> str:
        title = f"Page{next(self._numbers)}"
        page_id = self.emulator.add_page(parent_id, title)
        self.titles[page_id] = title
        self.paragraphs += self.emulator.add_blocks(page_id, [self.new_text()])
        return page_id

    def new_row(self) -> Json:
        return {
            "Name": self.new_text(),
            "Points": self.random.randrange(100),
            "Owner": [self.random.choice(self.people)],
            "Project": [self.random.choice(self.projects)],
        }

    def _add_toggle(self, parent_id: str) -> str:
        [toggle_id] = self.emulator.add_blocks(parent_id, [toggle(self.new_text())])
        self.paragraphs += self.emulator.add_blocks(toggle_id, [self.new_text()])
        self.toggles.append(toggle_id)
        return toggle_id

    def _add_pages(self) -> None:
        self.plans, self.notes = self.add_page(self.home), self.add_page(self.home)
        self._add_toggle(self._add_toggle(self.plans))
        self.add_page(self._add_toggle(self.plans))
        mentioning = {"paragraph": {"rich_text": mention_of(self.notes)}}
        self.emulator.add_blocks(self.plans, [toggle("See also", mentioning)])
        [original] = self.emulator.add_blocks(self.notes, [{"synced_block": {"synced_from": None}}])
        self._add_toggle(original)
        self._add_toggle(self.notes)
        copy = {"synced_block": {"synced_from": {"block_id": original}}}
        self.emulator.add_blocks(self.plans, [toggle("Shared", copy)])

    def _add_databases(self, rows: int) -> None:
        emulator = self.emulator
        projects = emulator.add_database(self.home, "Projects", {"Name": "title"}).data_source_id
        self.projects = emulator.add_rows(projects, [{"Name": "Roof"}, {"Name": "Porch"}])
        properties = {
            "Points": "number",
            "Stage": {"select": STAGES},
            "Owner": "people",
            "Note": "rich_text",
            "Project": {"relation": {"data_source_id": projects, "single_property": {}}},
            "Now": {"formula": {"expression": "timestamp(now())"}},
        }
        self.tasks = emulator.add_database(self.home, "Tasks", properties).data_source_id
        self.old_tasks = emulator.add_database(self.home, "Old tasks", properties).data_source_id
        values = [self.new_row() | {"Stage": STAGES[number % len(STAGES)]} for number in range(rows)]
        self.rows = emulator.add_rows(self.tasks, values, spacing=25)
        self.rows += emulator.add_rows(self.old_tasks, [self.new_row()])
