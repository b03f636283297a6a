"""What Notion refuses, cannot compute or stores in a form of its own."""

import pytest

from notion_tasks_mcp import NotionTasksError
from notion_tasks_mcp.emulator import OUTCOMES, Fault
from tests.databases import add_properties, column, relation
from tests.pages import add_page

pytestmark = pytest.mark.anyio

ICON = "https://www.notion.so/icons/leaf_green.svg"


@pytest.fixture
def files(tmp_path):
    (folder := tmp_path / "files").mkdir()
    return folder


def page_sizes(emulator):
    return [entry.body["page_size"] for entry in emulator.log if entry.path.endswith("/query")]


@pytest.mark.parametrize("outcome", OUTCOMES["unregistered_content_types"])
@pytest.mark.parametrize("name", ["a.wav", "a.WAV", "a.avi", "a.aac", "a.mp4", "a.tar.gz", "a.7z", "a.yaml"])
async def test_a_file_is_uploaded_and_copied_whatever_python_calls_it(connect, emulator, files, name, outcome):
    emulator.assume(unregistered_content_types=outcome)
    (files / name).write_bytes(b"sound")
    notion, page = connect(files=files), add_page(emulator, "Songs")
    await notion.run("uploadFile", {"page": page, "file": name})
    copy = await notion.run("copyAndModify", {"page": page, "parent": page})
    [block] = emulator.tree(copy.data["id"])
    assert emulator.file_content(block[block["type"]]["file"]["url"]) == b"sound"
    assert not any("content_type" in entry.body for entry in emulator.log if entry.path == "/v1/file_uploads")


@pytest.mark.parametrize("outcome", OUTCOMES["rollups_in_pages"])
async def test_rollups_that_notion_leaves_out_are_computed_from_their_items(notion, emulator, outcome):
    emulator.assume(rollups_in_pages=outcome)
    plants = emulator.add_database(None, "Plants", {"Name": "title", "Height": "number", "Tags": "multi_select"})
    rows = [{"Name": f"Plant {n % 28}", "Height": n or None, "Tags": [f"t{n}", "all"]} for n in range(30)]
    ids = emulator.add_rows(plants.data_source_id, rows)
    beds = emulator.add_database(None, "Beds", {"Name": "title", "Plants": relation(plants.data_source_id)})
    rolled = {"Median": ("Height", "median"), "Names": ("Name", "unique"), "Tags": ("Tags", "unique")}
    for name, (gathered, function) in (rolled | {"Shown": ("Name", "show_unique")}).items():
        settings = {"relation_property_name": "Plants", "rollup_property_name": gathered, "function": function}
        add_properties(emulator, beds.data_source_id, **{name: {"rollup": settings}})
    emulator.add_rows(beds.data_source_id, [{"Name": "North", "Plants": ids}])
    result = await notion.run("queryDatabase", {"database": "Beds"})
    for row in (result.data["rows"][0], (await notion.run("getPage", {"page": "North"})).data["properties"]):
        assert (row["Median"], row["Names"], row["Tags"], len(row["Shown"])) == (15, 28, 31, 28)
    assert result.data["complete"]


@pytest.fixture
def jobs(emulator):
    source = emulator.add_database(None, "Jobs", {"Name": "title", "Hours": "number", "Due": "date"}).data_source_id
    formulas = {
        "Twice": 'prop("Hours") * 2',
        "Big": 'prop("Hours") > 1',
        "Loud": 'upper(prop("Name"))',
        "When": 'prop("Due")',
    }
    add_properties(emulator, source, **{name: {"formula": {"expression": text}} for name, text in formulas.items()})
    rows = [("Dig", 1, "2027-02-26"), ("Sow", 2, "2027-03-01T10:00:00Z"), ("Weed", 3, "2027-04-01"), ("Rest", 0, None)]
    emulator.add_rows(source, [{"Name": name, "Hours": hours, "Due": due} for name, hours, due in rows])
    return source


def on(name, **condition):
    return {"property": name, "formula": condition}


DIG = {"property": "Name", "title": {"equals": "Dig"}}
FORMULA_FILTERS = [
    (on("Twice", number={"greater_than": 2}), "Sow Weed"),
    (on("Twice", number={"does_not_equal": 4}), "Dig Weed Rest"),
    (on("Big", checkbox={"equals": False}), "Dig Rest"),
    (on("Loud", string={"contains": "e"}), "Weed Rest"),
    (on("When", date={"is_empty": True}), "Rest"),
    (on("When", date={"past_week": {}}), "Dig Sow"),
    (on("When", date={"this_week": {}}), "Sow"),
    (on("When", date={"equals": "one_month_from_now"}), "Weed"),
    (on("When", date={"equals": "2027-03-01T10:00:30Z"}), "Sow"),
    ({"or": [DIG, on("Twice", number={"equals": 6})]}, "Dig Weed"),
    (
        {
            "and": [
                {"property": "Hours", "number": {"less_than": 3}},
                {"or": [DIG, on("Big", checkbox={"equals": True})]},
            ]
        },
        "Dig Sow",
    ),
]


@pytest.mark.parametrize("outcome", OUTCOMES["formula_filters"])
async def test_a_filter_on_a_formula_gives_the_same_rows_whoever_applies_it(notion, emulator, jobs, outcome):
    emulator.assume(formula_filters=outcome)
    for where, names in [*FORMULA_FILTERS, ("Twice > 2", "Sow Weed")]:
        result = await notion.run("queryDatabase", {"database": jobs, "where": where, "columns": ["Name"]})
        assert [row["Name"] for row in result.data["rows"]] == names.split(), where
    await notion.run("setProperties", {"database": jobs, "where": FORMULA_FILTERS[0][0], "values": {"Hours": 9}})
    assert column(emulator, jobs, "Hours") == [1, 9, 9, 0]


async def test_a_view_that_filters_by_a_formula_is_read(notion, emulator, jobs):
    view = {"name": "Long", "where": on("Twice", number={"greater_than": 2})}
    await notion.run("updateDatabase", {"database": jobs, "views": [view]})
    where = on("Loud", string={"starts_with": "s"})
    result = await notion.run("queryDatabase", {"database": jobs, "view": "Long", "where": where})
    assert [row["Name"] for row in result.data["rows"]] == ["Sow"]


async def test_a_database_of_over_100_columns(connect, emulator, files):
    notion, names = connect(files=files), [f"C{number}" for number in range(120)]
    home = add_page(emulator, "Home")
    source = emulator.add_database(home, "Wide", {"Name": "title"} | dict.fromkeys(names, "number")).data_source_id
    emulator.add_rows(source, [{"Name": f"Row {n}"} | dict.fromkeys(names, n) for n in range(8)])
    before = emulator.snapshot()
    listed = await notion.run("queryDatabase", {"database": source})
    assert listed.data["rows"][7] == {"Name": "Row 7"} | dict.fromkeys(names, 7)
    await notion.run("export", {"page": home, "path": "home.md"})
    assert (files / "home/Wide.csv").read_text("utf-8").splitlines()[-1] == "Row 7" + ",7" * 120

    emulator.faults.append(Fault(kind=504, when="after", match=lambda entry: entry.path == "/v1/pages"))
    rows = [{"Name": f"Row {n}"} | dict.fromkeys(names, 50) for n in range(9)]
    await notion.run("addRows", {"database": source, "key": "Name", "rows": rows})
    assert column(emulator, source, "C119") == [50] * 9
    await notion.run("undo", {})
    assert emulator.snapshot() == before

    copy = await notion.run("copyAndModify", {"page": source})
    assert all(column(emulator, copy.data["dataSourceId"], name) == list(range(8)) for name in names[::17])
    await notion.run("undo", {})
    assert emulator.snapshot() == before


@pytest.mark.parametrize(("most", "sizes"), [(25, [100, 25, 100, 25, 25]), (10, [100, 25, *[6] * 10])])
async def test_a_query_that_times_out_is_tried_with_smaller_pages(notion, emulator, most, sizes):
    source = emulator.add_database(None, "Slow", {"Name": "title"}).data_source_id
    emulator.add_rows(source, [{"Name": f"Row {n}"} for n in range(60)])
    emulator.query_timeout_above = most
    result = await notion.run("queryDatabase", {"database": source, "sql": "select count(*) n from Slow"})
    assert (result.data["rows"], page_sizes(emulator)) == ([{"n": 60}], sizes)


async def test_one_timeout_does_not_slow_the_rest(notion, emulator):
    source = emulator.add_database(None, "Slow", {"Name": "title"}).data_source_id
    emulator.add_rows(source, [{"Name": f"Row {n}"} for n in range(200)])
    emulator.faults.append(Fault(kind=504, match=lambda entry: entry.path.endswith("/query")))
    await notion.run("queryDatabase", {"database": source, "sql": "select count(*) from Slow"})
    assert page_sizes(emulator) == [100, 25, 100, 100]


@pytest.mark.parametrize(("action", "key"), [("editPage", "page"), ("updateDatabase", "database")])
async def test_a_built_in_icon_is_known_again_by_its_address(notion, emulator, action, key):
    home = emulator.add_page(None, "Home", icon={"emoji": "🌱"})
    database = emulator.add_database(home, "Seeds", {"Name": "title"})
    emulator.request("PATCH", f"databases/{database.id}", {"icon": {"emoji": "🌱"}})
    before, params = emulator.snapshot(), {key: home if key == "page" else database.id, "icon": ICON}
    first = await notion.run(action, params)
    emulator.clock.advance(3600)
    await notion.run(action, params)
    assert sum(entry.is_write for entry in emulator.log) == 1
    await notion.run("undo", {"change": first.change})
    assert emulator.snapshot() == before


async def test_a_built_in_icon_is_copied_exported_and_undone(connect, emulator, files):
    notion, home = connect(files=files), add_page(emulator, "Home")
    before = emulator.snapshot()
    markdown = f'<callout icon="{ICON}">\nMind the frost\n</callout>'
    made = await notion.run("createPage", {"parent": home, "title": "Leaf", "icon": ICON, "markdown": markdown})
    page = made.data["id"]
    assert "No change" in (await notion.run("editPage", {"page": page, "op": "replace", "markdown": markdown})).text
    await notion.run("export", {"page": page, "path": "leaf.md"})
    assert f'icon: "{ICON}"' in (files / "leaf.md").read_text("utf-8")
    copy = await notion.run("copyAndModify", {"page": page})
    assert emulator.request("GET", f"pages/{copy.data['id']}")["icon"]["icon"] == {"name": "leaf", "color": "green"}
    await notion.run("undo", {"change": copy.change})
    await notion.run("undo", {"change": made.change})
    assert emulator.snapshot() == before


async def test_seconds_mislead_no_key_or_comparison(notion, emulator, jobs):
    row = {"Due": "2027-03-01T10:00:45Z", "Hours": 5}
    await notion.run("addRows", {"database": jobs, "key": "Due", "rows": [row]})
    assert column(emulator, jobs, "Hours") == [1, 5, 3, 0]
    assert (await notion.run("setProperties", {"pages": ["Sow"], "values": row})).data["updated"] == 0
    result = await notion.run("queryDatabase", {"database": jobs, "where": "Due < '2027-03-01T10:01:00Z'"})
    assert [row["Name"] for row in result.data["rows"]] == ["Dig", "Sow"]


@pytest.fixture
def limited(emulator, jobs):
    source = emulator.add_database(None, "Days", {"Name": "title", "Job": relation(jobs)}).data_source_id
    emulator.limit_relation(source, "Job")
    emulator.add_rows(source, [{"Name": "Monday", "Job": [emulator.id_of("Rest")]}])
    return source


@pytest.mark.parametrize("outcome", OUTCOMES["over_relation_limit"])
@pytest.mark.parametrize("name", ["Monday", "Tuesday"])
async def test_links_past_the_limit_of_a_relation_are_not_lost_silently(notion, emulator, limited, name, outcome):
    emulator.assume(over_relation_limit=outcome)
    params = {"database": limited, "key": "Name", "rows": [{"Name": name, "Job": ["Dig", "Sow"]}]}
    if outcome == "refused":
        with pytest.raises(NotionTasksError, match="Job"):
            await notion.run("addRows", params)
    else:
        result = await notion.run("addRows", params)
        assert ("limited to one page" in result.text) == (outcome == "first_kept")
        await notion.run("undo", {})
    assert column(emulator, limited, "Job") == [["Rest"]]
