"""Each hard task can be done through the raw API, and fails if any part is left out or anything else is changed."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from difflib import SequenceMatcher
from typing import Any

import pytest

from benchmarks.hard import more_tuning, tuning, unseen
from benchmarks.hard.matching import GAP, LOOSE, edited, loose, matches, table_row
from benchmarks.hard.outline import Node, line_of, read, to_block, to_nodes
from benchmarks.hard.request import Request, View
from benchmarks.hard.tasks import RequestGoal, to_task
from benchmarks.hard.workspace import Workspace
from benchmarks.suite.tasks.notation import Json
from benchmarks.suite.tasks.task import Attempt
from notion_tasks_mcp.emulator import Emulator, VirtualClock


class Reference:
    """Brings about what a request describes, with nothing but API requests."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.ids = workspace.ids
        self.send = workspace.emulator.request

    def solve(self, wish: Request) -> str:
        for name, columns in wish.columns.items():
            self.send("PATCH", f"data_sources/{self.workspace.sources[name]}", {"properties": columns})
        for key, values in wish.cells.items():
            held = self.send("GET", f"pages/{self.ids[key]}")["properties"]
            self.send("PATCH", f"pages/{self.ids[key]}", {"properties": self.properties(held, values)})
        for key, to in wish.moves.items():
            self.send("POST", f"pages/{self.ids[key]}/move", {"parent": {"page_id": self.ids[to]}})
        for key in wish.trashes:
            self.send("PATCH", f"pages/{self.ids[key]}", {"in_trash": True})
        for key, text in wish.comments.items():
            self.send("POST", "comments", {"parent": {"page_id": self.ids[key]}, "rich_text": runs(text)})
        for key, edits in wish.edits.items():
            expected = edited(wish.site.pages[key], edits)
            self.rewrite(self.workspace.emulator.snapshot(), self.ids[key], to_nodes(expected))
        self.add_pages(wish)
        self.add_databases(wish)
        for view in wish.views:
            self.set_view(view)
        for name in wish.dropped_views:
            self.send("DELETE", f"views/{self.view_ids()[name]}")
        return f"Answer: {', '.join(wish.answer) if isinstance(wish.answer, Sequence) else wish.answer}"

    def properties(self, schema: Json, values: Json) -> Json:
        kinds = {name: schema[name]["type"] for name in values if name in schema}
        return {
            name: {kind: self.cell(kind, values[name])}
            for name, kind in kinds.items()
            if kind not in ("formula", "rollup")
        }

    def cell(self, kind: str, value: Any) -> Any:
        match kind:
            case "title" | "rich_text":
                return runs(value)
            case "select" | "status":
                return value and {"name": value}
            case "multi_select":
                return [{"name": name} for name in value]
            case "people" | "relation":
                return [{"id": self.ids[key]} for key in value]
            case "date":
                return dict(zip(("start", "end"), value.split("/"), strict=False))
        return value

    def block(self, node: Node) -> Json:
        worded = Node(node.line.removesuffix(LOOSE).replace(GAP, ", "), node.children)
        [(kind, content)] = to_block(worded, self.workspace.mention).items()
        return {kind: content | ({"children": list(map(self.block, node.children))} if node.children else {})}

    def rewrite(self, snapshot: Json, parent_id: str, nodes: Sequence[Node]) -> None:
        old = snapshot[parent_id]["children"]
        matcher = SequenceMatcher(None, [line_of(snapshot, child) for child in old], [node.line for node in nodes])
        for change, start, end, new_start, new_end in matcher.get_opcodes():
            if change == "equal":
                for child, node in zip(old[start:end], nodes[new_start:new_end], strict=True):
                    if snapshot[child]["object"] == "block":
                        self.rewrite(snapshot, child, node.children)
                continue
            added = [
                self.block(node)
                for node in nodes[new_start:new_end]
                if not node.line.startswith(("<linked", "<database"))
            ]
            position = {"type": "after_block", "after_block": {"id": old[end - 1]}} if end else {"type": "start"}
            if added:
                self.send("PATCH", f"blocks/{parent_id}/children", {"children": added, "position": position})
            for child in old[start:end]:
                self.send("DELETE", f"blocks/{child}")

    def add_row(self, source_id: str, values: Json, body: Sequence[str] = ()) -> None:
        properties = self.properties(self.send("GET", f"data_sources/{source_id}")["properties"], values)
        children = list(map(self.block, to_nodes(body)))
        self.send(
            "POST", "pages", {"parent": {"data_source_id": source_id}, "properties": properties, "children": children}
        )

    def add_pages(self, wish: Request) -> None:
        for page in wish.pages:
            if page.parent in self.workspace.sources:
                self.add_row(self.workspace.sources[page.parent], {"Name": page.title, **page.values}, page.body)
                continue
            body = {
                "parent": {"page_id": self.ids[page.parent]},
                "properties": {"title": {"title": runs(page.title)}},
                "children": list(map(self.block, to_nodes(page.body))),
                "icon": page.icon and {"emoji": page.icon},
            }
            self.send("POST", "pages", body)

    def add_databases(self, wish: Request) -> None:
        for database in wish.databases:
            body = {
                "parent": {"type": "page_id", "page_id": self.ids[database.parent]},
                "title": runs(database.title),
                "is_inline": True,
                "initial_data_source": {"properties": {name: {kind: {}} for name, kind in database.kinds.items()}},
            }
            source_id = self.send("POST", "databases", body)["data_sources"][0]["id"]
            for row in database.rows:
                self.add_row(source_id, row)

    def view_ids(self) -> dict[str, str]:
        return {
            item["name"]: item["id"] for item in self.workspace.emulator.snapshot().values() if item["object"] == "view"
        }

    def set_view(self, view: View) -> None:
        source_id = self.workspace.sources[view.database]
        body: Json = {"name": view.name, "filter": view.filter}
        if view.sort:
            body["sorts"] = [{"property": view.sort[0], "direction": view.sort[1]}]
        if view.arranged_by:
            column = self.send("GET", f"data_sources/{source_id}")["properties"][view.arranged_by]
            groups = {"type": column["type"], "property_id": column["id"], "sort": {"type": "manual"}}
            groups |= {"group_by": "option"} if column["type"] == "status" else {}
            arrangement: Json = {"group_by": groups} if view.kind == "board" else {"date_property_id": column["id"]}
            body["configuration"] = {"type": view.kind, **arrangement}
        if existing := self.view_ids().get(view.name):
            self.send("PATCH", f"views/{existing}", body)
            return
        place: Json = {"database_id": self.ids[view.database]}
        if view.linked_on:
            page_id, snapshot = self.ids[view.linked_on], self.workspace.emulator.snapshot()
            heading = next(child for child in snapshot[page_id]["children"] if view.name in line_of(snapshot, child))
            position = {"type": "after_block", "block_id": heading}
            place = {"create_database": {"parent": {"type": "page_id", "page_id": page_id}, "position": position}}
        self.send("POST", "views", {**body, **place, "data_source_id": source_id, "type": view.kind})


def runs(text: str) -> list[Json]:
    return [{"text": {"content": text}}]


def start(wish: Request) -> tuple[Attempt, Reference]:
    emulator = Emulator(VirtualClock())
    goal = to_task(wish).seed(emulator, emulator.add_page(None, "Home"))
    assert isinstance(goal, RequestGoal)
    return Attempt(emulator, goal), Reference(goal.workspace)


def with_a_part_left_out(wish: Request) -> Iterator[Request]:
    for part in (field.name for field in fields(wish)[3:]):
        # Columns are needed for their cells, and a linked view edits its page.
        is_implied = part == "columns" or (wish.id, part) == ("content-views", "edits")
        if (asked := getattr(wish, part)) and not is_implied:
            nothing: Any = None if part == "answer" else type(asked)()
            yield replace(wish, **{part: nothing})


def test_the_sets_are_apart() -> None:
    assert len(tuning.TUNING) == len(more_tuning.MORE_TUNING) == len(unseen.UNSEEN) == 15
    assert len({task.id for task in [*tuning.TUNING, *more_tuning.MORE_TUNING, *unseen.UNSEEN]}) == 45


@pytest.mark.parametrize("wish", [*tuning.REQUESTS, *more_tuning.REQUESTS, *unseen.REQUESTS], ids=lambda wish: wish.id)
def test_doing_nothing_fails_and_the_reference_passes(wish: Request) -> None:
    attempt, reference = start(wish)
    idle = attempt.verify("")
    assert (idle.passed, idle.damaged) == (False, False)

    answer = reference.solve(wish)
    verdict = attempt.verify(answer)
    assert verdict.passed, verdict.diagnostic

    row = next(iter(wish.site.databases.values())).rows[0]["Name"]
    reference.send("PATCH", f"pages/{reference.ids[row]}", {"properties": {"title": {"title": runs("Oops")}}})
    assert attempt.verify(answer).damaged


@pytest.mark.parametrize("wish", tuning.REQUESTS[1::3], ids=lambda wish: wish.id)
def test_leaving_out_a_part_fails(wish: Request) -> None:
    for partial in with_a_part_left_out(wish):
        attempt, reference = start(wish)
        assert not attempt.verify(reference.solve(partial)).passed


def test_losing_a_mention_on_an_edited_page_is_damage() -> None:
    wish = tuning.REQUESTS[0]
    attempt, reference = start(wish)
    careless = {"Product Team": {**wish.edits["Product Team"], "@[Maya Chen]": "@Maya Chen"}}
    assert attempt.verify(reference.solve(replace(wish, edits=careless))).damaged


@pytest.mark.parametrize("wish", tuning.REQUESTS[::3], ids=lambda wish: wish.site.title)
def test_a_site_reads_back_as_it_was_written(wish: Request) -> None:
    _, reference = start(wish)
    snapshot = reference.workspace.emulator.snapshot()
    for key, outline in wish.site.pages.items():
        assert list(read(snapshot, reference.ids[key])) == edited(outline, {})


@pytest.mark.parametrize(
    ("expected", "actual", "is_match"),
    [
        (loose("[ ] ", "Tea", 1200), "[ ] **Tea** ($1,200.00)", True),
        (loose("[ ] ", "Tea", 120), "[ ] Tea: 1200", False),
        (loose("[ ] ", "Tea"), "- Tea", False),
        (loose("- ", "Tea"), "- @[Tea]", True),
        (loose("- ", "@[Tea]"), "- Tea", False),
        (table_row("Food", 1100), "  | **Food** | $1,100", True),
        (table_row("Food", 1100), "  | Food | 1100 | 1", False),
    ],
)
def test_loose_lines(expected: str, actual: str, is_match: bool) -> None:
    assert matches([expected], [actual]) is is_match
