"""A read tells what the next write needs, and a receipt shows what was written."""

import pytest

from tests.databases import add_properties, relation
from tests.pages import add_page, writes

pytestmark = pytest.mark.anyio


@pytest.fixture
def home(emulator):
    return add_page(emulator, "Home", "Welcome")


@pytest.fixture
def tasks(emulator, home):
    goals = emulator.add_database(add_page(emulator, "Elsewhere"), "Goals", {"Name": "title"}).data_source_id
    schema = {"Name": "title", "Size": {"select": ["S", "M"]}, "Owner": "people", "Hours": "number"}
    tasks = emulator.add_database(home, "Tasks", schema).data_source_id
    add_properties(emulator, tasks, Goal=relation(goals))
    emulator.add_rows(goals, [{"Name": "Ship"}])
    emulator.add_rows(tasks, [{"Name": "Dig", "Size": "S", "Owner": [emulator.add_user("Ada")]}, {"Name": "Sow"}])
    return tasks


async def text_of(notion, action, **params):
    return (await notion.run(action, params, all_data=False)).text


async def test_a_page_gives_each_of_its_databases_in_a_line(notion, tasks):
    line = (await text_of(notion, "getPage", page="Home")).splitlines()[-1]
    assert sorted(line.removeprefix("<!--note: Tasks has ").removesuffix("-->").split("; ")) == [
        "Goal: relation (Goals)",
        "Hours: number",
        "Name: title",
        "Owner: people",
        "Size: select (S, M)",
    ]


async def test_that_line_is_passed_over_when_the_page_is_written_back(notion, emulator, tasks):
    options = [{"name": "a --> b"}, {"name": "{{select 1}}"}, {"name": "<b>"}]
    add_properties(emulator, tasks, **{"Odd\n\nname": {"select": {"options": options}}})
    markdown = await text_of(notion, "getPage", page="Home")
    receipt = await text_of(notion, "editPage", page="Home", op="replace", markdown=markdown)
    assert (receipt, writes(emulator)) == ("No change: the content is already as asked.", [])


async def test_a_page_of_many_databases_has_lines_for_the_first(notion, emulator, home):
    for number in range(11):
        emulator.add_database(home, f"Table {number}", {"Name": "title"})
    lines = (await text_of(notion, "getPage", page=home)).split("\n\n")[-1].splitlines()
    assert (len(lines), lines[-1]) == (9, "<!--note: getDatabase shows the properties of 3 more databases-->")
    assert len(emulator.log) == 2 + 2 * 11


async def test_a_relation_that_leaves_the_root_is_not_in_the_line(connect, home, tasks):
    page = await text_of(connect(root=home), "getPage", page="Home")
    assert "Size: select" in page and "Goal" not in page


async def test_rows_are_followed_by_the_types_and_options_that_they_do_not_show(notion, tasks):
    reply = await text_of(notion, "queryDatabase", database="Tasks", columns=["Name", "Size", "Owner", "Hours"])
    assert reply.splitlines()[-1] == "Size: select (also M); Owner: people; Hours: number"


async def test_a_count_by_option_names_the_options_with_no_rows(notion, tasks):
    reply = await text_of(notion, "queryDatabase", sql="select Size, count(*) from Tasks group by 1")
    assert reply.splitlines()[-1] == "Size: select (also M)"
    assert await text_of(notion, "queryDatabase", sql="select count(*) as n from Tasks") == "|n|\n|-|\n|2|"


async def test_a_new_row_is_shown_with_the_values_that_its_names_came_to(notion, tasks):
    values = {"owner": "ada", "goal": "ship", "size": "m"}
    receipt = await text_of(notion, "createPage", parent="Tasks", title="Weed", values=values, icon="🌵")
    assert receipt.splitlines()[1] == "With Owner Ada; Goal Ship; Size M; icon 🌵."


async def test_an_edit_names_each_setting_and_value(notion, tasks):
    params = {"op": "replace", "markdown": "---\nSize: M\n---\nDeep", "icon": "🌵", "locked": True, "title": "Delve"}
    receipt = await text_of(notion, "editPage", page="Dig", **params)
    assert receipt.splitlines()[0] == 'Edited "Dig": 1 block added, renamed "Delve", Size S → M, icon 🌵, locked.'


async def test_new_properties_are_shown_with_their_options(notion, tasks):
    grade = [{"name": "A", "color": "green"}, "B"]
    receipt = await text_of(notion, "updateDatabase", database="Tasks", properties={"Grade": grade}, icon="🌵")
    assert receipt.splitlines()[0] == 'Updated "Tasks": added Grade (select: A [green], B); icon 🌵.'


async def test_generated_items_of_a_loop_are_shown_one_by_one(notion, tasks):
    params = {"parent": "Home", "title": "{{Name}} list", "markdown": "{{select Name from Tasks}}"}
    assert "Generated: Dig; Sow\n" in await text_of(notion, "createPage", forEach="select Name from Goals", **params)


async def test_a_generated_mention_is_shown_by_its_title(notion, tasks):
    markdown = '{{for select Name from Tasks}}\n- <mention url="page://{{id}}"/>\n{{end}}'
    receipt = await text_of(notion, "createPage", parent="Home", title="List", markdown=markdown)
    assert receipt.splitlines()[1:3] == ["With 2 page mentions.", "Generated: Dig; Sow"]


async def test_a_view_is_shown_with_its_settings_when_written_and_when_read(notion, tasks):
    view = {"name": "Mine", "type": "board", "where": "Owner = 'Ada' and Goal = 'Ship'", "sort": "Hours desc"}
    words = "Mine (board; where Owner = 'Ada' and Goal = 'Ship'; sort Hours desc; groupBy Size)"
    assert f"added view {words}." in await text_of(notion, "updateDatabase", database="Tasks", views=[view])
    assert f"Views: Default view (table), {words}" in await text_of(notion, "getDatabase", database="Tasks")
    receipt = await text_of(notion, "updateDatabase", database="Tasks", views=[{"name": "Mine", "where": None}])
    assert "changed view Mine (board; sort Hours desc; groupBy Size)." in receipt
