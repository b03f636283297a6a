"""`after` and `before`: where pages and databases land, and that whatever makes room keeps its id."""

import random

import pytest

from notion_tasks_mcp import InvalidInput, NotFound, PartialChange
from notion_tasks_mcp.drafting import reordering
from tests.pages import add_page, ids, tree, words, writes

pytestmark = pytest.mark.anyio

BODY = "Intro\n\n# Plan\n\nDig\n\n# Risks\n\nFrost"
LINES = ["Intro", "Plan", "Dig", "Risks", "Frost"]
COLUMNS = "<columns><column>Left</column><column>Right\n\nLower</column></columns>\n\nEnd"


@pytest.fixture
def home(emulator):
    shed = add_page(emulator, "Shed")
    add_page(emulator, "Tools", "Spade", shed)
    emulator.add_database(shed, "Seeds", {"Name": "title"})
    return add_page(emulator, "Home", BODY)


CALLS = [
    ("createPage", {"title": "New"}, "New"),
    ("createDatabase", {"title": "New"}, "New"),
    ("importTable", {"title": "New", "table": "Name\nDill"}, "New"),
    ("copyAndModify", {"page": "Tools", "title": "New"}, "New"),
    ("copyAndModify", {"page": "Seeds", "title": "New"}, "New"),
    ("mergePages", {"pages": ["Tools"], "title": "New"}, "New"),
    ("movePages", {"pages": ["Tools"]}, "Tools"),
    ("movePages", {"pages": ["Seeds"]}, "Seeds"),
]


@pytest.mark.parametrize(("action", "params", "title"), CALLS)
async def test_it_lands_there_and_every_other_block_keeps_its_id(notion, emulator, home, action, params, title):
    before = ids(emulator, home)
    for place, index, said in (({"after": "Plan"}, 3, 'under "Plan", after "Dig"'), ({"before": "Intro"}, 0, "at the")):
        result = await notion.run(action, {"parent": "Home", **params, **place})
        assert f"Placed {said}" in result.text
        assert words(emulator, home) == [*LINES[:index], title, *LINES[index:]]
        assert [each for each in ids(emulator, home) if each in before] == before
        await notion.run("undo")
        assert ids(emulator, home) == before


@pytest.mark.parametrize("title", ["Tools", "Seeds"])
@pytest.mark.parametrize("by_edit", [False, True])
async def test_it_moves_within_its_page_and_back(notion, emulator, home, title, by_edit):
    await notion.run("movePages", {"pages": [title], "parent": "Home"})
    before = ids(emulator, home)
    emulator.add_comment(before[2], "Deeper")
    if by_edit:
        result = await notion.run("editPage", {"page": "Home", "op": "move", "block": title, "after": "Intro"})
    else:
        result = await notion.run("movePages", {"pages": [title], "after": "Intro"})
    moved = [before[0], before[5], *before[1:5]]
    assert 'Placed after "Intro".' in result.text
    assert ids(emulator, home) == moved
    assert len(emulator.request("GET", "comments", query={"block_id": before[2]})["results"]) == 1
    assert "Already there" in (await notion.run("movePages", {"pages": [title], "after": "Intro"})).text
    undone = await notion.run("undo", {"change": result.change})
    assert ids(emulator, home) == before
    await notion.run("undo", {"change": undone.change})
    assert ids(emulator, home) == moved


@pytest.mark.parametrize("seed", range(3))
async def test_any_order_can_be_written_back_and_undone(notion, emulator, seed):
    page = add_page(emulator, "Home", "a\n\nb\n\nc\n\nd")
    for title in "XYZ":
        add_page(emulator, title, parent=page)
    before = words(emulator, page)
    lines = (await notion.run("getPage", {"page": page})).text.split("\n")[1:]
    lines = [line for line in lines if line and line != "abcd"[seed % 4]] + ["new"]
    random.Random(seed).shuffle(lines)
    await notion.run("editPage", {"page": page, "op": "replace", "markdown": "\n\n".join(lines)})
    assert (await notion.run("getPage", {"page": page})).text.split() == ["#", "Home", *" ".join(lines).split()]
    await notion.run("undo")
    assert words(emulator, page) == before


async def test_inside_a_column_a_page_gets_a_link_and_a_database_is_refused(notion, emulator, home):
    page = add_page(emulator, "Wide", COLUMNS)
    with pytest.raises(InvalidInput, match=r'inside a column\. The nearest place is after:"') as refusal:
        await notion.run("createDatabase", {"parent": "Wide", "title": "Beds", "after": "Right"})
    assert writes(emulator) == []
    await notion.run("createDatabase", {"parent": "Wide", "title": "Beds", "after": str(refusal.value).split('"')[3]})
    made = await notion.run("createPage", {"parent": "Wide", "title": "New", "after": "Right"})
    assert 'A link to it is in column 2 of 2, after "Right"' in made.text
    assert words(emulator, page) == ["", "New", "Beds", "End"]
    assert tree(emulator, page)[0].children[1].children[1].props == {"page_id": made.data["id"]}
    await notion.run("undo")
    assert len(tree(emulator, page)[0].children[1].children) == 2


async def test_a_merge_goes_into_a_column_or_brings_its_subpages_along(notion, emulator, home):
    page = add_page(emulator, "Wide", COLUMNS)
    await notion.run("mergePages", {"pages": ["Tools"], "into": "Wide", "before": "Lower"})
    assert [b.words for b in tree(emulator, page)[0].children[1].children] == ["Right", "Tools", "Spade", "Lower"]
    await notion.run("mergePages", {"pages": ["Shed"], "into": "Home", "after": "Intro", "trashSources": True})
    assert words(emulator, home) == ["Intro", "Shed", "Tools", "Seeds", *LINES[1:]]
    await notion.run("undo")
    assert words(emulator, home) == LINES


async def test_what_cannot_be_is_refused_before_any_write(notion, emulator, home, monkeypatch):
    monkeypatch.setattr(reordering, "MAX_SENT_TO_END", 3)
    with pytest.raises(InvalidInput, match=r"the 4 blocks .* <view database"):
        await notion.run("createDatabase", {"parent": "Home", "title": "New", "after": "Intro"})
    with pytest.raises(InvalidInput, match="rows have no place"):
        await notion.run("createPage", {"parent": "Seeds", "title": "New", "after": "Intro"})
    with pytest.raises(NotFound, match='before, in "Home": No block starts with "Hail"'):
        await notion.run("createPage", {"parent": "Home", "title": "New", "before": "Hail"})
    with pytest.raises(InvalidInput, match="parent is missing"):
        await notion.run("movePages", {"pages": ["Tools"]})
    assert writes(emulator) == []


async def test_a_notion_that_restores_in_place_gives_no_false_success(notion, emulator, home, monkeypatch):
    monkeypatch.setattr("notion_tasks_mcp.emulator.tree.set_trashed", lambda call, record, trashed: None)
    with pytest.raises(PartialChange, match="did not put the blocks in the new order"):
        await notion.run("createDatabase", {"parent": "Home", "title": "New", "after": "Intro"})
    assert words(emulator, home) == [*LINES, "New"]
