import pytest

from notion_tasks_mcp import InvalidInput
from notion_tasks_mcp.mirror import ranking
from notion_tasks_mcp.workspace import dispatcher_of
from tests.pages import add_page, block, ids, mention, text

pytestmark = pytest.mark.anyio


async def search(notion, query, **params):
    return await notion.run("search", {"query": query, "content": True, **params})


async def titles(notion, query, **params):
    return [hit["title"] for hit in (await search(notion, query, **params)).data["hits"]]


def trash(emulator, page):
    emulator.request("PATCH", f"pages/{page}", {"in_trash": True})


async def test_a_hit_has_its_place_date_editor_heading_and_snippet(notion, emulator):
    ada, long = emulator.add_user("Ada"), "Sun. " * 60 + "We decided to plant beans. " + "Rain. " * 60
    page = add_page(emulator, "Minutes", f"## Spring\n\n{long}", parent=add_page(emulator, "Garden"), user=ada)
    found = await search(notion, "What did we decide about planting?")
    assert found.text == (
        f"- Minutes (page in Garden, 2027-03-01 by Ada) {page.replace('-', '')}: [Spring] …"
        + "Sun. " * 9
        + "We decided to plant beans. "
        + "Rain. " * 13
        + "Rain.…"
    )
    assert found.data["hits"][0]["heading"] == "Spring"


async def test_any_word_matches_and_the_best_comes_first(notion, emulator):
    add_page(emulator, "One word", "The plan is late.")
    add_page(emulator, "Apart", "Launches are hard.\n\nPlans help.")
    add_page(emulator, "Together", "We plan to launch in May.")
    add_page(emulator, "As typed", "See the launch plan for more than anyone wants to know of it.")
    add_page(emulator, "Launch plan")
    add_page(emulator, "Neither", "The weather")
    assert await titles(notion, "launch plan") == ["Launch plan", "As typed", "Together", "Apart", "One word"]
    assert await titles(notion, "“launch plan” weather") == ["As typed", "Launch plan"][::-1]
    assert await titles(notion, '"hard plans"') == []  # a phrase does not run on into the next block
    assert await titles(notion, "weath") == await titles(notion, "wea*") == ["Neither"]
    assert (await search(notion, "weather frost")).text.endswith('\nNo page holds "frost".')
    assert (await search(notion, "frost")).text == 'No page holds "frost".'


async def test_a_word_on_more_pages_than_are_scored_still_finds_titles_and_rare_words(notion, emulator, monkeypatch):
    monkeypatch.setattr(ranking, "MAX_PAGES_SCORED", 3)
    for title, words in [("Beans", "Dry"), ("Rare", "Beans and okra"), *((f"P{n}", "Beans") for n in range(5))]:
        emulator.add_page(None, title, [words])
        emulator.clock.advance(600)
    assert await titles(notion, "beans", limit=1) == ["Beans"]
    found = await titles(notion, "okra beans", limit=3)
    assert (found[0], len(found)) == ("Rare", 3)


SCRIPTS = {
    "预算": "我们下周讨论明年的预算问题。",
    "明年的会计是谁": "新会计已经到了。",
    "猫": "黒猫が好きです。",
    "サーバー": "ｻｰﾊﾞｰを再起動した",
    "ประชุม": "พรุ่งนี้มีการประชุมทีม",
    "회의": "내일 회의가 있습니다",
    "किताब": "यह किताब अच्छी है",
    "бюджету": "Обсуждение бюджета",
    "كتاب": "هذا كِتَاب جديد",
    "cafe STRASSE": "Cafe\u0301 an der Straße",
    "🚀": "Shipped🚀",
    "iphone": "新しいiPhoneを買う",
}


async def test_every_script_is_searched(notion, emulator):
    for query, words in SCRIPTS.items():
        emulator.add_page(None, f"Page {list(SCRIPTS).index(query)}", [words])
    emulator.add_page(None, "Same letters", ["算了，预先。 कि ता ब ชุมชน"])
    emulator.clock.advance(600)
    for number, query in enumerate(SCRIPTS):
        found = await titles(notion, query)
        assert f"Page {number}" in found[:2]
        assert len(found) == 1 or query == "明年的会计是谁", query


async def test_a_query_is_never_syntax(notion, emulator):
    add_page(emulator, "Notes", "NEAR the title")
    for query in ('NEAR(a b) OR "', "title: ^x AND -y {z}", "near\0", "'; near --"):
        assert await titles(notion, query) == ["Notes"]
    for query, cause in (("=>", "signs alone"), ("a " * 600, "1,000 characters"), ("", "Give query")):
        with pytest.raises(InvalidInput, match=cause):
            await search(notion, query)


async def test_since_narrows_text_titles_and_the_list_of_recent_pages(notion, emulator):
    add_page(emulator, "Old beans", "Sow them")
    emulator.clock.advance(9 * 86_400)
    add_page(emulator, "New beans", "Sow them", user=emulator.add_user("Ada"))
    for since in ("2027-03-05", "March 5, 2027", "yesterday", "7d", "last week", "this week", "3 hours ago", "Monday"):
        assert await titles(notion, "sow", since=since) == ["New beans"]
    assert await titles(notion, "beans", since="2027-03-05", content=False) == ["New beans"]
    assert len(await titles(notion, "sow", since="2027-03")) == 2
    emulator.clock.advance(7 * 86_400)
    assert await titles(notion, "sow", since="last Wednesday") == ["New beans"]
    assert await titles(notion, "sow", since="Wednesday") == []
    assert (await search(notion, "", since="8 days")).text.startswith("- New beans (page, 2027-03-10 by Ada) ")
    with pytest.raises(InvalidInput, match="ambiguous"):
        await search(notion, "sow", since="03/04/2027")
    with pytest.raises(InvalidInput, match="is no time"):
        await search(notion, "sow", since="lately")


async def test_since_lists_what_the_mirror_knows_of_while_search_lacks_it(notion, emulator):
    add_page(emulator, "Garden")
    emulator.clock.advance(600)
    add_page(emulator, "Listed")
    for title in ("Gone", "New"):
        emulator.clock.advance(60)
        await notion.run("createPage", {"parent": "Garden", "title": title})
        emulator.hide_from_search(emulator.id_of(title))
    trash(emulator, emulator.id_of("Gone"))
    assert [title for title in await titles(notion, "", since="5 minutes") if title != "Garden"] == ["New", "Listed"]
    assert await titles(notion, "", since="5 minutes", under="Garden") == ["New"]


async def test_a_search_under_a_copy_of_a_synced_block_points_to_the_original(notion, emulator):
    original = emulator.add_page(None, "Original", [block("synced_block", None, ["Beans"], synced_from=None)])
    emulator.add_page(None, "Copy", [block("synced_block", synced_from={"block_id": ids(emulator, original)[0]})])
    assert "only on its original's page" in (await search(notion, "beans", under="Copy")).text
    assert await titles(notion, "beans") == ["Original"]


async def test_the_released_arguments_work(notion, emulator):
    shed = add_page(emulator, "Shed", "Rakes")
    emulator.add_database(shed, "Rakes", {"Name": "title"})
    add_page(emulator, "Yard", "Rakes")
    assert await titles(notion, "", content="rakes", under="Shed", type="page") == ["Shed"]
    assert await titles(notion, "rakes", content="true", type="database") == ["Rakes"]
    assert (await search(notion, "rakes", limit=1)).data["more"]


async def test_a_reply_says_what_was_not_searched(notion, emulator):
    shed = add_page(emulator, "Shed", "Rakes")
    add_page(emulator, "Yard", "Hoses, yes")
    assert await titles(notion, "rakes", content="yes") == ["Shed"]
    assert await titles(notion, "", content="yes") == ["Yard"]
    assert "query was not used" in (await search(notion, "Shed", content="hoses")).text
    assert (await search(notion, "hoses", under="Shed")).text == 'No page under "Shed" holds "hoses".'
    assert (await search(notion, "hoses", type="database")).text == 'No database holds "hoses".'
    assert 'No page that was searched holds "hoses"' in (await search(notion, "rakes hoses", under="Shed")).text
    assert f"notion.links where target = '{shed.replace('-', '')}'" in (await search(notion, shed)).text


async def test_a_hit_is_confirmed_even_if_search_does_not_list_the_change(notion, emulator):
    pages = [add_page(emulator, f"P{n}", "Beans" if n < 5 else "Peas") for n in range(12)]
    for page in pages:
        emulator.hide_from_search(page)
    home = add_page(emulator, "Home")
    for page in pages:
        emulator.request("POST", f"pages/{page}/move", {"parent": {"page_id": home}})
    emulator.clock.advance(600)
    assert len(await titles(notion, "beans")) == 5
    trash(emulator, pages[0])
    emulator.unshare(pages[1])
    emulator.request("PATCH", f"blocks/{ids(emulator, pages[2])[0]}", {"paragraph": {"rich_text": [text("Leeks")]}})
    emulator.request("PATCH", f"pages/{pages[3]}", {"properties": {"title": {"title": [text("Renamed")]}}})
    assert sorted(await titles(notion, "beans")) == ["P4", "Renamed"]


async def test_a_hit_whose_parent_has_left_the_root_is_not_shown(connect, emulator):
    root, outside = add_page(emulator, "Root"), add_page(emulator, "Outside")
    folder = add_page(emulator, "Folder", parent=root)
    for number in range(12):
        add_page(emulator, f"P{number}", "Beans", parent=folder)
    emulator.clock.advance(600)
    notion = connect(root=root)
    assert len(await titles(notion, "beans", limit=2)) == 2
    emulator.hide_from_search(folder)
    emulator.hide_from_search(root)
    emulator.request("POST", f"pages/{folder}/move", {"parent": {"page_id": outside}})
    found = await search(notion, "beans", limit=2)
    assert (found.data["hits"], found.data["more"]) == ([], False)


async def test_a_first_search_answers_in_time_and_a_further_one_is_cheap(connect, emulator):
    for number in range(45):
        emulator.add_page(None, f"P{number}", ["Beans"])
        emulator.clock.advance(600)
    emulator.latency, began = 0.3, emulator.clock.time()
    notion = connect(rate=30)
    first = await notion.run("search", {"query": "beans", "content": True}, wait=45)
    assert emulator.clock.time() - began < 45
    assert len(first.data["hits"]) == 10
    assert "Read 28 of the 45 pages found so far; reading goes on" in first.text
    await dispatcher_of(notion).shared.background.finished()
    emulator.clock.advance(60)
    emulator.log.clear()
    assert (await search(notion, "beans")).data["read"]["complete"]
    assert len(emulator.log) <= 12


async def test_a_first_search_answers_from_what_it_read_when_unread_titles_rank_higher(connect, emulator):
    for number in range(45):
        emulator.add_page(None, "Beans" if number < 8 else f"P{number}", ["Sow beans" if number >= 40 else "Peas"])
        emulator.clock.advance(600)
    emulator.latency = 0.3
    first = await connect(rate=30).run("search", {"query": "beans", "content": True, "limit": 5}, wait=45)
    assert len(first.data["hits"]) == 5
    assert "could not be confirmed in time" in first.text


@pytest.mark.parametrize(("mirror", "fresh"), [("off", False), ("memory", True)])
async def test_without_the_mirror_everything_is_read_however_long_it_takes(connect, emulator, mirror, fresh):
    for number in range(12):
        emulator.add_page(None, f"P{number}", ["Beans"])
    emulator.clock.advance(600)
    notion = connect(rate=10, mirror=mirror)
    for _ in range(2):
        emulator.log.clear()
        assert len(await titles(notion, "beans", limit=20, fresh=fresh)) == 12
        assert sum(entry.path.endswith("/children") for entry in emulator.log) == 12


async def test_text_that_changes_without_an_edit_is_dated(notion, emulator):
    target = add_page(emulator, "Beans")
    emulator.add_page(None, "Index", [block("paragraph", [mention("page", id=target)])])
    emulator.clock.advance(600)
    assert "mentions were read" not in (await search(notion, "beans")).text
    emulator.clock.advance(600)
    assert "mentions were read up to 1" in (await search(notion, "beans")).text
    assert "mentions were read" not in (await search(notion, "beans", fresh=True)).text
