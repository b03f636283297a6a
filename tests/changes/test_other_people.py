"""No write overwrites what someone did between our reading and our writing."""

import pytest

from notion_tasks_mcp import NotFound, NotionError, NotionTasksError, PartialChange
from notion_tasks_mcp.emulator import Fault
from tests.pages import add_page, ids, is_trashed, text, title_of, words, writes

pytestmark = pytest.mark.anyio

SCHEMA = {
    "Name": "title",
    "Tags": {"multi_select": ["a", "b"]},
    "Status": {"select": ["Open", "Done"]},
    "Notes": "rich_text",
}


class Colleague:
    def __init__(self, emulator):
        self.emulator, self.id = emulator, emulator.add_user("Ada")

    def send(self, method, path, body=None):
        return self.emulator.request(method, path, body, user=self.id)

    def sets(self, row, **values):
        self.send("PATCH", f"pages/{row}", {"properties": values})

    def retypes(self, block, content):
        self.send("PATCH", f"blocks/{block}", {"paragraph": {"rich_text": [text(content)]}})

    def writes_in(self, page):
        self.emulator.add_blocks(page, ["Theirs"], user=self.id)

    def acts_at_write(self, nth, act, seconds=60):
        """While our nth write is on its way, and that long before the next."""

        def watch(entry):
            if entry.is_write and len(writes(self.emulator)) == nth:
                act()
                self.emulator.clock.advance(seconds)

        self.emulator.faults.append(Fault(match=watch))


@pytest.fixture
def ada(emulator):
    return Colleague(emulator)


@pytest.fixture
def tasks(emulator):
    return emulator.add_database(add_page(emulator, "Home"), "Tasks", SCHEMA).data_source_id


def add_tasks(emulator, tasks, count, name="r{}", **values):
    rows = emulator.add_rows(tasks, [{"Name": name.format(n), "Status": "Done"} | values for n in range(count)])
    emulator.clock.advance(600)
    return rows


def value(emulator, row, name):
    held = emulator.request("GET", f"pages/{row}")["properties"][name]
    body = held[held["type"]]
    return (
        [each.get("name") or each["plain_text"] for each in body] if isinstance(body, list) else body and body["name"]
    )


def select(name):
    return {"select": {"name": name}}


async def stopped(notion, emulator, action, params, nth=1):
    emulator.faults.append(fault := Fault(nth=nth, kind="html403", times=99, match=lambda entry: entry.is_write))
    with pytest.raises((PartialChange, NotionError)):
        await notion.run(action, params)
    emulator.faults.remove(fault)
    return {"change": (await notion.run("getChanges")).data["changes"][0]["id"]}


@pytest.mark.parametrize("name", ["r{}", "Invoice", ""])
async def test_adding_a_tag_keeps_one_added_meanwhile_and_confirming_is_cheap(notion, emulator, ada, tasks, name):
    rows = add_tasks(emulator, tasks, 200, name)
    emulator.latency = 1  # so that the plan grows old, and the later steps are confirmed
    ada.acts_at_write(100, lambda: ada.sets(rows[-1], Tags={"multi_select": [{"name": "b"}]}), seconds=0)
    result = await notion.run("setProperties", {"database": tasks, "where": "true", "values": {"Tags+": "a"}})
    assert (value(emulator, rows[-1], "Tags"), result.data["updated"]) == (["b", "a"], 200)
    assert len(emulator.log) <= 224
    emulator.latency = 0
    ada.sets(rows[0], Tags={"multi_select": [{"name": "a"}, {"name": "b"}]})
    await notion.run("undo")
    assert [value(emulator, row, "Tags") for row in (rows[0], rows[1], rows[-1])] == [["b"], [], ["b"]]


async def test_the_wait_for_the_rate_limit_counts_as_time_passed(connect, emulator, ada, tasks):
    rows = add_tasks(emulator, tasks, 30)
    ada.acts_at_write(5, lambda: ada.sets(rows[-1], Tags={"multi_select": [{"name": "b"}]}), seconds=0)
    await connect(rate=20).run("setProperties", {"database": tasks, "where": "true", "values": {"Tags+": "a"}})
    assert value(emulator, rows[-1], "Tags") == ["b", "a"]


async def test_a_quick_edit_is_not_confirmed(notion, emulator):
    page = add_page(emulator, "Doc", "One\n\nTwo\n\nThree")
    await notion.run("editPage", {"page": page, "op": "replace", "markdown": "One!\n\nThree"})
    assert [entry.is_write for entry in emulator.log] == [False, False, True, True]


@pytest.mark.parametrize("where", ["Status = 'Done'", {"property": "Status", "select": {"equals": "Done"}}])
@pytest.mark.parametrize(("action", "more"), [("trashPages", {}), ("setProperties", {"values": {"Notes": "x"}})])
async def test_a_row_that_no_longer_matches_is_skipped_and_named(notion, emulator, tasks, ada, where, action, more):
    # In the same minute and by the same author, so that only the content can tell.
    rows = emulator.add_rows(tasks, [{"Name": f"r{n}", "Status": "Done"} for n in range(12)])
    reopened = {"properties": {"Status": select("Open")}}
    ada.acts_at_write(1, lambda: emulator.request("PATCH", f"pages/{rows[-1]}", reopened))
    result = await notion.run(action, {"database": tasks, "where": where} | more)
    assert (is_trashed(emulator, rows[-1]), value(emulator, rows[-1], "Notes")) == (False, [])
    assert "Done: 11 rows" in result.text
    assert 'Left alone, because changed since: "r11"' in result.text
    assert result.data["ids"] == rows[:-1]


async def test_a_named_rows_value_is_written_and_undo_brings_back_what_it_really_replaced(notion, emulator, ada, tasks):
    rows = add_tasks(emulator, tasks, 9)  # the last waits for its turn
    ada.acts_at_write(1, lambda: ada.sets(rows[-1], Notes={"rich_text": [text("theirs")]}))
    result = await notion.run("setProperties", {"pages": rows, "values": {"Notes": "ours"}})
    assert (value(emulator, rows[-1], "Notes"), 'brings that back: Notes of "r8"' in result.text) == (["ours"], True)
    await notion.run("undo")
    assert value(emulator, rows[-1], "Notes") == ["theirs"]


async def test_an_upsert_updates_a_row_that_someone_added_meanwhile(notion, emulator, ada, tasks):
    values = {"Name": {"title": [text("KALE")]}, "Status": select("Open")}
    ada.acts_at_write(1, lambda: ada.send("POST", "pages", {"parent": {"data_source_id": tasks}, "properties": values}))
    rows = [{"Name": name, "Notes": "ours"} for name in ("Dill", "Kale")]
    result = await notion.run("addRows", {"database": tasks, "key": "Name", "rows": rows})
    [kale] = [row["id"] for row in emulator.rows(tasks) if title_of(row).lower() == "kale"]
    assert (value(emulator, kale, "Notes"), value(emulator, kale, "Status")) == (["ours"], "Open")
    assert (result.data["added"], result.data["updated"]) == (1, 1)
    await notion.run("undo")
    assert ([row["id"] for row in emulator.rows(tasks)], value(emulator, kale, "Notes")) == ([kale], [])


async def test_a_replaced_word_is_replaced_in_what_the_block_now_says(notion, emulator, ada):
    pages = [add_page(emulator, f"P{n}", "Acme is here.") for n in range(9)]  # the last waits for its turn
    ada.acts_at_write(1, lambda: ada.retypes(ids(emulator, pages[-1])[0], "Acme is here. Acme is late."))
    await notion.run("editPage", {"page": pages, "edits": [{"find": "Acme", "markdown": "Apex", "all": True}]})
    assert words(emulator, pages[-1]) == ["Apex is here. Apex is late."]
    await notion.run("undo")
    assert words(emulator, pages[-1]) == ["Acme is here. Acme is late."]


@pytest.mark.parametrize("edit", [{"op": "replace", "markdown": "Ours"}, {"op": "delete"}])
async def test_a_block_that_has_changed_is_neither_replaced_nor_removed(notion, emulator, ada, edit):
    pages = [add_page(emulator, f"P{n}", "Old") for n in range(9)]  # the last waits for its turn
    ada.acts_at_write(1, lambda: ada.retypes(ids(emulator, pages[-1])[0], "Theirs"))
    result = await notion.run("editPage", {"page": pages, "edits": [edit | {"block": "Old"}]})
    assert (words(emulator, pages[-1]), result.data["leftAlone"]) == (["Theirs"], ['paragraph "Theirs"'])
    assert "Edited" not in result.text


async def test_the_source_of_a_merge_is_checked_however_quick_the_call(notion, emulator, ada):
    home, *sources = (add_page(emulator, title, "Text") for title in ("Home", "One", "Two"))
    ada.acts_at_write(1, lambda: emulator.add_blocks(sources[1], ["Theirs"]), seconds=0)
    result = await notion.run("mergePages", {"pages": sources, "into": home, "trashSources": True})
    assert ([is_trashed(emulator, page) for page in sources], "Trashed" in result.text) == ([True, False], False)


async def test_a_move_whose_destination_is_gone_keeps_the_original(notion, emulator):
    doc, other = add_page(emulator, "Doc", "Keep me"), add_page(emulator, "Other")
    change = await stopped(notion, emulator, "editPage", {"page": doc, "op": "move", "block": "Keep", "toPage": other})
    emulator.request("PATCH", f"pages/{other}", {"in_trash": True})
    with pytest.raises(NotionTasksError):
        await notion.run("resume", change)
    assert words(emulator, doc) == ["Keep me"]


async def test_a_page_that_is_trashed_meanwhile_does_not_stop_the_others(notion, emulator, ada):
    pages = [add_page(emulator, f"P{n}") for n in range(3)]
    ada.acts_at_write(1, lambda: ada.send("PATCH", f"pages/{pages[1]}", {"in_trash": True}))
    markdown = "- one\n  - two\n    - three\n      - four"
    result = await notion.run("editPage", {"page": pages, "op": "append", "markdown": markdown})
    assert (words(emulator, pages[2]), "which is gone" in result.text) == (["one"], True)


@pytest.mark.parametrize("is_our_own_author", [True, False])
async def test_undo_looks_through_a_copied_tree_of_any_size(notion, emulator, ada, is_our_own_author):
    top = add_page(emulator, "Top", parent=add_page(emulator, "Home"))
    for child in [add_page(emulator, f"C{n}", parent=top) for n in range(5)]:
        for n in range(4):
            add_page(emulator, f"G{n}", "Text", parent=child)
    copy = (await notion.run("copyAndModify", {"page": top, "title": "Copy"})).data["id"]
    grandchild = ids(emulator, ids(emulator, copy)[-1])[-1]
    emulator.add_blocks(grandchild, ["Theirs"], user=None if is_our_own_author else ada.id)
    assert (await notion.run("undo")).data["leftAlone"] == ['the page "Copy"']
    assert not is_trashed(emulator, copy)


async def test_undo_finds_writing_in_one_of_many_new_rows(notion, emulator, ada):
    table = "Name\n" + "\n".join(f"r{n}" for n in range(150))
    made = await notion.run("importTable", {"parent": add_page(emulator, "Home"), "title": "Big", "table": table})
    emulator.log.clear()
    assert "1 database trashed" in (await notion.run("undo", {"dryRun": True})).text
    assert len(emulator.log) < 15
    await notion.run("editPage", {"page": made.data["ids"][120], "op": "append", "markdown": "Later"})
    assert "Left alone" in (await notion.run("undo", {"change": made.change})).text


def views_of(emulator, source):
    return [view["id"] for view in emulator.request("GET", "views", query={"data_source_id": source})["results"]]


SORTED = {"sorts": [{"property": "Name", "direction": "ascending"}]}
OPTIONS = {"select": {"options": [{"name": "Full"}, {"name": "Dim"}]}}
THEIR_WORK = {
    "a property": lambda e, d, s: ("PATCH", f"data_sources/{s}", {"properties": {"New": {"number": {}}}}),
    "a new name": lambda e, d, s: ("PATCH", f"data_sources/{s}", {"properties": {"Sun": {"name": "Light"}}}),
    "an option": lambda e, d, s: ("PATCH", f"data_sources/{s}", {"properties": {"Sun": OPTIONS}}),
    "a title": lambda e, d, s: ("PATCH", f"databases/{d}", {"title": [text("Theirs")]}),
    "a view": lambda e, d, s: ("POST", "views", {"database_id": d, "data_source_id": s, "name": "V", "type": "list"}),
    "the default view": lambda e, d, s: ("PATCH", f"views/{views_of(e, s)[0]}", SORTED),
    "our view": lambda e, d, s: ("PATCH", f"views/{views_of(e, s)[1]}", SORTED),
}


@pytest.mark.parametrize("work", THEIR_WORK)
async def test_undo_leaves_a_database_whose_schema_or_views_were_worked_on(notion, emulator, work):
    call = {"parent": add_page(emulator, "Home"), "title": "Beds", "properties": {"Sun": ["Full"]}}
    made = await notion.run("createDatabase", call | {"views": [{"name": "Board", "type": "board", "groupBy": "Sun"}]})
    emulator.request(*THEIR_WORK[work](emulator, made.data["id"], made.data["dataSourceId"]))
    assert "Left alone" in (await notion.run("undo")).text
    assert not emulator.request("GET", f"databases/{made.data['id']}")["in_trash"]


async def test_undo_leaves_a_new_page_that_has_a_comment(notion, emulator):
    made = await notion.run("createPage", {"parent": add_page(emulator, "Home"), "title": "New"})
    emulator.add_comment(made.data["id"], "Keep this")
    assert "Left alone" in (await notion.run("undo")).text


@pytest.mark.parametrize("change", [None, "number"])
async def test_a_property_that_gained_a_value_is_not_dropped_on_resume(notion, emulator, ada, tasks, change):
    [row] = add_tasks(emulator, tasks, 1)
    stop = await stopped(notion, emulator, "updateDatabase", {"database": tasks, "properties": {"Notes": change}})
    ada.sets(row, Notes={"rich_text": [text("theirs")]})
    with pytest.raises(NotionTasksError, match=r'1 row got a value since the plan \("r0"\).*dropData: true'):
        await notion.run("resume", stop)
    assert value(emulator, row, "Notes") == ["theirs"]


async def test_adding_an_option_keeps_one_added_meanwhile(notion, emulator, ada, tasks):
    [row] = add_tasks(emulator, tasks, 1)
    stop = await stopped(notion, emulator, "updateDatabase", {"database": tasks, "properties": {"Status": ["Ours"]}})
    ada.sets(row, Status=select("Theirs"))

    def options():
        held = emulator.request("GET", f"data_sources/{tasks}")["properties"]["Status"]["select"]["options"]
        return {option["name"] for option in held}

    await notion.run("resume", stop)
    assert (options(), value(emulator, row, "Status")) == ({"Open", "Done", "Ours", "Theirs"}, "Theirs")
    await notion.run("undo", stop)
    assert options() == {"Open", "Done", "Theirs"}


async def test_a_trash_resumed_days_later_spares_what_was_worked_on(notion, emulator, ada, tasks):
    rows = add_tasks(emulator, tasks, 8)
    tree = add_page(emulator, "Tree")
    leaf = add_page(emulator, "Leaf", parent=add_page(emulator, "Branch", parent=tree))
    stop = await stopped(notion, emulator, "trashPages", {"pages": [*rows, tree]})
    emulator.clock.advance(3 * 86400)
    ada.writes_in(rows[5])
    ada.writes_in(leaf)
    assert (await notion.run("resume", stop)).data["leftAlone"] == ['"r5"', '"Tree"']
    assert [page for page in (*rows, tree) if not is_trashed(emulator, page)] == [rows[5], tree]


async def test_what_someone_else_trashed_is_not_restored_by_our_undo(notion, emulator, ada, tasks):
    rows = add_tasks(emulator, tasks, 8)
    ada.acts_at_write(1, lambda: ada.send("PATCH", f"pages/{rows[-1]}", {"in_trash": True}), seconds=0)
    assert "Done: 7 rows trashed" in (await notion.run("trashPages", {"pages": rows})).text
    await notion.run("undo")
    assert [row["id"] for row in emulator.rows(tasks)] == rows[:-1]


async def test_a_404_on_reading_back_is_not_taken_for_success(notion, emulator):
    page = add_page(emulator, "Doc")
    emulator.faults.append(Fault(kind="drop", match=lambda entry: entry.is_write and not emulator.unshare(page)))
    result = await notion.run("trashPages", {"pages": [page]})
    assert 'Outcome unknown, because Notion no longer shows it: "Doc".' in result.text
    assert ("Trashed" in result.text, is_trashed(emulator, page)) == (False, False)


@pytest.mark.parametrize("seconds_late", [5, 40])
async def test_a_create_that_lands_late_is_removed_or_warned_of(notion, emulator, tasks, seconds_late):
    emulator.faults.append(Fault(kind="drop", match=lambda entry: entry.is_write))
    due = emulator.clock.time() + seconds_late

    def land(entry):
        if entry.time >= due and len(emulator.rows(tasks)) == 1 and len(writes(emulator)) == 2:
            emulator.request("POST", "pages", writes(emulator)[0].body)

    emulator.faults.append(Fault(match=land))
    result = await notion.run("addRows", {"database": tasks, "rows": [{"Name": "Dill"}]})
    assert len(emulator.rows(tasks)) == 1
    assert ("Removed 1 duplicate" in result.text, "sent twice" in result.text) == (seconds_late < 10, seconds_late > 10)


async def test_a_failed_batch_brings_back_a_dropped_column_of_any_size(notion, emulator, tasks):
    rows = add_tasks(emulator, tasks, 250, Notes="kept")
    steps = [
        {"action": "updateDatabase", "params": {"database": tasks, "properties": {"Notes": None}, "dropData": True}},
        {"action": "editPage", "params": {"page": "Hoem", "op": "append", "markdown": "x"}},
    ]
    with pytest.raises(NotFound):
        await notion.run("batch", {"steps": steps})
    assert {value(emulator, row, "Notes")[0] for row in rows} == {"kept"}


@pytest.mark.parametrize("later", [{"page": "Hoem"}, {"page": "Home", "section": "None"}])
async def test_a_batch_checks_names_before_what_cannot_be_undone_and_admits_any_loss(notion, emulator, tasks, later):
    await notion.run("updateDatabase", {"database": tasks, "views": [{"name": "Old"}]})
    steps = [
        {"action": "updateDatabase", "params": {"database": tasks, "views": {"Old": None}}},
        {"action": "editPage", "params": later | {"op": "append", "markdown": "x"}},
    ]
    with pytest.raises(NotionTasksError) as failure:
        await notion.run("batch", {"steps": steps})
    is_lost, said = "section" in later, str(failure.value)
    assert len(views_of(emulator, tasks)) == (1 if is_lost else 2)
    assert isinstance(failure.value, PartialChange) == ('cannot bring back the view "Old"' in said) == is_lost
    assert not (is_lost and "Nothing was changed" in said)
