"""Undo and resume, when the workspace has moved on since a change stopped."""

import pytest

from notion_tasks_mcp import NotAllowed, NotionError, NotionTasksError, PartialChange
from notion_tasks_mcp.emulator import Fault
from tests.pages import add_page, ids, is_trashed, title_of, words

pytestmark = pytest.mark.anyio


async def stopped(notion, emulator, action, params, **fault):
    """By default the first write stays in doubt, and was not saved."""
    emulator.faults.append(Fault(**{"kind": 500, "times": 99, "match": lambda entry: entry.is_write} | fault))
    with pytest.raises((PartialChange, NotionError)):
        await notion.run(action, params)
    emulator.faults.clear()
    return {"change": (await notion.run("getChanges")).data["changes"][0]["id"]}


def append(page, markdown="Same"):
    return {"page": page, "op": "append", "markdown": markdown}


@pytest.mark.parametrize("author", ["a later call", "a person"])
async def test_undoing_an_append_in_doubt_spares_the_same_words_by_another(notion, emulator, author):
    page, ada = add_page(emulator, "Doc"), emulator.add_user("Ada", "ada@example.com")
    change = await stopped(notion, emulator, "editPage", append(page))
    if author == "a person":
        children = [{"paragraph": {"rich_text": [{"text": {"content": "Same"}}]}}]
        emulator.request("PATCH", f"blocks/{page}/children", {"children": children}, user=ada)
    else:
        await notion.run("editPage", append("Doc"))
    await notion.run("undo", change)
    assert words(emulator, page) == ["Same"]


async def test_a_step_in_doubt_on_a_trashed_page_does_not_block_the_undo(notion, emulator):
    pages = [add_page(emulator, title) for title in ("One", "Two")]
    change = await stopped(notion, emulator, "editPage", append(pages), nth=2)
    emulator.request("PATCH", f"pages/{pages[1]}", {"in_trash": True})
    await notion.run("undo", change)
    assert words(emulator, pages[0]) == []


async def test_a_resumed_merge_keeps_a_source_that_was_edited_meanwhile(notion, emulator):
    home, *sources = (add_page(emulator, title, "Text") for title in ("Home", "Edited", "Untouched"))
    change = await stopped(notion, emulator, "mergePages", {"pages": sources, "into": home, "trashSources": True})
    emulator.clock.advance(600)
    children = [{"paragraph": {"rich_text": [{"text": {"content": "Not in the merge"}}]}}]
    emulator.request("PATCH", f"blocks/{sources[0]}/children", {"children": children})
    await stopped(notion, emulator, "resume", change, nth=2, kind="html403")
    assert 'changed since: "Edited"' in (await notion.run("resume", change)).text
    assert [is_trashed(emulator, source) for source in sources] == [False, True]


async def test_one_row_that_is_gone_does_not_block_the_others_return(notion, emulator):
    source = emulator.add_database(None, "Seeds", {"Name": "title"}).data_source_id
    rows = emulator.add_rows(source, [{"Name": f"r{n}"} for n in range(8)])
    trashed = await notion.run("trashPages", {"pages": rows})
    emulator.unshare(rows[2])
    assert '"r2", which is gone' in (await notion.run("undo", {"change": trashed.change})).text
    assert [title_of(row) for row in emulator.rows(source)] == [f"r{n}" for n in range(8) if n != 2]


async def test_an_undo_that_cannot_see_its_page_says_so_and_can_be_repeated(notion, emulator):
    made = await notion.run("createPage", {"parent": add_page(emulator, "Home"), "title": "New"})
    emulator.unshare(made.data["id"])
    assert "no longer shared" in (await notion.run("undo")).text
    emulator.share(made.data["id"])
    await notion.run("undo", {"change": made.change})
    assert is_trashed(emulator, made.data["id"])


async def test_a_renewed_upload_is_renewed_again(connect, emulator, tmp_path):
    (tmp_path / "a.png").write_bytes(b"pixels")
    notion, page = connect(files=tmp_path), add_page(emulator, "Doc")
    refused = {"kind": "html403", "match": lambda entry: entry.method == "PATCH"}
    change = await stopped(notion, emulator, "editPage", append(page, "![](a.png)"), **refused)
    emulator.clock.advance(7200)
    await stopped(notion, emulator, "resume", change, **refused)
    emulator.clock.advance(7200)
    await notion.run("resume", change)
    assert emulator.file_content(emulator.tree(page)[0]["image"]["file"]["url"]) == b"pixels"


async def test_an_edit_goes_to_a_block_that_someone_brought_back_not_to_its_rebuilt_copy(notion, emulator):
    page = add_page(emulator, "Doc", "One\n\nTwo")
    first = ids(emulator, page)[0]
    await notion.run("editPage", {"page": page, "op": "delete", "block": "One"})
    await notion.run("undo")
    emulator.request("PATCH", f"blocks/{first}", {"in_trash": False})
    await notion.run("editPage", {"page": page, "op": "replace", "block": first, "markdown": "Back"})
    assert words(emulator, page) == ["One", "Two", "Back"]


async def test_a_reply_is_not_deleted_once_its_page_has_left_the_root(connect, emulator):
    root, outside = add_page(emulator, "Root"), add_page(emulator, "Outside")
    page, notion = add_page(emulator, "Doc", parent=root), connect(root=root)
    emulator.add_comment(page, "Question")
    await notion.run("addComment", {"page": page, "thread": "Question", "text": "Answer"})
    emulator.request("POST", f"pages/{page}/move", {"parent": {"page_id": outside}})
    with pytest.raises(NotAllowed, match="outside"):
        await notion.run("undo")


async def test_a_throttled_comment_is_resent_by_a_token_that_cannot_read_comments(notion, emulator):
    page = add_page(emulator, "Doc")
    emulator.missing_capabilities = {"read_comments"}
    emulator.faults.append(Fault(kind=429, match=lambda entry: entry.is_write))
    await notion.run("addComment", {"page": page, "text": "Hello"})
    assert len(emulator.request("GET", "comments", query={"block_id": page})["results"]) == 1


async def test_any_exception_in_a_step_rolls_the_batch_back(notion, emulator, monkeypatch):
    def crash(*_):
        raise KeyError("id")

    monkeypatch.setattr("notion_tasks_mcp.actions.organising.parent_json", crash)
    home = add_page(emulator, "Home")
    steps = [{"action": "createPage", "params": {"parent": home, "title": title}} for title in ("One", "Two")]
    steps.append({"action": "movePages", "params": {"pages": "$2", "parent": "$1"}})
    with pytest.raises(NotionTasksError, match=r"Step 3 .* Internal error \(KeyError\).*\nWhat it had done was undone"):
        await notion.run("batch", {"steps": steps})
    assert emulator.tree(home) == []


async def test_a_batch_with_a_step_that_would_be_refused_again_does_not_offer_resume(notion, emulator):
    home = add_page(emulator, "Home")
    steps = [
        {"action": "createPage", "params": {"parent": home, "title": "One"}},
        {"action": "movePages", "params": {"pages": home, "parent": "$1"}},
    ]
    with pytest.raises(NotionTasksError, match=r"undone\.\nNothing was changed\.$"):
        await notion.run("batch", {"steps": steps})
