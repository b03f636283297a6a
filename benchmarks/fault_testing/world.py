"""A workspace's content with the ids taken out, so that two runs can be compared."""

import re
from typing import Any

from notion_tasks_mcp.emulator import Emulator

Json = dict[str, Any]

_LINK_INSIDE = re.compile(r"(?:https://www\.notion\.so)?/([0-9a-f]{32})(?:#([0-9a-f]{32}))?")
_VOLATILE = ("id", "href", "expiry_time", "object")
_COMPUTED = ("created_time", "last_edited_time", "created_by", "last_edited_by", "unique_id")
_CANNOT_BE_REBUILT = ("child_page", "child_database", "unsupported", "synced_block")


class World:
    """With `as_undone`, the two things that an undo may leave different are ignored: where a block that cannot be
    rebuilt stands in its parent, and select options that no row uses.
    """

    def __init__(self, emulator: Emulator, *, as_undone: bool = False) -> None:
        self._emulator = emulator
        self._as_undone = as_undone

    def page(self, page_id: str) -> Json:
        raw = self._emulator.request("GET", f"pages/{page_id}")
        values = {
            name: self._value(value) for name, value in raw["properties"].items() if value["type"] not in _COMPUTED
        }
        comments = self._emulator.request("GET", "comments", query={"block_id": page_id})["results"]
        return {
            "values": values,
            "looks": self._plain([raw["icon"], raw["cover"], raw["is_locked"]]),
            "comments": self._plain([comment["rich_text"] for comment in comments]),
            "body": self._blocks(self._emulator.tree(page_id)),
        }

    def _value(self, value: Json) -> Any:
        held = value[value["type"]]
        if value["type"] == "relation":
            return sorted(self._title(page["id"]) for page in held)
        if value["type"] in ("select", "multi_select", "status"):
            return [option["name"] for option in (held if isinstance(held, list) else [held]) if option]
        return self._plain(held)

    def _title(self, page_id: str) -> str:
        values = self._emulator.request("GET", f"pages/{page_id}")["properties"].values()
        return "".join(item["plain_text"] for value in values if value["type"] == "title" for item in value["title"])

    def _wording(self, block_id: str) -> Any:
        """Of the page or the block that a link leads to."""
        block = self._emulator.request("GET", f"blocks/{block_id}")
        content = block[block["type"]]
        return content.get("title") or [item["plain_text"] for item in content.get("rich_text", ())]

    def _blocks(self, blocks: list[Json]) -> list[Any]:
        found = [(block["type"], self._content(block), self._blocks(block.get("children") or [])) for block in blocks]
        if not self._as_undone:
            return found
        loose = sorted((entry for entry in found if entry[0] in _CANNOT_BE_REBUILT), key=repr)
        return [entry for entry in found if entry[0] not in _CANNOT_BE_REBUILT] + loose

    def _content(self, block: Json) -> Any:
        if block["type"] == "child_page":
            return self.page(block["id"])
        if block["type"] == "child_database" and not self._emulator.store.nodes[block["id"]].sources:
            listed = self._emulator.request("GET", "views", query={"database_id": block["id"]})["results"]
            views = [self._emulator.request("GET", f"views/{view['id']}") for view in listed]
            return [[view["name"], view["type"], bool(view["filter"])] for view in views]
        if block["type"] == "child_database":
            database = self._emulator.request("GET", f"databases/{block['id']}")
            return [block["child_database"]["title"], *(self._source(s["id"]) for s in database["data_sources"])]
        return self._plain(block[block["type"]])

    def _source(self, source_id: str) -> Json:
        properties = self._emulator.request("GET", f"data_sources/{source_id}")["properties"]
        schema = {name: [held["type"]] for name, held in sorted(properties.items())}
        for name, held in properties.items() if not self._as_undone else ():
            schema[name] += sorted(option["name"] for option in held[held["type"]].get("options", ()))
        listed = self._emulator.request("GET", "views", query={"data_source_id": source_id})["results"]
        views = sorted(self._emulator.request("GET", f"views/{view['id']}")["name"] for view in listed)
        # In the order of their creation, which times that are cut to the minute do not tell once a row has moved.
        ages = {key: age for age, key in enumerate(self._emulator.store.nodes)}
        rows = sorted(self._emulator.rows(source_id), key=lambda row: ages[row["id"]])
        return {"schema": schema, "views": views, "rows": [self.page(row["id"]) for row in rows]}

    def _plain(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._plain(item) for item in value]
        if not isinstance(value, dict):
            return value
        if inner := _LINK_INSIDE.fullmatch(value.get("url") or ""):
            value = value | {"url": [self._wording(item_id) for item_id in inner.groups() if item_id]}
        if value.get("type") == "file":
            value = value | {"file": self._emulator.file_content(value["file"]["url"])}
        return {key: self._plain(held) for key, held in sorted(value.items()) if not key.endswith(_VOLATILE)}
