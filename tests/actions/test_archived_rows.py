"""Archived rows, which a plain query leaves out without a sign."""

import httpx
import pytest

from notion_tasks_mcp.emulator import OUTCOMES
from tests.databases import column, refusal, relation, types
from tests.pages import add_page, title_of

pytestmark = pytest.mark.anyio

LEFT_OUT = 'Archived rows of "Seeds" are left out'


@pytest.fixture(params=OUTCOMES["archive_switch"], autouse=True)
def switch(request, emulator):
    emulator.assume(archive_switch=request.param)
    return request.param


@pytest.fixture
def seeds(emulator):
    """Only the archived row has a Note, or the option Old."""
    properties = {"Name": "title", "Note": "rich_text", "Kind": {"select": ["Old", "New"]}, "Stock": "number"}
    source = emulator.add_database(add_page(emulator, "Shed"), "Seeds", properties).data_source_id
    rows = [
        {"Name": "Dill", "Kind": "New", "Stock": 3},
        {"Name": "Rue", "Note": "bitter", "Kind": "Old", "Stock": 2},
        {"Name": "Mint", "Stock": 1},
    ]
    emulator.archive(emulator.add_rows(source, rows)[1])
    return source


def queries(emulator):
    return sum(entry.path.endswith("/query") for entry in emulator.log)


@pytest.mark.parametrize(
    ("archived", "names"), [(False, ["Mint", "Dill"]), (True, ["Mint", "Rue", "Dill"]), ("only", ["Rue"])]
)
async def test_they_can_be_asked_for(notion, seeds, archived, names):
    result = await notion.run("queryDatabase", {"database": seeds, "sort": "Stock", "archived": archived})
    assert [row["Name"] for row in result.data["rows"]] == names
    assert (LEFT_OUT in result.text) == (archived is False)


async def test_a_count_says_that_they_are_left_out_only_where_some_match(notion, seeds):
    every = await notion.run("queryDatabase", {"sql": "select count(*) n from Seeds"})
    assert (every.data["rows"], LEFT_OUT in every.text) == ([{"n": 2}], True)
    new = await notion.run("queryDatabase", {"sql": "select count(*) n from Seeds where Kind = 'New'"})
    assert (new.data["rows"], LEFT_OUT in new.text) == ([{"n": 1}], False)


@pytest.mark.parametrize(("archived", "cost"), [(slice(0), 5), (slice(0, 400), 2), (slice(250, 251), 5)])
async def test_noticing_them_costs_at_most_one_request(notion, emulator, switch, archived, cost):
    source = emulator.add_database(None, "Seeds", {"Name": "title"}).data_source_id
    rows = emulator.add_rows(source, [{"Name": f"Seed {n}"} for n in range(450)])[archived]
    emulator.archive(*rows)
    count = {"database": source, "sql": "select count(*) n from Seeds"}
    await notion.run("queryDatabase", count)
    emulator.log.clear()
    result = await notion.run("queryDatabase", count)
    assert (result.data["rows"], LEFT_OUT in result.text) == ([{"n": 450 - len(rows)}], bool(rows))
    plain_cost = -(-(450 - len(rows)) // 100)
    assert queries(emulator) == (cost if switch == "archive_status" else plain_cost + 1)


async def test_a_notion_that_lists_none_still_gives_the_others(connect, emulator, seeds):
    async def refusing(request):
        if b"archive" in request.content:
            return httpx.Response(400, json={"object": "error", "code": "validation_error", "message": "Unknown key."})
        return await emulator.transport().handle_async_request(request)

    notion = connect(http_client=httpx.AsyncClient(transport=httpx.MockTransport(refusing)))
    result = await notion.run("queryDatabase", {"database": seeds, "archived": True})
    assert [row["Name"] for row in result.data["rows"]] == ["Dill", "Mint"]
    assert "Notion refused to list archived rows" in result.text


@pytest.mark.parametrize(
    ("change", "name", "values"),
    [
        ({"Note": None}, "Note", [None, "bitter", None]),
        ({"Kind": {"removeOptions": ["Old"]}}, "Kind", ["New", "Old", None]),
    ],
)
async def test_they_guard_their_values_and_get_them_back(notion, emulator, seeds, change, name, values):
    params = {"database": seeds, "properties": change}
    assert "values in 1 row" in await refusal(notion, emulator, "updateDatabase", params)
    await notion.run("updateDatabase", params | {"dropData": True})
    assert name not in types(emulator, seeds) or column(emulator, seeds, name) != values
    await notion.run("undo", {})
    assert column(emulator, seeds, name) == values


async def test_undo_keeps_a_new_database_with_someones_archived_row(notion, emulator):
    made = await notion.run("createDatabase", {"parent": add_page(emulator, "Shed"), "title": "Seeds"})
    source = made.data["dataSourceId"]
    emulator.archive(*emulator.add_rows(source, [{"Name": "Rue"}], user=emulator.add_user("Ada", "ada@example.com")))
    assert 'the database "Seeds"' in (await notion.run("undo", {})).text
    assert not emulator.request("GET", f"data_sources/{source}")["in_trash"]


async def test_an_upsert_updates_them_and_adds_no_twin(notion, emulator, seeds):
    result = await notion.run("addRows", {"database": seeds, "key": "Name", "rows": [{"Name": "Rue", "Stock": 9}]})
    assert column(emulator, seeds, "Stock") == [3, 9, 1]
    assert 'archived rows, where they stay: "Rue"' in result.text
    await notion.run("undo", {})
    assert column(emulator, seeds, "Stock") == [3, 2, 1]


async def test_an_upsert_prefers_a_row_that_is_not_archived(notion, emulator, seeds):
    emulator.add_rows(seeds, [{"Name": "Rue", "Stock": 5}])
    await notion.run("addRows", {"database": seeds, "key": "Name", "rows": [{"Name": "Rue", "Stock": 9}]})
    assert column(emulator, seeds, "Stock") == [3, 2, 1, 9]


async def test_a_write_by_condition_leaves_them_and_says_so(notion, emulator, seeds):
    result = await notion.run("setProperties", {"database": seeds, "where": "true", "values": {"Stock": 0}})
    assert (column(emulator, seeds, "Stock"), LEFT_OUT in result.text) == ([0, 2, 0], True)


async def test_one_can_be_named_by_its_title(notion, emulator, seeds):
    await notion.run("setProperties", {"database": seeds, "pages": ["Rue"], "values": {"Stock": 0}})
    assert column(emulator, seeds, "Stock") == [3, 0, 1]


async def test_a_copy_names_them(notion, emulator, seeds):
    result = await notion.run("copyAndModify", {"page": seeds, "title": "Spare"})
    assert [title_of(row) for row in emulator.rows(result.data["dataSourceId"])] == ["Dill", "Mint"]
    assert 'Not copied: 1 archived row of "Seeds"' in result.text


@pytest.mark.parametrize("archived", [False, True])
@pytest.mark.parametrize(
    ("params", "file"),
    [({"database": "Seeds", "path": "out.csv"}, "out.csv"), ({"page": "Shed", "path": "out.md"}, "out/Seeds.csv")],
)
async def test_an_export_holds_them_or_says_so(connect, seeds, tmp_path, params, file, archived):
    (files := tmp_path / "files").mkdir()
    result = await connect(files=files).run("export", params | {"archived": archived})
    assert ("Rue" in (files / file).read_text("utf-8"), LEFT_OUT in result.text) == (archived, not archived)


async def test_many_related_ones_show_by_their_titles(notion, emulator, seeds):
    names = [f"Old {number}" for number in range(12)]
    emulator.archive(*(old := emulator.add_rows(seeds, [{"Name": name} for name in names])))
    beds = emulator.add_database(None, "Beds", {"Name": "title", "Seeds": relation(seeds)}).data_source_id
    emulator.add_rows(beds, [{"Name": "North", "Seeds": old}])
    assert (await notion.run("queryDatabase", {"database": beds})).data["rows"][0]["Seeds"] == names


async def test_a_search_of_content_says_that_it_left_them_out(notion, seeds):
    found = await notion.run("search", {"query": "bitter", "under": "Shed", "content": True})
    assert (found.data["hits"], LEFT_OUT in found.text) == ([], True)
