import os
import stat
import time

import pytest

from notion_tasks_mcp import AuthError, NotAllowed, NotFound, NotionTasksError
from notion_tasks_mcp.notion.mirroring.filling import CHEAP_REQUESTS
from tests.pages import block, mention

pytestmark = pytest.mark.anyio


@pytest.fixture
def secret(emulator):
    """A page under Home, with a subpage."""
    page = emulator.add_page(emulator.add_page(None, "Home"), "Secret", [block("toggle", "Codes", ["xyzzy"])])
    emulator.add_page(page, "Inner", ["plugh"])
    emulator.clock.advance(3600)
    return page


async def index_all(notion):
    return (await notion.run("search", {"query": "xyzzy", "content": True})).text


@pytest.mark.parametrize("how", ["unshared", "trashed", "trashed by us"])
async def test_what_is_gone_leaves_no_byte_behind(connect, emulator, secret, on_disk, how):
    notion = connect(mirror="disk")
    assert "Secret" in await index_all(notion)
    assert b"plugh" in on_disk()
    if how == "trashed by us":
        await notion.run("trashPages", {"pages": [secret]})
    else:
        emulator.unshare(secret) if how == "unshared" else emulator.request("DELETE", f"blocks/{secret}")
        assert "Secret" not in await index_all(notion)
    await notion.aclose()
    assert [word for word in (b"Home", b"Secret", b"yzz", b"Inner", b"lugh") if word in on_disk()] == [b"Home"]


async def test_a_row_that_a_query_no_longer_gives_is_erased(connect, emulator, on_disk, monkeypatch):
    monkeypatch.setattr("notion_tasks_mcp.notion.mirroring.rows.MIN_ROWS", 1)
    source = emulator.add_database(None, "Staff", {"Name": "title"}).data_source_id
    rows = emulator.add_rows(source, [{"Name": "Stays"}, {"Name": "Leaves"}])
    notion, query = connect(mirror="disk"), {"sql": "select max(Name) from Staff"}
    await notion.run("queryDatabase", query)
    assert b"Leaves" in on_disk()
    emulator.unshare(rows[1])
    await notion.run("queryDatabase", query)
    assert (b"Stays" in on_disk(), b"Leaves" in on_disk()) == (True, False)


async def test_each_token_has_its_own_private_file(connect, emulator, ask, handbook, folder, on_disk):
    emulator.hide_from_search(handbook)
    await ask(connect("ntn_first", mirror="disk"), "getPage", page=handbook)
    other = connect("ntn_second", mirror="disk")
    with pytest.raises(NotFound):
        await ask(other, "getPage", page="Handbook")
    assert (await ask(other, "getPage", page=handbook))[1] == 6
    assert len(list(folder.glob("*.sqlite"))) == 2
    assert b"ntn_" not in on_disk() + " ".join(os.listdir(folder)).encode()
    if os.name == "posix":
        assert {stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.iterdir())} == {0o700, 0o600}


async def test_a_revoked_token_loses_all_its_mirrors(connect, emulator, ask, handbook, folder):
    for token, root in (("kept", None), ("revoked", None), ("revoked", handbook)):
        await ask(connect(token, mirror="disk", root=root), "getPage", page=handbook)
    emulator.revoke("revoked")
    with pytest.raises(AuthError):
        await ask(connect("revoked", mirror="disk", root=handbook), "getPage", page=handbook)
    assert len(list(folder.glob("*.sqlite"))) == 1


async def test_a_mirror_that_is_unused_for_a_month_is_deleted(connect, ask, handbook, folder):
    for token, days in (("old", 31), ("recent", 29)):
        before = set(folder.glob("*"))
        async with connect(token, mirror="disk") as notion:
            await ask(notion, "getPage", page=handbook)
        [path] = set(folder.glob("*")) - before
        os.utime(path, (time.time() - days * 86_400,) * 2)
    assert list(folder.glob("*")) == [path]


async def test_under_a_root_nothing_from_outside_is_stored(connect, emulator, secret, on_disk):
    [original] = emulator.add_blocks(secret, [block("synced_block", None, ["xyzzy"], synced_from=None)])
    link = [mention("page", id=secret)]
    blocks = [
        block("toggle", "Links", [block("paragraph", link), block("synced_block", synced_from={"block_id": original})])
    ]
    root = emulator.add_page(None, "Team", blocks)
    emulator.add_page(root, link)
    source = emulator.add_database(root, "Log", {"Note": "rich_text"}).data_source_id
    emulator.add_rows(source, [{"Name": "Entry", "Note": link}])
    notion = connect(mirror="disk", root=root)
    assert "Secret" not in await index_all(notion)
    await notion.run("queryDatabase", {"sql": "select max(Note) from Log"})
    with pytest.raises(NotAllowed):
        await notion.run("getPage", {"page": secret})
    assert [word for word in (b"Entry", b"Home", b"Secret", b"xyzzy") if word in on_disk()] == [b"Entry"]


async def test_a_root_does_not_see_the_workspaces_mirror(connect, emulator, secret, handbook):
    await index_all(connect(mirror="disk"))
    assert "Secret" not in await index_all(connect(mirror="disk", root=handbook))


async def test_a_page_that_has_left_the_root_with_its_parent_is_erased(connect, emulator, secret, handbook, on_disk):
    notion, inner = connect(mirror="disk", root="Home"), emulator.id_of("Inner")
    await notion.run("getPage", {"page": inner})
    assert b"plugh" in on_disk()
    emulator.request("POST", f"pages/{secret}/move", {"parent": {"page_id": handbook}})
    with pytest.raises(NotionTasksError, match="outside"):
        await notion.run("getPage", {"page": inner})
    assert b"plugh" not in on_disk()


def add_crowd(emulator, parent):
    """With so many pages that search does not vouch for, a call does not check each page."""
    for number in range(CHEAP_REQUESTS + 1):
        emulator.hide_from_search(emulator.add_page(parent, f"Filler {number}"))
    emulator.clock.advance(3600)


async def select(notion, sql):
    return (await notion.run("queryDatabase", {"sql": sql})).text


@pytest.mark.parametrize("sql", ["select title from notion.pages", "select text from notion.blocks"])
@pytest.mark.parametrize("was_read_whole", [True, False])
async def test_nothing_is_read_from_pages_that_left_the_root_unseen(
    connect, emulator, secret, handbook, on_disk, sql, was_read_whole
):
    home, inner = emulator.id_of("Home"), emulator.id_of("Inner")
    log = emulator.add_database(secret, "Log", {"Name": "title"}).data_source_id
    emulator.hide_from_search(secret)
    add_crowd(emulator, home)
    notion = connect(mirror="disk", root=home)
    await select(notion, sql)
    if was_read_whole:
        emulator.add_rows(log, [{"Name": "Later row"}], start=emulator.clock.time())
        emulator.add_page(inner, "Later page")
    else:
        await notion.run("editPage", {"page": inner, "edits": [{"op": "append", "markdown": "Ours"}]})
        emulator.hide_from_search(inner)
    emulator.request("POST", f"pages/{secret}/move", {"parent": {"page_id": handbook}})
    emulator.add_blocks(inner, ["Later text"])
    assert "Later" not in await select(notion, sql)
    await notion.aclose()
    assert [word for word in (b"Home", b"Later", b"xyzzy") if word in on_disk()] == [b"Home"]


async def test_a_mention_loses_the_title_of_a_page_that_has_left_the_root(connect, emulator, secret, handbook):
    emulator.add_page(emulator.id_of("Home"), "Links", [block("paragraph", [mention("page", id=secret)])])
    emulator.clock.advance(3600)
    notion, sql = connect(root="Home"), "select text from notion.blocks where page_title = 'Links'"
    assert "Secret" in await select(notion, sql)
    emulator.request("POST", f"pages/{secret}/move", {"parent": {"page_id": handbook}})
    assert "|(outside the root)|" in await select(notion, sql)


async def test_a_search_reads_again_the_body_that_was_erased_with_a_hit(connect, emulator, secret):
    home = emulator.id_of("Home")
    better_hits = [emulator.add_page(home, "xyzzy"), emulator.add_page(secret, "xyzzy two")]
    add_crowd(emulator, home)
    notion = connect()
    await index_all(notion)
    for page in better_hits:
        emulator.unshare(page)
    assert (await notion.run("search", {"query": "xyzzy", "content": True, "limit": 1})).text.startswith("- Secret")


async def test_a_query_reads_again_the_body_that_was_erased_with_a_subpage(notion, emulator):
    page = emulator.add_page(None, "Parent", ["xyzzy"])
    subpage = emulator.add_page(page, "Inner")
    assert page < subpage  # so the parent is checked before its subpage is found gone
    emulator.clock.advance(3600)
    sql = f"select text from notion.blocks where page in ('{page}', '{subpage}')"
    await select(notion, sql)
    emulator.unshare(subpage)
    assert await select(notion, sql) == "|text|\n|-|\n|xyzzy|"


async def test_the_rows_of_a_source_go_with_it(connect, emulator, on_disk):
    staff = emulator.add_database(None, "Staff", {"Name": "title"})
    emulator.add_rows(staff.data_source_id, [{"Name": "Ada"}, {"Name": "xyzzy"}])
    notion, query = connect(mirror="disk"), {"database": staff.data_source_id}
    await notion.run("queryDatabase", query)
    assert b"xyzzy" in on_disk()
    emulator.unshare(staff.id)
    with pytest.raises(NotFound):
        await notion.run("queryDatabase", query)
    assert b"xyzzy" not in on_disk()


async def test_the_mirror_of_a_root_that_is_gone_is_deleted(connect, emulator, secret, folder):
    async with connect(mirror="disk", root=secret) as notion:
        await notion.run("getPage", {"page": secret})
    assert len(list(folder.glob("*"))) == 1
    emulator.unshare(secret)
    with pytest.raises(NotFound):
        await connect(mirror="disk", root=secret).run("getPage", {"page": secret})
    assert list(folder.glob("*")) == []
