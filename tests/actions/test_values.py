"""What the write actions build on: choosing rows, and plain values both ways."""

# ruff: noqa: F401, F811  (fixtures are imported by name)
import random

import pytest

from notion_tasks_mcp.errors import Ambiguous, InvalidInput, NotAllowed, NotFound
from notion_tasks_mcp.markdown import split_table_row, table_row
from notion_tasks_mcp.notion.people import People
from notion_tasks_mcp.properties.cells import cell_text
from notion_tasks_mcp.properties.values import same_value
from notion_tasks_mcp.query.selection import read_table, rows_titled, run_sql, select_rows
from notion_tasks_mcp.rows.page_values import ValueWriter, plain_values, stored_values
from tests.garden import garden, queries, relation, session_of, zone

pytestmark = pytest.mark.anyio


class Plants:
    def __init__(self, notion, emulator, garden):
        self.notion, self.emulator, self.garden = notion, emulator, garden

    async def open(self):
        session = session_of(self.notion)
        return session, await session.names.source(self.garden.plants.data_source_id)

    async def prepare(self, values, name=None):
        session, source = await self.open()
        self.writer = ValueWriter(session, source)
        return await self.writer.prepare(values, name and await session.objects.page(self.garden.ids[name]))

    async def write(self, name, values):
        """The row's plain values afterwards."""
        self.emulator.request(
            "PATCH", f"pages/{self.garden.ids[name]}", {"properties": await self.prepare(values, name)}
        )
        session, _ = await self.open()
        return await plain_values(session, await session.objects.page(self.garden.ids[name]))


@pytest.fixture
def plants(notion, emulator, garden):
    return Plants(notion, emulator, garden)


async def test_whatever_a_read_shows_is_no_change(plants):
    session, source = await plants.open()
    for row in (await read_table(session, source, columns=["*", "id", "url"])).records():
        as_text = {name: cell_text(value) for name, value in row.items()}
        escaped = {name: table_row([text])[1:-1] for name, text in as_text.items()}
        parsed = dict(zip(row, split_table_row(table_row(as_text.values())), strict=True))
        page = await session.objects.page(plants.garden.ids[row["Name"]])
        for values in (row, as_text, escaped, parsed, await plain_values(session, page), page.properties):
            assert await plants.prepare(values, row["Name"]) == {}
        assert await plants.prepare(await stored_values(session, page), row["Name"]) == {}


WRITES = [
    ("name", "**not bold** [a](b)", "**not bold** [a](b)"),
    ("Notes", "😀" * 1500, "😀" * 1500),
    ("Notes", 7, "7"),
    ("Notes", {"rich_text": [{"text": {"content": "own shape"}}]}, "own shape"),
    ("Notes", None, None),
    ("Height", "$1,234.5", 1234.5),
    ("Height", {"number": 0}, 0),
    ("Height", "", None),
    ("Edible", "yes", True),
    ("Edible", None, False),
    ("Stage", "done", "Done"),
    ("Stage", {"select": {"name": "Seed"}}, "Seed"),
    ("Stage", None, None),
    ("Status", "DONE", "Done"),
    ("Tags", "autumn, Herb", ["autumn", "herb"]),
    ("Tags+", "autumn-late", ["autumn", "herb", "autumn-late"]),
    ("tags -", ["HERB"], ["autumn", "autumn-late"]),
    ("Tags", None, []),
    ("sown_on", "2027-03-04T23:30:59-05:00", "2027-03-04T23:30-05:00"),
    ("Sown on", "2027-03-04 to 2027-03-06", "2027-03-04/2027-03-06"),
    ("Sown on", {"start": "2027-06-27T17:57", "time_zone": "Europe/London"}, "2027-06-27T17:57+01:00"),
    ("Sown on", "tomorrow", "2027-03-02"),
    ("Sown on", "March 4, 2027", "2027-03-04"),
    ("Keeper", "ada, ng@garden.example", ["Ada Okafor", "Ben Ng"]),
    ("Keeper-", "Ben Ng", ["Ada Okafor"]),
    ("Bed", "South, sunny", ["South, sunny"]),
    ("Bed+", "north", ["South, sunny", "North"]),
    ("Bed", "Spare, North", ["Spare", "North"]),
    ("Bed-", "Spare", ["North"]),
    ("Link", "", None),
    ("Photos+", "https://example.com/a%20b.png", ["https://example.com/a%20b.png"]),
    ("Spot", "Pond (1.5, -2)", "Pond (1.5, -2)"),
]


async def test_plain_values_are_written(plants):
    for key, value, expected in WRITES:
        assert (await plants.write("Dill", {key: value}))[plants.writer.property_named(key)] == expected, key


async def test_editing_keeps_what_was_not_touched(plants):
    row = await plants.write("Basil", {"Photos-": "leaf.png", "Notes": "salt \\| cumin<br>and oil"})
    assert (row["Photos"], row["Notes"]) == (["root.png"], "salt | cumin\nand oil")
    assert (await plants.write("Basil", {"Tags-": "herb", "Tags+": "tea"}))["Tags"] == ["autumn", "tea"]


REFUSALS = [
    ({"Sowed on": "2027-03-04"}, 'Did you mean "Sown on"'),
    ({"Stage": "Dnoe"}, 'Did you mean "Done"'),
    ({"Stage": "Paris, France"}, "no comma"),
    ({"Stage": ["Seed", "Done"]}, "one option"),
    ({"Status": "Blocked"}, "Options: Not started, In progress, Done"),
    ({"Tags-": "hreb"}, 'Did you mean "herb"'),
    ({"Height+": 1}, "needs a list"),
    ({"Height": "1,234"}, "a number"),
    ({"Height": True}, "a number"),
    ({"Height": float("nan")}, "a number"),
    ({"Height": 1, "height": 2}, "given twice"),
    ({"Edible": "maybe"}, "true or false"),
    ({"Sown on": "03/04/2027"}, "an ISO date"),
    ({"Sown on": "2027-02-30"}, "an ISO date"),
    ({"Sown on": ["2027-03-04", "2027-03-01"]}, "ends after it starts"),
    ({"Cost": 3}, "read-only"),
    ({"Mail": "x" * 101}, "at most 100"),
    ({"Notes": "x" * 200_001}, "200,000"),
    ({"Tags": [f"tag {n}" for n in range(101)]}, "at most 100"),
    ({"Keeper": "Ben"}, "lindqvist@garden.example"),
    ({"Keeper": "Zed"}, "People: Ada Okafor"),
    ({"Bed": "Nroth"}, 'Nearest: "North"'),
    ({"Photos": "notes.txt"}, "uploadFile"),
    ({"Spot": "Berlin"}, "coordinates"),
]


async def test_bad_values_say_why(plants):
    for values, message in REFUSALS:
        with pytest.raises(InvalidInput, match=message):
            await plants.prepare(values, "Dill")
    with pytest.raises(NotFound, match='No row of "Beds"'):
        await plants.prepare({"Bed": plants.garden.ids["Basil"]})


async def test_any_value_is_refused_clearly_or_taken_by_notion(plants):
    atoms = [None, True, -1.5, 10**400, "", " ", "x", "a,b", '"', "2027-03-04", "0001-01-01T00:00", "https://a.b/c"]
    keys = [
        "id",
        "name",
        "start",
        "end",
        "time_zone",
        "url",
        "text",
        "content",
        "lat",
        "lon",
        "external",
        "type",
        "mention",
    ]
    draws = random.Random(1)

    def junk(depth):
        shape = draws.randrange(4) if depth else 0
        if shape < 2:
            return draws.choice(atoms)
        parts = [junk(depth - 1) for _ in range(draws.randrange(3))]
        return parts if shape == 2 else {draws.choice(keys): part for part in parts}

    session, source = await plants.open()
    page, writer = await session.objects.page(plants.garden.ids["Basil"]), ValueWriter(session, source)
    for _ in range(2500):
        values = {draws.choice(list(source.properties)): junk(3)}
        try:
            prepared = await writer.prepare(values, page)
        except InvalidInput:
            continue
        plants.emulator.request("PATCH", f"pages/{plants.garden.ids['Dill']}", {"properties": prepared})


async def test_the_receipt_names_new_options_and_the_zone(plants, zone):
    zone("Europe/Berlin")
    row = await plants.write("Dill", {"Stage": "Flower", "Tags": ["tea", "TEA"], "Sown on": "2027-03-04 23:30"})
    assert (row["Tags"], row["Sown on"]) == (["tea"], "2027-03-04T23:30+01:00")
    assert plants.writer.notes == [
        *("New Stage options: Flower.", "New Tags options: tea."),
        "Times with no offset were taken as CET (UTC+01:00).",
    ]


async def test_a_long_relation_is_added_to_and_stored_whole(plants, emulator, garden):
    beds = emulator.add_rows(garden.beds.data_source_id, [{"Name": "Twin"} for _ in range(31)])
    emulator.request(
        "PATCH", f"pages/{garden.ids['Dill']}", {"properties": {"Bed": {"relation": [{"id": b} for b in beds]}}}
    )
    assert await plants.prepare({"Bed": ["Twin"] * 31}, "Dill") == {}
    assert (await plants.write("Dill", {"Bed+": "Spare"}))["Bed"] == ["Twin"] * 31 + ["Spare"]
    session, source = await plants.open()
    [bare] = await rows_titled(session, source, ["Dill"])
    assert len((await stored_values(session, bare, ["Bed"]))["Bed"]["relation"]) == 32
    with pytest.raises(Ambiguous, match="31 rows"):
        await plants.prepare({"Bed": "Twin"})


async def test_stored_values_copy_a_row(plants, emulator, garden):
    session, _ = await plants.open()
    basil = await session.objects.page(garden.ids["Basil"])
    stored = await stored_values(session, basil)
    assert "Cost" not in stored and stored["Photos"]["files"][1]["type"] == "file"
    copy = emulator.request("PATCH", f"pages/{garden.ids['Dill']}", {"properties": stored})
    assert [name for name in stored if not same_value(stored[name], copy["properties"][name])] == []


async def test_a_thousand_rows_cost_a_handful_of_requests(plants, emulator, garden):
    emulator.add_rows(garden.beds.data_source_id, [{"Name": f"Bed {n}"} for n in range(500)])
    writer = ValueWriter(*await plants.open())
    for n in range(1000):
        await writer.prepare(
            {"Name": f"Plant {n}", "Bed": f"Bed {499 - n % 500}", "Keeper": "Ada", "Tags": f"t{n % 9}"}
        )
    assert len(emulator.log) <= 12


async def test_a_page_outside_a_database_has_only_a_title(notion):
    writer = ValueWriter(session_of(notion), None)
    assert await writer.prepare({"Title": "A"}) == {"title": {"title": [{"type": "text", "text": {"content": "A"}}]}}
    with pytest.raises(InvalidInput, match="outside a database"):
        await writer.prepare({"Stage": "Done"})


async def test_writes_cannot_reach_outside_the_root(connect, emulator, garden):
    root = emulator.add_page(None, "Shed")
    tools = emulator.add_database(root, "Tools", {"Bed": relation(garden.beds)})
    [hoe] = emulator.add_rows(tools.data_source_id, [{"Name": "Hoe", "Bed": [garden.ids["North"]]}])
    session = session_of(connect(root=root))
    writer, page = ValueWriter(session, await session.names.source("Tools")), await session.objects.page(hoe)
    for values in (
        {"Bed": garden.ids["Spare"]},
        {"Bed+": "Spare"},
        {"Name": [{"mention": {"page": {"id": garden.home}}}]},
    ):
        with pytest.raises(NotAllowed):
            await writer.prepare(values)
    assert list(await plain_values(session, page)) == list(await stored_values(session, page)) == ["Name"]


async def test_people(plants, emulator, garden):
    emulator.missing_capabilities.add("list_users")
    assert await plants.prepare({"Keeper": "Ada"}) == {"Keeper": {"people": [{"id": garden.people["Ada Okafor"]}]}}
    people = People(session_of(plants.notion))
    assert await people.name_of(garden.people["Ben Ng"]) == "Ben Ng"
    with pytest.raises(NotFound, match="may not list users"):
        await people.find("Zed")


async def test_selecting_rows_for_a_write(plants, emulator):
    session, source = await plants.open()
    rows = await select_rows(session, source, "Tags = 'herb'", columns=["height"])
    assert [(row.title, row.properties["Height"]["number"]) for row in rows] == [("Basil", 9), ("Dill", None)]
    assert len((await select_rows(session, source, "true", columns=None))[3].properties) == 22
    assert len(await select_rows(session, source, {"property": "Edible", "checkbox": {"equals": True}})) == 2
    refused = ("", " where ", {}, {"or": []}, "order by Name", "Stage != 'Dnoe'", "Stgae = 'Done'", "Bed != 'Nort'")
    for where in (*refused, "Keeper != 'Zed'", "true group by Stage", "select id from Beds", "true union select 1"):
        with pytest.raises(InvalidInput):
            await select_rows(session, source, where)
    assert (await run_sql(session, "select Name, Height from Plants limit 1")).rows == [["Basil", 9]]


async def test_rows_by_title(plants, emulator, garden):
    session, source = await plants.open()
    assert [row.title for row in await rows_titled(session, source, ["dill", "Basil", "Dill"])] == ["Dill", "Basil"]
    assert len(queries(emulator)) == 1
    assert [row.title for row in await rows_titled(session, source, [garden.ids["Chive"]])] == ["Chive"]
    with pytest.raises(NotFound, match='Nearest: "Basil"'):
        await rows_titled(session, source, ["Bazil"])
    emulator.add_rows(garden.plants.data_source_id, [{"Name": "Dill"}])
    with pytest.raises(Ambiguous, match="2 rows"):
        await rows_titled(session, source, ["Dill"])
