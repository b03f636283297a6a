import asyncio
import shutil
import sqlite3
import stat
import sys
from contextlib import closing, contextmanager

import pytest

from notion_tasks_mcp import Caller, NotAllowed, PartialChange
from notion_tasks_mcp.changes import store
from tests.pages import add_page, title_of, uploaded, writes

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


def journal_file(tmp_path):
    return tmp_path / "state" / "journal.sqlite"


async def test_a_disk_that_fills_midway_hides_nothing_and_resume_finishes(notion, emulator, monkeypatch):
    seeds = emulator.add_database(None, "Seeds", {"Name": "title"}).data_source_id
    committing, is_full = store.Store._committing, True

    @contextmanager
    def fills_at_row_ten(self):
        with committing(self) as db:
            yield db
            if is_full and len(emulator.rows(seeds)) >= 10:
                raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr(store.Store, "_committing", fills_at_row_ten)
    with pytest.raises(PartialChange, match=r"disk is full.*\nStands: 10 rows created. Not done: 20 rows") as stop:
        await notion.run("addRows", {"database": seeds, "rows": [{"Name": f"r{n}"} for n in range(30)]})
    assert (await notion.run("getChanges", {"change": stop.value.change})).data["state"] == "stopped"
    is_full = False
    await notion.run("resume", {"change": stop.value.change})
    assert [title_of(row) for row in emulator.rows(seeds)] == [f"r{n}" for n in range(30)]


async def test_a_corrupt_journal_stops_writes_and_no_read(connect, emulator, tmp_path):
    journal_file(tmp_path).parent.mkdir()
    journal_file(tmp_path).write_bytes(b"not a database" * 100)
    notion = connect()
    assert (await notion.run("getPage", {"page": "Home"}, caller=Caller("token"))).text == "# Home"
    with pytest.raises(NotAllowed, match=r"Move journal\.sqlite away"):
        await create(notion)
    assert writes(emulator) == []
    journal_file(tmp_path).unlink()
    assert (await create(notion)).change


@pytest.mark.parametrize("mode", ["normal", "exclusive"])
async def test_a_locked_journal_holds_up_only_writes(connect, emulator, tmp_path, mode):
    async with connect() as earlier:
        await create(earlier, "First")
    notion = connect()
    with closing(sqlite3.connect(journal_file(tmp_path), isolation_level=None)) as other_program:
        other_program.executescript(f"pragma locking_mode = {mode}; begin exclusive")
        write = asyncio.create_task(create(notion))
        await asyncio.sleep(0.1)
        assert (await notion.run("getPage", {"page": "First"}, caller=Caller("token"))).text == "# First"
        assert not write.done()
    assert (await write).change


async def test_a_journal_that_stays_locked_refuses_the_write(notion, emulator, tmp_path, monkeypatch):
    monkeypatch.setattr(store, "BUSY_SECONDS", 0)
    await create(notion, "First")
    with closing(sqlite3.connect(journal_file(tmp_path), isolation_level=None)) as other_program:
        other_program.execute("begin immediate")
        with pytest.raises(NotAllowed, match="holds it locked"):
            await create(notion)
    assert len(writes(emulator)) == 1


async def test_a_journal_that_is_damaged_midway_promises_no_resume(notion, emulator, monkeypatch):
    seeds = emulator.add_database(None, "Seeds", {"Name": "title"}).data_source_id
    begin = store.Store._begin

    def is_damaged_at_row_two(self):
        if len(emulator.rows(seeds)) >= 2:
            error = sqlite3.DatabaseError("database disk image is malformed")
            error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
            raise error
        begin(self)

    monkeypatch.setattr(store.Store, "_begin", is_damaged_at_row_two)
    with pytest.raises(PartialChange, match=r"Stands: 2 rows created.*\n.*neither resumed nor undone"):
        await notion.run("addRows", {"database": seeds, "rows": [{"Name": f"r{n}"} for n in range(5)]})


@pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be deleted")
async def test_a_journal_that_was_deleted_is_begun_anew(connect, tmp_path):
    notion = connect()
    await create(notion, "First")
    shutil.rmtree(tmp_path / "state")
    made = await create(notion)
    assert [change["id"] for change in (await connect().run("getChanges")).data["changes"]] == [made.change]
