import pytest

from tests.databases import column, refusal
from tests.pages import add_page, writes

pytestmark = pytest.mark.anyio


@pytest.fixture
def plants(emulator):
    source = emulator.add_database(add_page(emulator, "Garden"), "Plants", {"Stage": {"select": ["Seed", "Done"]}})
    stages = {"Basil": "Seed", "Chive": "Done", "Dill": "Done", "Sage": None}
    emulator.add_rows(source.data_source_id, [{"Name": name, "Stage": stage} for name, stage in stages.items()])
    return source.data_source_id


@pytest.mark.parametrize(
    ("selection", "left"),
    [
        ({"where": "Stage = 'done'"}, ["Basil", "Sage"]),
        ({"where": "Stage != 'Done'"}, ["Chive", "Dill"]),
        ({"where": {"property": "Stage", "select": {"is_empty": True}}}, ["Basil", "Chive", "Dill"]),
        ({"where": "1=1"}, []),
        ({"pages": ["dill", "Sage"]}, ["Basil", "Chive"]),
    ],
)
async def test_only_matching_rows_go_and_undo_brings_them_back(notion, emulator, plants, selection, left):
    await notion.run("trashPages", {"database": "Plants", **selection})
    assert column(emulator, plants, "Name") == left
    assert (len(writes(emulator)), len(emulator.log)) == (4 - len(left), 6 - len(left))
    await notion.run("undo")
    assert column(emulator, plants, "Name") == ["Basil", "Chive", "Dill", "Sage"]


@pytest.mark.parametrize(
    ("selection", "said"),
    [
        ({"where": "Stgae = 'Done'"}, "Stage"),
        ({"where": "\"Stgae\" != 'Done'"}, "Stage"),
        ({"where": "Stage != 'Dnoe'"}, 'Did you mean "Done"?'),
        ({"where": {"property": "Stage", "select": {"does_not_equal": "Dnoe"}}}, 'Did you mean "Done"?'),
        ({"where": ""}, "no condition"),
        ({"where": {}}, "no condition"),
        ({"where": "select * from Plants"}, "must be a condition"),
        ({}, "Give pages, or database with where"),
    ],
)
async def test_a_doubtful_selection_touches_no_row(notion, emulator, plants, selection, said):
    assert said in await refusal(notion, emulator, "trashPages", {"database": "Plants", **selection})


async def test_a_dry_run_and_an_empty_match_write_nothing(notion, emulator, plants):
    preview = await notion.run("trashPages", {"database": "Plants", "where": "Stage = 'Done'", "dryRun": True})
    assert "Would trash 2 rows: Chive; Dill." in preview.text
    assert (await notion.run("trashPages", {"database": "Plants", "where": "Name = 'Mint'"})).change is None
    assert writes(emulator) == []
