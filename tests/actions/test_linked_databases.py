"""A linked database shows another's rows. Work on rows reaches the original, and nothing else harms it."""

import pytest

from notion_tasks_mcp.emulator import OUTCOMES
from tests.databases import column
from tests.pages import add_page

pytestmark = pytest.mark.anyio


@pytest.fixture
def seeds(emulator):
    source = emulator.add_database(add_page(emulator, "Shed"), "Seeds", {"Name": "title", "Stock": "number"})
    emulator.add_rows(source.data_source_id, [{"Name": "Dill", "Stock": 3}])
    return source.data_source_id


@pytest.fixture(params=OUTCOMES["linked_database_retrieval"])
def linked(request, emulator, seeds):
    emulator.assume(linked_database_retrieval=request.param)
    return emulator.add_linked_database(add_page(emulator, "Board", "Today"), seeds, "To sow")


async def test_rows_are_written_through_it_and_undone(notion, emulator, seeds, linked):
    for action, params, stock in [
        ("addRows", {"database": linked, "rows": [{"Name": "Rue", "Stock": 1}]}, [3, 1]),
        ("createPage", {"parent": linked, "title": "Rue", "values": {"Stock": 2}}, [3, 2]),
        ("setProperties", {"database": linked, "where": "Stock = 3", "values": {"Stock": 4}}, [4]),
        ("trashPages", {"database": linked, "where": "Stock = 3"}, []),
    ]:
        await notion.run(action, params)
        assert column(emulator, seeds, "Stock") == stock
        await notion.run("undo", {})
        assert column(emulator, seeds, "Stock") == [3]


async def test_it_is_read_as_its_original(connect, linked, tmp_path):
    (files := tmp_path / "files").mkdir()
    notion = connect(files=files)
    assert (await notion.run("getDatabase", {"database": linked})).text.startswith("Seeds")
    await notion.run("export", {"database": linked, "path": "rows.csv"})
    assert "Dill,3" in (files / "rows.csv").read_text("utf-8")


@pytest.mark.parametrize("views", OUTCOMES["linked_database_views"])
async def test_a_walk_passes_it_and_a_copy_keeps_or_names_it(connect, emulator, linked, tmp_path, views):
    emulator.assume(linked_database_views=views)
    (files := tmp_path / "files").mkdir()
    notion = connect(files=files)
    assert (await notion.run("getTree", {"page": "Board"})).text == "- Board\n  - To sow (database)"
    assert (await notion.run("audit", {"under": "Board"})).data["pages"] == 1
    hits = (await notion.run("search", {"query": "Dill", "content": True})).data["hits"]
    assert [hit["parent"] for hit in hits] == ["Seeds"]
    assert 'linked view or not shared: "To sow"' in (await notion.run("export", {"page": "Board", "path": "./"})).text
    copy = await notion.run("copyAndModify", {"page": "Board", "parent": "Shed"})
    assert ("1 linked view" if views == "listed" else 'Not copied: the linked database "To sow"') in copy.text


async def test_a_path_leads_through_it_to_a_row(notion, linked):
    for name in (f"{linked}/Dill", "Board/To sow/Dill"):
        assert (await notion.run("getPage", {"page": name})).data["title"] == "Dill"


@pytest.mark.parametrize("is_dry", [True, False])
async def test_a_write_says_that_its_filter_does_not_narrow_the_rows(notion, emulator, linked, is_dry):
    [view] = emulator.request("GET", "views", query={"database_id": linked})["results"]
    emulator.request("PATCH", f"views/{view['id']}", {"filter": {"property": "Stock", "number": {"equals": 0}}})
    done = await notion.run("trashPages", {"database": linked, "where": "true", "dryRun": is_dry})
    assert 'This is all of "Seeds". The linked database filters it' in done.text
