import sqlite3
import stat
import sys

import pytest

from notion_tasks_mcp import NotAllowed
from tests.pages import add_page, uploaded, writes

pytestmark = pytest.mark.anyio


async def create(notion, title="New"):
    return await notion.run("createPage", {"parent": "Home", "title": title})


@pytest.fixture(autouse=True)
def home(emulator):
    return add_page(emulator, "Home")


async def test_it_is_private_and_holds_no_secret(connect, emulator, home, tmp_path):
    emulator.add_blocks(home, [uploaded(emulator)])
    await connect("ntn_very_secret").run("editPage", {"page": home, "op": "replace", "markdown": "Gone"})
    files = [path for path in (tmp_path / "state").rglob("*") if path.is_file()]
    stored = b"".join(path.read_bytes() for path in files)
    assert (b"Gone" in stored, b"very_secret" in stored, b"X-Amz" in stored) == (True, False, False)
    if sys.platform != "win32":
        assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}
        assert stat.S_IMODE((tmp_path / "state").stat().st_mode) == 0o700


async def test_reading_creates_nothing(notion, tmp_path):
    await notion.run("getPage", {"page": "Home"})
    await notion.run("getChanges")
    assert not (tmp_path / "state").exists()


async def test_changes_are_pruned_after_thirty_days(notion, emulator):
    await create(notion, "Old")
    emulator.clock.advance(20 * 86400)
    kept = await create(notion, "Middle")
    emulator.clock.advance(11 * 86400)
    latest = await create(notion)
    assert [change["id"] for change in (await notion.run("getChanges")).data["changes"]] == [latest.change, kept.change]


async def test_no_write_goes_unrecorded(connect, emulator, tmp_path):
    (tmp_path / "file").write_text("")
    with pytest.raises(NotAllowed, match="NOTION_TASKS_STATE_DIR"):
        await create(connect(state_dir=tmp_path / "file" / "state"))
    assert writes(emulator) == []


async def test_a_newer_format_is_left_untouched(connect, emulator, tmp_path):
    (tmp_path / "state").mkdir()
    db = sqlite3.connect(tmp_path / "state" / "journal.sqlite")
    db.execute("pragma user_version = 99")
    db.close()
    with pytest.raises(NotAllowed, match="newer release"):
        await create(connect())
    assert (await connect().run("getPage", {"page": "Home"})).text == "# Home"
