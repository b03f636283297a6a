# ruff: noqa: F401, F811  (fixtures are imported by name)
import json

import pytest

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.ids import compact
from tests.garden import cells, garden, queries, zone
from tests.pages import writes
from tests.tables.fixtures import folder, notion
from tests.tables.samples import stored, workbook

pytestmark = pytest.mark.anyio


async def add(notion, **params):
    return await notion.run("addRows", {"database": "Plants", **params})


async def test_the_receipt_shows_each_of_a_few_rows_and_its_body(notion, garden):
    rows = [*({"Name": f"Sage {n}", "Height": n} for n in range(6)), {"Name": "Rue", "markdown": "# Care\n\nWater"}]
    lines = (await add(notion, rows=rows)).text.splitlines()
    assert lines[6:8] == ["- Sage 5: Height 5", "- Rue: a body of 2 blocks"]


async def test_objects_become_rows_in_order(notion, garden):
    rows = [
        {"name": "Sage", "Stage": "Dormant", "Tags": ["herb"], "Keeper": "Ada Okafor", "Bed": "North", "Height": 1.5},
        {"Name": "Rue", "Sown on": "2027-03-04", "Edible": True, "Height": None},
    ]
    result = await add(notion, rows=json.dumps(rows))
    assert result.text.split("\n")[:4] == [
        'Added 2 rows to "Plants".',
        "- Sage: Stage Dormant; Tags herb; Keeper Ada Okafor; Bed North; Height 1.5",
        "- Rue: Sown on 2027-03-04; Edible true",
        "New Stage options: Dormant.",
    ]
    assert (await cells(notion, 'select Name, Stage, Keeper, Bed, Height, "Sown on" from Plants'))[-2:] == [
        ("Sage", "Dormant", ["Ada Okafor"], ["North"], 1.5, None),
        ("Rue", None, [], [], None, "2027-03-04"),
    ]
    one = await add(notion, rows={"Name": "Bay"})
    assert compact(one.data["id"]) in one.text


async def test_a_table_is_read_by_the_schema(notion, garden, folder):
    table = "Spring;2027;list\nName;Height;Sown on;Edible;Notes;Tags\n007;1.234,5;4 March 2027;ja;12,50;herb, new"
    await add(notion, table=table)
    (folder / "more.xlsx").write_bytes(workbook(("A", [["Name", "Height", "Sown on"], [8, "2,5", 46460]])))
    await add(notion, file="more.xlsx")
    assert (await cells(notion, 'select Name, Height, "Sown on", Edible, Notes, Tags from Plants'))[-2:] == [
        ("007", 1234.5, "2027-03-04", True, "12,50", ["herb", "new"]),
        ("8", 2.5, "2027-03-14", False, None, []),
    ]


async def test_rows_from_a_query(notion, garden, emulator):
    await add(notion, database="Beds", sql="select Name, Height as Area from Plants where Edible")
    rows = stored(emulator, garden.beds.data_source_id)
    assert [(row["Name"], row["Area"]) for row in rows[3:]] == [("Basil", 9), ("Chive", 10)]
    assert (await add(notion, sql="select Name from Beds where Area > 99")).text == "There are no rows to add."


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"rows": [{"Name": "A"}, {"Sowed on": "2027-03-04"}]}, 'Did you mean "Sown on"'),
        ({"rows": [{"Name": "A"}, {"Stage": "Dnoe"}]}, 'Row 2: Stage has no option "Dnoe"'),
        ({"rows": [{"Name": "A"}, {"Name": "B", "Bed": "Nowhere"}]}, "Row 2: Bed: "),
        ({"rows": [{"Name": "A", "Notes": "語" * 190_000}]}, "Row 1: .*500 KB"),
        ({"table": "Name,Height\nA,1\nB,tall\nC,5%"}, r"(?s)Line 3: Height .*Line 4: Height .*2 rows cannot"),
        ({"table": "Name,Sown on\nA,03/04/2027"}, 'Line 2: Sown on .* dateOrder: "dmy" for 2027-04-03'),
        ({"table": "Name,Height\nSage,1\nsage,2", "key": "Name"}, 'Line 2 and line 3 both have Name "sage"'),
        ({"table": "Name,Height\n,1", "key": "Name"}, "Line 2 has no Name"),
        ({"table": "Height\n1", "key": "Name"}, "no such column"),
        ({"rows": [{"Edible": True}], "key": "Edible"}, '2 rows of "Plants" have Edible "true"'),
        ({"rows": [{"Code": "PL-99"}], "key": "Code"}, "no row has Code"),
        ({"rows": []}, "empty"),
        ({"rows": [{"Name": "A"}], "sql": "select 1"}, "one of"),
    ],
)
async def test_every_row_is_checked_before_the_first_write(notion, garden, emulator, params, cause):
    with pytest.raises(InvalidInput, match=cause):
        await add(notion, **params)
    assert writes(emulator) == []


async def test_a_key_updates_instead_of_adding_twice(notion, garden, emulator):
    before = emulator.snapshot()
    table = "Name,Height,Stage\nbasil,9,Seed\nChive,11,\nSage,3,Seed"
    result = await add(notion, table=table, key="name")
    assert result.text.split("\n")[1:5] == [
        "- Sage: Height 3; Stage Seed",
        "Updated 1 row.",
        "- Chive: Height 10 → 11; Stage Done → (empty)",
        "1 row unchanged.",
    ]
    assert len(writes(emulator)) == 2
    rows = await cells(notion, "select Name, Height, Stage from Plants")
    assert (rows[0], rows[1], rows[4:]) == (("Basil", 9, "Seed"), ("Chive", 11, None), [("Sage", 3, "Seed")])
    assert (await add(notion, table=table, key="name")).text == "3 rows unchanged."
    await notion.run("undo", {"change": result.change})
    assert emulator.snapshot() == before


@pytest.mark.parametrize(
    "key",
    [
        {"Height": "10,0"},
        {"Sown on": "2027-03-05T04:30Z"},
        {"Code": "PL-2"},
        {"Bed": "North"},
        {"Stage": "done", "Edible": "yes"},
        {"id": None},
    ],
)
async def test_keys_of_other_types(notion, garden, key):
    row = {name: value or garden.ids["Chive"] for name, value in key.items()}
    assert (await add(notion, rows=[row | {"Tags+": "herb"}], key=list(key))).data["updated"] == 1
    assert await cells(notion, "select Tags from Plants where Name = 'Chive'") == [(["autumn-late", "herb"],)]


async def test_a_few_keys_do_not_fetch_the_whole_database(notion, emulator):
    parts = emulator.add_database(None, "Parts", {"Qty": "number"})
    emulator.add_rows(parts.data_source_id, [{"Name": f"SKU-{n:03} "} for n in range(600)])
    rows = [{"Name": "sku-017", "Qty": 1}, {"Name": "SKU-599", "Qty": 2}]
    assert (await add(notion, database="Parts", rows=rows, key="Name")).data["updated"] == 2
    assert len(queries(emulator)) <= 3


async def test_related_rows_are_looked_up_in_bulk(notion, emulator, garden):
    emulator.add_rows(garden.beds.data_source_id, [{"Name": f"Bed {n}"} for n in range(40)])
    await add(notion, rows=[{"Name": f"Plant {n}", "Bed": f"Bed {n}"} for n in range(40)])
    assert len(emulator.log) - len(writes(emulator)) <= 6
