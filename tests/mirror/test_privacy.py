import os
import stat
import time

import pytest

from notion_tasks_mcp import AuthError, NotAllowed, NotFound, NotionTasksError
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
