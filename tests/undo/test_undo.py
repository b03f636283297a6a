import random

import pytest

from benchmarks.fault_testing.scenarios import SCENARIOS, add_orders, build, write_files
from benchmarks.fault_testing.world import World
from notion_tasks_mcp import Caller, InvalidInput, NotFound, NotionError
from notion_tasks_mcp.emulator import Fault
from tests.pages import add_page, body, ids, is_trashed, title_of, words, writes

pytestmark = pytest.mark.anyio


def retype(emulator, block_id, text):
    emulator.request("PATCH", f"blocks/{block_id}", {"paragraph": {"rich_text": [{"text": {"content": text}}]}})


@pytest.mark.parametrize("seed", range(8))
async def test_any_writes_undone_in_reverse_restore_the_workspace(connect, emulator, tmp_path, seed):
    write_files(tmp_path)
    home, world, history = build(emulator), World(emulator, as_undone=True), []
    add_orders(emulator, home)
    for scenario in random.Random(seed).choices([s for s in SCENARIOS if s.undoable and not s.after], k=8):
        before = world.page(home)
        if scenario.params.get("dropData") and history:  # it cannot be undone for rows that are in the trash
            continue
        try:
            result = await connect(files=tmp_path).run(scenario.action, scenario.params)
        except InvalidInput:  # an earlier write took its target away
            continue
        history += [(result.change, before)] if result.change else []
    assert len(history) >= 2
    for change, before in reversed(history):
        result = await connect(files=tmp_path).run("undo", {"change": change})
        assert world.page(home) == before, result.text


async def test_a_block_keeps_its_id_at_the_end_and_gets_a_new_one_elsewhere(notion, emulator):
    page = add_page(emulator, "Doc", "One\n\nTwo\n\nThree")
    before = ids(emulator, page)
    first = await notion.run("editPage", {"page": page, "op": "replace", "block": "Two", "markdown": "2"})
    await notion.run("editPage", {"page": page, "edits": [{"op": "delete", "block": name} for name in ("2", "Three")]})
    await notion.run("undo")
    assert ids(emulator, page) == before
    await notion.run("editPage", {"page": page, "op": "delete", "block": "2"})
    assert "1 block came back under a new id" in (await notion.run("undo")).text
    assert [old == new for old, new in zip(before, ids(emulator, page), strict=True)] == [True, False, True]
    await notion.run("undo", {"change": first.change})
    assert words(emulator, page) == ["One", "Two", "Three"]


async def test_a_subpage_returns_at_the_end_and_the_receipts_say_so(notion, emulator):
    page = add_page(emulator, "Doc", "One")
    sub = add_page(emulator, "Sub", parent=page)
    [last] = emulator.add_blocks(page, ["Last"])
    params = {"page": page, "op": "delete", "block": "Sub", "trashChildren": True}
    assert "only to the end" in (await notion.run("editPage", params | {"dryRun": True})).text
    await notion.run("editPage", params)
    assert 'at the end of its parent: subpage "Sub"' in (await notion.run("undo")).text
    assert ids(emulator, page)[1:] == [last, sub]


async def test_what_someone_changed_since_is_left_alone_and_named(notion, emulator):
    page = add_page(emulator, "Doc", "One\n\nTwo")
    edits = [{"find": "One", "markdown": "1"}, {"find": "Two", "markdown": "2"}, {"op": "append", "markdown": "3\n\n4"}]
    await notion.run("editPage", {"page": page, "edits": edits})
    retype(emulator, ids(emulator, page)[1], "theirs")
    retype(emulator, ids(emulator, page)[3], "also theirs")
    result = await notion.run("undo")
    assert words(emulator, page) == ["One", "theirs", "also theirs"]
    assert result.data["leftAlone"] == ['paragraph "also theirs"', 'paragraph "theirs"']


async def test_a_page_or_a_value_that_someone_changed_stays(notion, emulator):
    source = emulator.add_database(None, "Seeds", {"Name": "title", "Days": "number"}).data_source_id
    added = await notion.run("addRows", {"database": source, "rows": [{"Name": f"r{n}"} for n in range(8)]})
    await notion.run("setProperties", {"database": source, "where": "1=1", "values": {"Days": 1}})
    rows = [row["id"] for row in emulator.rows(source)]
    emulator.request("PATCH", f"pages/{rows[0]}", {"properties": {"Days": {"number": 7}}})
    emulator.add_blocks(rows[1], ["Their notes"])
    assert 'Days of "r0"' in (await notion.run("undo")).text
    assert [row["properties"]["Days"]["number"] for row in emulator.rows(source)] == [7, *[None] * 7]
    await notion.run("undo", {"change": added.change})
    assert [title_of(row) for row in emulator.rows(source)] == ["r0", "r1"]


@pytest.mark.parametrize(
    ("kind", "value"),
    [("number", 0), ("phone_number", "555 0100"), ("place", {"lat": 48.1, "lon": 11.6}), ("checkbox", True)],
)
async def test_a_new_row_stays_once_it_has_been_filled_in(notion, emulator, kind, value):
    source = emulator.add_database(None, "Seeds", {"Name": "title", "Later": kind}).data_source_id
    await notion.run("addRows", {"database": source, "rows": [{"Name": "Filled"}, {"Name": "Untouched"}]})
    emulator.request("PATCH", f"pages/{emulator.rows(source)[0]['id']}", {"properties": {"Later": {kind: value}}})
    await notion.run("undo")
    assert [title_of(row) for row in emulator.rows(source)] == ["Filled"]


async def test_a_bare_undo_belongs_to_its_connection_or_its_shell(connect, emulator):
    page, notion = add_page(emulator, "Doc"), connect()
    await notion.run("editPage", {"page": page, "op": "append", "markdown": "One"})
    for stranger in (Caller(), Caller("none")):
        with pytest.raises(InvalidInput, match="Name one of these"):
            await connect().run("undo", {"dryRun": True}, caller=stranger)
    assert "Would undo" in (await notion.run("undo", {"dryRun": True})).text
    assert words(emulator, page) == ["One"]
    await connect().run("undo", caller=Caller("token"))
    assert words(emulator, page) == []
    with pytest.raises(InvalidInput, match="was an undo"):
        await connect().run("undo", caller=Caller("token"))


async def test_an_undo_can_be_undone_by_name(notion, emulator):
    page = add_page(emulator, "Doc", "One\n\n- two\n\nThree")
    edit = await notion.run("editPage", {"page": page, "op": "replace", "markdown": "1\n\n## Two\n\nThree"})
    undone = await notion.run("undo")
    assert "undone already" in (await notion.run("undo", {"change": edit.change})).text
    await notion.run("undo", {"change": undone.change})
    assert body(emulator, page) == "1\n\n## Two\n\nThree"
    await notion.run("undo", {"change": edit.change})
    assert body(emulator, page) == "One\n\n- two\n\nThree"


async def test_tokens_see_only_their_own_changes(connect, emulator):
    made = await connect().run("createPage", {"parent": add_page(emulator, "Home"), "title": "Mine"})
    other = connect("another-token")
    assert (await other.run("getChanges")).data["changes"] == []
    with pytest.raises(NotFound):
        await other.run("undo", {"change": made.change})
    assert not is_trashed(emulator, made.data["id"])


STEPS = [
    {"action": "createPage", "params": {"parent": "Home", "title": "Box", "markdown": "$1"}},
    {"action": "createPage", "params": {"parent": "$1", "title": "$1"}},
    {"action": "editPage", "page": "Box", "edits": [{"op": "prepend", "markdown": "Top"}]},
]


async def test_a_batch_is_one_change(notion, emulator):
    home = add_page(emulator, "Home")
    emulator.search_lag = 600
    preview = await notion.run("batch", {"steps": STEPS, "dryRun": True})
    assert [("earlier step" in line) for line in preview.text.split("\n")[1:]] == [False, True, True]
    assert writes(emulator) == []
    result = await notion.run("batch", {"steps": STEPS})
    assert words(emulator, result.data["steps"][0]["id"]) == ["Top", "$1", "$1"]
    await notion.run("undo")
    assert words(emulator, home) == []


@pytest.mark.parametrize(
    ("step", "why"),
    [
        ({"action": "getPage", "bin": 1}, "bin"),
        ({"action": "undo"}, "cannot"),
        ({"action": "getPage", "page": "$4"}, "earlier"),
    ],
)
async def test_a_batch_checks_every_step_first(notion, emulator, step, why):
    with pytest.raises(InvalidInput, match=f"Step 4: .*{why}"):
        await notion.run("batch", {"steps": [*STEPS, step]})
    assert emulator.log == []


async def test_a_failed_batch_undoes_itself_and_resume_starts_over(notion, emulator):
    home = add_page(emulator, "Home")
    emulator.faults.append(Fault(nth=3, kind="html403", match=lambda entry: entry.is_write))
    with pytest.raises(NotionError, match=r"(?s)Step 3 \(editPage\) failed.*undone.*Nothing was changed"):
        await notion.run("batch", {"steps": STEPS})
    assert words(emulator, home) == []
    await notion.run("resume")
    assert (words(emulator, home), words(emulator, ids(emulator, home)[0])) == (["Box"], ["Top", "$1", "$1"])
