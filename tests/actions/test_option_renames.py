"""Renaming and recolouring options, which rows and views follow."""

import pytest

from notion_tasks_mcp import NotionError, PartialChange
from notion_tasks_mcp.emulator import Fault
from tests.databases import column, options, refusal, settings, shown_in, views
from tests.pages import add_page, writes

pytestmark = pytest.mark.anyio


def colored(**colors):
    return [{"name": name, "color": color} for name, color in colors.items()]


@pytest.fixture
def plants(emulator):
    properties = {
        "Stage": {"select": colored(Seed="red", Sprout="green", Grown="default"), "description": "How far along"},
        "Tags": {"multi_select": colored(herb="green", tall="gray", dry="brown")},
        "Status": "status",
        "Young": {"formula": {"expression": 'prop("Stage") == "Seed"'}},
    }
    made = emulator.add_database(add_page(emulator, "Garden"), "Plants", properties)
    rows = [
        {"Name": "Basil", "Stage": "Seed", "Tags": ["herb"]},
        {"Name": "Chive", "Stage": "Sprout", "Tags": ["herb", "tall"], "Status": "Done"},
        {"Name": "Dill", "Stage": "Seed", "Tags": ["tall", "dry"]},
    ]
    emulator.add_rows(made.data_source_id, rows)
    add_view(emulator, made.data_source_id, "Seeds", database_id=made.id)
    return made.data_source_id


def add_view(emulator, source, name, **place):
    filters = {
        "filter": {"and": [{"property": "Stage", "select": {"equals": "Seed"}}]},
        "quick_filters": {"Tags": {"multi_select": {"contains": "herb"}}},
    }
    emulator.request("POST", "views", {"data_source_id": source, "name": name, "type": "table", **filters, **place})


def link_from(emulator, source, title):
    parent = {"type": "page_id", "page_id": add_page(emulator, title)}
    add_view(emulator, source, "Linked", create_database={"parent": parent})


def state(emulator, source):
    names = ("Stage", "Tags", "Status")
    listed = [[(each["name"], each["color"]) for each in settings(emulator, source, n)["options"]] for n in names]
    filters = [(view["filter"], view["quick_filters"]) for view in views(emulator, source).values()]
    return listed, [column(emulator, source, name) for name in names], filters


@pytest.fixture
def update(notion, plants):
    return lambda properties, **more: notion.run(
        "updateDatabase", {"database": plants, "properties": properties, **more}
    )


async def test_rows_and_views_follow_a_renamed_option(update, emulator, plants):
    link_from(emulator, plants, "Dashboard")
    result = await update({"Stage": {"renameOptions": {"seed": "Pip"}}, "Tags": {"renameOptions": {"herb": "leaf"}}})
    assert state(emulator, plants)[0][0] == [("Pip", "red"), ("Sprout", "green"), ("Grown", "default")]
    assert column(emulator, plants, "Stage") == ["Pip", "Sprout", "Pip"]
    assert column(emulator, plants, "Tags") == [["leaf"], ["leaf", "tall"], ["tall", "dry"]]
    for name in ("Seeds", "Linked"):
        view = views(emulator, plants)[name]
        assert sorted(shown_in(emulator, view)) == ["Basil", "Dill"]
        assert list(view["quick_filters"].values()) == [{"multi_select": {"contains": "leaf"}}]
    assert 'changed Stage (Seed to "Pip")' in result.text and "Carried 2 rows and 2 views" in result.text
    assert 'The formula Young quotes "Seed"' in result.text
    assert "already so" in (await update({"Stage": {"renameOptions": {"seed": "Pip"}, "colors": {"Seed": "red"}}})).text


@pytest.mark.parametrize(
    ("name", "change", "listed", "values"),
    [
        ("Stage", {"colors": {"Seed": "blue"}}, "Seed [blue], Sprout [green], Grown). How", ["Seed", "Sprout", "Seed"]),
        ("Stage", colored(Grown="pink", Dry="red"), "Grown [pink], Dry [red])", ["Seed", "Sprout", "Seed"]),
        ("Stage", {"renameOptions": {"Seed": "SEED"}}, "(SEED [red], Sprout", ["SEED", "Sprout", "SEED"]),
        (
            "Stage",
            {"renameOptions": {"Seed": "Sprout", "Sprout": "Seed"}},
            "(Sprout [red], Seed [green], Grown)",
            ["Sprout", "Seed", "Sprout"],
        ),
        (
            "Tags",
            {"renameOptions": {"herb": "tall"}, "colors": {"tall": "blue"}},
            "(tall [blue], dry [brown])",
            [["tall"], ["tall"], ["tall", "dry"]],
        ),
        (
            "Tags",
            {"renameOptions": {"dry": "herb"}},
            "(herb [green], tall [gray])",
            [["herb"], ["herb", "tall"], ["tall", "herb"]],
        ),
        (
            "Status",
            {"renameOptions": {"Not started": "Idea", "Done": "Eaten"}, "colors": {"Done": "red"}},
            "(Idea; In progress [blue]; Eaten [red])",
            ["Idea", "Eaten", "Idea"],
        ),
    ],
)
async def test_a_change_and_its_undo(notion, update, emulator, plants, name, change, listed, values):
    before = state(emulator, plants)
    assert "Not as planned" not in (await update({name: change})).text
    assert listed in (await notion.run("getDatabase", {"database": plants})).text
    assert column(emulator, plants, name) == values
    assert "alone" not in (await notion.run("undo")).text
    assert state(emulator, plants) == before


async def test_beside_other_changes_of_the_call(notion, update, emulator, plants):
    before = state(emulator, plants)
    change = {"Stage": {"name": "Phase", "renameOptions": {"Seed": "Pip"}}}
    await update(change, views=[{"name": "Seeds", "where": "Phase != 'Pip'"}])
    assert column(emulator, plants, "Phase") == ["Pip", "Sprout", "Pip"]
    assert shown_in(emulator, views(emulator, plants)["Seeds"]) == ["Chive"]
    await notion.run("undo")
    assert state(emulator, plants) == before


async def test_an_archived_row_follows(update, emulator, plants):
    dill = emulator.id_of("Dill")
    emulator.archive(dill)
    await update({"Stage": {"renameOptions": {"Seed": "Pip"}}})
    assert emulator.request("GET", f"pages/{dill}")["properties"]["Stage"]["select"]["name"] == "Pip"


async def test_an_option_that_someone_chooses_meanwhile_stays(notion, update, emulator, plants):
    emulator.faults.append(Fault(times=99, match=lambda sent: sent.is_write and "pages" in sent.path))
    with pytest.raises(PartialChange):
        await update({"Stage": {"renameOptions": {"Seed": "Pip"}}})
    emulator.faults.clear()
    emulator.request(
        "PATCH", f"pages/{emulator.id_of('Chive')}", {"properties": {"Stage": {"select": {"name": "Seed"}}}}
    )
    assert "option Seed, which a row or view still uses" in (await notion.run("resume")).text
    assert column(emulator, plants, "Stage") == ["Pip", "Seed", "Pip"]
    await update({"Stage": {"renameOptions": {"Seed": "Pip"}}})
    assert options(emulator, plants, "Stage") == ["Pip", "Sprout", "Grown"]


async def test_a_blocked_listing_is_not_taken_for_having_no_views(update, emulator):
    emulator.faults.append(Fault(kind="html403", match=lambda sent: "views" in sent.path))
    with pytest.raises(NotionError):
        await update({"Stage": {"renameOptions": {"Seed": "Pip"}}})
    assert not writes(emulator)


async def test_a_dry_run_writes_nothing(update, emulator):
    result = await update({"Stage": {"colors": {"Seed": "blue"}}}, dryRun=True)
    assert "Would carry 2 rows and 1 view (Seeds)" in result.text and not writes(emulator)


async def test_a_view_outside_the_root_is_neither_changed_nor_broken(connect, emulator, plants):
    confined = connect(root=emulator.id_of("Garden"))
    await confined.run("updateDatabase", {"database": plants, "properties": {"Tags": {"colors": {"herb": "red"}}}})
    link_from(emulator, plants, "Secret")
    call = {"database": plants, "properties": {"Stage": {"renameOptions": {"Seed": "Pip"}}}}
    assert "--root" in await refusal(confined, emulator, "updateDatabase", call)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"renameOptions": {"Sead": "Pip"}}, 'Did you mean "Seed"?'),
        ({"renameOptions": {"Seed": "a, b"}}, "no comma"),
        ({"renameOptions": ["Seed", "Pip"]}, '{"Old": "New"}'),
        ({"colors": {"Sead": "red"}}, 'Did you mean "Seed"?'),
        ({"colors": {"Seed": "teal"}}, "is no colour"),
        ({"colors": {"Seed": "blue"}, "removeOptions": ["Grown"]}, "second call"),
        ({"colors": {"Seed": "blue"}, "type": "multi-select"}, "second call"),
    ],
)
async def test_a_wrong_change_writes_nothing(notion, emulator, plants, change, said):
    call = {"database": plants, "properties": {"Stage": change}}
    assert said in await refusal(notion, emulator, "updateDatabase", call)
