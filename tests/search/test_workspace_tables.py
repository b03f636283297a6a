from types import SimpleNamespace

import pytest

from notion_tasks_mcp import InvalidInput
from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.query import workspace_comments, workspace_loading, workspace_reading
from tests.databases import column, refusal
from tests.pages import add_page, block, body, ids, mention, text

pytestmark = pytest.mark.anyio


@pytest.fixture
def site(emulator):
    ada = emulator.add_user("Ada")
    wiki = add_page(emulator, "Wiki")
    emulator.clock.advance(60)
    [toggle] = emulator.add_blocks(wiki, [block("toggle", "More")])
    plan = add_page(emulator, "Plan", "# Goals\n\n## Now\n\n- [x] Dig\n- [ ] Sow\n\n# Risks\n\nFrost", toggle, user=ada)
    emulator.clock.advance(60)
    linking = [
        block("to_do", [mention("user", id=ada), text(" reads "), mention("page", id=plan)], color="red"),
        block("paragraph", [text("there", f"https://www.notion.so/Plan-{compact(plan)}")]),
        block("bookmark", url="https://example.org/seeds"),
        block("link_to_page", type="page_id", page_id=wiki),
    ]
    notes = emulator.add_page(wiki, "Notes", linking)
    tasks = emulator.add_database(wiki, "Tasks", {"Name": "title", "Open": "number", "Done": "checkbox"})
    rows = emulator.add_rows(tasks.data_source_id, [{"Name": "Weed"}, {"Name": "Water", "Done": True}])
    for row in rows:
        emulator.add_blocks(row, [block("to_do", "Fetch tools")])
        emulator.add_comment(row, "Soon?", user=ada)
    emulator.add_comment(ids(emulator, plan)[2], "How deep?", user=ada)
    emulator.clock.advance(600)
    return SimpleNamespace(wiki=wiki, plan=plan, notes=notes, tasks=tasks, rows=rows)


async def rows(notion, sql, **params):
    return [tuple(row.values()) for row in (await notion.run("queryDatabase", {"sql": sql, **params})).data["rows"]]


def bodies_read(emulator):
    return {entry.path.split("/")[3] for entry in emulator.log if entry.path.endswith("/children")}


async def test_the_tables_have_their_columns(notion, site):
    columns = {
        "pages": "id title path parent database url created_time created_by last_edited_time last_edited_by",
        "blocks": "id page heading type text checked color people last_edited_time last_edited_by",
        "links": "page block target url",
        "comments": "id page block thread author text created_time",
    }
    for table, names in columns.items():
        sql = f"select * from notion.{table}" + (" where page = 'Plan'" if table == "comments" else "")
        assert (await notion.run("queryDatabase", {"sql": sql})).data["columns"] == names.split()
        assert ", ".join(names.split()) in (await notion.run("getDatabase", {"database": f"notion.{table}"})).text


async def test_pages(notion, site):
    plan = ("Wiki/Plan", compact(site.wiki), None, "Ada")
    columns = "path, parent, database, last_edited_by"
    assert await rows(notion, f"select {columns} from notion.pages where id = '{site.plan}'") == [plan]
    assert await rows(notion, f"select {columns} from NOTION.Pages where created_by = 'ada'") == [plan]
    in_tasks = await rows(notion, """select path from "notion.pages" where database = 'Tasks' and edited >= today()""")
    assert in_tasks == [("Wiki/Tasks/Weed",), ("Wiki/Tasks/Water",)]
    by_where = {"database": "notion.pages", "where": {"parent": "Wiki"}, "columns": ["title"], "sort": "title"}
    assert (await notion.run("queryDatabase", by_where)).data["rows"] == [{"title": "Notes"}, {"title": "Plan"}]


async def test_an_id_is_compared_with_whatever_names_it(notion, emulator, site):
    dig = f"https://www.notion.so/Plan-{compact(site.plan)}#{compact(ids(emulator, site.plan)[2])}"
    reading = emulator.add_database(None, "Reading", {"Name": "title", "Link": "url", "Key": "rich_text"})
    emulator.add_rows(reading.data_source_id, [{"Name": "First", "Link": dig, "Key": site.notes}])
    answers = {
        "select path from notion.pages where id = 'Plan'": ["Wiki/Plan"],
        f"select title from notion.pages where id in ('{site.plan}', 'Wiki/Notes')": ["Plan", "Notes"],
        f"select Name from Tasks where id in ('{site.rows[0]}', 'Water')": ["Weed"],
        f"select text from notion.blocks where id = '{dig}'": ["Dig"],
        f"select text from notion.comments where page = '{dig}' and block = '{dig}'": ["How deep?"],
        "select title from Reading r join notion.pages p on p.id = r.Link": ["Plan"],
        "select distinct page_title from notion.links where page in (select Key from Reading)": ["Notes"],
        "select distinct title from notion.links join notion.pages on page = path": ["Notes"],
    }
    for sql, expected in answers.items():
        assert await rows(notion, sql) == [(value,) for value in expected], sql


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("id != 'Weed'", 'id takes a whole id or a URL, and "Weed" is neither'),
        ("id not in (select id from notion.pages where id = 'Wead')", "Wead"),
        ("id not in (select page from notion.links where block = 'Dig')", "block takes a whole id"),
        ("id not in (select page from notion.blocks where page in (select Name from Tasks))", "page holds ids"),
    ],
)
async def test_what_can_match_no_id_is_noted_and_stops_a_write(notion, emulator, site, condition, cause):
    assert cause in (await notion.run("queryDatabase", {"sql": f"select Name from Tasks where {condition}"})).text
    assert cause in await refusal(notion, emulator, "changeRows", {"sql": f"delete from Tasks where {condition}"})


async def test_a_query_that_asks_for_no_titles_does_not_blank_them(notion, site):
    await rows(notion, "select count(*) from notion.pages")
    assert await rows(notion, "select page_title from Tasks t join notion.blocks on page = t.id") == [
        ("Weed",),
        ("Water",),
    ]


async def test_a_database_is_named_by_the_id_that_search_gives(notion, emulator, site):
    emulator.add_blocks(site.notes, [block("paragraph", [mention("database", id=site.tasks.id)])])
    [hit] = (await notion.run("search", {"query": "Tasks"})).data["hits"]
    for column_name in ("database", "parent"):
        assert await rows(notion, f"select count(*) from notion.pages where {column_name} = '{hit['id']}'") == [(2,)]
    assert await rows(notion, f"select page_title from notion.links where target = '{hit['id']}'") == [("Notes",)]


async def test_a_recursive_query_walks_the_tree(notion, site):
    below = "select p.id, depth + 1 from notion.pages p join t on p.parent = t.id"
    sql = f"with recursive t(id, depth) as (select id, 0 from notion.pages where title = 'Wiki' union all {below})"
    assert await rows(notion, f"{sql} select depth, count(*) from t group by depth") == [(0, 1), (1, 2)]


async def test_blocks_and_links(notion, site):
    assert await rows(notion, "select heading, text, checked from notion.blocks where page = 'Wiki/Plan'") == [
        (None, "Goals", None),
        ("Goals", "Now", None),
        ("Now", "Dig", True),
        ("Now", "Sow", False),
        (None, "Risks", None),
        ("Risks", "Frost", None),
    ]
    mine = "select page_title, people, color from notion.blocks where people = 'Ada' and type = 'to_do'"
    assert await rows(notion, mine) == [("Notes", ["Ada"], "red")]
    targets = "select p.title, count(*) from notion.links l left join notion.pages p on l.target = p.id group by 1"
    assert await rows(notion, targets) == [("Plan", 2), ("Wiki", 1), (None, 1)]
    assert await rows(notion, "select distinct page from notion.links where target = 'Plan'") == [
        (compact(site.notes),)
    ]


async def test_only_the_pages_that_a_query_narrows_it_to_are_read(notion, emulator, site):
    joined = "select t.Name, b.text from Tasks t join notion.blocks b on b.page = t.id where not t.Done"
    assert await rows(notion, joined) == [("Weed", "Fetch tools")]
    assert bodies_read(emulator) == {site.rows[0]}
    either = "select count(*) from notion.blocks where page = 'Notes' or text = 'Frost'"
    assert await rows(notion, either) == [(5,)]


@pytest.mark.parametrize(
    "sql",
    [
        "select t.Name from Tasks t join notion.comments c on c.page = t.id where t.Done and c.author = 'Ada'",
        "select Name from Tasks t where Done and exists (select 1 from notion.comments c where t.id = c.page)",
        "select page_title from notion.comments where page in (select id from notion.pages where title like 'wat%')",
        "with x as (select id from Tasks where Done) select page_title from x join notion.comments on page = x.id",
        "select Name from Tasks t join notion.comments c on c.page = t.Name where Done",
    ],
)
async def test_comments_are_read_only_where_they_can_matter(notion, emulator, site, sql):
    assert await rows(notion, sql) == [("Water",)]
    asked = {entry.query["block_id"] for entry in emulator.log if entry.path == "/v1/comments"}
    assert asked == {site.rows[1], *ids(emulator, site.rows[1])}


async def test_comments_on_blocks(notion, emulator, site):
    on_block = "select b.text, c.text from notion.comments c join notion.blocks b on c.block = b.id and b.page = c.page"
    assert await rows(notion, f"{on_block} where c.page = 'Plan'") == [("Dig", "How deep?")]
    emulator.log.clear()
    assert await rows(notion, "select text from notion.comments where page in ('Plan', 'Weed') and block is null") == [
        ("Soon?",)
    ]
    assert sum(entry.path == "/v1/comments" for entry in emulator.log) == 2


async def test_templates_loops_and_statements_read_them(notion, emulator, site):
    markdown = (
        "{{for select id, title from notion.pages where parent = 'Wiki'}}\n"
        "{{title}}: {{select count(*) from notion.blocks where page = :id and checked = false}}\n{{end}}"
    )
    await notion.run("createPage", {"parent": "Notes", "title": "Report", "markdown": markdown})
    assert body(emulator, emulator.id_of("Report")) == "Plan: 1\n\nNotes: 1"
    counting = "select count(*) from notion.blocks b where b.page = t.id and not checked"
    await notion.run("changeRows", {"sql": f"update Tasks t set Open = ({counting}) where not Done"})
    assert column(emulator, site.tasks.data_source_id, "Open") == [1, None]
    each = "select distinct page from notion.links where url like '%example.org%'"
    await notion.run("addComment", {"forEach": each, "page": "{{page}}", "text": "Check the link"})
    assert await rows(notion, "select text from notion.comments where page = 'Notes'") == [("Check the link",)]


async def test_subpages_change_with_no_edit_of_a_page_that_a_query_names(notion, emulator, site, monkeypatch):
    sql = "select text from notion.blocks where page = 'Wiki' and type = 'child_page'"
    assert await rows(notion, sql) == [("Plan",), ("Notes",)]
    emulator.clock.advance(300)
    emulator.unshare(site.notes)
    emulator.request("PATCH", f"pages/{site.plan}", {"properties": {"title": {"title": [text("Scheme")]}}})
    with monkeypatch.context() as patch:
        patch.setattr(workspace_reading, "FEW_PAGES", 0)
        by_id = {"sql": f"select text from notion.blocks where page = '{site.wiki}'"}
        assert "Unedited pages were read up to" in (await notion.run("queryDatabase", by_id)).text
    assert await rows(notion, sql) == [("Scheme",)]


async def test_a_write_is_not_made_from_an_old_synced_block(notion, emulator, site):
    emulator.assume(nested_block_edit="leaves_page")
    [synced] = emulator.add_blocks(site.notes, [block("synced_block", None, ["Keep:"], synced_from=None)])
    emulator.clock.advance(600)
    await rows(notion, "select count(*) from notion.links")
    emulator.clock.advance(300)
    keeping = {"paragraph": {"rich_text": [mention("page", id=site.rows[0])]}}
    emulator.request("PATCH", f"blocks/{ids(emulator, synced)[0]}", keeping)
    unlinked = "not exists (select 1 from notion.links where target = t.id)"
    await notion.run("changeRows", {"sql": f"delete from Tasks t where {unlinked}"})
    assert column(emulator, site.tasks.data_source_id, "Name") == ["Weed"]


async def test_nothing_outside_the_root_shows(connect, emulator, site):
    notion = connect(root=site.notes)
    assert await rows(notion, "select path, parent from notion.pages") == [("Notes", None)]
    assert await rows(notion, "select text from notion.blocks where type = 'to_do'") == [
        ("@Ada reads (outside the root)",)
    ]
    for table, column_name in (("pages", "id"), ("blocks", "page"), ("links", "page"), ("comments", "page")):
        assert await rows(notion, f"select * from notion.{table} where {column_name} = '{site.plan}'") == []
    assert site.plan not in bodies_read(emulator)


async def test_a_model_gets_an_early_answer_that_says_so_and_a_program_the_whole(connect, emulator):
    for number in range(14):
        emulator.add_page(None, f"P{number}", ["Beans"])
    emulator.clock.advance(600)
    notion, params = connect(rate=10), {"sql": "select count(*) from notion.blocks"}
    early = await notion.run("queryDatabase", params, all_data=False)
    assert not early.data["complete"]
    assert early.text.endswith(
        "reading goes on, so repeat the call for more.\nIncomplete: not every page has been read."
    )
    assert await rows(connect(rate=10), params["sql"]) == [(14,)]


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("select * from notion.comments", "narrow notion.comments"),
        ("select * from notion.comments where page != 'Plan'", "narrow notion.comments"),
        ("select * from notion.comments where page = 'Plan'", "would take 7 requests"),
        ("select count(*) from notion.blocks", "rows here, and a query takes 10"),
        ("select url from notion.blocks", 'No column "url"'),
        ("select * from notion.blocks where page like 'P%'", "use page_title"),
        ("select * from blocks", "write notion.blocks"),
    ],
)
async def test_refusals(notion, emulator, site, monkeypatch, sql, cause):
    monkeypatch.setattr(workspace_comments, "MAX_PLACES", 5)
    monkeypatch.setattr(workspace_loading, "MAX_ROWS", 10)
    assert cause in await refusal(notion, emulator, "queryDatabase", {"sql": sql})


async def test_a_slip_is_named(notion, site):
    found = await notion.run("queryDatabase", {"sql": "select text from notion.blocks where type = 'todo'"})
    assert 'Did you mean "to_do"?' in found.text
    with pytest.raises(InvalidInput, match="can only be read"):
        await notion.run("changeRows", {"sql": "update notion.blocks set checked = true"})
    with pytest.raises(InvalidInput, match="Plam"):
        await notion.run(
            "changeRows",
            {"sql": "delete from Tasks where id not in (select page from notion.links where target = 'Plam')"},
        )
