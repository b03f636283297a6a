"""What queryDatabase takes, shows, and asks of Notion."""

# ruff: noqa: F401, F811  (fixtures are imported by name)
import json
import subprocess
import sys

import pytest

from notion_tasks_mcp.emulator import seed_demo
from notion_tasks_mcp.errors import Ambiguous, InvalidInput, NotAllowed, NotFound
from notion_tasks_mcp.footprint import count_tokens
from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.markdown import split_table_row
from tests.garden import cells, garden, queries, relation, rollup, titles, zone

pytestmark = pytest.mark.anyio


def numbers(emulator, count, **options):
    database = emulator.add_database(None, "Numbers", {"N": "number", "Kind": {"select": ["odd", "even"]}})
    rows = ({"Name": f"Row {n}", "N": n, "Kind": "odd" if n % 2 else "even"} for n in range(count))
    return database, emulator.add_rows(database.data_source_id, rows, **options)


async def test_every_type_as_a_plain_value(notion, garden):
    result = await notion.run("queryDatabase", {"database": "Plants"})
    assert result.data["rows"][0] == {
        "Name": "Basil",
        "Stage": "Seed",
        "Status": "Not started",
        "Tags": ["herb", "autumn"],
        "Height": 9,
        "Sown on": "2027-02-27",
        "Edible": True,
        "Notes": "salt | pepper\nand oil",
        "Keeper": ["Ada Okafor"],
        "Bed": ["North", "South, sunny"],
        "Link": "https://example.com/basil",
        "Mail": "basil@example.com",
        "Phone": "+1 555 0100",
        "Photos": ["https://example.com/leaf.png", "root.png"],
        "Code": "PL-1",
        "Spot": "Shed, Berlin, Germany (52.52, 13.405)",
        "Cost": 9,
        "Tall": False,
        "Room": 10.5,
        "Areas": [4, 6.5],
        "Added": "2026-12-31T09:00Z",
        "By": "Emulated integration",
    }
    assert [row["Sown on"] for row in result.data["rows"][1:]] == [
        "2027-03-04T23:30-05:00",
        "2027-03-01/2027-04-02",
        None,
    ]
    assert result.data["ids"][0] == compact(garden.ids["Basil"])
    assert (result.data["total"], result.data["complete"]) == (4, True)
    *lines, _, count, _types = result.text.splitlines()
    assert ({len(split_table_row(line)) for line in lines}, len(lines), count) == ({22}, 6, "4 rows")
    assert "|salt \\| pepper<br>and oil|" in result.text


async def test_every_way_to_name_a_database(notion, emulator, garden):
    plants = garden.plants
    for name in (plants.id, plants.data_source_id, f"https://www.notion.so/{compact(plants.id)}", "plants"):
        assert await titles(notion, "Height = 9", name) == ["Basil"]
        assert await cells(notion, f'select count(*) from "{name}"') == [(4,)]
    for sql in ("select count(*)", "select count(*) from t", 'select count(*) from "Plants"'):
        assert (await notion.run("queryDatabase", {"database": plants.id, "sql": sql})).text == "|count(*)|\n|-|\n|4|"
    assert await titles(notion, "select Name from table where Height = 9") == ["Basil"]
    other = await notion.run("queryDatabase", {"database": "Plants", "sql": "select count(*) from Beds"})
    assert other.text.endswith('"Beds" was read as "Plants", which database names.')
    second = {"parent": {"database_id": plants.id}, "properties": {"Name": {"title": {}}}}
    emulator.request("POST", "data_sources", second | {"title": [{"text": {"content": "Weeds"}}]})
    with pytest.raises(Ambiguous, match="Weeds"):
        await titles(notion, None, plants.id)


async def test_columns_sort_and_filter_objects(notion, garden):
    params = {"database": "Plants", "columns": ["name", "sown on"], "sort": "Sown on desc", "where": "Edible limit 1"}
    assert (
        await notion.run("queryDatabase", params)
    ).text == "|Name|Sown on|\n|-|-|\n|Chive|2027-03-04T23:30-05:00|\n\n1 row"
    for sort in (
        "-Height",
        [{"property": "Height", "direction": "descending"}],
        {"Height": "desc"},
        "Height DESC, Name",
    ):
        assert await titles(notion, None, sort=sort, limit=2) == ["Éclair rose", "Chive"]
    herbs = {"property": "tags", "multi_select": {"contains": "HERB"}}
    assert await titles(notion, herbs) == await titles(notion, json.dumps(herbs)) == ["Basil", "Dill"]
    ada, north = (
        {"property": "Keeper", "people": {"contains": "Ada"}},
        {"property": "Bed", "relation": {"contains": "North"}},
    )
    assert await titles(notion, {"and": [{"and": [ada, {"and": [north]}]}, herbs]}) == ["Basil"]
    assert await titles(notion, {"property": "Status", "select": {"equals": "Done"}}) == ["Chive"]
    assert await titles(notion, {"Stage": ["Seed", "Done"], "Edible": True, "Notes": None}) == ["Chive"]
    for where, initials in [
        ({"property": "Height", "number": {"greater_than": "9", "less_than": 50}}, "C"),
        ({"property": "Height", "equals": 9}, "B"),
        ({"property": "Cost", "number": {"equals": 100}}, "É"),
        ({"property": "Edible", "checkbox": {"equals": "true"}}, "BC"),
        ({"property": "Notes", "rich_text": {"is_empty": False}}, "B"),
        ({"property": "Status", "status": {"does_not_equal": "Complete"}}, "BÉD"),
        ({"property": "created_time", "date": {"before": "today"}}, "BCÉD"),
        ({"property": "Bed", "relation": {"contains": f"https://notion.so/{compact(garden.ids['South'])}"}}, "BD"),
    ]:
        assert "".join(name[0] for name in await titles(notion, where)) == initials, where
    for params, message in [
        ({"where": {"property": "Height", "number": {"gt": 2}}}, 'no "gt". It takes equals, does_not_equal, greater_'),
        ({"where": {"property": "Stage", "select": {"equals": "Sead"}}}, 'Did you mean "Seed"'),
        ({"where": {"and": []}}, "not a Notion filter"),
        ({"columns": ["Hight"]}, 'Did you mean "Height"'),
        ({"sql": "select 1", "where": "Edible"}, "sql alone"),
        ({"cursor": "abc"}, "not from queryDatabase"),
        ({"database": None}, "Name the database"),
    ]:
        with pytest.raises(InvalidInput, match=message):
            await notion.run("queryDatabase", {"database": "Plants", **params})


async def test_ids_show_where_titles_do_not_tell_rows_apart(notion, emulator, garden):
    twin, blank = map(compact, emulator.add_rows(garden.beds.data_source_id, [{"Name": "north"}, {"Area": 1}]))
    params = {"database": "Beds", "columns": ["Name"]}
    assert (await notion.run("queryDatabase", params)).text.splitlines()[:7] == [
        *("|Name|id|", "|-|-|", f"|North|{compact(garden.ids['North'])}|", "|South, sunny||", "|Spare||"),
        *(f"|north|{twin}|", f"||{blank}|"),
    ]
    assert f"|Spare|{compact(garden.ids['Spare'])}|" in (await notion.run("queryDatabase", params | {"ids": True})).text


async def test_a_listing_stops_early_and_its_parts_join(notion, emulator):
    database, _ = numbers(emulator, 450)
    params, shown = {"database": database.id, "maxChars": 1500}, []
    first = await notion.run("queryDatabase", params, all_data=False)
    assert (len(queries(emulator)), first.data["total"]) == (1, None)
    assert "there are more" in first.text and len(first.text) < 1650
    while True:
        table, below = (await notion.run("queryDatabase", params, all_data=False)).text.split("\n\n")
        lines, last = table.splitlines(), below.splitlines()[0]
        shown += [int(dict(zip(*map(split_table_row, (lines[0], line)), strict=True))["N"]) for line in lines[2:]]
        if "cursor" not in last:
            break
        params["cursor"] = last.split('"')[1]
    assert shown == list(range(450)) and last.endswith("-450 of 450.")
    whole = await notion.run("queryDatabase", {"database": database.id, "maxChars": 1500})
    assert (len(whole.data["rows"]), whole.data["total"]) == (450, 450) and "of 450. Next" in whole.text


async def test_notion_is_sent_the_filter_sort_limit_and_columns(notion, emulator):
    numbers(emulator, 450)
    assert await cells(notion, "select Name from Numbers where Kind = 'EVEN' order by N desc limit 2") == [
        *(("Row 448",), ("Row 446",))
    ]
    [sent] = queries(emulator)
    assert sent.body["page_size"] == 7 and len(sent.query["filter_properties"]) == 3
    assert sent.body["filter"]["and"][1]["select"] == {"equals": "even"}
    emulator.log.clear()
    assert await cells(notion, "select N from Numbers where Name = 'row 300'") == [(300,)]
    assert len(queries(emulator)) == 2  # the first asks whether Notion ignores case
    emulator.log.clear()
    assert await cells(notion, "select count(*) from Numbers where Kind = 'nosuch'") == [(0,)]
    assert not queries(emulator)


async def test_rows_of_one_minute_come_oldest_first(notion, emulator):
    numbers(emulator, 230, spacing=1)
    assert await cells(notion, "select N from Numbers") == [(n,) for n in range(230)]
    assert await cells(notion, "select N from Numbers limit 3") == [(0,), (1,), (2,)]
    assert await cells(notion, "select N from Numbers order by created_time desc limit 2") == [(229,), (228,)]


async def test_counts_by_tag_are_exact(notion, emulator, garden):
    rows = [{"Tags": ["autumn" if n < 136 else "autumn-late"], "Stage": ("Seed", "Done")[n % 2]} for n in range(256)]
    emulator.add_rows(garden.plants.data_source_id, rows)
    sql = "select Stage, count(*) from Plants where Tags = 'autumn' group by Stage"
    assert await cells(notion, sql) == [("Done", 68), ("Seed", 69)]


async def test_counting_goes_past_the_cap(notion, emulator):
    database = emulator.add_database(None, "Big", {})
    emulator.add_rows(database.data_source_id, [{}] * 12_500, spacing=7)
    result = await notion.run("queryDatabase", {"sql": "select count(*) n from Big"})
    assert (result.data["rows"], result.data["complete"]) == ([{"n": 12_500}], True)
    assert len(emulator.log) <= 125 + 5


async def test_relations_and_rollups_are_whole_past_25(notion, emulator, garden):
    beds = emulator.add_rows(garden.beds.data_source_id, [{"Name": f"Bed {n}", "Area": 1} for n in range(31)])
    keepers = [emulator.add_user(f"Keeper {n}") for n in range(27)]
    emulator.add_rows(garden.plants.data_source_id, [{"Name": "Mint", "Bed": beds, "Keeper": keepers}])
    sql = "select len(Bed), Room, len(Areas), len(Keeper) from Plants where Name = 'Mint'"
    assert await cells(notion, sql) == [(31, 31, 31, 27)]
    assert await cells(notion, "select Room from Plants where Bed = 'Bed 30'") == [(31,)]


@pytest.mark.parametrize(("reverse", "requests"), [("Back", 2), (None, 6)])
async def test_related_titles_come_in_bulk(notion, emulator, reverse, requests):
    database, ids = numbers(emulator, 450)
    links = emulator.add_database(None, "Links", {"To": relation(database, reverse)})
    emulator.add_rows(links.data_source_id, [{"To": [row]} for row in ids[::9]])
    assert await cells(notion, 'select "To" from Links') == [([f"Row {n}"],) for n in range(0, 450, 9)]
    assert len([entry for entry in emulator.log if "search" not in entry.path]) == requests


async def test_a_view_gives_its_rows_in_its_order(notion, emulator):
    database, _ = numbers(emulator, 20)

    def view(name, wanted):
        body = {"database_id": database.id, "data_source_id": database.data_source_id, "name": name, "type": "table"}
        sorts = [{"property": "N", "direction": "descending"}]
        made = emulator.request("POST", "views", body | {"filter": wanted, "sorts": sorts})
        return f"https://www.notion.so/{compact(database.id)}?v={compact(made['id'])}"

    small, odd = {"property": "N", "number": {"less_than": 4}}, {"property": "Kind", "select": {"equals": "odd"}}
    url = view("Small", small)
    assert await titles(notion, None, url) == ["Row 3", "Row 2", "Row 1", "Row 0"]
    assert await titles(notion, "Kind = 'odd'", "Numbers", view="small") == ["Row 3", "Row 1"]
    assert await cells(notion, f'select count(*) from "{url}"') == [(4,)]
    deep = view("Deep", {"and": [odd, {"or": [small, {"and": [small, odd]}]}]})
    assert await titles(notion, None, deep) == ["Row 3", "Row 1"]
    with pytest.raises(NotFound, match="Views: Default view, Small, Deep"):
        await titles(notion, None, "Numbers", view="Big")


async def test_people_are_found_in_rows_when_users_cannot_be_listed(notion, emulator, garden):
    emulator.missing_capabilities.add("list_users")
    assert await titles(notion, "Keeper = 'Ben' limit 1") == ["Chive"]


async def test_people_show_as_ids_when_names_are_withheld(notion, emulator, garden):
    emulator.missing_capabilities.add("read_users")
    assert await cells(notion, "select Keeper from Plants limit 1") == [([compact(garden.people["Ada Okafor"])],)]


async def test_one_huge_cell_is_cut(notion, emulator, garden):
    emulator.add_rows(garden.beds.data_source_id, [{"Name": "word " * 5000}])
    text = (await notion.run("queryDatabase", {"sql": "select Name from Beds where len(Name) > 99"})).text
    assert len(text) < 8200 and text.endswith("maxChars shows more.")


async def test_nothing_outside_the_root_shows(connect, emulator, garden):
    root, secret = emulator.add_page(None, "Shed"), emulator.add_page(None, "Secret plan")
    schema = {"Bed": relation(garden.beds), "Room": rollup("Bed", "Area", "sum"), "Notes": "rich_text"}
    schema |= {"Twice": {"formula": {"expression": 'prop("Room") * 2'}}}
    schema |= {"Echo": {"formula": {"expression": 'prop("Notes")'}}}
    tools = emulator.add_database(root, "Tools", schema)
    mention = [{"mention": {"page": {"id": secret}}}]
    [hoe] = emulator.add_rows(tools.data_source_id, [{"Name": mention, "Bed": [garden.ids["North"]], "Notes": mention}])
    box_schema = {"Tool": relation(tools), "Beds": rollup("Tool", "Bed", "show_original")}
    boxes = emulator.add_database(root, "Boxes", box_schema | {"Said": rollup("Tool", "Notes", "show_original")})
    emulator.add_rows(boxes.data_source_id, [{"Name": "Box", "Tool": [hoe]}])
    notion, hidden = connect(root=root), "(outside the root)"
    assert (await notion.run("queryDatabase", {"database": "Tools"})).data["rows"] == [
        {"Name": hidden, "Notes": hidden, "Echo": hidden}
    ]
    assert (await notion.run("queryDatabase", {"database": "Boxes"})).data["rows"] == [
        {"Name": "Box", "Tool": [hidden], "Said": [hidden]}
    ]
    assert await cells(notion, "select count(*) from Tools where Notes like '%secret%' or Echo like '%secret%'") == [
        (0,)
    ]
    assert "Beds" not in (await notion.run("getDatabase", {"database": "Tools"})).text
    for where in ("Bed = 'North'", "Twice > 1", {"property": "Room", "rollup": {"number": {"equals": 4}}}):
        with pytest.raises(NotAllowed):
            await titles(notion, where, "Tools")
    with pytest.raises(NotAllowed):
        await cells(notion, f'select * from "{garden.beds.id}"')
    with pytest.raises(NotFound):
        await cells(notion, "select * from Tools, Beds")


async def test_token_budgets(notion, emulator):
    tasks = seed_demo(emulator).tasks
    raw = emulator.request("POST", f"data_sources/{tasks.data_source_id}/query")
    text = (await notion.run("queryDatabase", {"database": "Tasks", "limit": 100, "maxChars": 50_000})).text
    assert "Rows 1-100" in text
    assert count_tokens(text) * 12 <= count_tokens(json.dumps(raw, separators=(",", ":"), ensure_ascii=False))
    assert count_tokens(notion.describe("queryDatabase")) < 400
    assert count_tokens(notion.describe("sql")) < 600


def test_the_parser_is_not_loaded_before_it_is_needed():
    modules = "notion_tasks_mcp.actions.queries, notion_tasks_mcp.query.selection"
    code = f"import sys, {modules}; print('sqlglot' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
