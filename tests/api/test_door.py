import pytest

from notion_tasks_mcp import NotionError
from notion_tasks_mcp.emulator import Fault
from tests.pages import add_page, block, words

pytestmark = pytest.mark.anyio


def toggles(emulator, count):
    return emulator.add_page(None, "Toggles", [block("toggle", f"T{n}", [f"inside {n}"]) for n in range(count)])


async def test_the_budget_goes_in_a_burst_and_is_never_exceeded(notion, emulator):
    page, start = toggles(emulator, 400), emulator.clock.time()
    emulator.rate_limit = 180
    result = await notion.run("getPage", {"page": page, "maxChars": 100_000})
    assert "inside 399" in result.text
    assert {entry.status for entry in emulator.log} == {200}
    assert sum(entry.time == start for entry in emulator.log) >= 170
    assert emulator.clock.time() - start < 125


async def test_queries_keep_to_three_a_second(notion, emulator):
    table = emulator.add_database(None, "Big", {"Name": "title"})
    emulator.add_rows(table.data_source_id, [{"Name": str(n)} for n in range(1000)])
    emulator.rate_limit = 180
    assert (await notion.run("queryDatabase", {"sql": "select count(*) n from Big"})).data["rows"] == [{"n": 1000}]
    assert {entry.status for entry in emulator.log} == {200}


async def test_rate_zero_never_waits(connect, emulator):
    page, start = toggles(emulator, 300), emulator.clock.time()
    await connect(rate=0).run("getPage", {"page": page})
    assert emulator.clock.time() == start


async def test_sibling_subtrees_are_read_concurrently(notion, emulator):
    page, start = toggles(emulator, 40), emulator.clock.time()
    emulator.latency = 0.3
    await notion.run("getPage", {"page": page})
    assert len(emulator.log) == 42
    assert emulator.clock.time() - start <= 42 * 0.3 / 4


@pytest.mark.parametrize("kind", [409, 429, 500, 502, 503, 504, 529, "drop"])
async def test_a_read_retries_only_the_request_that_failed(notion, emulator, kind):
    page = add_page(emulator, "Home", "Hello")
    emulator.faults.append(Fault(kind=kind, times=2, match=lambda entry: entry.path.endswith("/children")))
    assert (await notion.run("getPage", {"page": page})).text == "# Home\n\nHello"
    assert sorted(entry.path.split("/")[2] for entry in emulator.log) == ["blocks", "blocks", "blocks", "pages"]


async def test_retry_after_is_obeyed(notion, emulator):
    add_page(emulator, "Home")
    emulator.faults.append(Fault(nth=1, kind=429, retry_after=120))
    await notion.run("getPage", {"page": "Home"})
    assert emulator.log[1].time - emulator.log[0].time >= 120


async def test_a_blocked_request_is_not_retried(notion, emulator):
    emulator.faults.append(Fault(nth=1, kind=429, reason="public_api_request_blocked"))
    with pytest.raises(NotionError, match="429"):
        await notion.run("search")
    assert len(emulator.log) == 1


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("kind", [502, 503, 504, "drop"])
async def test_a_create_is_never_blindly_resent(notion, emulator, kind, when):
    home = add_page(emulator, "Home")
    emulator.faults.append(Fault(nth=1, kind=kind, when=when, match=lambda entry: entry.is_write))
    await notion.run("createPage", {"parent": home, "title": "Once", "markdown": "Hi"})
    assert words(emulator, home) == ["Once"]
