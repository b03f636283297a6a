# ruff: noqa: F401, F811  (fixtures are imported by name)
import csv
import json
import os
import random
import re
from urllib.parse import unquote

import pytest

from notion_tasks_mcp.emulator import Fault
from notion_tasks_mcp.errors import InvalidInput, NotAllowed, NotionError
from notion_tasks_mcp.ids import compact, url_of
from tests.garden import garden, zone
from tests.pages import add_page, block, ids, mention, uploaded, writes
from tests.tables.fixtures import folder, imported, notion
from tests.tables.samples import stored

pytestmark = pytest.mark.anyio


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def linked_from(path):
    return [path.parent / unquote(target) for target in re.findall(r"\]\(([^)]+)\)", path.read_text())]


@pytest.fixture
def plan(emulator):
    page = emulator.add_page(None, "Plan", [uploaded(emulator, content=b"one"), uploaded(emulator, content=b"two")])
    for words in ("first", "second"):
        add_page(emulator, "Log", words, page)
    return page


async def test_files_and_subpages_of_one_name_each_get_their_own(notion, emulator, folder, plan):
    result = await notion.run("export", {"page": "Plan", "path": "out"})
    assert [path.read_text() for path in linked_from(folder / "out/Plan.md")] == [
        "one",
        "two",
        "# Log\n\nfirst\n",
        "# Log\n\nsecond\n",
    ]
    assert files_in(folder) == sorted(result.data["files"])
    assert len(files_in(folder / "out/Plan")) == 4
    assert "undo does not cover files" in result.text
    assert (writes(emulator), result.change) == ([], None)


async def test_titles_cannot_escape_or_collide(notion, emulator, folder):
    upload = {"type": "file_upload", "file_upload": {"id": emulator.add_file("notes.md", b"notes")}}
    page = emulator.add_page(None, "../../Top", [block("file", name="../log.md", **upload)])
    for title in ("..", "CON", "nul.txt", 'a/b\\c:d*?"<>|', "log", "LOG", "log.md", "", ".git", "語" * 200, "end. "):
        add_page(emulator, "Inner", parent=add_page(emulator, title, parent=page))
    await notion.run("export", {"page": page, "path": "."})
    names = files_in(folder)
    assert len({name.lower() for name in names}) == len(names) == 24
    for part in {part for name in names for part in name.split("/")}:
        assert not re.search(r'[<>:"\\|?*]|^\.|[. ]$|^(con|nul)\b', part, re.IGNORECASE)
        assert len(part.encode()) < 100
    assert all(path.is_file() for path in linked_from(folder / "Top.md"))


async def test_a_tree_with_databases_rows_and_mentions(notion, emulator, folder, garden):
    emulator.add_blocks(garden.ids["Chive"], [block("paragraph", [mention("page", id=garden.home)])])
    emulator.add_blocks(garden.home, [block("link_to_page", type="page_id", page_id=garden.ids["Chive"])])
    emulator.add_linked_database(garden.home, garden.beds.data_source_id)
    result = await notion.run("export", {"page": "Garden", "path": "g.md"})
    inside = ["Beds.csv", "Plants.csv", "Plants.md", "Plants/Basil.md", "Plants/Basil/root.png", "Plants/Chive.md"]
    assert files_in(folder) == ["g.md", *(f"g/{name}" for name in inside)]
    assert linked_from(folder / "g.md") == [folder / "g" / inside[n] for n in (0, 2, 5)]
    assert linked_from(folder / "g/Plants/Chive.md")[0].resolve() == folder / "g.md"
    assert "Basil/root.png" in (folder / "g/Plants/Basil.md").read_text()
    assert "linked view" in result.text
    lean = await notion.run("export", {"page": "Garden", "path": "lean.md", "rowPages": False})
    assert lean.data["files"] == ["lean.md", "lean/Beds.csv", "lean/Plants.csv"]
    assert "Left out, as asked" in lean.text


async def test_links_between_exported_pages_are_relative(notion, emulator, folder):
    top, elsewhere = emulator.add_page(None, "Top"), emulator.add_page(None, "Elsewhere")
    guide = add_page(emulator, "My guide", "Intro\n\n## Set up!\n\n## Set up!\n\nStep", top)
    intro, first, _, step = (f"{url_of(guide)}#{compact(block_id)}" for block_id in ids(emulator, guide))
    links = f"[a]({url_of(guide)}) [b]({intro}) [c]({first}) [d]({step}) [e]({url_of(top)}) [f]({url_of(elsewhere)})"
    add_page(emulator, "Index", links, top)
    await notion.run("export", {"page": top, "path": "."})
    assert re.findall(r"\]\(([^)]+)\)", (folder / "Top/Index (2).md").read_text()) == [
        "My%20guide.md",
        "My%20guide.md#my-guide",
        "My%20guide.md#set-up",
        "My%20guide.md#set-up-1",
        "../Top.md",
        url_of(elsewhere),
    ]


async def test_it_says_what_the_files_do_not_hold(notion, garden):
    tree = await notion.run("export", {"page": "Garden", "path": "g.md"})
    assert re.search("no comments, authors or edit times.*formulas, views or templates", tree.text)
    assert "views" not in (await notion.run("export", {"page": "Chive", "path": "c.md"})).text
    assert "no bodies, hosted files" in (await notion.run("export", {"database": "Beds", "path": "b.csv"})).text


async def test_nothing_is_overwritten_unasked(notion, folder, plan):
    (folder / "Plan").mkdir()
    (folder / "Plan/Log.md").write_text("mine")
    call = {"page": plan, "path": "Plan.md"}
    with pytest.raises(InvalidInput, match=r"Plan/Log\.md.*overwrite"):
        await notion.run("export", call)
    assert "Would export" in (await notion.run("export", call | {"overwrite": True, "dryRun": True})).text
    assert (files_in(folder), (folder / "Plan/Log.md").read_text()) == (["Plan/Log.md"], "mine")
    assert "replacing Plan/Log.md" in (await notion.run("export", call | {"overwrite": True})).text


async def test_it_writes_only_under_the_folder(notion, connect, folder, tmp_path, plan):
    (outside := tmp_path / "outside").mkdir()
    (folder / "Plan").symlink_to(outside)
    (folder / "link.md").symlink_to(outside / "new.md")
    for path in ("../outside/x.md", str(outside), "link.md", "Plan.md"):
        with pytest.raises(NotAllowed):
            await notion.run("export", {"page": plan, "path": path, "overwrite": True})
    for workspace in (connect(), connect(files=folder, read_only=True)):
        with pytest.raises(NotAllowed):
            await workspace.run("export", {"page": plan, "path": "x.md"})
    assert files_in(outside) == files_in(folder) == []


async def test_a_failed_download_leaves_no_file(notion, emulator, folder, plan):
    emulator.faults.append(Fault(nth=2, times=99, kind=503, match=lambda entry: not entry.path.startswith("/v1/")))
    with pytest.raises(NotionError, match="attachments: false"):
        await notion.run("export", {"page": plan, "path": "out"})
    assert list(folder.iterdir()) == []
    assert len((await notion.run("export", {"page": plan, "path": "out", "attachments": False})).data["files"]) == 3


async def test_links_that_expire_meanwhile_are_renewed(notion, emulator, folder, plan):
    emulator.latency = 1300
    await notion.run("export", {"page": plan, "path": "."})
    assert (folder / "Plan/photo.png").read_bytes() == b"one"


async def test_a_full_disk_leaves_no_file(notion, folder, plan, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "replace", fail)
    with pytest.raises(InvalidInput, match=r"No space left on device\. Nothing was written"):
        await notion.run("export", {"page": plan, "path": "out"})
    assert list(folder.iterdir()) == []


async def test_nothing_outside_the_root_is_exported(connect, emulator, folder):
    secret = emulator.add_page(None, "Secret", [block("synced_block", children=["Hidden"], synced_from=None)])
    mirror = block("synced_block", synced_from={"type": "block_id", "block_id": emulator.tree(secret)[0]["id"]})
    root = emulator.add_page(None, "Root", [block("paragraph", [mention("page", id=secret)]), mirror])
    other = emulator.add_database(secret, "Other", {})
    [far] = emulator.add_rows(other.data_source_id, [{"Name": "Hidden"}])
    link = {"relation": {"data_source_id": other.data_source_id, "single_property": {}}}
    own = emulator.add_database(root, "Own", {"Link": link})
    emulator.add_blocks(emulator.add_rows(own.data_source_id, [{"Name": "Row", "Link": [far]}])[0], ["Body"])
    emulator.add_linked_database(root, other.data_source_id)
    confined = connect(files=folder, root=root)
    await confined.run("export", {"page": root, "path": "."})
    assert len(files_in(folder)) == 4
    assert not any(re.search("Secret|Hidden", name + (folder / name).read_text()) for name in files_in(folder))
    for subject in ({"page": secret}, {"database": other.id}, {"sql": f'select * from "{other.id}"'}):
        with pytest.raises(NotAllowed):
            await confined.run("export", {"path": "x", **subject})


async def test_only_text_is_guarded_and_import_removes_the_guard(notion, folder, imported):
    rows = await imported([{"Name": "=SUM(A1)", "Change": -5, "Note": "-5"}, {"Name": "'=x", "Note": "a;=b"}])
    await notion.run("export", {"database": "Seeds", "path": "seeds.csv"})
    written = list(csv.DictReader((folder / "seeds.csv").read_text().splitlines()))
    assert written[0] == {"Name": "'=SUM(A1)", "Change": "-5", "Note": "'-5"}
    assert '"a;=b"' in (folder / "seeds.csv").read_text()
    with pytest.raises(InvalidInput, match="overwrite"):
        await notion.run("export", {"database": "Seeds", "path": "seeds.csv"})
    assert await imported((folder / "seeds.csv").read_bytes()) == rows


async def test_a_query_a_filter_and_the_format(notion, folder, garden):
    await notion.run("export", {"sql": "select Name, Tags, Height from Plants limit 1", "path": "q/", "format": "JSON"})
    assert json.loads((folder / "q/query.json").read_text()) == [
        {"Name": "Basil", "Tags": ["herb", "autumn"], "Height": 9}
    ]
    result = await notion.run("export", {"page": "Beds", "path": "q", "format": "md"})
    assert result.text.startswith("Exported 3 rows to q/Beds.md.")
    assert (await notion.run("export", {"database": "Beds", "where": "Area > 5", "path": "b.csv"})).data["rows"] == 1
    for params, cause in (
        ({"page": "Garden", "path": "g.csv"}, "is a page"),
        ({"database": "Beds", "path": "b.xlsx"}, "not .xlsx"),
        ({"database": "Beds", "path": "b.json", "format": "csv"}, "agree"),
        ({"database": "Beds", "path": "b.csv/c.csv"}, "is a file"),
    ):
        with pytest.raises(InvalidInput, match=cause):
            await notion.run("export", params)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "md"])
async def test_an_export_of_every_type_added_back_changes_nothing(notion, emulator, garden, suffix):
    await notion.run("export", {"database": "Plants", "path": f"p.{suffix}"})
    result = await notion.run("addRows", {"database": "Plants", "file": f"p.{suffix}", "key": "Name"})
    assert result.text.startswith("4 rows unchanged.\nLeft out, since Notion fills them in")
    assert writes(emulator) == []


PIECES = [
    *"=+-@'\",;|\\*_`#<>[]()$&~ \n\t",
    "**",
    "<br>",
    "&amp;",
    "007",
    "é",
    "語",
    "🌱",
    "word",
    "](https://a.example)",
]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "md"])
@pytest.mark.parametrize("seed", range(2))
async def test_a_table_exported_and_imported_again_has_the_same_values(
    notion, emulator, folder, imported, seed, suffix
):
    chance = random.Random(seed)

    def words():
        return "".join(chance.choices(PIECES, k=chance.randint(1, 7))).strip() or "x"

    makers = {
        "rich_text": words,
        "number": lambda: chance.choice([chance.randint(-9999, 9999), round(chance.random(), 3), 0.1 + 0.2, 1e22]),
        "checkbox": lambda: chance.random() < 0.5,
        "date": lambda: chance.choice(["2027-03-04", "2027-03-04T23:30:00-05:00"]),
        "select": lambda: chance.choice(["-a", "b c", "É"]),
        "multi_select": lambda: chance.sample(["a", "@b", "c d"], chance.randint(1, 3)),
        "phone_number": lambda: f"+1 555 010{chance.randint(0, 9)}",
        "url": lambda: "https://example.com/a_b?c=1,2",
    }
    source = emulator.add_database(None, "Original", {kind: kind for kind in makers}).data_source_id
    rows = [{kind: make() for kind, make in makers.items() if chance.random() < 0.8} for _ in range(25)]
    emulator.add_rows(source, [{"Name": words(), **row} for row in rows])
    await notion.run("export", {"database": "Original", "path": f"t.{suffix}"})
    assert await imported((folder / f"t.{suffix}").read_bytes(), f"again.{suffix}") == stored(emulator, source)
    assert imported.types == {"Name": "title", **{kind: kind for kind in makers}}
