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
        ({"where": "coalesce(Stage, '') != 'Dnoe'"}, 'Did you mean "Done"?'),
        ({"where": "ifnull(Stage, 'none') not in ('none', 'Dnoe')"}, 'Did you mean "Done"?'),
        ({"where": "coalesce(Stage, '') not like '%Dnoe%'"}, 'Did you mean "Done"?'),
        ({"where": "not text(Stage) contains 'Dnoe'"}, 'Did you mean "Done"?'),
        ({"where": "lower(trim(Stage)) != 'dnoe'"}, 'Did you mean "Done"?'),
        ({"where": "Stage collate nocase != 'Dnoe'"}, 'Did you mean "Done"?'),
        ({"where": "cast(Stage as text) != 'Dnoe'"}, 'Did you mean "Done"?'),
        ({"where": {"property": "Stage", "select": {"does_not_equal": "Dnoe"}}}, 'Did you mean "Done"?'),
        ({"where": ""}, "no condition"),
        ({"where": {}}, "no condition"),
        ({"where": "select * from Plants"}, "must be a condition"),
        ({}, "Give pages, or database with where"),
    ],
)
async def test_a_doubtful_selection_touches_no_row(notion, emulator, plants, selection, said):
    assert said in await refusal(notion, emulator, "trashPages", {"database": "Plants", **selection})


@pytest.mark.parametrize("where", ["coalesce(Stage, 'none') in ('done', 'none')", "trim(Stage) like 'do%'"])
async def test_an_option_or_its_fallback_is_no_misspelling(notion, plants, where):
    preview = await notion.run("trashPages", {"database": "Plants", "where": where, "dryRun": True})
    assert "Chive; Dill" in preview.text


async def test_me_is_refused_with_advice_where_nobody_is_listed(notion, emulator):
    emulator.add_database(None, "Chores", {"Name": "title", "Who": "people"})
    said = await refusal(notion, emulator, "trashPages", {"database": "Chores", "where": "Who = 'me'"})
    assert said.endswith("Name the person by id.")


async def test_a_dry_run_and_an_empty_match_write_nothing(notion, emulator, plants):
    preview = await notion.run("trashPages", {"database": "Plants", "where": "Stage = 'Done'", "dryRun": True})
    assert "Would trash 2 rows: Chive; Dill." in preview.text
    assert (await notion.run("trashPages", {"database": "Plants", "where": "Name = 'Mint'"})).change is None
    assert writes(emulator) == []
