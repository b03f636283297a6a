import pytest

from notion_tasks_mcp.emulator import Fault
from tests.databases import add_properties, column, refusal, relation, schema, settings, shown_in, types, views
from tests.pages import add_page, block, body, mention, tree, uploaded, words, writes

pytestmark = pytest.mark.anyio


@pytest.fixture
def home(emulator):
    return add_page(emulator, "Garden", "Intro", parent=add_page(emulator, "Home"))


@pytest.fixture
def beds(emulator, home):
    made = emulator.add_database(home, "Beds", {"Area": "number"})
    emulator.add_rows(made.data_source_id, [{"Name": "North", "Area": 4}, {"Name": "South", "Area": 6}])
    return made


@pytest.fixture
def plants(emulator, home, beds):
    statuses = [{"name": "Idea", "color": "pink"}, {"name": "Picked", "group": "Complete"}]
    properties = {
        "Stage": {"select": [{"name": "Seed", "color": "red"}, "Unused"], "description": "How far along"},
        "Status": {"status": statuses},
        "Height": {"number": {"format": "percent"}},
        "Photos": "files",
        "Bed": relation(beds.data_source_id, "Plants"),
        "Room": {"rollup": {"relation_property_name": "Bed", "rollup_property_name": "Area", "function": "sum"}},
        'A "sum"': {"formula": {"expression": 'prop("Height") + prop("Room")'}},
    }
    made = emulator.add_database(home, "Plants", properties)
    source, north, south = made.data_source_id, emulator.id_of("North"), emulator.id_of("South")
    add_properties(emulator, source, Likes=relation(source), Parent=relation(source, "Children"))
    add_properties(emulator, source, Twice={"formula": {"expression": 'prop("A \\"sum\\"") * 2'}})
    rows = [
        {"Name": "Sage", "Stage": "Seed", "Height": 1, "Bed": [north, south], "Status": "Picked"},
        {"Name": "Basil", "Height": 0, "Bed": [south], "Photos": [emulator.add_file("leaf.png", b"leaf")]},
        {"Name": "Dill"},
    ]
    sage, basil, dill = emulator.add_rows(source, rows, spacing=0)
    links = {"Likes": {"relation": [{"id": dill}, {"id": sage}]}, "Parent": {"relation": [{"id": basil}]}}
    emulator.request("PATCH", f"pages/{sage}", {"properties": links, "icon": {"emoji": "🌿"}})
    emulator.add_blocks(sage, ["Likes sun", uploaded(emulator), block("paragraph", [mention("page", id=dill)])])
    emulator.request("PATCH", f"databases/{made.id}", {"icon": {"emoji": "🌱"}, "is_inline": True})
    group = {"type": "select", "property_id": schema(emulator, source)["Stage"]["id"], "sort": {"type": "manual"}}
    view = {
        "name": "South",
        "type": "board",
        "filter": {"property": "Bed", "relation": {"contains": south}},
        "sorts": [{"property": "Height", "direction": "ascending"}],
        "configuration": {"type": "board", "group_by": group},
    }
    emulator.request("POST", "views", {"database_id": made.id, "data_source_id": source, **view})
    return made


def sources_of(emulator, database_id):
    return [source["id"] for source in emulator.request("GET", f"databases/{database_id}")["data_sources"]]


def sources_in(emulator, page_id):
    return [sources_of(emulator, b.id)[0] for b in tree(emulator, page_id) if b.type == "child_database"]


def table(emulator, source_id):
    return {name: (kind, column(emulator, source_id, name)) for name, kind in types(emulator, source_id).items()}


async def test_a_database_is_copied_whole_and_nothing_else_changes(notion, emulator, home, plants):
    before = emulator.snapshot()
    result = await notion.run("copyAndModify", {"database": "Plants"})
    assert '"Plants (copy)"' in result.text
    assert "schema, 3 rows, 2 files" in result.text
    assert "One-way in the copy, so that no other database changes: Bed." in result.text
    copy, after = result.data["dataSourceId"], emulator.snapshot()
    assert [key for key in before if after[key] != before[key]] == [home]
    assert table(emulator, copy) == table(emulator, plants.data_source_id)
    assert [settings(emulator, copy, name)["data_source_id"] for name in ("Likes", "Children")] == [copy, copy]
    assert [len(group["option_ids"]) for group in settings(emulator, copy, "Status")["groups"]] == [1, 0, 1]
    assert settings(emulator, copy, "Stage")["options"][0]["color"] == "red"
    assert schema(emulator, copy)["Stage"]["description"] == "How far along"
    assert settings(emulator, copy, "Height") == {"format": "percent"}
    assert (after[result.data["id"]]["icon"]["emoji"], after[result.data["id"]]["is_inline"]) == ("🌱", True)
    assert list(views(emulator, copy)) == ["Default view", "South"]
    assert shown_in(emulator, views(emulator, copy)["South"]) == ["Basil", "Sage"]

    emulator.clock.advance(7200)
    sage, basil, dill = emulator.rows(copy)
    assert (sage["icon"]["emoji"], words(emulator, sage["id"])[0]) == ("🌿", "Likes sun")
    assert tree(emulator, sage["id"])[2].text[0].mention.value == dill["id"]
    assert emulator.file_content(basil["properties"]["Photos"]["files"][0]["file"]["url"]) == b"leaf"
    await notion.run("undo")
    assert emulator.snapshot() == before


async def test_databases_inside_a_page_relate_to_each_others_copies(notion, emulator, home, beds, plants):
    emulator.add_blocks(home, [block("paragraph", [mention("page", id=emulator.id_of("Dill"))])])
    result = await notion.run("copyAndModify", {"page": "Garden", "title": "Next year"})
    assert "2 databases, 5 rows" in result.text
    assert "One-way" not in result.text
    assert words(emulator, result.data["id"]) == ["Intro", "Beds", "Plants", "Dill"]
    new_beds, new_plants = sources_in(emulator, result.data["id"])
    assert table(emulator, new_beds) == table(emulator, beds.data_source_id)
    assert table(emulator, new_plants) == table(emulator, plants.data_source_id)
    assert settings(emulator, new_plants, "Bed")["data_source_id"] == new_beds
    assert settings(emulator, new_beds, "Plants")["dual_property"]["synced_property_name"] == "Bed"
    assert shown_in(emulator, views(emulator, new_plants)["South"]) == ["Basil", "Sage"]
    assert tree(emulator, result.data["id"])[-1].text[0].mention.value == emulator.rows(new_plants)[2]["id"]


async def test_a_two_way_relation_costs_no_request_of_its_own_even_past_100_links(notion, emulator, home, beds):
    source = emulator.add_database(home, "Beans", {"Bed": relation(beds.data_source_id, "Beans")}).data_source_id
    emulator.add_rows(source, [{"Name": f"Bean {n}", "Bed": [emulator.id_of("North")]} for n in range(130)], spacing=7)
    result = await notion.run("copyAndModify", {"page": "Garden"})
    new_beds, new_beans = sources_in(emulator, result.data["id"])
    assert (
        column(emulator, new_beds, "Beans")[0]
        == column(emulator, new_beans, "Name")
        == column(emulator, source, "Name")
    )
    assert "Not copied" not in result.text
    assert len(writes(emulator)) <= 132 + 6
    assert len(emulator.log) <= 2 * 132 + 30


async def test_several_data_sources_and_a_database_inside_a_row(notion, emulator, beds):
    body = {"parent": {"database_id": beds.id}, "title": [{"text": {"content": "Pots"}}], "icon": {"emoji": "🪴"}}
    properties = {"Name": {"title": {}}, "Bed": relation(beds.data_source_id, "Pots")}
    pots = emulator.request("POST", "data_sources", body | {"properties": properties})["id"]
    north = emulator.id_of("North")
    emulator.add_rows(pots, [{"Name": "Clay", "Bed": [north]}])
    log = emulator.add_database(north, "Log", {"About": relation(beds.data_source_id, "Entries")})
    emulator.add_rows(log.data_source_id, [{"Name": "Dug", "About": [emulator.id_of("South")]}])
    result = await notion.run("copyAndModify", {"page": beds.id, "parent": "Home", "title": "Plots"})
    listed = emulator.request("GET", f"databases/{result.data['id']}")["data_sources"]
    assert [source["name"] for source in listed] == ["Beds", "Pots"]
    new_beds, new_pots = (source["id"] for source in listed)
    assert (table(emulator, new_beds), table(emulator, new_pots)) == (
        table(emulator, beds.data_source_id),
        table(emulator, pots),
    )
    [new_log] = sources_in(emulator, emulator.rows(new_beds)[0]["id"])
    assert settings(emulator, new_log, "About")["data_source_id"] == new_beds


async def test_what_cannot_be_copied_is_named(notion, emulator, home, beds):
    hidden = emulator.add_database(None, "Suppliers", {"Price": "number"})
    rollup = {"relation_property_name": "From", "rollup_property_name": "Price", "function": "sum"}
    properties = {
        "Water": "button",
        "From": relation(hidden.data_source_id),
        "Cost": {"rollup": rollup},
        "No": "unique_id",
    }
    tools = emulator.add_database(home, "Tools", properties)
    emulator.add_rows(tools.data_source_id, [{"Name": "Rake"}])
    emulator.add_template(tools.data_source_id, "New tool", ["Oil it"])
    view = {"name": "Cheap", "type": "table", "sorts": [{"property": "Cost", "direction": "ascending"}]}
    emulator.request("POST", "views", {"database_id": tools.id, "data_source_id": tools.data_source_id, **view})
    emulator.add_linked_database(home, beds.data_source_id, "All beds")
    emulator.unshare(hidden.id)
    result = await notion.run("copyAndModify", {"page": "Garden"})
    for name in ("Water", "From", "Cost", "New tool", 'view "Cheap"', "1 linked view", "No anew"):
        assert name in result.text
    _, copied_tools, _ = [block.id for block in tree(emulator, result.data["id"]) if block.type == "child_database"]
    assert types(emulator, sources_of(emulator, copied_tools)[0]).keys() == {"Name", "No"}


async def test_a_template_page_brings_its_databases_and_rows_can_be_left_out(notion, emulator, beds):
    emulator.add_rows(beds.data_source_id, [{"Name": "{{owner}}'s"}])
    made = await notion.run("createPage", {"parent": "Home", "title": "Plot", "template": "Garden", "markdown": "End"})
    assert words(emulator, made.data["id"]) == ["Intro", "Beds", "End"]
    filled = await notion.run("copyAndModify", {"page": beds.id, "variables": {"owner": "Ada"}})
    assert column(emulator, filled.data["dataSourceId"], "Name") == ["North", "South", "Ada's"]
    empty = await notion.run("copyAndModify", {"page": beds.id, "title": "Blank", "rows": False})
    assert table(emulator, empty.data["dataSourceId"]) == {"Name": ("title", []), "Area": ("number", [])}
    bare = await notion.run("copyAndModify", {"page": "Garden", "subpages": False})
    assert body(emulator, bare.data["id"]) == "Intro"


@pytest.mark.parametrize("nth", range(1, 15))
async def test_a_lost_reply_copies_nothing_twice(notion, emulator, beds, plants, nth):
    def is_change(entry):
        return entry.is_write and "file_uploads" not in entry.path

    emulator.faults.append(Fault(nth=nth, kind="drop", when="after", match=is_change))
    result = await notion.run("copyAndModify", {"page": "Garden"})
    copies = [table(emulator, source) for source in sources_in(emulator, result.data["id"])]
    assert copies == [table(emulator, beds.data_source_id), table(emulator, plants.data_source_id)]


async def test_under_a_root_the_copy_has_no_relation_to_outside(connect, emulator, beds, plants):
    shed = add_page(emulator, "Shed")
    emulator.request("PATCH", f"databases/{plants.id}", {"parent": {"type": "page_id", "page_id": shed}})
    result = await connect(root=shed).run("copyAndModify", {"page": "Plants"})
    assert "outside the root" in result.text
    assert not types(emulator, result.data["dataSourceId"]).keys() & {"Bed", "Room", "Twice"}
    assert not any(
        beds.data_source_id in f"{entry.path} {entry.body}" for entry in emulator.log if entry.method != "GET"
    )


async def test_a_dry_run_and_wrong_calls_write_nothing(notion, emulator, plants):
    assert (
        'Would copy database "Plants"' in (await notion.run("copyAndModify", {"page": "Plants", "dryRun": True})).text
    )
    assert writes(emulator) == []
    assert "addRows" in await refusal(notion, emulator, "copyAndModify", {"page": "Plants", "parent": "Beds"})
    assert "setProperties" in await refusal(
        notion, emulator, "copyAndModify", {"page": "Plants", "values": {"Height": 1}}
    )
