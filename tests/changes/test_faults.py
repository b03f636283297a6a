import anyio
import httpx
import pytest

from notion_tasks_mcp import InvalidInput, NotionError, PartialChange
from notion_tasks_mcp.emulator import Fault
from tests.pages import add_page, body, ids, is_trashed, title_of, words, writes

pytestmark = pytest.mark.anyio


def is_write(entry):
    return entry.is_write


@pytest.fixture
def seeds(emulator):
    return emulator.add_database(None, "Seeds", {"Name": "title"}).data_source_id


def names(emulator, source):
    return [title_of(row) for row in emulator.rows(source)]


@pytest.mark.parametrize("seconds", [2, 120])
async def test_a_rate_limit_midway_loses_no_row(notion, emulator, seeds, seconds):
    emulator.faults.append(Fault(nth=7, kind=429, retry_after=seconds, match=is_write))
    params, start = {"database": seeds, "rows": [{"Name": f"r{n}"} for n in range(20)]}, emulator.clock.time()
    result = await notion.run("addRows", params, wait=40)
    if seconds == 120:
        assert emulator.clock.time() - start < 5
        assert "6 of 20" in result.text
        assert "for 119 s" in result.text or "for 120 s" in result.text
        result = await notion.run("addRows", params)
    assert "running" not in result.data
    assert names(emulator, seeds) == [f"r{n}" for n in range(20)]


@pytest.mark.parametrize("when", ["before", "after"])
async def test_identical_rows_all_land_once(notion, emulator, seeds, when):
    await notion.run("addRows", {"database": seeds, "rows": [{"Name": "twin"}]})
    emulator.faults.append(Fault(nth=2, kind=504, when=when, match=is_write))
    await notion.run("addRows", {"database": seeds, "rows": [{"Name": "twin"}] * 3})
    assert names(emulator, seeds) == ["twin"] * 4


async def test_what_notion_says_it_committed_needs_no_read_back(notion, emulator):
    page = add_page(emulator, "Doc")
    emulator.faults.append(Fault(nth=1, kind=503, when="after", match=is_write))
    await notion.run("editPage", {"page": page, "op": "append", "markdown": "One\n\nTwo"})
    assert (words(emulator, page), len(emulator.log)) == (["One", "Two"], 3)
    await notion.run("undo")
    assert words(emulator, page) == []


class LateFirstWrite(httpx.AsyncBaseTransport):
    """The first write times out, and reaches Notion only after it has been looked for and sent again."""

    def __init__(self, emulator):
        self.inner, self.held, self.writes = emulator.transport(), None, 0

    async def handle_async_request(self, request):
        if request.method == "GET" or request.url.path.endswith(("/query", "/search")):
            return await self.inner.handle_async_request(request)
        self.writes += 1
        if self.writes == 1:
            self.held = request
            raise httpx.ReadTimeout("late")
        if self.writes == 2:
            await self.inner.handle_async_request(self.held)
        return await self.inner.handle_async_request(request)


@pytest.mark.parametrize("action", ["addRows", "createPage", "editPage"])
async def test_a_duplicate_that_our_resend_caused_is_removed(connect, emulator, seeds, action):
    page = add_page(emulator, "Doc", "Once")
    params = {
        "addRows": {"database": seeds, "rows": [{"Name": "Once"}, {"Name": "Once"}]},
        "createPage": {"parent": page, "title": "Once"},
        "editPage": {"page": page, "op": "append", "markdown": "Once"},
    }[action]
    result = await connect(http_client=httpx.AsyncClient(transport=LateFirstWrite(emulator))).run(action, params)
    assert (names(emulator, seeds) or words(emulator, page)) == ["Once", "Once"]
    assert "Removed 1 duplicate" in result.text


async def test_when_the_write_half_fails_the_old_content_is_whole(notion, emulator):
    page = add_page(emulator, "Doc", "Old\n\n- one\n- two")
    emulator.faults.append(Fault(nth=1, kind="html403", match=is_write))
    with pytest.raises(NotionError, match="firewall") as failure:
        await notion.run("editPage", {"page": page, "op": "replace", "markdown": "New\n\n## Head"})
    assert "Nothing was changed" in str(failure.value)
    assert body(emulator, page) == "Old\n\n- one\n- two"


@pytest.mark.parametrize(("remedy", "expected"), [("resume", "## Head"), ("undo", "- one\n- two\n- three")])
async def test_when_the_delete_half_fails_the_error_says_what_stands(notion, emulator, remedy, expected):
    page = add_page(emulator, "Doc", "- one\n- two\n- three")
    emulator.faults.append(Fault(nth=2, kind="html403", match=lambda entry: entry.method == "DELETE"))
    with pytest.raises(PartialChange, match=r"Stands: 1 block added, 1 block removed\. Not done: 2 blocks removed"):
        await notion.run("editPage", {"page": page, "op": "replace", "markdown": "## Head"})
    await notion.run(remedy)
    assert body(emulator, page) == expected


async def test_a_merge_whose_append_fails_trashes_no_source(notion, emulator):
    home, source = add_page(emulator, "Home"), add_page(emulator, "Source", "Text")
    emulator.faults.append(Fault(nth=1, kind=500, times=99, match=is_write))
    with pytest.raises(PartialChange, match="Not done: 1 page trashed"):
        await notion.run("mergePages", {"pages": [source], "into": home, "trashSources": True})
    assert not is_trashed(emulator, source)


async def test_a_resume_leaves_alone_what_was_edited_meanwhile(notion, emulator):
    page = add_page(emulator, "Doc", "- one\n- two")
    emulator.faults.append(Fault(nth=1, kind="html403", match=lambda entry: entry.method == "DELETE"))
    with pytest.raises(PartialChange):
        await notion.run("editPage", {"page": page, "op": "replace", "markdown": "## Head"})
    edited = {"bulleted_list_item": {"rich_text": [{"text": {"content": "precious"}}]}}
    emulator.request("PATCH", f"blocks/{ids(emulator, page)[-1]}", edited)
    result = await notion.run("resume")
    assert words(emulator, page) == ["Head", "precious"]
    assert "Left alone" in result.text


async def test_an_upload_that_expired_before_the_resume_is_repeated(connect, emulator, tmp_path):
    (tmp_path / "a.png").write_bytes(b"pixels")
    notion, page = connect(files=tmp_path), add_page(emulator, "Doc")
    emulator.faults.append(Fault(nth=1, kind="html403", match=lambda entry: entry.method == "PATCH"))
    with pytest.raises(NotionError):
        await notion.run("editPage", {"page": page, "op": "append", "markdown": "![](a.png)"})
    emulator.clock.advance(7200)
    await notion.run("resume")
    assert emulator.file_content(emulator.tree(page)[0]["image"]["file"]["url"]) == b"pixels"


async def test_with_no_fault_the_journal_adds_no_request(notion, emulator):
    await notion.run("createPage", {"parent": add_page(emulator, "Home"), "title": "New", "markdown": "Hi"})
    assert [entry.method for entry in emulator.log] == ["GET", "POST"]


async def test_two_calls_on_one_page_do_not_interleave(connect, emulator):
    page = add_page(emulator, "Doc", "a b")
    emulator.latency = 0.3

    async def change(notion, old):
        edits = [{"find": old, "markdown": old.upper()}, {"op": "append", "markdown": f"{old}{old}\n\n" * 150}]
        await notion.run("editPage", {"page": page, "edits": edits})

    async with anyio.create_task_group() as group:
        group.start_soon(change, connect(), "a")
        group.start_soon(change, connect("another-token"), "b")
    assert words(emulator, page) in (["A B", *["aa"] * 150, *["bb"] * 150], ["A B", *["bb"] * 150, *["aa"] * 150])


async def test_a_refused_call_leaves_a_bare_undo_with_nothing_to_mean(notion, emulator):
    page = add_page(emulator, "Doc", "One")
    good = await notion.run("editPage", {"page": page, "op": "append", "markdown": "Two"})
    with pytest.raises(InvalidInput):
        await notion.run("editPage", {"page": page, "op": "delete", "block": "Three"})
    with pytest.raises(InvalidInput, match=f"{good.change} editPage"):
        await notion.run("undo")
    assert (words(emulator, page), len(writes(emulator))) == (["One", "Two"], 1)
