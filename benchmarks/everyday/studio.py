"""Seeds the studio's workspace, in which every request is made."""

from collections.abc import Callable

from benchmarks.everyday import content
from benchmarks.suite import Stage, Task
from benchmarks.suite.tasks.goal import Goal
from benchmarks.suite.tasks.notation import Json, to_blocks
from benchmarks.suite.tasks.task import add_page
from notion_tasks_mcp.emulator import Emulator


class Studio:
    """`studio[name]` is the id of a page or row by its title, or of a person by first name."""

    def __init__(self, emulator: Emulator, home: str) -> None:
        self.emulator = emulator
        self._ids: dict[str, str] = {}
        for person in content.PEOPLE:
            first = person.split()[0]
            self._ids[first] = emulator.add_user(person, f"{first.lower()}@larkspur.example")
        for (parent, title), body in content.PAGES.items():
            self._ids[title] = add_page(emulator, self[parent] if parent else home, title, body)
        self.clients = emulator.add_database(home, "Clients", _CLIENT_COLUMNS)
        self._add_rows(self.clients.data_source_id, content.CLIENTS)
        relation = {"relation": {"data_source_id": self.clients.data_source_id, "single_property": {}}}
        self.tasks = emulator.add_database(home, "Tasks", _TASK_COLUMNS | {"Client": relation})
        self._add_rows(self.tasks.data_source_id, [self._linked(task) for task in content.TASKS])
        for title, body in content.TASK_NOTES.items():
            emulator.add_blocks(self[title], to_blocks(body))

    def __getitem__(self, name: str) -> str:
        return self._ids[name]

    def ids(self, *names: str) -> list[str]:
        return sorted(self[name] for name in names)

    def url(self, title: str) -> str:
        return f"https://www.notion.so/larkspur/{title.replace(' ', '-')}-{self[title].replace('-', '')}"

    def comment(self, title: str, line: int, person: str, text: str) -> str:
        """Gives the id of the block that the comment is on."""
        block = str(self.emulator.tree(self[title])[line]["id"])
        self.emulator.add_comment(block, text, user=self[person])
        return block

    def _linked(self, task: Json) -> Json:
        return task | {"Owners": self.ids(*task["Owners"]), "Client": task["Client"] and self[task["Client"]]}

    def _add_rows(self, source_id: str, rows: list[Json]) -> None:
        self._ids.update(zip((row["Name"] for row in rows), self.emulator.add_rows(source_id, rows), strict=True))


def request(stage: Stage, ask: Callable[[Studio], Goal]) -> Task:
    """No action is the intended one: the person does not mind how it is done."""
    return Task(ask.__name__.replace("_", "-"), stage, (), lambda emulator, home: ask(Studio(emulator, home)))


_CLIENT_COLUMNS: Json = {
    "Name": "title",
    "Stage": {"select": ["Lead", "Active", "Former"]},
    "Contact": "rich_text",
    "Email": "email",
    "Monthly fee": "number",
    "Notes": "rich_text",
}
_TASK_COLUMNS: Json = {
    "Name": "title",
    "Status": {"select": content.STATUSES},
    "Owners": "people",
    "Tags": {"multi_select": content.TAGS},
    "Priority": {"select": content.PRIORITIES},
    "Due": "date",
    "Completed": "date",
    "Hours": "number",
    "Old ref": "rich_text",
}
