"""Merging the blocks of one page, and what that does to the bytes of its file."""

import pytest

from tests.pages import block, ids, mention, text, uploaded, words, writes

pytestmark = pytest.mark.anyio

POTS = "# Pots\n\nClay\n\nGlazed\n\nCracked\n"
BY_HAND = """\
---
tags: [a,   b]   # kept
---
Pots
====
<!-- a note -->
Use __red__ clay, and
see [the kiln][k].


* one
* two

| a   | b |
|:----|--:|
| 1   | 2 |

[k]: https://example.com/kiln"""


async def test_one_changed_paragraph_costs_one_write(docs):
    await docs.start({"pots.md": POTS})
    before = ids(docs.emulator, docs.emulator.id_of("Pots"))
    docs.write({"pots.md": POTS.replace("Glazed", "Glazed blue")})
    await docs.sync()
    assert [entry.path for entry in writes(docs.emulator)] == [f"/v1/blocks/{before[1]}"]
    assert docs.body("Pots") == "Clay\n\nGlazed blue\n\nCracked"
    await docs.require_idle()


async def test_with_nothing_changed_a_subfolder_costs_one_request(docs):
    await docs.start({f"{folder}/{n}.md": "- a\n  - b" for folder in "xy" for n in range(4)})
    docs.emulator.clock.advance(120)
    await docs.require_idle()  # what was written is read once, since an edit in the same minute would not show
    await docs.require_idle()
    assert len(docs.emulator.log) == 4  # the top page, its listing, and those of x and y


async def test_an_edit_in_the_minute_of_the_last_reading_is_found(docs):
    await docs.start({"pots.md": POTS})
    await docs.require_idle()
    docs.retype("Pots", 0, "Mud")
    docs.emulator.clock.advance(120)
    await docs.sync()
    assert docs.files() == {"pots.md": POTS.replace("Clay", "Mud")}


async def test_changes_to_different_blocks_both_land(docs):
    await docs.start({"pots.md": POTS})
    docs.retype("Pots", 0, "Red clay")
    docs.write({"pots.md": "# Pots\n\nClay\n\nGlazed blue\n\n- Chipped\n"})
    await docs.sync()
    assert docs.body("Pots") == "Red clay\n\nGlazed blue\n\n- Chipped"
    assert docs.files() == {"pots.md": "# Pots\n\nRed clay\n\nGlazed blue\n\n- Chipped\n"}


@pytest.mark.parametrize(("prefer", "first"), [("folder", "Grey clay"), ("notion", "Red clay")])
async def test_a_conflict_is_named_and_touches_neither_side_until_one_is_preferred(docs, prefer, first):
    await docs.start({"pots.md": POTS})
    docs.retype("Pots", 0, "Red clay")
    docs.retype("Pots", 1, "Matt")
    docs.write({"pots.md": POTS.replace("Clay", "Grey clay").replace("Cracked", "Whole")})
    [conflict] = (await docs.require_idle()).data["conflicts"]
    assert conflict == 'pots.md: paragraph "Grey clay" reads "Red clay" in the page'
    await docs.sync(prefer=prefer)
    assert docs.body("Pots") == f"{first}\n\nMatt\n\nWhole"
    assert docs.files() == {"pots.md": f"# Pots\n\n{first}\n\nMatt\n\nWhole\n"}


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
async def test_a_pulled_word_changes_no_other_byte(docs, encoding, line_end):
    def saved(content):
        return content.replace("\n", line_end).encode(encoding)

    await docs.start({"pots.md": saved(BY_HAND)})
    kiln = text("the kiln", "https://example.com/kiln")
    docs.retype("Pots", 0, "Use ", text("red", bold=True), " grès, and see ", kiln, ".")
    await docs.sync()
    assert docs.bytes()["pots.md"] == saved(BY_HAND.replace("clay", "grès"))
    await docs.require_idle()


async def test_a_reworded_line_keeps_its_own_line_end(docs):
    await docs.start({"pots.md": "# Pots\n\nRed clay\r\n\nGlazed\n"})
    docs.retype("Pots", 0, "Grey clay")
    await docs.sync()
    assert docs.files() == {"pots.md": "# Pots\n\nGrey clay\r\n\nGlazed\n"}


async def test_a_new_item_takes_the_files_own_bullet(docs):
    await docs.start({"pots.md": BY_HAND})
    place = {"type": "after_block", "after_block": {"id": docs.block("Pots", 1)}}
    new = {"children": [{"bulleted_list_item": {"rich_text": [text("half")]}}], "position": place}
    docs.emulator.request("PATCH", f"blocks/{docs.emulator.id_of('Pots')}/children", new)
    await docs.sync()
    assert docs.files() == {"pots.md": BY_HAND.replace("* one\n", "* one\n* half\n")}


async def test_a_direction_leaves_the_other_sides_change_waiting(docs):
    await docs.start({"pots.md": POTS})
    docs.retype("Pots", 0, "Red clay")
    docs.write({"pots.md": (edited := POTS.replace("Cracked", "Whole"))})
    assert (await docs.sync(direction="push")).data["waiting"] == ["pots.md"]
    assert (docs.body("Pots"), docs.files()) == ("Red clay\n\nGlazed\n\nWhole", {"pots.md": edited})
    await docs.sync(direction="pull")
    assert (writes(docs.emulator), docs.files()) == ([], {"pots.md": edited.replace("Clay", "Red clay")})


async def test_links_and_images_go_both_ways(docs):
    await docs.start({"a.md": "# A\n\n[Edges](b.md#edges)\n\n![](p.png)\n", "b.md": "# B\n\n## Edges\n", "p.png": "px"})
    link, image = docs.emulator.tree(page := docs.emulator.id_of("A"))
    assert link["paragraph"]["rich_text"][0]["href"].endswith(docs.block("B", 0).replace("-", ""))
    assert docs.emulator.file_content(image["image"]["file"]["url"]) == b"px"
    see = block("paragraph", [text("See "), mention("page", id=docs.emulator.id_of("B"))])
    docs.emulator.add_blocks(page, [see, uploaded(docs.emulator, "new.png", b"new")])
    docs.retitle("A", "A")
    await docs.sync()
    assert docs.files()["a.md"].endswith("![](p.png)\n\nSee [B](b.md)\n\n![](a/new.png)\n")
    assert docs.files()["a/new.png"] == "new"
    await docs.require_idle()


async def test_what_no_file_can_hold_stays_in_the_page(docs):
    await docs.start({"pots.md": POTS})
    database = docs.emulator.add_database(docs.emulator.id_of("Pots"), "Stock", {"Name": "title"})
    docs.write({"pots.md": "# Pots\n\nAll new {{select 1}}\n"})
    await docs.sync()
    assert words(docs.emulator, docs.emulator.id_of("Pots"))[0] == "All new {{select 1}}"
    assert docs.block("Pots", 1) == database.id
    (docs.folder / "pots.md").unlink()
    assert "Stock" in (await docs.require_idle(prune=True)).data["skipped"][0]


async def test_a_subpage_is_not_removed_with_the_toggle_that_holds_it(docs):
    await docs.start({"pots.md": "# Pots\n\n<toggle>More\n</toggle>\n\nClay\n"})
    docs.emulator.add_page(docs.block("Pots", 0), "Saucers")
    await docs.sync()
    docs.write({"pots.md": "# Pots\n\nClay\n"})
    docs.retype("Pots", 1, "Mud")
    assert 'holds the subpage "Saucers"' in (await docs.require_idle(prefer="folder")).data["conflicts"][0]
