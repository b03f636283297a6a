"""What a reader of a page on the emulator would see, from Notion's JSON."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from notion_tasks_mcp.emulator import Emulator

Json = dict[str, Any]
_TEXT_KEYS = ("title", "name", "url", "expression", "email", "phone_number", "number", "emoji")


@dataclass
class Shown:
    text: str = ""
    prose: list[str] = field(default_factory=list)
    """The text of each block, without code and equations."""
    targets: set[tuple[str, str]] = field(default_factory=set)
    """The compact ids of each page that it leads to, and of the block there, if any."""
    blocks: dict[str, str] = field(default_factory=dict)
    """The text of each block, by its compact id."""


def shown_by(emulator: Emulator, node_id: str) -> Shown:
    is_database = emulator.request("GET", f"blocks/{node_id}")["type"] == "child_database"
    return _database(emulator, node_id) if is_database else _page(emulator, node_id)


def _database(emulator: Emulator, node_id: str) -> Shown:
    database = emulator.request("GET", f"databases/{node_id}")
    source_id = database["data_sources"][0]["id"]
    rows = emulator.rows(source_id)
    held = [database["title"], database["description"], [_values(emulator, row) for row in rows]]
    names = " ".join(emulator.request("GET", f"data_sources/{source_id}")["properties"])
    return Shown("\n".join([names, *_texts(held)]), targets={(_compact(row["id"]), "") for row in rows})


def _page(emulator: Emulator, node_id: str) -> Shown:
    page = emulator.request("GET", f"pages/{node_id}")
    blocks = list(_walk(emulator.tree(node_id)))
    held = [page["icon"], _values(emulator, page), *(block[block["type"]] for block in blocks)]
    shown = Shown("\n".join([*page["properties"], *_texts(held)]), targets=set(_targets(held)))
    for block in blocks:
        content = block[block["type"]]
        shown.blocks[_compact(block["id"])] = "".join(span["plain_text"] for span in content.get("rich_text", ()))
        if block["type"] in ("child_page", "child_database"):
            shown.targets.add((_compact(block["id"]), ""))
        if block["type"] == "child_database" and emulator.request("GET", f"databases/{block['id']}")["is_inline"]:
            inline = _database(emulator, block["id"])
            shown.text += f"\n{inline.text}"
            shown.targets |= inline.targets
        if block["type"] != "code":
            shown.prose += map(_prose, [content.get("rich_text", ()), *content.get("cells", ())])
    return shown


def _values(emulator: Emulator, page: Json) -> list[Any]:
    """A relation shows the titles of its rows."""
    values = list(page["properties"].values())
    if any(value.get("has_more") for value in values):
        whole = next(row for row in emulator.rows(page["parent"]["data_source_id"]) if row["id"] == page["id"])
        values = list(whole["properties"].values())
    related = (emulator.request("GET", f"pages/{row['id']}") for value in values for row in value.get("relation", ()))
    return [*values, *(value for row in related for value in row["properties"].values() if value["type"] == "title")]


def _walk(blocks: list[Json]) -> Iterator[Json]:
    for block in blocks:
        yield block
        yield from _walk(block.get("children", []))


def _objects(value: Any) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _objects(inner)


def _texts(held: Any) -> Iterator[str]:
    yield from (each["plain_text"] for each in _objects(held) if "plain_text" in each)
    for each in _objects(held):
        yield from (str(each[key]) for key in _TEXT_KEYS if isinstance(each.get(key), str | int | float))
        if "checkbox" in each:
            yield "Yes true" if each["checkbox"] else "No false"
        for moment in (datetime.fromisoformat(each[key]) for key in ("start", "end") if each.get(key)):
            yield f"{moment:%Y-%m-%d %B %I:%M %p %H} {moment.day} {moment.hour % 12}"  # as exports may spell it


def _targets(held: Any) -> Iterator[tuple[str, str]]:
    for each in _objects(held):
        if each.get("type") in ("page", "database"):
            yield _compact(each[each["type"]]["id"]), ""
        elif each.get("type") == "text" and each.get("href"):
            page, _, block = each["href"].partition("#")
            yield page.partition("?")[0][-32:], block
        elif each.get("type") == "relation":
            yield from ((_compact(row["id"]), "") for row in each["relation"])


def _prose(spans: list[Json]) -> str:
    return "".join(s["plain_text"] if s["type"] == "text" and not s["annotations"]["code"] else "\ufffc" for s in spans)


def _compact(node_id: str) -> str:
    return node_id.replace("-", "")
