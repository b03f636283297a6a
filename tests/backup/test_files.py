# ruff: noqa: F401, F811  (fixtures are imported by name)
"""What a backup holds on disk, and what becomes of one that is interrupted or damaged."""

import hashlib
import json
import os
import shutil

import pytest

from notion_tasks_mcp.emulator import Fault
from notion_tasks_mcp.errors import InvalidInput, NotAllowed, NotionError
from tests.backup.workspaces import back_up, elsewhere
from tests.garden import relation
from tests.pages import add_page, block, uploaded, words, writes
from tests.tables.fixtures import folder, notion

pytestmark = pytest.mark.anyio


@pytest.fixture
def top(emulator):
    page = emulator.add_page(None, "Top", ["Opening", uploaded(emulator, content=b"pixels")])
    add_page(emulator, "Leaf", "Green", add_page(emulator, "Branch", "Bark", page))
    return page


def on_disk(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def is_download(entry):
    return not entry.path.startswith("/v1/")


async def test_it_holds_no_token_and_no_link_that_expires(notion, emulator, folder, top):
    emulator.latency = 1300  # every link has expired by the time that it is used
    result = await back_up(notion, top)
    files = on_disk(folder / "backup")
    assert b"pixels" in files.values()
    assert not any(word in content for content in files.values() for word in (b"test-token", b"X-Amz", b"expiry"))
    assert json.loads(files.pop("backup.json"))["entries"].keys() == files.keys()
    assert (writes(emulator), result.change, result.data["gaps"]) == ([], None, [])


async def test_a_workspace_is_found_from_any_page_that_search_has(notion, emulator, top):
    for title in ("Top", "Branch"):
        emulator.hide_from_search(emulator.id_of(title))
    emulator.add_database(None, "Loose", {})
    emulator.request("PATCH", f"pages/{emulator.add_page(None, 'Old')}", {"in_trash": True})
    assert "the workspace to backup: 3 pages, 1 database, 1 file." in (await back_up(notion)).text


async def test_what_is_left_out_is_named_then_and_on_restoring(notion, emulator, elsewhere, top):
    emulator.add_blocks(top, [block("toggle", "Closed", ["Inside"]) | {"listable": False}])
    made = await back_up(notion, top, attachments=False, comments="pages")
    restored = await elsewhere.restore()
    for named in ("as asked: comments on blocks, hosted files.", 'inside a block of "Top"'):
        assert named in made.text
        assert named in restored.text
    assert 'the image "photo.png" (the backup does not hold it)' in restored.text


async def test_places_and_arguments(notion, folder, top):
    assert "4 requests" in (await back_up(notion, top, dryRun=True)).text
    assert list(folder.iterdir()) == []
    assert (await back_up(notion, "Leaf", ".")).data["path"] == "Leaf 2027-03-01 0900"
    await back_up(notion, "Leaf", "a/b")
    for more, cause in (
        ({"path": "a/b"}, "holds a backup.*overwrite"),
        ({"path": "b.json"}, "folder or a .zip"),
        ({"path": "a/b/backup.json/c"}, "is a file"),
        ({"subpages": False}, "all that is under"),
        ({"format": "markdown", "comments": True}, "holds comments"),
    ):
        with pytest.raises(InvalidInput, match=cause):
            await back_up(notion, top, **more)
    with pytest.raises(NotAllowed):
        await back_up(notion, top, "../outside")


async def test_replacing_one_keeps_other_files_in_its_folder(notion, folder, top):
    await back_up(notion, top)
    (folder / "backup/.git").mkdir()
    (folder / "backup/.git/HEAD").write_text("mine")
    assert "replacing" in (await back_up(notion, "Leaf", overwrite=True)).text
    assert [name.split("/")[1] for name in sorted(on_disk(folder))] == [".git", "backup.json", "pages"]


async def test_replacing_one_keeps_other_files_among_its_own(notion, folder, top):
    await back_up(notion, top)
    mine = [folder / "backup/pages/notes.md", next((folder / "backup/files").iterdir()) / "notes.md"]
    for path in mine:
        path.write_text("mine")
    await back_up(notion, "Leaf", overwrite=True)
    assert [path.read_text() for path in mine] == ["mine", "mine"]
    assert len(on_disk(folder)) == 4


@pytest.mark.parametrize("path", ["backup", "backup.zip"])
async def test_one_that_fails_leaves_the_earlier_one(notion, emulator, folder, top, monkeypatch, path):
    await back_up(notion, "Leaf", path)
    earlier = on_disk(folder)
    for is_struck in (is_download, lambda entry: emulator.id_of("Leaf") in entry.path):
        emulator.faults[:] = [Fault(kind=503, times=99, match=is_struck)]
        with pytest.raises(NotionError):
            await back_up(notion, top, path, overwrite=True)
    emulator.faults.clear()
    replace = os.replace

    def fail_for_the_new_one(source, target):
        if str(source).endswith(".part"):
            raise OSError(28, "No space left on device")
        replace(source, target)

    monkeypatch.setattr(os, "replace", fail_for_the_new_one)
    with pytest.raises(InvalidInput, match=r"No space left.*earlier backup there stands"):
        await back_up(notion, top, path, overwrite=True)
    assert (on_disk(folder), os.listdir(folder)) == (earlier, [path])


async def test_what_a_killed_process_leaves_is_refused(notion, emulator, elsewhere, folder, top):
    def copy_what_is_staged(entry):
        if emulator.id_of("Leaf") in entry.path and not (folder / "left").exists():
            shutil.copytree(next(folder.glob(".backup-*.part")), folder / "left")

    emulator.faults.append(Fault(match=copy_what_is_staged))
    await back_up(notion, top)
    with pytest.raises(InvalidInput, match="interrupted before it was whole"):
        await elsewhere.restore("left")


async def test_one_that_is_newer_or_has_no_usable_manifest_is_refused(notion, elsewhere, folder, top):
    await back_up(notion, top)
    manifest = folder / "backup/backup.json"
    whole = manifest.read_text()
    for text, cause in (
        (whole.replace('"version": 1', '"version": 2'), "version 2.*Upgrade"),
        (whole[:300], "is damaged at line"),
        (whole.replace('"tops": [', '"tops": [7,'), "is damaged at tops.0"),
        ("", "is damaged"),
        (whole.replace('"version": 1', '"version": 0'), "no format"),
        (whole.replace('"files/', '"files/../../'), "no part of a backup"),
    ):
        manifest.write_text(text)
        with pytest.raises(InvalidInput, match=cause):
            await elsewhere.restore()
    manifest.unlink()
    with pytest.raises(InvalidInput, match=r"backup\.json is missing"):
        await elsewhere.restore()
    assert writes(elsewhere.emulator) == []


async def test_damaged_files_are_named_and_the_rest_is_restored(notion, emulator, elsewhere, folder, top):
    await back_up(notion, top)
    branch = folder / f"backup/pages/{emulator.id_of('Branch')}.json"
    branch.write_text(branch.read_text().replace("Bark", "Dark"))
    next(folder.rglob("photo.png")).unlink()
    shutil.make_archive(folder / "zipped", "zip", folder, "backup")
    result = await elsewhere.restore("zipped.zip")
    assert result.text.splitlines()[1].endswith('missing or altered: "Branch".')
    assert 'the image "photo.png" (its file in the backup is missing' in result.text
    assert words(elsewhere.emulator, elsewhere.parent) == ["Top", "Leaf"]
    assert words(elsewhere.emulator, result.data["id"]) == ["Opening"]


def edit(folder, page_id, change):
    """Changes a page's record, and its checksum to match."""
    name, manifest = f"pages/{page_id}.json", json.loads((folder / "backup/backup.json").read_text())
    record = json.loads((folder / "backup" / name).read_text())
    change(record)
    content = json.dumps(record).encode()
    (folder / "backup" / name).write_bytes(content)
    manifest["entries"][name]["sha256"] = hashlib.sha256(content).hexdigest()
    (folder / "backup/backup.json").write_text(json.dumps(manifest))


async def test_a_record_that_is_not_as_notion_gives_it(notion, emulator, elsewhere, folder, top):
    await back_up(notion, top)
    leaf = emulator.id_of("Leaf")
    [whole] = json.loads((folder / f"backup/pages/{leaf}.json").read_text())["blocks"]
    deep = whole
    for _ in range(101):
        deep = whole | {"children": [deep]}
    for wrong in (
        deep,
        whole | {"id": "../users/me"},
        whole | {"paragraph": {"rich_text": [{"text": {"content": 7}}]}},
        whole | {"paragraph": {"rich_text": [{"mention": {"page": {"id": top}}}]}},
        whole | {"paragraph": {"children": [whole]}},
    ):
        edit(folder, leaf, lambda record, wrong=wrong: record.update(blocks=[wrong]))
        assert 'missing or altered: "Leaf".' in (await elsewhere.restore(dryRun=True)).text
    edit(folder, top, lambda record: record["object"].update(icon="sun"))
    with pytest.raises(InvalidInput, match=r"cannot read.*nothing was written"):
        await elsewhere.restore()
    assert words(elsewhere.emulator, elsewhere.parent) == []


async def test_a_link_to_a_damaged_row_is_named(notion, emulator, folder):
    top = emulator.add_page(None, "Top")
    sheds = emulator.add_database(top, "Sheds", {})
    [red] = emulator.add_rows(sheds.data_source_id, [{"Name": "Red"}])
    tools = emulator.add_database(top, "Tools", {"Shed": relation(sheds)})
    emulator.add_rows(tools.data_source_id, [{"Name": "Rake", "Shed": [red]}])
    await back_up(notion, top, comments=False)
    (folder / f"backup/pages/{red}.json").unlink()
    result = await notion.run("importPages", {"path": "backup", "parent": top, "dryRun": True})
    assert 'left out of: Shed of "Rake".' in result.text
