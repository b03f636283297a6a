"""Comments, people, files, the audit and the escape hatch."""

import pytest

from notion_tasks_mcp import InvalidInput, NotAllowed, NotFound, UnknownOutcome
from notion_tasks_mcp.emulator import Fault
from tests.pages import add_page, block, mention, tree, uploaded, writes

pytestmark = pytest.mark.anyio


@pytest.fixture
def discussed(emulator):
    ada, page = emulator.add_user("Ada", "ada@example.com"), add_page(emulator, "Doc", "- beds\n  - sow the dill")
    emulator.add_comment(page, "Nice plan", user=ada)
    first = emulator.add_comment(emulator.tree(page)[0]["children"][0]["id"], "When?", user=ada)
    emulator.add_comment(first, "In May"), emulator.add_comment(first, "Too late", user=ada)
    return page


async def threads(notion, **params):
    found = (await notion.run("getComments", {"page": "Doc", **params})).data["threads"]
    return [(thread["anchor"], [comment["text"] for comment in thread["comments"]]) for thread in found]


async def test_threads_come_with_their_anchor_text(notion, discussed):
    assert await threads(notion) == [(None, ["Nice plan"]), ("sow the dill", ["When?", "In May", "Too late"])]
    assert await threads(notion, inline=False) == [(None, ["Nice plan"])]
    assert 'on "sow the dill"\n- Ada, 2027-03-01: When?' in (await notion.run("getComments", {"page": "Doc"})).text


async def test_a_long_page_says_what_went_unchecked(connect, emulator):
    page, notion = emulator.add_page(None, "Doc", ["text"] * 160), connect(rate=0)
    emulator.add_comment(emulator.tree(page)[-1]["id"], "Last")
    assert "10 later blocks went unchecked" in (await notion.run("getComments", {"page": page})).text
    assert await threads(notion, inline=True) == [("text", ["Last"])]


async def test_comments_go_on_a_block_or_into_a_thread_and_can_be_undone(notion, discussed):
    thread_id = (await notion.run("getComments", {"page": "Doc"})).text.split("Thread ")[2].split()[0]
    await notion.run("addComment", {"page": "Doc", "text": "<mention>@Ada</mention> **why**?", "thread": thread_id})
    await notion.run("addComment", {"page": "Doc", "text": "April, then", "thread": "too late"})
    await notion.run("addComment", {"page": "Doc", "text": "How many?", "block": "beds"})
    assert (await threads(notion))[1:] == [
        ("beds", ["How many?"]),
        ("sow the dill", ["When?", "In May", "Too late", "@Ada why?", "April, then"]),
    ]
    await notion.run("undo")
    assert len(await threads(notion)) == 2
    with pytest.raises(NotFound, match=f"Threads: .*{thread_id}"):
        await notion.run("addComment", {"page": "Doc", "text": "x", "thread": "nothing like it"})


async def test_users(connect, notion, emulator):
    ada = emulator.add_user("Ada", "ada@example.com")
    emulator.add_user("Ben", "ben@example.com")
    assert (await notion.run("getUsers", {"query": "ADA@"})).text == f"- Ada ada@example.com {ada.replace('-', '')}"
    assert (await notion.run("getUsers", {"query": ada})).data["users"][0]["name"] == "Ada"
    assert "(this connection)" in (await notion.run("getUsers", {"query": "me"})).text
    emulator.missing_capabilities = {"list_users"}
    assert "may not list users" in (await connect().run("getUsers")).text


async def test_files_are_uploaded_listed_and_undone(connect, emulator, tmp_path):
    for name in ("chart.png", "notes.txt"):
        (tmp_path / name).write_bytes(name.encode())
    source = emulator.add_database(None, "Work", {"Name": "title", "Files": "files"}).data_source_id
    [row] = emulator.add_rows(source, [{"Name": "Task"}])
    notion = connect(files=tmp_path)
    await notion.run("uploadFile", {"file": "chart.png", "page": "Task", "caption": "Q3"})
    for name, place in (("chart.png", "icon"), ("notes.txt", "files"), ("chart.png", "Files")):
        await notion.run("uploadFile", {"file": name, "page": "Task", "property": place})
    await notion.run("undo")
    files = (await notion.run("getFiles", {"page": "Task"})).data["files"]
    assert [(file["place"], emulator.file_content(file["url"])) for file in files] == [
        ("icon", b"chart.png"),
        ("Files", b"notes.txt"),
        ("image", b"chart.png"),
    ]
    assert tree(emulator, row)[0].words == "Q3"
    with pytest.raises(InvalidInput, match="Use: Files, icon, cover"):
        await notion.run("uploadFile", {"file": "chart.png", "page": "Task", "property": "Name"})


async def test_a_large_file_goes_in_parts_or_is_refused_at_once(connect, emulator, tmp_path):
    (tmp_path / "film.mp4").write_bytes(content := bytes(range(256)) * (21 * 4096))
    page, notion = add_page(emulator, "Doc"), connect(files=tmp_path)
    with pytest.raises(InvalidInput, match="allows 5 MiB"):
        await notion.run("uploadFile", {"file": "film.mp4", "page": page})
    assert writes(emulator) == []
    emulator.max_upload_bytes = 2**30
    await notion.run("uploadFile", {"file": "film.mp4", "page": page})
    [video] = tree(emulator, page)
    assert (video.type, emulator.file_content(video.file_url) == content) == ("video", True)


async def test_the_audit(notion, emulator):
    wiki = add_page(emulator, "Wiki")
    old = add_page(emulator, "Old", "Same words", wiki)
    emulator.clock.advance(200 * 86400)
    add_page(emulator, "Twin", "Same words", wiki), add_page(emulator, "Blank", "<p/>", wiki)
    emulator.add_page(wiki, "Album", [uploaded(emulator), block("paragraph", [mention("page", id=old)])])
    found = (await notion.run("audit", {"under": "Wiki"})).data
    paths = {check: [entry["path"] for entry in found[check]] for check in ("duplicate", "empty", "orphan")}
    assert paths == {
        "duplicate": ["Wiki/Old", "Wiki/Twin"],
        "empty": ["Wiki/Blank"],
        "orphan": ["Wiki/Twin", "Wiki/Blank", "Wiki/Album"],
    }
    stale = await notion.run("audit", {"under": "Old", "checks": "old"})
    assert stale.text == "1 page, 1 block. 1 stale\n## stale\n- Old: last edited 2027-03-01"


async def test_raw_requests_need_the_flag_and_stay_on_the_api(connect, notion, emulator):
    page, raw = add_page(emulator, "Doc", "a\n\nb"), connect(allow_api=True)
    with pytest.raises(NotAllowed, match="--allow-api"):
        await notion.run("api", {"method": "GET", "path": "users/me"})
    assert "api" not in notion.describe().split()
    listed = await raw.run("api", {"method": "get", "path": f"/v1/blocks/{page}/children?page_size=1"})
    assert len(listed.data["results"]) == 1
    for path in (
        "http://127.0.0.1:9/v1/users",
        "//127.0.0.1:9/users",
        "users/../../x",
        "users/%2e%2e/x",
        "@127.0.0.1:9",
    ):
        with pytest.raises(InvalidInput, match="relative to /v1"):
            await raw.run("api", {"method": "GET", "path": path})
    emulator.faults.append(Fault(nth=1, kind=504))
    with pytest.raises(UnknownOutcome, match="may have been saved"):
        await raw.run("api", {"method": "PATCH", "path": f"pages/{page}", "body": {"is_locked": True}})
    assert len(writes(emulator)) == 1
