"""Arguments, filters and files read numbers, dates and truths alike."""

# ruff: noqa: F401, F811  (fixtures are imported by name)
from itertools import permutations

import pytest

from notion_tasks_mcp.errors import Ambiguous, InvalidInput
from notion_tasks_mcp.properties.property_types import PROPERTY_TYPES
from notion_tasks_mcp.properties.specs import read_spec
from tests.garden import garden, zone

pytestmark = pytest.mark.anyio

SPELLINGS = [
    ("Height", "(500)", -500),
    ("Height", "₹500", 500),
    ("Height", "$1,234", 1234),
    ("Height", "1.234,5 €", 1234.5),
    ("Height", "2,5", 2.5),
    ("Sown on", "March 4, 2029 3:00 PM UTC", "2029-03-04T15:00Z"),
    ("Sown on", "25/03/2029", "2029-03-25"),
    ("Sown on", "4 März 2029", "2029-03-04"),
    ("Sown on", "20290304", "2029-03-04"),
    ("Edible", "oui", True),
]


async def shown(notion, column, where):
    result = await notion.run("queryDatabase", {"database": "Plants", "columns": ["Name", column], "where": where})
    return {row["Name"]: row[column] for row in result.data["rows"]}


@pytest.mark.parametrize(("column", "text", "meant"), SPELLINGS)
async def test_every_way_in_reads_a_value_alike(notion, garden, column, text, meant):
    await notion.run("addRows", {"database": "Plants", "rows": [{"Name": "Filed", column: text}]})
    await notion.run("createPage", {"parent": "Plants", "title": "Made", "values": {column: text}})
    await notion.run("setProperties", {"pages": [garden.ids["Dill"]], "values": {column: text}})
    expected = dict.fromkeys(("Dill", "Filed", "Made"), meant)
    for where in (f"\"{column}\" = '{text}'", {column: text}, {"property": column, "equals": text}):
        found = await shown(notion, column, where)
        assert set(found.values()) == {meant}
        assert expected.items() <= found.items(), where


async def test_a_time_without_a_zone_is_local_and_named(notion, garden):
    values = {"Sown on": "March 4, 2027 3:00 PM"}
    result = await notion.run("setProperties", {"pages": [garden.ids["Dill"]], "values": values})
    assert "Times with no offset were taken as" in result.text
    found = await shown(notion, "Sown on", "\"Sown on\" = 'March 4, 2027 3:00 PM'")
    assert found["Dill"].startswith("2027-03-04T15:00")


async def test_one_end_of_a_range_settles_the_other(notion, garden):
    await notion.run("setProperties", {"pages": [garden.ids["Dill"]], "values": {"Sown on": "03/04/2027 - 13/04/2027"}})
    assert await shown(notion, "Sown on", "Name = 'Dill'") == {"Dill": "2027-04-03/2027-04-13"}


async def test_a_view_takes_the_same_spellings(notion, emulator, garden):
    view = {"name": "Late", "where": "Height > '(500)' and \"Sown on\" > '25/03/2027'"}
    await notion.run("updateDatabase", {"database": "Plants", "views": [view]})
    sent = next(entry.body for entry in emulator.log if entry.is_write)["filter"]["and"]
    assert (sent[0]["number"], sent[1]["date"]) == ({"greater_than": -500}, {"after": "2027-03-25"})


@pytest.mark.parametrize(
    ("column", "text", "meanings"),
    [("Height", "1,234", "'1.234' or '1234'"), ("Sown on", "03/04/2027", "'2027-03-04' or '2027-04-03'")],
)
async def test_what_is_ambiguous_is_never_guessed(notion, emulator, garden, column, text, meanings):
    condition = f"\"{column}\" = '{text}'"
    for action, arguments in [
        ("setProperties", {"pages": [garden.ids["Dill"]], "values": {column: text}}),
        ("createPage", {"parent": "Plants", "title": "Made", "values": {column: text}}),
        ("queryDatabase", {"database": "Plants", "where": condition}),
        ("queryDatabase", {"database": "Plants", "where": {"property": column, "equals": text}}),
        ("updateDatabase", {"database": "Plants", "views": [{"name": "Odd", "where": condition}]}),
    ]:
        with pytest.raises(Ambiguous, match=meanings):
            await notion.run(action, arguments)
    assert not any(entry.is_write for entry in emulator.log)


async def test_a_percentage_needs_a_percent_property(notion, garden):
    with pytest.raises(InvalidInput, match="a number such as"):
        await notion.run("setProperties", {"pages": [garden.ids["Dill"]], "values": {"Height": "2,5 %"}})


@pytest.mark.parametrize(
    ("column", "first", "second", "third"),
    [
        ("Keeper", "Ada Okafor", "Ben Ng", "Ben Lindqvist"),
        ("Bed", "North", "Spare", "South, sunny"),
        ("Tags", "herb", "autumn", "tea"),
        ("Photos", *(f"https://example.com/{name}.png" for name in "abc")),
    ],
)
async def test_signs_combine_in_any_order(notion, garden, column, first, second, third):
    def set_on_dill(values):
        return notion.run("setProperties", {"pages": [garden.ids["Dill"]], "values": dict(values)})

    signs = [(f"{column}+", [third]), (f"{column}-", [first])]
    for values in permutations(signs):
        await set_on_dill({column: [first, second]})
        await set_on_dill(values)
        assert await shown(notion, column, "Name = 'Dill'") == {"Dill": [second, third]}
    for number, values in enumerate(permutations([(column, [first, second]), *signs])):
        await set_on_dill({column: [first]})
        await set_on_dill(values)
        await notion.run("createPage", {"parent": "Plants", "title": f"New {number}", "values": dict(values)})
        found = await shown(notion, column, f"Name in ('Dill', 'New {number}')")
        assert list(found.values()) == [[second, third]] * 2


def test_each_spelling_of_a_type_means_that_type():
    for name, traits in PROPERTY_TYPES.items():
        for word in (name, *traits.spellings.split()) if traits.creatable else ():
            assert read_spec("Any", word).type == name
