"""The ref that a read shows for a subpage or database names it wherever a title would."""

import re

import pytest

from notion_tasks_mcp import NotFound
from tests.actions.test_reach import ACTIONS, calls_on
from tests.pages import add_page, tree

pytestmark = pytest.mark.anyio


@pytest.fixture
async def shown(connect, emulator, tmp_path):
    root = add_page(emulator, "Root")
    doc = add_page(emulator, "Doc", "# Head\n\nText", root)
    add_page(emulator, "Inner", "Deep", doc)
    tasks = emulator.add_database(root, "Tasks", {"Name": "title", "Note": "rich_text"})
    emulator.add_rows(tasks.data_source_id, [{"Name": "Task"}])
    (tmp_path / "files" / "notes").mkdir(parents=True)
    (tmp_path / "files" / "notes" / "Note.md").write_text("Text")
    (tmp_path / "files" / "a.txt").write_text("a")
    notion = connect(files=tmp_path / "files")
    page, database = re.findall(r'ref="(\w+)"', (await notion.run("getPage", {"page": root})).text)
    return notion, page, database, doc, tasks.id


async def test_every_action_takes_it(shown):
    notion, page, database, *_ = shown
    for action in ACTIONS:
        is_write = action not in ACTIONS[: ACTIONS.index("createPage")]
        result = await notion.run(action, calls_on(page, database)[action] | ({"dryRun": True} if is_write else {}))
        assert result.text


async def test_it_works_quoted_in_a_path_in_sql_and_in_markdown(shown, emulator):
    notion, page, database, doc, tasks = shown
    for name in (f'<page ref="{page}">Doc</page>', f'ref="{page}"'):
        assert "Text" in (await notion.run("getPage", {"page": name})).text
    for name in (f"{page}/Inner", f"{page}/*"):
        assert "Deep" in (await notion.run("getPage", {"page": name})).text
    assert "Doc" in (await notion.run("search", {"query": page})).text
    assert "Task" in (await notion.run("queryDatabase", {"sql": f'select Name from "{database}"'})).text
    markdown = (
        f'<link-to-page page="{page}"/>\n\n<link-to-page database="{database}"/>\n\n'
        f'<mention ref="{page}">the doc</mention><mention>{database}</mention>\n\n<view database="{database}"/>'
    )
    made = await notion.run("createPage", {"parent": "Root", "title": "New", "markdown": markdown, "after": page})
    first, second, mentions, _ = tree(emulator, made.data["id"])
    assert (first.props, second.props) == ({"page_id": doc}, {"database_id": tasks})
    assert [span.mention.value for span in mentions.text] == [doc, tasks]
    with pytest.raises(NotFound, match="nor the ref"):
        await notion.run("getPage", {"page": "0123abcd"})
