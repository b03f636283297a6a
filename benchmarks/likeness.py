"""All that the emulator holds under a page, with ids replaced by places, so that two workspaces can be compared.

It reads through the emulator alone, and shares no code with backups.
"""

import json
import re
from typing import Any
from urllib.parse import unquote

from notion_tasks_mcp.emulator import Emulator

Json = dict[str, Any]

ID = re.compile(r"[0-9a-f]{8}-?[0-9a-f]{4}-?[0-9a-f]{4}-?[0-9a-f]{4}-?[0-9a-f]{12}")
STAMPS = ("created_time", "last_edited_time", "created_by", "last_edited_by")


def likeness(emulator: Emulator, page_id: str) -> Any:
    return _Reader(emulator).read(page_id)


def differences(one: Any, other: Any, at: str = "") -> list[tuple[str, Any, Any]]:
    """The place of each, with both values."""
    if isinstance(one, dict) and isinstance(other, dict):
        return [d for key in one | other for d in differences(one.get(key), other.get(key), f"{at}/{key}")]
    if isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        return [d for n, pair in enumerate(zip(one, other, strict=True)) for d in differences(*pair, f"{at}/{n}")]
    return [] if one == other else [(at, one, other)]


class _Reader:
    def __init__(self, emulator: Emulator) -> None:
        self.emulator = emulator
        self.places: dict[str, str] = {}
        self.property_names: dict[str, str] = {}

    def read(self, page_id: str) -> Any:
        return self.plain(self.page(page_id, ""))

    def get(self, path: str, **query: str) -> Json:
        return self.emulator.request("GET", path, query=query)

    def place(self, item_id: str, place: str) -> None:
        self.places.setdefault(item_id.replace("-", ""), f"<{place}>")

    def page(self, page_id: str, at: str, raw: Json | None = None) -> Json:
        raw = raw or self.get(f"pages/{page_id}")
        self.place(page_id, at)
        values = {name: held[held["type"]] for name, held in raw["properties"].items() if held["type"] not in STAMPS}
        looks = {key: raw[key] for key in ("icon", "cover", "is_locked", "is_archived")}
        body = self.blocks(self.emulator.tree(page_id), at)
        return {"values": values, **looks, "body": body, "comments": self.comments(page_id)}

    def blocks(self, blocks: list[Json], at: str) -> list[Json]:
        return [self.block(block, f"{at}/{number}") for number, block in enumerate(blocks)]

    def block(self, block: Json, at: str) -> Json:
        kind = block["type"]
        if kind == "child_page":
            return self.page(block["id"], at)
        if kind == "child_database":
            return self.database(block["id"], at)
        self.place(block["id"], at)
        is_mirror = block[kind].get("synced_from")
        children = [] if is_mirror else self.blocks(block.get("children") or [], at)
        return {kind: block[kind], "children": children, "comments": self.comments(block["id"])}

    def comments(self, holder: str) -> list[Json]:
        comments = self.get("comments", block_id=holder)["results"]
        threads = list(dict.fromkeys(comment["discussion_id"] for comment in comments))
        return [
            {
                "thread": threads.index(comment["discussion_id"]),
                "by": comment["display_name"]["resolved_name"],
                **{key: comment.get(key) for key in ("rich_text", "attachments")},
            }
            for comment in comments
        ]

    def database(self, database_id: str, at: str) -> Json:
        raw = self.get(f"databases/{database_id}") if self.has_sources(database_id) else {"data_sources": []}
        self.place(database_id, at)
        settings = {key: raw.get(key) for key in ("title", "description", "icon", "cover", "is_inline", "is_locked")}
        sources = [self.source(source["id"], f"{at}/{source['name']}") for source in raw["data_sources"]]
        views = [self.get(f"views/{view['id']}") for view in self.get("views", database_id=database_id)["results"]]
        kept = ("data_source_id", "type", "filter", "sorts", "quick_filters", "configuration")
        shown = {
            f"{view['name']} {[v['name'] for v in views[:number]].count(view['name'])}": {k: view.get(k) for k in kept}
            for number, view in enumerate(views)
        }
        return settings | {"sources": sources, "views": shown}

    def has_sources(self, database_id: str) -> bool:
        return bool(self.emulator.store.nodes[database_id].sources)

    def source(self, source_id: str, at: str) -> Json:
        raw = self.get(f"data_sources/{source_id}")
        self.place(source_id, at)
        self.property_names |= {unquote(held["id"]): name for name, held in raw["properties"].items()}
        schema = {name: [held["description"], held[held["type"]]] for name, held in raw["properties"].items()}
        ages = {key: age for age, key in enumerate(self.emulator.store.nodes)}
        rows = sorted(self.emulator.rows(source_id), key=lambda row: ages[row["id"]])
        pages = [self.page(row["id"], f"{at}/{number}", row) for number, row in enumerate(rows)]
        return {"title": raw["title"], "schema": schema, "rows": pages}

    def plain(self, value: Any) -> Any:
        if isinstance(value, list):
            items = [self.plain(item) for item in value]
            are_links = all(isinstance(item, dict) and item.keys() == {"id"} for item in items)
            return sorted(items, key=json.dumps) if are_links else items
        if isinstance(value, str):
            return self.text(value)
        if not isinstance(value, dict):
            return value
        if "expiry_time" in value:
            return [
                unquote(value["url"].partition("?")[0].rpartition("/")[2]),
                self.emulator.file_content(value["url"]),
            ]
        if value.get("object") == "user":
            user = self.emulator.store.users[value["id"]]
            return user.get("person", {}).get("email") or user["name"]
        is_option_or_emoji = "name" in value and ("color" in value or "url" in value)
        dropped = ("href", *(("id", "option_ids") if is_option_or_emoji else ()))
        return {self.text(key): self.plain(held) for key, held in value.items() if key not in dropped}

    def text(self, text: str) -> str:
        def place(found: re.Match[str]) -> str:
            user = self.emulator.store.users.get(found[0])
            return str(user["name"]) if user else self.places.get(found[0].replace("-", ""), found[0])

        def named(found: re.Match[str]) -> str:
            return f"prop({self.property_names.get(unquote(found[1]), found[1])})"

        text = re.sub(r"\{\{notion:block_property:(.+?):[^}]*\}\}", named, text)
        return self.property_names.get(unquote(text)) or ID.sub(place, text) if text != "title" else text
