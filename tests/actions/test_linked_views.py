"""`<view>` in markdown: making a linked view, reading it, changing it, copying it and undoing each."""

import re

import pytest

from notion_tasks_mcp import InvalidInput, NotAllowed
from tests.pages import add_page, ids, tree, words, writes

pytestmark = pytest.mark.anyio

OPEN = """<view database="Tasks" where="Status = 'Open'" sort="Cost desc"/>"""


@pytest.fixture
def site(emulator):
    return add_page(emulator, "Site")


@pytest.fixture
def tasks(emulator, site):
    clients = emulator.add_database(site, "Clients", {"Name": "title"}).data_source_id
    acme, _ = emulator.add_rows(clients, [{"Name": "Acme"}, {"Name": "O'Neil <& Co>"}])
    schema = {
        "Name": "title",
        "Cost": "number",
        "Due date": "date",
        "Done": "checkbox",
        "Owner": "people",
        "Status": {"select": ["Open", "Shut"]},
        "Tags": {"multi_select": ["a", "b"]},
        "Client": {"relation": {"data_source_id": clients, "single_property": {}}},
    }
    source = emulator.add_database(site, "Tasks", schema).data_source_id
    emulator.add_rows(source, [{"Name": "Dig", "Status": "Open", "Client": [acme]}, {"Name": "Sow", "Status": "Shut"}])
    return source


@pytest.fixture
async def board(notion, tasks):
    made = await notion.run("createPage", {"parent": "Site", "title": "Board", "markdown": f"Top\n\n{OPEN}\n\nEnd"})
    return made.data["id"]


def views_on(emulator, page):
    linked = [block.id for block in tree(emulator, page) if block.type == "child_database"]
    listed = [
        view for each in linked for view in emulator.request("GET", "views", query={"database_id": each})["results"]
    ]
    return [emulator.request("GET", f"views/{view['id']}") for view in listed]


def rows_shown(emulator, view):
    return emulator.request("POST", f"views/{view['id']}/queries", {})["total_count"]


async def read(notion, page):
    return (await notion.run("getPage", {"page": page})).text


async def tags(notion, page):
    return [re.sub(r' ref="\w+"', "", line) for line in (await read(notion, page)).split("\n") if "<view" in line]


@pytest.mark.parametrize(
    "attributes",
    [
        """type="table" name="Mine" where="Owner = 'me' and (Cost <= 5 or Done = true)" sort="Due date desc, Name\"""",
        """type="board" where="[Due date] < today() and Tags != 'a' and Client = 'Acme'" groupBy="Status\"""",
        """type="calendar" where="not contains(Name, 'x') and Name like 'D%' and Cost is null" date="Due date\"""",
        'type="chart" chart="donut" x="Status" y="sum(Cost)"',
        'type="chart" chart="number" y="count"',
    ],
)
async def test_it_reads_as_it_was_written_and_writing_that_back_changes_nothing(notion, emulator, tasks, attributes):
    tag = f'<view database="Tasks" {attributes}/>'
    page = (await notion.run("createPage", {"parent": "Site", "title": "P", "markdown": f"A\n\n{tag}\n\nB"})).data["id"]
    assert words(emulator, page) == ["A", "Tasks", "B"]
    assert await tags(notion, page) == [tag]
    result = await notion.run("editPage", {"page": page, "op": "replace", "markdown": await read(notion, page)})
    assert result.text.startswith("No change")


async def test_a_filter_that_sql_cannot_say_is_shown_as_notions_own(notion, emulator, board):
    [view] = views_on(emulator, board)
    emulator.request("PATCH", f"views/{view['id']}", {"filter": {"property": "Due date", "date": {"past_week": {}}}})
    other = await notion.run("createPage", {"parent": "Site", "title": "P", "markdown": await read(notion, board)})
    assert views_on(emulator, other.data["id"])[0]["filter"] == views_on(emulator, board)[0]["filter"]


@pytest.mark.parametrize(
    ("edit", "lines"),
    [
        ({"op": "prepend"}, ["Tasks", "Tasks", "mid", "A", "B"]),
        ({"op": "after", "block": "A"}, ["A", "Tasks", "Tasks", "mid", "B"]),
        ({"op": "append"}, ["A", "B", "Tasks", "Tasks", "mid"]),
    ],
)
async def test_an_edit_puts_it_anywhere_and_undo_takes_it_out(notion, emulator, tasks, edit, lines):
    page = add_page(emulator, "P", "A\n\nB")
    before = ids(emulator, page)
    await notion.run(
        "editPage", {"page": page, **edit, "markdown": f'{OPEN}\n<view database="Tasks" type="pie"/>\nmid'}
    )
    assert words(emulator, page) == lines
    assert [view["type"] for view in views_on(emulator, page)] == ["table", "chart"]
    await notion.run("undo")
    assert ids(emulator, page) == before


@pytest.mark.parametrize("by_find", [False, True])
async def test_changed_attributes_change_the_view_in_place(notion, emulator, board, by_find):
    [before], old, new = views_on(emulator, board), """'Open'" sort="Cost desc\"""", """'Shut'" groupBy="Done\""""
    edit = {"find": old, "markdown": new} if by_find else {"markdown": (await read(notion, board)).replace(old, new)}
    result = await notion.run("editPage", {"page": board, "op": "replace", **edit})
    assert "Status = 'Shut'" in result.text
    assert await tags(notion, board) == [
        """<view database="Tasks" type="table" where="Status = 'Shut'" groupBy="Done"/>"""
    ]
    assert [view["id"] for view in views_on(emulator, board)] == [before["id"]]
    await notion.run("undo")
    assert [(view["filter"], view["sorts"]) for view in views_on(emulator, board)] == [
        (before["filter"], before["sorts"])
    ]


async def test_what_a_person_changed_since_the_read_stays(notion, emulator, board):
    shown = await read(notion, board)
    emulator.request("PATCH", f"views/{views_on(emulator, board)[0]['id']}", {"filter": None})
    await notion.run("editPage", {"page": board, "op": "replace", "markdown": shown.replace("Cost desc", "Name")})
    assert await tags(notion, board) == ['<view database="Tasks" type="table" sort="Name"/>']


async def test_another_type_is_a_new_view_and_removing_one_trashes_no_rows(notion, emulator, board):
    before = await tags(notion, board)
    await notion.run("editPage", {"page": board, "op": "replace", "find": 'type="table"', "markdown": 'type="list"'})
    assert await tags(notion, board) == [before[0].replace("table", "list")]
    await notion.run("undo")
    assert await tags(notion, board) == before
    assert words(emulator, board) == ["Top", "Tasks", "End"]
    await notion.run("editPage", {"page": board, "op": "delete", "kind": "database"})
    assert words(emulator, board) == ["Top", "End"]
    assert "Dig" in (await notion.run("queryDatabase", {"database": "Tasks"})).text


async def test_undo_leaves_a_view_that_a_person_has_changed(notion, emulator, board):
    emulator.request("PATCH", f"views/{views_on(emulator, board)[0]['id']}", {"name": "Theirs"})
    assert "Left alone" in (await notion.run("undo")).text
    assert len(views_on(emulator, board)) == 1


async def test_a_column_is_bound_in_where(notion, emulator, site, tasks):
    markdown = '<view database="Tasks" name="{{Name}}" where="Client = :Name and (Cost<5 or Done = false)"/>'
    params = {"forEach": "select Name from Clients", "parent": "Site", "title": "For {{Name}}"}
    await notion.run("createPage", params | {"markdown": markdown})
    pages = {block.words: block.id for block in tree(emulator, site)}
    views = [views_on(emulator, pages[f"For {name}"])[0] for name in ("Acme", "O'Neil <& Co>")]
    assert [(view["name"], rows_shown(emulator, view)) for view in views] == [("Acme", 1), ("O'Neil <& Co>", 0)]


async def test_a_copy_shows_the_copied_database_or_else_the_original(notion, emulator, tasks, board):
    alone = await notion.run("copyAndModify", {"page": board, "parent": add_page(emulator, "Away")})
    assert "1 linked view" in alone.text
    assert [view["data_source_id"] for view in views_on(emulator, alone.data["id"])] == [tasks]
    assert words(emulator, alone.data["id"]) == ["Top", "Tasks", "End"]
    whole = await notion.run("copyAndModify", {"page": "Site", "parent": "Away"})
    *_, copied_tasks, copied_board = ids(emulator, whole.data["id"])
    [view] = views_on(emulator, copied_board)
    assert view["data_source_id"] == emulator.request("GET", f"databases/{copied_tasks}")["data_sources"][0]["id"]
    assert rows_shown(emulator, view) == 1
    assert "Left alone" not in (await notion.run("undo")).text


async def test_a_copy_lifts_a_view_out_of_its_column(notion, emulator, tasks):
    page = add_page(emulator, "P", "<columns><column>L</column><column>R</column></columns>\n\nEnd")
    emulator.add_linked_database(tree(emulator, page)[0].children[0].id, tasks)
    copy = await notion.run("copyAndModify", {"page": page, "parent": "Site"})
    assert "inside a column list: it follows that" in copy.text
    assert words(emulator, copy.data["id"]) == ["", "Tasks", "End"]


@pytest.mark.parametrize(
    ("markdown", "message"),
    [
        (f"<toggle>T\n\n{OPEN}\n</toggle>", "only at the top level"),
        ('<view database="Tasks" limit="3"/>', 'no "limit"'),
        ('<view database="Tasks" type="bar" y="sum(Name)"/>', "has no sum"),
        ('<view database="Tasks" where="Stat = 1"/>', "Status"),
    ],
)
async def test_a_view_that_cannot_be_made_is_refused_first(notion, emulator, tasks, markdown, message):
    with pytest.raises(InvalidInput, match=message):
        await notion.run("createPage", {"parent": "Site", "title": "P", "markdown": markdown})
    assert writes(emulator) == []


async def test_other_languages_views_stay_text(notion, emulator, site):
    markdown = '<View style="a">x</View>\n\n<view class="a">y</view>'
    page = await notion.run("createPage", {"parent": "Site", "title": "P", "markdown": markdown})
    assert words(emulator, page.data["id"]) == markdown.split("\n\n")


async def test_the_root_holds(connect, emulator, tasks):
    root = add_page(emulator, "Root", "A")
    emulator.add_linked_database(root, tasks)
    confined = connect(root=root)
    assert "Tasks" not in await read(confined, root)
    with pytest.raises(NotAllowed):
        await confined.run("editPage", {"page": root, "op": "append", "markdown": f'<view database="{tasks}"/>'})
    assert writes(emulator) == []


@pytest.mark.parametrize("where", ['""Due date" < today() and "Cost" > 1"', r'"\"Due date\"<today() and Cost>1"'])
async def test_where_may_quote_names_as_sql_does(notion, tasks, where):
    for tag in (f'<view database="Tasks" where={where}/>', f'<view where={where} database="Tasks"></view>'):
        page = (await notion.run("createPage", {"parent": "Site", "title": "P", "markdown": tag})).data["id"]
        assert await tags(notion, page) == [
            '<view database="Tasks" type="table" where="[Due date] < today() and Cost > 1"/>'
        ]


@pytest.mark.parametrize(
    ("action", "params"),
    [("splitPage", {"page": "Board"}), ("mergePages", {"pages": ["Board"], "title": "Part", "trashSources": True})],
)
async def test_a_split_or_a_merge_takes_it_along(notion, emulator, board, action, params):
    await notion.run("editPage", {"page": board, "op": "prepend", "markdown": "# Part"})
    before = await tags(notion, board)
    result = await notion.run(action, params)
    assert "Left alone" not in result.text
    assert await tags(notion, "Part") == before
    assert action == "mergePages" or words(emulator, board) == ["Part"]
    await notion.run("undo")
    assert words(emulator, board) == ["Part", "Top", "Tasks", "End"]


async def test_an_imported_file_makes_it_or_says_why_not(connect, emulator, tasks, tmp_path):
    (tmp_path / "in" / "notes").mkdir(parents=True)
    (tmp_path / "in" / "notes" / "Plan.md").write_text(f'{OPEN}\n\n<view database="Nothing"/>')
    notion = connect(files=tmp_path / "in")
    result = await notion.run("importPages", {"path": "notes", "parent": "Site"})
    assert "Views that stay text" in result.text
    assert await tags(notion, "Plan") == [OPEN.replace(" where", ' type="table" where'), '\\<view database="Nothing"/>']
