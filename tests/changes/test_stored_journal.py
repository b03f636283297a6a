"""A journal that the first release wrote must open, whole, in every later one. Never regenerate `journal_v1.sql`."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from benchmarks.fault_testing.scenarios import build
from benchmarks.fault_testing.world import World
from notion_tasks_mcp import PartialChange
from notion_tasks_mcp.changes.encoding import decode, encode
from notion_tasks_mcp.changes.steps import STEP_TYPES
from tests.changes.test_other_people import SCHEMA, Colleague, stopped, value
from tests.pages import words

pytestmark = pytest.mark.anyio

HERE = Path(__file__).parent


@pytest.fixture
def stored(tmp_path):
    (tmp_path / "state").mkdir()
    with closing(sqlite3.connect(tmp_path / "state" / "journal.sqlite")) as db:
        db.executescript((HERE / "journal_v1.sql").read_text("utf-8"))
        return [text for (text,) in db.execute("select step from steps")]


def test_every_stored_step_is_read_with_all_its_fields(stored):
    assert {json.loads(text)["step"] for text in stored} <= STEP_TYPES.keys()
    assert len({json.loads(text)["step"] for text in stored}) == 10
    for text in stored:
        assert json.loads(encode(decode(text, {}))) == json.loads(text)


def replay_its_requests(emulator):
    for method, path, body in json.loads((HERE / "journal_v1_requests.json").read_text("utf-8")):
        emulator.request(method, path, body)  # the emulator's ids are seeded, so these get the same ones again


async def test_it_is_read_as_it_is_and_becomes_format_2_on_the_first_write(stored, connect, emulator, tmp_path):
    def version_and_steps():
        with closing(sqlite3.connect(tmp_path / "state" / "journal.sqlite")) as db:
            steps = [text for (text,) in db.execute("select step from steps order by rowid")]
            return db.execute("pragma user_version").fetchone()[0], steps[: len(stored)]

    home, notion = build(emulator), connect("benchmark")
    assert len((await notion.run("getChanges", {"limit": 20})).data["changes"]) == 9
    assert version_and_steps() == (1, stored)
    await notion.run("createPage", {"parent": home, "title": "New"})
    assert version_and_steps() == (2, stored)


async def test_its_changes_can_be_listed_resumed_and_undone(stored, connect, emulator):
    home = build(emulator)
    original = World(emulator, as_undone=True).page(home)
    replay_its_requests(emulator)
    notion = connect("benchmark")
    changes = (await notion.run("getChanges", {"limit": 20})).data["changes"]
    assert [change["state"] for change in changes] == ["stopped", "done", "undone", *["done"] * 6]

    await notion.run("resume", {"change": changes[0]["id"]})
    assert words(emulator, emulator.id_of("Archive"))[-1] == "Late"
    for change in (change for change in changes if change["action"] != "undo" and change["state"] != "undone"):
        assert "Left alone" not in (await notion.run("undo", {"change": change["id"]})).text
    assert World(emulator, as_undone=True).page(home) == original


def as_first_format(path):
    """Takes out of a journal what the first release did not write about a change of schema."""
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("update steps set step = json_remove(step, '$.drops', '$.implied')")
        db.execute("update stages set about = json_remove(about, '$.read_at', '$.summary', '$.effects')")


@pytest.mark.parametrize("is_used", [False, True])
@pytest.mark.parametrize("change", [None, "number", {"removeOptions": ["b"]}], ids=str)
async def test_its_stopped_drop_spares_a_value_given_since(notion, emulator, tmp_path, change, is_used):
    tasks = emulator.add_database(None, "Tasks", SCHEMA).data_source_id
    [row] = emulator.add_rows(tasks, [{"Name": "r"}])
    stop = await stopped(notion, emulator, "updateDatabase", {"database": tasks, "properties": {"Tags": change}})
    as_first_format(tmp_path / "state" / "journal.sqlite")
    if not is_used:
        assert (await notion.run("resume", stop)).text.startswith('Updated "Tasks"')
        return
    Colleague(emulator).sets(row, Tags={"multi_select": [{"name": "b"}]})
    with pytest.raises(PartialChange, match=r"(?s)Data is at stake.*Once that is put right, resume"):
        await notion.run("resume", stop)
    assert value(emulator, row, "Tags") == ["b"]
