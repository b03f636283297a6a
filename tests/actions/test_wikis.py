"""Wikis: a home that is no page, pages at any depth with the wiki's properties, and databases among them."""

import httpx
import pytest

from notion_tasks_mcp.emulator import OUTCOMES
from tests.databases import column, refusal
from tests.pages import add_page, title_of

pytestmark = pytest.mark.anyio

TREE = ["- Handbook (database)", "  - Tools", "    - Spades", "  - Rules", "  - Loans (database)"]


@pytest.fixture(params=OUTCOMES["wiki_home_lists"])
def wiki(request, emulator):
    emulator.assume(wiki_home_lists=request.param)
    wiki = emulator.add_wiki(add_page(emulator, "Team"), "Handbook", ["Welcome"], properties={"Rank": "number"})
    tools = emulator.add_page(wiki.id, "Tools", ["Keep them dry"], properties={"Rank": 1})
    emulator.add_page(tools, "Spades", ["Oil the blade"], properties={"Rank": 2, "Tags": ["steel"]})
    emulator.clock.advance(60)
    emulator.add_page(wiki.id, "Rules")
    emulator.add_rows(emulator.add_database(wiki.id, "Loans", {"Name": "title"}).data_source_id, [{"Name": "Rake"}])
    emulator.clock.advance(600)
    return wiki


def value(emulator, title, name):
    held = emulator.request("GET", f"pages/{emulator.id_of(title)}")["properties"][name]
    return held[held["type"]]


async def test_the_tree_shows_each_page_once(notion, wiki):
    assert (await notion.run("getTree", {"page": "Handbook"})).text.split("\n") == TREE
    whole = await notion.run("getTree", {"depth": 9})
    assert whole.text.split("\n") == ["- Team", *(f"  {line}" for line in TREE)]


async def test_the_home_can_be_read(notion, wiki):
    for name in ("Handbook", wiki.id, wiki.data_source_id):
        text = (await notion.run("getPage", {"page": name})).text
        assert text.startswith("# Handbook\n\nWelcome") and "Loans" in text and "home of a wiki" in text
    pages = (await notion.run("getPage", {"page": "Handbook/*"})).data["pages"]
    assert [page["title"] for page in pages] == ["Tools", "Rules"]
    assert "has no files" in (await notion.run("getFiles", {"page": "Handbook"})).text
    assert "No open comments" in (await notion.run("getComments", {"page": "Handbook"})).text
    assert "+Keep them dry" in (await notion.run("diffPages", {"pages": ["Handbook", "Tools"]})).text
    assert "A wiki" in (await notion.run("getDatabase", {"database": "Handbook"})).text


async def test_the_home_is_not_written_to(notion, emulator, wiki):
    params = {"page": "Handbook", "op": "append", "markdown": "Hello"}
    assert "is a wiki" in await refusal(notion, emulator, "editPage", params)


@pytest.mark.parametrize("path", ["Handbook/Tools/Spades", "Team/Handbook/Tools/Spades", "Handbook/Loans/Rake"])
async def test_a_path_leads_through_it(notion, wiki, path):
    assert (await notion.run("getPage", {"page": path})).data["title"] == path.rpartition("/")[2]


@pytest.mark.parametrize(
    ("query", "title"), [("blade", "Spades"), ("steel", "Spades"), ("Welcome", "Handbook"), ("Rake", "Rake")]
)
async def test_a_content_search_finds_each_text_once(notion, wiki, query, title):
    hits = (await notion.run("search", {"query": query, "content": True})).data["hits"]
    assert [hit["title"] for hit in hits] == [title]


async def test_an_audit_covers_its_pages(notion, wiki):
    found = (await notion.run("audit", {"under": "Handbook"})).data
    assert (found["pages"], found["duplicate"]) == (4, [])
    assert [entry["path"] for entry in found["empty"]] == ["Handbook/Rules"]


async def test_a_query_gives_the_pages_at_every_depth(notion, wiki):
    rows = (await notion.run("queryDatabase", {"database": "Handbook", "sort": "Rank"})).data["rows"]
    assert [(row["Page"], row["Rank"]) for row in rows] == [("Tools", 1), ("Spades", 2), ("Rules", None)]


@pytest.mark.parametrize(
    "which",
    [
        {"pages": ["Spades"]},
        {"database": "Handbook", "pages": ["Spades"]},
        {"database": "Handbook", "where": "Rank = 2"},
    ],
)
async def test_a_nested_page_takes_values_and_verification(notion, emulator, wiki, which):
    before = emulator.snapshot()
    await notion.run("setProperties", which | {"values": {"Rank": 7, "Verification": "verified"}})
    assert (value(emulator, "Spades", "Rank"), value(emulator, "Spades", "Verification")["state"]) == (7, "verified")
    await notion.run("undo", {})
    assert emulator.snapshot() == before


async def test_a_verification_takes_days_and_expires(notion, emulator, wiki):
    def verifying(date):
        return {"pages": ["Tools"], "values": {"Verification": {"state": "verified", "date": date}}}

    assert '"start"' in await refusal(notion, emulator, "setProperties", verifying("soon"))
    await notion.run("setProperties", verifying({"start": "2027-03-01", "end": "2027-03-02"}))
    emulator.clock.advance(2 * 86_400)
    expired = value(emulator, "Tools", "Verification")
    assert (expired["state"], expired["date"]["end"]) == ("expired", "2027-03-02T23:59:00.000Z")
    await notion.run("setProperties", {"pages": ["Tools"], "values": {"Verification": "verified"}})
    assert value(emulator, "Tools", "Verification")["state"] == "verified"
    await notion.run("undo", {})
    assert value(emulator, "Tools", "Verification") == expired


async def test_front_matter_of_a_nested_page_goes_back_to_its_properties(notion, emulator, wiki):
    text = (await notion.run("getPage", {"page": "Spades"})).text
    await notion.run("editPage", {"page": "Spades", "op": "replace", "markdown": text.replace("Rank: 2", "Rank: 4")})
    assert value(emulator, "Spades", "Rank") == 4
    assert [block["type"] for block in emulator.tree(emulator.id_of("Spades"))] == ["paragraph"]


async def test_an_edit_of_subpages_enters_it(notion, wiki):
    edit = {"op": "replace", "find": "blade", "markdown": "handle", "all": True}
    result = await notion.run("editPage", {"page": "Team", "subpages": True, "edits": [edit]})
    assert "Oil the handle" in (await notion.run("getPage", {"page": "Spades"})).text
    assert 'homes of these wikis were left out, but not their pages: "Handbook"' in result.text


@pytest.mark.parametrize("parent", ["Handbook", "Spades"])
async def test_a_new_page_takes_values_at_any_depth(notion, emulator, wiki, parent):
    before = emulator.snapshot()
    await notion.run("createPage", {"parent": parent, "title": "Hoes", "values": {"Rank": 5}})
    assert value(emulator, "Hoes", "Rank") == 5
    await notion.run("undo", {})
    assert emulator.snapshot() == before


async def test_an_upsert_finds_a_nested_page(notion, emulator, wiki):
    await notion.run("addRows", {"database": "Handbook", "key": "Page", "rows": [{"Page": "Spades", "Rank": 8}]})
    assert column(emulator, wiki.data_source_id, "Rank") == [1, 8, None]


@pytest.mark.parametrize("change", [None, "text"])
async def test_nested_pages_get_a_dropped_property_back(notion, emulator, wiki, change):
    await notion.run("updateDatabase", {"database": "Handbook", "properties": {"Rank": change}, "dropData": True})
    await notion.run("undo", {})
    assert column(emulator, wiki.data_source_id, "Rank") == [1, 2, None]


@pytest.mark.parametrize(
    ("action", "params"),
    [
        ("trashPages", {"database": "Handbook", "where": "Rank > 0"}),
        ("changeRows", {"sql": "delete from Handbook where Rank > 0"}),
    ],
)
async def test_its_pages_are_trashed_and_come_back(notion, emulator, wiki, action, params):
    await notion.run(action, params)
    assert column(emulator, wiki.data_source_id, "Page") == ["Rules"]
    await notion.run("undo", {})
    assert column(emulator, wiki.data_source_id, "Page") == ["Tools", "Spades", "Rules"]


@pytest.mark.parametrize(("parent", "warns"), [("Rules", False), ("Handbook", False), ("Team", True)])
async def test_a_moved_page_keeps_its_values_or_gets_them_back(notion, emulator, wiki, parent, warns):
    before = emulator.snapshot()
    result = await notion.run("movePages", {"pages": ["Spades"], "parent": parent})
    assert ("may drop these values" in result.text, "Verification" in result.text) == (warns, False)
    await notion.run("undo", {})
    assert emulator.snapshot() == before


async def test_a_move_names_what_undo_cannot_put_back(notion, emulator, wiki):
    result = await notion.run("movePages", {"pages": ["Loans", "Tools"], "parent": "Team"})
    assert 'undo cannot move "Loans" back' in result.text
    assert 'The subpages of "Tools" may lose' in result.text


async def test_a_copy_inside_it_keeps_values_but_no_verification(notion, emulator, wiki):
    await notion.run("setProperties", {"pages": ["Tools"], "values": {"Verification": "verified"}})
    before = emulator.snapshot()
    result = await notion.run("copyAndModify", {"page": "Tools", "parent": "Rules", "title": "Kit"})
    assert column(emulator, wiki.data_source_id, "Rank") == [1, 2, None, 1, 2]
    assert value(emulator, "Kit", "Verification")["state"] == "unverified"
    assert "Not copied: the verification" in result.text
    await notion.run("undo", {})
    assert emulator.snapshot() == before


async def test_a_copy_of_it_is_a_database_and_names_what_it_lacks(notion, emulator, wiki):
    result = await notion.run("copyAndModify", {"page": "Handbook", "title": "Manual"})
    tools, rules = emulator.rows(result.data["dataSourceId"])
    assert (title_of(tools), tools["properties"]["Rank"]["number"], title_of(rules)) == ("Tools", 1, "Rules")
    assert [block["type"] for block in emulator.tree(tools["id"])] == ["paragraph", "child_page"]
    for said in ("cannot create a wiki", "the home page", 'database "Loans"', "property values of a subpage"):
        assert said in result.text


@pytest.mark.parametrize(("page", "folder"), [("Handbook", ""), ("Team", "Team/")])
async def test_an_export_has_the_home_and_each_page_once(connect, wiki, tmp_path, page, folder):
    (files := tmp_path / "files").mkdir()
    result = await connect(files=files).run("export", {"page": page, "path": "./"})
    inside = ["Handbook.csv", "Loans.csv", "Rules.md", "Tools.md", "Tools/Spades.md"]
    wanted = {f"{folder}Handbook.md", *(f"{folder}Handbook/{name}" for name in inside)}
    assert set(result.data["files"]) - {"Team.md"} == wanted
    home = (files / f"{folder}Handbook.md").read_text("utf-8")
    assert "Welcome" in home and home.count("Handbook/Tools.md") == 1 and "Handbook/Handbook.csv" in home
    assert "Rank: 2" in (files / f"{folder}Handbook/Tools/Spades.md").read_text("utf-8")


async def test_a_root_inside_it_shows_nothing_else(connect, emulator, wiki):
    confined = connect(root=emulator.id_of("Tools"))
    assert (await confined.run("getTree", {})).text == "- Tools\n  - Spades"
    await confined.run("setProperties", {"pages": ["Spades"], "values": {"Rank": 3}})
    assert value(emulator, "Spades", "Rank") == 3
    assert "outside" in await refusal(confined, emulator, "getPage", {"page": wiki.id})


async def test_it_can_be_the_root(connect, emulator, wiki):
    confined = connect(root="Handbook")
    assert (await confined.run("getTree", {})).text.split("\n") == TREE
    assert "Welcome" in (await confined.run("getPage", {"page": "Handbook"})).text
    await confined.run("setProperties", {"pages": ["Spades"], "values": {"Rank": 3}})
    await confined.run("undo", {})
    assert value(emulator, "Spades", "Rank") == 2
    assert "outside" in await refusal(confined, emulator, "getPage", {"page": emulator.id_of("Team")})
    assert "No page is titled" in await refusal(confined, emulator, "getPage", {"page": "Team"})
    assert "--root" in await refusal(confined, emulator, "trashPages", {"pages": ["Handbook"]})
    assert "Give parent" in await refusal(confined, emulator, "copyAndModify", {"page": "Handbook"})


async def test_its_pages_are_merged_and_split(notion, emulator, wiki):
    merge = {"pages": ["Tools", "Rules"], "title": "All", "trashSources": True}
    assert (
        'subpages of "Tools" may lose'
        in (await notion.run("mergePages", merge | {"parent": "Team", "dryRun": True})).text
    )
    merged = await notion.run("mergePages", merge)
    assert "may lose" not in merged.text
    await notion.run("splitPage", {"page": "All"})
    assert value(emulator, "Spades", "Rank") == 2
    await notion.run("undo", {})
    await notion.run("undo", {"change": merged.change})
    assert column(emulator, wiki.data_source_id, "Rank") == [1, 2, None]


async def test_a_home_that_notion_will_not_list_is_named(connect, emulator, wiki):
    async def refusing(request):
        if request.url.path == f"/v1/blocks/{wiki.id}/children":
            return httpx.Response(400, json={"object": "error", "code": "validation_error", "message": "No children."})
        return await emulator.transport().handle_async_request(request)

    notion = connect(http_client=httpx.AsyncClient(transport=httpx.MockTransport(refusing)))
    tree, home = [(await notion.run(action, {"page": wiki.id})).text for action in ("getTree", "getPage")]
    assert "Spades" in tree
    assert all("would not list the home" in text for text in (tree, home))


async def test_undo_keeps_a_merged_page_whose_subpage_cannot_go_back(notion, emulator, wiki):
    first, second = add_page(emulator, "One", "a"), add_page(emulator, "Two", "b")
    inner = emulator.add_page(first, "Inner")
    merge = {"pages": [first, second], "title": "All", "parent": "Handbook", "trashSources": True}
    await notion.run("mergePages", merge)
    emulator.request("PATCH", f"pages/{inner}", {"properties": {"Rank": {"number": 4}}})
    assert 'the place of "Inner"' in (await notion.run("undo", {})).text
    held = emulator.request("GET", f"pages/{inner}")
    assert (held["in_trash"], held["properties"]["Rank"]["number"]) == (False, 4)


async def test_an_edit_with_subpages_can_start_from_the_wiki(notion, emulator, wiki):
    edits = [{"find": "blade", "markdown": "handle", "all": True}]
    done = await notion.run("editPage", {"page": "Handbook", "subpages": True, "edits": edits})
    assert "homes of these wikis were left out" in done.text
    assert "Oil the handle" in (await notion.run("getPage", {"page": "Spades"})).text


@pytest.mark.parametrize("change", [None, "rich_text"])
async def test_undo_restores_the_rest_where_a_verification_cannot_come_back(notion, emulator, wiki, change):
    properties = {"Verification": change, "Rank": None}
    done = await notion.run("updateDatabase", {"database": wiki.id, "properties": properties, "dropData": True})
    assert "undo cannot bring back Verification: the API cannot make" in done.text
    await notion.run("undo")
    assert value(emulator, "Tools", "Rank") == 1


async def test_a_redo_does_not_miss_the_verification_that_never_came_back(notion, wiki):
    properties = {"Verification": None, "Rank": None}
    await notion.run("updateDatabase", {"database": wiki.id, "properties": properties, "dropData": True})
    undone = await notion.run("undo")
    assert "Left alone" not in (await notion.run("undo", {"change": undone.change})).text
    assert "Rank" not in (await notion.run("getDatabase", {"database": wiki.id})).text
