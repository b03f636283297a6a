"""What any call may get wrong, through the tools as a model meets them."""

import json

import httpx
import pytest

from notion_tasks_mcp import AuthError, InvalidInput, Toolbox, Workspace
from notion_tasks_mcp.emulator import Fault
from notion_tasks_mcp.footprint import count_tokens
from notion_tasks_mcp.workspace import dispatcher_of
from tests.pages import add_page, body, words, writes

pytestmark = pytest.mark.anyio


@pytest.fixture
def tools(notion):
    return Toolbox(notion)


@pytest.fixture
def home(emulator):
    return add_page(emulator, "Home", "Hello")


async def refused(tools, emulator, tool, arguments):
    reply = await tools.call(tool, arguments)
    assert reply.is_error
    assert count_tokens(reply.text) <= 200
    assert writes(emulator) == []
    return reply.text


@pytest.mark.parametrize(
    "arguments",
    [
        {"action": "createPage", "params": {"parent": "Home", "title": "New", "markdown": "Hi"}},
        {"action": "createPage", "params": '{"parent": "Home", "title": "New", "markdown": "Hi"}'},
        {"action": "create_page", "params": {"parent_page_id": "home", "name": "New", "content": "Hi"}},
        {"action": "createPage", "parentId": "Home", "params": {"title": "New"}, "markdown": "Hi"},
        {"params": {"action": "createPage", "parent": ["Home"], "title": "New", "body": "Hi", "dry_run": None}},
    ],
)
async def test_obvious_spellings_are_accepted(tools, emulator, home, arguments):
    reply = await tools.call("notion_write", arguments)
    assert not reply.is_error, reply.text
    assert body(emulator, emulator.id_of("New")) == "Hi"


async def test_markdown_that_looks_like_json_stays_text(notion, emulator, home):
    made = await notion.run("createPage", {"parent": "Home", "title": 2027, "markdown": '{"a":1}'})
    assert words(emulator, made.data["id"]) == ['{"a":1}']
    assert words(emulator, home) == ["Hello", "2027"]


@pytest.mark.parametrize("pages", ['["Home", "[Draft] plan"]', ["Home", "[Draft] plan"]])
async def test_a_list_may_be_json_text(notion, emulator, home, pages):
    add_page(emulator, "[Draft] plan", "Later")
    assert (await notion.run("getPage", {"pageIds": pages})).text == "# Home\n\nHello\n\n# [Draft] plan\n\nLater"
    assert (await notion.run("getPage", {"page_id": "[Draft] plan"})).data["markdown"].strip() == "Later"


@pytest.mark.parametrize(
    "arguments", [{"params": {"page": "Home", "bin": True}}, {"params": {"page": "Home"}, "bin": 1}]
)
async def test_an_unknown_key_is_named(tools, emulator, home, arguments):
    text = await refused(tools, emulator, "notion_write", {"action": "copyAndModify", **arguments})
    assert 'Unknown key "bin"' in text
    assert "copyAndModify(page, parent?" in text
    assert "Example:" in text


async def test_an_unknown_key_inside_an_edit_is_named(tools, emulator, home):
    params = {"page": "Home", "edits": [{"op": "append", "markdown": "x", "flavour": "red"}]}
    assert '"flavour" in edits[0]' in await refused(tools, emulator, "notion_write", {"action": "editPage", **params})


async def test_two_spellings_that_differ_are_refused(notion, home):
    with pytest.raises(InvalidInput, match="both mean markdown"):
        await notion.run("createPage", {"parent": "Home", "title": "x", "markdown": "a", "content": "b"})


async def test_an_unknown_action_lists_the_real_ones(tools, emulator):
    text = await refused(tools, emulator, "notion_read", {"action": "querryDatabase"})
    assert 'Did you mean "queryDatabase"' in text
    assert "mergePages" in text


async def test_an_action_that_is_an_argument_of_another_says_so(tools, emulator):
    assert "Use addComment with delete." in await refused(tools, emulator, "notion_write", {"action": "deleteComment"})


async def test_a_missing_argument_gives_the_signature(tools, emulator):
    text = await refused(tools, emulator, "notion_write", {"action": "mergePages", "params": {"title": "x"}})
    assert text.startswith("pages is missing.\nmergePages(pages, ")


async def test_the_read_tool_refuses_a_write(tools, emulator, home):
    call = {"action": "createPage", "params": {"parent": "Home", "title": "x"}}
    assert "notion_write" in await refused(tools, emulator, "notion_read", call)


async def test_an_ambiguous_title_lists_paths_and_ids(tools, emulator, home):
    first, second = add_page(emulator, "Notes", parent=home), add_page(emulator, "notes", "Top")
    call = {"action": "copyAndModify", "params": {"page": "Notes", "parent": "Home"}}
    text = await refused(tools, emulator, "notion_write", call)
    assert f"Home/Notes {first.replace('-', '')}" in text
    assert f"\nnotes {second.replace('-', '')}" in text


async def test_a_write_never_takes_a_near_match(tools, emulator, home):
    call = {"action": "createPage", "params": {"parent": "Hom", "title": "x"}}
    assert 'Nearest: "Home"' in await refused(tools, emulator, "notion_write", call)


async def test_an_unshared_page_says_how_to_share(tools, emulator, home):
    emulator.unshare(home)
    for name in (home, "Home"):
        assert "Connections" in await refused(tools, emulator, "notion_read", {"action": "getPage", "page": name})


async def test_a_missing_token_still_describes(connect, emulator):
    tools = Toolbox(connect(None))
    assert "NOTION_TOKEN" in await refused(tools, emulator, "notion_read", {"action": "search"})
    assert not (await tools.call("notion_describe", {"topic": "getPage"})).is_error
    assert emulator.log == []


async def test_a_revoked_token_says_what_to_replace(connect, emulator):
    emulator.revoke("ntn_secret")
    text = await refused(Toolbox(connect("ntn_secret")), emulator, "notion_read", {"action": "search"})
    assert "Replace NOTION_TOKEN" in text
    assert "ntn_secret" not in text


async def test_a_token_with_a_trailing_newline_works(connect, emulator, home):
    await connect("ntn_secret\n").run("getPage", {"page": home})
    assert {entry.token for entry in emulator.log} == {"ntn_secret"}


async def test_a_token_is_never_quoted_back():
    def echo(request):
        return httpx.Response(400, json={"code": "validation_error", "message": request.headers["authorization"]})

    async with httpx.AsyncClient(transport=httpx.MockTransport(echo)) as http:
        for token in ("ntn_secret", "ntn_secret\nmore"):
            async with Workspace(token, base_url="http://127.0.0.1", http_client=http) as notion:
                reply = await Toolbox(notion).call("notion_read", {"action": "search"})
            assert reply.is_error
            assert "ntn_secret" not in reply.text


async def test_a_token_with_a_space_is_explained(connect):
    with pytest.raises(AuthError, match="stray character"):
        await connect("Bearer ntn_x").run("search")


async def test_a_firewall_page_is_explained(tools, emulator, home):
    emulator.faults.append(Fault(nth=1, kind="html403"))
    text = await refused(tools, emulator, "notion_read", {"action": "getPage", "page": home})
    assert "firewall" in text
    assert "<" not in text
    assert "share" not in text.lower()


async def test_a_dry_run_writes_nothing(notion, emulator, home):
    result = await notion.run("createPage", {"parent": "Home", "title": "New", "markdown": "Hi", "dryRun": True})
    assert result.text.splitlines()[1] == 'Would create "New" (new) in "Home": 1 block.'
    assert result.change is None
    assert writes(emulator) == []


async def test_every_describe_is_short_and_its_example_is_valid(connect):
    notion = connect(allow_api=True)
    for action in dispatcher_of(notion).catalog.actions:
        text = notion.describe(action.name)
        assert count_tokens(text) < 400, action.name
        dispatcher_of(notion).catalog.read_call(action.name, json.loads(text.rpartition("Example: ")[2]))
    for topic in ("markdown", "sql", "edits", None):
        assert count_tokens(notion.describe(topic)) < 700
