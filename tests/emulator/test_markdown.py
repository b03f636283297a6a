import pytest

from notion_tasks_mcp.emulator import ApiError
from tests.emulator.builders import block, text_of

DOCUMENT = """\
## Plan {color="blue_bg"}
Some **bold**, *italic*, ***both***, ~~gone~~, `a|b`, $`x^2`$ and [a link](https://example.com/a_(b)).<br>\\$5 a_b
<span underline="true" color="red">Due</span> <mention-date start="2027-03-04" startTime="09:30"/>
- one
\t1. two
\t2. three
\t\t- [x] four
> quoted
<empty-block/>
### More {toggle="true"}
\t\\# not a heading
<callout icon="💡" color="gray_bg">
\tNote
\t<details>
\t<summary>Why</summary>
\t\t```python
\t\tif x:

\t\t\tpass
\t\t```
\t</details>
</callout>
<table header-row="true">
<tr>
<td>a</td>
<td>salt \\| pepper</td>
</tr>
</table>
<columns>
\t<column>
\t\t![Leaf](https://example.com/leaf.png)
\t</column>
\t<column>
\t\t$$
\t\te=mc^2
\t\t$$
\t</column>
</columns>
<tabs>
\t<tab>
\t\tFirst
\t\t<pdf src="https://example.com/a.pdf">Paper</pdf>
\t</tab>
</tabs>
<table_of_contents/>
---"""


def read(notion, page):
    return notion.request("GET", f"pages/{page}/markdown")["markdown"]


def edit(notion, page, command, **fields):
    return notion.request("PATCH", f"pages/{page}/markdown", {"type": command, command: fields})


def substitute(notion, page, *pairs):
    updates = [{"old_str": old, "new_str": new} for old, new in pairs]
    return edit(notion, page, "update_content", content_updates=updates)


def test_a_document_reads_back_as_it_was_written(notion, page):
    created = notion.request("POST", "pages", {"parent": {"page_id": page}, "markdown": f"# Title\n{DOCUMENT}"})
    assert created["properties"]["title"]["title"][0]["plain_text"] == "Title"
    assert read(notion, created["id"]) == DOCUMENT
    blocks = notion.tree(created["id"])
    assert text_of(blocks[1]) == "Some bold, italic, both, gone, a|b, x^2 and a link.\n$5 a_b"
    assert blocks[3]["children"][1]["children"][0]["to_do"]["checked"] is True
    assert text_of(blocks[7]["children"][0]["children"][0]) == "if x:\n\n\tpass"


@pytest.mark.parametrize(
    ("written", "read_back"),
    [
        ("wrapped\nprose\n\n\n###### deep", "wrapped\nprose\n#### deep"),
        ("* a\n  * b\n\n7. c", "- a\n\t- b\n1. c"),
        (
            "| a | b |\n|---|:-:|\n| c |",
            '<table header-row="true">\n<tr>\n<td>a</td>\n<td>b</td>\n</tr>\n'
            "<tr>\n<td>c</td>\n<td></td>\n</tr>\n</table>",
        ),
        (
            "<details><summary>S</summary>\nbody</details>\nafter",
            "<details>\n<summary>S</summary>\n\tbody\n</details>\nafter",
        ),
        ("<callout>short</callout>", "<callout>\n\tshort\n</callout>"),
        ("```py\nx\n```\n```nosuchlang\ny", "```python\nx\n```\n```plain text\ny\n```"),
        ("2 * 3 * _four_ *a **b** c*", "2 \\* 3 \\* *four* *a* ***b*** *c*"),
    ],
)
def test_other_spellings(notion, page, written, read_back):
    assert edit(notion, page, "replace_content", new_str=written)["markdown"] == read_back


def test_mentions(notion, page):
    ada, log = notion.add_user("Ada"), notion.add_page(None, "Log")
    url = f"https://app.notion.com/p/{log.replace('-', '')}"
    markdown = f'<mention-user url="user://{ada}"/> <mention-page url="{url}">Log</mention-page>'
    assert edit(notion, page, "replace_content", new_str=markdown)["markdown"] == markdown
    assert text_of(notion.tree(page)[0]) == "@Ada Log"


def test_an_edit_keeps_ids_and_what_markdown_cannot_show(notion, page):
    image = {"image": {"file_upload": {"id": notion.add_file("a.png", b"a")}}}
    kept = [block("code", caption="why"), {"bookmark": {"url": "https://example.com"}}, image]
    notion.add_blocks(page, ["one", "two", *kept])
    before = notion.tree(page)
    reply = substitute(notion, page, ("two", "2"), ("absent", "x"))
    after = notion.tree(page)
    assert (after[1]["id"], text_of(after[1]), after[2:]) == (before[1]["id"], "2", before[2:])
    assert (reply["unknown_block_ids"], reply["warnings"][0]["code"]) == ([before[3]["id"]], "no_match")


@pytest.mark.parametrize("old", ["", "a", "absent"])
def test_an_empty_ambiguous_or_missing_match_is_refused(notion, page, old):
    notion.add_blocks(page, ["a", "a"])
    with pytest.raises(ApiError, match="validation_error"):
        substitute(notion, page, (old, "b"))


def test_subpages_are_dropped_only_when_allowed(notion, page, plants):
    [toggle] = notion.add_blocks(page, [block("toggle")])
    log = notion.add_page(toggle, "Log", ["rain"])
    database_tag, _, _, page_tag, _ = read(notion, page).split("\n")
    with pytest.raises(ApiError, match="Log"):
        edit(notion, page, "replace_content", new_str=database_tag)
    edit(notion, page, "replace_content", new_str=page_tag, allow_deleting_content=True)
    assert ([child["id"] for child in notion.tree(page)], read(notion, log)) == ([log], "rain")
    assert notion.request("GET", f"databases/{plants.id}")["in_trash"] is True


def test_inserting_and_replacing_a_range(notion, page):
    edit(notion, page, "insert_content", content="- b one two\n\t- child\nd")
    edit(notion, page, "insert_content", content="a", position={"type": "start"})
    edit(notion, page, "insert_content", content="c", after="b one...two")
    assert edit(notion, page, "replace_content_range", content="b", content_range="b...two")["markdown"] == (
        "a\n- b\n\t- child\nc\nd"
    )


def test_an_async_edit_can_fail_late(page, http):
    body = {"type": "insert_content", "insert_content": {"content": "x", "after": "absent"}, "allow_async": True}
    accepted = http.patch(f"pages/{page}/markdown", json=body)
    assert (accepted.status_code, http.get(accepted.json()["status_url"]).json()["status"]) == (202, "failed")


def test_inserting_after_a_line_with_its_break_goes_straight_after_that_line(notion):
    page = notion.add_page(None, "List", ["one", "three"])
    body = {"type": "insert_content", "insert_content": {"content": "two\n", "after": "one\n"}}
    assert notion.request("PATCH", f"pages/{page}/markdown", body)["markdown"] == "one\ntwo\nthree"


def test_a_meeting_notes_tag_without_a_url_makes_a_new_block(notion, page):
    made = notion.request("POST", "pages", {"parent": {"page_id": page}, "markdown": "# Call\n<meeting-notes>\n"})
    assert [item["type"] for item in notion.tree(made["id"])] == ["meeting_notes"]
