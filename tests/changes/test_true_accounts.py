"""What was skipped is never reported as done, wherever a change is spoken of."""

import pytest

from notion_tasks_mcp import PartialChange
from notion_tasks_mcp.emulator import Fault
from tests.changes.test_other_people import Colleague
from tests.pages import add_page

pytestmark = pytest.mark.anyio


@pytest.fixture
def pages(emulator):
    made = [add_page(emulator, f"P{n}") for n in range(4)]
    emulator.clock.advance(600)
    return made


def second_is_written_in(emulator, pages):
    ada = Colleague(emulator)
    ada.acts_at_write(1, lambda: ada.writes_in(pages[1]))


async def test_the_list_of_changes_counts_what_was_really_done(notion, emulator, pages):
    second_is_written_in(emulator, pages)
    await notion.run("trashPages", {"pages": pages})
    assert (await notion.run("getChanges")).text.endswith("done: not as planned: 3 pages trashed")


async def test_a_stopped_change_names_what_it_left_alone(notion, emulator, pages):
    second_is_written_in(emulator, pages)
    emulator.faults.append(Fault(nth=3, kind="html403", times=99, match=lambda entry: entry.is_write))
    with pytest.raises(PartialChange, match='Left alone, because changed since: "P1"') as stop:
        await notion.run("trashPages", {"pages": pages})
    assert '"P1"' in (await notion.run("getChanges", {"change": stop.value.change})).text


async def test_a_stop_after_an_unknown_outcome_does_not_claim_that_nothing_changed(notion, emulator, pages):
    def hides_the_first(entry):
        return entry.is_write and pages[0] in entry.path and not emulator.unshare(pages[0])

    emulator.faults.append(Fault(kind="drop", when="after", match=hides_the_first))
    emulator.faults.append(Fault(kind="html403", times=99, match=lambda e: e.is_write and pages[1] in e.path))
    with pytest.raises(PartialChange, match="Outcome unknown: 1 page trashed"):
        await notion.run("trashPages", {"pages": pages})


async def test_the_undo_of_a_batch_lists_all_that_it_left_alone_and_goes_on_saying_so(notion, emulator, pages):
    steps = [{"action": "addRows", "params": {"database": "Seeds", "rows": [{"Name": n}, {"Name": "x"}]}} for n in "ab"]
    seeds = emulator.add_database(pages[0], "Seeds", {"Name": "title"}).data_source_id
    done = await notion.run("batch", {"steps": steps})
    for step in done.data["steps"]:
        Colleague(emulator).writes_in(step["ids"][0])
    change = {"change": done.change}
    assert (await notion.run("undo", change)).data["leftAlone"] == ['the row "b"', 'the row "a"']
    assert len(emulator.rows(seeds)) == 2
    for action in ("undo", "getChanges"):
        assert 'left alone: the row "b"; the row "a".' in (await notion.run(action, change)).text
