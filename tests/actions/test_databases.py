from urllib.parse import unquote

import pytest

from notion_tasks_mcp import NotionError
from notion_tasks_mcp.emulator import Fault
from tests.databases import add_properties, column, options, refusal, relation, schema, settings, shown_in, types, views
from tests.pages import add_page, writes

pytestmark = pytest.mark.anyio


@pytest.fixture
def home(emulator):
    return add_page(emulator, "Garden")


@pytest.fixture
def beds(emulator, home):
    source = emulator.add_database(home, "Beds", {"Area": "number"}).data_source_id
    emulator.add_rows(source, [{"Name": "North", "Area": 4}, {"Name": "South", "Area": 6}])
    return source


@pytest.fixture
def plants(emulator, home, beds):
    stages = [{"name": "Seed", "color": "red", "description": "In the tray"}, "Sprout", "Grown", "Unused"]
    properties = {
        "Stage": {"select": stages, "description": "How far along"},
        "Tags": {"multi_select": ["herb", "tall"]},
        "Status": "status",
        "Height": "number",
        "Sown": "date",
        "Notes": "rich_text",
        "Edible": "checkbox",
        "Keeper": "people",
        "Spare": "url",
        "Bed": relation(beds, "Plants"),
        "Double": {"formula": {"expression": 'prop("Height") * 2'}},
    }
    source = emulator.add_database(home, "Plants", properties).data_source_id
    north, ada = emulator.id_of("North"), emulator.add_user("Ada")
    rows = [
        {"Name": "Basil", "Stage": "Seed", "Tags": ["herb"], "Height": 0, "Sown": "2027-02-27", "Bed": [north]},
        {"Name": "Chive", "Stage": "Sprout", "Tags": ["herb", "tall"], "Status": "Done", "Notes": "Cut", "Height": 9},
        {"Name": "Dill", "Stage": "Grown", "Status": "In progress", "Sown": "2027-03-04", "Edible": True},
        {"Name": "Sage", "Keeper": [ada]},
    ]
    emulator.add_rows(source, rows)
    return source


@pytest.fixture
def create(notion, home):
    async def run(properties, **more):
        result = await notion.run(
            "createDatabase", {"parent": "Garden", "title": "Seeds", "properties": properties, **more}
        )
        return result.data["dataSourceId"]

    return run


@pytest.fixture
def update(notion, plants):
    return lambda properties=None, **more: notion.run(
        "updateDatabase", {"database": plants, "properties": properties, **more}
    )


def contents(emulator, *sources):
    """All that an undo must restore; a property that is made again has a new id."""
    return [
        {
            name: (prop["type"], prop["description"], column(emulator, source, name))
            for name, prop in schema(emulator, source).items()
        }
        for source in sources
    ]


@pytest.mark.parametrize(
    "properties",
    [
        {"Size": ["S", "M"], "Who": "Person", "Tags": "multi-select", "Cost": "euro"},
        {"name": "text", "Size": {"options": "S, M"}, "Who": "user", "Tags": "tags", "Cost": {"format": "€"}},
        [
            {"name": "Size", "type": "select", "options": [{"name": "S", "color": "Grey"}, "M"]},
            {"name": "Who", "type": "people"},
            {"name": "Tags", "type": "multiSelect"},
            {"name": "Cost", "type": "currency", "currency": "EUR"},
        ],
        {
            "Name": {"title": {}},
            "Size": {"type": "select", "select": {"options": [{"name": "S"}, {"name": "M"}]}},
            "Who": {"people": {}},
            "Tags": {"multi_select": []},
            "Cost": {"number": {"format": "euro"}},
        },
        '{"Size": {"select": ["S", "M"]}, "Who": "people", "Tags": "multi_select", "Cost": {"number": "euro"}}',
    ],
)
async def test_the_first_guess_at_a_schema_works(create, emulator, properties):
    source = await create(properties)
    kinds = {name.title(): kind for name, kind in types(emulator, source).items()}
    assert kinds == {"Name": "title", "Size": "select", "Who": "people", "Tags": "multi_select", "Cost": "number"}
    assert options(emulator, source, "Size") == ["S", "M"]
    assert settings(emulator, source, "Cost") == {"format": "euro"}
    assert len(emulator.log) == 2


async def test_properties_that_need_each_other_are_made_in_order(notion, create, emulator, beds):
    before = emulator.snapshot()
    source = await create(
        {
            "Label": {"formula": 'format(prop("room") + prop("Twice"))'},
            "Room": {"type": "rollup", "relation": "bed", "property": "area", "function": "total"},
            "Twice": {"type": "formula", "expression": 'prop("Count") * 2'},
            "Offspring": {"type": "rollup", "relation": "Children", "function": "count"},
            "Bed": {"type": "relation", "database": "Beds", "twoWay": True},
            "Parent": {"type": "relation", "database": "Seeds", "twoWay": "Children"},
            "Count": "number",
            "State": {"type": "status", "options": ["Idea", {"name": "Soaking", "group": "in progress"}, "Done"]},
        },
        views=[{"name": "Family", "type": "board", "groupBy": "Parent", "where": "Room > 1 and State != 'Complete'"}],
        icon="🌱",
        inline=True,
    )
    [pea] = emulator.add_rows(source, [{"Name": "Pea", "Count": 3, "Bed": [emulator.id_of("North")]}])
    emulator.add_rows(source, [{"Name": "Pod", "Count": 1, "Parent": [pea]}])
    assert [column(emulator, source, name)[0] for name in ("Label", "Offspring", "Children")] == ["10", 1, ["Pod"]]
    assert column(emulator, beds, "Seeds") == [["Pea"], []]
    assert [len(group["option_ids"]) for group in settings(emulator, source, "State")["groups"]] == [1, 1, 1]
    assert shown_in(emulator, views(emulator, source)["Family"]) == ["Pea"]
    for row in emulator.rows(source):
        emulator.request("PATCH", f"pages/{row['id']}", {"in_trash": True})
    await notion.run("undo")
    assert emulator.snapshot() == before


@pytest.mark.parametrize(
    ("properties", "said"),
    [
        ({"Size": "slect"}, 'Did you mean "select"?'),
        ({"Size": {"type": "select", "opts": []}}, 'unknown key "opts"'),
        ({"Size": {"type": "date", "options": ["S"]}}, "a date property has no options"),
        ({"Size": ["Paris, France"]}, "no comma"),
        ({"Size": [{"name": "S", "color": "teal"}]}, "Colours: default"),
        ({"Size": {}}, "needs a type"),
        ({"A": "title", "B": "title"}, "one title"),
        ({"Size": "text", "size": "number"}, "already a property"),
        ({"Bed": "relation"}, "needs a database"),
        ({"Bed": {"relation": "Bedz"}}, 'Nearest: "Beds"'),
        ({"Bed": {"database": "Beds", "twoWay": "Area"}}, 'already has a property called "Area"'),
        ({"Bed": {"database": "Beds"}, "Sum": {"function": "sum", "property": "Aera"}}, 'Did you mean "Area"?'),
        ({"Bed": {"database": "Beds"}, "Sum": {"function": "add"}}, "Functions: average"),
        ({"Sum": "rollup"}, "no relation yet"),
        ({"Cost": "number", "Twice": {"formula": 'prop("Cots") * 2'}}, 'Did you mean "Cost"?'),
        ({"A": {"formula": 'prop("B")'}, "B": {"formula": 'prop("A")'}}, "computed from itself"),
    ],
)
async def test_a_wrong_schema_creates_nothing(notion, emulator, beds, properties, said):
    call = {"parent": "Garden", "title": "Seeds", "properties": properties}
    assert said in await refusal(notion, emulator, "createDatabase", call)


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("nth", [1, 2, 3, 4, 5])
async def test_a_lost_reply_makes_nothing_twice(create, emulator, home, beds, nth, when):
    emulator.faults.append(Fault(nth=nth, kind="drop", when=when, match=lambda entry: entry.is_write))
    properties = {"Bed": {"database": "Beds", "twoWay": True}, "Parent": {"database": "self", "twoWay": "Children"}}
    source = await create(properties, views=["list"])
    assert types(emulator, source).keys() == {"Name", "Bed", "Parent", "Children"}
    assert types(emulator, beds).keys() == {"Name", "Area", "Seeds"}
    assert (
        len(emulator.tree(home))
        == len(emulator.request("GET", "views", query={"data_source_id": source})["results"])
        == 2
    )


async def test_a_new_options_colour_is_in_the_receipt(update):
    assert "(+Ripe [red]; now " in (await update({"Stage": {"options": [{"name": "Ripe", "color": "red"}]}})).text


async def test_a_calendar_grouped_by_a_date_is_arranged_by_it(update, emulator, plants):
    await update(views=[{"name": "Sowing", "type": "calendar", "groupBy": "Sown"}])
    assert views(emulator, plants)["Sowing"]["configuration"]["date_property_id"] == unquote(
        schema(emulator, plants)["Sown"]["id"]
    )


async def test_a_new_option_leaves_the_others_intact(notion, update, emulator, plants):
    before, old = emulator.snapshot(), schema(emulator, plants)["Stage"]
    result = await update({"stage": ["seed", "Flowering"]})
    assert result.text.startswith(
        'Updated "Plants": changed Stage (+Flowering; now Seed, Sprout, Grown, Unused, Flowering).'
    )
    new = schema(emulator, plants)["Stage"]
    assert (new["select"]["options"][:4], new["description"]) == (old["select"]["options"], "How far along")
    assert column(emulator, plants, "Stage") == ["Seed", "Sprout", "Grown", None]
    assert len(writes(emulator)) == 1
    await notion.run("undo")
    assert emulator.snapshot() == before


HARMLESS = [
    {"Notes": {"name": "Remarks"}, "Name": {"rename": "Plant"}},
    {"Plant": "title"},
    [{"name": "Stage", "newName": "Phase", "options": ["Wilted"]}],
    {"Status": {"options": [{"name": "Resting", "group": "Complete"}]}},
    {"Height": {"format": "percent", "description": "Of the fence"}, "Stage": {"description": None}},
    {"Height": {"name": "Size"}, "Double": {"expression": 'prop("Size") * 3'}, "Half": {"formula": 'prop("Size")/2'}},
    {"Next": {"type": "relation", "database": "self", "twoWay": "Previous"}, "State": "status", "Code": "id"},
    {
        "Winter": {"database": "Beds", "twoWay": True},
        "Room": {"relation": "Winter", "property": "Area", "function": "sum"},
    },
    {"Spare": None, "Double": {"remove": True}, "Stage": {"removeOptions": ["Unused"]}},
    {"Spare": "email"},
]


@pytest.mark.parametrize("properties", HARMLESS)
async def test_a_change_is_made_once_and_can_be_undone(notion, update, emulator, plants, beds, properties):
    before = contents(emulator, plants, beds), options(emulator, plants, "Stage")
    made = await update(properties)
    assert made.change
    assert (await update(properties)).change is None
    assert "Left alone" not in (await notion.run("undo", {"change": made.change})).text
    assert (contents(emulator, plants, beds), options(emulator, plants, "Stage")) == before


@pytest.mark.parametrize(
    ("properties", "name", "left"),
    [
        ({"Notes": None, "Edible": None, "Status": None}, "Notes", None),
        ({"Height": None, "Double": None}, "Height", None),
        ({"Bed": None}, "Bed", None),
        ({"Notes": {"type": "number", "name": "Count"}}, "Count", [None] * 4),
        ({"Stage": "multi_select"}, "Stage", [["Seed"], ["Sprout"], ["Grown"], []]),
        ({"Status": "select"}, "Status", [None, "Done", "In progress", None]),
        ({"Stage": {"removeOptions": "Seed"}}, "Stage", [None, "Sprout", "Grown", None]),
        ({"Tags": {"options": [{"name": "herb", "remove": True}]}}, "Tags", [[], ["tall"], [], []]),
        ({"Bed": {"twoWay": False}}, "Bed", [["North"], [], [], []]),
        ({"Bed": {"database": "self"}}, "Bed", [[]] * 4),
    ],
)
async def test_data_is_dropped_only_when_asked(notion, update, emulator, plants, beds, properties, name, left):
    before = contents(emulator, plants, beds)
    call = {"database": plants, "properties": properties}
    assert "dropData: true" in await refusal(notion, emulator, "updateDatabase", call)
    await update(properties, dropData=True)
    assert (column(emulator, plants, name) if name in types(emulator, plants) else None) == left
    assert ("Plants" in types(emulator, beds)) == (name != "Bed")
    assert "Left alone" not in (await notion.run("undo")).text
    assert contents(emulator, plants, beds) == before


async def test_a_one_way_relation_becomes_two_way_and_back(notion, update, emulator, plants, beds):
    add_properties(emulator, plants, Winter=relation(beds))
    emulator.add_rows(plants, [{"Name": "Kale", "Winter": [emulator.id_of("South")]}])
    before = emulator.snapshot()
    await update({"Winter": {"twoWay": "Guests"}})
    assert column(emulator, beds, "Guests") == [[], ["Kale"]]
    await notion.run("undo")
    assert emulator.snapshot() == before


async def test_a_rollup_on_the_other_side_of_a_relation_is_not_broken_unasked(notion, emulator, plants, beds):
    await notion.run("updateDatabase", {"database": beds, "properties": {"Crops": {"function": "count"}}})
    text = await refusal(notion, emulator, "updateDatabase", {"database": plants, "properties": {"Bed": None}})
    assert 'In "Beds", Crops cannot be computed without Plants' in text


async def test_dropped_values_are_kept_at_any_size(notion, update, emulator, plants):
    emulator.add_rows(plants, [{"Name": "Bean", "Notes": "x"}] * 200)
    result = await update({"Notes": None}, dropData=True)
    assert "Cleared Notes values in 201 rows." in result.text
    assert len(writes(emulator)) == 1
    await notion.run("undo")
    assert sum(bool(row["properties"]["Notes"]["rich_text"]) for row in emulator.rows(plants)) == 201


async def test_a_formula_that_notion_refuses_costs_no_data(update, emulator):
    before = emulator.snapshot()
    with pytest.raises(NotionError, match="Nothing was changed"):
        await update({"Notes": None, "Odd": {"formula": "1 +"}}, dropData=True)
    assert emulator.snapshot() == before


@pytest.mark.parametrize(
    ("properties", "said"),
    [
        ({"Stgae": ["Wilted"]}, 'Did you mean "Stage"?'),
        ({"Ntoes": None}, 'Did you mean "Notes"?'),
        ({"Notes": "Remarks"}, '{"name": "New"}'),
        ({"Notes": {"name": "height"}}, "already a property"),
        ({"Name": None}, "cannot remove or retype"),
        ({"Notes": "title"}, "one title"),
        ({"Stage": {"options": [{"name": "Seed", "rename": "Pip"}]}}, "renameOptions"),
        ({"Stage": [f"S{n}" for n in range(99)]}, "one request holds 100"),
        ({"Height": None}, "Double cannot be computed without Height"),
        ({"Bed": {"twoWay": "Crops"}}, 'updateDatabase on "Beds"'),
    ],
)
async def test_a_wrong_change_writes_nothing(notion, emulator, plants, properties, said):
    call = {"database": plants, "properties": {"Fine": "date", **properties}}
    assert said in await refusal(notion, emulator, "updateDatabase", call)


@pytest.mark.parametrize(
    ("properties", "action", "since", "said"),
    [
        ({"Cost": "number"}, "setProperties", {"pages": "Dill", "values": {"Cost": 0}}, "Cost now holds values"),
        ({"Stage": ["Wilted"]}, "setProperties", {"pages": "Dill", "values": {"Stage": "Wilted"}}, "option Wilted"),
        ({"Stage": ["Wilted"]}, "updateDatabase", {"properties": {"Stage": ["Dry"]}}, "options of Stage changed"),
        ({"Notes": {"name": "A"}}, "updateDatabase", {"properties": {"A": {"name": "B"}}}, "A was renamed to B"),
        ({"Spare": None}, "updateDatabase", {"properties": {"Spare": "date"}}, "new property called Spare"),
    ],
)
async def test_undo_spares_later_work(notion, update, emulator, plants, properties, action, since, said):
    made = await update(properties)
    await notion.run(action, {"database": plants, **since})
    before = emulator.snapshot()
    assert said in (await notion.run("undo", {"change": made.change})).text
    assert emulator.snapshot() == before


async def test_a_renamed_database_is_found_at_once(notion, update, emulator):
    emulator.search_lag, before = 60, emulator.snapshot()
    await update(title="Herbs", description="What grows", locked=True)
    assert "What grows" in (await notion.run("getDatabase", {"database": "Herbs"})).text
    await notion.run("undo")
    assert emulator.snapshot() == before


@pytest.mark.parametrize(
    "where",
    [
        "Status = 'done'",
        "Status != 'Complete' and Stage is not null",
        "Stage not in ('Seed', 'Grown') or (Edible and Sown >= today())",
        "not (Height > 0)",
        "Height between 1 and 10 or Tags is null",
        "Sown != '2027-03-04'",
        "Sown < date('now', '+7 days') and Sown > date('now', '-1 day')",
        "Tags contains 'tall' or Name like 'd%'",
        "Name not like '%il%'",
        "Bed = 'North' or Keeper = 'Ada'",
        "Double > 5",
        "created_time < today() and not Edible",
        {"Stage": ["Seed", "Grown"]},
        {"property": "status", "select": {"equals": "Done"}},
    ],
)
async def test_a_view_shows_the_rows_that_its_condition_selects(notion, update, emulator, plants, where):
    view = {"name": "Some", "where": where, "sort": "Name desc"}
    await update(views=[view])
    asked = await notion.run("queryDatabase", {"database": plants, "where": where, "sort": "Name desc"})
    assert shown_in(emulator, views(emulator, plants)["Some"]) == [row["Name"] for row in asked.data["rows"]] != []
    assert (await update(views=view)).change is None


async def test_today_and_me_stay_relative_in_a_view(update, emulator, plants):
    await update(views={"Mine": {"where": "Sown < today() and Keeper = me"}})
    date, person = views(emulator, plants)["Mine"]["filter"]["and"]
    assert (date["date"], person["people"]) == ({"before": "today"}, {"contains": "me"})


async def test_views_are_matched_by_name_and_changes_undone(notion, update, emulator, plants):
    wanted = [{"name": "Board", "type": "kanban"}, {"type": "calendar", "date": "Picked", "columns": ["Stage"]}]
    assert (
        "added Picked (date); added views Board (board; groupBy Status), Calendar (calendar;"
        in (await update({"Picked": "date"}, views=wanted)).text
    )
    assert (await update({"Picked": "date"}, views=wanted)).change is None
    before = emulator.snapshot()
    changes = [
        {"name": "board", "rename": "Stages", "groupBy": "Stage", "where": "Edible"},
        {"name": "Default view", "groupBy": "Keeper", "sort": ["-Height", "Name"]},
    ]
    made = await update(views=changes)
    assert list(views(emulator, plants)) == ["Default view", "Stages", "Calendar"]
    assert views(emulator, plants)["Stages"]["configuration"]["group_by"]["type"] == "select"
    assert (await update(views=changes)).change is None
    await notion.run("undo", {"change": made.change})
    assert emulator.snapshot() == before
    assert "undo cannot bring back the view" in (await update(views={"Board": None})).text
    assert list(views(emulator, plants)) == ["Default view", "Calendar"]


@pytest.mark.parametrize(
    ("view", "said"),
    [
        ({"where": "length(Name) > 3"}, "cannot hold this condition exactly"),
        ({"where": "Name like 'B_s%l'"}, "cannot hold this condition exactly"),
        ({"where": "Height > Double"}, "cannot hold this condition exactly"),
        ({"where": "Sown > date('now', '-3 days')"}, "cannot hold this condition exactly"),
        ({"where": "Edible limit 3"}, "no limit"),
        ({"where": "Edible and (Height > 1 or (Height < 0 and Notes = 'x'))"}, "two deep"),
        ({"where": "Status = 'Dnoe'"}, 'Did you mean "Done"?'),
        ({"where": {"property": "Height", "number": {"gt": 1}}}, "It takes equals"),
        ({"sort": "Hieght desc"}, 'Did you mean "Height"?'),
        ({"type": "calendar", "date": "Notes"}, "Dates: Sown"),
        ({"type": "list", "groupBy": "Stage"}, "groupBy is for a table or board"),
        ({"name": "Default view", "type": "board"}, "cannot change that"),
        ({"name": "Default view", "remove": True}, "at least one view"),
        ({"colour": "red"}, 'no "colour"'),
    ],
)
async def test_a_wrong_view_writes_nothing(notion, emulator, plants, view, said):
    call = {"database": plants, "properties": {"Fine": "text"}, "views": [{"name": "Some", **view}]}
    assert said in await refusal(notion, emulator, "updateDatabase", call)


async def test_nothing_outside_the_root_is_related_to_or_changed(connect, emulator, beds):
    shed = add_page(emulator, "Shed")
    emulator.add_database(shed, "Tools", {"Bed": relation(beds, "Tools")})
    notion = connect(root=shed)
    for properties in ({"Other": {"database": beds}}, {"Bed": None}, {"Sum": {"relation": "Bed", "function": "count"}}):
        call = {"database": "Tools", "properties": properties, "dropData": True}
        assert "--root" in await refusal(notion, emulator, "updateDatabase", call)


async def test_dropping_values_warns_of_rows_in_the_trash(update):
    assert (await update({"Notes": None}, dropData=True)).text.splitlines()[1:3] == [
        "Cleared Notes values in 1 row.",
        "Rows in the trash lose theirs too, and undo cannot bring those back.",
    ]


async def test_importing_and_creating_take_the_same_types(notion, emulator, create):
    wanted = {
        "Fee": {"type": "number", "format": "CAD"},
        "Tax": "rupee",
        "Cost": "currency",
        "Size": {"type": "dropdown", "options": [{"name": "S", "color": "grey"}]},
    }
    call = {"parent": "Garden", "title": "Bought", "table": "Name,Fee,Tax,Cost,Size\nDill,1,2,3,S"}
    imported = (await notion.run("importTable", call | {"types": wanted})).data["dataSourceId"]
    for source in (imported, await create(wanted)):
        formats = [settings(emulator, source, name)["format"] for name in ("Fee", "Tax", "Cost")]
        assert formats == ["canadian_dollar", "rupee", "dollar"]
        assert settings(emulator, source, "Size")["options"][0]["color"] == "gray"
    slip = {"types": {"Fee": {"type": "number", "format": "dolar"}}}
    assert 'Did you mean "dollar"' in await refusal(notion, emulator, "importTable", call | slip)


async def test_rows_may_come_wrapped_and_lists_as_json(notion, emulator, plants):
    rows = [{"title": "Mint", "properties": {"Height": 3}}, {"values": {"title": "Rue", "Tags": '["tall"]'}}]
    await notion.run("addRows", {"database": plants, "rows": rows})
    await notion.run("setProperties", {"database": plants, "pages": "Mint", "values": {"Tags": '["herb","tall"]'}})
    assert column(emulator, plants, "Height")[-2:] == [3, None]
    assert column(emulator, plants, "Tags")[-2:] == [["herb", "tall"], ["tall"]]


async def test_a_row_can_link_to_one_added_before_it_in_the_same_call(notion, emulator, plants):
    add_properties(emulator, plants, Parent=relation(plants, "Children"))
    rows = [{"Name": "Herbs"}, {"Name": "Mint", "Parent": "herbs"}, {"Name": "Dill", "Parent": "Herbs"}]
    await notion.run("addRows", {"database": plants, "rows": rows, "key": "Name"})
    assert column(emulator, plants, "Parent") == [[], [], ["Herbs"], [], [], ["Herbs"]]
    await notion.run("undo", {})
    assert column(emulator, plants, "Parent") == [[]] * 4
    twice = {"database": plants, "rows": [{"Name": "Sage"}, {"Name": "Rue", "Parent": "Sage"}]}
    assert 'several rows are titled "Sage"' in await refusal(notion, emulator, "addRows", twice)


async def test_an_empty_status_is_not_imported_as_done(notion, emulator, home):
    call = {"parent": "Garden", "title": "Jobs", "table": "Name,State\nDig,Done\nSow,", "types": {"State": "status"}}
    result = await notion.run("importTable", call)
    assert column(emulator, result.data["dataSourceId"], "State") == ["Done", "Not started"]
    assert 'empty cells are "Not started"' in result.text


async def test_a_formula_of_text_is_true_where_it_has_any(notion, emulator, plants):
    add_properties(emulator, plants, Said={"formula": {"expression": 'prop("Notes")'}})
    await notion.run("trashPages", {"database": plants, "where": "not Said"})
    assert column(emulator, plants, "Name") == ["Chive"]


async def test_an_export_takes_a_querys_columns_and_sort(connect, plants, tmp_path):
    (folder := tmp_path / "files").mkdir()
    call = {"database": plants, "where": "Height >= 0", "columns": ["Name"], "sort": "Height desc", "path": "a.csv"}
    await connect(files=folder).run("export", call)
    assert (folder / "a.csv").read_text().split() == ["Name", "Chive", "Basil"]
