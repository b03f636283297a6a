"""Replies that Notion may give and the emulator does not."""

import httpx
import pytest

from notion_tasks_mcp.errors import NotAllowed
from tests.databases import column, refusal
from tests.pages import add_page

pytestmark = pytest.mark.anyio


@pytest.fixture
def plants(emulator):
    source = emulator.add_database(add_page(emulator, "Garden"), "Plants", {"Height": "number"}).data_source_id
    emulator.add_rows(source, [{"Name": "Basil", "Height": 9}, {"Name": "Dill"}])
    return source


@pytest.fixture
def altered(connect, emulator):
    """A workspace for which `change` rewrites every object that Notion returns."""

    def make(change):
        async def answer(request):
            reply = await emulator.transport().handle_async_request(request)
            await reply.aread()
            body = reply.json()
            for item in body.get("results", [body]):
                change(item, request.url.path)
            return httpx.Response(reply.status_code, json=body)

        return connect(http_client=httpx.AsyncClient(transport=httpx.MockTransport(answer)))

    return make


def _strip(item):
    for key in item.keys() - {"object", "id"}:
        del item[key]


async def test_a_row_that_comes_as_an_id_alone_still_counts(altered, emulator, plants):
    basil = emulator.id_of("Basil")
    notion = altered(lambda item, path: item.get("id") == basil and path.endswith("/query") and _strip(item))
    result = await notion.run("queryDatabase", {"sql": "select count(*) n, sum(Height) h from Plants"})
    assert result.data["rows"] == [{"n": 2, "h": 9}]
    call = {"database": plants, "properties": {"Height": None}}
    assert "values in 1 row" in await refusal(notion, emulator, "updateDatabase", call)

    notion = altered(lambda item, _: item.get("id") == basil and _strip(item))
    with pytest.raises(NotAllowed, match="without their values"):
        await notion.run("queryDatabase", {"database": plants})


def _as_unknown_type(item, _):
    if height := item.get("properties", {}).get("Height"):
        del height["number"]
        height |= {"type": "gauge", "gauge": {"level": 3}}


async def test_an_unknown_type_is_named_and_not_dropped_unasked(altered, emulator, plants):
    notion = altered(_as_unknown_type)
    result = await notion.run("queryDatabase", {"database": plants})
    assert result.text.endswith("Height shows as empty: its type, gauge, cannot be read here.")
    call = {"database": plants, "properties": {"Height": None}}
    assert "cannot be read here" in await refusal(notion, emulator, "updateDatabase", call)
    assert column(emulator, plants, "Height") == [9, None]


async def test_an_unknown_type_goes_by_notions_name_and_is_never_written(altered, emulator, plants):
    notion = altered(_as_unknown_type)
    assert "- Height: gauge, read-only" in (await notion.run("getDatabase", {"database": plants})).text
    call = {"database": plants, "where": "true", "values": {"Height": 4}}
    assert "Notion fills in a gauge" in await refusal(notion, emulator, "setProperties", call)
    call = {"database": plants, "views": [{"name": "High", "where": "Height = 3"}]}
    assert "cannot hold this condition" in await refusal(notion, emulator, "updateDatabase", call)
    await notion.run("updateDatabase", {"database": plants, "properties": {"Height": {"name": "Level"}}})
    assert column(emulator, plants, "Level") == [9, None]
