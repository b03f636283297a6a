import pytest

from notion_tasks_mcp.emulator import Fault
from notion_tasks_mcp.footprint import count_tokens
from tests.databases import add_properties, column, refusal, relation
from tests.pages import add_page, title_of, writes

pytestmark = pytest.mark.anyio


@pytest.fixture
def home(emulator):
    return add_page(emulator, "Garden")


@pytest.fixture
def plants(emulator, home):
    properties = {"Stage": {"select": ["Seed", "Done"]}, "Tags": {"multi_select": ["herb"]}, "Sown": "date"}
    source = emulator.add_database(home, "Plants", properties | {"Height": "number"}).data_source_id
    add_properties(emulator, source, Companions=relation(source))
    rows = [("Basil", "Seed", ["herb"]), ("Chive", "Done", []), ("Dill", "Seed", []), ("Sage", None, ["herb"])]
    emulator.add_rows(source, [dict(zip(("Name", "Stage", "Tags"), row, strict=True)) for row in rows])
    return source


async def test_rows_that_hold_the_value_are_skipped_and_counted(notion, emulator, plants):
    call = {"database": "Plants", "where": "Stage != 'Done'", "values": {"tags+": "herb"}}
    result = await notion.run("setProperties", call)
    assert result.text.split("\n")[:3] == [
        "Set Tags (added to; the rest kept) on 1 row: Dill.",
        "Tags (empty) → herb",
        "2 rows already had that.",
    ]
    assert column(emulator, plants, "Tags") == [["herb"], [], ["herb"], ["herb"]]
    again = await notion.run("setProperties", call)
    assert (again.text, again.change) == ("3 rows already had that, so nothing changed.", None)
    assert len(writes(emulator)) == 1


async def test_three_rows_by_title_cost_one_query_and_three_writes(notion, emulator, plants):
    await notion.run(
        "setProperties", {"database": "Plants", "pages": ["basil", "Dill", "Sage"], "values": {"Height": 4}}
    )
    assert [entry.path.rpartition("/")[2] for entry in emulator.log if not entry.is_write] == ["search", "query"]
    assert len(writes(emulator)) == 3
    assert column(emulator, plants, "Height") == [4, None, 4, 4]


async def test_one_row_by_id_costs_three_requests(notion, emulator, plants):
    await notion.run(
        "setProperties", {"pageId": emulator.id_of("Basil"), "properties": {"Stage": None, "Tags-": "herb"}}
    )
    assert len(emulator.log) == 3
    assert (column(emulator, plants, "Stage")[0], column(emulator, plants, "Tags")[0]) == (None, [])


async def test_rows_of_several_databases_are_all_checked_first(notion, emulator, home, plants):
    tools = emulator.add_database(home, "Tools", {"Height": "number"}).data_source_id
    emulator.add_rows(tools, [{"Name": "Rake"}])
    text = await refusal(notion, emulator, "setProperties", {"pages": ["Basil", "Rake"], "values": {"Stage": "Done"}})
    assert 'At "Rake": "Tools" has no property "Stage"' in text
    await notion.run("setProperties", {"pages": ["Basil", "Rake"], "values": {"Height": 150}})
    assert column(emulator, plants, "Height")[0] == column(emulator, tools, "Height")[0] == 150


@pytest.mark.parametrize(
    ("call", "said"),
    [
        ({"pages": "Basil", "values": {"Sowed": "2027-03-04"}}, 'Did you mean "Sown"?'),
        ({"where": "Stage = 'Seed'", "values": {"Stage": "Dnoe"}}, 'Did you mean "Done"?'),
        ({"where": "Stage = 'Dnoe'", "values": {"Height": 1}}, 'Did you mean "Done"?'),
        ({"where": "Height > 9", "values": {"Height": "tall"}}, "takes a number"),
        ({"pages": ["Basil", "Bsail"], "values": {"Height": 1}}, 'Nearest: "Basil"'),
        ({"pages": "Basil", "values": {"Companions+": "Nettle"}}, 'No row of "Plants" is "Nettle"'),
        ({"values": {"Height": 1}}, "Give pages, or database with where"),
        ({"pages": "Basil", "values": {}}, "values"),
        ({"database": None, "pages": "Plants", "values": {"Height": 1}}, "is a database"),
    ],
)
async def test_a_mistake_fails_before_any_write(notion, emulator, plants, call, said):
    assert said in await refusal(notion, emulator, "setProperties", {"database": "Plants", **call})


async def test_a_relation_is_written_back_as_read_and_grows_past_the_cap(notion, emulator, plants):
    others = emulator.add_rows(plants, [{"Name": f"Bean {n}"} for n in range(31)])
    emulator.add_rows(plants, [{"Name": "Corn", "Companions": others}])
    [row] = (await notion.run("queryDatabase", {"database": "Plants", "where": "Name = 'Corn'"})).data["rows"]
    assert (await notion.run("setProperties", {"pages": "Corn", "values": row})).change is None
    await notion.run("setProperties", {"database": "Plants", "pages": "Corn", "values": {"Companions+": "Chive"}})
    assert len(column(emulator, plants, "Companions")[-1]) == 32
    await notion.run("undo")
    assert column(emulator, plants, "Companions")[-1] == [f"Bean {n}" for n in range(31)]


async def test_the_receipt_names_new_options_and_an_assumed_zone(notion, emulator, plants):
    zoned = await notion.run("setProperties", {"pages": "Basil", "values": {"Sown": "2027-03-04T23:30-05:00"}})
    assert column(emulator, plants, "Sown")[0] == "2027-03-04T23:30-05:00"
    assert "taken as" not in zoned.text
    result = await notion.run(
        "setProperties", {"pages": "Dill", "values": {"Sown": "2027-03-04T23:30", "Tags+": "tall"}}
    )
    assert "New Tags options: tall." in result.text
    assert "Times with no offset were taken as" in result.text


async def test_a_bulk_change_is_previewed_applied_once_and_undone(notion, emulator, plants):
    emulator.add_rows(plants, [{"Name": f"Bean {n}", "Stage": "Seed", "Height": n} for n in range(120)])
    before = emulator.snapshot()
    call = {"database": "Plants", "where": "Stage = 'Seed'", "values": {"Stage": "Done", "Height": 0}}
    assert "Would set Stage, Height on 122 rows" in (await notion.run("setProperties", call | {"dryRun": True})).text
    assert writes(emulator) == []
    emulator.log.clear()
    emulator.faults.append(Fault(nth=7, kind=503, when="after", match=lambda entry: entry.is_write))
    result = await notion.run("setProperties", call)
    assert result.text.split("\n")[1] == "In the first 5: Stage Seed → Done; Height (empty) / 1 / 2 → 0"
    assert count_tokens(result.text) < 65
    assert len(emulator.log) <= 122 + 6
    assert column(emulator, plants, "Stage").count("Done") == 123
    await notion.run("undo")
    assert emulator.snapshot() == before


async def test_a_page_outside_a_database_has_only_a_title(notion, emulator, home):
    assert "no property" in await refusal(notion, emulator, "setProperties", {"pages": home, "values": {"Stage": "x"}})
    await notion.run("setProperties", {"pages": home, "values": {"title": "Yard"}})
    assert title_of(emulator.request("GET", f"pages/{home}")) == "Yard"


async def test_rows_outside_the_root_are_refused(connect, emulator, plants):
    notion = connect(root=add_page(emulator, "Shed"))
    call = {"pages": emulator.id_of("Basil"), "values": {"Height": 1}}
    assert "--root" in await refusal(notion, emulator, "setProperties", call)
