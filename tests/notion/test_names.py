import pytest

from notion_tasks_mcp import Ambiguous, InvalidInput, NotFound
from notion_tasks_mcp.ids import Link, parse_link
from notion_tasks_mcp.toolbox import Toolbox
from tests.pages import add_page, block, body

pytestmark = pytest.mark.anyio

PAGE, VIEW = "1a2b3c4d-5e6f-8a7b-9c0d-1e2f3a4b5c6d", "0f0e0d0c-0b0a-4908-8706-050403020100"
P, V = PAGE.replace("-", ""), VIEW.replace("-", "")


@pytest.mark.parametrize(
    ("text", "link"),
    [
        (P.upper(), Link(PAGE)),
        (f"https://app.notion.com/p/Cafe-beef-{P}", Link(PAGE)),
        (f"https://www.notion.so/acme/{P}?v={V}&pvs=4", Link(PAGE, view=VIEW)),
        (f"https://www.notion.so/Tasks-{V}?v={V}&p={P}", Link(PAGE)),
        (f"acme.notion.site/Plan-{P}#{V}", Link(PAGE, block=VIEW)),
        (f"notion://www.notion.so/{P}", Link(PAGE)),
        (f"collection://{PAGE}", Link(PAGE)),
        (f"{{{{collection://{PAGE}}}}}", Link(PAGE)),
        (f"{{{{user://{PAGE}}}}}", Link(PAGE)),
        (f"{{{{https://www.notion.so/{P}?v={V}}}}}", Link(PAGE, view=VIEW)),
        (f"view://{VIEW}", Link(VIEW, view=VIEW)),
        (f"collection://{PAGE}/Row", None),
        (f"https://example.com/{P}", None),
        (f"Report {P}", None),
        (f"{P}/../users", None),
    ],
)
def test_links(text, link):
    assert parse_link(text) == link


async def read(notion, name):
    return (await notion.run("getPage", {"page": name})).data["markdown"].strip()


async def test_a_path_picks_among_equal_titles(notion, emulator):
    for name in ("Work", "Home"):
        [toggle] = emulator.add_blocks(add_page(emulator, name), [block("toggle", "More")])
        add_page(emulator, "Notes", f"of {name}", parent=toggle)
    assert await read(notion, "home / NOTES") == "of Home"
    with pytest.raises(Ambiguous, match="Work/Notes"):
        await read(notion, "Notes")


async def test_a_title_with_a_slash_wins_over_the_path(notion, emulator):
    add_page(emulator, "CD", "the subpage", parent=add_page(emulator, "CI"))
    add_page(emulator, "Runbook", "below", parent=add_page(emulator, "CI/CD", "the title"))
    assert (await read(notion, "CI/CD")).startswith("the title")
    assert await read(notion, "CI/CD/Runbook") == "below"


async def test_a_row_is_found_by_its_database(notion, emulator):
    for name in ("Bugs", "Ideas"):
        add_page(emulator, "Login", f"in {name}", emulator.add_database(None, name, {"Name": "title"}).data_source_id)
    assert await read(notion, "Ideas/login") == "in Ideas"


async def test_what_was_just_written_resolves_while_search_lags(connect, emulator):
    add_page(emulator, "Home")
    emulator.search_lag = 600
    made = await connect().run("createPage", {"parent": "Home", "title": "Fresh"})
    restarted = connect()
    await restarted.run("editPage", {"page": "fresh", "title": "Renamed", "op": "append", "markdown": "Hi"})
    assert body(emulator, made.data["id"]) == await read(restarted, "Renamed") == "Hi"
    with pytest.raises(NotFound):
        await read(restarted, "Fresh")


async def test_one_database_by_every_name(notion, emulator):
    seeds = emulator.add_database(None, "Seeds", {"Name": "title"})
    emulator.add_rows(seeds.data_source_id, [{"Name": "Dill"}])
    names = [seeds.id, seeds.data_source_id, "seeds", f"https://app.notion.com/p/{seeds.id.replace('-', '')}"]
    assert {(await notion.run("queryDatabase", {"database": name})).text for name in names} == {
        "|Name|\n|-|\n|Dill|\n\n1 row"
    }

    more = {
        "parent": {"database_id": seeds.id},
        "title": [{"text": {"content": "Bulbs"}}],
        "properties": {"N": {"title": {}}},
    }
    bulbs = emulator.request("POST", "data_sources", more)
    with pytest.raises(Ambiguous, match=f"Bulbs {bulbs['id'].replace('-', '')}"):
        await notion.run("queryDatabase", {"database": seeds.id})


async def test_the_wrong_kind_names_the_right_action(notion, emulator):
    page = add_page(emulator, "Garden")
    seeds = emulator.add_database(page, "Seeds", {"Name": "title"})
    for name in ("Seeds", seeds.id):
        with pytest.raises(InvalidInput, match="queryDatabase"):
            await read(notion, name)
    with pytest.raises(InvalidInput, match="holds these databases: Seeds"):
        await notion.run("queryDatabase", {"database": "Garden"})


async def test_a_blocks_id_names_its_page(notion, emulator):
    page = add_page(emulator, "Doc", "- outer\n  - inner")
    with pytest.raises(InvalidInput, match=f'on the page "Doc" {page.replace("-", "")}'):
        await read(notion, emulator.tree(page)[0]["children"][0]["id"])


async def test_a_person_as_the_hosted_server_prints_one(notion, emulator):
    ada = emulator.add_user("Ada")
    source = emulator.add_database(None, "Tasks", {"Name": "title", "Owner": "people"}).data_source_id
    address = f"{{{{user://{ada}}}}}"
    await notion.run(
        "addRows", {"database": f"{{{{collection://{source}}}}}", "rows": [{"Name": "Dig", "Owner": address}]}
    )
    await notion.run("editPage", {"page": "Dig", "op": "append", "markdown": f'<mention-user url="{address}"/>'})
    [row] = emulator.rows(source)
    assert [person["id"] for person in row["properties"]["Owner"]["people"]] == [ada]
    assert emulator.tree(row["id"])[0]["paragraph"]["rich_text"][0]["mention"]["user"]["id"] == ada


async def test_the_key_that_gemini_adds_is_ignored_on_every_tool(notion, emulator):
    home, added = add_page(emulator, "Home"), {"wait_for_previous": True}
    append = {"page": "Home", "op": "append", "markdown": "Hi"}
    replies = [
        await Toolbox(notion).call("notion_write", {"action": "editPage", "params": append, **added}),
        await Toolbox(notion).call("notion_read", {"action": "getPage", "params": {"page": "Home"}, **added}),
        await Toolbox(notion).call("notion_describe", {"topic": "getPage", **added}),
        await Toolbox(notion, ["getPage"]).call("getPage", {"page": "Home", **added}),
    ]
    assert [reply.text for reply in replies if reply.is_error] == []
    assert body(emulator, home) == "Hi"
