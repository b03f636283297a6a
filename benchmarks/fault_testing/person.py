"""A person who works in the emulator beside the product, and what they see there."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from notion_tasks_mcp.emulator import Emulator, tree

Json = dict[str, Any]


class NotThere(Exception):
    """What the person wants to work on is not made yet, or is already gone."""


@dataclass(frozen=True)
class Thing:
    """A page, row, database or block, by its title or text."""

    text: str
    is_made: bool = False
    """The product made it. Otherwise it was there from the start, and `text` is what it said then."""
    is_untouched: bool = False
    """The person takes it only while the product has not written to it."""

    def __str__(self) -> str:
        return f"the new {self.text}" if self.is_made else self.text


def made(text: str) -> Thing:
    return Thing(text, is_made=True)


def untouched(text: str) -> Thing:
    return Thing(text, is_untouched=True)


def _plain(runs: list[Json]) -> str:
    return "".join(run["plain_text"] for run in runs)


def text_of(item: Json) -> str:
    if item["object"] == "page":
        return next(_plain(value["title"]) for value in item["properties"].values() if value["type"] == "title")
    if item["object"] == "block":
        return _plain(item[item["type"]].get("rich_text", []))
    return _plain(item["title"]) if item["object"] in ("database", "data_source") else ""


def value_of(row: Json, name: str) -> Any:
    """A number, a text, an option's name or a list of names. None if it is empty or the property is gone."""
    if name not in row["properties"]:
        return None
    kind = row["properties"][name]["type"]
    held = row["properties"][name][kind]
    if kind == "rich_text":
        return _plain(held) or None
    if kind == "multi_select":
        return [option["name"] for option in held]
    return held["name"] if kind == "select" and held else held


def parent_id_of(item: Json) -> str | None:
    parent = item["parent"]
    return None if parent["type"] == "workspace" else str(parent[parent["type"]])


class Scene:
    """All that is outside the trash at one moment."""

    def __init__(self, emulator: Emulator) -> None:
        self.items: dict[str, Json] = emulator.snapshot()

    def called(self, text: str) -> list[Json]:
        return [item for item in self.items.values() if text_of(item) == text and not self._is_first_source(item)]

    def _is_first_source(self, item: Json) -> bool:
        """That one goes by its database."""
        return item["object"] == "data_source" and self.source_of(self.items[item["parent"]["database_id"]]) is item

    def mentions(self, words: str) -> bool:
        return words in json.dumps(self.items)

    def lineage(self, item: Json) -> Iterator[Json]:
        """The item, then all that it is inside."""
        yield item
        if parent_id := parent_id_of(item):
            yield from self.lineage(self.items[parent_id])

    def page_of(self, item: Json) -> Json:
        return next(holder for holder in self.lineage(item) if holder["object"] == "page")

    def source_of(self, database: Json) -> Json:
        """Its first data source. Given a data source, that one."""
        return self.items[database["data_sources"][0]["id"]] if "data_sources" in database else database


class Person:
    def __init__(self, emulator: Emulator) -> None:
        self.emulator = emulator
        self.id = emulator.add_user("Pat")
        self.at_start = self.scene = Scene(emulator)

    def look(self) -> Scene:
        self.scene = Scene(self.emulator)
        return self.scene

    def find(self, wanted: Thing | str) -> Json:
        """The thing as it was at the last look."""
        thing = Thing(wanted) if isinstance(wanted, str) else wanted
        if thing.is_made:
            found = [item for item in self.scene.called(thing.text) if item["id"] not in self.at_start.items]
        else:
            [original] = self.at_start.called(thing.text)
            present = self.scene.items.get(original["id"])
            found = [] if present is None or (thing.is_untouched and present != original) else [present]
        if not found:
            raise NotThere(str(thing))
        return found[0]

    def send(self, method: str, path: str, body: Json | None = None) -> Json:
        return self.emulator.request(method, path, body, user=self.id)

    def drag(self, block_id: str, parent_id: str) -> None:
        """Move a block and keep its id, which Notion's app can do and its API cannot."""
        call = self.emulator.new_call(self.id, sees_everything=True)
        block, parent = call.block(block_id), call.block(parent_id)
        call.touch(block)
        tree.detach(block)
        tree.place(block, parent)
        call.touch(block)
