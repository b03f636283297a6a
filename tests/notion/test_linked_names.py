"""Names of wikis, linked databases and views."""

import pytest

from notion_tasks_mcp import InvalidInput, NotAllowed, NotFound
from notion_tasks_mcp.emulator.assumptions import OUTCOMES
from tests.pages import add_page, writes

pytestmark = pytest.mark.anyio

ROWS = "|Name|\n|-|\n|Dill|\n\n1 row"


@pytest.fixture
def seeds(emulator):
    seeds = emulator.add_database(add_page(emulator, "Shed"), "Seeds", {"Name": "title"})
    emulator.add_rows(seeds.data_source_id, [{"Name": "Dill"}])
    return seeds


@pytest.fixture(params=OUTCOMES["linked_database_retrieval"])
def linked(request, emulator, seeds):
    emulator.assume(linked_database_retrieval=request.param)
    return emulator.add_linked_database(add_page(emulator, "Board"), seeds.data_source_id, "To sow")


def first_view(emulator, database_id):
    return emulator.request("GET", "views", query={"database_id": database_id})["results"][0]["id"]


async def rows(notion, name):
    return (await notion.run("queryDatabase", {"database": name})).text


async def test_a_linked_database_gives_the_rows_of_its_original(notion, linked):
    assert await rows(notion, linked) == await rows(notion, "Board/To sow") == ROWS


@pytest.mark.parametrize("views", ["empty", "not_found"])
async def test_a_linked_database_that_hides_its_source(notion, emulator, linked, views):
    view = first_view(emulator, linked)
    emulator.assume(linked_database_views=views)
    with pytest.raises(NotFound, match="is a linked database whose source Notion does not tell"):
        await rows(notion, linked)
    assert ROWS in await rows(notion, f"https://www.notion.so/{linked}?v={view}")


async def test_a_linked_database_is_no_way_out_of_the_root(connect, emulator, linked):
    for name in (linked, f"view://{first_view(emulator, linked)}"):
        with pytest.raises(NotAllowed, match="outside"):
            await rows(connect(root="Board"), name)


async def test_a_view_is_queried_but_does_not_stand_for_its_database(notion, emulator, seeds):
    view = f"{{{{view://{first_view(emulator, seeds.id)}}}}}"
    assert ROWS in await rows(notion, view)
    with pytest.raises(InvalidInput, match="is a view"):
        await notion.run("trashPages", {"pages": [view]})
    assert writes(emulator) == []


async def test_trashing_a_linked_database_spares_the_original(notion, emulator, seeds):
    linked = emulator.add_linked_database(add_page(emulator, "Board"), seeds.data_source_id)
    with pytest.raises(InvalidInput, match="is a linked database"):
        await notion.run("trashPages", {"pages": [linked]})
    assert writes(emulator) == []


@pytest.fixture(params=OUTCOMES["wiki_home_lists"])
def wiki(request, emulator):
    emulator.assume(wiki_home_lists=request.param)
    wiki = emulator.add_wiki(add_page(emulator, "Team"), "Handbook", ["Welcome"])
    add_page(emulator, "Spades", "Oil the handles", add_page(emulator, "Tools", parent=wiki.id))
    emulator.add_rows(emulator.add_database(wiki.id, "Loans", {"Name": "title"}).data_source_id, [{"Name": "Dill"}])


async def test_a_wiki_and_what_it_holds_go_by_title_or_path(notion, wiki):
    assert await rows(notion, "Handbook") == await rows(notion, "Team/Handbook")
    assert await rows(notion, "Handbook/Loans") == await rows(notion, "Team/Handbook/Loans") == ROWS
    for name in ("Spades", "Handbook/Spades", "Handbook/Tools/Spades", "Team/Handbook/Tools/Spades"):
        assert "Oil the handles" in (await notion.run("getPage", {"page": name})).text


async def test_hits_of_a_wiki_do_not_repeat(notion, wiki):
    hits = (await notion.run("search", {"query": "handles", "content": True})).data["hits"]
    assert [(hit["title"], hit["parent"]) for hit in hits] == [("Spades", "Tools")]


async def test_a_read_says_that_the_filter_of_a_linked_database_was_left_out(notion, emulator, linked):
    view = first_view(emulator, linked)
    emulator.request("PATCH", f"views/{view}", {"filter": {"property": "Name", "title": {"equals": "Sage"}}})
    assert f"name view://{view.replace('-', '')} for that" in await rows(notion, linked)
    assert "Dill" not in await rows(notion, f"view://{view}")


async def test_an_archived_row_goes_by_its_path(notion, emulator, seeds):
    emulator.archive(add_page(emulator, "Sage", "Sown in May", seeds.data_source_id))
    assert "Sown in May" in (await notion.run("getPage", {"page": "Seeds/Sage"})).text
