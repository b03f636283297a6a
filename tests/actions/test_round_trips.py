"""Reads that do not need each other's replies are sent together, and nothing is read twice."""

import pytest

from notion_tasks_mcp import InvalidInput, NotAllowed, NotFound
from tests import other_notion
from tests.pages import add_page, words

pytestmark = pytest.mark.anyio

REWORD = [{"find": "Text", "markdown": "Words", "all": True}]


@pytest.fixture
def named(emulator):
    home = add_page(emulator, "Home", "Text")
    ids = {"home": home} | {name: add_page(emulator, name, "Text", home) for name in ("one", "two", "three")}
    for name in ("beds", "plants"):
        ids[name] = emulator.add_database(None, name, {"Size": "number"}).data_source_id
        emulator.add_rows(ids[name], [{"Name": letter} for letter in "cab"], spacing=1)
    emulator.add_comment(ids["one"], "Why?", user=emulator.add_user("Ada"))
    emulator.latency = 0.3
    return ids


def cost(emulator):
    """Requests, and round trips."""
    return len(emulator.log), len({entry.time for entry in emulator.log})


@pytest.mark.parametrize(
    ("action", "params", "requests", "trips"),
    [
        ("getPage", lambda n: {"page": n["one"]}, 2, 1),
        ("getPage", lambda n: {"page": "Home/one"}, 5, 4),
        ("getPage", lambda n: {"page": ["one", "two", "three"]}, 6, 3),
        ("diffPages", lambda n: {"pages": [n["one"], n["two"]]}, 4, 1),
        ("getComments", lambda n: {"page": n["one"]}, 4, 2),
        ("editPage", lambda n: {"page": n["one"], "edits": REWORD}, 3, 2),
        ("editPage", lambda n: {"page": n["home"], "edits": REWORD, "subpages": True}, 12, 4),
        ("copyAndModify", lambda n: {"page": n["one"], "parent": n["two"]}, 4, 2),
        ("mergePages", lambda n: {"pages": [n["one"], n["two"]], "into": n["three"]}, 7, 2),
        ("movePages", lambda n: {"pages": ["one"], "parent": "two"}, 4, 3),
        ("queryDatabase", lambda n: {"sql": "select count(*) from beds, plants"}, 4, 2),
        ("createPage", lambda n: {"parent": "one", "title": "T", "markdown": "{{select Name from beds}}"}, 4, 3),
    ],
)
async def test_a_cold_call_takes_few_round_trips(notion, emulator, named, action, params, requests, trips):
    await notion.run(action, params(named))
    assert cost(emulator) == (requests, trips)


@pytest.mark.parametrize("is_other_notion", [False, True])
async def test_rows_of_one_minute_keep_their_order_with_at_most_one_probe(connect, emulator, named, is_other_notion):
    notion = connect(http_client=other_notion.client(emulator)) if is_other_notion else connect()
    await notion.run("createPage", {"parent": "one", "title": "List", "markdown": "{{select Name from beds}}"})
    listed = await notion.run("queryDatabase", {"sql": "select Name from beds limit 2"})
    assert words(emulator, emulator.id_of("List")) == ["c", "a", "b"]
    assert [row["Name"] for row in listed.data["rows"]] == ["c", "a"]
    assert sum(entry.path.endswith("/query") for entry in emulator.log) == (0 if is_other_notion else 3)


async def test_the_error_is_for_the_first_wrong_name_though_it_takes_longer_to_refuse(notion, named):
    with pytest.raises(NotFound, match="Nowhere"):
        await notion.run("copyAndModify", {"page": "Nowhere", "parent": " "})


async def test_a_body_that_cannot_be_read_ahead_does_not_hide_what_the_id_is(notion, emulator, named):
    emulator.request("PATCH", f"pages/{named['two']}", {"in_trash": True})
    with pytest.raises(NotFound, match="in the trash"):
        await notion.run("getPage", {"page": named["two"]})
    with pytest.raises(InvalidInput, match="is a database"):
        await notion.run("getPage", {"page": named["beds"]})


async def test_a_walk_waits_for_a_long_body_that_is_being_read_ahead(notion, emulator):
    page = emulator.add_page(None, "Long", ["Filler"] * 250 + ["Text"])
    emulator.latency = 0.3
    await notion.run("editPage", {"page": page, "edits": REWORD, "subpages": True})
    assert sum(entry.path.endswith("/children") for entry in emulator.log) == 3


async def test_no_body_outside_the_root_is_asked_for(connect, emulator, named):
    with pytest.raises(NotAllowed):
        await connect(root=named["one"]).run("getPage", {"page": named["two"]})
    assert [entry.path for entry in emulator.log if entry.path.endswith("/children")] == []


async def test_pages_past_the_cut_of_a_reply_are_not_read_ahead(notion, emulator):
    pages = [add_page(emulator, f"P{n}", "word " * 600) for n in range(10)]
    await notion.run("getPage", {"page": pages}, all_data=False)
    assert sum(entry.path.endswith("/children") for entry in emulator.log) == 3
