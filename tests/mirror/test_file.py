import shutil
import sqlite3
from contextlib import closing, suppress

import pytest

from notion_tasks_mcp import NotionTasksError
from notion_tasks_mcp.mirror.records import Listing, StoredPage
from notion_tasks_mcp.mirror.store import Mirror

pytestmark = pytest.mark.anyio

COLD, WARM = 6, 2


@pytest.fixture
async def filled(connect, ask, handbook, folder):
    """The file of a server that has read the handbook and ended, and what it read."""
    async with connect(mirror="disk") as notion:
        shown, _ = await ask(notion, "getPage", page=handbook)
    [path] = folder.iterdir()
    return path, shown


def execute(path, statement):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(statement).fetchall()


def rewriting(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


DAMAGE = {
    "not a database": rewriting(lambda _: b"junk" * 500),
    "cut short": rewriting(lambda content: content[:6000]),
    "a changed letter": rewriting(lambda content: content.replace(b"Answer 1", b"Answer 7")),
    "not UTF-8": rewriting(lambda content: content.replace(b"Answer 1", b"Answer \xff")),
    "other tables": lambda path: execute(path, "pragma application_id = 1"),
    "an older format": lambda path: execute(path, "pragma user_version = 0"),
}


@pytest.mark.parametrize("damage", DAMAGE)
async def test_a_damaged_or_older_file_is_rebuilt(connect, ask, handbook, filled, damage):
    path, shown = filled
    DAMAGE[damage](path)
    notion = connect(mirror="disk")
    assert [(await ask(notion, "getPage", page=handbook))[0] for _ in range(2)] == [shown, shown]
    assert await ask(connect(mirror="disk"), "getPage", page=handbook) == (shown, WARM)


async def test_a_newer_releases_file_is_left_alone(connect, ask, handbook, filled):
    path, shown = filled
    execute(path, "pragma user_version = 99")
    notion = connect(mirror="disk")
    assert [await ask(notion, "getPage", page=handbook) for _ in range(2)] == [(shown, COLD), (shown, WARM)]
    assert execute(path, "pragma user_version") == [(99,)]


async def test_memory_serves_where_no_file_can_be_made(connect, ask, handbook, folder):
    folder.parent.mkdir()
    folder.write_text("in the way")
    notion = connect(mirror="disk")
    assert [(await ask(notion, "getPage", page=handbook))[1] for _ in range(2)] == [COLD, WARM]


async def test_a_lock_holds_up_no_call_and_hides_no_edit(connect, emulator, ask, handbook, filled):
    notion = connect(mirror="disk")
    emulator.add_blocks(emulator.tree(handbook)[0]["id"], ["Afterthought"])
    emulator.clock.advance(600)
    with closing(sqlite3.connect(filled[0], isolation_level=None)) as other:
        other.execute("begin immediate")
        shown, _ = await ask(notion, "getPage", page=handbook)
    assert "Afterthought" in shown
    assert await ask(notion, "getPage", page=handbook) == (shown, WARM)


async def test_a_search_starts_over_if_the_mirror_is_cleared_under_it(connect, emulator, ask, handbook, folder):
    async def clear_once(response):
        if len(emulator.log) == 3:
            shutil.rmtree(folder)

    notion = connect(mirror="disk", http_client=emulator.client(event_hooks={"response": [clear_once]}))
    assert "Handbook" in (await ask(notion, "search", query="Answer", content=True))[0]


async def test_damage_that_a_search_meets_last_is_not_taken_for_no_hits(connect, ask, handbook, folder):
    async with connect(mirror="disk") as notion:
        await ask(notion, "search", query="Answer", content=True)
    DAMAGE["a changed letter"](*folder.iterdir())
    notion = connect(mirror="disk")
    with suppress(NotionTasksError):
        assert "Handbook" in (await ask(notion, "search", query="Answer", content=True))[0]
    assert "Handbook" in (await ask(notion, "search", query="Answer", content=True))[0]


def test_two_users_of_a_file_share_it_even_after_one_deletes_it(tmp_path):
    path = tmp_path / "mirrors" / "shared.sqlite"
    first, second = Mirror(path), Mirror(path)
    with closing(first.file), closing(second.file):
        first.put_pages([StoredPage("a", "page", "Before", 1)])
        assert second.page("a").title == "Before"
        second.file.delete()
        second.put_pages([StoredPage("b", "page", "After", 2)])
        first.put_pages([StoredPage("c", "page", "Later", 3)])
        assert [[page.title for page in each.pages_under(None)] for each in (first, second)] == [["After", "Later"]] * 2


def test_at_the_cap_the_oldest_bodies_make_way(monkeypatch):
    cap, size = 1_000_000, 10_000
    monkeypatch.setattr("notion_tasks_mcp.mirror.file.MAX_MEMORY_BYTES", cap)
    mirror = Mirror()
    with closing(mirror.file):
        for number in range(150):
            mirror.put_pages([StoredPage(str(number), "page", "Page", number)])
            mirror.put_listings(str(number), [Listing(str(number), "x" * size, number, is_provable=True)])
            assert mirror.file.size < cap + 2 * size
        assert (mirror.listing("0", "0"), mirror.listing("149", "149").read_at) == (None, 149)
