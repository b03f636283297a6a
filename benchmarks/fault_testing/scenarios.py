"""One small workspace, and a call of every write action on it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from notion_tasks_mcp.emulator import Emulator

Json = dict[str, Any]

FILE_NAME = "note.txt"
_BEDS, _NORTH, _SOUTH, _YARD = (digit * 32 for digit in "1234")
FILES = {
    FILE_NAME: "Water the mint",
    "manual/README.md": "# Manual\n\nBegin with [the edges](mowing.md#edges).\n\n![Sketch](sketch.png)",
    "manual/mowing.md": "# Mowing\n\nSee [[Raking]].\n\n## Edges\n\n- Trim\n  - [Then rake](raking.md#piles)",
    "manual/raking.md": "# Raking\n\n## Piles\n\nAfter [the edges](mowing.md#edges)",
    "manual/sketch.png": "px",
    "synced/Pots.md": "# Pots\n\nClay\n\nGlazed\n\nCracked",
    "synced/Twigs.md": "# Twigs\n\nBundled",
    "synced/Weeds.md": "# Weeds\n\nNettle",
    "packets/Chard.md": "---\nDays: 55\nKind: Root\n---\nSow beside [[Leek]].",
    "packets/Leek.md": "---\nDays: 120\n---\nEarth up",
    f"exported/Yard {_YARD}.md": f"# Yard\n\n[Plots](Yard/Plots%20{_BEDS}.csv)\n\nGate",
    f"exported/Yard/Plots {_BEDS}.csv": f"Name,Size,Next\nNorth,4,South (Plots/South%20{_SOUTH}.md)\nSouth,6,",
    f"exported/Yard/Plots/North {_NORTH}.md": "# North\n\nSize: 4\n\nShady",
    f"exported/Yard/Plots/South {_SOUTH}.md": "# South\n\nSize: 6",
}
DEEP = "- one\n  - two\n    - three\n      - four"
REWRITE = f"Opening words, changed\n\n## Plan\n\n{DEEP}\n\n> Quoted\n\n## Risks\n\nFrost"


@dataclass(frozen=True)
class Scenario:
    name: str
    action: str
    params: Json
    after: "Scenario | None" = None
    """A call that comes first, with no fault."""
    undoable: bool = True
    meanwhile: Callable[[Emulator, Path], None] | None = None
    """What people do between those two calls."""


def write_files(folder: Path) -> None:
    """What the scenarios expect under `--files`."""
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


def _block(kind: str, text: str, *children: Any) -> Json:
    return {"type": kind, kind: {"rich_text": text}, "children": list(children)}


def build(emulator: Emulator) -> str:
    """Returns the top page."""
    home = emulator.add_page(None, "Home", ["Welcome"])
    image = {
        "type": "image",
        "image": {"type": "file_upload", "file_upload": {"id": emulator.add_file("a.png", b"px")}},
    }
    plan = [_block("heading_2", "Plan"), _block("to_do", "Dig", _block("toggle", "How", "Deep")), image]
    doc = emulator.add_page(home, "Doc", ["Opening words", *plan, _block("heading_2", "Risks"), "Frost", "Slugs"])
    notes = emulator.add_page(
        home, "Notes", [_block("heading_1", "May"), "Sown", _block("heading_1", "June"), "Weeded"]
    )
    emulator.add_page(notes, "Appendix", ["Tables"])
    emulator.add_page(home, "Archive")
    emulator.request("PATCH", f"pages/{emulator.add_page(home, 'Old')}", {"in_trash": True})
    emulator.add_comment(doc, "Looks good")
    seeds = emulator.add_database(
        home, "Seeds", {"Name": "title", "Days": "number", "Kind": {"select": ["Herb", "Root"]}}
    )
    rows = [{"Name": name, "Days": 10 * n, "Kind": "Herb"} for n, name in enumerate(["Dill", "Mint", "Sage", "Beet"])]
    emulator.add_rows(seeds.data_source_id, rows)
    return home


def add_orders(emulator: Emulator, home: str) -> None:
    """Two growers who are one, and orders that name them by a relation and by text."""
    growers = emulator.add_database(home, "Growers", {"Name": "title", "Acres": "number"}).data_source_id
    emulator.add_rows(growers, [{"Name": "Ivy"}, {"Name": "Ivy Lee", "Acres": 3}])
    grower = {"relation": {"data_source_id": growers, "single_property": {}}}
    orders = emulator.add_database(home, "Orders", {"Name": "title", "Grower": grower, "Payer": "rich_text"})
    rows: list[Json] = [{"Name": "Bulbs", "Grower": [emulator.id_of("Ivy Lee")], "Payer": "Ivy"}, {"Name": "Twine"}]
    emulator.add_rows(orders.data_source_id, rows)


def _change_both_sides(emulator: Emulator, folder: Path) -> None:
    pots = emulator.id_of("Pots")
    runs = [{"text": {"content": "Red clay"}}]
    emulator.request("PATCH", f"blocks/{emulator.tree(pots)[0]['id']}", {"paragraph": {"rich_text": runs}})
    emulator.add_page(pots, "Saucers", ["Shallow"])
    (folder / "synced/Pots.md").write_text("# Pots\n\nClay\n\nGlazed blue\n\n- Chipped")
    (folder / "synced/Weeds.md").unlink()
    (folder / "synced/Heap").mkdir()
    (folder / "synced/Twigs.md").rename(folder / "synced/Heap/Twigs.md")


def _call(action: str, name: str = "", *, after: Scenario | None = None, **params: Any) -> Scenario:
    return Scenario(name or action, action, params, after)


_REWRITE = _call("editPage", "rewrite", page="Doc", edits=[{"op": "replace", "markdown": REWRITE}], title="Guide")
_HERBS = _call("updateDatabase", database="Seeds", views=[{"name": "Herbs", "where": "Kind = 'Herb'"}])
_SYNC = _call("sync", path="synced", page="Archive", prune=True)
_VIEW = '<view database="Seeds" name="Quick" where="Days < 20"/>'
_BACKUP = Scenario("back up", "export", {"page": "Doc", "format": "backup", "path": "saved"}, undoable=False)
_STEPS = [
    {"action": "createPage", "params": {"parent": "Home", "title": "Box", "markdown": "Lid"}},
    {"action": "movePages", "params": {"pages": ["Notes"], "parent": "$1"}},
    {"action": "editPage", "params": {"page": "Doc", "edits": [{"op": "delete", "block": "Frost"}]}},
]
_RESHAPING = [
    {"op": "turnInto", "block": "Dig", "into": "bullet"},
    {"op": "style", "find": "Open(ing)", "regex": True, "set": {"bold": True}},
    {"op": "sort", "block": "Frost", "through": "Slugs", "descending": True},
    {"op": "turnInto", "section": "Risks", "into": "toggle"},
]
_LAYING_OUT = [
    {"op": "copy", "kind": "image", "into": "start"},
    {"op": "wrap", "block": ["Frost", "Slugs"], "into": "columns"},
    {"op": "after", "block": "Frost", "markdown": "<column>Hail</column>"},
]

SCENARIOS = (
    _call("createPage", parent="Home", title="New", markdown=f"Top\n\n{DEEP}\n\n" + "Same\n\n" * 101),
    _REWRITE,
    _call("editPage", "append a twin", page="Doc", edits=[{"op": "append", "markdown": "Slugs"}]),
    _call("editPage", "move", page="Doc", edits=[{"op": "move", "section": "Plan", "toPage": "Archive"}]),
    _call("editPage", "edit rows", database="Seeds", where="Days >= 20", op="append", markdown="Slow", icon="🐌"),
    _call(
        "editPage", "linked views", page="Doc", edits=[{"op": "prepend", "markdown": f"{_VIEW}\n\nBetween\n\n{_VIEW}"}]
    ),
    _call("editPage", "reshape", page="Doc", edits=_RESHAPING),
    _call("editPage", "lay out", page="Doc", edits=_LAYING_OUT),
    _call("copyAndModify", page="Notes", parent="Home", title="Notes", edits=[{"op": "append", "markdown": "End"}]),
    _call("copyAndModify", "copy a database", page="Seeds", parent="Archive", title="Spare seeds"),
    _call("mergePages", pages=["Doc", "Notes"], parent="Archive", title="All", trashSources=True),
    _call("mergePages", "merge rows", pages=["Ivy Lee"], into="Ivy", trashSources=True),
    _call("splitPage", page="Notes"),
    _call("movePages", pages=["Doc", "Seeds", "Dill"], parent="Archive"),
    _call("movePages", "move to a place", pages=["Appendix"], parent="Doc", before="Frost"),
    _call(
        "editPage",
        "move a subpage",
        page="Notes",
        edits=[{"op": "move", "block": "Appendix", "after": "Sown"}, {"op": "append", "markdown": "Filed"}],
    ),
    _call("movePages", "move by a condition", database="Seeds", where="Days > 10", parent="Archive"),
    _call("setProperties", database="Seeds", where="Days > 0", values={"Kind": "Root", "Days": 5}),
    _call("changeRows", sql="update Seeds set Days = Days + 1, Kind = 'Root' where Days > 0"),
    _call("changeRows", "insert by SQL", sql="insert into Seeds (Name, Days) select 'Kale', Days from Seeds limit 2"),
    _call("changeRows", "delete by SQL", sql="delete from Seeds where Days < 20"),
    _call("trashPages", database="Seeds", where="Days < 20"),
    _call("restorePages", pages=["Old"]),
    _call("importTable", parent="Home", title="Beds", table="Bed,Size\nNorth,4\nSouth,6\nSouth,6"),
    _call(
        "addRows",
        database="Seeds",
        rows=[{"Name": "Kale", "Days": 1}] * 2 + [{"Name": "Dill", "Days": 0, "Kind": "Herb"}],
    ),
    _call("addRows", "upsert", database="Seeds", key="Name", rows=[{"Name": "Dill", "Days": 3}, {"Name": "Kale"}]),
    _call(
        "createDatabase",
        parent="Home",
        title="Beds",
        properties={"Sun": ["Full", "Shade"], "Seeds": {"type": "relation", "database": "Seeds"}},
        views=[{"name": "By sun", "type": "board", "groupBy": "Sun"}],
    ),
    _call(
        "createDatabase",
        "add a data source",
        parent="Seeds",
        asSource=True,
        title="Trays",
        properties={"Sun": ["Full", "Shade"], "Grower": {"type": "relation", "database": "Growers", "twoWay": True}},
        views=[{"name": "By sun", "type": "board", "groupBy": "Sun"}],
    ),
    _call(
        "updateDatabase",
        database="Seeds",
        properties={"Kind": {"options": ["Leaf"]}, "Days": None, "Sown": "date"},
        views=[{"name": "Herbs", "type": "table", "where": "Kind = 'Herb'"}],
        dropData=True,
    ),
    _call(
        "updateDatabase",
        "replace options",
        after=_HERBS,
        database="Seeds",
        properties={"Kind": {"renameOptions": {"Herb": "HERB", "Root": "Tuber"}, "colors": {"Herb": "pink"}}},
    ),
    _call("updateDatabase", "text to links", database="Orders", properties={"Payer": {"relation": "Growers"}}),
    _call("addComment", page="Doc", text="Looks good to me"),
    _call("addComment", "edit a comment", page="Doc", edit="Looks good", text="Looks **fine**"),
    _call("addComment", "delete a comment", page="Doc", delete="Looks good"),
    _call("uploadFile", file=FILE_NAME, page="Doc"),
    _call("importPages", path="manual", parent="Archive"),
    _call("importPages", "import rows", path="packets", parent="Seeds"),
    _call("importPages", "import an export", path="exported", parent="Archive"),
    _call("sync", path="manual", page="Archive"),
    Scenario("sync both ways", "sync", _SYNC.params, _SYNC, meanwhile=_change_both_sides),
    _call("batch", steps=_STEPS),
    _call(
        "createPage",
        "a page for each row",
        forEach="select Name, Days from Seeds where Days > 10",
        parent="Archive",
        title="About {{Name}}",
        markdown="Sooner than {{Name}}:\n\n- {{select Name from Seeds where Days < :Days}}",
    ),
    _BACKUP,
    _call("importPages", "restore a backup", after=_BACKUP, path="saved", parent="Archive", title="Guide"),
    _call("undo", after=_REWRITE),
    Scenario("export", "export", {"page": "Doc", "path": "out", "overwrite": True}, undoable=False),
)
