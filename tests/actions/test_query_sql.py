"""What SQL means."""

# ruff: noqa: F401, F811  (fixtures are imported by name)
import pytest

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.sql import limits
from tests.garden import cells, garden, queries, relation, titles, zone

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("garden")]

CLAUSES = {
    "Name = 'BASIL'": "B",
    "name = 'éCLAIR ROSE'": "É",
    "WHERE `Stage` = 'seed';": "B",
    '[Stage] = "Seed"': "B",
    'Name = "Dill"': "D",
    "Stage = Seed": "B",
    "Stage != 'Done'": "BÉD",
    "not Stage = 'Done'": "BÉD",
    "Stage not in ('Seed', 'Done')": "ÉD",
    "Stage is null": "É",
    "Stage = ''": "É",
    "Stage like 's%'": "BD",
    "Status = 'complete'": "C",
    "Name ilike '%IL%'": "BD",
    "Name like 'éc%'": "É",
    "Name not like '%il%'": "CÉ",
    "Notes not like '%salt%'": "CÉD",
    "Notes like '%!|%' escape '!'": "B",
    "Notes contains 'PEPPER'": "B",
    "lower(Name) = 'Basil'": "B",
    "Name = 'basil' collate binary": "",
    "Tags = 'autumn'": "B",
    "Tags contains 'AUTUMN'": "B",
    "Tags not contains 'herb'": "CÉ",
    "contains(Tags, 'herb')": "BD",
    "'herb' in Tags": "BD",
    "'herb' = any(Tags)": "BD",
    "Tags = 'herb' and Tags = 'autumn'": "B",
    "Tags in ('autumn', 'autumn-late')": "BC",
    "Tags != 'herb'": "CÉ",
    "Tags is null": "É",
    "Tags": "BCD",
    "len(Tags) = 2": "B",
    "Height > 9": "CÉ",
    "Height >= '10'": "CÉ",
    "Height != 9": "CÉD",
    "Height between 9 and 10": "BC",
    "Height / 2 = 4.5": "B",
    "Cost > 9": "CÉ",
    "Cost = '10'": "C",
    "Tall": "CÉ",
    "Tall = 'true'": "CÉ",
    "Room > 6": "BD",
    "Areas = 4": "BC",
    "Edible": "BC",
    "Edible = false": "ÉD",
    "Edible = 'yes'": "BC",
    "Edible is not true": "ÉD",
    "\"Sown on\" = '2027-03-04'": "C",
    "Sown on = '2027-03-05T04:30Z'": "C",
    "sown_on <= '2027-03-04'": "BCÉ",
    "Sown on > '2027-03-04'": "",
    "Sown on = '2027-03'": "CÉ",
    "Sown on < today()": "B",
    "Sown on < now()": "B",
    "Sown on = CURRENT_DATE": "É",
    "Sown on = 'today'": "É",
    "Sown on > date('now', '-7 days')": "BCÉ",
    "Sown on between today and today() + 7": "CÉ",
    "Sown on < current_date - interval '1 day'": "B",
    "date(Sown on) = '2027-03-04'": "C",
    "date_end(Sown on) >= '2027-04-01'": "É",
    "today() - Sown on = 2": "B",
    "Keeper = 'ada'": "BC",
    "Keeper = 'lindqvist@garden.example'": "CD",
    "Keeper like 'ben%'": "CD",
    "Keeper != 'Ada Okafor'": "ÉD",
    "created_by = 'me'": "BCÉD",
    "Bed = 'north'": "BC",
    "Bed = 'South, sunny'": "BD",
    "Bed like '%sunny'": "BD",
    "Bed in (select id from Beds where Area > 5)": "BD",
    "Bed in (select Name from Beds where Area < 5)": "BC",
    "Code = 'PL-2'": "C",
    "Code >= 3": "ÉD",
    "Photos = 'root.png'": "B",
    "title = 'Dill' or created_time > today()": "D",
    "Sown on > 2027-03-01": "C",
    "Sown on between 2027-02-01 and 2027-03-01": "BÉ",
    "lower(Tags) = 'herb'": "BD",
    "upper(Keeper) not in ('ADA OKAFOR')": "ÉD",
    "Tags is empty": "É",
    "Notes is not empty": "B",
    "Height / 2 % 1 = 0.5": "B",
    "'007' = 007 and Height % 2 = 0": "CÉ",
    "Height > 0 order by Height desc limit 2": "ÉC",
    "order by Height": "BCÉD",
    "order by Height desc": "ÉCBD",
    "order by Height nulls first": "DBCÉ",
    "order by Sown on desc limit 2 offset 1": "ÉB",
    "limit 1": "B",
    "limit 0": "",
}


async def test_clauses(notion):
    found = {where: "".join(name[0] for name in await titles(notion, where)) for where in CLAUSES}
    assert found == CLAUSES


QUERIES = {
    "select sum(Cost), count(*), avg(Height) / 3, median(Height) from plants": [(119, 4, 13.22222222222, 10)],
    "select Tags, count(*) from Plants group by Tags": [("autumn", 1), ("autumn-late", 1), ("herb", 2), (None, 1)],
    "select text(Tags) t from Plants where Tags = 'herb' group by t": [("herb",), ("herb, autumn",)],
    "select coalesce(Keeper, 'nobody') k, sum(Height) from Plants group by k": [
        *(("Ada Okafor", 19), ("Ben Lindqvist", 10), ("nobody", 100))
    ],
    "select value, count(*) from Plants, json_each(Bed) group by 1": [("North", 2), ("South, sunny", 2)],
    "select unnest(Tags) from Plants where Name = 'Basil'": [("herb",), ("autumn",)],
    "select count(distinct Tags), count(Tags), sum(Areas) from Plants": [(3, 3, 21)],
    "select b.Name, count(p.id) from Beds b left join Plants p on p.Bed = b.id group by b.id order by 1": [
        *(("North", 2), ("South, sunny", 2), ("Spare", 0))
    ],
    "select p.Name, b.Area from Plants p left join Beds b on p.Bed = b.Name and b.Area > 5": [
        *(("Basil", 6.5), ("Chive", None), ("Éclair rose", None), ("Dill", 6.5))
    ],
    "select b.Name from Beds b left join Plants p on p.Bed = b.id where p.Stage is null": [("Spare",)],
    "select Name from Beds b where not exists (select 1 from Plants where Bed = b.id)": [("Spare",)],
    "select a.Name, b.Name from Plants a join Plants b on a.Tags = b.Tags and a.Name < b.Name": [("Basil", "Dill")],
    "with t as (select Name, Tags, Bed from Plants) select Bed from t where Tags = 'autumn'": [
        (["North", "South, sunny"],)
    ],
    "with Plants as (select * from Plants where Edible) select count(*) from Plants": [(2,)],
    "select Name from Plants where Height = 9 union all select Name from Plants where Height = 10 order by 1 desc": [
        *(("Chive",), ("Basil",))
    ],
    "select Name, rank() over (order by Height desc) from Plants where Edible": [("Basil", 2), ("Chive", 1)],
    "select sum(Height) over w from Plants where Edible window w as (order by Name rows unbounded preceding)": [
        *((9,), (19,))
    ],
    "select case Stage when 'seed' then 1 else 0 end, Tall, Edible from Plants limit 1": [(1, False, True)],
    "select strftime('%Y-%m', \"Sown on\") m, count(*) from Plants group by m having count(*) > 1": [("2027-03", 2)],
    "select count(*) filter (where Tags = 'herb'), group_concat(Stage) from Plants": [(2, "Seed, Done, Sprout")],
    "select Sown on from Plants where Sown on < today()": [("2027-02-27",)],
    "select date_trunc('week', '2027-03-04'), 0.1 + 0.2, 5 / 2": [("2027-03-01", 0.3, 2.5)],
}


async def test_queries(notion):
    assert {sql: await cells(notion, sql) for sql in QUERIES} == QUERIES


REFUSALS = {
    "Sown on != date('03/04/2027')": "'03/04/2027' is no date",
    "Height = 9 or 10": "would match every row",
    "Sown on < 3/4/2027": "3/4/2027 would be read as arithmetic",
    "Sown on < 2027-03": "2027-03 would be read as arithmetic",
    "Phone != 555-0100": "555-0100 would be read as arithmetic",
    "Hieght > 3": 'No column "Hieght". Did you mean "Height"? Columns: Name, ',
    "\"Stgae\" = 'Seed'": 'Did you mean "Stage"?',
    'Name = "Ntoes"': 'Did you mean "Notes"?',
    'Height > "Width"': 'No column "Width"',
    "Height > 'tall'": 'Height is a number, and "tall" is not.',
    "Sown on > '03/04/2027'": "Write '2027-03-04'",
    "Sown on > date('now', 'last week')": "no date modifier",
    "Keeper = 'Ben'": "2 people match",
    "Keeper = 'me'": "Name the person: Ada Okafor",
    "Name = 'it's'": "unclosed quote",
    "Name = = 3": "SQL syntax error",
    "Name regexp '(a'": "is no regular expression",
    "nosuch(Name)": "no such function: nosuch",
    "_among(Name, 0)": "no function",
    "'Seed'": "not a condition",
    "count(*) > 1": "misuse of aggregate",
    "true; drop table Plants": "SQL only reads",
    "delete from Plants": 'changeRows {"sql": "delete from Plants"}',
    "pragma table_list": "SQL only reads",
    "attach 'x.db' as x": "SQL only reads",
    "select * from pragma_table_list()": "not supported",
    "select Name from Plants join Beds": "Write Plants.Name or Beds.Name",
    "select x.Name from Plants p": "Tables: p.",
    "date(" * 28 + "1" + ")" * 28: "SQL",
    "(" * 200 + "1" + ")" * 200: "nests",
}


async def test_a_bad_query_says_why_before_any_row_is_fetched(notion, emulator):
    for where, message in REFUSALS.items():
        with pytest.raises(InvalidInput) as raised:
            await titles(notion, where)
        assert message in str(raised.value), where
    assert not queries(emulator)


async def test_sql_is_bounded(notion, monkeypatch):
    endless = "with recursive n(i) as (select 1 union all select i + 1 from n)"
    with pytest.raises(InvalidInput, match="too big"):
        await cells(notion, "select zeroblob(100000000)")
    with pytest.raises(InvalidInput, match="not authorized"):
        await cells(notion, "select load_extension('x')")
    monkeypatch.setattr(limits, "MAX_RESULT_BYTES", 200_000)
    with pytest.raises(InvalidInput, match="too large"):
        await cells(notion, f"{endless} select i from n")
    monkeypatch.setattr(limits, "MAX_SECONDS", 0.05)
    with pytest.raises(InvalidInput, match="ran for over"):
        await cells(notion, f"{endless} select count(*) from n")


async def test_a_sort_cannot_fill_the_disk(notion, monkeypatch):
    endless = "with recursive n(i) as (select 1 union all select i + 1 from n)"
    monkeypatch.setattr(limits, "MAX_TEMP_BYTES", 4 * 2**20)
    with pytest.raises(InvalidInput, match="needs over 4 MB of temporary files"):
        await cells(notion, f"{endless} select i, printf('%2000d', i) from n order by i desc")


async def test_rows_of_one_minute_are_joined_in_order_and_percentages_compare(connect, emulator, garden):
    source = emulator.add_database(garden.home, "Steps", {"Share": {"number": {"format": "percent"}}})
    rows = [{"Name": name, "Share": share} for name, share in (("a", 0.2), ("b", 0.4), ("c", 0.5))]
    for row in rows:
        await connect().run("addRows", {"database": source.id, "rows": [row]})
    assert await cells(connect(), "select group_concat(Name) from Steps") == [("a, b, c",)]
    assert await cells(connect(), "select Name from Steps where Share > '40%'") == [("c",)]


async def test_notes_name_what_may_not_have_been_meant(notion):
    async def last_line(where):
        return (await notion.run("queryDatabase", {"database": "Plants", "where": where})).text.splitlines()[-1]

    assert await last_line("Stage != 'Dnoe'") == (
        'Stage has no option "Dnoe". Did you mean "Done"? Options: Seed, Sprout, Done.'
    )
    assert await last_line("Tags like '%autumn%'") == "Tags LIKE '%autumn%' matched autumn, autumn-late."
    assert await last_line("Bed = 'Nort'") == 'No row of "Beds" is "Nort". Nearest: "North".'
    assert (await last_line("Keeper = 'Adda Okafor'")).startswith('No person is called "Adda Okafor". Did you mean')
    assert await last_line("select Tags, count(*) group by Tags") == "A row with several Tags counts under each."


async def test_columns_named_like_keywords_or_page_facts(notion, emulator, garden):
    schema = {"Order": "number", "Group": "rich_text", "End": "date", "ID": "unique_id", "URL": "url", "📅 Due": "date"}
    odd = emulator.add_database(garden.home, "Odd Things", schema | {"Done": "checkbox", "State": {"select": ["Done"]}})
    rows = [{"Name": "a", "Order": 2, "Group": "x", "End": "2027-01-01", "State": "Done", "📅 Due": "2027-01-02"}]
    [row] = emulator.add_rows(odd.data_source_id, rows)
    links = emulator.add_database(garden.home, "Links", {"To": relation(odd)})
    emulator.add_rows(links.data_source_id, [{"Name": "l", "To": [row]}])
    clauses = ("Order > 1 and Group = 'x' order by End", "due = '2027-01-02'", "id = 1", f"id = '{row}'")
    for where in (*clauses, 'State = "Done"', "not Done"):
        assert await titles(notion, where, "Odd Things") == ["a"], where
    assert await cells(notion, "select id, _id, url from odd_things") == [(1, row.replace("-", ""), None)]
    assert await cells(notion, f'select l.Name from Links l join {odd.id} o on l."To" = o.id') == [("l",)]


async def test_rows_of_one_title_stay_apart(notion, emulator, garden):
    [twin] = emulator.add_rows(garden.beds.data_source_id, [{"Name": "North", "Area": 1}])
    emulator.add_rows(garden.plants.data_source_id, [{"Name": "Fern", "Bed": [twin]}])
    joined = "select b.Area from Plants p join Beds b on p.Bed = b.Name where p.Name = 'Fern'"
    assert await cells(notion, joined) == [(1,)]
    grouped = await cells(notion, "select Bed, count(*) n from Plants group by Bed having Bed like 'n%' order by n")
    assert grouped == [("North", 1), ("North", 2)]


async def test_today_is_the_local_day(notion, zone):
    zone("Pacific/Honolulu")
    assert await cells(notion, "select today(), date('now'), now(), created_time from Plants limit 1") == [
        ("2027-02-28", "2027-02-28", "2027-02-28T23:00-10:00", "2026-12-30T23:00-10:00")
    ]


async def test_a_run_of_joins_that_would_take_the_parser_for_ever_is_refused(notion):
    with pytest.raises(InvalidInput, match="too many joins"):
        await notion.run("queryDatabase", {"sql": "select * from Plants s" + " join Plants s" * 60})
