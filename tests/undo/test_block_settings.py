"""Whatever setting of a block someone changes after our edit, `undo` leaves it alone and names it."""

import pytest

from notion_tasks_mcp.document.wire import WRITABLE_PROPS
from tests.pages import add_page, words

pytestmark = pytest.mark.anyio

TEXT = {"rich_text": [{"text": {"content": "New"}}]}
# The markdown that we add, the path to the block in it, and what the person then sends.
THEIR_CHANGES = {
    "language": ("```ruby\nNew\n```", [], {"code": {"language": "rust"}}),
    "color": ("> New", [], {"quote": TEXT | {"color": "red"}}),
    "is_toggleable": ("## New", [], {"heading_2": TEXT | {"is_toggleable": True}}),
    "icon": ("<callout>New</callout>", [], {"callout": {"icon": {"emoji": "🔥"}}}),
    "checked": ("- [ ] New", [], {"to_do": {"checked": True}}),
    "expression": ("$$\nx\n$$", [], {"equation": {"expression": "y"}}),
    "url": ('<bookmark url="https://a.example/"/>', [], {"bookmark": {"url": "https://b.example/"}}),
    "name": ('<file src="https://a.example/a.zip" name="a.zip"/>', [], {"file": {"name": "b.zip"}}),
    "has_column_header": ("|a|\n|-|\n|b|", [], {"table": {"has_column_header": False}}),
    "has_row_header": ("|a|\n|-|\n|b|", [], {"table": {"has_row_header": True}}),
    "width_ratio": ("<columns><column>a</column><column>b</column></columns>", [0], {"column": {"width_ratio": 0.7}}),
}
CANNOT_BE_UPDATED = {"table_width", "page_id", "database_id", "comment_id"}


def test_every_setting_is_tried():
    assert {key for settings in WRITABLE_PROPS.values() for key in settings} == {*THEIR_CHANGES, *CANNOT_BE_UPDATED}


@pytest.mark.parametrize("setting", THEIR_CHANGES)
@pytest.mark.parametrize("is_changed", [True, False])
async def test_an_added_block_stays_once_a_setting_is_changed(notion, emulator, setting, is_changed):
    markdown, path, change = THEIR_CHANGES[setting]
    page = add_page(emulator, "Doc")
    await notion.run("editPage", {"page": page, "op": "append", "markdown": markdown})
    [block] = emulator.tree(page)
    for index in path:
        block = block["children"][index]
    if is_changed:
        emulator.request("PATCH", f"blocks/{block['id']}", change)
    result = await notion.run("undo")
    assert (len(emulator.tree(page)), "Left alone" in result.text) == (int(is_changed), is_changed)


async def test_a_language_that_someone_set_after_ours_stays(notion, emulator):
    page = add_page(emulator, "Doc", "```python\nx = 1\n```")
    await notion.run("editPage", {"page": page, "op": "replace", "markdown": "```ruby\nx = 1\n```"})
    emulator.request("PATCH", f"blocks/{emulator.tree(page)[0]['id']}", {"code": {"language": "rust"}})
    assert 'Left alone, because changed since: code "x = 1"' in (await notion.run("undo")).text
    assert (emulator.tree(page)[0]["code"]["language"], words(emulator, page)) == ("rust", ["x = 1"])
