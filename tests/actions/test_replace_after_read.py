"""A replace keeps what others have done since its caller read the page."""

import random
import re

import pytest

from notion_tasks_mcp import Caller
from notion_tasks_mcp.editing import reads
from notion_tasks_mcp.errors import InvalidInput
from tests.pages import add_page, block, body, text, tree, uploaded, words, writes

pytestmark = pytest.mark.anyio

SECTIONS = "## One\n\nalpha\n\nbeta\n\n## Two\n\ngamma\n\ndelta"


def find(emulator, parent, wanted):
    def search(blocks):
        for each in blocks:
            yield from [each] if each.words == wanted else search(each.children)

    return next(search(tree(emulator, parent)))


class Colleague:
    """Edits the page in Notion, naming blocks by their words."""

    def __init__(self, emulator, page):
        self.emulator, self.page = emulator, page

    def change(self, old, new):
        block = find(self.emulator, self.page, old)
        content = {"rich_text": [text(new)]}
        if block.cells:
            content = {"cells": [[text(cell)] for cell in new.split(" | ")]}
        self.emulator.request("PATCH", f"blocks/{block.id}", {block.type: content})

    def remove(self, old):
        self.emulator.request("DELETE", f"blocks/{find(self.emulator, self.page, old).id}")

    def add(self, new, after=None, inside=None, kind="paragraph"):
        request = {"children": [{"type": kind, kind: {"rich_text": [text(new)]}}]}
        if after:
            anchor = find(self.emulator, self.page, after).id
            request["position"] = {"type": "after_block", "after_block": {"id": anchor}}
        parent = find(self.emulator, self.page, inside).id if inside else self.page
        self.emulator.request("PATCH", f"blocks/{parent}/children", request)


@pytest.fixture
def page(emulator):
    return add_page(emulator, "Doc", SECTIONS)


@pytest.fixture
def colleague(emulator, page):
    return Colleague(emulator, page)


async def read(notion, page, **params):
    return await notion.run("getPage", {"page": page, **params}, all_data=False)


async def replace(notion, page, markdown, caller=None, **params):
    return await notion.run("editPage", {"page": page, "op": "replace", "markdown": markdown, **params}, caller=caller)


async def test_what_others_added_changed_and_removed_is_kept_and_named(notion, emulator, page, colleague):
    shown = (await read(notion, page)).text
    colleague.add("theirs", after="alpha")
    colleague.change("gamma", "gamma!")
    colleague.remove("delta")
    mine = shown.replace("beta", "beta two")
    kept = 'Kept what others did since you read it: changed paragraph "gamma!"; removed paragraph "delta"; added'
    assert kept in (await replace(notion, page, mine, dryRun=True)).text
    assert kept in (await replace(notion, page, mine)).text
    assert words(emulator, page) == ["One", "alpha", "theirs", "beta two", "Two", "gamma!"]
    assert len(writes(emulator)) == 1
    await replace(notion, page, shown.replace("beta", "beta three"))
    assert words(emulator, page) == ["One", "alpha", "theirs", "beta three", "Two", "gamma!"]


async def test_it_costs_no_request(connect, emulator):
    counts = []
    for has_read in (False, True):
        notion, page = connect(), add_page(emulator, "Doc", SECTIONS)
        if has_read:
            await read(notion, page)
            Colleague(emulator, page).add("theirs")
        emulator.log.clear()
        await replace(notion, page, SECTIONS.replace("beta", "better"))
        counts.append(len(emulator.log))
    assert counts[0] == counts[1]


@pytest.mark.parametrize(
    ("target", "markdown"),
    [
        ({}, SECTIONS.replace("beta", "beta mine")),
        ({}, SECTIONS.replace("beta\n\n", "")),
        ({"section": "One"}, "alpha\n\nbeta mine"),
        ({"block": "beta"}, "beta mine"),
    ],
)
async def test_a_block_that_both_changed_is_refused_until_forced(notion, emulator, page, colleague, target, markdown):
    await read(notion, page)
    colleague.change("beta", "beta theirs")
    colleague.add("added")
    for _ in range(2):
        with pytest.raises(InvalidInput, match=r"(?s)It now reads:\nbeta theirs.*overwrite:true"):
            await replace(notion, page, markdown, **target)
    assert writes(emulator) == []
    assert "Overwrote" in (await replace(notion, page, markdown, overwrite=True, **target)).text
    assert "beta theirs" not in words(emulator, page)
    await replace(notion, page, markdown.replace("mine", "again"), **target)
    assert words(emulator, page)[-1] == "added"


async def test_reading_again_settles_a_conflict(notion, emulator, page, colleague):
    await read(notion, page)
    colleague.change("beta", "beta theirs")
    colleague.change("gamma", "gamma theirs")
    await read(notion, page, section="One")
    await replace(notion, page, SECTIONS.replace("beta", "beta both"))
    assert words(emulator, page) == ["One", "alpha", "beta both", "Two", "gamma theirs", "delta"]


async def test_changing_what_they_removed_or_removing_what_they_added_to_is_refused(notion, emulator):
    page = add_page(emulator, "Doc", "- fruit\n  - apple\n\nend")
    await read(notion, page)
    Colleague(emulator, page).add("pear", inside="fruit", kind="bulleted_list_item")
    Colleague(emulator, page).remove("end")
    with pytest.raises(InvalidInput, match=r"(?s)added to .*- pear"):
        await replace(notion, page, "end")
    with pytest.raises(InvalidInput, match='removed paragraph "end", which you changed'):
        await replace(notion, page, "- fruit\n  - apple\n\nthe end")
    await replace(notion, page, "- fruits", block="fruit")
    await replace(notion, page, "- fruits\n  - apples", block="fruits")
    assert body(emulator, page) == "- fruits\n  - apples\n  - pear"


async def test_the_same_change_on_both_sides_is_made_once(notion, emulator, page, colleague):
    await read(notion, page)
    colleague.change("beta", "better")
    colleague.add("new")
    await replace(notion, page, SECTIONS.replace("beta", "better") + "\n\nnew")
    assert writes(emulator) == []
    await replace(notion, page, SECTIONS.replace("beta", "best"))
    assert words(emulator, page) == ["One", "alpha", "best", "Two", "gamma", "delta"]


async def test_a_block_that_the_caller_moves_takes_their_change_along(notion, emulator, page, colleague):
    await read(notion, page)
    colleague.change("alpha", "alpha!")
    moved = "## One\n\nbeta\n\n## Two\n\ngamma\n\ndelta\n\nalpha"
    for _ in range(2):
        await replace(notion, page, moved)
        assert words(emulator, page) == ["One", "beta", "Two", "gamma", "delta", "alpha!"]


async def test_their_order_is_kept(notion, emulator, page):
    await read(notion, page)
    alpha = find(emulator, page, "alpha").id
    emulator.request("DELETE", f"blocks/{alpha}")
    emulator.request("PATCH", f"blocks/{alpha}", {"in_trash": False})  # it comes back at the end
    result = await replace(notion, page, SECTIONS.replace("alpha", "alpha two"))
    assert words(emulator, page) == ["One", "beta", "Two", "gamma", "delta", "alpha two"]
    assert 'moved paragraph "alpha two"' in result.text


async def test_a_new_section_starts_after_what_they_added(notion, emulator, page, colleague):
    await read(notion, page)
    colleague.add("theirs")
    await replace(notion, page, SECTIONS + "\n\nmine\n\n## Three")
    assert words(emulator, page)[-3:] == ["mine", "theirs", "Three"]


async def test_a_section_is_what_it_was_when_read(notion, emulator):
    page = add_page(emulator, "Doc", "## One\n\nalpha\n\n- list\n  - item\n\n## Two\n\ngamma")
    await read(notion, page, section="One")
    Colleague(emulator, page).add("Half", after="alpha", kind="heading_2")
    Colleague(emulator, page).remove("Two")
    await replace(notion, page, "alpha\n\n- list\n  - item two", section="One")
    assert body(emulator, page) == "## One\n\nalpha\n\n## Half\n\n- list\n  - item two\n\ngamma"


async def test_a_removed_file_is_not_brought_back_by_its_reference(notion, emulator):
    page = emulator.add_page(None, "Doc", [uploaded(emulator), "words"])
    shown = (await read(notion, page)).text
    emulator.request("DELETE", f"blocks/{tree(emulator, page)[0].id}")
    await replace(notion, page, shown.replace("words", "more words"))
    assert body(emulator, page) == "more words"


async def test_only_what_a_read_showed_counts(notion, emulator, page, colleague):
    await read(notion, page, outline=True)
    await read(notion, page, section="One")
    colleague.add("in one", after="beta")
    colleague.add("in two", after="gamma")
    colleague.change("delta", "delta!")
    await replace(notion, page, "fresh", section="Two")
    await replace(notion, page, "alpha", section="One")
    assert words(emulator, page) == ["One", "alpha", "in one", "Two", "fresh"]


async def test_a_read_that_failed_showed_nothing(notion, emulator, page, colleague):
    await read(notion, page)
    colleague.add("theirs", after="alpha")
    with pytest.raises(InvalidInput, match="No section"):
        await read(notion, [page, add_page(emulator, "Other", "words")], section="One")
    await replace(notion, page, SECTIONS)
    assert "theirs" in words(emulator, page)


async def test_their_undo_of_the_callers_change_is_kept(notion, emulator, page):
    await read(notion, page)
    mine = SECTIONS.replace("alpha", "alpha two")
    change = (await replace(notion, page, mine)).change
    await notion.run("undo", {"change": change}, caller=Caller())
    await replace(notion, page, mine.replace("delta", "delta two"))
    assert words(emulator, page) == ["One", "alpha", "beta", "Two", "gamma", "delta two"]


async def test_a_synced_block_that_changed_elsewhere_is_no_edit_of_the_callers(notion, emulator, page, colleague):
    [original] = emulator.add_blocks(page, [block("synced_block", None, ["shared"], synced_from=None)])
    mirror = block("synced_block", synced_from={"type": "block_id", "block_id": original})
    other = emulator.add_page(None, "Other", [mirror, "own"])
    shown = (await read(notion, other)).text
    colleague.change("shared", "shared anew")
    await replace(notion, other, shown.replace("own", "own words"))
    assert [entry.path for entry in writes(emulator)] == [f"/v1/blocks/{tree(emulator, other)[1].id}"]


async def test_a_block_changes_type_with_the_child_that_they_added(notion, emulator):
    page = add_page(emulator, "Doc", "- fruit\n  - apple")
    await read(notion, page)
    Colleague(emulator, page).add("pear", inside="fruit", kind="bulleted_list_item")
    await replace(notion, page, "- [ ] fruit", block="fruit")
    await replace(notion, page, "- [x] fruit\n  - apple")
    assert body(emulator, page) == "- [x] fruit\n  - apple\n  - pear"


@pytest.mark.parametrize("follows_cursor", [False, True])
async def test_a_cut_read_counts_as_far_as_it_went(notion, emulator, follows_cursor):
    source = "\n\n".join(f"Paragraph number {n} of the plan." for n in range(60))
    page = add_page(emulator, "Doc", source)
    cursor = (await read(notion, page, maxChars=500)).data["cursor"]
    Colleague(emulator, page).change("Paragraph number 1 of the plan.", "early")
    while cursor and follows_cursor:
        cursor = (await read(notion, page, maxChars=500, cursor=cursor)).data["cursor"]
    Colleague(emulator, page).change("Paragraph number 58 of the plan.", "late")
    await replace(notion, page, source)
    assert "early" in words(emulator, page)
    assert ("late" in words(emulator, page)) == follows_cursor


async def test_a_table_read_in_parts_counts_as_it_was_at_the_first(notion, emulator):
    source = "|n|name|\n|-|-|\n" + "\n".join(f"|{n}|a long name for row {n}|" for n in range(60))
    page = add_page(emulator, "Doc", source)
    cursor = (await read(notion, page, maxChars=500)).data["cursor"]
    Colleague(emulator, page).change("1 | a long name for row 1", "1 | theirs")
    while cursor:
        cursor = (await read(notion, page, maxChars=500, cursor=cursor)).data["cursor"]
    await replace(notion, page, source.replace("a long name for row 50", "mine"))
    assert re.findall("theirs|mine", body(emulator, page)) == ["theirs", "mine"]


async def test_own_writes_and_undos_are_not_others(notion, emulator, page):
    await read(notion, page)
    await notion.run("editPage", {"page": page, "op": "append", "markdown": "- x\n  - y\n  - z"})
    await notion.run("editPage", {"page": page, "edits": [{"find": "y", "markdown": "why"}]})
    await notion.run("editPage", {"page": page, "op": "delete", "block": "alpha"})
    await notion.run("undo", {})
    failing = [
        {"action": "editPage", "params": {"page": page, "op": "delete", "block": "gamma"}},
        {"action": "editPage", "params": {"page": page, "op": "delete", "block": "no such words"}},
    ]
    with pytest.raises(InvalidInput, match="undone"):
        await notion.run("batch", {"steps": failing})
    assert "others" not in (await replace(notion, page, "only this")).text
    assert body(emulator, page) == "only this"


async def test_an_own_edit_does_not_make_their_text_seen(notion, emulator, page, colleague):
    await read(notion, page)
    colleague.change("beta", "beta and a sentence")
    await notion.run("editPage", {"page": page, "edits": [{"find": "beta", "markdown": "Beta"}]})
    with pytest.raises(InvalidInput, match="Beta and a sentence"):
        await replace(notion, page, SECTIONS.replace("beta", "Beta"))


async def test_another_caller_is_someone_else_and_shares_no_read(notion, emulator, page):
    other = Caller()
    await read(notion, page)
    await notion.run("editPage", {"page": page, "op": "append", "markdown": "theirs"}, caller=other)
    await replace(notion, page, "mine")
    assert words(emulator, page) == ["mine", "theirs"]
    await replace(notion, page, "all new", caller=other)
    assert words(emulator, page) == ["all new"]


async def test_several_edits_in_one_call(notion, emulator, page, colleague):
    await read(notion, page)
    colleague.add("theirs", after="alpha")
    edits = [
        {"op": "append", "section": "Two", "markdown": "first"},
        {"op": "replace", "section": "One", "markdown": "alpha two"},
        {"op": "replace", "section": "Two", "markdown": "first\n\nsecond"},
    ]
    await notion.run("editPage", {"page": page, "edits": edits})
    assert words(emulator, page) == ["One", "alpha two", "theirs", "Two", "first", "second"]


async def test_a_rows_values_and_title_are_kept_too(notion, emulator):
    source = emulator.add_database(None, "Tasks", {"Name": "title", "Size": "number"}).data_source_id
    [row] = emulator.add_rows(source, [{"Name": "Task", "Size": 1}])
    shown = (await read(notion, row)).text
    changes = {"Size": {"number": 2}, "Name": {"title": [text("Renamed")]}}
    emulator.request("PATCH", f"pages/{row}", {"properties": changes})
    with pytest.raises(InvalidInput, match="Size: 2"):
        await replace(notion, row, shown.replace("Size: 1", "Size: 3"))
    assert 'changed the property "Size"' in (await replace(notion, row, shown + "\n\nnotes")).text
    assert emulator.request("GET", f"pages/{row}")["properties"]["Size"]["number"] == 2
    assert body(emulator, row) == "notes"


@pytest.mark.parametrize(("limit", "value"), [("MAX_PAGES", 1), ("MAX_BYTES", 1000)])
async def test_the_oldest_read_is_forgotten(notion, emulator, page, colleague, monkeypatch, limit, value):
    monkeypatch.setattr(reads, limit, value)
    await read(notion, page)
    await read(notion, add_page(emulator, "Later", SECTIONS))
    colleague.add("theirs")
    await replace(notion, page, SECTIONS)
    assert body(emulator, page) == SECTIONS


def outline(items, depth=0):
    return "".join(f"{'  ' * depth}- {name}\n{outline(children, depth + 1)}" for name, children in items)


def lists_in(items):
    return [items, *(inner for _, children in items for inner in lists_in(children))]


def names_in(items):
    return [name for siblings in lists_in(items) for name, _ in siblings]


@pytest.mark.parametrize("seed", range(60))
async def test_random_edits_on_both_sides_lose_nothing(notion, emulator, seed):
    """Each round is refused without a write, or ends with exactly both sides' blocks, in the caller's order."""
    chance, numbers = random.Random(seed), iter(range(10_000))

    def grown(depth):
        return [[f"b{next(numbers)}", grown(depth + 1)] for _ in range(chance.randrange(5 - 2 * depth))]

    mine = grown(0)
    page = add_page(emulator, "Doc", outline(mine))
    colleague = Colleague(emulator, page)
    await read(notion, page)
    theirs, gone = set(), set()
    for _ in range(3):
        for _ in range(chance.randrange(3)):
            present = re.findall(r"- (.+)", body(emulator, page))
            name, deed = chance.choice(present or [None]), chance.choice(["add", "change", "remove"])
            new = f"t{next(numbers)}"
            if name is None or deed == "add":
                colleague.add(new, inside=name, kind="bulleted_list_item")
            elif deed == "change":
                colleague.change(name, new)
            else:
                colleague.remove(name)
            after = set(re.findall(r"- (.+)", body(emulator, page)))
            gone |= set(present) - after
            theirs = (theirs | {new}) & after
        for _ in range(chance.randrange(4)):
            siblings = chance.choice(lists_in(mine))
            index = chance.randrange(len(siblings) + 1)
            if index == len(siblings) or chance.random() < 0.4:
                siblings.insert(index, [f"m{next(numbers)}", [[f"m{next(numbers)}", []]]])
            elif chance.random() < 0.5:
                siblings[index][0] += " more"
            else:
                del siblings[index]
        emulator.log.clear()
        try:
            await replace(notion, page, outline(mine))
        except InvalidInput as refusal:
            assert "Someone else" in str(refusal)
            assert (theirs or gone) and writes(emulator) == []
            return
        result = re.findall(r"- (.+)", body(emulator, page))
        assert sorted(result) == sorted(theirs | set(names_in(mine)) - gone)
        wanted = re.findall(r"- (.+)", outline(mine))
        assert [name for name in result if name in wanted] == [name for name in wanted if name in result]
