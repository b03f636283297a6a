"""Where Notion does otherwise than we assume, results stay right and other people's work stays safe."""

import json
from functools import partial

import httpx
import pytest

from notion_tasks_mcp import NotFound
from tests.live_check.conftest import Sent
from tests.live_check.other_notions import callouts_get_an_icon, title_filters
from tests.pages import add_page, ids, words

pytestmark = pytest.mark.anyio

FAMILY = {"Parent": {"type": "relation", "database": "self", "twoWay": "Children"}}


@pytest.fixture
def other(connect, emulator):
    """A workspace whose exchanges pass through one of the `other_notions`."""

    def make(*changes):
        def handle(request):
            sent = Sent(request.method, request.url.path, json.loads(request.content or "{}"))

            def answer():
                body = json.dumps(sent.body).encode() if request.content else b""
                again = httpx.Request(request.method, request.url, headers=request.headers, content=body)
                return json.loads(emulator.transport().handle_request(again).read())

            reply = next(filter(None, (change(sent, answer) for change in changes)), None) or answer()
            return httpx.Response(reply["status"] if reply["object"] == "error" else 200, json=reply)

        return connect(http_client=httpx.AsyncClient(transport=httpx.MockTransport(handle)))

    return make


def personal_token(sent, answer):
    return answer() | {"bot": {"owner": {"type": "user"}}} if sent.is_to("GET", "users/me") else None


def default_view_in_french(sent, answer):
    if not sent.is_to("GET", "views/"):
        return None
    view = answer()
    return view | {"name": view["name"].replace("Default view", "Vue par défaut")}


@pytest.mark.parametrize("where", ["Name = 'BED 1'", "Name in ('bed 1', 'Nowhere')", "Name = 'bed 1' or Name = 'b 2'"])
async def test_equality_finds_another_case_in_one_page_of_rows(other, emulator, where):
    beds = emulator.add_database(None, "Beds", {"Name": "title"})
    emulator.add_rows(beds.data_source_id, [{"Name": f"Bed {number}"} for number in range(250)])
    notion = other(partial(title_filters, lambda runs, wanted: runs[0]["plain_text"] in wanted))
    found = await notion.run("queryDatabase", {"database": beds.id, "where": where})
    assert [row["Name"] for row in found.data["rows"]] == ["Bed 1"]
    assert not any("start_cursor" in (entry.body or ()) for entry in emulator.log)


@pytest.mark.parametrize("action", ["createDatabase", "updateDatabase"])
async def test_a_relation_that_comes_out_one_way_is_blamed_on_nobody(notion, emulator, action):
    emulator.assume(two_way_self_relation="one_way")
    home = add_page(emulator, "Home")
    beds = emulator.add_database(home, "Beds", {"Name": "title"})
    target = {"parent": home, "title": "Plants"} if action == "createDatabase" else {"database": beds.id}
    before = emulator.snapshot()
    receipt = (await notion.run(action, target | {"properties": FAMILY})).text
    assert receipt.startswith("Not as planned, because Notion made a relation one-way.")
    assert "One-way, so it has no other side: Parent of" in receipt
    assert "changed" not in receipt
    assert "Left alone" not in (await notion.run("undo")).text
    assert emulator.snapshot() == before


@pytest.mark.parametrize("renamed_by", [None, "a colleague", "the token's owner"])
async def test_a_default_view_of_another_name_is_ours_until_it_is_renamed(other, emulator, renamed_by):
    notion = other(default_view_in_french, personal_token)
    made = await notion.run("createDatabase", {"parent": add_page(emulator, "Home"), "title": "Beds"})
    [view] = emulator.request("GET", "views", query={"database_id": made.data["id"]})["results"]
    if renamed_by == "a colleague":
        emulator.request("PATCH", f"views/{view['id']}", {"name": "Mine"}, user=emulator.add_user("Ada"))
    emulator.clock.advance(20)
    if renamed_by == "the token's owner":
        emulator.request("PATCH", f"views/{view['id']}", {"name": "Mine"})
    await notion.run("undo")
    assert emulator.request("GET", f"databases/{made.data['id']}")["in_trash"] == (renamed_by is None)


@pytest.mark.parametrize(
    ("action", "markdown", "changes"),
    [
        ("editPage", "<callout>Mind</callout>", [personal_token]),
        ("editPage", "- Outer\n\n  <callout>Mind</callout>", []),
        ("createPage", "<callout>Mind</callout>", []),
    ],
)
async def test_an_icon_that_notion_gave_a_callout_does_not_stop_undo(other, emulator, action, markdown, changes):
    home, notion = add_page(emulator, "Home"), other(callouts_get_an_icon, *changes)
    target = {"page": home, "op": "append"} if action == "editPage" else {"parent": home, "title": "New"}
    await notion.run(action, target | {"markdown": markdown})
    await notion.run("undo")
    assert words(emulator, home) == []


@pytest.mark.parametrize("is_personal", [False, True])
async def test_an_icon_that_a_person_gave_a_callout_stops_undo(other, emulator, is_personal):
    home = add_page(emulator, "Home")
    notion = other(callouts_get_an_icon, personal_token) if is_personal else other(callouts_get_an_icon)
    await notion.run("editPage", {"page": home, "op": "append", "markdown": "<callout>Mind</callout>"})
    person, icon = None if is_personal else emulator.add_user("Ada"), {"type": "emoji", "emoji": "🌿"}
    emulator.request("PATCH", f"blocks/{ids(emulator, home)[0]}", {"callout": {"icon": icon}}, user=person)
    assert "Left alone" in (await notion.run("undo")).text
    assert words(emulator, home) == ["Mind"]


async def test_a_title_that_search_shows_in_the_trash_gets_no_advice_to_share(notion, emulator):
    emulator.assume(trash_in_search="whole")
    emulator.request("PATCH", f"pages/{add_page(emulator, 'Old plan')}", {"in_trash": True})
    with pytest.raises(NotFound, match=r"One is in the trash; restorePages brings it back\.$"):
        await notion.run("getPage", {"page": "Old plan"})


async def test_the_address_of_a_user_names_that_person_anywhere(notion, emulator):
    ada = emulator.add_user("Ada")
    address = f"{{{{user://{ada}}}}}"
    assert [user["id"] for user in (await notion.run("getUsers", {"query": address})).data["users"]] == [ada]
    home = add_page(emulator, "Home")
    await notion.run("editPage", {"page": home, "op": "append", "markdown": f"<mention>{address}</mention>"})
    assert words(emulator, home) == ["@Ada"]
