"""Bodies that Notion really sent, loaded into the emulator."""

import json

import pytest

from notion_tasks_mcp.document.blocks import walk
from notion_tasks_mcp.document.identity import name_of
from tests.pages import block as make_block
from tests.pages import tree, writes

pytestmark = pytest.mark.anyio


def found_in(value, is_wanted):
    if isinstance(value, dict) and is_wanted(value):
        yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from found_in(item, is_wanted)


def recorded_bodies(path):
    """The last version of each block, nested under its page."""
    replies = [json.loads(line)["response"] for line in path.read_text("utf-8").split("\n") if line]
    latest = {raw["id"]: raw for raw in found_in(replies, lambda v: v.get("object") == "block" and "type" in v)}
    live = {key: raw | {"children": []} for key, raw in latest.items() if not raw.get("in_trash")}
    pages = {}
    for raw in live.values():
        parent_id = raw["parent"].get(raw["parent"]["type"])
        if raw["parent"]["type"] != "block_id":
            pages.setdefault(parent_id, []).append(raw)
        elif parent_id in live:
            live[parent_id]["children"].append(raw)
    return [completed(blocks) for blocks in pages.values()]


def completed(blocks):
    """Without the containers whose children were not recorded, which Notion never holds empty."""
    for raw in blocks:
        raw["children"] = completed(raw["children"])
    least = {"table": 1, "tab": 1, "column_list": 2}
    return [raw for raw in blocks if len(raw["children"]) >= least.get(raw["type"], 0)]


def load(emulator, home, blocks):
    """What the body mentions is replaced by things that exist here."""
    user = emulator.add_user("Test User", "user@example.com")
    stand_ins = {"page": home, "user": user, "database": emulator.add_database(home, "Db", {"N": "title"}).id}
    for item in found_in(blocks, lambda v: v.get("type") in stand_ins and isinstance(v.get(v["type"]), dict)):
        item[item["type"]] = {"id": stand_ins[item["type"]]}
    for link in found_in(blocks, lambda v: v.get("type") == "link_to_page"):
        link["link_to_page"] = {"type": "page_id", "page_id": home}
    inside = {raw["id"] for raw in found_in(blocks, lambda v: v.get("object") == "block")}
    for mirror in found_in(blocks, lambda v: (v.get("synced_from") or {}).get("block_id") not in (None, *inside)):
        [mirror["synced_from"]["block_id"]] = emulator.add_blocks(
            home, [make_block("synced_block", children=["Shared"])]
        )
    return emulator.add_page(home, "Recorded", blocks)


def unnamed(blocks, receipt):
    """Without those that the receipt says were not copied."""
    lost = receipt.partition("Not copied: ")[2]
    kept = [block for block in blocks if name_of(block) not in lost]
    for block in kept:
        block.children = unnamed(block.children, receipt)
    return kept


async def test_every_body_copies_whole_and_writes_back_unchanged(connect, emulator, shared):
    notion, home, kinds = connect(rate=0), emulator.add_page(None, "Home"), set()
    bodies = [body for path in sorted(shared.glob("notion/recordings/*.jsonl")) for body in recorded_bodies(path)]
    for blocks in bodies:
        page = load(emulator, home, blocks)
        source, written = tree(emulator, page), len(writes(emulator))
        kinds |= {block.type for block in walk(source)}
        shown = await notion.run("getPage", {"page": page, "maxChars": 1_000_000})
        await notion.run("editPage", {"page": page, "op": "replace", "markdown": shown.text, "overwrite": True})
        assert len(writes(emulator)) == written

        copied = await notion.run("copyAndModify", {"page": page})
        expected = unnamed(source, copied.text)
        copy = tree(emulator, copied.data["id"])
        originals = dict(zip((b.id for b in walk(copy)), (b.id for b in walk(expected)), strict=True))
        for mirror in (block for block in walk(copy) if block.is_mirror):  # it mirrors the copy of its original
            mirror.props["synced_from"] = originals.get(mirror.props["synced_from"], mirror.props["synced_from"])
        assert copy == expected, copied.text
    assert len(bodies) >= 30
    assert len(kinds) >= 25
