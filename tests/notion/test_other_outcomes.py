"""What Notion may do, and the emulator does not."""

import json

import httpx
import pytest

from notion_tasks_mcp import Ambiguous, NotionError
from notion_tasks_mcp.emulator import Fault
from tests.pages import add_page, body, title_of, words

pytestmark = pytest.mark.anyio


@pytest.fixture
def altered(connect, emulator):
    """A workspace whose replies pass through `alter(request, reply)`, and whose listings have `size` items a page."""

    def make(alter=lambda request, reply: None, size=None):
        async def handle(request):
            if size and "page_size" in request.url.params:
                request.url = request.url.copy_set_param("page_size", size)
            elif size and request.url.path.endswith("/search"):
                sent = json.loads(request.content) | {"page_size": size}
                request = httpx.Request("POST", request.url, headers=request.headers, json=sent)
            response = await emulator.transport().handle_async_request(request)
            reply = json.loads(await response.aread())
            if response.status_code == 200 and (other := alter(request, reply)):
                return other
            return httpx.Response(response.status_code, json=reply, headers={"date": response.headers["date"]})

        return connect(http_client=httpx.AsyncClient(transport=httpx.MockTransport(handle)))

    return make


def lose_first_reply(emulator):
    emulator.faults.append(Fault(kind=504, when="after", match=lambda entry: entry.is_write))


def partial(raw):
    return {"object": raw["object"], "id": raw["id"]}


@pytest.mark.parametrize(("lag", "left", "said"), [(20, 1, "Removed 1 duplicate"), (600, 2, "Look for one")])
async def test_a_lagging_query_hides_no_duplicate(altered, emulator, lag, left, said):
    source, start = emulator.add_database(None, "Seeds", {"Name": "title"}).data_source_id, emulator.clock.time()

    def lagging(request, reply):
        if request.url.path.endswith("/query") and emulator.clock.time() < start + lag:
            reply["results"] = []

    lose_first_reply(emulator)
    result = await altered(lagging).run("addRows", {"database": source, "rows": [{"Name": "Once"}]})
    assert ([title_of(row) for row in emulator.rows(source)], said in result.text) == (["Once"] * left, True)


@pytest.mark.parametrize("action", ["addRows", "createPage", "editPage"])
async def test_a_partial_object_in_a_read_back_is_not_taken_for_absent(altered, emulator, action):
    page, source = add_page(emulator, "Doc"), emulator.add_database(None, "Seeds", {"Name": "title"}).data_source_id

    def partly(request, reply):
        if "results" in reply:
            reply["results"] = list(map(partial, reply["results"]))

    params = {
        "addRows": {"database": source, "rows": [{"Name": "Once"}]},
        "createPage": {"parent": page, "title": "Once"},
        "editPage": {"page": page, "op": "append", "markdown": "Once"},
    }[action]
    lose_first_reply(emulator)
    await altered(partly).run(action, params)
    assert words(emulator, page) + [title_of(row) for row in emulator.rows(source)] == ["Once"]


async def test_a_partial_search_hit_still_makes_a_title_ambiguous(altered, emulator):
    add_page(emulator, "Twin"), add_page(emulator, "Twin")

    def partly(request, reply):
        if request.url.path.endswith("/search"):
            reply["results"][0] = partial(reply["results"][0])

    with pytest.raises(Ambiguous):
        await altered(partly).run("trashPages", {"pages": ["Twin"]})


async def test_short_pages_of_a_search_are_followed(altered, emulator):
    add_page(emulator, "Plan", "Found")
    for number in range(20):
        emulator.clock.advance(60)
        add_page(emulator, f"Plan {number}")
    assert "Found" in (await altered(size=2).run("getPage", {"page": "Plan"})).text


async def test_short_pages_give_the_ids_of_all_nested_blocks(altered, emulator):
    page = add_page(emulator, "Doc")
    cell = "<column>\n\n- a\n  - b\n    - c\n      - d\n\n</column>\n"
    markdown = f"<columns>\n{cell * 3}</columns>"
    await altered(size=1).run("editPage", {"page": page, "op": "append", "markdown": markdown})
    assert body(emulator, page) == body(emulator, add_page(emulator, "Expected", markdown))


async def test_a_short_reply_to_an_append_is_read_back(altered, emulator):
    page = add_page(emulator, "Doc")

    def short(request, reply):
        if request.method == "PATCH":
            del reply["results"][1:]

    notion = altered(short)
    await notion.run("editPage", {"page": page, "op": "append", "markdown": "One\n\nTwo"})
    assert words(emulator, page) == ["One", "Two"]
    await notion.run("undo")
    assert words(emulator, page) == []


async def test_a_listing_that_breaks_off_is_not_taken_for_whole(altered, emulator):
    page = add_page(emulator, "Doc", "One\n\nTwo")
    notion = altered(lambda request, reply: reply.update(next_cursor=None), size=1)
    with pytest.raises(NotionError, match="has more"):
        await notion.run("copyAndModify", {"page": page, "parent": add_page(emulator, "Home")})


async def test_a_413_is_a_refusal(connect, emulator):
    async def handle(request):
        if request.method == "PATCH":
            return httpx.Response(413, text="<html>Too large</html>")
        return await emulator.transport().handle_async_request(request)

    notion = connect(http_client=httpx.AsyncClient(transport=httpx.MockTransport(handle)))
    with pytest.raises(NotionError, match=r"smaller parts\.\nNothing was changed\.$"):
        await notion.run(
            "editPage", {"page": add_page(emulator, "Doc", "One"), "edits": [{"find": "One", "markdown": "Two"}]}
        )


@pytest.mark.parametrize("skew", [-900, 900])
async def test_a_wrong_local_clock_causes_no_duplicate(connect, emulator, skew):
    class Skewed:
        sleep = emulator.clock.sleep

        def time(self):
            return emulator.clock.time() + skew

    home = add_page(emulator, "Home")
    lose_first_reply(emulator)
    await connect(clock=Skewed()).run("createPage", {"parent": home, "title": "Once"})
    assert words(emulator, home) == ["Once"]
