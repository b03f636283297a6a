"""Jobs on whole rows and their relations: merging duplicates, text that becomes links, and moving by a condition."""

import pytest

from notion_tasks_mcp import PartialChange
from notion_tasks_mcp.emulator import Fault
from tests.databases import add_properties, column, refusal, relation, types
from tests.pages import add_page, is_trashed, writes

pytestmark = pytest.mark.anyio

MERGE = {"pages": ["A. Lovelace"], "into": "Ada", "trashSources": True}
AS_RELATION = {"Lead": {"type": "relation", "database": "Contacts"}}


@pytest.fixture
def home(emulator):
    return add_page(emulator, "Sales")


@pytest.fixture
def contacts(emulator, home):
    properties = {"Email": "email", "Phone": "phone_number", "Tags": {"multi_select": ["vip", "new"]}, "Docs": "files"}
    source = emulator.add_database(home, "Contacts", properties).data_source_id
    scan = {"name": "card.png", "file_upload": {"id": emulator.add_file("card.png", b"px")}}
    rows = [
        {"Name": "Ada", "Email": "ada@example.com", "Tags": ["vip"]},
        {"Name": "A. Lovelace", "Email": "al@example.com", "Phone": "555", "Tags": ["new", "vip"]},
        {"Name": "Hopper, Grace"},
    ]
    emulator.add_rows(source, rows)
    emulator.request("PATCH", f"pages/{emulator.id_of('A. Lovelace')}", {"properties": {"Docs": {"files": [scan]}}})
    return source


@pytest.fixture
def deals(emulator, home, contacts):
    properties = {"Contact": relation(contacts), "Buyer": relation(contacts, "Bought"), "Lead": "rich_text"}
    source = emulator.add_database(home, "Deals", properties).data_source_id
    ada, twin, grace = map(emulator.id_of, ("Ada", "A. Lovelace", "Hopper, Grace"))
    rows = [
        {"Name": "Loom", "Contact": [twin, grace], "Buyer": [twin], "Lead": "ada, A. Lovelace"},
        {"Name": "Mill", "Contact": [ada, twin], "Lead": "Hopper, Grace"},
        {"Name": "Quill"},
    ]
    emulator.add_rows(source, rows)
    return source


def values(emulator, source):
    return {name: column(emulator, source, name) for name in types(emulator, source)}


def link(emulator, title, name, *titles):
    links = [{"id": emulator.id_of(other)} for other in titles]
    emulator.request("PATCH", f"pages/{emulator.id_of(title)}", {"properties": {name: {"relation": links}}})


async def stop_at_first_write(notion, emulator, action, params):
    emulator.faults.append(Fault(times=99, match=lambda sent: sent.is_write and "pages" in sent.path))
    with pytest.raises(PartialChange):
        await notion.run(action, params)
    emulator.faults.clear()


async def test_a_duplicate_gives_its_values_and_its_links(notion, emulator, contacts, deals):
    before = values(emulator, contacts), values(emulator, deals)
    assert "Would repoint Contact in 2 rows" in (await notion.run("mergePages", MERGE | {"dryRun": True})).text
    assert not writes(emulator)
    text = (await notion.run("mergePages", MERGE)).text
    assert {name: held[0] for name, held in values(emulator, contacts).items()} == {
        "Name": "Ada",
        "Email": "ada@example.com",
        "Phone": "555",
        "Tags": ["vip", "new"],
        "Docs": ["card.png"],
        "Bought": ["Loom"],
    }
    assert column(emulator, contacts, "Name") == ["Ada", "Hopper, Grace"]
    assert column(emulator, deals, "Contact") == [["Ada", "Hopper, Grace"], ["Ada"], []]
    for said in ("Phone = 555", "Tags + new", "Email = al@example.com", "Repointed Buyer in 1 row", "Not checked"):
        assert said in text
    assert emulator.tree(emulator.id_of("Ada")) == []
    await notion.run("undo")
    assert (values(emulator, contacts), values(emulator, deals)) == before


async def test_links_within_the_database_never_point_at_the_row_itself(notion, emulator, contacts):
    add_properties(emulator, contacts, Knows=relation(contacts))
    link(emulator, "A. Lovelace", "Knows", "Ada", "Hopper, Grace")
    link(emulator, "Hopper, Grace", "Knows", "A. Lovelace")
    assert 'Knows + "Hopper, Grace"' in (await notion.run("mergePages", MERGE)).text
    assert column(emulator, contacts, "Knows") == [["Hopper, Grace"], ["Ada"]]


async def test_a_value_or_link_that_is_set_meanwhile_is_not_lost(notion, emulator, contacts, deals):
    await stop_at_first_write(notion, emulator, "mergePages", MERGE)
    link(emulator, "Quill", "Contact", "A. Lovelace")
    emulator.request("PATCH", f"pages/{emulator.id_of('Ada')}", {"properties": {"Phone": {"phone_number": "777"}}})
    text = (await notion.run("resume")).text
    assert "has a link that was not moved" in text and 'Phone of "Ada"' in text
    assert column(emulator, contacts, "Phone")[:2] == ["777", "555"]
    assert not is_trashed(emulator, emulator.id_of("A. Lovelace"))


async def test_a_redo_spares_a_duplicate_that_has_gained_a_link(notion, emulator, deals):
    await notion.run("mergePages", MERGE)
    undone = await notion.run("undo")
    link(emulator, "Quill", "Contact", "A. Lovelace")
    await notion.run("undo", {"change": undone.change})
    assert not is_trashed(emulator, emulator.id_of("A. Lovelace"))


async def test_a_database_outside_the_root_is_not_repointed(connect, emulator, home, contacts, deals):
    secrets = emulator.add_database(add_page(emulator, "Elsewhere"), "Secrets", {"Who": relation(contacts)})
    emulator.add_rows(secrets.data_source_id, [{"Name": "Plot", "Who": [emulator.id_of("A. Lovelace")]}])
    text = (await connect(root=home).run("mergePages", MERGE | {"trashSources": False})).text
    assert "outside the root" in text and "Secrets" not in text
    assert column(emulator, secrets.data_source_id, "Who") == [["A. Lovelace"]]
    assert column(emulator, deals, "Buyer")[0] == ["Ada"]


@pytest.mark.parametrize("more", [{}, {"twoWay": "Leads", "name": "Leader"}])
async def test_text_becomes_links_by_title(notion, emulator, contacts, deals, more):
    before = values(emulator, contacts), values(emulator, deals)
    result = await notion.run("updateDatabase", {"database": deals, "properties": {"Lead": AS_RELATION["Lead"] | more}})
    assert "Linked 2 rows" in result.text
    assert column(emulator, deals, more.get("name", "Lead")) == [["Ada", "A. Lovelace"], ["Hopper, Grace"], []]
    await notion.run("undo")
    assert (values(emulator, contacts), values(emulator, deals)) == before


async def test_text_that_names_no_single_row_needs_drop_data(notion, emulator, contacts, deals):
    emulator.add_rows(contacts, [{"Name": "Hopper, Grace"}])
    emulator.add_rows(deals, [{"Name": "Cog", "Lead": "Ada\nBabbage"}])
    call = {"database": deals, "properties": AS_RELATION}
    said = '"Hopper, Grace" (2 rows), "Babbage" (no such row)'
    assert said in await refusal(notion, emulator, "updateDatabase", call)
    assert said in (await notion.run("updateDatabase", call | {"dropData": True})).text
    assert column(emulator, deals, "Lead")[1:] == [[], [], ["Ada"]]
    await notion.run("undo")
    assert column(emulator, deals, "Lead")[1:] == ["Hopper, Grace", None, "Ada\nBabbage"]


async def test_undo_keeps_every_link_if_the_relation_must_stay(notion, emulator, deals):
    await notion.run("updateDatabase", {"database": deals, "properties": AS_RELATION})
    link(emulator, "Quill", "Lead", "Ada")
    assert "Lead now holds values" in (await notion.run("undo")).text
    assert column(emulator, deals, "Lead") == [["Ada", "A. Lovelace"], ["Hopper, Grace"], ["Ada"]]


async def test_rows_are_moved_by_a_condition(notion, emulator, home, contacts):
    former = emulator.add_database(home, "Former", {"Email": "email"}).data_source_id
    before = values(emulator, contacts)["Tags"]
    call = {"database": "Contacts", "where": "Email is not null", "parent": "Former"}
    assert "Moved 2 rows" in (await notion.run("movePages", call)).text
    assert column(emulator, former, "Email") == ["ada@example.com", "al@example.com"]
    await notion.run("undo")
    assert sorted(values(emulator, contacts)["Tags"]) == sorted(before)
    assert "No row matches" in (await notion.run("movePages", call | {"where": "Phone = '0'"})).text


async def test_a_row_that_no_longer_matches_is_not_moved(notion, emulator, deals):
    call = {"database": deals, "where": "Contact is not null", "parent": "Sales"}
    await stop_at_first_write(notion, emulator, "movePages", call)
    link(emulator, "Mill", "Contact")
    assert '"Mill", which no longer matches' in (await notion.run("resume")).text
    assert column(emulator, deals, "Name") == ["Mill", "Quill"]
