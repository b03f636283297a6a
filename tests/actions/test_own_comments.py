import pytest

from notion_tasks_mcp import Ambiguous, InvalidInput, NotAllowed, NotFound
from notion_tasks_mcp.notion.people import People
from tests.pages import add_page, ids, mention, text, writes

pytestmark = pytest.mark.anyio


@pytest.fixture
def page(emulator):
    return add_page(emulator, "Doc", "We ship in May")


def comments(emulator, holder):
    return emulator.request("GET", "comments", query={"block_id": holder})["results"]


def said(emulator, holder):
    return ["".join(run["plain_text"] for run in comment["rich_text"]) for comment in comments(emulator, holder)]


async def comment(notion, **params):
    return await notion.run("addComment", {"page": "Doc", **params})


async def test_an_edit_keeps_the_id_and_undo_brings_back_the_styles(notion, emulator, page):
    [paragraph] = ids(emulator, page)
    emulator.add_comment(paragraph, [text("Is this "), text("true", bold=True)])
    [before] = comments(emulator, paragraph)
    result = await comment(notion, edit="is this", text="Is this true")
    assert result.text.startswith('Edited a comment on "Doc": "Is this true" is now "Is this true".')
    [after] = comments(emulator, paragraph)
    assert (after["id"], len(after["rich_text"])) == (before["id"], 1)
    await notion.run("undo")
    assert comments(emulator, paragraph)[0]["rich_text"] == before["rich_text"]
    assert "nothing changed" in (await comment(notion, edit=before["id"], text="Is this **true**")).text


async def test_a_deleted_comment_returns_to_its_thread_and_earlier_undos_follow_it(notion, emulator, page):
    [paragraph] = ids(emulator, page)
    added = await comment(notion, text="Frist", block="We ship")
    emulator.add_comment(added.data["comment"], "Agreed", user=emulator.add_user("Ada"))
    edited = await comment(notion, edit="Frist", text="First")
    await comment(notion, delete="First")
    assert said(emulator, paragraph) == ["Agreed"]
    assert "comes back as a new one" in (await notion.run("undo")).text
    assert said(emulator, paragraph) == ["Agreed", "First"]
    assert len({each["discussion_id"] for each in comments(emulator, paragraph)}) == 1
    await notion.run("undo", {"change": edited.change})
    assert said(emulator, paragraph) == ["Agreed", "Frist"]
    await notion.run("undo", {"change": added.change})
    assert said(emulator, paragraph) == ["Agreed"]


async def test_a_lone_comment_returns_with_its_name_and_its_lost_attachment_is_told(notion, emulator, page):
    [paragraph] = ids(emulator, page)
    extras = {
        "attachments": [{"file_upload_id": emulator.add_file("a.png", b"px")}],
        "display_name": {"type": "custom", "custom": {"name": "Ada"}},
    }
    emulator.request("POST", "comments", {"parent": {"block_id": paragraph}, "rich_text": [text("See")], **extras})
    assert "but not its 1 attachment" in (await comment(notion, delete="See", dryRun=True)).text
    assert writes(emulator) == []
    await comment(notion, delete="See")
    await notion.run("undo")
    [back] = comments(emulator, paragraph)
    assert (said(emulator, paragraph), back["display_name"]["resolved_name"]) == (["See"], "Ada")


async def test_an_undo_leaves_a_later_edit_alone(notion, emulator, page):
    emulator.add_comment(page, "One")
    first = await comment(notion, edit="One", text="Two")
    await comment(notion, edit="Two", text="Three")
    assert "Left alone" in (await notion.run("undo", {"change": first.change})).text
    assert said(emulator, page) == ["Three"]


async def test_only_one_comment_of_our_own_can_be_meant(notion, emulator, page):
    for words in ("Done", "Done twice", "Done thrice"):
        emulator.add_comment(page, words)
    emulator.add_comment(page, "Not yet", user=emulator.add_user("Ada"))
    for params, error, message in [
        ({"delete": "Not yet"}, NotAllowed, "someone else's comment"),
        ({"edit": "Done t", "text": "x"}, Ambiguous, "2 of your comments"),
        ({"delete": "Never"}, NotFound, 'Yours: [0-9a-f]{8} "Done"'),
        ({"delete": " "}, InvalidInput, "Name the comment"),
        ({"edit": "", "text": "x"}, InvalidInput, "Name the comment"),
        ({"delete": "Done", "text": "x"}, InvalidInput, "neither text nor edit"),
        ({"edit": "Done"}, InvalidInput, "text is missing"),
    ]:
        with pytest.raises(error, match=message):
            await comment(notion, **params)
    assert writes(emulator) == []
    await comment(notion, delete="done")
    assert said(emulator, page) == ["Done twice", "Done thrice", "Not yet"]


async def test_a_token_that_acts_as_a_person_changes_only_what_it_wrote(notion, emulator, page, monkeypatch):
    async def as_a_person(_):
        return {"id": emulator.bot_id, "type": "person"}

    monkeypatch.setattr(People, "bot", as_a_person)
    emulator.add_comment(page, "Typed in the app")
    await comment(notion, text="Sent from here")
    with pytest.raises(NotAllowed):
        await comment(notion, delete="Typed")
    await comment(notion, delete="Sent")
    assert said(emulator, page) == ["Typed in the app"]


async def test_the_root_confines_them(connect, emulator):
    secret, root = add_page(emulator, "SECRET"), add_page(emulator, "Root")
    page = add_page(emulator, "Doc", parent=root)
    outside = emulator.add_comment(secret, "Outside")
    emulator.add_comment(page, [text("See "), mention("page", id=secret)])
    notion = connect(root=root)
    for params in ({"delete": outside}, {"delete": "See secret"}, {"thread": "See secret", "text": "x"}):
        with pytest.raises(NotFound) as error:
            await comment(notion, **params)
        assert "SECRET" not in str(error.value)
    assert "SECRET" not in (await comment(notion, delete="See")).text
    emulator.request("POST", f"pages/{page}/move", {"parent": {"page_id": secret}})
    with pytest.raises(NotAllowed, match="--root"):
        await notion.run("undo")
    assert (said(emulator, secret), said(emulator, page)) == (["Outside"], [])
