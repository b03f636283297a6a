"""The state in the folder, and what happens without it."""

import json
import re
import shutil
from pathlib import Path
from unittest import mock

import pytest

from notion_tasks_mcp import InvalidInput, NotAllowed, PartialChange
from notion_tasks_mcp.emulator import Fault
from notion_tasks_mcp.local.replacing import move_file
from notion_tasks_mcp.local.state_file import STATE_NAME
from tests.pages import mention, writes

pytestmark = pytest.mark.anyio

FILES = {"pots.md": "# Pots\n\nClay\n", "twigs.md": "# Twigs\n\nBundled\n"}


async def test_a_stored_state_of_format_1_is_still_understood(docs):
    """If this fails, the digests have changed, and every synced folder would take that for edits."""
    shutil.copytree(Path(__file__).with_name("version_1"), docs.folder, dirs_exist_ok=True)
    stored = (docs.folder / STATE_NAME).read_text("utf-8")
    (docs.folder / STATE_NAME).unlink()
    await docs.sync()
    for record in json.loads(stored)["pages"].values():
        stored = stored.replace(record["id"], docs.emulator.id_of(record["title"]))
    docs.write({STATE_NAME: stored})
    await docs.require_idle()


async def test_without_state_nothing_is_made_twice_or_overwritten(docs):
    await docs.start(FILES)
    (docs.folder / STATE_NAME).unlink()
    docs.write({"pots.md": "# Pots\n\nMud\n"})
    result = await docs.sync()
    assert (writes(docs.emulator), len(result.data["conflicts"])) == ([], 1)
    await docs.sync(direction="push", prefer="folder")
    assert (len(writes(docs.emulator)), docs.body("Pots")) == (1, "Mud")


@pytest.mark.parametrize(
    ("change", "error"),
    [
        (lambda text: f"<<<<<<< HEAD\n{text}", "damaged"),
        (lambda text: text.replace('"blocks":[', '"blocks":[7,'), "damaged"),
        (lambda text: text.replace('"format":1', '"format":2'), "newer release"),
        (lambda text: json.dumps(json.loads(text) | {"page": "0" * 32}), "synced with the page 0000"),
    ],
)
async def test_a_state_that_does_not_fit_is_refused(docs, change, error):
    await docs.start({"pots.md": "Clay"})
    docs.write({STATE_NAME: change(docs.bytes()[STATE_NAME].decode())})
    with pytest.raises(InvalidInput, match=error):
        await docs.sync()


async def test_a_dry_run_writes_nothing(docs):
    docs.write(FILES)
    docs.emulator.add_page(docs.top, "Weeds")
    result = await docs.require_idle(dryRun=True)
    assert (result.data["pushed"], result.data["pulled"]) == ({"created": list(FILES)}, {"created": ["Weeds.md"]})


async def test_it_stays_under_files(docs, notion):
    with pytest.raises(NotAllowed):
        await docs.sync(path="../elsewhere")
    with pytest.raises(NotAllowed, match="--files"):
        await notion.run("sync", {"path": "docs", "page": docs.top})
    docs.emulator.add_page(docs.top, "../../up")
    await docs.sync()
    assert list(docs.files().values()) == ["# ../../up\n"]


async def _stop_midway(docs):
    docs.emulator.faults.append(Fault(nth=2, kind="drop", times=99, match=lambda entry: entry.is_write))
    with pytest.raises(PartialChange):
        await docs.start(FILES)
    docs.emulator.faults.clear()


async def test_a_repeat_finishes_a_stopped_sync_and_says_that_it_is_old(docs):
    await _stop_midway(docs)
    assert "takes in what has changed since" in (await docs.sync()).text
    assert docs.outline() == {"Pots": {}, "Twigs": {}}
    await docs.require_idle()


async def test_a_stopped_sync_gives_way_to_a_later_one(docs):
    await _stop_midway(docs)
    [stopped] = (await docs.notion.run("getChanges")).data["changes"]
    await docs.sync(prune=True)
    docs.write({"pots.md": "# Pots\n\nMud\n"})
    assert (await docs.sync()).data["pushed"] == {"updated": ["pots.md"]}
    docs.emulator.log.clear()
    assert "synced since" in (await docs.notion.run("resume", {"change": stopped["id"]})).text
    assert writes(docs.emulator) == []


async def test_another_call_knows_what_a_stopped_sync_had_copied(docs):
    await _stop_midway(docs)
    docs.write({"pots.md": "# Pots\n\nMud\n"})
    assert (await docs.sync(prune=True)).data["conflicts"] == []
    assert (docs.body("Pots"), docs.outline()) == ("Mud", {"Pots": {}, "Twigs": {}})
    await docs.require_idle()


@pytest.mark.parametrize("options", [{}, {"prune": True}], ids=["the same call", "another"])
async def test_files_put_back_after_a_stopped_sync_do_not_pass_for_edits(docs, options):
    await docs.start(FILES)
    docs.retype("Pots", 0, "Mud")
    docs.emulator.add_page(docs.top, "Weeds")
    docs.write({"new.md": "# New\n"})
    docs.emulator.faults.append(Fault(nth=1, kind="drop", times=99, match=lambda entry: entry.is_write))
    with pytest.raises(PartialChange):
        await docs.sync()
    docs.emulator.faults.clear()
    assert "Mud" in docs.files()["pots.md"]
    docs.write(FILES)
    (docs.folder / "Weeds.md").unlink()
    await docs.sync(**options)
    await docs.sync(prune=True)
    assert "Mud" in docs.body("Pots")
    assert "Mud" in docs.files()["pots.md"]
    assert "Weeds" in docs.outline()


async def test_a_folder_emptied_after_a_stopped_first_sync_has_deleted_nothing(docs):
    await _stop_midway(docs)
    shutil.rmtree(docs.folder)
    await docs.sync(prune=True)
    assert (docs.outline(), list(docs.files())) == ({"Pots": {}}, ["Pots.md"])


async def test_files_that_are_half_moved_make_no_stray_page(docs):
    await docs.start({"Pots.md": "# Pots\n", "Pots/clay.md": "# Clay\n"})
    docs.retitle("Pots", "Tubs")
    full_disk = mock.Mock(wraps=move_file, side_effect=[mock.DEFAULT, InvalidInput("The disk is full.")])
    with mock.patch("notion_tasks_mcp.changes.steps.files.move_file", full_disk), pytest.raises(PartialChange):
        await docs.sync()
    with pytest.raises(InvalidInput, match="resume or undo") as refusal:
        await docs.sync(prune=True)
    await docs.notion.run("resume", {"change": re.findall(r"c\d+", str(refusal.value))[0]})
    await docs.require_idle(prune=True)
    assert (docs.outline(), sorted(docs.files())) == ({"Tubs": {"Clay": {}}}, ["Tubs.md", "Tubs/clay.md"])


async def test_a_page_that_is_moved_meanwhile_is_not_pruned(docs):
    await docs.start(FILES)
    (docs.folder / "twigs.md").unlink()
    docs.write({"pots.md": "# Pots\n\nMud\n"})
    docs.emulator.faults.append(Fault(nth=1, kind="drop", times=99, match=lambda entry: entry.is_write))
    with pytest.raises(PartialChange):
        await docs.sync(prune=True)
    docs.emulator.faults.clear()
    docs.move_page("Twigs", "Pots")
    assert "which has been moved" in (await docs.sync(prune=True)).text
    assert docs.outline() == {"Pots": {"Twigs": {}}}


async def test_what_import_pages_made_is_adopted_and_a_label_keeps_its_case(docs):
    docs.write(files := FILES | {"pots.md": "# Pots\n\nSee [twigs](twigs.md) now\n"})
    await docs.notion.run("importPages", {"path": "docs", "parent": docs.top})
    docs.top = docs.block("Handbook", 0)
    assert ((await docs.sync()).data["conflicts"], writes(docs.emulator)) == ([], [])
    docs.retype("Pots", 0, "See ", mention("page", id=docs.emulator.id_of("Twigs")), " later")
    await docs.sync()
    assert docs.files() == files | {"pots.md": "# Pots\n\nSee [twigs](twigs.md) later\n"}


async def test_an_export_of_the_page_does_not_become_its_subpage(docs):
    docs.emulator.add_page(docs.top, "Pots", ["Clay"])
    await docs.notion.run("export", {"page": docs.top, "path": "docs", "subpages": True})
    with pytest.raises(InvalidInput, match='Sync the folder "Handbook"'):
        await docs.sync()
    assert "all in step" in (await docs.sync(path="docs/Handbook")).text
