import pytest

from notion_tasks_mcp import InvalidInput, NotionTasksError
from tests.pages import block, body, text

pytestmark = pytest.mark.anyio

COLD, WARM = 6, 2


def type_in_toggle(emulator, page, words):
    inner = emulator.tree(page)[0]["children"][0]["id"]
    emulator.request("PATCH", f"blocks/{inner}", {"paragraph": {"rich_text": [text(words)]}})


def replacing(old, new):
    return [{"op": "replace", "find": old, "markdown": new}]


@pytest.mark.parametrize(
    ("place", "again", "after_restart"), [("disk", WARM, WARM), ("memory", WARM, COLD), ("off", COLD, COLD)]
)
async def test_where_the_mirror_is_kept(connect, ask, handbook, folder, place, again, after_restart):
    notion = connect(mirror=place)
    first, _ = await ask(notion, "getPage", page=handbook)
    assert await ask(notion, "getPage", page=handbook) == (first, again)
    await notion.aclose()
    assert await ask(connect(mirror=place), "getPage", page=handbook) == (first, after_restart)
    assert folder.exists() == (place == "disk")


async def test_another_place_is_refused(connect):
    with pytest.raises(InvalidInput, match="'cloud' is none of these"):
        connect(mirror="cloud")


async def test_fresh_and_a_day_each_bypass_it(notion, emulator, ask, handbook):
    await ask(notion, "getPage", page=handbook)
    assert (await ask(notion, "getPage", page=handbook, fresh=True))[1] == COLD
    emulator.clock.advance(86_401)
    assert (await ask(notion, "getPage", page=handbook))[1] == COLD


async def test_a_copy_from_the_minute_of_an_edit_proves_nothing(notion, emulator, ask, handbook):
    type_in_toggle(emulator, handbook, "First thought")
    await ask(notion, "getPage", page=handbook)
    type_in_toggle(emulator, handbook, "Second thought")
    emulator.clock.advance(600)
    assert "Second thought" in (await ask(notion, "getPage", page=handbook))[0]


async def test_a_synced_block_is_read_from_its_own_page(notion, emulator, ask, handbook):
    [original] = emulator.add_blocks(handbook, [block("synced_block", None, ["Old rule"], synced_from=None)])
    copy = block("synced_block", synced_from={"block_id": original})
    page = emulator.add_page(None, "Rules", [block("toggle", "Shared", [copy]), block("toggle", "Own", ["Text"])])
    emulator.clock.advance(600)
    await ask(notion, "getPage", page=page)
    emulator.add_blocks(original, ["New rule"])
    assert "New rule" in (await ask(notion, "getPage", page=page))[0]


async def test_a_page_shared_inside_a_toggle_shows_once_any_reply_has_it(notion, emulator, ask, handbook):
    hidden = emulator.add_page(emulator.tree(handbook)[0]["id"], "Salaries")
    emulator.unshare(hidden)
    await ask(notion, "getPage", page=handbook)
    emulator.share(hidden)
    await ask(notion, "search", query="Salaries")
    assert "Salaries" in (await ask(notion, "getPage", page=handbook))[0]


async def test_an_edit_after_a_read_is_cheap_and_shows_in_the_next_read(notion, ask, handbook):
    await ask(notion, "getPage", page=handbook)
    _, requests = await ask(notion, "editPage", page=handbook, edits=replacing("Answer 2", "Reply"))
    assert requests <= 5
    shown, _ = await ask(notion, "getPage", page=handbook)
    assert ("Reply" in shown, "Answer 2" in shown) == (True, False)


async def test_a_write_is_confirmed_even_if_edit_times_mislead(notion, emulator, ask, handbook):
    emulator.assume(nested_block_edit="leaves_page")
    await ask(notion, "getPage", page=handbook)
    type_in_toggle(emulator, handbook, "Answer 0, with Bo's remark")
    await ask(notion, "editPage", page=handbook, edits=replacing("Answer 0", "Reply"))
    assert "Reply, with Bo's remark" in body(emulator, handbook)


async def test_a_title_that_search_lacks_is_found_while_it_is_true(notion, emulator, ask, handbook):
    emulator.hide_from_search(handbook)
    await ask(notion, "getPage", page=handbook)
    assert "Answer 3" in (await ask(notion, "getPage", page="handbook"))[0]
    emulator.request("PATCH", f"pages/{handbook}", {"properties": {"title": [text("Manual")]}})
    with pytest.raises(NotionTasksError, match="Handbook"):
        await ask(notion, "getPage", page="Handbook")


async def test_a_twin_that_search_lacks_stops_a_write_by_title(notion, emulator, ask, handbook):
    twin = emulator.add_page(None, "Handbook")
    emulator.hide_from_search(twin)
    await ask(notion, "getPage", page=twin)
    with pytest.raises(NotionTasksError, match=twin.replace("-", "")):
        await ask(notion, "trashPages", pages=["Handbook"])


async def test_a_search_dates_bodies_that_are_over_a_day_old(notion, emulator, ask, handbook):
    note = "Unedited pages were read up to 3 days ago"
    assert "ago" not in (await ask(notion, "search", query="Answer", content=True))[0]
    emulator.clock.advance(2.5 * 86_400)
    assert note in (await ask(notion, "search", query="Answer", content=True))[0]
    assert "ago" not in (await ask(notion, "search", query="Answer", content=True, fresh=True))[0]
