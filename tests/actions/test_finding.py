import pytest

from tests.pages import add_page, block

pytestmark = pytest.mark.anyio


@pytest.fixture
def wiki(emulator):
    wiki = add_page(emulator, "Wiki", "Welcome")
    [toggle] = emulator.add_blocks(wiki, [block("toggle", "More")])
    plans = add_page(emulator, "Plans", "- list\n  - the Launch is in May", parent=toggle)
    add_page(emulator, "Launch plan", parent=plans)
    tasks = emulator.add_database(wiki, "Tasks", {"Name": "title", "Note": "rich_text"})
    emulator.add_rows(tasks.data_source_id, [{"Name": "Book hall", "Note": "for the launch"}])
    add_page(emulator, "Launch", "Elsewhere")
    return wiki


async def titles(notion, **params):
    return [hit["title"] for hit in (await notion.run("search", params)).data["hits"]]


async def test_search_gives_a_line_per_hit_with_the_exact_title_first(notion, emulator, wiki):
    lines = (await notion.run("search", {"query": "launch"})).text.split("\n")
    assert [line[:-33] for line in lines] == ["- Launch (page)", "- Launch plan (page in Plans)"]
    assert lines[0].endswith(emulator.id_of("Launch").replace("-", ""))


async def test_search_narrows_by_type_place_and_limit(notion, wiki):
    assert await titles(notion, query="", type="database") == ["Tasks"]
    assert await titles(notion, query="launch", under="Wiki") == ["Launch plan"]
    assert "There are more" in (await notion.run("search", {"limit": 1})).text


async def test_content_search_reads_pages_and_rows_under_a_page(notion, wiki):
    result = await notion.run("search", {"query": "launch", "under": "Wiki", "content": True})
    assert {hit["title"]: hit["excerpt"] for hit in result.data["hits"]} == {
        "Plans": "the Launch is in May",
        "Launch plan": "",
        "Book hall": "for the launch",
    }


async def test_the_tree(notion, wiki):
    whole = "- Launch\n- Wiki\n  - Plans\n    - Launch plan\n  - Tasks (database)"
    assert (await notion.run("getTree")).text == whole
    shallow = await notion.run("getTree", {"page": "Wiki", "depth": 1})
    assert shallow.text == "- Wiki\n  - Plans\n  - Tasks (database)\nPages at depth 1 were not opened."


async def test_a_second_search_rereads_only_the_rows_edited_since(notion, emulator):
    source = emulator.add_database(
        add_page(emulator, "Wiki"), "Tasks", {"Name": "title", "Tag": "select"}
    ).data_source_id
    rows = emulator.add_rows(source, [{"Name": f"r{n}", "Tag": "bees" if n == 0 else None} for n in range(30)])
    search = {"query": "bees", "under": "Wiki", "content": True}
    assert await titles(notion, **search) == ["r0"]
    for edited in (1, 2):  # within one minute, which the row's time cannot show
        emulator.add_blocks(rows[edited], ["Order bees"])
        emulator.add_blocks(rows[1], [f"More bees {edited}"])
        emulator.log.clear()
        result = await notion.run("search", search)
        assert sorted(hit["title"] for hit in result.data["hits"]) == ["r0", "r1", "r2"][: edited + 1]
        assert f"More bees {edited}" in result.text
        assert len(emulator.log) < 12
