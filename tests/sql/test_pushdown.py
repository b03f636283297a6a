"""Random queries give the same result whether or not Notion does part of the work."""

# ruff: noqa: F401, F811  (fixtures are imported by name)
import random
from unittest.mock import AsyncMock

import pytest

from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.query import loading
from notion_tasks_mcp.query.selection import select_rows
from tests import other_notion
from tests.garden import garden, queries, relation, session_of, zone

pytestmark = pytest.mark.anyio

WORDS = ["kale", "Kale", "KALE soup", "Éclair", "éclair 7", "7", "a_b"]
DATES = ["2027-02-28", "2027-03-01", "2027-03-02", "2027-03-01T23:30-11:00", "2027-03-02T00:30+13:00", "2027-03-09"]
OPERANDS = {
    "Name": WORDS,
    "Notes": WORDS,
    "N": [-1, 0, 1, 2.5, 3],
    "Code": [1, 20, 39],
    "Due": [*DATES, "2027-03", "today", "2027-03-01T10:00Z"],
    "created_time": ["2026-12-31", "2027-01-01", "2026-12-31T09:05Z"],
    "Size": ["S", "m", "L", "nosuch"],
    "Status": ["Done", "In progress", "To-do"],
    "Tags": ["a", "AB", "c", "nosuch"],
    "Who": ["Ann", "bob"],
    "Link": ["one", "TWO", "nosuch"],
    "Ok": [True, False],
}


def seed(emulator, draws, count=40):
    people = [emulator.add_user(name) for name in ("Ann", "Bob")]
    others = emulator.add_database(None, "Others", {"N": "number"})
    links = emulator.add_rows(
        others.data_source_id, [{"Name": name, "N": len(name)} for name in ("one", "two", "three")]
    )
    schema = {"Notes": "rich_text", "N": "number", "Due": "date", "Size": {"select": ["S", "M", "L"]}, "Ok": "checkbox"}
    schema |= {"Status": "status", "Tags": {"multi_select": ["a", "ab", "c"]}, "Who": "people", "Code": "unique_id"}
    things = emulator.add_database(None, "Things", schema | {"Link": relation(others)})
    singles = {name: OPERANDS[name] for name in ("Name", "Notes", "N", "Ok")}
    singles |= {"Due": DATES, "Size": ["S", "M", "L"], "Status": ["Done", "In progress"]}
    lists = {"Tags": ["a", "ab", "c"], "Who": people, "Link": links}
    rows = [
        {name: draws.choice([*choices, None]) for name, choices in singles.items()}
        | {name: draws.sample(choices, draws.randrange(3)) for name, choices in lists.items()}
        for _ in range(count)
    ]
    emulator.add_rows(things.data_source_id, rows, spacing=20)
    return things


def clause(draws, depth=2):
    if depth and draws.random() < 0.55:
        joint = draws.choice([" and ", " or "])
        return draws.choice(["(%s)", "not (%s)"]) % joint.join(clause(draws, depth - 1) for _ in range(2))
    name = draws.choice(list(OPERANDS))
    one, other = (repr(draws.choice(OPERANDS[name])) for _ in range(2))
    forms = [f"{sign} {one}" for sign in ("=", "=", "!=", "<", "<=", ">", ">=", "contains")]
    forms += [
        f"in ({one}, {other})",
        f"not in ({one}, {other})",
        f"between {one} and {other}",
        "is null",
        "is not null",
    ]
    forms += [f"like '%{one.strip(chr(39))[:3]}%'", f"not like {one}"]
    return f"t.{name} {draws.choice(forms)}"


def query(draws):
    order = draws.choice(["", "", "N", "N desc, Name", "Due", "Due desc", "created_time desc", "Code desc", "Size"])
    listing = f"select Code, Link from Things t where {clause(draws)} {order and 'order by ' + order}"
    side = draws.choice(["", "left"])
    return draws.choice(
        [
            listing,
            f"{listing} limit {draws.randrange(12)} offset {draws.randrange(3)}",
            f"{listing} limit {draws.randrange(30)}",
            f"select Tags, count(*) from Things t where {clause(draws)} group by Tags",
            f"select o.Name, t.Code from Others o {side} join Things t on t.Link = o.id and {clause(draws, 1)} "
            f"where {clause(draws, 1)} or o.N > 4",
            f"select Code from Things t where {clause(draws, 1)} "
            f"and N in (select N from Things t where {clause(draws, 1)})",
        ]
    )


@pytest.mark.parametrize("backend", ["emulator", "other", "other with a low cap"])
async def test_pushdown_changes_no_result(connect, emulator, monkeypatch, zone, backend):
    draws = random.Random(backend)
    zone(draws.choice(["America/Los_Angeles", "Asia/Tokyo"]))
    seed(emulator, draws)
    cap = 12 if "cap" in backend else 10_000
    plain = connect("plain", rate=0)
    pushing = connect(
        rate=0, **({} if backend == "emulator" else {"http_client": other_notion.client(emulator, cap=cap)})
    )
    found = 0
    for _ in range(40):
        params = {"sql": query(draws), **draws.choice([{}, {}, {"limit": 4, "cursor": "2"}])}
        with monkeypatch.context() as patch:
            patch.setattr(loading.Loader, "_clauses", AsyncMock(return_value=[]))
            patch.setattr(loading.Tally, "towards", lambda *_: None)
            expected = (await plain.run("queryDatabase", params)).data
        actual = (await pushing.run("queryDatabase", params)).data
        assert (actual["rows"], actual["complete"]) == (expected["rows"], True), params
        assert actual["total"] in (None, expected["total"]), params
        found += bool(actual["rows"])
    assert found > 20
    assert backend != "emulator" or sum("filter" in entry.body for entry in queries(emulator)) > 20


async def test_newest_first_goes_past_the_cap(connect, emulator):
    seed(emulator, random.Random(0))
    notion = connect(http_client=other_notion.client(emulator, cap=11))
    result = await notion.run("queryDatabase", {"sql": "select Code from Things order by created_time desc limit 30"})
    assert [row["Code"] for row in result.data["rows"]] == list(range(40, 10, -1))


async def test_rows_beyond_reach_are_owned_up_to(connect, emulator):
    things = seed(emulator, random.Random(0))
    notion = connect(http_client=other_notion.client(emulator, cap=2))
    result = await notion.run("queryDatabase", {"sql": "select count(*) from Things"})
    assert not result.data["complete"] and "Incomplete: Notion would not give every row" in result.text
    session = session_of(notion)
    with pytest.raises(InvalidInput, match="Not every matching row"):
        await select_rows(session, await session.names.source(things.id), "true")


WORDS_OF_SQL = """Name Stage Tags Height Keeper Bed Cost Areas Code id p.Name * 'herb' '2027-03-04' '' '%' "x" 1 0 -2.5
    1e999 null true today() = != < >= + - / || ( ) , . ; and or not in is like between contains case when then else end
    select from Plants p join Beds on where group order by limit offset desc distinct as union with over filter exists
    count( sum( max( date( strftime( coalesce( json_each( unnest( cast( interval any collate escape [ ' ? :a --"""
PIECES = WORDS_OF_SQL.split()
STARTS = [
    "Stage in ( 'Seed' , 'Done' ) and not Tags contains 'herb' or Height between 1 and 20 order by Name desc limit 2",
    "select Tags , count( * ) n , max( date( \"Sown on\" , '+1 day' ) ) from Plants group by 1 having n > 0 order by 2",
    "select p.Name , sum( Area ) over ( order by Area ) from Plants p join Beds on p.Bed = Beds.id where Cost > 1",
    "with x as ( select * from Plants ) select case when Bed like '%' then Keeper end from x union select 1",
]


async def test_any_text_gives_a_result_or_a_clear_error(notion, garden):
    draws, answered = random.Random(0), 0
    for _ in range(300):
        words = draws.choice(STARTS).split()
        for _ in range(draws.randint(1, 2)):
            at = draws.randrange(len(words))
            words[at : at + draws.randrange(2)] = draws.choices(PIECES, k=draws.randrange(2))
        try:
            await notion.run("queryDatabase", {"database": garden.plants.data_source_id, "where": " ".join(words)})
            answered += 1
        except InvalidInput as error:
            assert len(str(error)) < 600, words
    assert answered > 50
