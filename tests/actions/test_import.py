# ruff: noqa: F401, F811  (fixtures are imported by name)
import subprocess
import sys

import pytest

from notion_tasks_mcp.errors import InvalidInput, NotAllowed
from notion_tasks_mcp.ids import compact
from tests.pages import writes
from tests.tables.fixtures import folder, imported, notion

pytestmark = pytest.mark.anyio


async def test_thirty_rows_cost_thirty_two_requests_and_keep_their_order(imported, emulator):
    rows = await imported("Name,Stage,Qty\n" + "".join(f"Seed {30 - n},{'AB'[n % 2]},{n}\n" for n in range(30)))
    assert [row["Qty"] for row in rows] == list(range(30))
    assert len(emulator.log) == 32
    assert imported.text.split("\n")[:-1] == [
        f'Created database "Seeds" ({compact(imported.result.data["id"])}) in "Home": 30 rows.',
        "Types: Name title, Stage select(2), Qty number.",
        "- Seed 30: Stage A; Qty 0",
        "- and 29 more",
    ]


async def test_a_csv_as_a_european_spreadsheet_saves_it(imported):
    clean = 'Name,Code,Price,Sown,From\nDill,007,2.5,03/04/2027,"Paris, France"\nMint,8,1.25,05/04/2027,"Paris, France"'
    saved = "\ufeffSeeds;;;;\r\nName;Code;Price;Sown;From\r\nDill;007;2,5;03/04/2027;Paris, France\r\n"
    rows = await imported(f"{saved}Mint;8;1,25;05/04/2027;Paris, France\r\n".encode())
    assert rows[0] == {"Name": "Dill", "Code": "007", "Price": 2.5, "Sown": "03/04/2027", "From": "Paris, France"}
    assert 'Sown "03/04/2027" is ambiguous' in imported.text
    assert rows == await imported(clean)


async def test_types_override(imported, emulator):
    ada = emulator.add_user("Ada Okafor", "ada@example.com")
    types = {
        "code": "title",
        "Name": "text",
        "Size": {"type": "select", "options": ["S", {"name": "M", "color": "red"}]},
        "State": "status",
        "Who": "person",
        "Cost": {"type": "number", "format": "euro"},
        "Ok": "checkbox",
    }
    [row] = await imported("Name,Code,Size,State,Who,Cost,Ok\nDill,12,L,Done,Ada Okafor,007,1", types=types)
    assert row == {
        "Name": "Dill",
        "Code": "12",
        "Size": "L",
        "State": "Done",
        "Who": [compact(ada)],
        "Cost": 7,
        "Ok": 1,
    }
    assert [option["name"] for option in imported.schema()["Size"]["select"]["options"]] == ["S", "M", "L"]
    assert imported.schema()["Cost"]["number"]["format"] == "euro"


@pytest.mark.parametrize(
    ("types", "cause"),
    [
        ({"Qtty": "number"}, 'Did you mean "Qty"'),
        ({"Qty": "relation"}, "createDatabase"),
        ({"Qty": {"type": "number", "colour": "red"}}, 'unknown key "colour"'),
        ({"Qty": "number"}, 'Line 3: Qty takes a number such as 1234.5, not "many"'),
        ({"From": "select"}, 'From holds "Paris, France"'),
        ({"From": "people"}, "Line 2: From: "),
        ({"From": "title", "Name": "title"}, "one title"),
    ],
)
async def test_a_type_that_does_not_fit_writes_nothing(imported, emulator, types, cause):
    with pytest.raises(InvalidInput, match=cause):
        await imported('Name,Qty,From\nDill,1,"Paris, France"\nMint,many,Oslo', types=types)
    assert writes(emulator) == []


async def test_a_dry_run_shows_the_types_and_undo_removes_the_database(imported, notion, emulator):
    before = emulator.snapshot()
    call = {"parent": "Home", "title": "Seeds", "rows": [["Dill", 1]], "columns": ["Name", "Qty"]}
    assert "Qty number" in (await notion.run("importTable", call | {"dryRun": True})).text
    assert writes(emulator) == []
    await notion.run("importTable", call)
    assert (await notion.run("queryDatabase", {"database": "Seeds"})).data["rows"] == [{"Name": "Dill", "Qty": 1}]
    await notion.run("undo")
    assert emulator.snapshot() == before


async def test_the_parent_is_a_page_and_the_file_is_under_the_folder(imported, notion, connect, folder):
    (folder / "Beds.csv").write_text("Name\nNorth")
    assert '"Beds"' in (await notion.run("importTable", {"parent": "Home", "file": "Beds.csv"})).text
    with pytest.raises(InvalidInput, match="addRows"):
        await notion.run("importTable", {"parent": "Beds", "file": "Beds.csv"})
    for workspace in (notion, connect()):
        with pytest.raises(NotAllowed, match="--files"):
            await workspace.run("importTable", {"parent": "Home", "file": "../Beds.csv"})


def test_listing_the_actions_loads_no_table_reader():
    code = "import sys, notion_tasks_mcp as n; n.Workspace(); print([m for m in sys.modules if 'tables.files' in m])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
