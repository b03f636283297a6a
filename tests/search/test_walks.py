"""audit, getTree and export on a tree that the mirror holds."""

import pytest

from tests.pages import add_page, block

pytestmark = pytest.mark.anyio


@pytest.fixture
def pages(emulator):
    wiki = add_page(emulator, "Wiki")
    pages = [emulator.add_page(wiki, f"P{n}", [block("toggle", "More", [f"Text {n % 20}"])]) for n in range(25)]
    emulator.clock.advance(600)
    return pages


@pytest.mark.parametrize(("action", "params"), [("getTree", {"page": "Wiki"}), ("audit", {"staleDays": 0})])
async def test_a_second_walk_reads_only_what_search_does_not_vouch_for(connect, emulator, pages, action, params):
    notion = connect()
    assert "mirror" not in (await notion.run(action, params)).text
    emulator.request("POST", f"pages/{pages[0]}/move", {"parent": {"page_id": pages[1]}})
    emulator.hide_from_search(add_page(emulator, "Unlisted", parent=pages[2]))
    emulator.add_blocks(pages[2], ["See above"])
    emulator.unshare(pages[3])
    emulator.clock.advance(120)
    emulator.log.clear()
    second = await notion.run(action, params)
    assert len(emulator.log) <= 12
    answer, _, note = second.text.rpartition("\n")
    assert "pages came from the mirror" in note
    assert answer == (await notion.run(action, params | {"fresh": True})).text


async def test_an_export_takes_from_the_mirror_only_what_an_edit_time_proves(connect, emulator, pages, tmp_path):
    notion = connect(files=tmp_path)
    await notion.run("export", {"page": "Wiki", "path": "first/"})
    first = len(emulator.log)
    emulator.add_blocks(emulator.tree(pages[0])[0]["id"], ["Added"])
    await notion.run("export", {"page": "Wiki", "path": "second/"})
    assert len(emulator.log) - first == first - 24
    assert "Added" in (tmp_path / "second/Wiki/P0.md").read_text()
    assert (tmp_path / "second/Wiki/P1.md").read_text() == (tmp_path / "first/Wiki/P1.md").read_text()
