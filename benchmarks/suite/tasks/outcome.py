"""The workspace before and after an attempt, and the answer, read from the emulator's raw snapshots."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from benchmarks.suite.tasks.notation import Json, plain, to_lines


class Unmet(Exception):
    """The message is a diagnostic, so it holds no ids or times."""


def require(condition: object, diagnostic: str) -> None:
    if not condition:
        raise Unmet(diagnostic)


def parent_of(item: Json) -> str | None:
    parent = item["parent"]
    return None if parent["type"] == "workspace" else str(parent[parent["type"]])


def lineage(snapshot: Json, item_id: str | None) -> Iterator[Json]:
    """The item, its parent, and so on."""
    while item_id in snapshot:
        yield snapshot[item_id]
        item_id = parent_of(snapshot[item_id])


def title_of(item: Json) -> str:
    if item["object"] != "page":
        return plain(item["title"])
    return next(plain(value["title"]) for value in item["properties"].values() if value["type"] == "title")


def plain_value(value: Json) -> Any:
    """Lists are sorted, and people and related rows are ids."""
    held = value[value["type"]]
    match value["type"]:
        case "title" | "rich_text":
            return plain(held)
        case "select" | "status":
            return held and held["name"]
        case "multi_select":
            return sorted(option["name"] for option in held)
        case "people" | "relation":
            return sorted(other["id"] for other in held)
        case "date":
            return held and "/".join(filter(None, [held["start"], held["end"]]))
    return held


@dataclass(frozen=True)
class Outcome:
    before: Json
    after: Json
    answer: str

    def body(self, page_id: str) -> list[str]:
        return list(to_lines(self.after, page_id))

    def values(self, row_id: str) -> Json:
        return {name: plain_value(value) for name, value in self.after[row_id]["properties"].items()}

    def created(self, parent_id: str, kind: str = "page") -> list[Json]:
        return [
            item
            for item_id, item in self.after.items()
            if item_id not in self.before and item["object"] == kind and parent_of(item) == parent_id
        ]

    def new(self, parent_id: str, title: str, kind: str = "page") -> str:
        """The id of the new page or database with this title."""
        found = [item["id"] for item in self.created(parent_id, kind) if title_of(item) == title]
        require(found, f'no new {kind} "{title}" in the right place')
        return str(found[0])

    def require_page(self, parent_id: str, title: str, expected: Sequence[str]) -> str:
        page_id = self.new(parent_id, title)
        require(self.body(page_id) == list(expected), f'the content of "{title}" is wrong')
        return page_id

    def require_rows(self, source_id: str, expected: Sequence[Json]) -> None:
        """Exactly these new rows, in any order, with nothing in their other properties."""
        rows = [self.values(row["id"]) for row in self.created(source_id)]
        require(len(rows) >= len(expected), "rows are missing")
        require(len(rows) == len(expected), "there are too many rows")
        filled = [{name: value for name, value in row.items() if value not in (None, "", [])} for row in rows]
        require(all(row in filled for row in expected), "a new row has wrong values")

    def stated(self) -> str:
        """What follows the last "Answer:", without emphasis or a full stop."""
        found = re.findall(r"answer\s*:(.*)", re.sub(r"[*_`]", "", self.answer), re.IGNORECASE)
        require(found, 'the reply has no "Answer:" line')
        return str(found[-1]).strip().rstrip(".")

    def require_number(self, expected: float) -> None:
        numbers = re.findall(r"-?\d+(?:\.\d+)?", self.stated().replace(",", ""))
        require(list(map(float, numbers)) == [expected], "the answer is wrong")

    def require_names(self, expected: Sequence[str]) -> None:
        """Separated by commas, in any order and any case."""
        names = [name.strip(" \"'“”").casefold() for name in self.stated().split(",")]
        require(sorted(names) == sorted(name.casefold() for name in expected), "the answer is wrong")
