# ruff: noqa: F401, F811  (fixtures are imported by name)
"""What is restored equals what was backed up, but for what the receipt names."""

import os
import random
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest

from benchmarks.likeness import differences, likeness
from notion_tasks_mcp.document.wire import block_to_api
from notion_tasks_mcp.emulator import Fault
from notion_tasks_mcp.errors import InvalidInput, NotFound
from notion_tasks_mcp.folders.backup import contents, opening
from notion_tasks_mcp.ids import url_of
from tests.backup.workspaces import STAFF, back_up, elsewhere, everything, hosted, mirror_of
from tests.garden import garden, relation, zone
from tests.pages import add_page, block, mention, text, tree, words, writes
from tests.tables.fixtures import folder, notion
from tests.trees import random_blocks

pytestmark = pytest.mark.anyio


def hire(emulator):
    for name, email in STAFF.items():
        emulator.add_user(name, email)


def comments_on(emulator, holder):
    comments = emulator.request("GET", "comments", query={"block_id": holder})["results"]
    return [(c["display_name"]["resolved_name"], c["rich_text"][0]["plain_text"]) for c in comments]


async def test_every_kind_of_block_and_property(notion, emulator, elsewhere, folder):
    original = likeness(emulator, everything(emulator).home)
    elsewhere.emulator.add_custom_emoji("leaf")
    hire(elsewhere.emulator)
    await back_up(notion, "Garden", "backup.zip")
    before = elsewhere.emulator.snapshot()
    elsewhere.emulator.latency = 40  # so that steps are confirmed before they are sent, and uploads expire
    result = await elsewhere.restore("backup.zip")
    assert differences(original, likeness(elsewhere.emulator, result.data["id"])) == []
    assert "7 pages, 4 databases, 1 linked view, 36 rows, 9 files, 4 comments." in result.text
    assert "cannot restore ids, authors, times" in result.text
    assert "Not " not in result.text
    with ZipFile(folder / "backup.zip") as archive:
        assert all(name.isascii() for name in archive.namelist())
    await elsewhere.notion.run("undo", {})
    assert elsewhere.emulator.snapshot() == before


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "1"))))
async def test_random_pages_that_mention_each_other(notion, emulator, elsewhere, seed):
    chance, users = random.Random(seed), [emulator.add_user(*person) for person in STAFF.items()]
    pages = [emulator.add_page(None, "Top")]
    for number in range(3):
        pages.append(emulator.add_page(chance.choice(pages), f"Page {number}"))
    for page in pages:
        emulator.add_blocks(page, map(block_to_api, random_blocks(chance, users=users, pages=pages)))
    hire(elsewhere.emulator)
    await back_up(notion, comments=False)
    restored = (await elsewhere.restore()).data["id"]
    assert differences(likeness(emulator, pages[0]), likeness(elsewhere.emulator, restored)) == []


async def test_a_stored_backup_of_version_1(elsewhere, folder):
    shutil.copytree(Path(__file__).parent / "version_1", folder / "backup")
    other = elsewhere.emulator
    ada = other.add_user("Ada O.", "ada@example.com")
    top = (await elsewhere.restore()).data["id"]
    opening, image, _ = tree(other, top)
    [row] = other.rows(other.request("GET", f"databases/{other.id_of('Beds')}")["data_sources"][0]["id"])
    assert [span.mention.value for span in opening.text if span.mention] == [row["id"]]
    assert (row["properties"]["Keeper"]["people"][0]["id"], row["properties"]["Area"]["number"]) == (ada, 4)
    assert other.file_content(image.file_url) == b"pixels"
    assert comments_on(other, opening.id) == [("Ada", "Sunny?")]


async def test_people_and_emoji_that_are_not_there(notion, emulator, elsewhere):
    ada, ben, kim = (emulator.add_user(*who) for who in [("Ada", "ada@a.example"), ("Ben", "ben@a.example"), ("Kim",)])
    leaf = emulator.add_custom_emoji("leaf")
    runs = [mention("user", id=ben), mention("custom_emoji", id=leaf["custom_emoji"]["id"])]
    top = emulator.add_page(None, "Top", [block("paragraph", runs)], icon=leaf)
    jobs = emulator.add_database(top, "Jobs", {"Who": "people"})
    emulator.add_rows(jobs.data_source_id, [{"Name": "Dig", "Who": [ada, ben, kim]}])
    view = {"name": "Ben's", "type": "table", "filter": {"property": "Who", "people": {"contains": ben}}}
    emulator.request("POST", "views", {"database_id": jobs.id, "data_source_id": jobs.data_source_id, **view})
    other = elsewhere.emulator
    there = [other.add_user(*who) for who in [("A. O.", "ADA@a.example"), ("Ben", "ben@b.example"), ("Kim",)]]
    await back_up(notion, top)
    result = await elsewhere.restore()
    who = other.request("GET", f"pages/{other.id_of('Dig')}")["properties"]["Who"]["people"]
    assert [user["id"] for user in who] == [there[0], there[2]]
    assert words(other, result.data["id"])[0] == "@Ben:leaf:"
    assert other.request("GET", f"pages/{result.data['id']}")["icon"]["external"]["url"].endswith("/leaf.png")
    for named in ("names them: Ben.", "same name here: Kim.", ":leaf:", '''the view "Ben's" of "Jobs"'''):
        assert named in result.text


async def test_a_token_that_may_not_look_at_people_or_comments(connect, notion, emulator, folder, garden):
    emulator.add_comment(garden.ids["Dill"], "Thirsty")
    await back_up(notion, "Plants")
    emulator.missing_capabilities = {"read_users", "read_comments", "insert_comments"}
    limited = connect(files=folder)
    result = await limited.run("importPages", {"path": "backup", "parent": "Garden", "title": "Again"})
    assert '"Insert comments": 1 comment.' in result.text
    [source] = emulator.request("GET", f"databases/{emulator.id_of('Again')}")["data_sources"]
    assert emulator.rows(source["id"])[0]["properties"]["Keeper"]["people"][0]["id"] == garden.people["Ada Okafor"]
    assert '"Read comments"' in (await back_up(limited, garden.ids["Dill"], "other")).text


@pytest.fixture
def leaning(emulator):
    """A page that depends on things outside it."""
    beyond = emulator.add_page(None, "Beyond")
    [original] = emulator.add_blocks(beyond, [block("synced_block", None, ["Shared"], synced_from=None)])
    sheds = emulator.add_database(beyond, "Sheds", {})
    red, gone = emulator.add_rows(sheds.data_source_id, [{"Name": "Red"}, {"Name": "Gone"}])
    links = [block("paragraph", [mention("page", id=beyond)]), block("link_to_page", type="page_id", page_id=beyond)]
    top = emulator.add_page(None, "Top", [*links, mirror_of(original), mirror_of(original)])
    tools = emulator.add_database(top, "Tools", {"Shed": relation(sheds)})
    emulator.add_rows(tools.data_source_id, [{"Name": [mention("page", id=beyond)], "Shed": [red, gone]}])
    return top


def only_row(emulator, top):
    [source] = emulator.request("GET", f"databases/{tree(emulator, top)[-1].id}")["data_sources"]
    return emulator.rows(source["id"])[0]["properties"]


async def test_what_lies_outside_stays_linked_where_it_is_there(notion, emulator, leaning):
    await back_up(notion, leaning)
    emulator.request("PATCH", f"pages/{emulator.id_of('Gone')}", {"in_trash": True})
    result = await notion.run("importPages", {"path": "backup", "parent": emulator.add_page(None, "Landing")})
    assert tree(emulator, result.data["id"]) == tree(emulator, leaning)
    assert only_row(emulator, result.data["id"])["Shed"]["relation"] == [{"id": emulator.id_of("Red")}]
    assert 'are left out of: Shed of "Beyond".' in result.text


@pytest.mark.parametrize("is_confined", [False, True])
async def test_what_lies_outside_is_kept_as_text_where_it_is_not(
    connect, notion, emulator, elsewhere, folder, leaning, is_confined
):
    await back_up(notion, leaning)
    if is_confined:
        elsewhere.emulator, elsewhere.parent = emulator, emulator.add_page(None, "Root")
        elsewhere.notion = connect(files=folder, root=elsewhere.parent)
    result = await elsewhere.restore()
    mentioning, linking, original, mirror, _ = tree(elsewhere.emulator, result.data["id"])
    address = url_of(tree(emulator, leaning)[1].props["page_id"])
    assert [(span.text, span.link) for span in (*mentioning.text, *linking.text)] == [
        ("Beyond", address),
        (address, address),
    ]
    assert (original.children[0].words, mirror.props["synced_from"]) == ("Shared", original.id)
    assert list(only_row(elsewhere.emulator, result.data["id"])) == ["Name"]
    for named in ('plain links: "Beyond"', 'an original itself, in: "Top"', 'the property Shed of "Tools"'):
        assert named in result.text


async def test_what_the_api_cannot_create_is_named(notion, emulator, elsewhere):
    button = block("unsupported", block_type="button")
    callout = block("callout", "Mind", icon=hosted(emulator, "icon.png"))
    top = emulator.add_page(None, "Top", [button, callout, block("link_preview", url="https://example.com/pr")])
    emulator.add_comment(tree(emulator, top)[0].id, "Press it")
    jobs = emulator.add_database(top, "Jobs", {"Go": "button"})
    emulator.add_template(jobs.data_source_id, "Weekly", ["Checklist"])
    wiki = emulator.add_wiki(top, "Handbook", ["Welcome"])
    add_page(emulator, "Nested", "Deep", add_page(emulator, "Policy", "Rules", wiki.id))
    await back_up(notion, top)
    result, other = await elsewhere.restore(), elsewhere.emulator
    for named in ("button", "icon of callout", "link preview", "property Go", "(Weekly)", 'beside it: "Handbook"'):
        assert named in result.text
    assert comments_on(other, result.data["id"]) == [("Emulated integration", "Press it")]
    assert [words(other, other.id_of(title))[0] for title in ("Handbook (home)", "Policy", "Nested")] == [
        "Welcome",
        "Rules",
        "Deep",
    ]
    template = await elsewhere.restore(only="weekly")
    assert words(other, template.data["id"]) == ["Checklist"]


async def test_one_row_returns_to_its_database(notion, emulator, garden):
    await back_up(notion, "Garden")
    before = emulator.request("GET", f"pages/{garden.ids['Basil']}")["properties"]
    emulator.request("PATCH", f"pages/{garden.ids['Basil']}", {"in_trash": True})
    emulator.request("PATCH", f"data_sources/{garden.plants.data_source_id}", {"properties": {"Mail": None}})
    call = {"path": "backup", "parent": "Plants"}
    result = await notion.run("importPages", call | {"only": "Basil"})
    after = emulator.request("GET", f"pages/{result.data['id']}")["properties"]
    assert {name for name in before if before[name] != after.get(name)} <= {"Mail", "Code", "Added", "Photos"}
    assert "no longer has it: the property Mail." in result.text
    with pytest.raises(InvalidInput, match="only be restored under a page"):
        await notion.run("importPages", call | {"only": "Beds"})
    with pytest.raises(NotFound, match='Did you mean "Basil"'):
        await notion.run("importPages", call | {"only": "Basel"})


async def test_a_restore_has_limits_of_its_own(notion, emulator, elsewhere, monkeypatch):
    page = top = emulator.add_page(None, "Top")
    for title in ("Branch", "Twig", "Leaf"):
        page = emulator.add_page(page, title)
    await back_up(notion, top, comments=False)
    for module, limit, size in ((contents, "MAX_RESTORED_PAGES", 2), (opening, "MAX_RESTORED_BYTES", 3000)):
        with monkeypatch.context() as patch:
            patch.setattr(module, limit, size)
            with pytest.raises(InvalidInput, match=r"takes at most.*only"):
                await elsewhere.restore()
            assert "UTC: 1 page." in (await elsewhere.restore(only="Leaf", dryRun=True)).text
    assert writes(elsewhere.emulator) == []
    monkeypatch.setattr(contents, "MAX_NESTING", 1)
    assert 'levels deep: "Twig".' in (await elsewhere.restore()).text
    assert words(elsewhere.emulator, elsewhere.parent) == ["Top", "Twig"]


async def test_properties_named_like_parts_of_notions_json(notion, emulator, elsewhere):
    top, names = emulator.add_page(None, "Top"), ("file", "request_id", "mention", "icon", "type", "object", "url")
    links = emulator.add_database(top, "Links", dict.fromkeys(names, "url"))
    emulator.add_rows(links.data_source_id, [{"Name": "One"} | {name: f"http://127.0.0.1/{name}" for name in names}])
    await back_up(notion, top)
    restored = (await elsewhere.restore()).data["id"]
    assert differences(likeness(emulator, top), likeness(elsewhere.emulator, restored)) == []


async def test_a_schema_that_changes_while_the_backup_is_taken(notion, emulator, elsewhere):
    top = emulator.add_page(None, "Top")
    source = emulator.add_database(top, "Seeds", {"Days": "number", "Size": "number", "Note": "url"}).data_source_id
    emulator.add_rows(source, [{"Name": "Dill", "Days": 40, "Size": 2}])
    changes = [{"Days": {"name": "Wait"}, "Size": {"rich_text": {}}}]

    def change_before_the_query(entry):
        if entry.path.endswith("/query") and changes:
            emulator.request("PATCH", f"data_sources/{source}", {"properties": changes.pop()})

    emulator.faults.append(Fault(match=change_before_the_query))
    await back_up(notion, top)
    result = await elsewhere.restore()
    row = only_row(elsewhere.emulator, result.data["id"])
    assert (row["Days"]["number"], row["Size"]["number"]) == (40, None)
    assert 'while the backup was taken: Size of "Seeds".' in result.text


async def test_links_to_a_linked_database_lead_to_its_page(notion, emulator, elsewhere):
    top, far = emulator.add_page(None, "Top"), emulator.add_database(None, "Far", {})
    place = {"create_database": {"parent": {"type": "page_id", "page_id": top}}}
    view = emulator.request(
        "POST", "views", place | {"name": "All", "type": "table", "data_source_id": far.data_source_id}
    )
    linked = view["parent"]["database_id"]
    runs = [mention("database", id=linked), text(" or "), text("here", url_of(linked))]
    emulator.add_blocks(top, [block("paragraph", runs), block("link_to_page", type="database_id", database_id=linked)])
    await back_up(notion, top)
    result = await elsewhere.restore()
    paragraph, link = tree(elsewhere.emulator, result.data["id"])
    assert [span.link for span in paragraph.text] == [result.data["url"], None, result.data["url"]]
    assert link.props["page_id"] == result.data["id"]
    assert 'the page that holds it, in: "Top".' in result.text


async def test_both_are_long_work(notion, emulator, elsewhere):
    add_page(emulator, "Leaf", "Green", emulator.add_page(None, "Top"))
    calls = [
        (notion, emulator, "export", {"page": "Top", "format": "backup", "path": "backup"}),
        (elsewhere.notion, elsewhere.emulator, "importPages", {"path": "backup", "parent": elsewhere.parent}),
    ]
    for workspace, server, action, params in calls:
        server.latency = 8
        assert (await workspace.run(action, params, wait=10)).data["running"]
        assert (await workspace.run(action, params)).data["pages"] == 2
    assert words(elsewhere.emulator, elsewhere.parent) == ["Top"]


async def test_undo_spares_a_restored_page_that_has_gained_a_comment(notion, emulator, elsewhere):
    emulator.add_comment(emulator.add_page(None, "Top"), "Old")
    await back_up(notion)
    top = (await elsewhere.restore()).data["id"]
    elsewhere.emulator.add_comment(top, "New", user=elsewhere.emulator.add_user("Kim"))
    assert 'the page "Top"' in (await elsewhere.notion.run("undo", {})).text
    assert len(comments_on(elsewhere.emulator, top)) == 2
