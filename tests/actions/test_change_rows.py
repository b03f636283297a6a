import json

import pytest

from notion_tasks_mcp import NotionTasksError
from notion_tasks_mcp.emulator import Fault
from notion_tasks_mcp.sql import limits
from tests.databases import add_properties, column, refusal, relation
from tests.pages import add_page, mention, text, title_of, writes

pytestmark = pytest.mark.anyio

TIMED = "2027-01-31T23:30-05:00"


@pytest.fixture
def plants(emulator):
    home, ada = add_page(emulator, "Garden"), emulator.add_user("Ada")
    emulator.add_user("Ben")
    beds = emulator.add_database(home, "Beds", {"Name": "title", "Size": "number"}).data_source_id
    north, twin, _ = emulator.add_rows(
        beds, [{"Name": n, "Size": s} for n, s in [("North", 4), ("North", 6), ("South", 9)]]
    )
    options = {"Stage": {"select": ["Seed", "Done"]}, "Tags": {"multi_select": ["herb", "tall"]}}
    others = {"Due": "date", "Height": "number", "Seed count": "number", "Notes": "rich_text", "Owner": "people"}
    source = emulator.add_database(home, "Plants", options | others).data_source_id
    add_properties(emulator, source, Bed=relation(beds))
    week = {"date": {"start": "2026-12-01", "end": "2026-12-05"}}
    rows = [
        {
            "Name": "Basil",
            "Stage": "Seed",
            "Tags": ["herb"],
            "Due": week,
            "Height": 1,
            "Seed count": 10,
            "Bed": [north],
        },
        {"Name": "Chive", "Stage": "Done", "Due": TIMED, "Height": 2, "Notes": "Cut at 3:30 PM", "Bed": [twin]},
        {"Name": "Dill", "Stage": "Seed", "Tags": ["tall"], "Height": 3, "Notes": "a@b.c", "Owner": [ada]},
    ]
    emulator.add_rows(source, rows)
    emulator.clock.advance(600)
    return source


def change(notion, sql, **more):
    return notion.run("changeRows", {"sql": sql, **more})


async def selected(notion, sql):
    return [next(iter(row.values())) for row in (await notion.run("queryDatabase", {"sql": sql})).data["rows"]]


A_WEEK_LATER = ["2026-12-08/2026-12-12", "2027-02-07T23:30-05:00", None]
A_MONTH_LATER = ["2027-01-01/2027-01-05", "2027-02-28T23:30-05:00", None]
UPDATES = {
    "set Due = Due + 7": {"Due": A_WEEK_LATER},
    "set Due = date(Due, '+1 week')": {"Due": A_WEEK_LATER},
    "set Due = Due + interval '1 month';": {"Due": A_MONTH_LATER},
    "set Due = datetime(Due, '+' || 1 || ' months')": {"Due": A_MONTH_LATER},
    "set Due = date(Due, 'start of month')": {"Due": ["2026-12-01", "2027-01-01", None]},
    "set Due = date(Due) || 'T' || time(Notes) || 'Z' where Height = 2": {
        "Due": ["2026-12-01/2026-12-05", "2027-01-31T15:30Z", None]
    },
    "set Height = Seed count, Seed count = Height": {"Height": [10, None, None], "Seed count": [1, 2, 3]},
    "set Height = Height - (select avg(Height) from Plants)": {"Height": [-1, 0, 1]},
    "set Height = row_number() over (order by Name desc)": {"Height": [3, 2, 1]},
    "set Height = -Height order by Height desc limit 1": {"Height": [1, 2, -3]},
    "as p set p.Height = b.Size from Beds b where p.Bed = b.id": {"Height": [4, 6, 3]},
    "set Height = v.h from (values ('Dill', 8)) v(n, h) where Name = v.n": {"Height": [1, 2, 8]},
    "set Bed = (select Bed from Plants where Name = 'Chive')": {"Bed": [["North"], ["North"], ["North"]]},
    "set Bed = b.id from Beds b where b.Size = 9": {"Bed": [["South"], ["South"], ["South"]]},
    "set Notes = Bed": {"Notes": ["North", "North", None]},
    "set Tags = Tags + 'new' + Stage - 'tall'": {"Tags": [["herb", "new", "Seed"], ["new", "Done"], ["new", "Seed"]]},
    "set Owner = Owner + 'Ben' - 'Ada'": {"Owner": [["Ben"], ["Ben"], ["Ben"]]},
    "set Stage = \"Done\" where Name regexp '^d' -- the last": {"Stage": ["Seed", "Done", "Done"]},
    r"set Name = regexp_replace(Name, '(.)il', '$1-\1')": {"Name": ["Bas-s", "Chive", "D-Dl"]},
}


@pytest.mark.parametrize("rest", UPDATES)
async def test_an_update_writes_its_values_and_is_undone(notion, emulator, plants, rest):
    def held():
        values = {name: column(emulator, plants, name) for name in UPDATES[rest]}
        if "Owner" in values:
            values["Owner"] = [
                [p["name"] for p in row["properties"]["Owner"]["people"]] for row in emulator.rows(plants)
            ]
        return values

    before = held()
    await change(notion, f"update Plants {rest}")
    assert held() == UPDATES[rest]
    await notion.run("undo", {})
    assert held() == before


async def test_the_dry_run_and_the_receipt_show_values_before_and_after(notion, emulator, plants):
    sql = "update Plants set Due = Due + 7, Owner = 'Ben', Bed = 'South', Stage = 'Done' where Height != 2"
    lines = [
        "- Basil: Due 2026-12-01/2026-12-05 → 2026-12-08/2026-12-12; Owner (empty) → Ben; Bed North → South; "
        "Stage Seed → Done",
        "- Dill: Owner Ada → Ben; Bed (empty) → South; Stage Seed → Done",
        "Due comes to NULL, and so is empty, in 1 row. coalesce() and concat() stand in for empty values.",
    ]
    preview = await change(notion, sql, dryRun=True)
    assert writes(emulator) == []
    assert "\n".join(['Would update 2 rows of "Plants":', *lines]) in preview.text
    assert (await change(notion, sql)).text.startswith("\n".join(['Updated 2 rows of "Plants":', *lines]))


async def test_a_text_that_is_reworked_keeps_its_formatting_and_mentions(notion, emulator, plants):
    row, page = emulator.rows(plants)[0]["id"], add_page(emulator, "Plan")
    runs = [text("Sow early", bold=True), text(", see "), mention("page", id=page)]
    emulator.request("PATCH", f"pages/{row}", {"properties": {"Notes": {"rich_text": runs}}})
    await change(notion, "update Plants set Notes = replace(Notes, 'early', 'late') || '!' where Name = 'Basil'")
    runs = emulator.rows(plants)[0]["properties"]["Notes"]["rich_text"]
    assert [(run["plain_text"], run["type"], run["annotations"]["bold"]) for run in runs] == [
        ("Sow late", "text", True),
        (", see ", "text", False),
        ("Plan", "mention", False),
        ("!", "text", False),
    ]


async def test_rows_are_inserted_from_values_and_from_a_query(notion, emulator, plants):
    sql = """insert into Plants (Name, "Seed count", Tags) values ('N/A', 2 * 3, 'herb, tall'), ("Kale", null, null)"""
    shown = ":\n- N/A: Seed count 6; Tags herb, tall\n- Kale\n"
    assert shown in (await change(notion, sql, dryRun=True)).text + "\n"
    assert shown in (await change(notion, sql)).text
    copy = await change(notion, "insert into Plants (Name, Bed) (select Name || 2, Bed from Plants where Height = 2)")
    await change(notion, "insert into Plants select Name, Size as Height from Beds where Size = 9")
    assert column(emulator, plants, "Name")[3:] == ["N/A", "Kale", "Chive2", "South"]
    assert "- Chive2: Bed North" in copy.text
    links = [row["properties"]["Bed"]["relation"] for row in emulator.rows(plants)]
    assert links[5] == links[1] != links[0]


async def test_delete_trashes_and_is_undone(notion, emulator, plants):
    result = await change(notion, "delete from t where Bed in (select id from Beds where Size > 5)", database="Plants")
    assert result.text.startswith('Trashed 1 row of "Plants": Chive.')
    assert column(emulator, plants, "Name") == ["Basil", "Dill"]
    await notion.run("undo", {})
    assert column(emulator, plants, "Name") == ["Basil", "Chive", "Dill"]


REFUSALS = {
    "delete from Plants": "needs a WHERE",
    "delete from Plants where Stage != 'Dnoe'": 'no option "Dnoe"',
    "select * from Plants": "queryDatabase",
    "drop table Plants": "updateDatabase",
    "update Plants set Height = 1; delete from Plants where true": "batch",
    "update Plants set Height = 1) , (2": "parenthesis",
    "update Plants set Height": "property = value",
    "update Plants set Hieght = 1": 'Did you mean "Height"',
    "update Plants set Height = 1, height = 2": "given twice",
    "update Plants set created_time = today()": "read-only",
    "update Plants set Height = max(Height)": "only in a subquery",
    "update Plants set Height = 1 where true group by Stage": "no GROUP BY",
    "update Plants set Name = Name + '!'": "Join text with ||",
    'update Plants set Notes = "Nmae"': "No column",
    "update Plants set Height = Notes": 'At "Chive": Height takes a number',
    "update Plants set Height = Size from Beds": "matches several rows",
    "update Plants set Due = Due + 9999999": "end of the calendar",
    "update Plants set Due = parse_date('03/04/2027')": "'dmy'",
    r"update Plants set Name = regexp_replace(Name, 'a', '\2')": "no replacement",
    "update Plants set Height = 1 where Name regexp '[[:digit:]]'": r"Write \d",
    "with Plants as (select 1) update Plants set Height = 1": "defined by WITH",
    "insert into Plants values ('Kale')": "list of properties",
    "insert into Plants (Name) values ('Kale', 1)": "names 1 property, but gives 2 values",
    "insert or replace into Plants (Name) values ('Kale')": "addRows with key",
}


async def test_a_faulty_statement_is_refused_with_its_cause(notion, emulator, plants):
    errors = {sql: await refusal(notion, emulator, "changeRows", {"sql": sql}) for sql in REFUSALS}
    assert {sql: error for sql, error in errors.items() if REFUSALS[sql] not in error} == {}
    both = {"sql": "delete from Beds where true", "database": "Plants"}
    assert "Give only one" in await refusal(notion, emulator, "changeRows", both)


async def test_patterns_times_and_shifts_in_a_query(notion, plants):
    assert await selected(notion, "select Name from Plants where Tags regexp '^T' or Name not regexp 'l'") == [
        "Chive",
        "Dill",
    ]
    assert await selected(notion, "select Name from Plants where Name regexp '^d' collate binary") == []
    assert await selected(notion, "select regexp_extract(Notes, '@(.*)') from Plants") == [None, None, "b.c"]
    assert await selected(notion, "select time(Notes) from Plants") == [None, "15:30:00", None]
    assert await selected(notion, "select parse_date('03/04/2027', 'dmy')") == ["2027-04-03"]
    assert await selected(notion, "select Due + 7 from Plants") == A_WEEK_LATER
    assert await selected(notion, "select date(Due, '+7 days') as Due from Plants") == A_WEEK_LATER
    assert await selected(notion, "select date(Due, '+7 days') from Plants") == ["2026-12-08", "2027-02-07", None]


async def test_a_pattern_that_never_ends_is_stopped(notion, emulator, plants, monkeypatch):
    await selected(notion, "select Name from Plants")  # a worker's start is not to count
    monkeypatch.setattr(limits, "MAX_SECONDS", 0.4)
    sql = f"update Plants set Height = 0 where Name || '{'a' * 60}!' regexp '(a+)+$'"
    assert "Narrow it" in await refusal(notion, emulator, "changeRows", {"sql": sql})


async def test_comparing_a_text_with_its_lower_case_names_collate(notion, emulator, plants):
    read = await notion.run("queryDatabase", {"database": "Plants", "where": "Notes != lower(Notes)"})
    assert "compares without case. To mind it, write Notes <> lower(Notes) COLLATE binary." in read.text
    sql = "update Plants set Notes = lower(Notes) where Notes is not null and Notes != lower(Notes)"
    assert "COLLATE binary" in (await change(notion, sql)).text
    assert (await change(notion, f"{sql} COLLATE binary")).data["updated"] == 1
    assert column(emulator, plants, "Notes") == [None, "cut at 3:30 pm", "a@b.c"]


@pytest.mark.parametrize(
    ("action", "params"),
    [
        ("queryDatabase", {"sql": "update Plants set Height = Height * 2 where Name = 'Dill'"}),
        ("setProperties", {"database": "Plants", "where": "Name = 'Dill'", "values": {"Height": "Height * 2"}}),
        ("setProperties", {"pages": ["Dill"], "values": {"Height": "abs(Height) + 3", "Tags+": ["herb"]}}),
    ],
)
async def test_a_misdirected_write_is_answered_with_the_call_that_works(notion, emulator, plants, action, params):
    error = await refusal(notion, emulator, action, params)
    await notion.run("changeRows", json.loads(error.partition("changeRows ")[2]))
    assert column(emulator, plants, "Height") == [1, 2, 6]


@pytest.mark.parametrize(("value", "is_noted"), [("upper(Name)", True), ("Check the height - soon", False)])
async def test_text_that_looks_like_an_expression_is_still_written(notion, emulator, plants, value, is_noted):
    result = await notion.run("setProperties", {"pages": ["Dill"], "values": {"Notes": value}})
    assert column(emulator, plants, "Notes")[2] == value
    assert ("changeRows" in result.text) == is_noted


def colleague_sets(emulator, source, **heights):
    colleague = emulator.add_user("Cy")
    for row in emulator.rows(source):
        if height := heights.get(title_of(row)):
            body = {"properties": {"Height": {"number": height}}}
            emulator.request("PATCH", f"pages/{row['id']}", body, user=colleague)
    emulator.clock.advance(60)


# With the fixture's three rows these take the first eight writes, so that a row after them is never sent.
SEEDLINGS = [{"Name": "Seedling", "Height": 1}] * 5


async def interrupted(notion, emulator, sql, when="before"):
    """Leaves a change to be resumed. Its first eight writes get no answer, and the others are not sent."""
    emulator.faults.append(Fault(kind=500, when=when, times=999, match=lambda entry: entry.is_write))
    with pytest.raises(NotionTasksError):
        await change(notion, sql)
    emulator.faults.clear()


async def test_an_expression_is_applied_to_what_the_row_holds_now(notion, emulator, plants):
    emulator.add_rows(plants, [*SEEDLINGS, {"Name": "Kale", "Height": 4}, {"Name": "Leek", "Height": 5}])
    await interrupted(notion, emulator, "update Plants set Height = Height * 2 where Height < 9")
    colleague_sets(emulator, plants, Kale=7, Leek=50)
    result = await notion.run("resume", {})
    assert column(emulator, plants, "Height") == [2, 4, 6, *[2] * 5, 14, 50]
    assert result.data["leftAlone"] == ['"Leek", which no longer matches']
    assert 'edited as it then stood: Height of "Kale".' in result.text
    await notion.run("undo", {})
    assert column(emulator, plants, "Height") == [1, 2, 3, *[1] * 5, 7, 50]


async def test_a_value_that_draws_on_rows_already_written_is_not_worked_out_again(notion, emulator, plants):
    emulator.add_rows(plants, [*SEEDLINGS, {"Name": "Kale", "Height": 4}])
    await interrupted(notion, emulator, "update Plants set Height = Height + (select sum(Height) from Plants)")
    colleague_sets(emulator, plants, Kale=50)
    result = await notion.run("resume", {})
    assert column(emulator, plants, "Height") == [16, 17, 18, *[16] * 5, 50]
    assert result.data["leftAlone"] == ['"Kale", whose values cannot be worked out again']


@pytest.mark.parametrize(("theirs", "final"), [({}, 4), ({"Dill": 40}, 40)])
async def test_a_write_that_landed_unanswered_is_not_applied_twice(notion, emulator, plants, theirs, final):
    await interrupted(notion, emulator, "update Plants set Height = Height + 1 where Name = 'Dill'", "after")
    colleague_sets(emulator, plants, **theirs)
    await notion.run("resume", {})
    assert column(emulator, plants, "Height") == [1, 2, final]


async def test_rows_with_the_same_change_share_a_line(notion, plants):
    receipt = await change(notion, "update Plants set Stage = 'Done' where Stage = 'Seed'")
    assert "\n- Basil; Dill: Stage Seed → Done\n" in receipt.text
