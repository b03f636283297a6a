"""New, renamed, moved and deleted pages and files."""

import pytest

from tests.pages import add_page, writes

pytestmark = pytest.mark.anyio

FILES = {"pots.md": "# Pots\n\nSee [twigs](Twigs.md).\n", "Twigs.md": "# Twigs\n\nBundled\n"}


async def test_new_files_and_new_pages_cross(docs):
    add_page(docs.emulator, "Saucers", "Shallow", add_page(docs.emulator, "Pots: a list", "Clay", docs.top))
    await docs.start({"index.md": "# Handbook\n\nHello\n", "tools/rake.md": "Wide\n"})
    assert docs.outline() == {"Pots: a list": {"Saucers": {}}, "tools": {"rake": {}}}
    assert docs.files()["Pots a list/Saucers.md"] == "# Saucers\n\nShallow\n"
    assert "all in step" in (await docs.require_idle()).text


async def test_a_file_that_is_moved_and_rewritten_keeps_its_page(docs):
    await docs.start(FILES)
    twigs = docs.emulator.id_of("Twigs")
    (docs.folder / "Twigs.md").unlink()
    docs.write({"heap/sticks.md": "# Twigs\n\nLoose\n"})
    await docs.sync()
    assert (docs.outline(), docs.emulator.id_of("Twigs")) == ({"Pots": {}, "heap": {"Twigs": {}}}, twigs)


async def test_a_renamed_folder_costs_one_write(docs):
    await docs.start({f"old/{name}": content for name, content in FILES.items()})
    docs.move("old", "new")
    await docs.sync()
    assert (docs.outline(), len(writes(docs.emulator))) == ({"new": {"Pots": {}, "Twigs": {}}}, 1)


async def test_a_file_and_the_links_to_it_follow_its_page(docs):
    await docs.start(FILES)
    docs.move_page("Twigs", "Pots")
    docs.retitle("Twigs", "Dry sticks")
    await docs.sync()
    assert docs.files() == {
        "pots.md": "# Pots\n\nSee [twigs](pots/Dry%20sticks.md).\n",
        "pots/Dry sticks.md": "# Dry sticks\n\nBundled\n",
    }
    await docs.require_idle()


async def test_only_prune_deletes_and_undo_restores_both_sides(docs):
    await docs.start(FILES | {"weeds.md": "# Weeds\r\n\r\n*  Nettle"})
    (docs.folder / "Twigs.md").unlink()
    docs.trash("Weeds")
    before = docs.bytes()
    assert len((await docs.require_idle()).data["notPruned"]) == 2
    await docs.sync(prune=True)
    assert (docs.outline(), list(docs.files())) == ({"Pots": {}}, ["pots.md"])
    await docs.notion.run("undo")
    assert (docs.outline(), docs.bytes()) == ({"Pots": {}, "Twigs": {}}, before)


async def test_undo_leaves_a_file_that_has_been_edited_since(docs):
    await docs.start(FILES)
    docs.retype("Twigs", 0, "Tied")
    await docs.sync()
    docs.write({"Twigs.md": "Mine"})
    assert "Twigs.md" in (await docs.notion.run("undo")).text
    assert docs.files()["Twigs.md"] == "Mine"


async def test_prune_spares_what_has_changed_on_the_other_side(docs):
    await docs.start(FILES)
    (docs.folder / "Twigs.md").unlink()
    docs.retype("Twigs", 0, "Tied")
    docs.trash("Pots")
    docs.write({"pots.md": "# Pots\n\nNew\n"})
    assert len((await docs.require_idle(prune=True)).data["conflicts"]) == 2


async def test_pages_that_were_each_moved_under_the_other(docs):
    await docs.start({"A.md": "a", "B.md": "b"})
    docs.move("A.md", "B/A.md")
    docs.move_page("B", "A")
    assert "each moved under the other" in (await docs.sync()).text
    await docs.sync(prefer="folder")
    assert (docs.outline(), set(docs.files())) == ({"B": {"A": {}}}, {"B.md", "B/A.md"})


async def test_a_file_that_cannot_be_read_is_not_taken_for_deleted(docs, tmp_path):
    await docs.start(FILES)
    docs.write({"pots.md": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"})
    (docs.folder / "Twigs.md").rename(tmp_path / "outside.md")
    (docs.folder / "Twigs.md").symlink_to(tmp_path / "outside.md")
    assert len((await docs.require_idle(prune=True)).data["skipped"]) == 2


async def test_a_file_that_has_its_pages_new_title_is_that_page(docs):
    await docs.start({"Pots.md": "# Pots\n\nClay\n"})
    docs.retitle("Pots", "Tubs")
    docs.retype("Tubs", 0, "Zinc")
    docs.move("Pots.md", "Tubs.md")
    docs.write({"Tubs.md": "# Tubs\n\nZinc\n"})
    assert ((await docs.sync()).data["conflicts"], docs.outline()) == ([], {"Tubs": {}})


async def test_prune_does_not_take_unshared_for_deleted(docs):
    await docs.start(FILES)
    docs.emulator.unshare(docs.emulator.id_of("Twigs"))
    assert "no longer shared" in (await docs.require_idle(prune=True)).data["conflicts"][0]
    await docs.sync(prune=True, prefer="notion")
    assert list(docs.files()) == ["pots.md"]


async def test_a_deleted_file_comes_back_under_its_name(docs):
    await docs.start(files := {"a.md": "[B](b.md)", "b.md": "# Bee\n\n![](b/p.png)\n", "b/p.png": "px"})
    (docs.folder / "b.md").unlink()
    await docs.sync(prefer="notion")
    assert docs.files() == files
    await docs.require_idle()


async def test_a_page_that_was_moved_in_unseen_is_not_trashed_with_its_holder(docs):
    await docs.start({"pots.md": "# Pots\n\nClay\n"})
    docs.emulator.add_page(docs.emulator.add_page(None, "Elsewhere"), "Saucers")
    docs.emulator.clock.advance(120)
    await docs.require_idle()
    docs.move_page("Saucers", "Pots")
    (docs.folder / "pots.md").unlink()
    assert "Saucers" in (await docs.require_idle(prune=True)).data["skipped"][0]
    await docs.sync(prefer="notion")
    assert list(docs.files()) == ["pots.md", "pots/Saucers.md"]
